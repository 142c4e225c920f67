/* A snapshot's place in the log.
 *
 * A snapshot holds rows, but not structure.  So the definitions at its cut are
 * the journal's, taken through the statements since, and a table is read only
 * if no statement has named it after the cut. */
#include <stdlib.h>

#include "cli/system.h"
#include "db/mysql/log.h"
#include "db/mysql/log_tie.h"

enum { PATIENCE_MS = 30000, PAUSE_MS = 10 };

static int
refuse_moved(const struct log_tie *tie, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "the journal ends at %s, which is not in the log of %s",
	    tie->journal.text, tie->source.my->db.label);
	return jrn_hint(err, "Run jrn-capture first.");
}

/* MariaDB's log has a transaction a moment before snapshots do. */
static int
await_snapshot(struct log_tie *tie, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	struct log_source *source = &tie->source;
	int rc;

	do {
		rc = my_is_mariadb(source->my)
		    ? log_told_snapshot(source, &tie->cut, err)
		    : log_probe_snapshot(source, &tie->cut, err);
		if (rc < 0 ||
		    (rc == JRN_OK &&
			jrn_pos_compare(&tie->cut, &tie->journal) >= 0))
			return rc;
		if (my_exec(source->my, "ROLLBACK", err) < 0)
			return err->code;
		clock_sleep_ms(PAUSE_MS);
	} while (clock_steady_ms() < deadline);
	return jrn_fail(err, JRN_EAGAIN,
	    "%s is still committing what its log already has",
	    source->my->db.label);
}

int
log_tie_open(struct my *my, const struct jrn_header *journal,
    struct jrn_cut *cut, struct jrn_error *err)
{
	struct log_tie *tie = my->tie = calloc(1, sizeof *tie);
	struct log_source *source;
	struct jrn_pos end;

	if (tie == NULL)
		return jrn_fail_memory(err);
	source = &tie->source;
	source->my = my;
	tie->journal = journal->start.pos;
	if (registry_require(my, &journal->start, false, &source->capture,
		&source->arena, err) < 0 ||
	    log_source_open(source, err) < 0)
		return err->code;
	if (!log_take_era(source, &journal->start))
		return refuse_moved(tie, err);
	if (log_end(source, &end, err) < 0)
		return err->code;
	if (jrn_pos_compare(&end, &tie->journal) < 0)
		return refuse_moved(tie, err);
	if (await_snapshot(tie, err) < 0)
		return err->code;
	cut->pos = tie->since.at = tie->cut;
	return JRN_OK;
}

void
log_tie_close(struct my *my)
{
	if (my->tie == NULL)
		return;
	log_watch_release(&my->tie->since);
	log_source_close(&my->tie->source);
	free(my->tie);
	my->tie = NULL;
}

/* Only InnoDB is trusted to have snapshots. */
static int
check_fate(
    struct log_tie *tie, const struct jrn_table *table, struct jrn_error *err)
{
	struct log_fate fate;

	if (log_watch_on(&tie->source, &tie->since, NULL, err) < 0 ||
	    log_watch_fate(&tie->source, &tie->since, table, &fate, err) < 0)
		return err->code;
	return fate.is_redefined || fate.is_emptied ||
		(fate.is_written && table_note(table, MY_NOTE_ENGINE) != NULL)
	    ? JRN_END
	    : JRN_OK;
}

static int
refuse_written(const struct jrn_table *table, struct jrn_error *err)
{
	jrn_fail(err, JRN_EAGAIN,
	    "table %s was written to while it was read, and %s has no "
	    "snapshots",
	    table->name, table_note(table, MY_NOTE_ENGINE));
	return jrn_hint(err,
	    "Try again, change it with ALTER TABLE ... ENGINE=InnoDB, or leave "
	    "it out with -X.");
}

int
log_tie_check(
    struct my *my, const struct jrn_table *table, struct jrn_error *err)
{
	const int rc = my_touch_table(my, table->name, err);

	if (rc < 0)
		return my->failure == ER_NO_SUCH_TABLE ? JRN_END : rc;
	return check_fate(my->tie, table, err);
}

int
log_tie_confirm(
    struct my *my, const struct jrn_table *table, struct jrn_error *err)
{
	const int rc = table_note(table, MY_NOTE_ENGINE) != NULL
	    ? check_fate(my->tie, table, err)
	    : JRN_OK;

	return rc == JRN_END ? refuse_written(table, err) : rc;
}

int
log_tie_tables(struct log_tie *tie, const struct jrn_catalog *known,
    struct jrn_catalog *tables, struct jrn_error *err)
{
	struct log_watch backlog = {.at = tie->journal};
	struct log_follower follower = {0};
	int rc = log_copy_tables(known, tables, err);

	log_follower_begin(&follower, &tie->source, NULL, tables);
	if (rc == JRN_OK &&
	    (rc = log_watch_on(&tie->source, &backlog, &tie->cut, err)) ==
		JRN_EGAP)
		rc = refuse_moved(tie, err);
	if (rc == JRN_OK &&
	    (rc = log_follow(&follower, &backlog.events, err)) == JRN_OK &&
	    (rc = log_define_missing(&follower, &tie->cut, 0, err)) == JRN_OK)
		rc = log_define_stale(&follower, &tie->since, err);
	log_follower_release(&follower);
	log_watch_release(&backlog);
	return rc < 0 ? rc : log_clear_marks(tables, err);
}
