/* Matching typed text against values.  What jrn-dump and error messages print
 * can be typed back. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "cli/password.h"
#include "format/value.h"
#include "show/row_key.h"

/* Undoes the doubling of quotes and backslashes in place.  Returns what follows
 * the closing quote, or NULL. */
static char *
unquote(char *text)
{
	char *from = text + 1;

	for (; *from != '\0'; *text++ = *from++) {
		if ((*from == '\'' || *from == '\\') && from[1] == *from) {
			from++;
		} else if (*from == '\'') {
			*text = '\0';
			return from + 1 + strspn(from + 1, " ");
		}
	}
	return NULL;
}

static void
cut_trailing_spaces(const char *start, char *end)
{
	while (end > start && end[-1] == ' ')
		end--;
	*end = '\0';
}

/* *text is NULL after the last term. */
static bool
take_term(char **text, struct row_key_term *term)
{
	char *name = *text + strspn(*text, " ");
	char *sign = name + strcspn(name, "=,");
	char *value;
	char *end;

	if (*sign != '=' || sign == name)
		return false;
	value = sign + 1 + strspn(sign + 1, " ");
	cut_trailing_spaces(name, sign);
	*term = (struct row_key_term){.column = name, .text = value};
	if (*value == '\'') {
		if ((end = unquote(value)) == NULL || strchr(",", *end) == NULL)
			return false;
		*text = *end == ',' ? end + 1 : NULL;
		return true;
	}
	end = value + strcspn(value, ",");
	*text = *end == ',' ? end + 1 : NULL;
	cut_trailing_spaces(value, end);
	term->is_null = strcasecmp(value, "null") == 0;
	return *value != '\0';
}

int
row_key_parse(struct row_key *key, const char *typed, struct jrn_error *err)
{
	struct shown shown;

	jrn_buf_puts(&key->text, typed);
	if (key->text.failed)
		return jrn_fail_memory(err);
	for (char *text = key->text.data; text != NULL;) {
		if (key->count < ROW_KEY_TERMS &&
		    take_term(&text, &key->terms[key->count++]))
			continue;
		jrn_fail(err, JRN_EUSAGE, "--key cannot be \"%s\"",
		    password_hide(&shown, typed));
		return jrn_hint(err,
		    "Write up to %d columns, as in id=7 or "
		    "\"hall=2,row='a,b'\".",
		    ROW_KEY_TERMS);
	}
	return JRN_OK;
}

bool
row_key_fits(const struct row_key *key, const struct jrn_table *table)
{
	for (size_t i = 0; i < key->count; i++)
		if (jrn_table_column(table, key->terms[i].column) < 0)
			return false;
	return true;
}

static bool
is_integer(const char *text, const struct jrn_column *column,
    const struct jrn_value *value)
{
	char digits[INT_TEXT];

	format_int(digits, value);
	if (column->type == JRN_T_BOOL && value->u <= 1 &&
	    words_index(value->u == 1 ? "true|t" : "false|f", text) >= 0)
		return true;
	return strcmp(digits, text) == 0;
}

static bool
is_float(const char *text, const struct jrn_column *column, double value)
{
	char *end;
	const double typed = column->type == JRN_T_FLOAT && column->size == 4
	    ? strtof(text, &end)
	    : strtod(text, &end);

	return end != text && *end == '\0' &&
	    (typed == value || (isnan(typed) && isnan(value)));
}

/* 12.50 is 12.5. */
static size_t
significant_length(const char *decimal, size_t len)
{
	if (len == 0 || memchr(decimal, '.', len) == NULL)
		return len;
	while (decimal[len - 1] == '0')
		len--;
	return decimal[len - 1] == '.' ? len - 1 : len;
}

static bool
is_text(const char *text, const struct jrn_column *column,
    const struct jrn_value *value)
{
	size_t typed_len = strlen(text);
	size_t len = value->len;

	if (column->type == JRN_T_DECIMAL) {
		typed_len = significant_length(text, typed_len);
		len = significant_length(value->bytes, len);
	}
	while ((column->flags & JRN_COL_FIXED) && len > typed_len &&
	    value->bytes[len - 1] == ' ')
		len--;
	if (len != typed_len || len == 0)
		return len == typed_len;
	if (column->type == JRN_T_UUID)
		return strncasecmp(text, value->bytes, len) == 0;
	return memcmp(text, value->bytes, len) == 0;
}

/* As x'00ff', or bare. */
static bool
is_hex(const char *text, const struct jrn_value *value)
{
	static const char digits[] = "0123456789abcdef";
	const bool quoted = strncasecmp(text, "x'", 2) == 0;

	text += quoted ? 2 : 0;
	for (size_t i = 0; i < value->len; i++, text += 2) {
		const uint8_t byte = (uint8_t)value->bytes[i];
		const char pair[] = {digits[byte >> 4], digits[byte & 0xf], 0};

		if (strncasecmp(text, pair, 2) != 0)
			return false;
	}
	return strcmp(text, quoted ? "'" : "") == 0;
}

static bool
term_matches(const struct row_key_term *term, const struct jrn_column *column,
    const struct jrn_value *value)
{
	if (term->is_null)
		return value->kind == JRN_NULL;
	switch (value->kind) {
	case JRN_INT:
	case JRN_UINT:
		return is_integer(term->text, column, value);
	case JRN_FLOAT:
		return is_float(term->text, column, value->f);
	case JRN_TEXT:
		return is_text(term->text, column, value);
	case JRN_BYTES:
		return is_hex(term->text, value);
	default:
		return false;
	}
}

bool
row_key_matches(const struct row_key *key, const struct jrn_table *table,
    const struct jrn_value *row)
{
	bool matches = row != NULL;

	for (size_t i = 0; matches && i < key->count; i++) {
		const int32_t at =
		    jrn_table_column(table, key->terms[i].column);

		matches = at >= 0 &&
		    term_matches(&key->terms[i], &table->columns[at], &row[at]);
	}
	return matches;
}

int
row_key_refuse(const struct row_key *key, const struct jrn_catalog *tables,
    struct jrn_error *err)
{
	for (size_t i = 0; i < key->count; i++) {
		struct nearest nearest = {.typed = key->terms[i].column};
		bool found = false;

		for (size_t t = 0; t < tables->count; t++) {
			const struct jrn_table *table = tables->tables[t];

			found |= jrn_table_column(table, nearest.typed) >= 0;
			for (uint32_t c = 0; c < table->column_count; c++)
				nearest_offer(&nearest, table->columns[c].name);
		}
		if (found)
			continue;
		jrn_fail(err, JRN_EUSAGE, "--key: no table has a column \"%s\"",
		    nearest.typed);
		return jrn_hint(err, "%sNames keep their letter case.",
		    nearest_sentence(&nearest, ""));
	}
	jrn_fail(err, JRN_EUSAGE, "--key: no selected table has those columns");
	return jrn_hint(err, "Name columns of one table, and check -T and -X.");
}
