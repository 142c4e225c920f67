/* A source's changes: setting up, and turning a log or dd_journal into entries.
 *
 * The source keeps a record of each capture: its id, the journal that owns it,
 * that journal's folder, its selections and its options.  So a second --init
 * can add tables beside a running capture, and --drop and adoption work when
 * the journal is gone.  A database has any number of log captures, and at most
 * one by triggers. */
#ifndef DB_CAPTURE_H
#define DB_CAPTURE_H

#include "db/db.h"
#include "model/selection.h"

struct dd_ops; /* db/dd.h */
struct snapshot;

struct capture_spec {
	uint64_t capture_id; /* names the slot; outlives a lost journal */
	uint64_t journal_id; /* the one journal that may take its changes */
	const char *folder;  /* absolute: tells captures apart, for people */
	/* What this call adds to the capture's selections.  NULL adds nothing.
	 */
	const struct selection *selection;
	bool full_images;
	/* Like `selection`, these add to what the source remembers. */
	struct patterns whole_images; /* the tables that need them regardless */
	struct patterns numbered; /* those to refresh if their records move */
	const char *columns;      /* see model/captured.h */
};

/* One thing that --check reports. */
struct finding {
	bool blocks; /* false for a warning: something blocked or missed */
	const char *problem; /* lower case, like an error's message */
	const char *cure;    /* the SQL or the setting; may be "" */
};

struct findings {
	struct jrn_arena arena;
	struct finding *items;
	size_t count;
	bool failed; /* out of memory */
};

void findings_add(struct findings *findings, bool blocks, const char *problem,
    const char *cure);
/* The same for texts that were built, which it then empties. */
void findings_take(struct findings *findings, bool blocks,
    struct jrn_buf *problem, struct jrn_buf *cure);
void findings_release(struct findings *findings);

/* A capture as the source records it. */
struct capture_record {
	uint64_t capture_id;
	uint64_t journal_id;
	const char *folder;
};

/* What a new journal begins with.  The caller zeroes and releases it. */
struct capture_start {
	struct jrn_buf source; /* for jrn_header.source */
	struct jrn_pos pos;
	struct jrn_buf resume;
	struct jrn_catalog tables;
};

void capture_start_release(struct capture_start *start);

/* Takes the entries of a feed, in order: begin, changes, commit.  A transaction
 * with no change leaves nothing in the journal, and the last one written by a
 * drain loses JRN_MORE.  Implemented once, in capture/sink.c. */
struct sink;

/* The journal's definitions, at the point that has been reached.  A table is
 * valid until it is defined again or dropped. */
const struct jrn_catalog *sink_catalog(const struct sink *sink);
/* Copies what it needs of *txn. */
int sink_begin(
    struct sink *sink, const struct jrn_txn *txn, struct jrn_error *err);
/* Whether the capture passes over what jrn-apply and jrn-load wrote. */
bool sink_is_local(const struct sink *sink);
/* Says whether they wrote the changes that follow; a begin says no. */
void sink_set_applied(struct sink *sink, bool is_applied);
/* PT, UP, DL, CR, MA, MD, MN or RG, on a table of sink_catalog().  If a member
 * loses rows that its bound does not tell, the table is defined again, as
 * JRN_TABLE_MEMBER_LOST. */
int sink_change(
    struct sink *sink, const struct jrn_entry *entry, struct jrn_error *err);
/* Says how a table looks from here on.  Journals CT, FN, CG or nothing, as the
 * difference demands.  `flags` may be JRN_NEEDS_LOAD, which counts if the table
 * is new.  JRN_TABLE_STALE in the table's flags says that its rows changed with
 * no row event; that mark stays until a refresh.  `ticket` is as for rows. */
int sink_define(struct sink *sink, const struct jrn_table *table,
    uint32_t flags, uint64_t ticket, struct jrn_error *err);
int sink_drop(struct sink *sink, uint64_t table_id, uint64_t ticket,
    struct jrn_error *err);
/* With `more`, the transaction is one of several in a pull, and the drain's
 * `reached` gives the last of them its position and resume data. */
int sink_commit(struct sink *sink, const struct jrn_txn *txn, bool more,
    struct jrn_error *err);

/* The first member of each driver's open capture. */
struct feed {
	const struct capture_ops *ops;
};

struct capture_ops {
	const char *method;      /* as in jrn_header.method */
	const struct dd_ops *dd; /* for what DD_CAPTURE fills in; or NULL */
	/* The next six change nothing. */
	/* Comes before all else of a new capture, and refuses a source where
	 * another user may have laid a trap in our tables' place.  NULL if
	 * reading those can run nobody's code. */
	int (*vet)(struct db *db, struct jrn_error *err);
	int (*check)(struct db *db, const struct capture_spec *spec,
	    struct findings *findings, struct jrn_error *err);
	/* Fails as open() would if the source has lost the capture's changes
	 * after `pos`; with NULL, if it has stopped keeping any.  It may
	 * run beside a feed.  NULL if there is no log. */
	int (*check_kept)(struct db *db, uint64_t capture_id,
	    const struct jrn_pos *pos, struct jrn_error *err);
	/* The SQL that install() would run, as a script for the engine's
	 * client. Once a DBA has run it, install() needs no right to create
	 * anything. */
	int (*script)(struct db *db, const struct capture_spec *spec,
	    struct jrn_buf *sql, struct jrn_error *err);
	/* The captures by this method, in memory from the arena. */
	int (*list)(struct db *db, struct jrn_arena *arena,
	    struct capture_record **records, size_t *count,
	    struct jrn_error *err);
	/* The tables that a capture covers today, with the ids and keys that
	 * its feed gives them.  `known` is the journal's catalog.  Called with
	 * a snapshot open on db, it answers as of that snapshot. */
	int (*tables)(struct db *db, uint64_t capture_id,
	    const struct jrn_catalog *known, struct jrn_catalog *tables,
	    struct jrn_error *err);

