/* Capture by triggers, where the source has these beside jrn_captures:
 *
 *   dd_journal  changes and marks, under ids that commit in any order.  Two
 *               changes to one row have theirs in order
 *   jrn_tables  each captured table, as it was when its triggers were last
 *               found whole.  A row changes only together with a mark
 *
 * The files dd_*.c are all of such a capture that is the same on any server.  A
 * driver gives them a struct dd_ops, and makes its capture_ops of DD_CAPTURE.
 */
#ifndef DB_DD_H
#define DB_DD_H

#include "db/pull.h"
#include "db/registration.h"

#define DD_METHOD "trigger"

enum dd_event { DD_ON_INSERT, DD_ON_UPDATE, DD_ON_DELETE, DD_EVENTS };

/* dd_journal.op.  Changes are their events; of marks, the greatest counts. */
enum dd_mark {
	DD_MARK_DEFINE = DD_EVENTS, /* the definition is another */
	DD_MARK_STALE,              /* and rows may have changed unseen */
	DD_MARK_CREATED,            /* the table is new, and stale */
	DD_MARK_ADDED,              /* the table is new, and needs a load */
	DD_MARK_DROPPED
};

/* Ids of dd_journal, ascending and apart.  Starts zeroed. */
struct dd_ids {
	struct jrn_range *ranges;
	size_t count;
	size_t cap;
};

/* What dd_journal has for one table. */
struct dd_pending {
	uint64_t table_id;
	int mark;        /* the greatest op */
	uint64_t ticket; /* of the last mark; 0 if there is none */
	bool is_stale;
};

/* In order of table_id. */
struct dd_backlog {
	struct dd_pending *tables;
	size_t count;
};

/* A row of jrn_tables. */
struct dd_tracked {
	uint64_t id;
	const char *name;
	const char *choice; /* its capture_columns, which a rename keeps */
	uint64_t stamp;     /* of the definition */
	uint64_t rules;     /* of what its rows' changes depend on */
	uint64_t made;      /* of when its triggers were created */
	uint64_t storage; /* of what a TRUNCATE changes; 0 if that is hidden */
};

/* Today's tables beside jrn_tables, which is read as of any open snapshot.  The
 * caller zeroes it, sets any of the first two, and releases `tables`. */
struct dd_survey {
	const char *selections;        /* new tables are looked for in these */
	const struct dd_backlog *only; /* unless NULL, no other table counts */

	struct jrn_catalog tables; /* narrowed, with their lasting ids */
	bool owes_mark;
};

enum dd_transaction {
	DD_READING, /* sees one moment, and waits for no writer */
	DD_WRITING  /* holds up no writer of dd_journal */
};

struct dd_ops {
	/* Cascades fire no trigger: see db/foreign.h. */
	bool hides_cascades;

	int (*begin)(
	    struct db *db, enum dd_transaction kind, struct jrn_error *err);
	/* Commits, or after a failure rolls back and returns rc. */
	int (*end)(struct db *db, enum dd_transaction kind, int rc,
	    struct jrn_error *err);

	/* JRN_END if there is no such capture.  With `lock`, the row stays as
	 * read until the transaction ends.  Texts are from the arena. */
	int (*read_capture)(struct db *db, uint64_t capture_id, bool lock,
	    struct registration *found, struct jrn_arena *arena,
	    struct jrn_error *err);
	int (*write_capture)(struct db *db, const struct registration *capture,
	    struct jrn_error *err);

	/* As in capture_ops, for a capture that has taken the spec. */
	int (*check)(struct db *db, const struct registration *capture,
	    struct findings *findings, struct jrn_error *err);
	int (*script)(struct db *db, const struct registration *capture,
	    struct jrn_buf *sql, struct jrn_error *err);
	/* JRN_EUSAGE unless the user can see all our triggers. */
	int (*require_sight)(struct db *db, struct jrn_error *err);
	int (*survey)(
	    struct db *db, struct dd_survey *survey, struct jrn_error *err);

