/* The feed of a capture by log.
 *
 * The sink has every transaction whose commit record starts before `reached`,
 * and no other.  The server is only ever told to let go of what the caller
 * releases. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/postgres/backlog_read.h"
#include "db/postgres/log_feed.h"
#include "db/read.h"

enum {
	SLICE_MS = 1000,
	ASK_AFTER_MS = 200,
	MARK_PERIOD_MS = 1000,
	/* Messages between two looks at the clock. */
	STRIDE = 512,
	LEASE_US = 10000000,
	/* Bytes of log that are worth reading in bulk, and that are worth
	 * passing over for it. */
	BACKLOG_LEAST = 1 << 20,
	PASSED_MOST = 1 << 27
};

/* Bytes of log in one bulk read, which may take as much of the server's disk.
 */
#define BACKLOG_MOST (UINT64_C(4) << 30)
#define NO_LIMIT UINT64_MAX

static int
take_mark(struct log *log, struct jrn_error *err)
{
	PGresult *result;

	if (pg_query(log->changes.capture.pg,
		"SELECT pg_current_wal_flush_lsn() - '0/0', " PG_NOW, NULL, 0,
		&result, err) < 0)
		return err->code;
	log->mark = (struct mark){pg_number_at(result, 0),
	    (int64_t)pg_number_at(result, 1), clock_steady_ms()};
	PQclear(result);
	return JRN_OK;
}

/* Whoever held the slot may have moved it while we waited for it. */
static int
start_stream(struct log *log, struct jrn_error *err)
{
	const struct pg_capture *capture = &log->changes.capture;
	struct pg_slot slot;

	pg_sender_stop(&log->sender);
	log->holds_begin = false;
	if (pg_slot_covers(capture, log->reached, &slot, err) < 0 ||
	    pg_sender_start(&log->sender, capture, log->reached, err) < 0 ||
	    pg_slot_covers(capture, log->reached, &slot, err) < 0)
		return err->code;
	log->sender.released = slot.confirmed;
	return JRN_OK;
}

/* A refresh can keep the caller away for longer than the server waits. */
static int
revive_stream(struct log *log, struct jrn_error *err)
{
	if (log->sender.pg != NULL && !pg_sender_neglected(&log->sender))
		return JRN_OK;
	return start_stream(log, err);
}

/* A bulk read starts where the slot is, so one that is held far back is left to
 * the stream. */
static bool
has_backlog(const struct log *log)
{
	return log->mark.lsn >= log->reached + BACKLOG_LEAST &&
	    log->reached < log->sender.released + PASSED_MOST;
}

static int
begin_feed(
    struct log *log, const struct jrn_header *journal, struct jrn_error *err)
{
	struct pg_capture *capture = &log->changes.capture;
	struct pg_registration registration;
	struct pg_slot slot;
	int rc;

	if ((rc = pg_registration_of(capture, journal, &registration, err)) <
		0 ||
	    (rc = pg_exec(capture->pg, "SET synchronous_commit = local", err)) <
		0 ||
	    (rc = pg_warn_synchronous(capture->pg, err)) < 0 ||
	    (rc = pg_slot_covers(capture, log->reached, &slot, err)) < 0 ||
	    (rc = pg_past_check(capture, journal, &slot, &log->landmark, err)) <
		0 ||
	    (rc = pg_compare_if_due(capture, err)) < 0 ||
	    (rc = take_mark(log, err)) < 0 ||
	    (rc = pg_flush_log(capture->pg, &log->mark.lsn, err)) < 0)
		return rc;
	log->goal = log->follow ? NO_LIMIT : log->mark.lsn;
	log->released = registration.released;
	log->sender.released = slot.confirmed;
	log->may_read_bulk = true;
	if (log->sender.released < log->reached)
		log->last_commit = journal->start.time;
	return pg_states_read(&log->changes.relations, capture, 0, err);
}

