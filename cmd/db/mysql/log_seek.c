/* Finding where a new journal begins.  Only the start of a file says which
 * GTIDs came before, so each search reads its file from there. */
#include <stdlib.h>

#include "db/mysql/log.h"
#include "format/value.h"

#define MICROSECONDS INT64_C(1000000)

struct search {
	struct log_source *source;
	const struct jrn_point *point;
	struct jrn_pos pos;     /* the point's, in this era */
	struct gtid_set wanted; /* the point's GTID */
	struct log_file *files;
	size_t count;
};

int
log_place_of_file(struct log_source *source, const struct log_file *file,
    struct log_place *place, struct jrn_error *err)
{
	struct binlog_event event = {.kind = BINLOG_NOTHING};
	struct log_stream stream;
	int rc;

	*place = (struct log_place){
	    .pos = log_pos(source, file->number, BINLOG_FIRST_EVENT)};
	rc = log_stream_open(&stream, source, &place->pos, err);
	place->birth = stream.birth;
	while (rc == JRN_OK && event.kind == BINLOG_NOTHING)
		rc = log_stream_next(&stream, &event, err);
	if (rc == JRN_OK &&
	    (event.kind != BINLOG_PREVIOUS ||
		binlog_previous_read(&event, &place->gtids) != NULL ||
		place->gtids.failed))
		rc = log_stream_damaged(
		    &stream, "the file has no list of GTIDs", err);
	log_stream_close(&stream);
	if (rc < 0)
		gtid_set_release(&place->gtids);
	return rc;
}

static int
refuse_inside(const struct search *search, const struct log_reader *reader,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "position %s is inside a transaction, which runs from %s to %s",
	    search->pos.text, reader->txn.begin.text, reader->at.text);
	return jrn_hint(err,
	    "Give --from %s to take that transaction, or --from %s to leave it "
	    "out.",
	    reader->txn.begin.text, reader->at.text);
}

/* JRN_END if the point is just before the transaction that was read. */
static int
judge(const struct search *search, const struct log_reader *reader,
    struct jrn_error *err)
{
	const struct log_txn *txn = &reader->txn;

	switch (search->point->kind) {
	case JRN_AT_TIME:
		return txn->gtid.time >= search->point->checkpoint.time
		    ? JRN_END
		    : JRN_OK;
	case JRN_AFTER_TXN:
		return JRN_OK;
	default:
		if (jrn_pos_compare(&reader->at, &search->pos) <= 0)
			return JRN_OK;
		if (jrn_pos_compare(&search->pos, &txn->begin) <= 0 ||
		    search->pos.low == txn->opening)
			return JRN_END;
		return refuse_inside(search, reader, err);
	}
}

static bool
has_wanted(const struct search *search, const struct gtid_range *id)
{
	return search->wanted.count > 0 && gtid_set_has(&search->wanted, id) &&
	    id->last == search->wanted.ranges->last;
}

/* Moves the place on from the start of its file to the point.  JRN_END if it
 * comes to the limit instead. */
static int
walk(const struct search *search, struct log_place *place,
    const struct jrn_pos *limit, struct jrn_error *err)
{
	struct log_reader reader;
	bool found = false;
	int rc = log_reader_open(
	    &reader, search->source, &place->pos, LOG_BOUNDARIES, err);

	while (rc == JRN_OK && !found) {
		if ((rc = log_reader_next(&reader, limit, err)) == JRN_OK)
			found = (rc = judge(search, &reader, err)) == JRN_END;
		place->pos = found ? reader.txn.begin : reader.at;
		place->birth = reader.stream.birth;
		if (rc != JRN_OK)
			break;
		gtid_set_follow(&place->gtids, &reader.txn.gtid.id);
		found = has_wanted(search, &reader.txn.gtid.id);
	}
	log_reader_close(&reader);
	if (place->gtids.failed)
		return jrn_fail_memory(err);
	return found ? JRN_OK : rc;
}

