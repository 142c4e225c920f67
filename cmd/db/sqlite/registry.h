/* What a capture keeps in the source.
 *
 *   dd_journal    changes and marks, in the order of their commits
 *   jrn_capture   one row: the capture, its journal, and the last pull
 *   jrn_table     each captured table, as its triggers were made for it
 *   jrn_column    the lasting ids of its columns
 *   jrn_witness   one row, whose rowid a VACUUM changes
 *   jrn_conflict  rows that a REPLACE under way may remove
 *
 * A row of dd_journal holds up to JOURNAL_WIDTH values of one image: those of
 * the captured columns, and then the rowid, if lite_number_name() has it.  Its
 * `op` is I, D, B (before) or U (after), or + for more of the image before it.
 * The marks are these:
 *
 *   define  the table has a new definition from here on; v1 says that rows
 *           changed unseen, and v2 that the table needs a load
 *   applied jrn-apply or jrn-load caused the rows from here to id v1
 *   drop    the table is gone
 *   vacuum  the table's rowids may have changed, at any earlier place
 *   doubt   none of the table's changes in dd_journal can be trusted */
#ifndef DB_SQLITE_REGISTRY_H
#define DB_SQLITE_REGISTRY_H

#include "db/capture.h"
#include "db/pull.h"
#include "db/sqlite/sqlite.h"

enum { JOURNAL_WIDTH = 32, MOST_KEY_COLUMNS = 16, TAKEN_TEXT = 48 };

/* The condition of the index on marks; a query must repeat it to use it. */
#define IS_MARK "length(op) > 1"

/* Of a row of sqlite_schema. */
#define IS_OUR_TRIGGER "type = 'trigger' AND name GLOB 'jrn_[0-9]*'"
#define TRIGGER_TABLE_ID "CAST(substr(name, 5) AS INTEGER)"

static inline uint32_t
image_width(const struct jrn_table *captured)
{
	return captured->column_count + (lite_number_name(captured) != NULL);
}

/* Starts zeroed. */
struct registry {
	bool exists;
	uint64_t capture_id;
	uint64_t journal_id;
	const char *folder;
	const char *selections;
	const char *numbered; /* the tables that a VACUUM makes stale */
	const char *choices;  /* see model/captured.h */
	bool vacuumed;        /* since the triggers were last looked over */
	uint64_t pull;        /* the last that was confirmed */
	/* The id and the time of the last row that any pull took. */
	const char *taken;
	uint64_t last_table_id;
	bool made_sequence; /* sqlite_sequence is there only because of us */
	struct jrn_arena arena;
};

/* registry.c */

int lite_registry_read(
    struct lite *lite, struct registry *registry, struct jrn_error *err);
/* Also makes sure that the capture is that journal's. */
int registry_read_for(struct lite *lite, const struct jrn_header *journal,
    struct registry *registry, struct jrn_error *err);
int registry_check_owner(const struct lite *lite,
    const struct registry *registry, uint64_t capture_id, uint64_t journal_id,
    struct jrn_error *err);
void registry_release(struct registry *registry);
void lite_registry_create_sql(
    struct jrn_buf *sql, const struct capture_spec *spec);
/* Within a write transaction. */
int lite_registry_remove(
    struct lite *lite, const struct registry *registry, struct jrn_error *err);
/* Appends ", v1, v2" and so on. */
void numbered_columns(struct jrn_buf *sql, char letter, uint32_t count);

/* survey.c */

/* A table of today's catalog, beside what the registry knows of it. */
struct surveyed {
	const struct jrn_table *table;    /* with its lasting ids */
	const struct jrn_table *captured; /* only the columns that leave */
	const char *choice;   /* their names, as choices_find() has them */
	int64_t stamp;        /* of its structure */
	int64_t unique_stamp; /* of its unique indexes */
	uint32_t last_column_id;
	uint32_t old_columns; /* those after so many were added unseen */
	bool is_new;
	bool needs_load; /* new, and only the added selection has it */
	bool changed;    /* its definition is not the registry's */
	bool lost;       /* its triggers are gone, or are not those we made */
	bool doubtful;   /* what they logged may be wrong or out of order */
	bool rechosen;   /* a column that it had is let out now, or no longer */
	bool renumbered; /* its rowids may have changed */
	bool silenced;   /* another trigger may have kept ours from firing */
};

