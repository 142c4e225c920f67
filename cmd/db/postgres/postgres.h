/* What the files of the PostgreSQL driver share.
 *
 * A connection is non-blocking, and every wait is a poll() that gives up, with
 * JRN_EINTR and a cancelled query, once stop_requested().  Its settings are
 * pinned, and search_path is only pg_catalog: qualify every other name. */
#ifndef DB_POSTGRES_H
#define DB_POSTGRES_H

#include <libpq-fe.h>

#include "db/db.h"

#define PG_MAX_NAME 63
/* Lower oids come with the server. */
#define PG_FIRST_USER_OID "16384"
#define PG_BEGIN_SNAPSHOT "BEGIN ISOLATION LEVEL REPEATABLE READ"
#define PG_BEGIN_READING PG_BEGIN_SNAPSHOT " READ ONLY"
/* The key of a note that names an index of an INITIALLY DEFERRED key. */
#define PG_NOTE_DEFERRED "initially-deferred"

struct pg {
	struct db db;
	PGconn *conn;
	enum db_role role;
	bool replication; /* opened as PG_REPLICATION */
	int version;      /* 150004 */
	char sqlstate[6]; /* of the last failure; "" if no server gave it */
	bool replica;     /* a target whose triggers and foreign keys are off */
	bool signs; /* a target whose transactions say that they are ours */
	char *url;  /* may hold a password */
	char *label;
	char *schema;
	int64_t patience_ms;    /* how long a silence goes unquestioned */
	struct jrn_buf backend; /* the server's process, for pg_is_alive() */
	struct pg_queue *queue; /* a target's queued writes; otherwise NULL */
};

static inline struct pg *
pg_of(struct db *db)
{
	return (struct pg *)db;
}

extern const struct db_engine postgres_engine;
extern const struct dialect postgres_dialect;
extern const struct holds postgres_holds;
extern const struct capture_ops postgres_log_ops;
extern const struct capture_ops postgres_trigger_ops;
extern const struct read_ops postgres_read_ops;
extern const struct write_ops postgres_write_ops;
extern const struct schema_ops postgres_schema_ops;

/* Connecting: connect.c */

enum pg_mode {
	PG_PLAIN,
	/* replication=database.  It has only the simple protocol: pg_exec(),
	 * and the other calls when they are given no parameters. */
	PG_REPLICATION
};

/* Opens another connection to the source that `like` is connected to. */
int pg_open(struct pg **pg, const struct pg *like, enum pg_mode mode,
    struct jrn_error *err);
/* NULL is allowed. */
void pg_close(struct pg *pg);

/* Sessions: session.c */

/* Pins the settings of a new connection, and finds its default schema. */
int pg_set_up_session(struct pg *pg, struct jrn_error *err);

/* Asks, on a new connection, whether a silent one may yet give its answer. */
bool pg_is_alive(const struct pg *pg);
/* Whether it answers a new connection in that time, or in the URL's. */
bool pg_server_answers(const struct pg *pg, int64_t seconds);
/* Tries to end the server's process of a connection that was lost, which may
 * never learn of that, and would keep its locks. */
void pg_end_backend(const struct pg *pg);

/* The settings that shape the text of values and definitions, up to a NULL
 * name.  Each value is SQL, as in SET name = value, so it also suits the SET
 * clause of a function. */
struct pg_setting {
	const char *name;
	const char *value;
};

extern const struct pg_setting pg_value_settings[];

/* Bounds lock waits until the transaction ends, unless the user already has. */
extern const char pg_bound_locks_sql[];

/* Statements: query.c.  Parameters are text, or NULL for SQL's null. */

/* Runs statements, with semicolons between them, and drops their rows. */
int pg_exec(struct pg *pg, const char *sql, struct jrn_error *err);
/* The same for text that was built, after checking the buffer. */
int pg_exec_buf(
    struct pg *pg, const struct jrn_buf *sql, struct jrn_error *err);
