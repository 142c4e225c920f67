/* Going on from a journal's end: by its position while that is in this server's
 * log, and otherwise by the GTIDs that it has.
 *
 * What a commit carries to resume from is one line: the birth of its file, the
 * two numbers of `repeats`, `selected`, and the GTIDs. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/message.h"
#include "db/mysql/log.h"
#include "db/read.h"

enum { NUMBERS = 4 };

struct resuming {
	struct log_source *source;
	struct log_place *place;
	struct log_file *files;
	size_t count;
	struct jrn_buf why; /* the position will not do */
};

void
log_place_format(const struct log_place *place, struct jrn_buf *out)
{
	const bool repeats = jrn_pos_compare(&place->pos, &place->repeats) < 0;

	jrn_buf_printf(out, "%" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 " ",
	    place->birth, repeats ? place->repeats.high : 0,
	    repeats ? place->repeats.low : 0, place->selected);
	gtid_set_format(&place->gtids, out);
}

static int
parse(const struct jrn_header *journal, struct log_place *place,
    struct jrn_arena *arena, struct jrn_error *err)
{
	char *text =
	    jrn_arena_copy(arena, journal->resume, journal->resume_len);
	uint64_t numbers[NUMBERS] = {0};
	bool readable = true;

	if (text == NULL)
		return jrn_fail_memory(err);
	for (int i = 0; readable && i < NUMBERS; i++) {
		numbers[i] = strtoull(text, &text, 10);
		readable = *text++ == ' ';
	}
	*place = (struct log_place){.pos = journal->start.pos,
	    .birth = (uint32_t)numbers[0],
	    .repeats = {numbers[1], .low = numbers[2]},
	    .selected = numbers[3]};
	if (!readable || !gtid_set_parse(&place->gtids, text, strlen(text)))
		return jrn_fail(err, JRN_EDAMAGED,
		    "the journal does not say how to go on from %s",
		    place->pos.text);
	return place->gtids.failed ? jrn_fail_memory(err) : JRN_OK;
}

/* MariaDB lists each domain's last transaction from each server. */
static bool
has_written(const char *state, const struct gtid_range *range)
{
	bool found = false;

	for (size_t len; !found && *state != '\0';
	     state += len + (state[len] == ',')) {
		struct gtid_set one = {0};

		len = strcspn(state, ",");
		found = gtid_set_parse(&one, state, len) && one.count == 1 &&
		    one.ranges->server == range->server &&
		    gtid_set_has(&one, range);
		gtid_set_release(&one);
	}
	return found;
}

/* JRN_END, with *lacking set, unless the server has all that the journal has.
 */
static int
check_history(const struct resuming *r, const struct gtid_range **lacking,
    struct jrn_error *err)
{
	const struct gtid_set *ours = &r->place->gtids;
	struct my *my = r->source->my;
	struct gtid_set theirs = {0};
	struct jrn_buf text = {0};
	int rc = my_query_text(my,
	    my_is_mariadb(my) ? "SELECT @@global.gtid_binlog_state"
			      : "SELECT @@global.gtid_executed",
	    NULL, 0, &text, err);

	if (rc == JRN_END)
		rc = JRN_OK;
	(void)gtid_set_parse(&theirs, jrn_buf_text(&text), text.len);
	for (size_t i = 0; rc == JRN_OK && i < ours->count; i++) {
		*lacking = &ours->ranges[i];
		if (my_is_mariadb(my)
			? !has_written(jrn_buf_text(&text), *lacking)
			: !gtid_set_has(&theirs, *lacking))
			rc = JRN_END;
	}
	gtid_set_release(&theirs);
	jrn_buf_release(&text);
	return rc;
}

/* JRN_END, with the reason, unless the position is in the file that it was. */
static int
check_position(struct resuming *r, struct jrn_error *err)
{
	const struct log_place *place = r->place;
	const uint64_t number = log_file_of(&place->pos);
	struct log_stream stream = {0};
	int rc = JRN_END;

	for (size_t i = 0; i < r->count; i++)
		if (r->files[i].number == number &&
		    r->files[i].size >= place->pos.low)
			rc = log_stream_open(
			    &stream, r->source, &place->pos, err);
	if (rc == JRN_OK && stream.birth != place->birth)
		rc = JRN_END;
	log_stream_close(&stream);
	if (number < r->files->number)
		jrn_buf_printf(&r->why,
		    "its log has been purged, and now begins at %s",
		    log_pos(r->source, r->files->number, BINLOG_FIRST_EVENT)
			.text);
	else
		jrn_buf_puts(&r->why, "its log has been reset, or cut short");
	return rc;
}

static int
refuse(struct resuming *r, const char *more, const struct gtid_range *range,
    struct jrn_error *err)
{
	jrn_buf_puts(&r->why, more);
	if (range != NULL)
		gtid_format(range, &r->why);
	jrn_fail(err, JRN_EGAP,
	    "the journal has a gap: it needs the changes of %s after %s, but "
	    "%s",
	    r->source->my->db.label, r->place->pos.text, jrn_buf_text(&r->why));
	return log_hint_refresh(err, "");
}

