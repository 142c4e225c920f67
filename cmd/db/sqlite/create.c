/* Creating a target's tables and indexes.  A definition comes from a journal,
 * so its names are quoted and its SQL is checked. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "cli/message.h"
#include "db/sqlite/target.h"

static bool
is_from_sqlite(const struct jrn_table *table)
{
	return strcmp(table->engine, "sqlite") == 0;
}

static bool
is_plain_bounds(const char *text)
{
	return *text == '\0' ||
	    (*text == '(' &&
		strcmp(text + 1 + strspn(text + 1, "0123456789, +-"), ")") ==
		    0);
}

/* Whether it is words that are no keywords, then any numbers in brackets. */
static bool
is_plain_type(const char *type)
{
	while (isalpha((unsigned char)*type)) {
		int len = 0;

		while (isalnum((unsigned char)type[len]) || type[len] == '_')
			len++;
		if (sqlite3_keyword_check(type, len))
			return false;
		type += len;
		type += strspn(type, " ");
	}
	return is_plain_bounds(type) && strstr(type, "--") == NULL;
}

/* Whether the column is a whole primary key that SQLite will make the rowid. */
static bool
becomes_rowid(const struct jrn_table *table, uint32_t at)
{
	const struct jrn_index *key = sql_primary_index(table);
	const struct jrn_column *column = &table->columns[at];

	if (key == NULL || key->columns.count != 1 || key->columns.at[0] != at)
		return false;
	if (column->flags & JRN_COL_DECLARED)
		return false;
	if (is_from_sqlite(table))
		return !lite_has_note(table, NOTE_WITHOUT_ROWID) &&
		    strcasecmp(column->native, "INTEGER") == 0;
	return column->type == JRN_T_INT &&
	    !(column->size == 8 && (column->flags & JRN_COL_UNSIGNED));
}

/* "INTEGER PRIMARY KEY DESC" is the one spelling that is not the rowid. */
static void
rowid_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column)
{
	jrn_buf_puts(sql, "INTEGER PRIMARY KEY");
	if (!is_from_sqlite(table))
		return;
	if (!(column->flags & JRN_COL_SERIAL))
		jrn_buf_puts(sql, " DESC");
	else if (lite_has_note(table, NOTE_AUTOINCREMENT))
		jrn_buf_puts(sql, " AUTOINCREMENT");
}

static int
unsafe_sql(const char *owner, struct jrn_error *err)
{
	return jrn_fail(err, JRN_EDATA,
	    "the SQL that defines \"%s\" is more than an expression", owner);
}

void
lite_type_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column)
{
	if ((column->flags & JRN_COL_DECLARED) ||
	    (is_from_sqlite(table) && is_plain_type(column->native)))
		jrn_buf_puts(sql, column->native);
	else if (!is_from_sqlite(table))
		lite_declare_type(sql, column);
	else
		lite_name(sql, column->native);
}

int
lite_options_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column, struct jrn_error *err)
{
	if (!is_from_sqlite(table))
		return JRN_OK;
	if (column->collation[0] != '\0') {
		jrn_buf_puts(sql, " COLLATE ");
		lite_name(sql, column->collation);
	}
	if (!(column->flags & JRN_COL_GENERATED))
		return JRN_OK;
	if (!sql_is_fragment(column->expression))
		return unsafe_sql(column->name, err);
	jrn_buf_printf(sql, " AS (%s) %s", column->expression,
	    column->flags & JRN_COL_VIRTUAL ? "VIRTUAL" : "STORED");
	return JRN_OK;
}

static int
column_sql(struct jrn_buf *sql, const struct jrn_table *table, uint32_t at,
    struct jrn_error *err)
{
	const struct jrn_column *column = &table->columns[at];

	for (uint32_t i = 0; i < at; i++)
		if (strcasecmp(table->columns[i].name, column->name) == 0)
			return jrn_fail(err, JRN_EDATA,
			    "columns \"%s\" and \"%s\" differ only in letter "
			    "case, which SQLite does not tell apart",
			    table->columns[i].name, column->name);
	lite_name(sql, column->name);
	jrn_buf_putc(sql, ' ');
	if (becomes_rowid(table, at))
		rowid_sql(sql, table, column);
	else
		lite_type_sql(sql, table, column);
	if (column->flags & JRN_COL_NOT_NULL)
		jrn_buf_puts(sql, " NOT NULL");
	return lite_options_sql(sql, table, column, err);
}

