/* repair = trace: each repair's statements, and what the database answered. */
#ifndef APPLY_TRACE_H
#define APPLY_TRACE_H

#include "apply/mapping.h"

/* These gather one change in mapping->trace, if that is not NULL. */
void trace_statement(struct mapping *mapping, const struct row_write *write);
void trace_count(struct mapping *mapping, uint64_t rows);
/* Appends what was gathered to the trace file.  `failure` may be NULL. */
int trace_save(const struct mapping *mapping, const struct jrn_entry *entry,
    const struct jrn_error *failure, struct jrn_error *err);

#endif
