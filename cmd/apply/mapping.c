/* Columns are paired by name once, when a table is opened. */
#include <string.h>
#include <strings.h>

#include "apply/accept.h"
#include "apply/mapping.h"
#include "apply/tag.h"
#include "cli/message.h"
#include "db/fit.h"
#include "db/sql.h"
#include "model/where.h"

/* What is needed only while a mapping is made. */
struct pairing {
	struct mapping *mapping;
	struct layout layout;
	const struct drift *drift;
	const char *label;
};

/* A table that someone made by hand may spell a name in another case. */
int32_t
mapping_column(const struct jrn_table *shape, const struct jrn_table *placed,
    const char *name)
{
	const int32_t found = rule_column(shape, name);

	return found >= 0 && strcmp(shape->columns[found].name, name) != 0 &&
		jrn_table_column(placed, shape->columns[found].name) >= 0
	    ? -1
	    : found;
}

const char *
drift_name(const struct drift *drift, const struct jrn_column *column)
{
	for (size_t i = 0; drift != NULL && i < drift->count; i++)
		if (drift->at[i].id == column->id)
			return drift->at[i].name;
	return column->name;
}

static int
refuse_missing(
    const struct jrn_table *shape, const char *name, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "the target's table \"%s\" has no column \"%s\"", shape->name,
	    name);
	return jrn_hint(
	    err, "Add the column, or drop that table and load it again.");
}

static bool
is_generated(const struct jrn_table *shape, int32_t at)
{
	return at >= 0 && (shape->columns[at].flags & JRN_COL_GENERATED) != 0;
}

/* A type that is built the same takes the values under any name. */
static int
check_type(struct mapping *mapping, uint32_t to, struct jrn_error *err)
{
	const struct write_ops *ops = mapping->target->db->engine->write;
	const struct jrn_table *shape = mapping->target->shape;
	struct link *link = &mapping->links[to];
	struct jrn_column *renamed;
	const int rc = ops->check_type == NULL
	    ? JRN_END
	    : ops->check_type(mapping->source, link->column, shape,
		  &shape->columns[to], err);

	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	renamed = jrn_arena_array(&mapping->arena, 1, sizeof *renamed);
	if (renamed == NULL)
		return jrn_fail_memory(err);
	*renamed = *link->column;
	renamed->native = shape->columns[to].native;
	link->column = renamed;
	return JRN_OK;
}

static int
link_column(struct pairing *pairing, uint32_t at, struct jrn_error *err)
{
	struct mapping *mapping = pairing->mapping;
	const struct jrn_table *shape = mapping->target->shape;
	const struct jrn_table *placed = &pairing->layout.table;
	const int32_t from = pairing->layout.origins[at].from;
	const struct jrn_column *column = &mapping->source->columns[from];
	const char *name = drift_name(pairing->drift, &placed->columns[at]);
	const int32_t to =
	    name != NULL ? mapping_column(shape, placed, name) : -1;
	const bool declared =
	    (placed->columns[at].flags & JRN_COL_DECLARED) != 0;
	const bool same_engine =
	    strcmp(mapping->source->engine, shape->engine) == 0;

	if (name == NULL || (column->flags & JRN_COL_UNLOGGED) != 0)
		return JRN_OK;
	if (to < 0 || mapping->links[to].from >= 0)
		return refuse_missing(shape, name, err);
	mapping->links[to] = (struct link){.from = from,
	    .column = column,
	    .trivial = !declared &&
		fit_is_trivial(column, &shape->columns[to], same_engine),
	    .declared = declared,
	    .computed = is_generated(shape, to)};
	if (is_generated(shape, to) && !(column->flags & JRN_COL_GENERATED))
		message_warn(
		    "the target generates column %s.%s, so it does not "
		    "get the source's values; jrn-verify compares them",
		    pairing->label, column->name);
	return same_engine && !declared ? check_type(mapping, (uint32_t)to, err)
					: JRN_OK;
}

/* New columns may be left behind, but a row of none at all is no copy. */
static int
link_columns(struct pairing *pairing, struct jrn_error *err)
{
	const struct layout *layout = &pairing->layout;
	bool has_any = false, has_followed = false;

	for (uint32_t i = 0; i < layout->table.column_count; i++) {
		if (layout->origins[i].from < 0)
			continue;
		if (link_column(pairing, i, err) < 0)
			return err->code;
		has_any = true;
		has_followed |= drift_name(pairing->drift,
				    &layout->table.columns[i]) != NULL;
	}
	if (has_followed || !has_any)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "every column of table %s is new, and the target has none of them",
	    pairing->label);
	return jrn_hint(err, "Under this ddl, new columns are left behind.");
}

/* Whether the target works out the values of a source's column, by itself or by
 * the model's formula. */
