/* Making and dropping triggers, and recording that.
 *
 * A table is recorded only once its triggers are whole, and making them waits
 * for every transaction that has written it: so the changes that they lack are
 * all older than the mark.  If we are killed in between, the next survey finds
 * that the triggers are not the recorded ones. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/mysql/trigger.h"
#include "db/mysql/trigger_outlet.h"

#define LOCK_NAME "concat('jrn triggers ', left(sha2(database(), 256), 32))"

enum { SURVEYS = 5 };

int
my_mend_lock(struct db *db, int seconds, struct jrn_error *err)
{
	char sql[sizeof LOCK_NAME + 40];
	uint64_t got = 0;

	(void)snprintf(
	    sql, sizeof sql, "SELECT get_lock(" LOCK_NAME ", %d)", seconds);
	if (my_query_number(my_of(db), sql, NULL, 0, &got, err) < 0)
		return err->code;
	return got == 1 ? JRN_OK : JRN_END;
}

int
my_mend_unlock(struct db *db, int rc, struct jrn_error *err)
{
	return my_finally(my_of(db), "DO release_lock(" LOCK_NAME ")", rc, err);
}

static bool
is_stray(const struct my_trigger *trigger)
{
	return trigger->table_id != 0 && !trigger->in_use;
}

static int
drop_strays(struct my_outlet *outlet, const struct my_survey *survey,
    struct jrn_error *err)
{
	for (size_t i = 0; i < survey->trigger_count; i++) {
		const struct my_trigger *trigger = &survey->triggers[i];

		if (is_stray(trigger) &&
		    my_outlet_drop(outlet, trigger->table, trigger->name, err) <
			0)
			return err->code;
	}
	return JRN_OK;
}

/* Ours fires first, so that a change comes before those that it causes. */
static int
create_trigger(struct my_outlet *outlet, const struct my *my,
    const struct my_survey *survey, const struct my_surveyed *table,
    enum dd_event event, bool anew, struct jrn_error *err)
{
	const char *first = NULL;

	for (size_t i = 0; i < survey->trigger_count; i++) {
		const struct my_trigger *trigger = &survey->triggers[i];

		if (strcmp(trigger->table, table->now.name) != 0 ||
		    strcmp(trigger->event, my_event_names[event]) != 0)
			continue;
		if (trigger->in_use && !anew)
			return JRN_OK;
		if (first == NULL && trigger->table_id == 0)
			first = trigger->name;
	}
	if (anew && !my_is_mariadb(my) &&
	    my_outlet_drop(outlet, table->now.name, table->names[event], err) <
		0)
		return err->code;
	my_trigger_create_sql(
	    &outlet->sql, my, table, event, table->names[event], first);
	return my_outlet_send(outlet, err);
}

static int
mend_triggers(struct my_outlet *outlet, const struct my *my,
    const struct my_survey *survey, struct jrn_error *err)
{
	int rc = drop_strays(outlet, survey, err);

	for (size_t i = 0; rc == JRN_OK && i < survey->table_count; i++) {
		const struct my_surveyed *table = &survey->tables[i];

		if (table->has_triggers || !table->definition.transactional)
			continue;
		for (enum dd_event event = 0; rc == JRN_OK && event < DD_EVENTS;
		     event++)
			rc = create_trigger(
			    outlet, my, survey, table, event, false, err);
	}
	return rc;
}

void
my_mend_script(
    struct jrn_buf *sql, const struct my *my, const struct my_survey *survey)
{
	struct my_outlet outlet = {.script = sql};
	struct jrn_error never;

	jrn_buf_puts(sql, "DELIMITER ;;\n");
	(void)mend_triggers(&outlet, my, survey, &never);
	jrn_buf_puts(sql, "DELIMITER ;\n");
}

/* A mark of 0 is none. */
static int
record(struct my *my, const struct dd_tracked *table, int mark,
    struct jrn_error *err)
{
	struct jrn_buf change = {0}, note = {0};
	int rc;

