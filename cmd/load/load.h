/* Loads, from end to end. */
#ifndef LOAD_LOAD_H
#define LOAD_LOAD_H

#include "cli/options.h"
#include "task/task.h"

struct load_flags {
	const char *jobs;
};

/* jrn-load. */
int load_main(const struct options *options, const struct load_flags *flags,
    struct jrn_error *err);
/* jrn-apply, given a load on a pipe or in a file. */
int load_from_stream(const struct options *options, struct jrn_reader *reader,
    struct jrn_error *err);
/* jrn-apply, taking a --recover load, which is removed from the task with the
 * last table's commit. */
int load_for_recovery(
    struct task *task, const struct recovery *recovery, struct jrn_error *err);

#endif
