/* A sample as text for people, and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "format/grid.h"
#include "format/report.h"
#include "format/value.h"
#include "status/status.h"

static void
add_seconds(struct jrn_buf *out, const char *title, double seconds)
{
	if (!isnan(seconds))
		jrn_buf_printf(out, "%-16s %.3f s\n", title, seconds);
}

static void
add_places(const struct sample *sample, struct jrn_buf *out)
{
	const struct task_state *task = &sample->task;

	if (sample->has_task) {
		jrn_buf_printf(out, "%-16s ", "task");
		format_name(out, jrn_buf_text(&task->name));
		jrn_buf_puts(out, task->target.len > 0 ? " in " : "");
		format_name(out, jrn_buf_text(&task->target));
		jrn_buf_printf(out, "\n%-16s %" PRIu64 "\n", "sequence",
		    task_checkpoint(task)->seq);
	}
	if (sample->has_journal)
		jrn_buf_printf(out, "%-16s %" PRIu64 "\n", "journal's end",
		    sample->end.seq);
}

static void
add_tables(const struct sample *sample, struct jrn_buf *out)
{
	struct grid grid = {.sides = "llrrrrrr"};

	grid_titles(
	    &grid, "TABLE|STATE|LOADED|INSERTS|UPDATES|DELETES|REPAIRS|SKIPS");
	for (size_t i = 0; i < sample->task.table_count; i++) {
		const struct task_table *table = sample->task.tables[i];

		if (!sample_shows(sample, table))
			continue;
		grid_text(&grid, jrn_buf_text(&table->label));
		grid_text(&grid, task_table_state(table));
		grid_count(&grid, table->loaded_rows);
		grid_count(&grid, table->counters.inserts);
		grid_count(&grid, table->counters.updates);
		grid_count(&grid, table->counters.deletes);
		grid_count(&grid, table->counters.repairs);
		grid_count(&grid, table->counters.skips);
	}
	jrn_buf_putc(out, '\n');
	grid_finish(&grid, out);
}

static void
add_remark(struct jrn_buf *out, const struct task_table *table,
    const struct jrn_buf *remark)
{
	if (remark->len == 0)
		return;
	jrn_buf_putc(out, '\n');
	format_name(out, jrn_buf_text(&table->label));
	jrn_buf_puts(out, ": ");
	format_name(out, remark->data);
	jrn_buf_putc(out, '\n');
}

void
sample_as_text(const struct sample *sample, struct jrn_buf *out)
{
	add_places(sample, out);
	add_seconds(out, "source latency", sample->source_latency);
	add_seconds(out, "target latency", sample->target_latency);
	add_seconds(out, "overall latency", sample->overall_latency);
	add_seconds(out, "apply latency", sample->apply_latency);
	add_seconds(out, "capture age", sample->capture_age);
	if (!isnan(sample->retained_bytes)) {
		jrn_buf_printf(out, "%-16s ", "source retains");
		format_size(out, (uint64_t)sample->retained_bytes);
		jrn_buf_putc(out, '\n');
	}
	if (sample->task.table_count > 0)
		add_tables(sample, out);
	for (size_t i = 0; i < sample->task.table_count; i++) {
		const struct task_table *table = sample->task.tables[i];

		if (!sample_shows(sample, table))
			continue;
		add_remark(out, table, &table->error);
		add_remark(out, table, &table->drift);
	}
}

static void
report_known(struct report *report, const char *key, bool known, uint64_t count)
{
	if (known)
		report_count(report, key, count);
	else
		report_text(report, key, NULL);
}

void
sample_as_json(const struct sample *sample, struct jrn_buf *out)
{
	const struct task_state *task = &sample->task;
	const bool retains = !isnan(sample->retained_bytes);
	struct report report = {.text = *out};

	report_open(&report, NULL, '{');
	report_text(&report, "task", sample->has_task ? task->name.data : NULL);
	report_known(
	    &report, "sequence", sample->has_task, task_checkpoint(task)->seq);
	report_known(
	    &report, "journal_sequence", sample->has_journal, sample->end.seq);
	report_real(&report, "source_latency", sample->source_latency);
	report_real(&report, "target_latency", sample->target_latency);
	report_real(&report, "apply_latency", sample->apply_latency);
	report_real(&report, "overall_latency", sample->overall_latency);
	report_real(&report, "capture_age", sample->capture_age);
	report_known(&report, "source_retained_bytes", retains,
	    retains ? (uint64_t)sample->retained_bytes : 0);
	report_open(&report, "tables", '[');
	for (size_t i = 0; i < task->table_count; i++) {
		if (!sample_shows(sample, task->tables[i]))
			continue;
		report_open(&report, NULL, '{');
		task_table_report(&report, task, task->tables[i]);
		report_close(&report, '}');
	}
	report_close(&report, ']');
	report_close(&report, '}');
	report_end_line(&report);
	*out = report.text;
}
