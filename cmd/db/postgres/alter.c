/* Changing and renaming a target's table, a statement at a time within one
 * transaction. */
#include <string.h>

#include "db/postgres/target.h"

struct altering {
	struct pg *pg;
	const struct alteration *what;
	struct jrn_buf sql;
};

typedef int step_fn(struct altering *a, const struct column_change *change,
    struct jrn_error *err);

void
pg_begin_alter(
    struct jrn_buf *sql, const char *schema, const char *name, const char *verb)
{
	jrn_buf_reset(sql);
	jrn_buf_puts(sql, "ALTER TABLE ");
	pg_qualified(sql, schema, name);
	jrn_buf_printf(sql, " %s ", verb);
}

static void
begin_step(struct altering *a, const char *verb)
{
	pg_begin_alter(
	    &a->sql, a->what->shape->schema, a->what->shape->name, verb);
}

static int
drop_index(
    struct altering *a, const struct jrn_index *index, struct jrn_error *err)
{
	if (index->flags & (JRN_INDEX_CONSTRAINT | JRN_INDEX_PRIMARY)) {
		begin_step(a, "DROP CONSTRAINT");
		pg_name(&a->sql, index->name);
	} else {
		jrn_buf_reset(&a->sql);
		jrn_buf_puts(&a->sql, "DROP INDEX ");
		pg_qualified(&a->sql, a->what->shape->schema, index->name);
	}
	return pg_query_buf(a->pg, &a->sql, err);
}

static bool
is_generated(const struct altering *a, const struct column_change *change)
{
	return pg_is_native(a->what->goal) &&
	    change->column.flags & JRN_COL_GENERATED;
}

/* No statement gives a column another expression. */
static bool
is_remade(const struct altering *a, const struct column_change *change)
{
	return change->retype && is_generated(a, change) &&
	    (a->what->is_empty ||
		strcmp(change->column.expression,
		    a->what->shape->columns[change->at].expression) != 0);
}

static bool
stays(const struct altering *a, const struct column_change *change)
{
	return change->at >= 0 && !change->drop && !is_remade(a, change);
}

static int
drop_column(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	if (change->at < 0 || stays(a, change))
		return JRN_OK;
	begin_step(a, "DROP COLUMN");
	pg_name(&a->sql, a->what->shape->columns[change->at].name);
	return pg_query_buf(a->pg, &a->sql, err);
}

/* Names go by way of one of ours, so that any two can swap. */
static int
free_name(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	if (!stays(a, change) || !change_renames(a->what, change))
		return JRN_OK;
	begin_step(a, "RENAME COLUMN");
	pg_name(&a->sql, a->what->shape->columns[change->at].name);
	jrn_buf_printf(&a->sql, " TO jrn_renamed_%d", change->at);
	return pg_query_buf(a->pg, &a->sql, err);
}

static int
take_name(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	if (!stays(a, change) || !change_renames(a->what, change))
		return JRN_OK;
	if (pg_check_name("column", change->column.name, err) < 0)
		return err->code;
	begin_step(a, "RENAME COLUMN");
	jrn_buf_printf(&a->sql, "jrn_renamed_%d TO ", change->at);
	pg_name(&a->sql, change->column.name);
	return pg_query_buf(a->pg, &a->sql, err);
}

static int
alter_column(struct altering *a, const struct column_change *change,
    const char *how, struct jrn_error *err)
{
	begin_step(a, "ALTER COLUMN");
	pg_name(&a->sql, change->column.name);
	jrn_buf_printf(&a->sql, " %s", how);
	return pg_query_buf(a->pg, &a->sql, err);
}

/* An explicit cast would cut a text short, so it is only for types that have no
 * assignment between them. */
