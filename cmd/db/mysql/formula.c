/* A doubt counts as a yes: that costs a formula or a refresh, but no value. */
#include "db/mysql/formula.h"
#include "db/sql.h"
#include "model/expression.h"

static bool
names_an_instant(const struct jrn_table *table, const char *formula)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].type == JRN_T_INSTANT &&
		    expression_names(formula, table->columns[i].name))
			return true;
	return false;
}

bool
my_formula_is_zoned(
    const struct jrn_table *table, const struct jrn_column *column)
{
	const char *formula = column->expression;

	return (column->flags & (JRN_COL_GENERATED | JRN_COL_VIRTUAL)) ==
	    JRN_COL_GENERATED &&
	    (column->type == JRN_T_INSTANT ||
		names_an_instant(table, formula) ||
		sql_contains(formula, "from_unixtime") ||
		sql_contains(formula, "unix_timestamp"));
}

bool
my_has_zoned_formula(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (my_formula_is_zoned(table, &table->columns[i]))
			return true;
	return false;
}
