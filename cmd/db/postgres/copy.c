/* Bulk loads, by COPY FROM, in binary where the types allow.  The server's
 * verdict on the rows comes only when the COPY ends. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/binary.h"
#include "db/postgres/target.h"
#include "format/value.h"

/* The server holds this many rows before it puts them in its indexes. */
#define SERVER_BATCH 1000

static int
send_lines(struct pg *pg, struct jrn_error *err)
{
	struct jrn_buf *lines = &pg->queue->copy.lines;
	int rc = jrn_buf_check(lines, err);

	/* In parts, so that libpq does not hold a large row a second time. */
	for (size_t at = 0, len; rc == JRN_OK && at < lines->len; at += len) {
		len = lines->len - at;
		if (len > 2 * PG_SEND_BYTES)
			len = PG_SEND_BYTES;
		if (PQputCopyData(pg->conn, lines->data + at, (int)len) != 1)
			rc = pg_fail(pg, NULL, err);
		else
			rc = pg_flush(pg, err);
	}
	jrn_buf_reset(lines);
	return rc;
}

/* The context of an error is "COPY table, line 7...", in any language.  An
 * index refuses rows in their order, but any other fault may be found ahead of
 * that of an earlier row in the server's batch. */
static uint64_t
tag_at_fault(const struct pg *pg, const PGresult *result)
{
	const struct pg_copy *copy = &pg->queue->copy;
	const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
	uint64_t line;

	if (context == NULL ||
	    (context = strstr(context, jrn_buf_text(&copy->relation))) == NULL)
		return copy->first_tag;
	context += copy->relation.len;
	line = strtoull(context + strcspn(context, "0123456789"), NULL, 10);
	if (!pg_failed_with(pg, "23505"))
		line = line > SERVER_BATCH ? line - SERVER_BATCH : 1;
	if (line > copy->tags_in_step)
		line = copy->tags_in_step;
	return copy->first_tag + (line > 0 ? line - 1 : 0);
}

static int
take_verdict(struct pg *pg, struct jrn_error *err)
{
	struct pg_queue *q = pg->queue;
	struct jrn_error later;
	PGresult *result;
	int rc = pg_next_result(pg, &result, err), finished;

	if (rc < 0)
		return rc;
	if (PQresultStatus(result) != PGRES_COMMAND_OK)
		rc = pg_fail(pg, result, err);
	else if ((q->last_rows = pg_changed_rows(result)) != q->copy.rows)
		rc = jrn_fail(err, JRN_EDATA,
		    "the target kept %" PRIu64
		    " of %s; a trigger took the rest",
		    q->last_rows, counted(q->copy.rows, "row").text);
	if (rc < 0)
		pg->db.failed_tag = tag_at_fault(pg, result);
	PQclear(result);
	finished = pg_finish(pg, NULL, rc < 0 ? &later : err);
	return rc < 0 ? rc : finished;
}

int
pg_copy_end(struct pg *pg, bool abandon, struct jrn_error *err)
{
	struct pg_copy *copy = &pg->queue->copy;
	struct jrn_error later;
	struct jrn_error *report = err;
	int rc = JRN_OK, ended;

	if (!copy->active)
		return JRN_OK;
	copy->active = false;
	if (copy->is_binary)
		pg_binary_end(&copy->lines);
	if (!abandon && (rc = send_lines(pg, err)) < 0)
		report = &later;
	jrn_buf_reset(&copy->lines);
	if (PQputCopyEnd(pg->conn, abandon || rc < 0 ? "abandoned" : NULL) != 1)
		ended = pg_fail(pg, NULL, report);
	else
		ended = take_verdict(pg, report);
	pg->queue->failed |= ended < 0;
	return rc < 0 ? rc : ended;
}

static void
write_copy(struct jrn_buf *sql, const struct jrn_table *shape,
    const struct jrn_value *row)
{
	bool any = false;

	jrn_buf_puts(sql, "COPY ");
	pg_qualified(sql, shape->schema, shape->name);
	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		jrn_buf_puts(sql, any ? ", " : " (");
		pg_name(sql, shape->columns[i].name);
		any = true;
	}
	jrn_buf_puts(sql, any ? ") FROM STDIN" : " FROM STDIN");
}

