/* Frames on their way out.  Nothing is buffered between calls. */
#include "output.h"
#include "io.h"

static int
write_bytes(struct jrn_output *out, const void *bytes, size_t len,
    struct jrn_error *err)
{
	if ((out->is_file ? jrn_io_write_at(out->fd, bytes, len, out->offset)
			  : jrn_io_write(out->fd, bytes, len)) < 0)
		return jrn_io_fail(err, "write", out->name.data);
	out->offset += len;
	return JRN_OK;
}

static void
leave_room_for_header(struct jrn_output *out)
{
	static const uint8_t blank[JRN_FRAME_HEADER_SIZE];

	jrn_buf_reset(&out->bytes);
	jrn_buf_add(&out->bytes, blank, sizeof blank);
}

static int
write_frame(
    struct jrn_output *out, struct jrn_frame *frame, struct jrn_error *err)
{
	if (out->bytes.failed)
		return jrn_fail_memory(err);
	frame->offset = out->offset;
	jrn_frame_store((uint8_t *)out->bytes.data, frame, out->journal_id);
	return write_bytes(out, out->bytes.data, out->bytes.len, err);
}

int
jrn_output_frame(
    struct jrn_output *output, struct jrn_frame frame, struct jrn_error *err)
{
	int rc;

	if (output->raw.len > JRN_MAX_PAYLOAD)
		return jrn_fail(err, JRN_EDATA,
		    "cannot write \"%s\": a header, key, bound or snapshot is "
		    "larger than a frame's 16 MiB",
		    output->name.data);
	leave_room_for_header(output);
	rc = jrn_frame_pack(
	    &output->packer, &output->raw, &frame, &output->bytes, err);
	jrn_buf_reset(&output->raw);
	return rc < 0 ? rc : write_frame(output, &frame, err);
}

int
jrn_output_copy(struct jrn_output *output, struct jrn_frame frame,
    const uint8_t *stored, struct jrn_error *err)
{
	leave_room_for_header(output);
	jrn_buf_add(&output->bytes, stored, frame.stored_len);
	return write_frame(output, &frame, err);
}

int
jrn_output_head(struct jrn_output *output, const struct jrn_head *head,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	const struct jrn_tally *tally = &head->state.tally;
	uint8_t preamble[JRN_PREAMBLE_SIZE];
	int rc;

	output->journal_id = head->state.checkpoint.journal_id;
	output->offset = 0;
	jrn_preamble_store(preamble, output->journal_id);
	if ((rc = write_bytes(output, preamble, sizeof preamble, err)) < 0)
		return rc;
	jrn_head_put(&output->raw, head);
	rc = jrn_output_frame(output, bare_frame(JRN_FRAME_HEAD, tally), err);
	for (size_t i = 0; rc == JRN_OK && i < tables->count; i++) {
		rc = jrn_table_put(&output->raw, tables->tables[i], err);
		if (rc == JRN_OK &&
		    (output->raw.len >= JRN_FRAME_TARGET ||
			i + 1 == tables->count))
			rc = jrn_output_frame(
			    output, bare_frame(JRN_FRAME_TABLES, tally), err);
	}
	return rc;
}

void
jrn_output_release(struct jrn_output *output)
{
	jrn_packer_release(&output->packer);
	jrn_buf_release(&output->name);
	jrn_buf_release(&output->raw);
	jrn_buf_release(&output->bytes);
}
