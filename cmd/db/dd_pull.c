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
#include "db/dd.h"
#include "db/read.h"

enum {
	ATTEMPTS = 5,
	/* Tables with no changes are compared this often, and for no more than
	 * this part of the time. */
	COMPARE_MS = 2000,
	COMPARE_SHARE = 20
};

struct pull {
	struct feed feed;
	struct db *db;
	struct jrn_checkpoint journal;
	uint64_t number; /* of the last pull that the journal has */
	char name[sizeof "18446744073709551615"];
	struct dd_ids taken; /* by that pull */
	struct jrn_buf resume;
	bool unconfirmed;
	uint64_t time;
	int64_t compare_at_ms;
	struct pull_pace pace;
	struct jrn_arena arena; /* lasts for one step */
};

static int
refuse_gap(const struct pull *pull, uint64_t finished, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "%s has finished pull-%" PRIu64
	    ", and the journal ends at pull-%" PRIu64 ": %s",
	    pull->db->label, finished, pull->number,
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
read_witness(const struct pull *pull, struct db *db, uint64_t *time,
    struct jrn_error *err)
{
	const struct dd_ids *taken = &pull->taken;

	*time = 0;
	if (taken->count > 0 &&
	    dd_of(db)->time_of(
		db, taken->ranges[taken->count - 1].last, time, err) < 0)
		return err->code;
	return JRN_OK;
}

static int
finish_pull(struct pull *pull, struct jrn_error *err)
{
	struct registration registration;
	uint64_t witness;

	if (dd_require(pull->db, &pull->journal, true, &registration,
		&pull->arena, err) < 0)
		return err->code;
	if (registration.pull == pull->number)
		return JRN_OK;
	if (read_witness(pull, pull->db, &witness, err) < 0)
		return err->code;
	if (registration.pull + 1 != pull->number || witness == 0 ||
	    witness != strtoull(jrn_buf_text(&pull->resume), NULL, 10))
		return refuse_gap(pull, registration.pull, err);
	registration.pull = pull->number;
	if (dd_of(pull->db)->delete_ids(pull->db, &pull->taken, err) < 0)
		return err->code;
	return dd_of(pull->db)->write_capture(pull->db, &registration, err);
}

int
dd_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;
	const struct dd_ops *dd = dd_of(pull->db);

	(void)release;
	if (!pull->unconfirmed)
		return JRN_OK;
	if (dd->begin(pull->db, DD_WRITING, err) < 0 ||
	    dd->end(pull->db, DD_WRITING, finish_pull(pull, err), err) < 0)
		return err->code;
	pull->unconfirmed = false;
	dd_ids_release(&pull->taken);
	return JRN_OK;
}

int
dd_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err)
{
	struct pull *pull = calloc(1, sizeof *pull);
	const char *resume;

	(void)follow;
	if (pull == NULL)
		return jrn_fail_memory(err);
	pull->feed.ops = db->engine->trigger;
	pull->db = db;
	pull->journal = journal->start;
	pull->number = journal->start.pos.high;
	pull->unconfirmed = true;
	jrn_buf_add(&pull->resume, journal->resume, journal->resume_len);
	resume = jrn_buf_text(&pull->resume);
	if (jrn_buf_check(&pull->resume, err) < 0 ||
	    dd_ids_parse(&pull->taken, resume + strcspn(resume, " "), err) <
		0 ||
	    dd_confirm(&pull->feed, NULL, err) < 0 ||
	    dd_of(db)->require_sight(db, err) < 0) {
		dd_close(&pull->feed);
		return err->code;
	}
	*feed = &pull->feed;
	return JRN_OK;
}

int
dd_recall(struct feed *feed, const struct jrn_pos *cut, const char *witness,
    struct jrn_error *err)
{
	(void)cut;
	return dd_still_has(((struct pull *)feed)->db, witness, err);
}

