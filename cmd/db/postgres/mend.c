/* Having the source bring tables level with its catalog, one at a time.
 *
 * The source gives up on a lock after a moment, because writers queue behind
 * one that waits.  The pauses here let them through. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/postgres/source.h"

enum {
	SETUP_PATIENCE_MS = 30000,
	FEED_PATIENCE_MS = 2000,
	FIRST_PAUSE_MS = 100,
	LONGEST_PAUSE_MS = 1600,
	COMPARE_PERIOD_MS = 5000,
	/* With many tables, the period is this many times a comparison's cost.
	 */
	COMPARE_SHARE = 100
};

/* 42P01 is a table that was dropped or renamed on the way. */
static bool
may_work_later(const struct pg *pg)
{
	return pg_failed_with(pg, "55P03") || pg_failed_with(pg, "40P01") ||
	    pg_failed_with(pg, "42P01");
}

static int
query_retrying(struct pg *pg, const char *sql, const char *const *params,
    size_t count, int64_t patience_ms, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + patience_ms;
	int64_t pause = FIRST_PAUSE_MS;
	int rc;

	while ((rc = pg_query(pg, sql, params, count, NULL, err)) < 0 &&
	    may_work_later(pg) && clock_steady_ms() < deadline) {
		clock_sleep_ms(pause);
		if (stop_requested())
			return stop_error(err);
		if (pause < LONGEST_PAUSE_MS)
			pause *= 2;
	}
	return rc;
}

int
pg_query_patiently(
    const struct pg_capture *capture, const char *sql, struct jrn_error *err)
{
	const char *params[] = {capture->id};

	return query_retrying(
	    capture->pg, sql, params, 1, SETUP_PATIENCE_MS, err);
}

static int
mend(const struct pg_capture *capture, const char *oid, const char *name,
    enum pg_mending how, struct jrn_error *err)
{
	const char *params[] = {
	    capture->id, oid, how == PG_MEND_REBUILD ? "t" : "f"};
	const bool sets_up = how == PG_MEND_SETUP || how == PG_MEND_REBUILD;
	struct pg *pg = capture->pg;
	const int rc = query_retrying(pg, "SELECT jrn.mend($1, $2::oid, $3)",
	    params, 3, sets_up ? SETUP_PATIENCE_MS : FEED_PATIENCE_MS, err);
	const bool denied = rc < 0 && pg_failed_with(pg, "42501");
	const bool busy = rc < 0 && rc != JRN_EINTR && may_work_later(pg);

	if (!denied && !busy)
		return rc;
	jrn_fail(err, rc, "cannot set up table %s: %s", name, err->message);
	jrn_hint(err, "%s",
	    busy
		? "Another session is using it; pg_locks shows which.  Run the "
		  "same command again once that has ended."
		: "The role that owns the schema jrn must own the table too, "
		  "or be a member of its owner.");
	if (sets_up || (busy && how == PG_MEND_NEEDED))
		return rc;
	message_warn("%s.  %s", err->message, err->hint);
	return JRN_OK;
}

int
pg_mend_listed(const struct pg_capture *capture, const PGresult *tables,
    enum pg_mending how, struct jrn_error *err)
{
	for (int i = 0; i < PQntuples(tables); i++) {
		if (stop_requested())
			return stop_error(err);
		if (mend(capture, PQgetvalue(tables, i, 0),
			PQgetvalue(tables, i, 1), how, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
pg_mend_all(const struct pg_capture *capture, enum pg_mending how,
    struct jrn_error *err)
{
	PGresult *tables;
	int rc = pg_capture_query(capture,
	    how == PG_MEND_REBUILD
		? "SELECT o, o::regclass FROM (SELECT jrn.outdated($1) UNION "
		  "SELECT root FROM jrn.tracked WHERE capture = $1) t (o) "
		  "ORDER BY 1"
		: "SELECT o, o::regclass FROM jrn.outdated($1) o",
	    &tables, err);

	if (rc == JRN_OK)
		rc = pg_mend_listed(capture, tables, how, err);
	PQclear(tables);
	return rc;
}

int
pg_mend_columns(
    const struct pg_capture *capture, uint32_t relid, struct jrn_error *err)
{
	char oid[PG_NUMBER_TEXT];
	PGresult *table;
	int rc;

	(void)snprintf(oid, sizeof oid, "%" PRIu32, relid);
	rc = pg_query(capture->pg,
	    "SELECT root, root::regclass FROM jrn.tracked WHERE capture = $1 "
	    "AND relid = $2 AND attributes <> jrn.attributes($2)",
	    (const char *[]){capture->id, oid}, 2, &table, err);
	if (rc == JRN_OK)
		rc = pg_mend_listed(capture, table, PG_MEND_NEEDED, err);
	PQclear(table);
	return rc;
}

static int
warn_unwired(void *context, const PGresult *row, struct jrn_error *err)
{
	(void)context;
	(void)err;
	message_warn("changes to %s are not captured: it is unlogged or "
		     "foreign, or has a virtual column and no primary key",
	    PQgetvalue(row, 0, 0));
	return JRN_OK;
}

int
pg_compare_if_due(struct pg_capture *capture, struct jrn_error *err)
{
	const char *params[] = {capture->id};
	const int64_t began = clock_steady_ms();
	PGresult *tables;
	int64_t period;
	int rc;

	if (began < capture->compare_at_ms)
		return JRN_OK;
	if (pg_capture_query(capture, "SELECT jrn.prune($1)", NULL, err) < 0 ||
	    pg_capture_query(capture,
		"SELECT o, o::regclass FROM jrn.outdated($1) o", &tables,
		err) < 0)
		return err->code;
	period = (clock_steady_ms() - began) * COMPARE_SHARE;
	rc = pg_mend_listed(capture, tables, PG_MEND_ROUTINE, err);
	PQclear(tables);
	capture->compare_at_ms = clock_steady_ms() +
	    (period > COMPARE_PERIOD_MS ? period : COMPARE_PERIOD_MS);
	if (rc < 0)
		return rc;
	return pg_stream(capture->pg,
	    "SELECT relid::regclass FROM jrn.tracked "
	    "WHERE capture = $1 AND wiring IS NULL",
	    params, 1, warn_unwired, NULL, err);
}
