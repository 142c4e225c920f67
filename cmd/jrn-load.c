/* jrn-load: a source's tables, to a pipe or straight into a target. */
#include "load/load.h"

static struct load_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return load_main(options, &flags, err);
}

static bool
reports(const struct options *options)
{
	return options->model.target != NULL;
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"jobs", "N", "connections for a large table", NULL, &flags.jobs},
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
