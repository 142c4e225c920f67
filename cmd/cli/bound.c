/* Where --from begins and --to ends.
 *
 * In a file, a second reader finds --to beforehand.  On a pipe, or when the
 * point has yet to come, the entries themselves tell.  A transaction's time is
 * in its SC, but its position only in its CM: for a position we read ahead to
 * the commits, many at a time, and come back. */
#include <inttypes.h>
#include <string.h>

#include "cli/bound.h"
#include "cli/message.h"
#include "cli/system.h"

enum { LOOK_AHEAD_ENTRIES = 100000, POLL_MS = 200 };

static void
end_at(struct bound *bound, uint64_t last)
{
	bound->kind = BOUND_SEQ;
	bound->last = last;
}

static int
take_checkpoint(struct bound *bound, struct jrn_error *err)
{
	const struct jrn_checkpoint *to = &bound->options->to_point.checkpoint;
	const struct jrn_checkpoint *start =
	    &jrn_reader_header(bound->reader)->start;

	if (to->journal_id == start->journal_id) {
		end_at(bound, to->seq);
	} else if (to->source_hash == start->source_hash) {
		bound->kind = BOUND_POS;
	} else {
		jrn_fail(err, JRN_EGAP,
		    "the checkpoint in --to is from another source");
		return jrn_hint(err, "Name the journal that it came from.");
	}
	return JRN_OK;
}

/* What can be said without reading. */
static int
take_point(struct bound *bound, struct jrn_error *err)
{
	const struct jrn_point *to = &bound->options->to_point;

	switch (to->kind) {
	case JRN_AT_FIRST:
		end_at(bound, bound->reached + (bound->whole ? 0 : 1));
		break;
	case JRN_AT_END:
		break;
	case JRN_AT_SEQ:
		if (bound->whole)
			bound->kind = BOUND_POS;
		else
			end_at(bound, to->checkpoint.seq);
		break;
	case JRN_AFTER_SEQ:
		bound->kind = bound->whole ? BOUND_POS : BOUND_CHANGE;
		break;
	case JRN_AT_TIME:
		bound->kind = bound->whole ? BOUND_POS : BOUND_TIME;
		break;
	case JRN_AFTER_POS:
	case JRN_AFTER_TXN:
		bound->kind = BOUND_POS;
		break;
	case JRN_AFTER_CHECKPOINT:
		return take_checkpoint(bound, err);
	}
	return JRN_OK;
}

static int
locate(const char *journal, const struct jrn_point *point,
    struct jrn_place *place, struct jrn_error *err)
{
	struct jrn_reader *reader = NULL;
	int rc = jrn_reader_open(&reader, journal, err);

	if (rc == JRN_OK)
		rc = jrn_reader_seek(reader, point, JRN_SEEK_ENTRY, place, err);
	jrn_reader_close(reader);
	return rc;
}

static bool
is_sequence(const struct jrn_point *point)
{
	return point->kind == JRN_AT_SEQ || point->kind == JRN_AFTER_SEQ;
}

static int
refuse_beyond(const struct bound *bound, uint64_t last, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "--to %s is beyond the last sequence, %" PRIu64, bound->options->to,
	    last);
	return jrn_hint(err, "Give an earlier point, or \"end\".");
}

static int
locate_to(struct bound *bound, struct jrn_error *err)
{
	const struct options *options = bound->options;
	struct jrn_point to = options->to_point;
	struct jrn_place place = {0};
	int rc;

	if (to.kind == JRN_AT_FIRST || (options->follow && is_sequence(&to)))
		return JRN_OK;
	/* The first commit that is left out. */
	if (to.kind == JRN_AT_TIME)
		to.checkpoint.time++;
	if (to.kind == JRN_AT_SEQ && bound->whole)
		to.kind = JRN_AFTER_SEQ;
	if ((rc = locate(options->model.journal, &to, &place, err)) < 0)
		return rc;
	if (to.kind == JRN_AT_SEQ && place.named_seq == 0)
		return refuse_beyond(bound, place.seq - 1, err);
	if (place.clamped)
		message_warn(
		    "--to \"%s\" is before the oldest entry kept", options->to);
	if (to.kind != JRN_AT_SEQ && !(place.ahead && options->follow))
		end_at(
		    bound, bound->whole ? place.checkpoint.seq : place.seq - 1);
	return JRN_OK;
}

