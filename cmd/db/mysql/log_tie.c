/* A snapshot's place in the log.
 *
 * A snapshot holds rows, but not structure.  So the definitions at its cut are
 * the journal's, taken through the statements since, and a table is read only
 * if no statement has named it after the cut. */
#include <stdlib.h>

#include "cli/system.h"
#include "db/mysql/log.h"
#include "db/mysql/log_tie.h"

static int
read_told_cut(struct log_tie *tie, struct jrn_error *err)
{
	uint64_t file = 0, offset = 0;
	MYSQL_RES *result;
	MYSQL_ROW row;

	if (my_exec(tie->source.my,
		"START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
		err) < 0 ||
	    my_query(tie->source.my, "SHOW STATUS LIKE 'binlog\\_snapshot\\_%'",
		NULL, 0, &result, err) < 0)
		return err->code;
	while ((row = mysql_fetch_row(result)) != NULL)
		if (strstr(row[0], "_file") != NULL)
			file = binlog_file_number(row[1], strlen(row[1]));
		else if (strstr(row[0], "_position") != NULL)
			offset = strtoull(row[1], NULL, 10);
	mysql_free_result(result);
	tie->cut = log_pos(&tie->source, file, offset);
	return file != 0 && offset != 0
	    ? JRN_OK
	    : jrn_fail(err, JRN_EUSAGE, "%s tells no position for a snapshot",
		  tie->source.my->db.label);
}

static int
refuse_moved(const struct log_tie *tie, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "the journal ends at %s, which is not in the log of %s",
	    tie->journal.text, tie->source.my->db.label);
	return jrn_hint(err, "Run jrn-capture first.");
}

static int
tie_up(struct log_tie *tie, const struct jrn_header *journal,
    struct jrn_error *err)
{
	struct log_source *source = &tie->source;

	tie->journal = journal->start.pos;
	if (registry_require(source->my, &journal->start, false,
		&source->capture, &source->arena, err) < 0 ||
	    log_source_open(source, err) < 0)
		return err->code;
	if (!log_take_era(source, &journal->start))
		return refuse_moved(tie, err);
	if ((my_is_mariadb(source->my)
		    ? read_told_cut(tie, err)
		    : log_probe_snapshot(source, &tie->cut, err)) < 0)
		return err->code;
	tie->since.at = tie->cut;
	return JRN_OK;
}

/* The log has a transaction a moment before snapshots do. */
int
log_tie_open(struct my *my, const struct jrn_header *journal,
    struct jrn_cut *cut, struct jrn_error *err)
{
	enum { TRIES = 200, PAUSE_MS = 50 };

	for (int tries = 0; tries < TRIES; tries++) {
		log_tie_close(my);
		if ((my->tie = calloc(1, sizeof *my->tie)) == NULL)
			return jrn_fail_memory(err);
		my->tie->source.my = my;
		if (tie_up(my->tie, journal, err) < 0)
			return err->code;
		cut->pos = my->tie->cut;
		if (jrn_pos_compare(&cut->pos, &journal->start.pos) >= 0)
			return JRN_OK;
		if (my_exec(my, "ROLLBACK", err) < 0)
			return err->code;
		clock_sleep_ms(PAUSE_MS);
	}
	return refuse_moved(my->tie, err);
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
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT 1 FROM ");
	my_name(&sql, table->name);
	jrn_buf_puts(&sql, " LIMIT 0");
	rc = my_exec_buf(my, &sql, err);
	jrn_buf_release(&sql);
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
