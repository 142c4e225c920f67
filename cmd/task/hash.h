/* FNV-1a.  Its results are stored, so it must never change. */
#ifndef TASK_HASH_H
#define TASK_HASH_H

#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t
hash_byte(uint64_t hash, uint8_t byte)
{
	return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t
hash_text(uint64_t hash, const char *text)
{
	do
		hash = hash_byte(hash, (uint8_t)*text);
	while (*text++ != '\0');
	return hash;
}

static inline uint64_t
hash_number(uint64_t hash, uint64_t number)
{
	for (unsigned shift = 0; shift < 64; shift += 8)
		hash = hash_byte(hash, (uint8_t)(number >> shift));
	return hash;
}

#endif
