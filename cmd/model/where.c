/* The row is the only row of a virtual table, in a database in memory.  So each
 * column has an affinity and a collation, as in a real table, and SQLite asks
 * only for the values that the answer needs. */
#include "model/where.h"

#ifdef WITH_sqlite

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "db/fit_family.h"
#include "db/sql.h"
#include "model/expression.h"
#include "model/where_value.h"

struct where {
	sqlite3_vtab vtab;
	const struct rule *rule;
	const struct jrn_table *table;
	sqlite3 *db;
	sqlite3_stmt *test;
	sqlite3_stmt *to_real;
	uint32_t *used; /* the columns that the expression names */
	uint32_t used_count;
	const struct jrn_value *row;
	const struct jrn_value *before;
	const char *lacking;
	bool is_unsteady;
};

struct cursor {
	sqlite3_vtab_cursor base;
	bool ended;
};

static const struct dialect quoting = {.quote_open = '"', .quote_close = '"'};

static int
connect_table(sqlite3 *db, void *context, int argc, const char *const *argv,
    sqlite3_vtab **vtab, char **message)
{
	struct where *where = context;
	struct jrn_buf sql = {0};
	int code;

	(void)argc, (void)argv, (void)message;
	jrn_buf_puts(&sql, "CREATE TABLE x (");
	for (uint32_t i = 0; i < where->used_count; i++) {
		const struct jrn_column *column =
		    &where->table->columns[where->used[i]];

		sql_name(&sql, &quoting, column->name);
		jrn_buf_printf(&sql, " %s, ", where_declaration(column));
	}
	jrn_buf_puts(&sql, "jrn_row PRIMARY KEY) WITHOUT ROWID");
	code = sql.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(db, sql.data);
	jrn_buf_release(&sql);
	*vtab = &where->vtab;
	return code;
}

static int
plan_scan(sqlite3_vtab *vtab, sqlite3_index_info *plan)
{
	(void)vtab;
	plan->estimatedCost = 1;
	return SQLITE_OK;
}

static int
disconnect_table(sqlite3_vtab *vtab)
{
	(void)vtab;
	return SQLITE_OK;
}

static int
open_cursor(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor)
{
	struct cursor *opened = calloc(1, sizeof *opened);

	(void)vtab;
	*cursor = (sqlite3_vtab_cursor *)opened;
	return opened != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

static int
close_cursor(sqlite3_vtab_cursor *cursor)
{
	free(cursor);
	return SQLITE_OK;
}

static int
begin_scan(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text,
    int argc, sqlite3_value **argv)
{
	(void)plan, (void)plan_text, (void)argc, (void)argv;
	((struct cursor *)cursor)->ended = false;
	return SQLITE_OK;
}

static int
next_row(sqlite3_vtab_cursor *cursor)
{
	((struct cursor *)cursor)->ended = true;
	return SQLITE_OK;
}

static int
has_ended(sqlite3_vtab_cursor *cursor)
{
	return ((struct cursor *)cursor)->ended;
}

static int
give_value(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int number)
{
	struct where *where = (struct where *)cursor->pVtab;
	const struct jrn_value *value;
	uint32_t at;

	if ((uint32_t)number >= where->used_count)
		return SQLITE_OK;
	at = where->used[number];
	value = &where->row[at];
	if (!value_is_given(value) && where->before != NULL)
		value = &where->before[at];
	if (value_is_given(value))
		return where_give(
		    result, where->to_real, &where->table->columns[at], value);
	where->lacking = where->table->columns[at].name;
	return SQLITE_ERROR;
}

static const sqlite3_module module = {.xConnect = connect_table,
    .xBestIndex = plan_scan,
    .xDisconnect = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = begin_scan,
    .xNext = next_row,
    .xEof = has_ended,
    .xColumn = give_value};

/* A row must pass in a load, and years later in an update, alike. */
static int
note_function(void *context, int action, const char *table, const char *name,
    const char *database, const char *view)
{
	struct where *where = context;
	const char *sql = where->rule->value;

	(void)table, (void)database, (void)view;
	if (action != SQLITE_FUNCTION)
		return SQLITE_OK;
	where->is_unsteady |=
	    words_index("random|randomblob|current_date|current_time|"
			"current_timestamp",
		name) >= 0 ||
	    (words_index("date|time|datetime|julianday|unixepoch|strftime|"
			 "timediff",
		 name) >= 0 &&
		(expression_quotes(sql, "now") ||
		    expression_quotes(sql, "localtime") ||
		    expression_quotes(sql, "utc") ||
		    strstr(sql, "()") != NULL));
	return SQLITE_OK;
}

/* The number would be compared as text.  A column that takes any value may
 * really hold numbers. */
static int
check_moment(const struct where *where, const struct jrn_column *column,
    struct jrn_error *err)
{
	if (!where_is_moment(column) || column_is_dynamic(column) ||
	    !expression_compares_to_number(where->rule->value, column->name))
		return JRN_OK;
	rule_fail(where->rule, err,
	    "column \"%s\" is a date or a time, and is compared with a number",
	    column->name);
	return jrn_hint(err,
	    "Write the value in quotes, as '2021-01-31', '10:30' or "
	    "'2021-01-31 10:30'.");
}

static int
find_used(struct where *where, struct jrn_error *err)
{
	const struct jrn_table *table = where->table;

	where->used = calloc(table->column_count + 1, sizeof *where->used);
	if (where->used == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];

		if (!expression_names(where->rule->value, column->name))
			continue;
		if ((column->flags & JRN_COL_UNLOGGED) != 0) {
			rule_fail(where->rule, err,
			    "the source does not log the generated column "
			    "\"%s\"",
			    column->name);
			return jrn_hint(
			    err, "Write its expression in its place.");
		}
		if (check_moment(where, column, err) < 0)
			return err->code;
		where->used[where->used_count++] = i;
	}
	return JRN_OK;
}