int
pg_log_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err)
{
	struct log *log = calloc(1, sizeof *log);

	if (log == NULL)
		return jrn_fail_memory(err);
	log->feed.ops = &postgres_log_ops;
	log->changes.capture =
	    pg_capture_of(db, PG_BY_LOG, journal->start.capture_id);
	log->follow = follow;
	log->reached = journal->start.pos.low;
	log->time = journal->start.time;
	if (begin_feed(log, journal, err) < 0) {
		pg_log_close(&log->feed);
		return err->code;
	}
	*feed = &log->feed;
	return JRN_OK;
}

/* The server sends each message by itself.  While it has a backlog, a reader
 * that blocks is woken for every one, which slows both down.  JRN_END if
 * nothing came, which is only waited for if more is owed. */
static int
next_message(struct log *log, bool owed, struct jrn_error *err)
{
	struct pg_sender *sender = &log->sender;
	int rc = log->holds_begin ? JRN_OK : pg_sender_next(sender, err);

	if (rc == JRN_END && log->behind) {
		clock_sleep_ms(1);
		rc = pg_sender_next(sender, err);
	}
	if (rc != JRN_END || !owed)
		return rc;
	if ((rc = pg_sender_wait(sender, ASK_AFTER_MS, err)) == JRN_OK)
		return pg_sender_next(sender, err);
	if (rc == JRN_END && !log->in_txn &&
	    pg_sender_tell(sender, true, err) < 0)
		return err->code;
	return rc;
}

static int
tend_long_transaction(struct log *log, struct jrn_error *err)
{
	if (!log->in_txn || ++log->messages % STRIDE != 0)
		return JRN_OK;
	log->behind = true;
	return stop_requested() ? stop_error(err)
				: pg_sender_keep_alive(&log->sender, err);
}

static int
read_slice(struct log *log, uint64_t limit, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + SLICE_MS;

	while (log->in_txn || log->heard < limit) {
		const bool owed = log->in_txn || limit != NO_LIMIT;
		int rc = next_message(log, owed, err);

		if (rc == JRN_OK &&
		    (rc = pg_log_take_message(log, limit, err)) == JRN_OK)
			rc = tend_long_transaction(log, err);
		if (rc < 0 || (rc == JRN_END && !owed))
			return rc;
		if (!log->in_txn && clock_steady_ms() >= deadline)
			return log->heard < limit ? JRN_OK : JRN_END;
	}
	return JRN_END;
}

static int
take_bulk_message(void *context, struct jrn_error *err)
{
	struct log *log = context;
	const struct pgoutput_message *m = &log->sender.message;

	if (m->kind == PGOUTPUT_BEGIN)
		log->is_passed = m->lsn < log->reached || m->lsn < log->heard ||
		    m->lsn >= log->bulk_end;
	if (!log->is_passed)
		return pg_log_take_message(log, log->bulk_end, err);
	return m->kind == PGOUTPUT_RELATION ? pg_log_take_relation(log, err)
					    : JRN_OK;
}

/* Each read decodes an open transaction from its start again, so after one that
 * met no commit, the stream takes over. */
static int
read_bulk(struct log *log, uint64_t limit, struct jrn_error *err)
{
	const struct pg_capture *capture = &log->changes.capture;
	const uint64_t end = log->mark.lsn < limit ? log->mark.lsn : limit;
	const struct pg_taker taker = {
	    &log->sender.message, take_bulk_message, log};
	struct pg_slot slot;
	int rc;

	pg_sender_stop(&log->sender);
	log->bulk_end = end > log->reached + BACKLOG_MOST
	    ? log->reached + BACKLOG_MOST
	    : end;
	message_detail(
	    "reading the log up to %s in bulk", pg_lsn_pos(log->bulk_end).text);
	rc = pg_backlog_read(capture, log->bulk_end, &taker, err);
	if (rc < 0 || pg_slot_covers(capture, log->reached, &slot, err) < 0)
		return err->code;
	log->may_read_bulk = log->heard > log->reached && log->bulk_end < end;
	if (rc == JRN_OK)
		pg_log_hear(log, log->bulk_end);
	return log->heard < limit ? JRN_OK : JRN_END;
}

