/* What capture by triggers needs, and what it breaks or misses. */
#include "db/mssql/read.h"
#include "db/mssql/trigger.h"

#define LACKS(securable, class, permission)                                    \
	"COALESCE(HAS_PERMS_BY_NAME(" securable ", '" class "', '" permission  \
							    "'), 0) = 0"
#define LACKS_HERE(permission)                                                 \
	LACKS("QUOTENAME(DB_NAME())", "DATABASE", permission)
#define IS_NEW "OBJECT_ID(N'dbo.dd_journal', N'U') IS NULL"

struct checking {
	struct ms *ms;
	struct findings *findings;
	struct jrn_buf user; /* quoted */
	struct jrn_buf problem;
	struct jrn_buf cure;
};

/* What the user needs on Microsoft's server, apart from each table's. */
static const struct need {
	const char *grant;
	const char *why;
	const char *is_lacking;
} needs[] = {
    {"VIEW DEFINITION", "to see the tables and their triggers",
	LACKS_HERE("VIEW DEFINITION")},
    {"CREATE TABLE", "to make dd_journal",
	IS_NEW " AND " LACKS_HERE("CREATE TABLE")},
    {"ALTER, SELECT, INSERT, UPDATE, DELETE ON SCHEMA::dbo",
	"to make and keep dd_journal",
	IS_NEW " AND (" LACKS("'dbo'", "SCHEMA", "ALTER") " OR " LACKS(
	    "'dbo'", "SCHEMA", "SELECT") " OR " LACKS("'dbo'", "SCHEMA",
	    "INSERT") " OR " LACKS("'dbo'", "SCHEMA",
	    "UPDATE") " OR " LACKS("'dbo'", "SCHEMA", "DELETE") ")"},
};

/* JRN_OK if the condition is true, and JRN_END if not. */
static int
ask(struct ms *ms, const char *condition, const struct ms_param *param,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int64_t one;
	int rc;

	jrn_buf_printf(&sql, "SELECT 1 WHERE %s", condition);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = ms_query_int(ms,
		    &(struct ms_request){sql.data, param, param != NULL, false},
		    &one, err);
	jrn_buf_release(&sql);
	return rc;
}

/* A table that is out of sight would pass for one that was dropped. */
int
ms_trigger_require_sight(struct db *db, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);
	int rc;

	if (!ms_is_babelfish(ms))
		return ms_require_sight(ms, err);
	if ((rc = ask(ms, "USER_NAME() <> 'dbo'", NULL, err)) != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "%s: on Babelfish only dbo can keep the triggers", db->label);
	return jrn_hint(
	    err, "Log in as the database's owner, or as a sysadmin.");
}

static void
report(struct checking *checking, bool blocks)
{
	findings_take(
	    checking->findings, blocks, &checking->problem, &checking->cure);
}

static int
take_user(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	jrn_buf_add(context, row->bytes, row->len);
	return jrn_buf_check(context, err);
}

static void
report_grant(
    struct checking *checking, const char *grant, const char *why, bool blocks)
{
	jrn_buf_printf(&checking->problem, "the user lacks %s, %s", grant, why);
	jrn_buf_printf(&checking->cure, "GRANT %s TO %s;", grant,
	    jrn_buf_text(&checking->user));
	report(checking, blocks);
}

static int
check_alter(struct checking *checking, const struct ms_surveyed *table,
    struct jrn_error *err)
{
	struct jrn_buf name = {0}, grant = {0};
	int rc;

	ms_table(&name, table->table.schema, table->table.name);
	jrn_buf_printf(&grant, "ALTER ON %s", jrn_buf_text(&name));
	grant.failed |= name.failed;
	if ((rc = jrn_buf_check(&grant, err)) == JRN_OK) {
		const struct ms_param param = ms_text(name.data);

		rc = ask(
		    checking->ms, LACKS("@p1", "OBJECT", "ALTER"), &param, err);
	}
	if (rc == JRN_OK)
		report_grant(checking, grant.data,
		    "to make and mend its trigger", !table->has_trigger);
	jrn_buf_release(&name);
	jrn_buf_release(&grant);
	return rc < 0 ? rc : JRN_OK;
}

static int
check_grants(struct checking *checking, const struct ms_survey *survey,
    struct jrn_error *err)
{
	static const struct ms_request user = {
	    .sql = "SELECT QUOTENAME(USER_NAME())"};
	int rc = ms_run(checking->ms, &user, take_user, &checking->user, err);

	for (size_t i = 0; rc >= 0 && i < sizeof needs / sizeof *needs; i++)
		if ((rc = ask(checking->ms, needs[i].is_lacking, NULL, err)) ==
		    JRN_OK)
			report_grant(
			    checking, needs[i].grant, needs[i].why, true);
	for (size_t i = 0; rc >= 0 && i < survey->table_count; i++)
		rc = check_alter(checking, &survey->tables[i], err);
	return rc < 0 ? rc : JRN_OK;
}

static int
check_microsoft(struct checking *checking, const struct ms_survey *survey,
    struct jrn_error *err)
{
	const int rc = ask(checking->ms,
	    "EXISTS (SELECT 1 FROM sys.configurations "
	    "WHERE name = N'nested triggers' AND CAST(value_in_use AS int) = "
	    "0)",
	    NULL, err);

