/* The pipeline of a target's writes.
 *
 * Each statement sent has an entry in a ring, against which its result is
 * checked.  libpq never holds much more than PG_SEND_BYTES and one row, and
 * results are taken whenever that is sent, so neither side can block the other.
 *
 * A failure makes the server skip what follows, preparations too.  So it begins
 * a new epoch, in which every statement is prepared anew. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/postgres/target.h"

#define MOST_ORPHANS 256
#define CALL_BYTES 64 /* roughly, what a call takes beside its values */

int
pg_queue_open(struct pg *pg, struct jrn_error *err)
{
	if ((pg->queue = calloc(1, sizeof(*pg->queue))) == NULL)
		return jrn_fail_memory(err);
	pg->queue->epoch = 1;
	return JRN_OK;
}

void
pg_queue_close(struct pg_queue *queue)
{
	if (queue == NULL)
		return;
	for (size_t i = 0; i < PG_OWN_STATEMENTS; i++)
		jrn_buf_release(&queue->own[i].sql);
	jrn_buf_release(&queue->texts);
	jrn_buf_release(&queue->copy.relation);
	jrn_buf_release(&queue->copy.lines);
	free(queue);
}

uint64_t
pg_changed_rows(PGresult *result)
{
	return strtoull(PQcmdTuples(result), NULL, 10);
}

static bool
in_pipeline(const struct pg *pg)
{
	return PQpipelineStatus(pg->conn) != PQ_PIPELINE_OFF;
}

static int
check_result(struct pg *pg, const struct pg_pending *pending, PGresult *result,
    struct jrn_error *err)
{
	ExecStatusType status = PQresultStatus(result);
	uint64_t rows;

	if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
		return pg_fail(pg, result, err);
	if (pending->expect == PG_EXPECT_NOTHING)
		return JRN_OK;
	pg->queue->last_rows = rows = pg_changed_rows(result);
	if (pending->expect == PG_EXPECT_SET)
		return rows == pending->rows
		    ? JRN_OK
		    : row_set_count_error(rows, pending->rows, err);
	if (rows == 1 || pending->expect == PG_EXPECT_ANY)
		return JRN_OK;
	if (pending->expect == PG_EXPECT_ONE)
		return write_count_error(pending->op, rows, err);
	return write_state_error(&pg->db, err);
}

/* Waits for the oldest statement's result, and for the NULL that ends it. */
static int
take_result(struct pg *pg, struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	const struct pg_pending *pending = &q->pending[q->oldest];
	PGresult *result;
	int rc = pg_next_result(pg, &result, err);

	if (rc < 0)
		return rc;
	if ((rc = check_result(pg, pending, result, err)) < 0)
		pg->db.failed_tag = pending->tag;
	PQclear(result);
	q->oldest = (q->oldest + 1) % PG_PENDING;
	q->count--;
	if (rc == JRN_OK && (rc = pg_next_result(pg, &result, err)) == JRN_OK)
		PQclear(result);
	return rc;
}

/* Takes what comes up to the sync that was sent, and returns the first failure
 * in it: outside a transaction, the sync is a commit. */
static int
leave_pipeline(struct pg *pg, struct jrn_error *err)
{
	ExecStatusType status = PGRES_COMMAND_OK;
	int rc = JRN_OK;

	while (status != PGRES_PIPELINE_SYNC) {
		PGresult *result;
		int waited = pg_next_result(pg, &result, err);

		if (waited < 0)
			return waited;
		if (result == NULL && PQstatus(pg->conn) == CONNECTION_BAD)
			return rc < 0 ? rc : pg_fail(pg, NULL, err);
		status = PQresultStatus(result);
		if (result != NULL && status == PGRES_FATAL_ERROR &&
		    rc == JRN_OK)
			rc = pg_fail(pg, result, err);
		PQclear(result);
	}
	if (!PQexitPipelineMode(pg->conn) && rc == JRN_OK)
		rc = pg_fail(pg, NULL, err);
	return rc;
}

static void
mark_failed(struct pg_queue *q)
{
	q->failed = true;
	q->count = 0;
	q->unsent = 0;
	q->epoch++;
	q->orphans = MOST_ORPHANS;
}

/* Drops what is under way, after the failure rc. */
static int
abandon(struct pg *pg, bool synced, int rc)
{
	struct jrn_error ignored;

	if (in_pipeline(pg) && (synced || PQpipelineSync(pg->conn)))
		(void)leave_pipeline(pg, &ignored);
	mark_failed(pg->queue);
	return rc;
}

