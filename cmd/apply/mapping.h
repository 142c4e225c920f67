/* From a source's rows to a target's: the same for a load and for changes. */
#ifndef APPLY_MAPPING_H
#define APPLY_MAPPING_H

#include "apply/compute.h"
#include "task/task.h"

/* What fills one column of the target. */
struct link {
	int32_t from; /* a value of the source's row, or -1 */
	const struct jrn_column *column; /* of that value */
	bool trivial;                    /* see fit_is_trivial() */
	bool declared;                   /* the model chose its type */
	bool computed;                   /* the target works it out */
	bool in_key;
};

struct mapping {
	struct jrn_table *source;
	struct target_table *target;
	struct policy policy;
	struct link *links;
	struct jrn_columns key; /* the values of a row that find it */
	/* A row has one more value than its source has columns: its number. */
	bool is_numbered;
	struct where *where;
	struct jrn_member first; /* under members = first */
	struct computation computation;
	struct jrn_value *tags; /* an image that has nothing else */
	bool *is_tag;

	/* The rows last selected. */
	struct jrn_value *row;
	struct jrn_value *before;
	/* The images last mapped, each with a value for every target column. */
	struct jrn_value *set;
	struct jrn_value *match;
	struct jrn_value *displaced;
	bool refused;    /* a value of the last row did not fit */
	uint64_t nulled; /* the values in `set` that invalid = null replaced */
	struct jrn_buf *trace; /* while a change is traced: see trace.h */

	struct jrn_arena arena;
	struct jrn_arena scratch; /* for one change */
};

/* A column that the target has under another name than the layout's. */
struct drifted_column {
	uint32_t id;
	const char *name; /* NULL if it is left behind */
};

struct drift {
	const struct drifted_column *at;
	size_t count;
};

/* What the target calls a layout's column; NULL if it is left behind. */
const char *drift_name(
    const struct drift *drift, const struct jrn_column *column);
/* Where the shape has that column of the layout `placed`, or -1. */
int32_t mapping_column(const struct jrn_table *shape,
    const struct jrn_table *placed, const char *name);

/* The mapping starts zeroed, and is closed even after a failure.  A target
 * table that is missing, or lacks a column, is JRN_EDATA, and so is a model
 * that does not suit the definition.  `drift` may be NULL. */
int mapping_open(struct mapping *mapping, struct db *db,
    const struct jrn_table *source, const struct task_table *table,
    const struct policy *policy, const struct drift *drift,
    struct jrn_error *err);
void mapping_close(struct mapping *mapping);
/* Whether changes can be written over a load's rows whatever their moment: the
 * source's own key finds each row. */
bool mapping_is_resumable(const struct mapping *mapping);

/* select.c: what the model makes of a change, still in the source's terms.
 * JRN_END if nothing.  A row that enters the filter becomes a PT, and one that
 * leaves it a DL.  The functions below take the rows of *selected. */
int mapping_select(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_entry *selected, struct jrn_error *err);

/* image.c */

/* Voids the images, ahead of the next change. */
void mapping_next(struct mapping *mapping);
/* Maps a row into `set`, and takes the inputs of computed columns.  What it
 * lacks of those comes from `before`; with `whole`, so does all that it lacks,
 * and the row must then be one that can be inserted. */
int mapping_set(struct mapping *mapping, const struct jrn_value *row,
    const struct jrn_value *before, bool whole, struct jrn_error *err);
/* The computed columns that go with `set`, or NULL. */
const struct formulas *mapping_formulas(const struct mapping *mapping);
/* Whether the row has a key, which no other row shares. */
bool mapping_has_key(
    const struct mapping *mapping, const struct jrn_value *row);
/* Maps what finds the row into an image: its key, or all of it. */
int mapping_match(struct mapping *mapping, const struct jrn_value *row,
    bool by_image, struct jrn_value *image, struct jrn_error *err);
/* Maps one value for a column of the target, which has a link. */
int mapping_value(struct mapping *mapping, uint32_t to,
    const struct jrn_value *in, struct jrn_value *out, struct jrn_error *err);
/* The same, but JRN_END if invalid = null has replaced the value. */
int mapping_or_null(struct mapping *mapping, uint32_t to,
    const struct jrn_value *in, struct jrn_value *out, struct jrn_error *err);

/* clear.c: each touches only rows with the table's tags, and none under
 * update_only. */

/* Empties the target table, by clear_sql if there is one. */
int mapping_clear(struct mapping *mapping, struct jrn_error *err);
/* The same with no mapping, so whatever columns the table has. */
int mapping_clear_table(struct db *db, const struct task_table *table,
    const struct policy *policy, struct jrn_error *err);
/* Gives every row one value for a column of the source. */
int mapping_fill(struct mapping *mapping, uint32_t from,
    const struct jrn_value *value, struct jrn_error *err);
/* Deletes the rows that lie in one partition of the source's table. */
int mapping_clear_member(struct mapping *mapping,
    const struct jrn_member *member, struct jrn_error *err);

#endif
