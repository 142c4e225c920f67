/* Columns are paired by id, and found in the target by the names that the task
 * remembers.  What a person has already done to the target is taken as done. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "apply/difference.h"
#include "apply/layout.h"
#include "model/expression.h"

/* With a suffix, it suits every engine's longest name. */
enum { LONGEST_STEM = 34 };

#define LAID_FLAGS (LAID_UNFILLED | LAID_LACKING | LAID_KEPT | LAID_OLD_FORMULA)

int32_t
column_with_id(const struct jrn_table *table, uint32_t id)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].id == id)
			return (int32_t)i;
	return -1;
}

int32_t
column_in_shape(const struct jrn_table *shape, const char *name)
{
	const int32_t found = jrn_table_column(shape, name);

	for (uint32_t i = 0; found < 0 && i < shape->column_count; i++)
		if (strcasecmp(shape->columns[i].name, name) == 0)
			return (int32_t)i;
	return found;
}

void
name_aside(
    struct jrn_buf *out, const char *name, const char *why, uint64_t number)
{
	size_t len = strnlen(name, LONGEST_STEM);

	while (len > 0 && ((unsigned char)name[len] & 0xc0) == 0x80)
		len--;
	jrn_buf_add(out, name, len);
	jrn_buf_printf(out, "_%s_%" PRIu64, why, number);
}

void
difference_note(struct difference *d, const char *what, const char *name)
{
	if (d->licence.warns)
		jrn_buf_printf(&d->drift, "%s\"%s\" %s",
		    d->drift.len > 0 ? "; " : "", name, what);
}

static const struct jrn_table *
old_layout(const struct difference *d)
{
	return d->table->followed.laid;
}

static bool
has_labels_of(const struct jrn_column *wide, const struct jrn_column *narrow)
{
	for (uint32_t i = 0; i < narrow->label_count; i++) {
		uint32_t k = 0;

		while (k < wide->label_count &&
		    strcmp(wide->labels[k], narrow->labels[i]) != 0)
			k++;
		if (k == wide->label_count)
			return false;
	}
	return true;
}

/* Of two columns of one logical type. */
static bool
holds_all_of(const struct jrn_column *wide, const struct jrn_column *narrow)
{
	const uint32_t signs = wide->flags ^ narrow->flags;

	if (wide->type == JRN_T_INT && signs & JRN_COL_UNSIGNED)
		return narrow->flags & JRN_COL_UNSIGNED &&
		    wide->size > narrow->size;
	if (wide->type == JRN_T_DECIMAL && wide->size != 0)
		return narrow->size != 0 && wide->scale >= narrow->scale &&
		    (int64_t)wide->size - wide->scale >=
		    (int64_t)narrow->size - narrow->scale;
	return (wide->size == 0 ||
		   (narrow->size != 0 && wide->size >= narrow->size)) &&
	    (wide->type == JRN_T_DECIMAL || wide->scale >= narrow->scale) &&
	    has_labels_of(wide, narrow);
}

static bool
is_narrowed(const struct jrn_column *old, const struct jrn_column *new)
{
	return old->type == new->type &&
	    ((old->flags ^ new->flags) & JRN_COL_FIXED) == 0 &&
	    holds_all_of(old, new) && !holds_all_of(new, old);
}

static bool
is_same_type(const struct jrn_column *a, const struct jrn_column *b)
{
	return strcmp(a->native, b->native) == 0 &&
	    strcmp(a->collation, b->collation) == 0 &&
	    ((a->flags ^ b->flags) & JRN_COL_GENERATED) == 0 &&
	    has_labels_of(a, b) && has_labels_of(b, a);
}

static bool
is_same_engine(const struct difference *d)
{
	return strcmp(d->goal->engine, d->shape->engine) == 0;
}

static bool
has_retyped_input(const struct difference *d, const char *formula)
{
	const struct jrn_table *laid = old_layout(d);

	for (uint32_t i = 0; i < d->goal->column_count; i++) {
		const struct jrn_column *input = &d->goal->columns[i];
		const int32_t was = column_with_id(laid, input->id);

		if (was >= 0 && laid->columns[was].type != input->type &&
		    expression_names(formula, input->name))
			return true;
	}
	return false;
}

/* An expression's text also changes with the names in it, but one that gives
 * other values brings a refresh.  The source may only have spelled it anew, as
 * the target's catalog does. */
static bool
has_other_formula(const struct difference *d, const struct jrn_column *old,
    const struct jrn_column *next, const struct jrn_column *actual)
{
	if ((next->flags & JRN_COL_GENERATED) == 0 ||
	    (!d->licence.alters && (actual->flags & JRN_COL_GENERATED) == 0))
		return false;
	if (!d->is_empty || old->flags & LAID_OLD_FORMULA)
		return (old->flags & LAID_OLD_FORMULA) != 0;
	return has_retyped_input(d, next->expression) ||
	    (strcmp(old->expression, next->expression) != 0 &&
		strcmp(actual->expression, next->expression) != 0);
}

