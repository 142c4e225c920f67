/* Writing rows to a target's table.  A value is stored as it is, or refused. */
#include <stdlib.h>
#include <string.h>

#include "db/sqlite/target.h"
#include "format/value.h"

enum { SHOWN_BYTES = 60 };

struct lite_table {
	struct target_table base;
	struct write_cache statements;
	enum affinity affinities[]; /* with room for the rowid */
};

static int
make_table(struct db *db, const struct jrn_table *shape,
    struct target_table **opened, struct jrn_error *err)
{
	const bool strict = lite_has_note(shape, NOTE_STRICT);
	struct lite_table *table = calloc(1,
	    sizeof *table +
		(shape->column_count + 1) * sizeof *table->affinities);

	if (table == NULL ||
	    (table->base.shape = jrn_table_copy(shape)) == NULL) {
		free(table);
		return jrn_fail_memory(err);
	}
	table->base.db = db;
	for (uint32_t i = 0; i < shape->column_count; i++)
		table->affinities[i] =
		    lite_affinity(shape->columns[i].native, strict);
	*opened = &table->base;
	return JRN_OK;
}

/* SQLite would take "Item" for "item", and so mix the rows of two tables. */
static int
check_case(const char *wanted, const char *found, struct jrn_error *err)
{
	if (strcmp(wanted, found) == 0)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "table \"%s\" and the target's table \"%s\" differ only in letter "
	    "case, which SQLite does not tell apart",
	    wanted, found);
	return jrn_hint(err, "Rename one of them, or leave one out with -X.");
}

int
lite_open_table(struct db *db, const char *schema, const char *name,
    struct target_table **opened, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	struct jrn_arena arena = {0};
	struct jrn_table shape;
	bool began;
	int rc = lite_begin_read(lite, &began, err);

	(void)schema;
	if (rc == JRN_OK)
		rc = lite_describe(lite, name, &arena, &shape, err);
	if (rc == JRN_OK)
		rc = check_case(name, shape.name, err);
	if (rc == JRN_OK) {
		shape.id = 1;
		rc = make_table(db, &shape, opened, err);
	}
	jrn_arena_release(&arena);
	return lite_end_read(lite, began, rc);
}

static void
free_statement(void *statement)
{
	sqlite3_finalize(statement);
}

void
lite_close_table(struct target_table *base)
{
	struct lite_table *table = (struct lite_table *)base;

	write_cache_release(&table->statements, free_statement);
	jrn_table_free(base->shape);
	free(table);
}

int
lite_show_numbers(
    struct target_table *table, uint32_t *column, struct jrn_error *err)
{
	struct jrn_table wider = *table->shape, *copy = NULL;
	const char *name = lite_rowid_name(&wider);
	struct jrn_column *columns;

	if (name == NULL) {
		jrn_fail(err, JRN_EDATA,
		    "the target's table \"%s\" has no rowid", wider.name);
		return jrn_hint(err, "Drop that table and load it again.");
	}
	*column = (uint32_t)jrn_table_column(&wider, name);
	if (*column < wider.column_count)
		return JRN_OK;
	*column = wider.column_count++;
	if ((columns = calloc(wider.column_count, sizeof *columns)) != NULL) {
		wider.columns =
		    memcpy(columns, wider.columns, *column * sizeof *columns);
		columns[*column] = (struct jrn_column){.id = UINT32_MAX,
		    .name = name,
		    .type = JRN_T_INT,
		    .flags = JRN_COL_SERIAL | JRN_COL_NOT_NULL,
		    .size = sizeof(int64_t),
		    .native = "INTEGER",
		    .collation = "",
		    .expression = ""};
		copy = jrn_table_copy(&wider);
	}
	free(columns);
	if (copy == NULL)
		return jrn_fail_memory(err);
	jrn_table_free(table->shape);
	table->shape = copy;
	return JRN_OK;
}

int
lite_is_empty(struct target_table *table, bool *empty, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int64_t found = 0;
	int rc;

	jrn_buf_puts(&sql, "SELECT 1 FROM ");
	lite_name(&sql, table->shape->name);
	jrn_buf_puts(&sql, " LIMIT 1");
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = lite_integer(
		    lite_of(table->db), sql.data, NULL, &found, err);
	*empty = found == 0;
	jrn_buf_release(&sql);
	return rc;
}

