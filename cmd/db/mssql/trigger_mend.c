/* Making and dropping triggers.
 *
 * One transaction replaces a table's trigger and records that, and it waits for
 * every transaction that has written the table.  So no change falls between two
 * triggers, and those that the new one lacks are all older than the mark. */
#include <string.h>

#include "cli/system.h"
#include "db/mssql/read.h"
#include "db/mssql/trigger.h"
#include "db/sql.h"

#define LOCK_ARGUMENTS "@Resource = N'jrn triggers', @LockOwner = N'Session'"
/* Writers queue behind a statement that waits for a table. */
#define BRIEFLY "SET LOCK_TIMEOUT 500"

enum { TRIES = 20, PAUSE_MS = 500 };

int
ms_mend_lock(struct db *db, int seconds, struct jrn_error *err)
{
	const struct ms_param wait = ms_int((int64_t)seconds * 1000);
	const struct ms_request request = {
	    .sql =
		"DECLARE @got int, @ms int = @p1; EXEC @got = "
		"sp_getapplock " LOCK_ARGUMENTS
		", @LockMode = N'Exclusive', @LockTimeout = @ms; SELECT @got",
	    .params = &wait,
	    .param_count = 1};
	int64_t got = -1;

	if (ms_query_int(ms_of(db), &request, &got, err) < 0)
		return err->code;
	return got >= 0 ? JRN_OK : JRN_END;
}

/* Runs a batch that must run even after a failure, which stays in *err. */
static int
finally(struct ms *ms, const char *sql, int rc, struct jrn_error *err)
{
	struct jrn_error later;

	if (rc >= 0)
		return ms_exec(ms, sql, err);
	(void)ms_exec(ms, sql, &later);
	return rc;
}

int
ms_mend_unlock(struct db *db, int rc, struct jrn_error *err)
{
	return finally(
	    ms_of(db), "EXEC sp_releaseapplock " LOCK_ARGUMENTS, rc, err);
}

/* What is to be done to one table.  Batches go to the server, or a script. */
struct job {
	struct ms *ms;
	struct jrn_buf *script;
	const struct ms_reactions *reactions;
	uint64_t table_id;
	const struct ms_surveyed *table; /* NULL if it is to have no trigger */
	int mark;
};

static int
send_batch(const struct job *job, struct jrn_buf *sql, struct jrn_error *err)
{
	int rc = jrn_buf_check(sql, err);

	if (rc == JRN_OK && job->script != NULL)
		jrn_buf_printf(job->script, "%s\nGO\n", jrn_buf_text(sql));
	else if (rc == JRN_OK)
		rc = ms_exec_buf(job->ms, sql, err);
	jrn_buf_release(sql);
	return rc;
}

