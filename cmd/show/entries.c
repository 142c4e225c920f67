/* Reading a journal through the filters, to standard output or the counts.
 *
 * Output gathers in memory, and is written before any wait and before any error
 * is told. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bound.h"
#include "cli/progress.h"
#include "cli/system.h"
#include "format/printer.h"
#include "format/sieve.h"
#include "show/show.h"
#include "show/stats.h"

enum { WAIT_MS = 500 };

struct dump {
	const struct options *options;
	const struct show_request *request;
	struct jrn_reader *reader;
	struct bound bound;
	struct filter filter;
	struct sieve sieve;
	struct printer printer;
	struct stats stats;
};

static bool
wants_colour(void)
{
	const char *refusal = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return isatty(STDOUT_FILENO) == 1 &&
	    (refusal == NULL || *refusal == '\0') &&
	    (term == NULL || strcmp(term, "dumb") != 0);
}

static int
emit(void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct dump *dump = context;

	if (dump->request->stats)
		return stats_add(&dump->stats, entry, err);
	dump->printer.last = dump->bound.last;
	return printer_add(&dump->printer, entry, err);
}

static int
sift(struct dump *dump, const struct jrn_entry *entry, struct jrn_error *err)
{
	bool passes;

	if (filter_test(&dump->filter, entry, &passes, err) < 0 ||
	    (passes && sieve_take(&dump->sieve, entry, err) < 0))
		return err->code;
	if (entry_is_checkpoint(entry) || entry->type == JRN_LC ||
	    entry->type == JRN_LE)
		printer_rest(&dump->printer);
	return JRN_OK;
}

/* Reading a pipe can block. */
static int
flush_if_idle(struct dump *dump, struct jrn_error *err)
{
	const int rc = dump->printer.is_holding
	    ? jrn_reader_wait(dump->reader, 0, err)
	    : JRN_OK;

	return rc == JRN_END ? printer_flush(&dump->printer, err) : rc;
}

/* Goes through all that there is to read for now. */
static int
drain(struct dump *dump, struct jrn_error *err)
{
	const bool on_pipe = jrn_reader_is_pipe(dump->reader);
	struct jrn_entry entry;
	int rc;

	progress_span(dump->bound.reached, dump->bound.last);
	while ((rc = bound_next(&dump->bound, &entry, err)) == JRN_OK) {
		progress_reach(entry.seq);
		progress_add(1);
		if (sift(dump, &entry, err) < 0 ||
		    (on_pipe && flush_if_idle(dump, err) < 0))
			return err->code;
		/* A follower stops between transactions. */
		if (entry_is_checkpoint(&entry) && stop_requested())
			return stop_error(err);
	}
	return rc < 0 ? rc : printer_flush(&dump->printer, err);
}

static int
follow(struct dump *dump, struct jrn_error *err)
{
	while (!dump->bound.ended) {
		const int rc = jrn_reader_wait(dump->reader, WAIT_MS, err);

		if (stop_requested())
			return stop_error(err);
		if (rc < 0 || (rc == JRN_OK && drain(dump, err) < 0))
			return err->code;
	}
	return JRN_OK;
}

static int
meet_tables(struct dump *dump, struct jrn_error *err)
{
	return filter_meet(
	    &dump->filter, jrn_reader_catalog(dump->reader), err);
}

/* A stream's sequences and hashes cover every entry of whole transactions. */
static int
open_bound(struct dump *dump, struct jrn_error *err)
{
	if (!dump->printer.form->is_verbatim)
		return bound_open(
		    &dump->bound, dump->options, dump->reader, err);
	if (bound_open_whole(&dump->bound, dump->options, dump->reader, err) <
	    0)
		return err->code;
	printer_warn_of_start(&dump->bound.from);
	return JRN_OK;
}

static int
read_all(struct dump *dump, struct jrn_error *err)
{
	const struct options *options = dump->options;
	const char *where = options->from != NULL || options->to != NULL
	    ? "that part of the journal"
	    : "the journal";

	if (options_open_reader(options, &dump->reader, err) < 0 ||
	    meet_tables(dump, err) < 0 || open_bound(dump, err) < 0 ||
	    printer_begin(&dump->printer, dump->reader, err) < 0 ||
	    meet_tables(dump, err) < 0 || drain(dump, err) < 0 ||
	    meet_tables(dump, err) < 0 ||
	    filter_check(&dump->filter, where, err) < 0 ||
	    (!options->follow &&
		filter_check_txn(&dump->filter, where, err) < 0))
		return err->code;
	return follow(dump, err);
}

static int
print_stats(struct dump *dump, struct jrn_error *err)
{
	progress_end();
	stats_finish(&dump->stats);
	if (dump->options->json)
		stats_as_json(&dump->stats, &dump->printer.page.out);
	else
		stats_as_text(&dump->stats, &dump->printer.page.out.text);
	return printer_flush(&dump->printer, err);
}

static int
check_verbatim(const struct dump *dump, struct jrn_error *err)
{
	const struct filter_request *filters = &dump->request->filters;

	if (!selection_is_everything(&dump->options->model.selection) ||
	    filters->types != NULL || filters->key != NULL ||
	    filters->txn != NULL)
		return printer_refuse_filter(err);
	if (isatty(STDOUT_FILENO) != 1)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "--format jrn is a binary stream");
	return jrn_hint(err, "Send it to a file or a pipe.");
}

static int
prepare(struct dump *dump, struct jrn_error *err)
{
	const struct show_request *request = dump->request;
	struct printer *printer = &dump->printer;

	if (filter_open(&dump->filter, &dump->options->model.selection,
		&request->filters, err) < 0 ||
	    printer_open(printer, dump->options, request->dialect,
		request->undo, err) < 0 ||
	    (printer->form->is_verbatim && check_verbatim(dump, err) < 0))
		return err->code;
	printer->types =
	    printer->form->is_verbatim ? UINT32_MAX : dump->filter.types;
	printer->page.colour = wants_colour();
	printer->script.for_terminal = isatty(STDOUT_FILENO) == 1;
	dump->sieve = (struct sieve){.emit = emit,
	    .context = dump,
	    .drops_empty = filter_picks_changes(&dump->filter)};
	return JRN_OK;
}

int
show_entries(const struct options *options, const struct show_request *request,
    struct jrn_error *err)
{
	struct dump dump = {.options = options, .request = request};
	struct jrn_error second;
	int rc = prepare(&dump, err);

	if (options->follow)
		stop_on_signals();
	if (request->stats || request->undo)
		progress_begin("reading", "entries", 0);
	if (rc == JRN_OK)
		rc = read_all(&dump, err);
	if (rc == JRN_OK)
		rc = request->stats ? print_stats(&dump, err)
				    : printer_end(&dump.printer, err);
	/* What came before a fault is good, and the fault is what is told. */
	else if (rc == JRN_EINTR && dump.printer.is_at_rest)
		(void)printer_end(&dump.printer, &second);
	else
		(void)printer_flush(&dump.printer, &second);
	printer_close(&dump.printer);
	jrn_reader_close(dump.reader);
	filter_release(&dump.filter);
	stats_release(&dump.stats);
	return rc;
}
