/* Numbers, values and times as text.  The locale is always "C". */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "format/value.h"

enum {
	KEY_VALUE_BYTES = 80,
	KEYLESS_COLUMNS = 4,
	MICROSECONDS = 1000000,
};

static bool
reads_back(const char *text, double value, uint32_t size)
{
	return size == 4 ? strtof(text, NULL) == (float)value
			 : strtod(text, NULL) == value;
}

size_t
format_float(char out[FLOAT_TEXT], double value, uint32_t size)
{
	const int most = size == 4 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
	int digits = size == 4 ? FLT_DIG : DBL_DIG;
	int len;

	if (isnan(value))
		return (size_t)snprintf(out, FLOAT_TEXT, "NaN");
	if (isinf(value))
		return (size_t)snprintf(
		    out, FLOAT_TEXT, "%sInfinity", value < 0 ? "-" : "");
	/* %g drops trailing zeros, so only a subnormal can need fewer. */
	if (fabs(value) < (size == 4 ? FLT_MIN : DBL_MIN))
		digits = 1;
	do
		len = snprintf(out, FLOAT_TEXT, "%.*g", digits, value);
	while (digits++ < most && !reads_back(out, value, size));
	return (size_t)len;
}

size_t
format_int(char out[INT_TEXT], const struct jrn_value *value)
{
	const bool negative = value->kind == JRN_INT && value->i < 0;
	uint64_t left = negative ? 0 - value->u : value->u;
	char digits[INT_TEXT];
	size_t at = sizeof digits;

	digits[--at] = '\0';
	do
		digits[--at] = (char)('0' + left % 10);
	while ((left /= 10) > 0);
	if (negative)
		digits[--at] = '-';
	memcpy(out, digits + at, sizeof digits - at);
	return sizeof digits - at - 1;
}

static void
add_integer(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value)
{
	char text[INT_TEXT];

	if (column->type == JRN_T_BOOL && value->u <= 1)
		jrn_buf_puts(out, value->u == 1 ? "true" : "false");
	else
		jrn_buf_add(out, text, format_int(text, value));
}

static void
add_float(struct jrn_buf *out, const struct jrn_column *column, double value)
{
	char text[FLOAT_TEXT];
	const size_t len = format_float(
	    text, value, column->type == JRN_T_FLOAT ? column->size : 8);

	jrn_buf_add(out, text, len);
	/* In a column of any type, 1.0 and 1 are two values. */
	if (strspn(text, "-0123456789") == len)
		jrn_buf_puts(out, ".0");
}

/* Quotes and backslashes are doubled, so that two texts never look alike. */
static void
add_quoted(struct jrn_buf *out, const char *bytes, size_t len)
{
	size_t copied = 0;

	jrn_buf_putc(out, '\'');
	for (size_t i = 0; i < len; i++) {
		if (bytes[i] != '\'' && bytes[i] != '\\')
			continue;
		format_escaped(out, bytes + copied, i + 1 - copied);
		copied = i;
	}
	if (len > 0)
		format_escaped(out, bytes + copied, len - copied);
	jrn_buf_putc(out, '\'');
}

static void
add_string(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value, size_t most)
{
	size_t len = most > 0 && most < value->len ? most : value->len;

	if (value->kind == JRN_BYTES) {
		jrn_buf_puts(out, "x'");
		format_hex(out, value->bytes, len);
		jrn_buf_putc(out, '\'');
	} else if (column->type == JRN_T_DECIMAL &&
	    !(column->flags & JRN_COL_DYNAMIC)) {
		format_escaped(out, value->bytes, len);
	} else {
		while (len > 0 && len < value->len &&
		    ((uint8_t)value->bytes[len] & 0xc0) == 0x80)
			len--;
		add_quoted(out, value->bytes, len);
	}
	if (len < value->len)
		jrn_buf_printf(out, "...(%zu bytes)", value->len);
}

