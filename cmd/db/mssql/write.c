/* A target's session, its transactions, its lock, and statements on our own
 * tables. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/system.h"
#include "db/capture.h"
#include "db/mssql/structure.h"
#include "db/mssql/target.h"

enum { LOCK_TIMED_OUT = -1, LOCK_FAILED = -999 };

/* Each row is whether it blocks, the problem and the cure.  Babelfish lets no
 * one join db_owner. */
static const char needs_sql[] =
    "SELECT 1, N'the target is read-only', "
    "N'Name the primary server, and a database that can be written.' "
    "WHERE CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') "
    "AS nvarchar(128)) = N'READ_ONLY' "
    "UNION ALL SELECT CASE WHEN OBJECT_ID(N'" DB_TASK_ROWS "') IS NULL "
    "THEN 1 ELSE 0 END, N'the user may not create tables in the target', "
    "CASE WHEN @@VERSION LIKE '%Babelfish%' THEN N'DROP USER ' + "
    "QUOTENAME(USER_NAME()) + N'; ALTER AUTHORIZATION ON DATABASE::' + "
    "QUOTENAME(DB_NAME()) + N' TO ' + QUOTENAME(SUSER_NAME()) "
    "ELSE N'ALTER ROLE db_owner ADD MEMBER ' + QUOTENAME(USER_NAME()) "
    "END + N';' "
    "WHERE HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', "
    "N'CREATE TABLE') = 0 "
    "UNION ALL SELECT 0, N'the target''s readers wait for locks, and can see "
    "a part of a transaction', N'ALTER DATABASE ' + QUOTENAME(DB_NAME()) + "
    "N' SET READ_COMMITTED_SNAPSHOT ON;' FROM sys.databases "
    "WHERE name = DB_NAME() AND is_read_committed_snapshot_on = 0 "
    "UNION ALL SELECT 0, N'the target does not sync each commit, so a power "
    "cut can lose the last ones', N'ALTER DATABASE ' + QUOTENAME(DB_NAME()) + "
    "N' SET DELAYED_DURABILITY = ALLOWED;' FROM sys.databases "
    "WHERE name = DB_NAME() AND delayed_durability = 2";

int
ms_target_open(struct ms *ms, struct jrn_error *err)
{
	if ((ms->target = calloc(1, sizeof *ms->target)) == NULL)
		return jrn_fail_memory(err);
	return ms_exec(ms, "SET CONTEXT_INFO " MS_APPLYING, err);
}

void
ms_target_close(struct ms *ms)
{
	struct ms_target *target = ms->target;

	if (target == NULL)
		return;
	jrn_buf_release(&target->queue.form.sql);
	jrn_buf_release(&target->queue.request);
	jrn_arena_release(&target->queue.arena);
	jrn_arena_release(&target->binding.arena);
	free(target);
}

static bool
has_transaction(struct ms *ms)
{
	const struct ms_request request = {.sql = "SELECT XACT_STATE()"};
	const int32_t failure = ms->failure;
	struct jrn_error ignored;
	int64_t state = 0;
	const int rc = ms_query_int(ms, &request, &state, &ignored);

	ms->failure = failure;
	return rc == JRN_OK && state == 1;
}

int
ms_mind_transaction(struct ms *ms, int rc, const struct jrn_error *err)
{
	if (rc < 0 && ms->target->in_transaction && !ms->target->failed &&
	    (rc == JRN_EAGAIN || rc == JRN_EINTR || !has_transaction(ms)))
		ms_queue_fail(ms, 0, err);
	return rc;
}

static int
check_target(struct db *db, struct findings *findings, struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	struct ms_rows rows = {0};
	int rc = ms_settle(ms_of(db), err);

	if (rc == JRN_OK)
		rc = ms_query(ms_of(db), &(struct ms_request){.sql = needs_sql},
		    &rows, &arena, err);
	for (size_t i = 0; i < rows.count; i++)
		findings_add(findings, rows.at[i][0].i == 1,
		    rows.at[i][1].bytes, rows.at[i][2].bytes);
	jrn_arena_release(&arena);
	return rc == JRN_OK && findings->failed ? jrn_fail_memory(err) : rc;
}