/* Begins to read in an exported snapshot; JRN_EAGAIN if that has ended. */
int pg_begin_in_snapshot(
    struct pg *pg, const char *name, struct jrn_error *err);
/* Runs the SQL that ends some work, and returns that work's result rc, unless
 * it is this that fails first. */
int pg_end_with(struct pg *pg, const char *sql, int rc, struct jrn_error *err);
/* Commits, or rolls back if rc is a failure, which it then returns. */
int pg_end_transaction(struct pg *pg, int rc, struct jrn_error *err);
/* Runs one statement.  Unless `result` is NULL, the caller calls PQclear() on
 * *result, which is NULL after a failure. */
int pg_query(struct pg *pg, const char *sql, const char *const *params,
    size_t count, PGresult **result, struct jrn_error *err);
/* Runs what was built, which must be one statement, and drops its rows. */
int pg_query_buf(
    struct pg *pg, const struct jrn_buf *sql, struct jrn_error *err);
/* Appends the first value of the first row; JRN_END if none, or if null. */
int pg_query_text(struct pg *pg, const char *sql, const char *const *params,
    size_t count, struct jrn_buf *out, struct jrn_error *err);
/* Whether the first value of the first row is true; false with no row. */
int pg_query_bool(struct pg *pg, const char *sql, const char *const *params,
    size_t count, bool *answer, struct jrn_error *err);

/* The next two hold one row at a time.  A negative result from `take` cancels
 * the statement, which may abort its transaction, and is returned. */

/* Borrows a result that has exactly one row. */
typedef int pg_row_fn(
    void *context, const PGresult *row, struct jrn_error *err);
int pg_stream(struct pg *pg, const char *sql, const char *const *params,
    size_t count, pg_row_fn *take, void *context, struct jrn_error *err);
/* Borrows one message of COPY TO STDOUT, which it may overwrite: a row, with
 * its newline in text format.  Far quicker than pg_stream(). */
typedef int pg_copy_fn(
    void *context, char *data, size_t len, struct jrn_error *err);
int pg_copy_out(struct pg *pg, const char *sql, pg_copy_fn *take, void *context,
    struct jrn_error *err);

/* Sends a command, and fails unless it begins that kind of COPY. */
int pg_start_copy(struct pg *pg, const char *sql, ExecStatusType wanted,
    struct jrn_error *err);

/* Takes every result of what was sent, and returns the first failure.  `last`
 * is as `result` of pg_query(). */
int pg_finish(struct pg *pg, PGresult **last, struct jrn_error *err);

/* Beneath those, for the replication protocol and for pipelines: wait.c */

/* Sends what libpq holds, reading meanwhile so that neither side blocks. */
int pg_flush(struct pg *pg, struct jrn_error *err);
/* Waits until input comes, and gives it to libpq.  JRN_END if timeout_ms passed
 * first.  JRN_EINTR here cancels nothing. */
int pg_wait_input(struct pg *pg, int timeout_ms, struct jrn_error *err);
/* Flushes, then waits for PQgetResult(), whose status it does not look at. */
int pg_next_result(struct pg *pg, PGresult **result, struct jrn_error *err);
/* Waits for input that the server owes. */
int pg_wait_answer(struct pg *pg, struct jrn_error *err);
/* Asks the server to end the running statement, whose result still comes. */
void pg_cancel(struct pg *pg);

/* Errors: error.c */

/* Fills *err and pg->sqlstate from a failed result, or with NULL from the
 * connection, and returns the code that db/db.h gives that kind of failure. */
int pg_fail(struct pg *pg, const PGresult *result, struct jrn_error *err);
/* The same for a connection that could not be made, in verbose mode. */
int pg_fail_connect(struct pg *pg, struct jrn_error *err);
/* Whether the last failure had this SQLSTATE, or this class of two letters. */
bool pg_failed_with(const struct pg *pg, const char *sqlstate);

/* Spelling SQL: dialect.c */

