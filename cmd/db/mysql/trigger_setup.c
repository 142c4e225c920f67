/* Capture by triggers: all but the feed.  The row in jrn_captures is written
 * last, so a capture that has one is whole. */
#include <inttypes.h>

#include "db/mysql/trigger.h"

/* One call's view of the capture. */
struct setup {
	struct my *my;
	const struct capture_spec *spec;
	struct capture_start *start;
	const struct jrn_pos *from;
	bool is_registered;
	const char *before;               /* its selections until now */
	struct registration registration; /* with the spec taken */
	struct jrn_arena arena;
};

static int
list(struct db *db, struct jrn_arena *arena, struct capture_record **records,
    size_t *count, struct jrn_error *err)
{
	return registry_list(
	    my_of(db), MY_BY_TRIGGERS, arena, records, count, err);
}

static int
read_capture(struct setup *setup, bool lock, struct jrn_error *err)
{
	struct registration *registration = &setup->registration;
	int rc;

	*registration = (struct registration){
	    .method = MY_BY_TRIGGERS, .source = "", .selections = ""};
	rc = registry_read(setup->my, setup->spec->capture_id, lock,
	    registration, &setup->arena, err);
	setup->is_registered = rc == JRN_OK;
	setup->before = registration->selections;
	return rc < 0
	    ? rc
	    : registry_take_spec(registration, setup->spec, &setup->arena, err);
}

/* JRN_EUSAGE if the triggers serve another journal. */
static int
check_vacant(struct setup *setup, struct jrn_error *err)
{
	struct capture_record *records;
	size_t count;

	if (list(&setup->my->db, &setup->arena, &records, &count, err) < 0)
		return err->code;
	if (count == 0 || records->journal_id == setup->spec->journal_id)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "%s is already captured by triggers, into \"%s\"",
	    setup->my->db.label, records->folder);
	return jrn_hint(err,
	    "Use that journal, which can feed any number of targets, or end it "
	    "with --drop.");
}

static int
survey_spec(
    struct setup *setup, struct my_survey *survey, struct jrn_error *err)
{
	if (read_capture(setup, false, err) < 0)
		return err->code;
	survey->selections = setup->registration.selections;
	survey->choices = setup->registration.choices;
	return my_survey_run(setup->my, survey, err);
}

static int
check(struct db *db, const struct capture_spec *spec, struct findings *findings,
    struct jrn_error *err)
{
	struct setup setup = {.my = my_of(db), .spec = spec};
	struct my_survey survey = {0};
	int rc = check_vacant(&setup, err);

	if (rc == JRN_EUSAGE)
		findings_add(findings, true, err->message, err->hint);
	if ((rc == JRN_OK || rc == JRN_EUSAGE) &&
	    (rc = survey_spec(&setup, &survey, err)) == JRN_OK)
		rc = my_trigger_needs(setup.my, &survey, findings, err);
	jrn_arena_release(&survey.arena);
	jrn_arena_release(&setup.arena);
	return rc;
}

static int
script(struct db *db, const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err)
{
	struct setup setup = {.my = my_of(db), .spec = spec};
	struct my_survey survey = {0};
	int rc;

	if ((rc = check_vacant(&setup, err)) == JRN_OK &&
	    (rc = survey_spec(&setup, &survey, err)) == JRN_OK) {
		jrn_buf_puts(sql,
		    "SET NAMES utf8mb4, lock_wait_timeout = 1,\n"
		    "  sql_mode = "
		    "'STRICT_ALL_TABLES,ALLOW_INVALID_DATES';\nUSE ");
		my_name(sql, setup.my->database);
		jrn_buf_printf(sql, ";\n%s;\n%s;\n", registry_create_sql,
		    my_tracked_create_sql);
		my_journal_create_sql(sql);
		jrn_buf_puts(sql, ";\n");
		my_mend_script(sql, setup.my, &survey);
	}
	jrn_arena_release(&survey.arena);
	jrn_arena_release(&setup.arena);
	return rc;
}

/* Those that `unless` has as new are left out. */
static int
read_tables(struct my *my, const struct my_backlog *unless,
    struct jrn_catalog *tables, struct jrn_error *err)
{
	struct my_survey survey = {0};
	int rc = my_survey_run(my, &survey, err);

