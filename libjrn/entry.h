/* Entries to bytes and back.  Both sides work on memory alone.
 *
 * A stored entry is a type byte and a block.  Types from JRN_OPTIONAL up, and
 * bytes of a block beyond the known fields, are skipped. */
#ifndef JRN_ENTRY_H
#define JRN_ENTRY_H

#include "history.h"
#include "state.h"

#pragma GCC visibility push(hidden)

enum { JRN_OPTIONAL = 128, JRN_MAX_PART = 4 << 20, JRN_MAX_RESUME = 8 << 20 };

static inline bool
may_have_member(enum jrn_entry_type type)
{
	return type == JRN_CR || (type >= JRN_MA && type <= JRN_MN);
}

static inline bool
is_row_change(enum jrn_entry_type type)
{
	return type == JRN_PT || type == JRN_UP || type == JRN_DL;
}

static inline bool
is_boundary(enum jrn_entry_type type)
{
	return type == JRN_SC || type == JRN_CM || type == JRN_HB;
}

static inline bool
defines_table(enum jrn_entry_type type)
{
	return type == JRN_CT || type == JRN_CG || type == JRN_FN ||
	    type == JRN_LB;
}

static inline bool
changes_catalog(enum jrn_entry_type type)
{
	return defines_table(type) || type == JRN_DT;
}

/* A value that was left out of its change, to follow in parts. */
struct jrn_parted {
	const struct jrn_value *value;
	size_t part_size;
};

/* Starts zeroed, but for kind, part_size and state. */
struct jrn_encoder {
	enum jrn_stream_kind kind;
	size_t part_size;
	struct jrn_state state;
	struct jrn_history tables;
	struct jrn_buf out;
	struct jrn_buf parted; /* struct jrn_parted, of the last change */
};

/* Appends a change to `out`, all but the values that it lists in `parted`.  A
 * refusal (JRN_EUSAGE, JRN_EDATA) changes nothing. */
int jrn_encode(struct jrn_encoder *encoder, const struct jrn_entry *entry,
    struct jrn_error *err);
void jrn_encode_part(
    struct jrn_encoder *encoder, const char *bytes, size_t len);
void jrn_encoder_release(struct jrn_encoder *encoder);

/* Starts zeroed, but for kind; jrn_decoder_move() gives it a state. */
struct jrn_decoder {
	enum jrn_stream_kind kind;
	struct jrn_state state;
	struct jrn_history tables;
	struct jrn_txn txn;
	struct jrn_member member;
	struct jrn_cut cut;
	struct jrn_arena scratch; /* for the member and the cut */
	struct jrn_buf values;    /* the images, one after the other */
	size_t value_count;

	/* A change whose parts are still coming outlives its frame here. */
	bool gathering;
	struct jrn_entry change;
	struct jrn_buf change_bytes;
	struct jrn_buf parts; /* struct jrn_part */
	struct jrn_buf blobs;
	size_t filling; /* which of the values */
	size_t filled;  /* how much of it came */
};

/* Decodes one stored entry, or a UB and its UP, from a cursor that is not
 * empty.  JRN_END when that gave the caller no whole change yet.  Bad bytes are
 * JRN_EDAMAGED, with only the cause as the message.  After an error the decoder
 * can only be moved or released. */
int jrn_decode(struct jrn_decoder *decoder, struct cursor *c,
    struct jrn_entry *entry, struct jrn_error *err);
/* Follows only the changes to the catalog, to the end of the cursor. */
int jrn_decode_definitions(
    struct jrn_decoder *decoder, struct cursor *c, struct jrn_error *err);
/* Adds the definition that is next in the cursor to the catalog. */
int jrn_decode_table(
    struct jrn_decoder *decoder, struct cursor *c, struct jrn_error *err);
/* Goes on from another place.  The catalog is the caller's concern. */
void jrn_decoder_move(
    struct jrn_decoder *decoder, const struct jrn_state *state);
void jrn_decoder_release(struct jrn_decoder *decoder);

/* Within the decoder: a change with parted values waits, and gets a part. */
int jrn_gather_begin(struct jrn_decoder *decoder,
    const struct jrn_entry *change, const uint8_t *bytes, size_t len,
    struct jrn_error *err);
int jrn_gather_part(struct jrn_decoder *decoder, struct cursor part,
    struct jrn_entry *entry, struct jrn_error *err);

#pragma GCC visibility pop

#endif
