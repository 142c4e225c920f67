/* jrn-seek: list a journal's receivers, or find the sequence of a point. */
#include "show/show.h"

static int
run(const struct options *options, struct jrn_error *err)
{
	if (options->from != NULL || options->to != NULL)
		return show_points(options, err);
	return show_receivers(options, err);
}

int
main(int argc, char *argv[])
{
	static const struct command command = {
	    .name = "jrn-seek",
	    .synopsis = "[--from POINT] [--to POINT] [OPTION...] [JOURNAL]",
	    .summary = "List a journal's receivers, or print the sequence that "
		       "a point resolves to.",
	    .takes = TAKES_FROM | TAKES_TO | TAKES_OPERAND,
	    .formats = "text|json",
	    .run = run,
	    .reports = always_reports,
	    .only_shows = true,
	};

	return command_main(&command, argc, argv);
}
