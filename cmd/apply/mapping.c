/* Columns are paired by name once, when a table is opened. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "apply/mapping.h"
#include "cli/message.h"
#include "db/fit.h"
#include "db/sql.h"

static const struct jrn_value no_value = {.kind = JRN_ABSENT};

/* A table that someone made by hand may spell a name in another case. */
static int32_t
find_column(const struct jrn_table *shape, const struct jrn_table *source,
    const char *name)
{
	int32_t found = jrn_table_column(shape, name);

	if (found >= 0)
		return found;
	for (uint32_t i = 0; i < shape->column_count; i++) {
		const char *other = shape->columns[i].name;

		if (strcasecmp(other, name) != 0 ||
		    jrn_table_column(source, other) >= 0)
			continue;
		if (found >= 0)
			return -1;
		found = (int32_t)i;
	}
	return found;
}

static bool
is_key_column(const struct jrn_table *table, uint32_t at)
{
	for (uint32_t i = 0; i < table->key.count; i++)
		if (table->key.at[i] == at)
			return true;
	return false;
}

static int
link_column(struct mapping *mapping, uint32_t from, const char *label,
    struct jrn_error *err)
{
	const struct jrn_table *source = mapping->source;
	const struct jrn_table *shape = mapping->target->shape;
	const struct jrn_column *column = &source->columns[from];
	const int32_t to = find_column(shape, source, column->name);
	const bool computed =
	    to >= 0 && (shape->columns[to].flags & JRN_COL_GENERATED) != 0;

	if ((column->flags & JRN_COL_UNLOGGED) != 0) {
		if (!computed)
			message_warn("generated column %s.%s is not copied: "
				     "its values are not logged, and the "
				     "target does not compute them",
			    label, column->name);
		return JRN_OK;
	}
	if (to < 0 || mapping->links[to].from >= 0) {
		jrn_fail(err, JRN_EDATA,
		    "the target's table \"%s\" has no column \"%s\"",
		    shape->name, column->name);
		return jrn_hint(err,
		    "Add the column, or drop that table and load it again.");
	}
	mapping->links[to] = (struct link){.from = (int32_t)from,
	    .trivial = fit_is_trivial(column, &shape->columns[to],
		strcmp(source->engine, shape->engine) == 0),
	    .computed = computed,
	    .in_key = is_key_column(source, from)};
	return JRN_OK;
}

static int
link_columns(struct mapping *mapping, const char *label, struct jrn_error *err)
{
	const size_t count = mapping->target->shape->column_count;

	mapping->links = calloc(count + 1, sizeof *mapping->links);
	mapping->set = calloc(count + 1, sizeof *mapping->set);
	mapping->match = calloc(count + 1, sizeof *mapping->match);
	if (mapping->links == NULL || mapping->set == NULL ||
	    mapping->match == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		mapping->links[i].from = -1;
	for (uint32_t i = 0; i < mapping->source->column_count; i++)
		if (link_column(mapping, i, label, err) < 0)
			return err->code;
	return JRN_OK;
}

int
mapping_open(struct mapping *mapping, struct db *db,
    const struct jrn_table *source, const struct task_table *table,
    struct jrn_error *err)
{
	struct target_table *target;
	const int rc = db->engine->write->open(db, jrn_buf_text(&table->schema),
	    jrn_buf_text(&table->name), &target, err);

	if (rc == JRN_END) {
		jrn_fail(err, JRN_EDATA, "%s has no table \"%s\"", db->label,
		    jrn_buf_text(&table->name));
		return jrn_hint(err, "Load that table again with jrn-load -T.");
	}
	if (rc < 0)
		return rc;
	mapping->target = target;
	if ((mapping->source = jrn_table_copy(source)) == NULL)
		return jrn_fail_memory(err);
	return link_columns(mapping, jrn_buf_text(&table->label), err);
}

void
mapping_close(struct mapping *mapping)
{
	if (mapping->target != NULL)
		mapping->target->db->engine->write->close(mapping->target);
	jrn_table_free(mapping->source);
	free(mapping->links);
	free(mapping->set);
	free(mapping->match);
	jrn_arena_release(&mapping->scratch);
	*mapping = (struct mapping){0};
}

void
mapping_next(struct mapping *mapping)
{
	if (mapping->scratch.blocks != NULL)
		jrn_arena_reset(&mapping->scratch);
}

static int
map_value(struct mapping *mapping, uint32_t to, const struct jrn_value *in,
    struct jrn_value *out, struct jrn_error *err)
{
	const struct link *link = &mapping->links[to];
	const struct jrn_column *from = &mapping->source->columns[link->from];
	struct jrn_error cause;

	if (link->trivial) {
		*out = *in;
		return JRN_OK;
	}
	if (fit_value(from, &mapping->target->shape->columns[to],
		mapping->target->db->engine->holds, in, out, &mapping->scratch,
		&cause) == JRN_OK)
		return JRN_OK;
	mapping->refused = true;
	jrn_fail(
	    err, cause.code, "column \"%s\": %s", from->name, cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

int
mapping_set(struct mapping *mapping, const struct jrn_value *row,
    const struct jrn_value *before, struct jrn_error *err)
{
	const uint32_t count = mapping->target->shape->column_count;

	for (uint32_t i = 0; i < count; i++) {
		const struct link *link = &mapping->links[i];
		const struct jrn_value *value;

		if (link->from < 0 || link->computed) {
			mapping->set[i] = no_value;
			continue;
		}
		value = &row[link->from];
		if (before != NULL && !value_is_given(value))
			value = &before[link->from];
		if (map_value(mapping, i, value, &mapping->set[i], err) < 0)
			return err->code;
	}
	return JRN_OK;
}

/* Where a key may be NULL, several rows can have that key. */
static bool
has_key(const struct jrn_table *table, const struct jrn_value *row)
{
	for (uint32_t i = 0; i < table->key.count; i++) {
		const struct jrn_value *value = &row[table->key.at[i]];

		if (value->kind == JRN_NULL || !value_is_given(value))
			return false;
	}
	return table->key.count > 0;
}

int
mapping_match(struct mapping *mapping, const struct jrn_value *row,
    bool *by_image, struct jrn_error *err)
{
	const uint32_t count = mapping->target->shape->column_count;

	*by_image = !has_key(mapping->source, row);
	for (uint32_t i = 0; i < count; i++) {
		const struct link *link = &mapping->links[i];

		mapping->match[i] = no_value;
		if (link->from < 0 ||
		    (*by_image ? link->computed : !link->in_key))
			continue;
		if (!value_is_given(&row[link->from])) {
			jrn_fail(err, JRN_EDATA,
			    "the row cannot be found: the source logged no "
			    "value for column \"%s\"",
			    mapping->source->columns[link->from].name);
			return jrn_hint(err,
			    "Make the source log whole rows, and load the "
			    "table again.");
		}
		if (map_value(mapping, i, &row[link->from], &mapping->match[i],
			err) < 0)
			return err->code;
	}
	return JRN_OK;
}

const char *
mapping_lacks(const struct mapping *mapping)
{
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++) {
		const struct link *link = &mapping->links[i];

		if (link->from >= 0 && !link->computed &&
		    !value_is_given(&mapping->set[i]))
			return mapping->source->columns[link->from].name;
	}
	return NULL;
}

int
mapping_clear(
    struct mapping *mapping, const struct policy *policy, struct jrn_error *err)
{
	struct db *db = mapping->target->db;
	struct jrn_buf sql = {0};
	int rc;

	if (policy->clear_sql == NULL)
		return db->engine->write->clear(mapping->target, err);
	for (const char *c = policy->clear_sql; *c != '\0'; c++) {
		if (c[0] == '%' && c[1] == 'S') {
			sql_table(
			    &sql, db->engine->dialect, mapping->target->shape);
			c++;
		} else {
			jrn_buf_putc(&sql, *c);
		}
	}
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK) {
		const struct statement statement = {.sql = jrn_buf_text(&sql)};

		rc = db->engine->write->query(db, &statement, NULL, NULL, err);
	}
	jrn_buf_release(&sql);
	return rc;
}

/* Maps one bound of a partition into an image that has nothing else. */
static int
map_bound(struct mapping *mapping, uint32_t to, const struct jrn_value *value,
    struct jrn_value *image, struct jrn_error *err)
{
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++)
		image[i] = no_value;
	if (value->kind != JRN_NULL)
		return map_value(mapping, to, value, &image[to], err);
	image[to] = *value;
	return JRN_OK;
}

