/* Capture by log: what its files share.
 *
 * A position's `high` is the file's number, under an era that is 0 until the
 * journal moves to another server or another series of files.  A later era is
 * a count of such moves and a hash of the server, so positions only ever grow,
 * and each tells whether it is one of this server's.
 *
 * Whatever cannot be read from the log is JRN_EGAP, which --refresh gets past.
 */
#ifndef DB_MYSQL_LOG_H
#define DB_MYSQL_LOG_H

#include <stdio.h>

#include "db/foreign.h"
#include "db/mysql/binlog_row.h"
#include "db/mysql/ddl.h"
#include "db/mysql/registry.h"

#define MY_BY_LOG "log"

/* The server: log_server.c */

struct log_collation {
	uint32_t id;
	const char *name;
	bool is_default;
	struct binlog_charset *charset;
};

/* Starts zeroed, but for `my`. */
struct log_source {
	struct my *my;
	struct jrn_arena arena;
	const char *identity;  /* as in jrn_header.source */
	const char *stem;      /* of the files' names */
	const char *collation; /* the database's */
	bool folds_names;
	uint64_t era;
	struct registration capture;
	struct log_collation *collations; /* in order of id */
	size_t collation_count;
};

struct log_file {
	uint64_t number;
	uint64_t size;
};

static inline uint64_t
log_file_of(const struct jrn_pos *pos)
{
	return pos->high & UINT32_MAX;
}

int log_source_open(struct log_source *source, struct jrn_error *err);
void log_source_close(struct log_source *source);
/* Takes the place's era, if that is this server's. */
bool log_take_era(
    struct log_source *source, const struct jrn_checkpoint *place);
void log_begin_era(struct log_source *source, const struct jrn_pos *after);
/* The capture's row has the era, above the count of commits in `pull`, for
 * those who have no journal.  Recalling is false if it is another server's, and
 * then takes the era that capture will go on in. */
int log_record_era(struct log_source *source, struct jrn_error *err);
bool log_recall_era(struct log_source *source);
struct jrn_pos log_pos(
    const struct log_source *source, uint64_t file, uint64_t offset);
/* SHOW MASTER STATUS, by whichever name the server has for it. */
int log_status(struct my *my, MYSQL_RES **result, struct jrn_error *err);
/* Where the next transaction will be written. */
int log_end(
    struct log_source *source, struct jrn_pos *end, struct jrn_error *err);
/* Oldest first, and never none.  The caller frees *files. */
int log_files(struct log_source *source, struct log_file **files, size_t *count,
    struct jrn_error *err);
/* Gives the error the hint that `cure`, if any, and then --refresh help. */
int log_hint_refresh(struct jrn_error *err, const char *cure);

/* Collations: log_charset.c */

int log_collations_read(struct log_source *source, struct jrn_error *err);
/* NULL if the server has none such. */
const struct log_collation *log_collation(
    const struct log_source *source, uint32_t id);
const struct log_collation *log_default_collation(
    const struct log_source *source, const char *charset);

/* Events that wait their turn: log_spool.c.  Beyond a few megabytes they are in
 * a temporary file.  Starts zeroed. */

struct log_spool {
	FILE *file;
	uint64_t filed;      /* bytes in the file, which come first */
	struct jrn_buf held; /* the rest */
	struct jrn_buf event;
};

static inline uint64_t
log_spool_size(const struct log_spool *spool)
{
	return spool->filed + spool->held.len;
}

int log_spool_add(struct log_spool *spool, const struct binlog_event *event,
    struct jrn_error *err);
/* Goes back to a size that it had. */
void log_spool_cut(struct log_spool *spool, uint64_t size);
/* Lends the event at *at, which starts at 0; JRN_END after the last. */
int log_spool_next(struct log_spool *spool, uint64_t *at,
    struct binlog_event *event, struct jrn_error *err);
void log_spool_release(struct log_spool *spool);

/* The stream of events: log_stream.c */

struct log_stream {
	struct log_source *source;
	struct my *link;
	bool checksums;
	uint64_t file;
	uint64_t start;  /* of the last event */
	uint64_t offset; /* after it */
	uint64_t next_file;
	uint32_t birth; /* when the file was begun, in seconds */
	struct binlog_event event;
	bool holds_event; /* log_stream_wait() has read the next one */
	bool is_torn;     /* the last file ended in part of an event */
	struct binlog_payload payload;
};

