/* What the commands see of a database.  Each engine fills in one struct
 * db_engine; nothing above this file asks which engine it has.
 *
 * Every function returns JRN_OK or a negative code with *err filled:
 *   JRN_EAGAIN  unreachable, connection lost, lock or deadlock, disk full
 *   JRN_EUSAGE  wrong URL, password, privilege or server setting
 *   JRN_EDATA   the database refused a row, a value or a structure
 *   JRN_EGAP    the source no longer has what the journal needs next
 *   JRN_EINTR   stop_requested() came true during a wait
 * No message holds a password.  No call waits for ever on a silent peer. */
#ifndef DB_H
#define DB_H

#include "jrn.h"

struct capture_ops; /* db/capture.h */
struct read_ops;    /* db/read.h */
struct write_ops;   /* db/write.h */
struct schema_ops;  /* db/schema.h */
struct dialect;     /* db/sql.h */
struct holds;       /* db/fit.h */

enum db_role {
	DB_SOURCE,
	/* Made if missing, where that is a file.  Its own triggers and foreign
	 * keys are off if they can be, and its commits are durable. */
	DB_TARGET,
	/* The same, but a missing file is only imagined: nothing is made. */
	DB_TARGET_CHECK,
	/* Never made, and gets no rows: it refuses no table, and has snapshots.
	 */
	DB_TARGET_AS_IS,
	DB_TARGET_STATE /* a target opened only for our own tables; never made
	                 */
};

/* The first member of each driver's connection. */
struct db {
	const struct db_engine *engine;
	const char *label; /* names the database for people; no password */
	const char *default_schema;
	bool tables_ignore_case; /* on a target, "Item" and "item" are one */
	/* After JRN_EDATA from queued writes: no write with a lower tag is at
	 * fault.  0 when that is unknown. */
	uint64_t failed_tag;
	/* The next commit may show before it is on disk: see write_ops.sync. */
	bool hurries;
};

/* Receives one row, which it borrows.  A negative result ends the query and
 * is returned from it. */
typedef int db_row_fn(
    void *context, const struct jrn_value *row, struct jrn_error *err);

struct db_engine {
	const char *name;   /* as in jrn_table.engine */
	const char *title;  /* PostgreSQL */
	bool has_one_label; /* for a database, through whichever URL */
	int (*connect)(struct db **db, const char *url, enum db_role role,
	    struct jrn_error *err);
	/* Rolls back unfinished work. */
	void (*close)(struct db *db);
	const struct capture_ops *log; /* NULL when it has no log to read */
	const struct capture_ops *trigger;
	const struct read_ops *read;
	const struct write_ops *write;
	const struct schema_ops *schema;
	const struct dialect *dialect;
	const struct holds *holds;
	/* See db_first_member(); NULL if rows have a member_rank instead. */
	int (*first_member)(const struct jrn_table *table,
	    struct jrn_member *member, struct jrn_arena *arena,
	    struct jrn_error *err);
};

/* The bound of the first partition, on a column of integers or dates, where the
 * definition tells it exactly; otherwise JRN_BOUND_UNKNOWN.  A range is open
 * below, and holds NULL too. */
int db_first_member(const struct jrn_table *table, struct jrn_member *member,
    struct jrn_arena *arena, struct jrn_error *err);

/* Picks the engine by the URL's scheme, and connects. */
int db_connect(
    struct db **db, const char *url, enum db_role role, struct jrn_error *err);
/* NULL is allowed. */
void db_close(struct db *db);
/* JRN_EUSAGE if both are one database, however their URLs are spelled. */
int db_refuse_same(const struct db *source, const char *source_url,
    struct db *target, struct jrn_error *err);

/* Whether the table is one that we made: dd_journal, jrn_..., or in jrn. */
bool db_is_own_table(const char *schema, const char *name);

/* Where a target keeps its tasks, and their tables' states. */
#define DB_TASK_ROWS "jrn_txn_state"
#define DB_TABLE_ROWS "jrn_table_state"

bool db_is_task_table(const char *name);

#endif
