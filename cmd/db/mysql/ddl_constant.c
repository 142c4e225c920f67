/* Literals as values of a column.  Only a literal that the server would store
 * just as it stands is taken: one that it would round, pad or interpret is not,
 * and the caller then falls back on a fresh copy of the rows. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "db/mysql/ddl_parser.h"
#include "db/mysql/types.h"

#define DIGITS "0123456789"

struct literal {
	enum token token;
	struct jrn_buf text; /* of a number, with its sign */
};

static bool
is_ascii(const struct jrn_buf *text)
{
	for (size_t i = 0; i < text->len; i++)
		if ((unsigned char)text->data[i] >= 0x80)
			return false;
	return true;
}

static bool
read_literal(struct lexer *in, struct literal *literal)
{
	const bool is_true = lexer_sees(in, "TRUE");
	const bool is_introduced = lexer_accept_any(
	    in, "N|_utf8|_utf8mb3|_utf8mb4|_latin1|_ascii|_binary");

	literal->token = TOKEN_NUMBER;
	if (lexer_accept_any(in, "TRUE|FALSE")) {
		jrn_buf_putc(&literal->text, is_true ? '1' : '0');
		return true;
	}
	if (lexer_accept(in, "-"))
		jrn_buf_putc(&literal->text, '-');
	literal->token = in->token;
	if (in->token < TOKEN_STRING || in->token > TOKEN_BITS ||
	    (literal->text.len > 0 && in->token != TOKEN_NUMBER))
		return false;
	lexer_text(in, &literal->text);
	lexer_next(in);
	return !is_introduced || is_ascii(&literal->text);
}

static bool
is_whole_number(const struct jrn_buf *text)
{
	const char *digits = jrn_buf_text(text) + (*jrn_buf_text(text) == '-');

	return *digits != '\0' &&
	    digits + strspn(digits, DIGITS) == text->data + text->len;
}

static bool
to_integer(const struct jrn_column *column, const struct jrn_buf *text,
    struct jrn_value *value)
{
	const bool is_negative = *jrn_buf_text(text) == '-';
	const bool is_unsigned = (column->flags & JRN_COL_UNSIGNED) != 0;
	uint64_t most, magnitude;

	if (!is_whole_number(text) || column->size < 1 || column->size > 8)
		return false;
	most = UINT64_MAX >> (64 - 8 * column->size + !is_unsigned);
	errno = 0;
	magnitude = strtoull(text->data + is_negative, NULL, 10);
	*value = (struct jrn_value){
	    .kind = is_negative || magnitude <= INT64_MAX ? JRN_INT : JRN_UINT,
	    .u = is_negative ? 0 - magnitude : magnitude};
	if (my_type_is(column, "year"))
		return value->u >= 1901 && value->u <= 2155;
	return errno == 0 && !(is_negative && is_unsigned) &&
	    magnitude <= most + is_negative;
}

/* FLOAT(7,2) rounds to its places. */
static bool
to_float(const struct jrn_column *column, const struct jrn_buf *text,
    struct jrn_value *value)
{
	const char *start = jrn_buf_text(text);
	char *end;
	const double number = strtod(start, &end);

	if (text->len == 0 || end != start + text->len ||
	    strspn(start, DIGITS "+-.eE") != text->len || fabs(number) > 1e38 ||
	    (number == 0 && *start == '-') ||
	    (strchr(column->native, '(') != NULL && !is_whole_number(text)))
		return false;
	*value = (struct jrn_value){
	    .kind = JRN_FLOAT, .f = column->size == 4 ? (float)number : number};
	return true;
}

static void
pad(struct jrn_buf *out, char filler, size_t have, size_t want)
{
	for (; have < want; have++)
		jrn_buf_putc(out, filler);
}

static bool
to_decimal(
    const struct jrn_column *column, const char *text, struct jrn_buf *out)
{
	const bool is_negative = *text == '-';
	const char *whole =
	    text + is_negative + strspn(text + is_negative, "0");
	const size_t whole_len = strspn(whole, DIGITS);
	const char *fraction = whole + whole_len + (whole[whole_len] == '.');
	const size_t places = strspn(fraction, DIGITS);

	if (strpbrk(text, DIGITS) == NULL || fraction[places] != '\0' ||
	    places > (size_t)column->scale || column->scale > 38 ||
	    whole_len + (size_t)column->scale > column->size)
		return false;
	if (is_negative && strpbrk(text, "123456789") != NULL)
		jrn_buf_putc(out, '-');
	jrn_buf_add(out, whole, whole_len);
	pad(out, '0', whole_len, 1);
	if (column->scale > 0)
		jrn_buf_putc(out, '.');
	jrn_buf_add(out, fraction, places);
	pad(out, '0', places, (size_t)column->scale);
	return true;
}

