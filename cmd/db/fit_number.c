/* Fitting to booleans, integers, floats and decimals.  A float and a decimal
 * are equal when the decimal is the float's shortest text, as 0.99 is; a float
 * and an integer, or two floats, only when they are exactly so. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "db/fit_family.h"
#include "db/numeral.h"
#include "format/value.h"

static const char not_a_number[] = "it is not a number in plain digits";
static const char not_finite[] = "it is not a finite number";
static const char out_of_range[] = "it is out of range";
static const char has_fraction[] = "it is not a whole number";
static const char inexact[] = "it would be rounded";

struct integer {
	bool negative;
	uint64_t magnitude;
};

static bool
is_unsigned(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_UNSIGNED) != 0;
}

/* *numeral borrows from the value, or from `room`. */
static const char *
read_numeral(const struct fitting *fit, const struct jrn_value *value,
    char room[FLOAT_TEXT], struct numeral *numeral)
{
	size_t len;

	if (value->kind == JRN_BYTES)
		return not_a_number;
	if (value->kind == JRN_TEXT) {
		if (!source_is_plain_text(fit) &&
		    !source_is(fit, JRN_T_DECIMAL))
			return not_a_number;
		if (!numeral_parse(numeral, value->bytes, value->len) ||
		    (numeral->has_exponent && fit->to->type != JRN_T_FLOAT))
			return not_a_number;
		return NULL;
	}
	len = value->kind == JRN_FLOAT
	    ? format_float(room, value->f, source_float_size(fit))
	    : format_int(room, value);
	return numeral_parse(numeral, room, len) ? NULL : not_a_number;
}

static bool
push_digit(struct integer *integer, unsigned base, char digit)
{
	const uint64_t add = (uint64_t)(digit - '0');

	if (integer->magnitude > (UINT64_MAX - add) / base)
		return false;
	integer->magnitude = integer->magnitude * base + add;
	return true;
}

static const char *
integer_from_text(const struct fitting *fit, const struct jrn_value *value,
    struct integer *integer)
{
	char room[FLOAT_TEXT];
	struct numeral numeral;
	const char *why = read_numeral(fit, value, room, &numeral);

	if (why != NULL)
		return why;
	if (numeral.form != NUMERAL_FINITE)
		return not_finite;
	if (numeral.low < 0)
		return has_fraction;
	for (int64_t power = numeral.high - 1; power >= 0; power--)
		if (!push_digit(integer, 10, numeral_digit(&numeral, power)))
			return out_of_range;
	integer->negative = numeral.negative && integer->magnitude > 0;
	return NULL;
}

static const char *
integer_from_bits(const struct jrn_value *value, struct integer *integer)
{
	for (size_t i = 0; i < value->len; i++)
		if (!push_digit(integer, 2, value->bytes[i]))
			return out_of_range;
	return value->len > 0 ? NULL : not_a_number;
}

static const char *
integer_from_float(double number, struct integer *integer)
{
	if (!isfinite(number))
		return not_finite;
	if (number != trunc(number))
		return has_fraction;
	if (fabs(number) >= 0x1p64)
		return out_of_range;
	*integer = (struct integer){number < 0, (uint64_t)fabs(number)};
	return NULL;
}

static const char *
read_integer(const struct fitting *fit, const struct jrn_value *value,
    struct integer *integer)
{
	*integer = (struct integer){0};
	if (value->kind == JRN_INT || value->kind == JRN_UINT) {
		integer->negative = value->kind == JRN_INT && value->i < 0;
		integer->magnitude = integer->negative ? -value->u : value->u;
		return NULL;
	}
	if (value->kind == JRN_FLOAT)
		return integer_from_float(value->f, integer);
	if (value->kind == JRN_TEXT && source_is(fit, JRN_T_BITS))
		return integer_from_bits(value, integer);
	return integer_from_text(fit, value, integer);
}

/* The largest magnitude that the column holds on that side of zero. */
static uint64_t
integer_limit(const struct jrn_column *column, bool negative)
{
	const uint32_t bytes =
	    column->size > 0 && column->size < 8 ? column->size : 8;
	const uint64_t all = UINT64_MAX >> (64 - 8 * bytes);

	if (is_unsigned(column))
		return negative ? 0 : all;
	return negative ? all / 2 + 1 : all / 2;
}

const char *
fit_int(const struct fitting *fit, struct jrn_value *value)
{
	struct integer integer;
	const char *why = read_integer(fit, value, &integer);

	if (why != NULL)
		return why;
	if (integer.magnitude > integer_limit(fit->to, integer.negative))
		return out_of_range;
	*value = (struct jrn_value){
	    .kind = integer.negative || integer.magnitude <= INT64_MAX
		? JRN_INT
		: JRN_UINT,
	    .u = integer.negative ? -integer.magnitude : integer.magnitude};
	return NULL;
}

/* A lone t or f counts only in a column that is declared as a boolean. */
static bool
spells(
    const struct fitting *fit, const struct jrn_value *value, const char *word)
{
	return value->kind == JRN_TEXT && source_is_plain_text(fit) &&
	    (value->len == strlen(word) ||
		(value->len == 1 && fit->from->type == JRN_T_BOOL)) &&
	    strncasecmp(value->bytes, word, value->len) == 0;
}

