/* jrn-seek with --from or --to. */
#include <inttypes.h>

#include "cli/bound.h"
#include "cli/message.h"
#include "format/report.h"
#include "show/show.h"

/* On a pipe, only reading up to --to tells where it is, or that it is there. */
static int
find_last(struct bound *bound, uint64_t *last, struct jrn_error *err)
{
	struct jrn_entry entry;
	int rc = JRN_OK;

	if (bound->in_files && bound->kind == BOUND_SEQ) {
		*last = bound->last;
		return JRN_OK;
	}
	while (rc == JRN_OK)
		rc = bound_next(bound, &entry, err);
	*last = bound->reached < bound->last ? bound->reached : bound->last;
	return rc < 0 ? rc : JRN_OK;
}

static void
report_from(struct report *report, const struct jrn_place *place)
{
	struct jrn_buf checkpoint = {0};

	jrn_checkpoint_format(&place->checkpoint, NULL, &checkpoint);
	report_count(report, "seq", place->seq);
	report_bool(report, "in_transaction", place->mid_txn);
	report_bool(report, "clamped", place->clamped);
	report_bool(report, "ahead", place->ahead);
	report_text(report, "checkpoint", jrn_buf_text(&checkpoint));
	report->text.failed |= checkpoint.failed;
	jrn_buf_release(&checkpoint);
}

static int
print_points(const struct bound *bound, uint64_t last, struct jrn_error *err)
{
	const struct options *options = bound->options;
	struct report report = {0};

	if (options->json) {
		report_open(&report, NULL, '{');
		if (options->from != NULL)
			report_from(&report, &bound->from);
		if (options->to != NULL)
			report_count(&report, "last_seq", last);
		report_close(&report, '}');
		return report_print(&report, err);
	}
	if (options->from != NULL)
		jrn_buf_printf(&report.text, "%" PRIu64 "%s", bound->from.seq,
		    options->to != NULL ? " " : "");
	if (options->to != NULL)
		jrn_buf_printf(&report.text, "%" PRIu64, last);
	return report_print(&report, err);
}

int
show_points(const struct options *options, struct jrn_error *err)
{
	struct jrn_reader *reader;
	struct bound bound;
	uint64_t last = 0;
	int rc = options_open_reader(options, &reader, err);

	if (rc < 0)
		return rc;
	rc = bound_open(&bound, options, reader, err);
	if (rc == JRN_OK && options->to != NULL)
		rc = find_last(&bound, &last, err);
	if (rc == JRN_OK && bound.from.mid_txn)
		message_note("sequence %" PRIu64 " is inside a transaction",
		    bound.from.seq);
	if (rc == JRN_OK)
		rc = print_points(&bound, last, err);
	jrn_reader_close(reader);
	return rc;
}
