/* Puts together the transactions that the server sends in pieces, ahead of
 * their commit, when they outgrow its memory for decoding. */
#ifndef DB_POSTGRES_BACKLOG_PIECES_H
#define DB_POSTGRES_BACKLOG_PIECES_H

#include "db/postgres/pgoutput.h"
#include "format/spool.h"

enum { PG_PIECES_MOST = 8 };

/* Where the messages of whole transactions go: each is decoded into *message
 * before take() is called. */
struct pg_taker {
	struct pgoutput_message *message;
	int (*take)(void *context, struct jrn_error *err);
	void *context;
};

struct pg_open_txn {
	uint32_t xid; /* 0 if the place is free */
	struct spool spool;
};

/* Starts zeroed, but for the taker. */
struct pg_pieces {
	struct pg_taker taker;
	struct pg_open_txn open[PG_PIECES_MOST];
	struct pg_open_txn *current; /* whose piece is arriving */
	struct jrn_buf block;
	/* The failure was one that whole transactions would not meet.  The
	 * taker is between two transactions. */
	bool needs_whole;
};

/* Takes one row (lsn, data) of the binary COPY. */
int pg_pieces_take(struct pg_pieces *pieces, const char *row, size_t len,
    struct jrn_error *err);
void pg_pieces_release(struct pg_pieces *pieces);

#endif
