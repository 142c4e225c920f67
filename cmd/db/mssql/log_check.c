/* What change data capture still needs, and what it breaks or misses. */
#include <strings.h>

#include "db/mssql/log.h"
#include "db/mssql/types.h"

#define OR_A_SCRIPT "or have a DBA run what --print-sql prints."

int
cdc_require_feature(struct ms *ms, struct jrn_error *err)
{
	/* Express, which is edition 4, has the procedures but refuses them. */
	const struct ms_request request = {
	    .sql = "SELECT 1 FROM sys.all_objects WHERE name = "
		   "N'sp_cdc_enable_db' "
		   "AND CAST(SERVERPROPERTY('EngineEdition') AS int) <> 4"};
	bool has = false;

	if (ms_run(ms, &request, cdc_take_any, &has, err) < 0)
		return err->code;
	if (has)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "%s has no change data capture, and so no log to read: %s",
	    ms->db.label,
	    ms_is_babelfish(ms) ? "Babelfish lacks it"
				: "its edition lacks it");
	return jrn_hint(err, "Use jrn-trigger-pull.");
}

struct checking {
	struct cdc_source source;
	struct jrn_catalog tables;
	struct findings *findings;
	const struct jrn_table *table; /* the one being tested */
	const char *collation;         /* the database's */
};

/* A fault of the set-up becomes a finding, and any other stays an error. */
static int
note(struct checking *checking, int rc, const struct jrn_error *err)
{
	if (rc != JRN_EUSAGE)
		return rc;
	findings_add(checking->findings, true, err->message, err->hint);
	return JRN_END;
}

static bool
needs_instance(const struct checking *checking)
{
	return cdc_instance_covering(
		   &checking->source.instances, checking->table) == NULL;
}

static bool
lacks_images(const struct checking *checking)
{
	return checking->table->key.count == 0 &&
	    cdc_has_column(checking->table, CDC_NEVER_KEPT);
}

static bool
is_partitioned(const struct checking *checking)
{
	return (checking->table->flags & JRN_TABLE_PARTITIONED) != 0;
}

static bool
has_computed(const struct checking *checking)
{
	for (uint32_t i = 0; i < checking->table->column_count; i++)
		if (!cdc_is_logged(&checking->table->columns[i]))
			return true;
	return false;
}

static bool
has_own_code_page(const struct checking *checking)
{
	for (uint32_t i = 0; i < checking->table->column_count; i++) {
		const struct jrn_column *column = &checking->table->columns[i];
		struct ms_type type;

		ms_type_parse(&type, column->native);
		if ((type.traits & MS_NARROW) != 0 &&
		    column->collation[0] != '\0' &&
		    strcasecmp(column->collation, checking->collation) != 0)
			return true;
	}
	return false;
}

struct table_test {
	bool (*fails)(const struct checking *checking);
	bool blocks;
	const char *problem; /* the tables follow it */
	const char *cure;
};

static const struct table_test warnings[] = {
    {needs_instance, false,
	"change data capture makes TRUNCATE TABLE, the renaming of columns and "
	"changes to the primary key fail on:",
	"Use DELETE in place of TRUNCATE; jrn-mssql(7) has the steps for the "
	"others."},
    {has_computed, false,
	"the values of computed columns are not captured in:", ""},
    {lacks_images, false,
	"with no key and a text, ntext or image column, updates and deletes "
	"cost a fresh copy of:",
	"Add a primary key, or change the column to a (max) type."},
    {is_partitioned, false,
	"rows that a partition switch moves are not captured in:",
	"After ALTER TABLE ... SWITCH into one of these, run --refresh for "
	"it."},
    {has_own_code_page, false,
	"change data capture may garble text that is not ASCII where a char or "
	"varchar column has another collation than the database, as in:",
	"Change such columns to nvarchar, or use jrn-trigger-pull."},
};

static void
test_tables(struct checking *checking, const struct table_test *test)
{
	enum { MOST_NAMED = 10 };
	struct jrn_buf text = {0};
	size_t count = 0;

	jrn_buf_puts(&text, test->problem);
	for (size_t i = 0; i < checking->tables.count; i++) {
		checking->table = checking->tables.tables[i];
		if (!test->fails(checking) || ++count > MOST_NAMED)
			continue;
		jrn_buf_puts(&text, count > 1 ? ", " : " ");
		jrn_table_label(checking->table, &text);
	}
	if (count > MOST_NAMED)
		jrn_buf_printf(&text, " and %zu more", count - MOST_NAMED);
	if (count > 0)
		findings_add(checking->findings, test->blocks,
		    jrn_buf_text(&text), test->cure);
	checking->findings->failed |= text.failed;
	jrn_buf_release(&text);
}

