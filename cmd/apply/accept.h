/* Whether a model suits a task and its tables.  Each failure is JRN_EUSAGE. */
#ifndef APPLY_ACCEPT_H
#define APPLY_ACCEPT_H

#include "apply/layout.h"
#include "task/task.h"

/* What can be told without asking the target: that the table can be found in
 * the way that `access` says, and that its other keys agree. */
int accept_policy(const struct db *target, const struct jrn_table *source,
    const struct layout *layout, const struct policy *policy,
    struct jrn_error *err);
/* All of that, and the names, expressions and types. */
int accept_table(const struct task *task, const struct jrn_table *source,
    const struct layout *layout, const struct policy *policy,
    struct jrn_error *err);
/* Fails if the table was loaded with keys that give other rows or columns. */
int accept_unedited(const struct task_table *table, const struct policy *policy,
    struct jrn_error *err);

/* JRN_EDATA if the change renames a column that the model names, so that it
 * would be copied or left out against the model's intent. */
int accept_renames(const struct policy *policy, const struct jrn_entry *change,
    struct jrn_error *err);
/* JRN_EDATA if a reorganisation has moved records that are found by number. */
int accept_reorganised(const struct policy *policy, struct jrn_error *err);

/* For the start of a run: checks the model's names against the journal's
 * tables, wherever the task has not accepted them before. */
int accept_names(struct task *task, const struct jrn_catalog *journal,
    const struct jrn_catalog *known, bool admits, struct jrn_error *err);
/* Under members = first, the first partition must keep the bound that the
 * target's rows were chosen by. */
int accept_first_member(const struct task_table *table,
    const struct policy *policy, const struct jrn_table *source,
    struct jrn_error *err);
/* accept_unedited(), for each table that takes part in the run. */
int accept_task(const struct task *task, struct jrn_error *err);
/* Notes that the model's sections name real tables, so that they are no error
 * once those are dropped. */
int accept_sections(struct task *task, struct jrn_error *err);

#endif
