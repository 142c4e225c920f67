/* What the files that read points share. */
#ifndef JRN_POINT_H
#define JRN_POINT_H

#include "jrn.h"

/* Each of these passes what it names at *text and returns true, or leaves *text
 * alone. */
bool jrn_scan_char(const char **text, char c);
/* In any letter case. */
bool jrn_scan_prefix(const char **text, const char *prefix);
/* A whole run of `least` to `most` digits, whose value fits. */
bool jrn_scan_number(
    const char **text, int base, size_t least, size_t most, uint64_t *number);

/* A date and a time of day, in no zone. */
struct jrn_civil {
	int year;
	int month;
	int day;
	int hour;
	int minute;
	int second;
};

/* Whether the calendar and the clock have it. */
bool jrn_civil_exists(const struct jrn_civil *civil);
/* Seconds since 1970, if it were in UTC. */
int64_t jrn_civil_seconds(const struct jrn_civil *civil);
/* What clocks show at an instant, in UTC and here. */
struct jrn_civil jrn_civil_utc(int64_t seconds);
struct jrn_civil jrn_civil_local(int64_t seconds);
/* The instants at which local clocks show it, earliest first: none where a
 * clock change skips it, and two where one repeats it. */
size_t jrn_civil_instants(const struct jrn_civil *civil, int64_t instants[2]);

/* JRN_END when the text has the form of no time. */
int jrn_time_parse(
    const char *text, int64_t now, int64_t *time, struct jrn_error *err);

#endif
