/* Whether an entry is for this task, and in which way it is written. */
#include <inttypes.h>

#include "apply/applier.h"
#include "apply/change.h"
#include "apply/layout.h"
#include "cli/message.h"
#include "cli/progress.h"

/* A bulk load costs a few round trips to begin and to end. */
enum { INSERTS_BEFORE_BULK = 200 };

static bool
is_row(const struct jrn_entry *entry)
{
	return entry->type == JRN_PT || entry->type == JRN_UP ||
	    entry->type == JRN_DL;
}

int
entry_map(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	struct mapping *mapping = &table->lane->mapping;

	if (mapping->source != NULL &&
	    mapping->source->stamp == entry->table->stamp)
		return JRN_OK;
	mapping_close(mapping);
	if (table_structure(entry->table) != table->structure)
		return structure_refuse(
		    table, "has another structure now", err);
	return mapping_open(mapping, applier->db, entry->table, table,
	    &table->lane->policy, NULL, err);
}

static int
queue_row(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	int rc;

	net_gather(applier->net, batch_takes(applier, table, entry));
	rc = change_queue(&table->lane->mapping, entry, err);
	net_gather(applier->net, false);
	return rc;
}

static int
write_row(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	struct lane *lane = table->lane;
	struct mapping *mapping = &lane->mapping;
	const struct lane *inserting = applier->inserting;
	bool repaired = false;
	int rc;

	applier->inserting = NULL;
	if (entry_map(applier, table, entry, err) < 0)
		return err->code;
	if (kept_cut_holds(&table->overlap, entry)) {
		rc = change_overwrite(mapping, entry, err);
		return rc == JRN_OK && applier->is_careful
		    ? applier->db->engine->write->flush(applier->db, NULL, err)
		    : rc;
	}
	if (applier->is_careful) {
		rc = change_now(
		    mapping, entry, lane->policy.repair, &repaired, err);
		lane->pending.repairs += repaired;
		return rc;
	}
	if (entry->type != JRN_PT)
		return queue_row(applier, table, entry, err);
	applier->inserting = lane;
	applier->insert_run = inserting == lane ? applier->insert_run + 1 : 0;
	return applier->insert_run < INSERTS_BEFORE_BULK
	    ? queue_row(applier, table, entry, err)
	    : change_load(mapping, entry, err);
}

static int
apply_row(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	struct counters *pending = &table->lane->pending;

	/* The refresh that is owed will replace every row. */
	if ((entry->table->flags & JRN_TABLE_STALE) != 0)
		return JRN_OK;
	pending->inserts += entry->type == JRN_PT;
	pending->updates += entry->type == JRN_UP;
	pending->deletes += entry->type == JRN_DL;
	progress_reach(entry->seq);
	progress_add(1);
	if (applier->dry_run)
		return JRN_OK;
	if (write_row(applier, table, entry, err) < 0)
		return err->code;
	pending->repairs += table->lane->mapping.nulled;
	return JRN_OK;
}

/* Moves the entry from the skips to the skipped; JRN_END if it is none. */
static int
take_skip(struct task_state *state, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	for (size_t i = 0; i < state->skips.count; i++) {
		if (state->skips.at[i] != entry->seq)
			continue;
		numbers_remove(&state->skips, i);
		return numbers_add(&state->skipped, entry->seq, err);
	}
	return JRN_END;
}

static int
skip(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err)
{
	struct jrn_buf what = {0};

	change_describe(&what, entry);
	message_warn("%s sequence %" PRIu64 " (%s, %s)",
	    applier->dry_run ? "would skip" : "skipping", entry->seq,
	    jrn_entry_name(entry->type), jrn_buf_text(&what));
	jrn_buf_release(&what);
	if (table == NULL)
		return JRN_OK;
	table->lane->pending.skips++;
	return is_row(entry) ? JRN_OK
			     : structure_skip(applier, table, entry, err);
}

/* A refresh is newer than any load that does not hold it by position, so what
 * that load held no longer matters. */
static bool
is_wanted(struct task_table *table, const struct jrn_entry *entry)
{
	if (table->lane->idle || entry->seq < table->lane->first_seq ||
	    kept_cut_holds(&table->loaded, entry))
		return false;
	if (entry->type == JRN_CR && (entry->flags & JRN_REFRESH) != 0) {
		kept_cut_clear(&table->loaded);
		kept_cut_clear(&table->overlap);
	}
	return true;
}

static bool
is_new_table(const struct applier *applier, const struct jrn_entry *entry)
{
	const struct task_state *state = &applier->task.state;

	return entry->type == JRN_CT &&
	    entry->seq > state->mark.checkpoint.seq &&
	    selections_have(jrn_buf_text(&state->selections), entry->table);
}

int
entry_apply(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct task_state *state = &applier->task.state;
	struct task_table *table = task_find_table(state, entry->table->id);
	int rc;

	if (table != NULL ? !is_wanted(table, entry)
			  : !is_new_table(applier, entry))
		return JRN_OK;
	if (!applier->dry_run && task_begin(&applier->task, err) < 0)
		return err->code;
	applier->group_changes++;
	if (table != NULL)
		table->dirty = true;
	if ((rc = take_skip(state, entry, err)) != JRN_END)
		return rc < 0 ? rc : skip(applier, table, entry, err);
	if (table == NULL)
		return structure_create(applier, entry, err);
	if (is_row(entry))
		return apply_row(applier, table, entry, err);
	applier->inserting = NULL;
	return structure_apply(applier, table, entry, err);
}
