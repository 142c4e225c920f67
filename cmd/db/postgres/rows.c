/* Journalling rows, under their table and in its order of columns.
 *
 * A row is read only by a definition that it is seen to fit.  Without event
 * triggers a state is recorded late, after rows that already have its shape:
 * the first such row puts it in force.  A row that fits nothing is left out,
 * and its table is marked stale. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "db/postgres/changes.h"
#include "db/sql.h"

/* In place of a field. */
enum { NOT_SENT = UINT16_MAX, ADDED_LATER = UINT16_MAX - 1 };

/* One row being read. */
struct reading {
	struct pg_changes *changes;
	const struct pg_row_change *change;
	struct pg_relation *relation;
	const struct pg_state *state;
	const struct jrn_table *table;
};

static uint32_t
position_of(const struct jrn_table *table, uint32_t id, uint32_t guess)
{
	uint32_t at = 0;

	if (guess < table->column_count && table->columns[guess].id == id)
		return guess;
	while (at < table->column_count && table->columns[at].id != id)
		at++;
	return at;
}

static bool
is_sent_as(const struct pgoutput_column *sent, const struct jrn_column *column,
    const struct pg_field *attribute)
{
	return sent->type == attribute->type &&
	    sent->modifier == attribute->modifier &&
	    strcmp(sent->name, column->name) == 0;
}

static bool
is_withheld(const struct pg_field *attribute)
{
	return attribute->type == InvalidOid;
}

static uint32_t
count_captured(const struct pg_state *state)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < state->attribute_count; i++)
		count += !is_withheld(&state->attributes[i]);
	return count;
}

/* The log has no field for a withheld column that is generated. */
static bool
is_stray(const struct reading *r, uint32_t field, uint32_t field_count)
{
	const struct pgoutput_column *sent = r->relation->columns;

	return field < field_count &&
	    (sent == NULL || jrn_table_column(r->table, sent[field].name) < 0);
}

static bool
match_fields(const struct reading *r, uint32_t field_count, uint16_t *fields)
{
	const struct pgoutput_column *sent = r->relation->columns;
	const bool is_ahead =
	    r->state->late && r->change->place < r->state->place;
	uint32_t field = 0;

	for (uint32_t i = 0; i < r->state->attribute_count; i++) {
		const struct pg_field *attribute = &r->state->attributes[i];
		const uint32_t at = position_of(r->table, attribute->id, i);
		const struct jrn_column *column = &r->table->columns[at];

		if (is_withheld(attribute)) {
			field += is_stray(r, field, field_count);
			continue;
		}
		if (at == r->table->column_count)
			return false;
		if (field < field_count &&
		    (sent == NULL ||
			is_sent_as(&sent[field], column, attribute)))
			fields[at] = (uint16_t)field++;
		else if (field == field_count && is_ahead)
			fields[at] = ADDED_LATER;
		else if (sent == NULL || !(column->flags & JRN_COL_UNLOGGED))
			return false;
		if (column->flags & JRN_COL_UNLOGGED)
			fields[at] = NOT_SENT;
	}
	/* A record with no field reads like one with a single null. */
	return field == field_count ||
	    (sent == NULL && field == 0 && field_count == 1);
}

static bool
old_row_has(const struct pg_relation *relation, uint32_t column)
{
	const uint16_t field = relation->binding.fields[column];

	return relation->columns == NULL || field >= ADDED_LATER ||
	    relation->columns[field].identifies;
}

static bool
old_row_identifies(
    const struct pg_relation *relation, const struct jrn_table *table)
{
	const struct jrn_columns key = table->key;
	const uint32_t count = key.count > 0 ? key.count : table->column_count;

	for (uint32_t i = 0; i < count; i++)
		if (!old_row_has(relation, key.count > 0 ? key.at[i] : i))
			return false;
	return true;
}

/* JRN_END if the fields are not the table's. */
static int
bind_fields(
    const struct reading *r, uint32_t field_count, struct jrn_error *err)
{
	struct pg_binding *binding = &r->relation->binding;
	uint16_t *fields;

	if (binding->state_id == r->state->id &&
	    binding->stamp == r->table->stamp &&
	    binding->field_count == field_count)
		return JRN_OK;
	binding->state_id = 0;
	if (count_captured(r->state) != r->table->column_count ||
	    r->table->column_count > PG_MAX_FIELDS ||
	    (r->changes->capture.by_log &&
		(r->relation->columns == NULL ||
		    r->relation->column_count != field_count)))
		return JRN_END;
	fields = realloc(
	    binding->fields, (r->table->column_count + 1) * sizeof *fields);
	if (fields == NULL)
		return jrn_fail_memory(err);
	binding->fields = fields;
	if (!match_fields(r, field_count, fields))
		return JRN_END;
	*binding = (struct pg_binding){.state_id = r->state->id,
	    .stamp = r->table->stamp,
	    .field_count = field_count,
	    .identifies = old_row_identifies(r->relation, r->table),
	    .fields = fields};
	return JRN_OK;
}

static bool
is_label(const struct jrn_column *column, const struct jrn_value *value)
{
	for (uint32_t i = 0; i < column->label_count; i++)
		if (strlen(column->labels[i]) == value->len &&
		    memcmp(column->labels[i], value->bytes, value->len) == 0)
			return true;
	return false;
}

