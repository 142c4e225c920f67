/* What keeps a column from changing: indexes, foreign keys, defaults and
 * checks. */
#include <string.h>

#include "db/mssql/alter.h"
#include "db/mssql/catalog.h"
#include "db/schema.h"
#include "db/sql.h"

static bool
mentions(struct altering *a, const struct jrn_index *index, uint32_t at)
{
	jrn_buf_reset(&a->sql);
	ms_name(&a->sql, a->shape->columns[at].name);
	return a->sql.failed || columns_have(index->columns, at) ||
	    strstr(index->native, a->sql.data) != NULL;
}

/* What an alteration does to an index or a foreign key. */
struct effect {
	bool is_in_the_way;
	bool loses_column;
	bool outdates_sql;
};

/* Another engine's unique index has a filter for as long as it can have NULL.
 */
static struct effect
effect_on(struct altering *a, const struct jrn_index *index)
{
	struct effect effect = {0};

	for (uint32_t i = 0; i < a->what->change_count; i++) {
		const struct column_change *change = &a->what->changes[i];
		const enum fate fate = ms_fate_of(a, change);

		if (fate == ADDED || !mentions(a, index, (uint32_t)change->at))
			continue;
		effect.is_in_the_way |= fate != RENAMED_ONLY ||
		    strstr(index->native, MS_WHERE) != NULL;
		effect.loses_column |= fate == DROPPED &&
		    columns_have(index->columns, (uint32_t)change->at);
		effect.outdates_sql |= fate == DROPPED ||
		    change_renames(a->what, change) ||
		    (!ms_is_native(a->what->goal) &&
			index->flags & JRN_INDEX_UNIQUE &&
			change_flips_null(a->what, change));
	}
	return effect;
}

static int
take_off_foreign_keys(struct altering *a, struct jrn_error *err)
{
	struct jrn_foreign_key *kept = jrn_arena_array(
	    &a->arena, a->shape->foreign_key_count + 1, sizeof *kept);

	if ((a->after.foreign_keys = kept) == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < a->shape->foreign_key_count; i++) {
		const struct jrn_foreign_key *key = &a->shape->foreign_keys[i];
		const struct effect effect = effect_on(a,
		    &(struct jrn_index){.columns = key->columns, .native = ""});

		if (!effect.is_in_the_way)
			continue;
		begin_step(a, "DROP CONSTRAINT", key->name);
		if (run_step(a, err) < 0)
			return err->code;
		if (!effect.loses_column)
			kept[a->after.foreign_key_count++] = *key;
	}
	return JRN_OK;
}

static int
take_off_indexes(struct altering *a, struct jrn_error *err)
{
	struct jrn_index *kept =
	    jrn_arena_array(&a->arena, a->shape->index_count + 1, sizeof *kept);

	if ((a->after.indexes = kept) == NULL)
		return jrn_fail_memory(err);
	/* The primary key is last, since the others are built on it. */
	for (uint32_t i = a->shape->index_count; i-- > 0;) {
		struct jrn_index index = a->shape->indexes[i];
		const bool is_lost = columns_have(a->what->lost_indexes, i);
		const struct effect effect = effect_on(a, &index);

		if (!is_lost && !effect.is_in_the_way)
			continue;
		if (ms_drop_index(a->ms, a->shape, &index, err) < 0)
			return err->code;
		if (effect.outdates_sql)
			index.native = "";
		if (!is_lost && !effect.loses_column)
			kept[a->after.index_count++] = index;
	}
	return JRN_OK;
}

/* Babelfish has no name for a default, and drops a column's checks unasked. */
int
ms_take_off_constraints(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT name, 0 FROM sys.default_constraints "
	    "WHERE parent_object_id = @p1 AND parent_column_id = @p2 "
	    "UNION ALL SELECT name, 1 FROM sys.check_constraints "
	    "WHERE parent_object_id = @p1 AND parent_column_id = @p2";
	const enum fate fate = ms_fate_of(a, change);
	struct ms_rows rows = {0};

	if (fate == ADDED || fate == RENAMED_ONLY)
		return JRN_OK;
	if (ms_query(a->ms,
		&(struct ms_request){sql,
		    (const struct ms_param[]){
			ms_int(ms_object_id(a->shape->id)),
			ms_int(old_of(a, change)->id)},
		    .param_count = 2},
		&rows, &a->arena, err) < 0)
		return err->code;
	for (size_t i = 0; i < rows.count; i++) {
		const char *name = ms_cell_text(&rows.at[i][0]);
		const bool is_check = ms_cell_int(&rows.at[i][1]);

		if (is_check && fate == REPLACED) {
			jrn_fail(err, JRN_EDATA,
			    "check \"%s\" keeps column \"%s\" from changing",
			    name, old_of(a, change)->name);
			return jrn_hint(err, "Drop it in the target.");
		}
		begin_step(a, "DROP CONSTRAINT", name);
		if (!ms_is_babelfish(a->ms) && !(is_check && fate == ALTERED) &&
		    run_step(a, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
ms_put_keys_back(struct altering *a, struct jrn_error *err)
{
	if (ms_add_indexes(&a->ms->db, &a->after, err) < 0)
		return err->code;
	for (uint32_t i = 0; i < a->after.foreign_key_count; i++) {
		begin_step(a, "ADD CONSTRAINT", a->after.foreign_keys[i].name);
		jrn_buf_putc(&a->sql, ' ');
		sql_foreign_key(&a->sql, &mssql_dialect, &a->after,
		    &a->after.foreign_keys[i]);
		if (run_step(a, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static int
name_columns(struct altering *a, struct jrn_error *err)
{
	const uint32_t count = a->shape->column_count;
	struct jrn_column *columns =
	    jrn_arena_array(&a->arena, count, sizeof *columns);

	if (columns == NULL)
		return jrn_fail_memory(err);
	memcpy(columns, a->shape->columns, count * sizeof *columns);
	for (uint32_t i = 0; i < a->what->change_count; i++)
		if (a->what->changes[i].at >= 0)
			columns[a->what->changes[i].at].name =
			    a->what->changes[i].column.name;
	a->after = *a->shape;
	a->after.columns = columns;
	a->after.index_count = a->after.foreign_key_count = 0;
	return JRN_OK;
}

int
ms_take_off_keys(struct altering *a, struct jrn_error *err)
{
	if (name_columns(a, err) < 0 || take_off_foreign_keys(a, err) < 0)
		return err->code;
	return take_off_indexes(a, err);
}
