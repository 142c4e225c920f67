/* Reads entry after entry, and comes back to a mark.
 *
 * Every frame must begin in the state that the one before it left.  A step to
 * the next frame either succeeds or changes nothing, so it can be repeated. */
#include "reader.h"
#include "folder.h"

const struct jrn_header *
jrn_reader_header(const struct jrn_reader *reader)
{
	return &reader->head.header;
}

const struct jrn_catalog *
jrn_reader_catalog(const struct jrn_reader *reader)
{
	return &reader->decoder.tables.catalog;
}

const struct jrn_checkpoint *
jrn_reader_checkpoint(const struct jrn_reader *reader)
{
	return &reader->decoder.state.checkpoint;
}

int64_t
jrn_reader_captured(const struct jrn_reader *reader)
{
	return reader->decoder.state.captured;
}

bool
jrn_reader_ended(const struct jrn_reader *reader)
{
	return reader->stage == JRN_ENDED;
}

bool
jrn_reader_is_pipe(const struct jrn_reader *reader)
{
	return reader->source.input.is_pipe;
}

void
jrn_reader_move(
    struct jrn_reader *reader, const struct jrn_state *state, uint64_t offset)
{
	const struct jrn_state *old = &reader->decoder.state;
	const bool stays = old->checkpoint.seq == state->checkpoint.seq &&
	    old->checkpoint.time == state->checkpoint.time;
	const int64_t captured = stays ? old->captured : state->captured;

	jrn_decoder_move(&reader->decoder, state);
	reader->decoder.state.captured = captured;
	reader->stage = JRN_IN_FRAMES;
	reader->next_frame = offset;
	reader->entries = cursor_over(NULL, 0);
	reader->failed = false;
}

int
jrn_reader_load(struct jrn_reader *reader, const struct jrn_frame *frame,
    int64_t deadline, struct jrn_error *err)
{
	struct jrn_source *source = &reader->source;

	if (reader->frame.offset != frame->offset ||
	    reader->frame.crc != frame->crc ||
	    reader->frame_number != source->number ||
	    reader->frame_base != source->base) {
		int rc;

		reader->frame.offset = 0;
		rc = jrn_source_payload(
		    source, frame, deadline, &reader->raw, err);
		if (rc != JRN_OK)
			return rc;
	}
	reader->frame = *frame;
	reader->frame_number = source->number;
	reader->frame_base = source->base;
	reader->entries = cursor_over(reader->raw.data, reader->raw.len);
	return JRN_OK;
}

static int
begin_entries(struct jrn_reader *r, const struct jrn_frame *frame,
    int64_t deadline, struct jrn_error *err)
{
	struct jrn_buf *expected = &r->scratch;
	struct cursor found;
	int rc;

	jrn_buf_reset(expected);
	jrn_state_put(expected, &r->decoder.state);
	if ((rc = jrn_buf_check(expected, err)) < 0 ||
	    (rc = jrn_reader_load(r, frame, deadline, err)) != JRN_OK)
		return rc;
	found = take_block(&r->entries);
	if (found.left >= expected->len &&
	    memcmp(found.next, expected->data, expected->len) == 0 &&
	    !(frame->flags & JRN_FRAME_MID_CHANGE) == !r->decoder.gathering)
		return JRN_OK;
	r->entries = cursor_over(NULL, 0);
	return jrn_source_fail_damaged(&r->source, frame->offset,
	    "a frame does not follow from the one before", err);
}

static const char *
frame_fault(const struct jrn_reader *r, const struct jrn_frame *frame)
{
	const struct jrn_state *state = &r->decoder.state;
	const bool is_stream = r->source.number == 0;

	if (!r->source.input.is_pipe && frame_end(frame) > r->source.limit)
		return "a frame runs over a marker";
	if (frame->seq_before != state->tally.seq ||
	    (frame->kind != JRN_FRAME_ENTRIES &&
		!jrn_tally_equal(&frame->tally, &state->tally)))
		return "a frame does not follow from the one before";
	if (frame->kind == JRN_FRAME_HEAD)
		return "a second header frame";
	if (frame->kind < JRN_FRAME_MARKER || frame->kind > JRN_FRAME_END)
		return NULL;
	if (is_stream != (frame->kind == JRN_FRAME_END))
		return "a marker is of the wrong kind";
	if (!jrn_state_is_whole(state) || r->decoder.gathering)
		return "a marker stands inside a transaction or a table's load";
	return NULL;
}

static enum jrn_stage
stage_after(const struct jrn_frame *frame)
{
	if (frame->kind == JRN_FRAME_SEAL || frame->kind == JRN_FRAME_END)
		return JRN_AT_SEAL;
	return frame->kind == JRN_FRAME_MARKER ? JRN_AT_MARKER : JRN_IN_FRAMES;
}

/* A later receiver's definitions are only checked: they are those in force. */
static int
step(struct jrn_reader *r, int64_t deadline, struct jrn_error *err)
{
	struct jrn_source *source = &r->source;
	struct jrn_frame frame;
	const uint8_t *unused;
	const char *fault;
	int rc;

	source->next_seq =
	    r->decoder.kind == JRN_LOAD ? 0 : r->decoder.state.tally.seq + 1;
	source->input.keep = r->mark.is_set ? r->mark.base + r->mark.offset
					    : source->base + r->next_frame;
	if ((rc = jrn_reader_reach_frame(r, deadline, err)) != JRN_OK ||
	    (rc = jrn_source_frame(
		 source, r->next_frame, deadline, &frame, err)) != JRN_OK)
		return rc;
	if ((fault = frame_fault(r, &frame)) != NULL)
		return jrn_source_fail_damaged(
		    source, frame.offset, fault, err);
	rc = frame.kind == JRN_FRAME_ENTRIES
	    ? begin_entries(r, &frame, deadline, err)
	    : jrn_source_stored(source, &frame, deadline, &unused, err);
	if (rc == JRN_OK) {
		r->next_frame = frame_end(&frame);
		r->stage = stage_after(&frame);
	}
	return rc;
}

