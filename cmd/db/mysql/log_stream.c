/* A connection that the server sends its log down, as to a replica.  The client
 * library only carries the packets. */
#include "cli/system.h"
#include "db/mysql/log.h"

enum { REQUEST_HEAD = 10, END_OF_LOG = 0xfe };

/* Every event is asked for as it was written.  A heartbeat ends each wait, and
 * lets the server notice soon that we have gone. */
static const char stream_sql[] =
    "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
    "@master_heartbeat_period = 250000000, "
    "@source_heartbeat_period = 250000000, @mariadb_slave_capability = 4";

int
log_stream_damaged(
    const struct log_stream *stream, const char *fault, struct jrn_error *err)
{
	if (strcmp(fault, "out of memory") == 0)
		return jrn_fail_memory(err);
	jrn_fail(err, JRN_EGAP, "cannot read the log of %s at %s: %s",
	    stream->source->my->db.label,
	    log_pos(stream->source, stream->file, stream->start).text, fault);
	return log_hint_refresh(err, "");
}

static int
fail_link(struct log_stream *stream, struct jrn_error *err)
{
	if (mysql_errno(stream->link->conn) !=
	    ER_MASTER_FATAL_ERROR_READING_BINLOG)
		return my_fail(stream->link, err);
	return log_stream_damaged(stream, mysql_error(stream->link->conn), err);
}

/* The server ends any other stream that has the same id. */
static int
request(struct log_stream *stream, uint64_t file, uint64_t offset,
    struct jrn_error *err)
{
	const struct jrn_pos pos = log_pos(stream->source, file, 0);
	const size_t len = (size_t)(strrchr(pos.text, ':') - pos.text);
	uint8_t packet[REQUEST_HEAD + JRN_POS_TEXT] = {0};
	MYSQL *conn;
	uint64_t id;

	my_close(stream->link);
	stream->checksums = false;
	if (my_open(&stream->link, stream->source->my, err) < 0 ||
	    my_exec(stream->link, stream_sql, err) < 0 ||
	    random_id(&id, err) < 0)
		return err->code;
	conn = stream->link->conn;
	store_u32(packet, (uint32_t)offset);
	store_u32(packet + 6, (uint32_t)id | UINT32_C(1) << 31);
	memcpy(packet + REQUEST_HEAD, pos.text, len);
	if (conn->methods->db_command(conn, COM_BINLOG_DUMP,
		(const char *)packet, REQUEST_HEAD + len, 1, NULL) != 0)
		return fail_link(stream, err);
	return JRN_OK;
}

/* A crash can leave part of an event at the end of MariaDB's file.  That was
 * never committed, and the server has begun a new file, but will not send on to
 * it. */
static int
read_packet(
    struct log_stream *stream, unsigned long *len, struct jrn_error *err)
{
	for (;;) {
		MYSQL *conn = stream->link->conn;

		if ((*len = mysql_net_read_packet(conn)) != packet_error &&
		    *len > 0)
			return JRN_OK;
		if (stream->is_torn || stream->birth == 0 ||
		    !my_is_mariadb(stream->link) ||
		    strstr(mysql_error(conn), "truncated in the middle") ==
			NULL)
			return fail_link(stream, err);
		stream->is_torn = true;
		if (request(stream, stream->file + 1, BINLOG_FIRST_EVENT, err) <
		    0)
			return err->code;
	}
}

int
log_stream_wait(struct log_stream *stream, struct jrn_error *err)
{
	const MYSQL *conn;
	const char *fault;
	unsigned long len;

	if (stream->holds_event || stream->payload.left > 0)
		return JRN_OK;
	if (read_packet(stream, &len, err) < 0)
		return err->code;
	conn = stream->link->conn;
	if (conn->net.read_pos[0] == END_OF_LOG)
		return jrn_fail(err, JRN_EAGAIN,
		    "%s has stopped sending its log", stream->link->db.label);
	fault = binlog_event_read(&stream->event, conn->net.read_pos + 1,
	    len - 1, &stream->checksums);
	if (fault != NULL) {
		stream->start = stream->offset;
		return log_stream_damaged(stream, fault, err);
	}
	stream->holds_event = true;
	return JRN_OK;
}

static const char *
take_rotation(struct log_stream *stream, const struct binlog_event *event)
{
	struct cursor file;
	const char *fault = binlog_rotate_read(event, &file);

	if (fault == NULL)
		stream->next_file =
		    binlog_file_number((const char *)file.next, file.left);
	return fault;
}

/* A file counts as entered with its format, which tells its birth.  That event
 * is sent again, with no offset, to one who starts further on. */
static const char *
advance(struct log_stream *stream, const struct binlog_event *event)
{
	if (event->kind == BINLOG_FORMAT) {
		if (stream->next_file != stream->file)
			stream->offset = BINLOG_FIRST_EVENT;
		stream->file = stream->next_file;
		stream->birth = event->time;
	}
	stream->start = stream->offset;
	if (event->end != 0 && event->kind != BINLOG_HEARTBEAT &&
	    (event->flags & BINLOG_ARTIFICIAL) == 0) {
		stream->offset = binlog_event_end(event, stream->offset);
		stream->start = stream->offset - event->length;
	}
	if (event->kind == BINLOG_ROTATE)
		return take_rotation(stream, event);
	return event->kind == BINLOG_PAYLOAD
	    ? binlog_payload_open(&stream->payload, event)
	    : NULL;
}

int
log_stream_next(struct log_stream *stream, struct binlog_event *event,
    struct jrn_error *err)
{
	const char *fault = NULL;

	if (stop_requested())
		return stop_error(err);
	if (stream->payload.left == 0) {
		if (log_stream_wait(stream, err) < 0)
			return err->code;
		stream->holds_event = false;
		*event = stream->event;
		fault = advance(stream, event);
	}
	if (fault == NULL && stream->payload.left > 0)
		fault = binlog_payload_next(&stream->payload, event);
	return fault != NULL ? log_stream_damaged(stream, fault, err) : JRN_OK;
}

/* A request has no room for an offset beyond 4 GB, which is then read up to. */
int
log_stream_open(struct log_stream *stream, struct log_source *source,
    const struct jrn_pos *from, struct jrn_error *err)
{
	struct binlog_event event = {0};
	bool has_format = false;

	*stream = (struct log_stream){.source = source,
	    .file = log_file_of(from),
	    .next_file = log_file_of(from),
	    .start = from->low,
	    .offset = from->low <= UINT32_MAX ? from->low : BINLOG_FIRST_EVENT};
	if (request(stream, stream->file, stream->offset, err) < 0)
		return err->code;
	while (!has_format ||
	    (stream->offset < from->low && stream->file == log_file_of(from))) {
		if (log_stream_next(stream, &event, err) < 0)
			return err->code;
		has_format |= event.kind == BINLOG_FORMAT;
	}
	return JRN_OK;
}

void
log_stream_close(struct log_stream *stream)
{
	my_close(stream->link);
	binlog_payload_release(&stream->payload);
}
