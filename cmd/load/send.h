/* The source's half of a load: tables as LB, PT, LC and LE entries. */
#ifndef LOAD_SEND_H
#define LOAD_SEND_H

#include "db/read.h"
#include "model/model.h"

/* Where the entries go: a pipe, or a target. */
struct outlet {
	void *context;
	/* Whether to send the table.  *after is key_encode() of the last row
	 * that is there already, or "". */
	bool (*wants)(
	    void *context, const struct jrn_table *table, const char **after);
	int (*take)(void *context, const struct jrn_entry *entry,
	    struct jrn_error *err);
};

struct sender {
	const struct model *model;
	struct db *db;
	struct jrn_reader *journal; /* NULL in a plain copy */
	struct jrn_header header;   /* of the load */
	struct snapshot *snapshot;
	struct jrn_catalog tables; /* those that are selected */
};

/* Notes where the journal ends, if there is one, and then opens a snapshot.
 * `selections` is as for selections_have(), and must outlive the sender, which
 * is closed even after a failure. */
int sender_open(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err);
int sender_run(
    struct sender *sender, const struct outlet *outlet, struct jrn_error *err);
void sender_close(struct sender *sender);

#endif
