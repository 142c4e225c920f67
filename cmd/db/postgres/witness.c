/* Witnesses of snapshots.  A restored server uses the same positions and xids
 * again, so neither tells its history from the one that was lost.
 *
 * By log, a message with a random prefix is committed after the snapshot.  The
 * witness is when the server started, where that commit ends, and the prefix.
 * By triggers, it is the last time in dd_journal, and the count of rows. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/system.h"
#include "db/postgres/log_feed.h"
#include "db/read.h"

#define STARTED PG_MICROSECONDS("pg_postmaster_start_time()")
#define ROW_TIME PG_MICROSECONDS("at")

static int
emit_message(struct pg *pg, struct jrn_buf *text, struct jrn_error *err)
{
	char prefix[sizeof "jrn.load." + PG_ID_TEXT];
	const char *params[] = {prefix};
	uint64_t id;

	if (random_id(&id, err) < 0)
		return err->code;
	(void)snprintf(prefix, sizeof prefix, "jrn.load.%016" PRIx64, id);
	if (pg_query(pg,
		"SELECT pg_logical_emit_message(true, $1::text, ''), "
		"set_config('synchronous_commit', 'local', true)",
		params, 1, NULL, err) < 0)
		return err->code;
	return pg_query_text(pg,
	    "SELECT concat_ws(' ', " STARTED
	    ", pg_current_wal_flush_lsn() - '0/0', $1::text)",
	    params, 1, text, err);
}

/* The snapshot's own connection cannot commit. */
int
pg_log_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err)
{
	struct pg *pg;
	int rc;

	if (pg_open(&pg, pg_of(snapshot->db), PG_PLAIN, err) < 0)
		return err->code;
	rc = emit_message(pg, text, err);
	pg_close(pg);
	return rc;
}

/* A server that has not been started since has lost nothing that it flushed. */
int
pg_log_recall(struct feed *feed, const struct jrn_pos *cut, const char *witness,
    struct jrn_error *err)
{
	const struct log *log = (const struct log *)feed;
	const struct pg_capture *capture = &log->changes.capture;
	char *rest;
	const uint64_t started = strtoull(witness, &rest, 10);
	const uint64_t end = strtoull(rest, &rest, 10);
	PGresult *result;
	bool is_same_run, has_reached;

	if (pg_query(capture->pg,
		"SELECT " STARTED ", pg_current_wal_flush_lsn() - '0/0'", NULL,
		0, &result, err) < 0)
		return err->code;
	is_same_run = pg_number_at(result, 0) == started;
	has_reached = pg_number_at(result, 1) >= end;
	PQclear(result);
	if (!has_reached || is_same_run)
		return has_reached ? JRN_OK : JRN_END;
	return pg_past_find_message(
	    capture, cut->low, end, rest + (*rest == ' '), err);
}

/* A failure would end the snapshot, so the right to read is asked about first.
 */
int
pg_pull_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err)
{
	struct pg *pg = pg_of(snapshot->db);
	bool may_read;

	if (pg_query_bool(pg,
		"SELECT has_column_privilege('jrn.dd_journal', 'at', 'SELECT')",
		NULL, 0, &may_read, err) < 0)
		return err->code;
	if (!may_read)
		return jrn_fail(err, JRN_EUSAGE,
		    "the role lacks SELECT (at) on jrn.dd_journal");
	return pg_query_text(pg,
	    "SELECT " PG_MICROSECONDS(
		"max(at)") " || ' ' || count(*) "
			   "FROM jrn.dd_journal HAVING count(*) > 0",
	    NULL, 0, text, err);
}

int
pg_pull_still_has(struct pg *pg, const char *witness, struct jrn_error *err)
{
	bool has;

	if (pg_query_bool(pg,
		"SELECT coalesce(max(" ROW_TIME ") = min(last) "
		"AND count(*) >= min(seen), false) FROM jrn.dd_journal, "
		"(SELECT split_part($1, ' ', 1)::bigint, "
		"split_part($1, ' ', 2)::bigint) w (last, seen) "
		"WHERE " ROW_TIME " <= last",
		&witness, 1, &has, err) < 0)
		return err->code;
	return has ? JRN_OK : JRN_END;
}
