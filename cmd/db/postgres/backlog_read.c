/* A walsender sends each message by itself, which costs it more than decoding
 * does.  The SQL function gathers them all first, beyond work_mem in a
 * temporary file, and COPY then sends them in full packets.  A larger work_mem
 * gains nothing: memory that is touched for the first time costs as much.
 *
 * To decode a transaction larger than its memory, the server either spills it,
 * at three system calls a row, or hands it over in pieces, which takes less
 * than half as long. */
#include <stdio.h>

#include "cli/message.h"
#include "db/postgres/backlog_read.h"
#include "db/postgres/binary.h"

struct reading {
	struct pg_pieces pieces;
	struct pg_binary_input input;
};

static int
take_row(void *context, char *data, size_t len, struct jrn_error *err)
{
	struct reading *reading = context;

	if (!pg_binary_unwrap(&reading->input, &data, &len))
		return JRN_OK;
	return pg_pieces_take(&reading->pieces, data, len, err);
}

/* Decoding starts where the slot last found a place to, which a bulk read does
 * not move.  Advancing the slot to where it is finds a later one, cheaply. */
static int
skip_released(
    struct pg *pg, const struct pg_capture *capture, struct jrn_error *err)
{
	const char *name = capture->name;

	return pg_query(pg,
	    "SELECT pg_replication_slot_advance(slot_name, "
	    "confirmed_flush_lsn) "
	    "FROM pg_replication_slots WHERE slot_name = $1 "
	    "AND confirmed_flush_lsn - restart_lsn > 16e6",
	    &name, 1, NULL, err);
}

static int
read_once(const struct pg_capture *capture, uint64_t upto, bool in_pieces,
    struct reading *reading, struct jrn_error *err)
{
	char sql[512];
	struct pg *pg;
	int rc, tries = 0;

	(void)snprintf(sql, sizeof sql,
	    "COPY (SELECT lsn, data FROM pg_logical_slot_peek_binary_changes("
	    "'%s', '%s', NULL, 'proto_version', '2', 'publication_names', "
	    "'%s', 'messages', '%s', 'streaming', '%s')) "
	    "TO STDOUT (FORMAT binary)",
	    capture->name, pg_lsn_pos(upto).text, capture->name,
	    capture->wants_messages ? "on" : "off", in_pieces ? "on" : "off");
	if (pg_open(&pg, capture->pg, PG_PLAIN, err) < 0)
		return err->code;
	rc = pg_exec(pg, PG_DECODING_MEMORY_SQL, err);
	if (rc == JRN_OK)
		do {
			if ((rc = skip_released(pg, capture, err)) == JRN_OK)
				rc = pg_copy_out(
				    pg, sql, take_row, reading, err);
		} while (rc < 0 && !reading->input.has_begun &&
		    pg_slot_may_come_free(pg, &tries));
	pg_close(pg);
	pg_pieces_release(&reading->pieces);
	/* If it is more than a limit on temporary files, the stream will say.
	 */
	return rc < 0 && rc != JRN_EINTR && !reading->input.has_begun ? JRN_END
								      : rc;
}

int
pg_backlog_read(const struct pg_capture *capture, uint64_t upto,
    const struct pg_taker *taker, struct jrn_error *err)
{
	struct reading first = {.pieces.taker = *taker}, second = first;
	const int rc = read_once(capture, upto, true, &first, err);

	if (!first.pieces.needs_whole)
		return rc;
	message_detail("reading it again, with no pieces: %s", err->message);
	return read_once(capture, upto, false, &second, err);
}