int
lite_clear(struct target_table *table, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "DELETE FROM ");
	lite_name(&sql, table->shape->name);
	rc = lite_exec_buf(lite_of(table->db), &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

/* OR ABORT overrides a table's ON CONFLICT clause, which would hide a
 * duplicate or put a default in place of NULL. */
static int
prepare_write(const struct target_table *table, const struct row_write *write,
    sqlite3_stmt **stmt, struct jrn_error *err)
{
	struct jrn_buf plain = {0};
	struct jrn_buf sql = {0};
	const char *text;
	size_t verb;
	int rc;

	sql_write(&plain, &lite_dialect, table->shape, write);
	text = jrn_buf_text(&plain);
	verb = strcspn(text, " ");
	jrn_buf_add(&sql, text, verb);
	if (write->op == WRITE_INSERT || write->op == WRITE_UPDATE)
		jrn_buf_puts(&sql, " OR ABORT");
	jrn_buf_puts(&sql, text + verb);
	if ((rc = jrn_buf_check(&plain, err)) == JRN_OK)
		rc = lite_prepare_buf(lite_of(table->db), &sql, stmt, err);
	jrn_buf_release(&plain);
	jrn_buf_release(&sql);
	return rc;
}

static int
refuse_value(const struct jrn_column *column, const struct jrn_value *value,
    struct jrn_error *err)
{
	struct jrn_buf shown = {0};

	format_value(&shown, column, value, SHOWN_BYTES);
	jrn_fail(err, JRN_EDATA,
	    "column \"%s\" is declared %s, so SQLite would store %s as another "
	    "value",
	    column->name, column->native, jrn_buf_text(&shown));
	jrn_buf_release(&shown);
	return jrn_hint(err,
	    "Declare the target's column with no type, or let jrn-load create "
	    "the table.");
}

static int
bind_set(const struct lite_table *table, sqlite3_stmt *stmt,
    const struct jrn_value *row, int *number, struct jrn_error *err)
{
	const struct jrn_table *shape = table->base.shape;
	int rc = JRN_OK;

	for (uint32_t i = 0; i < shape->column_count && rc == JRN_OK; i++) {
		const struct jrn_column *column = &shape->columns[i];

		if (!value_is_given(&row[i]))
			continue;
		/* A rowid that is given NULL picks a number. */
		if (lite_would_alter(table->affinities[i], &row[i]) ||
		    (row[i].kind == JRN_NULL &&
			(column->flags & JRN_COL_SERIAL)))
			return refuse_value(column, &row[i], err);
		rc = lite_bind(
		    lite_of(table->base.db), stmt, ++*number, &row[i], err);
	}
	return rc;
}

static int
bind_match(const struct target_table *table, sqlite3_stmt *stmt,
    const struct jrn_value *row, int *number, struct jrn_error *err)
{
	int rc = JRN_OK;

	for (uint32_t i = 0; i < table->shape->column_count && rc == JRN_OK;
	     i++)
		if (value_is_given(&row[i]) && row[i].kind != JRN_NULL)
			rc = lite_bind(
			    lite_of(table->db), stmt, ++*number, &row[i], err);
	return rc;
}

static int
find_statement(struct lite_table *table, const struct row_write *write,
    sqlite3_stmt **stmt, struct jrn_error *err)
{
	void **slot;
	int rc = write_cache_find(
	    &table->statements, table->base.shape, write, &slot, err);

	if (rc == JRN_END) {
		sqlite3_finalize(*slot);
		*stmt = NULL;
		rc = prepare_write(&table->base, write, stmt, err);
		*slot = *stmt;
	} else if (rc == JRN_OK) {
		*stmt = *slot;
	}
	return rc;
}

int
lite_write(struct target_table *base, const struct row_write *write,
    struct jrn_error *err)
{
	struct lite_table *table = (struct lite_table *)base;
	struct lite *lite = lite_of(base->db);
	sqlite3_stmt *stmt = NULL;
	int number = 0;
	int rc = find_statement(table, write, &stmt, err);

	if (rc == JRN_OK && write->op != WRITE_DELETE)
		rc = bind_set(table, stmt, write->set, &number, err);
	for (uint32_t i = 0; rc == JRN_OK && write->formulas != NULL &&
	     i < write->formulas->input_count;
	     i++)
		rc = lite_bind(
		    lite, stmt, ++number, &write->formulas->values[i], err);
	if (rc == JRN_OK && write->op != WRITE_INSERT)
		rc = bind_match(base, stmt, write->match, &number, err);
	lite->row_claimed = false;
	if (rc == JRN_OK)
		rc = lite_run(lite, stmt, err);
	if (rc == JRN_OK && !write->any_count && lite->changed_rows != 1)
		rc = write_count_error(write->op, lite->changed_rows, err);
	if (rc < 0)
		base->db->failed_tag = write->tag;
	return rc;
}

int
lite_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err)
{
	struct jrn_value *row = calloc(search->columns.count, sizeof *row);
	struct lite *lite = lite_of(table->db);
	struct jrn_buf sql = {0};
	sqlite3_stmt *stmt = NULL;
	int number = 0, rc;

	if (row == NULL)
		return jrn_fail_memory(err);
	jrn_buf_puts(&sql, "SELECT ");
	sql_columns(&sql, &lite_dialect, table->shape, search->columns);
	sql_search(&sql, &lite_dialect, table->shape, search);
	if ((rc = lite_prepare_buf(lite, &sql, &stmt, err)) == JRN_OK)
		rc = bind_match(table, stmt, search->match, &number, err);
	while (rc == JRN_OK && (rc = lite_step(lite, stmt, err)) == JRN_OK) {
		for (uint32_t i = 0; rc == JRN_OK && i < search->columns.count;
		     i++)
			rc = lite_column(stmt, (int)i, &row[i], err);
		if (rc == JRN_OK)
			rc = take(context, row, err);
	}
	sqlite3_finalize(stmt);
	jrn_buf_release(&sql);
	free(row);
	return rc < 0 ? rc : JRN_OK;
}

int
lite_load(struct target_table *table, const struct jrn_value *row, uint64_t tag,
    struct jrn_error *err)
{
	const struct row_write write = {
	    .op = WRITE_INSERT, .set = row, .tag = tag};

	return lite_write(table, &write, err);
}
