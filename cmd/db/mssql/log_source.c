/* A capture's database: its state, its tables, and what it has lost. */
#include <string.h>

#include "db/mssql/log.h"
#include "model/captured.h"

enum {
	IS_ENABLED,
	IS_IN_SIGHT,
	GUID,
	IS_OWNER,
	IS_SYSADMIN,
	IS_AZURE,
	IS_LIMITED
};

/* The broker's GUID goes with a database to its replicas and its backups. */
static const char state_sql[] =
    "SELECT CAST(is_cdc_enabled AS int), "
    "COALESCE(OBJECT_ID(N'cdc.change_tables'), 0), "
    "COALESCE(CAST(service_broker_guid AS varchar(36)), '-'), "
    "COALESCE(IS_MEMBER('db_owner'), 0), "
    "COALESCE(IS_SRVROLEMEMBER('sysadmin'), 0), "
    "CASE CAST(SERVERPROPERTY('EngineEdition') AS int) WHEN 5 THEN 1 "
    "ELSE 0 END, "
    "(SELECT COUNT(*) FROM sys.configurations "
    "WHERE name = 'max text repl size (B)' "
    "AND CAST(value_in_use AS int) BETWEEN 0 AND 2147483646) "
    "FROM sys.databases WHERE name = DB_NAME()";

static int
keep_identity(
    struct cdc_source *source, const char *guid, struct jrn_error *err)
{
	struct jrn_buf text = {0};

	jrn_buf_printf(&text, "mssql log %s %s", source->ms->database, guid);
	source->identity = text.failed
	    ? NULL
	    : jrn_arena_copy(&source->arena, text.data, text.len);
	jrn_buf_release(&text);
	return source->identity != NULL ? JRN_OK : jrn_fail_memory(err);
}

/* On Azure SQL Database a db_owner may enable the database too. */
static void
take_rights(struct cdc_source *source, const struct jrn_value *row)
{
	source->is_owner = row[IS_OWNER].i != 0 || row[IS_SYSADMIN].i != 0;
	source->is_admin = row[IS_SYSADMIN].i != 0 ||
	    (source->is_owner && row[IS_AZURE].i != 0);
	source->limits_values = row[IS_LIMITED].i != 0;
}

static int
read_state(struct cdc_source *source, struct jrn_error *err)
{
	const struct ms_request request = {.sql = state_sql};
	struct ms_rows rows;

	if (ms_query(source->ms, &request, &rows, &source->arena, err) < 0)
		return err->code;
	if (rows.count != 1)
		return jrn_fail(err, JRN_EUSAGE, "%s is not in sys.databases",
		    source->ms->db.label);
	take_rights(source, rows.at[0]);
	source->is_enabled = rows.at[0][IS_IN_SIGHT].i != 0;
	if (source->is_enabled || rows.at[0][IS_ENABLED].i == 0)
		return keep_identity(source, rows.at[0][GUID].bytes, err);
	jrn_fail(err, JRN_EUSAGE,
	    "the user may not read the change tables of %s",
	    source->ms->db.label);
	return jrn_hint(err, "GRANT SELECT ON SCHEMA::cdc to the user.");
}

int
cdc_source_read(struct cdc_source *source, struct jrn_error *err)
{
	source->has_marks = false;
	source->instances.count = 0;
	if (read_state(source, err) < 0 ||
	    (source->is_enabled &&
		cdc_instances_read(source->ms, &source->instances, err) < 0))
		return err->code;
	for (size_t i = 0; i < source->instances.count; i++)
		source->has_marks |=
		    strcmp(source->instances.at[i].name, CDC_MARKS) == 0;
	return JRN_OK;
}

int
cdc_source_open(
    struct cdc_source *source, uint64_t capture_id, struct jrn_error *err)
{
	int rc;

	jrn_arena_reset(&source->arena);
	rc = ms_registry_read(source->ms, capture_id, false, &source->capture,
	    &source->arena, err);
	if (rc == JRN_END)
		return registry_check_journal(&source->ms->db, NULL, NULL, err);
	return rc < 0 ? rc : cdc_source_read(source, err);
}

int
cdc_source_specify(struct cdc_source *source, const struct capture_spec *spec,
    struct jrn_error *err)
{
	if (ms_registry_read(source->ms, spec->capture_id, false,
		&source->capture, &source->arena, err) < 0 ||
	    cdc_source_read(source, err) < 0)
		return err->code;
	source->capture.method = MS_BY_LOG;
	source->capture.source = source->identity;
	return registry_take_spec(&source->capture, spec, &source->arena, err);
}

void
cdc_source_close(struct cdc_source *source)
{
	jrn_arena_release(&source->instances.arena);
	jrn_arena_release(&source->arena);
}

