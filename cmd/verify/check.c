/* One table: both sides go into one tally, where equal rows cancel out. */
#include <inttypes.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "verify/check.h"

int
check_unsettled(const char *why, struct jrn_error *err)
{
	jrn_fail(err, JRN_EAGAIN, "%s", why);
	return UNSETTLED;
}

/* That of the source's table, even where the target's has drifted from it. */
static uint64_t
followed_structure(const struct task_table *table)
{
	const struct jrn_table *followed = table->followed.source;

	return followed != NULL ? table_structure(followed) : table->structure;
}

/* What the task says before any row is read. */
static int
check_state(const struct check *check, struct jrn_error *err)
{
	const struct task_table *table = check->pair.table;
	const struct jrn_table *source = check->pair.source;

	if (check->pair.is_known && table->state == TABLE_LOADING)
		return check_unsettled("it is not loaded yet", err);
	if (!check->round->is_tied)
		return JRN_OK;
	if (!check->pair.is_known &&
	    selections_have(
		jrn_buf_text(&check->round->task.state.selections), source))
		return check_unsettled(
		    "it is yet to come, or ddl = ignore left it out", err);
	if ((source->flags & (JRN_TABLE_STALE | JRN_TABLE_MEMBER_LOST)) != 0 ||
	    table->awaits_refresh)
		return check_unsettled("it waits for a refresh", err);
	if (check->pair.is_known &&
	    (table->id != source->id ||
		followed_structure(table) != table_structure(source)))
		return check_unsettled(
		    "a change of its structure is in flight", err);
	return JRN_OK;
}

static void
warn_of_columns(const struct counterpart *pair)
{
	for (uint32_t i = 0; i < pair->layout.table.column_count; i++) {
		const struct rule *rule = pair->layout.origins[i].rule;
		const char *name = pair->layout.table.columns[i].name;

		if (counterpart_name(pair, i) == NULL)
			message_warn("column %s.%s is not in the target; see "
				     "--structure",
			    pair->label, name);
		else if (rule != NULL && rule->kind == RULE_COMPUTE)
			message_note("computed column %s.%s is not compared",
			    pair->label, name);
	}
}

static int
add_to_tally(
    struct check *check, const struct row_view *view, struct jrn_error *err)
{
	check->counts.rows += view->side == SIDE_SOURCE;
	check->total += view->sum.sum;
	return tally_add(&check->tally, &view->sum, err);
}

static bool
follows_journal(const struct check *check)
{
	const struct task_state *state = &check->round->task.state;

	return check->round->is_tied && check->pair.is_known &&
	    task_table_mark(state, check->pair.table)->checkpoint.journal_id !=
	    0;
}

static bool
is_kept(const struct check *check, const struct key_sum *sum)
{
	return sum->rows < 0 &&
	    (check->pair.policy.keeps_orphans ||
		check->pair.table->has_history);
}

static int
suspect(void *context, const struct key_sum *sum, struct jrn_error *err)
{
	struct check *check = context;

	if (sum->changes > 0 || is_kept(check, sum)) {
		check->counts.in_flight += sum->changes > 0;
		return JRN_OK;
	}
	return check->job->suspects.count < TALLY_IN_MEMORY
	    ? tally_add(&check->job->suspects, sum, err)
	    : JRN_END;
}

/* No journal names the rows that a cascade changed.  A difference is a fault
 * only if it is still the same once the target has had that cascade. */
static int
gather_suspects(struct check *check, struct jrn_error *err)
{
	struct job *job = check->job;
	const int rc = tally_drain(&check->tally, suspect, check, err);

	if (rc < 0 || job->suspects.count == 0)
		return rc;
	if (rc == JRN_END)
		tally_release(&job->suspects);
	job->suspected_at =
	    *task_table_mark(&check->round->task.state, check->pair.table);
	return check_unsettled("a cascade is in flight", err);
}

static bool
is_excused(const struct check *check, const struct key_sum *sum)
{
	const struct key_sum *before =
	    tally_find(&check->job->suspects, sum->key);

	return sum->changes > 0 ||
	    (check->has_cascade && (before == NULL || before->sum != sum->sum));
}

static int
judge(void *context, const struct key_sum *sum, struct jrn_error *err)
{
	struct check *check = context;
	struct counts *counts = &check->counts;

	if (is_excused(check, sum)) {
		counts->in_flight++;
		return JRN_OK;
	}
	if (is_kept(check, sum)) {
		counts->kept += (uint64_t)-sum->rows;
		return JRN_OK;
	}
	if (sum->rows > 0)
		counts->missing += (uint64_t)sum->rows;
	else if (sum->rows < 0)
		counts->extra += (uint64_t)-sum->rows;
	else
		counts->changed++;
	return exhibit_add(check, sum, err);
}

