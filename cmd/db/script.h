/* Statements with their values written out, for a database's own client to run.
 * Nothing here, or in a driver's script.c, calls a client library.
 *
 * A script is for tables as jrn-load would make them.  A value's control
 * characters are always escaped: terminals obey them, and clients alter some.
 */
#ifndef DB_SCRIPT_H
#define DB_SCRIPT_H

#include "jrn.h"

/* In a test, @ stands for the column and ? for the value. */
#define SCRIPT_EQUAL "@ = ?"

struct script_dialect {
	const char *engine;
	const struct dialect *dialect;
	const struct holds *holds;
	const char *settings; /* what the values rely on */
	const char *begin;    /* NULL for BEGIN; */
	const char *commit;   /* NULL for COMMIT; */
	/* Whether its clients could act on a name, although it is quoted.  May
	 * be NULL. */
	bool (*could_escape)(const char *name);
	/* An update can set a time that it does not name. */
	bool stamps_updates;
	/* Makes another engine's column what this one would have for it.  May
	 * be NULL. */
	void (*adopt)(struct jrn_column *column);
	/* Appends a value that is not NULL.  Returns NULL, or why it cannot. */
	const char *(*literal)(struct jrn_buf *sql,
	    const struct jrn_column *column, const struct jrn_value *value);
	/* The test by which an index finds a key; NULL for SCRIPT_EQUAL. */
	const char *(*equal)(const struct jrn_column *column);
	/* The test for the very same value, or NULL if SCRIPT_EQUAL is that. */
	const char *(*same)(
	    const struct jrn_column *column, const struct jrn_value *value);

	/* Appends the statement, with its semicolon, that lets inserts give a
	 * serial column values, or ends that.  May be NULL. */
	void (*allow_serials)(
	    struct jrn_buf *sql, const struct jrn_table *shape, bool allows);

	/* A transaction that commits only if each statement changes one row,
	 * even where the client goes on after an error. */
	const char *guarded_begin;
	const char *guard_open;
	const char *guarded_verb; /* after INSERT and UPDATE */
	void (*guard_close)(struct jrn_buf *sql, uint64_t seq);
	void (*guarded_commit)(struct jrn_buf *sql, uint64_t statements);
};

/* Starts zeroed but for the first two. */
struct script {
	const struct script_dialect *dialect;
	bool for_terminal; /* so a name with a control character is refused */
	struct jrn_arena arena;
	struct jrn_buf scratch;
	struct jrn_buf sequel;
};

/* An insert has no `before`, and a delete no `after`.  A value that one image
 * leaves out as unchanged is taken from the other. */
struct script_row {
	const struct jrn_table *table;
	const struct jrn_value *before;
	const struct jrn_value *after;
	bool is_guarded; /* every column must be as it was, not only the key */
};

int script_find(const char *engine, const struct script_dialect **dialect,
    struct jrn_error *err);
bool script_has_serial(const struct jrn_table *table);
/* Each appends a statement with no semicolon.  After JRN_EDATA, and after
 * JRN_END for an update that changes nothing, the caller drops what came. */
int script_write(struct script *script, struct jrn_buf *sql,
    const struct script_row *row, struct jrn_error *err);
/* Deletes the member's rows, or with NULL the table's. */
int script_clear(struct script *script, struct jrn_buf *sql,
    const struct jrn_table *table, const struct jrn_member *member,
    struct jrn_error *err);
/* Appends what must follow the last statement and its semicolon. */
void script_end(const struct script *script, struct jrn_buf *sql);
void script_release(struct script *script);

#endif
