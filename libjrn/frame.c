/* The bytes of the preamble, of a frame's header and of the header frame.
 *
 * Preamble, little-endian:     Frame header:
 *    0  8    magic                0  2    sync       24  u64  sequence before
 *    8  u32  version              2  u8   kind       32  u64  sequence after
 *   12  u64  journal id           3  u8   codec      40  i64  latest time
 *   20  u32  CRC of 8 to 19       4  u32  stored     48  u64  position, high
 *                                 8  u32  raw        56  u64  position, low
 *                                12  u32  CRC        64  u16  flags
 *                                16  u64  offset     66  u32  header's CRC
 *                                                    70  2    sync
 * A header begins and ends with bytes that have many bits set, so that a write
 * torn at either end never looks like one flipped bit. */
#include <zlib.h>

#include "frame.h"

enum { HEADER_CRC_AT = 66, TRAILER_AT = 70, MOST_DEFLATION = 1032 };

static const uint8_t magic[8] = {
    JRN_MAGIC_START, 'J', 'R', 'N', '\r', '\n', 0x1a, '\n'};
static const uint8_t sync_bytes[2] = {0xf7, 0xfb};

uint32_t
jrn_crc(const void *bytes, size_t len)
{
	return (uint32_t)crc32_z(0, bytes, len);
}

void
jrn_preamble_store(uint8_t *bytes, uint64_t journal_id)
{
	memcpy(bytes, magic, sizeof magic);
	store_u32(bytes + 8, JRN_FORMAT_VERSION);
	store_u64(bytes + 12, journal_id);
	store_u32(bytes + 20, jrn_crc(bytes + 8, 12));
}

enum jrn_preamble
jrn_preamble_load(
    const uint8_t *bytes, size_t len, uint32_t *version, uint64_t *journal_id)
{
	const bool has_magic =
	    memcmp(bytes, magic, len < sizeof magic ? len : sizeof magic) == 0;
	bool has_crc;

	if (len < JRN_PREAMBLE_SIZE)
		return has_magic ? JRN_PREAMBLE_SHORT : JRN_PREAMBLE_FOREIGN;
	has_crc = load_u32(bytes + 20) == jrn_crc(bytes + 8, 12);
	*version = load_u32(bytes + 8);
	*journal_id = load_u64(bytes + 12);
	if (has_magic != has_crc)
		return JRN_PREAMBLE_DAMAGED;
	return has_magic ? JRN_PREAMBLE_GOOD : JRN_PREAMBLE_FOREIGN;
}

static uint32_t
header_crc(const uint8_t *bytes, uint64_t journal_id)
{
	uint8_t salt[8];

	store_u64(salt, journal_id);
	return (uint32_t)crc32(
	    jrn_crc(salt, sizeof salt), bytes, HEADER_CRC_AT);
}

void
jrn_frame_store(
    uint8_t *bytes, const struct jrn_frame *frame, uint64_t journal_id)
{
	memcpy(bytes, sync_bytes, sizeof sync_bytes);
	bytes[2] = frame->kind;
	bytes[3] = frame->codec;
	store_u32(bytes + 4, frame->stored_len);
	store_u32(bytes + 8, frame->raw_len);
	store_u32(bytes + 12, frame->crc);
	store_u64(bytes + 16, frame->offset);
	store_u64(bytes + 24, frame->seq_before);
	store_u64(bytes + 32, frame->tally.seq);
	store_u64(bytes + 40, (uint64_t)frame->tally.time);
	store_u64(bytes + 48, frame->tally.high);
	store_u64(bytes + 56, frame->tally.low);
	bytes[64] = (uint8_t)frame->flags;
	bytes[65] = (uint8_t)(frame->flags >> 8);
	store_u32(bytes + HEADER_CRC_AT, header_crc(bytes, journal_id));
	memcpy(bytes + TRAILER_AT, sync_bytes, sizeof sync_bytes);
}

static bool
has_sane_lengths(const struct jrn_frame *frame)
{
	if (frame->raw_len > JRN_MAX_PAYLOAD ||
	    frame->stored_len > frame->raw_len)
		return false;
	if (frame->kind >= JRN_FRAME_MARKER && frame->kind <= JRN_FRAME_END)
		return frame->raw_len == 0;
	if (frame->codec == JRN_STORED)
		return frame->stored_len == frame->raw_len;
	return frame->codec != JRN_DEFLATED ||
	    frame->raw_len <= (uint64_t)frame->stored_len * MOST_DEFLATION;
}

