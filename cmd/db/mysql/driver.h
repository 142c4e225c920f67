/* What the files of the MySQL and MariaDB driver share.  Its own names begin
 * with my_, since the client library has mysql_.
 *
 * Every wait of the client library, in any call on `conn`, goes through wait.c.
 * It gives up once stop_requested(), or when the server is silent and answers
 * no new connection either.  The connection is then lost, and my_fail() says
 * why.
 *
 * A session is pinned: utf8mb4, time_zone +00:00, REPEATABLE READ, autocommit,
 * a strict sql_mode with backslash escapes, no bound on a statement's time or
 * on idleness, and lock_wait_timeout = 10.  Its database is the URL's, and no
 * other is read. */
#ifndef DB_MYSQL_DRIVER_H
#define DB_MYSQL_DRIVER_H

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "db/db.h"

#define MY_MAX_NAME 64 /* characters */
/* The keys of notes.  A column that SELECT * leaves out, by name: */
#define MY_NOTE_INVISIBLE "invisible"
/* The storage engine, unless that is InnoDB: */
#define MY_NOTE_ENGINE "storage-engine"
/* "yes" for MariaDB's system versioning.  Implicit period columns are not in
 * the definition, and only current rows are read. */
#define MY_NOTE_VERSIONED "system-versioned"

#define MY_BEGIN_SNAPSHOT                                                      \
	"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
#define MY_PRIMARY_FLAGS                                                       \
	(JRN_INDEX_PRIMARY | JRN_INDEX_UNIQUE | JRN_INDEX_CONSTRAINT)

enum my_flavour { MY_MYSQL, MY_MARIADB };

/* Why a wait was given up. */
enum my_loss { MY_NOT_LOST, MY_STOPPED, MY_SILENT };

struct my {
	struct db db;
	MYSQL *conn;
	enum db_role role;
	enum my_flavour flavour;
	unsigned long version; /* 80403, 101119 */
	const char *database;  /* as the server spells it */
	unsigned int failure;  /* the last ER_ or CR_ number */
	/* The rest is for connect.c, wait.c and the target's files. */
	struct jrn_arena arena;
	const struct my_url *url; /* may hold a password */
	unsigned long thread;     /* the server's number for the connection */
	/* See my_identify(); all 0 until then. */
	unsigned long long session, server_mark, client_mark;
	int socket;
	enum my_loss loss;
	struct my *next;        /* among the open connections */
	struct my_queue *queue; /* a target's queued writes; otherwise NULL */
	struct log_tie *tie; /* of an open snapshot to a log; otherwise NULL */
};

static inline struct my *
my_of(struct db *db)
{
	return (struct my *)db;
}

static inline bool
my_is_mariadb(const struct my *my)
{
	return my->flavour == MY_MARIADB;
}

extern const struct db_engine mysql_engine;
extern const struct dialect mysql_dialect;
extern const struct holds mysql_holds;
extern const struct capture_ops mysql_log_ops;
extern const struct capture_ops mysql_trigger_ops;
extern const struct read_ops mysql_read_ops;
extern const struct write_ops mysql_write_ops;
extern const struct schema_ops mysql_schema_ops;

/* Connecting: connect.c */

/* Opens another connection, as a source, to the database of `like`. */
int my_open(struct my **my, const struct my *like, struct jrn_error *err);
/* NULL is allowed. */
void my_close(struct my *my);

/* Statements: query.c.  Values go into the SQL by my_literal(), or by the `?`
 * of the calls that take parameters, which are text, or NULL for SQL's null.
 * With no parameters the SQL is sent as it is.  A string is one statement. */

/* Runs a statement and drops its rows. */
int my_exec(struct my *my, const char *sql, struct jrn_error *err);
/* The same for text that was built, after checking the buffer. */
int my_exec_buf(
    struct my *my, const struct jrn_buf *sql, struct jrn_error *err);
/* Holds the whole result, which leaves the connection free.  Unless `result` is
 * NULL, the caller calls mysql_free_result() on *result, which is NULL after a
 * failure and for a statement that has no rows to give. */
int my_query(struct my *my, const char *sql, const char *const *params,
    size_t count, MYSQL_RES **result, struct jrn_error *err);
/* Appends the first value of the first row; JRN_END if none, or if null. */
int my_query_text(struct my *my, const char *sql, const char *const *params,
    size_t count, struct jrn_buf *out, struct jrn_error *err);
/* The same for a whole number that is not negative. */
int my_query_number(struct my *my, const char *sql, const char *const *params,
    size_t count, uint64_t *number, struct jrn_error *err);
/* Runs a statement that must run even after a failure, which stays in *err. */
int my_finally(struct my *my, const char *sql, int rc, struct jrn_error *err);
/* Takes a reader's lock on a table, behind any migration that waits for it. */
int my_touch_table(struct my *my, const char *table, struct jrn_error *err);
/* Lends `take` one row at a time, each value JRN_TEXT (any bytes, with a NUL
 * after them) or JRN_NULL.  `take` cannot use my.  A negative result from it
 * cancels the statement, and is returned. */
