/* A target's session, its transactions, its lock, and statements on our own
 * tables. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/system.h"
#include "db/capture.h"
#include "db/mysql/target.h"
#include "task/hash.h"

enum { PACKET_OVERHEAD = 64 };

/* Each row is whether it blocks, the problem and the cure.  A privilege that
 * comes through a role is not in these views, so its lack only warns. */
static const char needs_sql[] =
    "WITH me AS (SELECT concat('''', replace(current_user(), '@', '''@'''), "
    "'''') AS who), held AS ("
    "SELECT privilege_type AS p FROM information_schema.user_privileges, me "
    "WHERE CAST(grantee AS binary) = CAST(who AS binary) UNION "
    "SELECT privilege_type FROM information_schema.schema_privileges, me "
    "WHERE CAST(grantee AS binary) = CAST(who AS binary) "
    "AND database() LIKE table_schema), "
    "lacking AS (SELECT group_concat(p SEPARATOR ', ') AS list FROM ("
    "SELECT 'SELECT' AS p UNION SELECT 'INSERT' UNION SELECT 'UPDATE' UNION "
    "SELECT 'DELETE' UNION SELECT 'CREATE' UNION SELECT 'ALTER' UNION "
    "SELECT 'DROP' UNION SELECT 'TRIGGER') needed "
    "WHERE CAST(p AS binary) NOT IN (SELECT CAST(p AS binary) FROM held)) "
    "SELECT 1, 'the target is read-only', "
    "'Name the primary server, or run SET GLOBAL read_only = OFF;' "
    "FROM dual WHERE @@read_only "
    "UNION ALL SELECT 0, concat('the user lacks ', list, ' on the target''s "
    "database, unless a role gives that', if(list LIKE '%TRIGGER', "
    "'; without TRIGGER, the target''s own triggers can go unseen', '')), "
    "concat('GRANT ', list, ' ON `', replace(database(), '`', '``'), "
    "'`.* TO ', who, ';') FROM lacking, me WHERE list IS NOT NULL "
    "UNION ALL SELECT 0, 'the target does not sync each commit, so a power "
    "cut can lose the last ones', "
    "'SET GLOBAL innodb_flush_log_at_trx_commit = 1;' "
    "FROM dual WHERE @@innodb_flush_log_at_trx_commit IN (0, 2)";

/* READ COMMITTED takes no gap locks, but a statement binlog forbids it.
 * Our triggers record @jrn_applying. */