/* Whether the target is sure to sort the column as the source does. */
static bool
sorts_alike(const struct mapping *mapping, uint32_t to)
{
	const struct jrn_column *column = &mapping->target->shape->columns[to];
	const enum jrn_type type =
	    mapping->source->columns[mapping->links[to].from].type;

	if (type == JRN_T_DECIMAL)
		return column->type == type &&
		    (column->flags & JRN_COL_DYNAMIC) == 0;
	return column->type == type &&
	    (type == JRN_T_INT || type == JRN_T_DATE ||
		type == JRN_T_TIMESTAMP || type == JRN_T_INSTANT ||
		type == JRN_T_UUID);
}

static int
clear_bounded(struct mapping *mapping, uint32_t to,
    const struct jrn_member *member, struct jrn_error *err)
{
	const struct write_ops *ops = mapping->target->db->engine->write;
	struct row_write write = {
	    .op = WRITE_DELETE, .match = mapping->match, .any_count = true};

	if (member->bound == JRN_BOUND_RANGE) {
		write.op = WRITE_DELETE_RANGE;
		write.set = mapping->set;
		if (map_bound(mapping, to, &member->values[0], mapping->set,
			err) < 0 ||
		    map_bound(mapping, to, &member->values[1], mapping->match,
			err) < 0)
			return err->code;
		return ops->write(mapping->target, &write, err);
	}
	for (uint32_t i = 0; i < member->value_count; i++)
		if (map_bound(mapping, to, &member->values[i], mapping->match,
			err) < 0 ||
		    ops->write(mapping->target, &write, err) < 0)
			return err->code;
	return JRN_OK;
}

/* From the least value to the greatest is every row but those with a NULL. */
static bool
is_bounded(const struct jrn_member *member)
{
	if (member->bound != JRN_BOUND_RANGE)
		return member->bound == JRN_BOUND_LIST;
	return member->value_count == 2 &&
	    (value_is_given(&member->values[0]) ||
		value_is_given(&member->values[1]));
}

int
mapping_clear_member(struct mapping *mapping, const struct jrn_member *member,
    struct jrn_error *err)
{
	mapping_next(mapping);
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++)
		if (is_bounded(member) &&
		    mapping->links[i].from == (int32_t)member->column &&
		    (member->bound == JRN_BOUND_LIST ||
			sorts_alike(mapping, i)))
			return clear_bounded(mapping, i, member, err);
	jrn_fail(err, JRN_EDATA,
	    "the target cannot tell which of its rows were in partition \"%s\"",
	    member->name);
	return jrn_hint(err, "Load the table again with jrn-load -T.");
}