static int
walk_to_pos(
    const struct search *search, struct log_place *place, struct jrn_error *err)
{
	const struct log_file file = {.number = log_file_of(&search->pos)};

	if (log_place_of_file(search->source, &file, place, err) < 0 ||
	    walk(search, place, &search->pos, err) < 0)
		return err->code;
	return JRN_OK;
}

int
log_place_now(
    struct log_source *source, struct log_place *place, struct jrn_error *err)
{
	const struct jrn_point point = {.kind = JRN_AFTER_POS};
	struct search search = {source, .point = &point};

	return log_end(source, &search.pos, err) < 0
	    ? err->code
	    : walk_to_pos(&search, place, err);
}

static int
refuse_purged(const struct search *search, struct jrn_error *err)
{
	const struct jrn_point *point = search->point;
	struct jrn_buf time = {0};

	format_local_time(&time, point->checkpoint.time);
	jrn_fail(err, JRN_EGAP,
	    "there is a gap: the changes after %s are needed, but the log of "
	    "%s "
	    "has been purged, and now begins at %s",
	    point->kind == JRN_AT_TIME ? jrn_buf_text(&time)
				       : point->checkpoint.pos.text,
	    search->source->my->db.label,
	    log_pos(search->source, search->files->number, BINLOG_FIRST_EVENT)
		.text);
	jrn_buf_release(&time);
	return jrn_hint(err, "Begin again with --init and jrn-load.");
}

static int
refuse_unknown(const struct search *search, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "%s is not in the log of %s",
	    search->point->checkpoint.pos.text, search->source->my->db.label);
	return jrn_hint(err, "Check it against SHOW BINARY LOGS.");
}

static int
find_pos(struct search *search, struct log_place *place, struct jrn_error *err)
{
	const struct jrn_pos *given = &search->point->checkpoint.pos;
	const uint64_t number = log_file_of(given);

	search->pos = log_pos(search->source, number, given->low);
	if (number == 0 || strcmp(search->pos.text, given->text) != 0)
		return refuse_unknown(search, err);
	if (number < search->files->number)
		return refuse_purged(search, err);
	for (size_t i = 0; i < search->count; i++)
		if (search->files[i].number == number &&
		    search->files[i].size >= given->low)
			return walk_to_pos(search, place, err);
	return refuse_unknown(search, err);
}

/* A birth is in whole seconds. */
static bool
is_before_point(const struct search *search, const struct log_place *start)
{
	if (search->point->kind == JRN_AFTER_TXN)
		return !gtid_set_covers(&start->gtids, &search->wanted);
	return (start->birth + 1) * MICROSECONDS <=
	    search->point->checkpoint.time;
}

static int
find_time_or_gtid(
    struct search *search, struct log_place *place, struct jrn_error *err)
{
	size_t i = search->count;
	struct jrn_pos end;
	int rc;

	do {
		gtid_set_release(&place->gtids);
		if (log_place_of_file(
			search->source, &search->files[--i], place, err) < 0)
			return err->code;
	} while (i > 0 && !is_before_point(search, place));
	if (!is_before_point(search, place) && search->files->number > 1)
		return refuse_purged(search, err);
	if (log_end(search->source, &end, err) < 0 ||
	    (rc = walk(search, place, &end, err)) < 0)
		return err->code;
	return rc == JRN_END && search->point->kind == JRN_AFTER_TXN
	    ? refuse_unknown(search, err)
	    : JRN_OK;
}

int
log_place_of_point(struct log_source *source, const struct jrn_point *point,
    struct log_place *place, struct jrn_error *err)
{
	const char *text = point->checkpoint.pos.text;
	struct search search = {source, .point = point};
	int rc = log_files(source, &search.files, &search.count, err);

	if (rc < 0)
		return rc;
	if (point->kind == JRN_AFTER_TXN &&
	    (!gtid_set_parse(&search.wanted, text, strlen(text)) ||
		search.wanted.count != 1))
		rc = refuse_unknown(&search, err);
	else if (point->kind == JRN_AFTER_TXN || point->kind == JRN_AT_TIME)
		rc = find_time_or_gtid(&search, place, err);
	else
		rc = find_pos(&search, place, err);
	gtid_set_release(&search.wanted);
	free(search.files);
	return rc;
}
