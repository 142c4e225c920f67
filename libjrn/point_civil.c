/* The Gregorian calendar and the local zone.  mktime(3) is of no use here: it
 * guesses at a time that a clock change repeats or skips. */
#include <time.h>

#include "point.h"

enum { DAY = 86400 };

static int
days_in_month(int year, int month)
{
	static const int days[] = {
	    31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return days[month - 1] + (month == 2 && leap ? 1 : 0);
}

static int64_t
days_before_year(int64_t year)
{
	year--;
	return year * 365 + year / 4 - year / 100 + year / 400;
}

bool
jrn_civil_exists(const struct jrn_civil *civil)
{
	return civil->year >= 1 && civil->month >= 1 && civil->month <= 12 &&
	    civil->day >= 1 &&
	    civil->day <= days_in_month(civil->year, civil->month) &&
	    civil->hour < 24 && civil->minute < 60 && civil->second < 60;
}

int64_t
jrn_civil_seconds(const struct jrn_civil *civil)
{
	int64_t days = days_before_year(civil->year) - days_before_year(1970) +
	    civil->day - 1;

	for (int month = 1; month < civil->month; month++)
		days += days_in_month(civil->year, month);
	return ((days * 24 + civil->hour) * 60 + civil->minute) * 60 +
	    civil->second;
}

static struct jrn_civil
break_down(int64_t seconds, struct tm *(*convert)(const time_t *, struct tm *))
{
	const time_t instant = (time_t)seconds;
	struct tm tm = {0};

	/* It fails only for years that no point can name. */
	(void)convert(&instant, &tm);
	return (struct jrn_civil){tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday,
	    tm.tm_hour, tm.tm_min, tm.tm_sec};
}

struct jrn_civil
jrn_civil_utc(int64_t seconds)
{
	return break_down(seconds, gmtime_r);
}

struct jrn_civil
jrn_civil_local(int64_t seconds)
{
	tzset();
	return break_down(seconds, localtime_r);
}

static int64_t
offset_at(int64_t seconds)
{
	const struct jrn_civil local = jrn_civil_local(seconds);

	return jrn_civil_seconds(&local) - seconds;
}

/* Any offset that can apply is in force a day before or a day after. */
size_t
jrn_civil_instants(const struct jrn_civil *civil, int64_t instants[2])
{
	const int64_t shown = jrn_civil_seconds(civil);
	const int64_t before = offset_at(shown - DAY);
	const int64_t after = offset_at(shown + DAY);
	size_t count = 0;

	if (offset_at(shown - before) == before)
		instants[count++] = shown - before;
	if (after != before && offset_at(shown - after) == after)
		instants[count++] = shown - after;
	return count;
}
