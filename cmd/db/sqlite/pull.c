/* Pulls: take what is in dd_journal, and delete it once the journal has it.
 *
 * SQLite has one writer at a time, so ids commit in order, and "up to the last
 * id seen" is exactly what a pull took.  The journal's resume data is that id
 * and its row's time.  The time tells an unconfirmed pull from a source that
 * went back to a backup and has given the same ids to other changes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/system.h"
#include "db/read.h"
#include "db/sqlite/registry.h"

/* A row's time in milliseconds since 1970. */
#define ROW_TIME "CAST(round((at - 2440587.5) * 86400000) AS INTEGER)"
#define ROW_STAMP "id || '@' || " ROW_TIME

/* How often a pull starts again because the structure changed under it. */
enum { MOST_ATTEMPTS = 5 };

struct pull_feed {
	struct feed base;
	struct lite *lite;
	uint64_t capture_id;
	uint64_t journal_id;
	uint64_t pull; /* the last one given to the journal */
	char taken[TAKEN_TEXT];
	bool unconfirmed;
	char txn_id[sizeof "18446744073709551615"];
	int64_t checked_version; /* the schema was in step at this one */
	struct watch watch;
};

/* What one moment of the source has for a pull. */
struct batch {
	int64_t last_id; /* 0 if there is nothing */
	int64_t time_ms;
	struct jrn_catalog today; /* only if there are marks */
	bool in_step;
};

static int
refuse_gap(
    const struct pull_feed *feed, uint64_t source_pull, struct jrn_error *err)
{
	if (source_pull > feed->pull)
		jrn_fail(err, JRN_EGAP,
		    "the journal ends at pull-%" PRIu64
		    ", but \"%s\" has given "
		    "up its changes until pull-%" PRIu64
		    ": the journal is an old copy",
		    feed->pull, feed->lite->path, source_pull);
	else
		jrn_fail(err, JRN_EGAP,
		    "the journal has changes up to pull-%" PRIu64
		    " that \"%s\" "
		    "(at pull-%" PRIu64 ") never had or has lost: the database "
		    "is an old copy",
		    feed->pull, feed->lite->path, source_pull);
	return jrn_hint(err,
	    "Put the current one back. Failing that, run jrn-trigger-pull "
	    "--refresh: the journal goes on from the present with a fresh copy "
	    "of every table.");
}

static int
read_own_registry(const struct pull_feed *feed, struct lite *lite,
    struct registry *registry, struct jrn_error *err)
{
	const int rc = lite_registry_read(lite, registry, err);

	if (rc < 0)
		return rc;
	return registry_check_owner(
	    lite, registry, feed->capture_id, feed->journal_id, err);
}

static bool
is_level(const struct pull_feed *feed, const struct registry *registry)
{
	return registry->pull == feed->pull &&
	    strcmp(registry->taken, feed->taken) == 0;
}

