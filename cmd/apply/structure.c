/* Entries that concern a whole table: what the model allows for each. */
#include <string.h>

#include "apply/accept.h"
#include "apply/layout.h"
#include "apply/structure.h"
#include "cli/message.h"
#include "db/sql.h"

static const struct policy *
policy_of(const struct site *site)
{
	return &site->table->lane->policy;
}

bool
site_is_accepted(const struct site *site)
{
	const struct task_state *state = &site->applier->task.state;
	const uint64_t before = site->entry != NULL
	    ? jrn_reader_checkpoint(site->applier->reader)->seq
	    : 0;

	if (site->entry == NULL)
		return site->table->lane->is_accepting;
	return before < state->accepted || before < site->table->accepted;
}

/* Under ddl = yes only our own constraints are lifted.  Other tasks' rows keep
 * a shared table from losing anything. */
struct licence
site_licence(const struct site *site)
{
	const struct policy *policy = policy_of(site);
	const bool is_own = !policy_shares_table(policy);
	const bool made = site->table->made;
	enum ddl ddl = policy->ddl;
	struct licence licence = {.warns = ddl != DDL_IGNORE};

	if (site->is_skipped || policy->update_only)
		return licence;
	if (ddl < DDL_ALTER && site_is_accepted(site))
		ddl = made ? DDL_ALTER_DROP : DDL_ALTER;
	licence.alters = ddl >= DDL_ALTER;
	licence.loosens = licence.alters || (ddl == DDL_YES && made);
	licence.renames = licence.alters && is_own;
	licence.drops = ddl == DDL_ALTER_DROP && is_own;
	return licence;
}

int
site_permit(const struct site *site, const char *what, struct jrn_error *err)
{
	if (policy_of(site)->ddl != DDL_NO || site->is_skipped ||
	    site_is_accepted(site))
		return JRN_OK;
	jrn_fail(err, JRN_EDATA, "structure change: %s %s, and ddl = no",
	    jrn_buf_text(&site->table->label), what);
	return jrn_hint(err,
	    "Accept it with jrn-checkpoint --recover structure: the next "
	    "jrn-apply then makes whatever change the target still lacks.");
}

int
site_commit(const struct site *site, struct jrn_error *err)
{
	site->table->dirty = true;
	if ((site->entry != NULL
		    ? pass_commit_before(site->applier, site->entry, err)
		    : task_commit(&site->applier->task, err)) < 0)
		return err->code;
	site->table->dirty = true;
	return JRN_OK;
}

bool
site_ddl_commits(const struct site *site)
{
	return site->applier->db->engine->dialect->ddl_commits;
}

int
site_before_ddl(const struct site *site, struct jrn_error *err)
{
	mapping_close(&site->table->lane->mapping);
	return site_ddl_commits(site) ? site_commit(site, err) : JRN_OK;
}

int
site_after_ddl(const struct site *site, int rc, struct jrn_error *err)
{
	return rc < 0 ? rc : task_begin(&site->applier->task, err);
}

/* Whether the change shows in what the target gets.  A model that no longer
 * suits the old definition was edited for the new one. */
static bool
matters(const struct site *site, const struct jrn_table *from)
{
	const struct db *db = site->applier->db;
	struct layout old = {0}, new = {0};
	struct jrn_error ignored;
	const bool differs =
	    layout_make(&old, db, from, policy_of(site), &ignored) < 0 ||
	    layout_make(
		&new, db, site->entry->table, policy_of(site), &ignored) < 0 ||
	    table_structure(&old.table) != table_structure(&new.table) ||
	    loses_uniqueness(&old.table, &new.table);

	layout_release(&old);
	layout_release(&new);
	return differs;
}

/* A stale table gets no rows, so its changes wait for the refresh, when it is
 * empty and any of them can be made. */
