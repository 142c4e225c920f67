/* Makes frames durable, then visible.
 *
 * A marker is written only after a sync, so whatever precedes a marker that can
 * be read is on disk.  The marker itself waits for the next sync: if a power
 * cut takes it, the next writer keeps the frames and marks them again.
 *
 * A receiver gets its name only when its head is on disk, and only after the
 * seal of the one before it is. */
#include <fcntl.h>

#include "folder.h"
#include "source.h"
#include "writer.h"

int
jrn_writer_put_head(const struct jrn_writer *writer, struct jrn_output *output,
    enum jrn_stream_kind kind, struct jrn_error *err)
{
	const struct jrn_catalog *tables = jrn_writer_catalog(writer);
	struct jrn_head head = writer->head;

	head.header.kind = kind;
	head.table_count = (uint32_t)tables->count;
	if (kind != JRN_RECEIVER)
		head.number = 0;
	return jrn_output_head(output, &head, tables, err);
}

/* Reads the frames back, so that memory does not grow with a transaction. */
static int
feed_tee(
    struct jrn_writer *w, uint64_t from, uint64_t to, struct jrn_error *err)
{
	struct jrn_source source;
	struct jrn_frame frame;
	const uint8_t *stored;
	int rc =
	    jrn_source_borrow(&source, w->output.fd, w->output.name.data, err);

	source.journal_id = w->output.journal_id;
	while (rc == JRN_OK && from < to) {
		if ((rc = jrn_source_frame(
			 &source, from, JRN_NO_WAIT, &frame, err)) < 0 ||
		    (rc = jrn_source_stored(
			 &source, &frame, JRN_NO_WAIT, &stored, err)) < 0)
			break;
		from = frame_end(&frame);
		rc = jrn_output_copy(&w->tee, frame, stored, err);
	}
	jrn_source_release(&source);
	return rc;
}

/* After a failed sync the kernel may still show bytes that it will never write,
 * and a later sync would not notice.  They must not be there to be kept. */
static int
sync_or_cut(struct jrn_writer *w, uint64_t durable, struct jrn_error *err)
{
	int rc;

	if (jrn_io_sync(w->output.fd) == 0)
		return JRN_OK;
	rc = jrn_io_fail(err, "sync", w->output.name.data);
	(void)jrn_io_truncate(w->output.fd, durable);
	return rc;
}

int
jrn_writer_mark(
    struct jrn_writer *writer, enum jrn_frame_kind kind, struct jrn_error *err)
{
	const uint64_t from = writer->marked;
	const uint64_t to = writer->output.offset;
	int rc;

	if ((rc = sync_or_cut(writer, from, err)) < 0 ||
	    (rc = jrn_output_frame(&writer->output,
		 bare_frame(kind, &writer->head.state.tally), err)) < 0)
		return rc;
	writer->marked = writer->output.offset;
	return writer->tee.fd >= 0 ? feed_tee(writer, from, to, err) : JRN_OK;
}

static int
write_draft(struct jrn_writer *w, const char *draft, struct jrn_error *err)
{
	struct jrn_output *out = &w->output;
	int rc;

	jrn_io_close(out->fd);
	if ((out->fd = jrn_io_open(draft, O_RDWR | O_CREAT | O_TRUNC)) < 0)
		return jrn_io_fail(err, "create", out->name.data);
	if ((rc = jrn_writer_put_head(w, out, JRN_RECEIVER, err)) < 0 ||
	    (rc = jrn_output_frame(out,
		 bare_frame(JRN_FRAME_MARKER, &w->head.state.tally), err)) < 0)
		return rc;
	w->body = w->marked = out->offset;
	if (jrn_io_sync(out->fd) < 0)
		return jrn_io_fail(err, "sync", out->name.data);
	if (jrn_io_rename(draft, out->name.data) < 0)
		return jrn_io_fail(err, "create", out->name.data);
	return JRN_OK;
}

int
jrn_writer_start_receiver(struct jrn_writer *writer, struct jrn_error *err)
{
	const char *folder = writer->folder.data;
	struct jrn_buf draft = {0};
	int rc;

	jrn_buf_printf(&draft, "%s/.next", folder);
	if ((rc = jrn_buf_check(&draft, err)) < 0 ||
	    (rc = jrn_folder_path(
		 folder, ++writer->head.number, &writer->output.name, err)) < 0)
		goto out;
	if ((rc = write_draft(writer, draft.data, err)) < 0)
		(void)jrn_io_unlink(draft.data);
	else if (jrn_io_sync_folder(folder) < 0)
		rc = jrn_io_fail(err, "sync", folder);
out:
	jrn_buf_release(&draft);
	return rc;
}

/* The head does not count, or thousands of tables would fill every receiver. */
int
jrn_writer_roll_if_full(struct jrn_writer *writer, struct jrn_error *err)
{
	int rc;

	if (!writer->output.is_file ||
	    writer->output.offset - writer->body < writer->receiver_size)
		return JRN_OK;
	if ((rc = jrn_writer_mark(writer, JRN_FRAME_SEAL, err)) < 0)
		return rc;
	if (jrn_io_sync(writer->output.fd) < 0)
		return jrn_io_fail(err, "sync", writer->output.name.data);
	return jrn_writer_start_receiver(writer, err);
}
