/* A definition that can be changed a piece at a time.  After a failure the
 * changes do nothing, and draft_finish() reports it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "db/mysql/ddl.h"

/* A table has at most 8192 partitions. */
enum { MOST_PARTS = 1 << 14 };

const char *
table_note(const struct jrn_table *table, const char *key)
{
	for (uint32_t i = 0; i < table->note_count; i++)
		if (strcmp(table->notes[i].key, key) == 0)
			return table->notes[i].value;
	return NULL;
}

void *
draft_array(struct draft *draft, size_t count, size_t size)
{
	void *array = jrn_arena_array(draft->arena, count + 1, size);

	draft->failed |= array == NULL;
	return array;
}

const char *
draft_copy(struct draft *draft, const char *text, size_t len)
{
	const char *copy = jrn_arena_copy(draft->arena, text, len);

	draft->failed |= copy == NULL;
	return copy != NULL ? copy : "";
}

const char *
draft_keep(struct draft *draft, struct jrn_buf *text)
{
	const char *copy = draft_copy(draft, jrn_buf_text(text), text->len);

	draft->failed |= text->failed;
	jrn_buf_release(text);
	return copy;
}

/* Returns the array, which doubles whenever its count is a power of two. */
static void *
append(struct draft *draft, void *array, uint32_t *count, const void *item,
    size_t size)
{
	char *room = array;

	draft->failed |= *count >= MOST_PARTS;
	if (!draft->failed && (*count & (*count - 1)) == 0) {
		room = draft_array(draft, (size_t)*count * 2, size);
		if (room != NULL && array != NULL)
			memcpy(room, array, *count * size);
	}
	if (draft->failed || room == NULL)
		return array;
	memcpy(room + (*count)++ * size, item, size);
	return room;
}

static void
take_out(const void *array, uint32_t *count, void *item, size_t size)
{
	const char *end = (const char *)array + (*count)-- * size;
	const char *next = (char *)item + size;

	memmove(item, next, (size_t)(end - next));
}

struct jrn_column *
draft_column(const struct draft *draft, const char *name)
{
	for (uint32_t i = 0; i < draft->table.column_count; i++)
		if (strcasecmp(draft->columns[i].name, name) == 0)
			return &draft->columns[i];
	return NULL;
}

struct jrn_column *
draft_column_of_id(const struct draft *draft, uint32_t id)
{
	for (uint32_t i = 0; i < draft->table.column_count; i++)
		if (draft->columns[i].id == id)
			return &draft->columns[i];
	return NULL;
}

struct jrn_column *
draft_add_column(struct draft *draft, const struct jrn_column *column)
{
	struct jrn_column *added;

	draft->table.columns = draft->columns = append(draft, draft->columns,
	    &draft->table.column_count, column, sizeof *column);
	if (draft->failed)
		return NULL;
	added = &draft->columns[draft->table.column_count - 1];
	if (added->id == 0)
		added->id = draft->last_id + 1;
	if (added->id > draft->last_id)
		draft->last_id = added->id;
	return added;
}

void
draft_move_column(struct draft *draft, const struct jrn_column *column,
    const struct jrn_column *after)
{
	const struct jrn_column moved = *column;
	struct jrn_column *columns = draft->columns;
	size_t at = (size_t)(column - columns);
	const size_t to =
	    after == NULL ? 0 : (size_t)(after - columns) + (after < column);

	for (; at < to; at++)
		columns[at] = columns[at + 1];
	for (; at > to; at--)
		columns[at] = columns[at - 1];
	columns[to] = moved;
}

/* Returns whether it was there. */
static bool
leave_out(struct draft *draft, struct jrn_columns *columns, uint32_t id)
{
	uint32_t *at = NULL;
	uint32_t count = 0;

	for (uint32_t i = 0; at == NULL && i < columns->count; i++)
		if (columns->at[i] == id)
			at = draft_array(draft, columns->count, sizeof *at);
	if (at == NULL)
		return false;
	for (uint32_t i = 0; i < columns->count; i++)
		if (columns->at[i] != id)
			at[count++] = columns->at[i];
	*columns = (struct jrn_columns){at, count};
	return true;
}

void
draft_drop_column(struct draft *draft, struct jrn_column *column)
{
	for (uint32_t i = draft->table.index_count; i-- > 0;)
		if (leave_out(draft, &draft->indexes[i].columns, column->id) &&
		    draft->indexes[i].columns.count == 0)
			draft_drop_index(draft, &draft->indexes[i]);
	for (uint32_t i = draft->table.foreign_key_count; i-- > 0;)
		if (leave_out(
			draft, &draft->foreign_keys[i].columns, column->id))
			draft_drop_foreign_key(draft, &draft->foreign_keys[i]);
	take_out(
	    draft->columns, &draft->table.column_count, column, sizeof *column);
}

/* The primary key comes first. */
void
draft_add_index(struct draft *draft, const struct jrn_index *index)
{
	draft->table.indexes = draft->indexes = append(draft, draft->indexes,
	    &draft->table.index_count, index, sizeof *index);
	if (draft->failed || (index->flags & JRN_INDEX_PRIMARY) == 0)
		return;
	memmove(draft->indexes + 1, draft->indexes,
	    (draft->table.index_count - 1) * sizeof *index);
	draft->indexes[0] = *index;
}

void
draft_drop_index(struct draft *draft, struct jrn_index *index)
{
	take_out(
	    draft->indexes, &draft->table.index_count, index, sizeof *index);
}

