/* Journalling a fresh copy of tables whose rows changed with no row event. */
#ifndef CAPTURE_REFRESH_H
#define CAPTURE_REFRESH_H

#include "capture/sink.h"
#include "db/read.h"
#include "model/model.h"

bool refresh_is_owed(const struct jrn_catalog *tables);
/* Journals one transaction that replaces the rows of each stale table, and of
 * each in the model's selection if `asked`.  The journal must have reached
 * exactly the snapshot's cut.  Returns JRN_END, with the transaction taken
 * back, if a table has been rewritten again since. */
int refresh_tables(struct sink *sink, struct snapshot *snapshot,
    const struct model *model, bool asked, const struct jrn_txn *reached,
    struct jrn_error *err);
/* Journals the step from the journal's end to a feed that was restarted: every
 * table as it is there, and stale. */
int refresh_across_gap(struct sink *sink, const struct capture_start *start,
    struct jrn_error *err);

#endif
