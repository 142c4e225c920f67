/* Capture from change data capture's tables.
 *
 * The server's capture job copies the log into one change table for each
 * capture instance, some seconds late, and commits each batch with its rows of
 * cdc.lsn_time_mapping.  So one snapshot sees whole transactions up to the
 * highest LSN there, and sees which of them the cleanup job has let go.
 *
 * Any instance that has a table's columns will do.  Those that we make are
 * named jrn_<object_id>_<1 or 2>, and no other is ever disabled.  The present
 * is found by a mark: a row written to dbo.jrn_marks, which is captured too.
 *
 * A registration's `pull` is cdc_lsn_block() of a position that its journal no
 * longer needs, and is written only when that may free an instance. */
#ifndef DB_MSSQL_LOG_H
#define DB_MSSQL_LOG_H

#include "db/mssql/log_change.h"
#include "db/mssql/read.h"
#include "db/mssql/registry.h"

#define CDC_MARKS "jrn_marks" /* the table, and its instance */

#define CDC_HINT_BEGIN_AGAIN                                                   \
	"Begin again: --drop, --init in a new folder, then jrn-load."

/* In SQL: a parameter as an LSN, and the server's local time in milliseconds.
 */
#define CDC_P1 "CAST(@p1 AS binary(10))"
#define CDC_P2 "CAST(@p2 AS binary(10))"
#define CDC_END_TIME                                                           \
	"DATEDIFF_BIG(millisecond, CAST('19700101' AS datetime), "             \
	"tran_end_time)"

/* Instances: log_instance.c */

struct cdc_column {
	const char *name; /* in the change table */
	uint32_t id;      /* in the source table; 0 once it is dropped */
	uint32_t ordinal;
};

struct cdc_instance {
	const char *name;
	int64_t change_table; /* its object_id */
	uint64_t table_id;
	/* It has every change after this; CDC_NO_END until it has begun. */
	struct jrn_pos after;
	const struct cdc_column *columns;
	uint32_t column_count;
	const struct cdc_instance *newer; /* of the same table; or NULL */
};

/* By table, and then oldest first.  Starts zeroed. */
struct cdc_instances {
	struct cdc_instance *at;
	size_t count;
	struct jrn_arena arena;
};

/* Replaces them.  Change data capture is enabled. */
int cdc_instances_read(
    struct ms *ms, struct cdc_instances *instances, struct jrn_error *err);
/* A table's instances, of which there are *count. */
const struct cdc_instance *cdc_instances_of(
    const struct cdc_instances *instances, uint64_t table_id, size_t *count);
/* NULL if it has not that column. */
const struct cdc_column *cdc_instance_column(
    const struct cdc_instance *instance, const struct jrn_column *column);
/* The newest instance that has the table's columns today; or NULL. */
const struct cdc_instance *cdc_instance_covering(
    const struct cdc_instances *instances, const struct jrn_table *table);
/* Of those that have the changes after pos, the best; or NULL. */
const struct cdc_instance *cdc_instance_at(
    const struct cdc_instances *instances, const struct jrn_table *table,
    const struct jrn_pos *pos);
bool cdc_instance_has_all(
    const struct cdc_instance *instance, const struct jrn_table *table);
bool cdc_instance_is_ours(const struct cdc_instance *instance);
/* Appends the name of a table's first or second instance of ours. */
void cdc_instance_name(struct jrn_buf *name, uint64_t table_id, int number);
/* Appends " FROM", the change table as t, and the test for @p1 < LSN <= @p2. */
void cdc_from_changes(struct jrn_buf *sql, const struct cdc_instance *instance);

/* The source: log_source.c */

/* A capture and its database.  Starts zeroed, but for `ms`. */
struct cdc_source {
	struct ms *ms;
	struct registration capture;
	bool is_enabled;
	bool has_marks;     /* and they are captured */
	bool is_owner;      /* the user may enable and disable tables */
	bool is_admin;      /* and the database */
	bool limits_values; /* by "max text repl size" */
	const char *identity;
	struct cdc_instances instances;
	struct jrn_arena arena;
};

/* Reads all but `capture`, anew each time. */
int cdc_source_read(struct cdc_source *source, struct jrn_error *err);
/* The same, with the capture of that id, which must be there. */
int cdc_source_open(
    struct cdc_source *source, uint64_t capture_id, struct jrn_error *err);
/* The same, with the capture that the spec makes or adds to. */
int cdc_source_specify(struct cdc_source *source,
    const struct capture_spec *spec, struct jrn_error *err);
void cdc_source_close(struct cdc_source *source);
/* Adds today's tables that are selected or `known`, which may be NULL, as the
 * feed defines them. */
int cdc_tables(const struct cdc_source *source, const struct jrn_catalog *known,
    struct jrn_catalog *tables, struct jrn_error *err);

/* JRN_EGAP, for the changes after pos, of a table or with NULL of all. */
int cdc_fail_gap(const struct cdc_source *source, const struct jrn_table *table,
    const struct jrn_pos *pos, const char *why, struct jrn_error *err);
