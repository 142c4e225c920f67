/* Each later answer of the source covers the first, so the lowest one counts.
 */
#include "capture/backlog.h"
#include "cli/system.h"

enum { FIRST_PAUSE_MS = 100, LONGEST_PAUSE_MS = 1600 };

static int
look_among(struct backlog *backlog, const struct capture_ops *ops,
    struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	struct capture_record *records = NULL;
	size_t count = 0;
	int rc = JRN_OK;

	if (ops != NULL)
		rc = ops->list(backlog->db, &arena, &records, &count, err);
	for (size_t i = 0; rc == JRN_OK && i < count; i++)
		if (records[i].capture_id == backlog->capture_id)
			backlog->ops = ops;
	jrn_arena_release(&arena);
	return rc;
}

int
backlog_open(struct backlog *backlog, const char *url, uint64_t capture_id,
    struct jrn_error *err)
{
	*backlog = (struct backlog){
	    .capture_id = capture_id, .pause_ms = FIRST_PAUSE_MS};
	if (db_connect(&backlog->db, url, DB_SOURCE, err) < 0 ||
	    look_among(backlog, backlog->db->engine->log, err) < 0 ||
	    (backlog->ops == NULL &&
		look_among(backlog, backlog->db->engine->trigger, err) < 0))
		return err->code;
	if (backlog->ops != NULL)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "%s is not captured into that journal",
	    backlog->db->label);
	return jrn_hint(err, "Check -s.  If it was dropped, name no source.");
}

static int
ask(struct backlog *backlog, const struct jrn_pos *from, struct jrn_error *err)
{
	bool is_quiet = false;
	struct jrn_pos pos;

	if (backlog->ops->present == NULL)
		return jrn_fail(err, JRN_EUSAGE,
		    "%s cannot tell its present position", backlog->db->label);
	if (backlog->ops->present(backlog->db, backlog->capture_id, &pos, err) <
	    0)
		return err->code;
	if (!backlog->has_goal || jrn_pos_compare(&pos, &backlog->goal) < 0)
		backlog->goal = pos;
	backlog->has_goal = true;
	if (backlog->ops->is_quiet != NULL &&
	    jrn_pos_compare(from, &backlog->goal) < 0 &&
	    backlog->ops->is_quiet(backlog->db, backlog->capture_id, from,
		&backlog->goal, &is_quiet, err) < 0)
		return err->code;
	if (is_quiet)
		backlog->goal = *from;
	backlog->asked_ms = clock_steady_ms();
	if (backlog->pause_ms < LONGEST_PAUSE_MS)
		backlog->pause_ms *= 2;
	return JRN_OK;
}

int
backlog_is_taken(struct backlog *backlog, const struct jrn_pos *pos,
    bool *taken, struct jrn_error *err)
{
	const bool is_due = !backlog->has_goal ||
	    (jrn_pos_compare(pos, &backlog->goal) < 0 &&
		clock_steady_ms() - backlog->asked_ms >= backlog->pause_ms);

	if (is_due && ask(backlog, pos, err) < 0)
		return err->code;
	*taken = jrn_pos_compare(pos, &backlog->goal) >= 0;
	return JRN_OK;
}

void
backlog_close(struct backlog *backlog)
{
	db_close(backlog->db);
	*backlog = (struct backlog){0};
}
