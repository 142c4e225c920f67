/* The header and checksum of every event, and the small events' bodies.
 *
 * Header, little-endian:
 *    0  u32  time           9  u32  length, with header and checksum
 *    4  u8   type          13  u32  offset after the event, modulo 2^32
 *    5  u32  server id     17  u16  flags */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "db/mysql/binlog.h"

enum { CHECKSUM = 4, LOAD_QUERY = 18, COMPRESSED_QUERY = 165 };

static const uint8_t kinds[256] = {
    [2] = BINLOG_QUERY,
    [3] = BINLOG_NOTHING, /* the server stopped */
    [4] = BINLOG_ROTATE,
    /* Inputs of the statement that follows: 5, 9, 11, 13, 14 and 17. */
    [5] = BINLOG_NOTHING,
    [9] = BINLOG_NOTHING,
    [11] = BINLOG_NOTHING,
    [13] = BINLOG_NOTHING,
    [14] = BINLOG_NOTHING,
    [15] = BINLOG_FORMAT,
    [16] = BINLOG_XID,
    [17] = BINLOG_NOTHING,
    [LOAD_QUERY] = BINLOG_QUERY,
    [19] = BINLOG_MAP,
    [23] = BINLOG_ROWS,
    [24] = BINLOG_ROWS,
    [25] = BINLOG_ROWS,
    [26] = BINLOG_INCIDENT,
    [27] = BINLOG_HEARTBEAT,
    [28] = BINLOG_NOTHING,
    [29] = BINLOG_NOTHING, /* the statement behind the rows */
    [30] = BINLOG_ROWS,
    [31] = BINLOG_ROWS,
    [32] = BINLOG_ROWS,
    [33] = BINLOG_GTID,
    [34] = BINLOG_GTID,
    [35] = BINLOG_PREVIOUS,
    [36] = BINLOG_NOTHING, /* group replication's */
    [37] = BINLOG_NOTHING,
    [38] = BINLOG_XA_PREPARE,
    [39] = BINLOG_ROWS,
    [40] = BINLOG_PAYLOAD,
    [41] = BINLOG_HEARTBEAT,
    [42] = BINLOG_GTID,
    [160] = BINLOG_NOTHING, /* the statement behind the rows */
    [161] = BINLOG_NOTHING, /* a checkpoint for crash recovery */
    [162] = BINLOG_GTID,
    [163] = BINLOG_PREVIOUS,
    [164] = BINLOG_NOTHING, /* encryption, which the server undoes */
    [COMPRESSED_QUERY] = BINLOG_QUERY,
    [166] = BINLOG_ROWS,
    [167] = BINLOG_ROWS,
    [168] = BINLOG_ROWS,
    [169] = BINLOG_ROWS,
    [170] = BINLOG_ROWS,
    [171] = BINLOG_ROWS,
};

/* It ends in the checksum's kind and room for one, whatever that kind is. */
static const char *
read_format(struct cursor body, bool *checksums)
{
	const uint64_t version = take_little(&body, 2);
	uint8_t header, algorithm;

	take(&body, 50 + 4);
	header = take_byte(&body);
	if (body.left < 1 + CHECKSUM)
		return "a format description is cut short";
	algorithm = body.next[body.left - 1 - CHECKSUM];
	if (version != 4 || header != BINLOG_HEADER || algorithm > 1)
		return "the file is of no known format";
	*checksums = algorithm == 1;
	return NULL;
}

const char *
binlog_event_read(
    struct binlog_event *event, const void *bytes, size_t len, bool *checksums)
{
	struct cursor c = cursor_over(bytes, len);

	event->time = (uint32_t)take_little(&c, 4);
	event->type = take_byte(&c);
	event->server = (uint32_t)take_little(&c, 4);
	event->length = (uint32_t)take_little(&c, 4);
	event->end = (uint32_t)take_little(&c, 4);
	event->flags = (uint16_t)take_little(&c, 2);
	event->kind = (enum binlog_kind)kinds[event->type];
	if (event->kind == BINLOG_UNKNOWN && (event->flags & BINLOG_IGNORABLE))
		event->kind = BINLOG_NOTHING;
	if (event->length != len)
		reject(&c, "an event is not as long as it says");
	if (event->kind == BINLOG_FORMAT)
		reject(&c, read_format(c, checksums));
	if (*checksums && c.left < CHECKSUM)
		reject(&c, "an event has no room for its checksum");
	if (*checksums && c.fault == NULL) {
		c.left -= CHECKSUM;
		if (crc32_z(0, bytes, len - CHECKSUM) !=
		    load_u32(c.next + c.left))
			reject(&c, "an event does not match its checksum");
	}
	event->body = c;
	return c.fault;
}

/* The server may leave events out of the stream, but never 4 GB of them. */
uint64_t
binlog_event_end(const struct binlog_event *event, uint64_t offset)
{
	if (event->end == 0)
		return offset + event->length;
	return offset + (uint32_t)(event->end - (uint32_t)offset);
}

