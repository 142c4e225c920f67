/* Table definitions: their bytes, their rules, and copies of them.
 *
 * A copy is made by encoding and decoding, so that no field can be known to
 * one and not to the other.  Its strings point into its own copy of the bytes,
 * and its stamp is their hash. */
#include <stdlib.h>

#include "codec.h"

struct owned_table {
	struct jrn_table table;
	struct jrn_arena arena;
};

struct table_decoder {
	struct cursor in;
	struct jrn_arena *arena;
	bool no_memory;
};

/* Takes a count and makes room for so many items; the count is 0 on failure. */
static void *
take_array(struct table_decoder *d, uint32_t most, size_t size, uint32_t *count)
{
	void *array;

	if ((*count = take_count(&d->in, most)) == 0)
		return NULL;
	if ((array = jrn_arena_array(d->arena, *count, size)) == NULL) {
		d->no_memory = true;
		reject(&d->in, "out of memory");
		*count = 0;
	}
	return array;
}

static void
put_strings(struct jrn_buf *out, const char *const *strings, uint32_t count)
{
	put_varint(out, count);
	for (uint32_t i = 0; i < count; i++)
		put_string(out, strings != NULL ? strings[i] : "");
}

static const char *const *
take_strings(struct table_decoder *d, uint32_t *count)
{
	const char **strings =
	    take_array(d, UINT32_MAX, sizeof *strings, count);

	for (uint32_t i = 0; i < *count; i++)
		strings[i] = take_string(&d->in);
	return strings;
}

static void
put_positions(struct jrn_buf *out, const struct jrn_columns *columns)
{
	put_varint(out, columns->count);
	for (uint32_t i = 0; i < columns->count; i++)
		put_varint(out, columns->at[i]);
}

static void
take_positions(struct table_decoder *d, struct jrn_columns *columns)
{
	uint32_t *at = take_array(d, UINT32_MAX, sizeof *at, &columns->count);

	for (uint32_t i = 0; i < columns->count; i++)
		at[i] = take_at_most(&d->in, UINT32_MAX);
	columns->at = at;
}

static void
put_column(struct jrn_buf *out, const struct jrn_column *column)
{
	put_varint(out, column->id);
	put_string(out, column->name);
	put_varint(out, column->type);
	put_varint(out, column->flags);
	put_varint(out, column->size);
	put_signed(out, column->scale);
	put_string(out, column->native);
	put_string(out, column->collation);
	put_string(out, column->expression);
	put_strings(out, column->labels, column->label_count);
	jrn_value_put(out, &column->fill);
}

static void
take_column(struct table_decoder *d, struct jrn_column *column)
{
	struct cursor *c = &d->in;
	int64_t scale;

	column->id = take_at_most(c, UINT32_MAX);
	column->name = take_string(c);
	column->type = (enum jrn_type)take_at_most(c, JRN_T_GEOMETRY);
	column->flags = take_at_most(c, UINT32_MAX);
	column->size = take_at_most(c, UINT32_MAX);
	scale = take_signed(c);
	if (scale < INT32_MIN || scale > INT32_MAX)
		reject(c, "a scale is out of range");
	column->scale = (int32_t)scale;
	column->native = take_string(c);
	column->collation = take_string(c);
	column->expression = take_string(c);
	column->labels = take_strings(d, &column->label_count);
	jrn_values_take(c, &column->fill, 1);
}

static void
put_index(struct jrn_buf *out, const struct jrn_index *index)
{
	put_string(out, index->name);
	put_varint(out, index->flags);
	put_positions(out, &index->columns);
	put_string(out, index->native);
}

static void
take_index(struct table_decoder *d, struct jrn_index *index)
{
	index->name = take_string(&d->in);
	index->flags = take_at_most(&d->in, UINT32_MAX);
	take_positions(d, &index->columns);
	index->native = take_string(&d->in);
}

static void
put_foreign_key(struct jrn_buf *out, const struct jrn_foreign_key *key)
{
	put_string(out, key->name);
	put_positions(out, &key->columns);
	put_string(out, key->parent_schema);
	put_string(out, key->parent_name);
	put_strings(out, key->parent_columns, key->columns.count);
	put_varint(out, key->on_delete);
	put_varint(out, key->on_update);
	put_varint(out, key->deferrable);
}

