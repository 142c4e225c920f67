/* jrn-load: a source's tables, to a pipe or straight into a target. */
#include "finish/finish.h"
#include "load/load.h"

static struct load_flags flags;
static bool finishes;

static int
run(const struct options *options, struct jrn_error *err)
{
	if (!finishes)
		return load_main(options, &flags, err);
	if (options->from == NULL)
		return finish_main(options, err);
	jrn_fail(
	    err, JRN_EUSAGE, "--finish loads no rows, so it takes no --from");
	return jrn_hint(err, "Leave one of them out.");
}

static bool
reports(const struct options *options)
{
	return finishes || options->model.target != NULL;
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"jobs", "N", "connections for a large table", NULL, &flags.jobs},
	    {"finish", NULL, "set sequences; add defaults and foreign keys",
		&finishes, NULL},
	    {0}};
	static const struct command command = {.name = "jrn-load",
	    .synopsis = "-s SOURCE [-j JOURNAL] [-t TARGET] [OPTION]...",
	    .summary = "Copy tables into a target, or to standard output.",
	    .takes = TAKES_FROM,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = reports};

	return command_main(&command, argc, argv);
}
