/* An entry as one JSON object.  No value is altered to fit: what JSON has no
 * number or string for is spelled as a string or in base64, and says so. */
#include <math.h>
#include <string.h>

#include "format/definition.h"
#include "format/line.h"
#include "format/value.h"

static struct jrn_buf *
fresh_scratch(struct page *page)
{
	jrn_buf_set_len(&page->scratch, 0);
	return &page->scratch;
}

static void
add_label(struct page *page, const char *key, const struct jrn_table *table)
{
	jrn_table_label(table, fresh_scratch(page));
	report_text(&page->out, key, jrn_buf_text(&page->scratch));
}

static void
add_transaction(struct page *page, const struct jrn_txn *txn)
{
	struct report *out = &page->out;

	report_text(out, "txn", txn->id);
	if (txn->time != page->time) {
		page->time = txn->time;
		jrn_buf_set_len(&page->time_text, 0);
		format_time(&page->time_text, txn->time);
	}
	report_text(out, "time",
	    txn->time != 0 ? jrn_buf_text(&page->time_text) : NULL);
	report_text(out, "pos", txn->pos.text);
	if (txn->user[0] != '\0')
		report_text(out, "user", txn->user);
}

bool
json_needs_base64(const struct jrn_value *value)
{
	return value->kind == JRN_BYTES ||
	    (value->kind == JRN_TEXT &&
		!text_is_utf8(value->bytes, value->len));
}

void
json_value(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value)
{
	if (value->kind == JRN_NULL) {
		jrn_buf_puts(out, "null");
	} else if (json_needs_base64(value)) {
		jrn_buf_putc(out, '"');
		format_base64(out, value->bytes, value->len);
		jrn_buf_putc(out, '"');
	} else if (value->kind == JRN_TEXT) {
		json_string(out, value->bytes, value->len);
	} else if (column->type == JRN_T_DECIMAL ||
	    (value->kind == JRN_FLOAT && !isfinite(value->f))) {
		jrn_buf_putc(out, '"');
		format_value(out, column, value, 0);
		jrn_buf_putc(out, '"');
	} else {
		format_value(out, column, value, 0);
	}
}

static bool
is_unchanged(const struct jrn_value *value)
{
	return value->kind == JRN_UNCHANGED;
}

static bool
is_not_logged(const struct jrn_value *value)
{
	return value->kind == JRN_ABSENT;
}

/* Adds nothing when no column qualifies. */
static void
list_columns(struct report *out, const char *key, const struct line *line,
    bool (*qualifies)(const struct jrn_value *))
{
	const struct jrn_table *table = line->entry->table;
	bool opened = false;

	for (uint32_t i = 0; i < table->column_count; i++) {
		if (!qualifies(&line->image[i]))
			continue;
		if (!opened)
			report_open(out, key, '[');
		opened = true;
		report_text(out, NULL, table->columns[i].name);
	}
	if (opened)
		report_close(out, ']');
}

static void
add_cell(struct report *out, const struct line *line, uint32_t at)
{
	const struct jrn_column *column = &line->entry->table->columns[at];
	const struct jrn_value *value = &line->image[at];

	if (is_unchanged(value) || is_not_logged(value))
		return;
	report_key(out, column->name);
	json_value(&out->text, column, value);
}

static void
add_row(struct report *out, const struct line *line)
{
	report_open(out, "row", '{');
	for (uint32_t i = 0; i < line->entry->table->column_count; i++)
		add_cell(out, line, i);
	report_close(out, '}');
	list_columns(out, "unchanged", line, is_unchanged);
	list_columns(out, "not_logged", line, is_not_logged);
	list_columns(out, "base64", line, json_needs_base64);
}

/* Where a load stands. */
static void
add_load_key(struct report *out, const struct line *line)
{
	const struct jrn_columns *key = &line->entry->table->key;

	report_open(out, line->type == JRN_LB ? "after" : "up_to", '{');
	for (uint32_t i = 0; i < key->count; i++)
		add_cell(out, line, key->at[i]);
	report_close(out, '}');
}

static void
add_part(struct report *out, const struct line *line)
{
	const struct jrn_part *part = line->part;

	report_text(
	    out, "column", line->entry->table->columns[part->column].name);
	report_text(out, "image", part->before ? "before" : "after");
	report_count(out, "offset", part->offset);
	report_count(out, "length", part->len);
}

static void
add_definition(struct report *out, const struct jrn_table *table)
{
	report_open(out, "columns", '[');
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];

		report_open(out, NULL, '{');
		report_count(out, "id", column->id);
		report_text(out, "name", column->name);
		report_text(out, "type", jrn_type_name(column->type));
		report_text(out, "native", column->native);
		report_bool(
		    out, "nullable", !(column->flags & JRN_COL_NOT_NULL));
		report_close(out, '}');
	}
	report_close(out, ']');
	report_open(out, "key", '[');
	for (uint32_t i = 0; i < table->key.count; i++)
		report_text(out, NULL, table->columns[table->key.at[i]].name);
	report_close(out, ']');
}

static void
add_structure(struct page *page, const struct line *line)
{
	const struct jrn_entry *entry = line->entry;
	struct report *out = &page->out;

	if (entry->previous != NULL && line->type == JRN_FN) {
		add_label(page, "old_table", entry->previous);
	} else if (entry->previous != NULL) {
		format_difference(
		    fresh_scratch(page), entry->previous, entry->table);
		report_text(out, "change", jrn_buf_text(&page->scratch));
	}
	if (line_defines(line))
		add_definition(out, entry->table);
	if (entry->member != NULL)
		report_text(out, "member", entry->member->name);
	if (entry->member != NULL && line->type == JRN_MN)
		report_text(out, "old_member", entry->member->old_name);
}

static void
add_change(struct page *page, const struct line *line)
{
	add_label(page, "table", line->entry->table);
	if (line->part != NULL) {
		add_part(&page->out, line);
		return;
	}
	add_structure(page, line);
	if (line->image == NULL)
		return;
	if (line->type == JRN_LB || line->type == JRN_LC)
		add_load_key(&page->out, line);
	else
		add_row(&page->out, line);
}

void
line_as_json(struct page *page, const struct line *line)
{
	struct report *out = &page->out;

	report_open(out, NULL, '{');
	report_sequence(out, "seq", line->seq);
	report_text(out, "type", jrn_entry_name(line->type));
	add_transaction(page, line->entry->txn);
	if (line->entry->table != NULL)
		add_change(page, line);
	if (line->checkpoint != NULL) {
		jrn_checkpoint_format(
		    line->checkpoint, NULL, fresh_scratch(page));
		report_text(out, "checkpoint", jrn_buf_text(&page->scratch));
	}
	for (const struct flag_name *f = entry_flag_names; f->name != NULL; f++)
		if (line->entry->flags & f->flag)
			report_bool(out, f->name, true);
	report_close(out, '}');
	report_end_line(out);
}
