/* A table keeps its place in the target for as long as the task has it. */
#include <string.h>

#include "apply/admit.h"
#include "db/sql.h"

static int
refuse_clash(const struct task_table *holder, const struct jrn_table *source,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "tables %s and %s.%s would both be \"%s\" in the target",
	    jrn_buf_text(&holder->label), source->schema, source->name,
	    jrn_buf_text(&holder->name));
	return jrn_hint(err, "Leave one of them out with -X.");
}

static int
take_place(struct task_state *state, const struct jrn_table *source,
    const struct jrn_table *placed, const struct jrn_catalog *live,
    struct task_table **table, struct jrn_error *err)
{
	const struct task_table *holder =
	    task_find_target(state, placed->schema, placed->name);
	const struct jrn_table *rival =
	    holder != NULL ? jrn_catalog_find(live, holder->id) : NULL;

	if (rival != NULL && rival->id != source->id &&
	    strcmp(rival->name, jrn_buf_text(&holder->source_name)) == 0)
		return refuse_clash(holder, source, err);
	if (task_add_table(state, source->id, table, err) < 0)
		return err->code;
	task_table_describe(*table, source);
	if (holder == *table)
		return JRN_OK;
	text_set(&(*table)->schema, placed->schema);
	text_set(&(*table)->name, placed->name);
	jrn_buf_reset(&(*table)->resume_key);
	(*table)->owned = holder != NULL && holder->owned;
	(*table)->made = holder != NULL && holder->made;
	(*table)->structure = holder != NULL ? holder->structure : 0;
	return holder != NULL ? task_remove_table(state, holder->id, err)
			      : JRN_OK;
}

int
admit_table(struct task *task, const struct jrn_table *source,
    const struct jrn_catalog *live, struct task_table **table,
    struct jrn_error *err)
{
	struct layout layout;
	int rc = layout_make(&layout, task->db, source, err);

	if (rc == JRN_OK)
		rc = take_place(
		    &task->state, source, &layout.table, live, table, err);
	layout_release(&layout);
	if (rc == JRN_OK && ((*table)->schema.failed || (*table)->name.failed))
		return jrn_fail_memory(err);
	return rc;
}

int
admit_look(struct task *task, const struct task_table *table,
    enum presence *presence, struct jrn_error *err)
{
	const struct write_ops *ops = task->db->engine->write;
	struct target_table *target;
	bool empty = false;
	int rc = ops->open(task->db, jrn_buf_text(&table->schema),
	    jrn_buf_text(&table->name), &target, err);

	*presence = TARGET_MISSING;
	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	rc = ops->is_empty(target, &empty, err);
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
	struct layout layout;
	int rc = layout_make(&layout, task->db, source, err);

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

int
admit_drop(
    struct task *task, const struct task_table *table, struct jrn_error *err)
{
	const struct jrn_table names = {.schema = jrn_buf_text(&table->schema),
	    .name = jrn_buf_text(&table->name)};
	struct jrn_buf sql = {0};
	int rc;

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
