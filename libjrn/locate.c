/* Jumps close to a point: bisects the receivers by their header frames, then
 * walks the frame headers of one.  Only frames that change the catalog, and the
 * one landed in, are inflated.
 *
 * It never goes past the point, nor past a header that is damaged: reading on
 * from where it lands decides the exact place, and names any damage. */
#include "folder.h"
#include "reader.h"

static bool
lies_after(const struct jrn_point *point, const struct jrn_tally *tally)
{
	if (point->kind == JRN_AT_TIME)
		return tally->time < point->checkpoint.time;
	if (point->kind == JRN_AFTER_POS)
		return !jrn_tally_passed(tally, &point->checkpoint.pos);
	return tally->seq < point->checkpoint.seq;
}

/* Reads a receiver's header; with `enter`, also moves the reader there. */
static int
visit(struct jrn_reader *r, uint32_t number, bool enter,
    struct jrn_tally *start, struct jrn_error *err)
{
	struct jrn_source source;
	struct jrn_head head = {0};
	int rc = jrn_reader_peek(r, number, &source, &head, err);

	*start = head.state.tally;
	if (rc == JRN_OK && enter) {
		jrn_reader_swap(r, &source);
		rc = jrn_reader_enter(r, &head, err);
	}
	jrn_source_release(&source);
	jrn_buf_release(&head.bytes);
	return rc;
}

/* Tries the newest first, where most points lie.  JRN_END if one is gone. */
static int
bisect(struct jrn_reader *r, const struct jrn_listing *listing,
    const struct jrn_point *point, struct jrn_error *err)
{
	size_t low = 0;
	size_t high = listing->count - 1;
	struct jrn_tally start;
	int rc;

	for (size_t i = high; low < high; i = high - (high - low) / 2) {
		rc = visit(r, listing->numbers[i], false, &start, err);
		if (rc != JRN_OK)
			return rc;
		if (lies_after(point, &start))
			low = i;
		else
			high = i - 1;
	}
	rc = visit(r, listing->numbers[low], true, &start, err);
	if (rc == JRN_OK && low == 0)
		r->oldest_seq = start.seq;
	return rc;
}

static int
enter_folder(
    struct jrn_reader *r, const struct jrn_point *point, struct jrn_error *err)
{
	struct jrn_listing listing = {0};
	size_t count_before;
	int rc = JRN_END;

	/* A pruner is at work for as long as the listing keeps changing. */
	do {
		count_before = listing.count;
		if ((rc = jrn_folder_list(r->path.data, &listing, err)) !=
		    JRN_OK)
			break;
		r->newest = listing.numbers[listing.count - 1];
		rc = bisect(r, &listing, point, err);
	} while (rc == JRN_END && listing.count != count_before);
	jrn_buf_release(&listing.memory);
	return rc == JRN_END ? jrn_folder_fail_empty(r->path.data, err) : rc;
}

/* Stands before the first entry of a frame, in the state that it gives. */
static int
land(struct jrn_reader *r, const struct jrn_frame *frame, struct jrn_error *err)
{
	struct jrn_state state = r->decoder.state;
	struct cursor entries;
	struct cursor c;
	int rc;

	r->source.next_seq = frame->seq_before + 1;
	if ((rc = jrn_reader_load(r, frame, JRN_NO_WAIT, err)) < 0)
		return rc;
	entries = r->entries;
	c = take_block(&entries);
	jrn_state_take(&c, &state);
	if (state.tally.seq != frame->seq_before)
		reject(&c, "a frame's header does not describe its entries");
	if (c.fault != NULL)
		return jrn_source_fail_damaged(
		    &r->source, frame->offset, c.fault, err);
	jrn_reader_move(r, &state, frame_end(frame));
	r->entries = entries;
	return JRN_OK;
}

static int
pass(struct jrn_reader *r, const struct jrn_frame *frame, struct jrn_error *err)
{
	int rc;

	if (!(frame->flags & JRN_FRAME_DEFINES))
		return JRN_OK;
	if ((rc = land(r, frame, err)) < 0)
		return rc;
	rc = jrn_decode_definitions(&r->decoder, &r->entries, err);
	jrn_history_forget(&r->decoder.tables, r->decoder.tables.count);
	if (rc == JRN_EDAMAGED)
		jrn_source_fail_damaged(
		    &r->source, frame->offset, err->message, err);
	return rc;
}

static int
walk(struct jrn_reader *r, const struct jrn_point *point, struct jrn_error *err)
{
	struct jrn_frame chosen = {0};
	struct jrn_frame frame = {.tally = r->decoder.state.tally};
	int rc;

	for (uint64_t at = r->next_frame;
	     at < r->source.limit && lies_after(point, &frame.tally);
	     at = frame_end(&frame)) {
		rc = jrn_source_frame(&r->source, at, JRN_NO_WAIT, &frame, err);
		if (rc < 0 && rc != JRN_EDAMAGED)
			return rc;
		if (rc < 0 || frame_end(&frame) > r->source.limit)
			break;
		if (frame.kind != JRN_FRAME_ENTRIES ||
		    (frame.flags & JRN_FRAME_MID_CHANGE))
			continue;
		if ((rc = pass(r, &chosen, err)) < 0)
			return rc;
		chosen = frame;
	}
	return chosen.offset != 0 ? land(r, &chosen, err) : JRN_OK;
}

int
jrn_reader_locate(struct jrn_reader *reader, const struct jrn_point *point,
    struct jrn_error *err)
{
	int rc = reader->is_folder
	    ? enter_folder(reader, point, err)
	    : jrn_reader_enter(reader, &reader->head, err);

	if (rc == JRN_OK && !reader->fixed_limit)
		rc = jrn_source_survey(&reader->source, err);
	if (rc == JRN_OK)
		rc = walk(reader, point, err);
	if (rc < 0) {
		reader->failed = true;
		reader->failure = *err;
	}
	return rc;
}
