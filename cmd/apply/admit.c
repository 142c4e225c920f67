/* A table keeps its place in the target for as long as the task has it. */
#include <string.h>
#include <strings.h>

#include "apply/accept.h"
#include "apply/admit.h"
#include "apply/tag.h"
#include "cli/message.h"
#include "db/sql.h"
#include "model/check.h"

static int
refuse_clash(const struct task_table *holder, const struct jrn_table *source,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "tables %s and %s.%s would both be \"%s\" in the target",
	    jrn_buf_text(&holder->label), source->schema, source->name,
	    jrn_buf_text(&holder->name));
	return jrn_hint(err,
	    "Leave one of them out with -X, or give it another name with the "
	    "model's \"to\".");
}

static void
policy_of(const struct task *task, const struct task_table *table,
    struct policy *policy)
{
	const struct jrn_table names = task_table_names(table);

	model_policy(task->model, &names, policy);
}

static bool
is_same_place(const struct db *db, const struct task_table *table,
    const struct jrn_table *placed)
{
	int (*const compare)(const char *, const char *) =
	    db->tables_ignore_case ? strcasecmp : strcmp;

	return compare(jrn_buf_text(&table->name), placed->name) == 0 &&
	    compare(jrn_buf_text(&table->schema), placed->schema) == 0;
}

/* Tables with different tags share a place, and a lookup table takes none. */
static const struct task_table *
find_holder(const struct task *task, const struct jrn_table *source,
    const struct jrn_table *placed, const struct policy *policy)
{
	for (size_t i = 0; i < task->state.table_count; i++) {
		const struct task_table *table = task->state.tables[i];
		struct policy other;

		if (!is_same_place(task->db, table, placed))
			continue;
		policy_of(task, table, &other);
		if (table->id == source->id ||
		    (!policy->update_only && !other.update_only &&
			policy_tags_hash(policy) == policy_tags_hash(&other)))
			return table;
	}
	return NULL;
}

int
admit_find_holder(const struct task *task, const struct jrn_table *source,
    const struct task_table **holder, struct jrn_error *err)
{
	struct layout layout = {0};
	struct policy policy;
	int rc;

	model_policy(task->model, source, &policy);
	rc = layout_make(&layout, task->db, source, &policy, err);
	*holder =
	    rc < 0 ? NULL : find_holder(task, source, &layout.table, &policy);
	layout_release(&layout);
	return rc;
}

/* Under other tags, the rows are another source's, and so may the table be. */
static void
follow_model(struct task_table *table, const struct policy *policy)
{
	const uint64_t tags = policy_tags_hash(policy);

	if (policy->update_only || (table->tags != 0 && table->tags != tags))
		table->owned = table->made = false;
	table->mapped = model_mapping_hash(policy);
	table->tags = tags;
	table->dirty = true;
}

static int
take_place(struct task *task, const struct jrn_table *source,
    const struct jrn_table *placed, const struct policy *policy,
    const struct jrn_catalog *live, struct task_table **table,
    struct jrn_error *err)
{
	struct task_state *state = &task->state;
	const struct task_table *holder =
	    find_holder(task, source, placed, policy);
	const struct jrn_table *rival =
	    holder != NULL ? jrn_catalog_find(live, holder->id) : NULL;

	if (rival != NULL && rival->id != source->id &&
	    strcmp(rival->name, jrn_buf_text(&holder->source_name)) == 0)
		return refuse_clash(holder, source, err);
	if (task_add_table(state, source->id, table, err) < 0)
		return err->code;
	task_table_describe(*table, source);
	if (holder != NULL && holder == *table)
		return JRN_OK;
	text_set(&(*table)->schema, placed->schema);
	text_set(&(*table)->name, placed->name);
	jrn_buf_reset(&(*table)->resume_key);
	(*table)->owned = holder != NULL && holder->owned;
	(*table)->made = holder != NULL && holder->made;
	(*table)->structure = holder != NULL ? holder->structure : 0;
	(*table)->mapped = holder != NULL ? holder->mapped : 0;
	(*table)->tags = holder != NULL ? holder->tags : 0;
	return holder != NULL ? task_remove_table(state, holder->id, err)
			      : JRN_OK;
}

/* The layout is released even after a failure. */
static int
lay_out_checked(const struct task *task, const struct jrn_table *source,
    struct layout *layout, struct policy *policy, struct jrn_error *err)
{
	int rc;

	*layout = (struct layout){0};
	model_policy(task->model, source, policy);
	if ((rc = model_check_columns(task->model, source, NULL, err)) < 0 ||
	    (rc = layout_make(layout, task->db, source, policy, err)) < 0)
		return rc;
	return accept_table(task, source, layout, policy, err);
}

int
admit_follow(struct task *task, const struct jrn_table *source,
    struct task_table *table, struct jrn_error *err)
{
	struct followed *followed = &table->followed;
	struct layout layout = {0};
	struct policy policy;
	int rc;

	model_policy(task->model, source, &policy);
	rc = layout_make(&layout, task->db, source, &policy, err);
	layout.table.foreign_key_count = layout.table.note_count = 0;
	if (rc == JRN_OK &&
	    (rc = followed_set(
		 followed, &followed->laid, &layout.table, err)) == JRN_OK &&
	    (rc = followed_set(followed, &followed->source, source, err)) ==
		JRN_OK)
		rc = followed_set(followed, &followed->intended, NULL, err);
	layout_release(&layout);
	jrn_buf_reset(&table->drift);
	table->misnamed = table->missed_rows = table->awaits_refresh = false;
	table->has_history = table->is_new = false;
	table->accepted = 0;
	return rc;
}

