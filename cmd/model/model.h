/* The settings of a run: the model file, -o, the flags and the environment,
 * already ranked. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/rule.h"
#include "model/selection.h"

enum repair { REPAIR_NO, REPAIR_YES, REPAIR_SKIP, REPAIR_TRACE };
enum mode { MODE_AUTO, MODE_TRANSACTIONAL, MODE_BATCH };
enum clear { CLEAR_AUTO, CLEAR_YES, CLEAR_NO };
/* UNSET leaves it to what the journal was last told. */
enum release { RELEASE_UNSET, RELEASE_CAPTURED, RELEASE_APPLIED };
enum origin { ORIGIN_UNSET, ORIGIN_ANY, ORIGIN_LOCAL };

enum access { ACCESS_AUTO, ACCESS_KEY, ACCESS_SQL, ACCESS_RRN, ACCESS_BACKUP };
enum invalid { INVALID_STOP, INVALID_NULL };
enum members { MEMBERS_ALL, MEMBERS_FIRST };

/* From DDL_ALTER on, the target is altered. */
enum ddl { DDL_YES, DDL_NO, DDL_IGNORE, DDL_ALTER, DDL_ALTER_DROP };
/* DROP_UNSET leaves it to `ddl`. */
enum drop { DROP_UNSET, DROP_NO, DROP_YES };
enum allow { ALLOW_YES, ALLOW_NO, ALLOW_SKIP };

/* The keys that can differ from table to table. */
struct policy {
	enum mode mode;
	enum repair repair;
	enum clear clear_before_load;
	const char *clear_sql; /* NULL for the engine's own way */
	enum access access;
	enum invalid invalid;
	enum members members;
	bool keeps_orphans;
	bool update_only;
	enum ddl ddl;
	enum drop drop_table;
	enum allow truncate;
	enum allow member_add;
	enum allow member_remove;
	enum allow reorganize;
	bool withholds_refresh;
	bool continue_on_error;
	const char *trace_file; /* NULL for the default */
	struct rule_set rules;
};

struct model {
	const char *source; /* each NULL when it is named nowhere */
	const char *target;
	const char *journal;
	const char *name;
	const char *server_name;
	struct selection selection;
	bool target_state;
	enum release release;
	enum origin origin;
	bool full_images;
	size_t batch_memory;
	int64_t batch_ms;
	struct jrn_writer_options writer;
	struct policy defaults;
	struct model_section *sections; /* [table GLOB], in the file's order */
	struct rules rules;
	struct jrn_arena arena;
};

/* Gives every key its default. */
void model_init(struct model *model);
/* Sets a key of [model] as -o does, from a copy of the text. */
int model_set(struct model *model, const char *key, const char *value,
    struct jrn_error *err);
/* Adds one glob to a list in model->selection, as -T and -X do. */
int model_add_glob(struct model *model, struct patterns *patterns,
    const char *glob, struct jrn_error *err);
/* Sets what the file sets. */
int model_read(struct model *model, const char *path, struct jrn_error *err);

/* The defaults, overridden by each section that names the table. */
void model_policy(const struct model *model, const struct jrn_table *table,
    struct policy *policy);
void model_release(struct model *model);

/* policy.c */

/* A hash of the keys that decide which rows and columns a table gets; 0 when it
 * has none.  It is stored, so it must never change. */
uint64_t model_mapping_hash(const struct policy *policy);
uint64_t policy_tags_hash(const struct policy *policy);
/* Whether rows are found by their record numbers. */
bool policy_is_numbered(const struct policy *policy);
/* Whether the target's table also holds rows from elsewhere. */
bool policy_shares_table(const struct policy *policy);
/* Whether `columns` and `exclude_columns` let the column through. */
bool policy_carries(const struct policy *policy, const struct jrn_table *table,
    uint32_t column);
/* clear_sql, or NULL if that only spells out the default. */
const char *policy_clear_sql(const struct policy *policy);

#endif
