/* Carrying out a difference: one alteration, then the values of new columns,
 * then the constraints that those values must meet.
 *
 * Only the first of these does harm if it is repeated.  Where it commits by
 * itself, the task first records the layout that it will give, and the stamp of
 * the table before it: a rerun that finds another stamp knows that it was done.
 */
#include <string.h>

#include "apply/accept.h"
#include "apply/admit.h"
#include "apply/structure.h"
#include "cli/message.h"

struct reshaper {
	const struct site *site;
	const struct write_ops *ops;
	const struct jrn_table *source;
	enum reshaping why;
	struct licence licence;
	struct layout goal;
	struct jrn_table *shape;
	bool is_empty;
	struct jrn_arena arena;
};

bool
reshape_lacks_values(const struct task_table *table)
{
	const struct jrn_table *laid = table->followed.laid;

	for (uint32_t i = 0; laid != NULL && i < laid->column_count; i++)
		if (laid->columns[i].flags & LAID_LACKING ||
		    (laid->columns[i].name[0] == '\0' && table->missed_rows))
			return true;
	return false;
}

int
reshape_map(const struct site *site, const struct jrn_table *source,
    struct jrn_error *err)
{
	const struct jrn_table *laid = site->table->followed.laid;
	struct lane *lane = site->table->lane;
	struct jrn_arena arena = {0};
	struct drifted_column *names = jrn_arena_array(&arena,
	    laid->column_count + source->column_count + 1, sizeof *names);
	struct drift drift = {names, 0};
	int rc;

	if (names == NULL)
		return jrn_fail_memory(err);
	lane->leaves_behind = false;
	for (uint32_t i = 0; i < laid->column_count; i++) {
		const struct jrn_column *column = &laid->columns[i];

		lane->leaves_behind |= column->name[0] == '\0';
		names[drift.count++] = (struct drifted_column){
		    column->id, column->name[0] != '\0' ? column->name : NULL};
	}
	for (uint32_t i = 0; i < source->column_count; i++)
		if (column_with_id(laid, source->columns[i].id) < 0)
			names[drift.count++].id = source->columns[i].id;
	rc = accept_first_member(site->table, &lane->policy, source, err);
	if (rc == JRN_OK && (rc = entry_flush(site->applier, err)) == JRN_OK) {
		mapping_close(&lane->mapping);
		rc = mapping_open(&lane->mapping, site->applier->db, source,
		    site->table, &lane->policy, &drift, err);
	}
	jrn_arena_release(&arena);
	return rc;
}

int
reshape_labels(const struct site *site, const struct jrn_table *source,
    struct jrn_error *err)
{
	struct db *db = site->applier->db;
	int rc;

	if (db->engine->write->add_labels == NULL ||
	    (rc = db->engine->write->add_labels(db, source, err)) == JRN_END)
		return JRN_OK;
	return site_after_ddl(site, rc < 0 ? rc : site_commit(site, err), err);
}

static int
change_types(const struct reshaper *r, struct jrn_error *err)
{
	const struct site *site = r->site;
	const struct type_change change = {site->table->followed.source,
	    r->source, r->licence.loosens, r->licence.alters, r->licence.drops};

	if (r->licence.renames && r->ops->rename_types != NULL &&
	    r->ops->rename_types(site->applier->db, &change, err) < 0)
		return err->code;
	if (r->licence.alters && reshape_labels(site, r->source, err) < 0)
		return err->code;
	if (r->ops->change_types == NULL || !r->licence.warns ||
	    site->is_skipped)
		return JRN_OK;
	return r->ops->change_types(site->applier->db, &change, err);
}

static int
read_shape(struct reshaper *r, struct jrn_error *err)
{
	const struct task_table *table = r->site->table;
	struct db *db = r->site->applier->db;
	struct target_table *target;
	int rc = r->ops->open(db, jrn_buf_text(&table->schema),
	    jrn_buf_text(&table->name), &target, err);

	if (rc == JRN_END) {
		jrn_fail(err, JRN_EDATA, "%s has no table \"%s\"", db->label,
		    jrn_buf_text(&table->name));
		return jrn_hint(err, "Load that table again with jrn-load -T.");
	}
	if (rc < 0)
		return rc;
	jrn_table_free(r->shape);
	if ((r->shape = jrn_table_copy(target->shape)) == NULL)
		rc = jrn_fail_memory(err);
	else if (r->why == RESHAPE_CLEARED)
		rc = r->ops->is_empty(target, &r->is_empty, err);
	r->ops->close(target);
	return rc;
}

static int
settle_intent(struct reshaper *r, struct jrn_error *err)
{
	struct followed *followed = &r->site->table->followed;

	if (followed->intended == NULL)
		return JRN_OK;
	if (r->shape->stamp != followed->intended_from &&
	    followed_set(followed, &followed->laid, followed->intended, err) <
		0)
		return err->code;
	return followed_set(followed, &followed->intended, NULL, err);
}

