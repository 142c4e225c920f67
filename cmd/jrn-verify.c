/* jrn-verify: compares a target with its source, through the model. */
#include "verify/verify.h"

static struct verify_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return verify_main(options, &flags, err);
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"structure", NULL,
		"compare definitions, and print SQL to mend them",
		&flags.structure, NULL},
	    {"limit", "N", "show at most N rows of a table (1000)", NULL,
		&flags.limit},
	    {"wait", "SECONDS",
		"how long capture or apply may stand still (30)", NULL,
		&flags.wait},
	    {0}};
	static const struct command command = {.name = "jrn-verify",
	    .synopsis = "-s SOURCE [-j JOURNAL] -t TARGET [OPTION]...",
	    .summary =
		"Compare a target with its source, and show what differs.",
	    .takes = TAKES_FROM,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = always_reports};

	return command_main(&command, argc, argv);
}
