/* Opening a database file.  A source's settings that last, such as its journal
 * mode, are never changed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/system.h"
#include "db/fit.h"
#include "db/sqlite/target.h"
#include "format/value.h"

/* The first release with PRAGMA table_list. */
enum { OLDEST_LIBRARY = 3037000 };

static int
bad_url(const char *cause, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "the SQLite URL %s", cause);
	return jrn_hint(err,
	    "Write sqlite:PATH or sqlite:///ABSOLUTE/PATH, with no parameters. "
	    "In the second form, %%3F stands for a question mark.");
}

static int
unknown_parameter(const char *query, struct jrn_error *err)
{
	struct jrn_error cause;

	jrn_fail(&cause, JRN_EUSAGE, "has the unknown parameter \"%.*s\"",
	    (int)strcspn(query, "=&"), query);
	return bad_url(cause.message, err);
}

/* A relative path gets "./", so that SQLite sees no special name in it. */
static int
parse_url(const char *url, struct jrn_buf *path, struct jrn_error *err)
{
	const char *colon = strchr(url, ':');
	const char *rest = colon != NULL ? colon + 1 : "";
	const char *query = strchr(rest, '?');

	if (query != NULL)
		return unknown_parameter(query + 1, err);
	if (*rest == '\0' || strcmp(rest, ":memory:") == 0)
		return bad_url("names no file", err);
	if (strncmp(rest, "//", 2) != 0)
		jrn_buf_printf(path, "%s%s", *rest == '/' ? "" : "./", rest);
	else if (rest[2] != '/')
		return bad_url("names a host", err);
	else if (!word_decode(path, rest + 2, strlen(rest + 2)) ||
	    strlen(jrn_buf_text(path)) != path->len)
		return bad_url("has a broken % escape", err);
	return jrn_buf_check(path, err);
}

static int
cannot_open(const char *path, const char *cause, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "cannot open SQLite database \"%s\": %s",
	    strncmp(path, "./", 2) == 0 ? path + 2 : path, cause);
	return jrn_hint(
	    err, "Check the path, and the rights on the file and its folder.");
}

/* Returns JRN_END if the missing file could be made. */
static int
check_folder(const char *path, struct jrn_error *err)
{
	char *folder = strndup(path, (size_t)(strrchr(path, '/') - path) + 1);
	int rc = JRN_END;

	if (folder == NULL)
		return jrn_fail_memory(err);
	if (access(folder, W_OK | X_OK) != 0)
		rc = cannot_open(path, strerror(errno), err);
	free(folder);
	return rc;
}

static int
check_file(const char *path, enum db_role role, struct jrn_error *err)
{
	struct stat st;

	if (stat(path, &st) == 0)
		return S_ISREG(st.st_mode)
		    ? JRN_OK
		    : cannot_open(path, "it is not a file", err);
	if (errno != ENOENT)
		return cannot_open(path, strerror(errno), err);
	if (role == DB_TARGET || role == DB_TARGET_CHECK)
		return check_folder(path, err);
	return cannot_open(path, "the file does not exist", err);
}

/* The first pauses are short, to find the gaps between a busy writer's
 * transactions. */
static int
wait_for_lock(void *context, int attempts)
{
	struct lite *lite = context;
	const int64_t now = clock_steady_ms();

	if (attempts == 0)
		lite->busy_since = now;
	if (stop_requested() || now - lite->busy_since >= lite->patience_ms)
		return 0;
	clock_sleep_ms(attempts < 1000 ? 1 : 3);
	return 1;
}

static int
open_file(struct lite *lite, const char *path, enum db_role role,
    struct jrn_error *err)
{
	const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
	    (role == DB_TARGET ? SQLITE_OPEN_CREATE : 0);

	if (sqlite3_open_v2(path, &lite->handle, flags, NULL) != SQLITE_OK) {
		if (lite->handle == NULL)
			return jrn_fail_memory(err);
		return cannot_open(
		    path, strerror(sqlite3_system_errno(lite->handle)), err);
	}
	lite->path = strdup(sqlite3_db_filename(lite->handle, "main"));
	if (lite->path == NULL)
		return jrn_fail_memory(err);
	lite->base.label = lite->path;
	lite->base.tables_ignore_case = true;
	sqlite3_busy_handler(lite->handle, wait_for_lock, lite);
	return JRN_OK;
}

