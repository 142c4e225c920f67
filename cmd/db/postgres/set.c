/* Many rows' changes in one statement: a COPY into a temporary table, and a
 * join that looks each of its rows up by the key's index, in the key's order so
 * that each page is visited once.  The statement is
 * queued, so the server runs it while the caller gathers the next set. */
#include "db/postgres/target.h"
#include "db/sql.h"

static const char net_schema[] = "pg_temp";
static const char net_name[] = "jrn_net_changes";

static int
may_stage(struct pg *pg, struct jrn_error *err)
{
	static const char sql[] = "SELECT pg_catalog.has_database_privilege("
				  "pg_catalog.current_database(), 'TEMPORARY')";
	struct pg_queue *q = pg->queue;

	if (!q->knows_temporary &&
	    (pg_settle(pg, err) < 0 ||
		pg_query_bool(pg, sql, NULL, 0, &q->may_temporary, err) < 0))
		return err->code;
	q->knows_temporary = true;
	return q->may_temporary ? JRN_OK : JRN_END;
}

static int
queue_text(struct pg *pg, struct jrn_buf *sql, struct pg_pending pending,
    struct jrn_error *err)
{
	int rc = jrn_buf_check(sql, err);

	if (rc == JRN_OK)
		rc = pg_queue_counted(pg, sql->data, pending, err);
	jrn_buf_release(sql);
	return rc;
}

static int
create_stage(struct pg *pg, const struct jrn_table *shape,
    const struct row_set *set, struct jrn_error *err)
{
	struct jrn_buf sql = {0};

	jrn_buf_printf(&sql, "CREATE TEMPORARY TABLE %s AS SELECT ", net_name);
	sql_set_columns(&sql, &postgres_dialect, shape, set);
	jrn_buf_puts(&sql, " FROM ");
	pg_rows_of(&sql, shape);
	jrn_buf_puts(&sql, " WITH NO DATA");
	return queue_text(pg, &sql, (struct pg_pending){.tag = set->tag}, err);
}

static int
fill_stage(struct target_table *table, const struct row_set *set,
    struct jrn_error *err)
{
	struct jrn_table shape = *table->shape;
	struct pg_table stage = {.table = {.db = table->db, .shape = &shape},
	    .attributes = ((struct pg_table *)table)->attributes};
	struct pg *pg = pg_of(table->db);
	struct row_set_reader reader;
	int rc = row_set_open(&reader, &shape, set, err);

	shape.schema = net_schema;
	shape.name = net_name;
	for (size_t i = 0; rc == JRN_OK && i < set->count; i++)
		rc = pg_load(
		    &stage.table, row_set_row(&reader, i), set->tag, err);
	if (rc == JRN_OK)
		rc = pg_copy_end(pg, false, err);
	pg->queue->copy.table = NULL;
	row_set_close(&reader);
	return rc;
}

static int
merge_stage(struct pg *pg, const struct jrn_table *shape,
    const struct row_set *set, struct jrn_error *err)
{
	const struct pg_pending pending = {
	    .expect = PG_EXPECT_SET, .tag = set->tag, .rows = set->must_match};
	struct jrn_buf sql = {0};

	jrn_buf_puts(
	    &sql, set->op == WRITE_UPDATE ? "UPDATE " : "DELETE FROM ");
	pg_rows_of(&sql, shape);
	jrn_buf_puts(&sql, " t ");
	if (set->op == WRITE_UPDATE)
		sql_set_assignments(&sql, &postgres_dialect, shape, set, "");
	jrn_buf_printf(&sql, " %s (SELECT * FROM %s.%s ORDER BY ",
	    set->op == WRITE_UPDATE ? "FROM" : "USING", net_schema, net_name);
	sql_columns(&sql, &postgres_dialect, shape, set->key);
	jrn_buf_puts(&sql, ") n WHERE ");
	sql_set_join(&sql, &postgres_dialect, shape, set);
	return queue_text(pg, &sql, pending, err);
}

int
pg_write_set(struct target_table *table, const struct row_set *set,
    struct jrn_error *err)
{
	const struct pg_table *t = (const struct pg_table *)table;
	struct pg *pg = pg_of(table->db);
	int rc;

	if (t->key_lacks_equality ||
	    (t->has_always_identity && set->op == WRITE_UPDATE))
		return JRN_END;
	if ((rc = may_stage(pg, err)) != JRN_OK)
		return rc;
	if ((rc = create_stage(pg, table->shape, set, err)) < 0 ||
	    (rc = fill_stage(table, set, err)) < 0 ||
	    (rc = pg_queue_sql(pg, "SET LOCAL enable_hashjoin = off", err)) <
		0 ||
	    (rc = pg_queue_sql(pg, "SET LOCAL enable_mergejoin = off", err)) <
		0 ||
	    (rc = merge_stage(pg, table->shape, set, err)) < 0 ||
	    (rc = pg_queue_sql(pg, "RESET enable_hashjoin", err)) < 0 ||
	    (rc = pg_queue_sql(pg, "RESET enable_mergejoin", err)) < 0)
		return rc;
	return pg_queue_sql(pg, "DROP TABLE pg_temp.jrn_net_changes", err);
}
