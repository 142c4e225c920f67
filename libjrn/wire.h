/* The primitives that every record of jrn(5) is made of.
 *
 * Encoders append to a jrn_buf, whose `failed` flag covers a run of them.
 * Decoders take from a cursor, which likewise remembers its first fault and
 * from then on yields zeros and empty strings: a decoder checks `fault` once,
 * before it trusts or allocates for what it took. */
#ifndef JRN_WIRE_H
#define JRN_WIRE_H

#include <string.h>

#include "jrn.h"

enum { VARINT_MAX = 10 };

struct cursor {
	const uint8_t *next;
	size_t left;
	const char *fault;
};

static inline struct cursor
cursor_over(const void *bytes, size_t len)
{
	return (struct cursor){.next = bytes, .left = len};
}

/* Does nothing when `fault` is NULL, so that it can take a check's verdict. */
static inline void
reject(struct cursor *c, const char *fault)
{
	if (fault == NULL)
		return;
	if (c->fault == NULL)
		c->fault = fault;
	c->left = 0;
}

static inline uint32_t
load_u32(const uint8_t *p)
{
	return (uint32_t)p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 |
	    (uint32_t)p[3] << 24;
}

static inline uint64_t
load_u64(const uint8_t *p)
{
	return load_u32(p) | (uint64_t)load_u32(p + 4) << 32;
}

static inline void
store_u32(uint8_t *p, uint32_t n)
{
	for (int i = 0; i < 4; i++)
		p[i] = (uint8_t)(n >> 8 * i);
}

static inline void
store_u64(uint8_t *p, uint64_t n)
{
	store_u32(p, (uint32_t)n);
	store_u32(p + 4, (uint32_t)(n >> 32));
}

/* Returns the byte after the varint. */
static inline uint8_t *
store_varint(uint8_t *p, uint64_t n)
{
	for (; n >= 0x80; n >>= 7)
		*p++ = (uint8_t)(n | 0x80);
	*p++ = (uint8_t)n;
	return p;
}

static inline uint64_t
zigzag(int64_t n)
{
	return n < 0 ? ~((uint64_t)n << 1) : (uint64_t)n << 1;
}

/* jrn_buf_reserve(), without a call when there is room. */
static inline uint8_t *
room_for(struct jrn_buf *out, size_t len)
{
	if (len < out->cap - out->len)
		return (uint8_t *)out->data + out->len;
	return (uint8_t *)jrn_buf_reserve(out, len);
}

/* Keeps what was stored in the room, up to `end`. */
static inline void
fill_to(struct jrn_buf *out, uint8_t *end)
{
	*end = '\0';
	out->len = (size_t)(end - (uint8_t *)out->data);
}

/* NULL when fewer than len bytes are left. */
static inline const uint8_t *
take(struct cursor *c, uint64_t len)
{
	const uint8_t *start = c->next;

	if (len > c->left) {
		reject(c, "a field runs past the end of its record");
		return NULL;
	}
	if (len > 0)
		c->next += len;
	c->left -= (size_t)len;
	return start;
}

static inline uint8_t
take_byte(struct cursor *c)
{
	const uint8_t *p = take(c, 1);

	return p != NULL ? *p : 0;
}

static inline void
put_varint(struct jrn_buf *out, uint64_t n)
{
	uint8_t *room = room_for(out, VARINT_MAX);

	if (room != NULL)
		fill_to(out, store_varint(room, n));
}

static inline uint64_t
take_varint(struct cursor *c)
{
	uint64_t n = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		const uint8_t byte = take_byte(c);

		n |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < (shift < 63 ? 0x80 : 2))
			return n;
	}
	reject(c, "a number has more than 64 bits");
	return 0;
}

static inline uint32_t
take_at_most(struct cursor *c, uint32_t most)
{
	const uint64_t n = take_varint(c);

	if (n <= most)
		return (uint32_t)n;
	reject(c, "a number is out of range");
	return 0;
}

/* A count of items that follow, each of which takes a byte at least. */
static inline uint32_t
take_count(struct cursor *c, uint32_t most)
{
	return take_at_most(c, c->left < most ? (uint32_t)c->left : most);
}

static inline void
put_signed(struct jrn_buf *out, int64_t n)
{
	put_varint(out, zigzag(n));
}

static inline int64_t
take_signed(struct cursor *c)
{
	const uint64_t n = take_varint(c);

	return n & 1 ? -(int64_t)(n >> 1) - 1 : (int64_t)(n >> 1);
}

static inline void
put_u64(struct jrn_buf *out, uint64_t n)
{
	uint8_t bytes[8];

	store_u64(bytes, n);
	jrn_buf_add(out, bytes, sizeof bytes);
}

static inline uint64_t
take_u64(struct cursor *c)
{
	const uint8_t *p = take(c, 8);

	return p != NULL ? load_u64(p) : 0;
}

static inline void
put_block(struct jrn_buf *out, const void *bytes, size_t len)
{
	put_varint(out, len);
	jrn_buf_add(out, bytes, len);
}

static inline struct cursor
take_block(struct cursor *c)
{
	const uint64_t len = take_varint(c);
	const uint8_t *bytes = take(c, len);

	if (c->fault != NULL)
		return (struct cursor){(const uint8_t *)"", 0, c->fault};
	return cursor_over(bytes, (size_t)len);
}

/* NULL is written as "". */
static inline void
put_string(struct jrn_buf *out, const char *text)
{
	if (text == NULL)
		text = "";
	jrn_buf_add(out, text, strlen(text) + 1);
}

/* Borrowed from the cursor's memory. */
static inline const char *
take_string(struct cursor *c)
{
	const uint8_t *start = c->next;
	const uint8_t *nul = c->left > 0 ? memchr(start, '\0', c->left) : NULL;

	if (nul == NULL) {
		reject(c, "a string has no end");
		return "";
	}
	take(c, (size_t)(nul - start) + 1);
	return (const char *)start;
}

static inline void
take_string_into(struct cursor *c, char *field, size_t size)
{
	const char *text = take_string(c);
	const size_t len = strlen(text);

	field[0] = '\0';
	if (len < size)
		memcpy(field, text, len + 1);
	else
		reject(c, "a string is too long");
}

static inline uint64_t
hash_word(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Tells histories apart; it is no defence against forgery. */
static inline uint64_t
hash_bytes(uint64_t hash, const void *bytes, size_t len)
{
	const uint8_t *p = bytes;
	uint64_t last = 0;

	hash = hash_word(hash, (uint64_t)len + 1);
	for (; len >= 8; p += 8, len -= 8)
		hash = hash_word(hash, load_u64(p));
	while (len > 0)
		last = last << 8 | p[--len];
	return hash_word(hash, last);
}

#endif
