/* A target's transactions, its lock, and statements on our own tables. */
#include <stdlib.h>
#include <string.h>

#include "cli/system.h"
#include "db/capture.h"
#include "db/postgres/pgoutput.h"
#include "db/postgres/target.h"

#define LOCK_WAIT_MS 2000
#define LOCK_RETRY_MS 50

/* Each row is whether it blocks, the problem and the cure. */
static const char needs_sql[] =
    "SELECT true, 'the target is read-only', "
    "'Name the primary server, and turn default_transaction_read_only off.' "
    "WHERE current_setting('transaction_read_only')::bool "
    "UNION ALL SELECT true, format('role %I may not create tables in schema %I "
    "of the target', "
    "current_user, $1::text), format('GRANT USAGE, CREATE ON SCHEMA %I TO "
    "%I;', $1::text, current_user) "
    "FROM pg_namespace n WHERE nspname = $1::text "
    "AND (NOT has_schema_privilege(n.oid, 'USAGE') "
    "OR NOT has_schema_privilege(n.oid, 'CREATE') "
    "AND NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND "
    "relname = 'jrn_txn_state')) "
    "UNION ALL SELECT false, format('role %I may not turn off the target''s "
    "triggers and foreign keys, "
    "so a table that has triggers or cascades is refused', current_user), "
    "format('" PG_GRANT_REPLICA "%I;', current_user) "
    "WHERE current_setting('session_replication_role') <> 'replica' "
    "UNION ALL SELECT false, 'fsync is off on the target, so a power cut can "
    "damage it', "
    "'ALTER SYSTEM SET fsync = on;' WHERE NOT current_setting('fsync')::bool";

static int
take_need(void *context, const PGresult *row, struct jrn_error *err)
{
	struct findings *findings = context;

	findings_add(findings, PQgetvalue(row, 0, 0)[0] == 't',
	    PQgetvalue(row, 0, 1), PQgetvalue(row, 0, 2));
	return findings->failed ? jrn_fail_memory(err) : JRN_OK;
}

static int
check_target(struct db *db, struct findings *findings, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	bool began;
	int rc = pg_enter(pg, &began, err);

	if (rc == JRN_OK)
		rc = pg_stream(pg, needs_sql, &db->default_schema, 1, take_need,
		    findings, err);
	return pg_leave(pg, began, rc, err);
}

/* Each default schema has its own tasks. */
static int
take_lock(struct db *db, const char *name, struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT "
	    "pg_catalog.pg_try_advisory_lock(pg_catalog.hashtextextended("
	    "$1::pg_catalog.text, "
	    "pg_catalog.hashtextextended($2::pg_catalog.text, "
	    "0::pg_catalog.int8)))";
	const char *params[] = {name, db->default_schema};
	int64_t deadline = clock_steady_ms() + LOCK_WAIT_MS;
	bool taken = false;
	int rc = pg_settle(pg_of(db), err);

	while (rc == JRN_OK &&
	    (rc = pg_query_bool(pg_of(db), sql, params, 2, &taken, err)) ==
		JRN_OK &&
	    !taken) {
		if (stop_requested())
			return stop_error(err);
		if (clock_steady_ms() >= deadline)
			return JRN_END;
		clock_sleep_ms(LOCK_RETRY_MS);
	}
	return rc;
}

/* Tells a capture of this database that the transaction is ours.  One that is
 * set up later waits for the transaction to end, since it has an xid. */
static const char sign_sql[] =
    "SELECT CASE WHEN pg_catalog.pg_current_xact_id() IS NULL THEN NULL "
    "WHEN pg_catalog.to_regnamespace('jrn') IS NOT NULL THEN "
    "pg_catalog.pg_logical_emit_message(true, '" PGOUTPUT_APPLIED_PREFIX
    "', '') END";

static int
begin(struct db *db, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	int rc = pg_settle(pg, err);

	if (rc < 0)
		return rc;
	pg->queue->failed = false;
	db->failed_tag = 0;
	if ((rc = pg_queue_sql(pg, "BEGIN", err)) < 0 ||
	    (pg->signs && (rc = pg_queue_sql(pg, sign_sql, err)) < 0) ||
	    pg->replica)
		return rc;
	return pg_queue_sql(pg, "SET CONSTRAINTS ALL DEFERRED", err);
}

/* A wrong count does not fail the server's transaction, so COMMIT waits. */
static int
commit(struct db *db, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	int rc = pg_settle(pg, err);

	if (rc < 0)
		return rc;
	if (pg->queue->failed ||
	    PQtransactionStatus(pg->conn) == PQTRANS_INERROR)
		return jrn_fail(err, JRN_EDATA,
		    "%s: cannot commit after a failed write", pg->label);
	return pg_exec(pg,
	    db->hurries ? "SET LOCAL synchronous_commit = off; COMMIT"
			: "COMMIT",
	    err);
}

/* Only a transaction that wrote something waits for the disk. */
static int
sync_commits(struct db *db, struct jrn_error *err)
{
	if (pg_settle(pg_of(db), err) < 0)
		return err->code;
	return pg_exec(pg_of(db),
	    "SELECT pg_catalog.pg_logical_emit_message(true, 'jrn', '')", err);
}

