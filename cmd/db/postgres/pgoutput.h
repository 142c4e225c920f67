/* Messages of the replication protocol, and of pgoutput. */
#ifndef DB_POSTGRES_PGOUTPUT_H
#define DB_POSTGRES_PGOUTPUT_H

#include "jrn.h"

#define PG_MAX_FIELDS 1664
/* From 1970 to the server's epoch, in microseconds. */
#define PG_EPOCH INT64_C(946684800000000)
/* Of the message with which a target's transaction begins. */
#define PGOUTPUT_APPLIED_PREFIX "jrn.applied"

/* A row as text: each field is JRN_TEXT, JRN_NULL or JRN_UNCHANGED. */
struct pg_tuple {
	uint32_t count;
	struct jrn_value fields[PG_MAX_FIELDS];
};

struct pgoutput_column {
	const char *name;
	uint32_t type;
	int32_t modifier;
	bool identifies; /* it is part of the replica identity */
};

enum pgoutput_kind {
	PGOUTPUT_KEEPALIVE,
	PGOUTPUT_BEGIN,
	PGOUTPUT_COMMIT,
	PGOUTPUT_RELATION,
	PGOUTPUT_INSERT,
	PGOUTPUT_UPDATE,
	PGOUTPUT_DELETE,
	PGOUTPUT_TRUNCATE,
	PGOUTPUT_APPLIED,
	PGOUTPUT_STRAY, /* any other logical message, in a transaction or not */
	PGOUTPUT_OTHER, /* an origin or a type */
	/* Of a transaction that is "streamed": sent in pieces before its end.
	 */
	PGOUTPUT_PIECE_START,
	PGOUTPUT_PIECE_STOP,
	PGOUTPUT_PIECES_COMMIT,
	PGOUTPUT_PIECES_ABORT
};

/* Only the members that its kind has are set.  Text is borrowed. */
struct pgoutput_message {
	enum pgoutput_kind kind;
	/* Of a keepalive, how far the log was read; of a begin, where the
	 * commit record starts; of a commit, where it ends; of a change, its
	 * record. */
	uint64_t lsn;
	uint64_t commit_start; /* of either kind of commit */
	int64_t sent;
	bool wants_reply;
	int64_t time; /* of the commit */
	uint32_t xid; /* in a piece and of an abort, the subtransaction's */
	uint32_t relid;
	const char *schema;
	const char *name; /* or a logical message's prefix */
	uint32_t count;   /* of columns, or of truncated relations */
	struct pgoutput_column columns[PG_MAX_FIELDS];
	const uint8_t *truncated;
	bool has_old;
	struct pg_tuple old;
	struct pg_tuple new;
};

static inline bool
pgoutput_is_change(const struct pgoutput_message *message)
{
	return message->kind == PGOUTPUT_INSERT ||
	    message->kind == PGOUTPUT_UPDATE ||
	    message->kind == PGOUTPUT_DELETE ||
	    message->kind == PGOUTPUT_TRUNCATE;
}

/* Reads one CopyData message.  Anything malformed is JRN_EDATA. */
int pgoutput_decode(struct pgoutput_message *message, const void *bytes,
    size_t len, struct jrn_error *err);
/* The same, of a row (lsn, data) in the binary format of COPY.  Only
 * these may be pieces, within which a message has another form. */
int pgoutput_decode_copied(struct pgoutput_message *message, const void *bytes,
    size_t len, bool in_piece, struct jrn_error *err);
/* One of a truncate's `count` relations. */
uint32_t pgoutput_truncated(const struct pgoutput_message *message, uint32_t i);

#endif
