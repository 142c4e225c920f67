/* The preamble, frames, and the payload of the header frame, in memory.
 *
 * A frame's header has a checksum of its own, so that a damaged length is not
 * taken for an unfinished write.  The checksum is salted with the journal's id
 * and covers the frame's offset, so a header is valid in one place only. */
#ifndef JRN_FRAME_H
#define JRN_FRAME_H

#include "state.h"

#pragma GCC visibility push(hidden)

enum {
	JRN_PREAMBLE_SIZE = 24,
	JRN_FRAME_HEADER_SIZE = 72,
	JRN_MAX_PAYLOAD = 16 << 20,
	JRN_MAGIC_START = 0x89 /* no frame begins with this byte */
};

enum jrn_frame_kind {
	JRN_FRAME_HEAD = 1,
	JRN_FRAME_TABLES,
	JRN_FRAME_ENTRIES,
	JRN_FRAME_MARKER, /* all before it is on disk */
	JRN_FRAME_SEAL,   /* a marker that ends its receiver */
	JRN_FRAME_END,    /* ends a stream */
	JRN_FRAME_OPTIONAL = 128
};

enum jrn_codec { JRN_STORED, JRN_DEFLATED };

enum jrn_frame_flag {
	JRN_FRAME_DEFINES = 1 << 0,   /* it may change the catalog */
	JRN_FRAME_MID_RUN = 1 << 1,   /* it does not start at a checkpoint */
	JRN_FRAME_MID_CHANGE = 1 << 2 /* it holds only parts of a change */
};

struct jrn_frame {
	uint8_t kind;
	uint8_t codec;
	uint16_t flags;
	uint32_t stored_len;
	uint32_t raw_len;
	uint32_t crc;    /* of the stored payload */
	uint64_t offset; /* from the preamble */
	uint64_t seq_before;
	struct jrn_tally tally; /* at its end */
};

static inline uint64_t
frame_end(const struct jrn_frame *frame)
{
	return frame->offset + JRN_FRAME_HEADER_SIZE + frame->stored_len;
}

/* A marker, a seal or an end, which has no payload. */
static inline struct jrn_frame
bare_frame(enum jrn_frame_kind kind, const struct jrn_tally *tally)
{
	return (struct jrn_frame){
	    .kind = (uint8_t)kind, .seq_before = tally->seq, .tally = *tally};
}

uint32_t jrn_crc(const void *bytes, size_t len);

enum jrn_preamble {
	JRN_PREAMBLE_GOOD,
	JRN_PREAMBLE_SHORT,
	JRN_PREAMBLE_DAMAGED,
	JRN_PREAMBLE_FOREIGN
};

void jrn_preamble_store(uint8_t *bytes, uint64_t journal_id);
enum jrn_preamble jrn_preamble_load(
    const uint8_t *bytes, size_t len, uint32_t *version, uint64_t *journal_id);

void jrn_frame_store(
    uint8_t *bytes, const struct jrn_frame *frame, uint64_t journal_id);
/* Returns why the bytes are no header of a frame at `offset`, or NULL. */
const char *jrn_frame_load(const uint8_t *bytes, uint64_t journal_id,
    uint64_t offset, struct jrn_frame *frame);
/* Whether bytes that are no header are the marker or seal that could follow
 * `previous`, but for one byte that no torn write explains. */
bool jrn_frame_is_flipped_marker(const uint8_t *bytes, uint64_t journal_id,
    const struct jrn_frame *previous);

/* Starts zeroed, but for the level. */
struct jrn_packer {
	int level;
	struct z_stream_s *stream;
};

/* Appends the stored form of a payload, and describes it in *frame. */
int jrn_frame_pack(struct jrn_packer *packer, const struct jrn_buf *raw,
    struct jrn_frame *frame, struct jrn_buf *out, struct jrn_error *err);
void jrn_packer_release(struct jrn_packer *packer);
/* Replaces *raw.  JRN_EDAMAGED has only the cause as its message. */
int jrn_frame_unpack(const struct jrn_frame *frame, const uint8_t *stored,
    struct jrn_buf *raw, struct jrn_error *err);

/* What the header frame says.  Starts zeroed. */
struct jrn_head {
	struct jrn_header header; /* borrows from `bytes` */
	uint32_t number;          /* of the receiver; 0 in a stream */
	uint32_t table_count;     /* in the frames that follow */
	struct jrn_state state;
	struct jrn_buf bytes;
};

void jrn_head_put(struct jrn_buf *out, const struct jrn_head *head);
/* Fills in the rest from head->bytes; returns the fault, or NULL. */
const char *jrn_head_take(struct jrn_head *head, uint64_t journal_id);

#pragma GCC visibility pop

#endif
