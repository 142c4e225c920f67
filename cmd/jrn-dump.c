/* jrn-dump: show a journal. */
#include "show/show.h"

static struct filter_request filters;
static bool stats;
static bool check;

static const struct own_option own[] = {
    {"type", "PT,DL", "only entries of these types", .value = &filters.types},
    {"key", "COL=VALUE", "one row's history; more columns after commas",
	.value = &filters.key},
    {"txn", "ID", "only this transaction", .value = &filters.txn},
    {"stats", NULL, "count by table, and list the largest transactions",
	.flag = &stats},
    {"check", NULL, "verify every checksum and sequence", .flag = &check},
    {0},
};

static bool
reports(const struct options *options)
{
	(void)options;
	return stats || check;
}

static int
run(const struct options *options, struct jrn_error *err)
{
	if (reports(options) && options->follow) {
		jrn_fail(err, JRN_EUSAGE, "--%s cannot go with --follow",
		    stats ? "stats" : "check");
		return jrn_hint(err, "It reports at the end: leave out -f.");
	}
	if (!check)
		return show_entries(options, &filters, stats, err);
	if (stats || filters.types != NULL || filters.key != NULL ||
	    filters.txn != NULL) {
		jrn_fail(err, JRN_EUSAGE,
		    "--check cannot go with --stats, --type, --key or --txn");
		return jrn_hint(err, "It reads every entry: give it alone.");
	}
	return show_check(options, err);
}

int
main(int argc, char *argv[])
{
	static const struct command command = {
	    .name = "jrn-dump",
	    .synopsis = "[OPTION...] [JOURNAL]",
	    .summary = "Show a journal folder, one receiver, or a stream on "
		       "standard input.",
	    .takes = TAKES_FOLLOW | TAKES_FROM | TAKES_TO | TAKES_OPERAND,
	    .formats = "text|json",
	    .own = own,
	    .run = run,
	    .reports = reports,
	    .only_shows = true,
	};

	return command_main(&command, argc, argv);
}
