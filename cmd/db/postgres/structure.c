/* Journalling changes of structure, truncates, and partitions' comings and
 * goings.  What a bound cannot say, a refresh does. */
#include <string.h>

#include "db/postgres/changes.h"

static const struct jrn_table *
table_of(const struct pg_changes *changes, uint32_t table_id)
{
	return jrn_catalog_find(sink_catalog(changes->sink), table_id);
}

int
pg_changes_stale(
    struct pg_changes *changes, uint32_t table_id, struct jrn_error *err)
{
	const struct jrn_table *table = table_of(changes, table_id);
	struct jrn_table stale;

	if (table == NULL || table->flags & JRN_TABLE_STALE)
		return JRN_OK;
	stale = *table;
	stale.flags |= JRN_TABLE_STALE;
	return sink_define(changes->sink, &stale, 0, changes->ticket, err);
}

int
pg_changes_define(struct pg_changes *changes, const struct pg_state *state,
    struct jrn_error *err)
{
	struct jrn_table table;

	if (state->definition == NULL)
		return JRN_OK;
	jrn_arena_reset(&changes->arena);
	if (pg_captured_table(&changes->capture, state->definition,
		strlen(state->definition), &table, &changes->arena, err) < 0)
		return err->code;
	if (state->stale)
		table.flags |= JRN_TABLE_STALE;
	return sink_define(changes->sink, &table,
	    state->needs_load ? JRN_NEEDS_LOAD : 0, changes->ticket, err);
}

static int
journal_member(struct pg_changes *changes, enum jrn_entry_type type,
    const struct pg_state *state, struct jrn_error *err)
{
	const struct jrn_table *table = table_of(changes, state->root);
	struct jrn_member member = {.name = state->name,
	    .old_name = type == JRN_MN ? state->old_name : ""};
	struct jrn_entry entry = {
	    .type = type, .ticket = changes->ticket, .member = &member};

	if (table == NULL)
		return JRN_OK;
	jrn_arena_reset(&changes->arena);
	for (uint32_t i = 0; state->bound != NULL && i < table->column_count;
	     i++) {
		if (table->columns[i].id != state->bound_column)
			continue;
		member.column = i;
		if (pg_bound_parse(state->bound, &table->columns[i], &member,
			&changes->arena, err) < 0)
			return err->code;
	}
	entry.table = table;
	return sink_change(changes->sink, &entry, err);
}

int
pg_changes_truncate(struct pg_changes *changes, const struct pg_state *state,
    bool whole, struct jrn_error *err)
{
	const struct jrn_entry entry = {.type = JRN_CR,
	    .table = table_of(changes, state->root),
	    .ticket = changes->ticket};

	if (!whole)
		return journal_member(changes, JRN_CR, state, err);
	return entry.table != NULL ? sink_change(changes->sink, &entry, err)
				   : JRN_OK;
}

static int
journal_partition(struct pg_changes *changes, const struct pg_state *state,
    struct jrn_error *err)
{
	if (state->stale && pg_changes_stale(changes, state->root, err) < 0)
		return err->code;
	if (state->event == PG_ADDED)
		return journal_member(changes, JRN_MA, state, err);
	if (state->event == PG_REMOVED)
		return journal_member(changes, JRN_MD, state, err);
	if (state->old_name != NULL)
		return journal_member(changes, JRN_MN, state, err);
	return JRN_OK;
}

int
pg_changes_structure(struct pg_changes *changes, const struct pg_tuple *row,
    struct jrn_error *err)
{
	struct pg_state *state = NULL;
	const int rc = pg_states_add(
	    &changes->relations, &changes->capture, row, &state, err);

	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	pg_state_enter(
	    pg_relation_find(&changes->relations, state->relid), state);
	if (state->relid != state->root)
		return journal_partition(changes, state, err);
	if (state->event == PG_GONE)
		return sink_drop(
		    changes->sink, state->root, changes->ticket, err);
	return pg_changes_define(changes, state, err);
}

void
pg_changes_release(struct pg_changes *changes)
{
	pg_relations_release(&changes->relations);
	jrn_arena_release(&changes->arena);
}