int my_stream(struct my *my, const char *sql, const char *const *params,
    size_t count, db_row_fn *take, void *context, struct jrn_error *err);

/* Appends the SQL with a literal in place of each ?. */
void my_bind(struct jrn_buf *out, const char *sql, const char *const *params,
    size_t count);

/* Errors: error.c */

/* Fills *err and my->failure from the connection's last failure, and returns
 * the code that db/db.h gives that kind of failure. */
int my_fail(struct my *my, struct jrn_error *err);
/* Whether that failure was that a table is no longer as it was read. */
bool my_met_a_migration(const struct my *my);
/* Whether that failure was a write to a server that takes none. */
bool my_is_read_only(const struct my *my);

/* Quoting: dialect.c */

/* Whether a table, a column or an index can have that name. */
bool my_is_name(const char *name);
void my_name(struct jrn_buf *sql, const char *name);
void my_literal(struct jrn_buf *sql, const char *text);
void my_text(struct jrn_buf *sql, const char *text, size_t len);
/* Any bytes, as a binary string. */
void my_binary(struct jrn_buf *sql, const void *bytes, size_t len);

/* Types: types.c */

/* Gives the column its logical type, size, scale and labels, and the flags
 * UNSIGNED, FIXED, CASE_BLIND and NORMALISED, from column->native and
 * column->collation.  `native` is as information_schema's COLUMN_TYPE, with or
 * without an integer's width: "int(10) unsigned", "enum('a','it''s')", and
 * "json" on MariaDB too.  `collation` is "" for all but text, enums and sets.
 *
 * TIMESTAMP is an INSTANT, DATETIME a TIMESTAMP, YEAR an unsigned INT of two
 * bytes, MariaDB's UUID a UUID, and its INET4 and INET6 OTHER.  TINYTEXT to
 * LONGTEXT have size 0, since their bounds are in bytes. */
int my_type_describe(struct jrn_column *column, enum my_flavour flavour,
    struct jrn_arena *arena, struct jrn_error *err);

/* Values: value.c */

/* Appends the expression whose text my_decode() reads exactly: the column,
 * after `prefix` ("", "NEW."), converted where its own text would not do, as
 * for FLOAT, BIT and ZEROFILL.  It is exact as a column of a result.  Where SQL
 * makes it text, as concat() does, MySQL cuts a double to 22 characters, but
 * not in json_array(). */
void my_select(
    struct jrn_buf *sql, const char *prefix, const struct jrn_column *column);
/* Reads that text, which need not end in a NUL.  *value borrows from it, or
 * from the arena, which the caller resets after each row.
 *
 * Every feed must agree with it: a FLOAT is widened to a double; a DECIMAL has
 * all the digits of its scale; BITS has `size` digits; CHAR has no trailing
 * spaces, and BINARY has its trailing zeros; a zero TIMESTAMP is
 * "0000-00-00 00:00:00+00"; an enum's value 0 is "". */
int my_decode(const struct jrn_column *column, const char *text, size_t len,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err);

/* Appends the literal of a value in the column's encoding.  Whatever the value,
 * that is one literal. */
void my_value(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value);

/* Definitions: catalog.c.  The schema is the database, the id is my_table_id(),
 * and a column's id is its position, from 1.  The key is the primary key, or
 * else the first unique index on whole NOT NULL columns. */

struct my_definition {
	struct jrn_table table;     /* its stamp is 0 until it is copied */
	struct jrn_column *columns; /* table.columns, for changing */
	bool transactional;
};

uint64_t my_table_id(const char *name);
/* Sets the key from the indexes. */
void my_choose_key(struct jrn_table *table);
/* Reads one definition, of ours or a user's, into memory from the arena;
 * JRN_END if that is no table. */
int my_definition_read(struct my *my, const char *name,
    struct my_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err);
/* The names of the database's tables, ours too, one a row. */
int my_table_names(struct my *my, MYSQL_RES **names, struct jrn_error *err);

typedef int my_definition_fn(
    void *context, struct my_definition *definition, struct jrn_error *err);
/* Lends `take`, which may use my, the definition of each user's table. */
int my_definitions(struct my *my, my_definition_fn *take, void *context,
    struct jrn_error *err);

/* Partitions: log_table.c and ddl_partition.c */

/* Adds the notes on them to a definition from the catalog. */
int my_note_partitions(struct my *my, struct jrn_table *table,
    struct jrn_arena *arena, struct jrn_error *err);
/* As db_engine.first_member. */
int my_first_member(const struct jrn_table *table, struct jrn_member *member,
    struct jrn_arena *arena, struct jrn_error *err);

#endif
