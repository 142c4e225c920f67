/* Finds where an existing journal ends, after any kill or power cut.
 *
 * Up to the last marker every frame must be sound.  Beyond it, whole runs are
 * kept, because their marker may have been lost after the source was told to
 * forget them; the rest was never acknowledged, and is cut. */
#include <fcntl.h>

#include "folder.h"
#include "reader.h"
#include "writer.h"

/* A stray newest file would otherwise be taken for the journal. */
static int
check_ancestry(
    const struct jrn_writer *w, struct jrn_reader *r, struct jrn_error *err)
{
	const uint32_t number = w->head.number;
	struct jrn_reader *older = NULL;
	int rc;

	if (r->source.number != number)
		return jrn_fail_misplaced(r->path.data, r->source.number, err);
	rc = jrn_folder_path(w->folder.data, number - 1, &r->scratch, err);
	if (rc < 0)
		return rc;
	rc = jrn_reader_attach(&older, r->scratch.data, err);
	if (rc == JRN_OK && older->source.journal_id != r->source.journal_id)
		rc = jrn_fail_foreign(r->path.data, number - 1, err);
	else if (rc != JRN_ENOMEM && rc != JRN_EIO)
		rc = JRN_OK;
	jrn_reader_close(older);
	return rc;
}

static int
check_marked_frames(struct jrn_source *source, struct jrn_error *err)
{
	struct jrn_frame frame;
	const uint8_t *stored;
	int rc;

	for (uint64_t at = source->body; at < source->limit;
	     at = frame_end(&frame)) {
		if ((rc = jrn_source_frame(
			 source, at, JRN_NO_WAIT, &frame, err)) < 0 ||
		    (rc = jrn_source_stored(
			 source, &frame, JRN_NO_WAIT, &stored, err)) < 0)
			return rc;
		source->next_seq = frame.tally.seq + 1;
	}
	return JRN_OK;
}

/* Reads to the limit, leaving the mark and the writer's resume data at the last
 * frame that ends a run. */
static int
read_runs(struct jrn_writer *w, struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_entry entry;
	int rc;

	while ((rc = jrn_reader_next(r, &entry, err)) == JRN_OK)
		if (r->entries.left == 0 &&
		    r->decoder.state.phase == JRN_AT_REST &&
		    ((rc = jrn_reader_mark(r, err)) < 0 ||
			(rc = jrn_writer_set_resume(w, entry.txn->resume,
			     entry.txn->resume_len, err)) < 0))
			break;
	return rc;
}

/* Leaves the reader just after what is kept. */
static int
read_to_the_end(
    struct jrn_writer *w, struct jrn_reader *r, struct jrn_error *err)
{
	static const struct jrn_point end = {
	    .kind = JRN_AT_SEQ, .checkpoint.seq = UINT64_MAX};
	const struct jrn_header *header = &r->head.header;
	int rc;

	r->fixed_limit = true;
	if ((rc = jrn_writer_set_resume(
		 w, header->resume, header->resume_len, err)) < 0 ||
	    (rc = check_marked_frames(&r->source, err)) < 0 ||
	    (rc = jrn_reader_locate(r, &end, err)) < 0 ||
	    (rc = read_runs(w, r, err)) < 0 ||
	    (rc = jrn_reader_mark(r, err)) < 0)
		return rc;
	r->source.limit = r->source.size;
	rc = read_runs(w, r, err);
	if (rc < 0 && rc != JRN_EDAMAGED && rc != JRN_EAGAIN)
		return rc;
	return jrn_reader_rewind(r, err);
}

static int
take_over(struct jrn_writer *w, struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_history *tables = &r->decoder.tables;
	struct jrn_header header = r->head.header;

	header.resume = w->head.header.resume;
	header.resume_len = w->head.header.resume_len;
	jrn_history_forget(tables, tables->count);
	w->encoder.tables = *tables;
	*tables = (struct jrn_history){0};
	w->output.journal_id = r->source.journal_id;
	w->output.offset = r->next_frame;
	return jrn_writer_adopt(w, &header, &r->decoder.state, err);
}

/* Syncs in any case: the last writer may have died just before doing so.  A
 * failure must not cut what was kept, which the source may have let go of. */
static int
reopen(struct jrn_writer *w, bool sealed, bool is_marked, struct jrn_error *err)
{
	struct jrn_output *out = &w->output;

	if ((out->fd = jrn_io_open(
		 out->name.data, sealed ? O_RDONLY : O_RDWR)) < 0)
		return jrn_io_fail(err, "open", out->name.data);
	if (!sealed && jrn_io_truncate(out->fd, out->offset) < 0)
		return jrn_io_fail(err, "truncate", out->name.data);
	if (jrn_io_sync(out->fd) < 0)
		return jrn_io_fail(err, "sync", out->name.data);
	if (jrn_io_sync_folder(w->folder.data) < 0)
		return jrn_io_fail(err, "sync", w->folder.data);
	w->marked = out->offset;
	if (sealed)
		return jrn_writer_start_receiver(w, err);
	return is_marked ? JRN_OK : jrn_writer_mark(w, JRN_FRAME_MARKER, err);
}

int
jrn_writer_repair(
    struct jrn_writer *writer, uint32_t newest, struct jrn_error *err)
{
	struct jrn_buf *path = &writer->output.name;
	struct jrn_reader *r = NULL;
	uint64_t limit;
	int rc;

	writer->head.number = newest;
	if ((rc = jrn_folder_path(writer->folder.data, newest, path, err)) <
		0 ||
	    (rc = jrn_reader_open(&r, path->data, err)) < 0 ||
	    (rc = check_ancestry(writer, r, err)) < 0 ||
	    (rc = jrn_source_survey(&r->source, err)) < 0)
		goto out;
	limit = r->source.limit;
	writer->body = r->next_frame;
	if ((rc = read_to_the_end(writer, r, err)) < 0 ||
	    (rc = take_over(writer, r, err)) < 0)
		goto out;
	rc = reopen(writer, r->source.sealed, r->next_frame == limit, err);
out:
	jrn_reader_close(r);
	return rc;
}
