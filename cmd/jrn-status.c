/* jrn-status: how far behind a task is, and the state of its tables. */
#include "status/status.h"

static struct status_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return status_main(options, &flags, err);
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"max-lag", "SECONDS", "exit 1 if further behind than this", NULL,
		&flags.max_lag},
	    {"wait", "SECONDS", "until the target has what the source has now",
		&flags.wait, &flags.patience},
	    {0}};
	static const struct command command = {.name = "jrn-status",
	    .synopsis = "[-s SOURCE] [-j JOURNAL] [-t TARGET] [OPTION]...",
	    .summary = "Show a task's latencies, and its tables' states.",
	    .takes = TAKES_FOLLOW,
	    .formats = "text|json|prometheus",
	    .own = own,
	    .run = run,
	    .reports = always_reports,
	    .only_shows = true};

	return command_main(&command, argc, argv);
}
