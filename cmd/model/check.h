/* Refusing a model that names a table or a column that is not there.  Each
 * failure is JRN_EUSAGE, with the file, the line and the nearest name. */
#ifndef MODEL_CHECK_H
#define MODEL_CHECK_H

#include "model/model.h"

/* Checks every name, against all the tables of a source. */
int model_check(const struct model *model, const struct jrn_catalog *tables,
    struct jrn_error *err);

/* Told of each [table GLOB]; returns whether it need match no table. */
typedef bool section_fn(void *context, const char *glob, bool matches);

/* A pattern with wildcards that matches nothing is only a warning. */
int model_check_sections(const struct model *model,
    const struct jrn_catalog *tables, section_fn *excuses, void *context,
    struct jrn_error *err);
/* Checks the keys that bear on one table.  A key for many tables may name a
 * column that only some of them have, so it is checked only with `tables`. */
int model_check_columns(const struct model *model,
    const struct jrn_table *table, const struct jrn_catalog *tables,
    struct jrn_error *err);

#endif