static int
alter(struct reshaper *r, const struct alteration *alteration,
    struct jrn_error *err)
{
	const struct site *site = r->site;

	if (alteration->change_count + alteration->lost_indexes.count == 0)
		return JRN_OK;
	message_detail("altering table %s", jrn_buf_text(&site->table->label));
	if (site_before_ddl(site, err) < 0 ||
	    site_after_ddl(site,
		r->ops->alter(site->applier->db, alteration, err), err) < 0)
		return err->code;
	return read_shape(r, err);
}

/* Such as to drop b, rename a to b and add a: it may leave the stamp alone. */
static bool
passes_name_on(const struct alteration *alteration)
{
	bool drops = false, renames = false, adds = false;

	for (uint32_t i = 0; i < alteration->change_count; i++) {
		const struct column_change *change = &alteration->changes[i];

		drops |= change->drop;
		adds |= change->at < 0;
		renames |= change->at >= 0 && !change->drop &&
		    change_renames(alteration, change);
	}
	return drops && renames && adds;
}

/* That needs no intent: a dropped column that is not found is done with. */
static int
drop_first(struct reshaper *r, struct difference *d, struct jrn_error *err)
{
	struct alteration drops = d->alteration;

	drops.change_count = 0;
	for (uint32_t i = 0; i < d->alteration.change_count; i++)
		if (d->changes[i].drop)
			d->changes[drops.change_count++] = d->changes[i];
	return alter(r, &drops, err) < 0 ? err->code : JRN_END;
}

static int
follow_difference(
    struct reshaper *r, struct difference *d, struct jrn_error *err)
{
	struct task_table *table = r->site->table;
	struct followed *followed = &table->followed;

	if (site_ddl_commits(r->site) && passes_name_on(&d->alteration))
		return drop_first(r, d, err);
	followed->intended_from = r->shape->stamp;
	if (followed_set(followed, &followed->intended, &d->laid, err) < 0 ||
	    alter(r, &d->alteration, err) < 0 ||
	    followed_set(followed, &followed->laid, followed->intended, err) <
		0)
		return err->code;
	text_set(&table->drift, jrn_buf_text(&d->drift));
	table->missed_rows = false;
	return followed_set(followed, &followed->intended, NULL, err);
}

/* JRN_END if more is to be done. */
static int
change_some_columns(struct reshaper *r, struct jrn_error *err)
{
	struct jrn_table *shape = jrn_table_copy(r->shape);
	struct difference d = {.table = r->site->table,
	    .goal = &r->goal.table,
	    .shape = shape,
	    .licence = r->licence,
	    .is_empty = r->is_empty,
	    .is_cleared = r->why == RESHAPE_CLEARED};
	int rc =
	    shape != NULL ? difference_find(&d, err) : jrn_fail_memory(err);

	if (rc == JRN_OK)
		rc = follow_difference(r, &d, err);
	difference_release(&d);
	jrn_table_free(shape);
	return rc;
}

static int
change_columns(struct reshaper *r, struct jrn_error *err)
{
	const int rc = change_some_columns(r, err);

	return rc == JRN_END ? change_some_columns(r, err) : rc;
}

/* A replay of the change that added a column owes its value again. */
static bool
owes_fill(const struct reshaper *r, const struct jrn_column *column)
{
	if (column->name[0] == '\0' || column->fill.kind == JRN_NULL ||
	    column->flags & (LAID_LACKING | JRN_COL_GENERATED) ||
	    r->why == RESHAPE_CLEARED)
		return false;
	return column->flags & LAID_UNFILLED ||
	    (r->why == RESHAPE_CHANGED &&
		column_with_id(r->site->table->followed.source, column->id) <
		    0);
}

static int
fill_columns(struct reshaper *r, struct jrn_error *err)
{
	const struct site *site = r->site;
	const struct jrn_table *laid = site->table->followed.laid;

	for (uint32_t i = 0; i < r->goal.table.column_count; i++) {
		const struct jrn_column *column = &laid->columns[i];
		const int32_t from = column_with_id(r->source, column->id);

		if (from >= 0 && owes_fill(r, column) &&
		    (reshape_map(site, r->source, err) < 0 ||
			mapping_fill(&site->table->lane->mapping,
			    (uint32_t)from, &column->fill, err) < 0))
			return err->code;
	}
	return entry_flush(site->applier, err);
}

