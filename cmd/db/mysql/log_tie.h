/* A snapshot that has a place in the log. */
#ifndef DB_MYSQL_LOG_TIE_H
#define DB_MYSQL_LOG_TIE_H

#include "db/mysql/driver.h"

/* Makes sure that my is the journal's source, begins a read-only transaction
 * WITH CONSISTENT SNAPSHOT on it, and sets my->tie. */
int log_tie_open(struct my *my, const struct jrn_header *journal,
    struct jrn_cut *cut, struct jrn_error *err);
/* Holds the table's structure until the transaction ends.  JRN_END if the
 * snapshot cannot show the table as it was at the cut. */
int log_tie_check(
    struct my *my, const struct jrn_table *table, struct jrn_error *err);
/* After the table was read: JRN_EAGAIN if it has no snapshots, and was written
 * to. */
int log_tie_confirm(
    struct my *my, const struct jrn_table *table, struct jrn_error *err);
/* Harmless with no tie. */
void log_tie_close(struct my *my);

#endif