/* The newest file before which the journal lacks nothing; JRN_END if none. */
static int
find_file(
    const struct resuming *r, struct log_place *start, struct jrn_error *err)
{
	for (size_t i = r->count; i-- > 0;) {
		bool covered;

		if (log_place_of_file(r->source, &r->files[i], start, err) < 0)
			return err->code;
		covered = gtid_set_covers(&r->place->gtids, &start->gtids);
		gtid_set_release(&start->gtids);
		if (covered)
			return JRN_OK;
	}
	return JRN_END;
}

/* A MySQL replica that does not log what it applies counts that as purged. */
static int
check_purged(const struct resuming *r, struct jrn_error *err)
{
	struct gtid_set purged = {0};
	struct jrn_buf text = {0};
	int rc = my_is_mariadb(r->source->my)
	    ? JRN_OK
	    : my_query_text(r->source->my,
		  "SELECT @@global.gtid_purged WHERE @@global.gtid_mode = 'ON'",
		  NULL, 0, &text, err);

	if (rc == JRN_OK &&
	    (!gtid_set_parse(&purged, jrn_buf_text(&text), text.len) ||
		!gtid_set_covers(&r->place->gtids, &purged)))
		rc = JRN_END;
	gtid_set_release(&purged);
	jrn_buf_release(&text);
	return rc;
}

static int
go_by_gtids(struct resuming *r, bool is_purged, struct jrn_error *err)
{
	struct log_place *place = r->place, start = {0};
	const struct gtid_range *lacking = NULL;
	int rc;

	if (place->gtids.count == 0)
		return refuse(
		    r, is_purged ? "" : ", and there are no GTIDs", NULL, err);
	if ((rc = check_history(r, &lacking, err)) == JRN_END)
		return refuse(r, ", and it lacks some of ", lacking, err);
	if (!is_purged)
		log_begin_era(r->source, &place->pos);
	if (rc == JRN_OK && (rc = check_purged(r, err)) == JRN_OK)
		rc = find_file(r, &start, err);
	if (rc == JRN_END)
		return refuse(r,
		    is_purged ? "" : ", and its log does not go back so far",
		    NULL, err);
	if (rc < 0 || log_end(r->source, &place->repeats, err) < 0)
		return err->code;
	if (!is_purged)
		message_warn("%s: %s; going on by GTID",
		    r->source->my->db.label, jrn_buf_text(&r->why));
	place->pos = start.pos;
	place->birth = start.birth;
	return JRN_OK;
}

int
log_place_resume(struct log_source *source, const struct jrn_header *journal,
    struct log_place *place, struct jrn_error *err)
{
	struct resuming r = {source, .place = place};
	const bool is_same = log_take_era(source, &journal->start);
	int rc;

	if (parse(journal, place, &source->arena, err) < 0 ||
	    log_files(source, &r.files, &r.count, err) < 0)
		return err->code;
	if (!is_same)
		jrn_buf_puts(&r.why, "it is another server now");
	rc = is_same ? check_position(&r, err) : JRN_END;
	/* A server that has lost log gives the same GTIDs to other
	 * transactions. */
	if (rc == JRN_END && is_same &&
	    log_file_of(&place->pos) >= r.files->number)
		rc = refuse(&r, "", NULL, err);
	else if (rc == JRN_END)
		rc = go_by_gtids(&r, is_same, err);
	free(r.files);
	jrn_buf_release(&r.why);
	return rc;
}

/* The birth of the cut's file. */
int
log_place_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err)
{
	struct log_tie *tie = my_of(snapshot->db)->tie;
	struct log_stream stream = {0};
	int rc;

	if (jrn_pos_compare(&tie->cut, &tie->journal) == 0)
		return JRN_END;
	rc = log_stream_open(&stream, &tie->source, &tie->cut, err);
	jrn_buf_printf(text, "%" PRIu32, stream.birth);
	log_stream_close(&stream);
	return rc;
}

/* Another server may well have all that the load holds, but at positions which
 * the cut says nothing of, so that would be applied again. */
int
log_place_recall(struct log_source *source, const struct jrn_pos *cut,
    const char *witness, struct jrn_error *err)
{
	const uint64_t file = log_file_of(cut);
	struct log_place place = {
	    .pos = *cut, .birth = (uint32_t)strtoul(witness, NULL, 10)};
	struct resuming r = {source, .place = &place};
	int rc;

	if (log_pos(source, file, 0).high != cut->high)
		return JRN_END;
	if ((rc = log_files(source, &r.files, &r.count, err)) == JRN_OK &&
	    file >= r.files->number)
		rc = check_position(&r, err);
	free(r.files);
	jrn_buf_release(&r.why);
	return rc;
}
