/* The counts of --stats, as text and as JSON. */
#include <inttypes.h>

#include "format/grid.h"
#include "format/value.h"
#include "show/stats.h"

static void
add_summary(const struct stats *stats, struct jrn_buf *out)
{
	jrn_buf_puts(out, counted(stats->changes, "change").text);
	if (stats->transactions > 0) {
		jrn_buf_printf(out,
		    " in %s, sequences %" PRIu64 " to %" PRIu64 "\nfrom ",
		    counted(stats->transactions, "transaction").text,
		    stats->first_seq, stats->last_seq);
		format_local_time(out, stats->first_time);
		jrn_buf_puts(out, " to ");
		format_local_time(out, stats->last_time);
	}
	jrn_buf_putc(out, '\n');
}

static void
add_tables(const struct stats *stats, struct jrn_buf *out)
{
	struct grid grid = {.sides = "lrrrrrr"};

	grid_titles(
	    &grid, "TABLE|INSERTS|UPDATES|DELETES|TRUNCATES|OTHER|DATA");
	for (size_t i = 0; i < stats->table_count; i++) {
		const struct table_stats *table = &stats->tables[i];

		grid_text(&grid, jrn_buf_text(&table->label));
		for (size_t k = 0; k < TALLIES; k++)
			grid_count(&grid, table->counts[k]);
		grid_size(&grid, table->bytes);
	}
	jrn_buf_putc(out, '\n');
	grid_finish(&grid, out);
}

static void
add_largest(const struct stats *stats, struct jrn_buf *out)
{
	struct grid grid = {.sides = "rrrrll"};

	grid_titles(&grid, "CHANGES|DATA|FIRST|LAST|TIME|TXN");
	for (size_t i = 0; i < stats->largest_count; i++) {
		const struct txn_stats *txn = &stats->largest[i];

		grid_count(&grid, txn->changes);
		grid_size(&grid, txn->bytes);
		grid_count(&grid, txn->first_seq);
		grid_count(&grid, txn->last_seq);
		grid_time(&grid, txn->time);
		grid_text(&grid, txn->id);
	}
	jrn_buf_puts(out, "\nThe largest transactions:\n");
	grid_finish(&grid, out);
}

void
stats_as_text(const struct stats *stats, struct jrn_buf *out)
{
	add_summary(stats, out);
	if (stats->table_count > 0)
		add_tables(stats, out);
	if (stats->largest_count > 0)
		add_largest(stats, out);
}

static void
report_table(const struct table_stats *table, struct report *out)
{
	static const char *const keys[TALLIES] = {
	    "inserts", "updates", "deletes", "truncates", "other"};

	report_open(out, NULL, '{');
	report_text(out, "table", jrn_buf_text(&table->label));
	for (size_t i = 0; i < TALLIES; i++)
		report_count(out, keys[i], table->counts[i]);
	report_count(out, "bytes", table->bytes);
	report_close(out, '}');
}

static void
report_transaction(const struct txn_stats *txn, struct report *out)
{
	report_open(out, NULL, '{');
	report_text(out, "txn", txn->id);
	report_time(out, "time", txn->time);
	report_sequence(out, "first_seq", txn->first_seq);
	report_sequence(out, "last_seq", txn->last_seq);
	report_count(out, "changes", txn->changes);
	report_count(out, "bytes", txn->bytes);
	report_close(out, '}');
}

void
stats_as_json(const struct stats *stats, struct report *out)
{
	report_open(out, NULL, '{');
	report_count(out, "changes", stats->changes);
	report_count(out, "transactions", stats->transactions);
	report_sequence(out, "first_seq", stats->first_seq);
	report_sequence(out, "last_seq", stats->last_seq);
	report_time(out, "first_time", stats->first_time);
	report_time(out, "last_time", stats->last_time);
	report_open(out, "tables", '[');
	for (size_t i = 0; i < stats->table_count; i++)
		report_table(&stats->tables[i], out);
	report_close(out, ']');
	report_open(out, "largest", '[');
	for (size_t i = 0; i < stats->largest_count; i++)
		report_transaction(&stats->largest[i], out);
	report_close(out, ']');
	report_close(out, '}');
	report_end_line(out);
}
