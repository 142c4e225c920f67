/* jrn-apply --exec: a task whose target is a command. */
#ifndef FEED_FEED_H
#define FEED_FEED_H

#include "cli/options.h"

/* As typed; each may be NULL. */
struct feed_flags {
	const char *command;
	const char *dialect;
	const char *state;
	const char *timeout;
};

int feed_main(const struct options *options, const struct feed_flags *flags,
    struct jrn_error *err);
/* Without --exec: refuses the options that only it has a use for. */
int feed_check_unused(const struct options *options,
    const struct feed_flags *flags, struct jrn_error *err);

#endif
