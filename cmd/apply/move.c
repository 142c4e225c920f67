/* --from and --recover POINT: where a person sends a task, or some of its
 * tables. */
#include <inttypes.h>

#include "apply/admit.h"
#include "apply/applier.h"
#include "cli/message.h"
#include "db/foreign.h"

struct move {
	struct applier *applier;
	struct task_state *state;
	const char *typed;
	const char *selections; /* "" for the whole task */
	struct jrn_place place;
	struct mark mark;
};

static bool
is_selected(const struct move *move, const struct jrn_table *table)
{
	return move->selections[0] == '\0' ||
	    selections_have(move->selections, table);
}

static bool
is_moved(const struct move *move, const struct task_table *table)
{
	const struct jrn_table names = task_table_names(table);

	return table->state != TABLE_LOADING && is_selected(move, &names);
}

static bool
is_next(const struct mark *mark, const struct jrn_place *place)
{
	return mark->checkpoint.journal_id == place->checkpoint.journal_id &&
	    mark->checkpoint.seq == place->checkpoint.seq;
}

/* N+ drops just N when N is in the transaction that some table is to apply
 * next. */
static bool
names_next_change(const struct move *move)
{
	const struct task_state *state = move->state;

	for (size_t i = 0; i < state->table_count; i++) {
		const struct task_table *table = state->tables[i];

		if (is_moved(move, table) &&
		    (is_next(task_table_mark(state, table), &move->place) ||
			table->error_seq == move->place.named_seq))
			return true;
	}
	return is_next(&state->mark, &move->place);
}

/* JRN_END if the point is no skip. */
static int
add_skip(struct move *move, struct jrn_error *err)
{
	const uint64_t seq = move->place.named_seq;

	if (move->place.named_type == JRN_SC ||
	    move->place.named_type == JRN_CM)
		return JRN_END;
	if (numbers_have(&move->state->skips, seq))
		return JRN_OK;
	if (names_next_change(move))
		return numbers_add(&move->state->skips, seq, err);
	return numbers_have(&move->state->skipped, seq) ? JRN_OK : JRN_END;
}

static void
warn_of_replay(const struct move *move, uint64_t applied)
{
	const struct jrn_catalog *tables =
	    jrn_reader_catalog(move->applier->reader);
	struct jrn_buf keyless = {0};

	for (size_t i = 0; i < tables->count; i++) {
		const struct task_table *table =
		    task_find_table(move->state, tables->tables[i]->id);

		if (table == NULL || !is_moved(move, table))
			continue;
		if (foreign_is_owed(tables->tables[i]))
			message_warn(
			    "a replay performs cascades on today's rows of "
			    "table %s, and can lose some: check it with "
			    "jrn-verify",
			    jrn_buf_text(&table->label));
		if (tables->tables[i]->key.count == 0)
			jrn_buf_printf(&keyless, "%s%s",
			    keyless.len > 0 ? ", "
					    : "; with no key, rows can be "
					      "doubled or lost in ",
			    jrn_buf_text(&table->label));
	}
	message_warn("replaying sequences %" PRIu64 " to %" PRIu64
		     ", which the target has had%s%s",
	    move->place.seq, applied,
	    move->applier->model->defaults.repair == REPAIR_NO
		? "; without -o repair=yes it stops at the first that does not "
		  "fit"
		: ", under repair",
	    jrn_buf_text(&keyless));
	jrn_buf_release(&keyless);
}

static void
warn_of_move(const struct move *move)
{
	const struct jrn_place *place = &move->place;
	uint64_t oldest = NO_SEQ, newest = 0;

	for (size_t i = 0; i < move->state->table_count; i++) {
		const struct task_table *table = move->state->tables[i];
		const struct jrn_checkpoint *at =
		    &task_table_mark(move->state, table)->checkpoint;

		if (!is_moved(move, table) ||
		    at->journal_id != place->checkpoint.journal_id)
			continue;
		oldest = at->seq < oldest ? at->seq : oldest;
		newest = at->seq > newest ? at->seq : newest;
	}
	if (place->clamped)
		message_warn("%s is before the oldest entry kept: starting "
			     "from that, at sequence %" PRIu64,
		    move->typed, place->seq);
	if (place->mid_txn)
		message_warn("%s is inside a transaction, whose changes before "
			     "sequence %" PRIu64 " are left out",
		    move->typed, place->seq);
	if (place->seq <= newest)
		warn_of_replay(move, newest);
	if (oldest < place->checkpoint.seq)
		message_warn("passing over sequences %" PRIu64 " to %" PRIu64
			     ", which the target has not had; --from %" PRIu64
			     " goes back for them",
		    oldest + 1, place->seq - 1, oldest + 1);
}

