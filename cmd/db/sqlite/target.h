/* What the files that write to a SQLite target share.  Nothing is queued: each
 * write has run when its call returns. */
#ifndef DB_SQLITE_TARGET_H
#define DB_SQLITE_TARGET_H

#include "db/sqlite/sqlite.h"

/* write.c */
int lite_target_setup(struct lite *lite, struct jrn_error *err);
void lite_forget_statements(struct lite *lite);
/* Steps a statement to its end, notes how many rows it changed, and leaves it
 * ready for the next use. */
int lite_run(struct lite *lite, sqlite3_stmt *stmt, struct jrn_error *err);

/* lock.c */
int lite_lock(struct db *db, const char *name, struct jrn_error *err);
void lite_unlock(struct lite *lite);

/* create.c */
int lite_create(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);
int lite_add_indexes(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);

/* row.c */
int lite_open_table(struct db *db, const char *schema, const char *name,
    struct target_table **opened, struct jrn_error *err);
void lite_close_table(struct target_table *base);
int lite_is_empty(
    struct target_table *table, bool *empty, struct jrn_error *err);
int lite_clear(struct target_table *table, struct jrn_error *err);
int lite_write(struct target_table *base, const struct row_write *write,
    struct jrn_error *err);
int lite_load(struct target_table *table, const struct jrn_value *row,
    uint64_t tag, struct jrn_error *err);

#endif
