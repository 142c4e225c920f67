/* From a source's rows to a target's: the same for a load and for changes. */
#ifndef APPLY_MAPPING_H
#define APPLY_MAPPING_H

#include "task/task.h"

/* What fills one column of the target. */
struct link {
	int32_t from;  /* a column of the source, or -1 */
	bool trivial;  /* see fit_is_trivial() */
	bool computed; /* the target works it out */
	bool in_key;
};

struct mapping {
	struct jrn_table *source;
	struct target_table *target;
	struct link *links;
	/* The images last mapped, each with a value for every target column. */
	struct jrn_value *set;
	struct jrn_value *match;
	struct jrn_arena scratch;
	bool refused; /* a value of the last row did not fit */
};

/* The mapping starts zeroed, and is closed even after a failure.  A target
 * table that is missing, or lacks a column, is JRN_EDATA. */
int mapping_open(struct mapping *mapping, struct db *db,
    const struct jrn_table *source, const struct task_table *table,
    struct jrn_error *err);
void mapping_close(struct mapping *mapping);

/* Voids the images, ahead of the next change. */
void mapping_next(struct mapping *mapping);
/* Maps a row into `set`.  A value that it lacks comes from `before`, unless
 * that is NULL. */
int mapping_set(struct mapping *mapping, const struct jrn_value *row,
    const struct jrn_value *before, struct jrn_error *err);
/* Maps what finds the row into `match`: its key or, with none, all of it. */
int mapping_match(struct mapping *mapping, const struct jrn_value *row,
    bool *by_image, struct jrn_error *err);
/* The name of a column that `set` has no value for, or NULL. */
const char *mapping_lacks(const struct mapping *mapping);

/* Empties the target table, by clear_sql if there is one. */
int mapping_clear(struct mapping *mapping, const struct policy *policy,
    struct jrn_error *err);
/* Deletes the rows that lie in one partition of the source's table. */
int mapping_clear_member(struct mapping *mapping,
    const struct jrn_member *member, struct jrn_error *err);

#endif
