/* Matching a table's name.  Unlike fnmatch(3) it reads UTF-8 whatever the
 * locale, and it allocates nothing, so it cannot fail. */
#include <string.h>

#include "format/value.h"
#include "model/selection.h"

/* Above every character: where bytes that are not UTF-8 are numbered. */
enum { STRAY_BYTES = 0x110000 };

/* Reads `at`; then, if there is one, a dot and `then`. */
struct name {
	const char *at;
	const char *then;
};

/* Returns 0 at the end, and stays there. */
static uint32_t
take(const char **text)
{
	uint32_t code;
	size_t size;

	if (**text == '\0')
		return 0;
	if ((size = utf8_decode(*text, strnlen(*text, 4), &code)) == 0)
		return STRAY_BYTES + (uint8_t) * (*text)++;
	*text += size;
	return code;
}

static uint32_t
take_name(struct name *name)
{
	if (*name->at != '\0' || name->then == NULL)
		return take(&name->at);
	*name = (struct name){.at = name->then};
	return '.';
}

/* Whether the next element of the glob, which is passed, admits `code`. */
static bool
take_element(const char **glob, uint32_t code)
{
	const uint32_t first = take(glob);
	const bool negated = first == '[' && (**glob == '!' || **glob == '^');
	const char *set = *glob + (negated ? 1 : 0);
	const char *end;
	bool found = false;

	if (first != '[' || *set == '\0' ||
	    (end = strchr(set + 1, ']')) == NULL)
		return first == '?' || first == code;
	while (set < end) {
		const uint32_t low = take(&set);
		uint32_t high = low;

		if (*set == '-' && set + 1 < end) {
			set++;
			high = take(&set);
		}
		found |= code >= low && code <= high;
	}
	*glob = end + 1;
	return found != negated;
}

static bool
matches(const char *glob, struct name name)
{
	const char *after_star = NULL;
	struct name retry = name;

	for (;;) {
		uint32_t code;

		if (*glob == '*') {
			after_star = ++glob;
			retry = name;
			continue;
		}
		if ((code = take_name(&name)) == 0)
			return *glob == '\0';
		if (take_element(&glob, code))
			continue;
		if (after_star == NULL)
			return false;
		take_name(&retry);
		name = retry;
		glob = after_star;
	}
}

static bool
equals(const char *glob, struct name name)
{
	uint32_t code;

	do {
		if ((code = take_name(&name)) != take(&glob))
			return false;
	} while (code != 0);
	return true;
}

bool
glob_names_table(const char *glob, const struct jrn_table *table)
{
	const struct name bare = {.at = table->name};
	const struct name full = {.at = table->schema, .then = table->name};
	const bool label_is_bare = (table->flags & JRN_TABLE_DEFAULT_SCHEMA) ||
	    table->schema[0] == '\0';

	if (label_is_bare && (equals(glob, bare) || matches(glob, bare)))
		return true;
	/* Or else "p*" would name every table in the schema public. */
	if (label_is_bare && strchr(glob, '.') == NULL)
		return false;
	return equals(glob, full) || matches(glob, full);
}