const char *
fit_bool(const struct fitting *fit, struct jrn_value *value)
{
	struct integer integer = {0};

	if (spells(fit, value, "true"))
		integer.magnitude = 1;
	else if (!spells(fit, value, "false") &&
	    (read_integer(fit, value, &integer) != NULL || integer.negative ||
		integer.magnitude > 1))
		return "it is not 0, 1, true or false";
	*value = (struct jrn_value){.kind = JRN_INT, .u = integer.magnitude};
	return NULL;
}

static const char *
float_from_integer(
    const struct fitting *fit, const struct jrn_value *value, double *number)
{
	struct integer integer;
	const char *why = read_integer(fit, value, &integer);
	const double magnitude = (double)integer.magnitude;

	if (why != NULL)
		return why;
	if (magnitude >= 0x1p64 || (uint64_t)magnitude != integer.magnitude)
		return inexact;
	*number = integer.negative ? -magnitude : magnitude;
	return NULL;
}

static const char *
float_from_finite(const struct numeral *numeral, uint32_t size, double *number)
{
	char text[DBL_DECIMAL_DIG + INT_TEXT + 4];
	struct numeral shortest;
	size_t len = 0;

	if (numeral->high - numeral->low > DBL_DECIMAL_DIG)
		return inexact;
	text[len++] = numeral->negative ? '-' : '+';
	for (int64_t power = numeral->high; power >= numeral->low; power--)
		text[len++] = numeral_digit(numeral, power);
	snprintf(text + len, sizeof text - len, "e%" PRId64, numeral->low);
	*number = size == 4 ? strtof(text, NULL) : strtod(text, NULL);
	if (isinf(*number))
		return out_of_range;
	len = format_float(text, *number, size);
	if (!numeral_parse(&shortest, text, len) ||
	    !numeral_equal(numeral, &shortest))
		return inexact;
	return NULL;
}

static const char *
float_from_text(
    const struct fitting *fit, const struct jrn_value *value, double *number)
{
	char room[FLOAT_TEXT];
	struct numeral numeral;
	const char *why = read_numeral(fit, value, room, &numeral);

	if (why != NULL)
		return why;
	if (numeral.form == NUMERAL_FINITE)
		return float_from_finite(
		    &numeral, fit->to->size == 4 ? 4 : 8, number);
	if (numeral.form == NUMERAL_NAN)
		*number = NAN;
	else
		*number = numeral.negative ? -INFINITY : INFINITY;
	return NULL;
}

const char *
fit_float(const struct fitting *fit, struct jrn_value *value)
{
	const char *why = NULL;
	double number = 0;

	if (value->kind == JRN_FLOAT)
		number = value->f;
	else if (value->kind == JRN_INT || value->kind == JRN_UINT)
		why = float_from_integer(fit, value, &number);
	else
		why = float_from_text(fit, value, &number);
	if (why != NULL)
		return why;
	if (!isfinite(number) && !fit->holds->nan_and_infinity)
		return not_finite;
	if (number < 0 && is_unsigned(fit->to))
		return out_of_range;
	if (fit->to->size == 4 && isfinite(number)) {
		if (fabs(number) > FLT_MAX)
			return out_of_range;
		if ((double)(float)number != number)
			return inexact;
	}
	*value = (struct jrn_value){.kind = JRN_FLOAT, .f = number};
	return NULL;
}

static const char *
write_decimal(const struct fitting *fit, const struct numeral *numeral,
    int64_t places, struct jrn_value *value)
{
	const bool minus = numeral->negative && !numeral_is_zero(numeral);
	const int64_t whole = numeral->high > 0 ? numeral->high : 1;
	char *at;

	if (value->kind == JRN_TEXT && numeral->fraction_len == places &&
	    minus == numeral->negative)
		return NULL;
	at = fit_new_text(
	    fit, value, (size_t)(minus + whole + (places > 0) + places));
	if (at == NULL)
		return fit_no_memory;
	if (minus)
		*at++ = '-';
	for (int64_t power = whole - 1; power >= -places; power--) {
		if (power == -1)
			*at++ = '.';
		*at++ = numeral_digit(numeral, power);
	}
	return NULL;
}

const char *
fit_decimal(const struct fitting *fit, struct jrn_value *value)
{
	const struct jrn_column *to = fit->to;
	char room[FLOAT_TEXT];
	struct numeral numeral;
	const char *why = read_numeral(fit, value, room, &numeral);
	int64_t places;

	if (why != NULL)
		return why;
	if (numeral.form != NUMERAL_FINITE) {
		if (!fit->holds->nan_and_infinity ||
		    (numeral.form == NUMERAL_INFINITE && to->size > 0))
			return not_finite;
		return fit_as_text(fit, value);
	}
	if (!numeral_is_zero(&numeral)) {
		if (numeral.negative && is_unsigned(to))
			return out_of_range;
		if (to->size > 0 &&
		    numeral.high > (int64_t)to->size - to->scale)
			return out_of_range;
		if (to->size > 0 && numeral.low < -(int64_t)to->scale)
			return inexact;
	}
	places =
	    to->size > 0 ? to->scale : numeral.fraction_len - numeral.exponent;
	return write_decimal(fit, &numeral, places > 0 ? places : 0, value);
}
