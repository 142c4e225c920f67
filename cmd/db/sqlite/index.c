/* A table's indexes.  The primary key is always the first, even when it is the
 * rowid and SQLite lists no index for it.  Each `native` is a list of terms in
 * brackets, then any WHERE.
 *
 * A primary key that overrides its column's collation may hold two values that
 * the column takes for one.  Such a table has no key to compare by. */
#include <string.h>
#include <strings.h>

#include "db/sqlite/catalog.h"

struct index_reader {
	struct description *described;
	struct jrn_index *indexes;
	struct jrn_index *index; /* being read */
	uint32_t *positions;
	struct jrn_buf terms;
	struct jrn_buf name;
	bool key_is_ambiguous;
};

static int
take_term(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct index_reader *reader = context;
	struct jrn_index *index = reader->index;
	const int at = sqlite3_column_int(row, 0);
	const char *collation = lite_text(row, 1);
	const struct jrn_column *column;

	(void)err;
	if (at < 0) {
		index->flags |= JRN_INDEX_NATIVE;
		return JRN_OK;
	}
	column = &reader->described->columns[at];
	reader->positions[index->columns.count++] = (uint32_t)at;
	jrn_buf_printf(&reader->name, "_%s", column->name);
	jrn_buf_puts(&reader->terms, reader->terms.len > 0 ? ", " : "(");
	lite_name(&reader->terms, column->name);
	if (strcasecmp(collation,
		*column->collation != '\0' ? column->collation : "BINARY") !=
	    0) {
		jrn_buf_puts(&reader->terms, " COLLATE ");
		lite_name(&reader->terms, collation);
		if (!(index->flags & JRN_INDEX_PRIMARY))
			index->flags |= JRN_INDEX_NATIVE;
		else if (*column->collation != '\0')
			reader->key_is_ambiguous = true;
	}
	if (sqlite3_column_int(row, 2))
		jrn_buf_puts(&reader->terms, " DESC");
	return JRN_OK;
}

/* SQLite's own names for constraints are ones that no target would accept. */
static void
name_constraint(struct index_reader *reader)
{
	struct jrn_buf name = {.failed = reader->name.failed};

	jrn_buf_puts(&name, reader->described->table->name);
	if (reader->index->flags & JRN_INDEX_PRIMARY)
		jrn_buf_puts(&name, "_pkey");
	else
		jrn_buf_printf(&name, "%s_key", jrn_buf_text(&reader->name));
	reader->index->name = description_keep_buf(reader->described, &name);
}

static int
take_native(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct index_reader *reader = context;
	struct span rest = span_of(lite_text(row, 0));

	(void)err;
	jrn_buf_reset(&reader->terms);
	if (span_skip_past(&rest, "(")) {
		rest.start--;
		span_copy(&reader->terms, rest);
	}
	return JRN_OK;
}

static int
read_terms(struct index_reader *reader, const char *name, struct jrn_error *err)
{
	struct description *described = reader->described;
	int64_t count;
	int rc;

	if ((rc = lite_integer(described->lite,
		 "SELECT count(*) FROM pragma_index_info(?1, 'main')", name,
		 &count, err)) < 0)
		return rc;
	reader->index->columns.at = reader->positions = jrn_arena_array(
	    described->arena, (size_t)count, sizeof *reader->positions);
	if (reader->positions == NULL)
		return jrn_fail_memory(err);
	jrn_buf_reset(&reader->name);
	rc = lite_each(described->lite,
	    "SELECT cid, coll, \"desc\" FROM pragma_index_xinfo(?1, 'main') "
	    "WHERE key",
	    name, take_term, reader, err);
	jrn_buf_putc(&reader->terms, ')');
	if (rc < 0 || !(reader->index->flags & JRN_INDEX_NATIVE))
		return rc;
	return lite_each(described->lite,
	    "SELECT sql FROM main.sqlite_schema "
	    "WHERE type = 'index' AND name = ?1 AND sql NOT NULL",
	    name, take_native, reader, err);
}

static int
take_index(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct index_reader *reader = context;
	struct description *described = reader->described;
	const char *origin = lite_text(row, 2);
	struct jrn_index *index = &reader->indexes[0];
	int rc;

	if (strcmp(origin, "pk") == 0)
		index->flags |= JRN_INDEX_PRIMARY;
	else
		index = &reader->indexes[described->table->index_count++];
	reader->index = index;
	if (sqlite3_column_int(row, 1))
		index->flags |= JRN_INDEX_UNIQUE;
	if (strcmp(origin, "c") != 0)
		index->flags |= JRN_INDEX_CONSTRAINT;
	if (sqlite3_column_int(row, 3))
		index->flags |= JRN_INDEX_NATIVE;
	if ((rc = read_terms(reader, lite_text(row, 0), err)) < 0)
		return rc;
	index->native = description_keep_buf(described, &reader->terms);
	if (index->flags & JRN_INDEX_CONSTRAINT)
		name_constraint(reader);
	else
		index->name = description_keep(described, lite_text(row, 0));
	return JRN_OK;
}

/* A primary key that has no index is the rowid, which holds only integers. */
static void
describe_rowid_key(struct index_reader *reader)
{
	struct description *described = reader->described;
	const struct jrn_table *table = described->table;
	struct jrn_column *column = &described->columns[table->key.at[0]];

	column->flags |= JRN_COL_SERIAL | JRN_COL_NOT_NULL;
	column->flags &= ~(uint32_t)JRN_COL_DYNAMIC;
	reader->index = &reader->indexes[0];
	reader->index->flags =
	    JRN_INDEX_PRIMARY | JRN_INDEX_UNIQUE | JRN_INDEX_CONSTRAINT;
	reader->index->columns = table->key;
	jrn_buf_putc(&reader->terms, '(');
	lite_name(&reader->terms, column->name);
	jrn_buf_putc(&reader->terms, ')');
	reader->index->native = description_keep_buf(described, &reader->terms);
	name_constraint(reader);
}

int
lite_describe_indexes(struct description *described, struct jrn_error *err)
{
	struct jrn_table *table = described->table;
	struct index_reader reader = {.described = described};
	void *indexes;
	int rc;

	if ((rc = description_array(described,
		 "SELECT count(*) FROM pragma_index_list(?1, 'main')",
		 sizeof *reader.indexes, &indexes, err)) < 0)
		return rc;
	table->indexes = reader.indexes = indexes;
	table->index_count = table->key.count > 0;
	rc = lite_each(described->lite,
	    "SELECT name, \"unique\", origin, partial "
	    "FROM pragma_index_list(?1, 'main') ORDER BY origin = 'c', name",
	    table->name, take_index, &reader, err);
	if (rc == JRN_OK && table->key.count > 0 &&
	    reader.indexes[0].name == NULL)
		describe_rowid_key(&reader);
	if (reader.key_is_ambiguous)
		table->key.count = 0;
	jrn_buf_release(&reader.terms);
	jrn_buf_release(&reader.name);
	return rc;
}
