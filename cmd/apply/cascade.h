/* What the two halves of a cascade share. */
#ifndef APPLY_CASCADE_H
#define APPLY_CASCADE_H

#include "apply/applier.h"
#include "db/foreign.h"

/* One rule at work on the rows of its child table. */
struct step {
	struct foreign_rule rule;
	/* The parent's change.  If its `before` was read from the target, `via`
	 * is that table's mapping; otherwise NULL. */
	const struct jrn_entry *cause;
	const struct mapping *via;
	/* What becomes of each child row.  `row` has only the values that
	 * change, and `before` only those that have been read. */
	struct jrn_entry effect;
	struct jrn_value *before;
	struct mapping *mapping; /* the child's */
	struct row_write write;  /* for all the rows */
	struct jrn_arena arena;
};

/* cascade_map.c */

/* Fills in the effect, from the rule and the cause. */
int step_derive(struct step *step, struct jrn_error *err);
/* Then, with the mapping, the write.  JRN_END if no row can be concerned, and
 * JRN_EDATA if the model does not let it be done exactly.  With `leads_on`,
 * rules of other tables depend on which rows it finds. */
int step_map(struct step *step, bool leads_on, struct jrn_error *err);
/* The target's column for one of the source's, or -1. */
int32_t step_column(const struct mapping *mapping, int32_t from);
int step_refuse_column(
    const struct jrn_table *table, const char *name, struct jrn_error *err);

#endif