void pg_name(struct jrn_buf *sql, const char *name);
void pg_qualified(struct jrn_buf *sql, const char *schema, const char *name);
/* The table as FROM names it: with its partitions, without its heirs. */
void pg_rows_of(struct jrn_buf *sql, const struct jrn_table *table);
/* Right whatever standard_conforming_strings is; not for the commands of the
 * replication protocol if the text has a backslash. */
void pg_literal(struct jrn_buf *sql, const char *text);
/* Whether = finds only the very same value. */
bool pg_equality_is_exact(const struct jrn_column *column);

/* Values: value.c */

/* Reads a value's text, as the pinned settings shape it.  The text need not end
 * in a NUL.  *value borrows from it, or for bytes from the arena, which the
 * caller resets after each row. */
int pg_decode(const struct jrn_column *column, const char *text, size_t len,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err);
/* Appends the text that the server reads as the value, which is not null. */
void pg_encode(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value);
/* Splits a row of COPY's text format into exactly `count` fields, each JRN_TEXT
 * or JRN_NULL, undoing the escapes in place. */
int pg_copy_split(char *data, size_t len, struct jrn_value *fields,
    size_t count, struct jrn_error *err);

/* Types: types.c */

/* Gives the column the logical type, size, scale and flags of a type that is no
 * domain.  `name` is a typname of pg_catalog, citext, or "array" or "enum". */
void pg_type_describe(
    struct jrn_column *column, const char *name, int32_t typmod);
/* Appends the type that holds the values of another engine's column. */
void pg_type_choose(struct jrn_buf *sql, const struct jrn_column *column);

/* Definitions: catalog.c and definition.c */

/* Appends an expression of type text: the whole definition of the table whose
 * oid is the SQL expression `oid`, or null if that is no table.  It needs
 * pg_value_settings and no privilege, and has no dollar sign.  Its own aliases
 * and column names all begin with d_. */
void pg_definition_sql(struct jrn_buf *sql, const char *oid);

/* A condition on pg_class c and pg_namespace n: the relation is a user's table,
 * which may be unlogged, and is neither a partition nor one of ours. */
extern const char pg_user_table_sql[];

/* What a writer needs to know of a column. */
struct pg_attribute {
	Oid base_type; /* beneath any domains */
	bool is_domain;
	bool always_identity;
};

struct pg_definition {
	struct jrn_table table;          /* its stamp is 0 until it is copied */
	struct jrn_column *columns;      /* table.columns, for adding flags */
	struct pg_attribute *attributes; /* one for each column */
};

/* Reads that text into memory from the arena.  Any other is JRN_EDATA.  Types
 * that a user made are notes, and no column is JRN_COL_UNLOGGED yet. */
int pg_definition_parse(const char *text, size_t len,
    struct pg_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err);
/* Fetches and parses one definition; JRN_END if that is no table. */
int pg_definition_read(struct pg *pg, uint64_t oid,
    struct pg_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err);

typedef int pg_definition_fn(
    void *context, struct pg_definition *definition, struct jrn_error *err);
/* Lends `take`, which cannot use pg, the definition of each user's table. */
int pg_definitions(struct pg *pg, pg_definition_fn *take, void *context,
    struct jrn_error *err);

/* Snapshots */

struct scan;
struct snapshot;
struct table_facts;

/* For read_ops: scan.c */
int pg_table_facts(struct pg *pg, const struct jrn_table *table,
    struct table_facts *facts, struct jrn_error *err);
int pg_scan(struct snapshot *snapshot, const struct scan *scan, db_row_fn *take,
    void *context, struct jrn_error *err);

/* Makes sure that pg is the journal's source, begins a REPEATABLE READ
 * transaction on it, and fills in the cut with memory from the arena. */
int pg_snapshot_tie(struct pg *pg, const struct jrn_header *journal,
    struct jrn_arena *arena, struct jrn_cut *cut, struct jrn_error *err);

#endif