static int
refuse_sql(const struct where *where, struct jrn_error *err)
{
	static const char unknown[] = "no such column: ";
	const char *cause = sqlite3_errmsg(where->db);

	if (sqlite3_errcode(where->db) == SQLITE_NOMEM)
		return jrn_fail_memory(err);
	if (strncmp(cause, unknown, strlen(unknown)) == 0)
		return rule_no_column(
		    where->rule, where->table, cause + strlen(unknown), err);
	rule_fail(where->rule, err, "%s", cause);
	return jrn_hint(
	    err, "A filter is in SQLite's SQL, whatever the databases are.");
}

static int
prepare_test(struct where *where, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT 1 FROM jrn_row AS ");
	sql_name(&sql, &quoting, where->table->name);
	jrn_buf_printf(&sql, " WHERE (%s)", where->rule->value);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    sqlite3_prepare_v2(where->db, sql.data, -1, &where->test, NULL) !=
		SQLITE_OK)
		rc = refuse_sql(where, err);
	jrn_buf_release(&sql);
	if (rc < 0 ||
	    (!where->is_unsteady &&
		sqlite3_bind_parameter_count(where->test) == 0))
		return rc;
	rule_fail(
	    where->rule, err, "the expression depends on more than the row");
	return jrn_hint(err,
	    "A filter must always give a row the same answer, so it cannot "
	    "use the clock, the local zone, chance or a parameter.");
}

static int
open_filter(struct where *where, struct jrn_error *err)
{
	if (find_used(where, err) < 0)
		return err->code;
	/* With DQS, a mistyped "name" would be a string. */
	if (sqlite3_open_v2(":memory:", &where->db,
		SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
		NULL) != SQLITE_OK ||
	    sqlite3_db_config(where->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL) !=
		SQLITE_OK ||
	    where_prepare_values(where->db, &where->to_real) != SQLITE_OK ||
	    sqlite3_create_module(where->db, "jrn_row", &module, where) !=
		SQLITE_OK ||
	    sqlite3_set_authorizer(where->db, note_function, where) !=
		SQLITE_OK)
		return jrn_fail_memory(err);
	return prepare_test(where, err);
}

int
where_open(struct where **where, const struct rule *rule,
    const struct jrn_table *table, struct jrn_error *err)
{
	struct where *made = calloc(1, sizeof *made);

	*where = NULL;
	if (made == NULL)
		return jrn_fail_memory(err);
	made->rule = rule;
	made->table = table;
	if (open_filter(made, err) < 0) {
		where_close(made);
		return err->code;
	}
	*where = made;
	return JRN_OK;
}

static int
fail_test(const struct where *where, struct jrn_error *err)
{
	if (sqlite3_errcode(where->db) == SQLITE_NOMEM)
		return jrn_fail_memory(err);
	if (where->lacking == NULL)
		return jrn_fail(err, JRN_EDATA, "%s: %s", where->rule->origin,
		    sqlite3_errmsg(where->db));
	return rule_lacks(where->rule->origin, where->lacking, err);
}

int
where_test(struct where *where, const struct jrn_value *row,
    const struct jrn_value *before, bool *passes, struct jrn_error *err)
{
	int code, rc = JRN_OK;

	where->row = row;
	where->before = before;
	where->lacking = NULL;
	code = sqlite3_step(where->test);
	*passes = code == SQLITE_ROW;
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		rc = fail_test(where, err);
	sqlite3_reset(where->test);
	return rc;
}

void
where_close(struct where *where)
{
	if (where == NULL)
		return;
	sqlite3_finalize(where->test);
	sqlite3_finalize(where->to_real);
	sqlite3_close(where->db);
	free(where->used);
	free(where);
}

#else

int
where_open(struct where **where, const struct rule *rule,
    const struct jrn_table *table, struct jrn_error *err)
{
	(void)table;
	*where = NULL;
	rule_fail(rule, err, "a filter needs SQLite, which this build lacks");
	return jrn_hint(err, "Install SQLite's library, and build jrn again.");
}

int
where_test(struct where *where, const struct jrn_value *row,
    const struct jrn_value *before, bool *passes, struct jrn_error *err)
{
	(void)where, (void)row, (void)before;
	*passes = false;
	return jrn_fail(err, JRN_EUSAGE, "this build has no filters");
}

void
where_close(struct where *where)
{
	(void)where;
}

#endif
