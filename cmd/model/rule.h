/* The keys that name columns, or hold SQL.  They can be judged only against a
 * table, so each remembers where it was written. */
#ifndef MODEL_RULE_H
#define MODEL_RULE_H

#include "jrn.h"

#define RULES_MAX 4096

/* The numbers are hashed and stored. */
enum rule_kind {
	RULE_TO,
	RULE_COLUMNS,
	RULE_EXCLUDE_COLUMNS,
	RULE_KEY,
	RULE_WHERE,
	RULE_RENAME,
	RULE_TYPE,
	RULE_COMPUTE,
	RULE_TAG,
	RULE_CAPTURE_COLUMNS,
	RULE_TYPE_SECTION
};

struct rule {
	enum rule_kind kind;
	const char *glob;   /* of its [table] section; NULL in [model] */
	const char *column; /* COL, or the type that a [type] names; or "" */
	const char *type;   /* of compute.COL TYPE; or "" */
	const char *value;  /* "" restores the default */
	/* The source's columns that it names, outside any SQL. */
	const char **names;
	size_t name_count;
	const char *origin; /* "shop.ini:7: rename.name", for messages */
	const void *section;
	unsigned line;
};

/* All of a model's, in the order in which they were set. */
struct rules {
	struct rule **at;
	size_t count;
};

/* Those that hold for one table. */
struct rule_set {
	const struct rules *all;
	uint8_t has[RULES_MAX / 8];
};

struct model;

/* Where a setting stands.  -o has no path. */
struct rule_place {
	const char *path;
	unsigned line;
	const char *glob;
	const void *section; /* tells sections apart */
};

/* Returns JRN_END if the key is no rule's.  The texts are as the file has them.
 */
int rule_add(struct model *model, const struct rule_place *place,
    const char *key, const char *value, struct jrn_error *err);
/* A setting in [type TYPE]. */
int rule_add_type(struct model *model, const struct rule_place *place,
    const char *type, const char *key, const char *value,
    struct jrn_error *err);

struct nearest;

void rule_offer_keys(struct nearest *nearest);

void rules_choose(struct rule_set *set, const struct rules *all,
    const struct jrn_table *table);
/* The next of that kind from *at on, which starts at 0; or NULL. */
const struct rule *rules_next(
    const struct rule_set *set, enum rule_kind kind, size_t *at);
const struct rule *rules_find(const struct rule_set *set, enum rule_kind kind);
/* The last of that kind that names the column, or NULL. */
const struct rule *rules_naming(const struct rule_set *set, enum rule_kind kind,
    const struct jrn_table *table, uint32_t column);
/* The type that type.COL or a [type] section gives the column, or NULL. */
const struct rule *rules_type_of(
    const struct rule_set *set, const struct jrn_table *table, uint32_t column);
bool rule_matches_type(const struct rule *rule, const char *native);

/* The column with that name, or else the only one that has it in another letter
 * case, or -1. */
int32_t rule_column(const struct jrn_table *table, const char *name);
/* JRN_EUSAGE, with the rule's origin before the message. */
int rule_fail(const struct rule *rule, struct jrn_error *err, const char *fmt,
    ...) JRN_PRINTF(3, 4);
int rule_no_column(const struct rule *rule, const struct jrn_table *table,
    const char *name, struct jrn_error *err);
/* JRN_EDATA, for a change that lacks a value which `purpose` needs. */
int rule_lacks(const char *purpose, const char *column, struct jrn_error *err);

#endif
