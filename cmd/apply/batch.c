/* What `mode` means: which changes are folded, and for how long. */
#include "apply/applier.h"
#include "cli/message.h"
#include "cli/system.h"

/* An applier that is level commits before it has gathered so many. */
enum { CHANGES_WHILE_LEVEL = 50 };

bool
batch_takes(const struct applier *applier, const struct task_table *table,
    const struct jrn_entry *entry)
{
	const enum mode mode = table->lane->policy.mode;

	if (mode == MODE_TRANSACTIONAL || entry->seq <= applier->in_order_to ||
	    numbers_have(&applier->in_order, table->id))
		return false;
	return mode == MODE_BATCH ||
	    applier->group_changes > CHANGES_WHILE_LEVEL;
}

static const struct task_table *
find_culprit(const struct applier *applier)
{
	const struct target_table *target = net_culprit(applier->net);
	const struct task_state *state = &applier->task.state;

	for (size_t i = 0; target != NULL && i < state->table_count; i++)
		if (state->tables[i]->lane->mapping.target == target)
			return state->tables[i];
	return NULL;
}

bool
batch_retreats(struct applier *applier, uint64_t seq)
{
	const struct task_table *table;
	struct jrn_error ignored;

	if (applier->net == NULL || !net_was_used(applier->net))
		return false;
	table = find_culprit(applier);
	if (table == NULL ||
	    numbers_add(&applier->in_order, table->id, &ignored) < 0)
		applier->in_order_to = seq;
	message_detail("net changes failed: applying %s in order",
	    table != NULL ? jrn_buf_text(&table->label) : "every table");
	return true;
}

int64_t
batch_patience_ms(const struct applier *applier)
{
	if (applier->model->defaults.mode != MODE_BATCH ||
	    !applier->options->follow || applier->group_changes == 0)
		return 0;
	return applier->group_began_ms + applier->model->batch_ms -
	    clock_steady_ms();
}
