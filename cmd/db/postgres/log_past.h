/* Whether the source's log is still the one that the journal was read from. */
#ifndef DB_POSTGRES_LOG_PAST_H
#define DB_POSTGRES_LOG_PAST_H

#include "db/postgres/source.h"

enum { PG_RESUME_TEXT = 2 * PG_NUMBER_TEXT };

/* The last transaction in which the slot gave a change, whether or not that was
 * journalled.  Zero before any. */
struct pg_landmark {
	uint64_t lsn; /* where its commit record starts */
	int64_t time;
};

/* Makes the landmark the resume data of txn, which then borrows `text`. */
void pg_landmark_put(const struct pg_landmark *landmark,
    char text[PG_RESUME_TEXT], struct jrn_txn *txn);
/* Gives the journal's landmark.  JRN_EGAP if the source has another. */
int pg_past_check(const struct pg_capture *capture,
    const struct jrn_header *journal, const struct pg_slot *slot,
    struct pg_landmark *landmark, struct jrn_error *err);
/* JRN_END unless a transaction that commits between the two positions, both of
 * which the log has reached, has a logical message with that prefix. */
int pg_past_find_message(const struct pg_capture *capture, uint64_t from,
    uint64_t end, const char *prefix, struct jrn_error *err);

#endif