/* Babelfish has one set of names for all its databases, and may give a wait
 * that ran out as any other failure. */
static int
take_lock(struct db *db, const char *name, struct jrn_error *err)
{
	static const char sql[] =
	    "DECLARE @answer int, @name nvarchar(255) = @p1 + N' ' + "
	    "DB_NAME(); "
	    "EXEC @answer = sp_getapplock @Resource = @name, "
	    "@LockMode = 'Exclusive', @LockOwner = 'Session', "
	    "@LockTimeout = 2000; SELECT @answer";
	const struct ms_param param = ms_text(name);
	struct ms *ms = ms_of(db);
	int64_t answer = LOCK_FAILED;

	if (ms_settle(ms, err) < 0 ||
	    ms_query_int(ms, &(struct ms_request){sql, &param, 1, false},
		&answer, err) < 0)
		return err->code;
	if (answer >= 0)
		return JRN_OK;
	if (stop_requested())
		return stop_error(err);
	if (answer == LOCK_TIMED_OUT || ms_is_babelfish(ms))
		return JRN_END;
	return jrn_fail(err, JRN_EAGAIN, "%s: sp_getapplock answered %" PRId64,
	    db->label, answer);
}

static int
begin(struct db *db, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);

	if (ms_settle(ms, err) < 0)
		return err->code;
	db->failed_tag = 0;
	if (ms->target->in_transaction)
		return JRN_OK;
	ms->target->in_transaction = true;
	return ms_mind_transaction(
	    ms, ms_exec(ms, "BEGIN TRANSACTION", err), err);
}

static int
commit(struct db *db, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);

	if (ms_settle(ms, err) < 0)
		return err->code;
	if (ms->target->in_transaction && ms_exec(ms, "COMMIT", err) < 0)
		return ms_queue_fail(ms, 0, err);
	ms->target->in_transaction = false;
	return JRN_OK;
}

static int
rollback(struct db *db, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);

	ms_queue_forget(&ms->target->queue);
	if (ms->target->in_transaction &&
	    ms_exec(ms, "IF @@TRANCOUNT > 0 ROLLBACK", err) < 0)
		return ms_queue_fail(ms, db->failed_tag, err);
	ms->target->in_transaction = ms->target->failed = false;
	return JRN_OK;
}

static int
flush(struct db *db, uint64_t *rows, struct jrn_error *err)
{
	const int rc = ms_settle(ms_of(db), err);

	if (rows != NULL)
		*rows = ms_of(db)->target->last_rows;
	return rc;
}

static int
bind_texts(
    struct ms *ms, const struct statement *statement, struct jrn_error *err)
{
	struct ms_binding *binding = &ms->target->binding;

	if (statement->param_count > MS_MAX_PARAMS)
		return jrn_fail(
		    err, JRN_EUSAGE, "a statement has too many parameters");
	for (binding->count = 0; binding->count < statement->param_count;
	     binding->count++)
		binding->params[binding->count] =
		    ms_text(statement->params[binding->count]);
	return JRN_OK;
}

static int
run(struct db *db, const struct statement *statement, struct jrn_error *err)
{
	struct ms_form form = {.repeat = MS_REPEAT_STATEMENT};
	struct ms *ms = ms_of(db);
	int rc;

	sql_number_parameters(&form.sql, &mssql_dialect, statement, "@p");
	jrn_buf_puts(&form.sql, MS_COUNT_SQL);
	form.row_end = form.sql.len;
	if ((rc = bind_texts(ms, statement, err)) == JRN_OK)
		rc = ms_queue_add(ms, &form,
		    statement->one_row ? MS_EXPECT_OWN : MS_EXPECT_ANY, 0, err);
	jrn_buf_release(&form.sql);
	return rc;
}

struct answer {
	const struct ms *ms;
	db_row_fn *take;
	void *context;
	struct jrn_arena arena; /* of one row */
};

