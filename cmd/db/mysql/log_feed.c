/* The feed of a capture by log.  The sink has every transaction before `place`,
 * and no other.  Each drain asks where the log ends and reads up to there, so
 * it never waits for what may not come. */
#include <stdlib.h>

#include "cli/system.h"
#include "db/foreign.h"
#include "db/mysql/log.h"
#include "db/read.h"

enum { SLICE_MS = 1000, PAUSE_MS = 10 };

struct log {
	struct feed feed;
	struct log_source source;
	struct jrn_checkpoint journal; /* for its ids */
	struct jrn_arena capture;      /* holds source.capture's texts */
	struct log_reader reader;
	struct log_follower follower;
	struct log_place place;
	struct log_history history;
	bool follow;
	bool was_idle;      /* the last transaction was another database's */
	bool knows_capture; /* the sink has all that source.capture selects */
	/* Every commit up to that time lies before the goal. */
	struct jrn_pos goal;
	int64_t goal_time;
	int64_t time;
	struct jrn_buf id;
	struct jrn_buf resume;
};

static int
set_goal(struct log *log, struct jrn_error *err)
{
	uint64_t now;

	if (my_query_number(log->source.my,
		"SELECT floor(unix_timestamp(now(6)) * 1000000)", NULL, 0, &now,
		err) < 0)
		return err->code;
	log->goal_time = (int64_t)now;
	return log_end(&log->source, &log->goal, err);
}

/* A commit is in the log a moment before a plain read sees it. */
static int
read_capture(struct log *log, bool waits, struct jrn_error *err)
{
	struct log_source *source = &log->source;
	int rc;

	jrn_arena_reset(&log->capture);
	rc = registry_require(source->my, &log->journal, waits,
	    &source->capture, &log->capture, err);
	if (rc < 0 && waits && my_is_read_only(source->my))
		rc = registry_require(source->my, &log->journal, false,
		    &source->capture, &log->capture, err);
	return rc;
}

static int
begin_feed(
    struct log *log, const struct jrn_header *journal, struct jrn_error *err)
{
	struct log_source *source = &log->source;
	struct jrn_pos recorded = journal->start.pos;

	recorded.low++;
	if (read_capture(log, false, err) < 0 ||
	    log_source_open(source, err) < 0 ||
	    log_place_resume(source, journal, &log->place, err) < 0 ||
	    log_history_read(source, &recorded, &log->history, err) < 0 ||
	    log_reader_open(
		&log->reader, source, &log->place.pos, LOG_ROWS, err) < 0 ||
	    log_record_era(source, err) < 0)
		return err->code;
	log->reader.expected = &log->place.gtids;
	return set_goal(log, err);
}

int
log_feed_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err)
{
	struct log *log = calloc(1, sizeof *log);

	if (log == NULL)
		return jrn_fail_memory(err);
	log->feed.ops = &mysql_log_ops;
	log->source.my = my_of(db);
	log->journal = journal->start;
	log->follow = follow;
	log->time = journal->start.time;
	if (begin_feed(log, journal, err) < 0) {
		log_feed_close(&log->feed);
		return err->code;
	}
	*feed = &log->feed;
	return JRN_OK;
}

int
log_feed_recall(struct feed *feed, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err)
{
	return log_place_recall(
	    &((struct log *)feed)->source, cut, witness, err);
}

/* Describes the place, as the end of a transaction with that id. */
static int
describe(
    struct log *log, const char *id, struct jrn_txn *txn, struct jrn_error *err)
{
	jrn_buf_reset(&log->resume);
	log_place_format(&log->place, &log->resume);
	*txn = (struct jrn_txn){.id = id,
	    .user = "",
	    .time = log->time,
	    .pos = log->place.pos,
	    .resume = jrn_buf_text(&log->resume),
	    .resume_len = log->resume.len};
	return log->resume.failed || log->place.gtids.failed
	    ? jrn_fail_memory(err)
	    : JRN_OK;
}

static int
record(struct log *log, bool is_commit, struct jrn_error *err)
{
	return log_history_write(&log->source, &log->history,
	    log->follower.world.tables, &log->place, is_commit, err);
}

static int
commit(struct log *log, const char *id, bool is_logged, struct jrn_error *err)
{
	struct log_follower *follower = &log->follower;
	struct jrn_txn txn;

	if (follower->has_defined &&
	    (foreign_spread_staleness(follower->sink, 0, err) < 0 ||
		record(log, is_logged, err) < 0))
		return err->code;
	follower->has_defined = false;
	return describe(log, id, &txn, err) < 0
	    ? err->code
	    : sink_commit(follower->sink, &txn, false, err);
}

/* Journals the tables and columns that a later --init has added. */
static int
add_selected(struct log *log, struct jrn_error *err)
{
	const char *selections = log->source.capture.selections;

	log->knows_capture = true;
	if (strlen(selections) <= log->place.selected)
		return log_choose_anew(&log->follower, err);
	log->follower.settled =
	    jrn_arena_copy(&log->capture, selections, log->place.selected);
	if (log->follower.settled == NULL)
		return jrn_fail_memory(err);
	log->place.selected = strlen(selections);
	return log_define_missing(
	    &log->follower, &log->place.pos, JRN_NEEDS_LOAD, err);
}

/* Journals what the catalog tells and the log did not: tables that were added,
 * or with a snapshot the stale ones. */
