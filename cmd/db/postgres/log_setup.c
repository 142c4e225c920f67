/* Capture by log: all but the feed. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "db/postgres/source.h"
#include "format/value.h"

#define SERVER_EPOCH PG_MICROSECONDS("timestamp '2000-01-01'")

enum { MOST_PADDING_MB = 256 };

static int
check(struct db *db, const struct capture_spec *spec, struct findings *findings,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, spec->capture_id);

	return pg_needs(&capture, spec, findings, err);
}

static int
check_kept(struct db *db, uint64_t capture_id, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, capture_id);
	struct pg_registration registration;
	struct pg_slot slot;

	if (pg_registration_read(&capture, &registration, err) < 0)
		return err->code;
	if (!registration.ready)
		return JRN_OK;
	return pg_slot_covers(&capture, pos != NULL ? pos->low : 0, &slot, err);
}

static int
script(struct db *db, const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, spec->capture_id);

	if (pg_setup_script(&capture, spec, sql, err) < 0)
		return err->code;
	jrn_buf_printf(
	    sql, "\n-- The slot %s is made by --init.\n", capture.name);
	return JRN_OK;
}

static int
list(struct db *db, struct jrn_arena *arena, struct capture_record **records,
    size_t *count, struct jrn_error *err)
{
	return pg_captures_list(db, PG_BY_LOG, arena, records, count, err);
}

static int
tables(struct db *db, uint64_t capture_id, const struct jrn_catalog *known,
    struct jrn_catalog *found, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, capture_id);

	(void)known;
	return pg_captured_now(&capture, found, err);
}

static int
begin_slot(const struct pg_capture *capture, struct capture_start *start,
    struct jrn_error *err)
{
	struct jrn_error ignored;
	uint64_t lsn = 0;
	int rc;

	if ((rc = pg_slot_create(capture->pg, capture->name, &lsn, err)) ==
	    JRN_OK)
		rc = pg_start_fill(capture, "true", start, err);
	if ((rc = pg_end_transaction(capture->pg, rc, err)) == JRN_OK)
		rc = pg_capture_query(capture,
		    "UPDATE jrn.capture SET released = now() WHERE id = $1",
		    NULL, err);
	if (rc < 0)
		(void)pg_slot_drop(capture->pg, capture->name, &ignored);
	start->pos = pg_lsn_pos(lsn);
	return rc;
}

static int
install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, spec->capture_id);

	if (pg_setup_install(&capture, spec, err) < 0)
		return err->code;
	if (start == NULL)
		return JRN_OK;
	if (!spec->full_images)
		message_note("tables with a key get only that as their before "
			     "image, unless the model needs more; jrn-dump "
			     "--undo needs -o images=full");
	/* An interrupted run's slot has no journal, and no snapshot. */
	if (pg_slot_drop(capture.pg, capture.name, err) < 0 ||
	    pg_registration_take(&capture, spec, err) < 0)
		return err->code;
	return begin_slot(&capture, start, err);
}

/* The slot has all from a time on, if it let go of nothing so late, or if the
 * first commit that it still has is earlier. */
static int
covers_time(const struct pg_capture *capture, int64_t released, int64_t time,
    struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT ('x' || encode(substring(data FROM 10 FOR 8), 'hex'))"
	    "::bit(64)::bigint + " SERVER_EPOCH " < $2 "
	    "FROM pg_logical_slot_peek_binary_changes($1::text::name, NULL, 1, "
	    "'proto_version', '1', 'publication_names', $1) LIMIT 1";
	struct jrn_buf gap = {0};
	char text[PG_NUMBER_TEXT];
	bool covered = time > released;

	(void)snprintf(text, sizeof text, "%" PRId64, time);
	if (!covered &&
	    pg_query_bool(capture->pg, sql,
		(const char *[]){capture->name, text}, 2, &covered, err) < 0)
		return err->code;
	if (covered)
		return JRN_OK;
	format_local_time(&gap, time);
	jrn_buf_puts(&gap, " to ");
	format_local_time(&gap, released);
	jrn_fail(err, JRN_EGAP,
	    "%s: replication slot %s has let go of the changes from %s",
	    capture->pg->label, capture->name, jrn_buf_text(&gap));
	jrn_buf_release(&gap);
	return JRN_EGAP;
}