static bool
is_worked_out(const struct pairing *pairing, uint32_t from)
{
	const struct mapping *mapping = pairing->mapping;
	const struct jrn_table *shape = mapping->target->shape;
	const struct formulas *formulas = &mapping->computation.formulas;
	const int32_t at = layout_position(&pairing->layout, from);
	const int32_t to = rule_column(shape,
	    at >= 0 ? pairing->layout.table.columns[at].name
		    : mapping->source->columns[from].name);

	for (uint32_t i = 0; i < formulas->count; i++)
		if ((int32_t)mapping->computation.items[i].column == to)
			return true;
	return is_generated(shape, to);
}

/* Like any new column, one that comes after the load is left behind unless the
 * model says to alter the target. */
static int
check_unlogged(const struct pairing *pairing, struct jrn_error *err)
{
	const struct mapping *mapping = pairing->mapping;

	for (uint32_t i = 0; i < mapping->source->column_count; i++) {
		const struct jrn_column *column = &mapping->source->columns[i];

		if ((column->flags & JRN_COL_UNLOGGED) == 0 ||
		    !policy_carries(&mapping->policy, mapping->source, i) ||
		    is_worked_out(pairing, i))
			continue;
		jrn_fail(err, JRN_EDATA,
		    "generated column %s.%s cannot be copied: its values are "
		    "not logged, and the target does not compute them",
		    pairing->label, column->name);
		if (pairing->drift == NULL || mapping->policy.ddl >= DDL_ALTER)
			return jrn_hint(err,
			    "Make it a generated column on the target, or in "
			    "the model give it a formula with compute, or "
			    "leave it out with exclude_columns.");
		message_warn("%s", err->message);
	}
	return JRN_OK;
}

static int
link_formulas(struct pairing *pairing, struct jrn_error *err)
{
	struct mapping *mapping = pairing->mapping;
	struct computation *computation = &mapping->computation;
	const struct jrn_table *shape = mapping->target->shape;
	const struct jrn_table *placed = &pairing->layout.table;

	if (compute_make(computation, mapping->target->db, &pairing->layout,
		mapping->source, &mapping->arena, err) < 0)
		return err->code;
	for (uint32_t i = 0; i < computation->formulas.count; i++) {
		struct formula *formula = &computation->items[i];
		const char *name = placed->columns[formula->column].name;
		const int32_t to = mapping_column(shape, placed, name);

		if (to < 0 || mapping->links[to].from >= 0)
			return refuse_missing(shape, name, err);
		formula->column = (uint32_t)to;
	}
	return JRN_OK;
}

static struct link *
link_of(const struct mapping *mapping, uint32_t from)
{
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++)
		if (mapping->links[i].from == (int32_t)from)
			return &mapping->links[i];
	return NULL;
}

/* A key that has lost a column is no key. */
static int
link_key(struct mapping *mapping, struct jrn_columns key, struct jrn_error *err)
{
	uint32_t *at = jrn_arena_array(&mapping->arena, key.count, sizeof *at);

	if (at == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < key.count; i++)
		if (link_of(mapping, key.at[i]) == NULL)
			return JRN_OK;
	for (uint32_t i = 0; i < key.count; i++)
		link_of(mapping, at[i] = key.at[i])->in_key = true;
	mapping->key = (struct jrn_columns){at, key.count};
	return JRN_OK;
}

/* `to` is the target's record number.  The source's is a column, or else comes
 * with each change. */
static int
link_number(struct mapping *mapping, uint32_t to, struct jrn_error *err)
{
	static const struct jrn_column number = {.name = "record number",
	    .type = JRN_T_INT,
	    .size = sizeof(int64_t),
	    .native = "",
	    .collation = "",
	    .expression = ""};
	const struct jrn_table *source = mapping->source;
	struct link *link = &mapping->links[to];
	uint32_t from = 0;

	while (from < source->column_count &&
	    (source->columns[from].flags & JRN_COL_SERIAL) == 0)
		from++;
	if (link->from >= 0 && link->from != (int32_t)from) {
		jrn_fail(err, JRN_EDATA,
		    "column \"%s\" numbers the records of the target's table, "
		    "and not of the source's",
		    link->column->name);
		return jrn_hint(err, "Drop that table and load it again.");
	}
	mapping->is_numbered = from == source->column_count;
	*link = (struct link){
	    (int32_t)from, &number, .trivial = true, .in_key = true};
	return link_key(mapping, (struct jrn_columns){&from, 1}, err);
}

