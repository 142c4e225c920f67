/* A snapshot's place in the log.
 *
 * The snapshot is taken between two marks.  If the change tables turn out to
 * have nothing between those, it holds exactly what comes before the second.
 * To bring that about, a second connection holds a shared lock on each table
 * from before the first mark until it commits the second.  Getting the locks
 * also waits out any commit that the log has and snapshots do not yet see.
 *
 * The locks last for a few round trips: not while the capture job catches up,
 * nor while rows are read. */
#include "cli/message.h"
#include "cli/system.h"
#include "db/mssql/log.h"

enum { PATIENCE_MS = 120000, PAUSE_MS = 100 };

/* Writers queue behind a lock that is waited for.  The wait ends long before
 * the server looks for deadlocks, and if it does find one, we lose. */
#define YIELD                                                                  \
	"SET LOCK_TIMEOUT 100; SET XACT_ABORT ON; SET DEADLOCK_PRIORITY LOW; "

/* A capture, and the tables that may be in its journal. */
struct watch {
	struct cdc_source source;
	struct jrn_catalog tables;
};

/* A journal keeps a table that is renamed out of its selection. */
static bool
is_watched(const struct cdc_source *source, const struct jrn_table *table)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(&source->instances, table->id, &count);

	return count > 0 &&
	    (selections_have(source->capture.selections, table) ||
		cdc_instance_is_ours(&own[0]) ||
		cdc_instance_is_ours(&own[count - 1]));
}

static int
watch_open(struct watch *watch, uint64_t capture_id, struct jrn_error *err)
{
	struct jrn_catalog *tables = &watch->tables;

	if (cdc_source_open(&watch->source, capture_id, err) < 0 ||
	    cdc_check_kept(&watch->source, NULL, err) < 0 ||
	    ms_definitions(watch->source.ms, tables, err) < 0)
		return err->code;
	for (size_t i = tables->count; i-- > 0;)
		if (!is_watched(&watch->source, tables->tables[i]))
			jrn_catalog_remove(tables, tables->tables[i]->id);
	return JRN_OK;
}

static void
watch_close(struct watch *watch)
{
	jrn_catalog_release(&watch->tables);
	cdc_source_close(&watch->source);
}

/* Whether the tables have a change or a statement with after < LSN <= upto. */
static int
has_moved(const struct watch *watch, const struct jrn_pos *after,
    const struct jrn_pos *upto, bool *moved, struct jrn_error *err)
{
	const struct cdc_instances *instances = &watch->source.instances;
	struct ms *ms = watch->source.ms;
	int rc = cdc_has_statements(ms, after, upto, moved, err);

	for (size_t i = 0; rc == JRN_OK && !*moved && i < instances->count; i++)
		if (jrn_catalog_find(
			&watch->tables, instances->at[i].table_id) != NULL)
			rc = cdc_has_changes(
			    ms, &instances->at[i], after, upto, moved, err);
	return rc;
}

int
cdc_is_quiet(struct db *db, uint64_t capture_id, const struct jrn_pos *from,
    const struct jrn_pos *upto, bool *quiet, struct jrn_error *err)
{
	struct watch watch = {.source.ms = ms_of(db)};
	bool moved = true;
	int rc = watch_open(&watch, capture_id, err);

	if (rc == JRN_OK)
		rc = has_moved(&watch, from, upto, &moved, err);
	for (size_t i = 0; i < watch.tables.count; i++)
		moved |= cdc_instance_at(&watch.source.instances,
			     watch.tables.tables[i], from) == NULL;
	*quiet = !moved;
	watch_close(&watch);
	return rc;
}

struct tie {
	struct ms *ms;
	struct watch watch; /* by the connection that locks */
	const struct jrn_checkpoint *journal;
	size_t *order; /* of the locks, as places in watch.tables */
	size_t locked;
	uint64_t tokens[2];
	struct jrn_pos floor;
};

static int
count_lock(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct tie *tie = context;

	(void)row;
	(void)err;
	tie->locked++;
	return JRN_OK;
}

/* A writer that holds one table may be waiting for another that we hold, so the
 * table that could not be locked comes first next time. */