/* Under ddl = alter, only a new column becomes NOT NULL. */
static bool
owes_not_null(const struct reshaper *r, const struct jrn_column *column)
{
	return column->flags & JRN_COL_NOT_NULL &&
	    !(column->flags & (LAID_LACKING | JRN_COL_UNLOGGED)) &&
	    (r->licence.drops || column->flags & LAID_UNFILLED);
}

static int
forbid_nulls(struct reshaper *r, struct jrn_error *err)
{
	const struct jrn_table *laid = r->site->table->followed.laid;
	struct column_change *changes = jrn_arena_array(
	    &r->arena, r->shape->column_count + 1, sizeof *changes);
	struct alteration alteration = {.shape = r->shape,
	    .goal = &r->goal.table,
	    .changes = changes,
	    .is_empty = r->is_empty};

	if (changes == NULL)
		return jrn_fail_memory(err);
	for (uint32_t at = 0; at < r->shape->column_count; at++) {
		struct jrn_column column = r->shape->columns[at];
		const int32_t i = jrn_table_column(laid, column.name);

		if (i < 0 || (uint32_t)i >= r->goal.table.column_count ||
		    column.flags & JRN_COL_NOT_NULL ||
		    !owes_not_null(r, &laid->columns[i]))
			continue;
		column.flags |= JRN_COL_NOT_NULL;
		changes[alteration.change_count++] =
		    (struct column_change){.at = (int32_t)at, .column = column};
	}
	return alter(r, &alteration, err);
}

/* Rows that are not the source's own, or not all there, may break a constraint.
 * A table that a person made keeps the ones that they chose. */
static int
constrain(struct reshaper *r, struct jrn_error *err)
{
	const struct site *site = r->site;
	const struct task_table *table = site->table;

	if (!r->licence.renames || !table->made || r->why == RESHAPE_JUMPED)
		return JRN_OK;
	if (!table->has_history && forbid_nulls(r, err) < 0)
		return err->code;
	if (reshape_lacks_values(table) || r->goal.table.index_count == 0)
		return JRN_OK;
	/* Where DDL commits, a plain refresh must not show its empty table. */
	if (site_ddl_commits(site) && !may_lack_index(r->shape, &r->goal.table))
		return JRN_OK;
	if (site_before_ddl(site, err) < 0)
		return err->code;
	return site_after_ddl(site,
	    admit_index(&site->applier->task, r->source, table, err), err);
}

static int
record_filled(struct reshaper *r, struct jrn_error *err)
{
	struct followed *followed = &r->site->table->followed;
	struct jrn_table laid = *followed->laid;
	struct jrn_column *columns =
	    jrn_arena_array(&r->arena, laid.column_count + 1, sizeof *columns);

	if (columns == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < laid.column_count; i++) {
		columns[i] = laid.columns[i];
		if (columns[i].name[0] != '\0')
			columns[i].flags &= ~(uint32_t)LAID_UNFILLED;
	}
	laid.columns = columns;
	return followed_set(followed, &followed->laid, &laid, err);
}

static bool
has_old_formula(const struct jrn_table *laid)
{
	for (uint32_t i = 0; i < laid->column_count; i++)
		if (laid->columns[i].flags & LAID_OLD_FORMULA)
			return true;
	return false;
}

static int
take_steps(struct reshaper *r, struct jrn_error *err)
{
	const struct site *site = r->site;
	struct task_table *table = site->table;

	if (accept_first_member(table, &table->lane->policy, r->source, err) <
		0 ||
	    layout_make(&r->goal, site->applier->db, r->source,
		&table->lane->policy, err) < 0)
		return err->code;
	if (site->applier->dry_run)
		return JRN_OK;
	mapping_close(&table->lane->mapping);
	if (change_types(r, err) < 0 || read_shape(r, err) < 0 ||
	    settle_intent(r, err) < 0 || change_columns(r, err) < 0 ||
	    fill_columns(r, err) < 0 || constrain(r, err) < 0 ||
	    record_filled(r, err) < 0)
		return err->code;
	mapping_close(&table->lane->mapping);
	/* A load makes the table anew unless it has this structure. */
	if (r->licence.alters && table->drift.len == 0)
		table->structure = table_structure(r->source);
	else if (has_old_formula(table->followed.laid))
		table->structure = 0;
	return JRN_OK;
}

int
reshape(const struct site *site, const struct jrn_table *source,
    enum reshaping why, struct jrn_error *err)
{
	struct followed *followed = &site->table->followed;
	struct reshaper r = {.site = site,
	    .ops = site->applier->db->engine->write,
	    .source = source,
	    .why = why,
	    .licence = site_licence(site)};
	int rc = take_steps(&r, err);

	layout_release(&r.goal);
	jrn_table_free(r.shape);
	jrn_arena_release(&r.arena);
	if (rc == JRN_OK)
		rc = followed_set(followed, &followed->source, source, err);
	return rc;
}
