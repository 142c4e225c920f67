/* jrn-prune: removes the receivers that nobody needs any more. */
#include "prune/prune.h"

static struct prune_flags flags;

static int
run(const struct options *options, struct jrn_error *err)
{
	return prune_main(options, &flags, err);
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"keep", "AGE", "also keep what is newer than this, such as 7d",
		NULL, &flags.keep},
	    {"dry-run", NULL, "only list what would be removed", &flags.dry_run,
		NULL},
	    {0}};
	static const struct command command = {.name = "jrn-prune",
	    .synopsis = "-j JOURNAL [OPTION]...",
	    .summary = "Remove the receivers that every task has passed.",
	    .takes = TAKES_OPERAND,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = always_reports};

	return command_main(&command, argc, argv);
}