	for (size_t i = 0; rc == JRN_OK && i < survey.table_count; i++) {
		const struct my_surveyed *table = &survey.tables[i];
		const struct my_pending *pending =
		    my_backlog_find(unless, table->now.id);

		if (pending == NULL || pending->mark < MY_MARK_CREATED)
			rc = jrn_catalog_put(
			    tables, &table->definition.table, err);
	}
	jrn_arena_release(&survey.arena);
	return rc;
}

static int
tables(struct db *db, uint64_t capture_id, const struct jrn_catalog *known,
    struct jrn_catalog *found, struct jrn_error *err)
{
	(void)capture_id;
	(void)known;
	return read_tables(my_of(db), &(struct my_backlog){0}, found, err);
}

/* Pulls are numbered by the capture, on whichever server it has moved to. */
static int
fill_start(
    struct setup *setup, const struct my_backlog *unless, struct jrn_error *err)
{
	struct capture_start *start = setup->start;

	jrn_buf_printf(&start->source, "mysql triggers %016" PRIx64,
	    setup->spec->capture_id);
	setup->registration.source = jrn_buf_text(&start->source);
	start->pos = pull_pos(setup->registration.pull, true);
	return read_tables(setup->my, unless, &start->tables, err);
}

/* A journal begins as after a pull that kept nothing. */
static int
start_empty(struct setup *setup, struct jrn_error *err)
{
	struct my_ids ids = {0};
	int rc;

	if ((rc = my_ids_read(setup->my, &ids, err)) == JRN_OK &&
	    (rc = my_ids_delete(setup->my, &ids, err)) == JRN_OK)
		rc = fill_start(setup, &(struct my_backlog){0}, err);
	my_ids_release(&ids);
	return rc;
}

static int
register_capture(struct setup *setup, struct jrn_error *err)
{
	if (read_capture(setup, true, err) < 0)
		return err->code;
	if (setup->start != NULL) {
		setup->registration.pull += setup->is_registered;
		if (start_empty(setup, err) < 0)
			return err->code;
	}
	return registry_write(setup->my, &setup->registration, err);
}

static int
make_tables(struct my *my, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	my_journal_create_sql(&sql);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = registry_make_table(
		 my, "jrn_captures", registry_create_sql, err)) == JRN_OK &&
	    (rc = registry_make_table(
		 my, "jrn_tables", my_tracked_create_sql, err)) == JRN_OK)
		rc = registry_make_table(my, "dd_journal", sql.data, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
set_up(struct setup *setup, struct jrn_error *err)
{
	struct my *my = setup->my;

	if (check_vacant(setup, err) < 0 || read_capture(setup, false, err) < 0)
		return err->code;
	/* A journal must not go on over a dd_journal that was lost. */
	if (setup->start != NULL &&
	    (make_tables(my, err) < 0 ||
		my_exec(my, "DELETE FROM jrn_tables", err) < 0))
		return err->code;
	if (my_mend(my, &setup->registration, setup->before, err) < 0 ||
	    my_ids_begin(my, err) < 0)
		return err->code;
	return registry_finish(my, register_capture(setup, err), err);
}

static int
with_lock(struct setup setup, int (*job)(struct setup *, struct jrn_error *),
    struct jrn_error *err)
{
	int rc = my_mend_lock(setup.my, err);

	if (rc == JRN_OK)
		rc = my_mend_unlock(setup.my, job(&setup, err), err);
	jrn_arena_release(&setup.arena);
	return rc;
}

static int
install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	return with_lock(
	    (struct setup){my_of(db), spec, .start = start}, set_up, err);
}