static bool
to_bits(const struct jrn_column *column, const struct literal *literal,
    struct jrn_buf *out)
{
	const char *digits = jrn_buf_text(&literal->text);
	const bool is_bits = literal->token == TOKEN_BITS;
	uint64_t bits;

	if (literal->token == TOKEN_STRING || column->size > 64 ||
	    digits[strspn(digits, is_bits ? "01" : DIGITS)] != '\0')
		return false;
	errno = 0;
	bits = strtoull(digits, NULL,
	    is_bits                           ? 2
		: literal->token == TOKEN_HEX ? 16
					      : 10);
	for (uint32_t i = column->size; i > 0; i--)
		jrn_buf_putc(out, bits >> (i - 1) & 1 ? '1' : '0');
	return errno == 0 && (column->size == 64 || bits >> column->size == 0);
}

/* Beyond ASCII, a string's bytes were those of the client's character set. */
static bool
to_bytes(const struct jrn_column *column, const struct literal *literal,
    struct jrn_buf *out)
{
	const struct jrn_buf *text = &literal->text;

	if (literal->token == TOKEN_STRING && is_ascii(text))
		jrn_buf_add(out, jrn_buf_text(text), text->len);
	else if (literal->token != TOKEN_HEX || text->len % 2 != 0)
		return false;
	for (size_t i = 0; literal->token == TOKEN_HEX && i < text->len;
	     i += 2) {
		const char pair[] = {text->data[i], text->data[i + 1], '\0'};

		jrn_buf_putc(out, (char)strtoul(pair, NULL, 16));
	}
	if ((column->flags & JRN_COL_FIXED) && column->size <= 255)
		pad(out, '\0', out->len, column->size);
	return column->size == 0 || out->len <= column->size;
}

static bool
to_text(const struct jrn_column *column, const struct literal *literal,
    struct jrn_buf *out)
{
	const struct jrn_buf *text = &literal->text;
	size_t len = text->len, characters = 0;

	while ((column->flags & JRN_COL_FIXED) && len > 0 &&
	    text->data[len - 1] == ' ')
		len--;
	for (size_t i = 0; i < len; i++)
		characters += ((unsigned char)text->data[i] & 0xc0) != 0x80;
	jrn_buf_add(out, jrn_buf_text(text), len);
	if (column->flags & JRN_COL_NORMALISED)
		return strcmp(jrn_buf_text(text), "{}") == 0 ||
		    strcmp(jrn_buf_text(text), "[]") == 0;
	return literal->token == TOKEN_STRING &&
	    (column->size == 0 || characters <= column->size) &&
	    (is_ascii(text) ||
		strncmp(column->collation, "utf8mb4", strlen("utf8mb4")) == 0);
}

/* One label, or for a set any of them in their order. */
static bool
are_labels(const struct jrn_column *column, const char *text)
{
	const bool is_set = column->type == JRN_T_SET;

	for (uint32_t i = 0; i < column->label_count; i++) {
		const size_t len = strlen(column->labels[i]);

		if (strncmp(text, column->labels[i], len) != 0)
			continue;
		if (text[len] == '\0')
			return true;
		if (is_set && text[len] == ',' && text[len + 1] != '\0')
			text += len + 1;
	}
	return is_set && *text == '\0';
}

/* In the pattern, 9 is any digit. */
static bool
to_moment(const struct jrn_column *column, const char *text,
    const char *pattern, struct jrn_buf *out)
{
	size_t len = 0, places;

	for (; pattern[len] != '\0'; len++)
		if (pattern[len] == '9' ? strspn(text + len, DIGITS) == 0
					: text[len] != pattern[len])
			return false;
	jrn_buf_add(out, text, len);
	if (text[len] != '.' || column->type == JRN_T_DATE)
		return text[len] == '\0';
	places = strspn(text + len + 1, DIGITS);
	if (text[len + 1 + places] != '\0' || places > (size_t)column->scale)
		return false;
	while (places > 0 && text[len + places] == '0')
		places--;
	jrn_buf_add(out, text + len, places + (places > 0));
	return true;
}

