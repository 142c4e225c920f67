/* What the journal says of a table: the changes in flight, and those since
 * --from. */
#include <string.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/foreign.h"
#include "verify/check.h"

/* Beyond this, reading the whole table is no slower. */
enum { MOST_KEYS = 200000, MOST_KEY_BYTES = 16 << 20 };

typedef int entry_fn(
    void *context, const struct jrn_entry *entry, struct jrn_error *err);

/* Gives `take` the entries that have a table, up to the round's end. */
static int
walk(struct round *round, const struct jrn_checkpoint *after, entry_fn *take,
    void *context, struct jrn_error *err)
{
	const struct jrn_point point = {
	    .kind = JRN_AFTER_CHECKPOINT, .checkpoint = *after};
	struct jrn_reader *reader = round->source.journal;
	struct jrn_place place;
	struct jrn_entry entry;
	int rc =
	    jrn_reader_seek(reader, &point, JRN_SEEK_CHECKPOINT, &place, err);

	while (rc == JRN_OK &&
	    jrn_reader_checkpoint(reader)->seq < round->end.seq) {
		if (stop_requested())
			return stop_error(err);
		if ((rc = jrn_reader_next(reader, &entry, err)) != JRN_OK)
			return rc < 0 ? rc : JRN_OK;
		if (entry.table != NULL)
			rc = take(context, &entry, err);
	}
	return rc;
}

static bool
takes_cascades(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->foreign_key_count; i++)
		if (foreign_cascades(&table->foreign_keys[i]))
			return true;
	return false;
}

/* Whether it changes one row, in the structure that the table has now. */
static bool
is_plain_change(const struct check *check, const struct jrn_entry *entry)
{
	const struct jrn_table *now = check->mapping.source;

	return (entry->type == JRN_PT || entry->type == JRN_UP ||
		   entry->type == JRN_DL) &&
	    (entry->flags & JRN_REFRESH) == 0 &&
	    entry->table->column_count == now->column_count &&
	    (entry->table->stamp == now->stamp ||
		table_structure(entry->table) == table_structure(now));
}

static const struct mark *
target_mark(const struct check *check)
{
	return task_table_mark(&check->round->task.state, check->pair.table);
}

static bool
target_holds(const struct check *check, const struct jrn_entry *entry)
{
	const struct mark *mark = target_mark(check);

	if (mark->checkpoint.journal_id == check->round->end.journal_id
		? entry->seq <= mark->checkpoint.seq || entry->seq < mark->floor
		: jrn_pos_compare(&entry->txn->pos, &mark->checkpoint.pos) < 0)
		return true;
	return kept_cut_holds(&check->pair.table->loaded, entry);
}

/* A change that the target holds is met only while suspects are checked again,
 * and clears its row of suspicion. */
static int
take_in_flight(
    void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct check *check = context;
	const struct round *round = check->round;
	const bool is_held = target_holds(check, entry);

	if (!jrn_cut_holds(
		&round->source.snapshot->cut, &entry->txn->pos, entry->ticket))
		return JRN_OK;
	if ((entry->flags & JRN_CASCADE_OWED) != 0 && !is_held)
		check->has_cascade |= takes_cascades(check->mapping.source);
	if (entry->table->id != check->mapping.source->id ||
	    (is_held &&
		(check->job->suspects.count == 0 ||
		    !is_plain_change(check, entry))))
		return JRN_OK;
	if (!is_plain_change(check, entry))
		return check_unsettled(
		    "a change to the whole table is in flight", err);
	return rows_of_change(check, entry,
	    is_held || !round->task.model->target_state ||
		kept_cut_holds(&check->pair.table->overlap, entry),
	    err);
}

int
trail_in_flight(struct check *check, struct jrn_error *err)
{
	const struct mark *mark = check->job->suspects.count > 0
	    ? &check->job->suspected_at
	    : target_mark(check);

	return walk(
	    check->round, &mark->checkpoint, take_in_flight, check, err);
}

static int
note_table(void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct round *round = context;

	if (entry->seq < round->from.seq)
		return JRN_OK;
	round->has_cascade |= (entry->flags & JRN_CASCADE_OWED) != 0;
	return numbers_have(&round->changed, entry->table->id)
	    ? JRN_OK
	    : numbers_add(&round->changed, entry->table->id, err);
}

int
trail_survey(struct round *round, struct jrn_error *err)
{
	const struct jrn_point *from = &round->run->options->from_point;
	struct jrn_reader *reader = round->source.journal;

	if (jrn_point_check(from, jrn_reader_header(reader), err) < 0)
		return err->code;
	if (jrn_reader_seek(
		reader, from, JRN_SEEK_CHECKPOINT, &round->from, err) < 0)
		return err->code != JRN_EGAP
		    ? err->code
		    : jrn_hint(err, "Leave out --from, to compare every row.");
	if (round->from.clamped && round->from.seq > 1) {
		jrn_fail(err, JRN_EUSAGE,
		    "--from \"%s\" is before the oldest entry kept, and the "
		    "changes before that were pruned",
		    round->run->options->from);
		return jrn_hint(err, "Leave out --from, to compare every row.");
	}
	if (round->from.clamped)
		message_warn("the journal begins after that time: only the "
			     "keys changed since its oldest entry are checked");
	return walk(round, &round->from.checkpoint, note_table, round, err);
}

bool
trail_has_changed(const struct round *round, const struct jrn_table *source)
{
	return numbers_have(&round->changed, source->id) ||
	    (round->has_cascade && takes_cascades(source));
}

static int
keep_value(struct key_list *keys, struct jrn_value value, struct jrn_error *err)
{
	if (value.kind == JRN_TEXT || value.kind == JRN_BYTES) {
		value.bytes =
		    jrn_arena_copy(&keys->arena, value.bytes, value.len);
		if (value.bytes == NULL)
			return jrn_fail_memory(err);
		keys->bytes += value.len;
	}
	keys->bytes += sizeof value;
	jrn_buf_add(&keys->values, &value, sizeof value);
	return jrn_buf_check(&keys->values, err);
}

static int
list_key(
    struct check *check, const struct row_view *view, struct jrn_error *err)
{
	const struct jrn_columns key = check->mapping.key;
	struct key_list *keys = check->keys;
	const struct key_sum place = {view->sum.key, .sum = keys->places.count};

	if (tally_find(&keys->places, place.key) != NULL)
		return JRN_OK;
	if (!mapping_has_key(&check->mapping, view->source_row) ||
	    keys->places.count == MOST_KEYS || keys->bytes > MOST_KEY_BYTES)
		return JRN_END;
	for (uint32_t i = 0; i < key.count; i++)
		if (keep_value(keys, view->source_row[key.at[i]], err) < 0)
			return err->code;
	return tally_add(&keys->places, &place, err);
}

static int
take_changed(
    void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct check *check = context;

	if (entry->seq < check->round->from.seq ||
	    entry->table->id != check->mapping.source->id)
		return JRN_OK;
	return is_plain_change(check, entry)
	    ? rows_of_change(check, entry, true, err)
	    : JRN_END;
}

int
trail_list_keys(struct check *check, struct jrn_error *err)
{
	struct round *round = check->round;

	if (check->mapping.key.count == 0 || check->mapping.is_numbered ||
	    (round->has_cascade && takes_cascades(check->mapping.source)))
		return JRN_END;
	check->take = list_key;
	return walk(round, &round->from.checkpoint, take_changed, check, err);
}

void
trail_release_keys(struct key_list *keys)
{
	jrn_buf_release(&keys->values);
	tally_release(&keys->places);
	jrn_arena_release(&keys->arena);
}
