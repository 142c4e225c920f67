/* Reading a slot's backlog in bulk, without moving the slot. */
#ifndef DB_POSTGRES_BACKLOG_READ_H
#define DB_POSTGRES_BACKLOG_READ_H

#include "db/postgres/pgoutput.h"
#include "db/postgres/source.h"

/* The most memory that the server is asked to decode in. */
#define PG_DECODING_MEMORY_SQL "SET logical_decoding_work_mem = '256MB'"

/* Decodes into *message, and calls take(), for each message of the transactions
 * whose commit starts from the slot's confirmed position up to `upto`.  Returns
 * JRN_END, having given none, if the server will not do it this way. */
int pg_backlog_read(const struct pg_capture *capture, uint64_t upto,
    struct pgoutput_message *message, int (*take)(void *, struct jrn_error *),
    void *context, struct jrn_error *err);

#endif
