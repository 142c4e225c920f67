/* jrn-dump: show a journal. */
#include <string.h>

#include "format/printer.h"
#include "show/show.h"

static struct show_request request;
static bool check;

static const struct own_option own[] = {
    {"type", "PT,DL", "only entries of these types",
	.value = &request.filters.types},
    {"key", "COL=VALUE", "one row's history; more columns after commas",
	.value = &request.filters.key},
    {"txn", "ID", "only this transaction", .value = &request.filters.txn},
    {"dialect", "ENGINE", "whose SQL to write, if not the source's",
	.value = &request.dialect},
    {"undo", NULL, "write the SQL that reverses the changes",
	.flag = &request.undo},
    {"stats", NULL, "count by table, and list the largest transactions",
	.flag = &request.stats},
    {"check", NULL, "verify every checksum and sequence", .flag = &check},
    {0},
};

static bool
reports(const struct options *options)
{
	(void)options;
	return request.stats || check;
}

static int
check_report(const struct options *options, struct jrn_error *err)
{
	const struct filter_request *filters = &request.filters;
	const char *name = check ? "check" : "stats";

	if (options->follow) {
		jrn_fail(err, JRN_EUSAGE, "--%s cannot go with --follow", name);
		return jrn_hint(err, "It reports at the end: leave out -f.");
	}
	if (request.undo || request.dialect != NULL ||
	    (!options->json && strcmp(options->format, "text") != 0)) {
		jrn_fail(err, JRN_EUSAGE,
		    "--%s prints a report, as text or JSON", name);
		return jrn_hint(
		    err, "Leave out --undo, --dialect and any other --format.");
	}
	if (check &&
	    (request.stats || filters->types != NULL || filters->key != NULL ||
		filters->txn != NULL)) {
		jrn_fail(err, JRN_EUSAGE,
		    "--check cannot go with --stats, --type, --key or --txn");
		return jrn_hint(err, "It reads every entry: give it alone.");
	}
	return JRN_OK;
}

static int
run(const struct options *options, struct jrn_error *err)
{
	if (reports(options) && check_report(options, err) < 0)
		return err->code;
	return check ? show_check(options, err)
		     : show_entries(options, &request, err);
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
	    .formats = PRINTER_FORMATS,
	    .own = own,
	    .run = run,
	    .reports = reports,
	    .only_shows = true,
	};

	return command_main(&command, argc, argv);
}
