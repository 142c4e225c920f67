/* Sums by key, for any number of keys in bounded memory. */
#ifndef VERIFY_TALLY_H
#define VERIFY_TALLY_H

#include <stdio.h>

#include "jrn.h"

/* So many keys stay in memory; more go to temporary files. */
#define TALLY_IN_MEMORY ((size_t)3 << 17)
#define TALLY_PARTS 64

/* The source's rows count as plus, and the target's as minus. */
struct key_sum {
	uint64_t key; /* a hash, and not 0 */
	uint64_t sum; /* of the hashes of the rows */
	int64_t rows;
	uint64_t changes; /* that are on their way, and excuse a difference */
};

/* Starts zeroed. */
struct tally {
	struct key_sum *slots;
	size_t size;
	size_t count;
	FILE *parts[TALLY_PARTS];
	unsigned depth;
};

typedef int tally_fn(
    void *context, const struct key_sum *sum, struct jrn_error *err);

int tally_add(
    struct tally *tally, const struct key_sum *more, struct jrn_error *err);
/* NULL if it has no such key.  Only up to TALLY_IN_MEMORY keys. */
const struct key_sum *tally_find(const struct tally *tally, uint64_t key);
/* Lends `take` each key whose rows do not cancel out, and empties the tally. */
int tally_drain(
    struct tally *tally, tally_fn *take, void *context, struct jrn_error *err);
void tally_release(struct tally *tally);

#endif
