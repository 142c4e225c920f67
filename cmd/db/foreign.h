/* Foreign keys whose actions change the child's rows. */
#ifndef DB_FOREIGN_H
#define DB_FOREIGN_H

#include "jrn.h"

static inline bool
foreign_acts(enum jrn_action action)
{
	return action == JRN_CASCADE || action == JRN_SET_NULL;
}

static inline bool
foreign_cascades(const struct jrn_foreign_key *key)
{
	return foreign_acts(key->on_delete) || foreign_acts(key->on_update);
}

/* NULL if the parent is not among the tables. */
static inline const struct jrn_table *
foreign_parent(
    const struct jrn_catalog *tables, const struct jrn_foreign_key *key)
{
	return jrn_catalog_find_name(
	    tables, key->parent_schema, key->parent_name);
}

#endif