/* With a time, any position of the slot will do. */
static int
covers_point(const struct pg_capture *capture, int64_t released,
    const struct jrn_point *from, struct pg_slot *slot, struct jrn_error *err)
{
	const struct jrn_pos *pos = &from->checkpoint.pos;
	uint64_t now;

	if (from->kind == JRN_AFTER_TXN || pos->high != 0) {
		jrn_fail(err, JRN_EUSAGE,
		    "%s is no position in PostgreSQL's log", pos->text);
		return jrn_hint(err, "Give a checkpoint, a time or an LSN.");
	}
	if (pg_flush_log(capture->pg, &now, err) < 0 ||
	    pg_slot_covers(capture, from->kind == JRN_AT_TIME ? now : pos->low,
		slot, err) < 0)
		return err->code;
	if (from->kind != JRN_AT_TIME)
		return JRN_OK;
	return covers_time(capture, released, from->checkpoint.time, err);
}

static int
adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, spec->capture_id);
	struct pg_registration registration;
	struct pg_slot slot = {0};
	char before[PG_NUMBER_TEXT + sizeof "s.place < "];

	if (pg_registration_read(&capture, &registration, err) < 0)
		return err->code;
	if (!registration.ready) {
		jrn_fail(err, JRN_EGAP,
		    "%s has no slot to take over, and keeps no changes without "
		    "one",
		    db->label);
		return jrn_hint(err,
		    "Give -j the lost journal's folder, or begin again with "
		    "--init and jrn-load.");
	}
	if (covers_point(&capture, registration.released, from, &slot, err) < 0)
		return err->code == JRN_EGAP ? pg_hint_no_journal(&capture, err)
					     : err->code;
	start->pos = pg_lsn_pos(slot.confirmed);
	(void)snprintf(
	    before, sizeof before, "s.place < %" PRIu64, slot.confirmed);
	if (pg_start_fill(&capture, before, start, err) < 0)
		return err->code;
	return pg_registration_take(&capture, spec, err);
}

/* Positions must grow, and a promoted standby may be behind the journal. */
static int
push_log_beyond(const struct pg_capture *capture, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	uint64_t now;

	for (int i = 0; pg_flush_log(capture->pg, &now, err) == JRN_OK; i++) {
		if (now >= pos->low)
			return JRN_OK;
		if (pos->low - now > (uint64_t)(MOST_PADDING_MB - i) << 20) {
			jrn_fail(err, JRN_EGAP,
			    "%s: the log ends at %s, too far before the "
			    "journal's %s for that to go on",
			    capture->pg->label, pg_lsn_pos(now).text,
			    pos->text);
			return pg_hint_begin_again(capture, err);
		}
		if (pg_exec(capture->pg,
			"SELECT pg_logical_emit_message(true, 'jrn', "
			"repeat(' ', 1 << 20))",
			err) < 0)
			break;
	}
	return err->code;
}

/* It must be whole before the slot is made.  The tables follow in a mend. */
static int
mend_publication(const struct pg_capture *capture, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	bool is_whole;
	int rc =
	    pg_query_bool(capture->pg, "SELECT " PG_PUBLICATION_IS_WHOLE("$1"),
		(const char *[]){capture->name}, 1, &is_whole, err);

	if (rc < 0 || is_whole)
		return rc;
	jrn_buf_printf(&sql, "DROP PUBLICATION IF EXISTS %s;", capture->name);
	pg_publication_sql(&sql, capture);
	rc = pg_exec_buf(capture->pg, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, journal->start.capture_id);
	struct pg_registration registration;

	(void)known;
	if (pg_registration_of(&capture, journal, &registration, err) < 0 ||
	    push_log_beyond(&capture, &journal->start.pos, err) < 0 ||
	    pg_slot_drop(capture.pg, capture.name, err) < 0 ||
	    mend_publication(&capture, err) < 0 ||
	    pg_mend_all(&capture, PG_MEND_SETUP, err) < 0)
		return err->code;
	return begin_slot(&capture, start, err);
}

static int
drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	const struct pg_capture capture =
	    pg_capture_of(db, PG_BY_LOG, capture_id);

	if (pg_slot_drop(capture.pg, capture.name, err) < 0)
		return err->code;
	return pg_setup_drop(&capture, err);
}

const struct capture_ops postgres_log_ops = {
    .method = PG_BY_LOG,
    .vet = pg_vet,
    .check = check,
    .check_kept = check_kept,
    .script = script,
    .list = list,
    .tables = tables,
    .retained = pg_log_retained,
    .present = pg_log_present,
    .install = install,
    .adopt = adopt,
    .restart = restart,
    .drop = drop,
    .open = pg_log_open,
    .witness = pg_log_witness,
    .recall = pg_log_recall,
    .drain = pg_log_drain,
    .confirm = pg_log_confirm,
    .wait = pg_log_wait,
    .close = pg_log_close,
};
