/* What the two halves of the log's reader share. */
#ifndef DB_MYSQL_LOG_GROUP_H
#define DB_MYSQL_LOG_GROUP_H

#include "db/mysql/log.h"

/* The transaction that is being read. */
struct log_group {
	bool is_open;
	bool has_begun;            /* so it ends with a commit */
	struct jrn_buf numbers;    /* of the database's maps: uint64_t */
	struct jrn_buf savepoints; /* struct savepoint */
	uint64_t after_rows;       /* the spool's size after the last of them */
	uint64_t after_statement;
	struct jrn_buf text;
	struct prepared *prepared;
	bool lacks_prepare; /* it commits an XA transaction that was not read */
};

/* log_undo.c.  JRN_END says that the transaction ends there. */

/* Only the first is kept. */
void log_note_fault(struct log_txn *txn, const char *fault);
/* Takes back the rows after that size of the spool. */
void log_undo(struct log_reader *reader, uint64_t size);
int log_set_savepoint(
    struct log_reader *reader, struct cursor name, struct jrn_error *err);
void log_roll_back_to(struct log_reader *reader, struct cursor name);
int log_xa_prepare(struct log_reader *reader, const struct binlog_event *event,
    struct jrn_error *err);
int log_xa_end(struct log_reader *reader, struct cursor name, bool commits);
/* Forgets the prepared transaction, having given its contents to any `txn`. */
bool log_xa_settle(
    struct log_group *group, const char *xid, struct log_txn *txn);
void log_xa_forget(struct log_group *group);

#endif
