/* A transaction waits in a temporary file, as blocks of rows.  Each block, and
 * each row, follows its size. */
#include <string.h>

#include "cli/system.h"
#include "db/postgres/backlog_pieces.h"

enum { BLOCK_SIZE = 1 << 18 };

static int
ask_for_whole(
    struct pg_pieces *pieces, const char *cause, struct jrn_error *err)
{
	pieces->needs_whole = true;
	return cause != NULL ? jrn_fail(err, JRN_EDATA, "%s", cause)
			     : err->code;
}

static struct pg_open_txn *
find_open(struct pg_pieces *pieces, uint32_t xid)
{
	for (size_t i = 0; i < PG_PIECES_MOST; i++)
		if (pieces->open[i].xid == xid)
			return &pieces->open[i];
	return NULL;
}

static void
forget(struct pg_open_txn *txn)
{
	spool_close(&txn->spool);
	txn->xid = 0;
}

static int
start_piece(struct pg_pieces *pieces, uint32_t xid, struct jrn_error *err)
{
	if ((pieces->current = find_open(pieces, xid)) != NULL)
		return JRN_OK;
	if ((pieces->current = find_open(pieces, 0)) == NULL)
		return ask_for_whole(
		    pieces, "too many large transactions overlap", err);
	pieces->current->xid = xid;
	return spool_open(&pieces->current->spool, err) < 0
	    ? ask_for_whole(pieces, NULL, err)
	    : JRN_OK;
}

static int
write_block(struct pg_pieces *pieces, struct jrn_error *err)
{
	struct jrn_buf *block = &pieces->block;
	const size_t size = block->len - sizeof size;

	if (block->len == 0)
		return jrn_buf_check(block, err);
	memcpy(block->data, &size, sizeof size);
	if (spool_write(&pieces->current->spool, block, err) < 0)
		return ask_for_whole(pieces, NULL, err);
	jrn_buf_reset(block);
	return JRN_OK;
}

static int
keep_row(struct pg_pieces *pieces, const char *row, size_t len,
    struct jrn_error *err)
{
	struct jrn_buf *block = &pieces->block;

	/* Room for the block's size. */
	if (block->len == 0)
		jrn_buf_add(block, &len, sizeof len);
	jrn_buf_add(block, &len, sizeof len);
	jrn_buf_add(block, row, len);
	return block->len < BLOCK_SIZE ? jrn_buf_check(block, err)
				       : write_block(pieces, err);
}

static int
read_block(const struct spool *spool, uint64_t *at, struct jrn_buf *block,
    struct jrn_error *err)
{
	size_t size;

	jrn_buf_reset(block);
	if (spool_read(spool, *at, sizeof size, block, err) < 0)
		return err->code;
	memcpy(&size, block->data, sizeof size);
	*at += sizeof size + size;
	jrn_buf_reset(block);
	return spool_read(spool, *at - size, size, block, err);
}

static int
give_block(struct pg_pieces *pieces, struct jrn_error *err)
{
	const struct pg_taker *taker = &pieces->taker;
	const struct jrn_buf *block = &pieces->block;
	size_t len;

	for (size_t at = 0; at < block->len; at += len) {
		memcpy(&len, block->data + at, sizeof len);
		at += sizeof len;
		if (pgoutput_decode_copied(
			taker->message, block->data + at, len, true, err) < 0 ||
		    taker->take(taker->context, err) < 0)
			return err->code;
	}
	return stop_requested() ? stop_error(err) : JRN_OK;
}

/* The message is the transaction's commit, which is also all that its begin
 * would have said. */
static int
give_whole(
    struct pg_pieces *pieces, const struct spool *spool, struct jrn_error *err)
{
	const struct pg_taker *taker = &pieces->taker;
	struct pgoutput_message *m = taker->message;
	const uint64_t size = spool_offset(spool), commit_end = m->lsn;
	const int64_t time = m->time;

	m->kind = PGOUTPUT_BEGIN;
	m->lsn = m->commit_start;
	if (taker->take(taker->context, err) < 0)
		return err->code;
	for (uint64_t at = 0; at < size;)
		if (read_block(spool, &at, &pieces->block, err) < 0 ||
		    give_block(pieces, err) < 0)
			return err->code;
	jrn_buf_reset(&pieces->block);
	m->kind = PGOUTPUT_COMMIT;
	m->lsn = commit_end;
	m->time = time;
	return taker->take(taker->context, err);
}

/* The server does not report the rollback of every subtransaction that it sent
 * in pieces: not of one that it had spilled first.  So none is trusted. */
static int
refuse_subtransaction(struct pg_pieces *pieces, struct jrn_error *err)
{
	return ask_for_whole(pieces, "a large transaction has savepoints", err);
}

static int
take_in_piece(struct pg_pieces *pieces, const char *row, size_t len,
    struct jrn_error *err)
{
	const struct pgoutput_message *m = pieces->taker.message;

	if (m->kind == PGOUTPUT_PIECE_STOP) {
		const int rc = write_block(pieces, err);

		pieces->current = NULL;
		return rc;
	}
	if (m->kind == PGOUTPUT_OTHER)
		return JRN_OK;
	return m->xid == pieces->current->xid
	    ? keep_row(pieces, row, len, err)
	    : refuse_subtransaction(pieces, err);
}

static int
end_transaction(struct pg_pieces *pieces, struct jrn_error *err)
{
	const struct pgoutput_message *m = pieces->taker.message;
	struct pg_open_txn *txn = find_open(pieces, m->xid);
	int rc = JRN_OK;

	if (txn == NULL)
		return refuse_subtransaction(pieces, err);
	if (m->kind == PGOUTPUT_PIECES_COMMIT)
		rc = give_whole(pieces, &txn->spool, err);
	forget(txn);
	return rc;
}

int
pg_pieces_take(struct pg_pieces *pieces, const char *row, size_t len,
    struct jrn_error *err)
{
	const struct pg_taker *taker = &pieces->taker;
	struct pgoutput_message *m = taker->message;
	const bool in_piece = pieces->current != NULL;

	if (pgoutput_decode_copied(m, row, len, in_piece, err) < 0)
		return err->code;
	if (in_piece)
		return take_in_piece(pieces, row, len, err);
	if (m->kind == PGOUTPUT_PIECE_START)
		return start_piece(pieces, m->xid, err);
	if (m->kind == PGOUTPUT_PIECES_COMMIT ||
	    m->kind == PGOUTPUT_PIECES_ABORT)
		return end_transaction(pieces, err);
	return taker->take(taker->context, err);
}

void
pg_pieces_release(struct pg_pieces *pieces)
{
	for (size_t i = 0; i < PG_PIECES_MOST; i++)
		forget(&pieces->open[i]);
	jrn_buf_release(&pieces->block);
}
