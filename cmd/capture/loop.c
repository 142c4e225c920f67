/* The capture loop: drain, sync, and only then let the source forget.
 *
 * The source is never told of a position that the journal does not record, so a
 * source that is ahead of its journal always means a gap. */
#include <inttypes.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/gap.h"
#include "capture/refresh.h"
#include "capture/settings.h"
#include "capture/witness.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/system.h"
#include "format/report.h"
#include "format/value.h"
#include "model/captured.h"
#include "task/local.h"

enum { HEARTBEAT_MS = 5000, TASKS_PERIOD_MS = 1000, WAIT_MS = 1000 };

struct capture {
	const struct options *options;
	enum method method;
	struct source source;
	struct feed *feed;
	struct sink sink;
	bool holds_log;
	int64_t from_time; /* of the --from that began the journal */
	bool refresh_asked;
	int64_t synced_ms;
	struct jrn_pos applied; /* by the slowest task */
	int64_t applied_read_ms;
};

static const struct jrn_header *
journal_end(const struct capture *capture)
{
	return jrn_writer_header(capture->sink.writer);
}

struct slowest {
	uint64_t source_hash;
	bool found;
	struct jrn_pos pos;
};

static int
note_task(void *context, struct task_state *state, struct jrn_error *err)
{
	struct slowest *slowest = context;
	const struct jrn_checkpoint *at = task_checkpoint(state);

	(void)err;
	if (at->source_hash == slowest->source_hash &&
	    (!slowest->found || jrn_pos_compare(&at->pos, &slowest->pos) < 0)) {
		slowest->found = true;
		slowest->pos = at->pos;
	}
	return JRN_OK;
}

/* With no task yet, nothing has been applied and nothing is let go of. */
static int
read_applied(struct capture *capture, struct jrn_error *err)
{
	struct slowest slowest = {
	    .source_hash = journal_end(capture)->start.source_hash};
	const int64_t now = clock_steady_ms();

	if (capture->applied_read_ms != 0 &&
	    now - capture->applied_read_ms < TASKS_PERIOD_MS)
		return JRN_OK;
	if (local_list(
		capture->options->model.journal, note_task, &slowest, err) < 0)
		return err->code;
	capture->applied = slowest.pos;
	capture->applied_read_ms = now;
	return JRN_OK;
}

static int
sync_and_confirm(struct capture *capture, struct jrn_error *err)
{
	struct jrn_pos release;

	if (capture->sink.unsynced) {
		if (jrn_writer_sync(capture->sink.writer, err) < 0)
			return err->code;
		capture->sink.unsynced = false;
		capture->synced_ms = clock_steady_ms();
	}
	release = journal_end(capture)->start.pos;
	if (capture->holds_log) {
		if (read_applied(capture, err) < 0)
			return err->code;
		if (jrn_pos_compare(&capture->applied, &release) < 0)
			release = capture->applied;
	}
	return capture->source.ops->confirm(capture->feed, &release, err);
}

/* Besides showing that capture lives, a heartbeat records a position that no
 * commit has: a pull that came to nothing, or log that is all other tables'. */
static bool
heartbeat_is_due(
    const struct capture *capture, const struct jrn_txn *reached, bool is_last)
{
	const struct jrn_pos *recorded = &journal_end(capture)->start.pos;
	const int order = jrn_pos_compare(&reached->pos, recorded);

	if (order < 0 || (order == 0 && capture->sink.unsynced))
		return false;
	/* A refresh's snapshot must hold the rows that were passed over. */
	if (order > 0 && capture->sink.has_stale &&
	    refresh_is_owed(sink_catalog(&capture->sink)))
		return true;
	return is_last || reached->pos.high != recorded->high ||
	    clock_steady_ms() - capture->synced_ms >= HEARTBEAT_MS;
}

/* Returns JRN_END when the source has no more. */
static int
drain(struct capture *capture, struct snapshot *upto, struct jrn_txn *reached,
    struct jrn_error *err)
{
	struct sink *sink = &capture->sink;
	int rc;

	*reached = (struct jrn_txn){0};
	rc =
	    capture->source.ops->drain(capture->feed, sink, upto, reached, err);
	if (rc < 0 || sink_settle(sink, reached, err) < 0)
		return err->code;
	if (heartbeat_is_due(
		capture, reached, rc == JRN_END && !capture->options->follow) &&
	    sink_heartbeat(sink, reached, err) < 0)
		return err->code;
	return rc;
}

static int
refresh_from(
    struct capture *capture, struct snapshot *snapshot, struct jrn_error *err)
{
	struct jrn_txn reached;
	int rc;

	while ((rc = drain(capture, snapshot, &reached, err)) == JRN_OK)
		continue;
	if (rc < 0)
		return rc;
	rc = refresh_tables(&capture->sink, snapshot, &capture->options->model,
	    capture->refresh_asked, &reached, err);
	if (rc == JRN_OK)
		capture->refresh_asked = false;
	return rc;
}

