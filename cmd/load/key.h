/* The key at which a load goes on, as one word. */
#ifndef LOAD_KEY_H
#define LOAD_KEY_H

#include "jrn.h"

void key_encode(struct jrn_buf *out, const struct jrn_table *table,
    const struct jrn_value *row);
/* A row from the arena, with only the key set; NULL if the text is no key of
 * that table. */
const struct jrn_value *key_decode(
    const char *text, const struct jrn_table *table, struct jrn_arena *arena);

#endif
