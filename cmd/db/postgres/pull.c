/* The feed of a capture by triggers.
 *
 * A pull is all that one snapshot sees of dd_journal.  The journal records that
 * snapshot, and one transaction later deletes what it saw and counts the pull.
 * So the source is level with its journal, or one pull behind.  The sum of the
 * rows' times, recorded after the snapshot, tells such a pull from a restored
 * source that has given the same xids to other changes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/system.h"
#include "db/postgres/changes.h"
#include "db/read.h"

/* The columns of sql/pull.sql. */
enum {
	F_ID,
	F_XID,
	F_TIME,
	F_WHO,
	F_OP,
	F_RELID,
	F_OLD,
	F_NEW,
	F_APPLIED,
	FIELD_COUNT
};

#define LAST_TIME PG_MICROSECONDS("max(at)")
#define WAS_PULLED(resume)                                                     \
	"pg_visible_in_snapshot(xid, (SELECT split_part(" resume               \
	", ' ', 1)::pg_snapshot))"

enum { ATTEMPTS = 5, VACUUM_AFTER_ROWS = 20000 };

struct pull {
	struct feed feed;
	struct pg_changes changes;
	char journal[PG_ID_TEXT];
	bool follow;
	uint64_t number;       /* of the last pull that the journal has */
	struct jrn_buf resume; /* of that pull: its snapshot and its sum */
	uint64_t sum;
	bool unconfirmed;
	int64_t time;
	struct pull_pace pace;
	uint64_t unvacuumed;
	/* The transaction being read. */
	struct jrn_txn txn;
	char xid[PG_NUMBER_TEXT];
	char user[PG_MAX_NAME * 4 + 1];
	uint32_t emptied; /* a table whose partitions' truncates come next */
	struct pg_tuple old;
	struct pg_tuple new;
};

static int
finish_pull(struct pull *pull, struct jrn_error *err)
{
	const struct pg_capture *capture = &pull->changes.capture;
	char number[PG_NUMBER_TEXT];
	const char *params[] = {
	    capture->id, pull->journal, number, jrn_buf_text(&pull->resume)};
	bool counted;

	(void)snprintf(number, sizeof number, "%" PRIu64, pull->number);
	/* A killed run's own attempt may be finishing at this moment. */
	if (pg_query_bool(capture->pg,
		"WITH counted AS (UPDATE jrn.capture SET pull = $3::bigint "
		"WHERE id = $1 AND journal = $2 AND pull IN ($3 - 1, $3) "
		"RETURNING 1), taken AS (DELETE FROM jrn.dd_journal "
		"WHERE " WAS_PULLED("$4") " AND EXISTS (SELECT FROM counted)) "
					  "SELECT EXISTS (SELECT FROM counted)",
		params, 4, &counted, err) < 0)
		return err->code;
	pull->unconfirmed = false;
	if (counted)
		return JRN_OK;
	return jrn_fail(err, JRN_EUSAGE,
	    "%s: the capture was dropped or taken over during pull %s",
	    capture->pg->label, number);
}

/* Whether dd_journal has just the rows of the journal's last pull, unless a
 * killed run has finished that meanwhile.  Older journals record no sum. */
static int
check_unfinished(const struct pull *pull, uint64_t finished, bool *is_same,
    struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT (SELECT pull FROM jrn.capture WHERE id = $1) > $2::int8 "
	    "OR coalesce(sum(n::numeric * at) % 2::numeric ^ 64 = "
	    "nullif(split_part($3, ' ', 2), '')::numeric, count(*) > 0) "
	    "FROM (SELECT count(*) AS n, " LAST_TIME " AS at "
	    "FROM jrn.dd_journal WHERE " WAS_PULLED("$3") " GROUP BY xid) t";
	const struct pg_capture *capture = &pull->changes.capture;
	char number[PG_NUMBER_TEXT];
	const char *params[] = {
	    capture->id, number, jrn_buf_text(&pull->resume)};

	(void)snprintf(number, sizeof number, "%" PRIu64, finished);
	return pg_query_bool(capture->pg, sql, params, 3, is_same, err);
}

