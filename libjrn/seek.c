/* Resolves a point to a sequence, and moves there.
 *
 * Files and pipes share one method: get close, read on while marking each
 * checkpoint until the point is met, then come back to the sequence.  Only in
 * files does getting close skip anything. */
#include "folder.h"
#include "reader.h"

struct seek {
	struct jrn_reader *reader;
	const struct jrn_state *state; /* the reader's */
	const struct jrn_point *point;
	struct jrn_place *place;
	struct jrn_entry entry; /* the last one read */
	struct jrn_pos begun;   /* of the last SC that scan() passed */
	struct jrn_error *err;
};

static const char *
name_of(const struct seek *s)
{
	return s->reader->path.data;
}

static int
approach(struct seek *s, const struct jrn_point *point)
{
	int rc;

	if (!jrn_reader_is_pipe(s->reader) &&
	    (rc = jrn_reader_locate(s->reader, point, s->err)) < 0)
		return rc;
	return jrn_reader_mark(s->reader, s->err);
}

static int
approach_seq(struct seek *s, uint64_t seq)
{
	const struct jrn_point point = {
	    .kind = JRN_AT_SEQ, .checkpoint.seq = seq};

	return approach(s, &point);
}

static int
advance(struct seek *s)
{
	return jrn_reader_next(s->reader, &s->entry, s->err);
}

/* Reads up to the first entry that `is_met` accepts; JRN_END without one. */
static int
scan(struct seek *s, bool (*is_met)(const struct seek *))
{
	int rc;

	while ((rc = advance(s)) == JRN_OK && !is_met(s)) {
		if (s->entry.type == JRN_SC)
			s->begun = s->entry.txn->pos;
		if (s->state->phase == JRN_AT_REST &&
		    (rc = jrn_reader_mark(s->reader, s->err)) < 0)
			break;
	}
	return rc;
}

/* Does not wait for a pipe, unless for the HB that may end a run.  What is
 * wrong beyond the point is left for the caller's next read to meet. */
static int
pass_heartbeats(struct seek *s)
{
	int rc = JRN_OK;

	while (rc == JRN_OK && s->state->phase != JRN_IN_TXN) {
		rc = jrn_reader_prepare(s->reader,
		    s->state->phase == JRN_IN_RUN ? JRN_NO_DEADLINE
						  : JRN_NO_WAIT,
		    s->err);
		if (rc == JRN_EIO || rc == JRN_ENOMEM || rc == JRN_EINTR)
			return rc;
		if (rc != JRN_OK || s->reader->entries.next[0] != JRN_HB)
			return JRN_OK;
		rc = advance(s);
	}
	return rc;
}

static int
hint_reload(struct seek *s)
{
	return jrn_hint(s->err, "%s",
	    jrn_reader_is_pipe(s->reader)
		? "Read the journal's folder instead, or a stream that begins "
		  "earlier; see jrn-recovery(7)."
		: "Restore the older receivers from a copy, or load the target "
		  "again with jrn-load; see jrn-recovery(7).");
}

static int
fail_pruned(struct seek *s, uint64_t seq)
{
	jrn_fail(s->err, JRN_EGAP,
	    "\"%s\" has a gap: sequence %" PRIu64
	    " %s, and the oldest entry there is %" PRIu64,
	    name_of(s), seq,
	    s->reader->is_folder ? "was pruned" : "lies before its start",
	    s->state->tally.seq + 1);
	return hint_reload(s);
}

/* Makes `seq`, which was met or is the end, the next sequence to be read. */
static int
go_to(struct seek *s, uint64_t seq)
{
	const struct jrn_mark *mark = &s->reader->mark;
	int rc = JRN_OK;

	if (s->state->tally.seq >= seq)
		rc = mark->state.tally.seq < seq
		    ? jrn_reader_rewind(s->reader, s->err)
		    : approach_seq(s, seq);
	if (rc == JRN_OK && s->state->tally.seq >= seq)
		return fail_pruned(s, seq);
	while (rc == JRN_OK && s->state->tally.seq + 1 < seq)
		rc = advance(s);
	if (rc == JRN_END)
		return jrn_source_fail_short(
		    &s->reader->source, s->reader->next_frame, s->err);
	return rc < 0 ? rc : pass_heartbeats(s);
}

