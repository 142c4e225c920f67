/* Reads frames, and says exactly where and how bytes are wrong. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "folder.h"
#include "source.h"

int
jrn_source_borrow(
    struct jrn_source *source, int fd, const char *name, struct jrn_error *err)
{
	*source = (struct jrn_source){0};
	jrn_input_init(&source->input, fd);
	source->input.borrowed = true;
	jrn_buf_puts(&source->name, name);
	return jrn_buf_check(&source->name, err);
}

int
jrn_source_open(
    struct jrn_source *source, const char *path, struct jrn_error *err)
{
	const int rc = jrn_source_borrow(source, -1, path, err);

	if (rc < 0)
		return rc;
	source->input.borrowed = false;
	if ((source->input.fd = jrn_io_open(path, O_RDONLY)) >= 0)
		return JRN_OK;
	return errno == ENOENT ? JRN_END : jrn_io_fail(err, "open", path);
}

void
jrn_source_release(struct jrn_source *source)
{
	jrn_input_release(&source->input);
	jrn_buf_release(&source->name);
}

struct whereabouts {
	char text[128];
};

static struct whereabouts
whereabouts(const struct jrn_source *source, uint64_t offset)
{
	struct whereabouts where;
	char receiver[32] = "";
	char sequence[48] = "";

	if (source->input.is_pipe && source->number != 0)
		(void)snprintf(receiver, sizeof receiver,
		    " of " JRN_RECEIVER_NAME, source->number);
	if (source->next_seq != 0)
		(void)snprintf(sequence, sizeof sequence, ", sequence %" PRIu64,
		    source->next_seq);
	(void)snprintf(where.text, sizeof where.text, "offset %" PRIu64 "%s%s",
	    offset, receiver, sequence);
	return where;
}

int
jrn_source_fail_damaged(const struct jrn_source *source, uint64_t offset,
    const char *cause, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDAMAGED, "\"%s\" is damaged at %s: %s",
	    source->name.data, whereabouts(source, offset).text, cause);
	if (source->input.is_pipe)
		return jrn_hint(err,
		    "Send it again. If the damage stays, check what it is "
		    "read from with jrn-dump --check.");
	return jrn_hint(err,
	    "Replace the file with a good copy. Without one, move the folder "
	    "aside and start a new journal: give --from CHECKPOINT, as "
	    "jrn-checkpoint -t TARGET prints it, to jrn-capture or "
	    "jrn-trigger-pull, whichever wrote it; see jrn-recovery(7).");
}

int
jrn_source_fail_short(
    const struct jrn_source *source, uint64_t offset, struct jrn_error *err)
{
	const struct whereabouts where = whereabouts(source, offset);

	if (source->input.is_pipe) {
		jrn_fail(err, JRN_ECUT,
		    "stream \"%s\" was cut short at %s: it has no end marker",
		    source->name.data, where.text);
		return jrn_hint(err,
		    "See why the command that wrote it stopped, then run both "
		    "again.");
	}
	jrn_fail(err, JRN_EAGAIN,
	    "receiver \"%s\" is incomplete at %s: a copy still under way, or "
	    "else it was cut short",
	    source->name.data, where.text);
	return jrn_hint(err,
	    "Try again when the copy has finished. If none is running, replace "
	    "the file with a whole copy; see jrn-recovery(7).");
}

static int
fail_too_new(const struct jrn_source *source, const char *what, uint32_t which,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EFORMAT,
	    "cannot read \"%s\": %s %" PRIu32 " is too new", source->name.data,
	    what, which);
	return jrn_hint(err, "Upgrade jrn on this host.");
}

int
jrn_source_view(struct jrn_source *source, uint64_t offset, size_t len,
    int64_t deadline, struct cursor *view, struct jrn_error *err)
{
	return jrn_input_view(&source->input, source->name.data,
	    source->base + offset, len, deadline, view, err);
}

static int
view_whole(struct jrn_source *source, uint64_t offset, size_t len,
    int64_t deadline, const uint8_t **bytes, struct jrn_error *err)
{
	struct cursor view;
	const int rc =
	    jrn_source_view(source, offset, len, deadline, &view, err);

	*bytes = view.next;
	if (rc == JRN_OK && view.left < len)
		return jrn_source_fail_short(source, offset + view.left, err);
	return rc;
}

int
jrn_source_frame(struct jrn_source *source, uint64_t offset, int64_t deadline,
    struct jrn_frame *frame, struct jrn_error *err)
{
	const uint8_t *bytes;
	const char *fault;
	const int rc = view_whole(
	    source, offset, JRN_FRAME_HEADER_SIZE, deadline, &bytes, err);

	if (rc != JRN_OK)
		return rc;
	fault = jrn_frame_load(bytes, source->journal_id, offset, frame);
	if (fault != NULL)
		return jrn_source_fail_damaged(source, offset, fault, err);
	if (frame->kind >= JRN_FRAME_OPTIONAL)
		return JRN_OK;
	if (frame->kind < JRN_FRAME_HEAD || frame->kind > JRN_FRAME_END)
		return fail_too_new(source, "frame kind", frame->kind, err);
	if (frame->codec > JRN_DEFLATED)
		return fail_too_new(source, "codec", frame->codec, err);
	return JRN_OK;
}

int
jrn_source_stored(struct jrn_source *source, const struct jrn_frame *frame,
    int64_t deadline, const uint8_t **stored, struct jrn_error *err)
{
	const int rc = view_whole(source, frame->offset,
	    JRN_FRAME_HEADER_SIZE + (size_t)frame->stored_len, deadline, stored,
	    err);

	if (rc != JRN_OK)
		return rc;
	*stored += JRN_FRAME_HEADER_SIZE;
	if (jrn_crc(*stored, frame->stored_len) != frame->crc)
		return jrn_source_fail_damaged(
		    source, frame->offset, "checksum mismatch in a frame", err);
	return JRN_OK;
}

int
jrn_source_payload(struct jrn_source *source, const struct jrn_frame *frame,
    int64_t deadline, struct jrn_buf *raw, struct jrn_error *err)
{
	const uint8_t *stored;
	int rc = jrn_source_stored(source, frame, deadline, &stored, err);

	if (rc == JRN_OK &&
	    (rc = jrn_frame_unpack(frame, stored, raw, err)) == JRN_EDAMAGED)
		jrn_source_fail_damaged(
		    source, frame->offset, err->message, err);
	return rc;
}

static bool
is_named_as_receiver(const struct jrn_source *source)
{
	return !source->input.is_pipe &&
	    jrn_folder_number(source->name.data) != 0;
}

static int
fail_foreign(const struct jrn_source *source, struct jrn_error *err)
{
	if (is_named_as_receiver(source))
		return jrn_source_fail_damaged(source, 0,
		    "what is there is not a journal's preamble", err);
	jrn_fail(err, JRN_EFORMAT,
	    "\"%s\" is not a journal: it does not begin as a .JRN file does",
	    source->name.data);
	return jrn_hint(err,
	    "Name a journal's folder or one of its receivers, or pipe in what "
	    "jrn-load, a capture's --stdout or jrn-dump --format jrn writes.");
}

static int
fail_empty(const struct jrn_source *source, struct jrn_error *err)
{
	if (!source->input.is_pipe)
		return fail_foreign(source, err);
	jrn_fail(err, JRN_ECUT,
	    "stream \"%s\" is empty: it was cut short before its header",
	    source->name.data);
	return jrn_hint(err,
	    "See why the command before this one wrote nothing, or name a "
	    "journal with -j.");
}

static int
read_preamble(
    struct jrn_source *source, int64_t deadline, struct jrn_error *err)
{
	struct cursor view;
	uint32_t version = 0;
	const int rc =
	    jrn_source_view(source, 0, JRN_PREAMBLE_SIZE, deadline, &view, err);

	if (rc != JRN_OK)
		return rc;
	if (view.left == 0 && !is_named_as_receiver(source))
		return fail_empty(source, err);
	switch (jrn_preamble_load(
	    view.next, view.left, &version, &source->journal_id)) {
	case JRN_PREAMBLE_GOOD:
		break;
	case JRN_PREAMBLE_SHORT:
		return jrn_source_fail_short(source, view.left, err);
	case JRN_PREAMBLE_DAMAGED:
		return jrn_source_fail_damaged(
		    source, 0, "checksum mismatch in the preamble", err);
	case JRN_PREAMBLE_FOREIGN:
		return fail_foreign(source, err);
	}
	if (version != JRN_FORMAT_VERSION)
		return fail_too_new(source, "format", version, err);
	return JRN_OK;
}

int
jrn_source_head(struct jrn_source *source, uint64_t base, int64_t deadline,
    struct jrn_head *head, struct jrn_error *err)
{
	struct jrn_frame frame;
	const char *fault;
	int rc;

	source->base = base;
	source->number = 0;
	if ((rc = read_preamble(source, deadline, err)) != JRN_OK ||
	    (rc = jrn_source_frame(
		 source, JRN_PREAMBLE_SIZE, deadline, &frame, err)) != JRN_OK)
		return rc;
	if (frame.kind != JRN_FRAME_HEAD)
		return jrn_source_fail_damaged(
		    source, frame.offset, "the header frame is missing", err);
	rc = jrn_source_payload(source, &frame, deadline, &head->bytes, err);
	if (rc != JRN_OK)
		return rc;
	if ((fault = jrn_head_take(head, source->journal_id)) != NULL)
		return jrn_source_fail_damaged(
		    source, frame.offset, fault, err);
	source->number = head->number;
	source->body = frame_end(&frame);
	source->next_seq = head->state.tally.seq + 1;
	return JRN_OK;
}