/* The person says that the target has this table as it was at the point. */
static int
take_on_trust(
    struct move *move, const struct jrn_table *source, struct jrn_error *err)
{
	struct applier *applier = move->applier;
	struct task *task = &applier->task;
	struct task_table *table;
	enum presence presence;

	if (admit_table(task, source, jrn_reader_catalog(applier->reader),
		&table, err) < 0 ||
	    admit_look(task, table, &presence, err) < 0)
		return err->code;
	table->state = TABLE_RUNNING;
	table->structure = table_structure(source);
	kept_cut_clear(&table->loaded);
	if (presence != TARGET_MISSING)
		return JRN_OK;
	message_warn("the target has no table %s: it is made empty, and gets "
		     "only the changes from %s on",
	    jrn_buf_text(&table->label), move->typed);
	table->made = table->owned = true;
	if (applier->dry_run)
		return JRN_OK;
	return admit_create(task, source, table, err) < 0
	    ? err->code
	    : admit_index(task, source, table, err);
}

static int
admit_tables(struct move *move, struct jrn_error *err)
{
	const struct jrn_catalog *tables =
	    jrn_reader_catalog(move->applier->reader);
	const bool is_new = move->state->mark.checkpoint.capture_id !=
	    move->mark.checkpoint.capture_id;

	for (size_t i = 0; i < tables->count; i++) {
		const struct jrn_table *source = tables->tables[i];
		const struct task_table *table =
		    task_find_table(move->state, source->id);
		const bool is_foreign = table == NULL || is_new ||
		    table->is_new ||
		    (table->state == TABLE_LOADING && table->load_id == 0);
		const bool is_asked_for = move->selections[0] != '\0' ||
		    (table != NULL && table->is_new) ||
		    (is_new &&
			(move->state->selections.len == 0 ||
			    selections_have(
				move->state->selections.data, source)));

		if (is_foreign && is_asked_for && is_selected(move, source) &&
		    (table == NULL || table->state != TABLE_LOADING ||
			table->load_id == 0) &&
		    take_on_trust(move, source, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static void
move_tables(struct move *move)
{
	const bool is_whole = move->selections[0] == '\0' ||
	    move->state->mark.checkpoint.journal_id == 0;

	for (size_t i = 0; i < move->state->table_count; i++) {
		struct task_table *table = move->state->tables[i];

		if (table->state == TABLE_LOADING)
			continue;
		table->mark = *task_table_mark(move->state, table);
		table->apart = table->dirty = true;
		if (!is_moved(move, table))
			continue;
		/* A replay is of every change, even one that came with the
		 * load. */
		if (move->place.seq <= table->mark.checkpoint.seq)
			kept_cut_clear(&table->loaded);
		table->mark = move->mark;
		table->state = TABLE_RUNNING;
		table->error_seq = 0;
		jrn_buf_reset(&table->error);
	}
	if (!is_whole)
		return;
	move->state->mark = move->mark;
	numbers_release(&move->state->skips);
}

static int
remember_selection(struct move *move, struct jrn_error *err)
{
	static const struct selection everything = {0};

	if (move->selections[0] != '\0')
		return selections_merge(
		    &move->state->selections, move->selections, err);
	if (move->state->selections.len == 0)
		selections_add(&move->state->selections, &everything);
	return jrn_buf_check(&move->state->selections, err);
}

static int
find_point(
    struct move *move, const struct jrn_point *point, struct jrn_error *err)
{
	struct jrn_reader *reader = move->applier->reader;
	struct jrn_place *place = &move->place;

	if (jrn_point_check(point, jrn_reader_header(reader), err) < 0 ||
	    jrn_reader_seek(reader, point, JRN_SEEK_CHECKPOINT, place, err) < 0)
		return err->code;
	move->mark.checkpoint = place->checkpoint;
	if (place->seq > place->checkpoint.seq + 1)
		move->mark.floor = place->seq;
	if (!place->ahead)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "%s is beyond the journal, which ends at sequence %" PRIu64 " (%s)",
	    move->typed, place->checkpoint.seq, place->checkpoint.pos.text);
	return jrn_hint(err,
	    "Run the capture first, or give \"end\" to start after all that "
	    "is there.");
}

int
move_to(struct applier *applier, const char *typed,
    const struct jrn_point *point, const char *selections, bool *is_skip,
    struct jrn_error *err)
{
	struct move move = {
	    applier, &applier->task.state, typed, .selections = selections};
	int rc = find_point(&move, point, err);

	*is_skip = false;
	if (rc < 0)
		return rc;
	if (point->kind == JRN_AFTER_SEQ &&
	    (rc = add_skip(&move, err)) != JRN_END) {
		*is_skip = true;
		return rc;
	}
	warn_of_move(&move);
	if (admit_tables(&move, err) < 0)
		return err->code;
	move_tables(&move);
	return remember_selection(&move, err);
}
