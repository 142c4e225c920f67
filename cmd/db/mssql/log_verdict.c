/* Whether a table's new definition tells all that happened to its rows. */
#include <string.h>

#include "db/mssql/log_change.h"
#include "format/definition.h"

static bool
are_same_columns(const struct jrn_table *a, struct jrn_columns of_a,
    const struct jrn_table *b, struct jrn_columns of_b)
{
	for (uint32_t i = 0; of_a.count == of_b.count && i < of_a.count; i++)
		if (a->columns[of_a.at[i]].id != b->columns[of_b.at[i]].id)
			return false;
	return of_a.count == of_b.count;
}

static bool
is_unique(const struct jrn_index *index)
{
	return (index->flags & (JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY)) != 0;
}

/* DROP INDEX is not in the history, so from an unknown moment on the rows may
 * break the old index. */
static bool
has_lost_uniqueness(
    const struct jrn_table *known, const struct jrn_table *today)
{
	for (uint32_t i = 0; i < known->index_count; i++) {
		bool is_kept = !is_unique(&known->indexes[i]);

		for (uint32_t k = 0; !is_kept && k < today->index_count; k++)
			is_kept = is_unique(&today->indexes[k]) &&
			    are_same_columns(known, known->indexes[i].columns,
				today, today->indexes[k].columns);
		if (!is_kept)
			return true;
	}
	return false;
}

/* Whether every value of the old type reads the same under the new. */
static bool
keeps_values(const struct jrn_column *old, const struct jrn_column *new)
{
	const bool is_same_type =
	    strcspn(old->native, "(") == strcspn(new->native, "(") &&
	    strncmp(old->native, new->native, strcspn(old->native, "(")) == 0;

	if (strcmp(old->collation, new->collation) != 0)
		return false;
	if (strcmp(old->native, new->native) == 0)
		return true;
	if (old->type == JRN_T_INT && new->type == JRN_T_INT)
		return new->size > old->size;
	return is_same_type && (old->flags & JRN_COL_FIXED) == 0 &&
	    old->scale == new->scale && old->size > 0 &&
	    (new->size == 0 || new->size > old->size);
}

/* A default may have been given to the old rows, with WITH VALUES. */
static bool
begins_as_null(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_NOT_NULL) == 0 &&
	    column->expression[0] == '\0';
}

/* How the columns of today differ. */
struct difference {
	uint32_t kept;
	uint32_t altered; /* of those */
	bool has_new;     /* that is logged */
	bool has_filled;
	bool has_converted;
};

static struct difference
compare_columns(const struct jrn_table *known, const struct jrn_table *today)
{
	struct difference found = {0};

	for (uint32_t i = 0; i < today->column_count; i++) {
		const struct jrn_column *new = &today->columns[i];
		const struct jrn_column *old = column_by_id(known, new->id);

		if (old != NULL) {
			found.kept++;
			found.altered +=
			    strcmp(old->native, new->native) != 0 ||
			    ((old->flags ^ new->flags) & JRN_COL_NOT_NULL) != 0;
			found.has_converted |= !keeps_values(old, new);
		} else if (cdc_is_logged(new)) {
			found.has_new = true;
			found.has_filled |= !begins_as_null(new);
		}
	}
	return found;
}

enum cdc_verdict
cdc_judge(const struct jrn_table *known, const struct jrn_table *today,
    const struct cdc_history *history)
{
	const struct difference found = compare_columns(known, today);
	/* A column that was withheld is new only to the journal. */
	const bool may_be_old =
	    history->count == 0 || (known->flags & JRN_TABLE_NARROWED) != 0;

	/* A type that was changed and changed back may have cut its values. */
	if (found.has_converted || history->retypes > found.altered ||
	    has_lost_uniqueness(known, today))
		return CDC_REWRITTEN;
	if (history->moves_rows || found.has_filled ||
	    (found.has_new && may_be_old) ||
	    !are_same_columns(known, known->key, today, today->key))
		return CDC_STALE;
	return found.altered == 0 && found.kept == known->column_count &&
		found.kept == today->column_count
	    ? CDC_SAME_COLUMNS
	    : CDC_RESHAPED;
}
