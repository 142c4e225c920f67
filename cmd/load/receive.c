/* Each chunk commits with the key of its last row.  A table that cannot be
 * resumed has no chunks, so it is cleared, filled and indexed in one
 * transaction. */
#include <inttypes.h>
#include <string.h>

#include "apply/accept.h"
#include "apply/admit.h"
#include "apply/change.h"
#include "cli/message.h"
#include "db/sql.h"
#include "format/value.h"
#include "load/key.h"
#include "load/receive.h"
#include "task/recover.h"

static struct task_table *
table_at_work(const struct receiver *receiver)
{
	return task_find_table(&receiver->task->state, receiver->table_id);
}

static void
leave_table(struct receiver *receiver)
{
	mapping_close(&receiver->mapping);
	kept_cut_clear(&receiver->cut);
	receiver->table_id = 0;
}

static int
check_resume_key(
    const struct jrn_entry *entry, const char *expected, struct jrn_error *err)
{
	struct jrn_buf key = {0};
	bool same;

	if (entry->row == NULL)
		return JRN_OK;
	key_encode(&key, entry->table, entry->row);
	same = strcmp(jrn_buf_text(&key), expected) == 0;
	jrn_buf_release(&key);
	if (same)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "the load goes on in table %s from another row than the target has "
	    "reached",
	    entry->table->name);
	return jrn_hint(err,
	    "Give jrn-load --from the checkpoint that jrn-checkpoint -t prints "
	    "now, or leave --from out.");
}

/* A table that we made is made anew when the source's has changed. */
static int
prepare_table(struct receiver *receiver, const struct jrn_table *source,
    struct task_table *table, struct jrn_error *err)
{
	const bool clears = receiver->policy.clear_before_load != CLEAR_NO;
	struct task *task = receiver->task;
	enum presence presence;

	if (admit_look(task, table, &presence, err) < 0)
		return err->code;
	if (presence != TARGET_MISSING && table->made && clears &&
	    policy_clear_sql(&receiver->policy) == NULL &&
	    !policy_shares_table(&receiver->policy) &&
	    table->structure != table_structure(source)) {
		if (admit_drop(task, table, err) < 0)
			return err->code;
		presence = TARGET_MISSING;
	}
	if ((presence == TARGET_MISSING &&
		admit_create(task, source, table, err) < 0) ||
	    mapping_open(&receiver->mapping, task->db, source, table,
		&receiver->policy, NULL, err) < 0)
		return err->code;
	if (presence == TARGET_FILLED && clears)
		return mapping_clear(&receiver->mapping, err);
	return JRN_OK;
}

static int
begin_table(struct receiver *receiver, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct task *task = receiver->task;
	const struct write_ops *ops = task->db->engine->write;
	const bool again = receiver->table_id != 0;
	struct task_table *table;
	const char *after;

	leave_table(receiver);
	if (again && task_reload(task, err) < 0)
		return err->code;
	if (!receiver_wants(receiver, entry->table, &after))
		return JRN_OK;
	receiver->table_id = entry->table->id;
	receiver->resumed = (entry->flags & JRN_RESUMED) != 0;
	table = table_at_work(receiver);
	receiver->rows = receiver->resumed ? table->loaded_rows : 0;
	receiver->repairs = 0;
	model_policy(task->model, entry->table, &receiver->policy);
	if (kept_cut_set(&receiver->cut, entry->cut, err) < 0 ||
	    (table->made && ops->add_labels != NULL &&
		ops->add_labels(task->db, entry->table, err) < 0) ||
	    task_begin(task, err) < 0)
		return err->code;
	if (!receiver->resumed)
		return prepare_table(receiver, entry->table, table, err);
	if (check_resume_key(entry, after, err) < 0 ||
	    accept_first_member(table, &receiver->policy, entry->table, err) <
		0)
		return err->code;
	message_detail("resuming %s after %s", jrn_buf_text(&table->label),
	    counted(receiver->rows, "row").text);
	return mapping_open(&receiver->mapping, task->db, entry->table, table,
	    &receiver->policy, NULL, err);
}

