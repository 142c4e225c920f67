/* A target's transactions and statements.
 *
 * The connection has triggers switched off.  That switch spares temporary
 * triggers, so a target that is also a source gets temporary copies of our
 * capture triggers, made anew whenever the schema has changed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "db/capture.h"
#include "db/sqlite/target.h"

struct kept_statement {
	struct kept_statement *next;
	sqlite3_stmt *stmt;
};

int
lite_target_setup(struct lite *lite, struct jrn_error *err)
{
	if (sqlite3_db_config(lite->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0,
		NULL) != SQLITE_OK)
		return lite_fail(lite, err);
	return lite_add_functions(lite, err);
}

void
lite_forget_statements(struct lite *lite)
{
	while (lite->kept != NULL) {
		struct kept_statement *next = lite->kept->next;

		sqlite3_finalize(lite->kept->stmt);
		free(lite->kept);
		lite->kept = next;
	}
}

static int
keep_statement(struct lite *lite, const char *sql, sqlite3_stmt **stmt,
    struct jrn_error *err)
{
	struct kept_statement *kept;
	int rc;

	for (kept = lite->kept; kept != NULL; kept = kept->next) {
		if (strcmp(sqlite3_sql(kept->stmt), sql) == 0) {
			*stmt = kept->stmt;
			return JRN_OK;
		}
	}
	if ((rc = lite_prepare(lite, sql, stmt, err)) < 0)
		return rc;
	if ((kept = malloc(sizeof *kept)) == NULL) {
		sqlite3_finalize(*stmt);
		return jrn_fail_memory(err);
	}
	*kept = (struct kept_statement){lite->kept, *stmt};
	lite->kept = kept;
	return JRN_OK;
}

int
lite_run(struct lite *lite, sqlite3_stmt *stmt, struct jrn_error *err)
{
	int rc;

	do
		rc = lite_step(lite, stmt, err);
	while (rc == JRN_OK);
	lite->changed_rows = (uint64_t)sqlite3_changes64(lite->handle);
	sqlite3_reset(stmt);
	return rc < 0 ? rc : JRN_OK;
}

static int
append_sql(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	jrn_buf_printf(context, "%s;\n", lite_text(row, 0));
	return jrn_buf_check(context, err);
}

/* SQLite stores each trigger's text with exactly "CREATE TRIGGER " first. */
int
lite_mirror_triggers(struct lite *lite, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int64_t version, copies;
	int rc = lite_integer(
	    lite, "PRAGMA main.schema_version", NULL, &version, err);

	if (rc < 0 || version == lite->mirrored_version)
		return rc;
	rc = lite_each(lite,
	    "SELECT printf('DROP TRIGGER IF EXISTS temp.\"%w\"', name) "
	    "FROM temp.sqlite_schema WHERE type = 'trigger' UNION ALL "
	    "SELECT 'CREATE TEMP TRIGGER ' || substr(sql, 16) "
	    "FROM main.sqlite_schema "
	    "WHERE type = 'trigger' AND name GLOB 'jrn_[0-9]*'",
	    NULL, append_sql, &sql, err);
	if (rc == JRN_OK && (rc = lite_exec_buf(lite, &sql, err)) == JRN_OK &&
	    (rc = lite_integer(lite,
		 "SELECT count(*) FROM temp.sqlite_schema WHERE type = "
		 "'trigger'",
		 NULL, &copies, err)) == JRN_OK) {
		lite->mirrored_version = version;
		lite->is_captured = copies > 0;
	}
	jrn_buf_release(&sql);
	return rc;
}

/* The mark "applied" tells a pull which rows of dd_journal we caused. */
static int
open_signature(struct lite *lite, struct jrn_error *err)
{
	if (!lite->is_captured)
		return JRN_OK;
	if (lite_exec(lite,
		"INSERT INTO dd_journal (tab, op, at) "
		"VALUES (0, 'applied', julianday('now'))",
		err) < 0)
		return err->code;
	lite->signature = sqlite3_last_insert_rowid(lite->handle);
	return JRN_OK;
}