int
jrn_reader_prepare(
    struct jrn_reader *reader, int64_t deadline, struct jrn_error *err)
{
	int rc = JRN_OK;

	if (reader->failed) {
		*err = reader->failure;
		return err->code;
	}
	while (rc == JRN_OK && reader->entries.left == 0)
		rc = step(reader, deadline, err);
	return rc;
}

/* A seek trusts a frame's header, so one that lies is damage. */
static bool
header_was_true(const struct jrn_reader *r, size_t revisions)
{
	if (r->decoder.tables.count > revisions &&
	    !(r->frame.flags & JRN_FRAME_DEFINES))
		return false;
	return r->entries.left > 0 ||
	    jrn_tally_equal(&r->frame.tally, &r->decoder.state.tally);
}

static int
decode(struct jrn_reader *r, struct jrn_entry *entry, struct jrn_error *err)
{
	const uint64_t seq = r->decoder.state.tally.seq;
	const size_t revisions = r->decoder.tables.count;
	int rc = jrn_decode(&r->decoder, &r->entries, entry, err);

	if (rc >= 0 && !header_was_true(r, revisions))
		rc = jrn_fail(err, JRN_EDAMAGED,
		    "a frame's header does not describe its entries");
	if (rc >= 0)
		return rc;
	r->source.next_seq = r->decoder.kind == JRN_LOAD ? 0 : seq + 1;
	if (rc == JRN_EDAMAGED)
		jrn_source_fail_damaged(
		    &r->source, r->frame.offset, err->message, err);
	r->failed = true;
	r->failure = *err;
	return rc;
}

/* Put off until now, because the last entry may have lent a replaced table. */
static void
forget_spent_revisions(struct jrn_reader *r)
{
	struct jrn_history *tables = &r->decoder.tables;

	if (tables->count > 0)
		jrn_history_forget(tables,
		    r->mark.is_set ? r->spent_revisions : tables->count);
	r->spent_revisions = 0;
}

int
jrn_reader_next(
    struct jrn_reader *reader, struct jrn_entry *entry, struct jrn_error *err)
{
	int rc;

	forget_spent_revisions(reader);
	do {
		rc = jrn_reader_prepare(reader, JRN_NO_DEADLINE, err);
		if (rc != JRN_OK)
			return rc;
	} while ((rc = decode(reader, entry, err)) == JRN_END);
	return rc;
}

void
jrn_reader_unmark(struct jrn_reader *reader)
{
	reader->mark.is_set = false;
}

int
jrn_reader_mark(struct jrn_reader *reader, struct jrn_error *err)
{
	struct jrn_mark *mark = &reader->mark;

	if (reader->failed || reader->decoder.gathering)
		return jrn_fail(err, JRN_EUSAGE,
		    "cannot mark a place in \"%s\": the last entry was not "
		    "read whole",
		    reader->path.data);
	mark->is_set = true;
	mark->number = reader->source.number;
	mark->base = reader->source.base;
	mark->left = reader->entries.left;
	mark->offset =
	    mark->left > 0 ? reader->frame.offset : reader->next_frame;
	mark->stage = reader->stage;
	mark->state = reader->decoder.state;
	reader->spent_revisions = reader->decoder.tables.count;
	return JRN_OK;
}

static int
return_to_receiver(struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_source source;
	struct jrn_head head = {0};
	int rc;

	if (r->source.input.is_pipe || r->source.number == r->mark.number) {
		r->source.base = r->mark.base;
		r->source.number = r->mark.number;
		return JRN_OK;
	}
	rc = jrn_reader_peek(r, r->mark.number, &source, &head, err);
	if (rc == JRN_OK && (rc = jrn_source_survey(&source, err)) == JRN_OK)
		jrn_reader_swap(r, &source);
	jrn_source_release(&source);
	jrn_buf_release(&head.bytes);
	return rc == JRN_END ? jrn_reader_fail_missing(r, r->mark.number, err)
			     : rc;
}

static int
return_into_frame(struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_frame frame;
	int rc;

	if ((rc = jrn_source_frame(&r->source, r->mark.offset, JRN_NO_DEADLINE,
		 &frame, err)) < 0 ||
	    (rc = jrn_reader_load(r, &frame, JRN_NO_DEADLINE, err)) < 0)
		return rc;
	if (r->entries.left < r->mark.left)
		return jrn_source_fail_damaged(&r->source, frame.offset,
		    "a frame changed after it was read", err);
	take(&r->entries, r->entries.left - r->mark.left);
	r->next_frame = frame_end(&frame);
	return JRN_OK;
}

int
jrn_reader_rewind(struct jrn_reader *reader, struct jrn_error *err)
{
	const struct jrn_mark *mark = &reader->mark;
	int rc;

	if (!mark->is_set)
		return jrn_fail(err, JRN_EUSAGE,
		    "cannot rewind \"%s\": no place was marked",
		    reader->path.data);
	if ((rc = return_to_receiver(reader, err)) < 0)
		return rc;
	jrn_history_undo(&reader->decoder.tables, reader->spent_revisions);
	jrn_reader_move(reader, &mark->state, mark->offset);
	reader->stage = mark->stage;
	if (mark->left > 0 && (rc = return_into_frame(reader, err)) < 0) {
		reader->failed = true;
		reader->failure = *err;
	}
	return rc;
}
