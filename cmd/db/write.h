/* A target: statements and bulk loads, with no policy.
 *
 * Writes may be queued.  A queued write's failure is returned by whichever
 * later call finds it, by flush() or commit() at the latest, and db->failed_tag
 * then says where.  After any failure the caller rolls back. */
#ifndef DB_WRITE_H
#define DB_WRITE_H

#include "db/db.h"

struct findings;

/* The first member of each driver's open table. */
struct target_table {
	struct db *db;
	struct jrn_table *shape; /* as the target's own catalog has it */
	struct net_table *net;   /* belongs to apply/net.c; starts NULL */
};

enum write_op {
	WRITE_INSERT,
	WRITE_UPDATE,
	WRITE_DELETE,
	/* Deletes the rows that are at least `set` and below `match`. */
	WRITE_DELETE_RANGE
};

/* A column that the target works out, by a user's SQL over named inputs. */
struct formula {
	uint32_t column;
	const char *sql;
	uint32_t first_input;
	uint32_t input_count;
};

/* All of a table's.  An input is a source's column, with its value as the
 * source gave it; its `native` is "" unless the engine is the same. */
struct formulas {
	const struct formula *at;
	uint32_t count;
	const struct jrn_column *inputs;
	const struct jrn_value *values;
	uint32_t input_count;
};

/* Both images have one value for each column of the shape, already fitted to it
 * (db/fit.h).  A column that is JRN_UNCHANGED or JRN_ABSENT takes no part. */
struct row_write {
	enum write_op op;
	const struct jrn_value *set;   /* insert, update: at least one value */
	const struct jrn_value *match; /* update, delete */
	/* Touch at most one row, whose values are the very same as `match`, not
	 * merely equal by a collation or as 1.0 is to 1.00.  Otherwise `match`
	 * is a key, compared so that an index serves.  NULL matches NULL. */
	bool by_image;
	/* Whether it may match any number of rows.  Otherwise, any count but
	 * one is JRN_EDATA.  A row that is set to what it held still counts. */
	bool any_count;
	uint64_t tag;
	/* Insert, update: NULL, or more columns to set; always the same. */
	const struct formulas *formulas;
	/* Range: NULL, or for each column whether it must equal its bounds. */
	const bool *exact;
};

/* Updates or deletes of many rows, each with another key.  Every row has a
 * value for each column, and in an update all of them give the same ones. */
struct row_set {
	enum write_op op;
	struct jrn_columns key; /* unique in the target, and never NULL */
	const struct jrn_value *const *rows;
	size_t count;
	uint64_t must_match; /* any other count of rows is JRN_EDATA */
	uint64_t tag;
};

/* Up to `limit` of the rows that `match` finds, as a key of a write would. */
struct row_search {
	const struct jrn_value *match;
	struct jrn_columns columns; /* to be read: at least one */
	uint32_t limit;
	bool by_image; /* compares as such a write does instead */
};

/* A statement on our own tables, which have only the dialect's name_type and
 * text_type.  Each ? stands for one parameter; the SQL has no other ?. */
struct statement {
	const char *sql;
	const char *const *params;
	size_t param_count;
	bool one_row; /* any other count of changed rows is JRN_EAGAIN */
};

/* What becomes of one column.  `column` is how it is to be: its name and NOT
 * NULL always count, and its type only if it is added or retyped. */
struct column_change {
	int32_t at; /* in the shape; -1 adds it, without NOT NULL */
	bool drop;
	bool retype;
	struct jrn_column column;
};

struct alteration {
	const struct jrn_table *shape; /* the table as it is */
	/* Gives the added and retyped columns their engine and notes. */
	const struct jrn_table *goal;
	/* All at once, so that two columns can swap names.  Those that the
	 * shape has come in its order. */
	const struct column_change *changes;
	uint32_t change_count;
	struct jrn_columns lost_indexes; /* positions in shape->indexes */
	bool is_empty;                   /* so no value needs converting */
};

/* What the change does to a column that stays. */
bool change_renames(
    const struct alteration *alteration, const struct column_change *change);
bool change_flips_null(
    const struct alteration *alteration, const struct column_change *change);

/* Two definitions of a source's table, between which the types that its columns
 * share with other tables may have changed, and what may be done about that. */
struct type_change {
	const struct jrn_table *was;
	const struct jrn_table *now;
	bool loosens; /* lift a constraint that the source lifted */
	bool alters;  /* add and rename fields */
	bool drops;   /* drop fields */
};

struct write_ops {
	/* What the target still needs, for --check.  Changes nothing. */
	int (*check)(
	    struct db *db, struct findings *findings, struct jrn_error *err);
	/* Takes a named lock until the connection closes or its process dies.
	 * JRN_END if another still holds it after two seconds. */
	int (*lock)(struct db *db, const char *name, struct jrn_error *err);

