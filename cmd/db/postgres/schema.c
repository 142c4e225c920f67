/* Types, defaults, foreign keys and statistics of a target, and the objects
 * that no target gets.  sequences.c has the rest of the schema_ops. */
#include <stdio.h>
#include <string.h>

#include "db/postgres/target.h"
#include "db/schema.h"

/* The numbers in brackets are all that to_regtype() overlooks. */
static const char same_type_sql[] =
    "SELECT to_regtype($1) = to_regtype($2) AND ($3::bool OR "
    "substring($1 FROM '\\(.*\\)') IS NOT DISTINCT FROM "
    "substring($2 FROM '\\(.*\\)'))";

/* Each row is the kind, the table and the name. */
static const char objects_sql[] =
    "WITH own AS (SELECT oid, CASE nspname WHEN $1 THEN '' "
    "ELSE nspname || '.' END AS prefix FROM pg_namespace "
    "WHERE NOT starts_with(nspname, 'pg_') "
    "AND nspname NOT IN ('information_schema', 'jrn')), "
    "packaged AS (SELECT objid FROM pg_depend WHERE deptype = 'e'), "
    "rel AS (SELECT c.oid, relkind, prefix || relname AS label "
    "FROM pg_class c JOIN own ON own.oid = relnamespace "
    "WHERE NOT relispartition AND c.oid NOT IN (TABLE packaged)) "
    "SELECT CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN "
    "'materialized view' ELSE 'foreign table' END, '', label "
    "FROM rel WHERE relkind IN ('v', 'm', 'f') "
    "UNION SELECT CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, "
    "'', prefix || proname FROM pg_proc p JOIN own ON own.oid = pronamespace "
    "WHERE p.oid NOT IN (TABLE packaged) "
    "UNION SELECT 'trigger', label, tgname::text FROM pg_trigger "
    "JOIN rel ON rel.oid = tgrelid JOIN pg_proc p ON p.oid = tgfoid "
    "WHERE NOT tgisinternal AND relkind <> 'v' "
    "AND pronamespace NOT IN (SELECT oid FROM pg_namespace WHERE nspname = "
    "'jrn') "
    "UNION SELECT CASE contype WHEN 'c' THEN 'check' ELSE 'exclusion' END, "
    "label, conname::text FROM pg_constraint JOIN rel ON rel.oid = conrelid "
    "WHERE contype IN ('c', 'x') "
    "UNION SELECT 'policy', label, polname::text FROM pg_policy "
    "JOIN rel ON rel.oid = polrelid "
    "UNION SELECT 'rule', label, rulename::text FROM pg_rewrite "
    "JOIN rel ON rel.oid = ev_class WHERE rulename <> '_RETURN' "
    "ORDER BY 2, 1, 3";

/* A type that the target lacks is named as the source names it. */
static int
type_of(struct db *db, const struct jrn_table *table, uint32_t at,
    const struct jrn_column *present, struct jrn_buf *type, bool *is_same,
    struct jrn_error *err)
{
	struct jrn_column column = table->columns[at];
	struct pg *pg = pg_of(db);
	int rc;

	*is_same = false;
	column.collation = "";
	rc = pg_add_column_type(type, pg, table, &column, err);
	if (rc == JRN_EUSAGE && type->len > 0)
		return JRN_OK;
	if (rc < 0 || present == NULL)
		return rc;
	return pg_query_bool(pg, same_type_sql,
	    (const char *[]){jrn_buf_text(type), present->native,
		column.flags & JRN_COL_DECLARED ? "t" : "f"},
	    3, is_same, err);
}

static void
redefinition(struct jrn_buf *sql, const struct jrn_column *column,
    const char *type, bool not_null)
{
	jrn_buf_puts(sql, "ALTER COLUMN ");
	pg_name(sql, column->name);
	jrn_buf_printf(sql, " TYPE %s, ALTER COLUMN ", type);
	pg_name(sql, column->name);
	jrn_buf_printf(sql, " %s NOT NULL", not_null ? "SET" : "DROP");
}

struct listing {
	object_fn *take;
	void *context;
};

static int
lend_object(void *context, const PGresult *row, struct jrn_error *err)
{
	const struct listing *listing = context;
	const struct schema_object object = {PQgetvalue(row, 0, 0),
	    PQgetvalue(row, 0, 1), PQgetvalue(row, 0, 2)};

	return listing->take(listing->context, &object, err);
}

static int
objects(struct db *db, object_fn *take, void *context, struct jrn_error *err)
{
	struct listing listing = {take, context};

	return pg_stream(pg_of(db), objects_sql, &db->default_schema, 1,
	    lend_object, &listing, err);
}

static int
run_and_release(
    struct pg *pg, struct jrn_buf *sql, int rc, struct jrn_error *err)
{
	if (rc == JRN_OK)
		rc = pg_query_buf(pg, sql, err);
	jrn_buf_release(sql);
	return rc;
}

static void
add_constant(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value)
{
	struct jrn_buf text = {0};

	pg_encode(&text, column, value);
	pg_literal(sql, jrn_buf_text(&text));
	sql->failed |= text.failed;
	jrn_buf_release(&text);
}