/* JRN_END for a value that the column, as it is defined, cannot hold. */
static int
read_value(const struct jrn_column *column, const struct jrn_value *field,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	if (field->kind != JRN_TEXT) {
		*value = *field;
		return JRN_OK;
	}
	if (column->type == JRN_T_ENUM && !is_label(column, field))
		return JRN_END;
	return pg_decode(column, field->bytes, field->len, value, arena, err);
}

static int
read_image(const struct reading *r, const struct pg_tuple *tuple, bool is_old,
    struct jrn_value *image, struct jrn_error *err)
{
	for (uint32_t i = 0; i < r->table->column_count; i++) {
		const struct jrn_column *column = &r->table->columns[i];
		const uint16_t field = r->relation->binding.fields[i];
		int rc = JRN_OK;

		if (field == NOT_SENT ||
		    (is_old && !old_row_has(r->relation, i)))
			image[i] = (struct jrn_value){.kind = JRN_ABSENT};
		else if (field == ADDED_LATER)
			image[i] = column->fill;
		else
			rc = read_value(column, &tuple->fields[field],
			    &image[i], &r->changes->arena, err);
		if (rc != JRN_OK)
			return rc;
		if (image[i].kind == JRN_NULL &&
		    column->flags & JRN_COL_NOT_NULL)
			return JRN_END;
	}
	return JRN_OK;
}

/* The log omits a large key from the new row if it is the same as the old. */
static int
complete_key(const struct reading *r)
{
	const struct jrn_value *before = r->changes->before;
	struct jrn_value *row = r->changes->row;

	for (uint32_t i = 0; i < r->table->key.count; i++) {
		const uint32_t at = r->table->key.at[i];

		if (!value_is_given(&before[at]))
			return JRN_END;
		if (row[at].kind == JRN_UNCHANGED)
			row[at] = before[at];
	}
	return JRN_OK;
}

static int
read_images(
    const struct reading *r, struct jrn_entry *entry, struct jrn_error *err)
{
	const struct pg_row_change *change = r->change;
	const struct pg_tuple *old = change->old, *new = change->new;
	struct pg_changes *changes = r->changes;
	int rc = old->count == new->count ? bind_fields(r, new->count, err)
					  : JRN_END;

	jrn_arena_reset(&changes->arena);
	if (rc == JRN_OK && change->type != JRN_PT) {
		entry->before = changes->before;
		rc = r->relation->binding.identifies
		    ? read_image(r, old, true, changes->before, err)
		    : JRN_END;
	}
	if (rc == JRN_OK && change->type != JRN_DL) {
		entry->row = changes->row;
		rc = read_image(r, new, false, changes->row, err);
	}
	return rc == JRN_OK && change->type == JRN_UP ? complete_key(r) : rc;
}

/* Whether rows changed unseen, at some unknown time before the state. */
static bool
is_blurred(const struct pg_state *state)
{
	return state != NULL && state->late && state->stale;
}

/* JRN_END if the row does not fit what is in force. */
static int
try_row(struct reading *r, struct jrn_error *err)
{
	struct jrn_entry entry = {
	    .type = r->change->type, .ticket = r->changes->ticket};
	int rc;

	r->state = pg_state_at(r->relation, r->change->place);
	r->table =
	    jrn_catalog_find(sink_catalog(r->changes->sink), r->state->root);
	if (r->table == NULL || r->state->event >= PG_REMOVED)
		return JRN_OK;
	if (is_blurred(r->state->next))
		return JRN_END;
	if ((rc = read_images(r, &entry, err)) == JRN_EDATA)
		return jrn_fail(
		    err, rc, "table \"%s\": %s", r->table->name, err->message);
	if (rc != JRN_OK)
		return rc;
	entry.table = r->table;
	if (r->state->relid != r->state->root)
		entry.member_rank = r->state->first ? 1 : 2;
	return sink_change(r->changes->sink, &entry, err);
}

/* Journals a relation's next state ahead of its place, if it is late.  A
 * blurred one does not come into force, for no row before its place can be
 * trusted. */
static int
hasten(const struct reading *r, uint32_t relid, struct jrn_error *err)
{
	struct pg_relation *relation =
	    pg_relation_find(&r->changes->relations, relid);
	const struct pg_state *state = pg_state_at(relation, r->change->place);
	struct pg_state *next = state != NULL ? state->next : NULL;

	if (next == NULL || !next->late)
		return JRN_OK;
	if (pg_changes_define(r->changes, next, err) < 0)
		return err->code;
	next->definition = NULL;
	if (!is_blurred(next))
		pg_state_enter(relation, next);
	return JRN_OK;
}

int
pg_changes_row(struct pg_changes *changes, const struct pg_row_change *change,
    struct jrn_error *err)
{
	struct reading r = {.changes = changes,
	    .change = change,
	    .relation = pg_relation_find(&changes->relations, change->relid)};
	uint32_t root;
	int rc;

	if (r.relation == NULL || r.relation->states == NULL) {
		if (!change->informed)
			return JRN_END;
		message_warn("passing over changes to relation %" PRIu32
			     ", which no --init selected",
		    change->relid);
		return JRN_OK;
	}
	if ((rc = try_row(&r, err)) != JRN_END || !change->informed)
		return rc;
	root = r.state->root;
	if ((rc = hasten(&r, change->relid, err)) < 0 ||
	    (rc = try_row(&r, err)) != JRN_END)
		return rc;
	if (root != change->relid &&
	    ((rc = hasten(&r, root, err)) < 0 ||
		(rc = try_row(&r, err)) != JRN_END))
		return rc;
	return pg_changes_stale(changes, root, err);
}
