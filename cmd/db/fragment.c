/* Checking SQL that came from a journal, such as a default or an index's
 * expression.  Engines disagree on what a quote is, and text that one reads as
 * a string another would run.  So a fragment must pass under each reading, and
 * the forms that only one engine has (E'...', $$...$$) are refused. */
#include <string.h>
#include <strings.h>

#include "db/sql.h"

enum { MAX_NESTING = 256 };

static bool
starts_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
	    (unsigned char)c >= 0x80;
}

static bool
is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && strncasecmp(text, word, len) == 0;
}

/* Returns the word's last character, or NULL if the word is forbidden. */
static const char *
pass_word(const char *text)
{
	size_t len = 1;

	while (starts_word(text[len]) || (text[len] >= '0' && text[len] <= '9'))
		len++;
	if (is_word(text, len, "select") || is_word(text, len, "table") ||
	    is_word(text, len, "values") ||
	    (is_word(text, len, "e") && text[len] == '\''))
		return NULL;
	return text + len - 1;
}

static bool
starts_comment(const char *text)
{
	return strncmp(text, "--", 2) == 0 || strncmp(text, "/*", 2) == 0;
}

/* `quotes` are the characters that open a string or a name.  A doubled quote
 * needs no care: it reads as two strings side by side. */
static bool
reads_as_fragment(const char *at, const char *quotes)
{
	const bool square_nests = strchr(quotes, '[') == NULL;
	char closers[MAX_NESTING];
	size_t depth = 0;

	for (; *at != '\0'; at++) {
		if (strchr(quotes, *at) != NULL) {
			at = strchr(at + 1, *at == '[' ? ']' : *at);
		} else if (starts_word(*at)) {
			at = pass_word(at);
		} else if (*at == '(' || *at == '[') {
			if (depth == MAX_NESTING)
				return false;
			closers[depth++] = *at == '(' ? ')' : ']';
		} else if (*at == ')' || (*at == ']' && square_nests)) {
			if (depth == 0 || closers[--depth] != *at)
				return false;
		} else if (strchr(";$\\", *at) != NULL || starts_comment(at)) {
			return false;
		}
		if (at == NULL)
			return false;
	}
	return depth == 0;
}

bool
sql_is_fragment(const char *text)
{
	return reads_as_fragment(text, "'\"") &&
	    reads_as_fragment(text, "'\"`") && reads_as_fragment(text, "'\"`[");
}

bool
sql_contains(const char *text, const char *part)
{
	for (; *text != '\0'; text++)
		if (strncasecmp(text, part, strlen(part)) == 0)
			return true;
	return false;
}
