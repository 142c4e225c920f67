/* MariaDB's zlib, in events and in columns, and MySQL's zstd transactions. */
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "db/mysql/binlog.h"

enum { STEP = 1 << 16, ZLIB_METHOD = 8 };

/* No server sends an event, or holds a value, that is much over 1 GB. */
#define LONGEST ((uint64_t)5 << 28)

static const char *
run_zlib(z_stream *z, uint64_t len, struct jrn_buf *out)
{
	int rc = Z_OK;

	while (rc == Z_OK && out->len <= len) {
		if ((z->next_out = (Bytef *)jrn_buf_reserve(out, STEP)) == NULL)
			return "out of memory";
		z->avail_out = STEP;
		rc = inflate(z, Z_NO_FLUSH);
		jrn_buf_set_len(out, out->len + STEP - z->avail_out);
	}
	if (rc == Z_MEM_ERROR)
		return "out of memory";
	return rc == Z_STREAM_END && out->len == len
	    ? NULL
	    : "compressed bytes do not inflate to their stated length";
}

/* The low bits of `header` count the bytes of the length that comes first. */
static const char *
inflate_all(struct cursor in, uint8_t header, int window, struct jrn_buf *out)
{
	const uint64_t len = take_big(&in, header & 7);
	z_stream z = {.next_in = in.next, .avail_in = (uInt)in.left};
	const char *fault;

	jrn_buf_reset(out);
	if (in.fault != NULL)
		return in.fault;
	if (len > LONGEST || in.left > LONGEST)
		return "compressed bytes state an impossible length";
	if (inflateInit2(&z, window) != Z_OK)
		return "out of memory";
	fault = run_zlib(&z, len, out);
	inflateEnd(&z);
	return fault;
}

const char *
binlog_inflate_event(struct cursor in, struct jrn_buf *out)
{
	const uint8_t header = take_byte(&in);

	if (header >> 4 != ZLIB_METHOD)
		return "an event is compressed in no known way";
	return inflate_all(in, header, MAX_WBITS, out);
}

const char *
binlog_inflate_column(struct cursor in, struct jrn_buf *out)
{
	const uint8_t header = in.left > 0 ? take_byte(&in) : 0;

	if (header >> 4 == ZLIB_METHOD)
		return inflate_all(
		    in, header, header & 8 ? -MAX_WBITS : MAX_WBITS, out);
	if (header >> 4 != 0)
		return "a value is compressed in no known way";
	jrn_buf_reset(out);
	jrn_buf_add(out, in.next, in.left);
	return out->failed ? "out of memory" : NULL;
}

enum payload_field { FIELDS_END, FIELD_SIZE, FIELD_METHOD, FIELD_FULL_SIZE };
enum { METHOD_ZSTD = 0, METHOD_NONE = 255 };

const char *
binlog_payload_open(
    struct binlog_payload *payload, const struct binlog_event *event)
{
	uint64_t fields[FIELD_FULL_SIZE + 1] = {0};
	struct cursor c = event->body;
	uint64_t field;

	payload->left = 0;
	while ((field = take_packed(&c)) != FIELDS_END) {
		struct cursor value = take_part(&c, take_packed(&c));

		if (field <= FIELD_FULL_SIZE)
			fields[field] = take_packed(&value);
		reject(&c, value.fault);
	}
	payload->in = take_part(&c, fields[FIELD_SIZE]);
	payload->is_compressed = fields[FIELD_METHOD] != METHOD_NONE;
	if (c.fault != NULL)
		return c.fault;
	if (payload->is_compressed && fields[FIELD_METHOD] != METHOD_ZSTD)
		return "a transaction is compressed in no known way";
	if (payload->zstd == NULL &&
	    (payload->zstd = ZSTD_createDCtx()) == NULL)
		return "out of memory";
	ZSTD_DCtx_reset(payload->zstd, ZSTD_reset_session_only);
	payload->left =
	    payload->is_compressed ? fields[FIELD_FULL_SIZE] : payload->in.left;
	return payload->left > 0 ? NULL : "a compressed transaction is empty";
}

/* How many bytes it put in the room; 0 if there are no more. */
static size_t
run_zstd(struct binlog_payload *payload, char *room, size_t len)
{
	ZSTD_inBuffer in = {payload->in.next, payload->in.left, 0};
	ZSTD_outBuffer out = {room, len, 0};
	size_t before;

	do {
		before = in.pos;
		if (ZSTD_isError(
			ZSTD_decompressStream(payload->zstd, &out, &in)))
			return 0;
	} while (out.pos == 0 && in.pos > before);
	take(&payload->in, in.pos);
	return out.pos;
}

static const char *
pull(struct binlog_payload *payload, uint64_t len)
{
	if (len > payload->left)
		return "an event runs past the end of its transaction";
	payload->left -= len;
	while (len > 0) {
		size_t step = len < STEP ? (size_t)len : STEP;
		char *room = jrn_buf_reserve(&payload->event, step);

		if (room == NULL)
			return "out of memory";
		if (!payload->is_compressed)
			memcpy(room, take_part(&payload->in, step).next, step);
		else if ((step = run_zstd(payload, room, step)) == 0)
			return "a compressed transaction is damaged";
		jrn_buf_set_len(&payload->event, payload->event.len + step);
		len -= step;
	}
	return NULL;
}

const char *
binlog_payload_next(struct binlog_payload *payload, struct binlog_event *event)
{
	bool checksums = false;
	const char *fault;
	uint32_t len;

	jrn_buf_reset(&payload->event);
	if ((fault = pull(payload, BINLOG_HEADER)) != NULL)
		return fault;
	len = load_u32((const uint8_t *)payload->event.data + 9);
	if (len < BINLOG_HEADER || len > LONGEST)
		return "an event states an impossible length";
	if ((fault = pull(payload, len - BINLOG_HEADER)) != NULL)
		return fault;
	return binlog_event_read(event, payload->event.data, len, &checksums);
}

void
binlog_payload_release(struct binlog_payload *payload)
{
	ZSTD_freeDCtx(payload->zstd);
	jrn_buf_release(&payload->event);
	*payload = (struct binlog_payload){0};
}
