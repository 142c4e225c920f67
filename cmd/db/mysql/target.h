/* What the files that write to a MySQL target share.
 *
 * Writes are gathered as text, many statements to a batch.  One batch is with
 * the server while the next is gathered, and no batch is sent after a failure.
 * Once my_settle() has returned, the connection takes any statement.
 *
 * A transaction is a time with autocommit off.  So when DDL commits one, the
 * next statement begins another. */
#ifndef DB_MYSQL_TARGET_H
#define DB_MYSQL_TARGET_H

#include "db/mysql/types.h"
#include "db/sql.h"

#define MY_BATCH_STATEMENTS 2048

enum my_expect {
	MY_EXPECT_NOTHING, /* not a write: its count is not kept */
	MY_EXPECT_ANY,
	MY_EXPECT_ROWS, /* of rows' changes */
	MY_EXPECT_SET,  /* of a set of them */
	MY_EXPECT_OWN   /* one row of our own tables */
};

/* A statement whose result is still to come. */
struct my_pending {
	enum my_expect expect;
	enum write_op op;
	uint64_t rows;
	uint64_t tag; /* of its first row */
};

struct my_batch {
	struct my_pending pending[MY_BATCH_STATEMENTS];
	size_t count;
};

struct my_table {
	struct target_table table;
	struct my_type *types; /* one for each column */
	struct write_cache templates;
	struct my_parameter *parameters; /* room for those of one write */
	uint32_t input_room; /* in that, for the inputs of formulas */
};

struct my_parameter {
	const struct jrn_column *column;
	const struct jrn_value *value;
};

/* The rows of one LOAD DATA. */
struct my_bulk {
	const struct my_table *table; /* NULL once that is closed */
	struct jrn_buf sql;
	struct jrn_buf lines;
	size_t served; /* bytes of them */
	bool offered;  /* whether the server may ask for them */
	uint64_t rows;
	uint64_t first_tag;
};

struct my_queue {
	struct jrn_buf sql;       /* of the batch being gathered */
	struct jrn_buf statement; /* room for writing one */
	struct my_batch batches[2];
	struct my_batch *gathering;
	struct my_batch *sent;
	/* The template of the INSERT that `sql` ends with, or NULL. */
	const char *open_insert;
	struct my_bulk bulk;
	uint64_t last_rows;
	size_t largest_statement; /* by max_allowed_packet */
	bool takes_files;         /* local_infile */
	bool lacks_temporary;     /* the right to make such tables */
	bool in_transaction;
	bool failed; /* so the transaction must not commit */
};

/* The session: write.c */

int my_set_up_target(struct my *my, struct jrn_error *err);

/* Batches: queue.c.  After a failure the connection is settled. */

/* Before connecting. */
int my_queue_open(struct my *my, struct jrn_error *err);
/* NULL is allowed. */
void my_queue_close(struct my_queue *queue);
/* Queues queue->statement.  If that is an INSERT of one row, `insert` is its
 * template and `row_at` where its values begin; otherwise NULL and 0. */
int my_queue_add(struct my *my, struct my_pending pending, const char *insert,
    size_t row_at, struct jrn_error *err);
int my_queue_sql(struct my *my, const char *sql, struct jrn_error *err);
/* Waits for all that is under way. */
int my_settle(struct my *my, struct jrn_error *err);
/* Forgets what is not sent, and waits for the rest. */
void my_queue_abandon(struct my *my);
/* Notes that the write with that tag failed, and returns err->code. */
int my_queue_fail(struct my *my, uint64_t tag, const struct jrn_error *err);
/* Refuses a row without sending it, and returns err->code.  An earlier write's
 * failure takes the place of *err. */
int my_refuse(struct my *my, uint64_t tag, struct jrn_error *err);

/* Bulk loads: load.c */

/* Lets the server read our lines, and never a file. */
void my_bulk_open(MYSQL *conn, struct my_bulk *bulk);
int my_load(struct target_table *table, const struct jrn_value *row,
    uint64_t tag, struct jrn_error *err);
/* Loads the lines so far, on a connection that has nothing else under way. */
int my_bulk_end(struct my *my, struct jrn_error *err);

/* Rows: row.c and limits.c */

int my_write(struct target_table *table, const struct row_write *write,
    struct jrn_error *err);
int my_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err);
/* Refuses a value that fits the logical type and not the column itself, where
 * the server might alter it without a word. */
int my_check_row(const struct my_table *table, const struct jrn_value *row,
    struct jrn_error *err);

/* Sets: set.c */

int my_write_set(struct target_table *table, const struct row_set *set,
    struct jrn_error *err);

/* Tables: table.c */

int my_table_open(struct db *db, const char *schema, const char *name,
    struct target_table **table, struct jrn_error *err);
/* Frees its templates.  What is queued for it is text, and stays. */
void my_table_forget(struct my_table *table);
void my_table_close(struct target_table *table);
int my_table_is_empty(
    struct target_table *table, bool *empty, struct jrn_error *err);
int my_table_clear(struct target_table *table, struct jrn_error *err);

/* Structure: column.c, create.c, alter.c and indexes.c */

/* An index's key has so many bytes at most. */
#define MY_KEY_BYTES 3072U

/* What create() can give up, when the server refuses a table. */
enum my_concession {
	MY_NO_FORMULAS = 1 << 0, /* generated columns become plain ones */
	MY_LONG_TEXTS = 1 << 1   /* text outside keys is kept off the row */
};

bool my_is_native(const struct jrn_table *table);
/* Whether SQL from a definition is a mere fragment by this server's rules for
 * quotes and comments, and cannot have been garbled by the source's catalog. */
bool my_is_fragment(const char *text);
/* Whether a source's generated column would get the same values here. */
bool my_carries_formula(
    const struct jrn_table *table, const struct jrn_column *column);
/* The most bytes that a whole value takes in an index; UINT32_MAX if unbounded.
 */
uint32_t my_key_bytes(const struct jrn_column *column);
/* Appends the type and the collation for one of the table's columns. */
int my_add_type(struct jrn_buf *sql, struct my *my,
    const struct jrn_table *table, uint32_t at, unsigned concessions,
    struct jrn_error *err);
/* The name by which both MySQL and MariaDB know a type that has one. */
const char *my_common_name(const struct my_type *type);
int my_create(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);
/* Appends an index's whole columns in brackets, or its own text for them. */
void my_add_key_parts(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index);
/* Appends what a column that is defined anew would lose: its default, or if it
 * still `counts`, AUTO_INCREMENT. */
void my_keep_options(
    struct jrn_buf *sql, const struct jrn_column *old, bool counts);
int my_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err);
int my_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err);
int my_add_indexes(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);

#endif
