/* What all formats share. */
#include <inttypes.h>
#include <string.h>

#include "cli/bound.h"
#include "cli/message.h"
#include "cli/nearest.h"
#include "format/printer.h"

enum { FLUSH_BYTES = 64 * 1024 };

static const struct form form_text = {.line = line_as_text};
static const struct form form_json = {.line = line_as_json};

/* In the order of PRINTER_FORMATS. */
static const struct form *const forms[] = {
    &form_text, &form_json, &form_sql, &form_debezium, &form_stream};

static int
choose_undo(struct printer *printer, const struct options *options,
    struct jrn_error *err)
{
	if (options->follow) {
		jrn_fail(err, JRN_EUSAGE, "--undo cannot go with --follow");
		return jrn_hint(
		    err, "It begins with the last change: leave out -f.");
	}
	if (printer->form != &form_text && printer->form != &form_sql) {
		jrn_fail(err, JRN_EUSAGE, "--undo writes only SQL");
		return jrn_hint(err, "Leave out --format.");
	}
	printer->form = &form_undo;
	return JRN_OK;
}

int
printer_open(struct printer *printer, const struct options *options,
    const char *dialect, bool undo, struct jrn_error *err)
{
	*printer = (struct printer){
	    .form = forms[words_index(PRINTER_FORMATS, options->format)],
	    .model = &options->model,
	    .page.verbose = message_is_verbose(),
	    .types = UINT32_MAX,
	    .last = UINT64_MAX};
	if (undo && choose_undo(printer, options, err) < 0)
		return err->code;
	if (dialect == NULL)
		return JRN_OK;
	if (printer->form->is_script)
		return script_find(dialect, &printer->script.dialect, err);
	jrn_fail(err, JRN_EUSAGE, "--dialect is only for SQL");
	return jrn_hint(err, "Add --format sql.");
}

int
printer_begin(
    struct printer *printer, struct jrn_reader *reader, struct jrn_error *err)
{
	printer->reader = reader;
	printer->statements = 0;
	if (printer->form->is_script && printer->script.dialect == NULL &&
	    script_find(jrn_reader_header(reader)->engine,
		&printer->script.dialect, err) < 0)
		return err->code;
	if (printer->form->begin != NULL &&
	    printer->form->begin(printer, err) < 0)
		return err->code;
	printer_rest(printer);
	return JRN_OK;
}

static int
add_lines(struct printer *printer, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	for (size_t i = 0; i < line_count(entry); i++) {
		struct line line;

		line_at(entry, i, &line);
		if (line.seq > printer->last ||
		    (printer->types & UINT32_C(1) << line.type) == 0)
			continue;
		if (printer->form->line == NULL)
			return printer->form->change(printer, entry, err);
		if (entry_is_checkpoint(entry))
			line.checkpoint =
			    jrn_reader_checkpoint(printer->reader);
		printer->form->line(&printer->page, &line);
	}
	return JRN_OK;
}

int
printer_add(struct printer *printer, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct jrn_buf *text = &printer->page.out.text;
	const size_t len = text->len;

	printer->is_holding = true;
	printer->is_at_rest = false;
	if (add_lines(printer, entry, err) < 0) {
		/* Half a statement could be a whole one with a wider reach. */
		jrn_buf_set_len(text, len);
		return err->code;
	}
	if (text->len < FLUSH_BYTES && !text->failed)
		return JRN_OK;
	return printer_flush(printer, err);
}

void
printer_rest(struct printer *printer)
{
	if (printer->form->rest != NULL)
		printer->form->rest(printer);
	printer->is_holding |= printer->page.out.text.len > 0;
	printer->is_at_rest = true;
	if (printer->spool.is_open)
		printer->size_at_rest =
		    spool_offset(&printer->spool) + printer->page.out.text.len;
}

int
printer_take_back(struct printer *printer, struct jrn_error *err)
{
	printer->in_transaction = false;
	if (printer->writer != NULL)
		return jrn_writer_rollback(printer->writer, err);
	if (printer_flush(printer, err) < 0)
		return err->code;
	return spool_cut(&printer->spool, printer->size_at_rest, err);
}

int
printer_flush(struct printer *printer, struct jrn_error *err)
{
	printer->is_holding = false;
	if (printer->writer != NULL)
		return jrn_writer_sync(printer->writer, err);
	return page_flush(&printer->page,
	    printer->spool.is_open ? &printer->spool : NULL, err);
}

int
printer_end(struct printer *printer, struct jrn_error *err)
{
	if (printer->form->end != NULL && printer->form->end(printer, err) < 0)
		return err->code;
	return printer_flush(printer, err);
}

void
printer_close(struct printer *printer)
{
	jrn_writer_close(printer->writer);
	script_release(&printer->script);
	spool_close(&printer->spool);
	page_release(&printer->page);
}

int
printer_blame(
    const struct jrn_entry *entry, const char *verb, struct jrn_error *err)
{
	const struct jrn_error cause = *err;
	struct jrn_buf what = {0};

	if (cause.code != JRN_EDATA)
		return cause.code;
	if (entry->seq != 0)
		jrn_buf_printf(&what, "sequence %" PRIu64 " ", entry->seq);
	jrn_buf_printf(&what, "(%s, ", jrn_entry_name(entry->type));
	jrn_table_label(entry->table, &what);
	jrn_fail(err, cause.code, "cannot %s %s): %s", verb,
	    jrn_buf_text(&what), cause.message);
	jrn_buf_release(&what);
	return jrn_hint(err, "%s", cause.hint);
}

void
printer_warn(const struct jrn_entry *entry, const char *consequence)
{
	struct jrn_buf label = {0};

	jrn_table_label(entry->table, &label);
	message_warn("table %s has a %s entry: %s", jrn_buf_text(&label),
	    jrn_entry_name(entry->type), consequence);
	jrn_buf_release(&label);
}
