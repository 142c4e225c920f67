/* Reading and committing a task, wherever it is stored. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/system.h"
#include "task/hash.h"
#include "task/local.h"
#include "task/stored.h"

/* The local copy costs two syncs and two lines for each table, and only pruning
 * and release wait for it.  Its period is at least so many times its cost. */
enum { LOCAL_PERIOD_MS = 1000, LOCAL_SHARE = 30 };

static int
name_state(struct task *task, struct jrn_error *err)
{
	struct task_state *state = &task->state;

	local_name(state, task->model, task->db->label);
	if (state->name.failed || state->server.failed || state->target.failed)
		return jrn_fail_memory(err);
	return JRN_OK;
}

static int
read_state(struct task *task, struct jrn_error *err)
{
	int rc;

	task_state_release(&task->state);
	if ((rc = name_state(task, err)) < 0)
		return rc;
	if (!task->model->target_state) {
		rc = local_read(task->folder, &task->state, err);
		return rc < 0 ? rc : JRN_OK;
	}
	if (!task->has_tables &&
	    (rc = stored_exists(task->db, &task->has_tables, err)) < 0)
		return rc;
	if (task->has_tables &&
	    (rc = stored_read(task->db, &task->state, err)) < 0)
		return rc;
	task->local_is_old = task->state.instance != 0;
	return name_state(task, err);
}

int
task_open(struct task *task, struct db *db, const struct model *model,
    struct jrn_error *err)
{
	*task = (struct task){
	    .db = db, .model = model, .folder = journal_folder(model)};
	if (!model->target_state && task->folder == NULL) {
		jrn_fail(err, JRN_EUSAGE,
		    "target_state = no keeps the checkpoint in the journal's "
		    "folder, and no folder is named");
		return jrn_hint(err,
		    "Name the folder with -j, or leave target_state as yes.");
	}
	if (!model->target_state && model->origin == ORIGIN_LOCAL) {
		jrn_fail(err, JRN_EUSAGE,
		    "origin = local needs target_state = yes: a binlog tells "
		    "jrn's writes only by the task's state, so changes would "
		    "loop");
		return jrn_hint(err,
		    "Leave target_state as yes.  If the target is not captured "
		    "by its binlog, you may instead give origin = local to "
		    "the capture alone, with -o.");
	}
	return read_state(task, err);
}

int
task_lock(struct task *task, enum task_lock lock, struct jrn_error *err)
{
	const struct model *model = task->model;
	/* A file cannot be written by compare-and-set, so it has one writer. */
	const bool loading = lock == LOCK_LOAD && model->target_state;
	uint64_t hash = hash_text(HASH_START, task->db->default_schema);
	char name[64];
	int rc;

	hash = hash_text(hash_text(hash, model->name), model->server_name);
	(void)snprintf(name, sizeof name, "jrn_%s_%016" PRIx64,
	    loading ? "load" : "apply", hash);
	if ((rc = task->db->engine->write->lock(task->db, name, err)) ==
	    JRN_END) {
		jrn_fail(err, JRN_EAGAIN,
		    "another process is %s task \"%s\" in %s",
		    loading ? "loading" : "applying", model->name,
		    task->db->label);
		return jrn_hint(err,
		    "Wait for it to end.  A run for another source or other "
		    "tables needs a task of its own, named with -n.");
	}
	/* The last holder may have committed while we waited. */
	return rc < 0 ? rc : read_state(task, err);
}

int
task_reload(struct task *task, struct jrn_error *err)
{
	task->in_transaction = false;
	if (task->db->engine->write->rollback(task->db, err) < 0)
		return err->code;
	return read_state(task, err);
}

int
task_is_stale(struct task *task, bool *stale, struct jrn_error *err)
{
	*stale = false;
	if (!task->model->target_state)
		return JRN_OK;
	return stored_differs(task->db, &task->state, false, stale, err);
}

int
task_begin(struct task *task, struct jrn_error *err)
{
	int rc;

	if (task->in_transaction)
		return JRN_OK;
	if (task->model->target_state && !task->has_tables) {
		if ((rc = stored_create(task->db, err)) < 0)
			return rc;
		task->has_tables = true;
	}
	if ((rc = task->db->engine->write->begin(task->db, err)) < 0)
		return rc;
	task->in_transaction = true;
	return JRN_OK;
}

