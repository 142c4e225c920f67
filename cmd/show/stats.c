/* Counting changes.  Memory grows with the number of tables and nothing else.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "show/stats.h"

static bool
insert_table(struct stats *stats, size_t at, uint64_t id)
{
	if (stats->table_count == stats->table_room) {
		const size_t room = 2 * stats->table_room + 16;
		struct table_stats *tables =
		    realloc(stats->tables, room * sizeof *tables);

		if (tables == NULL)
			return false;
		stats->tables = tables;
		stats->table_room = room;
	}
	memmove(stats->tables + at + 1, stats->tables + at,
	    (stats->table_count++ - at) * sizeof *stats->tables);
	stats->tables[at] = (struct table_stats){.id = id};
	return true;
}

/* NULL when out of memory. */
static struct table_stats *
find_table(struct stats *stats, const struct jrn_table *table)
{
	size_t low = 0;
	struct table_stats *found;

	for (size_t high = stats->table_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (stats->tables[middle].id < table->id)
			low = middle + 1;
		else
			high = middle;
	}
	if ((low == stats->table_count || stats->tables[low].id != table->id) &&
	    !insert_table(stats, low, table->id))
		return NULL;
	found = &stats->tables[low];
	if (found->label.data == NULL || found->stamp != table->stamp) {
		found->stamp = table->stamp;
		jrn_buf_reset(&found->label);
		jrn_table_label(table, &found->label);
	}
	return found->label.failed ? NULL : found;
}

static uint64_t
image_bytes(const struct jrn_table *table, const struct jrn_value *image)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; image != NULL && i < table->column_count; i++) {
		const enum jrn_kind kind = image[i].kind;

		if (kind == JRN_TEXT || kind == JRN_BYTES)
			bytes += image[i].len;
		else if (kind == JRN_INT || kind == JRN_UINT ||
		    kind == JRN_FLOAT)
			bytes += sizeof image[i].u;
	}
	return bytes;
}

static enum tally
tally_of(enum jrn_entry_type type)
{
	switch (type) {
	case JRN_PT:
		return TALLY_INSERTS;
	case JRN_UP:
		return TALLY_UPDATES;
	case JRN_DL:
		return TALLY_DELETES;
	case JRN_CR:
		return TALLY_TRUNCATES;
	default:
		return TALLY_OTHER;
	}
}

static int
count_change(
    struct stats *stats, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct table_stats *table = find_table(stats, entry->table);
	const uint64_t bytes = image_bytes(entry->table, entry->before) +
	    image_bytes(entry->table, entry->row);

	if (table == NULL)
		return jrn_fail_memory(err);
	if (entry->type == JRN_LB || entry->type == JRN_LC ||
	    entry->type == JRN_LE)
		return JRN_OK;
	table->counts[tally_of(entry->type)]++;
	table->bytes += bytes;
	stats->changes++;
	stats->current.changes++;
	stats->current.bytes += bytes;
	return JRN_OK;
}

static void
begin_transaction(struct stats *stats, const struct jrn_entry *entry)
{
	struct txn_stats *txn = &stats->current;

	(void)snprintf(txn->id, sizeof txn->id, "%s", entry->txn->id);
	txn->time = stats->last_time = entry->txn->time;
	txn->first_seq = entry->seq;
	txn->changes = txn->bytes = 0;
	if (stats->transactions++ == 0) {
		stats->first_seq = entry->seq;
		stats->first_time = txn->time;
	}
}

/* Of two that are equal, the earlier ranks higher. */
static void
end_transaction(struct stats *stats)
{
	size_t rank = stats->largest_count;

	stats->current.last_seq = stats->last_seq;
	while (rank > 0 &&
	    stats->largest[rank - 1].changes < stats->current.changes)
		rank--;
	if (rank < STATS_LARGEST) {
		if (stats->largest_count < STATS_LARGEST)
			stats->largest_count++;
		for (size_t i = stats->largest_count - 1; i > rank; i--)
			stats->largest[i] = stats->largest[i - 1];
		stats->largest[rank] = stats->current;
	}
	stats->current.first_seq = 0;
}

int
stats_add(
    struct stats *stats, const struct jrn_entry *entry, struct jrn_error *err)
{
	if (entry->seq != 0) {
		if (stats->current.first_seq == 0)
			begin_transaction(stats, entry);
		stats->last_seq = entry->last_seq;
	}
	if (entry->type == JRN_CM)
		end_transaction(stats);
	return entry->table != NULL ? count_change(stats, entry, err) : JRN_OK;
}

static int
compare_labels(const void *a, const void *b)
{
	const struct table_stats *first = a;
	const struct table_stats *second = b;
	const int order =
	    strcmp(jrn_buf_text(&first->label), jrn_buf_text(&second->label));

	return order != 0 ? order
			  : (first->id > second->id) - (first->id < second->id);
}

void
stats_finish(struct stats *stats)
{
	if (stats->current.first_seq != 0)
		end_transaction(stats);
	if (stats->table_count > 0)
		qsort(stats->tables, stats->table_count, sizeof *stats->tables,
		    compare_labels);
}

void
stats_release(struct stats *stats)
{
	for (size_t i = 0; i < stats->table_count; i++)
		jrn_buf_release(&stats->tables[i].label);
	free(stats->tables);
}