static int
take_row(struct receiver *receiver, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	const struct policy *policy = &receiver->policy;
	struct jrn_entry tagged = *entry;
	bool repaired = false;
	int rc;

	receiver->rows++;
	/* A load has no sequences, so a count tells which row was refused. */
	tagged.seq = ++receiver->total_rows;
	if (policy->clear_before_load != CLEAR_NO ||
	    policy->repair == REPAIR_NO)
		rc = change_load(&receiver->mapping, &tagged, err);
	else
		rc = change_now(
		    &receiver->mapping, entry, policy->repair, &repaired, err);
	receiver->repairs += repaired + receiver->mapping.nulled;
	return rc;
}

/* Notes what the rows so far hold, in the state that commits with them. */
static int
record_progress(
    struct receiver *receiver, struct task_table *table, struct jrn_error *err)
{
	const struct kept_cut *kept = &receiver->cut;
	const struct jrn_cut cut = {
	    kept->pos, kept->tickets, kept->ticket_count};

	table->dirty = true;
	table->loaded_rows = receiver->rows;
	table->counters.repairs += receiver->repairs;
	receiver->repairs = 0;
	jrn_buf_reset(&table->resume_key);
	if (receiver->resumed)
		return kept_cut_set(&table->overlap, &cut, err);
	table->structure = table_structure(receiver->mapping.source);
	table->mark = (struct mark){.checkpoint = receiver->base};
	kept_cut_clear(&table->overlap);
	if (table->followed.source->stamp != receiver->mapping.source->stamp &&
	    admit_follow(receiver->task, receiver->mapping.source, table, err) <
		0)
		return err->code;
	return kept_cut_set(&table->loaded, &cut, err);
}

static int
end_chunk(struct receiver *receiver, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct task_table *table = table_at_work(receiver);

	if (entry->row == NULL || !mapping_is_resumable(&receiver->mapping))
		return JRN_OK;
	if (record_progress(receiver, table, err) < 0)
		return err->code;
	key_encode(&table->resume_key, entry->table, entry->row);
	if (task_commit_table(receiver->task, table, err) < 0)
		return err->code;
	return task_begin(receiver->task, err);
}

static bool
fulfils(const struct receiver *receiver, const struct recovery *recovery)
{
	const struct task_state *state = &receiver->task->state;

	if (recovery->id == receiver->recovery_id)
		return true;
	if (strcmp(jrn_buf_text(&recovery->action), "load") != 0 ||
	    recovery->id > receiver->load_id)
		return false;
	for (size_t i = 0; i < state->table_count; i++)
		if (state->tables[i]->load_id != receiver->load_id &&
		    recovery_means(recovery, state->tables[i]))
			return false;
	return true;
}

/* A load that someone ran by hand does as well as the one that was asked for.
 */
static void
fulfil_recoveries(const struct receiver *receiver)
{
	struct recoveries *list = &receiver->task->state.recoveries;

	for (size_t i = list->count; i-- > 0;)
		if (fulfils(receiver, &list->items[i]))
			recoveries_remove(list, i);
}

/* Where DDL commits, it must not commit the last rows with the key of an
 * earlier chunk.  Without a key, a rerun starts the table again. */
static int
add_indexes(
    struct receiver *receiver, struct task_table *table, struct jrn_error *err)
{
	struct task *task = receiver->task;

	if (task->db->engine->dialect->ddl_commits) {
		jrn_buf_reset(&table->resume_key);
		if (task_commit_table(task, table, err) < 0)
			return err->code;
	}
	return admit_index(task, receiver->mapping.source, table, err);
}

