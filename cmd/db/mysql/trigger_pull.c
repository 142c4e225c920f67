/* The feed of a capture by triggers.
 *
 * A pull is all that one snapshot sees of dd_journal.  The journal records the
 * ids, and one transaction later deletes them and counts the pull.  So the
 * source is level with its journal, or one pull behind.  The resume data begins
 * with the time of the last id, which tells such a pull from a restored source
 * that has given the same ids to other changes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/system.h"
#include "db/mysql/trigger.h"
#include "db/read.h"

#define MICROSECONDS(time) "timestampdiff(MICROSECOND, '1970-01-01', " time ")"

enum {
	ATTEMPTS = 5,
	/* Tables with no changes are compared this often, and for no more than
	 * this part of the time. */
	COMPARE_MS = 2000,
	COMPARE_SHARE = 20
};

struct pull {
	struct feed feed;
	struct my *my;
	struct jrn_checkpoint journal;
	uint64_t number; /* of the last pull that the journal has */
	char name[sizeof "18446744073709551615"];
	struct my_ids taken; /* by that pull */
	struct jrn_buf resume;
	bool unconfirmed;
	uint64_t time;
	int64_t compare_at_ms;
	struct pull_pace pace;
	struct jrn_arena arena; /* lasts for one step */
};

int
my_pull_hint_again(struct jrn_error *err)
{
	return jrn_hint(err,
	    "Run jrn-trigger-pull --drop, then --init with a new journal "
	    "folder, then jrn-load.");
}

static int
refuse_gap(const struct pull *pull, uint64_t finished, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "%s has finished pull-%" PRIu64
	    ", and the journal ends at pull-%" PRIu64 ": %s",
	    pull->my->db.label, finished, pull->number,
	    finished > pull->number
		? "the journal is an old copy, and lacks the changes between"
		: "the source was restored from a backup");
	return jrn_hint(err,
	    "If no newer copy of either is to be had, run the command with "
	    "--refresh: it goes on from now, with a fresh copy of every "
	    "table.");
}

/* Gives 0 if the last id taken is not there. */
static int
read_witness(const struct pull *pull, struct my *my, uint64_t *time,
    struct jrn_error *err)
{
	const struct my_ids *taken = &pull->taken;
	char sql[160];
	int rc;

	(void)snprintf(sql, sizeof sql,
	    "SELECT " MICROSECONDS("at") " FROM dd_journal WHERE id = %" PRIu64
					 " AND part = 0",
	    taken->count > 0 ? taken->ranges[taken->count - 1].last : 0);
	*time = 0;
	rc = my_query_number(my, sql, NULL, 0, time, err);
	return rc < 0 ? rc : JRN_OK;
}

static int
finish_pull(struct pull *pull, struct jrn_error *err)
{
	struct registration registration;
	uint64_t witness;

	if (registry_require(pull->my, &pull->journal, true, &registration,
		&pull->arena, err) < 0)
		return err->code;
	if (registration.pull == pull->number)
		return JRN_OK;
	if (read_witness(pull, pull->my, &witness, err) < 0)
		return err->code;
	if (registration.pull + 1 != pull->number || witness == 0 ||
	    witness != strtoull(jrn_buf_text(&pull->resume), NULL, 10))
		return refuse_gap(pull, registration.pull, err);
	registration.pull = pull->number;
	if (my_ids_delete(pull->my, &pull->taken, err) < 0)
		return err->code;
	return registry_write(pull->my, &registration, err);
}

int
my_pull_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;

	(void)release;
	if (!pull->unconfirmed)
		return JRN_OK;
	if (my_ids_begin(pull->my, err) < 0 ||
	    registry_finish(pull->my, finish_pull(pull, err), err) < 0)
		return err->code;
	pull->unconfirmed = false;
	my_ids_release(&pull->taken);
	return JRN_OK;
}

int
my_pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err)
{
	struct pull *pull = calloc(1, sizeof *pull);
	const char *resume;

	(void)follow;
	if (pull == NULL)
		return jrn_fail_memory(err);
	pull->feed.ops = &mysql_trigger_ops;
	pull->my = my_of(db);
	pull->journal = journal->start;
	pull->number = journal->start.pos.high;
	pull->unconfirmed = true;
	jrn_buf_add(&pull->resume, journal->resume, journal->resume_len);
	resume = jrn_buf_text(&pull->resume);
	if (jrn_buf_check(&pull->resume, err) < 0 ||
	    my_ids_parse(&pull->taken, resume + strcspn(resume, " "), err) <
		0 ||
	    my_pull_confirm(&pull->feed, NULL, err) < 0 ||
	    my_require_triggers(pull->my, err) < 0) {
		my_pull_close(&pull->feed);
		return err->code;
	}
	*feed = &pull->feed;
	return JRN_OK;
}

static int
compare_if_due(struct pull *pull, struct jrn_error *err)
{
	const int64_t began = clock_steady_ms();
	struct registration registration;
	int64_t rest;
	int rc;

	if (began < pull->compare_at_ms)
		return JRN_OK;
	if (my_mend_lock(pull->my, err) < 0)
		return err->code;
	if ((rc = registry_require(pull->my, &pull->journal, false,
		 &registration, &pull->arena, err)) == JRN_OK)
		rc = my_mend(
		    pull->my, &registration, registration.selections, err);
	rest = (clock_steady_ms() - began) * COMPARE_SHARE;
	pull->compare_at_ms = began + (rest > COMPARE_MS ? rest : COMPARE_MS);
	return my_mend_unlock(pull->my, rc, err);
}

