/* From the layout that a target's table has to the one that it should have. */
#ifndef APPLY_DIFFERENCE_H
#define APPLY_DIFFERENCE_H

#include "task/task.h"

/* What the model lets the applier do to a table. */
struct licence {
	bool loosens; /* lift a unique index or NOT NULL that the source lifted
	               */
	bool alters;  /* add columns and indexes, and change types */
	bool renames;
	bool drops; /* drop columns, and narrow them */
	bool warns; /* what is left undone counts as drift */
};

/* The caller fills in the first part and zeroes the rest. */
struct difference {
	const struct task_table *table;
	const struct jrn_table *goal;  /* the new layout */
	const struct jrn_table *shape; /* the target's table as it is */
	struct licence licence;
	bool is_empty;
	bool is_cleared; /* none of the task's rows is left */

	struct alteration alteration;
	struct jrn_table laid; /* what the table follows after that */
	struct jrn_buf drift;  /* what is left undone, for people */

	struct jrn_column *columns;
	/* At first, one that changes nothing for each column of the shape. */
	struct column_change *changes;
	int32_t *moved; /* each old column's place in `columns`, or -1 */
	struct jrn_arena arena;
};

int difference_find(struct difference *difference, struct jrn_error *err);
void difference_release(struct difference *difference);
/* Adds to the drift, if the licence counts it. */
void difference_note(
    struct difference *difference, const char *what, const char *name);
/* For difference.c: finds the lost indexes, and gives `laid` its keys. */
int difference_of_indexes(struct difference *difference, struct jrn_error *err);
/* Whether `from` has a unique index that `to` lacks. */
bool loses_uniqueness(const struct jrn_table *from, const struct jrn_table *to);

/* Whether the target's table may lack one of a layout's indexes. */
bool may_lack_index(
    const struct jrn_table *shape, const struct jrn_table *goal);

/* The position of the column with that id, or -1. */
int32_t column_with_id(const struct jrn_table *table, uint32_t id);
/* The same by name, which a table made by hand may spell in another case. */
int32_t column_in_shape(const struct jrn_table *shape, const char *name);
/* Appends the name under which something steps aside for a namesake. */
void name_aside(
    struct jrn_buf *out, const char *name, const char *why, uint64_t number);

#endif
