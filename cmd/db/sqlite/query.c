/* Running SQL, transactions, and SQLite's errors as ours. */
#include "cli/system.h"
#include "db/sqlite/sqlite.h"

/* While we wait for a rollback journal's lock, new readers wait for us. */
enum { BRIEF_LOCK_MS = 250, LOCK_PAUSE_MS = 20 };

static const struct failure {
	int sqlite_code;
	enum jrn_code code;
	const char *hint;
} failures[] = {
    {SQLITE_BUSY, JRN_EAGAIN,
	"Another connection holds a lock. Run the command again once its "
	"transaction has ended."},
    {SQLITE_PROTOCOL, JRN_EAGAIN, "Run the command again."},
    {SQLITE_FULL, JRN_EAGAIN, "Free some space, then run the command again."},
    {SQLITE_IOERR, JRN_EAGAIN, "Check the disk, then run the command again."},
    {SQLITE_NOTADB, JRN_EUSAGE,
	"Name a SQLite database that is not encrypted."},
    {SQLITE_READONLY, JRN_EUSAGE,
	"Give this user the right to write the file and its folder."},
    {SQLITE_CANTOPEN, JRN_EUSAGE,
	"Give this user the right to write the file and its folder."},
    {SQLITE_PERM, JRN_EUSAGE, "Check the rights on the file and its folder."},
    {SQLITE_CORRUPT, JRN_EDATA,
	"Run PRAGMA integrity_check, and restore the file from a backup."},
};

int
lite_fail(struct lite *lite, struct jrn_error *err)
{
	const int code = sqlite3_errcode(lite->handle);
	const char *message = sqlite3_errmsg(lite->handle);

	if (code == SQLITE_NOMEM)
		return jrn_fail_memory(err);
	if (code == SQLITE_BUSY && stop_requested())
		return stop_error(err);
	for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
		if (failures[i].sqlite_code != code)
			continue;
		jrn_fail(err, failures[i].code, "cannot use \"%s\": %s",
		    lite->path, message);
		return jrn_hint(err, "%s", failures[i].hint);
	}
	return jrn_fail(err, JRN_EDATA, "%s", message);
}

int
lite_exec(struct lite *lite, const char *sql, struct jrn_error *err)
{
	if (sqlite3_exec(lite->handle, sql, NULL, NULL, NULL) != SQLITE_OK)
		return lite_fail(lite, err);
	return JRN_OK;
}

int
lite_exec_buf(
    struct lite *lite, const struct jrn_buf *sql, struct jrn_error *err)
{
	const int rc = jrn_buf_check(sql, err);

	return rc < 0 ? rc : lite_exec(lite, jrn_buf_text(sql), err);
}

int
lite_prepare(struct lite *lite, const char *sql, sqlite3_stmt **stmt,
    struct jrn_error *err)
{
	if (sqlite3_prepare_v2(lite->handle, sql, -1, stmt, NULL) != SQLITE_OK)
		return lite_fail(lite, err);
	return JRN_OK;
}

int
lite_prepare_buf(struct lite *lite, const struct jrn_buf *sql,
    sqlite3_stmt **stmt, struct jrn_error *err)
{
	const int rc = jrn_buf_check(sql, err);

	return rc < 0 ? rc : lite_prepare(lite, jrn_buf_text(sql), stmt, err);
}

int
lite_step(struct lite *lite, sqlite3_stmt *stmt, struct jrn_error *err)
{
	switch (sqlite3_step(stmt)) {
	case SQLITE_ROW:
		return JRN_OK;
	case SQLITE_DONE:
		return JRN_END;
	default:
		return lite_fail(lite, err);
	}
}

int
lite_each(struct lite *lite, const char *sql, const char *text,
    lite_row_fn *take, void *context, struct jrn_error *err)
{
	sqlite3_stmt *stmt = NULL;
	int rc = lite_prepare(lite, sql, &stmt, err);

	if (rc == JRN_OK && text != NULL &&
	    sqlite3_bind_text(stmt, 1, text, -1, SQLITE_STATIC) != SQLITE_OK)
		rc = lite_fail(lite, err);
	while (rc == JRN_OK && (rc = lite_step(lite, stmt, err)) == JRN_OK)
		rc = take(context, stmt, err);
	sqlite3_finalize(stmt);
	return rc < 0 ? rc : JRN_OK;
}

static int
take_integer(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	int64_t *number = context;

	(void)err;
	*number = sqlite3_column_int64(row, 0);
	return JRN_OK;
}

int
lite_integer(struct lite *lite, const char *sql, const char *text,
    int64_t *number, struct jrn_error *err)
{
	*number = 0;
	return lite_each(lite, sql, text, take_integer, number, err);
}

const char *
lite_text(sqlite3_stmt *row, int column)
{
	const unsigned char *text = sqlite3_column_text(row, column);

	return text != NULL ? (const char *)text : "";
}

/* A failed rollback leaves the transaction to the next BEGIN, which reports it,
 * or to the connection's end. */
static void
abandon(struct lite *lite)
{
	if (!sqlite3_get_autocommit(lite->handle))
		(void)sqlite3_exec(lite->handle, "ROLLBACK", NULL, NULL, NULL);
}

int
lite_begin_read(struct lite *lite, bool *began, struct jrn_error *err)
{
	*began = sqlite3_get_autocommit(lite->handle) != 0;
	if (!*began)
		return JRN_OK;
	/* Only a read fixes the moment, and loads that moment's schema. */
	return lite_exec(
	    lite, "BEGIN; SELECT 1 FROM main.sqlite_schema LIMIT 1", err);
}

int
lite_end_read(struct lite *lite, bool began, int rc)
{
	if (began)
		abandon(lite);
	return rc;
}

int
lite_begin_write(struct lite *lite, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + LOCK_PATIENCE_MS;
	int rc;

	lite->patience_ms = BRIEF_LOCK_MS;
	while ((rc = lite_exec(lite, "BEGIN EXCLUSIVE", err)) == JRN_EAGAIN &&
	    sqlite3_errcode(lite->handle) == SQLITE_BUSY &&
	    clock_steady_ms() < deadline)
		clock_sleep_ms(LOCK_PAUSE_MS);
	lite->patience_ms = LOCK_PATIENCE_MS;
	return rc;
}

int
lite_end_write(struct lite *lite, int rc, struct jrn_error *err)
{
	if (rc == JRN_OK)
		rc = lite_exec(lite, "COMMIT", err);
	if (rc != JRN_OK)
		abandon(lite);
	return rc;
}
