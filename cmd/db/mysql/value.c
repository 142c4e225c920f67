/* Values to and from the server's text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "db/mysql/types.h"
#include "db/numeral.h"
#include "db/scanner.h"
#include "format/value.h"

#define UTC "+00"
/* Stands for text that has no faithful form in Unicode.  It is not UTF-8. */
#define UNCONVERTIBLE "\xff"

/* Other character sets have bytes that become ?, or two codes for one
 * character. */
bool
my_may_not_convert(const struct jrn_column *column)
{
	return column->type == JRN_T_TEXT && column->collation[0] != '\0' &&
	    strncmp(column->collation, "utf", strlen("utf")) != 0 &&
	    strncmp(column->collation, "latin1_", strlen("latin1_")) != 0;
}

/* In a form, @ is the column, # its size and & its character set. */
static const char *
select_form(const struct jrn_column *column)
{
	switch (column->type) {
	case JRN_T_FLOAT:
		return "CAST(@ AS double)";
	case JRN_T_BITS:
		return "lpad(bin(@), #, '0')";
	case JRN_T_INT:
	case JRN_T_DECIMAL:
		return strstr(column->native, "zerofill") != NULL ? "(@ + 0)"
								  : "@";
	default:
		break;
	}
	if (!my_may_not_convert(column))
		return "@";
	return "if(CAST(CONVERT(CONVERT(@ USING utf8mb4) USING &) AS binary) "
	       "<=> CAST(@ AS binary), "
	       "CAST(CONVERT(@ USING utf8mb4) AS binary), x'ff')";
}

void
my_select(
    struct jrn_buf *sql, const char *prefix, const struct jrn_column *column)
{
	for (const char *c = select_form(column); *c != '\0'; c++) {
		if (*c == '@') {
			jrn_buf_puts(sql, prefix);
			my_name(sql, column->name);
		} else if (*c == '#') {
			jrn_buf_printf(sql, "%u", column->size);
		} else if (*c == '&') {
			my_charset(sql, column->collation);
		} else {
			jrn_buf_putc(sql, *c);
		}
	}
}

static bool
decode_integer(const char *text, size_t len, struct jrn_value *value)
{
	const bool negative = len > 0 && *text == '-';
	uint64_t magnitude = 0;

	for (size_t i = negative; i < len; i++) {
		const uint64_t digit = (uint64_t)(text[i] - '0');

		if (!is_digit(text[i]) || magnitude > (UINT64_MAX - digit) / 10)
			return false;
		magnitude = magnitude * 10 + digit;
	}
	*value = (struct jrn_value){
	    .kind = negative || magnitude <= INT64_MAX ? JRN_INT : JRN_UINT,
	    .u = negative ? -magnitude : magnitude};
	return len > negative &&
	    (!negative || magnitude <= (uint64_t)INT64_MAX + 1);
}

static bool
decode_float(const char *text, size_t len, struct jrn_value *value)
{
	char copy[64];
	char *end;

	if (len == 0 || len >= sizeof copy)
		return false;
	memcpy(copy, text, len);
	copy[len] = '\0';
	*value = (struct jrn_value){.kind = JRN_FLOAT, .f = strtod(copy, &end)};
	return *end == '\0' && isfinite(value->f);
}

static void
trim_fraction(struct jrn_value *value)
{
	if (memchr(value->bytes, '.', value->len) == NULL)
		return;
	while (value->bytes[value->len - 1] == '0')
		value->len--;
	value->len -= value->bytes[value->len - 1] == '.';
}

static int
add_zone(
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	char *text = jrn_arena_alloc(arena, value->len + sizeof UTC);

	if (text == NULL)
		return jrn_fail_memory(err);
	memcpy(text, value->bytes, value->len);
	memcpy(text + value->len, UTC, sizeof UTC);
	value->bytes = text;
	value->len += strlen(UTC);
	return JRN_OK;
}

static int
refuse_unconvertible(const struct jrn_column *column, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "column \"%s\" has text that would change on its way from %s to "
	    "Unicode",
	    column->name, column->collation);
	return jrn_hint(err,
	    "Mend the value, or make the source's column utf8mb4 or binary.");
}

