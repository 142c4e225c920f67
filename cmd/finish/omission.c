/* What the source has and the target lacks, for a person to make. */
#include <string.h>

#include "finish/finish.h"
#include "format/value.h"

static void
omit_as_text(
    struct jrn_buf *out, const struct schema_object *object, const char *why)
{
	jrn_buf_printf(out, "not carried: %s", object->kind);
	jrn_buf_puts(out, object->name[0] != '\0' ? " " : "");
	format_name(out, object->name);
	jrn_buf_puts(out, object->table[0] != '\0' ? " of " : "");
	format_name(out, object->table);
	if (why != NULL) {
		jrn_buf_puts(out, ": ");
		format_name(out, why);
	}
	jrn_buf_putc(out, '\n');
}

void
omit(struct finisher *finisher, const struct schema_object *object,
    const char *why)
{
	struct report *out = &finisher->omissions;

	if (!finisher->options->json) {
		omit_as_text(&out->text, object, why);
		return;
	}
	report_open(out, NULL, '{');
	report_text(out, "kind", object->kind);
	report_text(
	    out, "table", object->table[0] != '\0' ? object->table : NULL);
	report_text(out, "name", object->name[0] != '\0' ? object->name : NULL);
	report_text(out, "reason", why);
	report_close(out, '}');
}

int
omit_if_refused(struct finisher *finisher, const struct schema_object *object,
    int rc, const struct jrn_error *err)
{
	if (rc == JRN_EDATA)
		omit(finisher, object, err->message);
	return rc < 0 && rc != JRN_EDATA ? rc : JRN_OK;
}

static void
omit_of(const struct finishing *table, const char *kind, const char *name,
    const char *why)
{
	omit(table->finisher,
	    &(struct schema_object){kind, table->pair.label, name}, why);
}

static void
omit_of_columns(const struct finishing *table)
{
	const struct jrn_table *source = table->pair.source;
	bool sees_case = false;

	for (uint32_t i = 0; i < source->column_count; i++) {
		const struct jrn_column *column = &source->columns[i];
		const int32_t to = finishing_column(table, i);
		uint32_t lost;

		if (to < 0) {
			omit_of(table, "column", column->name, NULL);
			continue;
		}
		lost = column->flags & ~table->shape->columns[to].flags;
		sees_case |= (lost & JRN_COL_CASE_BLIND) != 0 &&
		    column->type == JRN_T_TEXT;
		if ((lost & JRN_COL_GENERATED) != 0)
			omit_of(table, "formula", column->name,
			    "the target's column only has its values");
		if ((lost & JRN_COL_NOT_NULL) != 0 &&
		    counterpart_tells_not_null(table->shape, (uint32_t)to))
			omit_of(table, "NOT NULL", column->name, NULL);
	}
	if (sees_case)
		omit_of(table, "collation", "",
		    "in the target, letter case and accents count");
}

void
omit_what_differs(const struct finishing *table)
{
	const struct layout *layout = &table->pair.layout;

	omit_of_columns(table);
	for (uint32_t i = 0; i < layout->table.index_count; i++)
		if (!counterpart_has_index(
			&table->pair, table->shape, &layout->table.indexes[i]))
			omit_of(table, "index", layout->table.indexes[i].name,
			    NULL);
	for (uint32_t i = 0; i < layout->lost_index_count; i++)
		omit_of(table, "index", layout->lost_indexes[i],
		    "the model changes its columns");
	if ((table->pair.source->flags & ~table->shape->flags &
		JRN_TABLE_PARTITIONED) != 0)
		omit_of(table, "partitioning", "", NULL);
}

struct objects {
	struct finisher *finisher;
	struct jrn_buf present; /* a line for each of the target's */
	struct jrn_buf line;
};

static int
spell(struct objects *all, const struct schema_object *object,
    struct jrn_error *err)
{
	jrn_buf_reset(&all->line);
	jrn_buf_putc(&all->line, '\n');
	omit_as_text(&all->line, object, NULL);
	return jrn_buf_check(&all->line, err);
}

static int
note_present(
    void *context, const struct schema_object *object, struct jrn_error *err)
{
	struct objects *all = context;

	if (spell(all, object, err) < 0)
		return err->code;
	jrn_buf_puts(&all->present, all->line.data);
	return jrn_buf_check(&all->present, err);
}

static bool
is_of_finished_table(const struct task *task, const char *label)
{
	for (size_t i = 0; i < task->state.table_count; i++) {
		const struct task_table *table = task->state.tables[i];
		const struct jrn_table names = task_table_names(table);

		if (strcmp(jrn_buf_text(&table->label), label) == 0)
			return selection_has(&task->model->selection, &names);
	}
	return false;
}

static int
omit_if_absent(
    void *context, const struct schema_object *object, struct jrn_error *err)
{
	struct objects *all = context;

	if (spell(all, object, err) < 0)
		return err->code;
	if (strstr(jrn_buf_text(&all->present), all->line.data) == NULL &&
	    (object->table[0] == '\0' ||
		is_of_finished_table(&all->finisher->task, object->table)))
		omit(all->finisher, object, NULL);
	return JRN_OK;
}

int
omit_objects(struct finisher *finisher, struct jrn_error *err)
{
	struct db *source = finisher->source, *target = finisher->target;
	struct objects all = {.finisher = finisher};
	int rc =
	    target->engine->schema->objects(target, note_present, &all, err);

	if (rc == JRN_OK)
		rc = source->engine->schema->objects(
		    source, omit_if_absent, &all, err);
	jrn_buf_release(&all.present);
	jrn_buf_release(&all.line);
	return rc;
}
