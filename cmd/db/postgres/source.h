/* What capture by log and capture by triggers share, on the source's side.  The
 * objects in the schema jrn are made and explained by the files in sql/. */
#ifndef DB_POSTGRES_SOURCE_H
#define DB_POSTGRES_SOURCE_H

#include "db/capture.h"
#include "db/postgres/postgres.h"
#include "db/pull.h"

#define PG_BY_LOG "log"
#define PG_BY_TRIGGERS "trigger"
#define PG_ID_TEXT 17
#define PG_NUMBER_TEXT 21
/* An SQL time as microseconds since 1970. */
#define PG_MICROSECONDS(time) "(extract(epoch FROM " time ") * 1000000)::bigint"
#define PG_NOW PG_MICROSECONDS("now()")
/* Whether the publication of that name can carry a capture. */
#define PG_PUBLICATION_IS_WHOLE(name)                                          \
	"EXISTS (SELECT FROM pg_publication p JOIN pg_publication_rel r "      \
	"ON r.prpubid = p.oid AND r.prrelid = 'jrn.structure'::regclass "      \
	"WHERE pubname = " name " AND pubinsert AND pubupdate "                \
	"AND pubdelete AND pubtruncate) "

/* The files of sql/, as the Makefile embeds them. */
extern const char registry_sql[], describe_sql[], wish_sql[], wire_sql[],
    track_sql[], events_sql[], uninstall_sql[], protect_sql[], pull_sql[],
    survey_sql[], logs_key_sql[], journal_sql[], record_sql[], strangers_sql[];

/* One capture, which the source may or may not have. */
struct pg_capture {
	struct pg *pg;
	bool by_log;
	const char *method;
	char id[PG_ID_TEXT];
	char name[PG_ID_TEXT + 4]; /* of its slot and its publication */
	int64_t compare_at_ms;
	bool wants_messages; /* logical ones, which tell our own transactions */
};

/* The source and its positions: source.c */

struct pg_capture pg_capture_of(struct db *db, const char *method, uint64_t id);
void pg_id_text(char text[PG_ID_TEXT], uint64_t id);
/* A value of the first row; 0 or false if it is null. */
uint64_t pg_number_at(const PGresult *result, int column);
bool pg_true_at(const PGresult *result, int column);
/* pg_query(), with the capture's id as $1. */
int pg_capture_query(const struct pg_capture *capture, const char *sql,
    PGresult **result, struct jrn_error *err);
struct jrn_pos pg_lsn_pos(uint64_t lsn);
/* Appends the text for jrn_header.source. */
int pg_source_identity(const struct pg_capture *capture, struct jrn_buf *out,
    struct jrn_error *err);
/* Makes every commit that is visible durable, asynchronous ones too.  *lsn is
 * the end of a record, and no such commit is after it. */
int pg_flush_log(struct pg *pg, uint64_t *lsn, struct jrn_error *err);

/* What the source remembers: registry.c */

struct pg_registration {
	bool installed; /* the schema jrn has our objects */
	bool found;
	bool ready; /* a journal has begun, and no --drop has */
	uint64_t journal_id;
	uint64_t pull;
	int64_t released;
};

int pg_registration_read(const struct pg_capture *capture,
    struct pg_registration *registration, struct jrn_error *err);
/* The same, having made sure that the source and the capture are the journal's.
 */
int pg_registration_of(const struct pg_capture *capture,
    const struct jrn_header *journal, struct pg_registration *registration,
    struct jrn_error *err);
/* Gives the capture to the journal of `spec`, and marks it ready. */
int pg_registration_take(const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_error *err);
int pg_captures_list(struct db *db, const char *method, struct jrn_arena *arena,
    struct capture_record **records, size_t *count, struct jrn_error *err);
/* Reads a definition, with the columns and the key that the feed gives it. */
int pg_captured_table(const struct pg_capture *capture, const char *text,
    size_t len, struct jrn_table *table, struct jrn_arena *arena,
    struct jrn_error *err);
/* The captured tables, as the catalog has them. */
int pg_captured_now(const struct pg_capture *capture,
    struct jrn_catalog *tables, struct jrn_error *err);
/* Fills in the source, and the tables as the rows of jrn.structure s for which
 * `condition` holds leave them. */
int pg_start_fill(const struct pg_capture *capture, const char *condition,
    struct capture_start *start, struct jrn_error *err);
/* Adds to *err what to do when a new journal would begin with a gap. */
int pg_hint_no_journal(const struct pg_capture *capture, struct jrn_error *err);
/* Each adds to *err how to go on after changes were lost, and returns its code.
 * The first is for a journal whose capture the source still has. */
int pg_hint_refresh(const struct pg_capture *capture, struct jrn_error *err);
int pg_hint_begin_again(
    const struct pg_capture *capture, struct jrn_error *err);

/* Setting up and taking down: setup.c */

int pg_setup_script(const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err);
/* Appends the statement that makes its publication, with no table. */
void pg_publication_sql(struct jrn_buf *sql, const struct pg_capture *capture);
/* Everything but the slot and the beginning of a journal. */
int pg_setup_install(const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_error *err);
int pg_setup_drop(const struct pg_capture *capture, struct jrn_error *err);

