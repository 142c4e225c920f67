/* Enabling and disabling.  The same statements are run or printed, and each is
 * safe to repeat.
 *
 * A row of jrn_marks with token 0 says that it was we who enabled the database.
 * It is written first, so that no crash forgets that. */
#include <string.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/mssql/log.h"

enum { PATIENCE_MS = 60000, PAUSE_MS = 200 };

/* Writers queue behind a lock that is waited for. */
#define BRIEFLY "SET LOCK_TIMEOUT 200"

static const char create_marks_sql[] =
    "IF OBJECT_ID(N'dbo." CDC_MARKS "', N'U') IS NULL\n"
    "CREATE TABLE dbo." CDC_MARKS " (token bigint NOT NULL PRIMARY KEY)";

#define WE_ENABLED "EXISTS (SELECT 1 FROM dbo." CDC_MARKS " WHERE token = 0)"

static const char enable_database_sql[] =
    "IF OBJECT_ID(N'cdc.change_tables') IS NULL\n"
    "BEGIN\n"
    "  IF NOT " WE_ENABLED "\n"
    "    INSERT INTO dbo." CDC_MARKS " (token) VALUES (0);\n"
    "  EXEC sp_cdc_enable_db;\n"
    "END";

/* Where statements go: to the server, or with `script` into that. */
struct outlet {
	struct ms *ms;
	struct jrn_buf *script;
};

/* The procedures report an inner error as one of their own, which quotes it. */
static bool
met_a_lock(const struct ms *ms, const struct jrn_error *err)
{
	return ms->failure != 0 &&
	    (err->code == JRN_EAGAIN || strstr(err->message, " 1222") != NULL ||
		strstr(err->message, " 1205") != NULL);
}

static int
run_briefly(struct ms *ms, const char *sql, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	struct jrn_error later;
	int rc = ms_exec(ms, BRIEFLY, err);

	while (rc == JRN_OK && (rc = ms_exec(ms, sql, err)) < 0) {
		(void)ms_finish(ms, rc, err);
		if (!met_a_lock(ms, err))
			break;
		clock_sleep_ms(PAUSE_MS);
		rc = err->code = JRN_EAGAIN;
		if (stop_requested())
			rc = stop_error(err);
		else if (clock_steady_ms() < deadline)
			rc = JRN_OK;
	}
	if (ms_exec(ms, MS_BE_PATIENT, rc < 0 ? &later : err) < 0 &&
	    rc == JRN_OK)
		return err->code;
	return rc;
}

static int
issue(const struct outlet *outlet, const char *sql, struct jrn_error *err)
{
	if (outlet->script == NULL)
		return run_briefly(outlet->ms, sql, err);
	jrn_buf_printf(outlet->script, "%s\nGO\n", sql);
	return JRN_OK;
}

static int
issue_built(
    const struct outlet *outlet, struct jrn_buf *sql, struct jrn_error *err)
{
	const int rc =
	    sql->failed ? jrn_fail_memory(err) : issue(outlet, sql->data, err);

	jrn_buf_release(sql);
	return rc;
}

static int
enable_instance(const struct outlet *outlet, const char *schema,
    const char *table, const char *name, struct jrn_error *err)
{
	struct jrn_buf sql = {0};

	jrn_buf_printf(&sql,
	    "IF NOT EXISTS (SELECT 1 FROM cdc.change_tables\n"
	    "  WHERE capture_instance = N'%s')\n"
	    "EXEC sp_cdc_enable_table @capture_instance = N'%s',\n"
	    "  @role_name = NULL, @supports_net_changes = 0,\n"
	    "  @source_schema = ",
	    name, name);
	ms_literal(&sql, schema);
	jrn_buf_puts(&sql, ", @source_name = ");
	ms_literal(&sql, table);
	return issue_built(outlet, &sql, err);
}