/* Also the first read, which finds out a file that is no database. */
static int
configure(struct lite *lite, enum db_role role, struct jrn_error *err)
{
	int64_t utf16 = 0;
	int64_t pages = 0;
	int rc = lite_exec(
	    lite, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF", err);

	if (rc == JRN_OK)
		rc = lite_integer(lite, "PRAGMA page_count", NULL, &pages, err);
	if (rc == JRN_OK && role == DB_TARGET && pages == 0)
		rc = lite_exec(lite, "PRAGMA journal_mode = WAL", err);
	if (rc == JRN_OK)
		rc = lite_integer(lite, "SELECT length(CAST('a' AS BLOB)) > 1",
		    NULL, &utf16, err);
	lite->utf16 = utf16 != 0;
	if (rc == JRN_OK && role != DB_SOURCE)
		rc = lite_target_setup(lite, err);
	return rc;
}

static bool
holds_nothing(struct lite *lite)
{
	struct jrn_error ignored;
	int64_t count;

	if (lite_integer(lite,
		"SELECT 1 FROM sqlite_schema WHERE tbl_name NOT IN "
		"('jrn_txn_state', 'jrn_table_state') LIMIT 1",
		NULL, &count, &ignored) < 0 ||
	    count > 0 ||
	    lite_integer(lite,
		"SELECT 1 FROM sqlite_schema WHERE name = 'jrn_txn_state'",
		NULL, &count, &ignored) < 0)
		return false;
	return count == 0 ||
	    (lite_integer(lite, "SELECT count(*) FROM jrn_txn_state", NULL,
		 &count, &ignored) == JRN_OK &&
		count == 0);
}

/* A command that failed leaves no empty database.  Another may be about to fill
 * it: if that has read the file, we cannot leave WAL mode; if it has not,
 * SQLite refuses it every write to a removed file. */
static void
remove_if_unused(struct lite *lite)
{
	struct jrn_error ignored;
	int moved = 0;

	lite->patience_ms = 0;
	if (!sqlite3_get_autocommit(lite->handle))
		(void)lite_exec(lite, "ROLLBACK", &ignored);
	if (holds_nothing(lite) &&
	    lite_exec(lite, "PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE",
		&ignored) == JRN_OK &&
	    holds_nothing(lite) &&
	    sqlite3_file_control(lite->handle, "main", SQLITE_FCNTL_HAS_MOVED,
		&moved) == SQLITE_OK &&
	    !moved)
		(void)unlink(lite->path);
}

static void
lite_close(struct db *db)
{
	struct lite *lite = lite_of(db);

	lite_forget_statements(lite);
	if (lite->made_file)
		remove_if_unused(lite);
	sqlite3_close_v2(lite->handle);
	lite_unlock(lite);
	free(lite->path);
	free(lite);
}

static int
connect_file(
    struct db **db, const char *path, enum db_role role, struct jrn_error *err)
{
	struct lite *lite = malloc(sizeof *lite);
	int rc;

	if (lite == NULL)
		return jrn_fail_memory(err);
	*lite = (struct lite){
	    .base = {.engine = &sqlite_engine, .default_schema = "main"},
	    .patience_ms = LOCK_PATIENCE_MS,
	    .lock_fd = -1,
	    .mirrored_version = -1};
	if ((rc = open_file(lite, path, role, err)) < 0 ||
	    (rc = configure(lite, role, err)) < 0) {
		lite_close(&lite->base);
		return rc;
	}
	*db = &lite->base;
	return JRN_OK;
}

static int
connect_missing(
    struct db **db, const char *path, enum db_role role, struct jrn_error *err)
{
	const bool makes = role == DB_TARGET;
	const int rc = connect_file(db, makes ? path : ":memory:", role, err);

	if (rc == JRN_OK)
		lite_of(*db)->made_file = makes;
	return rc;
}

static int
lite_connect(
    struct db **db, const char *url, enum db_role role, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc;

	if (sqlite3_libversion_number() < OLDEST_LIBRARY) {
		jrn_fail(err, JRN_EUSAGE, "the SQLite library %s is too old",
		    sqlite3_libversion());
		return jrn_hint(err, "Install SQLite 3.37 or later.");
	}
	if ((rc = parse_url(url, &path, err)) == JRN_OK &&
	    (rc = check_file(jrn_buf_text(&path), role, err)) == JRN_OK)
		rc = connect_file(db, jrn_buf_text(&path), role, err);
	else if (rc == JRN_END)
		rc = connect_missing(db, jrn_buf_text(&path), role, err);
	jrn_buf_release(&path);
	return rc;
}

static const struct holds lite_holds = {.nul_in_text = true,
    .invalid_utf8 = true,
    .nan_and_infinity = true,
    .endless_dates = true,
    .impossible_dates = true,
    .times_beyond_a_day = true,
    .zone_minutes = true,
    .fit_declared = lite_fit_declared};

const struct db_engine sqlite_engine = {.name = "sqlite",
    .title = "SQLite",
    .has_one_label = true,
    .connect = lite_connect,
    .close = lite_close,
    .trigger = &lite_trigger_ops,
    .read = &lite_read_ops,
    .write = &lite_write_ops,
    .schema = &lite_schema_ops,
    .dialect = &lite_dialect,
    .holds = &lite_holds};