static void
add_as_text(struct jrn_buf *text, const struct jrn_value *value)
{
	if (value->kind == JRN_INT)
		jrn_buf_printf(text, "%" PRId64, value->i);
	else if (value->kind == JRN_FLOAT)
		jrn_buf_printf(text, "%.17g", value->f);
	else if (value->kind == JRN_TEXT)
		jrn_buf_add(text, value->bytes, value->len);
	for (size_t i = 0; value->kind == JRN_BYTES && i < value->len; i++)
		jrn_buf_printf(text, "%s%02X", i == 0 ? "0x" : "",
		    (unsigned char)value->bytes[i]);
}

static int
lend_texts(void *context, const struct jrn_value *raw, struct jrn_error *err)
{
	struct answer *answer = context;
	const uint32_t width = answer->ms->width;
	struct jrn_buf text = {0};
	struct jrn_value *row;
	bool is_whole;

	jrn_arena_reset(&answer->arena);
	row = jrn_arena_array(&answer->arena, width, sizeof *row);
	is_whole = row != NULL;
	for (uint32_t i = 0; is_whole && i < width; i++) {
		jrn_buf_reset(&text);
		add_as_text(&text, &raw[i]);
		row[i] = (struct jrn_value){
		    raw[i].kind == JRN_NULL ? JRN_NULL : JRN_TEXT, text.len,
		    .bytes = jrn_arena_copy(
			&answer->arena, jrn_buf_text(&text), text.len)};
		is_whole = row[i].bytes != NULL && !text.failed;
	}
	jrn_buf_release(&text);
	return is_whole ? answer->take(answer->context, row, err)
			: jrn_fail_memory(err);
}

static int
query(struct db *db, const struct statement *statement, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);
	struct answer answer = {ms, take, .context = context};
	struct ms_request request = {.params = ms->target->binding.params,
	    .param_count = statement->param_count,
	    .repeats = statement->param_count > 0};
	struct jrn_buf sql = {0};
	int rc;

	if (statement->one_row)
		return run(db, statement, err) < 0 ? err->code
						   : ms_settle(ms, err);
	sql_number_parameters(&sql, &mssql_dialect, statement, "@p");
	request.sql = sql.data;
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = ms_settle(ms, err)) == JRN_OK &&
	    (rc = bind_texts(ms, statement, err)) == JRN_OK)
		rc = ms_run(ms, &request, take != NULL ? lend_texts : NULL,
		    &answer, err);
	jrn_arena_release(&answer.arena);
	jrn_buf_release(&sql);
	return ms_mind_transaction(ms, rc, err);
}

/* A change of structure may have got over an error that ended the transaction.
 */
static int
end_structure(struct ms *ms, int rc, struct jrn_error *err)
{
	if (rc < 0 || !ms->target->in_transaction || has_transaction(ms))
		return ms_mind_transaction(ms, rc, err);
	jrn_fail(err, JRN_EAGAIN,
	    "%s ended the transaction during a change of structure",
	    ms->db.label);
	return ms_queue_fail(ms, 0, err);
}

static int
create(struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	if (ms_settle(ms_of(db), err) < 0)
		return err->code;
	return end_structure(ms_of(db), ms_create(db, table, err), err);
}

static int
add_indexes(struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	if (ms_settle(ms_of(db), err) < 0)
		return err->code;
	return end_structure(ms_of(db), ms_add_indexes(db, table, err), err);
}

static int
alter(struct db *db, const struct alteration *alteration, struct jrn_error *err)
{
	if (ms_settle(ms_of(db), err) < 0)
		return err->code;
	return end_structure(ms_of(db), ms_alter(db, alteration, err), err);
}

static int
rename_table(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err)
{
	if (ms_settle(ms_of(db), err) < 0)
		return err->code;
	return end_structure(ms_of(db), ms_rename(db, from, to, err), err);
}

const struct write_ops mssql_write_ops = {
    .check = check_target,
    .lock = take_lock,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .flush = flush,
    .run = run,
    .query = query,
    .create = create,
    .add_indexes = add_indexes,
    .alter = alter,
    .rename = rename_table,
    .open = ms_table_open,
    .close = ms_table_close,
    .is_empty = ms_table_is_empty,
    .clear = ms_table_clear,
    .write = ms_write,
    .search = ms_search,
    .write_set = ms_write_set,
    .load = ms_load,
};
