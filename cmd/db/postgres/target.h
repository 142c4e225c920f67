/* What the files that write to a PostgreSQL target share.
 *
 * A target's connection is in one of three states: a pipeline has writes under
 * way, a COPY has rows under way, or it is settled and takes any statement.
 *
 * It keeps the role's own search_path, which the user's SQL and the operators
 * of extensions need.  Our work on the catalog runs between pg_enter() and
 * pg_leave(), where the path is pinned. */
#ifndef DB_POSTGRES_TARGET_H
#define DB_POSTGRES_TARGET_H

#include "db/postgres/postgres.h"
#include "db/row_set.h"
#include "db/schema.h"

/* So much is gathered before it is sent. */
#define PG_SEND_BYTES ((size_t)64 << 10)

#define PG_GRANT_REPLICA "GRANT SET ON PARAMETER session_replication_role TO "

/* Starts zeroed. */
struct pg_statement {
	struct pg_queue *queue;
	uint64_t epoch; /* it exists on the server while this is the queue's */
	char name[32];
};

/* One execution of a prepared statement.  The arrays are libpq's. */
struct pg_call {
	int count;
	const char **values;
	int *lengths;
	int *formats;
	size_t bytes; /* of all the values */
};

enum pg_expect {
	PG_EXPECT_NOTHING, /* not a write: its count is not kept */
	PG_EXPECT_ANY,
	PG_EXPECT_ONE, /* of a row's change */
	PG_EXPECT_SET, /* `rows` */
	PG_EXPECT_OWN  /* one row of our own tables */
};

/* A statement whose result is still to come. */
struct pg_pending {
	enum pg_expect expect;
	enum write_op op;
	uint64_t tag;
	uint64_t rows;
};

struct pg_table {
	struct target_table table;
	struct jrn_arena arena; /* holds the arrays below */
	struct pg_attribute *attributes;
	bool has_always_identity;
	bool key_lacks_equality;
	bool needs_text; /* in a COPY */
	struct write_cache statements;
	/* Room for one write: two images, and a parameter for each value. */
	struct jrn_value *set;
	struct pg_call call;
	Oid *types;
	size_t room; /* in parameters */
};

struct pg_copy {
	bool active;
	bool is_binary;
	const struct pg_table *table; /* NULL once that is closed */
	struct jrn_buf relation;      /* as the server's errors name it */
	struct jrn_buf lines;
	uint64_t rows;
	uint64_t first_tag;
	uint64_t tags_in_step; /* how many rows have consecutive tags */
};

#define PG_PENDING 4096
#define PG_OWN_STATEMENTS 32

struct pg_own_statement {
	struct jrn_buf sql;
	struct pg_statement statement;
};

struct pg_queue {
	struct pg_pending pending[PG_PENDING]; /* a ring */
	size_t oldest;
	size_t count;
	size_t unsent; /* bytes */
	uint64_t last_rows;
	bool failed; /* so the transaction must not commit */
	uint64_t epoch;
	uint64_t statements_made;
	size_t orphans;       /* on the server, and of no more use */
	struct jrn_buf texts; /* of one write's parameters */
	struct pg_copy copy;
	struct pg_own_statement own[PG_OWN_STATEMENTS];
	size_t next_own;
	bool knows_temporary; /* whether the role may make temporary tables */
	bool may_temporary;
};

/* The pipeline: queue.c.  After a failure the connection is settled. */

int pg_queue_open(struct pg *pg, struct jrn_error *err);
/* NULL is allowed. */
void pg_queue_close(struct pg_queue *queue);
/* Queues one statement that has no parameters. */
int pg_queue_sql(struct pg *pg, const char *sql, struct jrn_error *err);
int pg_queue_counted(struct pg *pg, const char *sql, struct pg_pending pending,
    struct jrn_error *err);
bool pg_is_prepared(const struct pg *pg, const struct pg_statement *statement);
/* With no types, the server infers them. */
int pg_queue_prepare(struct pg *pg, struct pg_statement *statement,
    const struct jrn_buf *sql, const Oid *types, int count, uint64_t tag,
    struct jrn_error *err);
int pg_queue_call(struct pg *pg, const struct pg_statement *statement,
    const struct pg_call *call, struct pg_pending pending,
    struct jrn_error *err);
/* Leaves it to be dropped from the server, with others. */
void pg_statement_forget(struct pg_statement *statement);
/* Waits for all that is under way. */
int pg_settle(struct pg *pg, struct jrn_error *err);
/* Refuses a row without sending it, and returns err->code.  An earlier write's
 * failure takes the place of *err. */
