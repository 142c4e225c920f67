/* Lengths of time, as options give them. */
#include <stdlib.h>
#include <string.h>

#include "cli/duration.h"
#include "cli/password.h"

/* A century: a time plus or minus that cannot overflow. */
#define MOST_SECONDS 3.2e9

/* 0 for no unit that we know. */
static double
unit_seconds(const char *unit)
{
	static const char letters[] = "smhdw";
	static const double seconds[] = {1, 60, 3600, 86400, 604800};

	if (strcmp(unit, "ms") == 0)
		return 0.001;
	for (size_t i = 0; letters[i] != '\0'; i++)
		if (unit[0] == letters[i] && unit[1] == '\0')
			return seconds[i];
	return 0;
}

int
duration_parse(const char *flag, const char *text, bool bare_seconds,
    int64_t *duration, struct jrn_error *err)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *end;
	const double number = strtod(text, &end);
	const double scale = *unit == '\0' && (bare_seconds || number == 0)
	    ? 1
	    : unit_seconds(unit);
	struct shown shown;

	if (unit != text && end == unit && scale > 0 &&
	    number * scale <= MOST_SECONDS) {
		*duration = (int64_t)(number * scale * SECOND_US);
		return JRN_OK;
	}
	jrn_fail(err, JRN_EUSAGE, "%s cannot be \"%s\"", flag,
	    password_hide(&shown, text));
	return jrn_hint(err,
	    "It takes %sa number with ms, s, m, h, d or w, such as 90s or 7d.",
	    bare_seconds ? "seconds, or " : "");
}
