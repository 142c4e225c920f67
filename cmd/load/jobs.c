/* Each job is a thread with a connection to either side, and takes one part
 * after another.  A chunk commits with the table's state, which tells of every
 * part, so commits take turns; and after a failure none follows, since the
 * state in memory may then be ahead of the target's.
 *
 * The first job reads in the load's own snapshot, and the others join that.
 * Where an engine has no way to, they open later ones, and the table is then as
 * one whose load was resumed. */
#include <pthread.h>

#include "cli/progress.h"
#include "load/jobs.h"
#include "load/key.h"

struct crew {
	struct receiver *leader;
	const struct sender *sender;
	const struct jrn_table *table;
	bool resumable;

	pthread_mutex_t lock; /* of the rest, and of the leader's task */
	struct parts *parts;
	size_t next_part;
	int rc;
	struct jrn_error error;
};

struct job {
	struct crew *crew;
	struct db *source; /* NULL in the first, which borrows the snapshot */
	struct snapshot *snapshot;
	struct task task; /* only for its connection and its model */
	struct receiver receiver;
	size_t part;
	struct chunk chunk;
	struct jrn_entry entry; /* the row at hand */
};

static void
note_failure(struct crew *crew, int rc, const struct jrn_error *err)
{
	if (crew->rc != JRN_OK || rc == JRN_OK)
		return;
	crew->rc = rc;
	crew->error = *err;
}

/* With no row, the part is done. */
static int
commit_locked(
    struct job *job, const struct jrn_value *row, struct jrn_error *err)
{
	struct crew *crew = job->crew;
	struct part *part = &crew->parts->at[job->part];

	jrn_buf_reset(&part->after);
	if (row != NULL)
		key_encode(&part->after, crew->table, row);
	crew->parts->is_done[job->part] = row == NULL;
	return receiver_commit_parts(crew->leader, &job->receiver,
	    crew->resumable ? crew->parts : NULL, err);
}

static int
commit_chunk(
    struct job *job, const struct jrn_value *row, struct jrn_error *err)
{
	struct crew *crew = job->crew;
	int rc = receiver_flush(&job->receiver, err);

	progress_add(job->receiver.rows);
	(void)pthread_mutex_lock(&crew->lock);
	if (rc == JRN_OK && crew->rc != JRN_OK)
		rc = jrn_fail(err, JRN_EAGAIN, "another job has failed");
	if (rc == JRN_OK)
		rc = commit_locked(job, row, err);
	note_failure(crew, rc, err);
	(void)pthread_mutex_unlock(&crew->lock);
	return rc < 0 ? rc : task_begin(&job->task, err);
}

static int
take_row(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct job *job = context;
	int rc;

	job->entry.row = row;
	if ((rc = receiver_take(&job->receiver, &job->entry, err)) == JRN_OK)
		rc = chunk_add(&job->chunk, job->entry.table, row, err);
	return rc == JRN_END ? commit_chunk(job, row, err) : rc;
}

static bool
decode_bound(const struct jrn_buf *text, const struct jrn_table *table,
    const struct jrn_value **bound, struct jrn_arena *arena)
{
	*bound = text->len > 0 ? key_decode(text->data, table, arena) : NULL;
	return text->len == 0 || *bound != NULL;
}

static int
load_part(struct job *job, struct jrn_error *err)
{
	const struct part *part = &job->crew->parts->at[job->part];
	struct scan scan = {
	    .table = job->crew->table, .ordered = true, .entry = &job->entry};
	struct jrn_arena arena = {0};
	int rc = JRN_OK;

	job->entry = (struct jrn_entry){.type = JRN_PT, .table = scan.table};
	if (!decode_bound(&part->after, scan.table, &scan.after, &arena) ||
	    !decode_bound(&part->upto, scan.table, &scan.upto, &arena))
		rc = jrn_fail(err, JRN_EDAMAGED,
		    "cannot read where the load of %s stopped",
		    scan.table->name);
	if (rc == JRN_OK)
		rc = job->snapshot->db->engine->read->scan(
		    job->snapshot, &scan, take_row, job, err);
	jrn_arena_release(&arena);
	return rc == JRN_OK ? commit_chunk(job, NULL, err) : rc;
}

/* Reports how the last step went, and takes a part unless all is over. */
static bool
take_part(struct job *job, int rc, const struct jrn_error *err)
{
	struct crew *crew = job->crew;
	bool has_work;

	(void)pthread_mutex_lock(&crew->lock);
	note_failure(crew, rc, err);
	job->part = crew->next_part++;
	has_work = crew->rc == JRN_OK && job->part < crew->parts->count;
	(void)pthread_mutex_unlock(&crew->lock);
	return has_work;
}