/* Bringing tables level with the catalog: mend.c */

enum pg_mending {
	PG_MEND_SETUP,   /* waits long for locks, and stops at any failure */
	PG_MEND_REBUILD, /* the same, making every trigger anew */
	PG_MEND_NEEDED,  /* a lock that stays taken is JRN_EAGAIN */
	PG_MEND_ROUTINE  /* warns of what it must leave for later */
};

/* Mends the tables that the result lists, by oid and name. */
int pg_mend_listed(const struct pg_capture *capture, const PGresult *tables,
    enum pg_mending how, struct jrn_error *err);
int pg_mend_all(const struct pg_capture *capture, enum pg_mending how,
    struct jrn_error *err);
/* Mends a relation's table if its columns changed unannounced. */
int pg_mend_columns(
    const struct pg_capture *capture, uint32_t relid, struct jrn_error *err);
/* Runs a statement that takes brief locks until it gets them. */
int pg_query_patiently(
    const struct pg_capture *capture, const char *sql, struct jrn_error *err);
/* A feed's routine comparison, unless the last was too recent. */
int pg_compare_if_due(struct pg_capture *capture, struct jrn_error *err);

/* Selections: pattern.c */

/* Appends a regular expression for the names that jrn.selected() makes. */
void pg_patterns_regex(struct jrn_buf *out, const struct patterns *patterns);

/* The columns of sql/survey.sql. */
enum pg_survey_column {
	SURVEY_SCHEMA,
	SURVEY_NAME,
	SURVEY_QUOTED,
	SURVEY_OWNED,
	SURVEY_UNLOGGED,
	SURVEY_FOREIGN,
	SURVEY_KEYLESS,
	SURVEY_VIRTUAL
};

/* Lends `take` a row for each table of the selection, which may be NULL. */
int pg_survey(struct pg *pg, const struct selection *selection, pg_row_fn *take,
    void *context, struct jrn_error *err);
/* Appends the text with each @WORD@ replaced by the SQL that it stands for. */
void pg_expand(struct jrn_buf *sql, const char *text);

/* --check: needs.c */

int pg_vet(struct db *db, struct jrn_error *err);
int pg_needs(const struct pg_capture *capture, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err);
/* Warns if the server would wait for us as for a synchronous standby. */
int pg_warn_synchronous(struct pg *pg, struct jrn_error *err);

/* Slots: slot.c */

struct pg_slot {
	uint64_t confirmed;
};

/* Makes a slot, and begins a transaction on pg that sees what was committed
 * before *lsn.  With a NULL name the slot is gone again on return. */
int pg_slot_create(
    struct pg *pg, const char *name, uint64_t *lsn, struct jrn_error *err);
int pg_slot_drop(struct pg *pg, const char *name, struct jrn_error *err);
/* JRN_EGAP unless the slot can give every commit after `lsn`. */
int pg_slot_covers(const struct pg_capture *capture, uint64_t lsn,
    struct pg_slot *slot, struct jrn_error *err);
/* Whether the last failure was a slot in use, as by a process that has just
 * ended, and it has paused for another try.  *tries starts at 0. */
bool pg_slot_may_come_free(const struct pg *pg, int *tries);

/* What is yet to be captured: backlog.c */

int pg_log_retained(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int pg_log_present(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err);
int pg_pull_retained(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err);
int pg_pull_present(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err);

/* The feeds: log.c and pull.c */

int pg_log_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err);
int pg_log_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int pg_log_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err);
int pg_log_wait(struct feed *feed, int timeout_ms, struct jrn_error *err);
void pg_log_close(struct feed *feed);

int pg_pull_open(struct db *db, const struct jrn_header *journal, bool follow,
    struct feed **feed, struct jrn_error *err);
int pg_pull_recall(struct feed *feed, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err);
int pg_pull_drain(struct feed *feed, struct sink *sink, struct snapshot *upto,
    struct jrn_txn *reached, struct jrn_error *err);
int pg_pull_confirm(
    struct feed *feed, const struct jrn_pos *release, struct jrn_error *err);
int pg_pull_wait(struct feed *feed, int timeout_ms, struct jrn_error *err);
void pg_pull_close(struct feed *feed);

/* Witnesses of snapshots: witness.c */

int pg_log_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err);
int pg_log_recall(struct feed *feed, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err);
int pg_pull_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err);
/* JRN_END unless dd_journal has all that the witness saw. */
int pg_pull_still_has(
    struct pg *pg, const char *witness, struct jrn_error *err);

/* What a model asks for single tables: wish.c */

int pg_add_wishes(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct capture_spec *spec, bool registered, struct jrn_error *err);
/* A captured definition begins with its withheld columns' numbers: {3,5}. */
size_t pg_withheld_length(const char *text, size_t len);
/* Takes those columns out of the table. */
int pg_withhold(const char *list, size_t len, struct jrn_table *table,
    struct jrn_arena *arena, struct jrn_error *err);

#endif
