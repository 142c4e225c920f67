/* jrn-verify. */
#ifndef VERIFY_VERIFY_H
#define VERIFY_VERIFY_H

#include "cli/options.h"

struct verify_flags {
	bool structure;
	const char *limit;
	const char *wait;
};

int verify_main(const struct options *options, const struct verify_flags *flags,
    struct jrn_error *err);

#endif
