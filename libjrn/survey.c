/* Finds the last marker of a receiver, while a writer may be at work on it.
 *
 * What follows the last marker can be cut and written anew at any moment, so
 * nothing read there is believed, except a valid marker: once one is seen, all
 * before it is final.  Readers then read those bytes afresh, and whatever is
 * wrong with them is damage.  A race can only make a survey miss a marker, and
 * the write that caused the race brings another survey. */
#include <sys/stat.h>

#include "source.h"

enum { SEARCH_SIZE = 64 << 10 };

static void
note_frame(struct jrn_source *source, const struct jrn_frame *frame)
{
	if (frame->kind != JRN_FRAME_MARKER && frame->kind != JRN_FRAME_SEAL)
		return;
	source->limit = frame_end(frame);
	source->sealed = frame->kind == JRN_FRAME_SEAL;
	source->invalid_at = 0;
	source->flipped = false;
}

/* JRN_END when no valid header is there; *view is what is there instead. */
static int
look_at(struct jrn_source *source, uint64_t offset, struct jrn_frame *frame,
    struct cursor *view, struct jrn_error *err)
{
	const int rc = jrn_source_view(
	    source, offset, JRN_FRAME_HEADER_SIZE, JRN_NO_WAIT, view, err);

	if (rc != JRN_OK)
		return rc;
	if (view->left < JRN_FRAME_HEADER_SIZE ||
	    jrn_frame_load(view->next, source->journal_id, offset, frame))
		return JRN_END;
	return JRN_OK;
}

/* After a bad header, only a search tells a torn tail from damage. */
static int
search(struct jrn_source *source, uint64_t offset, struct jrn_error *err)
{
	struct cursor view;

	do {
		const int rc = jrn_source_view(
		    source, offset, SEARCH_SIZE, JRN_NO_WAIT, &view, err);
		struct jrn_frame frame;

		if (rc < 0)
			return rc;
		for (size_t i = 0; i + JRN_FRAME_HEADER_SIZE <= view.left;
		     i++, offset++)
			if (jrn_frame_load(view.next + i, source->journal_id,
				offset, &frame) == NULL)
				note_frame(source, &frame);
	} while (view.left == SEARCH_SIZE);
	return JRN_OK;
}

/* Goes on from the last survey if that frame is still there, so that following
 * a huge transaction takes time in proportion to its size. */
static int
find_foothold(
    struct jrn_source *source, struct jrn_frame *frame, struct jrn_error *err)
{
	const struct jrn_frame *last = &source->last;
	struct cursor view;
	int rc;

	if (last->offset > source->limit) {
		rc = look_at(source, last->offset, frame, &view, err);
		if (rc < 0 ||
		    (rc == JRN_OK && frame->crc == last->crc &&
			frame->kind == last->kind))
			return rc;
	}
	return look_at(source,
	    source->limit > 0 ? source->limit - JRN_FRAME_HEADER_SIZE
			      : JRN_PREAMBLE_SIZE,
	    frame, &view, err);
}

static int
walk(struct jrn_source *source, struct jrn_error *err)
{
	struct jrn_frame frame;
	struct cursor view = {0};
	int rc = find_foothold(source, &frame, err);

	while (rc == JRN_OK) {
		source->last = frame;
		note_frame(source, &frame);
		rc = look_at(source, frame_end(&frame), &frame, &view, err);
	}
	if (rc < 0 || view.left < JRN_FRAME_HEADER_SIZE)
		return rc;
	source->invalid_at = frame_end(&source->last);
	source->flipped = jrn_frame_is_flipped_marker(
	    view.next, source->journal_id, &source->last);
	return search(source, source->invalid_at + 1, err);
}

static int
measure(struct jrn_source *source, struct jrn_error *err)
{
	struct stat status;

	if (fstat(source->input.fd, &status) < 0)
		return jrn_io_fail(err, "examine", source->name.data);
	source->size = (uint64_t)status.st_size;
	if (source->size < source->limit || source->size < source->body)
		return jrn_source_fail_short(source, source->size, err);
	return JRN_OK;
}

int
jrn_source_survey(struct jrn_source *source, struct jrn_error *err)
{
	struct jrn_frame frame;
	struct cursor view;
	int rc = measure(source, err);

	source->invalid_at = 0;
	source->flipped = false;
	if (rc < 0 || source->size == source->limit)
		return rc;
	jrn_input_forget(&source->input);
	rc = look_at(
	    source, source->size - JRN_FRAME_HEADER_SIZE, &frame, &view, err);
	if (rc == JRN_OK)
		note_frame(source, &frame);
	if (rc >= 0 && source->limit != source->size)
		rc = walk(source, err);
	jrn_input_forget(&source->input);
	/* Again, or a tail that was cut meanwhile would seem to follow a seal.
	 */
	return rc < 0 ? rc : measure(source, err);
}

int
jrn_source_fail_tail(struct jrn_source *source, struct jrn_error *err)
{
	source->next_seq = source->last.tally.seq + 1;
	return jrn_source_fail_damaged(source, source->invalid_at,
	    source->flipped ? "checksum mismatch in its last marker"
			    : "checksum mismatch in a frame's header",
	    err);
}
