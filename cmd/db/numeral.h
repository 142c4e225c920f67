/* A number in decimal digits, read in place, of any length and with no
 * rounding. */
#ifndef DB_NUMERAL_H
#define DB_NUMERAL_H

#include "jrn.h"

enum numeral_form { NUMERAL_FINITE, NUMERAL_INFINITE, NUMERAL_NAN };

/* Borrows the text that it was read from. */
struct numeral {
	enum numeral_form form;
	bool negative;
	bool has_exponent;
	const char *whole;
	const char *fraction;
	int64_t whole_len;
	int64_t fraction_len;
	int64_t exponent;
	/* Its digits other than 0 lie at the powers of ten from low to
	 * high - 1.  Both are 0 for zero. */
	int64_t low;
	int64_t high;
};

/* Reads -12.50, 1e+30, NaN, Infinity or -Infinity.  Spaces, a plus and leading
 * zeros are refused: 007 is a code, and would not come back. */
bool numeral_parse(struct numeral *numeral, const char *text, size_t len);
/* The digit at that power of ten, as a character. */
char numeral_digit(const struct numeral *numeral, int64_t power);
/* Of finite numerals. */
bool numeral_equal(const struct numeral *a, const struct numeral *b);

static inline bool
numeral_is_zero(const struct numeral *numeral)
{
	return numeral->form == NUMERAL_FINITE && numeral->low == numeral->high;
}

#endif