	/* Keeps other processes from changing the triggers, until unlocked.
	 * JRN_END if one of them has not finished in so many seconds. */
	int (*lock)(struct db *db, int seconds, struct jrn_error *err);
	/* Returns rc, unless that is success and this fails. */
	int (*unlock)(struct db *db, int rc, struct jrn_error *err);
	/* The next four need that lock.  Makes those of our tables that are
	 * missing, and empties jrn_tables. */
	int (*make_tables)(struct db *db, struct jrn_error *err);
	/* Brings the triggers and jrn_tables in step with the catalog. `before`
	 * is for dd_mark_of_new(). */
	int (*mend)(struct db *db, const struct registration *capture,
	    const char *before, struct jrn_error *err);
	/* Makes all triggers anew.  A table written unseen is then stale. */
	int (*rebuild)(struct db *db, struct jrn_error *err);
	/* Drops every trigger of ours, our tables, and then the capture. */
	int (*remove)(
	    struct db *db, uint64_t capture_id, struct jrn_error *err);

	/* The server's clock. */
	int (*now)(struct db *db, uint64_t *time, struct jrn_error *err);
	/* When an id was written; JRN_END if it is not there. */
	int (*time_of)(
	    struct db *db, uint64_t id, uint64_t *time, struct jrn_error *err);
	/* JRN_END if dd_journal is empty. */
	int (*has_rows)(struct db *db, struct jrn_error *err);
	int (*read_backlog)(struct db *db, struct dd_backlog *backlog,
	    struct jrn_arena *arena, struct jrn_error *err);
	/* Adds all that the open transaction sees, and waits for none. */
	int (*read_ids)(struct db *db, enum dd_transaction kind,
	    struct dd_ids *ids, struct jrn_error *err);
	int (*delete_ids)(
	    struct db *db, const struct dd_ids *ids, struct jrn_error *err);
	/* Gives the sink the changes that the open snapshot sees, of the tables
	 * that dd_table_of() gives, and adds every id to `taken`. */
	int (*replay)(struct db *db, struct sink *sink, struct dd_ids *taken,
	    struct jrn_error *err);
};

static inline const struct dd_ops *
dd_of(const struct db *db)
{
	return db->engine->trigger->dd;
}

/* All of capture_ops but `list` and `retained`. */
#define DD_CAPTURE(ops)                                                        \
	.method = DD_METHOD, .dd = (ops), .check = dd_check,                   \
	.script = dd_script, .tables = dd_tables, .present = dd_present,       \
	.install = dd_install, .adopt = dd_adopt, .restart = dd_restart,       \
	.rebuild = dd_rebuild, .drop = dd_drop, .open = dd_open,               \
	.drain = dd_drain, .confirm = dd_confirm, .wait = dd_wait,             \
	.witness = dd_witness, .recall = dd_recall, .close = dd_close

/* dd_ids.c */

/* Takes an id that is at least the last. */
int dd_ids_add(struct dd_ids *ids, uint64_t id, struct jrn_error *err);
void dd_ids_format(const struct dd_ids *ids, struct jrn_buf *out);
int dd_ids_parse(struct dd_ids *ids, const char *text, struct jrn_error *err);
void dd_ids_release(struct dd_ids *ids);

/* dd_table.c */

/* Narrows a table by the last of `choices` that matches it, or else as it was.
 * Either may be NULL.  Fills in *now, but for `made` and `storage`. */
int dd_describe(const struct jrn_table *whole, const char *choices,
    const struct dd_tracked *was, struct jrn_arena *arena,
    struct jrn_table *narrow, struct dd_tracked *now, struct jrn_error *err);
/* The mark that a table is owed, or 0.  `was` is NULL if it is new. */
int dd_mark_owed(const struct dd_tracked *was, const struct dd_tracked *now,
    bool has_triggers);
