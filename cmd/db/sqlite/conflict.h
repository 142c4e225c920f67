/* Conditions that our triggers test.  In them the captured table is called
 * jrn_row, because its own name may be "new" or "old". */
#ifndef DB_SQLITE_CONFLICT_H
#define DB_SQLITE_CONFLICT_H

#include "db/sqlite/sqlite.h"

/* A row's identity is its rowid, or the key of a table WITHOUT ROWID.  It has
 * no columns if the table's own hide the rowid. */
uint32_t identity_count(const struct jrn_table *table);
/* Appends `row`, a dot, and the name of that column of the identity. */
void identity_column(struct jrn_buf *sql, const struct jrn_table *table,
    const char *row, uint32_t place);
/* Appends the key of a table WITHOUT ROWID, as its index compares it. */
void identity_terms(struct jrn_buf *sql, const struct jrn_table *table);
/* That jrn_row has the identity of `row`: NEW, OLD, or NULL for the row of
 * jrn_conflict. */
void identity_test(
    struct jrn_buf *sql, const struct jrn_table *table, const char *row);

/* The ways in which two rows can collide: the rowid and each unique index. */
uint32_t conflict_count(const struct jrn_table *table);
/* That jrn_row may collide with NEW in that way. */
void conflict_test(
    struct jrn_buf *sql, const struct jrn_table *table, uint32_t way);

#endif