static int
read_more(struct log *log, uint64_t limit, struct jrn_error *err)
{
	log->may_read_bulk &= has_backlog(log);
	if (log->may_read_bulk)
		return read_bulk(log, limit, err);
	if (revive_stream(log, err) < 0)
		return err->code;
	return read_slice(log, limit, err);
}

/* A keepalive has the server's clock even while its position is far behind, so
 * the time of a position with no commit comes from a mark. */
static int
note_reached(struct log *log, uint64_t limit, struct jrn_error *err)
{
	const uint64_t lsn = log->heard < limit ? log->heard : limit;

	if (lsn > log->reached)
		log->reached = lsn;
	if (log->reached >= log->mark.lsn && log->mark.time > log->time)
		log->time = log->mark.time;
	if (!log->follow ||
	    clock_steady_ms() - log->mark.taken_ms < MARK_PERIOD_MS)
		return JRN_OK;
	if (take_mark(log, err) < 0)
		return err->code;
	if (log->reached >= log->mark.lsn)
		log->time = log->mark.time;
	return JRN_OK;
}

int
pg_log_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct log *log = (struct log *)feed;
	struct pg_capture *capture = &log->changes.capture;
	const uint64_t limit = upto != NULL ? upto->cut.pos.low : log->goal;
	int rc;

	log->changes.sink = sink;
	capture->wants_messages = sink_is_local(sink);
	if ((log->follow && pg_compare_if_due(capture, err) < 0) ||
	    (rc = read_more(log, limit, err)) < 0 ||
	    note_reached(log, limit, err) < 0)
		return err->code;
	/* If the copy finds a table changed, its next try must know how. */
	if (upto != NULL && rc == JRN_END &&
	    pg_mend_all(capture, PG_MEND_ROUTINE, err) < 0)
		return err->code;
	*reached = (struct jrn_txn){.id = "",
	    .user = "",
	    .time = log->time,
	    .pos = pg_lsn_pos(log->reached)};
	pg_landmark_put(&log->landmark, log->resume, reached);
	return rc;
}

/* A slot has no time, and a new journal from a time must know what is gone.  A
 * follower records a time ahead, so as to write seldom. */
static int
record_release(struct log *log, struct jrn_error *err)
{
	const struct pg_capture *capture = &log->changes.capture;
	char time[PG_NUMBER_TEXT];
	const char *params[] = {capture->id, time};

	if (log->last_commit <= log->released)
		return JRN_OK;
	log->released = log->last_commit + (log->follow ? LEASE_US : 0);
	(void)snprintf(time, sizeof time, "%" PRId64, log->released);
	return pg_query(capture->pg,
	    "UPDATE jrn.capture SET released = timestamptz 'epoch' + "
	    "$2::bigint * interval '1 microsecond' WHERE id = $1",
	    params, 2, NULL, err);
}

int
pg_log_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err)
{
	struct log *log = (struct log *)feed;

	if (revive_stream(log, err) < 0)
		return err->code;
	if (release->low <= log->sender.released)
		return pg_sender_keep_alive(&log->sender, err);
	if (record_release(log, err) < 0)
		return err->code;
	log->sender.released = release->low;
	return pg_sender_tell(&log->sender, false, err);
}

int
pg_log_wait(struct feed *feed, int timeout_ms, struct jrn_error *err)
{
	struct log *log = (struct log *)feed;

	/* A drain that stopped at a cut may have left messages unread. */
	if (log->heard > log->reached || log->holds_begin)
		return JRN_OK;
	return pg_sender_wait(&log->sender, timeout_ms, err) < 0 ? err->code
								 : JRN_OK;
}

void
pg_log_close(struct feed *feed)
{
	struct log *log = (struct log *)feed;

	pg_sender_stop(&log->sender);
	pg_changes_release(&log->changes);
	free(log);
}
