/* A table's foreign keys, in the order of their declaration. */
#include <string.h>

#include "db/sqlite/catalog.h"

struct key_reader {
	struct description *described;
	struct jrn_foreign_key *keys;
	/* Of all the keys, one after another. */
	uint32_t *positions;
	const char **parent_columns;
	struct span declarations; /* from the next REFERENCES on */
};

static enum jrn_action
action_of(const char *words)
{
	static const char *const actions[] = {[JRN_NO_ACTION] = "NO ACTION",
	    [JRN_RESTRICT] = "RESTRICT",
	    [JRN_CASCADE] = "CASCADE",
	    [JRN_SET_NULL] = "SET NULL",
	    [JRN_SET_DEFAULT] = "SET DEFAULT"};

	for (size_t i = 0; i < sizeof actions / sizeof *actions; i++)
		if (strcmp(words, actions[i]) == 0)
			return (enum jrn_action)i;
	return JRN_NO_ACTION;
}

/* No pragma tells this.  SQLite defers only DEFERRABLE INITIALLY DEFERRED. */
static bool
next_is_deferred(struct span *declarations)
{
	struct span rest;
	struct span token;
	struct span previous = span_of("");

	span_skip_past(declarations, "REFERENCES");
	rest = *declarations;
	while (token_next(&rest, &token) && !token_is(token, "REFERENCES")) {
		if (token_is(token, "DEFERRABLE"))
			return !token_is(previous, "NOT") &&
			    token_next(&rest, &token) &&
			    token_is(token, "INITIALLY") &&
			    token_next(&rest, &token) &&
			    token_is(token, "DEFERRED");
		previous = token;
	}
	return false;
}

static void
begin_key(struct key_reader *reader, sqlite3_stmt *row)
{
	struct description *described = reader->described;
	struct jrn_table *table = described->table;
	struct jrn_buf name = {0};

	jrn_buf_printf(
	    &name, "%s_fkey%u", table->name, table->foreign_key_count + 1);
	reader->keys[table->foreign_key_count++] = (struct jrn_foreign_key){
	    .name = description_keep_buf(described, &name),
	    .columns.at = reader->positions,
	    .parent_schema = "main",
	    .parent_name = description_keep(described, lite_text(row, 1)),
	    .parent_columns = reader->parent_columns,
	    .on_delete = action_of(lite_text(row, 4)),
	    .on_update = action_of(lite_text(row, 5)),
	    .deferrable = next_is_deferred(&reader->declarations)};
}

static int
take_reference(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct key_reader *reader = context;
	const struct jrn_table *table = reader->described->table;
	const int32_t at = jrn_table_column(table, lite_text(row, 2));

	if (at < 0)
		return jrn_fail(err, JRN_EDATA,
		    "a foreign key of table \"%s\" names the unknown column "
		    "\"%s\"",
		    table->name, lite_text(row, 2));
	if (sqlite3_column_int(row, 0) == 0)
		begin_key(reader, row);
	reader->keys[table->foreign_key_count - 1].columns.count++;
	*reader->positions++ = (uint32_t)at;
	*reader->parent_columns++ =
	    description_keep(reader->described, lite_text(row, 3));
	return JRN_OK;
}

int
lite_describe_foreign_keys(struct description *described, struct jrn_error *err)
{
	struct key_reader reader = {
	    .described = described, .declarations = described->body};
	int64_t count;
	const int rc = lite_integer(described->lite,
	    "SELECT count(*) FROM pragma_foreign_key_list(?1, 'main')",
	    described->table->name, &count, err);

	if (rc < 0 || count == 0)
		return rc;
	described->table->foreign_keys = reader.keys = jrn_arena_array(
	    described->arena, (size_t)count, sizeof *reader.keys);
	reader.positions = jrn_arena_array(
	    described->arena, (size_t)count, sizeof *reader.positions);
	reader.parent_columns = jrn_arena_array(
	    described->arena, (size_t)count, sizeof *reader.parent_columns);
	if (reader.keys == NULL || reader.positions == NULL ||
	    reader.parent_columns == NULL)
		return jrn_fail_memory(err);
	/* A key that names no parent columns means the parent's primary key. */
	return lite_each(described->lite,
	    "SELECT f.seq, f.\"table\", f.\"from\", ifnull(f.\"to\", "
	    "(SELECT name FROM pragma_table_info(f.\"table\", 'main') "
	    "WHERE pk = f.seq + 1)), f.on_delete, f.on_update "
	    "FROM pragma_foreign_key_list(?1, 'main') AS f "
	    "ORDER BY f.id DESC, f.seq",
	    described->table->name, take_reference, &reader, err);
}