	int (*begin)(struct db *db, struct jrn_error *err);
	/* Commits only if every queued write succeeded. */
	int (*commit)(struct db *db, struct jrn_error *err);
	/* Outside a transaction: waits until every commit is on disk.  NULL if
	 * commit() always does, whatever db->hurries says. */
	int (*sync)(struct db *db, struct jrn_error *err);
	/* Also abandons a bulk load.  Harmless outside a transaction. */
	int (*rollback)(struct db *db, struct jrn_error *err);
	/* Waits for the queue.  *rows, unless NULL, is how many rows the last
	 * write or statement matched. */
	int (*flush)(struct db *db, uint64_t *rows, struct jrn_error *err);
	/* Queues a statement that returns nothing, prepared once for its text.
	 */
	int (*run)(struct db *db, const struct statement *statement,
	    struct jrn_error *err);
	/* Runs one statement at once, taking no parameters if it has none, so
	 * that any SQL will do.  Each value given to `take`, which may be NULL,
	 * is JRN_TEXT or JRN_NULL. */
	int (*query)(struct db *db, const struct statement *statement,
	    db_row_fn *take, void *context, struct jrn_error *err);

	/* Creates a table, its schema and the types it needs, from a definition
	 * of any engine that already has the target's schema and name.  It gets
	 * no default, foreign key or trigger, and only such indexes as cannot
	 * be added later.  A generated column stays one only within its engine.
	 * SQL from the definition is checked before it is run, but the type
	 * of a JRN_COL_DECLARED column is written as it is. */
	int (*create)(struct db *db, const struct jrn_table *table,
	    struct jrn_error *err);
	/* Adds those of the definition's indexes that the table lacks, the
	 * primary key first, under free names.  Warns of each that this engine
	 * cannot make.  A deferrable one never refuses a passing duplicate. */
	int (*add_indexes)(struct db *db, const struct jrn_table *table,
	    struct jrn_error *err);
	/* Changes a table, wholly or not at all, keeping what else it has.  A
	 * value that its new type cannot hold is JRN_EDATA. */
	int (*alter)(struct db *db, const struct alteration *alteration,
	    struct jrn_error *err);
	/* Reads only the schemas and names. */
	int (*rename)(struct db *db, const struct jrn_table *from,
	    const struct jrn_table *to, struct jrn_error *err);
	/* Gives the target's enum types the labels that the definition has, for
	 * use after the next commit.  JRN_END if none was missing.  NULL where
	 * labels belong to a column. */
	int (*add_labels)(struct db *db, const struct jrn_table *table,
	    struct jrn_error *err);
	/* JRN_EDATA if values need a change that is not allowed.  NULL where a
	 * type belongs to its column. */
	int (*change_types)(struct db *db, const struct type_change *change,
	    struct jrn_error *err);
	/* Only renames types.  NULL likewise. */
	int (*rename_types)(struct db *db, const struct type_change *change,
	    struct jrn_error *err);
	/* For a column from this engine: JRN_OK if the two types are built the
	 * same, JRN_EDATA if they share only their name, and otherwise JRN_END.
	 * NULL likewise. */
	int (*check_type)(const struct jrn_table *source,
	    const struct jrn_column *from, const struct jrn_table *shape,
	    const struct jrn_column *to, struct jrn_error *err);
	/* Returns JRN_END if there is no such table.  Refuses, with JRN_EUSAGE,
	 * one whose own triggers or cascades would act and cannot be turned
	 * off. The table outlives transactions, and is closed before db. */
	int (*open)(struct db *db, const char *schema, const char *name,
	    struct target_table **table, struct jrn_error *err);
	void (*close)(struct target_table *table);
	/* Makes the record number a column of the shape, unless one is that
	 * already, before any write.  NULL without dialect.has_numbers. */
	int (*show_numbers)(struct target_table *table, uint32_t *column,
	    struct jrn_error *err);
	int (*is_empty)(
	    struct target_table *table, bool *empty, struct jrn_error *err);
	/* Removes every row, within the transaction and unseen by readers until
	 * it commits. */
	int (*clear)(struct target_table *table, struct jrn_error *err);

	/* Queues one row's change.  The queue is bounded in bytes. */
	int (*write)(struct target_table *table, const struct row_write *write,
	    struct jrn_error *err);
	/* Gives `take`, which cannot use db, a value for each of the search's
	 * columns, in the encoding that a write takes. */
	int (*search)(struct target_table *table,
	    const struct row_search *search, db_row_fn *take, void *context,
	    struct jrn_error *err);
	/* Queues a set as one statement, or returns JRN_END if it cannot for
	 * this table.  NULL where a statement for each row is as fast. */
	int (*write_set)(struct target_table *table, const struct row_set *set,
	    struct jrn_error *err);
	/* Queues one row of the engine's fastest bulk load, which any other
	 * call on db ends.  `row` is as row_write.set, and leaves out the same
	 * columns as the row before it. */
	int (*load)(struct target_table *table, const struct jrn_value *row,
	    uint64_t tag, struct jrn_error *err);
};

#endif
