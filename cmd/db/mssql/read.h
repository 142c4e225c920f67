/* Transactions that see one moment, and the rows that they see. */
#ifndef DB_MSSQL_READ_H
#define DB_MSSQL_READ_H

#include "db/mssql/driver.h"
#include "db/read.h"

/* Snapshots: read.c */

int ms_allows_snapshots(struct ms *ms, bool *allows, struct jrn_error *err);
/* JRN_EUSAGE unless the user may see every table, definition and policy. */
int ms_require_sight(struct ms *ms, struct jrn_error *err);
/* Begins a transaction under snapshot isolation.  Its moment is that of its
 * first read of a table. */
int ms_snapshot_begin(struct ms *ms, struct jrn_error *err);
/* Ends it as ms_finish() does, and goes back to READ COMMITTED. */
int ms_snapshot_end(struct ms *ms, int rc, struct jrn_error *err);

/* Rolls it back.  If that fails, so will the connection's next use. */
void ms_snapshot_drop(struct ms *ms);

/* Whether the last request failed on a table or a column that has changed. */
bool ms_met_a_migration(const struct ms *ms, const struct jrn_error *err);

/* An estimate, by object_id: zero for a table that is gone. */
int ms_table_size(struct ms *ms, uint64_t id, struct table_facts *facts,
    struct jrn_error *err);

/* Rows: scan.c */

/* As read_ops.scan, of a table that is known to be readable.  The values of
 * JRN_COL_UNLOGGED columns are JRN_ABSENT. */
int ms_scan(struct ms *ms, const struct scan *scan, db_row_fn *take,
    void *context, struct jrn_error *err);
/* Appends ms_select() of each column that is not JRN_COL_UNLOGGED, after a
 * comma. */
void ms_select_row(struct jrn_buf *sql, const struct jrn_table *table);
/* Decodes what that gives into a whole row.  An error names table and row. */
int ms_decode_row(const struct jrn_table *table, const struct jrn_value *raw,
    struct jrn_value *row, struct jrn_arena *arena, struct jrn_error *err);

#endif
