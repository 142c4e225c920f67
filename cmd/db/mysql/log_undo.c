/* What can take back logged rows: a rollback, to a savepoint or of a prepared
 * XA transaction. */
#include <stdlib.h>
#include <strings.h>

#include "db/mysql/log_group.h"

enum { LONGEST_SAVEPOINT = 3 * MY_MAX_NAME };

struct savepoint {
	uint64_t size; /* of the spool */
	char name[LONGEST_SAVEPOINT + 1];
};

struct prepared {
	struct prepared *next;
	char xid[BINLOG_XID_TEXT];
	struct log_txn txn;
};

void
log_note_fault(struct log_txn *txn, const char *fault)
{
	if (txn->fault[0] == '\0')
		(void)snprintf(txn->fault, sizeof txn->fault, "%s", fault);
}

/* How a name is quoted depends on the session's settings of the moment. */
static struct savepoint
savepoint_of(struct cursor name, uint64_t size)
{
	struct savepoint savepoint = {.size = size};
	const uint8_t quote = name.left > 1 ? *name.next : 0;
	const bool is_quoted = quote == '`' || quote == '"';

	name.left -= is_quoted;
	take(&name, is_quoted);
	for (size_t len = 0; name.left > 0 && len < LONGEST_SAVEPOINT; len++)
		if ((savepoint.name[len] = (char)take_byte(&name)) ==
		    (char)quote)
			take(&name, is_quoted);
	return savepoint;
}

/* A logged statement stands even so, if its table has no transactions. */
void
log_undo(struct log_reader *reader, uint64_t size)
{
	struct log_group *group = reader->group;

	if (group->after_rows <= size)
		return;
	if (group->after_statement > size) {
		log_note_fault(
		    &reader->txn, "rolls back both statements and rows");
		return;
	}
	log_spool_cut(&reader->txn.events, size);
	group->after_rows = size;
}

void
log_roll_back_to(struct log_reader *reader, struct cursor name)
{
	const struct savepoint wanted = savepoint_of(name, 0);
	struct jrn_buf *savepoints = &reader->group->savepoints;
	struct savepoint savepoint;

	for (size_t end = savepoints->len; end > 0; end -= sizeof savepoint) {
		memcpy(&savepoint, savepoints->data + end - sizeof savepoint,
		    sizeof savepoint);
		if (strcasecmp(savepoint.name, wanted.name) == 0) {
			jrn_buf_set_len(savepoints, end);
			log_undo(reader, savepoint.size);
			return;
		}
	}
	if (reader->group->after_rows > 0)
		log_note_fault(
		    &reader->txn, "rolls back to an unknown savepoint");
}

int
log_set_savepoint(
    struct log_reader *reader, struct cursor name, struct jrn_error *err)
{
	const struct savepoint savepoint =
	    savepoint_of(name, log_spool_size(&reader->txn.events));

	jrn_buf_add(&reader->group->savepoints, &savepoint, sizeof savepoint);
	return jrn_buf_check(&reader->group->savepoints, err);
}

static void
swap_contents(struct log_txn *a, struct log_txn *b)
{
	const struct log_txn held = *a;

	a->events = b->events;
	memcpy(a->fault, b->fault, sizeof a->fault);
	b->events = held.events;
	memcpy(b->fault, held.fault, sizeof b->fault);
}

int
log_xa_prepare(struct log_reader *reader, const struct binlog_event *event,
    struct jrn_error *err)
{
	struct prepared *prepared = calloc(1, sizeof *prepared);
	const char *fault;
	bool one_phase;

	if (prepared == NULL)
		return jrn_fail_memory(err);
	fault = binlog_prepare_read(event, prepared->xid, &one_phase);
	if (fault != NULL || one_phase || reader->depth != LOG_ROWS) {
		free(prepared);
		return fault != NULL
		    ? log_stream_damaged(&reader->stream, fault, err)
		    : JRN_END;
	}
	swap_contents(&prepared->txn, &reader->txn);
	prepared->next = reader->group->prepared;
	reader->group->prepared = prepared;
	return JRN_END;
}

bool
log_xa_settle(struct log_group *group, const char *xid, struct log_txn *txn)
{
	for (struct prepared **link = &group->prepared; *link != NULL;
	     link = &(*link)->next) {
		struct prepared *prepared = *link;

		if (strcasecmp(prepared->xid, xid) != 0)
			continue;
		if (txn != NULL)
			swap_contents(txn, &prepared->txn);
		*link = prepared->next;
		log_spool_release(&prepared->txn.events);
		free(prepared);
		return true;
	}
	return false;
}

int
log_xa_end(struct log_reader *reader, struct cursor name, bool commits)
{
	struct log_group *group = reader->group;
	struct log_txn *txn = &reader->txn;

	(void)snprintf(txn->xid, sizeof txn->xid, "%.*s",
	    (int)(name.left < sizeof txn->xid ? name.left : sizeof txn->xid),
	    name.next);
	group->lacks_prepare =
	    !log_xa_settle(group, txn->xid, commits ? txn : NULL) && commits &&
	    reader->depth == LOG_ROWS;
	return JRN_END;
}

void
log_xa_forget(struct log_group *group)
{
	while (group->prepared != NULL)
		(void)log_xa_settle(group, group->prepared->xid, NULL);
}
