/* A load into batches.  Each table keeps what its snapshot held, so that the
 * changes that follow leave just that out. */
#include <string.h>

#include "cli/progress.h"
#include "cli/system.h"
#include "feed/feeder.h"
#include "task/local.h"
#include "task/recover.h"

/* The feed's other tables must miss nothing, so its mark only moves back. */
static int
register_load(struct feeder *feeder, struct jrn_error *err)
{
	const struct jrn_header *header = jrn_reader_header(feeder->reader);
	const struct jrn_catalog *tables = jrn_reader_catalog(feeder->reader);
	struct task_state *state = &feeder->task.state;
	bool has_others = false;

	for (size_t i = 0; i < state->table_count; i++)
		has_others |= !state->tables[i]->gone &&
		    jrn_catalog_find(tables, state->tables[i]->id) == NULL;
	if (has_others &&
	    header->start.journal_id != state->mark.checkpoint.journal_id) {
		jrn_fail(err, JRN_EUSAGE,
		    "the load is tied to another journal than task \"%s\"",
		    feeder->model->name);
		return jrn_hint(err,
		    "Give jrn-load the task's journal with -j, or load all of "
		    "its tables.");
	}
	if (!has_others || header->start.seq < state->mark.checkpoint.seq)
		state->mark = (struct mark){.checkpoint = header->start};
	for (size_t i = 0; i < tables->count; i++) {
		struct task_table *table;

		if (keep_table(feeder, tables->tables[i], &table, err) < 0)
			return err->code;
		table->state = TABLE_LOADING;
		table->loaded_rows = 0;
	}
	if (selections_merge(&state->selections, header->selection, err) < 0)
		return err->code;
	return keep_save(feeder, err);
}

static int
note(
    struct feeder *feeder, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct task_table *table =
	    task_find_table(&feeder->task.state, entry->table->id);

	if (table == NULL && keep_table(feeder, entry->table, &table, err) < 0)
		return err->code;
	if (entry->type == JRN_PT) {
		table->loaded_rows++;
		progress_add(1);
	} else if (entry->type == JRN_LE) {
		table->state = TABLE_RUNNING;
	}
	if (entry->type != JRN_LB)
		return JRN_OK;
	if ((entry->flags & JRN_RESUMED) == 0)
		return kept_cut_set(&table->loaded, entry->cut, err);
	jrn_fail(err, JRN_EUSAGE, "the load goes on in the midst of table %s",
	    jrn_buf_text(&table->label));
	return jrn_hint(err,
	    "Give jrn-load --from this task's checkpoint, or leave --from "
	    "out.");
}

/* Rows can be cut into batches anywhere, but a stream is whole or nothing. */
static int
take(
    struct feeder *feeder, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct printer *printer = &feeder->printer;

	if (note(feeder, entry, err) < 0 ||
	    printer_add(printer, entry, err) < 0)
		return err->code;
	feeder->has_batch |= entry->type == JRN_PT ||
	    printer->form->line != NULL || printer->form->is_verbatim;
	/* Only a write, which empties the page, makes the spool grow. */
	if (printer->form->is_verbatim || printer->page.out.text.len > 0 ||
	    !feeder->has_batch ||
	    spool_offset(&printer->spool) < feeder->model->batch_memory)
		return JRN_OK;
	printer_rest(printer);
	return batch_deliver(feeder, err);
}

static bool
fulfils(struct feeder *feeder, const struct recovery *recovery)
{
	const struct jrn_catalog *loaded = jrn_reader_catalog(feeder->reader);
	const struct task_state *state = &feeder->task.state;

	if (strcmp(jrn_buf_text(&recovery->action), "load") != 0)
		return false;
	for (size_t i = 0; i < state->table_count; i++)
		if (!state->tables[i]->gone &&
		    recovery_means(recovery, state->tables[i]) &&
		    jrn_catalog_find(loaded, state->tables[i]->id) == NULL)
			return false;
	return true;
}

/* A load that someone fed does as well as the one that was asked for. */
static int
finish(struct feeder *feeder, struct jrn_error *err)
{
	static const struct recoveries none = {0};
	struct task_state *state = &feeder->task.state;

	printer_rest(&feeder->printer);
	if (batch_deliver(feeder, err) < 0 ||
	    recoveries_import(&feeder->task, true, err) < 0)
		return err->code;
	if (state->imported.count == 0 && state->recoveries.count == 0)
		return JRN_OK;
	for (size_t i = state->recoveries.count; i-- > 0;)
		if (fulfils(feeder, &state->recoveries.items[i]))
			recoveries_remove(&state->recoveries, i);
	return keep_save(feeder, err) < 0
	    ? err->code
	    : local_write_recoveries(
		  feeder->task.folder, feeder->model, &none, err);
}

int
feed_load(struct feeder *feeder, struct jrn_error *err)
{
	const struct options *options = feeder->options;
	struct jrn_entry entry;
	int rc;

	if (options->from != NULL || options->to != NULL) {
		jrn_fail(err, JRN_EUSAGE,
		    "this is a load, which takes no --from or --to");
		return jrn_hint(err, "jrn-load --from resumes one.");
	}
	if (start_check_selection(feeder,
		jrn_reader_header(feeder->reader)->selection, "the load",
		err) < 0 ||
	    batch_begin(feeder, err) < 0 || register_load(feeder, err) < 0)
		return err->code;
	while ((rc = jrn_reader_next(feeder->reader, &entry, err)) != JRN_END) {
		if (stop_requested())
			return stop_error(err);
		if ((rc == JRN_OK && (rc = take(feeder, &entry, err)) < 0) ||
		    (rc < 0 && rc != JRN_EINTR))
			return rc;
	}
	return finish(feeder, err);
}