static int
consult_catalog(struct log *log, struct snapshot *upto, struct jrn_error *err)
{
	struct log_follower *follower = &log->follower;
	struct jrn_txn txn;

	if (describe(log, "", &txn, err) < 0 ||
	    sink_begin(follower->sink, &txn, err) < 0 ||
	    (upto != NULL ? log_define_stale(
				follower, &my_of(upto->db)->tie->since, err)
			  : add_selected(log, err)) < 0)
		return err->code;
	return commit(log, "", false, err);
}

static int
name_place(const struct log *log, struct jrn_error *err)
{
	const struct jrn_error cause = *err;

	if (cause.code != JRN_EGAP)
		return cause.code;
	jrn_fail(err, cause.code, "%s, at %s: %s", log->source.my->db.label,
	    log->reader.txn.begin.text, cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

static int
follow_txn(struct log *log, struct log_txn *txn, struct jrn_error *err)
{
	struct log_follower *follower = &log->follower;
	const struct jrn_txn begin = {.id = jrn_buf_text(&log->id),
	    .time = txn->gtid.time,
	    .pos =
		log_pos(&log->source, log_file_of(&txn->begin), txn->opening)};

	if (log_txn_check(txn, err) < 0)
		return err->code;
	follower->saw_registry = false;
	if (sink_begin(follower->sink, &begin, err) < 0 ||
	    log_follow(follower, &txn->events, err) < 0)
		return err->code;
	if (!follower->saw_registry)
		return JRN_OK;
	return read_capture(log, true, err) < 0 ? err->code
						: add_selected(log, err);
}

/* After a failover, the new server's log has some of the journal's again. */
static bool
is_repeat(const struct log *log, const struct log_txn *txn)
{
	return jrn_pos_compare(&txn->begin, &log->place.repeats) < 0 &&
	    txn->gtid.id.source[0] != '\0' &&
	    gtid_set_has(&log->place.gtids, &txn->gtid.id);
}

static void
move_place(struct log *log)
{
	log->place.pos = log->reader.at;
	log->place.birth = log->reader.stream.birth;
}

static int
take_txn(struct log *log, struct jrn_error *err)
{
	struct log_txn *txn = &log->reader.txn;

	move_place(log);
	if (is_repeat(log, txn))
		return JRN_OK;
	gtid_set_follow(&log->place.gtids, &txn->gtid.id);
	log->time = txn->gtid.time;
	log->was_idle =
	    log_spool_size(&txn->events) == 0 && txn->fault[0] == '\0';
	if (log->was_idle)
		return JRN_OK;
	jrn_buf_reset(&log->id);
	gtid_format(&txn->gtid.id, &log->id);
	if (jrn_buf_check(&log->id, err) < 0 || follow_txn(log, txn, err) < 0)
		return name_place(log, err);
	return commit(log, jrn_buf_text(&log->id), true, err);
}

static int
read_slice(struct log *log, const struct jrn_pos *limit, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + SLICE_MS;
	int rc;

	while ((rc = log_reader_next(&log->reader, limit, err)) == JRN_OK)
		if ((rc = take_txn(log, err)) < 0 ||
		    clock_steady_ms() >= deadline)
			return rc;
	if (rc == JRN_END)
		move_place(log);
	return rc;
}

static bool
has_reached_goal(const struct log *log)
{
	return jrn_pos_compare(&log->place.pos, &log->goal) >= 0;
}

int
log_feed_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct log *log = (struct log *)feed;
	int rc;

	log_follower_begin(&log->follower, &log->source, sink, NULL);
	if (record(log, false, err) < 0 ||
	    (!log->knows_capture &&
		jrn_pos_compare(&log->place.pos, &log->place.repeats) >= 0 &&
		consult_catalog(log, NULL, err) < 0))
		return err->code;
	if ((log->follow && upto == NULL && has_reached_goal(log) &&
		set_goal(log, err) < 0) ||
	    (rc = read_slice(
		 log, upto != NULL ? &upto->cut.pos : &log->goal, err)) < 0)
		return err->code;
	if (has_reached_goal(log) && log->goal_time > log->time)
		log->time = log->goal_time;
	if (rc == JRN_END && upto != NULL &&
	    consult_catalog(log, upto, err) < 0)
		return err->code;
	return describe(log, "", reached, err) < 0 ? err->code : rc;
}

/* The server keeps its log for as long as it is set to, whoever reads it. */
int
log_feed_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err)
{
	(void)feed;
	(void)release;
	(void)err;
	return JRN_OK;
}

int
log_feed_wait(struct feed *feed, int timeout_ms, struct jrn_error *err)
{
	struct log *log = (struct log *)feed;
	struct log_stream *stream = &log->reader.stream;
	const int64_t deadline = clock_steady_ms() + timeout_ms;

	/* Each drain asks the server twice, and no sync has slowed this one. */
	if (log->was_idle)
		clock_sleep_ms(PAUSE_MS);
	log->was_idle = false;
	do {
		if (log_stream_wait(stream, err) < 0)
			return err->code;
		if (stream->event.kind != BINLOG_HEARTBEAT)
			return JRN_OK;
		stream->holds_event = false;
	} while (!stop_requested() && clock_steady_ms() < deadline);
	return JRN_OK;
}

void
log_feed_close(struct feed *feed)
{
	struct log *log = (struct log *)feed;

	log_follower_release(&log->follower);
	log_reader_close(&log->reader);
	gtid_set_release(&log->place.gtids);
	jrn_catalog_release(&log->history.tables);
	jrn_buf_release(&log->id);
	jrn_buf_release(&log->resume);
	jrn_arena_release(&log->capture);
	log_source_close(&log->source);
	free(log);
}
