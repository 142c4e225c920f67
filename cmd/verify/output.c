/* The report, which is written as it grows, and the verdict. */
#include <inttypes.h>

#include "capture/gap.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "format/value.h"
#include "task/local.h"
#include "verify/check.h"

int
output_flush(struct run *run, struct jrn_error *err)
{
	struct jrn_buf *text = &run->report.text;
	int rc = jrn_buf_check(text, err);

	if (rc == JRN_OK && text->len > 0) {
		message_status_line(NULL);
		rc = output_write(text, err);
	}
	jrn_buf_reset(text);
	return rc;
}

static void
begin_report(struct run *run)
{
	if (!run->options->json || run->tables > 0)
		return;
	report_open(&run->report, NULL, '{');
	report_open(&run->report, "tables", '[');
}

void
output_begin_table(struct run *run, const char *label)
{
	begin_report(run);
	run->tables++;
	if (!run->options->json)
		return;
	report_open(&run->report, NULL, '{');
	report_text(&run->report, "table", label);
	report_open(&run->report, "differences", '[');
}

static uint64_t
differences(const struct counts *counts)
{
	return counts->missing + counts->extra + counts->changed;
}

static void
report_counts(struct report *report, const struct counts *counts)
{
	report_count(report, "rows", counts->rows);
	report_count(report, "missing", counts->missing);
	report_count(report, "extra", counts->extra);
	report_count(report, "changed", counts->changed);
	report_count(report, "in_flight", counts->in_flight);
	report_count(report, "kept", counts->kept);
}

static void
close_table(struct run *run, const struct counts *counts, const char *state,
    const char *error)
{
	report_close(&run->report, ']');
	report_text(&run->report, "state", state);
	report_text(&run->report, "error", error);
	report_counts(&run->report, counts);
	report_close(&run->report, '}');
}

int
output_end_table(struct run *run, const char *label,
    const struct counts *counts, const char *fault, struct jrn_error *err)
{
	const bool is_faulty = fault != NULL || differences(counts) > 0;
	struct counts *totals = &run->totals;

	run->faulty_tables += is_faulty;
	totals->rows += counts->rows;
	totals->missing += counts->missing;
	totals->extra += counts->extra;
	totals->changed += counts->changed;
	totals->in_flight += counts->in_flight;
	totals->kept += counts->kept;
	if (run->options->json) {
		close_table(
		    run, counts, is_faulty ? "different" : "equal", fault);
	} else if (fault != NULL) {
		format_name(&run->report.text, label);
		jrn_buf_puts(&run->report.text, ": ");
		format_name(&run->report.text, fault);
		jrn_buf_putc(&run->report.text, '\n');
	}
	return output_flush(run, err);
}

int
output_unsettled(struct run *run, const struct job *job, struct jrn_error *err)
{
	const char *label = jrn_buf_text(&job->label);
	const char *why = jrn_buf_text(&job->obstacle);

	message_warn("table %s could not be judged: %s", label, why);
	run->unsettled_tables++;
	output_begin_table(run, label);
	if (run->options->json)
		close_table(run, &(struct counts){0}, "unsettled", why);
	return output_flush(run, err);
}

static int
refuse_faulty(const struct run *run, struct jrn_error *err)
{
	const struct counts *totals = &run->totals;

	if (differences(totals) > 0)
		jrn_fail(err, JRN_EDATA,
		    "the target differs in %" PRIu64 " of %" PRIu64
		    " tables: rows changed %" PRIu64 ", missing %" PRIu64
		    ", extra %" PRIu64,
		    run->faulty_tables, run->tables, totals->changed,
		    totals->missing, totals->extra);
	else
		jrn_fail(err, JRN_EDATA,
		    "the target differs in %" PRIu64 " of %" PRIu64
		    " tables, as the report says of each",
		    run->faulty_tables, run->tables);
	return jrn_hint(err, "%sjrn-load -T TABLE loads a table again.",
	    run->options->model.journal != NULL
		? ""
		: "If the source takes writes, name the journal with -j, so "
		  "that lag is no difference.  ");
}

static int
verdict(const struct run *run, struct jrn_error *err)
{
	const struct counts *totals = &run->totals;
	struct jrn_error gap;

	if (gap_check(journal_folder(&run->options->model), &gap) == JRN_EGAP)
		message_warn("%s.  %s", gap.message, gap.hint);
	if (run->faulty_tables > 0)
		return refuse_faulty(run, err);
	if (run->unsettled_tables > 0) {
		jrn_fail(err, JRN_EAGAIN,
		    "%" PRIu64 " of %" PRIu64 " tables could not be judged",
		    run->unsettled_tables, run->tables);
		return jrn_hint(err,
		    "Run capture and jrn-apply, and try again; or wait for "
		    "them longer, with --wait.");
	}
	message_note("no difference in %" PRIu64 " rows of %" PRIu64
		     " tables; %" PRIu64 " rows were in flight",
	    totals->rows, run->tables, totals->in_flight);
	return JRN_OK;
}

int
output_verdict(struct run *run, int rc, struct jrn_error *err)
{
	struct report *report = &run->report;
	struct jrn_error unheard;

	progress_end();
	if (!run->options->json || (rc < 0 && run->tables == 0))
		return rc < 0 ? rc : verdict(run, err);
	begin_report(run);
	report_close(report, ']');
	report_counts(report, &run->totals);
	report_text(report, "error", rc < 0 ? err->message : NULL);
	if (rc == JRN_OK)
		rc = verdict(run, err);
	report_bool(report, "equal", rc == JRN_OK);
	report_close(report, '}');
	report_end_line(report);
	if (rc == JRN_OK)
		return output_flush(run, err);
	(void)output_flush(run, &unheard);
	return rc;
}