	if (mark == DD_MARK_DROPPED) {
		jrn_buf_printf(&change,
		    "DELETE FROM jrn_tables WHERE table_id = %" PRIu64,
		    table->id);
	} else {
		jrn_buf_printf(&change,
		    "REPLACE INTO jrn_tables (table_id, stamp, rules, made, "
		    "storage, name, choice) VALUES (%" PRIu64 ", %" PRIu64
		    ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", ",
		    table->id, table->stamp, table->rules, table->made,
		    table->storage);
		my_binary(&change, table->name, strlen(table->name));
		jrn_buf_puts(&change, ", ");
		my_binary(&change, table->choice, strlen(table->choice));
		jrn_buf_putc(&change, ')');
	}
	jrn_buf_printf(&note,
	    "INSERT INTO dd_journal (table_id, op, at) VALUES (%" PRIu64
	    ", %d, utc_timestamp(6))",
	    table->id, mark);
	if ((rc = my_exec_buf(my, &change, err)) == JRN_OK && mark != 0)
		rc = my_exec_buf(my, &note, err);
	jrn_buf_release(&change);
	jrn_buf_release(&note);
	return rc;
}

static int
record_table(struct my *my, const struct my_surveyed *table, const char *before,
    struct jrn_error *err)
{
	int mark = my_surveyed_mark(table);

	if (mark == 0 || !table->has_triggers)
		return JRN_OK;
	if (table->was == NULL)
		mark = dd_mark_of_new(before, &table->definition.table);
	return record(my, &table->now, mark, err);
}

static int
record_survey(struct my *my, const struct my_survey *survey, const char *before,
    struct jrn_error *err)
{
	int rc = my_exec(my, "START TRANSACTION", err);

	for (size_t i = 0; rc == JRN_OK && i < survey->tracked_count; i++)
		if (my_survey_find(survey, survey->tracked[i].id) == NULL)
			rc = record(
			    my, &survey->tracked[i], DD_MARK_DROPPED, err);
	for (size_t i = 0; rc == JRN_OK && i < survey->table_count; i++)
		rc = record_table(my, &survey->tables[i], before, err);
	return registry_finish(my, rc, err);
}

