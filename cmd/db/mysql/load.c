/* Bulk loads.  Even in strict mode, LOAD DATA LOCAL cuts values and skips
 * duplicates with only a warning, so any warning is an error.
 *
 * The lines are binary, so that a blob is not read as text.  A column that
 * cannot take UTF-8 bytes as they are gets them through a variable. */
#include <stdio.h>
#include <string.h>

#include "db/mysql/target.h"

#define BULK_BYTES ((size_t)1 << 20)

static int
start_serving(void **state, const char *name, void *bulk)
{
	(void)name;
	*state = bulk;
	return !((struct my_bulk *)bulk)->offered;
}

static int
serve(void *state, char *room, unsigned int size)
{
	struct my_bulk *bulk = state;
	const size_t left = bulk->lines.len - bulk->served;
	const size_t len = left < size ? left : size;

	memcpy(room, bulk->lines.data + bulk->served, len);
	bulk->served += len;
	return (int)len;
}

static void
stop_serving(void *state)
{
	((struct my_bulk *)state)->offered = false;
}

static int
say_why_not(void *state, char *room, unsigned int size)
{
	(void)state;
	(void)snprintf(room, size, "jrn sends no file to a server");
	return ER_NOT_ALLOWED_COMMAND;
}

void
my_bulk_open(MYSQL *conn, struct my_bulk *bulk)
{
	const unsigned int on = 1;

	mysql_set_local_infile_handler(
	    conn, start_serving, serve, stop_serving, say_why_not, bulk);
	(void)mysql_options(conn, MYSQL_OPT_LOCAL_INFILE, &on);
}

static bool
needs_variable(const struct jrn_column *column)
{
	switch (column->type) {
	case JRN_T_TEXT:
	case JRN_T_JSON:
		return !my_is_utf8(column);
	case JRN_T_ENUM:
	case JRN_T_SET:
	case JRN_T_UUID:
	case JRN_T_OTHER:
	case JRN_T_BITS:
		return true;
	default:
		return false;
	}
}

static void
add_assignments(struct jrn_buf *sql, const struct jrn_table *shape,
    const struct jrn_value *row)
{
	const char *separator = " SET ";

	for (uint32_t i = 0; i < shape->column_count; i++) {
		const struct jrn_column *column = &shape->columns[i];

		if (!value_is_given(&row[i]) || !needs_variable(column))
			continue;
		jrn_buf_puts(sql, separator);
		my_name(sql, column->name);
		if (column->type == JRN_T_BITS)
			jrn_buf_printf(sql, " = CAST(@v%u AS unsigned)", i);
		else
			jrn_buf_printf(
			    sql, " = CONVERT(@v%u USING utf8mb4)", i);
		separator = ", ";
	}
}

static void
write_statement(struct jrn_buf *sql, const struct jrn_table *shape,
    const struct jrn_value *row)
{
	const char *separator = "";

	jrn_buf_reset(sql);
	jrn_buf_puts(sql, "LOAD DATA LOCAL INFILE 'jrn' INTO TABLE ");
	my_name(sql, shape->name);
	jrn_buf_puts(sql, " CHARACTER SET binary (");
	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		jrn_buf_puts(sql, separator);
		if (needs_variable(&shape->columns[i]))
			jrn_buf_printf(sql, "@v%u", i);
		else
			my_name(sql, shape->columns[i].name);
		separator = ", ";
	}
	jrn_buf_putc(sql, ')');
	add_assignments(sql, shape, row);
}

static void
add_field(struct jrn_buf *lines, const struct jrn_column *column,
    const struct jrn_value *value)
{
	struct my_spelling spelling;
	size_t start = 0;

	if (value->kind == JRN_NULL) {
		jrn_buf_puts(lines, "\\N");
		return;
	}
	my_spell(&spelling, column, value);
	for (size_t i = 0; i < spelling.len; i++) {
		const char c = spelling.text[i];

		if (c != '\\' && c != '\t' && c != '\n')
			continue;
		jrn_buf_add(lines, spelling.text + start, i - start);
		jrn_buf_putc(lines, '\\');
		start = i;
	}
	jrn_buf_add(lines, spelling.text + start, spelling.len - start);
}

