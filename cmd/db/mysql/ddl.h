/* What a logged statement does to the definitions of tables, and to their rows.
 *
 * It works from memory, on statements that the server has accepted.  Where it
 * cannot tell exactly what happened, it keeps the definition that it had and
 * marks it JRN_TABLE_STALE. */
#ifndef DB_MYSQL_DDL_H
#define DB_MYSQL_DDL_H

#include "db/mysql/driver.h"

/* More keys of notes, which following a statement needs. */
#define NOTE_COLLATION "collation"    /* of columns that name none */
#define NOTE_LAST_ID "last-column-id" /* if that column was dropped */
#define NOTE_ROW_END "row-end"        /* a visible end of a version's period */
#define NOTE_PARTITION_BY "partition-by" /* RANGE or LIST; otherwise none */
/* What it is partitioned by, if that is one bare column: */
#define NOTE_PARTITION_COLUMN "partition-column"
/* Followed by its name, in order.  The value is its bound, or its list. */
#define NOTE_PARTITION "partition:"

struct ddl_statement {
	const char *text; /* UTF-8 */
	size_t len;
	const char *database; /* the session's */
	uint64_t sql_mode;
	bool plain_timestamps; /* explicit_defaults_for_timestamp */
	/* It failed part way, or may have been about a temporary table. */
	bool is_doubtful;
};

struct ddl_charset {
	const char *collation; /* its default one */
	uint32_t longest;      /* bytes in a character */
};

/* The database that is followed.  A callback may change `tables`. */
struct ddl_world {
	enum my_flavour flavour;
	unsigned long version;
	const char *database;
	const char *collation; /* the database's */
	bool folds_names;      /* lower_case_table_names */
	const struct jrn_catalog *tables;
	/* Set by a statement that names anything in it.  Whether one does so is
	 * the same for any `tables`, and no other has an effect. */
	bool was_named;
	const void *server; /* for charset() */
	/* False for a character set that is not known. */
	bool (*charset)(const struct ddl_world *world, const char *name,
	    struct ddl_charset *found);
	/* A table with id 0 is new, and empty. */
	int (*define)(struct ddl_world *world, const struct jrn_table *table,
	    struct jrn_error *err);
	/* That name may now be a table whose columns and rows are unknown. */
	int (*appear)(
	    struct ddl_world *world, const char *name, struct jrn_error *err);
	int (*drop)(
	    struct ddl_world *world, uint64_t id, struct jrn_error *err);
	/* CR, RG, MA or MD. */
	int (*change)(struct ddl_world *world, const struct jrn_entry *entry,
	    struct jrn_error *err);
	/* A statement that changes rows names this in our database: as a table
	 * that it may write to, or anywhere else. */
	int (*mention)(struct ddl_world *world, const char *name,
	    bool is_target, struct jrn_error *err);
};

int ddl_follow(struct ddl_world *world, const struct ddl_statement *statement,
    struct jrn_error *err);

/* What the column holds when it is given nothing, in memory from the arena;
 * false unless that is a constant that is known exactly. */
bool ddl_default(const struct jrn_column *column, struct jrn_value *value,
    struct jrn_arena *arena);

/* Drafts: ddl_draft.c.  A definition that is being changed, in memory from the
 * arena.  It borrows strings from the table that it began as.  Until it is
 * finished, indexes and foreign keys hold the ids of their columns, and an
 * index whose columns say it all has NULL for `native`. */

/* A column's flag, in place of its MY_NOTE_INVISIBLE. */
#define DRAFT_INVISIBLE (UINT32_C(1) << 30)

struct draft {
	struct jrn_table table;
	struct jrn_column *columns;
	struct jrn_index *indexes;
	struct jrn_foreign_key *foreign_keys;
	struct jrn_note *notes;
	uint32_t last_id;
	struct jrn_arena *arena;
	bool failed; /* out of memory, or too many parts */
};

/* NULL if the table has no such note. */
const char *table_note(const struct jrn_table *table, const char *key);

void draft_begin(struct draft *draft, const struct jrn_table *table,
    struct jrn_arena *arena);
/* These two never return NULL. */
const char *draft_copy(struct draft *draft, const char *text, size_t len);
/* Copies the buffer, and releases it. */
const char *draft_keep(struct draft *draft, struct jrn_buf *text);
void *draft_array(struct draft *draft, size_t count, size_t size);
/* In any letter case; NULL if there is none. */
struct jrn_column *draft_column(const struct draft *draft, const char *name);
struct jrn_column *draft_column_of_id(const struct draft *draft, uint32_t id);
/* At the end.  A column with id 0 gets a new one. */
struct jrn_column *draft_add_column(
    struct draft *draft, const struct jrn_column *column);
/* To just after another column, or with NULL to the front. */
void draft_move_column(struct draft *draft, const struct jrn_column *column,
    const struct jrn_column *after);
/* It leaves its indexes, and its foreign keys go with it. */
void draft_drop_column(struct draft *draft, struct jrn_column *column);
void draft_add_index(struct draft *draft, const struct jrn_index *index);
void draft_drop_index(struct draft *draft, struct jrn_index *index);
void draft_add_foreign_key(
    struct draft *draft, const struct jrn_foreign_key *key);
void draft_drop_foreign_key(struct draft *draft, struct jrn_foreign_key *key);
/* Replaces, or adds at the end.  NULL removes. */
void draft_set_note(struct draft *draft, const char *key, const char *value);
/* Makes draft->table a definition, with its key. */
int draft_finish(struct draft *draft, struct jrn_error *err);

/* Appends a label as a type's name has it. */
void ddl_put_label(struct jrn_buf *out, const char *label, size_t len);

#endif
