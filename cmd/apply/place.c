/* Tables that are renamed and dropped.
 *
 * The task remembers a dropped table that the target keeps, so that it can step
 * aside, and lose nothing, when another wants its name.  Each step first looks
 * at what the target has, and so can be repeated. */
#include <string.h>
#include <strings.h>

#include "apply/admit.h"
#include "apply/structure.h"
#include "cli/message.h"
#include "task/hash.h"

/* No source gives a table such an id. */
#define GONE_ID (UINT64_C(3) << 62)

static uint64_t
seq_of(const struct site *site)
{
	return site->entry != NULL
	    ? site->entry->seq
	    : site->applier->task.state.mark.checkpoint.seq;
}

static struct jrn_table
place_of(const struct task_table *table)
{
	return (struct jrn_table){.schema = jrn_buf_text(&table->schema),
	    .name = jrn_buf_text(&table->name)};
}

static int
exists(const struct site *site, const struct jrn_table *place, bool *found,
    struct jrn_error *err)
{
	struct db *db = site->applier->db;
	struct target_table *target;
	const int rc = db->engine->write->open(
	    db, place->schema, place->name, &target, err);

	if ((*found = rc == JRN_OK))
		db->engine->write->close(target);
	return rc < 0 ? rc : JRN_OK;
}

static int
record_place(
    struct task_table *table, const struct jrn_table *to, struct jrn_error *err)
{
	if (to->schema != table->schema.data)
		text_set(&table->schema, to->schema);
	text_set(&table->name, to->name);
	mapping_close(&table->lane->mapping);
	table->dirty = true;
	return table->schema.failed || table->name.failed ? jrn_fail_memory(err)
							  : JRN_OK;
}

/* One that is no longer in its old place was moved before. */
static int
move(const struct site *site, const struct jrn_table *to, struct jrn_error *err)
{
	const struct jrn_table from = place_of(site->table);
	struct db *db = site->applier->db;
	bool found;

	if (exists(site, &from, &found, err) < 0 ||
	    (found &&
		(site_before_ddl(site, err) < 0 ||
		    site_after_ddl(site,
			db->engine->write->rename(db, &from, to, err),
			err) < 0)))
		return err->code;
	return record_place(site->table, to, err);
}

static int
step_aside(const struct site *site, struct jrn_error *err)
{
	struct task_table *table = site->table;
	struct jrn_table aside = place_of(table);
	struct jrn_buf name = {0};
	int rc;

	name_aside(
	    &name, aside.name, table->gone ? "dropped" : "moved", seq_of(site));
	aside.name = jrn_buf_text(&name);
	if (table->gone)
		message_warn("the target's copy of the dropped table %s is now "
			     "\"%s\": another table has its name",
		    jrn_buf_text(&table->label), aside.name);
	if ((rc = jrn_buf_check(&name, err)) == JRN_OK)
		rc = move(site, &aside, err);
	table->misnamed = !table->gone;
	jrn_buf_release(&name);
	return rc;
}

/* Whether the holder's place in the journal is beyond this entry. */
static bool
is_ahead(const struct task_table *holder, const struct jrn_entry *entry)
{
	return holder->state == TABLE_LOADING ||
	    (entry != NULL && !holder->gone &&
		(holder->lane->first_seq > entry->seq ||
		    kept_cut_holds(&holder->loaded, entry)));
}

/* A source that compares its catalog tells of a swap one table at a time: a
 * holder that seems to have the taker's very name is about to lose it. */
static bool
gives_way(const struct site *holder, const struct jrn_table *taker)
{
	const struct task_table *table = holder->table;

	if (table->gone)
		return true;
	return !table->lane->idle && site_licence(holder).renames &&
	    (table->misnamed ||
		(strcmp(jrn_buf_text(&table->source_name), taker->name) == 0 &&
		    strcmp(jrn_buf_text(&table->source_schema),
			taker->schema) == 0));
}

int
place_vacate(const struct site *site, const struct jrn_table *source,
    const struct jrn_table *place, struct jrn_error *err)
{
	struct site holder = *site;

	holder.table = task_find_target(
	    &site->applier->task.state, place->schema, place->name);
	if (holder.table == NULL || holder.table->id == source->id)
		return JRN_OK;
	if (is_ahead(holder.table, site->entry))
		return JRN_END;
	if (gives_way(&holder, source))
		return site->applier->dry_run ? JRN_OK
					      : step_aside(&holder, err);
	jrn_fail(err, JRN_EDATA,
	    "the target's table \"%s\" already follows table %s", place->name,
	    jrn_buf_text(&holder.table->label));
	return jrn_hint(err, "%s",
	    holder.table->misnamed || holder.table->lane->policy.ddl < DDL_ALTER
		? "If that one was renamed, accept the change with "
		  "jrn-checkpoint --recover structure."
		: "Give one of them another name with the key \"to\".");
}

/* A target may take two spellings for one name. */
static int
take_place(const struct site *site, const struct jrn_table *source,
    const struct jrn_table *place, struct jrn_error *err)
{
	const struct jrn_table old = place_of(site->table);
	const struct task_table *holder = task_find_target(
	    &site->applier->task.state, place->schema, place->name);
	bool has_old, has_new = false;
	int rc;

	if (exists(site, &old, &has_old, err) < 0 ||
	    (!has_old && exists(site, place, &has_new, err) < 0))
		return err->code;
	if (has_new && holder == NULL)
		return record_place(site->table, place, err);
	if (!site_licence(site).renames)
		return JRN_END;
	if ((rc = place_vacate(site, source, place, err)) != JRN_OK)
		return rc;
	if (strcasecmp(old.name, place->name) == 0 &&
	    strcmp(old.schema, place->schema) == 0 && step_aside(site, err) < 0)
		return err->code;
	return move(site, place, err);
}

