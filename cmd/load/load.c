/* Joining the two halves of a load, directly or through a pipe. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "apply/accept.h"
#include "cli/message.h"
#include "cli/system.h"
#include "db/sql.h"
#include "format/report.h"
#include "format/value.h"
#include "load/jobs.h"
#include "load/load.h"
#include "task/local.h"

static int
report_load(const struct options *options, const struct receiver *receiver,
    struct jrn_error *err)
{
	struct jrn_buf checkpoint = {0};
	struct report report = {0};

	message_note("loaded %s into %s",
	    counted(receiver->total_rows, "row").text,
	    counted(receiver->total_tables, "table").text);
	if (!options->json)
		return JRN_OK;
	task_checkpoint_text(&receiver->task->state, &checkpoint);
	report_open(&report, NULL, '{');
	report_count(&report, "tables", receiver->total_tables);
	report_count(&report, "rows", receiver->total_rows);
	report_count(&report, "sequence", receiver->base.seq);
	report_text(&report, "checkpoint",
	    receiver->base.journal_id != 0 ? checkpoint.data : NULL);
	report_close(&report, '}');
	report.text.failed |= checkpoint.failed;
	jrn_buf_release(&checkpoint);
	return report_print(&report, err);
}

static size_t
default_jobs(void)
{
	enum { MOST_BY_DEFAULT = 4 };
	const long cores = sysconf(_SC_NPROCESSORS_ONLN);

	if (cores < 1)
		return 1;
	return cores < MOST_BY_DEFAULT ? (size_t)cores : MOST_BY_DEFAULT;
}

/* What to load straight from the source. */
struct order {
	const char *selections;
	size_t jobs;
	uint64_t recovery_id;
};

static int
load_directly(struct task *task, const struct order *order,
    struct receiver *receiver, struct jrn_error *err)
{
	const bool divides = task->model->target_state &&
	    !task->db->engine->dialect->has_one_writer;
	const struct outlet outlet = {receiver, receiver_wants, receiver_take,
	    .divide = divides ? jobs_load : NULL};
	struct jrn_error later;
	struct sender sender;
	int rc = sender_open(&sender, task->model, order->selections, err);

	sender.jobs = order->jobs;
	if (rc == JRN_OK)
		rc = db_refuse_same(
		    sender.db, task->model->source, task->db, err);
	if (rc == JRN_OK)
		rc = accept_sections(task, err);
	if (rc == JRN_OK)
		rc = receiver_open(
		    receiver, task, &sender.header, &sender.tables, err);
	receiver->recovery_id = order->recovery_id;
	if (rc == JRN_OK)
		rc = task_register(task, err);
	else if (task->folder != NULL)
		(void)local_supersede(task->folder, &task->state, &later);
	if (rc == JRN_OK)
		rc = sender_run(&sender, &outlet, err);
	sender_close(&sender);
	receiver_close(receiver);
	return rc < 0 ? rc : task_write_local(task, err);
}

int
load_for_recovery(
    struct task *task, const struct recovery *recovery, struct jrn_error *err)
{
	struct receiver receiver = {0};
	struct jrn_buf selections = {0};
	int rc;

	/* Reading the task again frees the recovery. */
	text_set(&selections,
	    recovery->selection.len > 0
		? recovery->selection.data
		: jrn_buf_text(&task->state.selections));
	if ((rc = jrn_buf_check(&selections, err)) == JRN_OK)
		rc = load_directly(task,
		    &(struct order){
			selections.data, default_jobs(), recovery->id},
		    &receiver, err);
	if (rc == JRN_OK)
		message_note("reloaded %s into %s",
		    counted(receiver.total_rows, "row").text,
		    counted(receiver.total_tables, "table").text);
	jrn_buf_release(&selections);
	return rc;
}

static int
read_stream(
    struct jrn_reader *reader, struct receiver *receiver, struct jrn_error *err)
{
	struct jrn_entry entry;
	int rc;

	while ((rc = jrn_reader_next(reader, &entry, err)) == JRN_OK) {
		if (entry.type == JRN_LC && stop_requested())
			return stop_error(err);
		if (receiver_take(receiver, &entry, err) < 0)
			return err->code;
	}
	return rc < 0 ? rc : JRN_OK;
}

static int
load_stream(struct task *task, struct jrn_reader *reader,
    struct receiver *receiver, struct jrn_error *err)
{
	int rc;

	if (!selection_is_everything(&task->model->selection))
		message_warn("a load brings its own tables: give -T and -X to "
			     "jrn-load");
	rc = receiver_open(receiver, task, jrn_reader_header(reader),
	    jrn_reader_catalog(reader), err);
	if (rc == JRN_OK)
		rc = read_stream(reader, receiver, err);
	receiver_close(receiver);
	return rc < 0 ? rc : task_write_local(task, err);
}

/* Loads the order from the source, or with none from the reader. */
static int
load_target(const struct options *options, struct jrn_reader *reader,
    const struct order *order, struct jrn_error *err)
{
	struct receiver receiver = {0};
	struct task task = {0};
	struct db *db = NULL;
	int rc = db_connect(&db, options->model.target, DB_TARGET, err);

	if (rc == JRN_OK)
		rc = task_open(&task, db, &options->model, err);
	if (rc == JRN_OK)
		rc = task_lock(&task, LOCK_LOAD, err);
	if (rc == JRN_OK && order == NULL)
		rc = load_stream(&task, reader, &receiver, err);
	else if (rc == JRN_OK)
		rc = load_directly(&task, order, &receiver, err);
	if (rc == JRN_OK)
		rc = report_load(options, &receiver, err);
	task_close(&task);
	db_close(db);
	return rc;
}

