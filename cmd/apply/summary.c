/* What a run did, or would do. */
#include <inttypes.h>

#include "apply/applier.h"
#include "cli/message.h"
#include "format/report.h"
#include "format/value.h"

static void
put_counters(struct jrn_buf *out, const struct counters *counters)
{
	jrn_buf_printf(out, "%s, %s, %s",
	    counted(counters->inserts, "insert").text,
	    counted(counters->updates, "update").text,
	    counted(counters->deletes, "delete").text);
	if (counters->repairs > 0)
		jrn_buf_printf(
		    out, ", %" PRIu64 " repaired", counters->repairs);
	if (counters->skips > 0)
		jrn_buf_printf(out, ", %" PRIu64 " skipped", counters->skips);
}

int
summary_of_run(const struct applier *applier, struct jrn_error *err)
{
	const struct task_state *state = &applier->task.state;
	struct report report = {0};
	struct jrn_buf text = {0};

	put_counters(&text, &applier->totals);
	message_note("applied %s, up to sequence %" PRIu64 ": %s",
	    counted(applier->transactions, "transaction").text,
	    state->mark.checkpoint.seq, jrn_buf_text(&text));
	jrn_buf_reset(&text);
	task_checkpoint_text(state, &text);
	report_open(&report, NULL, '{');
	report_count(&report, "transactions", applier->transactions);
	counters_report(&report, &applier->totals);
	report_count(&report, "sequence", task_checkpoint(state)->seq);
	report_text(&report, "checkpoint", jrn_buf_text(&text));
	report_close(&report, '}');
	jrn_buf_release(&text);
	if (applier->options->json)
		return report_print(&report, err);
	jrn_buf_release(&report.text);
	return JRN_OK;
}

static bool
is_touched(const struct task_table *table)
{
	const struct counters *pending = &table->lane->pending;

	return pending->inserts + pending->updates + pending->deletes +
	    pending->skips >
	    0;
}

static uint64_t
last_seq_of(const struct applier *applier)
{
	const uint64_t read = jrn_reader_checkpoint(applier->reader)->seq;

	return read < applier->end_seq ? read : applier->end_seq;
}

static int
print_json(const struct applier *applier, struct jrn_error *err)
{
	const struct task_state *state = &applier->task.state;
	struct report report = {0};

	report_open(&report, NULL, '{');
	report_bool(&report, "dry_run", true);
	report_count(&report, "transactions", applier->group_transactions);
	report_count(&report, "first_sequence", applier->first_seq);
	report_count(&report, "sequence", last_seq_of(applier));
	report_open(&report, "tables", '[');
	for (size_t i = 0; i < state->table_count; i++) {
		const struct task_table *table = state->tables[i];

		if (!is_touched(table))
			continue;
		report_open(&report, NULL, '{');
		report_text(&report, "table", jrn_buf_text(&table->label));
		counters_report(&report, &table->lane->pending);
		report_close(&report, '}');
	}
	report_close(&report, ']');
	report_close(&report, '}');
	return report_print(&report, err);
}

int
summary_of_dry_run(const struct applier *applier, struct jrn_error *err)
{
	const struct task_state *state = &applier->task.state;
	struct jrn_buf text = {0};
	int rc;

	if (applier->options->json)
		return print_json(applier, err);
	if (applier->group_transactions == 0)
		jrn_buf_puts(&text, "nothing to apply\n");
	else
		jrn_buf_printf(&text,
		    "would apply %s, sequences %" PRIu64 " to %" PRIu64 "\n",
		    counted(applier->group_transactions, "transaction").text,
		    applier->first_seq, last_seq_of(applier));
	for (size_t i = 0; i < state->table_count; i++) {
		const struct task_table *table = state->tables[i];

		if (!is_touched(table))
			continue;
		jrn_buf_puts(&text, "  ");
		format_escaped(&text, table->label.data, table->label.len);
		jrn_buf_puts(&text, ": ");
		put_counters(&text, &table->lane->pending);
		jrn_buf_putc(&text, '\n');
	}
	if ((rc = jrn_buf_check(&text, err)) == JRN_OK)
		rc = output_write(&text, err);
	jrn_buf_release(&text);
	return rc;
}