/* The table may have been renamed, so the server finds its name. */
static int
disable_instance(const struct outlet *outlet,
    const struct cdc_instance *instance, struct jrn_error *err)
{
	struct jrn_buf sql = {0};

	jrn_buf_printf(&sql,
	    "DECLARE @schema sysname, @table sysname;\n"
	    "SELECT @schema = OBJECT_SCHEMA_NAME(source_object_id),\n"
	    "  @table = OBJECT_NAME(source_object_id)\n"
	    "FROM cdc.change_tables WHERE object_id = %d;\n"
	    "IF @table IS NOT NULL\n"
	    "EXEC sp_cdc_disable_table @source_schema = @schema,\n"
	    "  @source_name = @table, @capture_instance = ",
	    (int)instance->change_table);
	ms_literal(&sql, instance->name);
	return issue_built(outlet, &sql, err);
}

int
cdc_disable(const struct cdc_source *source,
    const struct cdc_instance *instance, struct jrn_error *err)
{
	if (source->is_owner)
		return disable_instance(
		    &(struct outlet){.ms = source->ms}, instance, err);
	jrn_fail(err, JRN_EUSAGE,
	    "only a db_owner can disable capture instance %s", instance->name);
	return jrn_hint(err, "Run this as one.");
}

int
cdc_check_table(const struct cdc_source *source, const struct jrn_table *table,
    struct jrn_error *err)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(&source->instances, table->id, &count);

	if (cdc_instance_covering(&source->instances, table) != NULL)
		return JRN_OK;
	/* An instance has the withheld columns too, whose types are not here.
	 */
	if (source->limits_values &&
	    ((table->flags & JRN_TABLE_NARROWED) != 0 ||
		cdc_has_column(table, CDC_KEPT_IF_CHANGED) ||
		cdc_has_column(table, CDC_NEVER_KEPT))) {
		jrn_fail(err, JRN_EUSAGE,
		    "with change data capture, \"max text repl size\" would "
		    "make writes of large values to table %s fail",
		    table->name);
		return jrn_hint(err,
		    "Run EXEC sp_configure 'max text repl size', -1; "
		    "RECONFIGURE.");
	}
	if (count < 2 || cdc_instance_is_ours(&own[0]) ||
	    cdc_instance_is_ours(&own[1]))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "table %s can have no third capture instance, and neither %s nor "
	    "%s has all its columns",
	    table->name, own[0].name, own[1].name);
	return jrn_hint(err, "Remove one with sp_cdc_disable_table.");
}

/* The server's own words may not say which table it was. */
static int
name_refused(const struct jrn_table *table, struct jrn_error *err)
{
	const struct jrn_error cause = *err;

	jrn_fail(err, JRN_EUSAGE,
	    "the server refuses change data capture for table %s: %s",
	    table->name, cause.message);
	return jrn_hint(
	    err, "Change the table, or leave it out with -X at --init.");
}

static int
check_scriptable(const struct jrn_table *table, struct jrn_error *err)
{
	if (!ms_could_leave_script(table->schema) &&
	    !ms_could_leave_script(table->name))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "cannot put table %s in a script: its name has a control "
	    "character or $(",
	    table->name);
	return jrn_hint(
	    err, "Run --init as a db_owner, or leave it out with -X.");
}

static int
enable_table(const struct outlet *outlet, const struct cdc_source *source,
    const struct jrn_table *table, struct jrn_error *err)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(&source->instances, table->id, &count);
	const struct cdc_instance *staying = own;
	struct jrn_buf name = {0};
	int rc;

	if (cdc_instance_covering(&source->instances, table) != NULL)
		return JRN_OK;
	if (cdc_check_table(source, table, err) < 0 ||
	    (outlet->script != NULL && check_scriptable(table, err) < 0))
		return err->code;
	if (count >= 2) {
		const size_t going = cdc_instance_is_ours(&own[0]) ? 0 : 1;

		staying = &own[1 - going];
		if (disable_instance(outlet, &own[going], err) < 0)
			return err->code;
	}
	cdc_instance_name(&name, table->id, 1);
	if (staying != NULL &&
	    strcmp(staying->name, jrn_buf_text(&name)) == 0) {
		jrn_buf_reset(&name);
		cdc_instance_name(&name, table->id, 2);
	}
	if ((rc = jrn_buf_check(&name, err)) == JRN_OK)
		rc = enable_instance(
		    outlet, table->schema, table->name, name.data, err);
	jrn_buf_release(&name);
	return rc == JRN_EDATA ? name_refused(table, err) : rc;
}