/* Returns with the file's `birth` known. */
int log_stream_open(struct log_stream *stream, struct log_source *source,
    const struct jrn_pos *from, struct jrn_error *err);
/* Waits until an event comes, or a heartbeat: a fraction of a second. */
int log_stream_wait(struct log_stream *stream, struct jrn_error *err);
/* Lends the next event.  Those of a compressed transaction come one by one. */
int log_stream_next(struct log_stream *stream, struct binlog_event *event,
    struct jrn_error *err);
int log_stream_damaged(
    const struct log_stream *stream, const char *fault, struct jrn_error *err);
void log_stream_close(struct log_stream *stream);

/* Whole transactions: log_reader.c */

struct log_txn {
	struct binlog_gtid gtid;
	struct jrn_pos begin;
	uint64_t opening; /* the offset of its BEGIN, or of its one statement */
	/* What it committed: the database's maps and rows, and all statements.
	 */
	struct log_spool events;
	/* Why some of that may be missing; "" if none is. */
	char fault[128];
	/* Of the XA transaction that it ends, or "". */
	char xid[BINLOG_XID_TEXT];
};

enum log_depth {
	LOG_BOUNDARIES, /* `events` stays empty */
	LOG_STRUCTURE,  /* and has no rows */
	LOG_ROWS
};

struct log_reader {
	struct log_stream stream;
	enum log_depth depth;
	struct jrn_pos at; /* between two transactions */
	struct log_txn txn;
	/* Unless NULL, the GTIDs that the caller has had, up to `at`. */
	const struct gtid_set *expected;
	struct log_group *group;
};

int log_reader_open(struct log_reader *reader, struct log_source *source,
    const struct jrn_pos *from, enum log_depth depth, struct jrn_error *err);
/* Fills reader->txn, or returns JRN_END once `at` has reached the limit, which
 * the log must have reached. */
int log_reader_next(struct log_reader *reader, const struct jrn_pos *limit,
    struct jrn_error *err);
/* JRN_EGAP if the transaction has a fault. */
int log_txn_check(const struct log_txn *txn, struct jrn_error *err);
/* Harmless on a zeroed reader, which it leaves zeroed. */
void log_reader_close(struct log_reader *reader);

/* Places to go on from: log_place.c */

struct log_place {
	struct jrn_pos pos;
	uint32_t birth;        /* of its file */
	struct gtid_set gtids; /* empty if the server writes none */
	/* After a failover: before this, what is in `gtids` may come again. */
	struct jrn_pos repeats;
	/* Selections are only added to: the length of their text that counts.
	 */
	uint64_t selected;
};

/* Appends what goes into jrn_txn.resume. */
void log_place_format(const struct log_place *place, struct jrn_buf *out);
/* Finds the journal's end in this server's log, and takes its era. */
int log_place_resume(struct log_source *source,
    const struct jrn_header *journal, struct log_place *place,
    struct jrn_error *err);
/* As in capture_ops. */
int log_place_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err);
int log_place_recall(struct log_source *source, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err);

/* log_seek.c */

/* The start of a file, with the GTIDs of all before it. */
int log_place_of_file(struct log_source *source, const struct log_file *file,
    struct log_place *place, struct jrn_error *err);
int log_place_now(
    struct log_source *source, struct log_place *place, struct jrn_error *err);
int log_place_of_point(struct log_source *source, const struct jrn_point *point,
    struct log_place *place, struct jrn_error *err);

/* The definitions that the source remembers: log_history.c */

/* As of some place.  Starts zeroed; the caller releases `tables`. */
struct log_history {
	struct jrn_catalog tables;
	uint64_t selected;
};

/* CREATE TABLE IF NOT EXISTS, with no semicolon. */
extern const char log_history_create_sql[];

int log_history_read(struct log_source *source, const struct jrn_pos *pos,
    struct log_history *history, struct jrn_error *err);