	/* The bytes of log, or of dd_journal, that the source holds for it. */
	int (*retained)(struct db *db, uint64_t capture_id, uint64_t *bytes,
	    struct jrn_error *err);
	/* A journal that has reached *pos has all that is committed now.  An
	 * idle source may never get there: a later call then gives a lower one.
	 */
	int (*present)(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
	    struct jrn_error *err);
	/* Whether it is sure that nothing for this capture lies between the
	 * two. NULL where present() passes over other databases' writes itself.
	 */
	int (*is_quiet)(struct db *db, uint64_t capture_id,
	    const struct jrn_pos *from, const struct jrn_pos *upto, bool *quiet,
	    struct jrn_error *err);

	/* Sets up, or finishes an interrupted set-up, or adds tables.  No write
	 * of the application fails, and each lock is asked for briefly, with
	 * retries.  `start` is filled for a new journal, and is NULL when there
	 * is one: the added tables then come through the feed, as
	 * JRN_NEEDS_LOAD. */
	int (*install)(struct db *db, const struct capture_spec *spec,
	    struct capture_start *start, struct jrn_error *err);
	/* Begins a new journal in the past, at a checkpoint, a position or a
	 * time, taking over the capture spec->capture_id from its old journal
	 * if the source has it.  The start is at or before the point, with the
	 * definitions of that moment.  If changes after the point are gone, it
	 * changes nothing and returns JRN_EGAP, naming both ends of the gap. */
	int (*adopt)(struct db *db, const struct capture_spec *spec,
	    const struct jrn_point *from, struct capture_start *start,
	    struct jrn_error *err);
	/* After JRN_EGAP from open() or drain(): lets the journal go on from
	 * the present, which is then after journal->start.  Fills `start` as
	 * install() does, with the ids that `known`, the journal's catalog,
	 * has.  Until the journal records that start, the gap is still found.
	 */
	int (*restart)(struct db *db, const struct jrn_header *journal,
	    const struct jrn_catalog *known, struct capture_start *start,
	    struct jrn_error *err);
	/* Makes the triggers anew, losing no change; NULL for a log. */
	int (*rebuild)(struct db *db, const struct capture_spec *spec,
	    struct jrn_error *err);
	/* Removes one capture and undoes what it set; with the last, all else
	 * that capturing made.  Safe to repeat. */
	int (*drop)(struct db *db, uint64_t capture_id, struct jrn_error *err);

	/* Goes on after journal->start, having made sure that this is the same
	 * source, that the capture is this journal's and that nothing between
	 * is gone.  Unless it follows, the feed ends once it has given all that
	 * was committed when it opened.  The feed uses db until it is closed.
	 */
	int (*open)(struct db *db, const struct jrn_header *journal,
	    bool follow, struct feed **feed, struct jrn_error *err);
	/* These two are as capture/witness.h says, or both NULL.  The first
	 * appends what tells the snapshot's history from any other; JRN_END if
	 * there is nothing to tell. */
	int (*witness)(struct snapshot *snapshot, struct jrn_buf *text,
	    struct jrn_error *err);
	/* JRN_END if the source has lost part of that history.  The journal has
	 * not passed the cut, and the feed is yet to be drained. */
	int (*recall)(struct feed *feed, const struct jrn_pos *cut,
	    const char *witness, struct jrn_error *err);
	/* Gives the sink whole transactions, or one whole pull, in bounded
	 * memory.  Returns JRN_OK after a second or so if more is waiting, and
	 * JRN_END when none is.  *reached has the time, the position and the
	 * resume data up to which nothing is missing, and is valid until the
	 * next drain.  With `upto`, it ends exactly where that snapshot's cut
	 * is. */
	int (*drain)(struct feed *feed, struct sink *sink,
	    struct snapshot *upto, struct jrn_txn *reached,
	    struct jrn_error *err);
	/* The last drain is durable.  A trigger feed deletes what it took.  A
	 * log may be let go of up to `release`, which is never beyond what the
	 * journal records, and may be before an earlier release. */
	int (*confirm)(struct feed *feed, const struct jrn_pos *release,
	    struct jrn_error *err);
	/* Sleeps until there may be more, a signal comes, or the time is up. */
	int (*wait)(struct feed *feed, int timeout_ms, struct jrn_error *err);
	/* Lets the last confirm take effect first.  NULL is not allowed. */
	void (*close)(struct feed *feed);
};

#endif