/* Appends what follows "ON table" or "PRIMARY KEY". */
static int
terms_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index, struct jrn_error *err)
{
	if (is_from_sqlite(table) && index->native[0] != '\0') {
		if (index->native[0] != '(' || !sql_is_fragment(index->native))
			return unsafe_sql(index->name, err);
		jrn_buf_puts(sql, index->native);
		return JRN_OK;
	}
	if (index->flags & JRN_INDEX_NATIVE)
		return jrn_fail(
		    err, JRN_EDATA, "it is defined in another engine's SQL");
	jrn_buf_putc(sql, '(');
	sql_columns(sql, &lite_dialect, table, index->columns);
	jrn_buf_putc(sql, ')');
	return JRN_OK;
}

/* A strict table takes only five names of types. */
static bool
is_strict(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & JRN_COL_DECLARED)
			return false;
	return lite_has_note(table, NOTE_STRICT);
}

static int
table_sql(
    struct jrn_buf *sql, const struct jrn_table *table, struct jrn_error *err)
{
	const struct jrn_index *key = sql_primary_index(table);
	const bool strict = is_strict(table);
	int rc = JRN_OK;

	jrn_buf_puts(sql, "CREATE TABLE ");
	lite_name(sql, table->name);
	for (uint32_t i = 0; i < table->column_count && rc == JRN_OK; i++) {
		jrn_buf_puts(sql, i > 0 ? ",\n  " : " (\n  ");
		rc = column_sql(sql, table, i, err);
	}
	if (rc == JRN_OK && key != NULL &&
	    !becomes_rowid(table, key->columns.at[0])) {
		struct jrn_index plain = *key;

		plain.flags &= ~(uint32_t)JRN_INDEX_NATIVE;
		jrn_buf_puts(sql, ",\n  PRIMARY KEY ");
		rc = terms_sql(sql, table, &plain, err);
	}
	jrn_buf_puts(sql, strict ? "\n) STRICT" : "\n)");
	if (key != NULL && lite_has_note(table, NOTE_WITHOUT_ROWID))
		jrn_buf_puts(
		    sql, strict ? ", WITHOUT ROWID" : " WITHOUT ROWID");
	return rc;
}

int
lite_run_ddl(
    struct lite *lite, const struct jrn_buf *sql, struct jrn_error *err)
{
	sqlite3_stmt *stmt = NULL;
	int rc = lite_prepare_buf(lite, sql, &stmt, err);

	if (rc == JRN_OK)
		rc = lite_run(lite, stmt, err);
	sqlite3_finalize(stmt);
	return rc;
}

static int
name_is_taken(
    struct lite *lite, const char *name, bool *taken, struct jrn_error *err)
{
	int64_t found;
	const int rc = lite_integer(lite,
	    "SELECT 1 FROM main.sqlite_schema "
	    "WHERE type <> 'trigger' AND name = ?1 COLLATE NOCASE",
	    name, &found, err);

	*taken = found != 0;
	return rc;
}

int
lite_create(struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc = table->column_count > 0
	    ? table_sql(&sql, table, err)
	    : jrn_fail(err, JRN_EDATA, "SQLite needs at least one column");

	if (rc == JRN_OK)
		rc = lite_run_ddl(lite_of(db), &sql, err);
	if (rc == JRN_EDATA) {
		jrn_fail(err, JRN_EDATA, "cannot create table \"%s\": %s",
		    table->name, err->message);
		jrn_hint(err,
		    "Create the table in the target yourself, or leave it out "
		    "with -X.");
	}
	jrn_buf_release(&sql);
	return rc;
}

static bool
is_unique(const struct jrn_index *index)
{
	return (index->flags & (JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY)) &&
	    !(index->flags & JRN_INDEX_DEFERRABLE);
}