/* The same, when only those after `kept` are there. */
int cdc_fail_cleaned(const struct cdc_source *source,
    const struct jrn_table *table, const struct jrn_pos *pos,
    const struct jrn_pos *kept, struct jrn_error *err);
/* The same, when the log never came to pos. */
int cdc_fail_restored(const struct cdc_source *source,
    const struct jrn_pos *pos, struct jrn_error *err);
/* JRN_EGAP if no instance has the changes after pos. */
int cdc_check_low_water(const struct cdc_source *source,
    const struct jrn_pos *pos, struct jrn_error *err);
/* As capture_ops.check_kept. */
int cdc_check_kept(const struct cdc_source *source, const struct jrn_pos *pos,
    struct jrn_error *err);

/* Positions: log_mark.c */

/* Runs a request, which is kept prepared, with two LSNs as @p1 and @p2. */
int cdc_run_between(struct ms *ms, const char *sql, const struct jrn_pos *after,
    const struct jrn_pos *upto, db_row_fn *take, void *context,
    struct jrn_error *err);
/* For a struct jrn_pos, from an LSN; for a struct cdc_commit, from that and
 * CDC_END_TIME; and to set a bool. */
db_row_fn cdc_take_lsn, cdc_take_commit, cdc_take_any;
/* The last LSN that the capture job has reached; zero before the first. */
int cdc_high_water(struct ms *ms, struct jrn_pos *pos, struct jrn_error *err);
/* What the server's clock is ahead of UTC today, in milliseconds. */
int cdc_zone(struct ms *ms, int64_t *ms_ahead, struct jrn_error *err);
/* Writes a mark, within any open transaction. */
int cdc_mark_write(struct ms *ms, uint64_t *token, struct jrn_error *err);
/* Waits until a mark that was written after `floor` is captured; JRN_EAGAIN if
 * the capture job makes no progress. */
int cdc_mark_await(struct ms *ms, uint64_t token, const struct jrn_pos *floor,
    struct cdc_commit *commit, struct jrn_error *err);
/* Both: all that was committed before is now in the change tables. */
int cdc_mark(struct ms *ms, struct cdc_commit *commit, struct jrn_error *err);
/* Warns if the job has not moved for long, since that clock_steady_ms(). */
void cdc_worry(const struct ms *ms, int64_t since_ms);
/* Whether cdc.ddl_history has a statement with after < LSN <= upto. */
int cdc_has_statements(struct ms *ms, const struct jrn_pos *after,
    const struct jrn_pos *upto, bool *has, struct jrn_error *err);
/* Whether an instance has a change with after < LSN <= upto. */
int cdc_has_changes(struct ms *ms, const struct cdc_instance *instance,
    const struct jrn_pos *after, const struct jrn_pos *upto, bool *has,
    struct jrn_error *err);

/* Enabling: log_enable.c */

/* Appends what cdc_enable() would run, as a script for sqlcmd. */
int cdc_script(const struct cdc_source *source,
    const struct jrn_catalog *tables, struct jrn_buf *sql,
    struct jrn_error *err);
/* Enables the database, the marks and the tables, as far as they need it. */
int cdc_enable(struct cdc_source *source, const struct jrn_catalog *tables,
    struct jrn_error *err);
/* Gives a table an instance with today's columns, unless it has one.  If it has
 * two others, one of ours must go.  source->instances is then out of date.
 * JRN_EUSAGE if that cannot be done. */
int cdc_enable_table(const struct cdc_source *source,
    const struct jrn_table *table, struct jrn_error *err);
/* JRN_EUSAGE if the table needs an instance, and has two of other people's, or
 * would then refuse writes. */
int cdc_check_table(const struct cdc_source *source,
    const struct jrn_table *table, struct jrn_error *err);
int cdc_disable(const struct cdc_source *source,
    const struct cdc_instance *instance, struct jrn_error *err);
/* After the last capture: the marks, and the database if we enabled it and
 * nobody else has an instance. */
int cdc_disable_all(struct cdc_source *source, struct jrn_error *err);

/* Letting go: log_drop.c */

/* Disables our instances that a newer one replaced, once no capture needs them.
 * This one needs nothing up to `release`.  *tried starts as 0, and keeps it
 * from asking twice. */
int cdc_retire(struct cdc_source *source, const struct jrn_checkpoint *journal,
    const struct jrn_pos *release, uint64_t *tried, struct jrn_error *err);
int cdc_drop(struct db *db, uint64_t capture_id, struct jrn_error *err);

/* Checking: log_check.c */

/* JRN_EUSAGE unless the server has change data capture. */
int cdc_require_feature(struct ms *ms, struct jrn_error *err);
int cdc_check(struct db *db, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err);

/* Snapshots: log_tie.c */

/* Begins a snapshot whose place in the log is exactly cut->pos.  The caller
 * ends it, even after a failure. */
int cdc_tie(struct ms *ms, const struct jrn_header *journal,
    struct jrn_cut *cut, struct jrn_error *err);
/* As capture_ops.is_quiet. */
int cdc_is_quiet(struct db *db, uint64_t capture_id, const struct jrn_pos *from,
    const struct jrn_pos *upto, bool *quiet, struct jrn_error *err);

#endif