static bool
is_pending(const void *context, uint64_t table_id)
{
	return my_backlog_find(context, table_id) != NULL;
}

static bool
is_in_step(const struct my_survey *survey)
{
	for (size_t i = 0; i < survey->tracked_count; i++) {
		const uint64_t id = survey->tracked[i].id;
		const struct my_surveyed *found = my_survey_find(survey, id);

		if ((survey->wants == NULL ||
			survey->wants(survey->context, id)) &&
		    (found == NULL || my_surveyed_mark(found) != 0))
			return false;
	}
	return true;
}

static struct jrn_txn
txn_of(struct pull *pull, uint64_t number, bool finished)
{
	(void)snprintf(pull->name, sizeof pull->name, "%" PRIu64, number);
	return (struct jrn_txn){.id = pull->name,
	    .user = "",
	    .time = (int64_t)pull->time,
	    .pos = pull_pos(number, finished),
	    .resume = jrn_buf_text(&pull->resume),
	    .resume_len = pull->resume.len};
}

static int
give_pull(struct pull *pull, struct my *my, const struct my_backlog *backlog,
    const struct my_survey *survey, struct sink *sink, struct jrn_error *err)
{
	struct jrn_txn txn = txn_of(pull, pull->number + 1, false);
	uint64_t witness;

	if (sink_begin(sink, &txn, err) < 0 ||
	    my_replay(my, backlog, survey, sink, &pull->taken, err) < 0 ||
	    read_witness(pull, my, &witness, err) < 0)
		return err->code;
	jrn_buf_reset(&pull->resume);
	jrn_buf_printf(&pull->resume, "%" PRIu64, witness);
	my_ids_format(&pull->taken, &pull->resume);
	if (jrn_buf_check(&pull->resume, err) < 0)
		return err->code;
	pull->unconfirmed = true;
	pull->pace = (struct pull_pace){0};
	txn = txn_of(pull, ++pull->number, true);
	return sink_commit(sink, &txn, false, err);
}

/* Pulls what the transaction on `my` sees; JRN_END if tables must be mended
 * first.  A refresh reads any table, so then all of them count. */
static int
attempt(
    struct pull *pull, struct my *my, struct sink *sink, struct jrn_error *err)
{
	struct registration registration;
	struct my_backlog backlog;
	struct my_survey survey = {
	    .wants = my == pull->my ? is_pending : NULL, .context = &backlog};
	int rc;

	if (registry_require(my, &pull->journal, false, &registration,
		&pull->arena, err) < 0 ||
	    my_query_number(my, "SELECT " MICROSECONDS("utc_timestamp(6)"),
		NULL, 0, &pull->time, err) < 0 ||
	    my_backlog_read(my, &backlog, &pull->arena, err) < 0)
		return err->code;
	if (registration.pull != pull->number)
		return refuse_gap(pull, registration.pull, err);
	if (backlog.count == 0 && my == pull->my)
		return JRN_OK;
	if ((rc = my_survey_run(my, &survey, err)) == JRN_OK &&
	    !is_in_step(&survey))
		rc = JRN_END;
	if (rc == JRN_OK && backlog.count > 0)
		rc = give_pull(pull, my, &backlog, &survey, sink, err);
	jrn_arena_release(&survey.arena);
	return rc;
}

static int
pull_now(struct pull *pull, struct sink *sink, struct jrn_error *err)
{
	for (int i = 0; i < ATTEMPTS; i++) {
		int rc;

		if (compare_if_due(pull, err) < 0 ||
		    my_exec(pull->my,
			"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
			err) < 0)
			return err->code;
		rc = attempt(pull, pull->my, sink, err);
		if (registry_finish(pull->my, rc, err) < 0)
			return err->code;
		if (rc == JRN_OK)
			return rc;
		pull->compare_at_ms = 0;
	}
	return JRN_END;
}

int
my_pull_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;
	int rc;

	jrn_arena_reset(&pull->arena);
	rc = upto != NULL ? attempt(pull, my_of(upto->db), sink, err)
			  : pull_now(pull, sink, err);
	if (rc == JRN_END) {
		jrn_fail(err, JRN_EAGAIN,
		    "%s: tables changed their structure during the pull",
		    pull->my->db.label);
		return jrn_hint(err, "Run the command again.");
	}
	*reached = txn_of(pull, pull->number, true);
	return rc < 0 ? rc : JRN_END;
}

int
my_pull_wait(struct feed *feed, int timeout_ms, struct jrn_error *err)
{
	(void)err;
	pull_pause(&((struct pull *)feed)->pace, timeout_ms);
	return JRN_OK;
}

void
my_pull_close(struct feed *feed)
{
	struct pull *pull = (struct pull *)feed;

	my_ids_release(&pull->taken);
	jrn_buf_release(&pull->resume);
	jrn_arena_release(&pull->arena);
	free(pull);
}