/* A computed column is always NULL in a change table, so it finds no row. */
static int
put_captured(const struct cdc_source *source, const struct jrn_table *whole,
    struct jrn_arena *arena, struct jrn_catalog *tables, struct jrn_error *err)
{
	struct jrn_column *columns;
	struct jrn_table table;

	if (table_choose(whole, choices_find(source->capture.choices, whole),
		arena, &table, err) < 0 ||
	    captured_check_some(&table, err) < 0)
		return err->code;
	columns = jrn_arena_array(arena, table.column_count, sizeof *columns);
	if (columns == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < table.column_count; i++) {
		columns[i] = table.columns[i];
		if ((columns[i].flags & JRN_COL_GENERATED) != 0 &&
		    columns[i].expression[0] != '\0')
			columns[i].flags |= JRN_COL_UNLOGGED;
	}
	table.columns = columns;
	for (uint32_t i = 0; i < table.key.count; i++)
		if (!cdc_is_logged(&columns[table.key.at[i]]))
			table.key.count = 0;
	return jrn_catalog_put(tables, &table, err);
}

int
cdc_tables(const struct cdc_source *source, const struct jrn_catalog *known,
    struct jrn_catalog *tables, struct jrn_error *err)
{
	struct jrn_catalog all = {0};
	struct jrn_arena arena = {0};
	int rc = ms_require_sight(source->ms, err);

	if (rc == JRN_OK)
		rc = ms_definitions(source->ms, &all, err);
	for (size_t i = 0; rc == JRN_OK && i < all.count; i++) {
		const struct jrn_table *table = all.tables[i];

		/* No table in this schema can be enabled. */
		if (strcmp(table->schema, "cdc") == 0)
			continue;
		if (selections_have(source->capture.selections, table) ||
		    (known != NULL &&
			jrn_catalog_find(known, table->id) != NULL))
			rc = put_captured(source, table, &arena, tables, err);
		jrn_arena_reset(&arena);
	}
	jrn_arena_release(&arena);
	jrn_catalog_release(&all);
	return rc;
}

int
cdc_fail_gap(const struct cdc_source *source, const struct jrn_table *table,
    const struct jrn_pos *pos, const char *why, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "the journal has a gap: it needs the changes of %s%s%s%s, but %s",
	    table != NULL ? "table " : "",
	    table != NULL ? table->name : source->ms->db.label,
	    pos != NULL ? " after " : "", pos != NULL ? pos->text : "", why);
	return jrn_hint(err, CDC_HINT_REFRESH);
}

int
cdc_fail_cleaned(const struct cdc_source *source, const struct jrn_table *table,
    const struct jrn_pos *pos, const struct jrn_pos *kept,
    struct jrn_error *err)
{
	struct jrn_buf why = {0};

	jrn_buf_printf(
	    &why, "change data capture has only those after %s", kept->text);
	cdc_fail_gap(source, table, pos, jrn_buf_text(&why), err);
	jrn_buf_release(&why);
	return jrn_hint(err,
	    CDC_HINT_REFRESH
	    "\nsp_cdc_change_job sets how long the cleanup job keeps changes.");
}

int
cdc_check_low_water(const struct cdc_source *source, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	const struct jrn_pos *lowest = NULL;

	for (size_t i = 0; i < source->instances.count; i++) {
		const struct jrn_pos *after = &source->instances.at[i].after;

		if (lowest == NULL || cdc_is_before(after, lowest))
			lowest = after;
	}
	if (lowest == NULL)
		return cdc_fail_gap(source, NULL, pos,
		    "change data capture is not enabled", err);
	return cdc_is_before(pos, lowest)
	    ? cdc_fail_cleaned(source, NULL, pos, lowest, err)
	    : JRN_OK;
}

int
cdc_check_kept(const struct cdc_source *source, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct jrn_pos high;

	if (!source->has_marks)
		return cdc_fail_gap(source, NULL, pos,
		    source->is_enabled
			? "capture instance " CDC_MARKS " has been disabled"
			: "change data capture has been disabled",
		    err);
	if (pos == NULL)
		return JRN_OK;
	if (cdc_check_low_water(source, pos, err) < 0 ||
	    cdc_high_water(source->ms, &high, err) < 0)
		return err->code;
	return cdc_is_before(&high, pos) ? cdc_fail_restored(source, pos, err)
					 : JRN_OK;
}

int
cdc_fail_restored(const struct cdc_source *source, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	cdc_fail_gap(source, NULL, pos,
	    "that is not in its log: it was restored, or is another database",
	    err);
	return jrn_hint(err,
	    CDC_HINT_REFRESH "\nIf the log has not come that far again, that "
			     "cannot be done.  " CDC_HINT_BEGIN_AGAIN);
}
