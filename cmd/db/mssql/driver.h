/* What the files of the SQL Server driver share.  Its own names begin with ms_.
 * Only the files of link.h call db-lib.
 *
 * Every wait gives up once stop_requested(), or when the server is silent and
 * answers no new connection either.
 *
 * A session is pinned: the ANSI settings that indexes on computed columns need,
 * QUOTED_IDENTIFIER, us_english, READ COMMITTED, no bound on TEXTSIZE, and
 * MS_BE_PATIENT.  XACT_ABORT and NOCOUNT are off.  Its database is the
 * URL's, and no other is read. */
#ifndef DB_MSSQL_DRIVER_H
#define DB_MSSQL_DRIVER_H

#include "db/db.h"

#define MS_MAX_NAME 128 /* UTF-16 units */
/* Of the 2,100 that a request can have, its procedure takes the others. */
#define MS_MAX_PARAMS 2097
#define MS_MAX_VALUES_ROWS 1000

/* The CONTEXT_INFO of a target's sessions, for our triggers: "jrn-apply". */
#define MS_APPLYING "0x6A726E2D6170706C79"

#define MS_BE_PATIENT "SET LOCK_TIMEOUT 10000"
#define MS_ALLOW_SNAPSHOTS                                                     \
	"Run ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON."

enum ms_flavour { MS_MICROSOFT, MS_BABELFISH };

struct ms {
	struct db db;
	enum db_role role;
	enum ms_flavour flavour;
	const char *database; /* as the server spells it */
	int32_t failure;      /* the server's number for the last error, or 0 */
	uint32_t width;       /* of the row that ms_run() is lending */
	struct jrn_arena arena; /* lasts as long as the connection */
	struct ms_link *link;
	const struct ms_code_page *code_pages; /* in the arena: see types.h */
	struct ms_target *target; /* belongs to the target's files; or NULL */
};

static inline struct ms *
ms_of(struct db *db)
{
	return (struct ms *)db;
}

static inline bool
ms_is_babelfish(const struct ms *ms)
{
	return ms->flavour == MS_BABELFISH;
}

extern const struct db_engine mssql_engine;
extern const struct dialect mssql_dialect;
extern const struct holds mssql_holds;
extern const struct capture_ops mssql_log_ops;
extern const struct capture_ops mssql_trigger_ops;
extern const struct read_ops mssql_read_ops;
extern const struct write_ops mssql_write_ops;
extern const struct schema_ops mssql_schema_ops;

/* Connecting: connect.c */

/* Opens another connection, as a source, to the database of `like`. */
int ms_open(struct ms **ms, const struct ms *like, struct jrn_error *err);
/* NULL is allowed. */
void ms_close(struct ms *ms);

/* Requests: request.c, query.c.  A request is a batch of any number of
 * statements, whose parameters are @p1, @p2 and so on.  With none it runs in
 * the session's own scope, as SET, BEGIN TRANSACTION and #tables need; with
 * some, in a scope of its own.  The first error is returned, with the code that
 * db/db.h gives its kind, but the server may have gone on to later statements.
 */

/* A parameter's type: nvarchar, varbinary, bigint or float. */
enum ms_bind { MS_TEXT, MS_BYTES, MS_INT, MS_FLOAT };

/* The value is of that kind, or JRN_NULL.  Text is valid UTF-8. */
struct ms_param {
	enum ms_bind bind;
	struct jrn_value value;
};

/* NULL gives SQL's null. */
struct ms_param ms_text(const char *text);
struct ms_param ms_bytes(const void *bytes, size_t len);
struct ms_param ms_int(int64_t number);

struct ms_request {
	const char *sql;
	const struct ms_param *params;
	size_t param_count;
	/* The server is to keep it prepared, for later ones of the same text.
	 */
	bool repeats;
};

/* Lends `take`, which may be NULL and cannot use ms, each row of each result.
 * Integers and bits come as JRN_INT, floats as JRN_FLOAT, binaries as JRN_BYTES
 * and all else as JRN_TEXT, which is exact only for texts and decimals.  A
 * negative result from `take` cancels the request, and is returned. */
int ms_run(struct ms *ms, const struct ms_request *request, db_row_fn *take,
    void *context, struct jrn_error *err);
/* Runs a batch and drops its rows. */
int ms_exec(struct ms *ms, const char *sql, struct jrn_error *err);
/* The same for text that was built, after checking the buffer. */
int ms_exec_buf(
    struct ms *ms, const struct jrn_buf *sql, struct jrn_error *err);

/* A whole result, in an arena.  A NUL follows each text. */
struct ms_rows {
	const struct jrn_value **at;
	size_t count;
};

int ms_query(struct ms *ms, const struct ms_request *request,
    struct ms_rows *rows, struct jrn_arena *arena, struct jrn_error *err);
/* The first value of the first row, a whole number; JRN_END if none, or null.
 */
int ms_query_int(struct ms *ms, const struct ms_request *request,
    int64_t *number, struct jrn_error *err);
/* Ends a transaction as rc says: commits, or rolls back and returns rc. */
int ms_finish(struct ms *ms, int rc, struct jrn_error *err);

/* Quoting: dialect.c */

/* Whether a schema, a table, a column or an index can have that name. */
bool ms_is_name(const struct ms *ms, const char *name);
void ms_name(struct jrn_buf *sql, const char *name);
/* [schema].[name] */
void ms_table(struct jrn_buf *sql, const char *schema, const char *name);
/* N'...' */
void ms_literal(struct jrn_buf *sql, const char *text);

/* A client reads a script by lines, and sqlcmd puts in variables, whatever the
 * quotes.  In script.c. */
bool ms_could_leave_script(const char *name);

/* Values: value.c */

/* Appends the expression that ms_decode() reads exactly: the column, after
 * `prefix` ("", "i."), converted where ms_run() would not give it whole. */
void ms_select(
    struct jrn_buf *sql, const char *prefix, const struct jrn_column *column);
/* Turns what ms_run() gave for it into the column's encoding, with which every
 * feed and scan agrees.  *value borrows from *raw, or from the arena. */
int ms_decode(const struct jrn_column *column, const struct jrn_value *raw,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err);
/* The parameter for a value in the column's encoding, for the marker that
 * mssql_dialect.parameter() writes.  JRN_EDATA if the server would alter it.
 * *param borrows from *value, or from the arena. */
int ms_encode(const struct ms *ms, const struct jrn_column *column,
    const struct jrn_value *value, struct ms_param *param,
    struct jrn_arena *arena, struct jrn_error *err);

/* Definitions: catalog.c.  A table's id is its object_id, as 32 bits without a
 * sign, and a column's is its column_id.  The key is the primary key, or else
 * the first plain unique index on NOT NULL columns. */

/* The object_id that a table's id stands for. */
static inline int32_t
ms_object_id(uint64_t table_id)
{
	return (int32_t)(uint32_t)table_id;
}

/* Reads one definition, of ours or a user's, for jrn_table_free(); JRN_END if
 * that is no table.  A schema of "" is the default one. */
int ms_definition_read(struct ms *ms, const char *schema, const char *name,
    struct jrn_table **table, struct jrn_error *err);
/* Puts each user's table in the catalog, by a few queries in all. */
int ms_definitions(
    struct ms *ms, struct jrn_catalog *tables, struct jrn_error *err);

#endif
