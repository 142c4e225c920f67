/* Compresses the payloads of frames, as raw deflate streams. */
#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "frame.h"

/* Below this, deflating saves few bytes and delays a lone transaction. */
enum { SMALLEST_DEFLATED = 512, MEMORY_LEVEL = 8 };

/* zlib allocates as the rest of the library does. */
static voidpf
allocate(voidpf unused, uInt count, uInt size)
{
	(void)unused;
	return calloc(count, size);
}

static void
deallocate(voidpf unused, voidpf memory)
{
	(void)unused;
	free(memory);
}

static bool
start_deflating(struct jrn_packer *packer)
{
	z_stream *z = packer->stream;

	if (z != NULL)
		return deflateReset(z) == Z_OK;
	if ((z = malloc(sizeof *z)) == NULL)
		return false;
	*z = (z_stream){.zalloc = allocate, .zfree = deallocate};
	if (deflateInit2(z, packer->level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
		Z_DEFAULT_STRATEGY) != Z_OK) {
		free(z);
		return false;
	}
	packer->stream = z;
	return true;
}

/* Returns the deflated length, or 0 if it would be no shorter. */
static uint32_t
deflate_into(z_stream *z, const struct jrn_buf *raw, char *room)
{
	z->next_in = (const Bytef *)raw->data;
	z->avail_in = (uInt)raw->len;
	z->next_out = (Bytef *)room;
	z->avail_out = (uInt)raw->len - 1;
	return deflate(z, Z_FINISH) == Z_STREAM_END ? (uint32_t)z->total_out
						    : 0;
}

int
jrn_frame_pack(struct jrn_packer *packer, const struct jrn_buf *raw,
    struct jrn_frame *frame, struct jrn_buf *out, struct jrn_error *err)
{
	char *room = jrn_buf_reserve(out, raw->len);
	uint32_t deflated = 0;

	if (room == NULL || raw->failed)
		return jrn_fail_memory(err);
	if (packer->level != 0 && raw->len >= SMALLEST_DEFLATED) {
		if (!start_deflating(packer))
			return jrn_fail_memory(err);
		deflated = deflate_into(packer->stream, raw, room);
	}
	frame->codec = deflated > 0 ? JRN_DEFLATED : JRN_STORED;
	frame->raw_len = (uint32_t)raw->len;
	frame->stored_len = deflated > 0 ? deflated : frame->raw_len;
	if (deflated == 0)
		memcpy(room, jrn_buf_text(raw), raw->len);
	frame->crc = jrn_crc(room, frame->stored_len);
	jrn_buf_set_len(out, out->len + frame->stored_len);
	return JRN_OK;
}

void
jrn_packer_release(struct jrn_packer *packer)
{
	if (packer->stream != NULL)
		(void)deflateEnd(packer->stream);
	free(packer->stream);
	packer->stream = NULL;
}

static int
inflate_into(const struct jrn_frame *frame, const uint8_t *stored, char *room,
    struct jrn_error *err)
{
	z_stream z = {.zalloc = allocate,
	    .zfree = deallocate,
	    .next_in = stored,
	    .avail_in = frame->stored_len,
	    .next_out = (Bytef *)room,
	    .avail_out = frame->raw_len};
	int result;

	if (inflateInit2(&z, -MAX_WBITS) != Z_OK)
		return jrn_fail_memory(err);
	result = inflate(&z, Z_FINISH);
	(void)inflateEnd(&z);
	if (result == Z_MEM_ERROR)
		return jrn_fail_memory(err);
	if (result != Z_STREAM_END || z.avail_in > 0 || z.avail_out > 0)
		return jrn_fail(err, JRN_EDAMAGED,
		    "a frame does not inflate to its length");
	return JRN_OK;
}

int
jrn_frame_unpack(const struct jrn_frame *frame, const uint8_t *stored,
    struct jrn_buf *raw, struct jrn_error *err)
{
	char *room;
	int rc;

	jrn_buf_reset(raw);
	if ((room = jrn_buf_reserve(raw, frame->raw_len)) == NULL)
		return jrn_fail_memory(err);
	if (frame->codec == JRN_STORED)
		memcpy(room, stored, frame->raw_len);
	else if ((rc = inflate_into(frame, stored, room, err)) < 0)
		return rc;
	jrn_buf_set_len(raw, frame->raw_len);
	return JRN_OK;
}
