/* What every driver needs to write a struct row_set through a table of net
 * changes.  In its statements the table is called t, and that one n. */
#ifndef DB_ROW_SET_H
#define DB_ROW_SET_H

#include "db/sql.h"

/* The names of the columns that take part. */
void sql_set_columns(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_set *set);
/* "SET a = n.a, ...", with `prefix` before each name on the left. */
void sql_set_assignments(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_set *set,
    const char *prefix);
/* "t.id = n.id AND ..." */
void sql_set_join(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_set *set);

/* Gives each row with only the columns that take part. */
struct row_set_reader {
	const struct row_set *set;
	struct jrn_value *key_only; /* for deletes */
};

/* The reader is closed even after a failure. */
int row_set_open(struct row_set_reader *reader, const struct jrn_table *shape,
    const struct row_set *set, struct jrn_error *err);
const struct jrn_value *row_set_row(
    struct row_set_reader *reader, size_t index);
void row_set_close(struct row_set_reader *reader);

/* The error for a set that matched another number of rows than it had to. */
int row_set_count_error(
    uint64_t rows, uint64_t expected, struct jrn_error *err);

#endif
