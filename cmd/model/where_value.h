/* A source's values as a filter sees them.  Results are SQLite's codes. */
#ifndef MODEL_WHERE_VALUE_H
#define MODEL_WHERE_VALUE_H

#include <sqlite3.h>

#include "jrn.h"

/* Defines the collation that where_declaration() names, and prepares the
 * statement that where_give() needs. */
int where_prepare_values(sqlite3 *db, sqlite3_stmt **to_real);
/* The type and the collation under which it compares as in its source. */
const char *where_declaration(const struct jrn_column *column);
/* Whether it is a date, a time or both. */
bool where_is_moment(const struct jrn_column *column);
/* The result may borrow the value's bytes. */
int where_give(sqlite3_context *result, sqlite3_stmt *to_real,
    const struct jrn_column *column, const struct jrn_value *value);

#endif
