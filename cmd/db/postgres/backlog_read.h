/* Reading a slot's backlog in bulk, without moving the slot. */
#ifndef DB_POSTGRES_BACKLOG_READ_H
#define DB_POSTGRES_BACKLOG_READ_H

#include "db/postgres/backlog_pieces.h"
#include "db/postgres/source.h"

/* The most memory that the server is asked to decode in, unless someone chose
 * an amount for this role, database or connection. */
#define PG_DECODING_MEMORY_SQL                                                 \
	"SELECT set_config(name, '256MB', false) FROM pg_settings "            \
	"WHERE name = 'logical_decoding_work_mem' "                            \
	"AND source NOT IN ('user', 'database', 'database user', 'client')"

/* Gives the messages of the transactions whose commit starts from the slot's
 * confirmed position up to `upto`.  Between two transactions it may start over,
 * once.  Returns JRN_END, also between two, if the server will not do it this
 * way. */
int pg_backlog_read(const struct pg_capture *capture, uint64_t upto,
    const struct pg_taker *taker, struct jrn_error *err);

#endif