int
my_decode(const struct jrn_column *column, const char *text, size_t len,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	bool readable = true;

	*value =
	    (struct jrn_value){.kind = JRN_TEXT, .len = len, .bytes = text};
	switch (column->type) {
	case JRN_T_INT:
		readable = decode_integer(text, len, value);
		break;
	case JRN_T_FLOAT:
		readable = decode_float(text, len, value);
		break;
	case JRN_T_BYTES:
	case JRN_T_GEOMETRY:
		value->kind = JRN_BYTES;
		break;
	case JRN_T_TIME:
	case JRN_T_TIMESTAMP:
		trim_fraction(value);
		break;
	case JRN_T_INSTANT:
		trim_fraction(value);
		return add_zone(value, arena, err);
	default:
		if (len == 1 && *text == *UNCONVERTIBLE &&
		    my_may_not_convert(column))
			return refuse_unconvertible(column, err);
	}
	return readable ? JRN_OK
			: jrn_fail(err, JRN_EDATA,
			      "column \"%s\" has a value that is no %s",
			      column->name, column->native);
}

/* Without an exponent it would be read as a decimal. */
static void
spell_float(struct my_spelling *spelling, double number)
{
	spelling->len = format_float(spelling->room, number, sizeof number);
	spelling->is_number = isfinite(number);
	if (strchr(spelling->room, 'e') == NULL) {
		memcpy(spelling->room + spelling->len, "e0", sizeof "e0");
		spelling->len += strlen("e0");
	}
}

/* As text, the year 0 would be 2000. */
static void
spell_integer(struct my_spelling *spelling, const struct jrn_column *column,
    const struct jrn_value *value)
{
	spelling->len = format_int(spelling->room, value);
	spelling->is_number = true;
	if (value->u == 0 && my_type_is(column, "year")) {
		spelling->text = "0000";
		spelling->len = strlen(spelling->text);
	}
}

static void
spell_text(struct my_spelling *spelling, const struct jrn_column *column,
    const struct jrn_value *value)
{
	const char *text = value->len > 0 ? value->bytes : "";
	struct jrn_value number = {.kind = JRN_UINT};
	struct numeral numeral;
	size_t len = value->len;

	if (column->type == JRN_T_BITS) {
		for (size_t i = 0; i < len; i++)
			number.u = number.u << 1 | (text[i] == '1');
		spell_integer(spelling, column, &number);
		return;
	}
	if (column->type == JRN_T_DECIMAL)
		spelling->is_number = numeral_parse(&numeral, text, len) &&
		    numeral.form == NUMERAL_FINITE;
	if (column->type == JRN_T_INSTANT && len > strlen(UTC) &&
	    memcmp(text + len - strlen(UTC), UTC, strlen(UTC)) == 0)
		len -= strlen(UTC);
	if (column->type == JRN_T_TEXT && (column->flags & JRN_COL_FIXED) != 0)
		while (len > 0 && text[len - 1] == ' ')
			len--;
	spelling->text = text;
	spelling->len = len;
}

void
my_spell(struct my_spelling *spelling, const struct jrn_column *column,
    const struct jrn_value *value)
{
	spelling->text = spelling->room;
	spelling->is_number = false;
	if (value->kind == JRN_INT || value->kind == JRN_UINT)
		spell_integer(spelling, column, value);
	else if (value->kind == JRN_FLOAT)
		spell_float(spelling, value->f);
	else
		spell_text(spelling, column, value);
}

void
my_value(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value)
{
	struct my_spelling spelling;

	if (value->kind == JRN_NULL) {
		jrn_buf_puts(sql, "NULL");
		return;
	}
	if (value->kind == JRN_TEXT &&
	    (column->flags & JRN_COL_NORMALISED) != 0) {
		my_json_build(sql, value);
		return;
	}
	my_spell(&spelling, column, value);
	if (spelling.is_number)
		jrn_buf_add(sql, spelling.text, spelling.len);
	else if (value->kind == JRN_BYTES)
		my_binary(sql, spelling.text, spelling.len);
	else
		my_text(sql, spelling.text, spelling.len);
}
