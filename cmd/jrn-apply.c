/* jrn-apply: a journal or a stream to a target. */
#include "apply/apply.h"
#include "feed/feed.h"
#include "format/printer.h"

static struct apply_flags flags;
static struct feed_flags feed;

static bool
reports(const struct options *options)
{
	(void)options;
	return feed.command == NULL;
}

static int
run(const struct options *options, struct jrn_error *err)
{
	if (feed.command == NULL)
		return feed_check_unused(options, &feed, err) < 0
		    ? err->code
		    : apply_main(options, &flags, err);
	if (!flags.dry_run)
		return feed_main(options, &feed, err);
	jrn_fail(err, JRN_EUSAGE, "--dry-run cannot go with --exec");
	return jrn_hint(err,
	    "jrn-dump --from CHECKPOINT prints what the command would get.");
}

int
main(int argc, char *argv[])
{
	static const struct own_option own[] = {
	    {"dry-run", NULL, "show what a run would do", &flags.dry_run, NULL},
	    {"exec", "CMD", "give each batch, in --format, to a shell command",
		NULL, &feed.command},
	    {"dialect", "ENGINE", "with --exec: whose SQL to write", NULL,
		&feed.dialect},
	    {"timeout", "TIME", "with --exec: kill CMD after it stalls so long",
		NULL, &feed.timeout},
	    {"state", "FOLDER",
		"with --exec: where a stream's checkpoint is kept", NULL,
		&feed.state},
	    {0}};
	static const struct command command = {.name = "jrn-apply",
	    .synopsis = "{-t TARGET | --exec CMD} [OPTION]... [JOURNAL]",
	    .summary = "Apply a journal, or a load, to a target or a command.",
	    .takes = TAKES_FOLLOW | TAKES_FROM | TAKES_TO | TAKES_OPERAND,
	    .formats = PRINTER_FORMATS,
	    .own = own,
	    .run = run,
	    .reports = reports};

	return command_main(&command, argc, argv);
}
