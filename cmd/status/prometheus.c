/* A sample in Prometheus's text format.  What is unknown is left out. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "format/value.h"
#include "status/status.h"

/* A label is UTF-8 with three escapes.  A name that is not printable is spelled
 * as messages spell it. */
static void
add_label(struct jrn_buf *out, const char *key, const char *value)
{
	struct jrn_buf shown = {0};

	format_name(&shown, value);
	jrn_buf_printf(out, "%s=\"", key);
	for (const char *c = jrn_buf_text(&shown); *c != '\0'; c++) {
		if (*c == '\\' || *c == '"')
			jrn_buf_putc(out, '\\');
		jrn_buf_putc(out, *c);
	}
	jrn_buf_putc(out, '"');
	out->failed |= shown.failed;
	jrn_buf_release(&shown);
}

static void
add_family(
    struct jrn_buf *out, const char *name, const char *type, const char *help)
{
	jrn_buf_printf(out, "# HELP jrn_%s %s\n# TYPE jrn_%s %s\n", name, help,
	    name, type);
}

/* Leaves the braces open.  `table` may be NULL. */
static void
begin_series(const struct sample *sample, const char *name,
    const struct task_table *table, struct jrn_buf *out)
{
	jrn_buf_printf(out, "jrn_%s{", name);
	add_label(out, "task", sample->model->name);
	add_label(out, ",server_name", sample->model->server_name);
	if (table != NULL)
		add_label(out, ",table", jrn_buf_text(&table->label));
}

static void
add_gauge(const struct sample *sample, const char *name, double value,
    const char *help, struct jrn_buf *out)
{
	if (isnan(value))
		return;
	add_family(out, name, "gauge", help);
	begin_series(sample, name, NULL, out);
	jrn_buf_printf(out, "} %.15g\n", value);
}

static void
add_states(const struct sample *sample, struct jrn_buf *out)
{
	static const char *const states[] = {
	    "loading", "running", "drifted", "stopped", NULL};

	add_family(out, "table_state", "gauge", "1 for the table's state.");
	for (size_t i = 0; i < sample->task.table_count; i++) {
		const struct task_table *table = sample->task.tables[i];

		for (const char *const *state = states;
		     sample_shows(sample, table) && *state != NULL; state++) {
			begin_series(sample, "table_state", table, out);
			jrn_buf_printf(out, ",state=\"%s\"} %d\n", *state,
			    strcmp(*state, task_table_state(table)) == 0);
		}
	}
}

static void
add_counter(const struct sample *sample, const char *name, size_t offset,
    const char *help, struct jrn_buf *out)
{
	add_family(out, name, "counter", help);
	for (size_t i = 0; i < sample->task.table_count; i++) {
		const struct task_table *table = sample->task.tables[i];
		uint64_t count;

		if (!sample_shows(sample, table))
			continue;
		memcpy(&count, (const char *)&table->counters + offset,
		    sizeof count);
		begin_series(sample, name, table, out);
		jrn_buf_printf(out, "} %" PRIu64 "\n", count);
	}
}

static void
add_tables(const struct sample *sample, struct jrn_buf *out)
{
	add_states(sample, out);
	add_counter(sample, "table_inserts_total",
	    offsetof(struct counters, inserts), "Inserts applied.", out);
	add_counter(sample, "table_updates_total",
	    offsetof(struct counters, updates), "Updates applied.", out);
	add_counter(sample, "table_deletes_total",
	    offsetof(struct counters, deletes), "Deletes applied.", out);
	add_counter(sample, "table_repairs_total",
	    offsetof(struct counters, repairs), "Changes repaired.", out);
	add_counter(sample, "table_skips_total",
	    offsetof(struct counters, skips), "Changes skipped.", out);
}

void
sample_as_prometheus(const struct sample *sample, struct jrn_buf *out)
{
	if (sample->has_task)
		add_gauge(sample, "sequence",
		    (double)task_checkpoint(&sample->task)->seq,
		    "The last sequence that every table has.", out);
	if (sample->has_journal)
		add_gauge(sample, "journal_sequence", (double)sample->end.seq,
		    "The journal's last sequence.", out);
	add_gauge(sample, "source_latency_seconds", sample->source_latency,
	    "From a commit to its capture.", out);
	add_gauge(sample, "target_latency_seconds", sample->target_latency,
	    "From a commit's capture until the target shows it.", out);
	add_gauge(sample, "overall_latency_seconds", sample->overall_latency,
	    "Source latency plus target latency.", out);
	add_gauge(sample, "apply_latency_seconds", sample->apply_latency,
	    "Since the capture of the change being applied.", out);
	add_gauge(sample, "capture_age_seconds", sample->capture_age,
	    "Since capture last wrote to the journal.", out);
	add_gauge(sample, "source_retained_bytes", sample->retained_bytes,
	    "Log that the source holds for this journal.", out);
	if (sample->task.table_count > 0)
		add_tables(sample, out);
}
