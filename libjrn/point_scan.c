/* Reading typed text from the left, whatever the locale. */
#include <string.h>

#include "point.h"

static int
lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool
jrn_scan_char(const char **text, char c)
{
	if (**text != c)
		return false;
	++*text;
	return true;
}

bool
jrn_scan_prefix(const char **text, const char *prefix)
{
	size_t len = 0;

	for (; prefix[len] != '\0'; len++)
		if (lower((*text)[len]) != lower(prefix[len]))
			return false;
	*text += len;
	return true;
}

bool
jrn_scan_number(
    const char **text, int base, size_t least, size_t most, uint64_t *number)
{
	const size_t len =
	    strspn(*text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789");
	uint64_t value = 0;

	if (len < least || len > most)
		return false;
	for (size_t i = 0; i < len; i++) {
		const int c = lower((*text)[i]);
		const uint64_t digit =
		    (uint64_t)(c <= '9' ? c - '0' : c - 'a' + 10);

		if (value > (UINT64_MAX - digit) / (uint64_t)base)
			return false;
		value = value * (uint64_t)base + digit;
	}
	*text += len;
	*number = value;
	return true;
}
