/* Narrowing a failure down to one change, and telling a person about it.
 *
 * Each failure_of_ function returns JRN_OK if another pass can learn more, or
 * can commit what came before. */
#include <inttypes.h>
#include <stdio.h>

#include "apply/applier.h"
#include "apply/change.h"
#include "cli/message.h"
#include "format/value.h"

static void
hold_before_this_transaction(struct applier *applier)
{
	applier->failure.found = true;
	applier->hold_seq = jrn_reader_checkpoint(applier->reader)->seq;
}

static void
suspect(struct applier *applier, uint64_t at_latest)
{
	const uint64_t tag = applier->db->failed_tag;
	const uint64_t from = tag < at_latest ? tag : at_latest;

	/* If the last guess was no help, wait for every change. */
	applier->careful_from = from < applier->careful_from ? from : 0;
}

/* The pass may have worked from a state that a load has since replaced. */
static int
task_was_changed(struct applier *applier, bool *changed, struct jrn_error *err)
{
	*changed = false;
	if (applier->dry_run)
		return JRN_OK;
	applier->task.in_transaction = false;
	if (applier->db->engine->write->rollback(applier->db, err) < 0)
		return err->code;
	return task_is_stale(&applier->task, changed, err);
}

static const char shared_key_hint[] =
    "\nBut if the target takes two of the source's keys for one, by their case "
    "or trailing spaces, neither repair nor skip: changes to one would reach "
    "the other's row.  See \"A change fails\" in jrn-recovery(7).";

static bool
may_share_key(const struct jrn_entry *entry)
{
	const struct jrn_table *table = entry->table;

	for (uint32_t i = 0; entry->row != NULL && i < table->key.count; i++)
		if (table->columns[table->key.at[i]].type == JRN_T_TEXT)
			return true;
	return false;
}

static void
describe(struct applier *applier, const struct jrn_entry *entry,
    const struct jrn_error *cause)
{
	struct failure *failure = &applier->failure;
	const struct task_table *table =
	    task_find_table(&applier->task.state, failure->table->id);
	struct jrn_buf what = {0};

	change_describe(&what, entry);
	failure->seq = entry->seq;
	failure->has_drifted = table != NULL && table->drift.len > 0;
	jrn_fail(&failure->error, cause->code,
	    "cannot apply sequence %" PRIu64 " (%s, %s): %s", entry->seq,
	    jrn_entry_name(entry->type == JRN_UP ? JRN_UB : entry->type),
	    jrn_buf_text(&what), cause->message);
	if (cause->hint[0] == '\0' &&
	    (entry->row != NULL || entry->before != NULL))
		jrn_hint(&failure->error,
		    "Where rows are missing or there already, as in a replay, "
		    "-o repair=yes mends them.%s",
		    may_share_key(entry) ? shared_key_hint : "");
	else
		jrn_hint(&failure->error, "%s", cause->hint);
	jrn_buf_release(&what);
}

int
failure_of_entry(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	const struct jrn_error cause = *err;
	bool changed;

	if (cause.code == JRN_EAGAIN &&
	    task_was_changed(applier, &changed, err) == JRN_OK && changed)
		return JRN_OK;
	*err = cause;
	if (cause.code != JRN_EDATA)
		return cause.code;
	if (batch_retreats(applier, entry->seq))
		return JRN_OK;
	if (!applier->is_careful && !applier->dry_run) {
		if (applier->db->failed_tag == 0 && entry->row == NULL &&
		    entry->before == NULL)
			applier->db->failed_tag = entry->seq;
		suspect(applier, entry->seq);
		return JRN_OK;
	}
	if (task_was_changed(applier, &changed, err) < 0)
		return err->code;
	if (changed)
		return JRN_OK;
	jrn_table_free(applier->failure.table);
	applier->failure.table = jrn_table_copy(
	    applier->at_fault != NULL ? applier->at_fault : entry->table);
	if (applier->failure.table == NULL)
		return jrn_fail_memory(err);
	describe(applier, entry, &cause);
	hold_before_this_transaction(applier);
	return JRN_OK;
}

int
failure_of_commit(struct applier *applier, struct jrn_error *err)
{
	const uint64_t seq = jrn_reader_checkpoint(applier->reader)->seq;
	const struct jrn_error cause = *err;
	bool changed = false;

	if (cause.code == JRN_EDATA && batch_retreats(applier, seq))
		return JRN_OK;
	if (cause.code == JRN_EDATA && !applier->commit_each) {
		applier->commit_each =
		    applier->is_careful || applier->careful_from == 0;
		if (!applier->commit_each)
			suspect(applier, seq);
		return JRN_OK;
	}
	if ((cause.code == JRN_EAGAIN || cause.code == JRN_EDATA) &&
	    task_was_changed(applier, &changed, err) == JRN_OK && changed)
		return JRN_OK;
	*err = cause;
	if (cause.code != JRN_EDATA)
		return cause.code;
	jrn_fail(err, JRN_EDATA,
	    "cannot commit the transaction that ends at sequence %" PRIu64
	    ": %s",
	    seq, cause.message);
	return jrn_hint(err,
	    "Mend the target, or drop the constraint; then run the same "
	    "command again.");
}