/* The time is no finer than the source's column, so that it can go back. */
static int
set_default(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct column_default *value, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	struct jrn_buf sql = {0};
	int rc = JRN_OK;

	pg_begin_alter(&sql, shape->schema, shape->name, "ALTER COLUMN");
	pg_name(&sql, shape->columns[at].name);
	jrn_buf_puts(&sql, " SET DEFAULT (");
	if (value->kind == DEFAULT_NATIVE)
		rc = pg_add_fragment(
		    &sql, pg, value->source, value->column->expression, err);
	else if (value->kind == DEFAULT_CONSTANT)
		add_constant(&sql, &shape->columns[at], &value->value);
	else if (value->kind == DEFAULT_NOW)
		jrn_buf_printf(
		    &sql, "CURRENT_TIMESTAMP(%d)", value->column->scale);
	else
		jrn_buf_puts(&sql,
		    value->kind == DEFAULT_TODAY ? "CURRENT_DATE"
						 : "gen_random_uuid()");
	jrn_buf_putc(&sql, ')');
	return run_and_release(pg, &sql, rc, err);
}

/* Validating a key apart from adding it holds up no writer. */
static int
confirm_foreign_key(struct db *db, const struct jrn_table *shape,
    const char *name, struct jrn_error *err)
{
	static const char is_half_made_sql[] =
	    "SELECT NOT convalidated FROM pg_constraint WHERE conname = $3 "
	    "AND conrelid = format('%I.%I', $1::text, $2::text)::regclass";
	struct jrn_buf sql = {0};
	bool is_half_made;
	const int rc = pg_query_bool(pg_of(db), is_half_made_sql,
	    (const char *[]){shape->schema, shape->name, name}, 3,
	    &is_half_made, err);

	if (rc < 0 || !is_half_made)
		return rc;
	pg_begin_alter(&sql, shape->schema, shape->name, "VALIDATE CONSTRAINT");
	pg_name(&sql, name);
	return run_and_release(pg_of(db), &sql, rc, err);
}

static bool
acts(enum jrn_action action)
{
	return action != JRN_NO_ACTION && action != JRN_RESTRICT;
}

/* A role that cannot turn foreign keys off defers them as it applies changes,
 * which RESTRICT does not allow, and an action would repeat the source's. */
static int
add_foreign_key(struct db *db, const struct jrn_table *shape,
    const struct jrn_foreign_key *wanted, struct jrn_error *err)
{
	const bool is_passive =
	    !acts(wanted->on_delete) && !acts(wanted->on_update);
	struct jrn_foreign_key key = *wanted;
	struct pg *pg = pg_of(db);
	struct jrn_buf sql = {0};
	int rc = JRN_OK;

	if (!pg->replica && is_passive)
		key.on_delete = key.on_update = JRN_NO_ACTION;
	pg_begin_alter(&sql, shape->schema, shape->name, "ADD CONSTRAINT");
	pg_name(&sql, key.name);
	jrn_buf_putc(&sql, ' ');
	sql_foreign_key(&sql, &postgres_dialect, shape, &key);
	if (key.deferrable)
		jrn_buf_puts(&sql, " DEFERRABLE INITIALLY DEFERRED");
	else if (!pg->replica && is_passive)
		jrn_buf_puts(&sql, " DEFERRABLE");
	if (!pg->replica && !is_passive)
		rc = jrn_fail(err, JRN_EDATA,
		    "the role may not set session_replication_role, so wait "
		    "until jrn-apply is done, and run %s",
		    jrn_buf_text(&sql));
	if (!(shape->flags & JRN_TABLE_PARTITIONED))
		jrn_buf_puts(&sql, " NOT VALID");
	rc = run_and_release(pg, &sql, rc, err);
	return rc < 0 ? rc : confirm_foreign_key(db, shape, key.name, err);
}

/* Autovacuum may have seen it half loaded, so only ANALYZE itself counts. */
static int
analyse(struct db *db, const struct jrn_table *shape, bool is_altered,
    struct jrn_error *err)
{
	static const char is_analysed_sql[] =
	    "SELECT pg_stat_get_last_analyze_time("
	    "format('%I.%I', $1::text, $2::text)::regclass) IS NOT NULL";
	struct jrn_buf sql = {0};
	bool is_analysed;
	const int rc = pg_query_bool(pg_of(db), is_analysed_sql,
	    (const char *[]){shape->schema, shape->name}, 2, &is_analysed, err);

	if (rc < 0 || (is_analysed && !is_altered))
		return rc < 0 ? rc : JRN_END;
	jrn_buf_puts(&sql, "ANALYZE ");
	pg_qualified(&sql, shape->schema, shape->name);
	return run_and_release(pg_of(db), &sql, rc, err);
}

const struct schema_ops postgres_schema_ops = {
    .type_of = type_of,
    .redefinition = redefinition,
    .objects = objects,
    .sequence_of = pg_sequence_of,
    .free_sequences = pg_free_sequences,
    .set_sequence = pg_set_sequence,
    .set_default = set_default,
    .add_foreign_key = add_foreign_key,
    .confirm_foreign_key = confirm_foreign_key,
    .analyse = analyse,
};
