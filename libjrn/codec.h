/* Encoders and decoders of the fields that entries and headers share.
 *
 * A function named _fault returns what is wrong, or NULL.  The writer asks it
 * before encoding and the reader after decoding, so both hold one rule. */
#ifndef JRN_CODEC_H
#define JRN_CODEC_H

#include "wire.h"

#pragma GCC visibility push(hidden)

enum {
	JRN_MAX_DEFINITION = 4 << 20,
	JRN_MAX_ITEMS = 65535, /* indexes, foreign keys, notes, bound values */
	JRN_MAX_TICKET_RANGES = 1 << 20
};

static inline bool
has_bytes(const struct jrn_value *value)
{
	return value->kind == JRN_TEXT || value->kind == JRN_BYTES;
}

/* Whether a decoded value still waits for its parts. */
static inline bool
is_parted(const struct jrn_value *value)
{
	return has_bytes(value) && value->bytes == NULL;
}

const char *jrn_values_fault(const struct jrn_value *values, size_t count);
void jrn_value_put(struct jrn_buf *out, const struct jrn_value *value);
/* Puts only the kind and length of text or bytes that follow in parts. */
void jrn_value_put_parted(struct jrn_buf *out, const struct jrn_value *value);
/* Returns how many of the values are parted. */
size_t jrn_image_take(struct cursor *c, struct jrn_value *values, size_t count);
/* For values outside a row change, which are never parted. */
void jrn_values_take(struct cursor *c, struct jrn_value *values, size_t count);

const char *jrn_pos_fault(const struct jrn_pos *pos);
void jrn_pos_put(struct jrn_buf *out, const struct jrn_pos *pos);
void jrn_pos_take(struct cursor *c, struct jrn_pos *pos);

const char *jrn_cut_fault(const struct jrn_cut *cut);
void jrn_cut_put(struct jrn_buf *out, const struct jrn_cut *cut);
/* The tickets go in `arena`; false when out of memory. */
bool jrn_cut_take(
    struct cursor *c, struct jrn_cut *cut, struct jrn_arena *arena);

const char *jrn_member_fault(
    const struct jrn_member *member, const struct jrn_table *table);
void jrn_member_put(struct jrn_buf *out, const struct jrn_member *member);
/* The values go in `arena`; false when out of memory. */
bool jrn_member_take(
    struct cursor *c, struct jrn_member *member, struct jrn_arena *arena);

/* Only the fields that change within a journal: seq, hash, time and pos. */
void jrn_checkpoint_put(
    struct jrn_buf *out, const struct jrn_checkpoint *checkpoint);
void jrn_checkpoint_take(struct cursor *c, struct jrn_checkpoint *checkpoint);

const char *jrn_table_fault(const struct jrn_table *table);
/* Puts the definition as a block; JRN_EDATA if it is faulty or too large. */
int jrn_table_put(
    struct jrn_buf *out, const struct jrn_table *table, struct jrn_error *err);
/* A checked table for jrn_table_free(); NULL after a fault in the cursor, or
 * otherwise when out of memory. */
struct jrn_table *jrn_table_take(struct cursor *c);

#pragma GCC visibility pop

#endif
