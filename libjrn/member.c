/* The bytes of a member: a partition's name and the rows that lie in it. */
#include "codec.h"

const char *
jrn_member_fault(const struct jrn_member *member, const struct jrn_table *table)
{
	if ((unsigned)member->bound > JRN_BOUND_LIST)
		return "a member's bound is of no known kind";
	if (member->bound != JRN_BOUND_UNKNOWN &&
	    member->column >= table->column_count)
		return "a member is bounded by a column that the table lacks";
	if (member->bound == JRN_BOUND_RANGE && member->value_count != 2)
		return "a member's range does not have two ends";
	if (member->value_count > JRN_MAX_ITEMS)
		return "a member's list has more than 65535 values";
	return jrn_values_fault(member->values, member->value_count);
}

void
jrn_member_put(struct jrn_buf *out, const struct jrn_member *member)
{
	put_string(out, member->name);
	put_string(out, member->old_name);
	put_varint(out, member->bound);
	put_varint(out, member->column);
	put_varint(out, member->value_count);
	for (uint32_t i = 0; i < member->value_count; i++)
		jrn_value_put(out, &member->values[i]);
}

bool
jrn_member_take(
    struct cursor *c, struct jrn_member *member, struct jrn_arena *arena)
{
	struct jrn_value *values;

	member->name = take_string(c);
	member->old_name = take_string(c);
	member->bound = (enum jrn_bound)take_at_most(c, JRN_BOUND_LIST);
	member->column = take_at_most(c, UINT32_MAX);
	member->value_count = take_count(c, JRN_MAX_ITEMS);
	values = jrn_arena_array(arena, member->value_count, sizeof *values);
	if (values == NULL)
		return false;
	jrn_values_take(c, values, member->value_count);
	member->values = values;
	return true;
}