static int
end_table(struct receiver *receiver, struct jrn_error *err)
{
	struct task *task = receiver->task;
	struct task_table *table = table_at_work(receiver);

	if (task->db->engine->write->flush(task->db, NULL, err) < 0 ||
	    (table->made && add_indexes(receiver, table, err) < 0) ||
	    task_edit(task, err) < 0)
		return err->code;
	if ((table = table_at_work(receiver)) == NULL)
		return jrn_fail(err, JRN_EAGAIN,
		    "task \"%s\" was removed during its load",
		    task->model->name);
	if (record_progress(receiver, table, err) < 0)
		return err->code;
	table->state = TABLE_RUNNING;
	table->error_seq = 0;
	jrn_buf_reset(&table->error);
	if (--receiver->tables_left == 0)
		fulfil_recoveries(receiver);
	if (task_commit_only(
		task, receiver->tables_left > 0 ? table : NULL, err) < 0)
		return err->code;
	message_detail("loaded %s: %s", jrn_buf_text(&table->label),
	    counted(receiver->rows, "row").text);
	receiver->total_tables++;
	leave_table(receiver);
	return JRN_OK;
}

/* A queued row may be the one at fault, so the key is named only when the
 * failure is known to be this row's. */
static int
explain(const struct jrn_entry *entry, bool is_own, struct jrn_error *err)
{
	const struct jrn_entry table_only = {.table = entry->table};
	const struct jrn_error cause = *err;
	struct jrn_buf where = {0};

	if (cause.code != JRN_EDATA)
		return cause.code;
	change_describe(&where, is_own ? entry : &table_only);
	jrn_fail(err, cause.code, "cannot load %s: %s", jrn_buf_text(&where),
	    cause.message);
	jrn_buf_release(&where);
	return jrn_hint(err,
	    "%s\nA table that the load makes has the source's types: to give "
	    "it others, make it first.  Then run the same command again.",
	    cause.hint[0] != '\0'
		? cause.hint
		: "Mend the row in the source, or the target's table.");
}

int
receiver_take(
    void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct receiver *receiver = context;
	int rc;

	if (entry->type == JRN_LB)
		rc = begin_table(receiver, entry, err);
	else if (receiver->table_id != entry->table->id)
		return JRN_OK;
	else if (entry->type == JRN_PT)
		rc = take_row(receiver, entry, err);
	else if (entry->type == JRN_LC)
		rc = end_chunk(receiver, entry, err);
	else
		rc = end_table(receiver, err);
	if (rc == JRN_OK)
		return rc;
	return explain(entry,
	    entry->type == JRN_PT &&
		(receiver->mapping.refused ||
		    receiver->task->db->failed_tag == receiver->total_rows),
	    err);
}

int
receiver_flush(struct receiver *receiver, struct jrn_error *err)
{
	const struct jrn_entry table = {.table = receiver->mapping.source};
	struct db *db = receiver->task->db;

	if (db->engine->write->flush(db, NULL, err) < 0)
		return explain(&table, false, err);
	return JRN_OK;
}

int
receiver_assist(struct receiver *receiver, const struct receiver *leader,
    struct task *task, struct jrn_error *err)
{
	*receiver = (struct receiver){.task = task,
	    .table_id = leader->table_id,
	    .policy = leader->policy};
	return mapping_open(&receiver->mapping, task->db,
	    leader->mapping.source, table_at_work(leader), &leader->policy,
	    NULL, err);
}

int
receiver_spread(struct receiver *receiver, const struct jrn_cut *later,
    struct jrn_error *err)
{
	receiver->resumed = true;
	return kept_cut_set(&receiver->cut, later, err);
}

int
receiver_commit_parts(struct receiver *leader, struct receiver *assistant,
    const struct parts *parts, struct jrn_error *err)
{
	struct task_table *table = table_at_work(leader);

	if (assistant != NULL) {
		leader->rows += assistant->rows;
		leader->total_rows += assistant->rows;
		leader->repairs += assistant->repairs;
		assistant->rows = assistant->repairs = 0;
	}
	if (record_progress(leader, table, err) < 0)
		return err->code;
	if (parts != NULL && mapping_is_resumable(&leader->mapping))
		parts_encode(parts, &table->resume_key);
	if (assistant == NULL)
		return task_commit_table(leader->task, table, err);
	return task_commit_table_on(assistant->task, leader->task, table, err);
}

void
receiver_close(struct receiver *receiver)
{
	leave_table(receiver);
}
