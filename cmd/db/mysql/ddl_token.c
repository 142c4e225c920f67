/* The tokens of a statement, as the server that logged it saw them. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "db/mysql/ddl_parser.h"

#define DIGITS "0123456789"

/* NUL beyond the end. */
static char
ahead(const struct lexer *in, size_t n)
{
	return (size_t)(in->end - in->at) > n ? in->at[n] : (char)'\0';
}

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

static bool
is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' ||
	    (unsigned char)c >= 0x80;
}

static size_t
span(const struct lexer *in, size_t from, const char *set)
{
	size_t len = 0;

	while (is_one_of(ahead(in, from + len), set))
		len++;
	return len;
}

/* Enters a comment that the server ran: one that begins with !, or with M! on
 * MariaDB, and names no later release.  MariaDB leaves MySQL 5.7's alone. */
static bool
enter_comment(struct lexer *in)
{
	const bool mariadb = in->flavour == MY_MARIADB;
	const size_t mark = mariadb && ahead(in, 2) == 'M' ? 3 : 2;
	size_t digits = span(in, mark + 1, DIGITS);
	unsigned long version = 0;

	if (ahead(in, mark) != '!')
		return false;
	digits = digits < 5 ? 0 : digits > 6 ? 6 : digits;
	for (size_t i = 0; i < digits; i++)
		version = version * 10 +
		    (unsigned long)(ahead(in, mark + 1 + i) - '0');
	if (version > in->version ||
	    (mariadb && mark == 2 && version >= 50700 && version <= 99999))
		return false;
	in->at += mark + 1 + digits;
	in->in_comment = true;
	return true;
}

static void
skip_comment(struct lexer *in)
{
	for (in->at += 2; in->at < in->end; in->at++)
		if (in->at[0] == '*' && ahead(in, 1) == '/') {
			in->at += 2;
			return;
		}
}

static void
skip_space(struct lexer *in)
{
	while (in->at < in->end) {
		const char c = *in->at, next = ahead(in, 1);

		if (isspace((unsigned char)c)) {
			in->at++;
		} else if (c == '#' ||
		    (c == '-' && next == '-' &&
			(unsigned char)ahead(in, 2) <= ' ')) {
			while (in->at < in->end && *in->at != '\n')
				in->at++;
		} else if (c == '*' && next == '/' && in->in_comment) {
			in->at += 2;
			in->in_comment = false;
		} else if (c != '/' || next != '*') {
			return;
		} else if (!enter_comment(in)) {
			skip_comment(in);
		}
	}
}

static bool
has_escapes(const struct lexer *in)
{
	return in->token == TOKEN_STRING &&
	    (in->sql_mode & MODE_NO_BACKSLASH_ESCAPES) == 0;
}

/* A quote that never closes ends the statement. */
static void
pass_quoted(struct lexer *in, enum token token, char close)
{
	in->token = token;
	for (in->at++; in->at < in->end; in->at++) {
		if (*in->at == close && ahead(in, 1) != close) {
			in->at++;
			return;
		}
		if (in->end - in->at > 1 &&
		    (*in->at == close || (*in->at == '\\' && has_escapes(in))))
			in->at++;
	}
	in->token = TOKEN_END;
}

/* The length of a number, or 0. */
static size_t
number_length(const struct lexer *in)
{
	const size_t whole = span(in, 0, DIGITS);
	size_t len = whole;

	if (ahead(in, len) == '.')
		len += 1 + span(in, len + 1, DIGITS);
	if (whole == 0 && len <= 1)
		return 0;
	if (is_one_of(ahead(in, len), "eE")) {
		const size_t sign = is_one_of(ahead(in, len + 1), "+-");
		const size_t digits = span(in, len + 1 + sign, DIGITS);

		if (digits > 0)
			return len + 1 + sign + digits;
	}
	return len == whole && is_word_part(ahead(in, len)) ? 0 : len;
}

static void
pass_word(struct lexer *in)
{
	const bool has_base = *in->at == '0' && ahead(in, 2) != '\0';
	const char base = ahead(in, 1);
	const size_t digits =
	    span(in, 2, base == 'x' ? DIGITS "abcdefABCDEF" : "01");

	while (is_word_part(ahead(in, 0)))
		in->at++;
	in->token = TOKEN_WORD;
	if (has_base && is_one_of(base, "xb") && digits > 0 &&
	    in->at == in->start + 2 + digits)
		in->token = base == 'x' ? TOKEN_HEX : TOKEN_BITS;
}

