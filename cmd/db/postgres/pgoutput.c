/* Decoding what a walsender sends.  It works from memory and allocates nothing.
 * After a read past the end, every read gives zeros, and the message is
 * refused. */
#include <string.h>

#include "db/postgres/pgoutput.h"

struct cursor {
	const uint8_t *next;
	size_t left;
	bool failed;
};

static const uint8_t *
take(struct cursor *c, uint64_t len)
{
	const uint8_t *start = c->next;

	if (c->failed || len > c->left) {
		c->failed = true;
		return NULL;
	}
	c->next += len;
	c->left -= len;
	return start;
}

static uint64_t
take_number(struct cursor *c, size_t size)
{
	const uint8_t *bytes = take(c, size);
	uint64_t number = 0;

	for (size_t i = 0; bytes != NULL && i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static int64_t
take_time(struct cursor *c)
{
	return (int64_t)(take_number(c, 8) + (uint64_t)PG_EPOCH);
}

static const char *
take_string(struct cursor *c)
{
	const uint8_t *text =
	    take(c, strnlen((const char *)c->next, c->left) + 1);

	return text != NULL ? (const char *)text : "";
}

static uint32_t
take_count(struct cursor *c)
{
	const uint32_t count = (uint32_t)take_number(c, 2);

	c->failed |= count > PG_MAX_FIELDS;
	return c->failed ? 0 : count;
}

static void
take_tuple(struct cursor *c, struct pg_tuple *tuple)
{
	tuple->count = take_count(c);
	for (uint32_t i = 0; i < tuple->count; i++) {
		struct jrn_value *field = &tuple->fields[i];
		const uint64_t kind = take_number(c, 1);

		if (kind == 't') {
			field->kind = JRN_TEXT;
			field->len = (size_t)take_number(c, 4);
			field->bytes = (const char *)take(c, field->len);
		} else {
			*field = (struct jrn_value){
			    .kind = kind == 'u' ? JRN_UNCHANGED : JRN_NULL};
			c->failed |= kind != 'u' && kind != 'n';
		}
	}
}

static void
take_relation(struct cursor *c, struct pgoutput_message *m)
{
	m->kind = PGOUTPUT_RELATION;
	m->relid = (uint32_t)take_number(c, 4);
	m->schema = take_string(c);
	m->name = take_string(c);
	take(c, 1); /* the kind of replica identity */
	m->count = take_count(c);
	for (uint32_t i = 0; i < m->count; i++) {
		m->columns[i].identifies = (take_number(c, 1) & 1) != 0;
		m->columns[i].name = take_string(c);
		m->columns[i].type = (uint32_t)take_number(c, 4);
		m->columns[i].modifier = (int32_t)take_number(c, 4);
	}
}

static void
take_row(struct cursor *c, struct pgoutput_message *m, enum pgoutput_kind kind)
{
	uint64_t tag;

	m->kind = kind;
	m->relid = (uint32_t)take_number(c, 4);
	tag = take_number(c, 1);
	m->has_old = kind != PGOUTPUT_INSERT && (tag == 'K' || tag == 'O');
	if (m->has_old)
		take_tuple(c, &m->old);
	if (kind == PGOUTPUT_DELETE) {
		c->failed |= !m->has_old;
		return;
	}
	if (m->has_old)
		tag = take_number(c, 1);
	c->failed |= tag != 'N';
	take_tuple(c, &m->new);
}

static void
take_begin(struct cursor *c, struct pgoutput_message *m)
{
	m->kind = PGOUTPUT_BEGIN;
	m->lsn = take_number(c, 8);
	m->time = take_time(c);
	m->xid = (uint32_t)take_number(c, 4);
}

static void
take_commit(struct cursor *c, struct pgoutput_message *m)
{
	m->kind = PGOUTPUT_COMMIT;
	take(c, 1); /* flags */
	m->commit_start = take_number(c, 8);
	m->lsn = take_number(c, 8);
	m->time = take_time(c);
}

static void
take_truncate(struct cursor *c, struct pgoutput_message *m)
{
	m->kind = PGOUTPUT_TRUNCATE;
	m->count = (uint32_t)take_number(c, 4);
	take(c, 1); /* CASCADE and RESTART IDENTITY */
	m->truncated = take(c, (uint64_t)m->count * 4);
}

static void
take_logical(struct cursor *c, struct pgoutput_message *m)
{
	const bool is_transactional = (take_number(c, 1) & 1) != 0;
	const char *prefix;

	take(c, 8); /* its position */
	prefix = take_string(c);
	take(c, take_number(c, 4));
	m->name = prefix;
	m->kind =
	    is_transactional && strcmp(prefix, PGOUTPUT_APPLIED_PREFIX) == 0
	    ? PGOUTPUT_APPLIED
	    : PGOUTPUT_STRAY;
}

static void
take_output(struct cursor *c, struct pgoutput_message *m, uint64_t tag)
{
	switch (tag) {
	case 'B':
		take_begin(c, m);
		break;
	case 'C':
		take_commit(c, m);
		break;
	case 'R':
		take_relation(c, m);
		break;
	case 'I':
		take_row(c, m, PGOUTPUT_INSERT);
		break;
	case 'U':
		take_row(c, m, PGOUTPUT_UPDATE);
		break;
	case 'D':
		take_row(c, m, PGOUTPUT_DELETE);
		break;
	case 'T':
		take_truncate(c, m);
		break;
	case 'M':
		take_logical(c, m);
		break;
	case 'O':
	case 'Y':
		m->kind = PGOUTPUT_OTHER;
		take(c, c->left);
		break;
	default:
		c->failed = true;
	}
}

static void
take_xid(struct cursor *c, struct pgoutput_message *m)
{
	m->xid = (uint32_t)take_number(c, 4);
	c->failed |= m->xid == 0;
}

static void
take_in_piece(struct cursor *c, struct pgoutput_message *m, uint64_t tag)
{
	if (tag == 'E') {
		m->kind = PGOUTPUT_PIECE_STOP;
		return;
	}
	c->failed |= tag == 'B' || tag == 'C';
	if (tag != 'O')
		take_xid(c, m);
	take_output(c, m, tag);
}

static void
take_between_pieces(struct cursor *c, struct pgoutput_message *m, uint64_t tag)
{
	switch (tag) {
	case 'S':
		m->kind = PGOUTPUT_PIECE_START;
		take_xid(c, m);
		take(c, 1); /* whether it is the first */
		break;
	case 'c':
		take_xid(c, m);
		take_commit(c, m);
		m->kind = PGOUTPUT_PIECES_COMMIT;
		break;
	case 'A':
		m->kind = PGOUTPUT_PIECES_ABORT;
		take(c, 4); /* the whole transaction's id */
		take_xid(c, m);
		break;
	default:
		take_output(c, m, tag);
	}
}

static int
check_end(const struct cursor *c, size_t len, struct jrn_error *err)
{
	if (!c->failed && c->left == 0)
		return JRN_OK;
	return jrn_fail(err, JRN_EDATA,
	    "cannot read a replication message of %zu bytes, at byte %zu", len,
	    len - c->left);
}

int
pgoutput_decode(struct pgoutput_message *message, const void *bytes, size_t len,
    struct jrn_error *err)
{
	struct cursor c = {.next = bytes, .left = len};
	const uint64_t tag = take_number(&c, 1);

	message->lsn = take_number(&c, 8);
	if (tag == 'w') {
		take(&c, 8); /* the same position again */
		message->sent = take_time(&c);
		take_output(&c, message, take_number(&c, 1));
	} else {
		c.failed |= tag != 'k';
		message->kind = PGOUTPUT_KEEPALIVE;
		message->sent = take_time(&c);
		message->wants_reply = take_number(&c, 1) != 0;
	}
	return check_end(&c, len, err);
}

int
pgoutput_decode_copied(struct pgoutput_message *message, const void *bytes,
    size_t len, bool in_piece, struct jrn_error *err)
{
	struct cursor c = {.next = bytes, .left = len};
	const uint64_t fields = take_number(&c, 2);
	const uint64_t lsn_size = take_number(&c, 4);
	uint64_t data_size;

	message->lsn = take_number(&c, 8);
	data_size = take_number(&c, 4);
	c.failed |= fields != 2 || lsn_size != 8 || data_size != c.left;
	message->sent = 0;
	if (in_piece)
		take_in_piece(&c, message, take_number(&c, 1));
	else
		take_between_pieces(&c, message, take_number(&c, 1));
	return check_end(&c, len, err);
}

uint32_t
pgoutput_truncated(const struct pgoutput_message *message, uint32_t i)
{
	struct cursor c = {
	    .next = message->truncated + (size_t)i * 4, .left = 4};

	return (uint32_t)take_number(&c, 4);
}
