/* The settings of a run: the model file, -o, the flags and the environment,
 * already ranked. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/selection.h"

enum repair { REPAIR_NO, REPAIR_YES, REPAIR_SKIP };
enum clear { CLEAR_AUTO, CLEAR_YES, CLEAR_NO };
/* RELEASE_UNSET leaves it to what the journal was last told. */
enum release { RELEASE_UNSET, RELEASE_CAPTURED, RELEASE_APPLIED };

/* The keys that can differ from table to table. */
struct policy {
	enum repair repair;
	enum clear clear_before_load;
	const char *clear_sql; /* NULL for the engine's own way */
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
	bool full_images;
	struct jrn_writer_options writer;
	struct policy defaults;
	struct model_section *sections; /* [table GLOB], in the file's order */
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
/* Warns of each [table GLOB] that names none of the tables. */
void model_warn_unused(
    const struct model *model, const struct jrn_catalog *tables);

/* The defaults, overridden by each section that names the table. */
void model_policy(const struct model *model, const struct jrn_table *table,
    struct policy *policy);
void model_release(struct model *model);

#endif
