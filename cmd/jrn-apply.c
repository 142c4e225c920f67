/* jrn-apply: a journal or a stream to a target. */
#include "apply/apply.h"

static struct apply_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return apply_main(options, &flags, err);
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"dry-run", NULL, "show what a run would do", &flags.dry_run, NULL},
	    {0}};
	static const struct command command = {.name = "jrn-apply",
	    .synopsis = "-t TARGET [OPTION]... [JOURNAL]",
	    .summary = "Apply a journal, or a load, to a target.",
	    .takes = TAKES_FOLLOW | TAKES_FROM | TAKES_TO | TAKES_OPERAND,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = always_reports};

	return command_main(&command, argc, argv);
}
