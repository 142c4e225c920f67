/* What the applier's files share.
 *
 * A pass reads the task, goes to the mark of the table that is furthest behind,
 * and commits groups of whole transactions.  Writes are queued, so a failure
 * comes late and vague.  Any failure therefore ends the pass with a rollback,
 * and the next pass narrows it down: it waits for each change from the suspect
 * on, and a last one commits all that comes before the change that failed. */
#ifndef APPLY_APPLIER_H
#define APPLY_APPLIER_H

#include "apply/apply.h"
#include "apply/mapping.h"
#include "apply/net.h"
#include "db/foreign.h"

#define NO_SEQ UINT64_MAX

/* What becomes of the rows of the table's latest refresh. */
enum copy_use { COPY_TAKEN, COPY_MERGED, COPY_PASSED };

/* One table, for the length of a pass. */
struct lane {
	struct lane *next;
	bool idle;          /* it takes no part, and stays where it is */
	uint64_t first_seq; /* it has every change before this */
	struct mapping mapping;
	struct policy policy;
	bool leaves_behind; /* its mapping does not feed some new column */
	bool is_accepting;  /* a --recover structure that has it is at work */
	bool is_in_group;
	enum copy_use copy;
	struct counters pending; /* since the last commit */
};

/* A change that cannot be applied. */
struct failure {
	bool found;
	uint64_t seq;            /* 0 when no one change is at fault */
	struct jrn_table *table; /* as it was there, or NULL likewise */
	bool has_drifted;        /* by then, though that may be rolled back */
	struct jrn_error error;
};

struct applier {
	const struct options *options;
	const struct model *model;
	bool dry_run;
	struct jrn_reader *reader;
	bool is_marked; /* a pipe, in which we have found our place */
	struct db *db;
	struct task task;
	struct lane *lanes;
	struct net *net;
	struct foreign_index cascades;

	uint64_t end_seq; /* no transaction after this commit is applied */
	/* Likewise, but only until the failure is recorded. */
	uint64_t hold_seq;
	bool saw_last_txn; /* the one that --to names by its id */
	/* From this sequence to the end of its group, each change is waited
	 * for. */
	uint64_t careful_from;
	bool commit_each; /* the commit itself failed */
	struct failure failure;
	/* Of the entry in hand, if that is not its own table; or NULL. */
	const struct jrn_table *at_fault;
	/* Where net changes failed: every table is applied in order up to this
	 * sequence, and these tables until the applier is level. */
	uint64_t in_order_to;
	struct numbers in_order;
	struct numbers stopped; /* tables that this run goes on without */

	/* The group: what the open transaction holds. */
	bool is_careful;
	bool is_whole; /* it ends at a checkpoint */
	uint64_t group_changes;
	uint64_t group_transactions;
	uint64_t group_tables;
	int64_t group_began_ms;
	/* Into which the latest changes were inserts. */
	const struct lane *inserting;
	uint64_t insert_run;

	struct counters totals;
	uint64_t transactions;
	uint64_t first_seq; /* at which the run began */
	bool has_started;   /* so this is a follower that connects anew */
};

/* start.c: takes pending recoveries and --from, and commits that. */
int start_run(struct applier *applier, struct jrn_error *err);
/* A run that ends well forgets its --from. */
int finish_run(struct applier *applier, struct jrn_error *err);

/* move.c: sends the selected tables to a point, in memory.  *is_skip says that
 * it only dropped one change. */
int move_to(struct applier *applier, const char *typed,
    const struct jrn_point *point, const char *selections, bool *is_skip,
    struct jrn_error *err);

/* lanes.c: puts the reader where the pass begins.  JRN_END if the journal has
 * not come that far. */
int lanes_open(struct applier *applier, struct jrn_error *err);
int lane_add(
    struct applier *applier, struct task_table *table, struct jrn_error *err);
/* Moves the marks up to a checkpoint.  Returns whether there is news to commit.
 */
bool lanes_advance(struct applier *applier, const struct jrn_checkpoint *to);
/* Then, that all before `seq` is done with too. */
void lanes_raise_floor(
    struct applier *applier, const struct jrn_checkpoint *at, uint64_t seq);
void lanes_close(struct applier *applier);

/* entry.c: any entry that has a table. */
int entry_apply(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err);
/* Whether the table takes part in this pass, and has yet to get the entry. */
bool entry_is_wanted(
    const struct task_table *table, const struct jrn_entry *entry);
/* Makes the target take every row change so far.  Each entry that is no row,
 * and each opening of a mapping, comes after this. */
int entry_flush(struct applier *applier, struct jrn_error *err);

/* cascade.c: what a UP or DL with JRN_CASCADE_OWED does to other rows. */
int cascade_apply(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err);

/* structure.c: any entry but a row.  `table` is NULL if the task lacks it. */
int structure_apply(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, bool is_skipped, struct jrn_error *err);
/* Opens the lane's mapping for the entry's definition of the table.  JRN_END if
 * the entry is of no use, since the table now awaits a refresh. */
int structure_map(struct applier *applier, struct task_table *table,
    const struct jrn_entry *entry, struct jrn_error *err);
/* Warns of each table that has drifted. */
void structure_warn(const struct applier *applier);

/* level.c: takes a --recover structure, all but the commit. */
int level_structure(struct applier *applier, const struct recovery *recovery,
    struct jrn_error *err);

/* pass.c: JRN_END when the run is over, JRN_OK when it needs another pass. */
int pass_run(struct applier *applier, struct jrn_error *err);
/* Commits in the midst of a transaction, up to but not including the entry. */
int pass_commit_before(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err);

/* failure.c: what the next pass must do about a failure in this one. */
int failure_of_entry(struct applier *applier, const struct jrn_entry *entry,
    struct jrn_error *err);
int failure_of_commit(struct applier *applier, struct jrn_error *err);
int failure_of_journal(struct applier *applier, struct jrn_error *err);
/* Records the failure in the task.  Returns it, unless the run can go on
 * without its table. */
int failure_report(struct applier *applier, struct jrn_error *err);
/* The error of a run that went on without some tables. */
int failure_of_run(const struct applier *applier, struct jrn_error *err);
void failure_forget(struct applier *applier);

/* batch.c: whether this change is folded with others. */
bool batch_takes(const struct applier *applier, const struct task_table *table,
    const struct jrn_entry *entry);
/* If net changes may be to blame for a failure, arranges a pass without them.
 */
bool batch_retreats(struct applier *applier, uint64_t seq);
/* How much longer a follower waits for more, before it commits a group. */
int64_t batch_patience_ms(const struct applier *applier);

/* summary.c */
int summary_of_run(const struct applier *applier, struct jrn_error *err);
int summary_of_dry_run(const struct applier *applier, struct jrn_error *err);

#endif
