/* Table definitions.  The columns come from information_schema, and the rest
 * from SHOW CREATE TABLE (keys.c): the views hide constraints from a user who
 * may only read, and columns from one who may read only some. */
#include <string.h>

#include "db/mysql/catalog.h"
#include "db/mysql/types.h"
#include "task/hash.h"

#define IS_TABLE " AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')"

enum { OWN_NOTES = 2, LOOKS_AT_A_TABLE = 5 };

enum { T_NAME, T_ENGINE, T_TRANSACTIONAL, T_VERSIONED, T_OPTIONS };
static const char table_sql[] =
    "SELECT table_name, t.engine, (SELECT e.transactions FROM "
    "information_schema.engines e WHERE e.engine = t.engine) = 'YES', "
    "table_type = 'SYSTEM VERSIONED', create_options "
    "FROM information_schema.tables t" MY_OF_TABLE IS_TABLE;

enum { C_NAME, C_TYPE, C_COLLATION, C_NULLABLE, C_DEFAULT, C_EXTRA, C_FORMULA };
static const char columns_sql[] =
    "SELECT column_name, column_type, collation_name, is_nullable, "
    "column_default, extra, generation_expression "
    "FROM information_schema.columns" MY_OF_TABLE " ORDER BY ordinal_position";

/* One definition being read. */
struct reading {
	struct my *my;
	struct my_definition *definition;
	struct jrn_arena *arena;
	struct jrn_note *notes;
	bool out_of_memory;
};

uint64_t
my_table_id(const char *name)
{
	const uint64_t id = hash_text(HASH_START, name) & INT64_MAX;

	return id != 0 ? id : 1;
}

static const char *
keep_some(struct reading *reading, const char *text, size_t len)
{
	const char *copy = jrn_arena_copy(reading->arena, text, len);

	reading->out_of_memory |= copy == NULL;
	return copy != NULL ? copy : "";
}

static const char *
keep(struct reading *reading, const char *text)
{
	return text != NULL ? keep_some(reading, text, strlen(text)) : "";
}

static bool
has(const char *text, const char *word)
{
	return text != NULL && strstr(text, word) != NULL;
}

static void
add_note(struct reading *reading, const char *key, const char *value)
{
	reading->notes[reading->definition->table.note_count++] =
	    (struct jrn_note){key, value};
}

/* MySQL shows an expression with its quotes and backslashes escaped. */
static const char *
keep_expression(struct reading *reading, char *text)
{
	char *out = text;

	if (text == NULL || my_is_mariadb(reading->my))
		return keep(reading, text);
	for (const char *in = text; *in != '\0'; in++) {
		in += *in == '\\' && (in[1] == '\\' || in[1] == '\'');
		*out++ = *in;
	}
	return keep_some(reading, text, (size_t)(out - text));
}

/* MariaDB shows a default as SQL, and MySQL shows a constant bare. */
static const char *
keep_default(
    struct reading *reading, const struct jrn_column *column, MYSQL_ROW row)
{
	const char *text = row[C_DEFAULT];
	struct jrn_buf literal = {0};

	if (text == NULL ||
	    (my_is_mariadb(reading->my) && strcmp(text, "NULL") == 0))
		return "";
	if (my_is_mariadb(reading->my) ||
	    has(row[C_EXTRA], "DEFAULT_GENERATED"))
		return keep_expression(reading, row[C_DEFAULT]);
	if (column->type == JRN_T_INT || column->type == JRN_T_FLOAT ||
	    column->type == JRN_T_DECIMAL || column->type == JRN_T_BITS ||
	    (column->type == JRN_T_BYTES && strncmp(text, "0x", 2) == 0))
		return keep(reading, strcmp(text, "0x") == 0 ? "''" : text);
	my_literal(&literal, text);
	reading->out_of_memory |= literal.failed;
	text = keep(reading, literal.data);
	jrn_buf_release(&literal);
	return text;
}

