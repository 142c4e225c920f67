/* Capture by triggers.  Beside jrn_captures, the source has:
 *
 *   dd_journal  changes and marks.  An id is one change, whose values (before,
 *               then after) fill v1, v2 and so on of as many parts as it takes
 *   jrn_tables  each captured table, as it was when its triggers were last
 *               found whole.  A row changes only together with a mark
 *
 * Ids commit in any order, but two changes to one row have theirs in order. */
#ifndef DB_MYSQL_TRIGGER_H
#define DB_MYSQL_TRIGGER_H

#include "db/mysql/registry.h"
#include "db/pull.h"

#define MY_BY_TRIGGERS "trigger"

enum { MY_JOURNAL_WIDTH = 32, MY_TRIGGER_NAME = 48 };

enum my_event { MY_ON_INSERT, MY_ON_UPDATE, MY_ON_DELETE, MY_EVENTS };

/* dd_journal.op.  Changes are their events; of marks, the greatest counts. */
enum my_mark {
	MY_MARK_DEFINE = MY_EVENTS, /* the definition is another */
	MY_MARK_STALE,              /* and rows may have changed unseen */
	MY_MARK_CREATED,            /* the table is new, and stale */
	MY_MARK_ADDED,              /* the table is new, and needs a load */
	MY_MARK_DROPPED
};

/* trigger_sql.c */

struct my_surveyed;

extern const char *const my_event_names[MY_EVENTS];

/* Each is CREATE TABLE IF NOT EXISTS, with no semicolon. */
extern const char my_tracked_create_sql[];
void my_journal_create_sql(struct jrn_buf *sql);
/* The name tells the table's id, and changes whenever the body would. */
int my_trigger_name(char name[MY_TRIGGER_NAME], const struct my *my,
    const struct my_surveyed *found, enum my_event event,
    struct jrn_error *err);
/* The id in the name of one of our triggers; 0 for any other. */
uint64_t my_trigger_table_id(const char *name);
/* Makes a trigger that only marks the table stale, and fills in its name. */
void my_trigger_watch_sql(struct jrn_buf *sql, const struct my *my,
    const struct jrn_table *table, enum my_event event,
    char name[MY_TRIGGER_NAME]);
/* `first` is the application's trigger that it must precede, or NULL.  MariaDB
 * replaces one that has the name. */
void my_trigger_create_sql(struct jrn_buf *sql, const struct my *my,
    const struct my_surveyed *found, enum my_event event, const char *name,
    const char *first);
/* Whether some updates of the table make it stale, and cost a refresh. */
bool my_trigger_may_doubt(const struct my *my, const struct jrn_table *table);

/* trigger_survey.c */

/* A row of jrn_tables. */
struct my_tracked {
	uint64_t id;
	const char *name;
	const char *choice; /* its capture_columns, which a rename keeps */
	uint64_t stamp;     /* of the definition */
	uint64_t rules;     /* of what its rows' changes depend on */
	uint64_t made;      /* of when its triggers were created */
	uint64_t storage;   /* of InnoDB's ids for it; 0 if they are hidden */
};

struct my_trigger {
	const char *name;
	const char *table;
	const char *event;
	const char *created;
	bool in_use; /* it is ours, and as its table needs it */
};

/* A table that is captured, or is to be. */
struct my_surveyed {
	struct my_definition
	    definition;         /* with its lasting ids, and narrowed */
	struct jrn_table whole; /* with the columns that stay behind too */
	struct my_tracked now;
	const struct my_tracked *was; /* NULL if it is new */
	char names[MY_EVENTS][MY_TRIGGER_NAME];
	bool has_triggers;
};

/* The caller zeroes it, sets any of the first four, and releases it. */
struct my_survey {
	const char *selections; /* new tables are looked for in these */
	const char *choices;    /* NULL leaves each table the one that it has */
	/* Unless it is NULL, only the tracked tables that this has count. */
	bool (*wants)(const void *context, uint64_t table_id);
	const void *context;

	struct my_surveyed *tables;
	size_t table_count;
	struct my_tracked *tracked;
	size_t tracked_count;
	struct my_trigger *triggers; /* all the database's, in firing order */
	size_t trigger_count;
	bool sees_storage;
	struct jrn_arena arena;
};

/* jrn_tables is read as of any open snapshot, and the rest as it is now. */
int my_survey_run(
    struct my *my, struct my_survey *survey, struct jrn_error *err);