static void
take_foreign_key(struct table_decoder *d, struct jrn_foreign_key *key)
{
	struct cursor *c = &d->in;
	uint32_t count;

	key->name = take_string(c);
	take_positions(d, &key->columns);
	key->parent_schema = take_string(c);
	key->parent_name = take_string(c);
	key->parent_columns = take_strings(d, &count);
	if (count != key->columns.count)
		reject(c, "a foreign key and its parent differ in width");
	key->on_delete = (enum jrn_action)take_at_most(c, JRN_SET_DEFAULT);
	key->on_update = (enum jrn_action)take_at_most(c, JRN_SET_DEFAULT);
	key->deferrable = take_at_most(c, 1) == 1;
}

static void
put_fields(struct jrn_buf *out, const struct jrn_table *table)
{
	put_varint(out, table->id);
	put_string(out, table->engine);
	put_string(out, table->schema);
	put_string(out, table->name);
	put_varint(out, table->flags);
	put_varint(out, table->column_count);
	for (uint32_t i = 0; i < table->column_count; i++)
		put_column(out, &table->columns[i]);
	put_positions(out, &table->key);
	put_varint(out, table->index_count);
	for (uint32_t i = 0; i < table->index_count; i++)
		put_index(out, &table->indexes[i]);
	put_varint(out, table->foreign_key_count);
	for (uint32_t i = 0; i < table->foreign_key_count; i++)
		put_foreign_key(out, &table->foreign_keys[i]);
	put_varint(out, table->note_count);
	for (uint32_t i = 0; i < table->note_count; i++) {
		put_string(out, table->notes[i].key);
		put_string(out, table->notes[i].value);
	}
}

static void
take_fields(struct table_decoder *d, struct jrn_table *t)
{
	struct jrn_column *columns;
	struct jrn_index *indexes;
	struct jrn_foreign_key *keys;
	struct jrn_note *notes;

	t->id = take_varint(&d->in);
	t->engine = take_string(&d->in);
	t->schema = take_string(&d->in);
	t->name = take_string(&d->in);
	t->flags = take_at_most(&d->in, UINT32_MAX);
	columns =
	    take_array(d, JRN_MAX_ITEMS, sizeof *columns, &t->column_count);
	for (uint32_t i = 0; i < t->column_count; i++)
		take_column(d, &columns[i]);
	take_positions(d, &t->key);
	indexes =
	    take_array(d, JRN_MAX_ITEMS, sizeof *indexes, &t->index_count);
	for (uint32_t i = 0; i < t->index_count; i++)
		take_index(d, &indexes[i]);
	keys =
	    take_array(d, JRN_MAX_ITEMS, sizeof *keys, &t->foreign_key_count);
	for (uint32_t i = 0; i < t->foreign_key_count; i++)
		take_foreign_key(d, &keys[i]);
	notes = take_array(d, JRN_MAX_ITEMS, sizeof *notes, &t->note_count);
	for (uint32_t i = 0; i < t->note_count; i++) {
		notes[i].key = take_string(&d->in);
		notes[i].value = take_string(&d->in);
	}
	t->columns = columns;
	t->indexes = indexes;
	t->foreign_keys = keys;
	t->notes = notes;
}

/* NULL with *fault set for bad bytes, and with it NULL when out of memory. */
static struct jrn_table *
decode(const void *bytes, size_t len, const char **fault)
{
	struct owned_table *owned = calloc(1, sizeof *owned);
	struct table_decoder d = {0};
	const char *copy;

	*fault = NULL;
	if (owned == NULL)
		return NULL;
	d.arena = &owned->arena;
	if ((copy = jrn_arena_copy(d.arena, bytes, len)) != NULL) {
		d.in = cursor_over(copy, len);
		take_fields(&d, &owned->table);
		owned->table.stamp = hash_bytes(0, copy, len - d.in.left);
		if (d.in.fault == NULL)
			return &owned->table;
		*fault = d.no_memory ? NULL : d.in.fault;
	}
	jrn_table_free(&owned->table);
	return NULL;
}

struct jrn_table *
jrn_table_copy(const struct jrn_table *table)
{
	struct jrn_buf bytes = {0};
	struct jrn_table *copy = NULL;
	const char *fault;

	put_fields(&bytes, table);
	if (!bytes.failed)
		copy = decode(bytes.data, bytes.len, &fault);
	jrn_buf_release(&bytes);
	return copy;
}