static void *
run_job(void *context)
{
	struct job *job = context;
	struct jrn_error err = {0};
	int rc = JRN_OK;

	while (take_part(job, rc, &err))
		rc = load_part(job, &err);
	return NULL;
}

/* JRN_END if the table has changed since the load's snapshot. */
static int
open_source(struct job *job, struct jrn_error *err)
{
	struct crew *crew = job->crew;
	const struct sender *sender = crew->sender;
	const struct read_ops *read = sender->db->engine->read;
	struct snapshot *snapshot;
	int rc;

	if (db_connect(&job->source, sender->model->source, DB_SOURCE, err) < 0)
		return err->code;
	rc = read->join != NULL
	    ? read->join(job->source, sender->snapshot, &snapshot, err)
	    : read->open(job->source, &sender->header, &snapshot, err);
	if (rc < 0)
		return rc;
	job->snapshot = snapshot;
	if (read->join != NULL)
		return JRN_OK;
	rc = sender_finds_same(sender, job->source, crew->table, err);
	return rc == JRN_OK ? receiver_spread(crew->leader, &snapshot->cut, err)
			    : rc;
}

static int
open_job(
    struct job *job, struct crew *crew, bool is_first, struct jrn_error *err)
{
	const struct model *model = crew->sender->model;
	struct db *target;
	int rc;

	job->crew = crew;
	if (is_first)
		job->snapshot = crew->sender->snapshot;
	else if ((rc = open_source(job, err)) != JRN_OK)
		return rc;
	if (db_connect(&target, model->target, DB_TARGET, err) < 0)
		return err->code;
	job->task =
	    (struct task){.db = target, .model = model, .has_tables = true};
	if (receiver_assist(&job->receiver, crew->leader, &job->task, err) < 0)
		return err->code;
	return task_begin(&job->task, err);
}

static void
close_job(struct job *job)
{
	struct jrn_error ignored;

	if (job->task.db != NULL)
		(void)job->task.db->engine->write->rollback(
		    job->task.db, &ignored);
	receiver_close(&job->receiver);
	db_close(job->task.db);
	if (job->source != NULL && job->snapshot != NULL)
		job->source->engine->read->close(job->snapshot);
	db_close(job->source);
}

/* A thread that cannot be started leaves its share to the others. */
static void
run_jobs(struct job *jobs, size_t count)
{
	pthread_t threads[MOST_JOBS];
	size_t started = 1;

	while (started < count &&
	    pthread_create(&threads[started], NULL, run_job, &jobs[started]) ==
		0)
		started++;
	(void)run_job(jobs);
	while (started > 1)
		(void)pthread_join(threads[--started], NULL);
}

static size_t
count_jobs(const struct crew *crew)
{
	const size_t jobs = sender_can_share(crew->sender, crew->resumable)
	    ? crew->sender->jobs
	    : 1;

	return jobs < crew->parts->count ? jobs : crew->parts->count;
}

static int
load_parts(struct crew *crew, struct jrn_error *err)
{
	const size_t count = count_jobs(crew);
	struct jrn_arena arena = {0};
	struct job *jobs = jrn_arena_array(&arena, count, sizeof *jobs);
	int rc = JRN_OK;

	if (jobs == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; rc == JRN_OK && i < count; i++)
		rc = open_job(&jobs[i], crew, i == 0, err);
	if (rc == JRN_OK && count > 0) {
		run_jobs(jobs, count);
		rc = crew->rc;
		*err = crew->error;
	}
	for (size_t i = 0; i < count; i++)
		close_job(&jobs[i]);
	jrn_arena_release(&arena);
	return rc;
}

int
jobs_load(void *receiver, const struct sender *sender,
    const struct jrn_entry *begin, struct parts *parts, struct jrn_error *err)
{
	const struct jrn_entry end = {.type = JRN_LE, .table = begin->table};
	struct crew crew = {.leader = receiver,
	    .sender = sender,
	    .table = begin->table,
	    .lock = PTHREAD_MUTEX_INITIALIZER,
	    .parts = parts};
	int rc;

	if (receiver_take(receiver, begin, err) < 0)
		return err->code;
	crew.resumable = (begin->flags & JRN_RESUMABLE) != 0 &&
	    mapping_is_resumable(&crew.leader->mapping);
	if (receiver_commit_parts(
		receiver, NULL, crew.resumable ? parts : NULL, err) < 0)
		return err->code;
	if ((rc = load_parts(&crew, err)) != JRN_OK)
		return rc;
	if (task_begin(crew.leader->task, err) < 0)
		return err->code;
	return receiver_take(receiver, &end, err);
}