/* The source keeps nothing of a finished pull, so only the last will do. */
static int
take_over(struct setup *setup, struct jrn_error *err)
{
	const char *label = setup->my->db.label;
	struct my_backlog backlog;
	struct jrn_pos pos;

	if (read_capture(setup, true, err) < 0)
		return err->code;
	pos = pull_pos(setup->registration.pull, true);
	if (!setup->is_registered) {
		jrn_fail(err, JRN_EGAP,
		    "%s no longer has the triggers that took the changes after "
		    "%s",
		    label, setup->from->text);
		return my_pull_hint_again(err);
	}
	if (jrn_pos_compare(&pos, setup->from) != 0) {
		jrn_fail(err, JRN_EGAP,
		    "%s: dd_journal goes on from %s, and the checkpoint is at "
		    "%s, so the changes between them are gone",
		    label, pos.text, setup->from->text);
		return my_pull_hint_again(err);
	}
	if (my_backlog_read(setup->my, &backlog, &setup->arena, err) < 0 ||
	    fill_start(setup, &backlog, err) < 0)
		return err->code;
	return registry_write(setup->my, &setup->registration, err);
}

static int
take_over_at_once(struct setup *setup, struct jrn_error *err)
{
	if (my_ids_begin(setup->my, err) < 0)
		return err->code;
	return registry_finish(setup->my, take_over(setup, err), err);
}

static int
adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	if (pull_check_from(from, err) < 0)
		return err->code;
	return with_lock((struct setup){my_of(db), spec, start,
			     .from = &from->checkpoint.pos},
	    take_over_at_once, err);
}

/* The number is two on, so that it never passes for the journal's next pull. */
static int
skip_ahead(struct setup *setup, struct jrn_error *err)
{
	uint64_t *pull = &setup->registration.pull;

	if (read_capture(setup, true, err) < 0)
		return err->code;
	*pull = 2 + (*pull > setup->from->high ? *pull : setup->from->high);
	if (start_empty(setup, err) < 0)
		return err->code;
	return registry_write(setup->my, &setup->registration, err);
}

static int
cross_gap(struct setup *setup, struct jrn_error *err)
{
	if (read_capture(setup, false, err) < 0 ||
	    my_mend(setup->my, &setup->registration, setup->before, err) < 0 ||
	    my_ids_begin(setup->my, err) < 0)
		return err->code;
	return registry_finish(setup->my, skip_ahead(setup, err), err);
}

static int
restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	struct registration found;
	struct jrn_arena arena = {0};
	int rc = registry_require(
	    my_of(db), &journal->start, false, &found, &arena, err);

	(void)known;
	if (rc == JRN_OK) {
		const struct capture_spec spec = {
		    .capture_id = found.capture_id,
		    .journal_id = found.journal_id,
		    .folder = found.folder};

		rc = with_lock((struct setup){my_of(db), &spec, start,
				   .from = &journal->start.pos},
		    cross_gap, err);
	}
	jrn_arena_release(&arena);
	return rc;
}

static int
make_anew(struct setup *setup, struct jrn_error *err)
{
	if (read_capture(setup, false, err) < 0 ||
	    my_mend(setup->my, &setup->registration, setup->before, err) < 0)
		return err->code;
	return my_mend_rebuild(setup->my, err);
}

static int
rebuild(struct db *db, const struct capture_spec *spec, struct jrn_error *err)
{
	return with_lock(
	    (struct setup){.my = my_of(db), .spec = spec}, make_anew, err);
}

/* An old journal's --drop leaves a later capture alone. */
static int
take_down(struct setup *setup, struct jrn_error *err)
{
	const uint64_t id = setup->spec->capture_id;
	struct capture_record *records;
	size_t count;

	if (list(&setup->my->db, &setup->arena, &records, &count, err) < 0)
		return err->code;
	if (count > 0 && records->capture_id != id)
		return JRN_OK;
	return my_mend_remove(setup->my, err) < 0
	    ? err->code
	    : registry_remove(setup->my, id, err);
}

static int
drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	const struct capture_spec spec = {.capture_id = capture_id};

	return with_lock(
	    (struct setup){.my = my_of(db), .spec = &spec}, take_down, err);
}

const struct capture_ops mysql_trigger_ops = {
    .method = MY_BY_TRIGGERS,
    .check = check,
    .script = script,
    .list = list,
    .tables = tables,
    .retained = my_backlog_bytes,
    .present = my_backlog_end,
    .install = install,
    .adopt = adopt,
    .restart = restart,
    .rebuild = rebuild,
    .drop = drop,
    .open = my_pull_open,
    .drain = my_pull_drain,
    .confirm = my_pull_confirm,
    .wait = my_pull_wait,
    .close = my_pull_close,
};