void
draft_add_foreign_key(struct draft *draft, const struct jrn_foreign_key *key)
{
	draft->table.foreign_keys = draft->foreign_keys =
	    append(draft, draft->foreign_keys, &draft->table.foreign_key_count,
		key, sizeof *key);
}

void
draft_drop_foreign_key(struct draft *draft, struct jrn_foreign_key *key)
{
	take_out(draft->foreign_keys, &draft->table.foreign_key_count, key,
	    sizeof *key);
}

static void
add_note(struct draft *draft, const char *key, const char *value)
{
	const struct jrn_note note = {key, value};

	draft->table.notes = draft->notes = append(
	    draft, draft->notes, &draft->table.note_count, &note, sizeof note);
}

void
draft_set_note(struct draft *draft, const char *key, const char *value)
{
	for (uint32_t i = 0; i < draft->table.note_count; i++) {
		struct jrn_note *note = &draft->notes[i];

		if (strcmp(note->key, key) != 0)
			continue;
		note->value = value;
		if (value == NULL)
			take_out(draft->notes, &draft->table.note_count, note,
			    sizeof *note);
		return;
	}
	if (value != NULL)
		add_note(draft, key, value);
}

/* What follows "ON table" for an index of whole columns, given by position. */
static const char *
plain_native(struct draft *draft, struct jrn_columns columns)
{
	struct jrn_buf text = {0};

	for (uint32_t i = 0; i < columns.count; i++) {
		jrn_buf_putc(&text, i == 0 ? '(' : ',');
		my_name(&text, draft->columns[columns.at[i]].name);
	}
	jrn_buf_putc(&text, ')');
	return draft_keep(draft, &text);
}

/* From positions to ids, or back. */
static struct jrn_columns
translate(struct draft *draft, struct jrn_columns columns, bool to_ids)
{
	uint32_t *at = draft_array(draft, columns.count, sizeof *at);

	for (uint32_t i = 0; at != NULL && i < columns.count; i++) {
		const struct jrn_column *column = to_ids
		    ? &draft->columns[columns.at[i]]
		    : draft_column_of_id(draft, columns.at[i]);

		if (column != NULL)
			at[i] = to_ids ? column->id
				       : (uint32_t)(column - draft->columns);
		draft->failed |= column == NULL;
	}
	return (struct jrn_columns){at, draft->failed ? 0 : columns.count};
}

static void
begin_notes(struct draft *draft, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->note_count; i++) {
		const struct jrn_note *note = &table->notes[i];
		struct jrn_column *column;

		if (strcmp(note->key, NOTE_LAST_ID) == 0)
			draft->last_id =
			    (uint32_t)strtoul(note->value, NULL, 10);
		else if (strcmp(note->key, MY_NOTE_INVISIBLE) != 0)
			add_note(draft, note->key, note->value);
		else if ((column = draft_column(draft, note->value)) != NULL)
			column->flags |= DRAFT_INVISIBLE;
	}
}

void
draft_begin(
    struct draft *draft, const struct jrn_table *table, struct jrn_arena *arena)
{
	*draft = (struct draft){.arena = arena,
	    .table = {.id = table->id,
		.engine = table->engine,
		.schema = table->schema,
		.name = table->name,
		.flags = table->flags}};
	for (uint32_t i = 0; i < table->column_count; i++)
		draft_add_column(draft, &table->columns[i]);
	for (uint32_t i = 0; !draft->failed && i < table->index_count; i++) {
		struct jrn_index index = table->indexes[i];

		if (strcmp(index.native, plain_native(draft, index.columns)) ==
		    0)
			index.native = NULL;
		index.columns = translate(draft, index.columns, true);
		draft_add_index(draft, &index);
	}
	for (uint32_t i = 0; !draft->failed && i < table->foreign_key_count;
	     i++) {
		struct jrn_foreign_key key = table->foreign_keys[i];

		key.columns = translate(draft, key.columns, true);
		draft_add_foreign_key(draft, &key);
	}
	begin_notes(draft, table);
}

static void
finish_notes(struct draft *draft)
{
	uint32_t last_id = 0;
	char text[16];

	for (uint32_t i = 0; i < draft->table.column_count; i++) {
		struct jrn_column *column = &draft->columns[i];

		if (column->flags & DRAFT_INVISIBLE)
			add_note(draft, MY_NOTE_INVISIBLE, column->name);
		column->flags &= ~DRAFT_INVISIBLE;
		if (column->id > last_id)
			last_id = column->id;
	}
	if (last_id < draft->last_id)
		add_note(draft, NOTE_LAST_ID,
		    draft_copy(draft, text,
			(size_t)snprintf(
			    text, sizeof text, "%u", draft->last_id)));
}

int
draft_finish(struct draft *draft, struct jrn_error *err)
{
	for (uint32_t i = 0; i < draft->table.index_count; i++) {
		struct jrn_index *index = &draft->indexes[i];

		index->columns = translate(draft, index->columns, false);
		if (index->native == NULL)
			index->native = plain_native(draft, index->columns);
	}
	for (uint32_t i = 0; i < draft->table.foreign_key_count; i++)
		draft->foreign_keys[i].columns =
		    translate(draft, draft->foreign_keys[i].columns, false);
	finish_notes(draft);
	if (draft->failed)
		return jrn_fail_memory(err);
	my_choose_key(&draft->table);
	return JRN_OK;
}