void
format_value(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value, size_t most)
{
	switch (value->kind) {
	case JRN_NULL:
		jrn_buf_puts(out, "NULL");
		break;
	case JRN_UNCHANGED:
		jrn_buf_puts(out, "(unchanged)");
		break;
	case JRN_ABSENT:
		jrn_buf_puts(out, "(not logged)");
		break;
	case JRN_INT:
	case JRN_UINT:
		add_integer(out, column, value);
		break;
	case JRN_FLOAT:
		add_float(out, column, value->f);
		break;
	case JRN_TEXT:
	case JRN_BYTES:
		add_string(out, column, value, most);
		break;
	}
}

void
format_key(struct jrn_buf *out, const struct jrn_table *table,
    const struct jrn_value *row)
{
	const bool keyless = table->key.count == 0;
	const uint32_t count = keyless ? table->column_count : table->key.count;

	for (uint32_t i = 0; i < count; i++) {
		const uint32_t at = keyless ? i : table->key.at[i];

		if (i > 0)
			jrn_buf_puts(out, ", ");
		if (keyless && i == KEYLESS_COLUMNS) {
			jrn_buf_puts(out, "...");
			break;
		}
		format_name(out, table->columns[at].name);
		jrn_buf_putc(out, '=');
		format_value(
		    out, &table->columns[at], &row[at], KEY_VALUE_BYTES);
	}
}

/* Rounds down, also before 1970. */
static time_t
split_time(int64_t time, int *fraction)
{
	const int64_t rest = time % MICROSECONDS;

	*fraction = (int)(rest < 0 ? rest + MICROSECONDS : rest);
	return (time_t)(time / MICROSECONDS - (rest < 0 ? 1 : 0));
}

static void
add_clock(struct jrn_buf *out, const struct tm *tm, char between, int fraction)
{
	jrn_buf_printf(out, "%04d-%02d-%02d%c%02d:%02d:%02d",
	    tm->tm_year + 1900, tm->tm_mon + 1, tm->tm_mday, between,
	    tm->tm_hour, tm->tm_min, tm->tm_sec);
	if (fraction % 1000 != 0)
		jrn_buf_printf(out, ".%06d", fraction);
	else if (fraction != 0)
		jrn_buf_printf(out, ".%03d", fraction / 1000);
}

void
format_time(struct jrn_buf *out, int64_t time)
{
	int fraction;
	const time_t seconds = split_time(time, &fraction);
	struct tm tm = {0};

	/* The years of 64 bits of microseconds all fit. */
	(void)gmtime_r(&seconds, &tm);
	add_clock(out, &tm, 'T', fraction);
	jrn_buf_putc(out, 'Z');
}

void
format_local_time(struct jrn_buf *out, int64_t time)
{
	int fraction;
	const time_t seconds = split_time(time, &fraction);
	struct tm tm;
	char zone[8];

	if (localtime_r(&seconds, &tm) == NULL ||
	    strftime(zone, sizeof zone, "%z", &tm) != strlen("+0100")) {
		format_time(out, time);
		return;
	}
	add_clock(out, &tm, ' ', fraction);
	jrn_buf_printf(out, "%.3s:%s", zone, zone + 3);
}

struct counted
counted(uint64_t count, const char *noun)
{
	const int len = (int)strlen(noun);
	const bool takes_ies = count != 1 && len > 1 && noun[len - 1] == 'y' &&
	    strchr("aeou", noun[len - 2]) == NULL;
	const char *ending = takes_ies ? "ies" : "s";
	struct counted words;

	(void)snprintf(words.text, sizeof words.text, "%" PRIu64 " %.*s%s",
	    count, len - takes_ies, noun, count == 1 ? "" : ending);
	return words;
}

void
format_size(struct jrn_buf *out, uint64_t bytes)
{
	const char *unit = "KMGTPE";
	double size = (double)bytes / 1024;

	if (bytes < 1024) {
		jrn_buf_printf(out, "%u B", (unsigned)bytes);
		return;
	}
	for (; size >= 1024; unit++)
		size /= 1024;
	jrn_buf_printf(out, "%.1f %ciB", size, *unit);
}
