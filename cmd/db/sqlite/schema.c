/* Types, counters, defaults, foreign keys and statistics, and the objects that
 * no target gets.
 *
 * No statement adds a default, a foreign key or AUTOINCREMENT.  None of them
 * changes how rows are stored, so the table's SQL is edited in place, as the
 * manual of ALTER TABLE allows, once a scratch table has shown that it parses.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "db/schema.h"
#include "db/sqlite/target.h"
#include "db/sqlite/token.h"
#include "format/value.h"

#define SCRATCH_TABLE "jrn_trial"

/* A rowid's column is INTEGER, whatever integer it was. */
static int
type_of(struct db *db, const struct jrn_table *table, uint32_t at,
    const struct jrn_column *present, struct jrn_buf *type, bool *is_same,
    struct jrn_error *err)
{
	const struct jrn_column *column = &table->columns[at];

	(void)db;
	lite_type_sql(type, table, column);
	*is_same = present != NULL &&
	    (strcasecmp(jrn_buf_text(type), present->native) == 0 ||
		(present->flags & JRN_COL_SERIAL &&
		    column->type == JRN_T_INT) ||
		(strcmp(table->engine, sqlite_engine.name) == 0 &&
		    strcmp(column->native, present->native) == 0));
	return jrn_buf_check(type, err);
}

struct listing {
	object_fn *take;
	void *context;
};

static bool
has_check(const char *sql)
{
	struct span rest = span_of(sql), token;

	while (token_next(&rest, &token))
		if (token_is(token, "CHECK"))
			return true;
	return false;
}

static int
lend_object(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	const struct listing *listing = context;
	const struct schema_object object = {
	    lite_text(row, 0), lite_text(row, 1), lite_text(row, 2)};

	if (strcmp(object.kind, "check") == 0 && !has_check(lite_text(row, 3)))
		return JRN_OK;
	return listing->take(listing->context, &object, err);
}

static int
objects(struct db *db, object_fn *take, void *context, struct jrn_error *err)
{
	struct listing listing = {take, context};

	return lite_each(lite_of(db),
	    "SELECT CASE WHEN type <> 'table' THEN type WHEN rootpage > 0 "
	    "THEN 'check' ELSE 'virtual table' END, "
	    "iif(type = 'trigger' OR rootpage > 0, tbl_name, ''), "
	    "iif(rootpage > 0, '', name), sql FROM main.sqlite_schema "
	    "WHERE type <> 'index' AND name NOT GLOB 'jrn_*' ORDER BY 2, 1, 3",
	    NULL, lend_object, &listing, err);
}

static int
sequence_of(struct db *db, const struct jrn_table *shape, uint32_t at,
    struct sequence *sequence, struct jrn_arena *arena, struct jrn_error *err)
{
	(void)at;
	(void)arena;
	sequence->has_next = lite_has_note(shape, NOTE_AUTOINCREMENT);
	sequence->reuses = !sequence->has_next;
	if (!sequence->has_next)
		return JRN_OK;
	return lite_integer(lite_of(db),
	    "SELECT seq + 1 FROM sqlite_sequence WHERE name = ?1", shape->name,
	    &sequence->next, err);
}

/* Words to go into a table's SQL. */
struct edit {
	enum { AFTER_KEY, AFTER_COLUMN, AFTER_ALL } place;
	uint32_t at; /* the column */
	const struct jrn_buf *words;
	struct jrn_buf sql;
	size_t body; /* where its bracket opens */
};

static int
edit_sql(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct edit *edit = context;
	const char *old = lite_text(row, 0);
	struct span rest = span_of(old), items = rest, item;
	bool is_found = span_take_brackets(&rest, &items);

	edit->body = (size_t)(items.start - old) - 1;
	item = items;
	for (uint32_t i = 0; edit->place != AFTER_ALL && i <= edit->at; i++)
		is_found = is_found && span_take_item(&items, &item);
	if (edit->place == AFTER_KEY) {
		is_found = is_found && span_skip_past(&item, "KEY");
		item.end = item.start;
	}
	if (!is_found)
		return jrn_fail(
		    err, JRN_EDATA, "the table's SQL has no place for it");
	jrn_buf_add(&edit->sql, old, (size_t)(item.end - old));
	jrn_buf_printf(&edit->sql, "%s%s", jrn_buf_text(edit->words), item.end);
	edit->sql.failed |= edit->words->failed;
	return jrn_buf_check(&edit->sql, err);
}