struct survey {
	const struct registry *registry;
	const struct selection *added; /* may be NULL */
	const char *choices;           /* NULL for the registry's */
	int (*table)(
	    void *context, const struct surveyed *found, struct jrn_error *err);
	void (*dropped)(void *context, uint64_t table_id);
	void *context;
};

/* Goes through the tables that are captured or selected, within a transaction.
 */
int survey_run(
    struct lite *lite, const struct survey *survey, struct jrn_error *err);
bool surveyed_in_step(const struct surveyed *found);
/* Gives the registered tables, unless `tables` is NULL, and says whether the
 * triggers and the registry suit the catalog as it is. */
int survey_tables(struct lite *lite, const struct registry *registry,
    struct jrn_catalog *tables, bool *in_step, struct jrn_error *err);

/* trigger.c */

enum { TRIGGERS_PER_TABLE = 5 };

/* JRN_EUSAGE if no triggers can capture the table. */
int triggers_check(const struct surveyed *found, struct jrn_error *err);
void triggers_create_sql(
    struct jrn_buf *sql, const struct surveyed *found, bool as_rows);
void triggers_drop_sql(struct jrn_buf *sql, uint64_t table_id);

/* trigger_rows.c */

/* Whether the schema is so large that triggers are better written as rows. */
int trigger_rows_pay(struct lite *lite, bool *pay, struct jrn_error *err);
/* Takes the ";\n" off `create`, the statement that the row stands for. */
void trigger_row_insert_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const char *name, struct jrn_buf *create);
/* The ids have commas between them; NULL is every table. */
void trigger_rows_delete_sql(struct jrn_buf *sql, const char *table_ids);
/* Runs SQL that has such statements, within a write transaction. */
int trigger_rows_exec(
    struct lite *lite, const struct jrn_buf *sql, struct jrn_error *err);

/* reconcile.c */

struct reconcile {
	const struct capture_spec *spec; /* NULL in a pull */
	bool every_table;                /* gets new triggers */
};

/* The SQL that brings the triggers and the registry in step with the catalog.
 * It is empty if they are. */
int reconcile_sql(struct lite *lite, const struct registry *registry,
    const struct reconcile *how, struct jrn_buf *sql, struct jrn_error *err);
/* Runs it, within a write transaction. */
int reconcile_run(struct lite *lite, const struct registry *registry,
    const struct reconcile *how, struct jrn_error *err);

/* check.c */

int lite_check_source(struct db *db, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err);
/* JRN_EUSAGE if the source is captured into another journal. */
int lite_check_vacant(const struct lite *lite, const struct registry *registry,
    const struct capture_spec *spec, struct jrn_error *err);

/* pull.c */

int pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **opened, struct jrn_error *err);
int pull_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err);
int pull_recall(struct feed *base, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err);
int pull_drain(struct feed *base, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int pull_confirm(
    struct feed *base, const struct jrn_pos *release, struct jrn_error *err);
int pull_wait(struct feed *base, int timeout_ms, struct jrn_error *err);
void pull_close(struct feed *base);

/* backlog.c */

int backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int backlog_end(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err);

/* replay.c */

/* Gives the sink the rows of dd_journal up to last_id.  `today` has the tables
 * that its marks define. */
int replay_rows(struct lite *lite, struct sink *sink,
    const struct jrn_catalog *today, int64_t last_id, struct jrn_error *err);

/* watch.c */

struct watch {
	int fd;        /* -1 without inotify */
	int settle_ms; /* how soon to look again with no event; 0 for never */
	const char *files[2]; /* the database and its WAL */
};

void watch_open(struct watch *watch, const struct lite *lite);
void watch_wait(struct watch *watch, int timeout_ms);
void watch_close(struct watch *watch);

#endif
