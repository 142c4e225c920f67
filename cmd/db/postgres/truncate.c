/* The log's truncate message, as entries. */
#include "db/postgres/changes.h"

/* NULL unless the relation is captured at the message's place. */
static const struct pg_state *
live_state(const struct pgoutput_message *m, const struct pg_relation *relation)
{
	const struct pg_state *state = pg_state_at(relation, m->lsn);

	return state != NULL && state->event < PG_REMOVED ? state : NULL;
}

static const struct pg_state *
truncated_state(const struct pg_changes *changes,
    const struct pgoutput_message *m, uint32_t i)
{
	return live_state(
	    m, pg_relation_find(&changes->relations, pgoutput_truncated(m, i)));
}

/* The log lists partitions, never their table.  If it lists all of a table's,
 * the first stands for the table. */
static int
truncate_partition(struct pg_changes *changes, const struct pgoutput_message *m,
    uint32_t at, struct jrn_error *err)
{
	const struct pg_relations *relations = &changes->relations;
	const struct pg_state *state = truncated_state(changes, m, at), *other;
	size_t listed = 0, members = 0;
	bool is_first = true;

	for (uint32_t i = 0; i < m->count; i++)
		if ((other = truncated_state(changes, m, i)) != NULL &&
		    other->root == state->root) {
			listed++;
			is_first &= i >= at;
		}
	for (size_t i = 0; i < relations->count; i++)
		if ((other = live_state(m, relations->items[i])) != NULL)
			members += other->root == state->root &&
			    other->relid != other->root;
	if (listed == members && !is_first)
		return JRN_OK;
	return pg_changes_truncate(changes, state, listed == members, err);
}

int
pg_changes_truncated(struct pg_changes *changes,
    const struct pgoutput_message *m, struct jrn_error *err)
{
	int rc = JRN_OK;

	for (uint32_t i = 0; rc == JRN_OK && i < m->count; i++) {
		const struct pg_state *state = truncated_state(changes, m, i);

		if (state != NULL && state->relid == state->root)
			rc = pg_changes_truncate(changes, state, true, err);
		else if (state != NULL)
			rc = truncate_partition(changes, m, i, err);
	}
	return rc;
}
