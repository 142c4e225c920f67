/* Hashes of values, equal whenever a target's column holds them as one. */
#ifndef VERIFY_DIGEST_H
#define VERIFY_DIGEST_H

#include "jrn.h"

uint64_t digest_mix(uint64_t hash, uint64_t word);
/* The value is as it was fitted to the column, or as it was read from it. */
uint64_t digest_value(
    const struct jrn_column *column, const struct jrn_value *value);

#endif
