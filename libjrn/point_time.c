/* Times as people type them: a date, a time of day or both, then any zone; or
 * a length of time and "ago".  What has two readings is refused. */
#include <stdlib.h>
#include <string.h>

#include "point.h"

enum { SECOND = 1000000, MINUTE = 60, HOUR = 3600, DAY = 86400 };

struct typed_time {
	const char *at;
	struct jrn_civil civil;
	int microseconds;
	bool zoned;
	int offset;    /* seconds east of UTC */
	int days_back; /* -1 when a date was typed */
	/* Day and month could change places, or the year has no century. */
	bool ambiguous;
};

static const char *const months[] = {"january", "february", "march", "april",
    "may", "june", "july", "august", "september", "october", "november",
    "december", NULL};
static const char *const weekdays[] = {"monday", "tuesday", "wednesday",
    "thursday", "friday", "saturday", "sunday", NULL};

static size_t
count_letters(const char *text)
{
	return strspn(
	    text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static void
skip(const char **text, const char *characters)
{
	*text += strspn(*text, characters);
}

static bool
scan_word(const char **text, const char *word)
{
	return count_letters(*text) == strlen(word) &&
	    jrn_scan_prefix(text, word);
}

static bool
scan_int(const char **text, size_t least, size_t most, int *number)
{
	uint64_t value;

	if (!jrn_scan_number(text, 10, least, most, &value))
		return false;
	*number = (int)value;
	return true;
}

/* The name's place, from 1, when three or more of its letters are there. */
static int
scan_name(const char **text, const char *const *names)
{
	const size_t len = count_letters(*text);
	char word[sizeof "september"] = "";

	if (len < 3 || len >= sizeof word)
		return 0;
	memcpy(word, *text, len);
	for (int i = 0; names[i] != NULL; i++) {
		const char *name = names[i];

		if (jrn_scan_prefix(&name, word)) {
			*text += len;
			return i + 1;
		}
	}
	return 0;
}

/* In seconds; 0 for none. */
static int64_t
scan_unit(const char **text)
{
	static const struct {
		const char *words[5];
		int seconds;
	} units[] = {
	    {{"s", "sec", "secs", "second", "seconds"}, 1},
	    {{"m", "min", "mins", "minute", "minutes"}, MINUTE},
	    {{"h", "hr", "hrs", "hour", "hours"}, HOUR},
	    {{"d", "day", "days"}, DAY},
	    {{"w", "week", "weeks"}, 7 * DAY},
	};

	for (size_t i = 0; i < sizeof units / sizeof *units; i++)
		for (size_t k = 0; k < 5 && units[i].words[k] != NULL; k++)
			if (scan_word(text, units[i].words[k]))
				return units[i].seconds;
	return 0;
}

/* "1 hour 30 minutes ago" */
static bool
read_ago(const char *text, int64_t *seconds)
{
	const int64_t longest = (int64_t)DAY * 366 * 1000;

	*seconds = 0;
	do {
		int count = 1;
		int64_t unit;

		if (!scan_int(&text, 1, 9, &count) && !scan_word(&text, "a") &&
		    !scan_word(&text, "an"))
			return false;
		skip(&text, " ");
		if ((unit = scan_unit(&text)) == 0 ||
		    (*seconds += count * unit) > longest)
			return false;
		skip(&text, " ,");
	} while (!scan_word(&text, "ago"));
	return *text == '\0';
}

/* Digits past the sixth are finer than any commit's time. */
static void
scan_fraction(const char **text, int *microseconds)
{
	const char *digit = *text + 1;

	if ((**text != '.' && **text != ',') || *digit < '0' || *digit > '9')
		return;
	for (int worth = SECOND / 10; *digit >= '0' && *digit <= '9';
	     worth /= 10)
		*microseconds += (*digit++ - '0') * worth;
	*text = digit;
}

/* 2026-12-25, 25.12.2026, 12/25/2026 or 20261225. */
static bool
read_numeric_date(struct typed_time *t)
{
	const char *at = t->at;
	int a, b, c;

	if (scan_int(&at, 8, 8, &a)) {
		t->civil = (struct jrn_civil){
		    .year = a / 10000, .month = a / 100 % 100, .day = a % 100};
		t->at = at;
		return true;
	}
	if (!scan_int(&at, 1, 4, &a) || *at == '\0' ||
	    strchr("-/.", *at) == NULL)
		return false;
	const bool year_first = at - t->at == 4;
	const char between = *at++;

	if (!scan_int(&at, 1, 2, &b) || !jrn_scan_char(&at, between) ||
	    !scan_int(&at, 1, year_first ? 2 : 4, &c))
		return false;
	if (year_first)
		t->civil = (struct jrn_civil){.year = a, .month = b, .day = c};
	else
		t->civil = (struct jrn_civil){
		    .year = c, .month = a < b ? a : b, .day = a < b ? b : a};
	t->ambiguous =
	    !year_first && (c < 1000 || (a != b && a <= 12 && b <= 12));
	t->at = at;
	return true;
}

/* 25 Dec 2026, 25-Dec-2026 or December 25th, 2026.  The year may come later. */
static bool
read_named_date(struct typed_time *t)
{
	const char *at = t->at;
	struct jrn_civil date = {.month = scan_name(&at, months)};

	skip(&at, " .");
	if (!scan_int(&at, 1, 2, &date.day))
		return false;
	(void)(scan_word(&at, "st") || scan_word(&at, "nd") ||
	    scan_word(&at, "rd") || scan_word(&at, "th"));
	skip(&at, " ,.-");
	if (date.month == 0 && (date.month = scan_name(&at, months)) == 0)
		return false;
	skip(&at, " ,.-");
	(void)scan_int(&at, 4, 4, &date.year);
	t->civil = date;
	t->at = at;
	return true;
}

static bool
read_date(struct typed_time *t)
{
	const bool has_weekday = scan_name(&t->at, weekdays) != 0;

	skip(&t->at, " ,");
	if (read_numeric_date(t) || read_named_date(t)) {
		t->days_back = -1;
		return true;
	}
	t->days_back = scan_word(&t->at, "yesterday") ? 1 : 0;
	t->ambiguous = has_weekday;
	return t->days_back == 1 || scan_word(&t->at, "today");
}

/* Applies any am or pm; false if there is none. */
static bool
scan_half_day(const char **text, int *hour)
{
	const char *at = *text + strspn(*text, " ");
	const bool pm = scan_word(&at, "pm");

	if ((!pm && !scan_word(&at, "am")) || *hour < 1 || *hour > 12)
		return false;
	*hour = *hour % 12 + (pm ? 12 : 0);
	*text = at;
	return true;
}

/* 04:00, 04:00:00.5, 4pm, or after a date 040000. */
static bool
read_clock(struct typed_time *t)
{
	struct jrn_civil civil = t->civil;
	const char *at = t->at;
	int packed;

	if (t->days_back < 0 && scan_int(&at, 6, 6, &packed)) {
		civil.hour = packed / 10000;
		civil.minute = packed / 100 % 100;
		civil.second = packed % 100;
		scan_fraction(&at, &t->microseconds);
	} else if (!scan_int(&at, 1, 2, &civil.hour)) {
		return false;
	} else if (!scan_half_day(&at, &civil.hour)) {
		if (!jrn_scan_char(&at, ':') ||
		    !scan_int(&at, 2, 2, &civil.minute))
			return false;
		if (jrn_scan_char(&at, ':')) {
			if (!scan_int(&at, 2, 2, &civil.second))
				return false;
			scan_fraction(&at, &t->microseconds);
		}
		(void)scan_half_day(&at, &civil.hour);
	}
	t->civil = civil;
	t->at = at;
	return true;
}

/* Z, UTC, +01, +0100, +01:00 or UTC+1. */
static void
read_zone(struct typed_time *t)
{
	const char *at;
	int hours, minutes = 0;

	skip(&t->at, " ");
	t->zoned = scan_word(&t->at, "z") || scan_word(&t->at, "utc") ||
	    scan_word(&t->at, "gmt");
	at = t->at;
	if (!jrn_scan_char(&at, '+') && !jrn_scan_char(&at, '-'))
		return;
	if (scan_int(&at, 4, 4, &hours)) {
		minutes = hours % 100;
		hours /= 100;
	} else if (!scan_int(&at, 1, 2, &hours) ||
	    (jrn_scan_char(&at, ':') && !scan_int(&at, 2, 2, &minutes))) {
		return;
	}
	if (hours > 15 || minutes > 59)
		return;
	t->offset =
	    (hours * HOUR + minutes * MINUTE) * (*t->at == '-' ? -1 : 1);
	t->zoned = true;
	t->at = at;
}

/* Leaves t->at on what it could not read. */
static bool
read_time(struct typed_time *t)
{
	const bool has_date = read_date(t);
	bool has_clock;

	if (has_date) {
		skip(&t->at, " ,_");
		(void)(scan_word(&t->at, "t") || scan_word(&t->at, "at"));
		skip(&t->at, " ");
	}
	has_clock = read_clock(t);
	/* Or 2026-12-25-04:00 would be a midnight, four hours west. */
	if (has_clock || *t->at != '-')
		read_zone(t);
	skip(&t->at, " ");
	/* As date(1) writes it. */
	if (t->days_back < 0 && t->civil.year == 0 &&
	    !scan_int(&t->at, 4, 4, &t->civil.year))
		t->ambiguous = true;
	return has_date || has_clock;
}

/* Today, or the day before it, where the clock that was typed is. */
static void
fill_in_day(struct typed_time *t, int64_t now)
{
	const struct jrn_civil local = jrn_civil_local(now);
	const int64_t shown =
	    t->zoned ? now + t->offset : jrn_civil_seconds(&local);
	const struct jrn_civil day =
	    jrn_civil_utc(shown - (int64_t)t->days_back * DAY);

	t->civil.year = day.year;
	t->civil.month = day.month;
	t->civil.day = day.day;
}

static int
refuse_repeated(const char *text, int64_t shown, const int64_t instants[2],
    struct jrn_error *err)
{
	const int first = (int)(shown - instants[0]) / MINUTE;
	const int second = (int)(shown - instants[1]) / MINUTE;

	jrn_fail(err, JRN_EUSAGE,
	    "\"%s\" is ambiguous: a clock change repeats that local time",
	    text);
	return jrn_hint(err,
	    "Add %c%02d:%02d for the first, or %c%02d:%02d for the second.",
	    first < 0 ? '-' : '+', abs(first) / 60, abs(first) % 60,
	    second < 0 ? '-' : '+', abs(second) / 60, abs(second) % 60);
}

static int
resolve(const char *text, const struct typed_time *t, int64_t *time,
    struct jrn_error *err)
{
	int64_t instants[2];
	size_t count = 1;

	if (!jrn_civil_exists(&t->civil)) {
		jrn_fail(
		    err, JRN_EUSAGE, "there is no such time as \"%s\"", text);
		return jrn_hint(err, "Write it as 2026-12-25 04:00:00.");
	}
	if (t->zoned)
		instants[0] = jrn_civil_seconds(&t->civil) - t->offset;
	else
		count = jrn_civil_instants(&t->civil, instants);
	if (count == 2)
		return refuse_repeated(
		    text, jrn_civil_seconds(&t->civil), instants, err);
	if (count == 0) {
		jrn_fail(err, JRN_EUSAGE,
		    "there is no such local time as \"%s\": a clock change "
		    "skips it",
		    text);
		return jrn_hint(
		    err, "Give another time, or add its offset, as in +01:00.");
	}
	*time = instants[0] * SECOND + t->microseconds;
	return JRN_OK;
}

/* "now", "15 minutes ago", or "@1798171200" as date(1) has it. */
static bool
read_instant(const char *text, int64_t now, int64_t *time)
{
	int microseconds = 0;
	uint64_t since_1970;
	int64_t ago = 0;

	if (read_ago(text, &ago)) {
		*time = now - ago * SECOND;
		return true;
	}
	if (scan_word(&text, "now")) {
		*time = now;
	} else if (jrn_scan_char(&text, '@') &&
	    jrn_scan_number(&text, 10, 1, 11, &since_1970)) {
		scan_fraction(&text, &microseconds);
		*time = (int64_t)since_1970 * SECOND + microseconds;
	} else {
		return false;
	}
	return *text == '\0';
}

int
jrn_time_parse(
    const char *text, int64_t now, int64_t *time, struct jrn_error *err)
{
	struct typed_time t = {.at = text};

	if (read_instant(text, now, time))
		return JRN_OK;
	if (!read_time(&t))
		return JRN_END;
	if (*t.at != '\0') {
		jrn_fail(err, JRN_EUSAGE,
		    "cannot read \"%s\" in the time \"%s\"", t.at, text);
		return jrn_hint(err,
		    "Write it as 2026-12-25 04:00:00, in local time, or with a "
		    "zone as Z, UTC or +01:00. Other zones' names are "
		    "ambiguous.");
	}
	if (t.ambiguous) {
		jrn_fail(
		    err, JRN_EUSAGE, "the date in \"%s\" is ambiguous", text);
		return jrn_hint(
		    err, "Write the year, the month and the day: 2026-12-25.");
	}
	if (t.days_back >= 0)
		fill_in_day(&t, now / SECOND);
	return resolve(text, &t, time, err);
}