/* Records how `tables` differ.  Unless a logged commit made them so, a
 * checkpoint at that place may be from before, so only staleness is recorded
 * there, and all else a byte later. */
int log_history_write(struct log_source *source, struct log_history *history,
    const struct jrn_catalog *tables, const struct log_place *place,
    bool is_commit, struct jrn_error *err);
int log_history_forget(struct my *my, uint64_t capture_id,
    const struct jrn_pos *after, struct jrn_error *err);
/* Forgets a capture's, and with the last the table.  Safe to repeat. */
int log_history_remove(
    struct my *my, uint64_t capture_id, struct jrn_error *err);

/* Definitions: log_table.c.  All memory is from the arena. */

/* Whether the capture's selections have a table of that name. */
bool log_selects(const struct log_source *source, const char *name);
bool log_among(
    const struct log_source *source, const char *selections, const char *name);
/* As the catalog has it today; JRN_END if that is no table. */
int log_table_today(struct log_source *source, const char *name,
    struct jrn_table *table, struct jrn_arena *arena, struct jrn_error *err);
/* Gives it the ids of `old`, its columns by their names. */
int log_table_succeed(struct jrn_table *table, const struct jrn_table *old,
    struct jrn_arena *arena, struct jrn_error *err);
int log_copy_tables(const struct jrn_catalog *from, struct jrn_catalog *to,
    struct jrn_error *err);
/* Takes away the flags that say that a refresh is owed. */
int log_clear_marks(struct jrn_catalog *tables, struct jrn_error *err);
/* The id for a new table among those. */
uint64_t log_table_id(const struct jrn_catalog *tables, const char *name);

/* log_map.c */

/* Whether a name in a table map is that one. */
bool log_same_name(
    const struct log_source *source, const char *a, const char *b);
const char *log_mapped_name(const struct binlog_event *event);
/* Reads a map that has all its metadata, and gives it its character sets. */
int log_map_read(struct log_source *source, struct cursor body,
    struct binlog_map *map, struct jrn_arena *arena, struct jrn_error *err);
/* Whether the server added the column for its own use. */
bool log_is_hidden(const struct jrn_table *table, const char *column);
/* As much of a definition as a map tells.  `like` is the table as it is today,
 * or has only its name. */
int log_map_table(const struct log_source *source, const struct binlog_map *map,
    const struct jrn_table *like, struct jrn_table *table,
    struct jrn_arena *arena, struct jrn_error *err);
/* Whether the logged column's values are those of the defined one. */
bool log_column_fits(const struct log_source *source,
    const struct binlog_column *logged, const struct jrn_column *column,
    struct jrn_arena *arena);

/* Following a transaction: log_follow.c, log_rows.c */

/* Starts zeroed.  Then come log_follower_begin(), and `sink` or `own`. */
struct log_follower {
	struct ddl_world world;
	struct log_source *source;
	struct sink *sink;
	struct jrn_catalog *own; /* in place of a sink's definitions */
	/* With `own`, it is given the changes. */
	int (*take)(void *context, const struct jrn_entry *entry,
	    struct jrn_error *err);
	void *context;
	/* log_define_missing() passes over what these selections have. */
	const char *settled;
	bool has_defined;  /* or dropped, or lost a member */
	bool saw_registry; /* a transaction wrote to jrn_captures */
	struct log_binding *bindings;
	struct foreign_index cascades;
	struct binlog_room room;
	struct jrn_buf inflated;
	MYSQL_RES *programs; /* what a statement can write to a table through */
};

void log_world_begin(struct ddl_world *world, const struct log_source *source);
/* Follows a logged statement in that world. */
int log_statement(struct log_source *source, struct ddl_world *world,
    const struct binlog_event *event, struct jrn_error *err);

void log_follower_begin(struct log_follower *follower,
    struct log_source *source, struct sink *sink, struct jrn_catalog *own);
int log_follow(struct log_follower *follower, struct log_spool *events,
    struct jrn_error *err);
/* Whether a table of that name would be selected, and there is none. */
bool log_lacks(const struct log_follower *follower, const char *name);
/* `flags` are as for sink_define().  A table with id 0 is new. */
int log_define(struct log_follower *follower, const struct jrn_table *table,
    uint32_t flags, struct jrn_error *err);