/* MariaDB adds comments, such as one for a compressed column. */
static const char *
keep_type(struct reading *reading, const char *text)
{
	const char *comment = strchr(text, '\'') ? NULL : strstr(text, " /*");

	return comment != NULL
	    ? keep_some(reading, text, (size_t)(comment - text))
	    : keep(reading, text);
}

/* The bounds of a system-versioned row are no formula that a target can use. */
static bool
is_generated(MYSQL_ROW row)
{
	return (has(row[C_EXTRA], "VIRTUAL GENERATED") ||
		   has(row[C_EXTRA], "STORED GENERATED")) &&
	    row[C_FORMULA] != NULL &&
	    strcmp(row[C_FORMULA], "ROW START") != 0 &&
	    strcmp(row[C_FORMULA], "ROW END") != 0;
}

static int
take_column(struct reading *reading, MYSQL_ROW row, struct jrn_error *err)
{
	struct jrn_table *table = &reading->definition->table;
	struct jrn_column *column =
	    &reading->definition->columns[table->column_count++];

	column->id = table->column_count;
	column->name = keep(reading, row[C_NAME]);
	column->native = keep_type(reading, row[C_TYPE] ? row[C_TYPE] : "");
	column->collation = keep(reading, row[C_COLLATION]);
	if (my_type_describe(
		column, reading->my->flavour, reading->arena, err) < 0)
		return err->code;
	if (has(row[C_NULLABLE], "NO"))
		column->flags |= JRN_COL_NOT_NULL;
	if (has(row[C_EXTRA], "auto_increment"))
		column->flags |= JRN_COL_SERIAL;
	if (has(row[C_EXTRA], "INVISIBLE"))
		add_note(reading, MY_NOTE_INVISIBLE, column->name);
	if (is_generated(row)) {
		column->flags |= JRN_COL_GENERATED |
		    (has(row[C_EXTRA], "VIRTUAL") ? JRN_COL_VIRTUAL : 0);
		column->expression = keep_expression(reading, row[C_FORMULA]);
	} else {
		column->expression = keep_default(reading, column, row);
	}
	return JRN_OK;
}

static int
take_columns(struct reading *reading, MYSQL_RES *result, struct jrn_error *err)
{
	struct my_definition *definition = reading->definition;
	const size_t count = mysql_num_rows(result);
	MYSQL_ROW row;

	if (count == 0)
		return JRN_END;
	definition->table.columns = definition->columns =
	    jrn_arena_array(reading->arena, count, sizeof *definition->columns);
	definition->table.notes = reading->notes = jrn_arena_array(
	    reading->arena, count + OWN_NOTES, sizeof *reading->notes);
	if (definition->columns == NULL || reading->notes == NULL)
		return jrn_fail_memory(err);
	while ((row = mysql_fetch_row(result)) != NULL)
		if (take_column(reading, row, err) < 0)
			return err->code;
	return JRN_OK;
}

static int
read_columns(struct reading *reading, struct jrn_error *err)
{
	MYSQL_RES *result;
	int rc = my_query(reading->my, columns_sql,
	    &reading->definition->table.name, 1, &result, err);

	if (rc == JRN_OK)
		rc = take_columns(reading, result, err);
	mysql_free_result(result);
	return rc;
}

static int
read_keys(struct reading *reading, struct jrn_error *err)
{
	struct my *my = reading->my;
	struct jrn_buf sql = {0};
	MYSQL_RES *result = NULL;
	MYSQL_ROW row;
	int rc;

	jrn_buf_puts(&sql, "SHOW CREATE TABLE ");
	my_name(&sql, reading->definition->table.name);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = my_query(my, sql.data, NULL, 0, &result, err);
	if (rc == JRN_OK && (row = mysql_fetch_row(result)) != NULL)
		rc = my_keys_parse(reading->definition, row[1],
		    mysql_fetch_lengths(result)[1], my->flavour, reading->arena,
		    err);
	else if (rc == JRN_OK || my->failure == ER_NO_SUCH_TABLE)
		rc = JRN_END;
	mysql_free_result(result);
	jrn_buf_release(&sql);
	return rc;
}

