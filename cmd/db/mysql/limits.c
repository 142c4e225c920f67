/* The limits of MySQL's types that no logical type tells. */
#include <math.h>
#include <string.h>

#include "db/fit.h"
#include "db/mysql/target.h"

enum { FIRST_YEAR = 1901, LAST_YEAR = 2155 };

/* By its first characters, as many as the bound has. */
static int
compare_start(const struct jrn_value *text, const char *bound)
{
	const size_t len = strlen(bound);

	return text->len < len ? -1 : memcmp(text->bytes, bound, len);
}

static bool
is_in_timestamp_range(const struct my *my, const struct jrn_value *value)
{
	const bool lasts_longer = my_is_mariadb(my) && my->version >= 110500;

	return compare_start(value, "0000-00-00 00:00:00+") == 0 ||
	    (compare_start(value,
		 my_is_mariadb(my) ? "1970-01-01 00:00:00+"
				   : "1970-01-01 00:00:00") > 0 &&
		compare_start(value,
		    lasts_longer ? "2106-02-07 06:28:15"
				 : "2038-01-19 03:14:07") <= 0);
}

static bool
is_in_time_range(const struct my *my, struct jrn_value value)
{
	if (value.len > 0 && *value.bytes == '-') {
		value.bytes++;
		value.len--;
	}
	if (value.len < strlen("838:59:59") || value.bytes[2] == ':')
		return true;
	return compare_start(&value, "839") < 0 &&
	    (my_is_mariadb(my) || compare_start(&value, "838:59:59.") < 0);
}

/* FLOAT(M,D) rounds the fraction alone, in doubles. */
static bool
survives_rounding(const struct my_type *type, double number)
{
	const double unit = pow(10, type->arguments[1]);
	const double whole = floor(number);
	const double rounded = whole + rint((number - whole) * unit) / unit;

	return type->size == 4 ? (float)rounded == (float)number
			       : rounded == number;
}

static const char *
check_text(const struct my *my, const struct jrn_column *column,
    const struct my_type *type, const struct jrn_value *value)
{
	if (column->type == JRN_T_INSTANT && !is_in_timestamp_range(my, value))
		return "it is outside the type's range, which begins in 1970";
	if (column->type == JRN_T_TIME && !is_in_time_range(my, *value))
		return "it is beyond 838:59:59";
	if (type->most_bytes > 0 && value->len > type->most_bytes &&
	    my_is_utf8(column))
		return "it is too long";
	if ((column->flags & JRN_COL_NORMALISED) != 0 &&
	    my_json_survey(value) == MY_JSON_ROUNDS)
		return "a number in it would be rounded";
	return NULL;
}

/* NULL, or why the column cannot hold it. */
static const char *
check_value(
    const struct my_table *table, uint32_t at, const struct jrn_value *value)
{
	const struct jrn_column *column = &table->table.shape->columns[at];
	const struct my_type *type = &table->types[at];

	if (value->kind == JRN_TEXT)
		return check_text(my_of(table->table.db), column, type, value);
	if (value->kind == JRN_FLOAT && type->argument_count == 2 &&
	    !survives_rounding(type, value->f))
		return "it would be rounded";
	if (value->kind == JRN_INT && type->size == 2 && value->i != 0 &&
	    (value->i < FIRST_YEAR || value->i > LAST_YEAR) &&
	    my_type_is(column, "year"))
		return "it is outside the years 1901 to 2155";
	return NULL;
}

static int
refuse(const struct jrn_column *column, const struct jrn_value *value,
    const char *why, struct jrn_error *err)
{
	const int rc = fit_refuse(column, column, value, why, err);
	const struct jrn_error cause = *err;

	jrn_fail(err, rc, "column \"%s\": %s", column->name, cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

int
my_check_row(const struct my_table *table, const struct jrn_value *row,
    struct jrn_error *err)
{
	const struct jrn_table *shape = table->table.shape;

	for (uint32_t i = 0; i < shape->column_count; i++) {
		const char *why = check_value(table, i, &row[i]);

		if (why != NULL)
			return refuse(&shape->columns[i], &row[i], why, err);
	}
	return JRN_OK;
}