const char *
jrn_frame_load(const uint8_t *bytes, uint64_t journal_id, uint64_t offset,
    struct jrn_frame *frame)
{
	if (memcmp(bytes, sync_bytes, sizeof sync_bytes) != 0 ||
	    memcmp(bytes + TRAILER_AT, sync_bytes, sizeof sync_bytes) != 0 ||
	    load_u32(bytes + HEADER_CRC_AT) != header_crc(bytes, journal_id))
		return "checksum mismatch in a frame's header";
	*frame = (struct jrn_frame){.kind = bytes[2],
	    .codec = bytes[3],
	    .flags = (uint16_t)(bytes[64] | bytes[65] << 8),
	    .stored_len = load_u32(bytes + 4),
	    .raw_len = load_u32(bytes + 8),
	    .crc = load_u32(bytes + 12),
	    .offset = load_u64(bytes + 16),
	    .seq_before = load_u64(bytes + 24),
	    .tally = {load_u64(bytes + 32), (int64_t)load_u64(bytes + 40),
		load_u64(bytes + 48), load_u64(bytes + 56)}};
	if (frame->offset != offset)
		return "a frame belongs at another offset";
	if (!has_sane_lengths(frame))
		return "a frame's length is impossible";
	return NULL;
}

static bool
differs_by_a_flip(const uint8_t *found, const uint8_t *expected)
{
	size_t count = 0;

	for (size_t i = 0; i < JRN_FRAME_HEADER_SIZE; i++)
		if (found[i] != expected[i])
			count++;
	return count == 1 && found[0] != 0 &&
	    found[JRN_FRAME_HEADER_SIZE - 1] != 0;
}

bool
jrn_frame_is_flipped_marker(
    const uint8_t *bytes, uint64_t journal_id, const struct jrn_frame *previous)
{
	for (int kind = JRN_FRAME_MARKER; kind <= JRN_FRAME_SEAL; kind++) {
		struct jrn_frame marker = bare_frame(kind, &previous->tally);
		uint8_t expected[JRN_FRAME_HEADER_SIZE];

		marker.offset = frame_end(previous);
		jrn_frame_store(expected, &marker, journal_id);
		if (differs_by_a_flip(bytes, expected))
			return true;
	}
	return false;
}

void
jrn_head_put(struct jrn_buf *out, const struct jrn_head *head)
{
	const struct jrn_header *header = &head->header;

	put_varint(out, header->kind);
	put_varint(out, head->number);
	put_varint(out, head->table_count);
	put_u64(out, head->state.checkpoint.capture_id);
	put_string(out, header->engine);
	put_string(out, header->method);
	put_string(out, header->source);
	put_string(out, header->selection);
	put_block(out, header->resume, header->resume_len);
	jrn_state_put(out, &head->state);
}

const char *
jrn_head_take(struct jrn_head *head, uint64_t journal_id)
{
	struct cursor c = cursor_over(head->bytes.data, head->bytes.len);
	struct jrn_checkpoint *start = &head->state.checkpoint;
	struct jrn_header *header = &head->header;
	struct cursor resume;

	header->kind = (enum jrn_stream_kind)take_at_most(&c, JRN_LOAD);
	head->number = take_at_most(&c, UINT32_MAX - 1);
	head->table_count = take_at_most(&c, UINT32_MAX);
	start->journal_id = journal_id;
	start->capture_id = take_u64(&c);
	header->engine = take_string(&c);
	header->method = take_string(&c);
	header->source = take_string(&c);
	header->selection = take_string(&c);
	resume = take_block(&c);
	header->resume = (const char *)resume.next;
	header->resume_len = resume.left;
	jrn_state_take(&c, &head->state);
	start->source_hash =
	    hash_bytes(0, header->source, strlen(header->source));
	header->start = *start;
	if (!jrn_state_is_whole(&head->state))
		reject(&c, "the header is not at a checkpoint");
	if ((header->kind == JRN_RECEIVER) != (head->number != 0))
		reject(&c, "the header's receiver number is impossible");
	return c.fault;
}