static int
drop_triggers(const struct job *job, struct jrn_error *err)
{
	for (size_t i = 0; i < job->reactions->trigger_count; i++) {
		const struct ms_trigger *trigger = &job->reactions->triggers[i];
		struct jrn_buf sql = {0};

		if (!trigger->is_ours || trigger->table_id != job->table_id)
			continue;
		jrn_buf_puts(&sql, "DROP TRIGGER IF EXISTS ");
		ms_table(&sql, trigger->schema, trigger->name);
		if (send_batch(job, &sql, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

/* One of the application's that is first stays so. */
static int
go_first(const struct job *job, const char *trigger, struct jrn_error *err)
{
	static const char *const events[] = {"INSERT", "UPDATE", "DELETE"};
	struct jrn_buf name = {0}, sql = {0};

	ms_table(&name, job->table->table.schema, trigger);
	for (size_t i = 0; i < sizeof events / sizeof *events; i++) {
		jrn_buf_printf(&sql,
		    "%sIF NOT EXISTS (SELECT 1 FROM sys.triggers g "
		    "JOIN sys.trigger_events e ON e.object_id = g.object_id\n"
		    "  WHERE g.parent_id = %d AND e.type_desc = N'%s' "
		    "AND e.is_first = 1)\nEXEC sp_settriggerorder ",
		    i > 0 ? "\n" : "", (int)ms_object_id(job->table_id),
		    events[i]);
		ms_literal(&sql, jrn_buf_text(&name));
		jrn_buf_printf(&sql, ", 'First', '%s';", events[i]);
	}
	sql.failed |= name.failed;
	jrn_buf_release(&name);
	return send_batch(job, &sql, err);
}

static int
replace_trigger(const struct job *job, struct jrn_error *err)
{
	const struct ms_surveyed *table = job->table;
	struct jrn_buf sql = {0};
	char name[MS_TRIGGER_NAME];

	if (drop_triggers(job, err) < 0)
		return err->code;
	ms_trigger_sql(&sql, job->ms,
	    &(struct ms_recipe){&table->table, table->may_be_overtaken}, name);
	if (send_batch(job, &sql, err) < 0)
		return err->code;
	return ms_is_babelfish(job->ms) ? JRN_OK : go_first(job, name, err);
}

static int
replace_and_record(const struct job *job, struct jrn_error *err)
{
	struct dd_tracked now = job->table->now;
	struct ms_reactions reactions;
	struct jrn_arena arena = {0};
	int rc;

	if ((rc = replace_trigger(job, err)) == JRN_OK &&
	    (rc = ms_reactions_read(job->ms, &reactions, &arena, err)) ==
		JRN_OK) {
		now.made = ms_triggers_made(&reactions, now.id);
		rc = ms_journal_record(job->ms, &now, job->mark, err);
	}
	jrn_arena_release(&arena);
	return rc;
}

static int
record(const struct job *job, struct jrn_error *err)
{
	const struct dd_tracked gone = {.id = job->table_id, .choice = ""};

	return ms_journal_record(job->ms,
	    job->table != NULL ? &job->table->now : &gone, job->mark, err);
}

typedef int step_fn(const struct job *job, struct jrn_error *err);

static int
try_once(const struct job *job, step_fn *step, struct jrn_error *err)
{
	struct ms *ms = job->ms;
	int rc = ms_exec(ms,
	    ms_is_babelfish(ms) ? BRIEFLY "; BEGIN TRANSACTION"
				: BRIEFLY
		"; SET DEADLOCK_PRIORITY LOW; BEGIN TRANSACTION",
	    err);

	if (rc == JRN_OK)
		rc = ms_finish(ms, step(job, err), err);
	return finally(ms, MS_BE_PATIENT, rc, err);
}

/* Runs the step in a transaction, again for as long as the server answers and
 * the table is busy. */
static int
run_politely(const struct job *job, step_fn *step, struct jrn_error *err)
{
	struct jrn_error lost;
	int rc, tries = TRIES;

	while ((rc = try_once(job, step, err)) == JRN_EAGAIN && --tries > 0 &&
	    ms_exec(job->ms, "SELECT 1", &lost) == JRN_OK) {
		clock_sleep_ms(PAUSE_MS);
		if (stop_requested())
			return stop_error(err);
	}
	return rc;
}

/* A restored copy may have our triggers on tables with other ids. */
static int
drop_strays(
    struct ms *ms, const struct ms_survey *survey, struct jrn_error *err)
{
	for (size_t i = 0; i < survey->reactions.trigger_count; i++) {
		const struct ms_trigger *trigger =
		    &survey->reactions.triggers[i];
		const struct job job = {ms, .reactions = &survey->reactions,
		    .table_id = trigger->table_id};

		if (trigger->is_ours &&
		    ms_survey_find(survey, job.table_id) == NULL &&
		    run_politely(&job, drop_triggers, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static int
mend_table(struct ms *ms, const struct ms_survey *survey,
    const struct ms_surveyed *table, const char *before, struct jrn_error *err)
{
	const struct job job = {ms, .reactions = &survey->reactions,
	    .table_id = table->now.id, .table = table,
	    .mark = table->was != NULL ? ms_surveyed_mark(table)
				       : dd_mark_of_new(before, &table->table)};

	if (table->obstacle != NULL)
		return dd_meet_obstacle(table->table.name, table->was == NULL,
		    table->obstacle, "Change it back.", err);
	if (job.mark == 0)
		return JRN_OK;
	return run_politely(
	    &job, table->has_trigger ? record : replace_and_record, err);
}

/* A migration may come between the survey and a trigger: the trigger lets the
 * writes through, and the next survey finds it out. */
static int
mend_all(struct ms *ms, const struct ms_survey *survey, const char *before,
    struct jrn_error *err)
{
	int rc = drop_strays(ms, survey, err);

	for (size_t i = 0; rc == JRN_OK && i < survey->tracked_count; i++) {
		const struct job job = {ms, .table_id = survey->tracked[i].id,
		    .mark = DD_MARK_DROPPED};

		if (ms_survey_find(survey, job.table_id) == NULL)
			rc = run_politely(&job, record, err);
	}
	for (size_t i = 0; rc == JRN_OK && i < survey->table_count; i++)
		rc = mend_table(ms, survey, &survey->tables[i], before, err);
	return rc;
}

int
ms_mend(struct db *db, const struct registration *capture, const char *before,
    struct jrn_error *err)
{
	struct ms_survey survey = {
	    .selections = capture->selections, .choices = capture->choices};
	int rc = ms_survey_run(ms_of(db), &survey, err);

	if (rc == JRN_OK)
		rc = mend_all(ms_of(db), &survey, before, err);
	ms_survey_release(&survey);
	return rc;
}

int
ms_mend_rebuild(struct db *db, struct jrn_error *err)
{
	struct ms_survey survey = {0};
	int rc = ms_survey_run(ms_of(db), &survey, err);

	for (size_t i = 0; rc == JRN_OK && i < survey.table_count; i++) {
		const struct ms_surveyed *table = &survey.tables[i];
		const struct job job = {ms_of(db),
		    .reactions = &survey.reactions, .table_id = table->now.id,
		    .table = table, .mark = ms_surveyed_mark(table)};

		rc = run_politely(&job, replace_and_record, err);
	}
	ms_survey_release(&survey);
	return rc;
}

/* Triggers that we could not see would be left to fail every write. */
int
ms_mend_remove(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);
	struct ms_survey none = {0};
	int rc;

	if ((rc = ms_trigger_require_sight(db, err)) == JRN_OK &&
	    (rc = ms_reactions_read(ms, &none.reactions, &none.arena, err)) ==
		JRN_OK &&
	    (rc = drop_strays(ms, &none, err)) == JRN_OK &&
	    (rc = ms_journal_drop(ms, err)) == JRN_OK)
		rc = ms_registry_remove(ms, capture_id, err);
	ms_survey_release(&none);
	return rc;
}

static int
script_table(const struct job *job, struct jrn_error *err)
{
	if (!sql_any_name(&job->table->table, ms_could_leave_script))
		return replace_trigger(job, err);
	jrn_fail(err, JRN_EUSAGE,
	    "cannot put table %s in a script: a name in it has a control "
	    "character or $(",
	    job->table->table.name);
	return jrn_hint(
	    err, "Run --init without --print-sql, or leave it out with -X.");
}

int
ms_mend_script(struct db *db, const struct registration *capture,
    struct jrn_buf *sql, struct jrn_error *err)
{
	struct ms *ms = ms_of(db);
	struct ms_survey survey = {
	    .selections = capture->selections, .choices = capture->choices};
	int rc = ms_survey_run(ms, &survey, err);

	jrn_buf_puts(sql, "USE ");
	ms_name(sql, ms->database);
	jrn_buf_puts(sql,
	    ";\nSET ANSI_NULLS ON;\nSET QUOTED_IDENTIFIER ON;\n" BRIEFLY
	    ";\nGO\n");
	ms_journal_create_sql(sql, ms);
	jrn_buf_puts(sql, "\nGO\n");
	for (size_t i = 0; rc == JRN_OK && i < survey.table_count; i++) {
		const struct ms_surveyed *table = &survey.tables[i];
		const struct job job = {
		    ms, sql, &survey.reactions, table->now.id, .table = table};

		if (table->obstacle == NULL && !table->has_trigger)
			rc = script_table(&job, err);
	}
	ms_survey_release(&survey);
	return rc;
}
