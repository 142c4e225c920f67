/* Handing a batch to the command. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/system.h"
#include "feed/feeder.h"
#include "format/value.h"

int
batch_begin(struct feeder *feeder, struct jrn_error *err)
{
	feeder->has_batch = false;
	feeder->first_seq = 0;
	if (spool_open(&feeder->printer.spool, err) < 0)
		return err->code;
	return printer_begin(&feeder->printer, feeder->reader, err);
}

bool
batch_is_full(const struct feeder *feeder)
{
	return feeder->has_batch &&
	    feeder->printer.size_at_rest >= feeder->model->batch_memory;
}

static int
export_sequence(const char *name, uint64_t seq, struct jrn_error *err)
{
	char text[INT_TEXT];

	format_int(text, &(struct jrn_value){.kind = JRN_UINT, .u = seq});
	return setenv(name, text, 1) < 0 ? jrn_fail_memory(err) : JRN_OK;
}

static uint64_t
last_seq(const struct feeder *feeder)
{
	return feeder->first_seq != 0 ? feeder->task.state.mark.checkpoint.seq
				      : 0;
}

/* A follower tries again after any failure, so long as there is a command. */
static int
attempt(void *context, struct jrn_error *err)
{
	const struct feeder *feeder = context;
	struct jrn_error cause;
	const int rc = child_run(feeder->command, &feeder->printer.spool,
	    feeder->patience_ms, &cause);

	if (rc == JRN_OK)
		return rc;
	*err = cause;
	if (rc == JRN_EINTR)
		return rc;
	if (feeder->first_seq == 0)
		jrn_fail(
		    err, rc, "the load is not fed whole: %s", cause.message);
	else
		jrn_fail(err, rc,
		    "the batch from sequence %" PRIu64 " to %" PRIu64
		    " is not fed: %s",
		    feeder->first_seq, last_seq(feeder), cause.message);
	if (rc == JRN_EDATA)
		keep_failure(feeder, feeder->first_seq, err);
	if (rc == JRN_EDATA && feeder->options->follow)
		err->code = JRN_EAGAIN;
	return jrn_hint(err, "%s", cause.hint);
}

static int
hand_over(struct feeder *feeder, struct jrn_error *err)
{
	if (printer_end(&feeder->printer, err) < 0 ||
	    export_sequence("JRN_FIRST_SEQUENCE", feeder->first_seq, err) < 0 ||
	    export_sequence("JRN_LAST_SEQUENCE", last_seq(feeder), err) < 0)
		return err->code;
	feeder->batches++;
	return feeder->options->follow
	    ? retry_with_backoff(attempt, feeder, err)
	    : attempt(feeder, err);
}

int
batch_deliver(struct feeder *feeder, struct jrn_error *err)
{
	const bool has_batch = feeder->has_batch;

	if (has_batch && hand_over(feeder, err) < 0)
		return err->code;
	feeder->task.state.applied_at = clock_now();
	if (keep_save(feeder, err) < 0)
		return err->code;
	return has_batch ? batch_begin(feeder, err) : JRN_OK;
}
