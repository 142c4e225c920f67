/* Computed columns: expressions that the target works out as it writes a row,
 * from values of the source that travel with the statement. */
#ifndef APPLY_COMPUTE_H
#define APPLY_COMPUTE_H

#include "apply/layout.h"

struct computation {
	struct formulas formulas; /* `column` is a position in the layout */
	struct formula *items;    /* the same, to be changed */
	struct jrn_value *values;
	uint32_t *from;       /* for each input: its column of the source */
	const char **origins; /* likewise: the key that needs it */
};

/* Its memory is the arena's, and it borrows from the source and the model. */
int compute_make(struct computation *computation, const struct db *target,
    const struct layout *layout, const struct jrn_table *source,
    struct jrn_arena *arena, struct jrn_error *err);
/* Takes the inputs from a row, or from `before`, which may be NULL. */
int compute_take(struct computation *computation, const struct jrn_value *row,
    const struct jrn_value *before, struct jrn_error *err);
/* Has the target try the model's expressions and types.  Changes nothing, but
 * a failure may end its transaction. */
int compute_check(struct db *target, const struct layout *layout,
    const struct jrn_table *source, const struct policy *policy,
    struct jrn_error *err);

#endif
