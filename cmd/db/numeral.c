/* Reading and comparing decimal numerals. */
#include "db/numeral.h"
#include "db/scanner.h"

enum { MAX_EXPONENT_DIGITS = 4 };

static bool
scan_exponent(struct scanner *s, struct numeral *numeral)
{
	bool negative;
	int exponent;

	if (!scan_word(s, "e") && !scan_word(s, "E"))
		return true;
	negative = scan_sign(s);
	if (!scan_number(s, 1, MAX_EXPONENT_DIGITS, &exponent))
		return false;
	numeral->exponent = negative ? -exponent : exponent;
	numeral->has_exponent = true;
	return true;
}

static bool
scan_finite(struct scanner *s, struct numeral *numeral)
{
	numeral->whole = s->at;
	numeral->whole_len = (int64_t)scan_digits(s);
	if (numeral->whole_len == 0 ||
	    (numeral->whole_len > 1 && numeral->whole[0] == '0'))
		return false;
	if (scan_word(s, ".")) {
		numeral->fraction = s->at;
		if ((numeral->fraction_len = (int64_t)scan_digits(s)) == 0)
			return false;
	}
	return scan_exponent(s, numeral);
}

static void
find_span(struct numeral *numeral)
{
	int64_t low = numeral->exponent - numeral->fraction_len;
	int64_t high = numeral->exponent + numeral->whole_len;

	while (low < high && numeral_digit(numeral, high - 1) == '0')
		high--;
	while (low < high && numeral_digit(numeral, low) == '0')
		low++;
	if (low < high) {
		numeral->low = low;
		numeral->high = high;
	}
}

bool
numeral_parse(struct numeral *numeral, const char *text, size_t len)
{
	struct scanner s = {text, text + len};

	*numeral = (struct numeral){
	    .negative = scan_word(&s, "-"), .whole = "", .fraction = ""};
	if (!numeral->negative && scan_word(&s, "NaN"))
		numeral->form = NUMERAL_NAN;
	else if (scan_word(&s, "Infinity"))
		numeral->form = NUMERAL_INFINITE;
	else if (!scan_finite(&s, numeral))
		return false;
	find_span(numeral);
	return scan_ended(&s);
}

char
numeral_digit(const struct numeral *numeral, int64_t power)
{
	const int64_t place = power - numeral->exponent;

	if (place >= numeral->whole_len || -place > numeral->fraction_len)
		return '0';
	if (place >= 0)
		return numeral->whole[numeral->whole_len - 1 - place];
	return numeral->fraction[-place - 1];
}

bool
numeral_equal(const struct numeral *a, const struct numeral *b)
{
	if (a->low != b->low || a->high != b->high)
		return false;
	for (int64_t power = a->low; power < a->high; power++)
		if (numeral_digit(a, power) != numeral_digit(b, power))
			return false;
	return a->negative == b->negative || numeral_is_zero(a);
}