void
lexer_next(struct lexer *in)
{
	const char *last = in->at;
	/* In a.1e1, the dot is no point and what follows is no number. */
	const bool in_name = lexer_at_name(in) ||
	    (in->token == TOKEN_SYMBOL && *in->start == '.');
	size_t len;
	char c;

	skip_space(in);
	in->is_spaced = in->at != last;
	in->start = in->at;
	c = ahead(in, 0);
	if (in->at == in->end) {
		in->token = TOKEN_END;
	} else if (c == '`' ||
	    (c == '"' && (in->sql_mode & MODE_ANSI_QUOTES))) {
		pass_quoted(in, TOKEN_NAME, c);
	} else if (c == '[' && (in->sql_mode & MODE_MSSQL)) {
		pass_quoted(in, TOKEN_NAME, ']');
	} else if (c == '\'' || c == '"') {
		pass_quoted(in, TOKEN_STRING, c);
	} else if (is_one_of(c, "xXbB") && ahead(in, 1) == '\'') {
		in->at++;
		pass_quoted(
		    in, is_one_of(c, "xX") ? TOKEN_HEX : TOKEN_BITS, '\'');
	} else if ((!in_name || in->is_spaced) &&
	    (len = number_length(in)) > 0) {
		in->token = TOKEN_NUMBER;
		in->at += len;
	} else if (is_word_part(c)) {
		pass_word(in);
	} else {
		in->token = TOKEN_SYMBOL;
		in->at++;
	}
}

/* The phrase ends at a bar, or with the text. */
bool
lexer_accept(struct lexer *in, const char *words)
{
	struct lexer trial = *in;

	do {
		const size_t len = strcspn(words, " |");

		if ((trial.token != TOKEN_WORD &&
			trial.token != TOKEN_SYMBOL) ||
		    (size_t)(trial.at - trial.start) != len ||
		    strncasecmp(trial.start, words, len) != 0)
			return false;
		lexer_next(&trial);
		words += len;
	} while (*words++ == ' ');
	*in = trial;
	return true;
}

bool
lexer_sees(const struct lexer *in, const char *words)
{
	struct lexer trial = *in;

	return lexer_accept_any(&trial, words);
}

bool
lexer_accept_any(struct lexer *in, const char *list)
{
	while (!lexer_accept(in, list)) {
		if ((list = strchr(list, '|')) == NULL)
			return false;
		list++;
	}
	return true;
}

void
lexer_skip(struct lexer *in)
{
	size_t depth = 0;

	do {
		if (in->token == TOKEN_SYMBOL && *in->start == '(')
			depth++;
		if (in->token == TOKEN_SYMBOL && *in->start == ')' && depth > 0)
			depth--;
		lexer_next(in);
	} while (depth > 0 && in->token != TOKEN_END);
}

static void
put_unquoted(const struct lexer *in, struct jrn_buf *out)
{
	static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\032";
	const char *close = in->at - 1;

	for (const char *c = in->start + 1; c < close; c++) {
		const char *letter = NULL;

		if (*c == '\\' && has_escapes(in)) {
			if (is_one_of(*++c, "%_"))
				jrn_buf_putc(out, '\\');
			letter = memchr(letters, *c, sizeof letters - 1);
		} else if (*c == *close) {
			c++;
		}
		jrn_buf_add(
		    out, letter != NULL ? &meanings[letter - letters] : c, 1);
	}
}

/* Of a hexadecimal or binary literal, the digits. */
void
lexer_text(const struct lexer *in, struct jrn_buf *out)
{
	const size_t len = (size_t)(in->at - in->start);

	if (in->token == TOKEN_NAME || in->token == TOKEN_STRING)
		put_unquoted(in, out);
	else if (in->token == TOKEN_HEX || in->token == TOKEN_BITS)
		jrn_buf_add(out, in->start + 2, len - 2 - (*in->start != '0'));
	else if (in->token != TOKEN_END)
		jrn_buf_add(out, in->start, len);
}

void
lexer_render(struct lexer from, const struct lexer *to, struct jrn_buf *out)
{
	const char *first = from.start;
	struct jrn_buf text = {0};

	for (; from.start < to->start && from.token != TOKEN_END;
	     lexer_next(&from)) {
		if (from.is_spaced && from.start != first)
			jrn_buf_putc(out, ' ');
		jrn_buf_reset(&text);
		lexer_text(&from, &text);
		out->failed |= text.failed;
		if (from.token == TOKEN_NAME)
			my_name(out, jrn_buf_text(&text));
		else if (from.token == TOKEN_STRING)
			my_text(out, jrn_buf_text(&text), text.len);
		else
			jrn_buf_add(
			    out, from.start, (size_t)(from.at - from.start));
	}
	jrn_buf_release(&text);
}