int
my_set_up_target(struct my *my, struct jrn_error *err)
{
	uint64_t packet = 0, takes_files = 0, logs_rows = 0, folds = 0;

	if (my_exec(my, "SET foreign_key_checks = 0, @jrn_applying = 1", err) <
		0 ||
	    my_query_number(
		my, "SELECT @@max_allowed_packet", NULL, 0, &packet, err) < 0 ||
	    my_query_number(my, "SELECT @@local_infile + 0", NULL, 0,
		&takes_files, err) < 0 ||
	    my_query_number(my, "SELECT @@binlog_format <> 'STATEMENT'", NULL,
		0, &logs_rows, err) < 0 ||
	    my_query_number(my, "SELECT @@lower_case_table_names", NULL, 0,
		&folds, err) < 0)
		return err->code;
	my->db.tables_ignore_case = folds != 0;
	my->queue->largest_statement = (size_t)packet - PACKET_OVERHEAD;
	my->queue->takes_files = takes_files != 0;
	if (logs_rows == 0 || my->role == DB_TARGET_AS_IS)
		return JRN_OK;
	return my_exec(
	    my, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", err);
}

static int
take_need(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct findings *findings = context;

	findings_add(
	    findings, *row[0].bytes == '1', row[1].bytes, row[2].bytes);
	return findings->failed ? jrn_fail_memory(err) : JRN_OK;
}

static int
check_target(struct db *db, struct findings *findings, struct jrn_error *err)
{
	if (my_settle(my_of(db), err) < 0)
		return err->code;
	return my_stream(
	    my_of(db), needs_sql, NULL, 0, take_need, findings, err);
}

/* A lock's name is short, and the whole server's. */
static int
take_lock(struct db *db, const char *name, struct jrn_error *err)
{
	struct my *my = my_of(db);
	uint64_t taken = 0;
	char sql[64];

	(void)snprintf(sql, sizeof sql,
	    "SELECT get_lock('jrn_%016" PRIx64 "', 2)",
	    hash_text(hash_text(HASH_START, my->database), name));
	if (my_settle(my, err) < 0 ||
	    my_query_number(my, sql, NULL, 0, &taken, err) < 0)
		return err->code;
	if (taken == 1)
		return JRN_OK;
	return stop_requested() ? stop_error(err) : JRN_END;
}

static int
begin(struct db *db, struct jrn_error *err)
{
	struct my *my = my_of(db);

	if (my_settle(my, err) < 0)
		return err->code;
	my->queue->in_transaction = true;
	db->failed_tag = 0;
	return my_queue_sql(my, "SET autocommit = 0", err);
}

static int
end_transaction(struct my *my, const char *sql, struct jrn_error *err)
{
	if (my_exec(my, sql, err) < 0)
		return err->code;
	my->queue->in_transaction = my->queue->failed = false;
	return JRN_OK;
}

static int
commit(struct db *db, struct jrn_error *err)
{
	struct my *my = my_of(db);

	if (my_settle(my, err) < 0)
		return err->code;
	if (my->queue->failed)
		return jrn_fail(err, JRN_EDATA,
		    "%s: cannot commit after a failed write", db->label);
	return end_transaction(my, "COMMIT; SET autocommit = 1", err);
}

static int
rollback(struct db *db, struct jrn_error *err)
{
	struct my *my = my_of(db);

	my_queue_abandon(my);
	if (!my->queue->in_transaction)
		return JRN_OK;
	return end_transaction(my, "ROLLBACK; SET autocommit = 1", err);
}

static int
flush(struct db *db, uint64_t *rows, struct jrn_error *err)
{
	const int rc = my_settle(my_of(db), err);

	if (rows != NULL)
		*rows = my_of(db)->queue->last_rows;
	return rc;
}

static int
run(struct db *db, const struct statement *statement, struct jrn_error *err)
{
	const struct my_pending pending = {
	    statement->one_row ? MY_EXPECT_OWN : MY_EXPECT_ANY, .rows = 1};
	struct my *my = my_of(db);

	jrn_buf_reset(&my->queue->statement);
	my_bind(&my->queue->statement, statement->sql, statement->params,
	    statement->param_count);
	return my_queue_add(my, pending, NULL, 0, err);
}

static int
run_at_once(
    struct my *my, const struct statement *statement, struct jrn_error *err)
{
	if (my_query(my, statement->sql, statement->params,
		statement->param_count, NULL, err) < 0)
		return err->code;
	my->queue->last_rows = mysql_affected_rows(my->conn);
	if (statement->one_row && my->queue->last_rows != 1)
		return write_state_error(&my->db, err);
	return JRN_OK;
}

static int
query(struct db *db, const struct statement *statement, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct my *my = my_of(db);
	int rc = my_settle(my, err);

	if (rc < 0)
		return rc;
	rc = take == NULL ? run_at_once(my, statement, err)
			  : my_stream(my, statement->sql, statement->params,
				statement->param_count, take, context, err);
	/* A deadlock has undone the whole transaction. */
	return rc == JRN_EAGAIN ? my_queue_fail(my, 0, err) : rc;
}

const struct write_ops mysql_write_ops = {
    .check = check_target,
    .lock = take_lock,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .flush = flush,
    .run = run,
    .query = query,
    .create = my_create,
    .add_indexes = my_add_indexes,
    .alter = my_alter,
    .rename = my_rename,
    .open = my_table_open,
    .close = my_table_close,
    .is_empty = my_table_is_empty,
    .clear = my_table_clear,
    .write = my_write,
    .search = my_search,
    .write_set = my_write_set,
    .load = my_load,
};