static bool
never(const struct seek *s)
{
	(void)s;
	return false;
}

/* Passes on the result of a scan, giving the end as the place if it met that.
 */
static int
or_the_end(struct seek *s, int rc)
{
	s->place->seq =
	    rc == JRN_END ? s->state->tally.seq + 1 : s->state->begin_seq;
	return rc;
}

static int
find_first(struct seek *s)
{
	const int rc = approach_seq(s, 0);

	s->place->seq = s->reader->oldest_seq + 1;
	return rc;
}

static int
find_end(struct seek *s)
{
	const int rc = approach_seq(s, UINT64_MAX);

	return rc < 0 ? rc : or_the_end(s, scan(s, never));
}

static bool
holds_seq(const struct seek *s)
{
	return s->entry.last_seq >= s->point->checkpoint.seq;
}

static int
fail_beyond(struct seek *s, uint64_t seq)
{
	jrn_fail(s->err, JRN_EUSAGE,
	    "sequence %" PRIu64 " is beyond the end of \"%s\", whose last is "
	    "%" PRIu64,
	    seq, name_of(s), s->state->tally.seq);
	return jrn_hint(s->err, "jrn-seek lists the sequences that it holds.");
}

static int
check_receiver(struct seek *s)
{
	const uint32_t number = s->reader->source.number;

	if (s->point->receiver == 0 || s->point->receiver == number)
		return JRN_OK;
	jrn_fail(s->err, JRN_EUSAGE,
	    "sequence %" PRIu64 " of \"%s\" is not in " JRN_RECEIVER_NAME,
	    s->point->checkpoint.seq, name_of(s), s->point->receiver);
	if (number == 0)
		return jrn_hint(s->err, "A stream has no receivers.");
	return jrn_hint(s->err, "It is in " JRN_RECEIVER_NAME ".", number);
}

static int
find_seq(struct seek *s)
{
	const uint64_t seq = s->point->checkpoint.seq;
	const bool after = s->point->kind == JRN_AFTER_SEQ;
	struct jrn_place *place = s->place;
	int rc;

	if (seq == 0 && !after) {
		jrn_fail(s->err, JRN_EUSAGE, "there is no sequence 0");
		return jrn_hint(s->err, "For the oldest entry, say \"first\".");
	}
	if ((rc = approach_seq(s, seq)) < 0)
		return rc;
	if (after && s->state->tally.seq == seq) {
		place->seq = seq + 1;
		place->named_seq = seq;
		place->named_type = JRN_CM;
		return JRN_OK;
	}
	if (s->state->tally.seq >= seq)
		return fail_pruned(s, seq);
	if ((rc = or_the_end(s, scan(s, holds_seq))) < 0)
		return rc;
	if (rc == JRN_END && (after || seq != place->seq))
		return fail_beyond(s, seq);
	if (rc == JRN_OK) {
		place->seq = after ? s->entry.last_seq + 1 : s->entry.seq;
		place->named_seq = s->entry.seq;
		place->named_type = s->entry.type;
	}
	return check_receiver(s);
}

static bool
commits_in_time(const struct seek *s)
{
	return s->entry.type == JRN_CM &&
	    s->entry.txn->time >= s->point->checkpoint.time;
}

static int
find_time(struct seek *s)
{
	const int64_t time = s->point->checkpoint.time;
	int64_t found;
	int rc;

	if ((rc = approach(s, s->point)) < 0 ||
	    (rc = or_the_end(s, scan(s, commits_in_time))) < 0)
		return rc;
	s->place->ahead = rc == JRN_END && time > s->state->checkpoint.time;
	found = rc == JRN_END ? s->reader->head.header.start.time
			      : s->entry.txn->time;
	s->place->clamped =
	    s->place->seq == s->reader->oldest_seq + 1 && time < found;
	return JRN_OK;
}