uint64_t
binlog_file_number(const char *name, size_t len)
{
	size_t start = len;
	uint64_t number = 0;

	while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9')
		start--;
	if (start == 0 || name[start - 1] != '.' || len - start > 10)
		return 0;
	while (start < len)
		number = number * 10 + (uint64_t)(name[start++] - '0');
	return number <= UINT32_MAX ? number : 0;
}

const char *
binlog_rotate_read(const struct binlog_event *event, struct cursor *file)
{
	*file = event->body;
	take(file, 8);
	if (binlog_file_number((const char *)file->next, file->left) == 0)
		reject(file, "the next file's name has no number");
	return file->fault;
}

enum status_code {
	STATUS_OPTIONS = 0,
	STATUS_SQL_MODE = 1,
	STATUS_CHARSETS = 4,
	STATUS_TIME_ZONE = 5,
	STATUS_CATALOG = 6,
	STATUS_INVOKER = 11,
	STATUS_DATABASES = 12,
	STATUS_TIMESTAMPS = 16
};

enum { MARIADB_PLAIN_TIMESTAMPS = 1 << 24, TOO_MANY_DATABASES = 254 };

/* False for a code of unknown length, after which nothing can be found. */
static bool
skip_status(struct cursor *c, uint8_t code)
{
	static const uint8_t lengths[] = {
	    [3] = 4, [7] = 2, [8] = 2, [9] = 8, [10] = 4, [13] = 3};

	if (code == STATUS_INVOKER)
		take(c, take_byte(c));
	if (code == STATUS_TIME_ZONE || code == STATUS_CATALOG ||
	    code == STATUS_INVOKER) {
		take(c, take_byte(c));
	} else if (code == STATUS_DATABASES) {
		const uint8_t count = take_byte(c);

		for (int i = 0; count != TOO_MANY_DATABASES && i < count; i++)
			take_string(c);
	} else if (code < sizeof lengths && lengths[code] != 0) {
		take(c, lengths[code]);
	} else {
		return false;
	}
	return true;
}

static const char *
read_status(struct cursor c, bool mariadb, struct binlog_query *query)
{
	while (c.left > 0) {
		const uint8_t code = take_byte(&c);

		if (code == STATUS_OPTIONS)
			query->plain_timestamps =
			    (take_little(&c, 4) & MARIADB_PLAIN_TIMESTAMPS) &&
			    mariadb;
		else if (code == STATUS_SQL_MODE)
			query->sql_mode = take_little(&c, 8);
		else if (code == STATUS_CHARSETS)
			query->client_collation = take_little(&c, 6) & 0xffff;
		else if (code == STATUS_TIMESTAMPS && !mariadb)
			query->plain_timestamps = take_byte(&c) != 0;
		else if (!skip_status(&c, code))
			break;
	}
	return c.fault;
}

const char *
binlog_query_read(const struct binlog_event *event, bool mariadb,
    struct binlog_query *query, struct jrn_buf *room)
{
	struct cursor c = event->body;
	uint64_t database_len, status_len;

	*query = (struct binlog_query){0};
	take(&c, 8);
	database_len = take_byte(&c);
	query->error = (uint16_t)take_little(&c, 2);
	status_len = take_little(&c, 2);
	if (event->type == LOAD_QUERY)
		take(&c, 13);
	reject(&c, read_status(take_part(&c, status_len), mariadb, query));
	query->database = take_part(&c, database_len);
	take(&c, 1);
	query->text = c;
	if (c.fault == NULL && event->type == COMPRESSED_QUERY) {
		reject(&c, binlog_inflate_event(c, room));
		query->text = cursor_over(jrn_buf_text(room), room->len);
	}
	return c.fault;
}

static char *
put_hex(char *out, struct cursor part)
{
	out += sprintf(out, "X'");
	while (part.left > 0)
		out += sprintf(out, "%02x", take_byte(&part));
	return out + sprintf(out, "',");
}

void
binlog_xid_format(struct cursor *data, uint64_t format, uint64_t global_len,
    uint64_t branch_len, char xid[BINLOG_XID_TEXT])
{
	if (global_len > 64 || branch_len > 64)
		reject(data, "the name of an XA transaction is too long");
	xid = put_hex(xid, take_part(data, global_len));
	xid = put_hex(xid, take_part(data, branch_len));
	sprintf(xid, "%" PRIu32, (uint32_t)format);
}

const char *
binlog_prepare_read(const struct binlog_event *event, char xid[BINLOG_XID_TEXT],
    bool *one_phase)
{
	struct cursor c = event->body;
	uint64_t format, global_len, branch_len;

	*one_phase = take_byte(&c) != 0;
	format = take_little(&c, 4);
	global_len = take_little(&c, 4);
	branch_len = take_little(&c, 4);
	binlog_xid_format(&c, format, global_len, branch_len, xid);
	return c.fault;
}
