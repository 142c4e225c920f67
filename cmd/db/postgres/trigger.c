/* Capture by triggers: all but the feed. */
#include <inttypes.h>
#include <stdio.h>

#include "db/postgres/source.h"

static int
check(struct db *db, const struct capture_spec *spec, struct findings *findings,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, spec->capture_id);

	return pg_needs(&capture, spec, findings, err);
}

static int
script(struct db *db, const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, spec->capture_id);

	return pg_setup_script(&capture, spec, sql, err);
}

static int
list(struct db *db, struct jrn_arena *arena, struct capture_record **records,
    size_t *count, struct jrn_error *err)
{
	return pg_captures_list(db, PG_BY_TRIGGERS, arena, records, count, err);
}

static int
tables(struct db *db, uint64_t capture_id, const struct jrn_catalog *known,
    struct jrn_catalog *found, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, capture_id);

	(void)known;
	return pg_captured_now(&capture, found, err);
}

/* The journal begins at this transaction's snapshot, as after a pull that kept
 * nothing.  If the capture had another journal, that pull gets a number, so
 * that none of the old checkpoints seems to go on here. */
static int
begin_journal(const struct pg_capture *capture, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	PGresult *pull;

	if (pg_capture_query(capture,
		"WITH taken AS (DELETE FROM jrn.dd_journal) "
		"UPDATE jrn.capture SET pull = pull + (state = 'ready')::int "
		"WHERE id = $1 RETURNING pull",
		&pull, err) < 0)
		return err->code;
	if (PQntuples(pull) > 0)
		start->pos = pull_pos(pg_number_at(pull, 0), true);
	PQclear(pull);
	if (pg_start_fill(capture, "true", start, err) < 0)
		return err->code;
	return pg_registration_take(capture, spec, err);
}

static int
install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, spec->capture_id);

	if (pg_setup_install(&capture, spec, err) < 0)
		return err->code;
	if (start == NULL)
		return JRN_OK;
	if (pg_exec(capture.pg, PG_BEGIN_SNAPSHOT, err) < 0)
		return err->code;
	return pg_end_transaction(
	    capture.pg, begin_journal(&capture, spec, start, err), err);
}

/* The source keeps nothing of a finished pull, so only the last will do. */
static int
take_over(const struct pg_capture *capture, const struct capture_spec *spec,
    const struct jrn_pos *pos, struct capture_start *start,
    struct jrn_error *err)
{
	struct pg_registration registration;

	if (pg_registration_read(capture, &registration, err) < 0)
		return err->code;
	if (!registration.ready) {
		jrn_fail(err, JRN_EGAP,
		    "%s no longer has the triggers that took the changes after "
		    "%s",
		    capture->pg->label, pos->text);
		return pg_hint_no_journal(capture, err);
	}
	start->pos = pull_pos(registration.pull, true);
	if (jrn_pos_compare(&start->pos, pos) != 0) {
		jrn_fail(err, JRN_EGAP,
		    "%s: dd_journal goes on from %s, and the checkpoint is at "
		    "%s, so the changes between them are gone",
		    capture->pg->label, start->pos.text, pos->text);
		return pg_hint_no_journal(capture, err);
	}
	if (pg_start_fill(capture,
		"s.id NOT IN (SELECT id FROM jrn.dd_journal WHERE op = 'S')",
		start, err) < 0)
		return err->code;
	return pg_registration_take(capture, spec, err);
}

static int
adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, spec->capture_id);

	if (pull_check_from(from, err) < 0)
		return err->code;
	if (pg_exec(capture.pg, PG_BEGIN_SNAPSHOT, err) < 0)
		return err->code;
	return pg_end_transaction(capture.pg,
	    take_over(&capture, spec, &from->checkpoint.pos, start, err), err);
}

/* The number is two on, so that it never passes for the journal's next pull. */
static int
skip_ahead(const struct pg_capture *capture, const struct jrn_header *journal,
    struct capture_start *start, struct jrn_error *err)
{
	struct pg_registration registration;
	char number[PG_NUMBER_TEXT];
	uint64_t pull = journal->start.pos.high;

	if (pg_registration_of(capture, journal, &registration, err) < 0)
		return err->code;
	pull = (registration.pull > pull ? registration.pull : pull) + 2;
	start->pos = pull_pos(pull, true);
	(void)snprintf(number, sizeof number, "%" PRIu64, pull);
	if (pg_query(capture->pg,
		"WITH taken AS (DELETE FROM jrn.dd_journal) "
		"UPDATE jrn.capture SET pull = $2 WHERE id = $1",
		(const char *[]){capture->id, number}, 2, NULL, err) < 0)
		return err->code;
	return pg_start_fill(capture, "true", start, err);
}

static int
restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, journal->start.capture_id);

	(void)known;
	if (pg_exec(capture.pg, PG_BEGIN_SNAPSHOT, err) < 0)
		return err->code;
	return pg_end_transaction(
	    capture.pg, skip_ahead(&capture, journal, start, err), err);
}

static int
rebuild(struct db *db, const struct capture_spec *spec, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, spec->capture_id);

	return pg_mend_all(&capture, PG_MEND_REBUILD, err);
}

static int
drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, capture_id);

	return pg_setup_drop(&capture, err);
}

const struct capture_ops postgres_trigger_ops = {
    .method = PG_BY_TRIGGERS,
    .vet = pg_vet,
    .check = check,
    .script = script,
    .list = list,
    .tables = tables,
    .retained = pg_pull_retained,
    .present = pg_pull_present,
    .install = install,
    .adopt = adopt,
    .restart = restart,
    .rebuild = rebuild,
    .drop = drop,
    .open = pg_pull_open,
    .witness = pg_pull_witness,
    .recall = pg_pull_recall,
    .drain = pg_pull_drain,
    .confirm = pg_pull_confirm,
    .wait = pg_pull_wait,
    .close = pg_pull_close,
};
