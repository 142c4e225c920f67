/* Taking the two snapshots, and waiting for capture or apply to catch up. */
#include <string.h>

#include "cli/message.h"
#include "cli/system.h"
#include "task/checkpoint.h"
#include "verify/check.h"

enum { POLL_MS = 50, TELL_AFTER_MS = 7000 };

/* A task's local copy follows its commit, so it must be read first. */
static int
open_target(struct round *round, struct jrn_error *err)
{
	const struct model *model = &round->run->options->model;
	struct task *task = &round->task;

	if (db_connect(&round->db, model->target, DB_TARGET_AS_IS, err) < 0 ||
	    (!model->target_state &&
		task_open(task, round->db, model, err) < 0) ||
	    round->db->engine->read->open(
		round->db, NULL, &round->snapshot, err) < 0 ||
	    (model->target_state && task_open(task, round->db, model, err) < 0))
		return err->code;
	if (task->state.instance != 0 || strcmp(model->name, "default") == 0)
		return JRN_OK;
	task_is_unknown(model, round->db->label, err);
	return jrn_hint(err, "jrn-checkpoint --list shows the tasks there.");
}

int
round_open(struct round *round, struct run *run, struct jrn_error *err)
{
	const struct model *model = &run->options->model;

	*round = (struct round){.run = run};
	if (open_target(round, err) < 0 ||
	    sender_look(&round->source, model, run->selections.data, err) < 0 ||
	    db_refuse_same(round->source.db, model->source, round->db, err) < 0)
		return err->code;
	round->end = round->source.header.start;
	if (round->source.journal == NULL)
		return JRN_OK;
	round->is_tied = round->task.state.mark.checkpoint.journal_id != 0;
	if (!round->is_tied)
		message_warn(
		    "no task \"%s\" of the target follows the journal, "
		    "so any write to the source is a difference; -n names "
		    "another task",
		    model->name);
	return run->options->from != NULL ? trail_survey(round, err) : JRN_OK;
}

void
round_close(struct round *round)
{
	numbers_release(&round->changed);
	sender_close(&round->source);
	if (round->snapshot != NULL)
		round->db->engine->read->close(round->snapshot);
	task_close(&round->task);
	db_close(round->db);
}

/* Waiting for another command, for as long as it moves. */
struct vigil {
	const struct run *run;
	const char *command;
	struct jrn_checkpoint at;
	int64_t moved_ms;
};

static int
vigil_pause(
    struct vigil *vigil, const struct jrn_checkpoint *at, struct jrn_error *err)
{
	const int64_t now = clock_steady_ms();

	if (checkpoint_compare(at, &vigil->at) != 0 || vigil->moved_ms == 0)
		vigil->moved_ms = now;
	vigil->at = *at;
	if (now - vigil->moved_ms >= vigil->run->patience_ms)
		return JRN_END;
	if (now - vigil->moved_ms >= TELL_AFTER_MS)
		message_warn("waiting for %s to catch up", vigil->command);
	clock_sleep_ms(POLL_MS);
	return stop_requested() ? stop_error(err) : JRN_OK;
}

/* A journal never reaches the snapshot of an idle source, unless capture runs:
 * so the source is asked, too, whether anything is left to capture. */
static int
look_at_journal(struct round *round, struct backlog *backlog, bool *is_level,
    struct jrn_error *err)
{
	const struct jrn_point end = {.kind = JRN_AT_END};
	struct jrn_place place;

	if (jrn_reader_seek(round->source.journal, &end, JRN_SEEK_CHECKPOINT,
		&place, err) < 0)
		return err->code;
	round->end = place.checkpoint;
	*is_level =
	    jrn_cut_passed(&round->source.snapshot->cut, &round->end.pos);
	if (*is_level)
		return JRN_OK;
	if (backlog->db == NULL &&
	    backlog_open(backlog, round->run->options->model.source,
		round->end.capture_id, err) < 0)
		return err->code;
	return backlog_is_taken(backlog, &round->end.pos, is_level, err);
}

int
round_await_journal(struct round *round, struct jrn_error *err)
{
	struct vigil vigil = {round->run, .command = "capture"};
	struct backlog backlog = {0};
	int rc = JRN_OK;

	while (rc == JRN_OK && round->journal == JOURNAL_UNASKED) {
		bool is_level = false;

		rc = look_at_journal(round, &backlog, &is_level, err);
		if (rc == JRN_OK && is_level)
			round->journal = JOURNAL_LEVEL;
		else if (rc == JRN_OK &&
		    (rc = vigil_pause(&vigil, &round->end, err)) == JRN_END)
			round->journal = JOURNAL_BEHIND;
	}
	backlog_close(&backlog);
	if (rc < 0 || round->journal == JOURNAL_LEVEL)
		return rc;
	return check_unsettled(
	    "the source has changes that are not captured yet", err);
}

int
round_await_task(const struct run *run, const struct jrn_checkpoint *end,
    struct jrn_error *err)
{
	const struct model *model = &run->options->model;
	struct vigil vigil = {run, .command = "jrn-apply"};
	struct db *db = NULL;
	bool is_level = false;
	int rc = db_connect(&db, model->target, DB_TARGET_AS_IS, err);

	while (rc == JRN_OK && !is_level) {
		struct task task = {0};
		const struct jrn_checkpoint *at = &task.state.mark.checkpoint;

		rc = task_open(&task, db, model, err);
		is_level = checkpoint_compare(at, end) >= 0;
		if (rc == JRN_OK && !is_level)
			rc = vigil_pause(&vigil, at, err);
		task_close(&task);
	}
	db_close(db);
	return rc;
}