int
admit_table(struct task *task, const struct jrn_table *source,
    const struct jrn_catalog *live, struct task_table **table,
    struct jrn_error *err)
{
	struct layout layout = {0};
	struct policy policy;
	int rc = lay_out_checked(task, source, &layout, &policy, err);

	if (rc == JRN_OK)
		rc = take_place(
		    task, source, &layout.table, &policy, live, table, err);
	layout_release(&layout);
	if (rc < 0)
		return rc;
	if ((*table)->mapped != model_mapping_hash(&policy)) {
		/* What the target has is no start for a load under these keys.
		 */
		(*table)->structure = 0;
		jrn_buf_reset(&(*table)->resume_key);
	}
	follow_model(*table, &policy);
	return (*table)->schema.failed || (*table)->name.failed
	    ? jrn_fail_memory(err)
	    : admit_follow(task, source, *table, err);
}

int
admit_accept(struct task *task, const struct jrn_table *source,
    struct task_table *table, struct jrn_error *err)
{
	struct layout layout = {0};
	struct policy policy;
	const int rc = lay_out_checked(task, source, &layout, &policy, err);

	layout_release(&layout);
	if (rc == JRN_OK)
		follow_model(table, &policy);
	return rc;
}

int
admit_look(struct task *task, const struct task_table *table,
    enum presence *presence, struct jrn_error *err)
{
	const struct write_ops *ops = task->db->engine->write;
	struct target_table *target;
	struct policy policy;
	bool empty = false;
	int rc;

	policy_of(task, table, &policy);
	*presence = policy.update_only ? TARGET_EMPTY : TARGET_MISSING;
	if (policy.update_only)
		return JRN_OK;
	rc = ops->open(task->db, jrn_buf_text(&table->schema),
	    jrn_buf_text(&table->name), &target, err);
	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	rc = tags_is_empty(target, &policy, &empty, err);
	ops->close(target);
	*presence = empty ? TARGET_EMPTY : TARGET_FILLED;
	return rc;
}

int
admit_check_rows(const struct task *task, const struct task_table *table,
    const struct policy *policy, enum presence presence, struct jrn_error *err)
{
	if (presence != TARGET_FILLED || table->owned ||
	    policy->clear_before_load != CLEAR_AUTO)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "table \"%s\" in %s has rows that task \"%s\" did not load",
	    jrn_buf_text(&table->name), task->db->label, task->model->name);
	return jrn_hint(err,
	    "Give -o clear_before_load=yes to replace them, or "
	    "-o clear_before_load=no to add to them.");
}

typedef int define_fn(
    struct db *db, const struct jrn_table *table, struct jrn_error *err);

static int
with_layout(struct task *task, define_fn *define,
    const struct jrn_table *source, const struct task_table *table,
    struct jrn_error *err)
{
	struct layout layout = {0};
	struct policy policy;
	int rc;

	policy_of(task, table, &policy);
	if (policy.update_only)
		return JRN_OK;
	rc = layout_make(&layout, task->db, source, &policy, err);
	for (uint32_t i = 0; rc == JRN_OK && i < layout.lost_index_count; i++)
		message_warn("table %s: the target does not get the index "
			     "\"%s\": its SQL does not suit the model",
		    jrn_buf_text(&table->label), layout.lost_indexes[i]);
	layout.table.schema = jrn_buf_text(&table->schema);
	layout.table.name = jrn_buf_text(&table->name);
	if (rc == JRN_OK)
		rc = define(task->db, &layout.table, err);
	layout_release(&layout);
	return rc;
}

int
admit_create(struct task *task, const struct jrn_table *source,
    const struct task_table *table, struct jrn_error *err)
{
	return with_layout(
	    task, task->db->engine->write->create, source, table, err);
}

int
admit_index(struct task *task, const struct jrn_table *source,
    const struct task_table *table, struct jrn_error *err)
{
	return with_layout(
	    task, task->db->engine->write->add_indexes, source, table, err);
}

static int
leave_shared(struct task *task, const struct task_table *table,
    const struct policy *policy, struct jrn_error *err)
{
	const struct write_ops *ops = task->db->engine->write;
	struct target_table *target;
	int rc = policy->update_only
	    ? JRN_END
	    : ops->open(task->db, jrn_buf_text(&table->schema),
		  jrn_buf_text(&table->name), &target, err);

	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	rc = tags_clear(target, policy, err);
	ops->close(target);
	return rc;
}

int
admit_drop(
    struct task *task, const struct task_table *table, struct jrn_error *err)
{
	const struct jrn_table names = {.schema = jrn_buf_text(&table->schema),
	    .name = jrn_buf_text(&table->name)};
	struct jrn_buf sql = {0};
	struct policy policy;
	int rc;

	policy_of(task, table, &policy);
	if (policy_shares_table(&policy))
		return leave_shared(task, table, &policy, err);
	jrn_buf_puts(&sql, "DROP TABLE ");
	sql_table(&sql, task->db->engine->dialect, &names);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK) {
		const struct statement statement = {.sql = sql.data};

		rc = task->db->engine->write->query(
		    task->db, &statement, NULL, NULL, err);
	}
	jrn_buf_release(&sql);
	return rc;
}