static int
catch_up(struct pull *pull, uint64_t finished, struct jrn_error *err)
{
	const struct pg_capture *capture = &pull->changes.capture;
	bool is_unfinished = false;

	if (finished == pull->number)
		return JRN_OK;
	if (finished + 1 == pull->number && pull->resume.len > 0 &&
	    check_unfinished(pull, finished, &is_unfinished, err) < 0)
		return err->code;
	if (is_unfinished)
		return finish_pull(pull, err);
	jrn_fail(err, JRN_EGAP,
	    "%s has finished pull-%" PRIu64
	    ", and the journal ends at pull-%" PRIu64 ": %s",
	    capture->pg->label, finished, pull->number,
	    finished > pull->number
		? "the journal is an old copy, and lacks the changes between"
		: "the source was restored from a backup");
	return pg_hint_refresh(capture, err);
}

int
pg_pull_recall(struct feed *feed, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err)
{
	(void)cut;
	return pg_pull_still_has(
	    ((struct pull *)feed)->changes.capture.pg, witness, err);
}

static int
begin_feed(
    struct pull *pull, const struct jrn_header *journal, struct jrn_error *err)
{
	struct pg_capture *capture = &pull->changes.capture;
	struct pg_registration registration;
	int rc;

	jrn_buf_add(&pull->resume, journal->resume, journal->resume_len);
	if ((rc = jrn_buf_check(&pull->resume, err)) < 0 ||
	    (rc = pg_registration_of(capture, journal, &registration, err)) <
		0 ||
	    (rc = pg_exec(capture->pg, "SET synchronous_commit = local", err)) <
		0 ||
	    (rc = catch_up(pull, registration.pull, err)) < 0)
		return rc;
	return pg_states_read(&pull->changes.relations, capture, 0, err);
}

int
pg_pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err)
{
	struct pull *pull = calloc(1, sizeof *pull);

	if (pull == NULL)
		return jrn_fail_memory(err);
	pull->feed.ops = &postgres_trigger_ops;
	pull->changes.capture =
	    pg_capture_of(db, PG_BY_TRIGGERS, journal->start.capture_id);
	pg_id_text(pull->journal, journal->start.journal_id);
	pull->follow = follow;
	pull->number = journal->start.pos.high;
	if (begin_feed(pull, journal, err) < 0) {
		pg_pull_close(&pull->feed);
		return err->code;
	}
	*feed = &pull->feed;
	return JRN_OK;
}

static int
end_transaction(struct pull *pull, struct jrn_error *err)
{
	if (pull->changes.ticket == 0)
		return JRN_OK;
	pull->changes.ticket = 0;
	return sink_commit(pull->changes.sink, &pull->txn, true, err);
}

static void
copy_text(char *out, size_t size, const struct jrn_value *field)
{
	(void)snprintf(out, size, "%.*s", (int)field->len,
	    field->kind == JRN_TEXT ? field->bytes : "");
}

static int
enter_transaction(
    struct pull *pull, const struct jrn_value *fields, struct jrn_error *err)
{
	const uint64_t xid = pg_field_number(&fields[F_XID]);

	if (xid == pull->changes.ticket)
		return JRN_OK;
	if (end_transaction(pull, err) < 0)
		return err->code;
	pull->changes.ticket = xid;
	pull->emptied = 0;
	copy_text(pull->xid, sizeof pull->xid, &fields[F_XID]);
	copy_text(pull->user, sizeof pull->user, &fields[F_WHO]);
	pull->txn.time = (int64_t)pg_field_number(&fields[F_TIME]);
	return sink_begin(pull->changes.sink, &pull->txn, err);
}

/* A partitioned table's trigger fires first, then those of its partitions. */
static int
take_truncate(struct pull *pull, const struct pg_row_change *change,
    struct jrn_error *err)
{
	const struct pg_state *state = pg_state_at(
	    pg_relation_find(&pull->changes.relations, change->relid),
	    change->place);

	if (state == NULL || state->event >= PG_REMOVED ||
	    (state->relid != state->root && state->root == pull->emptied))
		return JRN_OK;
	if (state->relid == state->root)
		pull->emptied = state->root;
	return pg_changes_truncate(
	    &pull->changes, state, state->relid == state->root, err);
}

/* The field lies in `line`, which may be overwritten. */
static int
split_image(char *line, const struct jrn_value *field, struct pg_tuple *tuple,
    struct jrn_error *err)
{
	if (field->kind != JRN_TEXT)
		return pg_record_split(line, 0, tuple, err);
	return pg_record_split(
	    line + (field->bytes - line), field->len, tuple, err);
}

