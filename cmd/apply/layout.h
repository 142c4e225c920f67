/* How a source's table is laid out in a target. */
#ifndef APPLY_LAYOUT_H
#define APPLY_LAYOUT_H

#include "db/write.h"
#include "model/model.h"

/* A tag or a computed column has an id from here up, which its name decides. */
#define LAYOUT_ADDED_ID UINT32_C(0x80000000)

/* Where a column of the layout comes from. */
struct layout_origin {
	int32_t from;            /* a column of the source, or -1 */
	const struct rule *rule; /* otherwise: its tag or compute */
};

/* The definition to create it from: the target's names and types, the columns
 * that are carried, with the source's ids, and those that the model adds. */
struct layout {
	struct jrn_table table;
	struct layout_origin *origins; /* for each of its columns */
	/* The source's columns that find a row; none if any is left out. */
	struct jrn_columns key;
	/* The names of the source's indexes that the model breaks. */
	const char **lost_indexes;
	uint32_t lost_index_count;
	struct jrn_arena arena;
};

/* Keys that contradict each other or the table are JRN_EUSAGE.  The layout is
 * released even after a failure. */
int layout_make(struct layout *layout, const struct db *target,
    const struct jrn_table *source, const struct policy *policy,
    struct jrn_error *err);
void layout_release(struct layout *layout);
/* The position that a column of the source has in the layout, or -1. */
int32_t layout_position(const struct layout *layout, uint32_t from);

/* For layout.c: gives the layout its keys and indexes. */
int layout_place_keys(struct layout *layout, const struct jrn_table *source,
    const struct policy *policy, struct jrn_error *err);
/* Whether SQL of the source names a column that the layout lacks or alters. */
bool layout_breaks(const struct layout *layout, const struct jrn_table *source,
    const char *sql);

/* A hash of what rows depend on: the columns, their types, and the key.  It is
 * stored, so it must never change. */
uint64_t table_structure(const struct jrn_table *table);

#endif