int
cdc_enable_table(const struct cdc_source *source, const struct jrn_table *table,
    struct jrn_error *err)
{
	if (source->is_owner)
		return enable_table(
		    &(struct outlet){.ms = source->ms}, source, table, err);
	jrn_fail(err, JRN_EUSAGE,
	    "table %s needs a capture instance with all its columns, and only "
	    "a db_owner can make one",
	    table->name);
	return jrn_hint(
	    err, "Have a DBA run what jrn-capture --print-sql prints.");
}

static int
enable_all(const struct outlet *outlet, const struct cdc_source *source,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	if (issue(outlet, ms_registry_create_sql, err) < 0 ||
	    issue(outlet, create_marks_sql, err) < 0 ||
	    (!source->is_enabled &&
		issue(outlet, enable_database_sql, err) < 0) ||
	    (!source->has_marks &&
		enable_instance(outlet, "dbo", CDC_MARKS, CDC_MARKS, err) < 0))
		return err->code;
	for (size_t i = 0; i < tables->count; i++)
		if (enable_table(outlet, source, tables->tables[i], err) < 0)
			return err->code;
	return JRN_OK;
}

int
cdc_script(const struct cdc_source *source, const struct jrn_catalog *tables,
    struct jrn_buf *sql, struct jrn_error *err)
{
	jrn_buf_puts(sql, "USE ");
	ms_name(sql, source->ms->database);
	jrn_buf_puts(sql, ";\n" BRIEFLY ";\nGO\n");
	return enable_all(&(struct outlet){.script = sql}, source, tables, err);
}

/* Nothing is enabled under a name that another table's instance has. */
static int
require_instances(const struct cdc_source *source,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	for (size_t i = 0; i < tables->count; i++) {
		if (cdc_instance_covering(
			&source->instances, tables->tables[i]) != NULL)
			continue;
		jrn_fail(err, JRN_EUSAGE,
		    "table %s still has no capture instance with all its "
		    "columns",
		    tables->tables[i]->name);
		return jrn_hint(err,
		    "See sp_cdc_help_change_data_capture, then run this "
		    "again.");
	}
	return JRN_OK;
}

int
cdc_enable(struct cdc_source *source, const struct jrn_catalog *tables,
    struct jrn_error *err)
{
	if (enable_all(
		&(struct outlet){.ms = source->ms}, source, tables, err) < 0)
		return err->code;
	return cdc_source_read(source, err) < 0
	    ? err->code
	    : require_instances(source, tables, err);
}

int
cdc_disable_all(struct cdc_source *source, struct jrn_error *err)
{
	const struct outlet outlet = {.ms = source->ms};
	const int rc = ms_has_table(source->ms, CDC_MARKS, err);

	for (size_t i = 0; rc >= 0 && i < source->instances.count; i++) {
		const struct cdc_instance *instance = &source->instances.at[i];

		if ((cdc_instance_is_ours(instance) ||
			strcmp(instance->name, CDC_MARKS) == 0) &&
		    cdc_disable(source, instance, err) < 0)
			return err->code;
	}
	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	if (source->is_enabled && !source->is_admin)
		message_warn(
		    "change data capture stays enabled for %s: a sysadmin can "
		    "run sp_cdc_disable_db, if nothing else uses it",
		    source->ms->db.label);
	else if (source->is_enabled &&
	    issue(&outlet,
		"IF " WE_ENABLED
		" AND NOT EXISTS (SELECT 1 FROM cdc.change_tables) "
		"EXEC sp_cdc_disable_db",
		err) < 0)
		return err->code;
	return issue(&outlet, "DROP TABLE dbo." CDC_MARKS, err);
}
