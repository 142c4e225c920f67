/* The commands that only look at a journal.  None of this opens a database. */
#ifndef SHOW_SHOW_H
#define SHOW_SHOW_H

#include "cli/options.h"
#include "show/filter.h"

struct show_request {
	struct filter_request filters;
	const char *dialect; /* NULL for the source's */
	bool undo;
	bool stats;
};

/* Prints the entries that pass, their counts, or the SQL that reverses them. */
int show_entries(const struct options *options,
    const struct show_request *request, struct jrn_error *err);
/* Reads every entry, which verifies its checksum and its sequence. */
int show_check(const struct options *options, struct jrn_error *err);
/* Prints the sequences that --from and --to resolve to. */
int show_points(const struct options *options, struct jrn_error *err);
int show_receivers(const struct options *options, struct jrn_error *err);

#endif
