/* Dates and times as seconds.  An impossible date keeps its place among the
 * others, so 0000-00-00 is before any real one of our era. */
#include <stdint.h>

#include "db/scanner.h"
#include "model/moment.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, NANO_DIGITS = 9 };

struct moment {
	int64_t seconds;
	int nanos;
};

static bool
scan_clock(struct scanner *s, struct moment *moment)
{
	int hours, minutes, seconds = 0;

	if (!scan_number(s, 1, 3, &hours) || !scan_word(s, ":") ||
	    !scan_number(s, 2, 2, &minutes) ||
	    (scan_word(s, ":") && !scan_number(s, 2, 2, &seconds)))
		return false;
	moment->seconds = (int64_t)hours * HOUR + minutes * MINUTE + seconds;
	if (scan_word(s, ".")) {
		const char *start = s->at;

		scan_number(s, 0, NANO_DIGITS, &moment->nanos);
		for (ptrdiff_t i = s->at - start; i < NANO_DIGITS; i++)
			moment->nanos *= 10;
	}
	return true;
}

static void
scan_zone(struct scanner *s, struct moment *moment)
{
	int hours, minutes;
	bool west;

	if (scan_word(s, "Z") || scan_word(s, " UTC") || scan_ended(s) ||
	    (*s->at != '+' && *s->at != '-'))
		return;
	west = scan_sign(s);
	scan_number(s, 0, 2, &hours);
	scan_word(s, ":");
	scan_number(s, 0, 2, &minutes);
	moment->seconds +=
	    (west ? 1 : -1) * ((int64_t)hours * HOUR + minutes * MINUTE);
}

/* Years begin in March here, and whole cycles of 400 keep them positive. */
static int64_t
day_number(int64_t year, int month, int day)
{
	year += INT64_C(1000000000) - (month <= 2);
	month += month <= 2 ? 9 : -3;
	return year * 365 + year / 4 - year / 100 + year / 400 +
	    (153 * month + 2) / 5 + day;
}

static bool
scan_dated(struct scanner s, struct moment *moment)
{
	int year, month, day;

	if (!scan_number(&s, 4, 7, &year) || !scan_word(&s, "-") ||
	    !scan_number(&s, 1, 2, &month) || !scan_word(&s, "-") ||
	    !scan_number(&s, 1, 2, &day))
		return false;
	if (s.end - s.at > 1 && is_digit(s.at[1]) &&
	    (scan_word(&s, " ") || scan_word(&s, "T"))) {
		if (!scan_clock(&s, moment))
			return false;
		scan_zone(&s, moment);
	}
	if (scan_word(&s, " BC"))
		year = 1 - year;
	moment->seconds += day_number(year, month, day) * DAY;
	return scan_ended(&s);
}

static bool
read_moment(const char *text, size_t len, struct moment *moment)
{
	struct scanner s = {text, text + len};
	bool negative;

	*moment = (struct moment){0};
	if (scan_dated(s, moment))
		return true;
	*moment = (struct moment){0};
	negative = scan_sign(&s);
	if (scan_word(&s, "infinity"))
		moment->seconds = INT64_MAX;
	else if (!scan_clock(&s, moment))
		return false;
	if (negative)
		*moment = (struct moment){-moment->seconds, -moment->nanos};
	return scan_ended(&s);
}

int
moment_compare(const char *a, size_t a_len, const char *b, size_t b_len)
{
	struct moment x, y;
	const bool has_x = a_len > 0 && read_moment(a, a_len, &x);
	const bool has_y = b_len > 0 && read_moment(b, b_len, &y);
	const size_t len = a_len < b_len ? a_len : b_len;
	int order;

	if (has_x != has_y)
		return has_x ? -1 : 1;
	if (has_x && x.seconds != y.seconds)
		return x.seconds < y.seconds ? -1 : 1;
	if (has_x)
		return (x.nanos > y.nanos) - (x.nanos < y.nanos);
	order = len > 0 ? memcmp(a, b, len) : 0;
	return order != 0 ? order : (a_len > b_len) - (a_len < b_len);
}
