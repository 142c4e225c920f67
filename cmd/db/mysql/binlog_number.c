/* Packed decimals, dates and times, and the doubles of JSON, as text. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "db/mysql/binlog_row.h"
#include "format/value.h"

enum { GROUP = 9, MOST_DIGITS = 81 };

static const uint32_t powers[] = {
    1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};

/* The bytes that hold so many digits of a decimal. */
static const uint8_t group_bytes[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

static char *
put_digits(char *out, uint64_t number, uint32_t count)
{
	for (uint32_t i = count; i > 0; i--, number /= 10)
		out[i - 1] = (char)('0' + number % 10);
	return out + count;
}

uint32_t
binlog_decimal_width(uint32_t digits, uint32_t scale)
{
	const uint32_t whole = digits - scale;

	if (digits > MOST_DIGITS || scale > digits)
		return 0;
	return whole / GROUP * 4 + group_bytes[whole % GROUP] +
	    scale / GROUP * 4 + group_bytes[scale % GROUP];
}

static char *
take_group(struct cursor *c, uint32_t count, char *out)
{
	const uint64_t group = take_big(c, group_bytes[count]);

	if (group >= powers[count])
		reject(c, "a decimal has a digit beyond nine");
	return put_digits(out, group, count);
}

/* Groups of nine digits count from the point.  The top bit is set unless the
 * number is negative, and then every bit is inverted. */
const char *
binlog_decimal(
    struct cursor in, uint32_t digits, uint32_t scale, struct jrn_buf *out)
{
	const uint32_t width = binlog_decimal_width(digits, scale);
	const uint32_t whole = digits - scale;
	char text[MOST_DIGITS + 1] = "0", *end = text + 1;
	uint8_t bytes[MOST_DIGITS] = {0};
	size_t zeros = 0;
	bool is_negative;

	if (width == 0 || in.left < width)
		return "a decimal is not as long as its digits need";
	is_negative = (in.next[0] & 0x80) == 0;
	for (uint32_t i = 0; i < width; i++)
		bytes[i] = is_negative ? (uint8_t)~in.next[i] : in.next[i];
	bytes[0] ^= 0x80;
	in = cursor_over(bytes, width);
	end = take_group(&in, whole % GROUP, end);
	for (uint32_t i = 0; i < whole / GROUP + scale / GROUP; i++)
		end = take_group(&in, GROUP, end);
	take_group(&in, scale % GROUP, end);
	while (zeros < whole && text[zeros] == '0')
		zeros++;
	if (is_negative)
		jrn_buf_putc(out, '-');
	jrn_buf_add(out, text + zeros, whole + 1 - zeros);
	if (scale > 0)
		jrn_buf_putc(out, '.');
	jrn_buf_add(out, text + whole + 1, scale);
	return in.fault;
}

struct moment {
	bool has_date, has_time, is_negative;
	uint64_t year, month, day, hour, minute, second, micros;
};

static void
set_clock(struct moment *m, uint64_t packed)
{
	m->has_time = true;
	m->hour = packed >> 12;
	m->minute = packed >> 6 & 63;
	m->second = packed & 63;
}

static void
set_datetime(struct moment *m, uint64_t packed)
{
	set_clock(m, packed & 0x1ffff);
	m->has_date = true;
	m->day = packed >> 17 & 31;
	m->month = (packed >> 22) % 13;
	m->year = (packed >> 22) / 13;
}

/* The old formats spell the fields out in decimal: 20261225040000. */
static void
set_spelled(struct moment *m, uint64_t number)
{
	m->has_time = true;
	m->second = number % 100;
	m->minute = number / 100 % 100;
	m->hour = m->has_date ? number / 10000 % 100 : number / 10000;
	m->day = number / 1000000 % 100;
	m->month = number / 100000000 % 100;
	m->year = number / 10000000000;
}

/* The first instant of 1970 stands for the zero date. */
static void
set_instant(struct moment *m, uint64_t seconds)
{
	const time_t instant = (time_t)seconds;
	struct tm tm;

	m->has_date = m->has_time = true;
	if ((seconds == 0 && m->micros == 0) || gmtime_r(&instant, &tm) == NULL)
		return;
	m->year = (uint64_t)tm.tm_year + 1900;
	m->month = (uint64_t)tm.tm_mon + 1;
	m->day = (uint64_t)tm.tm_mday;
	m->hour = (uint64_t)tm.tm_hour;
	m->minute = (uint64_t)tm.tm_min;
	m->second = (uint64_t)tm.tm_sec;
}

static uint64_t
magnitude(struct moment *m, int64_t number)
{
	m->is_negative = number < 0;
	return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static const char *
put_moment(const struct moment *m, bool trims, struct jrn_buf *out)
{
	char text[40], *end = text;

	if (m->year > 9999 || m->hour > 999 || m->micros > 999999 ||
	    (m->is_negative && m->has_date))
		return "a date or time is out of range";
	if (m->is_negative)
		*end++ = '-';
	if (m->has_date) {
		*(end = put_digits(end, m->year, 4)) = '-';
		*(end = put_digits(end + 1, m->month, 2)) = '-';
		*(end = put_digits(end + 1, m->day, 2)) = ' ';
		end += m->has_time;
	}
	if (m->has_time) {
		*(end = put_digits(end, m->hour, m->hour > 99 ? 3 : 2)) = ':';
		*(end = put_digits(end + 1, m->minute, 2)) = ':';
		*(end = put_digits(end + 1, m->second, 2)) = '.';
	}
	if (m->has_time && (m->micros > 0 || !trims)) {
		end = put_digits(end + 1, m->micros, 6);
		while (trims && end[-1] == '0')
			end--;
	}
	jrn_buf_add(out, text, (size_t)(end - text));
	return NULL;
}

/* Big-endian, with a byte for each two digits of the fraction.  All but a
 * TIMESTAMP are signed, with the top bit inverted. */
static uint64_t
take_seconds(
    const struct binlog_column *column, struct cursor *in, struct moment *m)
{
	const uint32_t fraction = (column->scale + 1) / 2;
	uint64_t bits = take_big(in, column->width);

	if (column->type != TYPE_TIMESTAMP)
		bits = magnitude(m,
		    signed_of(bits ^ sign_bit(column->width), column->width));
	m->micros = (bits & ((UINT64_C(1) << 8 * fraction) - 1)) *
	    powers[6 - 2 * fraction];
	return bits >> 8 * fraction;
}

const char *
binlog_temporal(
    const struct binlog_column *column, struct cursor in, struct jrn_buf *out)
{
	struct moment m = {.has_date = column->type == TYPE_DATE ||
		column->type == TYPE_OLD_DATETIME};
	const char *fault;

	if (column->type == TYPE_DATE) {
		const uint64_t packed = take_little(&in, 3);

		m.day = packed & 31;
		m.month = packed >> 5 & 15;
		m.year = packed >> 9;
	} else if (column->type == TYPE_DATETIME) {
		set_datetime(&m, take_seconds(column, &in, &m));
	} else if (column->type == TYPE_TIME) {
		set_clock(&m, take_seconds(column, &in, &m));
	} else if (column->type == TYPE_TIMESTAMP) {
		set_instant(&m, take_seconds(column, &in, &m));
	} else if (column->type == TYPE_OLD_TIMESTAMP) {
		set_instant(&m, take_little(&in, 4));
	} else {
		set_spelled(&m,
		    magnitude(&m,
			signed_of(
			    take_little(&in, column->width), column->width)));
	}
	fault = put_moment(&m, true, out);
	if (column->type == TYPE_TIMESTAMP ||
	    column->type == TYPE_OLD_TIMESTAMP)
		jrn_buf_puts(out, "+00");
	return in.fault != NULL ? in.fault : fault;
}

const char *
binlog_json_temporal(
    enum binlog_type type, struct cursor in, struct jrn_buf *out)
{
	struct moment m = {0};
	const uint64_t packed =
	    magnitude(&m, signed_of(take_little(&in, 8), 8));

	m.micros = packed & 0xffffff;
	if (type == TYPE_OLD_TIME)
		set_clock(&m, packed >> 24);
	else
		set_datetime(&m, packed >> 24);
	m.has_time = type != TYPE_DATE;
	return in.fault != NULL ? in.fault : put_moment(&m, false, out);
}

/* The shortest digits of a number, without zeros at either end.  Returns how
 * many places lie before the point: 3 for 123.4, and -1 for 0.05. */
static int
shortest_digits(double number, char digits[FLOAT_TEXT])
{
	char text[FLOAT_TEXT];
	const char *c = text;
	bool is_fraction = false;
	int point = 0, len = 0;

	format_float(text, fabs(number), 8);
	for (; *c != '\0' && *c != 'e'; c++) {
		if (*c == '.') {
			is_fraction = true;
		} else if (*c == '0' && len == 0) {
			point -= is_fraction;
		} else {
			digits[len++] = *c;
			point += !is_fraction;
		}
	}
	while (len > 0 && digits[len - 1] == '0')
		len--;
	digits[len] = '\0';
	return *c == 'e' ? point + (int)strtol(c + 1, NULL, 10) : point;
}

/* MySQL writes an exponent beyond fifteen places, unless a fraction is left. */
const char *
binlog_json_double(double number, struct jrn_buf *out)
{
	static const char zeros[] = "000000000000000";
	char digits[FLOAT_TEXT];
	int point, len;

	if (!isfinite(number))
		return "a number in JSON is not finite";
	point = shortest_digits(number, digits);
	len = (int)strlen(digits);
	if (signbit(number))
		jrn_buf_putc(out, '-');
	if (len == 0)
		jrn_buf_puts(out, "0.0");
	else if (point < -14 || (point > 15 && len <= point))
		jrn_buf_printf(out, "%c%s%se%d", digits[0], len > 1 ? "." : "",
		    digits + 1, point - 1);
	else if (point <= 0)
		jrn_buf_printf(out, "0.%.*s%s", -point, zeros, digits);
	else if (point < len)
		jrn_buf_printf(out, "%.*s.%s", point, digits, digits + point);
	else
		jrn_buf_printf(out, "%s%.*s.0", digits, point - len, zeros);
	return NULL;
}
