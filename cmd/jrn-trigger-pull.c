/* jrn-trigger-pull: changes from the table dd_journal to a journal. */
#include "capture/capture.h"

static struct capture_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return capture_main(options, BY_TRIGGER, &flags, err);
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
	static const struct own_option own[] = {CAPTURE_OPTIONS(flags),
	    {"rebuild", NULL, "make the triggers anew", &flags.rebuild, NULL},
	    {0}};
	static const struct command command = {.name = "jrn-trigger-pull",
	    .synopsis = "-s SOURCE -j JOURNAL [OPTION]...",
	    .summary = "Journal the changes that triggers wrote to dd_journal.",
	    .takes = TAKES_FOLLOW | TAKES_FROM,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = reports};

	return command_main(&command, argc, argv);
}