static int
close_signature(struct lite *lite, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	if (lite->signature == 0)
		return JRN_OK;
	jrn_buf_printf(&sql,
	    "UPDATE dd_journal SET v1 = (SELECT max(id) FROM dd_journal) "
	    "WHERE id = %" PRId64 "; "
	    "DELETE FROM dd_journal WHERE id = %" PRId64 " AND v1 = id",
	    lite->signature, lite->signature);
	lite->signature = 0;
	rc = lite_exec_buf(lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
begin(struct db *db, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);

	db->failed_tag = 0;
	lite->signature = 0;
	if (lite_exec(lite, "BEGIN IMMEDIATE", err) < 0 ||
	    lite_mirror_triggers(lite, err) < 0)
		return err->code;
	return open_signature(lite, err);
}

static int
commit(struct db *db, struct jrn_error *err)
{
	if (close_signature(lite_of(db), err) < 0)
		return err->code;
	return lite_exec(lite_of(db), "COMMIT", err);
}

static int
rollback(struct db *db, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);

	/* The copies may have been made in this transaction. */
	lite->mirrored_version = -1;
	if (sqlite3_get_autocommit(lite->handle))
		return JRN_OK;
	return lite_exec(lite, "ROLLBACK", err);
}

static int
flush(struct db *db, uint64_t *rows, struct jrn_error *err)
{
	(void)err;
	if (rows != NULL)
		*rows = lite_of(db)->changed_rows;
	return JRN_OK;
}

static int
bind_params(struct lite *lite, sqlite3_stmt *stmt,
    const struct statement *statement, struct jrn_error *err)
{
	for (size_t i = 0; i < statement->param_count; i++)
		if (sqlite3_bind_text(stmt, (int)i + 1, statement->params[i],
			-1, SQLITE_STATIC) != SQLITE_OK)
			return lite_fail(lite, err);
	return JRN_OK;
}

static int
check_one_row(const struct lite *lite, const struct statement *statement,
    struct jrn_error *err)
{
	if (!statement->one_row || lite->changed_rows == 1)
		return JRN_OK;
	return write_state_error(&lite->base, err);
}

static int
run(struct db *db, const struct statement *statement, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	sqlite3_stmt *stmt;
	int rc;

	if ((rc = keep_statement(lite, statement->sql, &stmt, err)) < 0 ||
	    (rc = bind_params(lite, stmt, statement, err)) < 0 ||
	    (rc = lite_run(lite, stmt, err)) < 0)
		return rc;
	return check_one_row(lite, statement, err);
}

static int
give_text_rows(struct lite *lite, sqlite3_stmt *stmt, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	const int count = sqlite3_column_count(stmt);
	struct jrn_value *row = calloc((size_t)count + 1, sizeof *row);
	int rc = JRN_OK;

	if (row == NULL)
		return jrn_fail_memory(err);
	while (rc >= 0 && (rc = lite_step(lite, stmt, err)) == JRN_OK) {
		for (int i = 0; i < count; i++) {
			row[i].kind =
			    sqlite3_column_type(stmt, i) == SQLITE_NULL
			    ? JRN_NULL
			    : JRN_TEXT;
			row[i].bytes = lite_text(stmt, i);
			row[i].len = (size_t)sqlite3_column_bytes(stmt, i);
		}
		rc = take(context, row, err);
	}
	free(row);
	return rc < 0 ? rc : JRN_OK;
}

static int
query(struct db *db, const struct statement *statement, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	sqlite3_stmt *stmt = NULL;
	int rc;

	/* A user's SQL may be several statements, and none may be left out. */
	if (take == NULL && statement->param_count == 0) {
		rc = lite_exec(lite, statement->sql, err);
	} else if ((rc = lite_prepare(lite, statement->sql, &stmt, err)) ==
		JRN_OK &&
	    (rc = bind_params(lite, stmt, statement, err)) == JRN_OK) {
		rc = take != NULL
		    ? give_text_rows(lite, stmt, take, context, err)
		    : lite_run(lite, stmt, err);
	}
	lite->changed_rows = (uint64_t)sqlite3_changes64(lite->handle);
	sqlite3_finalize(stmt);
	return rc < 0 ? rc : check_one_row(lite, statement, err);
}

static int
check(struct db *db, struct findings *findings, struct jrn_error *err)
{
	(void)err;
	if (sqlite3_db_readonly(lite_of(db)->handle, "main") == 1)
		findings_add(findings, true, "the target is read-only",
		    "Give this user the right to write the file and its "
		    "folder.");
	return JRN_OK;
}

const struct write_ops lite_write_ops = {.check = check,
    .lock = lite_lock,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .flush = flush,
    .run = run,
    .query = query,
    .create = lite_create,
    .add_indexes = lite_add_indexes,
    .alter = lite_alter,
    .rename = lite_rename,
    .open = lite_open_table,
    .close = lite_close_table,
    .show_numbers = lite_show_numbers,
    .is_empty = lite_is_empty,
    .clear = lite_clear,
    .write = lite_write,
    .search = lite_search,
    .load = lite_load};
