/* One look, a wait and then a look, or a look each second. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "capture/gap.h"
#include "cli/duration.h"
#include "cli/message.h"
#include "cli/system.h"
#include "format/report.h"
#include "status/status.h"
#include "task/local.h"

enum { FOLLOW_MS = 1000, POLL_MS = 50, NO_LIMIT = -1 };

struct call {
	const struct options *options;
	bool waits;
	int64_t patience;
	int64_t max_lag;
};

static int
show(const struct options *options, const struct sample *sample,
    struct jrn_error *err)
{
	static const char clear_screen[] = "\033[H\033[J";
	const bool is_text = strcmp(options->format, "text") == 0;
	struct jrn_buf text = {0};
	int rc;

	if (options->follow && is_text && isatty(STDOUT_FILENO))
		jrn_buf_puts(&text, clear_screen);
	else if (!options->json && output_began())
		jrn_buf_putc(&text, '\n');
	if (is_text)
		sample_as_text(sample, &text);
	else if (options->json)
		sample_as_json(sample, &text);
	else
		sample_as_prometheus(sample, &text);
	rc = output_write(&text, err);
	jrn_buf_release(&text);
	return rc;
}

static const struct task_table *
find_in_state(const struct sample *sample, enum table_state state)
{
	for (size_t i = 0; i < sample->task.table_count; i++)
		if (sample->task.tables[i]->state == state &&
		    sample_shows(sample, sample->task.tables[i]))
			return sample->task.tables[i];
	return NULL;
}

static int
judge(
    const struct call *call, const struct sample *sample, struct jrn_error *err)
{
	const struct task_table *stopped = find_in_state(sample, TABLE_STOPPED);
	const double most = (double)call->max_lag / SECOND_US;
	const double lag =
	    fmax(sample->overall_latency, sample->source_latency);

	if (gap_check(journal_folder(sample->model), err) < 0)
		return err->code;
	if (stopped != NULL) {
		jrn_fail(err, JRN_EDATA,
		    "table %s is stopped at sequence %" PRIu64,
		    jrn_buf_text(&stopped->label), stopped->error_seq);
		return jrn_hint(err,
		    "Mend the cause and run jrn-apply again; see "
		    "jrn-recovery(7).");
	}
	if (call->max_lag == NO_LIMIT)
		return JRN_OK;
	if (sample->capture_age > most) {
		jrn_fail(err, JRN_EDATA,
		    "capture has been silent for %.3f s, and --max-lag is %g s",
		    sample->capture_age, most);
		return jrn_hint(err,
		    "Check that jrn-capture or jrn-trigger-pull is running.");
	}
	if (lag <= most)
		return JRN_OK;
	if (isnan(lag))
		return jrn_fail(err, JRN_EDATA,
		    "the task has no lag to measure: it follows no journal");
	jrn_fail(err, JRN_EDATA, "the lag is %.3f s, and --max-lag is %g s",
	    lag, most);
	return jrn_hint(
	    err, "Check that capture and jrn-apply run, and keep up.");
}

/* With no source, the journal's end stands for it. */
static int
is_level(struct watch_post *post, const struct sample *first,
    const struct sample *now, bool *level, struct jrn_error *err)
{
	const struct jrn_checkpoint *at = task_checkpoint(&now->task);

	*level = false;
	if (post->source.db != NULL &&
	    backlog_is_taken(&post->source, &at->pos, level, err) < 0)
		return err->code;
	if (post->source.db == NULL)
		*level = true;
	if (first->has_journal && at->journal_id == first->end.journal_id)
		*level = *level && at->seq >= first->end.seq;
	else if (first->has_journal)
		*level =
		    *level && jrn_pos_compare(&at->pos, &first->end.pos) >= 0;
	*level = *level && find_in_state(now, TABLE_LOADING) == NULL;
	return JRN_OK;
}

/* JRN_END if the time ran out.  A stopped table or a gap ends the wait. */
static int
poll_task(const struct call *call, struct watch_post *post,
    const struct sample *first, struct jrn_error *err)
{
	const int64_t began_ms = clock_steady_ms();

	while (!stop_requested()) {
		struct sample now;
		bool over = false;
		int rc = sample_task(post, &now, err);

		if (rc == JRN_OK &&
		    (rc = gap_check(journal_folder(post->model), err)) ==
			JRN_OK)
			rc = is_level(post, first, &now, &over, err);
		over = over || find_in_state(&now, TABLE_STOPPED) != NULL;
		sample_release(&now);
		if (rc < 0 || over)
			return rc;
		if (call->patience != NO_LIMIT &&
		    (clock_steady_ms() - began_ms) * US_PER_MS >=
			call->patience)
			return JRN_END;
		clock_sleep_ms(POLL_MS);
	}
	return stop_error(err);
}