static int
begin_copy(struct pg *pg, const struct pg_table *table,
    const struct jrn_value *row, uint64_t tag, struct jrn_error *err)
{
	struct pg_copy *copy = &pg->queue->copy;
	struct jrn_buf sql = {0};
	int rc = pg_settle(pg, err);

	if (rc < 0)
		return rc;
	copy->is_binary = !table->needs_text &&
	    pg_binary_writes(
		table->attributes, row, table->table.shape->column_count);
	write_copy(&sql, table->table.shape, row);
	jrn_buf_puts(&sql, copy->is_binary ? " (FORMAT binary)" : "");
	jrn_buf_reset(&copy->relation);
	jrn_buf_printf(&copy->relation, "COPY %s, ", table->table.shape->name);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = jrn_buf_check(&copy->relation, err)) == JRN_OK)
		rc = pg_start_copy(pg, sql.data, PGRES_COPY_IN, err);
	jrn_buf_release(&sql);
	if (rc < 0)
		return pg_refuse(pg, tag, err);
	if (copy->is_binary)
		pg_binary_begin(&copy->lines);
	copy->active = true;
	copy->table = table;
	copy->rows = copy->tags_in_step = 0;
	copy->first_tag = tag;
	return JRN_OK;
}

/* A NUL is sent as an escape, for the server to refuse. */
static void
add_escaped(struct jrn_buf *lines, const char *text, size_t len)
{
	static const char escapes[256] = {['\0'] = '0',
	    ['\t'] = 't',
	    ['\n'] = 'n',
	    ['\r'] = 'r',
	    ['\\'] = '\\'};
	size_t start = 0;

	for (size_t i = 0; i < len; i++) {
		char escape = escapes[(unsigned char)text[i]];

		if (escape == '\0')
			continue;
		jrn_buf_add(lines, text + start, i - start);
		jrn_buf_putc(lines, '\\');
		jrn_buf_add(lines, escape == '0' ? "000" : &escape,
		    escape == '0' ? 3 : 1);
		start = i + 1;
	}
	jrn_buf_add(lines, text + start, len - start);
}

static void
add_line(struct jrn_buf *lines, const struct jrn_table *shape,
    const struct jrn_value *row)
{
	bool any = false;

	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		if (any)
			jrn_buf_putc(lines, '\t');
		any = true;
		if (row[i].kind == JRN_NULL) {
			jrn_buf_add(lines, "\\N", 2);
		} else if (row[i].kind == JRN_TEXT) {
			add_escaped(lines, row[i].bytes, row[i].len);
		} else {
			/* The only escape that these need is for \x. */
			if (row[i].kind == JRN_BYTES)
				jrn_buf_putc(lines, '\\');
			pg_encode(lines, &shape->columns[i], &row[i]);
		}
	}
	jrn_buf_putc(lines, '\n');
}

/* A value that binary cannot say is left for the server to judge as text. */
static int
add_row(struct pg *pg, struct pg_table *table, const struct jrn_value *row,
    uint64_t tag, struct jrn_error *err)
{
	struct pg_copy *copy = &pg->queue->copy;
	const struct jrn_table *shape = table->table.shape;

	if ((!copy->active || copy->table != table) &&
	    begin_copy(pg, table, row, tag, err) < 0)
		return err->code;
	if (copy->is_binary) {
		if (pg_binary_add_row(&copy->lines, table->attributes, row,
			shape->column_count))
			return JRN_OK;
		table->needs_text = true;
		if (begin_copy(pg, table, row, tag, err) < 0)
			return err->code;
	}
	add_line(&copy->lines, shape, row);
	return JRN_OK;
}

int
pg_load(struct target_table *table, const struct jrn_value *row, uint64_t tag,
    struct jrn_error *err)
{
	struct pg *pg = pg_of(table->db);
	struct pg_copy *copy = &pg->queue->copy;
	struct jrn_error ignored;
	int rc;

	if ((rc = add_row(pg, (struct pg_table *)table, row, tag, err)) < 0)
		return rc;
	if (copy->tags_in_step == copy->rows &&
	    tag == copy->first_tag + copy->rows)
		copy->tags_in_step++;
	copy->rows++;
	if (copy->lines.len < PG_SEND_BYTES && !copy->lines.failed)
		return JRN_OK;
	if ((rc = send_lines(pg, err)) < 0)
		(void)pg_copy_end(pg, true, &ignored);
	return rc;
}