static bool
has_other_type(const struct difference *d, const struct jrn_column *old,
    const struct jrn_column *next, const struct jrn_column *actual)
{
	return !is_same_type(old, next) &&
	    !(is_same_engine(d) && is_same_type(actual, next));
}

static void
keep_type(struct jrn_column *next, const struct jrn_column *old)
{
	struct jrn_column kept = *old;

	kept.name = next->name;
	kept.fill = next->fill;
	kept.flags &= ~(uint32_t)(LAID_FLAGS | JRN_COL_NOT_NULL);
	kept.flags |= next->flags & (LAID_FLAGS | JRN_COL_NOT_NULL);
	*next = kept;
}

static void
plan_type(struct difference *d, struct jrn_column *next,
    const struct jrn_column *old, int32_t at)
{
	struct column_change *change = &d->changes[at];
	const struct jrn_column actual = change->column;
	const bool narrowed = is_narrowed(old, next);
	const bool reformulated = has_other_formula(d, old, next, &actual);

	if (!reformulated && !has_other_type(d, old, next, &actual))
		return;
	if (d->licence.alters && (d->licence.drops || !narrowed)) {
		change->retype = true;
		change->column = *next;
		change->column.name = actual.name;
		change->column.flags &= ~(uint32_t)JRN_COL_NOT_NULL;
		change->column.flags |= actual.flags & JRN_COL_NOT_NULL;
		return;
	}
	if (reformulated) {
		next->flags |= LAID_OLD_FORMULA;
		difference_note(d, "has another formula", next->name);
	} else if (d->licence.alters || (narrowed && old->flags & LAID_KEPT)) {
		next->flags |= LAID_KEPT;
	} else {
		difference_note(d, "has another type", next->name);
	}
	keep_type(next, old);
}

static void
allow_null(struct difference *d, int32_t at)
{
	d->changes[at].column.flags &= ~(uint32_t)JRN_COL_NOT_NULL;
}

static void
plan_kept(struct difference *d, struct jrn_column *next,
    const struct jrn_column *old, int32_t at)
{
	if (!d->is_cleared)
		next->flags |= old->flags & (LAID_UNFILLED | LAID_LACKING);
	plan_type(d, next, old, at);
	if (old->flags & ~next->flags & JRN_COL_NOT_NULL) {
		if (d->licence.loosens) {
			allow_null(d, at);
		} else if (d->shape->columns[at].flags & JRN_COL_NOT_NULL) {
			difference_note(d, "now takes NULL", next->name);
			next->flags |= JRN_COL_NOT_NULL;
		}
	}
	if (strcmp(old->name, next->name) == 0)
		return;
	if (d->licence.renames) {
		d->changes[at].column.name = next->name;
		return;
	}
	difference_note(d,
	    d->licence.alters ? "has another name, and a shared table's column "
				"must first be renamed by hand"
			      : "has another name",
	    old->name);
	next->name = old->name;
}

static int32_t
place_of(const struct difference *d, const struct jrn_column *old)
{
	return old->name[0] != '\0' ? column_in_shape(d->shape, old->name) : -1;
}

/* A column of that name that the task knows nothing of, or -1. */
static int32_t
unclaimed(const struct difference *d, const char *name)
{
	const int32_t at = column_in_shape(d->shape, name);

	for (uint32_t i = 0; at >= 0 && i < old_layout(d)->column_count; i++)
		if (place_of(d, &old_layout(d)->columns[i]) == at)
			return -1;
	return at;
}

/* Whether `fill` tells what the rows in the target hold in a column that has
 * not been fed so far. */
static bool
is_fillable(const struct difference *d, const struct jrn_column *next,
    const struct jrn_column *old)
{
	if (next->flags & JRN_COL_GENERATED)
		return is_same_engine(d);
	if (next->id >= LAYOUT_ADDED_ID)
		return false;
	if (old == NULL)
		return column_with_id(d->table->followed.source, next->id) < 0;
	return old->name[0] == '\0' && !(old->flags & LAID_LACKING) &&
	    !d->table->missed_rows;
}

static void
plan_new(
    struct difference *d, struct jrn_column *next, const struct jrn_column *old)
{
	struct alteration *alteration = &d->alteration;
	const bool is_there = unclaimed(d, next->name) >= 0;

	next->flags |= LAID_UNFILLED;
	if (d->is_cleared)
		next->fill = (struct jrn_value){0};
	else if (!is_fillable(d, next, old))
		next->flags |= LAID_LACKING;
	else if (old != NULL)
		next->fill = old->fill;
	if (!is_there && d->licence.alters) {
		struct column_change *change =
		    &d->changes[alteration->change_count++];

		*change = (struct column_change){.at = -1, .column = *next};
		change->column.flags &= ~(uint32_t)JRN_COL_NOT_NULL;
	} else if (!is_there) {
		difference_note(d, "is not copied", next->name);
		next->name = "";
	}
}

