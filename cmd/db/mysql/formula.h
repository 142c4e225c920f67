/* Stored generated columns whose values depend on the time zone of the session
 * that wrote the row, or last copied the table. */
#ifndef DB_MYSQL_FORMULA_H
#define DB_MYSQL_FORMULA_H

#include "jrn.h"

bool my_formula_is_zoned(
    const struct jrn_table *table, const struct jrn_column *column);
bool my_has_zoned_formula(const struct jrn_table *table);

#endif
