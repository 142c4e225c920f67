/* Tables that are new to the task.  Each step first looks at what the target
 * has, and so can be repeated. */
#include "apply/admit.h"
#include "apply/structure.h"
#include "cli/message.h"

/* A table that we made and the source dropped is kept; one that a person made
 * serves its successor too. */
static int
make_room(const struct site *site, struct jrn_error *err)
{
	const struct jrn_table *source = site->entry->table;
	const struct policy *policy = &site->table->lane->policy;
	const struct task_table *holder;
	struct layout layout;
	int rc = layout_make(&layout, site->applier->db, source, policy, err);

	holder = rc < 0 ? NULL
			: task_find_target(&site->applier->task.state,
			      layout.table.schema, layout.table.name);
	if (holder != NULL && !policy_shares_table(policy) &&
	    (!holder->gone || holder->made))
		rc = place_vacate(site, source, &layout.table, err);
	layout_release(&layout);
	return rc;
}

static int
create_in_target(const struct site *site, struct jrn_error *err)
{
	const struct jrn_table *source = site->entry->table;
	struct task_table *table = site->table;
	struct lane *lane = table->lane;
	struct task *task = &site->applier->task;
	enum presence presence;

	if (admit_look(task, table, &presence, err) < 0 ||
	    admit_check_rows(task, table, &lane->policy, presence, err) < 0)
		return err->code;
	table->owned |= presence != TARGET_FILLED;
	table->made |= presence == TARGET_MISSING;
	if (presence == TARGET_FILLED)
		return lane->policy.clear_before_load == CLEAR_NO
		    ? JRN_OK
		    : clearing_empty(site, err);
	if (!table->made)
		return JRN_OK;
	if (reshape_labels(site, source, err) < 0 ||
	    site_before_ddl(site, err) < 0 ||
	    (presence == TARGET_MISSING &&
		admit_create(task, source, table, err) < 0))
		return err->code;
	return site_after_ddl(site, admit_index(task, source, table, err), err);
}

static int
add_record(struct site *site, struct jrn_error *err)
{
	struct applier *applier = site->applier;
	const struct jrn_table *source = site->entry->table;

	if (task_add_table(
		&applier->task.state, source->id, &site->table, err) < 0)
		return err->code;
	task_table_describe(site->table, source);
	site->table->is_new = true;
	site->table->state = TABLE_RUNNING;
	return lane_add(applier, site->table, err);
}

/* JRN_END if the task is not to have the table: it is not wanted, or a load saw
 * a later table in its place. */
static int
admit_new(const struct site *site, struct jrn_error *err)
{
	const struct jrn_entry *entry = site->entry;
	struct applier *applier = site->applier;
	struct task_table *table = site->table;
	int rc;

	if (site->is_skipped ||
	    (table->lane->policy.ddl == DDL_IGNORE && !site_is_accepted(site)))
		return JRN_END;
	if (entry->type != JRN_CT || entry->flags & JRN_NEEDS_LOAD) {
		table->state = TABLE_LOADING;
		table->lane->idle = true;
		message_warn("table %s gets no changes until jrn-load has "
			     "loaded it whole",
		    jrn_buf_text(&table->label));
		return JRN_OK;
	}
	if ((rc = site_permit(site, "is new", err)) < 0 ||
	    (rc = make_room(site, err)) != JRN_OK)
		return rc;
	message_detail("creating table %s", jrn_buf_text(&table->label));
	if (admit_table(&applier->task, entry->table,
		jrn_reader_catalog(applier->reader), &table, err) < 0)
		return err->code;
	table->structure = table_structure(entry->table);
	table->is_new = true;
	return applier->dry_run ? JRN_OK : create_in_target(site, err);
}

int
creation_apply(struct site *site, struct jrn_error *err)
{
	int rc = site->table == NULL ? add_record(site, err) : JRN_OK;

	if (rc < 0 || (rc = admit_new(site, err)) < 0)
		return rc;
	site->table->is_new = false;
	return rc == JRN_END ? task_remove_table(&site->applier->task.state,
				   site->table->id, err)
			     : JRN_OK;
}
