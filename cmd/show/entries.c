/* Reading a journal through the filters, to standard output or the counts.
 *
 * An SC is held back until a change of its transaction passes.  Output gathers
 * in memory, and is written before any wait and before any error is told. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/bound.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/system.h"
#include "format/line.h"
#include "show/show.h"
#include "show/stats.h"

enum { FLUSH_BYTES = 64 * 1024, WAIT_MS = 500 };

struct dump {
	const struct options *options;
	struct jrn_reader *reader;
	struct bound bound;
	struct filter filter;
	struct page page;
	bool as_stats;
	struct stats stats;
	uint64_t held_seq; /* of an SC that is not shown yet, or 0 */
	bool txn_counts;   /* a change of this transaction has passed */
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
emit(struct dump *dump, const struct jrn_entry *entry, struct jrn_error *err)
{
	if (dump->as_stats)
		return stats_add(&dump->stats, entry, err);
	for (size_t i = 0; i < line_count(entry); i++) {
		struct line line;

		line_at(entry, i, &line);
		if (line.seq > dump->bound.last ||
		    !filter_has_type(&dump->filter, line.type))
			continue;
		if (entry_is_checkpoint(entry))
			line.checkpoint = jrn_reader_checkpoint(dump->reader);
		if (dump->options->json)
			line_as_json(&dump->page, &line);
		else
			line_as_text(&dump->page, &line);
	}
	if (dump->page.out.text.len < FLUSH_BYTES &&
	    !dump->page.out.text.failed)
		return JRN_OK;
	return page_flush(&dump->page, err);
}

static int
emit_change(
    struct dump *dump, const struct jrn_entry *entry, struct jrn_error *err)
{
	const struct jrn_entry begin = {.type = JRN_SC,
	    .seq = dump->held_seq,
	    .last_seq = dump->held_seq,
	    .txn = entry->txn};

	dump->held_seq = 0;
	dump->txn_counts = true;
	if (begin.seq != 0 && emit(dump, &begin, err) < 0)
		return err->code;
	return emit(dump, entry, err);
}

static int
sift(struct dump *dump, const struct jrn_entry *entry, struct jrn_error *err)
{
	bool passes;

	if (filter_test(&dump->filter, entry, &passes, err) < 0)
		return err->code;
	if (!passes)
		return JRN_OK;
	if (entry->table != NULL)
		return emit_change(dump, entry, err);
	if (entry->type != JRN_HB && filter_picks_changes(&dump->filter)) {
		passes = dump->txn_counts;
		dump->txn_counts = false;
		dump->held_seq = entry->type == JRN_SC ? entry->seq : 0;
	}
	return passes ? emit(dump, entry, err) : JRN_OK;
}

/* Reading a pipe can block. */
static int
flush_if_idle(struct dump *dump, struct jrn_error *err)
{
	const int rc = dump->page.out.text.len > 0
	    ? jrn_reader_wait(dump->reader, 0, err)
	    : JRN_OK;

	return rc == JRN_END ? page_flush(&dump->page, err) : rc;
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
		if (entry.type == JRN_CM && stop_requested())
			return stop_error(err);
	}
	return rc < 0 ? rc : page_flush(&dump->page, err);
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

static int
read_all(struct dump *dump, struct jrn_error *err)
{
	const struct options *options = dump->options;
	const char *where = options->from != NULL || options->to != NULL
	    ? "that part of the journal"
	    : "the journal";

	if (options_open_reader(options, &dump->reader, err) < 0 ||
	    meet_tables(dump, err) < 0 ||
	    bound_open(&dump->bound, options, dump->reader, err) < 0 ||
	    meet_tables(dump, err) < 0 || drain(dump, err) < 0 ||
	    meet_tables(dump, err) < 0 ||
	    filter_check(&dump->filter, where, err) < 0)
		return err->code;
	return follow(dump, err);
}

static int
print_stats(struct dump *dump, struct jrn_error *err)
{
	progress_end();
	stats_finish(&dump->stats);
	if (dump->options->json)
		stats_as_json(&dump->stats, &dump->page.out);
	else
		stats_as_text(&dump->stats, &dump->page.out.text);
	return page_flush(&dump->page, err);
}

int
show_entries(const struct options *options,
    const struct filter_request *request, bool as_stats, struct jrn_error *err)
{
	struct dump dump = {
	    .options = options,
	    .as_stats = as_stats,
	    .page = {.colour = wants_colour(), .verbose = message_is_verbose()},
	};
	struct jrn_error second;
	int rc =
	    filter_open(&dump.filter, &options->model.selection, request, err);

	if (options->follow)
		stop_on_signals();
	if (as_stats)
		progress_begin("counting", "entries", 0);
	if (rc == JRN_OK)
		rc = read_all(&dump, err);
	if (rc == JRN_OK && as_stats)
		rc = print_stats(&dump, err);
	/* What came before a fault is good, and the fault is what is told. */
	if (rc < 0)
		(void)page_flush(&dump.page, &second);
	jrn_reader_close(dump.reader);
	filter_release(&dump.filter);
	stats_release(&dump.stats);
	page_release(&dump.page);
	return rc;
}
