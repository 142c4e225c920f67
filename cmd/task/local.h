/* The tasks that a journal knows of: one file each in its state/ folder.
 *
 * Two targets may use one task name, so a file is named for the task, the
 * server name and the target.  A task with no target is a promise made by a
 * load into a pipe, or by --ack. */
#ifndef TASK_LOCAL_H
#define TASK_LOCAL_H

#include "task/task.h"

/* The journal if it is a folder, or NULL. */
const char *journal_folder(const struct model *model);

/* Fills in the names that say which task an empty state is. */
void local_name(
    struct task_state *state, const struct model *model, const char *target);
/* Each finds the file by the state's names.  Reading leaves the state as it is
 * and returns JRN_END if there is no file. */
int local_read(
    const char *folder, struct task_state *state, struct jrn_error *err);
int local_write(
    const char *folder, const struct task_state *state, struct jrn_error *err);
int local_remove(
    const char *folder, const struct task_state *state, struct jrn_error *err);
/* Gives each path in state/ that has the suffix, in order. */
typedef int path_fn(void *context, const char *path, struct jrn_error *err);
int local_each_file(const char *folder, const char *suffix, path_fn *take,
    void *context, struct jrn_error *err);
int local_list(
    const char *folder, task_fn *take, void *context, struct jrn_error *err);

/* Keeps other processes from a task that no database guards, until *fd, which
 * may be -1, is closed.  JRN_EAGAIN if one has it. */
int local_lock(const char *folder, const struct task_state *state, int *fd,
    struct jrn_error *err);

/* Records that the model's task, whose target is elsewhere, is at `checkpoint`.
 * `applied_at` is 0 for a load. */
int local_promise(const char *folder, const struct model *model,
    const struct jrn_checkpoint *checkpoint, int64_t applied_at,
    struct jrn_error *err);
/* Removes the promise that a task's own file replaces. */
int local_supersede(
    const char *folder, const struct task_state *state, struct jrn_error *err);

/* Recoveries that were asked for with no target at hand.  Writing none removes
 * the file. */
int local_read_recoveries(const char *folder, const struct model *model,
    struct recoveries *list, struct jrn_error *err);
int local_write_recoveries(const char *folder, const struct model *model,
    const struct recoveries *list, struct jrn_error *err);

#endif