static int
rollback(struct db *db, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	uint64_t failed_tag = db->failed_tag;
	struct jrn_error ignored;

	(void)pg_copy_end(pg, true, &ignored);
	(void)pg_settle(pg, &ignored);
	db->failed_tag = failed_tag;
	pg->queue->failed = false;
	if (PQtransactionStatus(pg->conn) == PQTRANS_IDLE)
		return JRN_OK;
	return pg_exec(pg, "ROLLBACK", err);
}

static int
flush(struct db *db, uint64_t *rows, struct jrn_error *err)
{
	int rc = pg_settle(pg_of(db), err);

	if (rows != NULL)
		*rows = pg_of(db)->queue->last_rows;
	return rc;
}

static struct pg_own_statement *
find_own(struct pg_queue *q, const char *sql)
{
	struct pg_own_statement *own;

	for (size_t i = 0; i < PG_OWN_STATEMENTS; i++)
		if (strcmp(jrn_buf_text(&q->own[i].sql), sql) == 0)
			return &q->own[i];
	own = &q->own[q->next_own++ % PG_OWN_STATEMENTS];
	pg_statement_forget(&own->statement);
	jrn_buf_reset(&own->sql);
	jrn_buf_puts(&own->sql, sql);
	return own;
}

static int
run(struct db *db, const struct statement *statement, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	struct pg_statement *prepared =
	    &find_own(pg->queue, statement->sql)->statement;
	struct pg_call call = {.count = (int)statement->param_count,
	    .values = (const char **)statement->params};
	struct pg_pending pending = {
	    .expect = statement->one_row ? PG_EXPECT_OWN : PG_EXPECT_ANY};
	int rc = JRN_OK;

	for (size_t i = 0; i < statement->param_count; i++)
		call.bytes +=
		    statement->params[i] ? strlen(statement->params[i]) : 0;
	if (!pg_is_prepared(pg, prepared)) {
		struct jrn_buf sql = {0};

		sql_number_parameters(&sql, &postgres_dialect, statement, "$");
		rc = pg_queue_prepare(pg, prepared, &sql, NULL, 0, 0, err);
		jrn_buf_release(&sql);
	}
	return rc < 0 ? rc : pg_queue_call(pg, prepared, &call, pending, err);
}

struct answer {
	db_row_fn *take;
	void *context;
	struct jrn_value *row;
};

static int
lend_row(void *context, const PGresult *result, struct jrn_error *err)
{
	struct answer *answer = context;
	int count = PQnfields(result);

	if (answer->row == NULL &&
	    (answer->row = calloc((size_t)count + 1, sizeof(*answer->row))) ==
		NULL)
		return jrn_fail_memory(err);
	for (int i = 0; i < count; i++)
		answer->row[i] = (struct jrn_value){
		    .kind = PQgetisnull(result, 0, i) ? JRN_NULL : JRN_TEXT,
		    .len = (size_t)PQgetlength(result, 0, i),
		    .bytes = PQgetvalue(result, 0, i)};
	return answer->take(answer->context, answer->row, err);
}

static int
run_at_once(struct pg *pg, const char *sql, const struct statement *statement,
    struct jrn_error *err)
{
	PGresult *result;
	int rc = pg_query(
	    pg, sql, statement->params, statement->param_count, &result, err);

	if (rc < 0)
		return rc;
	pg->queue->last_rows = pg_changed_rows(result);
	PQclear(result);
	if (!statement->one_row || pg->queue->last_rows == 1)
		return JRN_OK;
	pg->queue->failed = true;
	return write_state_error(&pg->db, err);
}

static int
query(struct db *db, const struct statement *statement, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct answer answer = {.take = take, .context = context};
	struct pg *pg = pg_of(db);
	struct jrn_buf sql = {0};
	int rc;

	sql_number_parameters(&sql, &postgres_dialect, statement, "$");
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = pg_settle(pg, err)) == JRN_OK)
		rc = take == NULL
		    ? run_at_once(pg, jrn_buf_text(&sql), statement, err)
		    : pg_stream(pg, jrn_buf_text(&sql), statement->params,
			  statement->param_count, lend_row, &answer, err);
	jrn_buf_release(&sql);
	free(answer.row);
	return rc;
}

const struct write_ops postgres_write_ops = {
    .check = check_target,
    .lock = take_lock,
    .begin = begin,
    .commit = commit,
    .sync = sync_commits,
    .rollback = rollback,
    .flush = flush,
    .run = run,
    .query = query,
    .create = pg_create,
    .add_indexes = pg_add_indexes,
    .alter = pg_alter,
    .rename = pg_rename,
    .add_labels = pg_add_labels,
    .change_types = pg_change_types,
    .rename_types = pg_rename_types,
    .check_type = pg_check_type,
    .open = pg_table_open,
    .close = pg_table_close,
    .is_empty = pg_table_is_empty,
    .clear = pg_table_clear,
    .write = pg_write,
    .search = pg_search,
    .write_set = pg_write_set,
    .load = pg_load,
};