int log_mark_stale(struct log_follower *follower, const struct jrn_table *table,
    struct jrn_error *err);
int log_change(struct log_follower *follower, const struct jrn_entry *entry,
    struct jrn_error *err);
void log_follower_release(struct log_follower *follower);

int log_take_map(struct log_follower *follower,
    const struct binlog_event *event, struct jrn_error *err);
int log_take_rows(struct log_follower *follower,
    const struct binlog_event *event, struct jrn_error *err);
void log_forget_maps(struct log_follower *follower);

/* capture_columns: log_choice.c.  `old` is the last definition, or NULL. */

bool log_withholds(const struct jrn_table *table, const char *column);
/* Whether the definition was narrowed by another choice than the table's own.
 */
bool log_may_lack_columns(const struct log_source *source,
    const struct jrn_table *table, const struct jrn_table *old);
/* Narrows it, in memory from the arena; if it may lack columns, it is stale. */
int log_choose(const struct log_source *source, struct jrn_table *table,
    const struct jrn_table *old, struct jrn_arena *arena,
    struct jrn_error *err);
/* Defines again each table whose choice --init has changed. */
int log_choose_anew(struct log_follower *follower, struct jrn_error *err);

/* What a stretch of the log did to tables: log_past.c */

/* Starts zeroed, but for `at`. */
struct log_watch {
	struct jrn_pos at;
	struct log_spool events; /* our statements, each table's first map */
	struct jrn_buf written;  /* those tables' names, each with its NUL */
};

/* What became of the table of some name. */
struct log_fate {
	bool is_written;
	bool is_emptied;   /* wholly or in part, by a statement */
	bool is_redefined; /* or dropped, renamed or created */
	bool is_new;       /* the first of those gave a table that name */
	/* If it was written to before any of those: where its map is. */
	bool has_map;
	uint64_t map_at;
};

/* Reads on to `upto`, or with NULL to the end of the log. */
int log_watch_on(struct log_source *source, struct log_watch *watch,
    const struct jrn_pos *upto, struct jrn_error *err);
int log_watch_fate(struct log_source *source, struct log_watch *watch,
    const struct jrn_table *table, struct log_fate *fate,
    struct jrn_error *err);
void log_watch_release(struct log_watch *watch);
/* Defines the selected tables that there were at `pos` and that the follower
 * lacks, as they were then.  One of which that cannot be told is stale. */
int log_define_missing(struct log_follower *follower, const struct jrn_pos *pos,
    uint32_t flags, struct jrn_error *err);
/* Defines as the catalog has them, or drops, the stale tables and those whose
 * columns it disagrees with, unless they have changed since the watch began. */
int log_define_stale(struct log_follower *follower, struct log_watch *since,
    struct jrn_error *err);

/* Snapshots: log_tie.c, log_told.c, log_probe.c */

struct log_tie {
	struct log_source source;
	struct jrn_pos journal; /* where that had got to */
	struct jrn_pos cut;
	struct log_watch since; /* the cut */
};

/* As capture_ops.tables, at the cut. */
int log_tie_tables(struct log_tie *tie, const struct jrn_catalog *known,
    struct jrn_catalog *tables, struct jrn_error *err);
/* Begins a snapshot on MariaDB; JRN_END if it must be rolled back and tried
 * again. */
int log_told_snapshot(
    struct log_source *source, struct jrn_pos *cut, struct jrn_error *err);
/* Begins one on MySQL, which does not tell its position. */
int log_probe_snapshot(
    struct log_source *source, struct jrn_pos *cut, struct jrn_error *err);

/* log_quiet.c: as capture_ops.is_quiet. */

int log_is_quiet(struct log_source *source, const struct jrn_pos *from,
    const struct jrn_pos *upto, bool *quiet, struct jrn_error *err);

/* What --check reports: log_check.c */

int log_needs(struct my *my, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err);

/* The feed: log_feed.c */

int log_feed_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err);
int log_feed_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int log_feed_recall(struct feed *feed, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err);
int log_feed_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err);
int log_feed_wait(struct feed *feed, int timeout_ms, struct jrn_error *err);
void log_feed_close(struct feed *feed);

#endif