static void
add_line(struct jrn_buf *lines, const struct jrn_table *shape,
    const struct jrn_value *row)
{
	const char *separator = "";

	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		jrn_buf_puts(lines, separator);
		add_field(lines, &shape->columns[i], &row[i]);
		separator = "\t";
	}
	jrn_buf_putc(lines, '\n');
}

/* Beside a SET clause, MariaDB renumbers a 0 despite NO_AUTO_VALUE_ON_ZERO. */
static bool
needs_sql(const struct jrn_table *shape, const struct jrn_value *row)
{
	bool has_value = false;

	for (uint32_t i = 0; i < shape->column_count; i++) {
		has_value |= value_is_given(&row[i]);
		if ((shape->columns[i].flags & JRN_COL_SERIAL) != 0 &&
		    (row[i].kind != JRN_INT || row[i].i == 0))
			return true;
		if ((shape->columns[i].flags & JRN_COL_NORMALISED) != 0 &&
		    row[i].kind == JRN_TEXT &&
		    my_json_survey(&row[i]) != MY_JSON_PARSES)
			return true;
	}
	return !has_value;
}

int
my_load(struct target_table *table, const struct jrn_value *row, uint64_t tag,
    struct jrn_error *err)
{
	const struct row_write insert = {
	    .op = WRITE_INSERT, .set = row, .tag = tag};
	const struct my_table *own = (struct my_table *)table;
	struct my *my = my_of(table->db);
	struct my_bulk *bulk = &my->queue->bulk;

	/* After a row that needed SQL, the next ones join its batch. */
	if (!my->queue->takes_files ||
	    (my->queue->open_insert != NULL && my->queue->sent->count == 0) ||
	    needs_sql(table->shape, row))
		return my_write(table, &insert, err);
	if (my_check_row(own, row, err) < 0)
		return my_refuse(my, tag, err);
	if (bulk->rows == 0 || bulk->table != own) {
		if (my_settle(my, err) < 0)
			return err->code;
		write_statement(&bulk->sql, table->shape, row);
		jrn_buf_reset(&bulk->lines);
		bulk->table = own;
		bulk->first_tag = tag;
	}
	add_line(&bulk->lines, table->shape, row);
	bulk->rows++;
	return bulk->lines.len < BULK_BYTES ? JRN_OK : my_bulk_end(my, err);
}

static int
refuse_warning(struct my *my, struct jrn_error *err)
{
	MYSQL_RES *result;
	MYSQL_ROW row;

	if (my_query(my, "SHOW WARNINGS LIMIT 1", NULL, 0, &result, err) < 0)
		return err->code;
	if ((row = mysql_fetch_row(result)) != NULL)
		jrn_fail(err, JRN_EDATA, "%s (error %s)", row[2], row[1]);
	else
		jrn_fail(err, JRN_EDATA, "the target altered or skipped a row");
	mysql_free_result(result);
	return err->code;
}

int
my_bulk_end(struct my *my, struct jrn_error *err)
{
	struct my_bulk *bulk = &my->queue->bulk;
	int rc;

	if (bulk->rows == 0)
		return JRN_OK;
	if ((rc = jrn_buf_check(&bulk->lines, err)) == JRN_OK) {
		bulk->served = 0;
		bulk->offered = true;
		rc = my_exec_buf(my, &bulk->sql, err);
		bulk->offered = false;
	}
	if (rc == JRN_OK &&
	    (mysql_warning_count(my->conn) > 0 ||
		mysql_affected_rows(my->conn) != bulk->rows))
		rc = refuse_warning(my, err);
	my->queue->last_rows = bulk->rows;
	bulk->rows = 0;
	return rc < 0 ? my_queue_fail(my, bulk->first_tag, err) : JRN_OK;
}