static int
read_table(struct reading *reading, MYSQL_ROW row, struct jrn_error *err)
{
	struct my_definition *definition = reading->definition;
	struct jrn_table *table = &definition->table;
	int rc;

	table->name = keep(reading, row[T_NAME]);
	table->id = my_table_id(table->name);
	table->engine = mysql_engine.name;
	table->schema = keep(reading, reading->my->database);
	table->flags = JRN_TABLE_DEFAULT_SCHEMA |
	    (has(row[T_OPTIONS], "partitioned") ? JRN_TABLE_PARTITIONED : 0);
	definition->transactional = has(row[T_TRANSACTIONAL], "1");
	if ((rc = read_columns(reading, err)) != JRN_OK)
		return rc;
	if (row[T_ENGINE] == NULL) {
		jrn_fail(err, JRN_EAGAIN,
		    "table %s was being replaced while it was read",
		    table->name);
		return jrn_hint(err, "Run the command again.");
	}
	if (!has(row[T_ENGINE], "InnoDB"))
		add_note(reading, MY_NOTE_ENGINE, keep(reading, row[T_ENGINE]));
	if (has(row[T_VERSIONED], "1"))
		add_note(reading, MY_NOTE_VERSIONED, "yes");
	return reading->out_of_memory ? jrn_fail_memory(err)
				      : read_keys(reading, err);
}

/* The catalog names no engine for a table that it could not open, as when one
 * is being replaced just then; a read waits for that to end.  *row is NULL if
 * there is no such table. */
static int
look_up(struct my *my, const char *name, MYSQL_RES **result, MYSQL_ROW *row,
    struct jrn_error *err)
{
	for (int looks = 1;; looks++) {
		int rc;

		if (my_query(my, table_sql, &name, 1, result, err) < 0)
			return err->code;
		*row = mysql_fetch_row(*result);
		if (*row == NULL || (*row)[T_ENGINE] != NULL ||
		    looks == LOOKS_AT_A_TABLE)
			return JRN_OK;
		mysql_free_result(*result);
		*result = NULL;
		rc = my_touch_table(my, name, err);
		if (rc == JRN_EAGAIN || rc == JRN_EINTR || rc == JRN_ENOMEM)
			return rc;
	}
}

int
my_definition_read(struct my *my, const char *name,
    struct my_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err)
{
	struct reading reading = {my, definition, .arena = arena};
	MYSQL_RES *result = NULL;
	MYSQL_ROW row = NULL;
	int rc;

	*definition = (struct my_definition){0};
	if (!my_is_name(name))
		return JRN_END;
	if ((rc = look_up(my, name, &result, &row, err)) < 0)
		return rc;
	rc = row != NULL ? read_table(&reading, row, err) : JRN_END;
	mysql_free_result(result);
	return rc;
}

int
my_table_names(struct my *my, MYSQL_RES **names, struct jrn_error *err)
{
	return my_query(my,
	    "SELECT table_name FROM information_schema.tables "
	    "WHERE table_schema = database()" IS_TABLE " ORDER BY 1",
	    NULL, 0, names, err);
}

int
my_definitions(
    struct my *my, my_definition_fn *take, void *context, struct jrn_error *err)
{
	struct my_definition definition;
	struct jrn_arena arena = {0};
	MYSQL_RES *names;
	MYSQL_ROW row;
	int rc = my_table_names(my, &names, err);

	while (rc >= 0 && (row = mysql_fetch_row(names)) != NULL) {
		/* A database may be named jrn, and is then the user's. */
		if (db_is_own_table("", row[0]))
			continue;
		jrn_arena_reset(&arena);
		rc = my_definition_read(my, row[0], &definition, &arena, err);
		if (rc == JRN_OK)
			rc = my_note_partitions(
			    my, &definition.table, &arena, err);
		if (rc == JRN_OK)
			rc = take(context, &definition, err);
	}
	mysql_free_result(names);
	jrn_arena_release(&arena);
	return rc < 0 ? rc : JRN_OK;
}
