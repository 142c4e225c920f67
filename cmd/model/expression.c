/* SQL as a row of tokens: words, quoted texts and single characters. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "model/expression.h"
#include "task/hash.h"

static bool
is_quote(char c)
{
	return c == '\'' || c == '"' || c == '`';
}

static bool
is_letter(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' ||
	    (unsigned char)c >= 0x80;
}

/* The length of the token here; 0 at the end, or at a quote that stays open. */
static size_t
token_length(const char *at)
{
	size_t len = 1;

	if (is_letter(*at)) {
		while (is_letter(at[len]))
			len++;
		return len;
	}
	if (!is_quote(*at))
		return *at != '\0';
	for (; at[len] != '\0'; len++)
		if (at[len] == *at && at[++len] != *at)
			return len;
	return 0;
}

void
expression_uncomment(char *sql, const char *marks)
{
	for (size_t len; (len = token_length(sql)) > 0; sql += len) {
		if (strchr(marks, *sql) != NULL || strncmp(sql, "--", 2) == 0) {
			*sql = '\0';
			return;
		}
	}
}

bool
expression_is_whole(const char *sql)
{
	size_t depth = 0;

	for (size_t len; (len = token_length(sql)) > 0; sql += len) {
		if (*sql == ';' || (*sql == ')' && depth-- == 0))
			return false;
		depth += *sql == '(';
	}
	return *sql == '\0' && depth == 0;
}

/* Whether what follows the opening quote is the text, and then `close`. */
static bool
encloses(const char *at, char close, const char *text)
{
	for (at++; *text != '\0'; text++, at++) {
		if (tolower((unsigned char)*at) !=
		    tolower((unsigned char)*text))
			return false;
		if (*at == close && *++at != close)
			return false;
	}
	return at[0] == close && at[1] != close;
}

static const char *
past_blanks(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

/* Each of these gives what follows the thing, or NULL if it is not here. */
static const char *
past_word(const char *at, const char *word)
{
	const size_t len = token_length(at);

	return is_letter(*at) && len == strlen(word) &&
		strncasecmp(at, word, len) == 0
	    ? past_blanks(at + len)
	    : NULL;
}

static const char *
past_name(const char *at, const char *name)
{
	const char *next = past_word(at, name);

	if (next != NULL)
		return *next != '(' ? next : NULL;
	if ((*at == '"' || *at == '`') && encloses(at, *at, name))
		return past_blanks(at + token_length(at));
	if (*at == '[' && encloses(at, ']', name))
		return past_blanks(strchr(at, ']') + 1);
	return NULL;
}

static const char *
past_comparison(const char *at)
{
	const size_t len = strspn(at, "<>=!");
	const char *next = past_word(at, "not");

	if (len > 0)
		return past_blanks(at + len);
	if (next != NULL)
		at = next;
	if ((next = past_word(at, "in")) != NULL && *next == '(')
		return past_blanks(next + 1);
	return past_word(at, "between");
}

bool
expression_names(const char *sql, const char *name)
{
	for (size_t len; (len = token_length(sql)) > 0; sql += len)
		if (past_name(sql, name) != NULL)
			return true;
	return false;
}

bool
expression_compares_to_number(const char *sql, const char *name)
{
	for (size_t len; (len = token_length(sql)) > 0; sql += len) {
		const bool is_number = isdigit((unsigned char)*sql);
		const char *at =
		    is_number ? past_blanks(sql + len) : past_name(sql, name);

		if (at == NULL || (at = past_comparison(at)) == NULL)
			continue;
		if (is_number ? past_name(at, name) != NULL
			      : isdigit((unsigned char)*at) != 0)
			return true;
	}
	return false;
}

bool
expression_quotes(const char *sql, const char *text)
{
	for (size_t len; (len = token_length(sql)) > 0; sql += len)
		if (*sql == '\'' && encloses(sql, *sql, text))
			return true;
	return false;
}

uint64_t
expression_hash(uint64_t hash, const char *sql)
{
	for (size_t len; (len = token_length(sql)) > 0; sql += len) {
		if (isspace((unsigned char)*sql))
			continue;
		for (size_t i = 0; i < len; i++)
			hash = hash_byte(hash,
			    (uint8_t)(is_quote(*sql)
				    ? sql[i]
				    : tolower((unsigned char)sql[i])));
		hash = hash_byte(hash, 0);
	}
	return hash;
}
