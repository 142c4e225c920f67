/* A task: how far one target has come in one journal, table by table.
 *
 * The state lives in the target, in jrn_txn_state and jrn_table_state, and is
 * written in the transaction that writes the data.  Every such write replaces
 * the task's version by compare-and-set, so of two writers one fails.  A copy
 * in the journal's state/ folder follows the commit; with target_state = no,
 * that copy is all there is. */
#ifndef TASK_TASK_H
#define TASK_TASK_H

#include "db/write.h"
#include "model/model.h"

/* Everything up to the checkpoint is done with, and so is every change before
 * `floor`, which is 0 unless a person chose a point inside a transaction. */
struct mark {
	struct jrn_checkpoint checkpoint;
	uint64_t floor;
};

/* A list of numbers that owns its memory. */
struct numbers {
	uint64_t *at;
	size_t count;
};

int numbers_add(struct numbers *list, uint64_t number, struct jrn_error *err);
bool numbers_have(const struct numbers *list, uint64_t number);
void numbers_remove(struct numbers *list, size_t index);
void numbers_release(struct numbers *list);

/* A struct jrn_cut that owns its tickets. */
struct kept_cut {
	bool set;
	struct jrn_pos pos;
	struct jrn_range *tickets;
	size_t ticket_count;
};

int kept_cut_set(
    struct kept_cut *kept, const struct jrn_cut *cut, struct jrn_error *err);
bool kept_cut_holds(const struct kept_cut *kept, const struct jrn_entry *entry);
bool kept_cut_passed(const struct kept_cut *kept, const struct jrn_pos *pos);
void kept_cut_clear(struct kept_cut *kept);

enum table_state { TABLE_LOADING, TABLE_RUNNING, TABLE_STOPPED };

const char *table_state_name(enum table_state state);

struct counters {
	uint64_t inserts;
	uint64_t updates;
	uint64_t deletes;
	uint64_t repairs;
	uint64_t skips;
};

/* Flags of the columns in followed.laid, beside those of libjrn. */
enum laid_flag {
	LAID_OLD_FORMULA = 1 << 26, /* the target's is no longer the source's */
	LAID_UNFILLED = 1 << 28,    /* older rows are yet to get its `fill` */
	LAID_LACKING = 1 << 29,     /* they lack values that only a copy has */
	LAID_KEPT = 1 << 30 /* dropped or narrowed, and left so on purpose */
};

_Static_assert((int)LAID_UNFILLED > (int)JRN_COL_DECLARED,
    "a laid column has flags of both kinds");

/* The structure that the target's table follows.  It changes seldom, so it is
 * stored apart from the rest. */
struct followed {
	struct jrn_table *source;
	/* What the target has of it: each column has the source's id and the
	 * target's name, which is "" if it is left behind. */
	struct jrn_table *laid;
	/* Where DDL commits by itself: what `laid` becomes if the table no
	 * longer has the stamp `intended_from`. */
	struct jrn_table *intended;
	uint64_t intended_from;
	bool stored;
	bool dirty;
};

/* Replaces one of those with a copy of `table`, which may be NULL. */
int followed_set(struct followed *followed, struct jrn_table **member,
    const struct jrn_table *table, struct jrn_error *err);

struct task_table {
	uint64_t id;
	struct jrn_buf label; /* see jrn_table_label() */
	struct jrn_buf source_schema;
	struct jrn_buf source_name;
	struct jrn_buf schema; /* in the target */
	struct jrn_buf name;
	enum table_state state;
	uint64_t structure; /* table_structure() of what the target follows */
	uint64_t mapped; /* model_mapping_hash() of the keys that filled it */
	uint64_t tags;   /* policy_tags_hash() of the same */
	bool owned;      /* all of its rows came from this task */
	bool made;       /* this task created it */

	struct followed followed;
	struct jrn_buf drift; /* how the target differs, for people */
	bool misnamed;        /* it was renamed, and the target's was not */
	bool missed_rows;     /* rows came since a column was left behind */
	bool awaits_refresh;  /* until then, its changes are of no use */
	bool has_history;     /* it keeps rows that the source let go of */
	bool is_new;          /* its CT is yet to be carried out */
	/* The source dropped it: this only remembers what the target keeps. */
	bool gone;
	uint64_t accepted; /* as in struct task_state */

	bool apart; /* it is at `mark`, and not where the task is */
	struct mark mark;
	/* The changes that its load already holds. */
	struct kept_cut loaded;
	/* After a resumed load: the changes that only some of its rows hold. */
	struct kept_cut overlap;

	uint64_t load_id;          /* when its load began */
	struct jrn_buf resume_key; /* key_encode() of the last row committed */
	uint64_t loaded_rows;
	/* A binlog omits an update that changes nothing, and origin = local
	 * knows a load's transactions by this one. */
	uint64_t load_commits;

	struct counters counters;
	struct jrn_buf error;
	uint64_t error_seq;

	bool stored;       /* it has a row in the target */
	bool dirty;        /* that row is out of date */
	struct lane *lane; /* the applier's */
};

/* From now on, its load holds no change. */
void task_table_forget_load(struct task_table *table);
bool task_table_is_drifted(const struct task_table *table);
/* loading, running, drifted or stopped; NULL for one that no report shows. */
const char *task_table_state(const struct task_table *table);
/* Records the source's names for the table. */
void task_table_describe(
    struct task_table *table, const struct jrn_table *source);
/* A definition with only those names, to match patterns against. */
struct jrn_table task_table_names(const struct task_table *table);

/* A request of jrn-checkpoint --recover. */
struct recovery {
	uint64_t id;              /* when it was made */
	struct jrn_buf action;    /* load, structure, none, or a point */
	struct jrn_buf selection; /* see selections_add() */
};

