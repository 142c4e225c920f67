/* Reading text that has a length and no NUL, through one bounds check. */
#ifndef DB_SCANNER_H
#define DB_SCANNER_H

#include <stdbool.h>
#include <string.h>

struct scanner {
	const char *at;
	const char *end;
};

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool
scan_ended(const struct scanner *s)
{
	return s->at == s->end;
}

/* Moves past the word, if it comes next. */
static inline bool
scan_word(struct scanner *s, const char *word)
{
	const size_t len = strlen(word);

	if ((size_t)(s->end - s->at) < len || memcmp(s->at, word, len) != 0)
		return false;
	s->at += len;
	return true;
}

/* Moves past any digits, and returns how many they were. */
static inline size_t
scan_digits(struct scanner *s)
{
	const char *start = s->at;

	while (s->at < s->end && is_digit(*s->at))
		s->at++;
	return (size_t)(s->at - start);
}

/* Reads from `least` to `most` digits.  No more than 9 fit. */
static inline bool
scan_number(struct scanner *s, int least, int most, int *number)
{
	int digits = 0;

	*number = 0;
	for (; digits < most && s->at < s->end && is_digit(*s->at); digits++)
		*number = *number * 10 + (*s->at++ - '0');
	return digits >= least;
}

/* Moves past any sign, and returns whether it was a minus. */
static inline bool
scan_sign(struct scanner *s)
{
	return !scan_word(s, "+") && scan_word(s, "-");
}

#endif