/* A new table needs a load unless the selections `before` had it. */
int dd_mark_of_new(const char *before, const struct jrn_table *table);
/* NULL if it has nothing for the table. */
const struct dd_pending *dd_backlog_find(
    const struct dd_backlog *backlog, uint64_t table_id);
/* Whether a survey with that `only` looks at a tracked table. */
bool dd_counts(const struct dd_backlog *only, uint64_t table_id);
/* NULL if none has the id. */
const struct dd_tracked *dd_tracked_find(
    const struct dd_tracked *tracked, size_t count, uint64_t id);
/* Ends a survey that has all its tables: one that is gone is owed a mark. */
void dd_survey_end(
    struct dd_survey *survey, const struct dd_tracked *tracked, size_t count);
/* Of a table that can have no trigger: warns if it is new, and else fails. */
int dd_meet_obstacle(const char *table, bool is_new, const char *obstacle,
    const char *cure, struct jrn_error *err);
/* Appends the query whose rows are the fields of a dd_backlog's tables. */
void dd_backlog_sql(struct jrn_buf *sql, const char *dd_journal);
/* Journals what the backlog's marks say.  `today` has its tables, in step. */
int dd_define(const struct db *db, const struct dd_backlog *backlog,
    const struct jrn_catalog *today, struct sink *sink, struct jrn_error *err);
/* The table whose changes are wanted; NULL if it is stale, or gone. */
const struct jrn_table *dd_table_of(const struct sink *sink, uint64_t table_id);
/* `images` has the row before, then the row after, as far as the event has
 * them.  `flags` are for an update or a delete. */
int dd_give_change(struct sink *sink, const struct jrn_table *table,
    enum dd_event event, const struct jrn_value *images, uint64_t ticket,
    uint32_t flags, struct jrn_error *err);
/* After a failure on one of its values.  For JRN_EDATA it warns, and makes the
 * table stale; any other it returns. */
int dd_give_up_on(const struct db *db, const struct jrn_table *table,
    struct sink *sink, struct jrn_error *err);
/* JRN_EGAP, for a change that lacks some of its rows. */
int dd_refuse_partial(uint64_t id, struct jrn_error *err);

/* dd_place.c */

/* As dd_ops.read_capture, but it must be there and be this journal's. */
int dd_require(struct db *db, const struct jrn_checkpoint *journal, bool lock,
    struct registration *found, struct jrn_arena *arena, struct jrn_error *err);
/* Begins DD_READING, which the caller ends even after a failure, and says what
 * it holds of the journal. */
int dd_tie(struct db *db, const struct jrn_header *journal,
    struct jrn_arena *arena, struct jrn_cut *cut, struct jrn_error *err);
/* Sets the hint for changes that are gone. */
int dd_hint_again(struct jrn_error *err);

int dd_present(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err);

/* dd_pull.c */

int dd_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err);
int dd_recall(struct feed *feed, const struct jrn_pos *cut, const char *witness,
    struct jrn_error *err);
int dd_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int dd_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err);
int dd_wait(struct feed *feed, int timeout_ms, struct jrn_error *err);
void dd_close(struct feed *feed);

/* dd_witness.c */

int dd_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err);
/* JRN_END unless dd_journal has all that the witness saw. */
int dd_still_has(struct db *db, const char *witness, struct jrn_error *err);

/* dd_setup.c */

/* As dd_ops.lock, but JRN_EAGAIN if it is not to be had. */
int dd_lock(struct db *db, struct jrn_error *err);

int dd_check(struct db *db, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err);
int dd_script(struct db *db, const struct capture_spec *spec,
    struct jrn_buf *sql, struct jrn_error *err);
int dd_tables(struct db *db, uint64_t capture_id,
    const struct jrn_catalog *known, struct jrn_catalog *tables,
    struct jrn_error *err);
int dd_install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err);
int dd_adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err);
int dd_restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err);
int dd_rebuild(
    struct db *db, const struct capture_spec *spec, struct jrn_error *err);
int dd_drop(struct db *db, uint64_t capture_id, struct jrn_error *err);

#endif
