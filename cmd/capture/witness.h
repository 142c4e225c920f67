/* A load is newer than its journal until capture has passed its cut.  If the
 * source is restored meanwhile, the journal may lack nothing, while the load
 * holds rows that are gone.  So a load leaves a witness of its snapshot in the
 * journal's state/ folder, and capture asks the source about it. */
#ifndef CAPTURE_WITNESS_H
#define CAPTURE_WITNESS_H

#include "db/capture.h"

/* `journal` is where that ended before the snapshot was opened. */
int witness_leave(const char *folder, const struct jrn_checkpoint *journal,
    const struct capture_ops *ops, struct snapshot *snapshot,
    struct jrn_error *err);
/* JRN_EGAP if the source has lost what a load holds.  Comes before a drain. */
int witnesses_check(const char *folder, const struct jrn_checkpoint *journal,
    struct feed *feed, const char *source, struct jrn_error *err);
/* Once the journal owes every table a refresh. */
int witnesses_forget(const char *folder, struct jrn_error *err);

#endif
