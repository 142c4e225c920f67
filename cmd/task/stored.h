/* A task's rows in the target.  Each function finds the task by the names in
 * the state, and none begins or commits a transaction. */
#ifndef TASK_STORED_H
#define TASK_STORED_H

#include "task/task.h"

int stored_exists(struct db *db, bool *exists, struct jrn_error *err);
int stored_create(struct db *db, struct jrn_error *err);
/* Leaves the state as it is if the task has no row. */
int stored_read(struct db *db, struct task_state *state, struct jrn_error *err);
/* Whether the row has another version than the state; with `lock`, the row is
 * locked first. */
int stored_differs(struct db *db, const struct task_state *state, bool lock,
    bool *differs, struct jrn_error *err);
/* Queues the task's row, in place of the one at `old_version`, or of none if
 * that is 0; then the rows of its dirty tables. */
int stored_write(struct db *db, struct task_state *state, uint64_t old_version,
    struct jrn_error *err);
/* Queues only the task's row, which exists, and leaves its column checkpoint.
 */
int stored_write_version(struct db *db, const struct task_state *state,
    uint64_t old_version, struct jrn_error *err);
int stored_write_table(struct db *db, const struct task_state *state,
    struct task_table *table, struct jrn_error *err);
int stored_delete(
    struct db *db, const struct task_state *state, struct jrn_error *err);

#endif
