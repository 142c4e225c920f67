/* Snapshots and scans.  A snapshot is a read transaction: in WAL mode it holds
 * up nobody, and in the other modes it holds up every writer. */
#include <stdlib.h>

#include "db/read.h"
#include "db/sqlite/registry.h"

static void
close_snapshot(struct snapshot *snapshot)
{
	lite_end_read(lite_of(snapshot->db), true, JRN_OK);
	free(snapshot);
}

struct lite_snapshot {
	struct snapshot base;
	struct jrn_range tickets;
};

/* Writers take turns, so the ids in sight are one unbroken run. */
static int
find_cut(struct lite_snapshot *snapshot, const struct jrn_header *journal,
    struct jrn_error *err)
{
	struct lite *lite = lite_of(snapshot->base.db);
	struct registry registry = {0};
	int64_t first = 0;
	int64_t last = 0;
	int rc = registry_read_for(lite, journal, &registry, err);

	if (rc == JRN_OK)
		rc = lite_integer(
		    lite, "SELECT min(id) FROM dd_journal", NULL, &first, err);
	if (rc == JRN_OK)
		rc = lite_integer(
		    lite, "SELECT max(id) FROM dd_journal", NULL, &last, err);
	snapshot->tickets = (struct jrn_range){(uint64_t)first, (uint64_t)last};
	snapshot->base.cut = (struct jrn_cut){.pos = pull_pos(registry.pull, 1),
	    .tickets = &snapshot->tickets,
	    .ticket_count = last > 0};
	registry_release(&registry);
	return rc;
}

static int
open_snapshot(struct db *db, const struct jrn_header *journal,
    struct snapshot **opened, struct jrn_error *err)
{
	struct lite_snapshot *snapshot = calloc(1, sizeof *snapshot);
	bool began;
	int rc;

	if (snapshot == NULL)
		return jrn_fail_memory(err);
	snapshot->base.db = db;
	rc = lite_begin_read(lite_of(db), &began, err);
	if (rc == JRN_OK && journal != NULL)
		rc = find_cut(snapshot, journal, err);
	if (rc < 0) {
		close_snapshot(&snapshot->base);
		return rc;
	}
	*opened = &snapshot->base;
	return JRN_OK;
}

/* Counting reads the narrowest index, and no row.  Nothing cheap tells a
 * table's size, so each value is taken to be a short one. */
static int
table_facts(struct snapshot *snapshot, const struct jrn_table *table,
    struct table_facts *facts, struct jrn_error *err)
{
	enum { USUAL_VALUE_BYTES = 16 };
	struct jrn_buf sql = {0};
	int64_t rows = 0;
	int rc;

	jrn_buf_puts(&sql, "SELECT count(*) FROM ");
	lite_name(&sql, table->name);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = lite_integer(
		    lite_of(snapshot->db), sql.data, NULL, &rows, err);
	*facts = (struct table_facts){.rows = (uint64_t)rows,
	    .bytes = (uint64_t)rows * table->column_count * USUAL_VALUE_BYTES};
	jrn_buf_release(&sql);
	return rc;
}

static void
key_bound(struct jrn_buf *sql, const struct jrn_table *table,
    const char *comparison, uint32_t first)
{
	jrn_buf_putc(sql, '(');
	sql_columns(sql, &lite_dialect, table, table->key);
	jrn_buf_printf(sql, ") %s (", comparison);
	for (uint32_t i = 0; i < table->key.count; i++)
		jrn_buf_printf(sql, "%s?%u", i > 0 ? ", " : "", first + i);
	jrn_buf_putc(sql, ')');
}

static bool
key_allows_null(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->key.count; i++)
		if (!(table->columns[table->key.at[i]].flags &
			JRN_COL_NOT_NULL))
			return true;
	return false;
}

/* Columns are named through the table, or SQLite would read a missing one as a
 * string.  NULL sorts first, so a comparison that is NULL means "before". */