int
failure_of_journal(struct applier *applier, struct jrn_error *err)
{
	if (applier->failure.found && applier->failure.seq == 0)
		return err->code;
	/* A change that failed further on would never be reached. */
	if (jrn_reader_checkpoint(applier->reader)->seq < applier->hold_seq) {
		applier->failure.seq = 0;
		applier->failure.error = *err;
		hold_before_this_transaction(applier);
	}
	return JRN_OK;
}

static int
record(struct applier *applier, struct jrn_error *err)
{
	const struct failure *failure = &applier->failure;
	struct task *task = &applier->task;
	struct task_table *table;

	if (task_reload(task, err) < 0 || task_edit(task, err) < 0)
		return err->code;
	/* Its CT was rolled back with the rest. */
	if ((table = task_find_table(&task->state, failure->table->id)) ==
	    NULL) {
		if (task_add_table(
			&task->state, failure->table->id, &table, err) < 0)
			return err->code;
		task_table_describe(table, failure->table);
		table->is_new = true;
	}
	if (table->is_new || table->state != TABLE_LOADING) {
		table->state = TABLE_STOPPED;
		table->error_seq = failure->seq;
		text_set(&table->error, failure->error.message);
		table->dirty = true;
	}
	return task_commit(task, err) < 0 ? err->code
					  : task_write_local(task, err);
}

static const char drift_advice[] =
    "The table has drifted: jrn-checkpoint --recover structure brings it "
    "level.\n";

static int
explain(const struct applier *applier, bool others_go_on, struct jrn_error *err)
{
	const struct failure *failure = &applier->failure;
	const char *advice = failure->error.hint;
	struct jrn_buf command = {0};
	char point[INT_TEXT + 1];

	*err = failure->error;
	(void)snprintf(point, sizeof point, "%" PRIu64 "+", failure->seq);
	options_rerun(applier->options, point, &command);
	jrn_hint(err,
	    "%s%s%s%s  Mend the cause and run the same command again, or skip "
	    "this one change:\n  %s",
	    advice, advice[0] != '\0' ? "\n" : "",
	    failure->has_drifted ? drift_advice : "",
	    others_go_on
		? "The table stops before this transaction, and the others go "
		  "on."
		: "Every earlier transaction is applied, and this one is not.",
	    jrn_buf_text(&command));
	jrn_buf_release(&command);
	return err->code;
}

/* Whether the model lets the run go on, and some table is left to go on with.
 */
static bool
can_go_on(const struct applier *applier)
{
	const struct task_state *state = &applier->task.state;
	struct policy policy;

	model_policy(applier->model, applier->failure.table, &policy);
	for (size_t i = 0; policy.continue_on_error && i < state->table_count;
	     i++) {
		const struct task_table *table = state->tables[i];
		const struct jrn_table names = task_table_names(table);

		if (table->id != applier->failure.table->id && !table->gone &&
		    table->state != TABLE_LOADING &&
		    !numbers_have(&applier->stopped, table->id) &&
		    selection_has(&applier->model->selection, &names))
			return true;
	}
	return false;
}

void
failure_forget(struct applier *applier)
{
	jrn_table_free(applier->failure.table);
	applier->failure = (struct failure){0};
	applier->hold_seq = applier->careful_from = NO_SEQ;
	applier->commit_each = false;
}

int
failure_report(struct applier *applier, struct jrn_error *err)
{
	const struct failure *failure = &applier->failure;

	if (failure->seq == 0) {
		*err = failure->error;
		return err->code;
	}
	if (applier->dry_run)
		return explain(applier, false, err);
	if (record(applier, err) < 0) {
		message_warn("the failure is not recorded in the target: %s",
		    err->message);
		return explain(applier, false, err);
	}
	if (!can_go_on(applier))
		return explain(applier, false, err);
	explain(applier, true, err);
	message_error(err);
	if (numbers_add(&applier->stopped, failure->table->id, err) < 0)
		return err->code;
	failure_forget(applier);
	return JRN_OK;
}

int
failure_of_run(const struct applier *applier, struct jrn_error *err)
{
	struct jrn_buf list = {0};
	int rc = JRN_OK;

	for (size_t i = 0; i < applier->stopped.count; i++) {
		const struct task_table *table = task_find_table(
		    &applier->task.state, applier->stopped.at[i]);

		if (table != NULL && table->state == TABLE_STOPPED)
			jrn_buf_printf(&list, "%s%s at sequence %" PRIu64,
			    list.len > 0 ? ", " : "",
			    jrn_buf_text(&table->label), table->error_seq);
	}
	if (list.len > 0 || list.failed) {
		jrn_fail(
		    err, JRN_EDATA, "stopped: table %s", jrn_buf_text(&list));
		rc = jrn_hint(err,
		    "The other tables went on.  Once its change is mended or "
		    "skipped, the next run lets a stopped table catch up.");
	}
	jrn_buf_release(&list);
	return rc;
}
