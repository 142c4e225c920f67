/* Capture by triggers, as db/dd.h has it.  An id of dd_journal is one change,
 * whose values (before, then after) fill v1, v2 and so on of as many parts as
 * it takes. */
#ifndef DB_MYSQL_TRIGGER_H
#define DB_MYSQL_TRIGGER_H

#include "db/dd.h"
#include "db/mysql/registry.h"

enum { MY_JOURNAL_WIDTH = 32, MY_TRIGGER_NAME = 48 };

#define MY_JOURNAL_PARTITIONS                                                  \
	"PARTITION BY RANGE (id) (\n"                                          \
	"  PARTITION refused VALUES LESS THAN (1),\n"                          \
	"  PARTITION changes VALUES LESS THAN MAXVALUE)"

/* trigger_sql.c */

struct my_surveyed;

extern const char *const my_event_names[DD_EVENTS];

/* Each is CREATE TABLE IF NOT EXISTS, with no semicolon. */
extern const char my_tracked_create_sql[];
void my_journal_create_sql(struct jrn_buf *sql);
/* The name tells the table's id, and changes whenever the body would. */
int my_trigger_name(char name[MY_TRIGGER_NAME], const struct my *my,
    const struct my_surveyed *found, enum dd_event event,
    struct jrn_error *err);
/* The id in the name of one of our triggers; 0 for any other. */
uint64_t my_trigger_table_id(const char *name);
/* Makes a trigger that only marks the table stale, and fills in its name. */
void my_trigger_watch_sql(struct jrn_buf *sql, const struct my *my,
    const struct my_surveyed *found, enum dd_event event,
    char name[MY_TRIGGER_NAME]);
/* `first` is the application's trigger that it must precede, or NULL.  MariaDB
 * replaces one that has the name. */
void my_trigger_create_sql(struct jrn_buf *sql, const struct my *my,
    const struct my_surveyed *found, enum dd_event event, const char *name,
    const char *first);
/* Whether some updates of the table make it stale, and cost a refresh. */
bool my_trigger_may_doubt(const struct my *my, const struct jrn_table *table);

/* trigger_survey.c */

struct my_trigger {
	const char *name;
	const char *table;
	const char *event;
	const char *created;
	uint64_t table_id; /* that it journals; 0 unless it is ours */
	bool in_use;       /* it is ours, and as its table needs it */
};

/* A table that is captured, or is to be. */
struct my_surveyed {
	/* With its lasting ids, and narrowed. */
	struct my_definition definition;
	struct jrn_table whole; /* with the columns that stay behind too */
	struct dd_tracked now;
	const struct dd_tracked *was; /* NULL if it is new */
	char names[DD_EVENTS][MY_TRIGGER_NAME];
	bool has_triggers; /* all that it needs, and no other journals it */
	bool is_guarded;   /* as its survey is */
};

/* The caller zeroes it, sets any of the first three, and releases it. */
struct my_survey {
	const char *selections; /* new tables are looked for in these */
	const char *choices;    /* NULL leaves each table the one that it has */
	const struct dd_backlog *only; /* unless NULL, no other table counts */

	struct my_surveyed *tables;
	size_t table_count;
	struct dd_tracked *tracked;
	size_t tracked_count;
	struct my_trigger *triggers; /* all the database's, in firing order */
	size_t trigger_count;
	bool sees_storage;
	/* dd_journal has its partitions, or is yet to be made. */
	bool is_guarded;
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

/* trigger_mend.c.  What takes a struct db here and below is for dd_ops. */

int my_mend_lock(struct db *db, int seconds, struct jrn_error *err);
int my_mend_unlock(struct db *db, int rc, struct jrn_error *err);
int my_mend(struct db *db, const struct registration *capture,
    const char *before, struct jrn_error *err);
int my_mend_rebuild(struct db *db, struct jrn_error *err);
int my_mend_remove(struct db *db, uint64_t capture_id, struct jrn_error *err);
/* Appends the statements on triggers that my_mend() would run. */
void my_mend_script(
    struct jrn_buf *sql, const struct my *my, const struct my_survey *survey);

/* trigger_check.c */

int my_require_triggers(struct db *db, struct jrn_error *err);
/* The survey has the tables that are to be captured. */
int my_trigger_needs(struct my *my, const struct my_survey *survey,
    struct findings *findings, struct jrn_error *err);

/* trigger_replay.c */

int my_backlog_read(struct db *db, struct dd_backlog *backlog,
    struct jrn_arena *arena, struct jrn_error *err);
int my_replay(struct db *db, struct sink *sink, struct dd_ids *taken,
    struct jrn_error *err);

/* trigger_backlog.c */

int my_backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int my_backlog_has_rows(struct db *db, struct jrn_error *err);
int my_time_now(struct db *db, uint64_t *time, struct jrn_error *err);
int my_time_of(
    struct db *db, uint64_t id, uint64_t *time, struct jrn_error *err);
int my_ids_read(struct db *db, enum dd_transaction kind, struct dd_ids *ids,
    struct jrn_error *err);
int my_ids_delete(
    struct db *db, const struct dd_ids *ids, struct jrn_error *err);

#endif