static int
refresh(struct capture *capture, struct jrn_error *err)
{
	struct snapshot *snapshot;
	struct db *db = NULL;
	int rc =
	    db_connect(&db, capture->options->model.source, DB_SOURCE, err);

	if (rc == JRN_OK)
		rc = db->engine->read->open(
		    db, journal_end(capture), &snapshot, err);
	if (rc == JRN_OK) {
		rc = refresh_from(capture, snapshot, err);
		db->engine->read->close(snapshot);
	}
	db_close(db);
	return rc < 0 ? rc : sync_and_confirm(capture, err);
}

static int
refresh_while_owed(struct capture *capture, struct jrn_error *err)
{
	struct sink *sink = &capture->sink;

	while (capture->refresh_asked ||
	    (sink->has_stale && refresh_is_owed(sink_catalog(sink))))
		if (refresh(capture, err) < 0)
			return err->code;
	sink->has_stale = false;
	return JRN_OK;
}

static int
pump(struct capture *capture, struct jrn_error *err)
{
	const char *folder = capture->options->model.journal;

	for (bool is_first = true; !stop_requested(); is_first = false) {
		struct jrn_txn reached;
		const int rc = drain(capture, NULL, &reached, err);

		if (rc < 0 || sync_and_confirm(capture, err) < 0 ||
		    refresh_while_owed(capture, err) < 0 ||
		    (is_first && gap_forget(folder, err) < 0))
			return err->code;
		if (rc != JRN_END)
			continue;
		if (!capture->options->follow)
			return JRN_OK;
		if (capture->source.ops->wait(capture->feed, WAIT_MS, err) < 0)
			return err->code;
	}
	return stop_error(err);
}

/* Only --init adds tables, so -T here must name some that are journalled.
 * Nor is more let out under a model that withholds it. */
static int
check_selection(const struct capture *capture, struct jrn_error *err)
{
	const struct source *source = &capture->source;
	const struct model *model = &capture->options->model;
	const struct selection wanted = {.tables = model->selection.tables};
	struct jrn_catalog tables = {0};
	int rc;

	if (wanted.tables.count == 0 && !model_chooses_columns(model))
		return JRN_OK;
	rc = source->ops->tables(source->db,
	    journal_end(capture)->start.capture_id,
	    sink_catalog(&capture->sink), &tables, err);
	if (rc == JRN_OK)
		rc = selection_check(&wanted, &tables,
		    "the journal; --init adds tables to it", err);
	if (rc == JRN_OK)
		rc = captured_check(model, &tables, err);
	jrn_catalog_release(&tables);
	return rc;
}

static void
warn_of_unselected(const struct capture *capture)
{
	const struct jrn_catalog *tables = sink_catalog(&capture->sink);

	for (size_t i = 0; !capture->refresh_asked && i < tables->count; i++) {
		if (selection_has(
			&capture->options->model.selection, tables->tables[i]))
			continue;
		message_warn(
		    "table %s is captured all the same: -T and -X count only "
		    "with --init and --refresh",
		    tables->tables[i]->name);
		return;
	}
}

static int
restart_feed(struct capture *capture, struct jrn_error *err)
{
	const struct source *source = &capture->source;
	const struct jrn_error gap = *err;
	struct capture_start start = {0};
	int rc = sink_rollback(&capture->sink, err);

	if (rc == JRN_OK)
		rc = source->ops->restart(source->db, journal_end(capture),
		    sink_catalog(&capture->sink), &start, err);
	if (rc == JRN_OK &&
	    (rc = refresh_across_gap(&capture->sink, &start, err)) == JRN_OK &&
	    (rc = jrn_writer_sync(capture->sink.writer, err)) == JRN_OK &&
	    (rc = witnesses_forget(capture->options->model.journal, err)) ==
		JRN_OK)
		message_alert(
		    "%s; going on from %s, with a fresh copy of every "
		    "table",
		    gap.message, start.pos.text);
	capture_start_release(&start);
	return rc;
}

static int
use_feed(struct capture *capture, struct jrn_error *err)
{
	const struct source *source = &capture->source;
	int rc = source->ops->open(source->db, journal_end(capture),
	    capture->options->follow, &capture->feed, err);

	if (rc < 0)
		return rc;
	rc = witnesses_check(capture->options->model.journal,
	    &journal_end(capture)->start, capture->feed, source->db->label,
	    err);
	if (rc == JRN_OK)
		rc = pump(capture, err);
	source->ops->close(capture->feed);
	return rc;
}

