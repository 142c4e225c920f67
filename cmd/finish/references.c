/* Foreign keys, through the model.  The rows are checked here, since not every
 * engine would do it. */
#include <string.h>
#include <strings.h>

#include "db/sql.h"
#include "finish/finish.h"

/* A key of the source, on its way into the target's terms. */
struct reference {
	const struct finishing *child;
	struct finishing parent;
	struct jrn_foreign_key key;
	uint32_t *columns;
	const char **parent_columns;
	struct jrn_arena arena;
};

/* Where names ignore case, a key may spell its parent in another. */
static const struct jrn_table *
find_parent(const struct finisher *f, const struct jrn_foreign_key *key)
{
	const struct jrn_table *found = jrn_catalog_find_name(
	    &f->tables, key->parent_schema, key->parent_name);

	for (size_t i = 0; found == NULL && i < f->tables.count; i++) {
		const struct jrn_table *table = f->tables.tables[i];

		if (f->source->engine->dialect->names_ignore_case &&
		    strcmp(table->schema, key->parent_schema) == 0 &&
		    strcasecmp(table->name, key->parent_name) == 0)
			found = table;
	}
	return found;
}

static int
add_pair(
    struct reference *r, int32_t child, int32_t parent, struct jrn_error *err)
{
	if (child < 0 || parent < 0)
		return jrn_fail(
		    err, JRN_EDATA, "the target lacks one of its columns");
	r->columns[r->key.columns.count] = (uint32_t)child;
	r->parent_columns[r->key.columns.count++] =
	    r->parent.shape->columns[parent].name;
	return JRN_OK;
}

static bool
overwrites(enum jrn_action action)
{
	return action == JRN_SET_NULL || action == JRN_SET_DEFAULT;
}