static void
locate_present(struct bound *bound)
{
	const struct jrn_point end = {.kind = JRN_AT_END};
	struct jrn_place place = {0};
	struct jrn_error damage;

	/* Damage is told when the reading gets there, after all before it. */
	if (locate(bound->options->model.journal, &end, &place, &damage) < 0)
		return;
	bound->kind = BOUND_PRESENT;
	bound->last = place.seq - 1;
}

static int
seek_from(struct bound *bound, struct jrn_error *err)
{
	const struct options *options = bound->options;
	/* Reading ahead can only come back to a checkpoint. */
	const enum jrn_seek_goal goal = bound->kind == BOUND_POS || bound->whole
	    ? JRN_SEEK_CHECKPOINT
	    : JRN_SEEK_ENTRY;
	struct jrn_place *place = &bound->from;
	int rc;

	while ((rc = jrn_reader_seek(bound->reader, &options->from_point, goal,
		    place, err)) == JRN_OK &&
	    place->ahead && options->follow &&
	    !jrn_reader_is_pipe(bound->reader)) {
		clock_sleep_ms(POLL_MS);
		if (stop_requested())
			return stop_error(err);
	}
	/* The reader's own advice is for someone who keeps a target. */
	if (rc == JRN_EGAP && bound->in_files && !bound->whole)
		return jrn_hint(err,
		    "Give a point that the journal holds, which jrn-seek "
		    "lists, or restore the missing receivers from a copy.");
	if (rc < 0)
		return rc;
	if (place->clamped)
		message_warn("--from \"%s\" is before the oldest entry kept; "
			     "starting there, at sequence %" PRIu64,
		    options->from, place->seq);
	if (place->ahead)
		message_warn("the journal has not reached --from \"%s\" yet",
		    options->from);
	bound->reached =
	    goal == JRN_SEEK_ENTRY ? place->seq - 1 : place->checkpoint.seq;
	return JRN_OK;
}

static int
open_bound(struct bound *bound, const struct options *options,
    struct jrn_reader *reader, bool whole, struct jrn_error *err)
{
	const struct jrn_header *header = jrn_reader_header(reader);
	int rc = JRN_OK;

	*bound = (struct bound){.options = options,
	    .reader = reader,
	    .whole = whole,
	    .in_files =
		!options_read_stdin(options) && !jrn_reader_is_pipe(reader),
	    .last = UINT64_MAX,
	    .reached = jrn_reader_checkpoint(reader)->seq};
	if (header->kind == JRN_LOAD) {
		if (options->from == NULL && options->to == NULL)
			return JRN_OK;
		jrn_fail(err, JRN_EUSAGE, "a load has no sequences or commits");
		return jrn_hint(err, "Leave out --from and --to.");
	}
	if (options->to != NULL) {
		if ((rc = take_point(bound, err)) == JRN_OK && bound->in_files)
			rc = locate_to(bound, err);
	} else if (bound->in_files && !options->follow) {
		locate_present(bound);
	}
	return rc == JRN_OK && options->from != NULL ? seek_from(bound, err)
						     : rc;
}

int
bound_open(struct bound *bound, const struct options *options,
    struct jrn_reader *reader, struct jrn_error *err)
{
	return open_bound(bound, options, reader, false, err);
}

int
bound_open_whole(struct bound *bound, const struct options *options,
    struct jrn_reader *reader, struct jrn_error *err)
{
	return open_bound(bound, options, reader, true, err);
}

bool
entry_is_checkpoint(const struct jrn_entry *entry)
{
	return entry->type == JRN_HB ||
	    (entry->type == JRN_CM && !(entry->flags & JRN_MORE));
}

