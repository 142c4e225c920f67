/* What capture by triggers needs, and what it gets in the way of. */
#include <string.h>

#include "db/foreign.h"
#include "db/mysql/needs.h"
#include "db/mysql/trigger.h"

#define TRY_TRIGGER                                                            \
	"CREATE TRIGGER jrn_no_such_trigger AFTER INSERT ON " ABSENT           \
	" FOR EACH ROW DO 0"

static const struct need needs[] = {
    {"SELECT", "SELECT 1 FROM " ABSENT, "to read the tables", .blocks = true},
    {"TRIGGER", TRY_TRIGGER, "to make and check the triggers", .blocks = true},
    {"INSERT", "INSERT INTO " ABSENT " VALUES ()", "to fill dd_journal",
	.blocks = true},
    {"DELETE", "DELETE FROM " ABSENT, "to empty dd_journal", .blocks = true},
    {"DROP", "DROP TABLE " ABSENT, "for --drop", .blocks = false},
};

static const struct need need_create = {"CREATE",
    "CREATE TABLE " ABSENT "_2 LIKE " ABSENT, "to make dd_journal",
    .blocks = true};

int
my_require_triggers(struct db *db, struct jrn_error *err)
{
	struct my *my = my_of(db);

	if (needs_try(my, TRY_TRIGGER, err) < 0)
		return err->code;
	if (!needs_denied(my))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "%s: the user lacks the TRIGGER privilege",
	    my->db.label);
	return jrn_hint(err, "Grant it on the whole database.");
}

/* MariaDB asks for SUPER before TRIGGER, so then only its grants can tell. */
static int
lacks_trigger(struct my *my, bool *lacks, struct jrn_error *err)
{
	MYSQL_RES *result;
	MYSQL_ROW row;

	if (my_query(my, "SHOW GRANTS", NULL, 0, &result, err) < 0)
		return err->code;
	*lacks = true;
	while ((row = mysql_fetch_row(result)) != NULL)
		*lacks &= strstr(row[0], "TRIGGER") == NULL &&
		    strstr(row[0], "ALL PRIVILEGES") == NULL;
	mysql_free_result(result);
	return JRN_OK;
}

static int
check_need(
    struct checking *checking, const struct need *need, struct jrn_error *err)
{
	struct my *my = checking->my;
	bool lacks;

	if (needs_try(my, need->trial, err) < 0)
		return err->code;
	lacks = needs_denied(my);
	if (my->failure == ER_BINLOG_CREATE_ROUTINE_NEED_SUPER &&
	    lacks_trigger(my, &lacks, err) < 0)
		return err->code;
	if (lacks)
		needs_grant(checking, need);
	return JRN_OK;
}

static int
check_grants(struct checking *checking, const struct my_survey *survey,
    struct jrn_error *err)
{
	const int rc = registry_has_table(checking->my, "dd_journal", err);

	if (rc < 0 ||
	    (rc == JRN_END && check_need(checking, &need_create, err) < 0))
		return err->code;
	for (size_t i = 0; i < sizeof needs / sizeof *needs; i++)
		if (check_need(checking, &needs[i], err) < 0)
			return err->code;
	if (survey->sees_storage)
		return JRN_OK;
	jrn_buf_puts(&checking->problem,
	    "the user lacks PROCESS, so TRUNCATE and statements on partitions "
	    "go unnoticed until --refresh is run");
	jrn_buf_printf(&checking->cure, "GRANT PROCESS ON *.* TO %s;",
	    jrn_buf_text(&checking->account));
	needs_report(checking, false);
	return JRN_OK;
}

/* Some servers ask for SUPER first, and others for TRIGGER. */
static int
check_trust(struct checking *checking, bool makes_triggers, bool distrusts,
    struct jrn_error *err)
{
	struct my *my = checking->my;

	if (needs_try(my, TRY_TRIGGER, err) < 0)
		return err->code;
	if (my->failure == ER_OPTION_PREVENTS_STATEMENT) {
		findings_add(checking->findings, true,
		    "the server is read-only", "Name the primary server.");
	} else if (my->failure == ER_BINLOG_CREATE_ROUTINE_NEED_SUPER ||
	    (distrusts && needs_denied(my))) {
		findings_add(checking->findings, makes_triggers,
		    "log_bin_trust_function_creators is off, so only a user "
		    "with SUPER can make or mend triggers",
		    "SET GLOBAL log_bin_trust_function_creators = 1;\n"
		    "On a managed server, set it among the server's "
		    "parameters.");
	}
	return JRN_OK;
}

