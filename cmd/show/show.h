/* The commands that only look at a journal.  None of this opens a database. */
#ifndef SHOW_SHOW_H
#define SHOW_SHOW_H

#include "cli/options.h"
#include "show/filter.h"

/* Prints the entries that pass, or with `as_stats` their counts. */
int show_entries(const struct options *options,
    const struct filter_request *request, bool as_stats, struct jrn_error *err);
/* Reads every entry, which verifies its checksum and its sequence. */
int show_check(const struct options *options, struct jrn_error *err);
/* Prints the sequences that --from and --to resolve to. */
int show_points(const struct options *options, struct jrn_error *err);
int show_receivers(const struct options *options, struct jrn_error *err);

#endif
