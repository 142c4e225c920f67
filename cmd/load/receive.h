/* The target's half of a load. */
#ifndef LOAD_RECEIVE_H
#define LOAD_RECEIVE_H

#include "apply/mapping.h"
#include "load/parts.h"

struct receiver {
	struct task *task;
	struct jrn_checkpoint base; /* where the journal ended */
	uint64_t load_id;
	uint64_t recovery_id; /* the recovery that this load fulfils, or 0 */
	size_t tables_left;
	bool makes_shared; /* its plan creates a table that has tags */

	/* The table at work; its id is 0 between tables and in one that is
	 * done. */
	uint64_t table_id;
	struct mapping mapping;
	struct policy policy;
	struct kept_cut cut;
	bool resumed;
	uint64_t rows;
	uint64_t repairs;

	uint64_t total_tables;
	uint64_t total_rows;
};

/* Commits the tables as loading, having checked that each may be filled.  If an
 * earlier load of some of them was interrupted, this one goes on with it.  The
 * receiver is closed even after a failure. */
int receiver_open(struct receiver *receiver, struct task *task,
    const struct jrn_header *header, const struct jrn_catalog *tables,
    struct jrn_error *err);
/* As in struct outlet. */
bool receiver_wants(
    void *receiver, const struct jrn_table *table, const char **after);
int receiver_take(
    void *context, const struct jrn_entry *entry, struct jrn_error *err);
/* Waits for the rows that were taken. */
int receiver_flush(struct receiver *receiver, struct jrn_error *err);
/* Makes a receiver that takes rows of the leader's table, on the connection of
 * `task`, which has no state. */
int receiver_assist(struct receiver *receiver, const struct receiver *leader,
    struct task *task, struct jrn_error *err);
/* Notes that some rows of the table will be as of a later snapshot. */
int receiver_spread(struct receiver *receiver, const struct jrn_cut *later,
    struct jrn_error *err);
/* Commits the assistant's rows, or else the leader's transaction, with what is
 * left of the table; with no parts, an interrupted table starts again. */
int receiver_commit_parts(struct receiver *leader, struct receiver *assistant,
    const struct parts *parts, struct jrn_error *err);
void receiver_close(struct receiver *receiver);

#endif
