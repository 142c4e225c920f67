/* Batches of statements.  The server stops a batch at its first error, but not
 * at a wrong count, so COMMIT is never part of one that has writes. */
#include <stdlib.h>

#include "db/mysql/target.h"
#include "db/row_set.h"

#define BATCH_BYTES ((size_t)128 << 10)

int
my_queue_open(struct my *my, struct jrn_error *err)
{
	struct my_queue *q = calloc(1, sizeof *q);

	my->queue = q;
	if (q == NULL)
		return jrn_fail_memory(err);
	q->gathering = &q->batches[0];
	q->sent = &q->batches[1];
	my_bulk_open(my->conn, &q->bulk);
	return JRN_OK;
}

void
my_queue_close(struct my_queue *queue)
{
	if (queue == NULL)
		return;
	jrn_buf_release(&queue->sql);
	jrn_buf_release(&queue->statement);
	jrn_buf_release(&queue->bulk.sql);
	jrn_buf_release(&queue->bulk.lines);
	free(queue);
}

static void
forget_gathered(struct my_queue *q)
{
	jrn_buf_reset(&q->sql);
	q->gathering->count = 0;
	q->open_insert = NULL;
}

int
my_queue_fail(struct my *my, uint64_t tag, const struct jrn_error *err)
{
	forget_gathered(my->queue);
	my->queue->bulk.rows = 0;
	my->queue->failed = my->queue->in_transaction;
	my->db.failed_tag = tag;
	return err->code;
}

static int
check_count(
    struct my *my, const struct my_pending *pending, struct jrn_error *err)
{
	const uint64_t rows = mysql_affected_rows(my->conn);

	if (pending->expect == MY_EXPECT_NOTHING)
		return JRN_OK;
	/* Of an INSERT that gathered several rows, the last write added one. */
	my->queue->last_rows =
	    pending->op == WRITE_INSERT && pending->rows > 1 ? 1 : rows;
	if (pending->expect == MY_EXPECT_ANY || rows == pending->rows)
		return JRN_OK;
	if (pending->expect == MY_EXPECT_SET)
		return row_set_count_error(rows, pending->rows, err);
	return pending->expect == MY_EXPECT_OWN
	    ? write_state_error(&my->db, err)
	    : write_count_error(pending->op, rows, err);
}

/* Reads every result of the batch that was sent, and keeps the first failure.
 */
static int
collect(struct my *my, struct jrn_error *err)
{
	struct my_batch *sent = my->queue->sent;
	const struct my_pending *culprit = NULL;

	for (size_t i = 0; i < sent->count; i++) {
		const bool ran = i == 0 ? mysql_read_query_result(my->conn) == 0
					: mysql_next_result(my->conn) == 0;

		if (culprit == NULL &&
		    (ran ? check_count(my, &sent->pending[i], err)
			 : my_fail(my, err)) < 0)
			culprit = &sent->pending[i];
		if (!ran)
			break;
	}
	sent->count = 0;
	return culprit != NULL ? my_queue_fail(my, culprit->tag, err) : JRN_OK;
}

static int
send_gathered(struct my *my, struct jrn_error *err)
{
	struct my_queue *q = my->queue;
	struct my_batch *batch = q->gathering;
	int rc = collect(my, err);

	if (rc < 0 || batch->count == 0)
		return rc;
	if ((rc = jrn_buf_check(&q->sql, err)) == JRN_OK &&
	    mysql_send_query(my->conn, q->sql.data, q->sql.len) != 0)
		rc = my_fail(my, err);
	if (rc < 0)
		return my_queue_fail(my, batch->pending[0].tag, err);
	q->gathering = q->sent;
	q->sent = batch;
	forget_gathered(q);
	return JRN_OK;
}

int
my_settle(struct my *my, struct jrn_error *err)
{
	if (send_gathered(my, err) < 0 || collect(my, err) < 0)
		return err->code;
	return my_bulk_end(my, err);
}

void
my_queue_abandon(struct my *my)
{
	const uint64_t failed_tag = my->db.failed_tag;
	struct jrn_error ignored;

	forget_gathered(my->queue);
	my->queue->bulk.rows = 0;
	(void)collect(my, &ignored);
	my->db.failed_tag = failed_tag;
}

int
my_refuse(struct my *my, uint64_t tag, struct jrn_error *err)
{
	const struct jrn_error own = *err;

	if (my_settle(my, err) < 0)
		return err->code;
	*err = own;
	return my_queue_fail(my, tag, err);
}

/* The server would hang up on it, which looks like a passing fault. */
static int
check_size(const struct my *my, struct jrn_error *err)
{
	const struct my_queue *q = my->queue;

	if (jrn_buf_check(&q->statement, err) < 0)
		return err->code;
	if (q->statement.len <= q->largest_statement)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "the row takes %zu bytes as SQL, which is more than the target's "
	    "max_allowed_packet",
	    q->statement.len);
	return jrn_hint(err, "Raise max_allowed_packet on the target.");
}

static bool
has_room(const struct my_queue *q)
{
	const size_t len = q->sql.len + 1 + q->statement.len;

	return q->gathering->count < MY_BATCH_STATEMENTS &&
	    len <= BATCH_BYTES && len <= q->largest_statement;
}

int
my_queue_add(struct my *my, struct my_pending pending, const char *insert,
    size_t row_at, struct jrn_error *err)
{
	struct my_queue *q = my->queue;
	const struct jrn_buf *statement = &q->statement;

	if (check_size(my, err) < 0)
		return my_refuse(my, pending.tag, err);
	if ((q->bulk.rows > 0 && my_settle(my, err) < 0) ||
	    (q->gathering->count > 0 && !has_room(q) &&
		send_gathered(my, err) < 0))
		return err->code;
	if (insert != NULL && insert == q->open_insert) {
		jrn_buf_putc(&q->sql, ',');
		jrn_buf_add(
		    &q->sql, statement->data + row_at, statement->len - row_at);
		q->gathering->pending[q->gathering->count - 1].rows++;
		return JRN_OK;
	}
	if (q->gathering->count > 0)
		jrn_buf_putc(&q->sql, ';');
	jrn_buf_add(&q->sql, statement->data, statement->len);
	q->gathering->pending[q->gathering->count++] = pending;
	q->open_insert = insert;
	return JRN_OK;
}

int
my_queue_sql(struct my *my, const char *sql, struct jrn_error *err)
{
	jrn_buf_reset(&my->queue->statement);
	jrn_buf_puts(&my->queue->statement, sql);
	return my_queue_add(
	    my, (struct my_pending){.expect = MY_EXPECT_NOTHING}, NULL, 0, err);
}