/* Whether the target has come as far as the source was with the suspects. */
static bool
can_try_suspects(const struct check *check)
{
	const struct mark *mark =
	    task_table_mark(&check->round->task.state, check->pair.table);

	return check->job->suspects.count > 0 &&
	    checkpoint_compare(&mark->checkpoint, &check->job->tried_after) >=
	    0;
}

static int
weigh_rows(struct check *check, struct jrn_error *err)
{
	struct job *job = check->job;
	int rc;

	if (!can_try_suspects(check))
		tally_release(&job->suspects);
	check->take = add_to_tally;
	if ((rc = rows_scan(check, err)) != JRN_OK || check->total == 0 ||
	    !follows_journal(check))
		return rc;
	if ((rc = round_await_journal(check->round, err)) != JRN_OK ||
	    (rc = trail_in_flight(check, err)) != JRN_OK ||
	    !check->has_cascade || job->suspects.count > 0)
		return rc;
	job->tried_after = check->round->end;
	return gather_suspects(check, err);
}

/* Counts alone would call any two tables of one size equal. */
static int
need_a_column(const struct check *check, struct jrn_error *err)
{
	for (uint32_t i = 0; i < check->mapping.target->shape->column_count;
	     i++)
		if (rows_compare_column(check, i))
			return JRN_OK;
	return check->pair.source->column_count == 0
	    ? JRN_OK
	    : jrn_fail(err, JRN_EDATA,
		  "none of its columns can be compared; see --structure");
}

static int
prepare(struct check *check, struct key_list *keys, struct jrn_error *err)
{
	const struct counterpart *pair = &check->pair;
	int rc = check_state(check, err);

	if (rc != JRN_OK ||
	    (rc = mapping_open(&check->mapping, check->round->db, pair->source,
		 pair->table, &pair->policy, &pair->drift, err)) < 0)
		return rc;
	warn_of_columns(pair);
	if ((rc = need_a_column(check, err)) < 0 ||
	    check->round->run->options->from == NULL)
		return rc;
	check->keys = keys;
	if ((rc = trail_list_keys(check, err)) == JRN_END)
		check->keys = NULL;
	return rc < 0 ? rc : JRN_OK;
}

/* `rc` is what came of weighing it.  A table that is stopped never settles. */
static int
report_table(struct check *check, int rc, struct jrn_error *err)
{
	const struct task_table *table = check->pair.table;
	struct run *run = check->round->run;
	const bool is_stopped = table->state == TABLE_STOPPED;

	if (rc != JRN_OK && rc != JRN_EDATA && !(rc == UNSETTLED && is_stopped))
		return rc;
	output_begin_table(run, check->pair.label);
	if (rc == JRN_OK && check->total != 0 &&
	    (rc = tally_drain(&check->tally, judge, check, err)) == JRN_OK)
		rc = exhibit_flush(check, err);
	if (rc < 0 && rc != JRN_EDATA) {
		struct jrn_error later;

		(void)output_end_table(run, check->pair.label, &check->counts,
		    err->message, &later);
		return rc;
	}
	if (is_stopped)
		rc = jrn_fail(err, JRN_EDATA,
		    "it is stopped at sequence %" PRIu64, table->error_seq);
	return output_end_table(run, check->pair.label, &check->counts,
	    rc != JRN_OK ? err->message : NULL, err);
}

int
check_table(struct round *round, struct job *job,
    const struct jrn_table *source, struct jrn_error *err)
{
	struct check check = {.round = round, .job = job};
	struct key_list keys = {0};
	int rc = counterpart_find(&check.pair, &round->task, source, err);

	progress_subject(source->name);
	if (rc == JRN_OK && check.pair.policy.update_only) {
		message_warn("table %s is not compared: under update_only, its "
			     "rows are not the source's",
		    check.pair.label);
	} else if (rc == JRN_OK) {
		if ((rc = prepare(&check, &keys, err)) == JRN_OK)
			rc = weigh_rows(&check, err);
		rc = report_table(&check, rc, err);
	}
	exhibit_release(&check);
	trail_release_keys(&keys);
	tally_release(&check.tally);
	mapping_close(&check.mapping);
	counterpart_release(&check.pair);
	return rc;
}