/* Deleting with no WHERE frees whole pages, which keeps the lock short. */
static int
delete_taken(const struct pull_feed *feed, struct jrn_error *err)
{
	const int64_t last_id = strtoll(feed->taken, NULL, 10);
	struct jrn_buf sql = {0};
	int64_t newest;
	int rc = lite_integer(
	    feed->lite, "SELECT max(id) FROM dd_journal", NULL, &newest, err);

	jrn_buf_puts(&sql, "DELETE FROM dd_journal");
	if (newest > last_id)
		jrn_buf_printf(&sql, " WHERE id <= %" PRId64, last_id);
	if (rc == JRN_OK)
		rc = lite_exec_buf(feed->lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
record_pull(const struct pull_feed *feed, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_printf(&sql,
	    "DELETE FROM jrn_conflict;"
	    "UPDATE jrn_capture SET pull = %" PRIu64 ", taken = ",
	    feed->pull);
	lite_literal(&sql, feed->taken);
	rc = lite_exec_buf(feed->lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

/* JRN_END unless dd_journal has the row of that id and time. */
static int
find_row(struct lite *lite, const char *stamp, struct jrn_error *err)
{
	int64_t found;

	if (lite_integer(lite,
		"SELECT 1 FROM dd_journal WHERE id = CAST(?1 AS INTEGER) "
		"AND " ROW_STAMP " = ?1",
		stamp, &found, err) < 0)
		return err->code;
	return found ? JRN_OK : JRN_END;
}

static int
take_stamp(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	jrn_buf_puts(context, lite_text(row, 0));
	return jrn_buf_check(context, err);
}

int
pull_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err)
{
	if (lite_each(lite_of(snapshot->db),
		"SELECT " ROW_STAMP " FROM dd_journal ORDER BY id DESC LIMIT 1",
		NULL, take_stamp, text, err) < 0)
		return err->code;
	return text->len > 0 ? JRN_OK : JRN_END;
}

int
pull_recall(struct feed *base, const struct jrn_pos *cut, const char *witness,
    struct jrn_error *err)
{
	(void)cut;
	return find_row(((struct pull_feed *)base)->lite, witness, err);
}

static int
finish_pull(const struct pull_feed *feed, const struct registry *registry,
    struct jrn_error *err)
{
	int rc;

	if (is_level(feed, registry))
		return JRN_OK;
	if (registry->pull + 1 != feed->pull)
		return refuse_gap(feed, registry->pull, err);
	/* The pull before a refresh may have taken nothing. */
	if (strcmp(registry->taken, feed->taken) == 0)
		return record_pull(feed, err);
	if ((rc = find_row(feed->lite, feed->taken, err)) != JRN_OK)
		return rc < 0 ? rc : refuse_gap(feed, registry->pull, err);
	return (rc = delete_taken(feed, err)) < 0 ? rc : record_pull(feed, err);
}

int
pull_confirm(
    struct feed *base, const struct jrn_pos *release, struct jrn_error *err)
{
	struct pull_feed *feed = (struct pull_feed *)base;
	struct registry registry = {0};
	int rc;

	(void)release;
	if (!feed->unconfirmed)
		return JRN_OK;
	if ((rc = lite_begin_write(feed->lite, err)) == JRN_OK &&
	    (rc = read_own_registry(feed, feed->lite, &registry, err)) ==
		JRN_OK)
		rc = finish_pull(feed, &registry, err);
	registry_release(&registry);
	rc = lite_end_write(feed->lite, rc, err);
	feed->unconfirmed = rc != JRN_OK;
	return rc;
}

int
pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **opened, struct jrn_error *err)
{
	struct pull_feed *feed;
	struct registry registry = {0};
	int rc;

	if (journal->resume_len >= TAKEN_TEXT)
		return jrn_fail(err, JRN_EDAMAGED,
		    "the journal's resume data is not that of a SQLite source");
	if ((feed = malloc(sizeof *feed)) == NULL)
		return jrn_fail_memory(err);
	*feed = (struct pull_feed){.base.ops = &lite_trigger_ops,
	    .lite = lite_of(db),
	    .capture_id = journal->start.capture_id,
	    .journal_id = journal->start.journal_id,
	    .pull = journal->start.pos.high,
	    .checked_version = -1,
	    .watch.fd = -1};
	if (journal->resume_len > 0)
		memcpy(feed->taken, journal->resume, journal->resume_len);
	if (follow)
		watch_open(&feed->watch, feed->lite);
	if ((rc = read_own_registry(feed, feed->lite, &registry, err)) ==
	    JRN_OK) {
		feed->unconfirmed = !is_level(feed, &registry);
		rc = pull_confirm(&feed->base, NULL, err);
	}
	registry_release(&registry);
	if (rc < 0)
		pull_close(&feed->base);
	else
		*opened = &feed->base;
	return rc;
}

static int
take_last_row(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct batch *batch = context;

	(void)err;
	batch->last_id = sqlite3_column_int64(row, 0);
	batch->time_ms = sqlite3_column_int64(row, 1);
	return JRN_OK;
}

static int
check_structure(struct pull_feed *feed, struct lite *lite,
    const struct registry *registry, struct batch *batch, struct jrn_error *err)
{
	int64_t version;
	int64_t defines;
	int rc;

	if ((rc = lite_integer(
		 lite, "PRAGMA schema_version", NULL, &version, err)) < 0 ||
	    (rc = lite_integer(lite,
		 "SELECT 1 FROM dd_journal WHERE " IS_MARK
		 " AND op = 'define' LIMIT 1",
		 NULL, &defines, err)) < 0)
		return rc;
	batch->in_step = true;
	if (version == feed->checked_version && !defines)
		return JRN_OK;
	rc = survey_tables(lite, registry, defines ? &batch->today : NULL,
	    &batch->in_step, err);
	if (rc == JRN_OK && batch->in_step)
		feed->checked_version = version;
	return rc;
}

static int
look(struct pull_feed *feed, struct lite *lite, struct batch *batch,
    struct jrn_error *err)
{
	struct registry registry = {0};
	bool began;
	int rc = lite_begin_read(lite, &began, err);

	jrn_catalog_release(&batch->today);
	*batch = (struct batch){0};
	if (rc == JRN_OK)
		rc = read_own_registry(feed, lite, &registry, err);
	if (rc == JRN_OK && !is_level(feed, &registry))
		rc = refuse_gap(feed, registry.pull, err);
	if (rc == JRN_OK)
		rc = check_structure(feed, lite, &registry, batch, err);
	if (rc == JRN_OK)
		rc = lite_each(lite,
		    "SELECT id, " ROW_TIME
		    " FROM dd_journal ORDER BY id DESC LIMIT 1",
		    NULL, take_last_row, batch, err);
	registry_release(&registry);
	return lite_end_read(lite, began, rc);
}

static int
mend_triggers(const struct pull_feed *feed, struct jrn_error *err)
{
	const struct reconcile how = {0};
	struct registry registry = {0};
	int rc;

	if ((rc = lite_begin_write(feed->lite, err)) == JRN_OK &&
	    (rc = read_own_registry(feed, feed->lite, &registry, err)) ==
		JRN_OK)
		rc = reconcile_run(feed->lite, &registry, &how, err);
	registry_release(&registry);
	return lite_end_write(feed->lite, rc, err);
}

static int
try_again(const struct lite *lite, const char *cause, struct jrn_error *err)
{
	jrn_fail(err, JRN_EAGAIN, "\"%s\" %s", lite->path, cause);
	return jrn_hint(err, "Run the command again.");
}

/* A snapshot cannot be mended: it would not see the mending. */
static int
find_batch(struct pull_feed *feed, struct lite *lite, struct batch *batch,
    struct jrn_error *err)
{
	int moved = 0;

	if (sqlite3_file_control(feed->lite->handle, "main",
		SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK &&
	    moved)
		return try_again(lite, "was moved, removed or replaced", err);
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
		int rc = look(feed, lite, batch, err);

		if (rc < 0 || batch->in_step)
			return rc;
		if (lite != feed->lite)
			break;
		if ((rc = mend_triggers(feed, err)) < 0)
			return rc;
	}
	return try_again(lite, "changed its structure during the pull", err);
}

static struct jrn_txn
end_of_pull(struct pull_feed *feed, int64_t time)
{
	(void)snprintf(
	    feed->txn_id, sizeof feed->txn_id, "%" PRIu64, feed->pull);
	return (struct jrn_txn){.id = feed->txn_id,
	    .user = "",
	    .time = time,
	    .pos = pull_pos(feed->pull, 1),
	    .resume = feed->taken,
	    .resume_len = strlen(feed->taken)};
}

static int
give_batch(struct pull_feed *feed, struct lite *lite, const struct batch *batch,
    struct sink *sink, struct jrn_error *err)
{
	struct jrn_txn end;
	struct jrn_txn begin;
	int rc;

	(void)snprintf(feed->taken, sizeof feed->taken, "%" PRId64 "@%" PRId64,
	    batch->last_id, batch->time_ms);
	begin = end = end_of_pull(feed, batch->time_ms * 1000);
	begin.pos.low = 0;
	if ((rc = sink_begin(sink, &begin, err)) < 0 ||
	    (rc = replay_rows(lite, sink, &batch->today, batch->last_id, err)) <
		0)
		return rc;
	return sink_commit(sink, &end, false, err);
}

/* A refresh uses up a pull's number even with no change before it, so that no
 * journal can be taken for current without it. */
int
pull_drain(struct feed *base, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err)
{
	struct pull_feed *feed = (struct pull_feed *)base;
	struct lite *lite = upto != NULL ? lite_of(upto->db) : feed->lite;
	const int64_t now = clock_now();
	struct batch batch = {0};
	int rc = find_batch(feed, lite, &batch, err);

	if (rc == JRN_OK && (batch.last_id > 0 || upto != NULL)) {
		feed->pull++;
		feed->unconfirmed = true;
	}
	if (rc == JRN_OK && batch.last_id > 0)
		rc = give_batch(feed, lite, &batch, sink, err);
	jrn_catalog_release(&batch.today);
	*reached = end_of_pull(feed, now);
	return rc < 0 ? rc : JRN_END;
}

int
pull_wait(struct feed *base, int timeout_ms, struct jrn_error *err)
{
	struct pull_feed *feed = (struct pull_feed *)base;

	(void)err;
	watch_wait(&feed->watch, timeout_ms);
	return JRN_OK;
}

void
pull_close(struct feed *base)
{
	struct pull_feed *feed = (struct pull_feed *)base;

	watch_close(&feed->watch);
	free(feed);
}
