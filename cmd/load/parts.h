/* A table that is loaded as several ranges of its key at once. */
#ifndef LOAD_PARTS_H
#define LOAD_PARTS_H

#include "db/read.h"

enum { MOST_JOBS = 32, MOST_PARTS = 2 * MOST_JOBS };

/* The bounds are as key_encode() writes them; empty is no bound. */
struct part {
	struct jrn_buf after;
	struct jrn_buf upto;
};

/* Starts zeroed. */
struct parts {
	struct part at[MOST_PARTS];
	bool is_done[MOST_PARTS];
	size_t count;
};

/* Divides the table into about `wanted` parts, by a sample of its rows. JRN_END
 * as from a scan. */
int parts_choose(struct parts *parts, struct snapshot *snapshot,
    const struct jrn_table *table, const struct table_facts *facts,
    size_t wanted, struct jrn_error *err);
/* What is left to load, as a task's resume key. */
void parts_encode(const struct parts *parts, struct jrn_buf *out);
/* False if the text is not that of parts. */
bool parts_decode(struct parts *parts, const char *text);
void parts_release(struct parts *parts);

#endif