static int
convert(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	const struct jrn_table *goal = a->what->goal;
	struct jrn_column bare = change->column;
	int rc;

	begin_step(a, "ALTER COLUMN");
	pg_name(&a->sql, bare.name);
	jrn_buf_puts(&a->sql, " TYPE ");
	if ((rc = pg_add_column_type(&a->sql, a->pg, goal, &bare, err)) < 0 ||
	    (rc = pg_attempt(a->pg, &a->sql, true, err)) != JRN_END)
		return rc;
	jrn_buf_puts(&a->sql, " USING ");
	pg_name(&a->sql, bare.name);
	jrn_buf_puts(&a->sql, "::text::");
	bare.collation = "";
	rc = pg_add_column_type(&a->sql, a->pg, goal, &bare, err);
	return rc < 0 ? rc : pg_query_buf(a->pg, &a->sql, err);
}

static int
change_column(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	int rc = JRN_OK;

	if (!stays(a, change))
		return JRN_OK;
	if (change->retype && !is_generated(a, change) &&
	    a->what->shape->columns[change->at].flags & JRN_COL_GENERATED)
		rc = alter_column(a, change, "DROP EXPRESSION", err);
	if (rc == JRN_OK && change->retype)
		rc = convert(a, change, err);
	if (rc < 0 || !change_flips_null(a->what, change))
		return rc;
	return alter_column(a, change,
	    change->column.flags & JRN_COL_NOT_NULL ? "SET NOT NULL"
						    : "DROP NOT NULL",
	    err);
}

static int
add_column(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	if (change->drop || stays(a, change))
		return JRN_OK;
	begin_step(a, "ADD COLUMN");
	if (pg_add_column(&a->sql, a->pg, a->what->goal, &change->column, err) <
	    0)
		return err->code;
	return pg_query_buf(a->pg, &a->sql, err);
}

/* Columns are dropped from the last, since a generated one follows those that
 * it needs. */
static int
take_steps(struct altering *a, struct jrn_error *err)
{
	static step_fn *const steps[] = {
	    free_name, take_name, change_column, add_column};
	const struct alteration *what = a->what;
	int rc = pg_make_types(a->pg, what->goal, err);

	for (uint32_t i = 0; rc == JRN_OK && i < what->lost_indexes.count; i++)
		rc = drop_index(
		    a, &what->shape->indexes[what->lost_indexes.at[i]], err);
	for (uint32_t i = what->change_count; rc == JRN_OK && i-- > 0;)
		rc = drop_column(a, &what->changes[i], err);
	for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
		for (uint32_t i = 0; rc == JRN_OK && i < what->change_count;
		     i++)
			rc = steps[k](a, &what->changes[i], err);
	return rc;
}

int
pg_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err)
{
	struct altering altering = {.pg = pg_of(db), .what = alteration};
	bool began;
	int rc = pg_enter(altering.pg, &began, err);

	if (rc == JRN_OK)
		rc = take_steps(&altering, err);
	jrn_buf_release(&altering.sql);
	return pg_leave(altering.pg, began, rc, err);
}

static int
move_table(struct pg *pg, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_buf *sql, struct jrn_error *err)
{
	const char *name = from->name;

	if (strcmp(from->schema, to->schema) != 0) {
		/* Either name may be taken in the other schema. */
		name = "jrn_renamed";
		pg_begin_alter(sql, from->schema, from->name, "RENAME TO");
		pg_name(sql, name);
		if (pg_make_schema(pg, to->schema, err) < 0 ||
		    pg_query_buf(pg, sql, err) < 0)
			return err->code;
		pg_begin_alter(sql, from->schema, name, "SET SCHEMA");
		pg_name(sql, to->schema);
		if (pg_query_buf(pg, sql, err) < 0)
			return err->code;
	}
	pg_begin_alter(sql, to->schema, name, "RENAME TO");
	pg_name(sql, to->name);
	return pg_query_buf(pg, sql, err);
}

int
pg_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	bool began;
	int rc;

	if ((rc = pg_enter(pg_of(db), &began, err)) == JRN_OK &&
	    (rc = pg_check_name("table", to->name, err)) == JRN_OK)
		rc = move_table(pg_of(db), from, to, &sql, err);
	jrn_buf_release(&sql);
	return pg_leave(pg_of(db), began, rc, err);
}
