/* A catalog whose recent changes can be taken back, for the writer's rollback
 * and the reader's rewind.  A replaced table stays valid until forgotten. */
#ifndef JRN_HISTORY_H
#define JRN_HISTORY_H

#include "jrn.h"

#pragma GCC visibility push(hidden)

struct jrn_revision {
	uint64_t id;
	struct jrn_table *replaced; /* NULL if there was none */
};

/* Starts zeroed. */
struct jrn_history {
	struct jrn_catalog catalog;
	struct jrn_revision *revisions;
	size_t count;
	size_t cap;
};

/* Makes `table` the definition of `id`, or with NULL drops it.  Owns the table
 * even on failure, which changes nothing. */
int jrn_history_set(struct jrn_history *history, uint64_t id,
    struct jrn_table *table, struct jrn_error *err);
/* Takes back all but the oldest `count` revisions.  It cannot fail. */
void jrn_history_undo(struct jrn_history *history, size_t count);
/* Makes the oldest `count` revisions final. */
void jrn_history_forget(struct jrn_history *history, size_t count);
void jrn_history_release(struct jrn_history *history);

#pragma GCC visibility pop

#endif
