/* What the files of jrn-verify share.
 *
 * A round takes a snapshot of the target, with the task's state in it, and then
 * one of the source, which therefore holds all that the first does.  The two
 * differ rightly by the changes that only the source's holds: those in flight.
 * The journal names them, and any other difference is a fault. */
#ifndef VERIFY_CHECK_H
#define VERIFY_CHECK_H

#include "apply/counterpart.h"
#include "capture/backlog.h"
#include "cli/options.h"
#include "format/report.h"
#include "load/send.h"
#include "verify/tally.h"

/* What a step returns, besides JRN_OK and errors, when the table cannot be
 * judged in this round; *err then says why. */
enum { UNSETTLED = JRN_END };

struct counts {
	uint64_t rows; /* read from the source */
	uint64_t missing;
	uint64_t extra;
	uint64_t changed;
	uint64_t in_flight; /* not judged */
	uint64_t kept;      /* extra, as the model wants */
};

struct run {
	const struct options *options;
	struct jrn_buf selections;
	uint64_t limit;
	int64_t patience_ms;
	struct report report;
	struct counts totals;
	uint64_t tables;
	uint64_t faulty_tables;
	uint64_t unsettled_tables;
};

struct round {
	struct run *run;
	struct db *db; /* the target */
	struct snapshot *snapshot;
	struct task task;
	struct sender source;
	bool is_tied; /* the task follows the journal */
	/* How far the journal is read: to the source's snapshot, once it has
	 * been waited for. */
	struct jrn_checkpoint end;
	enum { JOURNAL_UNASKED, JOURNAL_LEVEL, JOURNAL_BEHIND } journal;
	/* With --from: */
	struct jrn_place from;
	struct numbers changed; /* the ids of tables */
	bool has_cascade;
};

/* One table, through all rounds. */
struct job {
	struct jrn_buf label;
	bool is_done;
	struct jrn_buf obstacle; /* why it is unsettled */
	/* The differences that a cascade might have explained, where the target
	 * was then, and where it has had that cascade. */
	struct tally suspects;
	struct mark suspected_at;
	struct jrn_checkpoint tried_after;
};

enum side { SIDE_SOURCE, SIDE_TARGET, SIDE_JOURNAL };

/* A row, in the target's terms. */
struct row_view {
	enum side side;
	const struct jrn_value *source_row; /* NULL for one of the target */
	const struct jrn_value *image;
	bool has_key;       /* otherwise it is known by all its values */
	struct key_sum sum; /* what it adds to the tally */
};

struct check;

typedef int view_fn(
    struct check *check, const struct row_view *view, struct jrn_error *err);

/* With --from: the keys to look up. */
struct key_list {
	struct jrn_buf values; /* the key's values, of one after another */
	struct tally places;   /* each one's `sum` is its place in the list */
	struct jrn_arena arena;
	size_t bytes;
};

/* One table, in one round. */
struct check {
	struct round *round;
	struct job *job;
	struct counterpart pair;
	struct mapping mapping;
	view_fn *take;
	struct tally tally;
	uint64_t total;        /* of all sums: 0 if nothing differs */
	bool has_cascade;      /* one in flight may have changed any row */
	struct key_list *keys; /* NULL for all rows */
	size_t first_key;      /* of those being looked up */
	size_t key_count;
	struct counts counts;
	struct exhibits *exhibits;
};

/* round.c: it is closed even after a failure. */
int round_open(struct round *round, struct run *run, struct jrn_error *err);
/* Waits until the journal has all that the source's snapshot holds. */
int round_await_journal(struct round *round, struct jrn_error *err);
/* Waits until the task has reached `end`, or stands still too long: JRN_END. */
int round_await_task(const struct run *run, const struct jrn_checkpoint *end,
    struct jrn_error *err);
void round_close(struct round *round);

/* check.c: compares one table and reports it, unless it is UNSETTLED. */
int check_table(struct round *round, struct job *job,
    const struct jrn_table *source, struct jrn_error *err);
int check_unsettled(const char *why, struct jrn_error *err);

/* rows.c */
bool rows_compare_column(const struct check *check, uint32_t at);
/* Gives check->take the rows of the source, and then those of the target. */
int rows_scan(struct check *check, struct jrn_error *err);
/* Gives it the images of a change.  With `excuses`, they only mark their keys.
 */
int rows_of_change(struct check *check, const struct jrn_entry *entry,
    bool excuses, struct jrn_error *err);

/* trail.c */

/* Gives check->take the changes in flight. */
int trail_in_flight(struct check *check, struct jrn_error *err);
/* Finds --from, and the tables that have changed since. */
int trail_survey(struct round *round, struct jrn_error *err);
bool trail_has_changed(
    const struct round *round, const struct jrn_table *source);
/* Lists the keys that have; JRN_END if any row may have. */
int trail_list_keys(struct check *check, struct jrn_error *err);
void trail_release_keys(struct key_list *keys);

/* exhibit.c: the rows that are shown.  They are read again, many at a time. */
int exhibit_add(
    struct check *check, const struct key_sum *sum, struct jrn_error *err);
int exhibit_flush(struct check *check, struct jrn_error *err);
void exhibit_release(struct check *check);

/* output.c */
void output_begin_table(struct run *run, const char *label);
/* `fault` says why its rows are not all that is wrong; it may be NULL. */
int output_end_table(struct run *run, const char *label,
    const struct counts *counts, const char *fault, struct jrn_error *err);
int output_unsettled(
    struct run *run, const struct job *job, struct jrn_error *err);
int output_flush(struct run *run, struct jrn_error *err);
/* Ends the report, and returns the verdict, or else rc if that is a failure. */
int output_verdict(struct run *run, int rc, struct jrn_error *err);

/* structure.c */
int structure_verify(struct round *round, struct jrn_error *err);

#endif
