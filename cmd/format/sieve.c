/* An SC is held back until a change of its transaction comes. */
#include "format/sieve.h"

static int
emit_change(
    struct sieve *sieve, const struct jrn_entry *entry, struct jrn_error *err)
{
	const struct jrn_entry begin = {.type = JRN_SC,
	    .seq = sieve->held_seq,
	    .last_seq = sieve->held_seq,
	    .txn = entry->txn};

	sieve->held_seq = 0;
	sieve->txn_counts = true;
	if (begin.seq != 0 && sieve->emit(sieve->context, &begin, err) < 0)
		return err->code;
	return sieve->emit(sieve->context, entry, err);
}

int
sieve_take(
    struct sieve *sieve, const struct jrn_entry *entry, struct jrn_error *err)
{
	bool counts = true;

	if (entry->table != NULL)
		return emit_change(sieve, entry, err);
	if (entry->type != JRN_HB && sieve->drops_empty) {
		counts = sieve->txn_counts;
		sieve->txn_counts = false;
		sieve->held_seq = entry->type == JRN_SC ? entry->seq : 0;
	}
	return counts ? sieve->emit(sieve->context, entry, err) : JRN_OK;
}
