/* A layout's key and indexes.  Tags come first in each that is unique, so that
 * one source's rows never meet another's, and lie together. */
#include <string.h>

#include "apply/layout.h"

enum { UNIQUE_FLAGS = JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY };

static bool
is_tag(const struct layout *layout, uint32_t at)
{
	const struct rule *rule = layout->origins[at].rule;

	return rule != NULL && rule->kind == RULE_TAG;
}

/* Gives columns of the source their new positions.  Returns JRN_END if one of
 * them is left out. */
static int
renumber(struct layout *layout, struct jrn_columns *columns, bool with_tags,
    struct jrn_error *err)
{
	const uint32_t width = layout->table.column_count;
	uint32_t *at = jrn_arena_array(
	    &layout->arena, (size_t)columns->count + width, sizeof *at);
	uint32_t count = 0;

	if (at == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; with_tags && i < width; i++)
		if (is_tag(layout, i))
			at[count++] = i;
	for (uint32_t i = 0; i < columns->count; i++) {
		const int32_t position =
		    layout_position(layout, columns->at[i]);

		if (position < 0)
			return JRN_END;
		at[count++] = (uint32_t)position;
	}
	*columns = (struct jrn_columns){at, count};
	return JRN_OK;
}

static int
read_key(struct layout *layout, const struct jrn_table *source,
    const struct rule *rule, struct jrn_error *err)
{
	uint32_t *at =
	    jrn_arena_array(&layout->arena, rule->name_count, sizeof *at);

	if (at == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < rule->name_count; i++) {
		const char *name = rule->names[i];
		const int32_t from = rule_column(source, name);

		if (from < 0)
			return rule_no_column(rule, source, name, err);
		at[i] = (uint32_t)from;
		for (size_t k = 0; k < i; k++)
			if (at[k] == at[i])
				return rule_fail(rule, err,
				    "column \"%s\" is named twice", name);
		if (layout_position(layout, at[i]) < 0 ||
		    (source->columns[from].flags & JRN_COL_UNLOGGED) != 0) {
			rule_fail(rule, err,
			    "column \"%s\" of table %s is not copied", name,
			    source->name);
			return jrn_hint(err, "Copy it, or choose another key.");
		}
	}
	layout->key = (struct jrn_columns){at, (uint32_t)rule->name_count};
	return JRN_OK;
}

/* Returns JRN_END if the target cannot have the index. */
static int
place_index(struct layout *layout, const struct jrn_table *source,
    struct jrn_index *index, struct jrn_error *err)
{
	const bool takes_tags = (index->flags & UNIQUE_FLAGS) != 0 &&
	    layout->table.column_count > 0 &&
	    is_tag(layout, layout->table.column_count - 1);
	const int rc = renumber(layout, &index->columns, takes_tags, err);

	if (rc != JRN_OK ||
	    !(takes_tags || layout_breaks(layout, source, index->native)))
		return rc;
	if ((index->flags & (JRN_INDEX_NATIVE | JRN_INDEX_PRIMARY)) ==
	    JRN_INDEX_NATIVE) {
		layout->lost_indexes[layout->lost_index_count++] = index->name;
		return JRN_END;
	}
	index->flags &= ~(uint32_t)JRN_INDEX_NATIVE;
	index->native = "";
	return JRN_OK;
}

static bool
is_within(struct jrn_columns part, struct jrn_columns whole)
{
	uint32_t found = 0;

	for (uint32_t i = 0; i < part.count; i++)
		for (uint32_t k = 0; k < whole.count; k++)
			found += part.at[i] == whole.at[k];
	return found == part.count;
}

/* Without a unique index on the model's key, nothing would find a row quickly,
 * or notice one that is inserted twice. */
static void
index_key(struct jrn_table *table, struct jrn_index *indexes)
{
	uint32_t flags = UNIQUE_FLAGS | JRN_INDEX_CONSTRAINT;
	const uint32_t kind = JRN_INDEX_UNIQUE | JRN_INDEX_NATIVE;

	for (uint32_t i = 0; i < table->index_count; i++) {
		if ((indexes[i].flags & kind) == JRN_INDEX_UNIQUE &&
		    is_within(indexes[i].columns, table->key))
			return;
		flags &= ~(indexes[i].flags & JRN_INDEX_PRIMARY);
	}
	for (uint32_t i = 0; i < table->key.count; i++)
		if ((table->columns[table->key.at[i]].flags &
			JRN_COL_NOT_NULL) == 0)
			flags &= ~(uint32_t)JRN_INDEX_PRIMARY;
	indexes[table->index_count++] = (struct jrn_index){.name = "jrn_key",
	    .flags = flags,
	    .columns = table->key,
	    .native = ""};
}

int
layout_place_keys(struct layout *layout, const struct jrn_table *source,
    const struct policy *policy, struct jrn_error *err)
{
	const struct rule *key = rules_find(&policy->rules, RULE_KEY);
	struct jrn_table *table = &layout->table;
	struct jrn_index *indexes = jrn_arena_array(
	    &layout->arena, (size_t)source->index_count + 1, sizeof *indexes);
	int rc;

	layout->lost_indexes = jrn_arena_array(
	    &layout->arena, source->index_count, sizeof *layout->lost_indexes);
	if (indexes == NULL || layout->lost_indexes == NULL)
		return jrn_fail_memory(err);
	layout->key = source->key;
	if (key != NULL && read_key(layout, source, key, err) < 0)
		return err->code;
	table->key = layout->key;
	if ((rc = renumber(layout, &table->key, table->key.count > 0, err)) < 0)
		return rc;
	if (rc == JRN_END)
		table->key.count = layout->key.count = 0;
	table->indexes = indexes;
	table->index_count = 0;
	for (uint32_t i = 0; i < source->index_count; i++) {
		struct jrn_index *index = &indexes[table->index_count];

		*index = source->indexes[i];
		if ((rc = place_index(layout, source, index, err)) < 0)
			return rc;
		table->index_count += rc == JRN_OK;
	}
	if (key != NULL)
		index_key(table, indexes);
	return JRN_OK;
}
