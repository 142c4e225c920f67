/* Leaving out the SC and CM of a transaction that a filter has emptied. */
#ifndef FORMAT_SIEVE_H
#define FORMAT_SIEVE_H

#include "jrn.h"

/* Starts zeroed but for the first three. */
struct sieve {
	int (*emit)(void *context, const struct jrn_entry *entry,
	    struct jrn_error *err);
	void *context;
	bool drops_empty;
	uint64_t held_seq; /* of an SC that is not emitted yet, or 0 */
	bool txn_counts;   /* a change of this transaction has come */
};

/* Takes an entry that has passed the filter. */
int sieve_take(
    struct sieve *sieve, const struct jrn_entry *entry, struct jrn_error *err);

#endif
