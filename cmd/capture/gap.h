/* Only an open feed can tell every kind of gap, and a source that has gone back
 * looks to anyone else like one with nothing new.  So a capture that stops at a
 * gap says so in the journal's state/ folder, until it has gone on. */
#ifndef CAPTURE_GAP_H
#define CAPTURE_GAP_H

#include "jrn.h"

/* Warns if it cannot. */
void gap_record(const char *folder, const struct jrn_error *gap);
int gap_forget(const char *folder, struct jrn_error *err);
/* JRN_EGAP if one is on record.  The folder may be NULL. */
int gap_check(const char *folder, struct jrn_error *err);

#endif
