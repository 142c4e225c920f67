/* The order of dates and times, however they are written. */
#ifndef MODEL_MOMENT_H
#define MODEL_MOMENT_H

#include <stddef.h>

/* Reads 2026-12-25, 04:00, 2026-12-25T04:00:00.5+01:00, infinity and the like.
 * A date is its midnight, and no zone is UTC.  Any other text comes after all
 * of those, in the order of its bytes. */
int moment_compare(const char *a, size_t a_len, const char *b, size_t b_len);

#endif