int
pg_settle(struct pg *pg, struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	int rc = pg_copy_end(pg, false, err);

	if (rc < 0 || !in_pipeline(pg))
		return rc;
	if (!PQpipelineSync(pg->conn)) {
		mark_failed(q);
		return pg_fail(pg, NULL, err);
	}
	q->unsent = 0;
	while (q->count > 0)
		if ((rc = take_result(pg, err)) < 0)
			return abandon(pg, true, rc);
	if ((rc = leave_pipeline(pg, err)) < 0)
		mark_failed(q);
	return rc;
}

int
pg_refuse(struct pg *pg, uint64_t tag, struct jrn_error *err)
{
	struct jrn_error earlier;

	if (pg_settle(pg, &earlier) < 0)
		*err = earlier;
	else
		pg->db.failed_tag = tag;
	pg->queue->failed = true;
	return err->code;
}

/* Sends, and takes the results that have come; with a full ring, waits for half
 * of them, while the server works on the other half. */
static int
exchange(struct pg *pg, struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	size_t most = q->count == PG_PENDING ? PG_PENDING / 2 : PG_PENDING;
	int rc;

	if (!PQsendFlushRequest(pg->conn))
		return pg_fail(pg, NULL, err);
	if ((rc = pg_flush(pg, err)) < 0)
		return rc;
	q->unsent = 0;
	if (!PQconsumeInput(pg->conn))
		return pg_fail(pg, NULL, err);
	while (rc == JRN_OK &&
	    (q->count > most || (q->count > 0 && !PQisBusy(pg->conn))))
		rc = take_result(pg, err);
	return rc;
}

static int
enter_pipeline(struct pg *pg, struct jrn_error *err)
{
	int rc = pg_copy_end(pg, false, err);

	if (rc < 0 || in_pipeline(pg) || PQenterPipelineMode(pg->conn))
		return rc;
	return abandon(pg, false, pg_fail(pg, NULL, err));
}

/* Records a statement of so many bytes, if libpq took it. */
static int
record(struct pg *pg, int sent, size_t bytes, struct pg_pending pending,
    struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	int rc;

	if (!sent)
		return abandon(pg, false, pg_fail(pg, NULL, err));
	q->pending[(q->oldest + q->count++) % PG_PENDING] = pending;
	q->unsent += bytes + CALL_BYTES;
	if (q->unsent < PG_SEND_BYTES && q->count < PG_PENDING)
		return JRN_OK;
	rc = exchange(pg, err);
	return rc < 0 ? abandon(pg, false, rc) : JRN_OK;
}

/* A set is sent at once, so that the server starts on it. */
int
pg_queue_counted(struct pg *pg, const char *sql, struct pg_pending pending,
    struct jrn_error *err)
{
	int rc = enter_pipeline(pg, err);

	if (rc < 0)
		return rc;
	return record(pg,
	    PQsendQueryParams(pg->conn, sql, 0, NULL, NULL, NULL, NULL, 0),
	    pending.expect == PG_EXPECT_SET ? PG_SEND_BYTES : 0, pending, err);
}

int
pg_queue_sql(struct pg *pg, const char *sql, struct jrn_error *err)
{
	return pg_queue_counted(pg, sql, (struct pg_pending){0}, err);
}

bool
pg_is_prepared(const struct pg *pg, const struct pg_statement *statement)
{
	return statement->epoch == pg->queue->epoch;
}

void
pg_statement_forget(struct pg_statement *statement)
{
	if (statement->queue != NULL &&
	    statement->epoch == statement->queue->epoch)
		statement->queue->orphans++;
	*statement = (struct pg_statement){0};
}

int
pg_queue_prepare(struct pg *pg, struct pg_statement *statement,
    const struct jrn_buf *sql, const Oid *types, int count, uint64_t tag,
    struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	int rc;

	if ((rc = jrn_buf_check(sql, err)) < 0 ||
	    (rc = enter_pipeline(pg, err)) < 0)
		return rc;
	if (q->orphans >= MOST_ORPHANS) {
		q->orphans = 0;
		q->epoch++;
		if ((rc = pg_queue_sql(pg, "DEALLOCATE ALL", err)) < 0)
			return rc;
	}
	statement->queue = q;
	statement->epoch = q->epoch;
	(void)snprintf(statement->name, sizeof(statement->name), "jrn_%" PRIu64,
	    ++q->statements_made);
	return record(pg,
	    PQsendPrepare(pg->conn, statement->name, sql->data, count, types),
	    sql->len, (struct pg_pending){.tag = tag}, err);
}

int
pg_queue_call(struct pg *pg, const struct pg_statement *statement,
    const struct pg_call *call, struct pg_pending pending,
    struct jrn_error *err)
{
	int rc = enter_pipeline(pg, err);

	if (rc < 0)
		return rc;
	return record(pg,
	    PQsendQueryPrepared(pg->conn, statement->name, call->count,
		call->values, call->lengths, call->formats, 0),
	    call->bytes, pending, err);
}