/* A rollback would take back the record of a change, and leave the change. */
static int
check_engines(const struct my_survey *survey, struct jrn_error *err)
{
	for (size_t i = 0; i < survey->table_count; i++) {
		const struct my_surveyed *table = &survey->tables[i];

		if (!table->definition.transactional &&
		    dd_meet_obstacle(table->now.name, table->was == NULL,
			"its storage engine has no transactions",
			"Change it back with ALTER TABLE ... ENGINE = InnoDB.",
			err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static bool
lacks_triggers(const struct my_survey *survey)
{
	for (size_t i = 0; i < survey->table_count; i++)
		if (!survey->tables[i].has_triggers &&
		    survey->tables[i].definition.transactional)
			return true;
	return false;
}

static int
refuse_survivor(const struct my_trigger *trigger, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "trigger %s is still on table \"%s\" after its DROP, as happens in "
	    "MariaDB when the table is renamed at that instant",
	    trigger->name, trigger->table);
	return jrn_hint(err,
	    "Rename the table and rename it back, in one RENAME TABLE.  Then "
	    "run the command again.");
}

/* A name can be used again, but not with the time when it was made. */
static int
check_dropped(const struct my_survey *before, const struct my_survey *after,
    struct jrn_error *err)
{
	for (size_t i = 0; i < after->trigger_count; i++) {
		const struct my_trigger *left = &after->triggers[i];

		for (size_t k = 0; is_stray(left) && k < before->trigger_count;
		     k++) {
			const struct my_trigger *old = &before->triggers[k];

			if (is_stray(old) &&
			    strcmp(old->name, left->name) == 0 &&
			    strcmp(old->created, left->created) == 0)
				return refuse_survivor(left, err);
		}
	}
	return JRN_OK;
}

/* JRN_END if a migration came between the survey and a trigger. */
static int
mend_once(struct my *my, const struct registration *capture, const char *before,
    struct jrn_error *err)
{
	struct my_survey first = {
	    .selections = capture->selections, .choices = capture->choices};
	struct my_survey second = first;
	const struct my_survey *last = &first;
	struct my_outlet outlet = {.my = my};
	int rc;

	if ((rc = my_survey_run(my, &first, err)) == JRN_OK &&
	    (rc = check_engines(&first, err)) == JRN_OK &&
	    (rc = mend_triggers(&outlet, my, &first, err)) == JRN_EDATA &&
	    my_met_a_migration(my))
		rc = JRN_END;
	if (rc == JRN_OK && lacks_triggers(&first) &&
	    (rc = my_survey_run(my, &second, err)) == JRN_OK) {
		last = &second;
		rc = check_dropped(&first, &second, err);
	}
	if (rc == JRN_OK)
		rc = record_survey(my, last, before, err);
	jrn_arena_release(&first.arena);
	jrn_arena_release(&second.arena);
	return rc;
}

int
my_mend(struct db *db, const struct registration *capture, const char *before,
    struct jrn_error *err)
{
	for (int i = 0; i < SURVEYS; i++) {
		const int rc = mend_once(my_of(db), capture, before, err);

		if (rc != JRN_END)
			return rc;
	}
	jrn_fail(err, JRN_EAGAIN,
	    "%s: tables changed their structure while their triggers were made",
	    db->label);
	return jrn_hint(err, "Run the command again.");
}

static int
record_new_triggers(
    struct my *my, const struct dd_tracked *was, struct jrn_error *err)
{
	const struct dd_backlog only = {
	    &(struct dd_pending){.table_id = was->id}, 1};
	struct my_survey survey = {.only = &only};
	struct dd_tracked now = *was;
	int rc = my_survey_run(my, &survey, err);

	if (rc == JRN_OK && survey.table_count == 1) {
		now.made = survey.tables->now.made;
		rc = record(my, &now, 0, err);
	}
	jrn_arena_release(&survey.arena);
	return rc;
}

/* MySQL cannot replace a trigger at once, so another watches meanwhile.  LOCK
 * TABLES would take dd_journal too, and deadlock the application's writers. */
static int
replace_trigger(struct my *my, const struct my_survey *survey,
    const struct my_surveyed *table, enum dd_event event, struct jrn_error *err)
{
	struct my_outlet outlet = {.my = my};
	char watcher[MY_TRIGGER_NAME];

	if (my_is_mariadb(my))
		return create_trigger(
		    &outlet, my, survey, table, event, true, err);
	my_trigger_watch_sql(&outlet.sql, my, table, event, watcher);
	if (my_outlet_send(&outlet, err) < 0 ||
	    create_trigger(&outlet, my, survey, table, event, true, err) < 0)
		return err->code;
	return my_outlet_drop(&outlet, table->now.name, watcher, err);
}

static int
rebuild_table(struct my *my, const struct my_survey *survey,
    const struct my_surveyed *table, struct jrn_error *err)
{
	for (enum dd_event event = 0; event < DD_EVENTS; event++)
		if (replace_trigger(my, survey, table, event, err) < 0)
			return err->code;
	return record_new_triggers(my, table->was, err);
}

int
my_mend_rebuild(struct db *db, struct jrn_error *err)
{
	struct my *my = my_of(db);
	struct my_survey survey = {0};
	int rc = my_survey_run(my, &survey, err);

	for (size_t i = 0; rc == JRN_OK && i < survey.table_count; i++)
		if (my_surveyed_mark(&survey.tables[i]) == 0)
			rc = rebuild_table(my, &survey, &survey.tables[i], err);
	jrn_arena_release(&survey.arena);
	return rc;
}

static int
remove_triggers(struct my *my, struct jrn_error *err)
{
	static const struct dd_backlog none;
	struct my_survey before = {.only = &none}, after = before;
	struct my_outlet outlet = {.my = my};
	int rc;

	if ((rc = my_survey_run(my, &before, err)) == JRN_OK &&
	    (rc = drop_strays(&outlet, &before, err)) == JRN_OK &&
	    (rc = my_survey_run(my, &after, err)) == JRN_OK)
		rc = check_dropped(&before, &after, err);
	jrn_arena_release(&before.arena);
	jrn_arena_release(&after.arena);
	return rc;
}

/* Without TRIGGER they are hidden, and would be left to fail every write. */
int
my_mend_remove(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	struct my *my = my_of(db);
	int rc;

	if ((rc = my_require_triggers(db, err)) == JRN_OK &&
	    (rc = remove_triggers(my, err)) == JRN_OK)
		rc = my_exec(
		    my, "DROP TABLE IF EXISTS dd_journal, jrn_tables", err);
	return rc < 0 ? rc : registry_remove(my, capture_id, err);
}