/* The parent's tags are part of its key. */
static int
add_tags(struct reference *r, struct jrn_error *err)
{
	const struct rule_set *rules = &r->parent.pair.policy.rules;
	const struct rule *tag;

	for (size_t at = 0; (tag = rules_next(rules, RULE_TAG, &at)) != NULL;) {
		if (overwrites(r->key.on_delete) ||
		    overwrites(r->key.on_update))
			return jrn_fail(
			    err, JRN_EDATA, "its action would overwrite a tag");
		if (add_pair(r, rule_column(r->child->shape, tag->column),
			rule_column(r->parent.shape, tag->column), err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static int
translate(struct reference *r, const struct jrn_foreign_key *key,
    struct jrn_error *err)
{
	const size_t room =
	    (size_t)key->columns.count + r->parent.shape->column_count;

	r->columns = jrn_arena_array(&r->arena, room, sizeof *r->columns);
	r->parent_columns =
	    jrn_arena_array(&r->arena, room, sizeof *r->parent_columns);
	if (r->columns == NULL || r->parent_columns == NULL)
		return jrn_fail_memory(err);
	r->key = *key;
	r->key.columns = (struct jrn_columns){r->columns, 0};
	r->key.parent_columns = r->parent_columns;
	r->key.parent_schema = r->parent.shape->schema;
	r->key.parent_name = r->parent.shape->name;
	if (add_tags(r, err) < 0)
		return err->code;
	for (uint32_t i = 0; i < key->columns.count; i++) {
		const int32_t from =
		    rule_column(r->parent.pair.source, key->parent_columns[i]);

		if (add_pair(r, finishing_column(r->child, key->columns.at[i]),
			from >= 0 ? finishing_column(&r->parent, (uint32_t)from)
				  : -1,
			err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static const struct jrn_foreign_key *
find_present(const struct jrn_table *shape, const struct jrn_foreign_key *key)
{
	for (uint32_t i = 0; i < shape->foreign_key_count; i++) {
		const struct jrn_foreign_key *other = &shape->foreign_keys[i];

		if (other->columns.count == key->columns.count &&
		    memcmp(other->columns.at, key->columns.at,
			key->columns.count * sizeof *key->columns.at) == 0 &&
		    strcasecmp(other->parent_name, key->parent_name) == 0)
			return other;
	}
	return NULL;
}

static void
write_orphans(struct jrn_buf *sql, const struct dialect *dialect,
    const struct reference *r)
{
	const struct jrn_column *columns = r->child->shape->columns;

	jrn_buf_puts(sql, "SELECT count(*) FROM ");
	sql_table(sql, dialect, r->child->shape);
	jrn_buf_puts(sql, " AS c WHERE ");
	for (uint32_t i = 0; i < r->key.columns.count; i++) {
		jrn_buf_puts(sql, "c.");
		sql_name(sql, dialect, columns[r->columns[i]].name);
		jrn_buf_puts(sql, " IS NOT NULL AND ");
	}
	jrn_buf_puts(sql, "NOT EXISTS (SELECT 1 FROM ");
	sql_table(sql, dialect, r->parent.shape);
	for (uint32_t i = 0; i < r->key.columns.count; i++) {
		jrn_buf_puts(sql, i > 0 ? " AND p." : " AS p WHERE p.");
		sql_name(sql, dialect, r->parent_columns[i]);
		jrn_buf_puts(sql, " = c.");
		sql_name(sql, dialect, columns[r->columns[i]].name);
	}
	jrn_buf_putc(sql, ')');
}

/* Orphans that the model asks for are no fault. */
static int
refuse_orphans(
    void *context, const struct jrn_value *row, struct jrn_error *err)
{
	const struct reference *r = context;
	const struct counterpart *child = &r->child->pair;

	if (strcmp(row[0].bytes, "0") == 0)
		return JRN_OK;
	r->child->finisher->broken_keys +=
	    rules_find(&r->parent.pair.policy.rules, RULE_WHERE) == NULL &&
	    !child->policy.keeps_orphans && !child->table->has_history;
	return jrn_fail(err, JRN_EDATA, "%s of its rows have no parent in %s",
	    row[0].bytes, r->parent.pair.label);
}

static int
add_key(struct reference *r, struct jrn_error *err)
{
	struct finisher *f = r->child->finisher;
	const struct db_engine *engine = f->target->engine;
	const struct jrn_table *shape = r->child->shape;
	const struct jrn_foreign_key *present = find_present(shape, &r->key);
	struct jrn_buf sql = {0};
	int rc;

	if (present != NULL)
		return engine->schema->confirm_foreign_key == NULL
		    ? JRN_OK
		    : engine->schema->confirm_foreign_key(
			  f->target, shape, present->name, err);
	write_orphans(&sql, engine->dialect, r);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = engine->write->query(f->target,
		 &(struct statement){.sql = sql.data}, refuse_orphans, r,
		 err)) == JRN_OK)
		rc = engine->schema->add_foreign_key(
		    f->target, shape, &r->key, err);
	f->foreign_keys += rc == JRN_OK;
	jrn_buf_release(&sql);
	return rc;
}

static int
carry(const struct finishing *table, const struct jrn_foreign_key *key,
    struct jrn_error *err)
{
	const struct jrn_table *parent = find_parent(table->finisher, key);
	struct reference r = {.child = table};
	int rc = parent != NULL
	    ? finishing_open(&r.parent, table->finisher, parent, err)
	    : JRN_END;

	if (rc == JRN_END)
		rc = jrn_fail(err, JRN_EDATA,
		    "the task does not copy its parent, %s", key->parent_name);
	else if (rc == JRN_OK && (rc = translate(&r, key, err)) == JRN_OK)
		rc = add_key(&r, err);
	jrn_arena_release(&r.arena);
	finishing_close(&r.parent);
	return rc;
}

int
finish_references(const struct finishing *table, struct jrn_error *err)
{
	const struct jrn_table *source = table->pair.source;

	for (uint32_t i = 0; i < source->foreign_key_count; i++) {
		const struct jrn_foreign_key *key = &source->foreign_keys[i];
		const struct schema_object object = {
		    "foreign key", table->pair.label, key->name};

		if (omit_if_refused(table->finisher, &object,
			carry(table, key, err), err) < 0)
			return err->code;
	}
	return JRN_OK;
}