static bool
commits_after_pos(const struct seek *s)
{
	return s->entry.type == JRN_CM &&
	    jrn_pos_compare(&s->entry.txn->pos, &s->point->checkpoint.pos) > 0;
}

/* In a binlog a transaction's events lie together, from its SC's position on.
 */
static int
refuse_inside(const struct seek *s)
{
	const struct jrn_pos *pos = &s->point->checkpoint.pos;
	const char *end = s->entry.txn->pos.text;

	if (s->point->kind != JRN_AFTER_POS ||
	    strcmp(s->reader->head.header.engine, "mysql") != 0 ||
	    s->begun.high != pos->high || s->begun.low >= pos->low)
		return JRN_OK;
	jrn_fail(s->err, JRN_EUSAGE,
	    "position %s is inside a transaction, which runs from %s to %s",
	    pos->text, s->begun.text, end);
	return jrn_hint(s->err,
	    "Give %s to take that transaction, or %s to leave it out.",
	    s->begun.text, end);
}

static int
find_pos(struct seek *s)
{
	const struct jrn_point point = {
	    .kind = JRN_AFTER_POS, .checkpoint = s->point->checkpoint};
	const struct jrn_pos *pos = &point.checkpoint.pos;
	int rc;

	if ((rc = approach(s, &point)) < 0)
		return rc;
	if (jrn_tally_passed(&s->state->tally, pos)) {
		jrn_fail(s->err, JRN_EGAP,
		    "\"%s\" has a gap: the changes after position %s are "
		    "needed, and it begins at position %s",
		    name_of(s), pos->text, s->state->checkpoint.pos.text);
		return hint_reload(s);
	}
	if ((rc = scan(s, commits_after_pos)) == JRN_OK && refuse_inside(s) < 0)
		return s->err->code;
	rc = or_the_end(s, rc);
	s->place->ahead = rc == JRN_END &&
	    jrn_pos_compare(&s->state->checkpoint.pos, pos) < 0;
	return rc;
}

static bool
commits_txn(const struct seek *s)
{
	return s->entry.type == JRN_CM &&
	    strcmp(s->entry.txn->id, s->point->checkpoint.pos.text) == 0;
}

/* Ids have no order, so this alone reads the journal from its start. */
static int
find_txn(struct seek *s)
{
	int rc;

	if ((rc = approach_seq(s, 0)) < 0 || (rc = scan(s, commits_txn)) < 0)
		return rc;
	s->place->seq = s->state->tally.seq + 1;
	if (rc == JRN_OK)
		return JRN_OK;
	jrn_fail(s->err, JRN_EUSAGE, "transaction %s is not in \"%s\"",
	    s->point->checkpoint.pos.text, name_of(s));
	return jrn_hint(s->err,
	    "It was pruned, is not captured yet, or changed no journalled "
	    "table. Give a position or a time instead.");
}

/* JRN_END if the checkpoint is not on this journal's history.  The mark stays
 * before its position, in case a pipe must then be searched by that. */
static int
find_own_checkpoint(struct seek *s)
{
	const struct jrn_checkpoint *wanted = &s->point->checkpoint;
	const struct jrn_state *state = s->state;
	int rc = approach_seq(s, wanted->seq + 1);

	if (rc == JRN_OK && state->tally.seq > wanted->seq)
		return fail_pruned(s, wanted->seq + 1);
	while (rc == JRN_OK && state->tally.seq < wanted->seq)
		if ((rc = advance(s)) == JRN_OK &&
		    state->phase == JRN_AT_REST &&
		    !jrn_tally_passed(&state->tally, &wanted->pos))
			rc = jrn_reader_mark(s->reader, s->err);
	if (rc == JRN_OK && state->phase == JRN_IN_RUN)
		rc = pass_heartbeats(s);
	s->place->seq = wanted->seq + 1;
	if (rc < 0 ||
	    (state->phase == JRN_AT_REST && state->tally.seq == wanted->seq &&
		state->hash == wanted->hash))
		return rc;
	rc = jrn_reader_rewind(s->reader, s->err);
	return rc < 0 ? rc : JRN_END;
}