static void
scan_sql(struct jrn_buf *sql, const struct scan *scan)
{
	const struct jrn_table *table = scan->table;

	for (uint32_t i = 0; i < table->column_count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", t." : "SELECT t.");
		lite_name(sql, table->columns[i].name);
	}
	if (scan->entry != NULL && lite_number_name(table) != NULL)
		jrn_buf_printf(sql, ", t.%s", lite_number_name(table));
	jrn_buf_puts(sql, " FROM ");
	lite_name(sql, table->name);
	jrn_buf_puts(sql, " AS t WHERE 1");
	if (scan->sample > 0)
		jrn_buf_printf(
		    sql, " AND random() %% %.0f = 0", 1 / scan->sample);
	if (scan->after != NULL || scan->keys != NULL) {
		jrn_buf_puts(sql, " AND ");
		key_bound(sql, table, scan->keys != NULL ? "=" : ">", 1);
	}
	if (scan->upto != NULL) {
		const bool nullable = key_allows_null(table);

		jrn_buf_puts(sql, nullable ? " AND ifnull(" : " AND (");
		key_bound(sql, table, "<=", table->key.count + 1);
		jrn_buf_puts(sql, nullable ? ", 1)" : ")");
	}
	if (scan->ordered && table->key.count > 0) {
		jrn_buf_puts(sql, " ORDER BY ");
		sql_columns(sql, &lite_dialect, table, table->key);
	}
}

static int
bind_bound(struct lite *lite, sqlite3_stmt *stmt, const struct jrn_table *table,
    const struct jrn_value *row, uint32_t first, struct jrn_error *err)
{
	int rc = JRN_OK;

	for (uint32_t i = 0;
	     row != NULL && i < table->key.count && rc == JRN_OK; i++) {
		const struct jrn_value *value = &row[table->key.at[i]];

		if (value->kind == JRN_NULL) {
			jrn_fail(err, JRN_EDATA,
			    "cannot go on reading table \"%s\" from a key that "
			    "holds NULL, which many rows may share",
			    table->name);
			return jrn_hint(err, "Load the table from its start.");
		}
		rc = lite_bind(lite, stmt, (int)(first + i), value, err);
	}
	return rc;
}

static int
give_rows(struct lite *lite, sqlite3_stmt *stmt, const struct scan *scan,
    db_row_fn *take, void *context, struct jrn_error *err)
{
	const int count = sqlite3_column_count(stmt);
	struct jrn_value *row = calloc((size_t)count, sizeof *row);
	int rc = JRN_OK;

	if (row == NULL)
		return jrn_fail_memory(err);
	while (rc >= 0 && (rc = lite_step(lite, stmt, err)) == JRN_OK) {
		for (int i = 0; i < count && rc == JRN_OK; i++)
			rc = lite_column(stmt, i, &row[i], err);
		if (rc == JRN_OK &&
		    (uint32_t)count > scan->table->column_count) {
			scan->entry->flags |= JRN_NUMBERED;
			scan->entry->number = row[count - 1].i;
		}
		if (rc == JRN_OK)
			rc = take(context, row, err);
	}
	free(row);
	return rc < 0 ? rc : JRN_OK;
}

static int
scan_table(struct snapshot *snapshot, const struct scan *scan, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct lite *lite = lite_of(snapshot->db);
	const struct jrn_table *table = scan->table;
	struct jrn_buf sql = {0};
	sqlite3_stmt *stmt = NULL;
	int rc;

	scan_sql(&sql, scan);
	rc = lite_prepare_buf(lite, &sql, &stmt, err);
	if (rc == JRN_EDATA)
		jrn_fail(err, JRN_EDATA, "cannot read table \"%s\": %s",
		    table->name, err->message);
	if (rc == JRN_OK)
		rc = bind_bound(lite, stmt, table, scan->after, 1, err);
	if (rc == JRN_OK)
		rc = bind_bound(
		    lite, stmt, table, scan->upto, table->key.count + 1, err);
	if (rc == JRN_OK && scan->keys == NULL)
		rc = give_rows(lite, stmt, scan, take, context, err);
	for (size_t i = 0; rc == JRN_OK && i < scan->key_count; i++) {
		sqlite3_reset(stmt);
		rc = bind_bound(lite, stmt, table,
		    &scan->keys[i * table->column_count], 1, err);
		if (rc == JRN_OK)
			rc = give_rows(lite, stmt, scan, take, context, err);
	}
	sqlite3_finalize(stmt);
	jrn_buf_release(&sql);
	return rc;
}

const struct read_ops lite_read_ops = {.tables = lite_tables,
    .open = open_snapshot,
    .facts = table_facts,
    .scan = scan_table,
    .close = close_snapshot};
