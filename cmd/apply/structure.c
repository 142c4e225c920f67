/* Entries that concern a whole table. */
#include <string.h>

#include "apply/accept.h"
#include "apply/admit.h"
#include "apply/applier.h"
#include "cli/message.h"

int
structure_refuse(
    const struct task_table *table, const char *what, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA, "structure change: %s %s",
	    jrn_buf_text(&table->label), what);
	return jrn_hint(err,
	    "Load the table again with jrn-load -T, or make the same change in "
	    "the target and skip this one.");
}

static int
create_in_target(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	const struct policy *policy = &table->lane->policy;
	struct task *task = &applier->task;
	enum presence presence;

	if (admit_look(task, table, &presence, err) < 0 ||
	    admit_check_rows(task, table, policy, presence, err) < 0)
		return err->code;
	table->owned |= presence != TARGET_FILLED;
	table->made |= presence == TARGET_MISSING;
	if (presence == TARGET_MISSING)
		return admit_create(task, entry->table, table, err) < 0
		    ? err->code
		    : admit_index(task, entry->table, table, err);
	if (presence == TARGET_EMPTY || policy->clear_before_load == CLEAR_NO)
		return JRN_OK;
	if (entry_map(applier, table, entry, err) < 0)
		return err->code;
	return mapping_clear(&table->lane->mapping, err);
}

/* Whether a load saw a later table in this one's place. */
static int
was_replaced(const struct applier *applier, const struct jrn_entry *entry,
    bool *replaced, struct jrn_error *err)
{
	const struct task_table *holder;
	const int rc =
	    admit_find_holder(&applier->task, entry->table, &holder, err);

	*replaced = holder != NULL &&
	    (holder->state == TABLE_LOADING ||
		kept_cut_holds(&holder->loaded, entry));
	return rc;
}

int
structure_create(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct task_table *table;
	bool replaced;

	if (was_replaced(applier, entry, &replaced, err) < 0)
		return err->code;
	if (replaced)
		return JRN_OK;
	if (admit_table(&applier->task, entry->table,
		jrn_reader_catalog(applier->reader), &table, err) < 0 ||
	    lane_add(applier, table, err) < 0)
		return err->code;
	if ((entry->flags & JRN_NEEDS_LOAD) != 0) {
		table->lane->idle = true;
		message_warn("table %s gets no changes until jrn-load has "
			     "loaded it whole",
		    jrn_buf_text(&table->label));
		return JRN_OK;
	}
	table->state = TABLE_RUNNING;
	table->structure = table_structure(entry->table);
	message_detail("creating table %s", jrn_buf_text(&table->label));
	return applier->dry_run ? JRN_OK
				: create_in_target(applier, table, entry, err);
}

static int
truncate_table(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	struct lane *lane = table->lane;

	if (applier->dry_run || (entry->table->flags & JRN_TABLE_STALE) != 0)
		return JRN_OK;
	if (entry_map(applier, table, entry, err) < 0)
		return err->code;
	if (entry->member != NULL)
		return mapping_clear_member(&lane->mapping, entry->member, err);
	return mapping_clear(&lane->mapping, err);
}

/* A trigger source learns of a change only at the next pull, and may journal it
 * after a load has seen it. */
static bool
is_known(const struct task_table *table, const struct jrn_entry *entry)
{
	const struct jrn_table names = task_table_names(table);

	return strcmp(names.name, entry->table->name) == 0 &&
	    strcmp(names.schema, entry->table->schema) == 0;
}

int
structure_apply(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	switch (entry->type) {
	case JRN_CR:
	case JRN_MD:
		return truncate_table(applier, table, entry, err);
	case JRN_CT:
	case JRN_CG:
		if (table_structure(entry->table) == table->structure)
			return JRN_OK;
		return structure_refuse(
		    table, "has other columns or another key", err);
	case JRN_FN:
		return is_known(table, entry)
		    ? JRN_OK
		    : structure_refuse(table, "has this new name", err);
	case JRN_DT:
		return structure_refuse(table, "was dropped", err);
	case JRN_RG:
		return accept_reorganised(&table->lane->policy, err);
	default:
		return JRN_OK;
	}
}

int
structure_skip(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	if (entry->type == JRN_DT)
		return task_remove_table(&applier->task.state, table->id, err);
	if (entry->type == JRN_FN)
		task_table_describe(table, entry->table);
	if (entry->type == JRN_CG)
		table->structure = table_structure(entry->table);
	return JRN_OK;
}
