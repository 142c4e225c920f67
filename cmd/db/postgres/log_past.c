/* A server that is restored with its slot, or a standby that is promoted with
 * one, writes other records at positions that the journal has passed.  Its slot
 * is then from before the two logs parted, so what lies between the slot and
 * the journal's end is read again: its last change must be the journal's. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/log_past.h"
#include "db/postgres/sender.h"

enum { ASK_AFTER_MS = 200 };

struct rereading {
	struct pg_sender sender;
	uint64_t end;
	bool in_txn;
	struct pg_landmark begun;
	struct pg_landmark last;
	const char
	    *wanted; /* the prefix of a logical message, until it comes */
};

/* As distances from txn, which are alike in most commits and so compress. */
void
pg_landmark_put(const struct pg_landmark *landmark, char text[PG_RESUME_TEXT],
    struct jrn_txn *txn)
{
	txn->resume = text;
	txn->resume_len = (size_t)snprintf(text, PG_RESUME_TEXT,
	    "%" PRIu64 " %" PRIu64, txn->pos.low - landmark->lsn,
	    (uint64_t)txn->time - (uint64_t)landmark->time);
}

/* False if the journal ends where its slot began, and so has none. */
static bool
take_landmark(const struct jrn_header *journal, struct pg_landmark *landmark)
{
	char text[PG_RESUME_TEXT] = {0}, *rest;

	*landmark = (struct pg_landmark){0};
	if (journal->resume_len == 0 || journal->resume_len >= sizeof text)
		return false;
	memcpy(text, journal->resume, journal->resume_len);
	landmark->lsn = journal->start.pos.low - strtoull(text, &rest, 10);
	landmark->time =
	    (int64_t)((uint64_t)journal->start.time - strtoull(rest, NULL, 10));
	return true;
}

/* JRN_END at the journal's end. */
static int
take_message(struct rereading *r)
{
	const struct pgoutput_message *m = &r->sender.message;

	if ((m->kind == PGOUTPUT_BEGIN ||
		(m->kind == PGOUTPUT_KEEPALIVE && !r->in_txn)) &&
	    m->lsn >= r->end)
		return JRN_END;
	if (m->kind == PGOUTPUT_BEGIN)
		r->begun = (struct pg_landmark){m->lsn, m->time};
	if (m->kind == PGOUTPUT_BEGIN || m->kind == PGOUTPUT_COMMIT)
		r->in_txn = m->kind == PGOUTPUT_BEGIN;
	if (pgoutput_is_change(m))
		r->last = r->begun;
	if (m->kind == PGOUTPUT_STRAY && r->wanted != NULL &&
	    strcmp(m->name, r->wanted) == 0)
		r->wanted = NULL;
	return JRN_OK;
}

static int
read_one(struct rereading *r, struct jrn_error *err)
{
	struct pg_sender *sender = &r->sender;
	int rc = pg_sender_next(sender, err);

	if (rc == JRN_OK)
		return pg_sender_keep_alive(sender, err) < 0 ? err->code
							     : take_message(r);
	if (rc == JRN_END)
		rc = pg_sender_wait(sender, ASK_AFTER_MS, err);
	return rc == JRN_END ? pg_sender_tell(sender, true, err) : rc;
}

/* It is too large for the stack.  The caller frees it. */
static struct rereading *
reread(const struct pg_capture *capture, uint64_t from, uint64_t end,
    const char *wanted, struct jrn_error *err)
{
	struct rereading *r = calloc(1, sizeof *r);
	int rc;

	if (r == NULL) {
		jrn_fail_memory(err);
		return NULL;
	}
	r->end = end;
	r->wanted = wanted;
	rc = pg_sender_start(&r->sender, capture, from, err);
	while (rc == JRN_OK)
		rc = read_one(r, err);
	pg_sender_stop(&r->sender);
	if (rc >= 0)
		return r;
	free(r);
	return NULL;
}

int
pg_past_find_message(const struct pg_capture *capture, uint64_t from,
    uint64_t end, const char *prefix, struct jrn_error *err)
{
	struct pg_capture listening = *capture;
	struct rereading *r;
	bool found;

	listening.wants_messages = true;
	if ((r = reread(&listening, from, end, prefix, err)) == NULL)
		return err->code;
	found = r->wanted == NULL;
	free(r);
	return found ? JRN_OK : JRN_END;
}

int
pg_past_check(const struct pg_capture *capture,
    const struct jrn_header *journal, const struct pg_slot *slot,
    struct pg_landmark *landmark, struct jrn_error *err)
{
	const struct jrn_pos *end = &journal->start.pos;
	struct pg_landmark expected = {0}, found;
	struct rereading *r;

	if (!take_landmark(journal, landmark) || slot->confirmed >= end->low)
		return JRN_OK;
	if (landmark->lsn >= slot->confirmed)
		expected = *landmark;
	if ((r = reread(capture,
		 expected.lsn != 0 ? expected.lsn : slot->confirmed, end->low,
		 NULL, err)) == NULL)
		return err->code;
	found = r->last;
	free(r);
	if (found.lsn == expected.lsn && found.time == expected.time)
		return JRN_OK;
	jrn_fail(err, JRN_EGAP,
	    "%s: the changes from %s to %s are not those that the journal has, "
	    "as after a failover, or in a server that was restored from a "
	    "backup",
	    capture->pg->label, pg_lsn_pos(slot->confirmed).text, end->text);
	return pg_hint_refresh(capture, err);
}