static int
wait_until_level(
    const struct call *call, struct watch_post *post, struct jrn_error *err)
{
	struct sample first;
	int rc = sample_take(post, &first, err);

	if (rc == JRN_OK && first.task.mark.checkpoint.journal_id == 0) {
		jrn_fail(err, JRN_EUSAGE,
		    "no task \"%s\" follows the journal, so --wait would never "
		    "end",
		    post->model->name);
		rc = jrn_hint(err, "Load the target with jrn-load -j first.");
	}
	if (rc == JRN_OK && post->source.db == NULL)
		message_warn("no source is named: waiting only for what the "
			     "journal has now");
	if (rc == JRN_OK)
		rc = poll_task(call, post, &first, err);
	sample_release(&first);
	return rc;
}

/* The verdict outranks a closed pipe. */
static int
look_once(
    const struct call *call, struct watch_post *post, struct jrn_error *err)
{
	const int waited =
	    call->waits ? wait_until_level(call, post, err) : JRN_OK;
	struct sample sample = {0};
	int rc = waited < 0 ? waited : sample_take(post, &sample, err);

	if (rc == JRN_OK)
		rc = show(call->options, &sample, err);
	if ((rc == JRN_OK || rc == JRN_EPIPE) &&
	    (rc = judge(call, &sample, err)) == JRN_OK && waited == JRN_END) {
		jrn_fail(err, JRN_EAGAIN,
		    "the target is still behind after %g s",
		    (double)call->patience / SECOND_US);
		rc = jrn_hint(err,
		    "Check that capture and jrn-apply are running, or wait "
		    "longer.");
	}
	sample_release(&sample);
	return rc;
}

static int
keep_looking(
    const struct call *call, struct watch_post *post, struct jrn_error *err)
{
	while (!stop_requested()) {
		struct sample sample;
		int rc = sample_take(post, &sample, err);

		if (rc == JRN_OK)
			rc = show(call->options, &sample, err);
		sample_release(&sample);
		if (rc < 0)
			return rc;
		clock_sleep_ms(FOLLOW_MS);
	}
	return stop_error(err);
}

static int
attempt(void *context, struct jrn_error *err)
{
	const struct call *call = context;
	struct watch_post post;
	int rc = post_open(&post, &call->options->model, err);

	if (rc == JRN_OK)
		rc = call->options->follow ? keep_looking(call, &post, err)
					   : look_once(call, &post, err);
	post_close(&post);
	return rc;
}

static int
check_call(const struct call *call, struct jrn_error *err)
{
	const struct model *model = &call->options->model;

	if (call->options->follow &&
	    (call->waits || call->max_lag != NO_LIMIT)) {
		jrn_fail(err, JRN_EUSAGE,
		    "a live view has no verdict for --wait or --max-lag");
		return jrn_hint(err, "Leave out -f.");
	}
	if (model->journal == NULL && model->target == NULL) {
		jrn_fail(
		    err, JRN_EUSAGE, "neither a target nor a journal is named");
		return jrn_hint(err, "Name one with -t or -j.");
	}
	if (model->journal != NULL || !model->target_state)
		return options_need_journal(call->options, err);
	return call->waits ? options_need_source(call->options, err) : JRN_OK;
}

int
status_main(const struct options *options, const struct status_flags *flags,
    struct jrn_error *err)
{
	struct call call = {options, flags->wait, NO_LIMIT, NO_LIMIT};

	if ((flags->max_lag != NULL &&
		duration_parse("--max-lag", flags->max_lag, true, &call.max_lag,
		    err) < 0) ||
	    (flags->patience != NULL &&
		duration_parse("--wait", flags->patience, true, &call.patience,
		    err) < 0) ||
	    check_call(&call, err) < 0)
		return err->code;
	stop_on_signals();
	return options->follow ? retry_with_backoff(attempt, &call, err)
			       : attempt(&call, err);
}
