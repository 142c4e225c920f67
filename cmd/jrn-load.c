/* jrn-load: a source's tables, to a pipe or straight into a target. */
#include "load/load.h"

static bool
reports(const struct options *options)
{
	return options->model.target != NULL;
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {{0}};
	static const struct command command = {.name = "jrn-load",
	    .synopsis = "-s SOURCE [-j JOURNAL] [-t TARGET] [OPTION]...",
	    .summary = "Copy tables into a target, or to standard output.",
	    .takes = TAKES_FROM,
	    .formats = "text|json",
	    .own = own,
	    .run = load_main,
	    .reports = reports};

	return command_main(&command, argc, argv);
}