static int
check_settings(
    struct checking *checking, bool makes_triggers, struct jrn_error *err)
{
	uint64_t distrusts, by_statement;

	if (my_query_number(checking->my,
		"SELECT @@log_bin AND NOT @@log_bin_trust_function_creators",
		NULL, 0, &distrusts, err) < 0 ||
	    my_query_number(checking->my,
		"SELECT @@log_bin AND @@binlog_format = 'STATEMENT'", NULL, 0,
		&by_statement, err) < 0)
		return err->code;
	if (by_statement != 0)
		findings_add(checking->findings, true,
		    "binlog_format is STATEMENT, in which the writes to "
		    "dd_journal cannot be logged safely",
		    "SET GLOBAL binlog_format = 'ROW';");
	return check_trust(checking, makes_triggers, distrusts != 0, err);
}

static void
check_table(struct checking *checking, const struct my_surveyed *table)
{
	if (!table->definition.transactional) {
		jrn_buf_printf(&checking->problem,
		    "the storage engine of table %s has no transactions",
		    table->now.name);
		jrn_buf_puts(&checking->cure, "ALTER TABLE ");
		my_name(&checking->cure, table->now.name);
		jrn_buf_puts(&checking->cure,
		    " ENGINE = InnoDB;\nOr leave it out with -X.");
		needs_report(checking, true);
	} else if (my_trigger_may_doubt(checking->my, &table->whole)) {
		jrn_buf_printf(&checking->problem,
		    "table %s has no key, so it is journalled afresh after an "
		    "update of a unique or foreign key, or of times alone",
		    table->now.name);
		jrn_buf_puts(&checking->cure, "Give it a primary key.");
		needs_report(checking, false);
	}
}

static int
check_cascades(const struct checking *checking, const struct my_survey *survey,
    struct jrn_error *err)
{
	struct jrn_catalog tables = {0};
	int rc = JRN_OK;

	for (size_t i = 0; rc == JRN_OK && i < survey->table_count; i++)
		rc = jrn_catalog_put(
		    &tables, &survey->tables[i].definition.table, err);
	foreign_check(&tables, checking->findings);
	jrn_catalog_release(&tables);
	return rc;
}

int
my_trigger_needs(struct my *my, const struct my_survey *survey,
    struct findings *findings, struct jrn_error *err)
{
	struct checking checking = {my, .findings = findings};
	bool makes_triggers = false;
	int rc;

	for (size_t i = 0; i < survey->table_count; i++) {
		makes_triggers |= !survey->tables[i].has_triggers;
		check_table(&checking, &survey->tables[i]);
	}
	if ((rc = check_cascades(&checking, survey, err)) == JRN_OK &&
	    (rc = needs_read_account(&checking, err)) == JRN_OK &&
	    (rc = check_grants(&checking, survey, err)) == JRN_OK)
		rc = check_settings(&checking, makes_triggers, err);
	if (!survey->is_guarded)
		findings_add(findings, false,
		    "dd_journal has no partitions, so a writer can hide its "
		    "changes, or choose their order",
		    "ALTER TABLE dd_journal " MY_JOURNAL_PARTITIONS ";\n"
		    "The next pull then makes the triggers anew, and journals "
		    "every table afresh.");
	if (makes_triggers)
		findings_add(findings, false,
		    "while a trigger waits to be made, a transaction that has "
		    "read its table and then writes it fails as a deadlock",
		    "Choose a quiet moment, unless the application retries.");
	if (!my_is_mariadb(my))
		findings_add(findings, false,
		    "a migration that begins just as a pull replaces its "
		    "table's triggers can fail as a deadlock",
		    "Repeat it, or let no pull run beside migrations.");
	findings_add(findings, false,
	    "with triggers, a change of columns makes the next pull journal "
	    "the whole table afresh, and dropping the user that made them "
	    "makes writes fail",
	    "See jrn-mysql(7) before a migration.");
	needs_release(&checking);
	return rc;
}