static int
lock_tables(struct tie *tie, struct jrn_error *err)
{
	const struct jrn_catalog *tables = &tie->watch.tables;
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, YIELD "BEGIN TRANSACTION");
	for (size_t i = 0; i < tables->count; i++) {
		const struct jrn_table *table = tables->tables[tie->order[i]];

		jrn_buf_puts(&sql,
		    "; SELECT COUNT(*) FROM (SELECT TOP (1) 1 AS one FROM ");
		ms_table(&sql, table->schema, table->name);
		jrn_buf_puts(&sql, " WITH (TABLOCK, HOLDLOCK)) AS t");
	}
	jrn_buf_puts(&sql, "; " MS_BE_PATIENT);
	tie->locked = 0;
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = ms_run(tie->watch.source.ms,
		    &(struct ms_request){.sql = sql.data}, count_lock, tie,
		    err);
	jrn_buf_release(&sql);
	for (size_t i = tie->locked; i > 0 && i < tables->count; i--) {
		const size_t earlier = tie->order[i - 1];

		tie->order[i - 1] = tie->order[i];
		tie->order[i] = earlier;
	}
	return rc;
}

/* Reading the registration fixes the snapshot's moment. */
static int
begin_between_marks(struct tie *tie, struct jrn_error *err)
{
	struct cdc_source *source = &tie->watch.source;
	struct registration found;

	if (cdc_mark_write(tie->ms, &tie->tokens[0], err) < 0 ||
	    ms_snapshot_begin(tie->ms, err) < 0 ||
	    ms_registry_require(
		tie->ms, tie->journal, false, &found, &source->arena, err) < 0)
		return err->code;
	return cdc_mark_write(source->ms, &tie->tokens[1], err);
}

/* JRN_END if the snapshot's place is not known. */
static int
try_once(struct tie *tie, struct jrn_pos *place, struct jrn_error *err)
{
	struct ms *locker = tie->watch.source.ms;
	struct cdc_commit first, second;
	bool moved;
	int rc = cdc_high_water(locker, &tie->floor, err);

	if (rc == JRN_OK && (rc = lock_tables(tie, err)) == JRN_EAGAIN &&
	    locker->failure != 0) {
		(void)ms_finish(locker, rc, err);
		return ms_exec(locker, MS_BE_PATIENT, err) < 0 ? err->code
							       : JRN_END;
	}
	if (rc == JRN_OK)
		rc = begin_between_marks(tie, err);
	if (ms_finish(locker, rc, err) < 0 ||
	    cdc_mark_await(locker, tie->tokens[1], &tie->floor, &second, err) <
		0 ||
	    cdc_mark_await(locker, tie->tokens[0], &tie->floor, &first, err) <
		0 ||
	    has_moved(&tie->watch, &first.pos, &second.pos, &moved, err) < 0)
		return err->code;
	*place = second.pos;
	if (!moved)
		return JRN_OK;
	return ms_snapshot_end(tie->ms, JRN_END, err);
}

static int
find_place(struct tie *tie, struct jrn_pos *place, struct jrn_error *err)
{
	const int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	const size_t count = tie->watch.tables.count;
	struct cdc_source *source = &tie->watch.source;
	int rc;

	tie->order = jrn_arena_array(&source->arena, count + 1, sizeof(size_t));
	if (tie->order == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		tie->order[i] = i;
	while ((rc = try_once(tie, place, err)) == JRN_END) {
		message_detail("waiting for a moment between transactions");
		clock_sleep_ms(PAUSE_MS);
		if (stop_requested())
			return stop_error(err);
		if (clock_steady_ms() < deadline)
			continue;
		jrn_fail(err, JRN_EAGAIN,
		    "the tables of %s were never all free of writers, as a "
		    "snapshot in step with the log needs for a moment",
		    tie->ms->db.label);
		return jrn_hint(err,
		    "Try again when no long transaction is writing to them.");
	}
	return rc;
}

int
cdc_tie(struct ms *ms, const struct jrn_header *journal, struct jrn_cut *cut,
    struct jrn_error *err)
{
	struct tie tie = {.ms = ms, .journal = &journal->start};
	struct cdc_source *source = &tie.watch.source;
	int rc = ms_open(&source->ms, ms, err);

	if (rc < 0)
		return rc;
	if ((rc = watch_open(&tie.watch, journal->start.capture_id, err)) ==
	    JRN_OK)
		rc = find_place(&tie, &cut->pos, err);
	if (rc == JRN_OK && cdc_is_before(&cut->pos, &journal->start.pos))
		rc = cdc_fail_restored(source, &journal->start.pos, err);
	watch_close(&tie.watch);
	ms_close(source->ms);
	return rc;
}