	if (rc == JRN_OK)
		findings_add(checking->findings, true,
		    "nested triggers are off, so what other triggers write "
		    "would be missed",
		    "EXEC sp_configure 'nested triggers', 1; RECONFIGURE;");
	return rc < 0 ? rc : check_grants(checking, survey, err);
}

static int
check_babelfish(struct checking *checking, struct jrn_error *err)
{
	const int rc = ms_trigger_require_sight(&checking->ms->db, err);

	if (rc != JRN_EUSAGE)
		return rc;
	findings_add(checking->findings, true, err->message, err->hint);
	return JRN_OK;
}

static void
check_hidden(struct checking *checking, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];

		if (!ms_is_hidden(column))
			continue;
		jrn_buf_printf(&checking->problem,
		    "column %s of table %s is of type %s, so %s", column->name,
		    table->name, column->native,
		    ms_can_record(table)
			? "its old values are not journalled, and WRITETEXT "
			  "and UPDATETEXT are missed"
			: "the table, which has no key, is journalled afresh "
			  "after each write");
		jrn_buf_puts(&checking->cure, "Give it a (max) type.");
		report(checking, false);
	}
}

static void
check_order(struct checking *checking, const struct ms_survey *survey,
    const struct jrn_table *table)
{
	const struct ms_trigger *ahead =
	    ms_trigger_ahead(checking->ms, &survey->reactions, table->id);

	if (ahead == NULL)
		return;
	jrn_buf_printf(&checking->problem,
	    "trigger %s fires before ours, so table %s %s whenever it changes "
	    "the rows that fired it",
	    ahead->name, table->name,
	    table->key.count > 0 ? "is journalled afresh"
				 : "can stop on its targets");
	jrn_buf_puts(&checking->cure,
	    ms_is_babelfish(checking->ms)
		? "If it does, give it a name that sorts after ours, which "
		  "begin with jrn_."
		: "If it does, set its order to None with sp_settriggerorder, "
		  "and run --rebuild.");
	report(checking, false);
}

static void
check_table(struct checking *checking, const struct ms_survey *survey,
    const struct ms_surveyed *table)
{
	if (table->obstacle != NULL) {
		jrn_buf_printf(&checking->problem,
		    "table %s can have no trigger of ours: %s",
		    table->table.name, table->obstacle);
		jrn_buf_puts(
		    &checking->cure, "Change that, or leave it out with -X.");
		report(checking, true);
		return;
	}
	check_hidden(checking, &table->table);
	check_order(checking, survey, &table->table);
}

static void
warn_of_triggers(const struct ms *ms, struct findings *findings)
{
	findings_add(findings, false,
	    "on a table with a trigger, a statement with OUTPUT but no INTO "
	    "fails, and some frameworks write those",
	    "Tell the framework that the tables have triggers, before --init.");
	if (ms_is_babelfish(ms))
		findings_add(findings, false,
		    "on a table with a trigger, a write through Babelfish's "
		    "PostgreSQL port fails",
		    "Leave such tables out with -X.");
	else
		findings_add(findings, false,
		    "TRUNCATE and ALTER TABLE ... SWITCH fire no trigger, and "
		    "go unnoticed",
		    "Run --refresh -T TABLE after one.");
	findings_add(findings, false,
	    "a bulk load without FIRE_TRIGGERS fires no trigger, and goes "
	    "unnoticed",
	    "Give it that option, or run --refresh -T TABLE after it.");
	findings_add(findings, false,
	    "with triggers, a change of columns makes the next pull journal "
	    "the whole table afresh",
	    "See jrn-mssql(7) before a migration.");
}

static int
check_all(struct checking *checking, const struct ms_survey *survey,
    struct jrn_error *err)
{
	bool allows;

	if (ms_allows_snapshots(checking->ms, &allows, err) < 0 ||
	    (ms_is_babelfish(checking->ms)
		    ? check_babelfish(checking, err)
		    : check_microsoft(checking, survey, err)) < 0)
		return err->code;
	if (!allows)
		findings_add(checking->findings, true,
		    "the database does not allow snapshot isolation, without "
		    "which a pull would wait for writers, or see part of a "
		    "transaction",
		    MS_ALLOW_SNAPSHOTS);
	for (size_t i = 0; i < survey->table_count; i++)
		check_table(checking, survey, &survey->tables[i]);
	warn_of_triggers(checking->ms, checking->findings);
	return JRN_OK;
}

int
ms_trigger_check(struct db *db, const struct registration *capture,
    struct findings *findings, struct jrn_error *err)
{
	struct checking checking = {ms_of(db), .findings = findings};
	struct ms_survey survey = {
	    .selections = capture->selections, .choices = capture->choices};
	int rc = ms_survey_run(checking.ms, &survey, err);

	if (rc == JRN_OK)
		rc = check_all(&checking, &survey, err);
	ms_survey_release(&survey);
	jrn_buf_release(&checking.user);
	jrn_buf_release(&checking.problem);
	jrn_buf_release(&checking.cure);
	return rc;
}
