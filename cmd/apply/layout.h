/* How a source's table is laid out in a target. */
#ifndef APPLY_LAYOUT_H
#define APPLY_LAYOUT_H

#include "db/write.h"

/* The definition to create it from: the target's names, and only the columns
 * that are carried. */
struct layout {
	struct jrn_table table;
	struct jrn_arena arena;
};

int layout_make(struct layout *layout, const struct db *target,
    const struct jrn_table *source, struct jrn_error *err);
void layout_release(struct layout *layout);

/* A hash of what rows depend on: the columns, their types, and the key.  It is
 * stored, so it must never change. */
uint64_t table_structure(const struct jrn_table *table);

#endif
