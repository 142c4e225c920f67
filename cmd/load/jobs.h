/* Loading one table over several connections. */
#ifndef LOAD_JOBS_H
#define LOAD_JOBS_H

#include "load/receive.h"
#include "load/send.h"

/* As outlet.divide, for a struct receiver. */
int jobs_load(void *receiver, const struct sender *sender,
    const struct jrn_entry *begin, struct parts *parts, struct jrn_error *err);

#endif