int
load_from_stream(const struct options *options, struct jrn_reader *reader,
    struct jrn_error *err)
{
	return load_target(options, reader, NULL, err);
}

/* A pipe, and where the load before it was interrupted. */
struct pipe {
	struct jrn_writer *writer;
	uint64_t first_table;
	const char *after;
	uint64_t rows;
};

static bool
pipe_wants(void *context, const struct jrn_table *table, const char **after)
{
	const struct pipe *pipe = context;

	*after = table->id == pipe->first_table ? pipe->after : "";
	return table->id >= pipe->first_table;
}

static int
pipe_take(void *context, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct pipe *pipe = context;

	pipe->rows += entry->type == JRN_PT;
	if (jrn_writer_add(pipe->writer, entry, err) < 0)
		return err->code;
	return entry->type == JRN_PT ? JRN_OK
				     : jrn_writer_sync(pipe->writer, err);
}

/* See task_checkpoint_text(). */
static int
read_from(const struct options *options, const struct sender *sender,
    struct jrn_buf *resume, struct pipe *pipe, struct jrn_error *err)
{
	struct jrn_checkpoint checkpoint;
	char *end;

	if (jrn_checkpoint_parse(options->from, &checkpoint, resume, err) < 0)
		return err->code;
	if (checkpoint.journal_id != sender->header.start.journal_id) {
		jrn_fail(err, JRN_EUSAGE,
		    "the checkpoint is of a load from another journal");
		return jrn_hint(err, "Check -j, or leave --from out.");
	}
	pipe->first_table = strtoull(jrn_buf_text(resume), &end, 10);
	pipe->after = *end == ':' ? end + 1 : "";
	if (resume->len == 0) {
		message_warn("that checkpoint's load is complete");
		pipe->first_table = UINT64_MAX;
	}
	return JRN_OK;
}

static int
write_pipe(const struct options *options, struct sender *sender,
    struct pipe *pipe, struct jrn_error *err)
{
	const struct outlet outlet = {
	    pipe, pipe_wants, pipe_take, .begins_once = true};
	struct jrn_header header = sender->header;

	for (size_t i = sender->tables.count; i-- > 0;)
		if (sender->tables.tables[i]->id < pipe->first_table)
			jrn_catalog_remove(
			    &sender->tables, sender->tables.tables[i]->id);
	/* With only the rest of the tables, it must not pass for all of them.
	 */
	if (options->from != NULL)
		header.selection = "";
	if (jrn_writer_open_stream(&pipe->writer, STDOUT_FILENO, &header,
		&sender->tables, &options->model.writer, err) < 0 ||
	    sender_run(sender, &outlet, err) < 0 ||
	    jrn_writer_finish(pipe->writer, err) < 0)
		return err->code;
	message_note("sent %s", counted(pipe->rows, "row").text);
	return JRN_OK;
}

static int
load_pipe(const struct options *options, const char *selections,
    struct jrn_error *err)
{
	struct pipe pipe = {.after = ""};
	struct jrn_buf resume = {0};
	struct sender sender;
	int rc;

	if (isatty(STDOUT_FILENO) || options->json) {
		jrn_fail(err, JRN_EUSAGE,
		    "with no target, the load is a binary stream");
		return jrn_hint(err,
		    "Name a target with -t, or pipe it into jrn-apply or "
		    "jrn-dump.");
	}
	rc = sender_open(&sender, &options->model, selections, err);
	if (rc == JRN_OK && options->from != NULL)
		rc = read_from(options, &sender, &resume, &pipe, err);
	if (rc == JRN_OK)
		rc = write_pipe(options, &sender, &pipe, err);
	jrn_writer_close(pipe.writer);
	sender_close(&sender);
	jrn_buf_release(&resume);
	return rc;
}

static int
read_jobs(const char *text, size_t *jobs, struct jrn_error *err)
{
	char *end;

	*jobs = text != NULL ? strtoul(text, &end, 10) : default_jobs();
	if (text == NULL || (*end == '\0' && *jobs >= 1 && *jobs <= MOST_JOBS))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "--jobs cannot be \"%s\"", text);
	return jrn_hint(err, "Give a number from 1 to %d.", MOST_JOBS);
}

int
load_main(const struct options *options, const struct load_flags *flags,
    struct jrn_error *err)
{
	size_t jobs;
	const struct model *model = &options->model;
	struct jrn_buf selections = {0};
	int rc;

	if (read_jobs(flags->jobs, &jobs, err) < 0 ||
	    options_need_source(options, err) < 0 ||
	    (model->journal != NULL && options_need_journal(options, err) < 0))
		return err->code;
	if (options->from != NULL &&
	    options->from_point.kind != JRN_AFTER_CHECKPOINT) {
		jrn_fail(
		    err, JRN_EUSAGE, "a load goes on only from a checkpoint");
		return jrn_hint(err,
		    "Give --from what jrn-checkpoint -t prints, or leave it "
		    "out.");
	}
	stop_on_signals();
	selections_add(&selections, &model->selection);
	if ((rc = jrn_buf_check(&selections, err)) == JRN_OK)
		rc = model->target != NULL
		    ? load_target(options, NULL,
			  &(struct order){selections.data, jobs, 0}, err)
		    : load_pipe(options, selections.data, err);
	jrn_buf_release(&selections);
	return rc;
}
