/* jrn-prune. */
#ifndef PRUNE_PRUNE_H
#define PRUNE_PRUNE_H

#include "cli/options.h"

struct prune_flags {
	const char *keep;
	bool dry_run;
};

int prune_main(const struct options *options, const struct prune_flags *flags,
    struct jrn_error *err);

/* The oldest claim on a journal.  Starts zeroed. */
struct need {
	bool found;
	uint64_t passed;       /* nobody needs this sequence, or any before */
	struct jrn_buf holder; /* for people; the caller releases it */
};

/* Asks the journal's folder and, if the model names one, the target. */
int need_find(
    const struct model *model, struct need *need, struct jrn_error *err);

#endif
