/* Statements that are run one at a time.  Whatever its outcome, each call takes
 * all of the server's answer, so the connection is ready for the next. */
#include "cli/system.h"
#include "db/postgres/postgres.h"

/* The extended protocol refuses a text that holds a second statement. */
static int
send_one(struct pg *pg, const char *sql, const char *const *params,
    size_t count, struct jrn_error *err)
{
	int sent = pg->replication && count == 0
	    ? PQsendQuery(pg->conn, sql)
	    : PQsendQueryParams(
		  pg->conn, sql, (int)count, NULL, params, NULL, NULL, 0);

	return sent ? JRN_OK : pg_fail(pg, NULL, err);
}

/* Lends rows to `take` until it fails; what comes after that is dropped. */
static int
pump_copy(struct pg *pg, pg_copy_fn *take, void *context, struct jrn_error *err)
{
	for (;;) {
		char *data = NULL;
		int len = PQgetCopyData(pg->conn, &data, 1);
		int rc = JRN_OK;

		if (len == -1)
			return JRN_OK;
		if (len < 0)
			return pg_fail(pg, NULL, err);
		if (len == 0)
			rc = take && stop_requested() ? stop_error(err)
						      : pg_wait_answer(pg, err);
		else if (take != NULL)
			rc = take(context, data, (size_t)len, err);
		PQfreemem(data);
		if (rc < 0)
			return rc;
	}
}

/* libpq repeats the result that begins a COPY until that is over. */
static int
leave_copy(struct pg *pg, ExecStatusType status, struct jrn_error *err)
{
	if (status != PGRES_COPY_OUT && PQputCopyEnd(pg->conn, NULL) != 1)
		return pg_fail(pg, NULL, err);
	return status == PGRES_COPY_IN ? JRN_OK
				       : pump_copy(pg, NULL, NULL, err);
}

int
pg_finish(struct pg *pg, PGresult **last, struct jrn_error *err)
{
	struct jrn_error later;
	PGresult *result, *kept = NULL;
	int rc = JRN_OK, step;

	while ((step = pg_next_result(pg, &result, rc < 0 ? &later : err)) ==
		JRN_OK &&
	    result != NULL) {
		ExecStatusType status = PQresultStatus(result);

		PQclear(kept);
		kept = result;
		if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT ||
		    status == PGRES_COPY_BOTH)
			step = leave_copy(pg, status, rc < 0 ? &later : err);
		else if (rc == JRN_OK &&
		    (status == PGRES_FATAL_ERROR ||
			status == PGRES_BAD_RESPONSE))
			rc = pg_fail(pg, result, err);
		if (step < 0)
			break;
	}
	if (rc == JRN_OK)
		rc = step;
	if (last != NULL)
		*last = rc < 0 ? NULL : kept;
	if (last == NULL || rc < 0)
		PQclear(kept);
	return rc;
}

int
pg_exec(struct pg *pg, const char *sql, struct jrn_error *err)
{
	if (!PQsendQuery(pg->conn, sql))
		return pg_fail(pg, NULL, err);
	return pg_finish(pg, NULL, err);
}

int
pg_exec_buf(struct pg *pg, const struct jrn_buf *sql, struct jrn_error *err)
{
	int rc = jrn_buf_check(sql, err);

	return rc < 0 ? rc : pg_exec(pg, jrn_buf_text(sql), err);
}

int
pg_end_with(struct pg *pg, const char *sql, int rc, struct jrn_error *err)
{
	struct jrn_error later;
	int ended = pg_exec(pg, sql, rc < 0 ? &later : err);

	return rc < 0 || ended == JRN_OK ? rc : ended;
}

int
pg_end_transaction(struct pg *pg, int rc, struct jrn_error *err)
{
	return pg_end_with(pg, rc < 0 ? "ROLLBACK" : "COMMIT", rc, err);
}

int
pg_query(struct pg *pg, const char *sql, const char *const *params,
    size_t count, PGresult **result, struct jrn_error *err)
{
	int rc = send_one(pg, sql, params, count, err);

	if (result != NULL)
		*result = NULL;
	return rc < 0 ? rc : pg_finish(pg, result, err);
}

int
pg_query_buf(struct pg *pg, const struct jrn_buf *sql, struct jrn_error *err)
{
	int rc = jrn_buf_check(sql, err);

	return rc < 0 ? rc
		      : pg_query(pg, jrn_buf_text(sql), NULL, 0, NULL, err);
}