static void
plan_column(struct difference *d, uint32_t i)
{
	struct jrn_column *next = &d->columns[i];
	const int32_t was = column_with_id(old_layout(d), next->id);
	struct jrn_column old;
	int32_t at;

	if (was < 0) {
		plan_new(d, next, NULL);
		return;
	}
	old = old_layout(d)->columns[was];
	d->moved[was] = (int32_t)i;
	if ((at = place_of(d, &old)) < 0 && old.name[0] != '\0' &&
	    (at = unclaimed(d, next->name)) >= 0)
		old.name = next->name;
	if (at >= 0)
		plan_kept(d, next, &old, at);
	else
		plan_new(d, next, &old);
	if (next->name[0] != '\0' && next->flags & LAID_LACKING)
		difference_note(
		    d, "lacks its values in older rows", next->name);
}

static bool
step_aside(struct difference *d, struct jrn_column *left, int32_t at)
{
	struct jrn_buf name = {0};

	name_aside(&name, left->name, "dropped", left->id);
	left->name =
	    name.failed ? NULL : jrn_arena_copy(&d->arena, name.data, name.len);
	d->changes[at].column.name = left->name;
	jrn_buf_release(&name);
	return left->name != NULL;
}

/* Returns false when out of memory. */
static bool
plan_dropped(struct difference *d, uint32_t was)
{
	const struct jrn_column *old = &old_layout(d)->columns[was];
	const int32_t at = place_of(d, old);
	struct jrn_column *left;

	if (at < 0)
		return true;
	if (d->licence.drops) {
		d->changes[at].drop = true;
		return true;
	}
	d->moved[was] = (int32_t)d->laid.column_count;
	left = &d->columns[d->laid.column_count++];
	*left = *old;
	left->flags &= ~(uint32_t)(LAID_UNFILLED | LAID_LACKING);
	if (d->licence.loosens)
		allow_null(d, at);
	if (d->licence.alters)
		left->flags |= LAID_KEPT;
	if (!(left->flags & LAID_KEPT))
		difference_note(d, "was dropped", old->name);
	return !d->licence.renames || column_in_shape(d->goal, old->name) < 0 ||
	    step_aside(d, left, at);
}

static void
remove_idle_changes(struct difference *d)
{
	struct alteration *alteration = &d->alteration;
	uint32_t count = 0;

	for (uint32_t i = 0; i < alteration->change_count; i++) {
		const struct column_change *change = &d->changes[i];

		if (change->at < 0 || change->drop || change->retype ||
		    change_renames(alteration, change) ||
		    change_flips_null(alteration, change))
			d->changes[count++] = *change;
	}
	alteration->change_count = count;
}

static bool
begin_difference(struct difference *d)
{
	const uint32_t olds = old_layout(d)->column_count;
	const uint32_t news = d->goal->column_count;
	const uint32_t actuals = d->shape->column_count;

	d->columns =
	    jrn_arena_array(&d->arena, olds + news + 1, sizeof *d->columns);
	d->changes =
	    jrn_arena_array(&d->arena, actuals + news + 1, sizeof *d->changes);
	d->moved = jrn_arena_array(&d->arena, olds + 1, sizeof *d->moved);
	if (d->columns == NULL || d->changes == NULL || d->moved == NULL)
		return false;
	for (uint32_t i = 0; i < news; i++)
		d->columns[i] = d->goal->columns[i];
	for (uint32_t i = 0; i < olds; i++)
		d->moved[i] = -1;
	for (uint32_t i = 0; i < actuals; i++)
		d->changes[i] = (struct column_change){
		    .at = (int32_t)i, .column = d->shape->columns[i]};
	d->laid = *d->goal;
	d->laid.columns = d->columns;
	d->laid.foreign_key_count = d->laid.note_count = 0;
	d->alteration = (struct alteration){.shape = d->shape,
	    .goal = d->goal,
	    .changes = d->changes,
	    .change_count = actuals,
	    .is_empty = d->is_empty};
	return true;
}

int
difference_find(struct difference *d, struct jrn_error *err)
{
	if (!begin_difference(d))
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < d->goal->column_count; i++)
		plan_column(d, i);
	for (uint32_t i = 0; i < old_layout(d)->column_count; i++)
		if (d->moved[i] < 0 && !plan_dropped(d, i))
			return jrn_fail_memory(err);
	remove_idle_changes(d);
	if (difference_of_indexes(d, err) < 0)
		return err->code;
	return jrn_buf_check(&d->drift, err);
}

void
difference_release(struct difference *d)
{
	jrn_buf_release(&d->drift);
	jrn_arena_release(&d->arena);
}
