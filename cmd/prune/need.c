/* Who still needs a journal, and from where.  In doubt, all of it is needed. */
#include <string.h>

#include "cli/message.h"
#include "cli/system.h"
#include "prune/prune.h"
#include "task/local.h"

struct survey {
	const char *folder;
	struct jrn_reader *reader;
	uint64_t journal_id;
	struct need *need;
};

static void
claim(struct need *need, const struct task_state *state, uint64_t passed)
{
	if (need->found && need->passed <= passed)
		return;
	need->found = true;
	need->passed = passed;
	text_set(&need->holder, jrn_buf_text(&state->name));
}

/* A position, a time or a transaction is found again only if the commit before
 * it is kept too. */
static int
claim_point(const struct survey *survey, const struct task_state *state,
    const struct jrn_point *point, struct jrn_error *err)
{
	struct jrn_place place;
	const int rc = jrn_reader_seek(
	    survey->reader, point, JRN_SEEK_CHECKPOINT, &place, err);
	uint64_t passed = 0;

	if (rc == JRN_EGAP || rc == JRN_EUSAGE) {
		message_warn("task \"%s\" keeps the whole journal until it is "
			     "recovered, or removed with jrn-checkpoint "
			     "--forget: %s",
		    jrn_buf_text(&state->name), err->message);
	} else if (rc < 0) {
		return rc;
	} else {
		passed = place.checkpoint.seq;
		if (passed > 0 &&
		    (point->kind != JRN_AFTER_CHECKPOINT ||
			point->checkpoint.journal_id != survey->journal_id ||
			point->checkpoint.hash != place.checkpoint.hash))
			passed--;
	}
	claim(survey->need, state, passed);
	return JRN_OK;
}

static int
claim_mark(const struct survey *survey, const struct task_state *state,
    const struct mark *mark, struct jrn_error *err)
{
	const struct jrn_point point = {
	    .kind = JRN_AFTER_CHECKPOINT, .checkpoint = mark->checkpoint};

	/* A plain copy is tied to no journal. */
	if (mark->checkpoint.journal_id == 0)
		return JRN_OK;
	return claim_point(survey, state, &point, err);
}

static bool
names_no_point(const char *action)
{
	return strcmp(action, "load") == 0 || strcmp(action, "none") == 0 ||
	    strcmp(action, "structure") == 0;
}

static int
claim_recoveries(const struct survey *survey, const struct task_state *state,
    const struct recoveries *list, struct jrn_error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		const char *action = jrn_buf_text(&list->items[i].action);
		struct jrn_point point;

		if (!names_no_point(action) &&
		    (jrn_point_parse(action, clock_now(), &point, err) < 0 ||
			claim_point(survey, state, &point, err) < 0))
			return err->code;
	}
	return JRN_OK;
}

static int
claim_task(void *context, struct task_state *state, struct jrn_error *err)
{
	const struct survey *survey = context;
	const struct model names = {.name = jrn_buf_text(&state->name),
	    .server_name = jrn_buf_text(&state->server)};
	struct recoveries local = {0};
	int rc = claim_mark(survey, state, &state->mark, err);

	for (size_t i = 0; rc == JRN_OK && i < state->table_count; i++)
		if (state->tables[i]->apart)
			rc = claim_mark(
			    survey, state, &state->tables[i]->mark, err);
	if (rc == JRN_OK)
		rc = claim_recoveries(survey, state, &state->recoveries, err);
	if (rc == JRN_OK)
		rc = local_read_recoveries(survey->folder, &names, &local, err);
	if (rc == JRN_OK)
		rc = claim_recoveries(survey, state, &local, err);
	recoveries_release(&local);
	return rc;
}

/* A target may also hold the tasks of other journals. */
static int
claim_own_task(void *context, struct task_state *state, struct jrn_error *err)
{
	const struct survey *survey = context;

	if (state->mark.checkpoint.journal_id != survey->journal_id)
		return JRN_OK;
	return claim_task(context, state, err);
}

static int
ask_target(struct survey *survey, const char *url, struct jrn_error *err)
{
	struct db *db = NULL;
	int rc = db_connect(&db, url, DB_TARGET_STATE, err);

	if (rc == JRN_OK)
		rc = task_list(db, claim_own_task, survey, err);
	db_close(db);
	return rc;
}

/* A claim that moves to another file is written there before it is removed
 * here.  One reading can miss both files; two in a row cannot. */
int
need_find(const struct model *model, struct need *need, struct jrn_error *err)
{
	struct survey survey = {.folder = model->journal, .need = need};
	int rc = jrn_reader_open(&survey.reader, model->journal, err);

	if (rc < 0)
		return rc;
	survey.journal_id = jrn_reader_header(survey.reader)->start.journal_id;
	if (model->target != NULL && model->target_state)
		rc = ask_target(&survey, model->target, err);
	for (int reading = 0; rc == JRN_OK && reading < 2; reading++)
		rc = local_list(survey.folder, claim_task, &survey, err);
	jrn_reader_close(survey.reader);
	return rc < 0 ? rc : jrn_buf_check(&need->holder, err);
}
