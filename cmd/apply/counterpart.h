/* A source's table and its place in a target, for commands that look at both
 * as they are now, whether or not a task has the table. */
#ifndef APPLY_COUNTERPART_H
#define APPLY_COUNTERPART_H

#include "apply/mapping.h"

struct counterpart {
	const struct jrn_table *source;
	const struct task_table *table; /* the task's record, or `stand_in` */
	bool is_known;                  /* to the task */
	const char *label;
	struct policy policy;
	struct layout layout; /* under the name that the target has for it */
	struct drift drift;
	struct task_table stand_in;
};

/* The task's record of the table, found by its name; or NULL. */
const struct task_table *counterpart_record(
    const struct task_state *state, const struct jrn_table *source);
/* Whether the table is selected, and is not one that the task leaves out. */
bool counterpart_is_meant(
    const struct task *task, const struct jrn_table *source);
/* It is released even after a failure, and borrows from its arguments. */
int counterpart_find(struct counterpart *pair, const struct task *task,
    const struct jrn_table *source, struct jrn_error *err);
/* The target's table, for jrn_table_free(); JRN_END if it is missing. */
int counterpart_shape(const struct counterpart *pair, struct db *target,
    struct jrn_table **shape, struct jrn_error *err);
/* What the target calls a column of the layout; NULL if it is left behind. */
const char *counterpart_name(const struct counterpart *pair, uint32_t at);
/* Where the shape has a column of the layout, or -1. */
int32_t counterpart_column(
    const struct counterpart *pair, const struct jrn_table *shape, uint32_t at);
/* Whether the shape has an index of the layout, or one that does its work. */
bool counterpart_has_index(const struct counterpart *pair,
    const struct jrn_table *shape, const struct jrn_index *index);
/* Engines differ on whether a key or a generated column is said to be so. */
bool counterpart_tells_not_null(const struct jrn_table *shape, uint32_t at);
void counterpart_release(struct counterpart *pair);

#endif