static int
take_line(void *context, char *line, size_t len, struct jrn_error *err)
{
	struct pull *pull = context;
	struct jrn_value fields[FIELD_COUNT];
	struct pg_row_change change = {.informed = true};
	char op;

	if (pg_copy_split(line, len, fields, FIELD_COUNT, err) < 0 ||
	    enter_transaction(pull, fields, err) < 0)
		return err->code;
	pull->unvacuumed++;
	pull->sum += (uint64_t)pull->txn.time;
	sink_set_applied(
	    pull->changes.sink, fields[F_APPLIED].kind != JRN_NULL);
	op = fields[F_OP].len == 1 ? fields[F_OP].bytes[0] : '?';
	change.relid = (uint32_t)pg_field_number(&fields[F_RELID]);
	change.place = pg_field_number(&fields[F_ID]);
	if (op == 'T')
		return take_truncate(pull, &change, err);
	pull->emptied = 0;
	change.type = op == 'U' ? JRN_UP : op == 'D' ? JRN_DL : JRN_PT;
	change.old = change.type != JRN_PT ? &pull->old : &pull->new;
	change.new = change.type != JRN_DL ? &pull->new : &pull->old;
	if ((change.type != JRN_PT &&
		split_image(line, &fields[F_OLD], &pull->old, err) < 0) ||
	    (change.type != JRN_DL &&
		split_image(line, &fields[F_NEW], &pull->new, err) < 0))
		return err->code;
	if (op == 'S')
		return pg_changes_structure(&pull->changes, &pull->new, err);
	return pg_changes_row(&pull->changes, &change, err);
}

/* Takes the snapshot's time, and its text if it sees any change: JRN_END if
 * not. */
static int
look(struct pull *pull, const struct pg_capture *through,
    struct jrn_buf *snapshot, struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT " PG_NOW ", pg_current_snapshot(), "
	    "EXISTS (SELECT FROM jrn.dd_journal), "
	    "(SELECT pull FROM jrn.capture "
	    "WHERE id = $1 AND journal = $2 AND state = 'ready'), "
	    "set_config('work_mem', '64MB', true)";
	PGresult *seen;
	int rc = JRN_END;

	if (pg_query(through->pg, sql,
		(const char *[]){through->id, pull->journal}, 2, &seen,
		err) < 0)
		return err->code;
	pull->time = (int64_t)pg_number_at(seen, 0);
	if (PQgetisnull(seen, 0, 3) || pg_number_at(seen, 3) != pull->number) {
		rc = jrn_fail(err, JRN_EAGAIN,
		    "%s: the capture was dropped, taken over or pulled by "
		    "another process",
		    through->pg->label);
	} else if (pg_true_at(seen, 2)) {
		jrn_buf_reset(snapshot);
		jrn_buf_puts(snapshot, PQgetvalue(seen, 0, 1));
		rc = jrn_buf_check(snapshot, err);
	}
	PQclear(seen);
	return rc;
}

/* Lists the tables with rows in this pull whose recorded state is outdated;
 * with `vital`, only those whose columns changed. */
static int
find_outdated(const struct pg_capture *through, bool vital, PGresult **tables,
    struct jrn_error *err)
{
	return pg_query(through->pg,
	    "WITH pulled AS MATERIALIZED (SELECT * FROM jrn.tracked "
	    "WHERE capture = $1 AND relid = ANY (ARRAY(SELECT DISTINCT relid "
	    "FROM jrn.dd_journal))) "
	    "SELECT DISTINCT root, root::regclass FROM pulled t, jrn.capture c "
	    "WHERE c.id = $1 AND CASE WHEN $2 "
	    "THEN t.attributes <> jrn.attributes(t.relid) "
	    "ELSE t.fingerprint <> jrn.fingerprint(c, t.relid, t.uses) END",
	    (const char *[]){through->id, vital ? "t" : "f"}, 2, tables, err);
}

static int
read_pull(struct pull *pull, const struct pg_capture *through,
    const struct jrn_buf *snapshot, struct jrn_error *err)
{
	pull->txn = (struct jrn_txn){.id = pull->xid,
	    .user = pull->user,
	    .pos = pull_pos(pull->number + 1, false),
	    .resume = ""};
	pull->sum = 0;
	if (pg_states_read_late(&pull->changes.relations, through, err) < 0 ||
	    pg_copy_out(through->pg, pull_sql, take_line, pull, err) < 0 ||
	    end_transaction(pull, err) < 0)
		return err->code;
	pull->number++;
	pull->unconfirmed = true;
	pull->pace = (struct pull_pace){0};
	jrn_buf_reset(&pull->resume);
	jrn_buf_printf(
	    &pull->resume, "%s %" PRIu64, jrn_buf_text(snapshot), pull->sum);
	return jrn_buf_check(&pull->resume, err);
}

