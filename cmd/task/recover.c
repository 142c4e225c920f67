/* The commit that imports a request records its id, so a kill before the file
 * is removed does not bring it in again. */
#include <string.h>

#include "task/local.h"
#include "task/recover.h"

int
recoveries_request(struct recoveries *list, uint64_t id, const char *action,
    const char *selection, struct jrn_error *err)
{
	if (strcmp(action, "none") != 0)
		return recoveries_add(list, id, action, selection, err);
	for (size_t i = list->count; i-- > 0;) {
		const struct recovery *item = &list->items[i];

		if (item->id <= id &&
		    (selection[0] == '\0' ||
			strcmp(jrn_buf_text(&item->selection), selection) == 0))
			recoveries_remove(list, i);
	}
	return JRN_OK;
}

bool
recovery_means(const struct recovery *recovery, const struct task_table *table)
{
	const struct jrn_table names = task_table_names(table);

	return recovery->selection.len == 0 ||
	    selections_have(recovery->selection.data, &names);
}

static int
merge(struct task_state *state, const struct recoveries *local,
    struct jrn_error *err)
{
	struct numbers seen = state->imported;
	int rc = JRN_OK;

	state->imported = (struct numbers){0};
	for (size_t i = 0; rc == JRN_OK && i < local->count; i++) {
		const struct recovery *item = &local->items[i];

		rc = numbers_add(&state->imported, item->id, err);
		if (rc == JRN_OK && !numbers_have(&seen, item->id))
			rc = recoveries_request(&state->recoveries, item->id,
			    jrn_buf_text(&item->action),
			    jrn_buf_text(&item->selection), err);
	}
	numbers_release(&seen);
	return rc;
}

static int
import(struct task *task, const struct recoveries *local, struct jrn_error *err)
{
	static const struct recoveries none = {0};

	if (task_edit(task, err) < 0 || merge(&task->state, local, err) < 0 ||
	    task_commit(task, err) < 0 || task_write_local(task, err) < 0)
		return err->code;
	return local_write_recoveries(task->folder, task->model, &none, err);
}

int
recoveries_import(struct task *task, bool in_memory, struct jrn_error *err)
{
	struct recoveries local = {0};
	int rc;

	if (task->folder == NULL)
		return JRN_OK;
	rc = local_read_recoveries(task->folder, task->model, &local, err);
	if (rc == JRN_OK && local.count > 0)
		rc = in_memory ? merge(&task->state, &local, err)
			       : import(task, &local, err);
	recoveries_release(&local);
	return rc;
}
