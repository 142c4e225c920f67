/* A feed's task is a file like the local copy of any other, so jrn-checkpoint,
 * jrn-status and jrn-prune read it as they do those.  The command is no part of
 * it: that can be mended, and may hold a password. */
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/system.h"
#include "feed/feeder.h"
#include "task/checkpoint.h"
#include "task/local.h"

static const char target_label[] = "--exec";

/* A load into a pipe leaves a promise, which the feed takes over. */
static int
check_namesake(void *context, struct task_state *other, struct jrn_error *err)
{
	const struct model *model = context;

	if (!task_is_named(other, model) ||
	    strcmp(jrn_buf_text(&other->target), target_label) == 0 ||
	    (other->target.len == 0 && other->applied_at == 0))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "task \"%s\" is that of %s", model->name,
	    other->target.len > 0 ? other->target.data
				  : "a target on another host");
	return jrn_hint(err, "Give the feed a task of its own, with -n.");
}

int
keep_open(struct feeder *feeder, struct jrn_error *err)
{
	struct task_state *state = &feeder->task.state;
	const char *folder = feeder->task.folder;

	local_name(state, feeder->model, target_label);
	if (folder == NULL) {
		message_warn("no checkpoint is kept, since the input is no "
			     "journal's folder: name one with --state");
		return JRN_OK;
	}
	if (local_list(folder, check_namesake, (void *)feeder->model, err) <
		0 ||
	    local_lock(folder, state, &feeder->lock, err) < 0 ||
	    local_read(folder, state, err) < 0)
		return err->code;
	for (size_t i = 0; i < state->table_count; i++) {
		struct task_table *table = state->tables[i];

		table->dirty = false;
		if (table->state == TABLE_STOPPED)
			table->state = TABLE_RUNNING;
		table->error_seq = 0;
		jrn_buf_reset(&table->error);
	}
	return JRN_OK;
}

int
keep_save(struct feeder *feeder, struct jrn_error *err)
{
	struct task_state *state = &feeder->task.state;
	const char *folder = feeder->task.folder;
	const bool is_new = state->instance == 0;

	for (size_t i = 0; i < state->table_count; i++)
		state->tables[i]->dirty = false;
	if (folder == NULL)
		return JRN_OK;
	if ((is_new && random_id(&state->instance, err) < 0) ||
	    local_write(folder, state, err) < 0)
		return err->code;
	return is_new ? local_supersede(folder, state, err) : JRN_OK;
}

int
keep_table(struct feeder *feeder, const struct jrn_table *source,
    struct task_table **table, struct jrn_error *err)
{
	struct task_state *state = &feeder->task.state;
	const bool is_new = task_find_table(state, source->id) == NULL;
	struct policy policy;

	if (task_add_table(state, source->id, table, err) < 0)
		return err->code;
	task_table_describe(*table, source);
	(*table)->dirty = false;
	if (is_new)
		(*table)->state = TABLE_RUNNING;
	model_policy(feeder->model, source, &policy);
	if (model_mapping_hash(&policy) == 0)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "the model filters or maps table %s, and a feed would get it as it "
	    "is",
	    jrn_buf_text(&(*table)->label));
	return jrn_hint(err,
	    "Give the feed a model without those keys, or leave the table out "
	    "with -X.");
}

static int
stop_tables(struct task_state *saved, const struct task_state *ahead,
    uint64_t seq, const char *message, struct jrn_error *err)
{
	for (size_t i = 0; i < ahead->table_count; i++) {
		const struct jrn_table names =
		    task_table_names(ahead->tables[i]);
		struct task_table *table;

		if (!ahead->tables[i]->dirty)
			continue;
		if (task_add_table(saved, names.id, &table, err) < 0)
			return err->code;
		task_table_describe(table, &names);
		table->state = TABLE_STOPPED;
		table->error_seq = seq;
		text_set(&table->error, message);
	}
	return JRN_OK;
}

void
keep_failure(
    const struct feeder *feeder, uint64_t seq, const struct jrn_error *failure)
{
	const char *folder = feeder->task.folder;
	struct task_state saved = {0};
	struct jrn_error err;
	int rc;

	if (folder == NULL || seq == 0)
		return;
	local_name(&saved, feeder->model, target_label);
	if ((rc = local_read(folder, &saved, &err)) == JRN_OK &&
	    (rc = stop_tables(&saved, &feeder->task.state, seq,
		 failure->message, &err)) == JRN_OK)
		rc = local_write(folder, &saved, &err);
	if (rc < 0)
		message_warn(
		    "jrn-status will not show this failure: %s", err.message);
	task_state_release(&saved);
}

void
keep_close(struct feeder *feeder)
{
	task_close(&feeder->task);
	if (feeder->lock >= 0)
		close(feeder->lock);
}