static bool
same_terms(const struct jrn_table *table, const struct jrn_index *wanted,
    const struct jrn_table *shape, const struct jrn_index *present)
{
	if (is_from_sqlite(table) && wanted->native[0] != '\0')
		return strcmp(wanted->native, present->native) == 0;
	if (((wanted->flags | present->flags) & JRN_INDEX_NATIVE) ||
	    wanted->columns.count != present->columns.count)
		return false;
	for (uint32_t i = 0; i < wanted->columns.count; i++)
		if (strcasecmp(table->columns[wanted->columns.at[i]].name,
			shape->columns[present->columns.at[i]].name) != 0)
			return false;
	return true;
}

static bool
has_index(const struct jrn_table *table, const struct jrn_index *wanted,
    const struct jrn_table *shape)
{
	for (uint32_t i = 0; i < shape->index_count; i++)
		if (is_unique(&shape->indexes[i]) == is_unique(wanted) &&
		    same_terms(table, wanted, shape, &shape->indexes[i]))
			return true;
	return false;
}

/* Tables and indexes share one set of names in a SQLite database. */
static int
free_name(struct lite *lite, const char *wanted, struct jrn_buf *name,
    struct jrn_error *err)
{
	const bool reserved = strncasecmp(wanted, "sqlite_", 7) == 0;
	bool taken = true;
	int rc = JRN_OK;

	for (unsigned attempt = 1; taken && rc == JRN_OK; attempt++) {
		jrn_buf_reset(name);
		jrn_buf_printf(name, "%s%s", reserved ? "_" : "", wanted);
		if (attempt > 1)
			jrn_buf_printf(name, "_%u", attempt);
		if ((rc = jrn_buf_check(name, err)) == JRN_OK)
			rc = name_is_taken(
			    lite, jrn_buf_text(name), &taken, err);
	}
	return rc;
}

/* Rows that break a unique index are an error.  SQL that this library cannot
 * read, such as a call of the application's own function, is a warning. */
static int
add_index(struct lite *lite, const struct jrn_table *table,
    const struct jrn_index *index, struct jrn_error *err)
{
	struct jrn_buf name = {0};
	struct jrn_buf sql = {0};
	sqlite3_stmt *stmt = NULL;
	char room[SQL_INDEX_NAME];
	int rc =
	    free_name(lite, sql_index_name(room, table, index), &name, err);

	jrn_buf_puts(
	    &sql, is_unique(index) ? "CREATE UNIQUE INDEX " : "CREATE INDEX ");
	lite_name(&sql, jrn_buf_text(&name));
	jrn_buf_puts(&sql, " ON ");
	lite_name(&sql, table->name);
	jrn_buf_putc(&sql, ' ');
	if (rc == JRN_OK && (rc = terms_sql(&sql, table, index, err)) == JRN_OK)
		rc = lite_prepare_buf(lite, &sql, &stmt, err);
	if (rc == JRN_EDATA) {
		message_warn("index \"%s\" of table \"%s\" is not created: %s",
		    index->name, table->name, err->message);
		rc = JRN_OK;
	} else if (rc == JRN_OK &&
	    (rc = lite_run(lite, stmt, err)) == JRN_EDATA) {
		jrn_fail(err, JRN_EDATA, "cannot create index \"%s\": %s",
		    index->name, err->message);
	}
	sqlite3_finalize(stmt);
	jrn_buf_release(&name);
	jrn_buf_release(&sql);
	return rc;
}

int
lite_add_indexes(
    struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	struct target_table *present = NULL;
	int rc = lite_open_table(db, table->schema, table->name, &present, err);

	if (rc == JRN_END)
		return jrn_fail(err, JRN_EDATA,
		    "the target has no table \"%s\"", table->name);
	if (rc < 0)
		return rc;
	for (uint32_t i = 0; i < table->index_count && rc == JRN_OK; i++)
		if (!has_index(table, &table->indexes[i], present->shape))
			rc = add_index(
			    lite_of(db), table, &table->indexes[i], err);
	lite_close_table(present);
	return rc;
}
