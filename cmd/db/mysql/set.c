/* Many rows' changes in one statement: a bulk load into a temporary table, and
 * a join that looks each of its rows up by the key.  Making and dropping a
 * temporary table commits nothing, and a rollback leaves it there. */
#include "db/mysql/target.h"
#include "db/row_set.h"

#define NET_TABLE "jrn_net_changes"

/* JRN_END if the account may not make temporary tables. */
static int
create_stage(struct my *my, const struct jrn_table *shape,
    const struct row_set *set, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	if (my_queue_sql(my, "DROP TEMPORARY TABLE IF EXISTS " NET_TABLE, err) <
		0 ||
	    my_settle(my, err) < 0)
		return err->code;
	jrn_buf_puts(
	    &sql, "CREATE TEMPORARY TABLE " NET_TABLE " ENGINE=InnoDB SELECT ");
	sql_set_columns(&sql, my->db.engine->dialect, shape, set);
	jrn_buf_puts(&sql, " FROM ");
	my_name(&sql, shape->name);
	jrn_buf_puts(&sql, " LIMIT 0");
	rc = my_exec_buf(my, &sql, err);
	jrn_buf_release(&sql);
	my->queue->lacks_temporary = rc == JRN_EUSAGE;
	return rc == JRN_EUSAGE || rc == JRN_EDATA ? JRN_END : rc;
}

static int
fill_stage(
    struct my_table *table, const struct row_set *set, struct jrn_error *err)
{
	struct my *my = my_of(table->table.db);
	struct jrn_table shape = *table->table.shape;
	struct my_table stage = {.table = {.db = &my->db, .shape = &shape},
	    .types = table->types,
	    .parameters = table->parameters};
	struct row_set_reader reader;
	int rc = row_set_open(&reader, &shape, set, err);

	shape.name = NET_TABLE;
	for (size_t i = 0; rc == JRN_OK && i < set->count; i++)
		rc = my_load(
		    &stage.table, row_set_row(&reader, i), set->tag, err);
	if (rc == JRN_OK)
		rc = my_settle(my, err);
	my_table_forget(&stage);
	row_set_close(&reader);
	return rc;
}

static int
merge_stage(struct my *my, const struct jrn_table *shape,
    const struct row_set *set, struct jrn_error *err)
{
	const struct dialect *dialect = my->db.engine->dialect;
	const struct my_pending pending = {
	    MY_EXPECT_SET, set->op, set->must_match, set->tag};
	struct jrn_buf *sql = &my->queue->statement;

	jrn_buf_reset(sql);
	jrn_buf_puts(
	    sql, set->op == WRITE_UPDATE ? "UPDATE " : "DELETE t FROM ");
	jrn_buf_puts(sql, NET_TABLE " n STRAIGHT_JOIN ");
	my_name(sql, shape->name);
	jrn_buf_puts(sql, " t ON ");
	sql_set_join(sql, dialect, shape, set);
	if (set->op == WRITE_UPDATE) {
		jrn_buf_putc(sql, ' ');
		sql_set_assignments(sql, dialect, shape, set, "t.");
	}
	return my_queue_add(my, pending, NULL, 0, err);
}

int
my_write_set(struct target_table *table, const struct row_set *set,
    struct jrn_error *err)
{
	struct my *my = my_of(table->db);
	int rc;

	if (my->queue->lacks_temporary)
		return JRN_END;
	if ((rc = create_stage(my, table->shape, set, err)) != JRN_OK ||
	    (rc = fill_stage((struct my_table *)table, set, err)) < 0)
		return rc;
	return merge_stage(my, table->shape, set, err);
}
