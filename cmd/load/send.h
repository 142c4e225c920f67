/* The source's half of a load: tables as LB, PT, LC and LE entries. */
#ifndef LOAD_SEND_H
#define LOAD_SEND_H

#include "load/parts.h"
#include "model/model.h"

struct sender;

/* Where the entries go: a pipe, or a target. */
struct outlet {
	void *context;
	/* Whether to send the table.  *after is key_encode() of the last row
	 * that is there already, or "". */
	bool (*wants)(
	    void *context, const struct jrn_table *table, const char **after);
	int (*take)(void *context, const struct jrn_entry *entry,
	    struct jrn_error *err);
	/* Loads a table by itself, from its LB on, in parts.  JRN_END as from a
	 * scan.  NULL if it cannot. */
	int (*divide)(void *context, const struct sender *sender,
	    const struct jrn_entry *begin, struct parts *parts,
	    struct jrn_error *err);
	/* It takes only one LB for a table.  That then waits until the snapshot
	 * is known to be able to read it. */
	bool begins_once;
};

/* Counts rows into a chunk.  Starts zeroed.  Each chunk costs a sync, so the
 * first few double in size. */
struct chunk {
	unsigned doublings;
	size_t rows;
	size_t bytes;
};

/* Returns JRN_END if the row ends the chunk, and JRN_EINTR after a signal. */
int chunk_add(struct chunk *chunk, const struct jrn_table *table,
    const struct jrn_value *row, struct jrn_error *err);

struct sender {
	size_t jobs; /* for outlet.divide; set after sender_open() */
	const struct model *model;
	struct db *db;
	struct jrn_reader *journal; /* NULL in a plain copy */
	const char *folder;       /* the journal's, if it learns of this load */
	struct jrn_header header; /* of the load */
	struct snapshot *snapshot;
	struct jrn_catalog tables; /* those that are selected */
};

/* Notes where the journal ends, if there is one, and then opens a snapshot.
 * `selections` is as for selections_have(), and must outlive the sender, which
 * is closed even after a failure. */
int sender_open(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err);
/* The same, but the journal is told of no load. */
int sender_look(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err);
/* Takes a newer snapshot, and lists the tables again. */
int sender_renew(struct sender *sender, struct jrn_error *err);
int sender_run(
    struct sender *sender, const struct outlet *outlet, struct jrn_error *err);
/* Whether several connections can read one table. */
bool sender_can_share(const struct sender *sender, bool is_resumable);
/* JRN_END if another connection, in a later snapshot, finds the table changed.
 */
int sender_finds_same(const struct sender *sender, struct db *db,
    const struct jrn_table *table, struct jrn_error *err);
void sender_close(struct sender *sender);

#endif
