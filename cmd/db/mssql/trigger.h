/* Capture by triggers, as db/dd.h has it, with one trigger on each table.
 *
 * An id and a turn of dd_journal are one statement on one table.  Its image n
 * has as many parts as the values take, and an update's images alternate,
 * before and after.  On Microsoft's server, ids come from the sequence jrn_ids,
 * since an identity would change the application's @@IDENTITY, and every turn
 * is 0.  On Babelfish a sequence would change it too: there the id is the
 * transaction's, and the turn, which gives the order, is how far the server's
 * log has come.
 *
 * The server checks unique keys only at a statement's end, and does not tell
 * which old row became which new one.  So an update of several rows that
 * changes such a key, or that has none to go by, is all its deletes and then
 * its inserts. */
#ifndef DB_MSSQL_TRIGGER_H
#define DB_MSSQL_TRIGGER_H

#include "db/dd.h"
#include "db/mssql/registry.h"

/* trigger_journal.c */

/* The columns of a part that hold values: t1, t2 and so on for texts and
 * integers, then f1 for floats, then b1 for bytes. */
enum ms_slot_kind { MS_SLOT_TEXT, MS_SLOT_FLOAT, MS_SLOT_BYTES, MS_SLOT_KINDS };
enum { MS_SLOTS = 32 };

struct ms_slot {
	uint32_t part;
	uint32_t at; /* below MS_SLOTS */
};

/* Hands out slots to a table's columns, in their order.  Starts zeroed. */
struct ms_layout {
	uint32_t used[MS_SLOT_KINDS];
	uint32_t parts;
};

enum ms_slot_kind ms_slot_kind(const struct jrn_column *column);
struct ms_slot ms_slot_next(
    struct ms_layout *layout, const struct jrn_column *column);
void ms_slot_name(struct jrn_buf *sql, uint32_t at);
/* Whether no trigger may read the column in `inserted` and `deleted`. */
bool ms_is_hidden(const struct jrn_column *column);
/* Statements that declare and set @id and @turn for what is recorded next. */
const char *ms_journal_next_sql(const struct ms *ms);
/* Appends what the triggers insert into, which takes these before the slots. */
void ms_journal_inlet(struct jrn_buf *sql, const struct ms *ms);
#define MS_HEAD_COLUMNS "id, turn, n, part, table_id, op, applied, written"
/* Appends a batch that makes those of our objects that are missing. */
void ms_journal_create_sql(struct jrn_buf *sql, const struct ms *ms);
int ms_journal_drop(struct ms *ms, struct jrn_error *err);
/* Records a table as it is now, with a mark unless that is 0. */
int ms_journal_record(struct ms *ms, const struct dd_tracked *table, int mark,
    struct jrn_error *err);

/* trigger_sql.c */

enum { MS_TRIGGER_NAME = 32 };

/* What a trigger's text depends on. */
struct ms_recipe {
	const struct jrn_table *table; /* narrowed */
	/* One of the application's may change its rows before ours has run. */
	bool may_be_overtaken;
};

/* Whether a trigger can record its changes.  If not, each write makes it stale.
 */
bool ms_can_record(const struct jrn_table *table);
/* Fills in a name that changes whenever the text would, and appends the batch
 * that makes the trigger. */
void ms_trigger_sql(struct jrn_buf *sql, const struct ms *ms,
    const struct ms_recipe *recipe, char name[MS_TRIGGER_NAME]);
bool ms_is_our_trigger(const char *name);

/* trigger_order.c */

/* An AFTER trigger on a table, whoever made it. */
struct ms_trigger {
	uint64_t table_id;
	const char *schema;
	const char *name;
	uint64_t made; /* changes if it is altered, or disabled for a while */
	bool is_ours;
	bool is_disabled;
	bool is_first; /* by sp_settriggerorder, for some event */
};

/* A foreign key that changes its child's rows. */
struct ms_cascade {
	uint64_t parent_id;
	uint64_t child_id;
};

