/* Letting a table into a task. */
#ifndef APPLY_ADMIT_H
#define APPLY_ADMIT_H

#include "apply/layout.h"
#include "task/task.h"

/* Finds or adds the task's record of the table.  It takes over the record of
 * any other that had the same place in the target, unless that one is in
 * `live`: two tables for one place are JRN_EUSAGE. */
int admit_table(struct task *task, const struct jrn_table *source,
    const struct jrn_catalog *live, struct task_table **table,
    struct jrn_error *err);

/* Records that the target's table is level with the definition.  admit_table()
 * does so too. */
int admit_follow(struct task *task, const struct jrn_table *source,
    struct task_table *table, struct jrn_error *err);
/* Checks the model against the definition, and records that the table follows
 * it from now on.  admit_table() does so too. */
int admit_accept(struct task *task, const struct jrn_table *source,
    struct task_table *table, struct jrn_error *err);
/* The task's table that has the place which this one would take, or NULL. */
int admit_find_holder(const struct task *task, const struct jrn_table *source,
    const struct task_table **holder, struct jrn_error *err);

/* Only rows with the table's tags count.  Under update_only the target's table
 * is someone else's: it passes for empty, and is never made or dropped. */
enum presence { TARGET_MISSING, TARGET_EMPTY, TARGET_FILLED };

int admit_look(struct task *task, const struct task_table *table,
    enum presence *presence, struct jrn_error *err);
/* Fails if the table holds rows that clear_before_load does not let go. */
int admit_check_rows(const struct task *task, const struct task_table *table,
    const struct policy *policy, enum presence presence, struct jrn_error *err);

int admit_create(struct task *task, const struct jrn_table *source,
    const struct task_table *table, struct jrn_error *err);
int admit_index(struct task *task, const struct jrn_table *source,
    const struct task_table *table, struct jrn_error *err);
/* A table that is shared stays, and loses only the rows with our tags. */
int admit_drop(
    struct task *task, const struct task_table *table, struct jrn_error *err);

#endif