int
task_edit(struct task *task, struct jrn_error *err)
{
	bool differs = false;
	int rc = task_begin(task, err);

	if (rc == JRN_OK && task->model->target_state)
		rc =
		    stored_differs(task->db, &task->state, true, &differs, err);
	return rc == JRN_OK && differs ? read_state(task, err) : rc;
}

int
task_write_local(struct task *task, struct jrn_error *err)
{
	int64_t began, period;
	int rc;

	if (task->folder == NULL || !task->local_is_old)
		return JRN_OK;
	if (task->is_unsynced &&
	    task->db->engine->write->sync(task->db, err) < 0)
		return err->code;
	task->local_is_old = task->is_unsynced = false;
	began = clock_steady_ms();
	rc = local_write(task->folder, &task->state, err);
	period = (clock_steady_ms() - began) * LOCAL_SHARE;
	task->local_due_ms =
	    began + (period > LOCAL_PERIOD_MS ? period : LOCAL_PERIOD_MS);
	if (rc == JRN_OK || !task->model->target_state)
		return rc;
	message_warn("the journal does not learn how far this task is: %s",
	    err->message);
	return JRN_OK;
}

int
task_register(struct task *task, struct jrn_error *err)
{
	if (task_write_local(task, err) < 0)
		return err->code;
	if (task->folder != NULL &&
	    local_supersede(task->folder, &task->state, err) < 0)
		message_warn("%s", err->message);
	return JRN_OK;
}

static int
commit(struct task *task, struct jrn_error *err)
{
	struct db *db = task->db;
	const bool writes_local = !task->model->target_state ||
	    clock_steady_ms() >= task->local_due_ms;
	int rc;

	task->in_transaction = false;
	task->is_unsynced = db->hurries =
	    task->hurries && !writes_local && db->engine->write->sync != NULL;
	rc = db->engine->write->commit(db, err);
	db->hurries = false;
	if (rc < 0)
		return rc;
	task->local_is_old = true;
	return writes_local ? task_write_local(task, err) : JRN_OK;
}

static int
store(struct task *task, struct task_table *only, uint64_t old_version,
    struct jrn_error *err)
{
	struct task_state *state = &task->state;

	if (only == NULL)
		return stored_write(task->db, state, old_version, err);
	if (stored_write_version(task->db, state, old_version, err) < 0)
		return err->code;
	return stored_write_table(task->db, state, only, err);
}

int
task_commit_only(
    struct task *task, struct task_table *only, struct jrn_error *err)
{
	struct task_state *state = &task->state;
	const uint64_t old_version = state->version;
	int rc = task_begin(task, err);

	if (rc == JRN_OK && state->instance == 0)
		rc = random_id(&state->instance, err);
	/* Not a count: a target restored from a backup would reuse those. */
	if (rc == JRN_OK)
		rc = random_id(&state->version, err);
	if (rc == JRN_OK && task->model->target_state)
		rc = store(task, only, old_version, err);
	if (rc == JRN_OK)
		rc = commit(task, err);
	if (rc < 0)
		state->version = old_version;
	return rc;
}

int
task_commit(struct task *task, struct jrn_error *err)
{
	return task_commit_only(task, NULL, err);
}

int
task_commit_table_on(struct task *connection, const struct task *task,
    struct task_table *table, struct jrn_error *err)
{
	int rc = task_begin(connection, err);

	table->load_commits++;
	if (rc == JRN_OK && task->model->target_state)
		rc = stored_write_table(
		    connection->db, &task->state, table, err);
	return rc < 0 ? rc : commit(connection, err);
}

int
task_commit_table(
    struct task *task, struct task_table *table, struct jrn_error *err)
{
	return task_commit_table_on(task, task, table, err);
}

int
task_forget(struct task *task, struct jrn_error *err)
{
	int rc;

	if (!task->has_tables)
		return JRN_OK;
	if ((rc = task_begin(task, err)) < 0 ||
	    (rc = stored_delete(task->db, &task->state, err)) < 0)
		return rc;
	task->in_transaction = false;
	return task->db->engine->write->commit(task->db, err);
}

void
task_close(struct task *task)
{
	task_state_release(&task->state);
}
