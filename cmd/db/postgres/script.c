/* Scripts for psql.  A quoted value has no type until the server gives it its
 * column's, so no name of a type is ever written. */
#include <inttypes.h>
#include <string.h>

#include "db/numeral.h"
#include "db/postgres/postgres.h"
#include "db/script.h"
#include "format/value.h"

static void
add_escaped_character(struct jrn_buf *sql, const char *bytes, size_t len)
{
	if (*bytes == '\'' || *bytes == '\\')
		jrn_buf_putc(sql, *bytes);
	if (text_is_printable(bytes, len)) {
		jrn_buf_add(sql, bytes, len);
	} else if (*bytes == '\n' || *bytes == '\t') {
		jrn_buf_puts(sql, *bytes == '\n' ? "\\n" : "\\t");
	} else if (len > 1) {
		/* As \u202e, which any encoding reads as that character. */
		format_escaped(sql, bytes, len);
	} else {
		jrn_buf_printf(sql, "\\x%02x", (uint8_t)*bytes);
	}
}

/* With any backslash it is an E string, which no setting reads otherwise. */
static const char *
add_text(struct jrn_buf *sql, const char *text, size_t len)
{
	if (memchr(text, '\0', len) != NULL)
		return "PostgreSQL's text cannot hold a NUL";
	if (memchr(text, '\\', len) != NULL || !text_is_printable(text, len))
		jrn_buf_putc(sql, 'E');
	jrn_buf_putc(sql, '\'');
	for (size_t i = 0, size; i < len; i += size) {
		uint32_t code;

		if ((size = utf8_decode(text + i, len - i, &code)) == 0)
			size = 1;
		add_escaped_character(sql, text + i, size);
	}
	jrn_buf_putc(sql, '\'');
	return NULL;
}

static const char *
literal(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value)
{
	struct numeral numeral;

	if (value->kind == JRN_INT || value->kind == JRN_UINT) {
		format_value(sql, column, value, 0);
	} else if (value->kind != JRN_TEXT) {
		jrn_buf_puts(sql, value->kind == JRN_BYTES ? "E'\\" : "'");
		pg_encode(sql, column, value);
		jrn_buf_putc(sql, '\'');
	} else if (column->type == JRN_T_DECIMAL &&
	    numeral_parse(&numeral, value->bytes, value->len) &&
	    numeral.form == NUMERAL_FINITE) {
		jrn_buf_add(sql, value->bytes, value->len);
	} else {
		return add_text(
		    sql, value->len > 0 ? value->bytes : "", value->len);
	}
	return NULL;
}

/* COALESCE gives the value the column's type, where = would choose another. */
static const char *
equal(const struct jrn_column *column)
{
	return column->type == JRN_T_OTHER ? "@ = COALESCE(?, @)"
					   : SCRIPT_EQUAL;
}

/* Some types have no =, and some a loose one; see dialect.c. */
static const char *
same(const struct jrn_column *column, const struct jrn_value *value)
{
	const bool is_plain_text = column->type == JRN_T_TEXT &&
	    (column->flags & (JRN_COL_CASE_BLIND | JRN_COL_FIXED)) == 0 &&
	    strcmp(column->native, "bpchar") != 0;

	(void)value;
	if (pg_equality_is_exact(column) || is_plain_text ||
	    (column->type == JRN_T_DECIMAL && column->size > 0))
		return NULL;
	return "ROW(@)::text = ROW(COALESCE(?, @))::text";
}

static void
guard_close(struct jrn_buf *sql, uint64_t seq)
{
	jrn_buf_printf(sql,
	    " RETURNING 1)\n  INSERT INTO pg_temp.jrn_undo SELECT %" PRIu64
	    " FROM undone HAVING count(*) <> 1;\n",
	    seq);
}

/* After any error, the server takes COMMIT as ROLLBACK. */
static void
guarded_commit(struct jrn_buf *sql, uint64_t statements)
{
	(void)statements;
	jrn_buf_puts(sql, "COMMIT;\n");
}

const struct script_dialect postgres_script = {
    .engine = "postgres",
    .dialect = &postgres_dialect,
    .holds = &postgres_holds,
    .settings = "SET client_encoding = 'UTF8'; SET IntervalStyle = postgres; "
		"SET lc_monetary = 'C'; SET xmloption = content; "
		"SET array_nulls = on; SET extra_float_digits = 3;\n",
    .literal = literal,
    .equal = equal,
    .same = same,
    .guarded_begin = "BEGIN;\nSET CONSTRAINTS ALL DEFERRED;\n"
		     "CREATE TEMP TABLE jrn_undo (sequence bigint "
		     "CONSTRAINT \"the row has changed since\" CHECK (false)) "
		     "ON COMMIT DROP;\n",
    .guard_open = "WITH undone AS (",
    .guard_close = guard_close,
    .guarded_commit = guarded_commit,
};