int pg_refuse(struct pg *pg, uint64_t tag, struct jrn_error *err);
/* How many rows a result's command changed. */
uint64_t pg_changed_rows(PGresult *result);

/* Bulk loads: copy.c */

int pg_load(struct target_table *table, const struct jrn_value *row,
    uint64_t tag, struct jrn_error *err);
/* Ends any COPY, as a failure if `abandon`. */
int pg_copy_end(struct pg *pg, bool abandon, struct jrn_error *err);

/* Rows: row.c */

int pg_write(struct target_table *table, const struct row_write *write,
    struct jrn_error *err);
void pg_write_cache_release(struct pg_table *table);

/* Searches: search.c */

int pg_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err);

/* Sets: set.c */

int pg_write_set(struct target_table *table, const struct row_set *set,
    struct jrn_error *err);

/* Tables: table.c */

/* Settles, pins search_path, and begins a transaction if none is open. */
int pg_enter(struct pg *pg, bool *began, struct jrn_error *err);
/* Undoes pg_enter(), whether or not that succeeded, and returns rc. */
int pg_leave(struct pg *pg, bool began, int rc, struct jrn_error *err);
/* Between those two.  JRN_END if there is no such table. */
int pg_find_table(struct pg *pg, const char *schema, const char *name,
    struct pg_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err);
/* Between those two.  Runs a statement that the server may well refuse, and
 * then returns JRN_END, with *err filled and the transaction unharmed.  Unless
 * `keep`, its success is undone too. */
int pg_attempt(
    struct pg *pg, const struct jrn_buf *sql, bool keep, struct jrn_error *err);

int pg_table_open(struct db *db, const char *schema, const char *name,
    struct target_table **table, struct jrn_error *err);
void pg_table_close(struct target_table *table);
int pg_table_is_empty(
    struct target_table *table, bool *empty, struct jrn_error *err);
int pg_table_clear(struct target_table *table, struct jrn_error *err);

/* Structure: create.c, alter.c and indexes.c
 * Users' types: usertypes.c, labels.c and typechange.c */

int pg_create(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);
int pg_add_indexes(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);
int pg_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err);
/* Empties the buffer first. */
void pg_begin_alter(struct jrn_buf *sql, const char *schema, const char *name,
    const char *verb);
int pg_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err);
int pg_add_labels(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);
/* Appends a column's whole definition. */
int pg_add_column(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const struct jrn_column *column,
    struct jrn_error *err);
/* Appends only its type and collation. */
int pg_add_column_type(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const struct jrn_column *column,
    struct jrn_error *err);
bool pg_is_native(const struct jrn_table *table);
/* Refuses a name that the server would cut. */
int pg_check_name(const char *kind, const char *name, struct jrn_error *err);
int pg_make_schema(struct pg *pg, const char *schema, struct jrn_error *err);
int pg_change_types(
    struct db *db, const struct type_change *change, struct jrn_error *err);
int pg_rename_types(
    struct db *db, const struct type_change *change, struct jrn_error *err);
int pg_check_type(const struct jrn_table *source, const struct jrn_column *from,
    const struct jrn_table *shape, const struct jrn_column *to,
    struct jrn_error *err);
/* Makes those of the types and collations in a table's notes that are missing.
 */
int pg_make_types(
    struct pg *pg, const struct jrn_table *table, struct jrn_error *err);
/* Appends SQL from a table's definition, if it is a mere fragment.  The types
 * of its notes move from the source's default schema to the target's. */
int pg_add_fragment(struct jrn_buf *sql, const struct pg *pg,
    const struct jrn_table *table, const char *fragment, struct jrn_error *err);
/* The same for what must be nothing but a type that the target has. */
int pg_add_type(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const char *type, struct jrn_error *err);
/* Likewise, for a collation. */
int pg_add_collation(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const char *collation,
    struct jrn_error *err);

/* Finishing, for schema.c: sequences.c */

int pg_sequence_of(struct db *db, const struct jrn_table *shape, uint32_t at,
    struct sequence *sequence, struct jrn_arena *arena, struct jrn_error *err);
int pg_free_sequences(
    struct db *db, sequence_fn *take, void *context, struct jrn_error *err);
int pg_set_sequence(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct sequence *sequence, struct jrn_error *err);

#endif