static int
compare_if_due(struct pull *pull, struct jrn_error *err)
{
	const struct dd_ops *dd = dd_of(pull->db);
	const int64_t began = clock_steady_ms();
	struct registration registration;
	int64_t rest;
	int rc;

	if (began < pull->compare_at_ms)
		return JRN_OK;
	if (dd_lock(pull->db, err) < 0)
		return err->code;
	if ((rc = dd_require(pull->db, &pull->journal, false, &registration,
		 &pull->arena, err)) == JRN_OK)
		rc = dd->mend(
		    pull->db, &registration, registration.selections, err);
	rest = (clock_steady_ms() - began) * COMPARE_SHARE;
	pull->compare_at_ms = began + (rest > COMPARE_MS ? rest : COMPARE_MS);
	return dd->unlock(pull->db, rc, err);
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
give_pull(struct pull *pull, struct db *db, const struct dd_backlog *backlog,
    const struct jrn_catalog *today, struct sink *sink, struct jrn_error *err)
{
	struct jrn_txn txn = txn_of(pull, pull->number + 1, false);
	uint64_t witness;

	if (sink_begin(sink, &txn, err) < 0 ||
	    dd_define(db, backlog, today, sink, err) < 0 ||
	    dd_of(db)->replay(db, sink, &pull->taken, err) < 0 ||
	    read_witness(pull, db, &witness, err) < 0)
		return err->code;
	jrn_buf_reset(&pull->resume);
	jrn_buf_printf(&pull->resume, "%" PRIu64, witness);
	dd_ids_format(&pull->taken, &pull->resume);
	if (jrn_buf_check(&pull->resume, err) < 0)
		return err->code;
	pull->unconfirmed = true;
	pull->pace = (struct pull_pace){0};
	txn = txn_of(pull, ++pull->number, true);
	return sink_commit(sink, &txn, false, err);
}

/* Pulls what the transaction on `db` sees; JRN_END if tables must be mended
 * first.  A refresh reads any table, so then all of them count. */
static int
attempt(
    struct pull *pull, struct db *db, struct sink *sink, struct jrn_error *err)
{
	const struct dd_ops *dd = dd_of(db);
	struct registration registration;
	struct dd_backlog backlog = {0};
	struct dd_survey survey = {.only = db == pull->db ? &backlog : NULL};
	int rc;

	if (dd_require(db, &pull->journal, false, &registration, &pull->arena,
		err) < 0 ||
	    dd->now(db, &pull->time, err) < 0 ||
	    dd->read_backlog(db, &backlog, &pull->arena, err) < 0)
		return err->code;
	if (registration.pull != pull->number)
		return refuse_gap(pull, registration.pull, err);
	if (backlog.count == 0 && db == pull->db)
		return JRN_OK;
	if ((rc = dd->survey(db, &survey, err)) == JRN_OK && survey.owes_mark)
		rc = JRN_END;
	if (rc == JRN_OK && backlog.count > 0)
		rc = give_pull(pull, db, &backlog, &survey.tables, sink, err);
	jrn_catalog_release(&survey.tables);
	return rc;
}

static int
pull_now(struct pull *pull, struct sink *sink, struct jrn_error *err)
{
	const struct dd_ops *dd = dd_of(pull->db);

	for (int i = 0; i < ATTEMPTS; i++) {
		int rc;

		if (compare_if_due(pull, err) < 0 ||
		    dd->begin(pull->db, DD_READING, err) < 0)
			return err->code;
		rc = attempt(pull, pull->db, sink, err);
		if (dd->end(pull->db, DD_READING, rc, err) < 0)
			return err->code;
		if (rc == JRN_OK)
			return rc;
		pull->compare_at_ms = 0;
	}
	return JRN_END;
}

int
dd_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;
	int rc;

	jrn_arena_reset(&pull->arena);
	rc = upto != NULL ? attempt(pull, upto->db, sink, err)
			  : pull_now(pull, sink, err);
	if (rc == JRN_END) {
		jrn_fail(err, JRN_EAGAIN,
		    "%s: tables changed their structure during the pull",
		    pull->db->label);
		return jrn_hint(err, "Run the command again.");
	}
	*reached = txn_of(pull, pull->number, true);
	return rc < 0 ? rc : JRN_END;
}

int
dd_wait(struct feed *feed, int timeout_ms, struct jrn_error *err)
{
	(void)err;
	pull_pause(&((struct pull *)feed)->pace, timeout_ms);
	return JRN_OK;
}

void
dd_close(struct feed *feed)
{
	struct pull *pull = (struct pull *)feed;

	dd_ids_release(&pull->taken);
	jrn_buf_release(&pull->resume);
	jrn_arena_release(&pull->arena);
	free(pull);
}
