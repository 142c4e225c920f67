/* Changing and renaming a target's table, inside the caller's transaction.
 * SQLite itself renames and adds columns; for the rest the table is rebuilt. */
#include <string.h>

#include "db/sqlite/target.h"

const struct column_change *
lite_change_at(const struct alteration *alteration, uint32_t at)
{
	for (uint32_t i = 0; i < alteration->change_count; i++)
		if (alteration->changes[i].at == (int32_t)at)
			return &alteration->changes[i];
	return NULL;
}

static void
begin_alter(struct jrn_buf *sql, const char *table, const char *verb)
{
	jrn_buf_reset(sql);
	jrn_buf_puts(sql, "ALTER TABLE ");
	lite_name(sql, table);
	jrn_buf_printf(sql, " %s ", verb);
}

static bool
is_constraint(const struct alteration *what, uint32_t lost)
{
	return (what->shape->indexes[what->lost_indexes.at[lost]].flags &
		   JRN_INDEX_CONSTRAINT) != 0;
}

/* Most of another engine's types are declared alike here. */
static bool
changes_type(const struct alteration *what, const struct column_change *change)
{
	const struct jrn_column *old = &what->shape->columns[change->at];
	struct jrn_buf type = {0};
	bool changes;

	if (strcmp(what->goal->engine, what->shape->engine) == 0)
		return true;
	if (old->flags & JRN_COL_SERIAL && change->column.type == JRN_T_INT &&
	    !(change->column.flags & JRN_COL_UNSIGNED))
		return false;
	lite_type_sql(&type, what->goal, &change->column);
	changes = strcmp(jrn_buf_text(&type), old->native) != 0;
	jrn_buf_release(&type);
	return changes;
}

static bool
needs_rebuild(const struct alteration *what)
{
	for (uint32_t i = 0; i < what->lost_indexes.count; i++)
		if (is_constraint(what, i))
			return true;
	for (uint32_t i = 0; i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (change->at < 0
			? (change->column.flags & JRN_COL_GENERATED) != 0
			: change->drop || change_flips_null(what, change) ||
			    (change->retype && changes_type(what, change)))
			return true;
	}
	return false;
}

static int
drop_indexes(struct lite *lite, const struct alteration *what,
    struct jrn_buf *sql, struct jrn_error *err)
{
	for (uint32_t i = 0; i < what->lost_indexes.count; i++) {
		if (is_constraint(what, i))
			continue;
		jrn_buf_reset(sql);
		jrn_buf_puts(sql, "DROP INDEX ");
		lite_name(
		    sql, what->shape->indexes[what->lost_indexes.at[i]].name);
		if (lite_run_ddl(lite, sql, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

/* Names go by way of one of ours, so that any two can swap.  A column that is
 * to be dropped stays under that. */
static int
rename_columns(struct lite *lite, const struct alteration *what,
    struct jrn_buf *sql, struct jrn_error *err)
{
	int rc = JRN_OK;

	for (uint32_t i = 0; rc == JRN_OK && i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (!change->drop && !change_renames(what, change))
			continue;
		begin_alter(sql, what->shape->name, "RENAME COLUMN");
		lite_name(sql, what->shape->columns[change->at].name);
		jrn_buf_printf(sql, " TO " LITE_RENAMED, change->at);
		rc = lite_run_ddl(lite, sql, err);
	}
	for (uint32_t i = 0; rc == JRN_OK && i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (!change_renames(what, change))
			continue;
		begin_alter(sql, what->shape->name, "RENAME COLUMN");
		jrn_buf_printf(sql, LITE_RENAMED " TO ", change->at);
		lite_name(sql, change->column.name);
		rc = lite_run_ddl(lite, sql, err);
	}
	return rc;
}

static int
add_columns(struct lite *lite, const struct alteration *what,
    struct jrn_buf *sql, struct jrn_error *err)
{
	for (uint32_t i = 0; i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (change->at >= 0)
			continue;
		begin_alter(sql, what->shape->name, "ADD COLUMN");
		if (lite_added_sql(sql, what->goal, &change->column, err) < 0 ||
		    lite_run_ddl(lite, sql, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
lite_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	struct jrn_buf sql = {0};
	int rc;

	if ((rc = drop_indexes(lite, alteration, &sql, err)) == JRN_OK &&
	    (rc = rename_columns(lite, alteration, &sql, err)) == JRN_OK)
		rc = needs_rebuild(alteration)
		    ? lite_rebuild(lite, alteration, err)
		    : add_columns(lite, alteration, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

int
lite_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	begin_alter(&sql, from->name, "RENAME TO");
	lite_name(&sql, to->name);
	rc = lite_run_ddl(lite_of(db), &sql, err);
	jrn_buf_release(&sql);
	return rc;
}
