/* Which changes reach the target, and as what. */
#include <string.h>

#include "apply/mapping.h"
#include "db/sql.h"
#include "model/where.h"

/* Both are integers, or both are dates. */
static bool
is_below(const struct jrn_value *a, const struct jrn_value *b)
{
	if (a->kind != b->kind)
		return a->kind == JRN_INT;
	if (a->kind == JRN_TEXT)
		return memcmp(a->bytes, b->bytes,
			   a->len < b->len ? a->len : b->len) < 0;
	return a->kind == JRN_INT ? a->i < b->i : a->u < b->u;
}

static bool
is_in_first(const struct jrn_member *first, const struct jrn_value *value)
{
	if (first->bound == JRN_BOUND_RANGE)
		return value->kind == JRN_NULL ||
		    first->values[1].kind == JRN_ABSENT ||
		    is_below(value, &first->values[1]);
	for (uint32_t i = 0; i < first->value_count; i++)
		if (jrn_value_equal(value, &first->values[i]))
			return true;
	return false;
}

static int
refuse_unranked(struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "members = first: the source does not tell which partition holds "
	    "the row");
	return jrn_hint(err, "Choose the rows with where instead.");
}

/* An update that crosses the bound is a delete or an insert. */
static int
select_by_bound(const struct jrn_member *first, struct jrn_entry *entry,
    struct jrn_error *err)
{
	const struct jrn_value *old = &(
	    entry->type == JRN_PT ? entry->row : entry->before)[first->column];
	const struct jrn_value *new = entry->type == JRN_UP &&
		entry->row[first->column].kind != JRN_UNCHANGED
	    ? &entry->row[first->column]
	    : old;
	bool was_in, is_in;

	if (!value_is_given(old) || !value_is_given(new))
		return refuse_unranked(err);
	was_in = is_in_first(first, old);
	is_in = is_in_first(first, new);
	if (was_in != is_in)
		entry->type = is_in ? JRN_PT : JRN_DL;
	return was_in || is_in ? JRN_OK : JRN_END;
}

/* JRN_END for a row of a member that is not wanted. */
static int
select_member(const struct mapping *mapping, struct jrn_entry *entry,
    struct jrn_error *err)
{
	if (mapping->policy.members == MEMBERS_ALL ||
	    (mapping->source->flags & JRN_TABLE_PARTITIONED) == 0)
		return JRN_OK;
	if (entry->member_rank > 0)
		return entry->member_rank == 1 ? JRN_OK : JRN_END;
	return mapping->first.bound != JRN_BOUND_UNKNOWN
	    ? select_by_bound(&mapping->first, entry, err)
	    : refuse_unranked(err);
}

static const struct jrn_value *
with_number(const struct mapping *mapping, struct jrn_value *room,
    const struct jrn_value *row, int64_t number)
{
	const uint32_t count = mapping->source->column_count;

	if (row == NULL)
		return NULL;
	memcpy(room, row, count * sizeof *row);
	room[count] = (struct jrn_value){.kind = JRN_INT, .i = number};
	return room;
}

static int
add_numbers(
    struct mapping *mapping, struct jrn_entry *entry, struct jrn_error *err)
{
	if ((entry->flags & JRN_NUMBERED) == 0) {
		jrn_fail(
		    err, JRN_EDATA, "the source gave the row no record number");
		return jrn_hint(err, "Set access = auto, and load it again.");
	}
	entry->row =
	    with_number(mapping, mapping->row, entry->row, entry->number);
	entry->before = with_number(
	    mapping, mapping->before, entry->before, entry->number_before);
	return JRN_OK;
}

/* A lookup table's fresh copy is the only news of its changes. */
static int
select_update(struct jrn_entry *entry)
{
	if (entry->type == JRN_PT && (entry->flags & JRN_REFRESH) != 0) {
		entry->type = JRN_UP;
		entry->before = entry->row;
	}
	return entry->type == JRN_UP ? JRN_OK : JRN_END;
}

/* A PT made from an UP keeps its `before`, for the values that it lacks. */
static int
filter(struct mapping *mapping, struct jrn_entry *entry, struct jrn_error *err)
{
	const struct policy *policy = &mapping->policy;
	bool was_in = false, is_in = false;

	if (entry->type != JRN_DL &&
	    where_test(mapping->where, entry->row, entry->before, &is_in, err) <
		0)
		return err->code;
	if (policy->update_only)
		return is_in ? JRN_OK : JRN_END;
	if (entry->type != JRN_PT &&
	    where_test(mapping->where, entry->before, NULL, &was_in, err) < 0)
		return err->code;
	if (entry->type != JRN_UP || was_in == is_in)
		return was_in || is_in ? JRN_OK : JRN_END;
	entry->type = is_in ? JRN_PT : JRN_DL;
	return is_in || !policy->keeps_orphans ? JRN_OK : JRN_END;
}

int
mapping_select(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_entry *selected, struct jrn_error *err)
{
	int rc;

	mapping_next(mapping);
	*selected = *entry;
	rc = select_member(mapping, selected, err);
	if (rc == JRN_OK && mapping->is_numbered)
		rc = add_numbers(mapping, selected, err);
	if (rc == JRN_OK && mapping->policy.update_only)
		rc = select_update(selected);
	if (rc == JRN_OK && mapping->where != NULL)
		rc = filter(mapping, selected, err);
	mapping->refused = rc < 0;
	return rc;
}
