/* Each step first looks whether the target has the thing, so nothing is stored,
 * a rerun is quick, and what a person has made stays as it is. */
#include <inttypes.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/read.h"
#include "finish/finish.h"
#include "task/checkpoint.h"

int
finishing_open(struct finishing *table, struct finisher *finisher,
    const struct jrn_table *source, struct jrn_error *err)
{
	struct counterpart *pair = &table->pair;
	int rc;

	*table = (struct finishing){.finisher = finisher};
	if (counterpart_record(&finisher->task.state, source) == NULL)
		return JRN_END;
	if (counterpart_find(pair, &finisher->task, source, err) < 0)
		return err->code;
	if (pair->policy.update_only)
		return JRN_END;
	if (pair->table->state == TABLE_LOADING) {
		jrn_fail(
		    err, JRN_EUSAGE, "table %s is not loaded yet", pair->label);
		return jrn_hint(err, "Run jrn-load without --finish first.");
	}
	rc = counterpart_shape(pair, finisher->target, &table->shape, err);
	if (rc != JRN_END)
		return rc;
	jrn_fail(err, JRN_EDATA, "%s has no table \"%s\"",
	    finisher->target->label, pair->layout.table.name);
	return jrn_hint(err, "Load that table again with jrn-load -T.");
}

void
finishing_close(struct finishing *table)
{
	jrn_table_free(table->shape);
	counterpart_release(&table->pair);
}

int32_t
finishing_column(const struct finishing *table, uint32_t from)
{
	const int32_t at = layout_position(&table->pair.layout, from);

	return at >= 0
	    ? counterpart_column(&table->pair, table->shape, (uint32_t)at)
	    : -1;
}

static int
complete(const struct finishing *table, struct jrn_error *err)
{
	struct finisher *f = table->finisher;
	const uint64_t added = f->defaults + f->foreign_keys;
	int rc;

	if ((rc = finish_sequences(table, err)) < 0 ||
	    (rc = finish_defaults(table, err)) < 0 ||
	    (rc = finish_references(table, err)) < 0 ||
	    (rc = f->target->engine->schema->analyse(f->target, table->shape,
		 f->defaults + f->foreign_keys > added, err)) < 0)
		return rc;
	f->analysed += rc == JRN_OK;
	omit_what_differs(table);
	return JRN_OK;
}

static int
finish_table(
    struct finisher *f, const struct jrn_table *source, struct jrn_error *err)
{
	struct finishing table;
	int rc = finishing_open(&table, f, source, err);

	if (rc == JRN_OK) {
		message_detail("finishing table %s", table.pair.label);
		rc = complete(&table, err);
	} else if (rc == JRN_END && !table.pair.is_known) {
		struct jrn_buf label = {0};

		jrn_table_label(source, &label);
		omit(f,
		    &(struct schema_object){"table", "", jrn_buf_text(&label)},
		    "the task does not have it");
		jrn_buf_release(&label);
	}
	finishing_close(&table);
	return rc < 0 ? rc : JRN_OK;
}

static int
open_sides(struct finisher *f, struct jrn_error *err)
{
	const struct model *model = &f->options->model;

	if (db_connect(&f->source, model->source, DB_SOURCE, err) < 0 ||
	    db_connect(&f->target, model->target, DB_TARGET_AS_IS, err) < 0 ||
	    db_refuse_same(f->source, model->source, f->target, err) < 0 ||
	    task_open(&f->task, f->target, model, err) < 0)
		return err->code;
	if (f->task.state.instance == 0) {
		task_is_unknown(model, f->target->label, err);
		return jrn_hint(err, "Run jrn-load without --finish first.");
	}
	if ((model->target_state && task_lock(&f->task, LOCK_LOAD, err) < 0) ||
	    f->source->engine->read->tables(f->source, &f->tables, err) < 0)
		return err->code;
	return selection_check(
	    &model->selection, &f->tables, f->source->label, err);
}

static int
finish_all(struct finisher *f, struct jrn_error *err)
{
	if (open_sides(f, err) < 0 || finish_free_sequences(f, err) < 0)
		return err->code;
	for (size_t i = 0; i < f->tables.count; i++) {
		const struct jrn_table *source = f->tables.tables[i];

		if (stop_requested())
			return stop_error(err);
		if (selection_has(&f->options->model.selection, source) &&
		    finish_table(f, source, err) < 0)
			return err->code;
	}
	return omit_objects(f, err);
}

static int
report_finish(struct finisher *f, struct jrn_error *err)
{
	const struct jrn_buf *omissions = &f->omissions.text;
	struct report report = {0};

	message_note("set %" PRIu64 " sequences, added %" PRIu64
		     " defaults and %" PRIu64
		     " foreign keys, and analysed %" PRIu64 " tables",
	    f->sequences, f->defaults, f->foreign_keys, f->analysed);
	if (jrn_buf_check(omissions, err) < 0)
		return err->code;
	if (!f->options->json)
		return output_write(omissions, err);
	report_open(&report, NULL, '{');
	report_count(&report, "sequences", f->sequences);
	report_count(&report, "defaults", f->defaults);
	report_count(&report, "foreign_keys", f->foreign_keys);
	report_count(&report, "analysed", f->analysed);
	report_key(&report, "not_carried");
	jrn_buf_printf(&report.text, "[%s]", jrn_buf_text(omissions));
	report_close(&report, '}');
	return report_print(&report, err);
}

int
finish_main(const struct options *options, struct jrn_error *err)
{
	struct finisher f = {.options = options};
	int rc;

	if (options_need_source(options, err) < 0 ||
	    options_need_target(options, err) < 0)
		return err->code;
	stop_on_signals();
	if ((rc = finish_all(&f, err)) == JRN_OK &&
	    (rc = report_finish(&f, err)) == JRN_OK && f.broken_keys > 0) {
		jrn_fail(err, JRN_EDATA,
		    "the target's rows break %" PRIu64
		    " of the foreign keys; all else is done",
		    f.broken_keys);
		rc = jrn_hint(err,
		    "Let jrn-apply catch up, or mend those rows in the source, "
		    "and run this again.");
	}
	jrn_buf_release(&f.omissions.text);
	jrn_catalog_release(&f.tables);
	task_close(&f.task);
	db_close(f.target);
	db_close(f.source);
	return rc;
}