void
jrn_table_free(struct jrn_table *table)
{
	struct owned_table *owned = (struct owned_table *)table;

	if (owned == NULL)
		return;
	jrn_arena_release(&owned->arena);
	free(owned);
}

int
jrn_table_put(
    struct jrn_buf *out, const struct jrn_table *table, struct jrn_error *err)
{
	const char *fault = jrn_table_fault(table);
	struct jrn_buf bytes = {0};
	int rc;

	if (fault == NULL)
		put_fields(&bytes, table);
	if (bytes.len > JRN_MAX_DEFINITION)
		fault = "its definition is larger than 4 MiB";
	if (fault != NULL) {
		jrn_fail(err, JRN_EDATA, "cannot journal table \"%s\": %s",
		    table->name != NULL ? table->name : "", fault);
		rc = jrn_hint(err, "Leave the table out with --exclude.");
	} else if ((rc = jrn_buf_check(&bytes, err)) == JRN_OK) {
		put_block(out, bytes.data, bytes.len);
	}
	jrn_buf_release(&bytes);
	return rc;
}

void
jrn_table_encode(const struct jrn_table *table, struct jrn_buf *out)
{
	put_fields(out, table);
}

struct jrn_table *
jrn_table_decode(const void *bytes, size_t len)
{
	const char *fault;
	struct jrn_table *table = decode(bytes, len, &fault);

	if (table == NULL || jrn_table_fault(table) == NULL)
		return table;
	jrn_table_free(table);
	return NULL;
}

struct jrn_table *
jrn_table_take(struct cursor *c)
{
	const struct cursor block = take_block(c);
	struct jrn_table *table;
	const char *fault;

	if (block.left > JRN_MAX_DEFINITION)
		reject(c, "a definition is larger than 4 MiB");
	if (c->fault != NULL)
		return NULL;
	table = decode(block.next, block.left, &fault);
	if (table != NULL && (fault = jrn_table_fault(table)) != NULL) {
		jrn_table_free(table);
		table = NULL;
	}
	reject(c, fault);
	return table;
}

static bool
lie_within(const struct jrn_columns *columns, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < columns->count; i++)
		if (columns->at[i] >= table->column_count)
			return false;
	return columns->count <= JRN_MAX_COLUMNS;
}

static const char *
constraints_fault(const struct jrn_table *table)
{
	if (!lie_within(&table->key, table))
		return "its key names a column that it lacks";
	for (uint32_t i = 0; i < table->index_count; i++)
		if (!lie_within(&table->indexes[i].columns, table))
			return "an index names a column that it lacks";
	for (uint32_t i = 0; i < table->foreign_key_count; i++) {
		const struct jrn_foreign_key *key = &table->foreign_keys[i];

		if (!lie_within(&key->columns, table))
			return "a foreign key names a column that it lacks";
		if ((unsigned)key->on_delete > JRN_SET_DEFAULT ||
		    (unsigned)key->on_update > JRN_SET_DEFAULT)
			return "a foreign key has no known action";
	}
	return NULL;
}

const char *
jrn_table_fault(const struct jrn_table *table)
{
	if (table->id == 0)
		return "its id is 0";
	if (table->column_count > JRN_MAX_COLUMNS)
		return "it has more than 4096 columns";
	if (table->index_count > JRN_MAX_ITEMS ||
	    table->foreign_key_count > JRN_MAX_ITEMS ||
	    table->note_count > JRN_MAX_ITEMS)
		return "it has more than 65535 indexes, foreign keys or notes";
	for (uint32_t i = 0; i < table->column_count; i++) {
		const char *fault =
		    jrn_values_fault(&table->columns[i].fill, 1);

		if (fault != NULL)
			return fault;
		if ((unsigned)table->columns[i].type > JRN_T_GEOMETRY)
			return "a column is of no known type";
	}
	return constraints_fault(table);
}

int32_t
jrn_table_column(const struct jrn_table *table, const char *name)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (strcmp(table->columns[i].name, name) == 0)
			return (int32_t)i;
	return -1;
}

void
jrn_table_label(const struct jrn_table *table, struct jrn_buf *out)
{
	if (!(table->flags & JRN_TABLE_DEFAULT_SCHEMA) &&
	    table->schema[0] != '\0') {
		jrn_buf_puts(out, table->schema);
		jrn_buf_putc(out, '.');
	}
	jrn_buf_puts(out, table->name);
}
