/* The row filter: SQLite's SQL over a row of any source. */
#ifndef MODEL_WHERE_H
#define MODEL_WHERE_H

#include "model/rule.h"

struct where;

/* A bad expression is JRN_EUSAGE.  The rule and the table must outlive it. */
int where_open(struct where **where, const struct rule *rule,
    const struct jrn_table *table, struct jrn_error *err);
/* A value that the row lacks comes from `before`, which may be NULL.  If the
 * answer depends on one that both lack, that is JRN_EDATA. */
int where_test(struct where *where, const struct jrn_value *row,
    const struct jrn_value *before, bool *passes, struct jrn_error *err);
/* NULL is allowed. */
void where_close(struct where *where);

#endif
