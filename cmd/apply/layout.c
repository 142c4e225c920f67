/* A layout borrows its texts from the source's definition. */
#include <string.h>

#include "apply/layout.h"
#include "db/sql.h"
#include "task/hash.h"

#define LEFT_OUT UINT32_MAX

static bool
place_name(struct layout *layout, const struct db *target,
    const struct jrn_table *source)
{
	struct jrn_buf name = {0};

	if ((source->flags & JRN_TABLE_DEFAULT_SCHEMA) != 0) {
		layout->table.schema = target->default_schema;
		return true;
	}
	if (target->engine->dialect->has_schemas)
		return true;
	jrn_buf_printf(&name, "%s_%s", source->schema, source->name);
	layout->table.schema = target->default_schema;
	layout->table.name = name.failed
	    ? NULL
	    : jrn_arena_copy(&layout->arena, name.data, name.len);
	jrn_buf_release(&name);
	return layout->table.name != NULL;
}

/* Only the source's own engine can work out a value that is never logged. */
static bool
is_carried(const struct db *target, const struct jrn_table *source,
    const struct jrn_column *column)
{
	return (column->flags & JRN_COL_UNLOGGED) == 0 ||
	    strcmp(source->engine, target->engine->name) == 0;
}

/* `moved` has each source column's new position.  Returns false if one of the
 * columns is left out. */
static bool
renumber(struct jrn_columns *columns, const uint32_t *moved, uint32_t *room)
{
	for (uint32_t i = 0; i < columns->count; i++)
		if ((room[i] = moved[columns->at[i]]) == LEFT_OUT)
			return false;
	columns->at = room;
	return true;
}

static bool
place_indexes(struct layout *layout, const struct jrn_table *source,
    const uint32_t *moved)
{
	struct jrn_table *table = &layout->table;
	struct jrn_index *indexes = jrn_arena_array(
	    &layout->arena, source->index_count, sizeof *indexes);
	uint32_t *room =
	    jrn_arena_array(&layout->arena, source->key.count, sizeof *room);

	if (indexes == NULL || room == NULL)
		return false;
	if (!renumber(&table->key, moved, room))
		table->key.count = 0;
	table->indexes = indexes;
	table->index_count = 0;
	for (uint32_t i = 0; i < source->index_count; i++) {
		struct jrn_index *index = &indexes[table->index_count];

		*index = source->indexes[i];
		room = jrn_arena_array(
		    &layout->arena, index->columns.count, sizeof *room);
		if (room == NULL)
			return false;
		table->index_count += renumber(&index->columns, moved, room);
	}
	return true;
}

int
layout_make(struct layout *layout, const struct db *target,
    const struct jrn_table *source, struct jrn_error *err)
{
	struct jrn_table *table = &layout->table;
	struct jrn_column *columns;
	uint32_t *moved;

	*layout = (struct layout){.table = *source};
	columns = jrn_arena_array(
	    &layout->arena, source->column_count, sizeof *columns);
	moved = jrn_arena_array(
	    &layout->arena, source->column_count, sizeof *moved);
	if (columns == NULL || moved == NULL ||
	    !place_name(layout, target, source))
		return jrn_fail_memory(err);
	table->columns = columns;
	table->column_count = 0;
	table->foreign_key_count = 0;
	for (uint32_t i = 0; i < source->column_count; i++) {
		moved[i] = LEFT_OUT;
		if (!is_carried(target, source, &source->columns[i]))
			continue;
		moved[i] = table->column_count++;
		columns[moved[i]] = source->columns[i];
	}
	return place_indexes(layout, source, moved) ? JRN_OK
						    : jrn_fail_memory(err);
}

void
layout_release(struct layout *layout)
{
	jrn_arena_release(&layout->arena);
}

uint64_t
table_structure(const struct jrn_table *table)
{
	uint64_t hash = HASH_START;

	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];

		hash = hash_number(hash, column->id);
		hash = hash_text(hash, column->name);
		hash = hash_text(hash, column->native);
		hash = hash_number(hash,
		    column->flags & (JRN_COL_NOT_NULL | JRN_COL_GENERATED));
		for (uint32_t k = 0; k < column->label_count; k++)
			hash = hash_text(hash, column->labels[k]);
	}
	for (uint32_t i = 0; i < table->key.count; i++)
		hash = hash_number(hash, table->key.at[i]);
	return hash;
}
