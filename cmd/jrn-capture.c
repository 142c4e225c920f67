/* jrn-capture: changes from the database's log to a journal. */
#include "capture/capture.h"

static struct capture_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return capture_main(options, BY_LOG, &flags, err);
}

static bool
reports(const struct options *options)
{
	(void)options;
	return !flags.to_stdout;
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {CAPTURE_OPTIONS(flags), {0}};
	static const struct command command = {.name = "jrn-capture",
	    .synopsis = "-s SOURCE -j JOURNAL [OPTION]...",
	    .summary = "Journal a database's changes from its log.",
	    .takes = TAKES_FOLLOW | TAKES_FROM,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = reports};

	return command_main(&command, argc, argv);
}