int
place_settle(const struct site *site, struct jrn_error *err)
{
	struct task_table *table = site->table;
	const struct jrn_table *source = table->followed.source;
	const struct jrn_table old = place_of(table);
	struct layout layout;
	int rc = layout_make(
	    &layout, site->applier->db, source, &table->lane->policy, err);

	if (rc == JRN_OK && !site->applier->dry_run &&
	    (strcmp(old.schema, layout.table.schema) != 0 ||
		strcmp(old.name, layout.table.name) != 0))
		rc = take_place(site, source, &layout.table, err);
	table->misnamed = rc == JRN_END && site_licence(site).warns;
	layout_release(&layout);
	return rc < 0 ? rc : JRN_OK;
}

/* The sections of the model go by name, and rows must not change with it. */
static int
change_policy(const struct site *site, struct jrn_error *err)
{
	struct task_table *table = site->table;
	struct policy *policy = &table->lane->policy;
	const enum ddl ddl = policy->ddl;

	model_policy(site->applier->model, site->entry->table, policy);
	if (ddl != site->applier->model->defaults.ddl)
		policy->ddl = ddl;
	if (model_mapping_hash(policy) == table->mapped)
		return JRN_END;
	if (site_is_accepted(site) || site->is_skipped) {
		table->mapped = model_mapping_hash(policy);
		return JRN_OK;
	}
	jrn_fail(err, JRN_EDATA,
	    "under its new name, the model gives the table other rows or "
	    "columns");
	return jrn_hint(err,
	    "Make its section match both names, or accept the difference with "
	    "jrn-checkpoint --recover structure, or --recover load.");
}

int
place_rename(const struct site *site, struct jrn_error *err)
{
	const struct jrn_table *named = site->entry->table;
	struct task_table *table = site->table;
	struct followed *followed = &table->followed;
	struct jrn_table source = *followed->source;
	int changed;

	if ((strcmp(source.name, named->name) != 0 ||
		strcmp(source.schema, named->schema) != 0) &&
	    site_permit(site, "was renamed", err) < 0)
		return err->code;
	source.schema = named->schema;
	source.name = named->name;
	source.flags = named->flags;
	if ((changed = change_policy(site, err)) < 0 ||
	    followed_set(followed, &followed->source, &source, err) < 0)
		return err->code;
	task_table_describe(table, named);
	if (place_settle(site, err) < 0)
		return err->code;
	return changed == JRN_END
	    ? JRN_OK
	    : reshape(site, followed->source, RESHAPE_CHANGED, err);
}

static int
drop_in_target(const struct site *site, struct jrn_error *err)
{
	const struct jrn_table place = place_of(site->table);
	struct task *task = &site->applier->task;
	bool found = false;

	message_detail("dropping table %s", jrn_buf_text(&site->table->label));
	if (!site->applier->dry_run && exists(site, &place, &found, err) < 0)
		return err->code;
	if (found &&
	    (site_before_ddl(site, err) < 0 ||
		site_after_ddl(site, admit_drop(task, site->table, err), err) <
		    0))
		return err->code;
	return task_remove_table(&task->state, site->table->id, err);
}

/* The source may give the id to another table. */
static int
remember_dropped(const struct site *site, struct jrn_error *err)
{
	const struct task_table *table = site->table;
	const struct jrn_table names = task_table_names(table);
	const struct jrn_table place = place_of(table);
	const struct licence licence = site_licence(site);
	struct task_state *state = &site->applier->task.state;
	const uint64_t id =
	    hash_number(hash_number(HASH_START, table->id), seq_of(site));
	struct task_table *left;

	if (task_add_table(state, id | GONE_ID, &left, err) < 0)
		return err->code;
	task_table_describe(left, &names);
	left->state = TABLE_RUNNING;
	left->gone = true;
	left->made = table->made;
	left->owned = table->owned;
	if (licence.warns && !licence.alters)
		text_set(
		    &left->drift, "it was dropped, and the target keeps it");
	else if (licence.warns)
		message_warn("table %s was dropped; the target keeps it, since "
			     "drop_table = no",
		    jrn_buf_text(&table->label));
	if (lane_add(site->applier, left, err) < 0 ||
	    record_place(left, &place, err) < 0)
		return err->code;
	return task_remove_table(state, table->id, err);
}

static bool
may_drop(const struct policy *policy)
{
	return policy->drop_table == DROP_UNSET
	    ? policy->ddl == DDL_ALTER_DROP
	    : policy->drop_table == DROP_YES;
}

/* Of a shared table, only this task's rows go. */
int
place_drop(const struct site *site, struct jrn_error *err)
{
	struct task_table *table = site->table;
	struct lane *lane = table->lane;
	const bool drops = may_drop(&lane->policy) && !site->is_skipped;

	if (site_permit(site, "was dropped", err) < 0)
		return err->code;
	mapping_close(&lane->mapping);
	if (drops)
		return drop_in_target(site, err);
	if (!policy_shares_table(&lane->policy))
		return remember_dropped(site, err);
	return task_remove_table(&site->applier->task.state, table->id, err);
}

int
place_accept_drop(const struct site *site, struct jrn_error *err)
{
	jrn_buf_reset(&site->table->drift);
	return may_drop(&site->table->lane->policy) ? drop_in_target(site, err)
						    : JRN_OK;
}
