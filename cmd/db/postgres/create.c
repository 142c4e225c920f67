/* Creating a target's table.  It is always a plain one, with no default, key or
 * index: indexes.c adds those once the rows are in. */
#include <string.h>

#include "db/postgres/target.h"

#define VIRTUAL_SINCE 180000

bool
pg_is_native(const struct jrn_table *table)
{
	return strcmp(table->engine, postgres_engine.name) == 0;
}

int
pg_check_name(const char *kind, const char *name, struct jrn_error *err)
{
	if (strlen(name) <= PG_MAX_NAME)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "the name of %s \"%s\" has %zu bytes, and PostgreSQL keeps only %d",
	    kind, name, strlen(name), PG_MAX_NAME);
	return jrn_hint(
	    err, "Give it a shorter name, or leave the table out with -X.");
}

/* IF NOT EXISTS alone would need the right to create schemas. */
int
pg_make_schema(struct pg *pg, const char *schema, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	bool exists;
	int rc;

	if ((rc = pg_check_name("schema", schema, err)) < 0 ||
	    (rc = pg_query_bool(pg,
		 "SELECT true FROM pg_namespace WHERE nspname = $1", &schema, 1,
		 &exists, err)) < 0 ||
	    exists)
		return rc;
	jrn_buf_puts(&sql, "CREATE SCHEMA ");
	pg_name(&sql, schema);
	rc = pg_query_buf(pg, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

/* The server takes only an immutable expression here. */
static int
add_generation(struct jrn_buf *sql, const struct pg *pg,
    const struct jrn_table *table, const struct jrn_column *column,
    struct jrn_error *err)
{
	bool is_virtual =
	    column->flags & JRN_COL_VIRTUAL && pg->version >= VIRTUAL_SINCE;
	int rc;

	jrn_buf_puts(sql, " GENERATED ALWAYS AS (");
	rc = pg_add_fragment(sql, pg, table, column->expression, err);
	jrn_buf_puts(sql, is_virtual ? ") VIRTUAL" : ") STORED");
	return rc;
}

int
pg_add_column_type(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const struct jrn_column *column,
    struct jrn_error *err)
{
	int rc;

	if (column->flags & JRN_COL_DECLARED) {
		jrn_buf_puts(sql, column->native);
		return JRN_OK;
	}
	if (!pg_is_native(table) || column->native[0] == '\0') {
		pg_type_choose(sql, column);
		return JRN_OK;
	}
	rc = pg_add_type(sql, pg, table, column->native, err);
	if (rc < 0 || column->collation[0] == '\0')
		return rc;
	jrn_buf_puts(sql, " COLLATE ");
	return pg_add_collation(sql, pg, table, column->collation, err);
}

int
pg_add_column(struct jrn_buf *sql, struct pg *pg, const struct jrn_table *table,
    const struct jrn_column *column, struct jrn_error *err)
{
	bool native = pg_is_native(table) && column->native[0] != '\0';
	bool generated = native && column->flags & JRN_COL_GENERATED;
	int rc = pg_check_name("column", column->name, err);

	if (rc < 0)
		return rc;
	pg_name(sql, column->name);
	jrn_buf_putc(sql, ' ');
	rc = pg_add_column_type(sql, pg, table, column, err);
	if (rc == JRN_OK && generated)
		rc = add_generation(sql, pg, table, column, err);
	if (column->flags & JRN_COL_NOT_NULL &&
	    (generated || !(column->flags & JRN_COL_UNLOGGED)))
		jrn_buf_puts(sql, " NOT NULL");
	return rc;
}

static int
make_table(struct pg *pg, const char *schema, const struct jrn_table *table,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc = JRN_OK;

	jrn_buf_puts(&sql, "CREATE TABLE ");
	pg_qualified(&sql, schema, table->name);
	jrn_buf_puts(&sql, " (");
	for (uint32_t i = 0; rc == JRN_OK && i < table->column_count; i++) {
		jrn_buf_puts(&sql, i > 0 ? ", " : "");
		rc = pg_add_column(&sql, pg, table, &table->columns[i], err);
	}
	jrn_buf_putc(&sql, ')');
	if (rc == JRN_OK && (rc = pg_query_buf(pg, &sql, err)) < 0 &&
	    pg_failed_with(pg, "42883"))
		jrn_hint(err,
		    "A generated column needs it. Create it on the target "
		    "first.");
	jrn_buf_release(&sql);
	return rc;
}

int
pg_create(struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	const char *schema = table->schema[0] ? table->schema : pg->schema;
	bool began;
	int rc;

	if ((rc = pg_enter(pg, &began, err)) == JRN_OK &&
	    (rc = pg_check_name("table", table->name, err)) == JRN_OK &&
	    (rc = pg_make_schema(pg, schema, err)) == JRN_OK &&
	    (rc = pg_make_types(pg, table, err)) == JRN_OK)
		rc = make_table(pg, schema, table, err);
	return pg_leave(pg, began, rc, err);
}
