/* Which indexes a table has lost.  An index is known by what it does, since the
 * target may have given it another name.  New ones need no difference:
 * add_indexes makes whatever is missing. */
#include <string.h>

#include "apply/difference.h"

static bool
is_strict(const struct jrn_index *index)
{
	return index->flags & (JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY) &&
	    !(index->flags & JRN_INDEX_DEFERRABLE);
}

static bool
same_ids(const struct jrn_table *a, struct jrn_columns in_a,
    const struct jrn_table *b, struct jrn_columns in_b)
{
	for (uint32_t i = 0; i < in_a.count && i < in_b.count; i++)
		if (a->columns[in_a.at[i]].id != b->columns[in_b.at[i]].id)
			return false;
	return in_a.count == in_b.count;
}

/* Where it can be made anew, an index must be the very same to count as kept.
 * Otherwise one whose SQL changed, as by a rename, is known by its name. */
static bool
has_index(const struct jrn_table *table, const struct jrn_table *owner,
    const struct jrn_index *index, bool exactly)
{
	const uint32_t kind =
	    JRN_INDEX_NATIVE | (exactly ? JRN_INDEX_PRIMARY : 0);

	for (uint32_t i = 0; i < table->index_count; i++) {
		const struct jrn_index *other = &table->indexes[i];

		if ((index->flags ^ other->flags) & kind ||
		    is_strict(index) != is_strict(other) ||
		    !same_ids(owner, index->columns, table, other->columns))
			continue;
		if (!(index->flags & JRN_INDEX_NATIVE) ||
		    strcmp(index->native, other->native) == 0 ||
		    (!exactly && strcmp(index->name, other->name) == 0))
			return true;
	}
	return false;
}

bool
loses_uniqueness(const struct jrn_table *from, const struct jrn_table *to)
{
	for (uint32_t i = 0; i < from->index_count; i++)
		if (is_strict(&from->indexes[i]) &&
		    !has_index(to, from, &from->indexes[i], false))
			return true;
	return false;
}

/* Of an index in the target's table, and one in a layout. */
static bool
has_same_columns(const struct jrn_table *shape, const struct jrn_index *actual,
    const struct jrn_table *layout, const struct jrn_index *index)
{
	if (actual->columns.count != index->columns.count)
		return false;
	for (uint32_t i = 0; i < index->columns.count; i++)
		if (column_in_shape(
			shape, layout->columns[index->columns.at[i]].name) !=
		    (int32_t)actual->columns.at[i])
			return false;
	return true;
}

static bool
surely_has(const struct jrn_table *shape, const struct jrn_table *goal,
    const struct jrn_index *index)
{
	for (uint32_t i = 0; i < shape->index_count; i++) {
		const struct jrn_index *actual = &shape->indexes[i];

		if (is_strict(actual) == is_strict(index) &&
		    !((actual->flags ^ index->flags) & JRN_INDEX_PRIMARY) &&
		    (index->flags & JRN_INDEX_NATIVE
			    ? strcmp(actual->native, index->native) == 0
			    : has_same_columns(shape, actual, goal, index)))
			return true;
	}
	return false;
}

bool
may_lack_index(const struct jrn_table *shape, const struct jrn_table *goal)
{
	for (uint32_t i = 0; i < goal->index_count; i++)
		if (!surely_has(shape, goal, &goal->indexes[i]))
			return true;
	return false;
}

/* Whether the target's index `actual` stands for `old`. */
static bool
stands_for(const struct difference *d, const struct jrn_index *actual,
    const struct jrn_index *old)
{
	const struct jrn_table *laid = d->table->followed.laid;

	if (is_strict(actual) != is_strict(old) ||
	    (!is_strict(old) && !d->table->made))
		return false;
	if ((actual->flags | old->flags) & JRN_INDEX_NATIVE &&
	    (strcmp(actual->native, old->native) == 0 ||
		strcmp(actual->name, old->name) == 0))
		return true;
	return !(old->flags & JRN_INDEX_NATIVE) &&
	    has_same_columns(d->shape, actual, laid, old);
}

/* Lists the target's indexes for `old` as lost, if that is allowed.  Returns
 * whether one stays. */
static bool
lose_index(struct difference *d, const struct jrn_index *old, uint32_t *lost)
{
	struct jrn_columns *list = &d->alteration.lost_indexes;
	const bool may =
	    d->licence.alters || (d->licence.loosens && is_strict(old));

	for (uint32_t i = 0; i < d->shape->index_count; i++) {
		bool is_listed = false;

		if (!stands_for(d, &d->shape->indexes[i], old))
			continue;
		if (!may)
			return true;
		for (uint32_t k = 0; k < list->count; k++)
			is_listed |= lost[k] == i;
		if (!is_listed)
			lost[list->count++] = i;
	}
	return false;
}

/* Gives old columns their new positions; JRN_END if one of them is gone. */
static int
renumber(
    struct difference *d, struct jrn_columns *columns, struct jrn_error *err)
{
	uint32_t *at =
	    jrn_arena_array(&d->arena, columns->count + 1, sizeof *at);

	if (at == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < columns->count; i++) {
		if (d->moved[columns->at[i]] < 0)
			return JRN_END;
		at[i] = (uint32_t)d->moved[columns->at[i]];
	}
	columns->at = at;
	return JRN_OK;
}

static int
plan_key(struct difference *d, struct jrn_error *err)
{
	const struct jrn_table *old = d->table->followed.laid;
	struct jrn_columns key = old->key;
	int rc;

	if (d->licence.alters || same_ids(old, key, d->goal, d->goal->key) ||
	    (rc = renumber(d, &key, err)) == JRN_END)
		return JRN_OK;
	d->laid.key = key;
	difference_note(d, "has another key", d->goal->name);
	return rc;
}

int
difference_of_indexes(struct difference *d, struct jrn_error *err)
{
	const struct jrn_table *old = d->table->followed.laid;
	struct jrn_index *indexes = jrn_arena_array(&d->arena,
	    old->index_count + d->goal->index_count + 1, sizeof *indexes);
	uint32_t *lost =
	    jrn_arena_array(&d->arena, d->shape->index_count + 1, sizeof *lost);

	if (indexes == NULL || lost == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < d->goal->index_count; i++)
		indexes[i] = d->goal->indexes[i];
	d->laid.indexes = indexes;
	d->alteration.lost_indexes.at = lost;
	for (uint32_t i = 0; i < old->index_count; i++) {
		struct jrn_index index = old->indexes[i];
		int rc;

		if (has_index(d->goal, old, &index,
			d->licence.alters && d->table->made) ||
		    !lose_index(d, &index, lost))
			continue;
		if ((rc = renumber(d, &index.columns, err)) < 0)
			return rc;
		if (rc == JRN_OK)
			indexes[d->laid.index_count++] = index;
		if (is_strict(&index))
			difference_note(d, "is no longer unique", index.name);
	}
	return plan_key(d, err);
}