enum { MAY_WRITE_MARKS, COLLATION };

static const char settings_sql[] =
    "SELECT CASE WHEN HAS_PERMS_BY_NAME('dbo." CDC_MARKS
    "', 'OBJECT', 'INSERT') = 1 "
    "AND HAS_PERMS_BY_NAME('dbo." CDC_MARKS "', 'OBJECT', 'DELETE') = 1 "
    "THEN 1 ELSE 0 END, "
    "COALESCE(CAST(DATABASEPROPERTYEX(DB_NAME(), 'Collation') AS "
    "nvarchar(128)), N'')";

static void
check_rights(struct checking *checking, bool may_write_marks)
{
	static const struct table_test enabling = {needs_instance, true,
	    "only a db_owner can enable change data capture for:",
	    "Add the user to db_owner, " OR_A_SCRIPT};
	const struct cdc_source *source = &checking->source;

	if (!source->is_enabled && !source->is_admin)
		findings_add(checking->findings, true,
		    "only a sysadmin can enable change data capture for the "
		    "database",
		    "Have one run EXEC sys.sp_cdc_enable_db in "
		    "it, " OR_A_SCRIPT);
	if (source->is_owner)
		return;
	test_tables(checking, &enabling);
	if (!source->has_marks || !may_write_marks)
		findings_add(checking->findings, true,
		    "the user must write to dbo." CDC_MARKS
		    ", a captured table",
		    "Have a DBA run what --print-sql prints, then GRANT "
		    "SELECT, INSERT, UPDATE, DELETE on it and on "
		    "dbo.jrn_captures.");
	findings_add(checking->findings, false,
	    "the user is no db_owner, so a new column stops capture, and a new "
	    "table is left out, until a DBA has run what --print-sql prints",
	    "");
}

static int
check_settings(struct checking *checking, struct jrn_error *err)
{
	const struct ms_request request = {.sql = settings_sql};
	struct ms *ms = checking->source.ms;
	struct ms_rows rows;
	bool allows;

	if (ms_query(ms, &request, &rows, &checking->source.arena, err) < 0 ||
	    ms_allows_snapshots(ms, &allows, err) < 0)
		return err->code;
	if (rows.count != 1)
		return jrn_fail(err, JRN_EDATA, "%s did not tell its settings",
		    ms->db.label);
	if (!allows)
		findings_add(checking->findings, true,
		    "the database does not allow snapshot isolation",
		    MS_ALLOW_SNAPSHOTS);
	check_rights(checking, rows.at[0][MAY_WRITE_MARKS].i != 0);
	checking->collation =
	    rows.at[0][COLLATION].len > 0 ? rows.at[0][COLLATION].bytes : "";
	return JRN_OK;
}

static int
check_all(struct checking *checking, const struct capture_spec *spec,
    struct jrn_error *err)
{
	struct cdc_source *source = &checking->source;
	int rc = cdc_source_specify(source, spec, err);

	if (rc == JRN_OK && !source->is_enabled)
		rc = cdc_require_feature(source->ms, err);
	if (rc == JRN_OK)
		rc = cdc_tables(source, NULL, &checking->tables, err);
	if ((rc = note(checking, rc, err)) != JRN_OK ||
	    (rc = check_settings(checking, err)) < 0)
		return rc;
	for (size_t i = 0; i < checking->tables.count; i++)
		(void)note(checking,
		    cdc_check_table(source, checking->tables.tables[i], err),
		    err);
	findings_add(checking->findings, false,
	    "reading change tables has been tried only on a stand-in, never on "
	    "Microsoft's server",
	    "Check the targets with jrn-verify, or use jrn-trigger-pull; see "
	    "jrn-mssql(7).");
	for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++)
		test_tables(checking, &warnings[i]);
	return JRN_OK;
}

int
cdc_check(struct db *db, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err)
{
	struct checking checking = {
	    .source.ms = ms_of(db), .findings = findings};
	const int rc = check_all(&checking, spec, err);

	jrn_catalog_release(&checking.tables);
	cdc_source_close(&checking.source);
	return rc < 0 ? rc : JRN_OK;
}
