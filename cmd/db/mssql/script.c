/* Scripts for sqlcmd and FreeTDS's tsql.  A transaction is one batch, which any
 * error ends and rolls back. */
#include <inttypes.h>
#include <string.h>

#include "db/mssql/types.h"
#include "db/numeral.h"
#include "db/script.h"
#include "format/value.h"

#define COMMIT "COMMIT;\nGO\n"

bool
ms_could_leave_script(const char *name)
{
	return !text_is_printable(name, strlen(name)) ||
	    strstr(name, "$(") != NULL;
}

static void
adopt(struct jrn_column *column)
{
	struct ms_type type;

	ms_type_adopt(&type, column, false);
	column->type = type.type;
	column->flags = type.flags;
	column->size = type.bounds == MS_LENGTH ? 0 : type.size;
	column->scale = type.scale;
}

/* sqlcmd would take $( for the start of a variable, even in a string. */
static bool
needs_escape(const char *text, size_t size, size_t left)
{
	return !text_is_printable(text, size) ||
	    (*text == '$' && left > 1 && text[1] == '(');
}

/* A string has no escapes, and a sum of short ones is cut at 4,000 units. */
static const char *
add_text(struct jrn_buf *sql, const char *text, size_t len)
{
	bool is_plain = true;
	uint32_t code;

	for (size_t i = 0, size; i < len; i += size) {
		if ((size = utf8_decode(text + i, len - i, &code)) == 0)
			return "it is not valid UTF-8";
		is_plain &= !needs_escape(text + i, size, len - i);
	}
	jrn_buf_puts(sql, is_plain ? "N'" : "(CAST(N'' AS nvarchar(max)) + N'");
	for (size_t i = 0, size; i < len; i += size) {
		size = utf8_decode(text + i, len - i, &code);
		if (code <= UINT16_MAX && needs_escape(text + i, size, len - i))
			jrn_buf_printf(sql, "' + NCHAR(%u) + N'", code);
		else if (code == '\'')
			jrn_buf_puts(sql, "''");
		else
			jrn_buf_add(sql, text + i, size);
	}
	jrn_buf_puts(sql, is_plain ? "'" : "')");
	return NULL;
}

/* Without an exponent it would be a decimal.  A real is compared as a double.
 */
static void
add_float(struct jrn_buf *sql, double number)
{
	char text[FLOAT_TEXT];

	(void)format_float(text, number, sizeof number);
	jrn_buf_printf(
	    sql, "%s%s", text, strchr(text, 'e') != NULL ? "" : "e0");
}

static bool
is_hex(const struct jrn_value *value)
{
	char byte;

	for (size_t i = 2; i + 1 < value->len; i += 2)
		if (!hex_decode(&byte, value->bytes + i, 1))
			return false;
	return value->len >= 2 && value->len % 2 == 0 &&
	    memcmp(value->bytes, "0x", 2) == 0;
}

/* One that needs a cast to its type. */
static const char *
add_typed(struct jrn_buf *sql, const struct ms_type *type,
    const struct jrn_value *value)
{
	struct jrn_buf operand = {0};
	const char *why = NULL;

	if (!(type->traits & MS_AS_HEX))
		why = add_text(&operand, value->bytes, value->len);
	else if (is_hex(value))
		jrn_buf_add(&operand, value->bytes, value->len);
	else
		why = "it is not 0x and hexadecimal digits";
	if (why == NULL && !operand.failed && ms_lacks_minutes(type, value)) {
		jrn_buf_set_len(&operand, operand.len - 1);
		jrn_buf_puts(&operand, ":00'");
	}
	ms_cast(sql, type, jrn_buf_text(&operand));
	sql->failed |= operand.failed;
	jrn_buf_release(&operand);
	return why;
}

const char *
ms_constant(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value)
{
	struct numeral numeral;
	char digits[INT_TEXT];
	struct ms_type type;
	const char *why;

	ms_type_of(&type, column);
	if ((why = ms_limit(&type, value)) != NULL)
		return why;
	if (value->kind == JRN_INT || value->kind == JRN_UINT) {
		jrn_buf_add(sql, digits, format_int(digits, value));
	} else if (value->kind == JRN_FLOAT) {
		add_float(sql, value->f);
	} else if (value->kind == JRN_BYTES) {
		jrn_buf_puts(sql, "0x");
		format_hex(sql, value->bytes, value->len);
	} else if (type.type == JRN_T_DECIMAL &&
	    numeral_parse(&numeral, value->bytes, value->len) &&
	    numeral.form == NUMERAL_FINITE) {
		jrn_buf_add(sql, value->bytes, value->len);
	} else {
		return type.type == JRN_T_TEXT
		    ? add_text(sql, value->bytes, value->len)
		    : add_typed(sql, &type, value);
	}
	return NULL;
}

static const char *
same(const struct jrn_column *column, const struct jrn_value *value)
{
	(void)value;
	return ms_same_test(column);
}

/* Whether a table that came from another engine has an IDENTITY is left to the
 * server. */
static void
allow_serials(struct jrn_buf *sql, const struct jrn_table *shape, bool allows)
{
	struct jrn_buf name = {0};

	ms_table(&name, shape->schema, shape->name);
	jrn_buf_puts(sql, "IF IDENT_SEED(");
	ms_literal(sql, jrn_buf_text(&name));
	jrn_buf_printf(sql, ") IS NOT NULL SET IDENTITY_INSERT %s %s;\n",
	    jrn_buf_text(&name), allows ? "ON" : "OFF");
	sql->failed |= name.failed;
	jrn_buf_release(&name);
}

static void
guard_close(struct jrn_buf *sql, uint64_t seq)
{
	jrn_buf_printf(sql,
	    ";\n  IF @@ROWCOUNT <> 1 THROW 50000, 'the row has changed since "
	    "sequence %" PRIu64 "', 1;\n",
	    seq);
}

static void
guarded_commit(struct jrn_buf *sql, uint64_t statements)
{
	(void)statements;
	jrn_buf_puts(sql, COMMIT);
}

const struct script_dialect mssql_script = {
    .engine = "mssql",
    .dialect = &mssql_dialect,
    .holds = &mssql_holds,
    .settings = "SET XACT_ABORT, NOCOUNT, QUOTED_IDENTIFIER, ANSI_NULLS, "
		"ANSI_PADDING, ANSI_WARNINGS, ARITHABORT, "
		"CONCAT_NULL_YIELDS_NULL ON; SET DATEFORMAT ymd;\nGO\n",
    .begin = "BEGIN TRANSACTION;\n",
    .commit = COMMIT,
    .could_escape = ms_could_leave_script,
    .adopt = adopt,
    .literal = ms_constant,
    .same = same,
    .allow_serials = allow_serials,
    .guarded_begin = "BEGIN TRANSACTION;\n",
    .guard_open = "",
    .guard_close = guard_close,
    .guarded_commit = guarded_commit,
};