static int
change_table(const struct site *site, struct jrn_error *err)
{
	const struct jrn_entry *entry = site->entry;
	const struct jrn_table *previous = entry->previous;
	struct task_table *table = site->table;
	const uint32_t flags =
	    entry->table->flags | (previous != NULL ? previous->flags : 0);

	if (!site->is_skipped && !site_is_accepted(site) &&
	    accept_renames(policy_of(site), entry, err) < 0)
		return err->code;
	if (policy_of(site)->ddl == DDL_NO &&
	    matters(site, table->followed.source) &&
	    (previous == NULL || matters(site, previous)) &&
	    site_permit(site, "has other columns or keys", err) < 0)
		return err->code;
	if (entry->type == JRN_CG && entry->flags & JRN_NEEDS_LOAD)
		return clearing_withheld(site, err);
	if (!(flags & JRN_TABLE_STALE))
		return reshape(site, entry->table, RESHAPE_CHANGED, err);
	if (site_is_accepted(site))
		table->accepted = NO_SEQ;
	return JRN_OK;
}

static int
dispatch(struct site *site, struct jrn_error *err)
{
	if (site->table == NULL || site->table->is_new)
		return creation_apply(site, err);
	switch (site->entry->type) {
	case JRN_CT:
	case JRN_CG:
		return change_table(site, err);
	case JRN_FN:
		return place_rename(site, err);
	case JRN_DT:
		return place_drop(site, err);
	default:
		return clearing_apply(site, err);
	}
}

/* A model that does not suit the new structure stops only this table, and only
 * here. */
int
structure_apply(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, bool is_skipped, struct jrn_error *err)
{
	struct site site = {applier, table, entry, is_skipped};
	const int rc = dispatch(&site, err);

	if (rc == JRN_EUSAGE)
		err->code = JRN_EDATA;
	return rc < 0 ? err->code : JRN_OK;
}

static bool
lacks_a_column(const struct jrn_table *table, const struct jrn_table *other)
{
	for (uint32_t i = 0; i < other->column_count; i++)
		if (column_with_id(table, other->columns[i].id) < 0)
			return true;
	return false;
}

/* A trigger source journals a change at the next pull, so a load can be ahead
 * of a row's definition.  If the row lacks a column for that reason, the pull
 * also brings a refresh. */
int
structure_map(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	const struct site site = {applier, table, entry, false};
	const struct jrn_table *followed = table->followed.source;
	const struct mapping *mapping = &table->lane->mapping;

	if (mapping->source != NULL &&
	    mapping->source->stamp == entry->table->stamp)
		return JRN_OK;
	if (table_structure(followed) == table_structure(entry->table))
		return reshape_map(&site, entry->table, err);
	if (table->loaded.set && lacks_a_column(entry->table, followed)) {
		table->awaits_refresh = true;
		return JRN_END;
	}
	if (!table->loaded.set &&
	    (entry_flush(applier, err) < 0 ||
		reshape(&site, entry->table, RESHAPE_JUMPED, err) < 0))
		return err->code;
	return reshape_map(&site, entry->table, err);
}

static void
warn_of_table(const struct task_table *table)
{
	const char *label = jrn_buf_text(&table->label);

	if (table->awaits_refresh)
		message_warn("table %s has drifted: it gets no changes until "
			     "the journal has a fresh copy of it, which "
			     "capturing with --refresh asks for",
		    label);
	if (table->misnamed)
		message_warn("table %s has drifted: it is still \"%s\" in the "
			     "target; jrn-checkpoint --recover structure "
			     "accepts that change",
		    label, jrn_buf_text(&table->name));
	if (table->drift.len > 0 && table->gone)
		message_warn("table %s has drifted: %s as \"%s\"; "
			     "jrn-checkpoint --recover structure accepts that",
		    label, table->drift.data, jrn_buf_text(&table->name));
	else if (table->drift.len > 0)
		message_warn("table %s has drifted: %s; %s", label,
		    table->drift.data,
		    reshape_lacks_values(table)
			? "jrn-checkpoint --recover structure, then jrn-apply "
			  "with the source named, brings it level"
			: "jrn-checkpoint --recover structure brings it level");
}

void
structure_warn(const struct applier *applier)
{
	const struct task_state *state = &applier->task.state;

	for (size_t i = 0; i < state->table_count; i++)
		if (state->tables[i]->state != TABLE_LOADING)
			warn_of_table(state->tables[i]);
}
