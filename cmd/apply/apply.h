/* jrn-apply. */
#ifndef APPLY_APPLY_H
#define APPLY_APPLY_H

#include "cli/options.h"

struct apply_flags {
	bool dry_run;
};

int apply_main(const struct options *options, const struct apply_flags *flags,
    struct jrn_error *err);

#endif
