/* Journalling a fresh copy of tables whose rows changed with no row event. */
#ifndef CAPTURE_REFRESH_H
#define CAPTURE_REFRESH_H

#include "capture/sink.h"
#include "db/read.h"

bool refresh_is_owed(const struct jrn_catalog *tables);
/* Journals one transaction that replaces the rows of each stale table, and of
 * each in `asked` unless that is NULL.  The journal must have reached exactly
 * the snapshot's cut.  Returns JRN_END, with the transaction taken back, if a
 * table has been rewritten again since. */
int refresh_tables(struct sink *sink, struct snapshot *snapshot,
    const struct selection *asked, const struct jrn_txn *reached,
    struct jrn_error *err);

#endif
