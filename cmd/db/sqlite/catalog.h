/* One table's definition while it is being read from the catalog. */
#ifndef DB_SQLITE_CATALOG_H
#define DB_SQLITE_CATALOG_H

#include "db/sqlite/sqlite.h"
#include "db/sqlite/token.h"

struct description {
	struct lite *lite;
	struct jrn_arena *arena;
	struct jrn_table *table;
	struct jrn_column *columns;
	struct span body; /* between the brackets of CREATE TABLE */
	bool failed;      /* out of memory */
};

/* Copies into the arena.  A failure sets `failed` and gives "". */
const char *description_keep(struct description *described, const char *text);
/* Likewise, and releases the buffer. */
const char *description_keep_buf(
    struct description *described, struct jrn_buf *text);
/* A cleared array with an item for each row that count_sql counts, given the
 * table's name, and one more. */
int description_array(struct description *described, const char *count_sql,
    size_t size, void **array, struct jrn_error *err);

/* index.c: these need the columns and the key. */
int lite_describe_indexes(struct description *described, struct jrn_error *err);
/* foreign.c */
int lite_describe_foreign_keys(
    struct description *described, struct jrn_error *err);

#endif
