/* A source's row, as the images that a write takes. */
#include "apply/mapping.h"
#include "db/fit.h"
#include "db/sql.h"

void
mapping_next(struct mapping *mapping)
{
	mapping->nulled = 0;
	if (mapping->scratch.blocks != NULL)
		jrn_arena_reset(&mapping->scratch);
}

int
mapping_value(struct mapping *mapping, uint32_t to, const struct jrn_value *in,
    struct jrn_value *out, struct jrn_error *err)
{
	const struct link *link = &mapping->links[to];
	const struct target_table *target = mapping->target;
	struct jrn_error cause;

	if (link->trivial) {
		*out = *in;
		return JRN_OK;
	}
	if ((link->declared ? fit_declared : fit_value)(link->column,
		&target->shape->columns[to], target->db->engine->holds, in, out,
		/* cppcheck-suppress uninitvar ; the callee fills it */
		&mapping->scratch, &cause) == JRN_OK)
		return JRN_OK;
	mapping->refused = true;
	jrn_fail(err, cause.code, "column \"%s\": %s", link->column->name,
	    cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

/* A key must stay what it is, or the row could not be found again. */
int
mapping_or_null(struct mapping *mapping, uint32_t to,
    const struct jrn_value *in, struct jrn_value *out, struct jrn_error *err)
{
	const int rc = mapping_value(mapping, to, in, out, err);

	if (rc != JRN_EDATA || mapping->links[to].in_key ||
	    (mapping->target->shape->columns[to].flags & JRN_COL_NOT_NULL) != 0)
		return rc;
	if (mapping->policy.invalid == INVALID_STOP)
		return jrn_hint(
		    err, "%s  Or store NULL, with invalid = null.", err->hint);
	mapping->refused = false;
	*out = (struct jrn_value){.kind = JRN_NULL};
	return JRN_END;
}

static int
refuse_partial(const struct link *link, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "the row cannot be inserted anew: the update left column \"%s\" "
	    "alone, and its value is not in the journal",
	    link->column->name);
	return jrn_hint(err, "Load the table again.");
}

int
mapping_set(struct mapping *mapping, const struct jrn_value *row,
    const struct jrn_value *before, bool whole, struct jrn_error *err)
{
	const uint32_t count = mapping->target->shape->column_count;

	mapping->nulled = 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct link *link = &mapping->links[i];
		const struct jrn_value *value;
		int rc;

		if (link->from < 0 || link->computed) {
			mapping->set[i] = mapping->tags[i];
			continue;
		}
		value = &row[link->from];
		if (whole && before != NULL && !value_is_given(value) &&
		    !value_is_given(value = &before[link->from]))
			return refuse_partial(link, err);
		if ((rc = mapping_or_null(
			 mapping, i, value, &mapping->set[i], err)) < 0)
			return rc;
		mapping->nulled += rc == JRN_END;
	}
	return compute_take(&mapping->computation, row, before, err);
}

const struct formulas *
mapping_formulas(const struct mapping *mapping)
{
	const struct formulas *formulas = &mapping->computation.formulas;

	return formulas->count > 0 ? formulas : NULL;
}

/* Where a key may be NULL, several rows can have that key. */
bool
mapping_has_key(const struct mapping *mapping, const struct jrn_value *row)
{
	for (uint32_t i = 0; i < mapping->key.count; i++) {
		const struct jrn_value *value = &row[mapping->key.at[i]];

		if (value->kind == JRN_NULL || !value_is_given(value))
			return false;
	}
	return mapping->key.count > 0;
}

/* The key that the row lacks, if any, is the better thing to name. */
static int
refuse_lacking(const struct mapping *mapping, const struct jrn_value *row,
    const struct link *link, struct jrn_error *err)
{
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++)
		if (mapping->links[i].in_key &&
		    !value_is_given(&row[mapping->links[i].from]))
			link = &mapping->links[i];
	return rule_lacks("the row cannot be found", link->column->name, err);
}

int
mapping_match(struct mapping *mapping, const struct jrn_value *row,
    bool by_image, struct jrn_value *image, struct jrn_error *err)
{
	const uint32_t count = mapping->target->shape->column_count;

	for (uint32_t i = 0; i < count; i++) {
		const struct link *link = &mapping->links[i];

		image[i] = mapping->tags[i];
		if (link->from < 0 ||
		    (by_image ? link->computed : !link->in_key))
			continue;
		if (!value_is_given(&row[link->from]))
			return refuse_lacking(mapping, row, link, err);
		if (mapping_or_null(
			mapping, i, &row[link->from], &image[i], err) < 0)
			return err->code;
	}
	return JRN_OK;
}
