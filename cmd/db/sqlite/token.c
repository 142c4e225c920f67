/* Splitting SQLite's SQL into tokens. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "db/sqlite/token.h"

struct span
span_of(const char *sql)
{
	return (struct span){sql, sql + strlen(sql)};
}

static bool
starts_with(const char *at, const char *end, const char *text)
{
	const size_t len = strlen(text);

	return (size_t)(end - at) >= len && memcmp(at, text, len) == 0;
}

static const char *
past(const char *at, const char *end, const char *text)
{
	for (; at < end; at++)
		if (starts_with(at, end, text))
			return at + strlen(text);
	return end;
}

static const char *
skip_blanks(const char *at, const char *end)
{
	for (;;) {
		if (at < end && isspace((unsigned char)*at))
			at++;
		else if (starts_with(at, end, "--"))
			at = past(at, end, "\n");
		else if (starts_with(at, end, "/*"))
			at = past(at + 2, end, "*/");
		else
			return at;
	}
}

static bool
is_word_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' ||
	    (unsigned char)c >= 0x80;
}

static bool
is_name_quote(char c)
{
	return c == '"' || c == '`' || c == '[';
}

static const char *
token_end(const char *at, const char *end)
{
	const char first = *at;

	if (first == '[')
		return past(at, end, "]");
	if (first == '\'' || is_name_quote(first)) {
		const char quote[] = {first, '\0'};

		/* A doubled quote reads as two quoted runs that touch. */
		while (at < end && *at == first)
			at = past(at + 1, end, quote);
		return at;
	}
	if (!is_word_byte(first))
		return at + 1;
	while (at < end && is_word_byte(*at))
		at++;
	return at;
}

bool
token_next(struct span *rest, struct span *token)
{
	rest->start = skip_blanks(rest->start, rest->end);
	if (rest->start == rest->end)
		return false;
	*token = (struct span){rest->start, token_end(rest->start, rest->end)};
	rest->start = token->end;
	return true;
}

bool
token_is(struct span token, const char *word)
{
	const size_t len = strlen(word);

	return (size_t)(token.end - token.start) == len &&
	    strncasecmp(token.start, word, len) == 0;
}

bool
span_skip_past(struct span *rest, const char *word)
{
	struct span token;
	int depth = 0;

	while (token_next(rest, &token)) {
		if (depth == 0 && token_is(token, word))
			return true;
		depth += token_is(token, "(") - token_is(token, ")");
	}
	return false;
}

bool
span_take_brackets(struct span *rest, struct span *inside)
{
	if (!span_skip_past(rest, "("))
		return false;
	inside->start = rest->start;
	if (!span_skip_past(rest, ")"))
		return false;
	inside->end = rest->start - 1;
	return true;
}

bool
span_take_item(struct span *list, struct span *item)
{
	if (list->start == list->end)
		return false;
	item->start = list->start;
	item->end = span_skip_past(list, ",") ? list->start - 1 : list->end;
	return true;
}

/* The byte after the one at `at`, inside a quoted name. */
static const char *
next_quoted(struct span token, const char *at)
{
	return *at == *token.start && *at != '[' ? at + 2 : at + 1;
}

static bool
token_names(struct span token, const char *name)
{
	if (!is_name_quote(*token.start))
		return token_is(token, name);
	for (const char *at = token.start + 1; at < token.end - 1;
	     at = next_quoted(token, at))
		if (tolower((unsigned char)*at) !=
		    tolower((unsigned char)*name++))
			return false;
	return *name == '\0';
}

bool
span_mentions(struct span span, const char *name)
{
	struct span token;

	while (token_next(&span, &token))
		if (token_names(token, name))
			return true;
	return false;
}

void
token_unquote(struct jrn_buf *out, struct span token)
{
	if (!is_name_quote(*token.start)) {
		jrn_buf_add(
		    out, token.start, (size_t)(token.end - token.start));
		return;
	}
	for (const char *at = token.start + 1; at < token.end - 1;
	     at = next_quoted(token, at))
		jrn_buf_putc(out, *at);
}

static void
copy_token(struct jrn_buf *out, struct span token)
{
	if (!is_name_quote(*token.start)) {
		jrn_buf_add(
		    out, token.start, (size_t)(token.end - token.start));
		return;
	}
	jrn_buf_putc(out, '"');
	for (const char *at = token.start + 1; at < token.end - 1;
	     at = next_quoted(token, at)) {
		if (*at == '"')
			jrn_buf_putc(out, '"');
		jrn_buf_putc(out, *at);
	}
	jrn_buf_putc(out, '"');
}

/* If the token is a name with a dot after it, moves *rest past the dot.  The
 * dot of "AND .5" is a number's. */
static bool
skip_qualifier(struct span token, struct span *rest)
{
	struct span after = *rest;
	struct span dot;

	if (isdigit((unsigned char)*token.start) ||
	    !(is_word_byte(*token.start) || is_name_quote(*token.start)) ||
	    !token_next(&after, &dot) || !token_is(dot, ".") ||
	    (dot.end < after.end && isdigit((unsigned char)*dot.end)))
		return false;
	*rest = after;
	return true;
}

void
span_copy(struct jrn_buf *out, struct span span)
{
	const char *previous_end = NULL;
	struct span token;

	while (token_next(&span, &token)) {
		if (skip_qualifier(token, &span))
			continue;
		if (previous_end != NULL && previous_end != token.start)
			jrn_buf_putc(out, ' ');
		copy_token(out, token);
		previous_end = token.end;
	}
}
