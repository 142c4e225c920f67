/* The entries between --from and --to, for commands that only look. */
#ifndef CLI_BOUND_H
#define CLI_BOUND_H

#include "cli/options.h"

enum bound_kind {
	BOUND_NONE,
	BOUND_PRESENT, /* no --to: what was committed when we began */
	BOUND_SEQ,
	BOUND_CHANGE, /* the whole change that has that sequence */
	BOUND_TIME,
	BOUND_POS /* or any point that only the commits ahead can place */
};

struct bound {
	const struct options *options;
	struct jrn_reader *reader;
	bool in_files;         /* the journal can be opened a second time */
	bool whole;            /* see bound_open_whole() */
	struct jrn_place from; /* zeroed when there is no --from */
	/* The last sequence to show, which can lie inside a change; UINT64_MAX
	 * until it is known. */
	uint64_t last;
	uint64_t reached; /* the last sequence passed */
	bool ended;       /* nothing more will be given */
	enum bound_kind kind;
	uint64_t cleared; /* BOUND_POS: known to lie within the bound */
};

/* An HB, or a CM without JRN_MORE. */
bool entry_is_checkpoint(const struct jrn_entry *entry);

/* Resolves --to, and moves the reader, which is at a checkpoint, to any --from.
 */
int bound_open(struct bound *bound, const struct options *options,
    struct jrn_reader *reader, struct jrn_error *err);
/* Likewise, but each point backs to the last checkpoint at or before it. */
int bound_open_whole(struct bound *bound, const struct options *options,
    struct jrn_reader *reader, struct jrn_error *err);
/* Whether the entry lies beyond the bound, and so do all after it. */
bool bound_excludes(const struct bound *bound, const struct jrn_entry *entry);
/* As jrn_reader_next(), within the bounds.  It never seeks. */
int bound_next(
    struct bound *bound, struct jrn_entry *entry, struct jrn_error *err);

#endif
