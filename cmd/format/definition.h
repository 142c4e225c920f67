/* Table definitions for people, each on one line and safe on a terminal. */
#ifndef FORMAT_DEFINITION_H
#define FORMAT_DEFINITION_H

#include "jrn.h"

/* (id integer not null, name text) key (id) */
void format_definition(struct jrn_buf *out, const struct jrn_table *table);
/* added note text; renamed name to label */
void format_difference(struct jrn_buf *out, const struct jrn_table *before,
    const struct jrn_table *after);

/* NULL if the table has no column of that id. */
const struct jrn_column *column_by_id(
    const struct jrn_table *table, uint32_t id);

#endif
