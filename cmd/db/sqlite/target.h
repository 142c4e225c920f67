/* What the files that write to a SQLite target share.  Nothing is queued: each
 * write has run when its call returns. */
#ifndef DB_SQLITE_TARGET_H
#define DB_SQLITE_TARGET_H

#include "db/sqlite/sqlite.h"

/* write.c */
int lite_target_setup(struct lite *lite, struct jrn_error *err);
/* Renews the temporary copies of our capture triggers, if need be. */
int lite_mirror_triggers(struct lite *lite, struct jrn_error *err);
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
/* Appends the declared type of a column of that definition. */
void lite_type_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column);
/* Appends its collation and generation, if those are SQLite's. */
int lite_options_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column, struct jrn_error *err);
/* Runs only the first statement, whatever the text holds. */
int lite_run_ddl(
    struct lite *lite, const struct jrn_buf *sql, struct jrn_error *err);

/* alter.c */

/* The name of a column that is between two names, or is about to go. */
#define LITE_RENAMED "jrn_renamed_%d"

int lite_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err);
int lite_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err);
/* The change of the column at that position in the shape, or NULL. */
const struct column_change *lite_change_at(
    const struct alteration *alteration, uint32_t at);

/* rebuild.c: does all that an alteration asks but the renaming, which is done,
 * and the dropping of indexes that are no constraints. */
int lite_rebuild(struct lite *lite, const struct alteration *alteration,
    struct jrn_error *err);

/* redefine.c: appends what follows CREATE TABLE and its name, given the SQL
 * that made the table. */
int lite_redefine(struct jrn_buf *sql, const struct alteration *alteration,
    const char *old, struct jrn_error *err);
/* Appends the definition of a column that is added. */
int lite_added_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column, struct jrn_error *err);
bool lite_mentions_dropped(
    const struct alteration *alteration, const char *sql);

/* row.c */
int lite_open_table(struct db *db, const char *schema, const char *name,
    struct target_table **opened, struct jrn_error *err);
void lite_close_table(struct target_table *base);
int lite_show_numbers(
    struct target_table *table, uint32_t *column, struct jrn_error *err);
int lite_is_empty(
    struct target_table *table, bool *empty, struct jrn_error *err);
int lite_clear(struct target_table *table, struct jrn_error *err);
int lite_write(struct target_table *base, const struct row_write *write,
    struct jrn_error *err);
int lite_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err);
int lite_load(struct target_table *table, const struct jrn_value *row,
    uint64_t tag, struct jrn_error *err);

#endif