static int
fail_restored(struct seek *s)
{
	const struct jrn_checkpoint *wanted = &s->point->checkpoint;

	jrn_fail(s->err, JRN_EGAP,
	    "journal \"%s\" was restored from an older backup, or is an older "
	    "copy: it ends at sequence %" PRIu64 ", position %s, and the "
	    "checkpoint is at sequence %" PRIu64 ", position %s",
	    name_of(s), s->state->tally.seq, s->state->checkpoint.pos.text,
	    wanted->seq, wanted->pos.text);
	return jrn_hint(s->err,
	    "Bring the journal up to date, or start a new one with %s "
	    "--from CHECKPOINT; see jrn-recovery(7).",
	    strcmp(s->reader->head.header.method, "trigger") == 0
		? "jrn-trigger-pull"
		: "jrn-capture");
}

static int
find_checkpoint(struct seek *s)
{
	const struct jrn_checkpoint *wanted = &s->point->checkpoint;
	const struct jrn_checkpoint *start = &s->reader->head.header.start;
	const bool is_own = wanted->journal_id == start->journal_id;
	int rc;

	if (is_own && (rc = find_own_checkpoint(s)) != JRN_END)
		return rc;
	if (wanted->source_hash != start->source_hash ||
	    wanted->journal_id == 0) {
		jrn_fail(s->err, JRN_EGAP,
		    "the checkpoint is from another journal than \"%s\", and "
		    "%s",
		    name_of(s),
		    wanted->journal_id == 0 ? "from a load that had no journal"
					    : "from another source");
		return jrn_hint(s->err,
		    "Name the journal that it came from, or load the target "
		    "again from this one's source; see jrn-recovery(7).");
	}
	rc = find_pos(s);
	return rc >= 0 && is_own && s->place->ahead ? fail_restored(s) : rc;
}

static int
find(struct seek *s)
{
	switch (s->point->kind) {
	case JRN_AT_FIRST:
		return find_first(s);
	case JRN_AT_END:
		return find_end(s);
	case JRN_AT_SEQ:
	case JRN_AFTER_SEQ:
		return find_seq(s);
	case JRN_AT_TIME:
		return find_time(s);
	case JRN_AFTER_POS:
		return find_pos(s);
	case JRN_AFTER_TXN:
		return find_txn(s);
	case JRN_AFTER_CHECKPOINT:
		return find_checkpoint(s);
	}
	return jrn_fail(s->err, JRN_EUSAGE, "a point is of no known kind");
}

int
jrn_reader_seek(struct jrn_reader *reader, const struct jrn_point *point,
    enum jrn_seek_goal goal, struct jrn_place *place, struct jrn_error *err)
{
	struct seek s = {.reader = reader,
	    .state = &reader->decoder.state,
	    .point = point,
	    .place = place,
	    .err = err};
	int rc;

	*place = (struct jrn_place){0};
	if (reader->decoder.kind == JRN_LOAD && point->kind != JRN_AT_FIRST) {
		jrn_fail(err, JRN_EUSAGE,
		    "cannot find a point in \"%s\": a load has no sequences",
		    reader->path.data);
		return jrn_hint(err, "Leave out --from and --to.");
	}
	if ((rc = find(&s)) >= 0 && (rc = go_to(&s, place->seq)) == JRN_OK) {
		place->checkpoint = s.state->checkpoint;
		place->mid_txn = s.state->phase == JRN_IN_TXN;
		if (goal == JRN_SEEK_CHECKPOINT)
			rc = go_to(&s, place->checkpoint.seq + 1);
	}
	jrn_reader_unmark(reader);
	return rc;
}