static int
make_room(struct mapping *mapping, struct jrn_error *err)
{
	const size_t count = mapping->target->shape->column_count;
	const size_t width = (size_t)mapping->source->column_count + 1;
	struct jrn_arena *arena = &mapping->arena;

	mapping->links = jrn_arena_array(arena, count, sizeof *mapping->links);
	mapping->is_tag = jrn_arena_array(arena, count, sizeof(bool));
	mapping->set =
	    jrn_arena_array(arena, 3 * count + 2 * width, sizeof *mapping->set);
	if (mapping->links == NULL || mapping->is_tag == NULL ||
	    mapping->set == NULL)
		return jrn_fail_memory(err);
	mapping->match = mapping->set + count;
	mapping->displaced = mapping->match + count;
	mapping->row = mapping->displaced + count;
	mapping->before = mapping->row + width;
	if (tags_image(mapping->target, &mapping->policy, arena, &mapping->tags,
		err) < 0)
		return err->code;
	for (size_t i = 0; i < count; i++) {
		mapping->links[i].from = -1;
		mapping->is_tag[i] = value_is_given(&mapping->tags[i]);
	}
	return JRN_OK;
}

static void
tell_access(const struct mapping *mapping, const char *label)
{
	struct jrn_buf names = {0};

	if (mapping->policy.access != ACCESS_AUTO)
		return;
	for (uint32_t i = 0; i < mapping->key.count; i++)
		jrn_buf_printf(&names, "%s%s", i > 0 ? ", " : "",
		    mapping->source->columns[mapping->key.at[i]].name);
	if (mapping->key.count > 0)
		message_detail(
		    "table %s: access = key (%s)", label, jrn_buf_text(&names));
	else
		message_detail("table %s: access = sql (the whole before "
			       "image, for want of a key)",
		    label);
	jrn_buf_release(&names);
}

static int
pair(struct pairing *pairing, struct jrn_error *err)
{
	struct mapping *mapping = pairing->mapping;
	const struct policy *policy = &mapping->policy;
	const struct layout *layout = &pairing->layout;
	const struct rule *where = rules_find(&policy->rules, RULE_WHERE);
	struct db *db = mapping->target->db;
	uint32_t number = 0;

	if (layout_make(&pairing->layout, db, mapping->source, policy, err) <
		0 ||
	    accept_policy(db, mapping->source, layout, policy, err) < 0 ||
	    (where != NULL &&
		where_open(&mapping->where, where, mapping->source, err) < 0) ||
	    (policy->members == MEMBERS_FIRST &&
		db_first_member(mapping->source, &mapping->first,
		    &mapping->arena, err) < 0) ||
	    (policy_is_numbered(policy) &&
		db->engine->write->show_numbers(mapping->target, &number, err) <
		    0) ||
	    make_room(mapping, err) < 0)
		return err->code;
	if (link_columns(pairing, err) < 0 || link_formulas(pairing, err) < 0 ||
	    (policy_is_numbered(policy)
		    ? link_number(mapping, number, err)
		    : link_key(mapping, layout->key, err)) < 0)
		return err->code;
	tell_access(mapping, pairing->label);
	return check_unlogged(pairing, err);
}

int
mapping_open(struct mapping *mapping, struct db *db,
    const struct jrn_table *source, const struct task_table *table,
    const struct policy *policy, const struct drift *drift,
    struct jrn_error *err)
{
	struct pairing pairing = {
	    mapping, .drift = drift, .label = jrn_buf_text(&table->label)};
	struct target_table *target = NULL;
	int rc = accept_unedited(table, policy, err);

	if (rc == JRN_OK)
		rc = db->engine->write->open(db, jrn_buf_text(&table->schema),
		    jrn_buf_text(&table->name), &target, err);
	if (rc == JRN_END) {
		jrn_fail(err, JRN_EDATA, "%s has no table \"%s\"", db->label,
		    jrn_buf_text(&table->name));
		return jrn_hint(err,
		    policy->update_only
			? "Create it: update_only only changes existing rows."
			: "Load that table again with jrn-load -T.");
	}
	if (rc != JRN_OK)
		return rc;
	mapping->target = target;
	mapping->policy = *policy;
	if ((mapping->source = jrn_table_copy(source)) == NULL)
		return jrn_fail_memory(err);
	/* The model suited the table once, so it is the table that changed. */
	if ((rc = pair(&pairing, err)) == JRN_EUSAGE)
		rc = err->code = JRN_EDATA;
	layout_release(&pairing.layout);
	return rc;
}

void
mapping_close(struct mapping *mapping)
{
	if (mapping->target != NULL)
		mapping->target->db->engine->write->close(mapping->target);
	where_close(mapping->where);
	jrn_table_free(mapping->source);
	jrn_arena_release(&mapping->arena);
	jrn_arena_release(&mapping->scratch);
	*mapping = (struct mapping){0};
}

bool
mapping_is_resumable(const struct mapping *mapping)
{
	const struct jrn_columns own = mapping->source->key;

	return own.count > 0 && mapping->key.count == own.count &&
	    memcmp(mapping->key.at, own.at, own.count * sizeof *own.at) == 0;
}
