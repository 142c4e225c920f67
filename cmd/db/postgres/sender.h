/* The connection to a walsender, which streams a slot. */
#ifndef DB_POSTGRES_SENDER_H
#define DB_POSTGRES_SENDER_H

#include "db/postgres/pgoutput.h"
#include "db/postgres/source.h"

/* Starts zeroed. */
struct pg_sender {
	struct pg *pg;
	char *data; /* what `message` borrows */
	struct pgoutput_message message;
	uint64_t received; /* what the server is told that we have read */
	uint64_t released; /* and what it is told that it may let go of */
	int64_t told_ms;
	int64_t asked_ms; /* since when an answer is owed; otherwise 0 */
};

/* Connects, and asks for the transactions that commit from `lsn` on. */
int pg_sender_start(struct pg_sender *sender, const struct pg_capture *capture,
    uint64_t lsn, struct jrn_error *err);
/* Reads the next message without waiting; JRN_END if none has come. */
int pg_sender_next(struct pg_sender *sender, struct jrn_error *err);
/* Waits for input; JRN_END if the time passed.  Notices a silent server. */
int pg_sender_wait(
    struct pg_sender *sender, int timeout_ms, struct jrn_error *err);
/* Tells the server our positions.  With `ask`, it answers with its own. */
int pg_sender_tell(struct pg_sender *sender, bool ask, struct jrn_error *err);
/* Tells them if the server might otherwise take us for dead. */
int pg_sender_keep_alive(struct pg_sender *sender, struct jrn_error *err);
/* Whether it was left alone so long that the server may have hung up. */
bool pg_sender_neglected(const struct pg_sender *sender);
/* Waits briefly for the server to take what it was told and free the slot. */
void pg_sender_stop(struct pg_sender *sender);

#endif