/* Of a commit or heartbeat: below 0 before the bound, 0 on it. */
static int
compare_to_bound(const struct bound *bound, const struct jrn_entry *entry)
{
	const struct jrn_point *to = &bound->options->to_point;
	const uint64_t seq = jrn_reader_checkpoint(bound->reader)->seq;

	if (is_sequence(to))
		return (seq > to->checkpoint.seq) - (seq < to->checkpoint.seq);
	if (to->kind == JRN_AT_TIME)
		return entry->txn->time > to->checkpoint.time ? 1 : -1;
	if (to->kind == JRN_AFTER_TXN)
		return strcmp(entry->txn->id, to->checkpoint.pos.text) == 0
		    ? 0
		    : -1;
	return jrn_pos_compare(&entry->txn->pos, &to->checkpoint.pos);
}

/* Moves `cleared` on, as far as can be seen without waiting for more. */
static int
look_ahead(struct bound *bound, struct jrn_error *err)
{
	struct jrn_reader *reader = bound->reader;
	struct jrn_entry entry;
	int rc = jrn_reader_mark(reader, err);

	bound->cleared = bound->reached;
	for (size_t count = 0; rc == JRN_OK; count++) {
		int order;

		if ((rc = jrn_reader_next(reader, &entry, err)) != JRN_OK ||
		    !entry_is_checkpoint(&entry))
			continue;
		order = compare_to_bound(bound, &entry);
		if (order <= 0)
			bound->cleared = jrn_reader_checkpoint(reader)->seq;
		if (order >= 0)
			end_at(bound, bound->cleared);
		if (order >= 0 || count >= LOOK_AHEAD_ENTRIES)
			break;
		rc = jrn_reader_wait(reader, 0, err);
	}
	/* A fault comes again when its turn does. */
	if (rc < 0 && bound->cleared == bound->reached)
		return rc;
	return jrn_reader_rewind(reader, err);
}

bool
bound_excludes(const struct bound *bound, const struct jrn_entry *entry)
{
	if (bound->kind == BOUND_TIME)
		return entry->txn->time >
		    bound->options->to_point.checkpoint.time;
	return entry->seq > bound->last;
}

static int
run_out(struct bound *bound, struct jrn_error *err)
{
	const struct options *options = bound->options;

	bound->ended = !options->follow || jrn_reader_ended(bound->reader);
	if (!bound->ended || !is_sequence(&options->to_point) ||
	    options->to_point.checkpoint.seq <= bound->reached)
		return JRN_END;
	return refuse_beyond(bound, bound->reached, err);
}

static int
read_entry(struct bound *bound, struct jrn_entry *entry, struct jrn_error *err)
{
	for (;;) {
		int rc;

		if (bound->kind == BOUND_POS &&
		    bound->reached >= bound->cleared &&
		    (rc = look_ahead(bound, err)) < 0)
			return rc;
		if (bound->kind == BOUND_SEQ && bound->reached >= bound->last) {
			bound->ended = true;
			return JRN_END;
		}
		if ((rc = jrn_reader_next(bound->reader, entry, err)) != JRN_OK)
			return rc == JRN_END ? run_out(bound, err) : rc;
		if (bound->kind != BOUND_POS || entry->seq <= bound->cleared)
			return JRN_OK;
		/* It was committed since we looked ahead. */
		if ((rc = jrn_reader_rewind(bound->reader, err)) < 0)
			return rc;
	}
}

int
bound_next(struct bound *bound, struct jrn_entry *entry, struct jrn_error *err)
{
	do {
		const int rc = read_entry(bound, entry, err);

		if (rc != JRN_OK)
			return rc;
		if (bound_excludes(bound, entry)) {
			bound->ended = true;
			return JRN_END;
		}
		if (entry->seq != 0)
			bound->reached = entry->last_seq;
		if (bound->kind == BOUND_CHANGE &&
		    bound->reached >= bound->options->to_point.checkpoint.seq)
			end_at(bound, bound->reached);
	} while (
	    !bound->whole && entry->seq != 0 && entry->seq < bound->from.seq);
	return JRN_OK;
}