/* All that the database does beyond what a statement says. */
struct ms_reactions {
	struct ms_trigger *triggers;
	size_t trigger_count;
	struct ms_cascade *cascades;
	size_t cascade_count;
};

int ms_reactions_read(struct ms *ms, struct ms_reactions *reactions,
    struct jrn_arena *arena, struct jrn_error *err);
/* For dd_tracked.made. */
uint64_t ms_triggers_made(
    const struct ms_reactions *reactions, uint64_t table_id);
/* A trigger of the application's that fires before ours on the table; or NULL.
 */
const struct ms_trigger *ms_trigger_ahead(const struct ms *ms,
    const struct ms_reactions *reactions, uint64_t table_id);
/* For ms_recipe. */
int ms_may_be_overtaken(const struct ms *ms,
    const struct ms_reactions *reactions, uint64_t table_id, bool *may,
    struct jrn_error *err);

/* trigger_survey.c */

/* A table that is captured, or is to be. */
struct ms_surveyed {
	struct jrn_table table; /* narrowed */
	bool may_be_overtaken;
	struct dd_tracked now;
	const struct dd_tracked *was; /* NULL if it is new */
	const char *obstacle;         /* why it can have no trigger; or NULL */
	char trigger[MS_TRIGGER_NAME];
	bool has_trigger; /* that one, enabled, and no other of ours */
};

/* The caller zeroes it, sets any of the first three, and releases it. */
struct ms_survey {
	const char *selections; /* new tables are looked for in these */
	const char *choices;    /* NULL leaves each table the one that it has */
	const struct dd_backlog *only; /* unless NULL, no other table counts */

	struct ms_surveyed *tables;
	size_t table_count;
	struct dd_tracked *tracked;
	size_t tracked_count;
	struct ms_reactions reactions;
	struct jrn_catalog definitions;
	struct jrn_arena arena;
};

/* jrn_tables is read as of any open snapshot. */
int ms_survey_run(
    struct ms *ms, struct ms_survey *survey, struct jrn_error *err);
const struct ms_surveyed *ms_survey_find(
    const struct ms_survey *survey, uint64_t id);
/* The mark that the table is owed, or 0. */
int ms_surveyed_mark(const struct ms_surveyed *table);
void ms_survey_release(struct ms_survey *survey);

/* trigger_mend.c.  What takes a struct db here and below is for dd_ops. */

int ms_mend_lock(struct db *db, int seconds, struct jrn_error *err);
int ms_mend_unlock(struct db *db, int rc, struct jrn_error *err);
int ms_mend(struct db *db, const struct registration *capture,
    const char *before, struct jrn_error *err);
int ms_mend_rebuild(struct db *db, struct jrn_error *err);
int ms_mend_remove(struct db *db, uint64_t capture_id, struct jrn_error *err);
int ms_mend_script(struct db *db, const struct registration *capture,
    struct jrn_buf *sql, struct jrn_error *err);

/* trigger_check.c */

int ms_trigger_require_sight(struct db *db, struct jrn_error *err);
int ms_trigger_check(struct db *db, const struct registration *capture,
    struct findings *findings, struct jrn_error *err);

/* trigger_backlog.c */

int ms_backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int ms_backlog_has_rows(struct db *db, struct jrn_error *err);
int ms_backlog_read(struct db *db, struct dd_backlog *backlog,
    struct jrn_arena *arena, struct jrn_error *err);
int ms_backlog_now(struct db *db, uint64_t *time, struct jrn_error *err);
int ms_backlog_time_of(
    struct db *db, uint64_t id, uint64_t *time, struct jrn_error *err);
int ms_backlog_ids(struct db *db, enum dd_transaction kind, struct dd_ids *ids,
    struct jrn_error *err);
int ms_backlog_delete(
    struct db *db, const struct dd_ids *ids, struct jrn_error *err);

/* trigger_replay.c */

int ms_replay(struct db *db, struct sink *sink, struct dd_ids *taken,
    struct jrn_error *err);

#endif