const struct my_surveyed *my_survey_find(
    const struct my_survey *survey, uint64_t id);
/* The mark that the table is owed, or 0. */
int my_surveyed_mark(const struct my_surveyed *table);

/* trigger_storage.c */

/* Sets sees_storage, and each table's now.storage. */
int my_survey_storage(
    struct my *my, struct my_survey *survey, struct jrn_error *err);

/* trigger_mend.c */

/* Keeps other processes from changing the triggers, until unlocked. */
int my_mend_lock(struct my *my, struct jrn_error *err);
/* Returns rc, unless that is success and this fails. */
int my_mend_unlock(struct my *my, int rc, struct jrn_error *err);
/* The rest need that lock.  Brings the triggers and jrn_tables in step with the
 * catalog.  A new table that the capture selects, and `before` does not, needs
 * a load. */
int my_mend(struct my *my, const struct registration *capture,
    const char *before, struct jrn_error *err);
/* Makes all triggers anew.  A table that is written unseen is then stale. */
int my_mend_rebuild(struct my *my, struct jrn_error *err);
/* Drops every trigger of ours, dd_journal and jrn_tables. */
int my_mend_remove(struct my *my, struct jrn_error *err);
/* Appends the statements on triggers that my_mend() would run. */
void my_mend_script(
    struct jrn_buf *sql, const struct my *my, const struct my_survey *survey);

/* trigger_check.c */

/* JRN_EUSAGE unless the user can see every trigger of the database. */
int my_require_triggers(struct my *my, struct jrn_error *err);
/* The survey has the tables that are to be captured. */
int my_trigger_needs(struct my *my, const struct my_survey *survey,
    struct findings *findings, struct jrn_error *err);

/* trigger_ids.c */

/* Ids of dd_journal, ascending and apart.  Starts zeroed. */
struct my_ids {
	struct jrn_range *ranges;
	size_t count;
	size_t cap;
};

/* Takes an id that is at least the last. */
int my_ids_add(struct my_ids *ids, uint64_t id, struct jrn_error *err);
/* Adds all that the open transaction sees. */
int my_ids_read(struct my *my, struct my_ids *ids, struct jrn_error *err);
void my_ids_format(const struct my_ids *ids, struct jrn_buf *out);
int my_ids_parse(struct my_ids *ids, const char *text, struct jrn_error *err);
/* Begins a transaction in which my_ids_delete() can hold up no writer. */
int my_ids_begin(struct my *my, struct jrn_error *err);
int my_ids_delete(
    struct my *my, const struct my_ids *ids, struct jrn_error *err);
void my_ids_release(struct my_ids *ids);

/* The trigger method's part of mysql_snapshot_tie(). */
int my_trigger_tie(struct my *my, const struct jrn_header *journal,
    struct jrn_arena *arena, struct jrn_cut *cut, struct jrn_error *err);

/* trigger_replay.c */

/* What dd_journal has for one table. */
struct my_pending {
	uint64_t table_id;
	int mark;        /* the greatest op */
	uint64_t ticket; /* of the last mark; 0 if there is none */
	bool is_stale;
};

/* In order of table_id. */
struct my_backlog {
	struct my_pending *tables;
	size_t count;
};

int my_backlog_read(struct my *my, struct my_backlog *backlog,
    struct jrn_arena *arena, struct jrn_error *err);
/* NULL if it has nothing for the table. */
const struct my_pending *my_backlog_find(
    const struct my_backlog *backlog, uint64_t table_id);
/* Gives the sink all that the open snapshot sees of dd_journal, and adds the
 * ids to `taken`.  The survey has the backlog's tables, in step. */
int my_replay(struct my *my, const struct my_backlog *backlog,
    const struct my_survey *survey, struct sink *sink, struct my_ids *taken,
    struct jrn_error *err);

/* trigger_backlog.c: `retained` and `present` of capture_ops. */

int my_backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int my_backlog_end(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err);

/* trigger_pull.c */

int my_pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err);
int my_pull_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int my_pull_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err);
int my_pull_wait(struct feed *feed, int timeout_ms, struct jrn_error *err);
void my_pull_close(struct feed *feed);
/* Sets the hint for changes that are gone. */
int my_pull_hint_again(struct jrn_error *err);

#endif