/* Pulls what the transaction on `pg` sees.  If tables must be mended first, it
 * does that instead, and sets *again. */
static int
attempt(struct pull *pull, struct pg *pg, bool vital, bool *again,
    struct jrn_error *err)
{
	const struct pg_capture *capture = &pull->changes.capture;
	struct pg_capture through = *capture;
	struct jrn_buf snapshot = {0};
	PGresult *outdated = NULL;
	int rc;

	through.pg = pg;
	if ((rc = look(pull, &through, &snapshot, err)) == JRN_OK)
		rc = find_outdated(&through, vital, &outdated, err);
	*again = rc == JRN_OK && PQntuples(outdated) > 0;
	if (rc == JRN_OK && !*again)
		rc = read_pull(pull, &through, &snapshot, err);
	if (pg == capture->pg)
		rc = pg_end_transaction(pg, rc, err);
	if (rc == JRN_OK && *again)
		rc = pg_mend_listed(capture, outdated,
		    vital ? PG_MEND_NEEDED : PG_MEND_ROUTINE, err);
	PQclear(outdated);
	jrn_buf_release(&snapshot);
	return rc;
}

static int
pull_now(struct pull *pull, bool *again, struct jrn_error *err)
{
	struct pg_capture *capture = &pull->changes.capture;

	if (pg_compare_if_due(capture, err) < 0)
		return err->code;
	for (int i = 0; *again && i < ATTEMPTS; i++)
		if (pg_exec(capture->pg, PG_BEGIN_READING, err) < 0 ||
		    attempt(pull, capture->pg, i > 0, again, err) < 0)
			return err->code;
	return JRN_OK;
}

/* If the copy finds a table changed, its next try must know how. */
static int
pull_upto(struct pull *pull, struct snapshot *upto, bool *again,
    struct jrn_error *err)
{
	if (attempt(pull, pg_of(upto->db), true, again, err) < 0)
		return err->code;
	return pg_mend_all(&pull->changes.capture, PG_MEND_ROUTINE, err);
}

int
pg_pull_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;
	struct pg *pg = pull->changes.capture.pg;
	bool again = true;
	uint64_t lsn;

	pull->changes.sink = sink;
	if ((upto != NULL ? pull_upto(pull, upto, &again, err)
			  : pull_now(pull, &again, err)) < 0)
		return err->code;
	if (again)
		return jrn_fail(err, JRN_EAGAIN,
		    "%s: tables changed their columns during the pull",
		    pg->label);
	/* A crash could otherwise undo an asynchronous commit that we keep. */
	if (pull->unconfirmed && pg_flush_log(pg, &lsn, err) < 0)
		return err->code;
	*reached = (struct jrn_txn){.id = "",
	    .user = "",
	    .time = pull->time,
	    .pos = pull_pos(pull->number, true),
	    .resume = jrn_buf_text(&pull->resume),
	    .resume_len = pull->resume.len};
	return JRN_END;
}

int
pg_pull_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;

	(void)release;
	if (pull->unconfirmed && finish_pull(pull, err) < 0)
		return err->code;
	if (!pull->follow || pull->unvacuumed < VACUUM_AFTER_ROWS)
		return JRN_OK;
	/* Every pull scans the dead rows, and autovacuum comes once a minute.
	 * For a role that does not own the table, this does nothing. */
	pull->unvacuumed = 0;
	return pg_exec(pull->changes.capture.pg,
	    "VACUUM (SKIP_LOCKED, TRUNCATE false) jrn.dd_journal", err);
}

/* A notification would make every writer take a global lock, so this polls. */
int
pg_pull_wait(struct feed *feed, int timeout_ms, struct jrn_error *err)
{
	struct pull *pull = (struct pull *)feed;

	(void)err;
	pull_pause(&pull->pace, timeout_ms);
	return JRN_OK;
}

void
pg_pull_close(struct feed *feed)
{
	struct pull *pull = (struct pull *)feed;

	pg_changes_release(&pull->changes);
	jrn_buf_release(&pull->resume);
	free(pull);
}
