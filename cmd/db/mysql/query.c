/* Statements and their results.  Each call leaves the connection free, having
 * read all that the server owes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "db/mysql/link.h"

/* Rather than open a connection to cancel them, so many rows are just read. */
enum { ROWS_WORTH_READING = 1000 };

void
my_bind(struct jrn_buf *out, const char *sql, const char *const *params,
    size_t count)
{
	char quote = '\0';
	size_t used = 0;

	for (; *sql != '\0'; sql++) {
		if (*sql == '?' && quote == '\0' && used < count) {
			const char *param = params[used++];

			if (param != NULL)
				my_literal(out, param);
			else
				jrn_buf_puts(out, "NULL");
			continue;
		}
		jrn_buf_putc(out, *sql);
		if (quote == '\'' && *sql == '\\' && sql[1] != '\0')
			jrn_buf_putc(out, *++sql);
		else if (*sql == quote)
			quote = '\0';
		else if (quote == '\0' && (*sql == '`' || *sql == '\''))
			quote = *sql;
	}
}

static int
send_text(struct my *my, const char *sql, size_t len, struct jrn_error *err)
{
	my->failure = 0;
	return mysql_real_query(my->conn, sql, len) == 0 ? JRN_OK
							 : my_fail(my, err);
}

static int
send_bound(struct my *my, const char *sql, const char *const *params,
    size_t count, struct jrn_error *err)
{
	struct jrn_buf bound = {0};
	int rc;

	if (count == 0)
		return send_text(my, sql, strlen(sql), err);
	my_bind(&bound, sql, params, count);
	if ((rc = jrn_buf_check(&bound, err)) == JRN_OK)
		rc = send_text(my, bound.data, bound.len, err);
	jrn_buf_release(&bound);
	return rc;
}

/* A CALL, or several statements on a target, can have more than one result. */
static int
drop_other_results(struct my *my, struct jrn_error *err)
{
	while (mysql_more_results(my->conn)) {
		if (mysql_next_result(my->conn) > 0)
			return my_fail(my, err);
		mysql_free_result(mysql_use_result(my->conn));
	}
	return JRN_OK;
}

/* A lost connection leaves the count of fields at 0, as a statement with no
 * result does, so only the error tells them apart. */
static int
take_no_result(struct my *my, struct jrn_error *err)
{
	return mysql_errno(my->conn) != 0 || mysql_field_count(my->conn) > 0
	    ? my_fail(my, err)
	    : drop_other_results(my, err);
}

static int
take_result(struct my *my, MYSQL_RES **result, struct jrn_error *err)
{
	MYSQL_RES *rows = mysql_store_result(my->conn);
	const int rc = rows == NULL ? take_no_result(my, err)
				    : drop_other_results(my, err);

	if (rc == JRN_OK && result != NULL)
		*result = rows;
	else
		mysql_free_result(rows);
	return rc;
}

int
my_query(struct my *my, const char *sql, const char *const *params,
    size_t count, MYSQL_RES **result, struct jrn_error *err)
{
	int rc;

	if (result != NULL)
		*result = NULL;
	if ((rc = send_bound(my, sql, params, count, err)) < 0)
		return rc;
	return take_result(my, result, err);
}

int
my_exec(struct my *my, const char *sql, struct jrn_error *err)
{
	return my_query(my, sql, NULL, 0, NULL, err);
}

int
my_exec_buf(struct my *my, const struct jrn_buf *sql, struct jrn_error *err)
{
	if (jrn_buf_check(sql, err) < 0 ||
	    send_text(my, jrn_buf_text(sql), sql->len, err) < 0)
		return err->code;
	return take_result(my, NULL, err);
}

int
my_finally(struct my *my, const char *sql, int rc, struct jrn_error *err)
{
	const unsigned int failure = my->failure;
	struct jrn_error later;

	if (rc >= 0)
		return my_exec(my, sql, err);
	(void)my_exec(my, sql, &later);
	my->failure = failure;
	return rc;
}

int
my_touch_table(struct my *my, const char *table, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT 1 FROM ");
	my_name(&sql, table);
	jrn_buf_puts(&sql, " LIMIT 0");
	rc = my_exec_buf(my, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

int
my_query_text(struct my *my, const char *sql, const char *const *params,
    size_t count, struct jrn_buf *out, struct jrn_error *err)
{
	MYSQL_RES *result;
	MYSQL_ROW row;
	int rc = my_query(my, sql, params, count, &result, err);

	if (rc < 0)
		return rc;
	if (result == NULL || (row = mysql_fetch_row(result)) == NULL ||
	    row[0] == NULL) {
		rc = JRN_END;
	} else {
		jrn_buf_add(out, row[0], mysql_fetch_lengths(result)[0]);
		rc = jrn_buf_check(out, err);
	}
	mysql_free_result(result);
	return rc;
}

int
my_query_number(struct my *my, const char *sql, const char *const *params,
    size_t count, uint64_t *number, struct jrn_error *err)
{
	struct jrn_buf text = {0};
	int rc = my_query_text(my, sql, params, count, &text, err);

	if (rc == JRN_OK) {
		const char *digits = jrn_buf_text(&text);

		errno = 0;
		*number = strtoull(digits, NULL, 10);
		if (errno != 0 || text.len == 0 ||
		    strspn(digits, "0123456789") != text.len)
			rc = jrn_fail(err, JRN_EDATA,
			    "%s gave \"%s\" where a number was due",
			    my->db.label, digits);
	}
	jrn_buf_release(&text);
	return rc;
}

static int
lend_rows(struct my *my, MYSQL_RES *result, db_row_fn *take, void *context,
    struct jrn_error *err)
{
	const unsigned int count = mysql_num_fields(result);
	struct jrn_value *values = calloc(count, sizeof *values);
	int rc = values != NULL ? JRN_OK : jrn_fail_memory(err);
	MYSQL_ROW row;

	while (values != NULL && rc >= 0 &&
	    (row = mysql_fetch_row(result)) != NULL) {
		const unsigned long *lengths = mysql_fetch_lengths(result);

		for (unsigned int i = 0; i < count; i++)
			values[i] = (struct jrn_value){
			    .kind = row[i] != NULL ? JRN_TEXT : JRN_NULL,
			    .len = lengths[i],
			    .bytes = row[i]};
		rc = take(context, values, err);
	}
	free(values);
	if (rc < 0)
		return rc;
	return mysql_errno(my->conn) != 0 ? my_fail(my, err) : JRN_OK;
}

static void
abandon(const struct my *my, MYSQL_RES *result)
{
	for (int i = 0; i < ROWS_WORTH_READING; i++)
		if (mysql_fetch_row(result) == NULL)
			return;
	my_cancel(my);
}

int
my_stream(struct my *my, const char *sql, const char *const *params,
    size_t count, db_row_fn *take, void *context, struct jrn_error *err)
{
	struct jrn_error ignored;
	MYSQL_RES *result;
	int rc = send_bound(my, sql, params, count, err);

	if (rc < 0)
		return rc;
	if ((result = mysql_use_result(my->conn)) == NULL)
		return take_no_result(my, err);
	if ((rc = lend_rows(my, result, take, context, err)) < 0)
		abandon(my, result);
	mysql_free_result(result);
	if (rc == JRN_OK)
		return drop_other_results(my, err);
	(void)drop_other_results(my, &ignored);
	return rc;
}
