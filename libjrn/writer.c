/* Gathers entries into frames, and takes back an unfinished run. */
#include "writer.h"
#include "io.h"

const struct jrn_header *
jrn_writer_header(const struct jrn_writer *writer)
{
	return &writer->head.header;
}

const struct jrn_catalog *
jrn_writer_catalog(const struct jrn_writer *writer)
{
	return &writer->encoder.tables.catalog;
}

static int
check_usable(const struct jrn_writer *w, struct jrn_error *err)
{
	if (w->broken || w->finished)
		return jrn_fail(err, JRN_EUSAGE, "cannot write \"%s\": %s",
		    w->output.name.data,
		    w->broken ? "an earlier write failed" : "it has ended");
	return JRN_OK;
}

static int
check_at_rest(
    const struct jrn_writer *w, const char *verb, struct jrn_error *err)
{
	if (jrn_state_is_whole(&w->encoder.state))
		return JRN_OK;
	return jrn_fail(err, JRN_EUSAGE,
	    "cannot %s \"%s\" inside a transaction or a table's load", verb,
	    w->output.name.data);
}

/* Passes on the result of something that may have been half done. */
static int
or_break(struct jrn_writer *w, int rc)
{
	if (rc < 0)
		w->broken = true;
	return rc;
}

/* Writes the first len bytes of the waiting entries, which end in `end`. */
static int
emit(struct jrn_writer *w, size_t len, const struct jrn_state *end,
    struct jrn_error *err)
{
	struct jrn_buf *entries = &w->encoder.out;
	struct jrn_buf *state = &w->output.bytes;
	struct jrn_frame frame = {.kind = JRN_FRAME_ENTRIES,
	    .flags = w->frame_flags,
	    .seq_before = w->frame_start.tally.seq,
	    .tally = end->tally};

	if (w->frame_start.phase != JRN_AT_REST)
		frame.flags |= JRN_FRAME_MID_RUN;
	jrn_buf_reset(state);
	jrn_state_put(state, &w->frame_start);
	if (state->failed || entries->failed)
		return jrn_fail_memory(err);
	put_block(&w->output.raw, state->data, state->len);
	jrn_buf_add(&w->output.raw, entries->data, len);
	memmove(entries->data, entries->data + len, entries->len - len);
	jrn_buf_set_len(entries, entries->len - len);
	w->frame_start = *end;
	w->frame_flags = entries->len > 0 && w->encoder.tables.count > 0
	    ? JRN_FRAME_DEFINES
	    : 0;
	w->whole_len = 0;
	return jrn_output_frame(&w->output, frame, err);
}

/* Writes the whole runs, then the rest if there are `least` bytes of it. */
static int
flush(struct jrn_writer *w, size_t least, struct jrn_error *err)
{
	int rc;

	if (w->whole_len > 0 &&
	    (rc = emit(w, w->whole_len, &w->head.state, err)) < 0)
		return rc;
	if (w->encoder.out.len < least)
		return JRN_OK;
	if (w->run_offset == 0)
		w->run_offset = w->output.offset;
	return emit(w, w->encoder.out.len, &w->encoder.state, err);
}

static int
flush_all(struct jrn_writer *w, struct jrn_error *err)
{
	return flush(w, 1, err);
}

static int
add_value_parts(struct jrn_writer *w, const struct jrn_parted *parted,
    struct jrn_error *err)
{
	const struct jrn_value *value = parted->value;

	for (size_t done = 0; done < value->len; done += parted->part_size) {
		const size_t left = value->len - done;

		if (w->encoder.out.len >= w->frame_target) {
			const int rc = flush(w, w->frame_target, err);

			if (rc < 0)
				return rc;
			if (w->encoder.out.len == 0)
				w->frame_flags |= JRN_FRAME_MID_CHANGE;
		}
		jrn_encode_part(&w->encoder, value->bytes + done,
		    left < parted->part_size ? left : parted->part_size);
	}
	return jrn_buf_check(&w->encoder.out, err);
}

/* A frame that starts inside a change ends with it: a seek cannot land there,
 * and the reader of a pipe is waiting for the rest. */
static int
add_parts(struct jrn_writer *w, struct jrn_error *err)
{
	const struct jrn_parted *parted = (const void *)w->encoder.parted.data;
	const size_t count = w->encoder.parted.len / sizeof *parted;
	int rc = JRN_OK;

	for (size_t i = 0; i < count && rc == JRN_OK; i++)
		rc = add_value_parts(w, &parted[i], err);
	if (rc == JRN_OK && (w->frame_flags & JRN_FRAME_MID_CHANGE))
		rc = flush_all(w, err);
	return rc;
}

int
jrn_writer_set_resume(struct jrn_writer *writer, const char *resume, size_t len,
    struct jrn_error *err)
{
	/* A caller may hand back the header's own, to leave it as it is. */
	if (resume != writer->resume.data || len != writer->resume.len) {
		writer->resume.len = 0;
		jrn_buf_add(&writer->resume, resume, len);
	}
	writer->head.header.resume = jrn_buf_text(&writer->resume);
	writer->head.header.resume_len = writer->resume.len;
	return jrn_buf_check(&writer->resume, err);
}

