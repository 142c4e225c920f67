/* A task's tables in JSON reports. */
#include "format/report.h"
#include "task/task.h"

void
counters_report(struct report *report, const struct counters *counters)
{
	report_count(report, "inserts", counters->inserts);
	report_count(report, "updates", counters->updates);
	report_count(report, "deletes", counters->deletes);
	report_count(report, "repairs", counters->repairs);
	report_count(report, "skips", counters->skips);
}

void
task_table_report(struct report *report, const struct task_state *state,
    const struct task_table *table)
{
	report_text(report, "table", jrn_buf_text(&table->label));
	report_text(report, "state", task_table_state(table));
	report_text(
	    report, "drift", table->drift.len > 0 ? table->drift.data : NULL);
	report_count(
	    report, "sequence", task_table_mark(state, table)->checkpoint.seq);
	report_count(report, "loaded_rows", table->loaded_rows);
	counters_report(report, &table->counters);
	report_text(
	    report, "error", table->error.len > 0 ? table->error.data : NULL);
	if (table->error_seq != 0)
		report_count(report, "error_sequence", table->error_seq);
	else
		report_text(report, "error_sequence", NULL);
}