/* Making the scratch table also tells other connections of a new schema. */
static int
store_sql(struct lite *lite, const struct jrn_table *shape,
    const struct edit *edit, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	struct jrn_error ignored;
	int rc;

	jrn_buf_printf(&sql, "CREATE TABLE " SCRATCH_TABLE " %s",
	    jrn_buf_text(&edit->sql) + edit->body);
	rc = lite_run_ddl(lite, &sql, err);
	jrn_buf_reset(&sql);
	jrn_buf_puts(&sql,
	    "DROP TABLE " SCRATCH_TABLE "; PRAGMA writable_schema = ON; "
	    "UPDATE main.sqlite_schema SET sql = ");
	lite_literal(&sql, jrn_buf_text(&edit->sql));
	jrn_buf_puts(&sql, " WHERE type = 'table' AND name = ");
	lite_literal(&sql, shape->name);
	if (rc == JRN_OK)
		rc = lite_exec_buf(lite, &sql, err);
	(void)lite_exec(lite, "PRAGMA writable_schema = RESET", &ignored);
	jrn_buf_release(&sql);
	return rc;
}

/* A row that is older than its column has no value, and would take a default.
 */
static int
store_nulls(struct lite *lite, const struct jrn_table *shape, uint32_t at,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "UPDATE ");
	lite_name(&sql, shape->name);
	jrn_buf_puts(&sql, " SET ");
	lite_name(&sql, shape->columns[at].name);
	jrn_buf_puts(&sql, " = NULL WHERE ");
	lite_name(&sql, shape->columns[at].name);
	jrn_buf_puts(&sql, " IS NULL");
	rc = lite_exec_buf(lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
edit_table(struct db *db, const struct jrn_table *shape, struct edit edit,
    struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	int rc = lite_exec(lite, "BEGIN IMMEDIATE", err);

	if (rc < 0)
		return rc;
	if (edit.place == AFTER_COLUMN)
		rc = store_nulls(lite, shape, edit.at, err);
	if (rc == JRN_OK)
		rc = lite_each(lite,
		    "SELECT sql FROM main.sqlite_schema "
		    "WHERE type = 'table' AND name = ?1",
		    shape->name, edit_sql, &edit, err);
	if (rc == JRN_OK && edit.sql.len == 0)
		rc = jrn_fail(err, JRN_EDATA, "the table is gone");
	if (rc == JRN_OK)
		rc = store_sql(lite, shape, &edit, err);
	jrn_buf_release(&edit.sql);
	return lite_end_write(lite, rc, err);
}

static int
raise_counter(
    struct lite *lite, const char *table, int64_t last, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "INSERT INTO sqlite_sequence SELECT ");
	lite_literal(&sql, table);
	jrn_buf_puts(&sql,
	    " AS new, 0 WHERE new NOT IN (SELECT name FROM "
	    "sqlite_sequence); ");
	jrn_buf_printf(&sql,
	    "UPDATE sqlite_sequence SET seq = max(seq, %" PRId64
	    ") WHERE name = ",
	    last);
	lite_literal(&sql, table);
	rc = lite_exec_buf(lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
set_sequence(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct sequence *sequence, struct jrn_error *err)
{
	struct jrn_buf words = {0};
	int rc = JRN_OK;

	if (!(shape->columns[at].flags & JRN_COL_SERIAL))
		return jrn_fail(err, JRN_EDATA,
		    "SQLite numbers only an INTEGER PRIMARY KEY");
	if (sequence->reuses)
		return JRN_OK;
	jrn_buf_puts(&words, " AUTOINCREMENT");
	if (!lite_has_note(shape, NOTE_AUTOINCREMENT))
		rc = edit_table(db, shape,
		    (struct edit){AFTER_KEY, at, .words = &words}, err);
	jrn_buf_release(&words);
	if (rc < 0 || !sequence->has_next || sequence->next <= 1)
		return rc;
	return raise_counter(lite_of(db), shape->name, sequence->next - 1, err);
}

/* Returns whether SQL can write the value. */
static bool
add_constant(struct jrn_buf *sql, const struct jrn_value *value)
{
	static const struct jrn_column untyped = {.type = JRN_T_ANY};
	struct jrn_buf text = {0};

	if (value->kind != JRN_TEXT) {
		format_value(sql, &untyped, value, 0);
		return value->kind != JRN_UINT &&
		    (value->kind != JRN_FLOAT || isfinite(value->f));
	}
	jrn_buf_add(&text, value->bytes, value->len);
	lite_literal(sql, jrn_buf_text(&text));
	sql->failed |= text.failed;
	jrn_buf_release(&text);
	return true;
}

static bool
add_default(struct jrn_buf *sql, const struct column_default *value)
{
	switch (value->kind) {
	case DEFAULT_NATIVE:
		jrn_buf_puts(sql, value->column->expression);
		return sql_is_fragment(value->column->expression);
	case DEFAULT_CONSTANT:
		return add_constant(sql, &value->value);
	case DEFAULT_NOW:
		jrn_buf_puts(sql, "CURRENT_TIMESTAMP");
		return true;
	case DEFAULT_TODAY:
		jrn_buf_puts(sql, "CURRENT_DATE");
		return true;
	default:
		return false;
	}
}

/* The newline ends any comment. */
static int
set_default(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct column_default *value, struct jrn_error *err)
{
	struct jrn_buf words = {0};
	int rc;

	jrn_buf_puts(&words, "\n    DEFAULT (");
	if (add_default(&words, value)) {
		jrn_buf_putc(&words, ')');
		rc = edit_table(db, shape,
		    (struct edit){AFTER_COLUMN, at, .words = &words}, err);
	} else {
		rc = jrn_fail(err, JRN_EDATA, "SQLite has nothing like it");
	}
	jrn_buf_release(&words);
	return rc;
}

static int
add_foreign_key(struct db *db, const struct jrn_table *shape,
    const struct jrn_foreign_key *key, struct jrn_error *err)
{
	struct jrn_buf words = {0};
	int rc;

	jrn_buf_puts(&words, "\n  , ");
	sql_foreign_key(&words, &lite_dialect, shape, key);
	if (key->deferrable)
		jrn_buf_puts(&words, " DEFERRABLE INITIALLY DEFERRED");
	rc = edit_table(
	    db, shape, (struct edit){AFTER_ALL, .words = &words}, err);
	jrn_buf_release(&words);
	return rc;
}

/* An empty table gets no statistics, however often it is asked. */
static int
analyse(struct db *db, const struct jrn_table *shape, bool is_altered,
    struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	struct jrn_buf sql = {0};
	int64_t found = 0;
	int rc = lite_integer(lite,
	    "SELECT 1 FROM main.sqlite_schema WHERE name = 'sqlite_stat1'",
	    NULL, &found, err);

	if (rc == JRN_OK && found)
		rc = lite_integer(lite,
		    "SELECT 1 FROM sqlite_stat1 WHERE tbl = ?1", shape->name,
		    &found, err);
	if (rc < 0 || (found && !is_altered))
		return rc < 0 ? rc : JRN_END;
	jrn_buf_puts(&sql, "ANALYZE main.");
	lite_name(&sql, shape->name);
	rc = lite_exec_buf(lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

const struct schema_ops lite_schema_ops = {.type_of = type_of,
    .objects = objects,
    .sequence_of = sequence_of,
    .set_sequence = set_sequence,
    .set_default = set_default,
    .add_foreign_key = add_foreign_key,
    .analyse = analyse};
