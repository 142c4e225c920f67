/* The constant columns that tell one source's rows from another's. */
#ifndef APPLY_TAG_H
#define APPLY_TAG_H

#include "db/write.h"
#include "model/model.h"

/* An integer if it is written as one, and otherwise text. */
struct jrn_value tag_value(const struct rule *tag);
/* An image, from the arena, that has the table's tags and no other value. */
int tags_image(const struct target_table *target, const struct policy *policy,
    struct jrn_arena *arena, struct jrn_value **image, struct jrn_error *err);
/* Whether the table has no row with the policy's tags, if there are any. */
int tags_is_empty(struct target_table *target, const struct policy *policy,
    bool *empty, struct jrn_error *err);
/* Removes those rows. */
int tags_clear(struct target_table *target, const struct policy *policy,
    struct jrn_error *err);

#endif