static int
end_run(struct jrn_writer *w, const struct jrn_txn *txn, struct jrn_error *err)
{
	const bool was_split = w->run_offset != 0;
	int rc = jrn_writer_set_resume(w, txn->resume, txn->resume_len, err);

	w->head.state = w->encoder.state;
	w->head.header.start = w->head.state.checkpoint;
	w->whole_len = w->encoder.out.len;
	w->run_offset = 0;
	jrn_history_forget(&w->encoder.tables, w->encoder.tables.count);
	if (rc < 0 || (!was_split && w->whole_len < w->frame_target))
		return rc;
	if ((rc = flush_all(w, err)) < 0)
		return rc;
	return jrn_writer_roll_if_full(w, err);
}

static int
after_entry(
    struct jrn_writer *w, const struct jrn_entry *entry, struct jrn_error *err)
{
	struct jrn_encoder *encoder = &w->encoder;
	int rc;

	if (changes_catalog(entry->type))
		w->frame_flags |= JRN_FRAME_DEFINES;
	if (encoder->parted.len > 0 && (rc = add_parts(w, err)) < 0)
		return rc;
	if (encoder->kind == JRN_LOAD)
		jrn_history_forget(&encoder->tables, encoder->tables.count);
	else if (encoder->state.phase == JRN_AT_REST)
		return end_run(w, entry->txn, err);
	if (encoder->out.len - w->whole_len < w->frame_target)
		return JRN_OK;
	return flush_all(w, err);
}

int
jrn_writer_add(struct jrn_writer *writer, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	int rc;

	if ((rc = check_usable(writer, err)) < 0)
		return rc;
	if ((rc = jrn_encode(&writer->encoder, entry, err)) < 0)
		return rc == JRN_ENOMEM ? or_break(writer, rc) : rc;
	return or_break(writer, after_entry(writer, entry, err));
}

static int
sync_folder(struct jrn_writer *w, struct jrn_error *err)
{
	int rc;

	if ((rc = flush_all(w, err)) < 0 ||
	    (rc = jrn_writer_roll_if_full(w, err)) < 0 ||
	    w->output.offset == w->marked)
		return rc;
	return jrn_writer_mark(w, JRN_FRAME_MARKER, err);
}

int
jrn_writer_sync(struct jrn_writer *writer, struct jrn_error *err)
{
	int rc;

	if ((rc = check_usable(writer, err)) < 0)
		return rc;
	if (!writer->output.is_file)
		return or_break(writer, flush_all(writer, err));
	if ((rc = check_at_rest(writer, "sync", err)) < 0)
		return rc;
	return or_break(writer, sync_folder(writer, err));
}

int
jrn_writer_rollback(struct jrn_writer *writer, struct jrn_error *err)
{
	struct jrn_output *output = &writer->output;
	const int rc = check_usable(writer, err);

	if (rc < 0 || writer->encoder.state.phase == JRN_AT_REST)
		return rc;
	if (writer->run_offset != 0) {
		if (!output->is_file)
			return jrn_fail(err, JRN_EUSAGE,
			    "cannot take back a transaction that was partly "
			    "sent on a stream");
		if (jrn_io_truncate(output->fd, writer->run_offset) < 0)
			return or_break(writer,
			    jrn_io_fail(err, "truncate", output->name.data));
		output->offset = writer->run_offset;
		writer->run_offset = 0;
		writer->frame_start = writer->head.state;
	}
	jrn_buf_set_len(&writer->encoder.out, writer->whole_len);
	jrn_history_undo(&writer->encoder.tables, 0);
	writer->encoder.state = writer->head.state;
	return JRN_OK;
}

int
jrn_writer_tee(struct jrn_writer *writer, int fd, struct jrn_error *err)
{
	struct jrn_output *tee = &writer->tee;
	int rc;

	if (!writer->output.is_file || tee->fd >= 0)
		return jrn_fail(err, JRN_EUSAGE,
		    "only a journal's writer can have a tee, and only one");
	if ((rc = jrn_writer_sync(writer, err)) < 0)
		return rc;
	tee->fd = fd;
	return or_break(
	    writer, jrn_writer_put_head(writer, tee, JRN_CHANGES, err));
}

int
jrn_writer_finish(struct jrn_writer *writer, struct jrn_error *err)
{
	struct jrn_output *stream =
	    writer->output.is_file ? &writer->tee : &writer->output;
	int rc;

	if ((rc = check_usable(writer, err)) < 0 ||
	    (rc = check_at_rest(writer, "end", err)) < 0 ||
	    (rc = jrn_writer_sync(writer, err)) < 0 || stream->fd < 0)
		return rc;
	writer->finished = !writer->output.is_file;
	rc = jrn_output_frame(stream,
	    bare_frame(JRN_FRAME_END, &writer->encoder.state.tally), err);
	stream->fd = -1;
	return or_break(writer, rc);
}
