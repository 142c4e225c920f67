/* Recoveries that wait for the next jrn-apply. */
#ifndef TASK_RECOVER_H
#define TASK_RECOVER_H

#include "task/task.h"

/* Adds a request to the list; "none" removes the earlier ones for that
 * selection, or all of them for "". */
int recoveries_request(struct recoveries *list, uint64_t id, const char *action,
    const char *selection, struct jrn_error *err);
bool recovery_means(
    const struct recovery *recovery, const struct task_table *table);
/* Moves the requests left in the journal's folder into the task, each exactly
 * once; with `in_memory`, it commits and removes nothing. */
int recoveries_import(struct task *task, bool in_memory, struct jrn_error *err);

#endif