/* For the types whose values are text or bytes. */
static bool
spell(const struct jrn_column *column, const struct literal *literal,
    struct jrn_buf *out)
{
	const char *text = jrn_buf_text(&literal->text);
	const bool is_string = literal->token == TOKEN_STRING;

	switch (column->type) {
	case JRN_T_DECIMAL:
		return literal->token <= TOKEN_NUMBER &&
		    to_decimal(column, text, out);
	case JRN_T_BITS:
		return to_bits(column, literal, out);
	case JRN_T_BYTES:
		return to_bytes(column, literal, out);
	case JRN_T_TEXT:
	case JRN_T_JSON:
		return to_text(column, literal, out);
	case JRN_T_ENUM:
	case JRN_T_SET:
		jrn_buf_puts(out, text);
		return is_string && are_labels(column, text);
	case JRN_T_DATE:
		return is_string && to_moment(column, text, "9999-99-99", out);
	case JRN_T_TIME:
		return is_string && to_moment(column, text, "99:99:99", out);
	case JRN_T_TIMESTAMP:
		if (strlen(text) != strlen("9999-99-99"))
			return to_moment(
			    column, text, "9999-99-99 99:99:99", out);
		return to_moment(column, text, "9999-99-99", out) &&
		    to_moment(column, " 00:00:00", " 99:99:99", out);
	default:
		return false;
	}
}

static bool
keep(const struct jrn_column *column, struct jrn_buf *text,
    struct jrn_value *value, struct jrn_arena *arena)
{
	*value = (struct jrn_value){
	    .kind = column->type == JRN_T_BYTES ? JRN_BYTES : JRN_TEXT,
	    .len = text->len,
	    .bytes = jrn_arena_copy(arena, jrn_buf_text(text), text->len)};
	return value->bytes != NULL && !text->failed;
}

bool
ddl_constant(struct lexer *in, const struct jrn_column *column,
    struct jrn_value *value, struct jrn_arena *arena)
{
	const bool is_bracketed = lexer_accept(in, "(");
	struct literal literal = {0};
	struct jrn_buf text = {0};
	bool is_exact;

	*value = (struct jrn_value){.kind = JRN_NULL};
	if (lexer_accept(in, "NULL"))
		is_exact = true;
	else if (!read_literal(in, &literal) || literal.text.failed)
		is_exact = false;
	else if (column->type == JRN_T_INT)
		is_exact = literal.token <= TOKEN_NUMBER &&
		    to_integer(column, &literal.text, value);
	else if (column->type == JRN_T_FLOAT)
		is_exact = literal.token <= TOKEN_NUMBER &&
		    to_float(column, &literal.text, value);
	else
		is_exact = spell(column, &literal, &text) &&
		    keep(column, &text, value, arena);
	jrn_buf_release(&literal.text);
	jrn_buf_release(&text);
	return is_exact && (!is_bracketed || lexer_accept(in, ")"));
}

/* The default of a NOT NULL column that names none, as a literal. */
static const char *
implicit_default(const struct jrn_column *column)
{
	static const char *const literals[JRN_T_GEOMETRY + 1] = {
	    [JRN_T_INT] = "0",
	    [JRN_T_FLOAT] = "0",
	    [JRN_T_DECIMAL] = "0",
	    [JRN_T_BITS] = "0",
	    [JRN_T_TEXT] = "''",
	    [JRN_T_BYTES] = "''",
	    [JRN_T_SET] = "''",
	    [JRN_T_DATE] = "'0000-00-00'",
	    [JRN_T_TIMESTAMP] = "'0000-00-00'",
	    [JRN_T_TIME] = "'00:00:00'"};

	return (column->flags & JRN_COL_NOT_NULL) == 0 ? "NULL"
						       : literals[column->type];
}

bool
ddl_default(const struct jrn_column *column, struct jrn_value *value,
    struct jrn_arena *arena)
{
	const char *text = column->expression[0] != '\0'
	    ? column->expression
	    : implicit_default(column);
	struct lexer in = {0};

	if (column->flags & (JRN_COL_GENERATED | JRN_COL_SERIAL))
		return false;
	if (text == NULL && column->type == JRN_T_ENUM &&
	    column->label_count > 0) {
		*value = (struct jrn_value){.kind = JRN_TEXT,
		    .len = strlen(column->labels[0]),
		    .bytes = column->labels[0]};
		return true;
	}
	if (text == NULL)
		return false;
	in.at = text;
	in.end = text + strlen(text);
	lexer_next(&in);
	return ddl_constant(&in, column, value, arena) && in.token == TOKEN_END;
}