int
pg_query_text(struct pg *pg, const char *sql, const char *const *params,
    size_t count, struct jrn_buf *out, struct jrn_error *err)
{
	PGresult *result;
	int rc = pg_query(pg, sql, params, count, &result, err);

	if (rc < 0)
		return rc;
	if (PQntuples(result) == 0 || PQgetisnull(result, 0, 0)) {
		rc = JRN_END;
	} else {
		jrn_buf_add(out, PQgetvalue(result, 0, 0),
		    (size_t)PQgetlength(result, 0, 0));
		rc = jrn_buf_check(out, err);
	}
	PQclear(result);
	return rc;
}

int
pg_query_bool(struct pg *pg, const char *sql, const char *const *params,
    size_t count, bool *answer, struct jrn_error *err)
{
	PGresult *result;
	int rc = pg_query(pg, sql, params, count, &result, err);

	*answer = rc == JRN_OK && PQntuples(result) > 0 &&
	    PQgetvalue(result, 0, 0)[0] == 't';
	PQclear(result);
	return rc;
}

/* Drops the rest of a statement's answer, having failed with rc. */
static int
give_up(struct pg *pg, int rc)
{
	struct jrn_error ignored;

	(void)pg_finish(pg, NULL, &ignored);
	return rc;
}

int
pg_stream(struct pg *pg, const char *sql, const char *const *params,
    size_t count, pg_row_fn *take, void *context, struct jrn_error *err)
{
	int rc = send_one(pg, sql, params, count, err);
	PGresult *result;

	if (rc < 0)
		return rc;
	if (!PQsetSingleRowMode(pg->conn))
		return give_up(pg, pg_fail(pg, NULL, err));
	while ((rc = pg_next_result(pg, &result, err)) == JRN_OK &&
	    PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
		rc = take(context, result, err);
		PQclear(result);
		if (rc < 0) {
			pg_cancel(pg);
			return give_up(pg, rc);
		}
	}
	if (rc < 0)
		return rc;
	if (PQresultStatus(result) == PGRES_FATAL_ERROR)
		rc = pg_fail(pg, result, err);
	PQclear(result);
	return rc < 0 ? give_up(pg, rc) : pg_finish(pg, NULL, err);
}

int
pg_copy_out(struct pg *pg, const char *sql, pg_copy_fn *take, void *context,
    struct jrn_error *err)
{
	PGresult *result;
	int rc;

	if ((rc = send_one(pg, sql, NULL, 0, err)) < 0 ||
	    (rc = pg_next_result(pg, &result, err)) < 0)
		return rc;
	if (PQresultStatus(result) != PGRES_COPY_OUT)
		rc = pg_fail(pg, result, err);
	else if ((rc = pump_copy(pg, take, context, err)) < 0)
		pg_cancel(pg);
	PQclear(result);
	return rc < 0 ? give_up(pg, rc) : pg_finish(pg, NULL, err);
}

int
pg_start_copy(struct pg *pg, const char *sql, ExecStatusType wanted,
    struct jrn_error *err)
{
	PGresult *result;
	int rc;

	if (!PQsendQuery(pg->conn, sql))
		return pg_fail(pg, NULL, err);
	if ((rc = pg_next_result(pg, &result, err)) < 0)
		return rc;
	if (PQresultStatus(result) != wanted)
		rc = give_up(pg, pg_fail(pg, result, err));
	PQclear(result);
	return rc;
}

/* Each release, and each way for its maker to end, has another SQLSTATE. */
int
pg_begin_in_snapshot(struct pg *pg, const char *name, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, PG_BEGIN_READING "; SET TRANSACTION SNAPSHOT ");
	pg_literal(&sql, name);
	rc = pg_exec_buf(pg, &sql, err);
	jrn_buf_release(&sql);
	if (rc == JRN_OK ||
	    !(pg_failed_with(pg, "22023") || pg_failed_with(pg, "42704") ||
		pg_failed_with(pg, "55000")))
		return rc;
	jrn_fail(err, JRN_EAGAIN,
	    "%s: the snapshot is gone, with the connection that made it",
	    pg->label);
	return jrn_hint(err,
	    "Run the same command again.  All of its connections must reach "
	    "one server.");
}
