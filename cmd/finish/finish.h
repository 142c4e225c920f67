/* jrn-load --finish: what a target needs before an application writes to it. */
#ifndef FINISH_FINISH_H
#define FINISH_FINISH_H

#include "apply/counterpart.h"
#include "cli/options.h"
#include "db/schema.h"
#include "format/report.h"

int finish_main(const struct options *options, struct jrn_error *err);

/* The rest is what its files share. */

struct finisher {
	const struct options *options;
	struct db *source;
	struct jrn_catalog tables; /* all of the source's */
	struct db *target;
	struct task task;
	struct report omissions;
	uint64_t sequences; /* that were set; the others were added */
	uint64_t defaults;
	uint64_t foreign_keys;
	uint64_t analysed;
	uint64_t broken_keys;
};

/* A table on both sides. */
struct finishing {
	struct finisher *finisher;
	struct counterpart pair;
	struct jrn_table *shape;
};

/* finish.c.  JRN_END if the task does not have the table, or it is someone
 * else's.  It is closed in any case. */
int finishing_open(struct finishing *table, struct finisher *finisher,
    const struct jrn_table *source, struct jrn_error *err);
void finishing_close(struct finishing *table);
/* Where the target has a column of the source, or -1. */
int32_t finishing_column(const struct finishing *table, uint32_t from);

/* omission.c: the list of what was not carried.  `why` may be NULL. */
void omit(struct finisher *finisher, const struct schema_object *object,
    const char *why);
/* Lists the object if rc is JRN_EDATA, and returns any other failure. */
int omit_if_refused(struct finisher *finisher,
    const struct schema_object *object, int rc, const struct jrn_error *err);
void omit_what_differs(const struct finishing *table);
int omit_objects(struct finisher *finisher, struct jrn_error *err);

/* sequences.c, defaults.c and references.c */
int finish_free_sequences(struct finisher *finisher, struct jrn_error *err);
int finish_sequences(const struct finishing *table, struct jrn_error *err);
int finish_defaults(const struct finishing *table, struct jrn_error *err);
int finish_references(const struct finishing *table, struct jrn_error *err);

#endif