struct recoveries {
	struct recovery *items;
	size_t count;
};

int recoveries_add(struct recoveries *list, uint64_t id, const char *action,
    const char *selection, struct jrn_error *err);
void recoveries_remove(struct recoveries *list, size_t index);
void recoveries_release(struct recoveries *list);

/* What is stored of a task. */
struct task_state {
	struct jrn_buf name;
	struct jrn_buf server;
	struct jrn_buf target; /* its label; empty for a task known by --ack */
	uint64_t instance;     /* tells tasks of one name apart; 0 when new */
	uint64_t version;
	struct mark mark;
	int64_t applied_at;
	int64_t captured_at; /* of what was applied then; 0 if unknown */
	struct jrn_buf selections;
	/* A --from that was taken, which a rerun must not take again. */
	struct jrn_buf from_running;
	struct jrn_buf from_following;
	/* Changes of structure are accepted in the transactions that begin up
	 * to this sequence. */
	uint64_t accepted;
	struct numbers skips;   /* changes to drop */
	struct numbers skipped; /* the latest that were dropped */
	struct recoveries recoveries;
	struct numbers imported; /* local recoveries that are in the above */
	struct numbers sections; /* hashes of [table] globs that have matched */
	struct task_table **tables; /* in order of id */
	size_t table_count;
	struct numbers removed; /* tables whose rows are yet to be deleted */
};

struct task_table *task_find_table(const struct task_state *state, uint64_t id);
struct task_table *task_find_target(
    const struct task_state *state, const char *schema, const char *name);
/* Finds the table, or adds it as TABLE_LOADING. */
int task_add_table(struct task_state *state, uint64_t id,
    struct task_table **table, struct jrn_error *err);
int task_remove_table(
    struct task_state *state, uint64_t id, struct jrn_error *err);
const struct mark *task_table_mark(
    const struct task_state *state, const struct task_table *table);
/* The checkpoint of the table that is furthest behind. */
const struct jrn_checkpoint *task_checkpoint(const struct task_state *state);
/* The same as text, which also says where an unfinished load can go on. */
void task_checkpoint_text(const struct task_state *state, struct jrn_buf *out);
/* `time`, or if the clock has stepped back, a later one than that of any of its
 * recoveries and loads. */
uint64_t task_time_after(const struct task_state *state, uint64_t time);
void task_state_release(struct task_state *state);

struct report;

/* Each adds fields to the open object. */
void counters_report(struct report *report, const struct counters *counters);
void task_table_report(struct report *report, const struct task_state *state,
    const struct task_table *table);

void counters_add(struct counters *sum, const struct counters *more);
/* The same commit of the same journal, whatever heartbeats came after it. */
bool checkpoint_is_same(
    const struct jrn_checkpoint *a, const struct jrn_checkpoint *b);
/* Orders two checkpoints of one source. */
int checkpoint_compare(
    const struct jrn_checkpoint *a, const struct jrn_checkpoint *b);
/* Replaces a buffer's contents. */
void text_set(struct jrn_buf *buf, const char *text);

/* A task, and where it is stored. */
struct task {
	struct task_state state;
	struct db *db;
	const struct model *model;
	const char *folder; /* the journal's, or NULL */
	bool in_transaction;
	bool has_tables;  /* jrn_txn_state is known to exist */
	bool hurries;     /* commits may show before they are on disk */
	bool is_unsynced; /* the last one may have */
	bool local_is_old;
	int64_t local_due_ms;
};

enum task_lock { LOCK_APPLY, LOCK_LOAD };

/* Reads the task.  One that was never stored has state.instance 0. */
int task_open(struct task *task, struct db *db, const struct model *model,
    struct jrn_error *err);
/* Keeps a second applier, or a second loader, away until db is closed. */
int task_lock(struct task *task, enum task_lock lock, struct jrn_error *err);
/* Rolls back, and reads the task again: pointers to its tables are void. */
int task_reload(struct task *task, struct jrn_error *err);
/* Whether another process has written the task since it was read. */
int task_is_stale(struct task *task, bool *stale, struct jrn_error *err);
/* Begins a transaction on the target, unless one is open. */
int task_begin(struct task *task, struct jrn_error *err);
/* Begins likewise, and keeps others from writing the task until the commit.  If
 * one did, reads it again. */
int task_edit(struct task *task, struct jrn_error *err);
/* Commits the transaction with the state.  JRN_EAGAIN if another process wrote
 * the task since it was read. */
int task_commit(struct task *task, struct jrn_error *err);
/* The same for a stored task in which only that table has changed, or with NULL
 * any.  It does not look at the others, so the column checkpoint, which is for
 * people, stays as it was. */
int task_commit_only(
    struct task *task, struct task_table *only, struct jrn_error *err);
/* Commits with only the state of a loading table, which no other process
 * writes, so that an applier beside the load is not disturbed. */
int task_commit_table(
    struct task *task, struct task_table *table, struct jrn_error *err);
/* The same, in the transaction of another connection. */
int task_commit_table_on(struct task *connection, const struct task *task,
    struct task_table *table, struct jrn_error *err);
/* Brings the local copy level with what was committed.  Call it only when the
 * state has not been changed since. */
int task_write_local(struct task *task, struct jrn_error *err);
/* Likewise, and removes the local files that this one replaces. */
int task_register(struct task *task, struct jrn_error *err);
/* Removes the task from the target. */
int task_forget(struct task *task, struct jrn_error *err);
void task_close(struct task *task);

/* Takes one task of a list, which it may not keep. */
typedef int task_fn(
    void *context, struct task_state *state, struct jrn_error *err);

int task_list(
    struct db *db, task_fn *take, void *context, struct jrn_error *err);

#endif