static int
use_source(struct capture *capture, struct jrn_error *err)
{
	const struct source *source = &capture->source;
	int rc;

	if ((rc = source_check_method(source, journal_end(capture), err)) < 0 ||
	    (rc = check_selection(capture, err)) < 0)
		return rc;
	warn_of_unselected(capture);
	rc = use_feed(capture, err);
	if (rc == JRN_EGAP && capture->refresh_asked &&
	    source->ops->restart != NULL &&
	    (rc = restart_feed(capture, err)) == JRN_OK)
		rc = use_feed(capture, err);
	if (rc == JRN_EGAP)
		gap_record(capture->options->model.journal, err);
	return rc;
}

static int
open_journal(struct capture *capture, struct jrn_error *err)
{
	const struct model *model = &capture->options->model;
	struct sink *sink = &capture->sink;
	struct settings settings;
	bool has_changed;

	if (jrn_writer_open(&sink->writer, model->journal, NULL, NULL,
		&model->writer, err) < 0 ||
	    settings_read(model->journal, &settings, err) < 0)
		return err->code;
	has_changed = settings_take_model(&settings, model);
	capture->holds_log =
	    settings.holds_log != 0 && capture->method == BY_LOG;
	sink->local_only = settings.local_only != 0;
	sink->has_stale = true;
	sink->from_pos.high = settings.from_high;
	sink->from_pos.low = settings.from_low;
	capture->from_time = (int64_t)settings.from_time;
	return has_changed ? settings_write(model->journal, &settings, err)
			   : JRN_OK;
}

/* Leaves the journal whole and visible up to its last commit.  If the journal
 * itself failed, there is no trying again. */
static int
attempt(void *context, struct jrn_error *err)
{
	struct capture *capture = context;
	struct jrn_error later;
	int rc = source_connect(
	    &capture->source, capture->options, capture->method, err);

	/* The feed goes back to the journal's end, and so does this. */
	capture->sink.from_time =
	    journal_end(capture)->start.time > capture->from_time
	    ? INT64_MIN
	    : capture->from_time;
	if (rc == JRN_OK)
		rc = use_source(capture, err);
	db_close(capture->source.db);
	if (rc == JRN_OK)
		return rc;
	if (rc == JRN_EIO || sink_rollback(&capture->sink, &later) < 0 ||
	    jrn_writer_sync(capture->sink.writer, &later) < 0)
		return JRN_END;
	return rc;
}

static int
report(const struct capture *capture, struct jrn_error *err)
{
	const struct jrn_checkpoint *end = &journal_end(capture)->start;
	struct report report = {0};

	message_note("journalled %s in %s, up to sequence %" PRIu64 " (%s)",
	    counted(capture->sink.changes, "change").text,
	    counted(capture->sink.transactions, "transaction").text, end->seq,
	    end->pos.text);
	if (!capture->options->json)
		return JRN_OK;
	report_open(&report, NULL, '{');
	report_count(&report, "changes", capture->sink.changes);
	report_count(&report, "transactions", capture->sink.transactions);
	report_count(&report, "sequence", end->seq);
	report_text(&report, "pos", end->pos.text);
	report_close(&report, '}');
	return report_print(&report, err);
}

static int
run(struct capture *capture, struct jrn_error *err)
{
	int rc;

	progress_begin("capturing", "changes", 0);
	rc = capture->options->follow
	    ? retry_with_backoff(attempt, capture, err)
	    : attempt(capture, err);
	progress_end();
	if (rc == JRN_END)
		return err->code;
	if (rc == JRN_EINTR && capture->options->follow)
		rc = JRN_OK;
	if (rc < 0 || jrn_writer_finish(capture->sink.writer, err) < 0)
		return err->code;
	return report(capture, err);
}

int
capture_changes(const struct options *options, enum method method,
    const struct capture_flags *flags, struct jrn_error *err)
{
	struct capture capture = {.options = options,
	    .method = method,
	    .refresh_asked = flags->refresh};
	int rc;

	if (!journal_exists(options->model.journal)) {
		jrn_fail(err, JRN_EUSAGE, "there is no journal in \"%s\"",
		    options->model.journal);
		return jrn_hint(err,
		    "Begin one with --init.  If it was lost, see "
		    "jrn-recovery(7).");
	}
	if (flags->to_stdout && isatty(STDOUT_FILENO)) {
		jrn_fail(err, JRN_EUSAGE, "--stdout would write to a terminal");
		return jrn_hint(err, "Pipe it into jrn-dump or jrn-apply.");
	}
	stop_on_signals();
	rc = open_journal(&capture, err);
	if (rc == JRN_OK && flags->to_stdout)
		rc = jrn_writer_tee(capture.sink.writer, STDOUT_FILENO, err);
	if (rc == JRN_OK)
		rc = run(&capture, err);
	jrn_writer_close(capture.sink.writer);
	sink_release(&capture.sink);
	return rc;
}
