/* jrn-checkpoint: where a task is, and where it goes on from. */
#include "task/checkpoint.h"

static struct checkpoint_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return checkpoint_main(options, &flags, err);
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"local", NULL, "use the journal's copy, not the target's",
		&flags.local, NULL},
	    {"list", NULL, "list every task", &flags.list, NULL},
	    {"recover", "POINT|load|structure|none",
		"tell the next jrn-apply where to go on from", NULL,
		&flags.recover},
	    {"ack", "CHECKPOINT", "record how far a task on another host is",
		NULL, &flags.ack},
	    {"forget", NULL, "remove the task", &flags.forget, NULL}, {0}};
	static const struct command command = {.name = "jrn-checkpoint",
	    .synopsis = "[-t TARGET] [-j JOURNAL] [OPTION]...",
	    .summary = "Print a task's checkpoint, or arrange its recovery.",
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = always_reports};

	return command_main(&command, argc, argv);
}
