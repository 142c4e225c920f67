/* Every kind of point, against a search of the whole story. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "disk.h"
#include "story.h"

static const struct jrn_writer_options small = {900, 1, 60};

static uint64_t
last_seq(const struct story *story)
{
	return story->steps[story->count - 1].checkpoint.seq;
}

/* The step of the first change at or after a sequence; `count` for none. */
static size_t
step_holding(const struct story *story, uint64_t seq)
{
	size_t i = 0;

	while (i < story->count && story->steps[i].last_seq < seq)
		i++;
	return i;
}

static bool
commit_meets(const struct step *step, const struct jrn_point *point)
{
	const struct jrn_txn *txn = step->entry.txn;

	if (step->entry.type != JRN_CM)
		return false;
	if (point->kind == JRN_AT_TIME)
		return txn->time >= point->checkpoint.time;
	if (point->kind == JRN_AFTER_TXN)
		return strcmp(txn->id, point->checkpoint.pos.text) == 0;
	return jrn_pos_compare(&txn->pos, &point->checkpoint.pos) > 0;
}

static uint64_t
expected_seq(const struct story *story, const struct jrn_point *point)
{
	const size_t named = step_holding(story, point->checkpoint.seq);
	uint64_t begin = 0;

	if (point->kind == JRN_AT_FIRST)
		return 1;
	if (point->kind == JRN_AT_SEQ && named < story->count)
		return story->steps[named].seq;
	if (point->kind == JRN_AFTER_SEQ)
		return story->steps[named].last_seq + 1;
	if (point->kind == JRN_AT_SEQ || point->kind == JRN_AT_END)
		return last_seq(story) + 1;
	for (size_t i = 0; i < story->count; i++) {
		const struct step *step = &story->steps[i];

		if (step->entry.type == JRN_SC)
			begin = step->seq;
		if (commit_meets(step, point))
			return point->kind == JRN_AFTER_TXN ? step->seq + 1
							    : begin;
	}
	return last_seq(story) + 1;
}

static void
check_place(const struct story *story, const struct jrn_place *place)
{
	const size_t step = step_holding(story, place->seq);
	const struct jrn_checkpoint *before = step > 0
	    ? &story->steps[step - 1].checkpoint
	    : &story->header.start;

	assert_int_equal(place->checkpoint.seq, before->seq);
	assert_string_equal(place->checkpoint.pos.text, before->pos.text);
	assert_int_equal(place->mid_txn,
	    step < story->count && story->steps[step].entry.type != JRN_SC);
}

/* Seeks, then reads some entries to see that it went there with its tables. */
static struct jrn_place
check_seek(const struct story *story, const char *path,
    const struct jrn_point *point, uint64_t seq)
{
	const enum jrn_seek_goal goal =
	    random_below(2) ? JRN_SEEK_ENTRY : JRN_SEEK_CHECKPOINT;
	struct jrn_reader *reader;
	struct jrn_place place;
	struct jrn_entry entry;
	size_t step;

	assert_ok(jrn_reader_open(&reader, path, &error));
	assert_ok(jrn_reader_seek(reader, point, goal, &place, &error));
	assert_int_equal(place.seq, seq);
	check_place(story, &place);
	step = step_holding(
	    story, goal == JRN_SEEK_ENTRY ? seq : place.checkpoint.seq + 1);
	for (int n = 0; n < 6 && step < story->count; n++, step++) {
		assert_ok(jrn_reader_next(reader, &entry, &error));
		story_check(story, step, reader, &entry);
	}
	if (step == story->count)
		assert_code(jrn_reader_next(reader, &entry, &error), JRN_END);
	jrn_reader_close(reader);
	return place;
}

static int
try_seek(const char *path, struct jrn_point point, struct jrn_place *place)
{
	struct jrn_reader *reader;
	int rc;

	assert_ok(jrn_reader_open(&reader, path, &error));
	rc = jrn_reader_seek(reader, &point, JRN_SEEK_ENTRY, place, &error);
	jrn_reader_close(reader);
	return rc;
}

static struct jrn_place
check_point(const struct story *story, struct jrn_point point)
{
	const uint64_t seq = expected_seq(story, &point);

	check_seek(story, "stream", &point, seq);
	return check_seek(story, "j", &point, seq);
}

static void
check_sequences(const struct story *story)
{
	for (uint64_t seq = 1; seq <= last_seq(story); seq++) {
		const struct step *step =
		    &story->steps[step_holding(story, seq)];

		for (int kind = JRN_AT_SEQ; kind <= JRN_AFTER_SEQ; kind++) {
			const struct jrn_place place = check_point(story,
			    (struct jrn_point){kind, .checkpoint.seq = seq});

			assert_int_equal(place.named_seq, step->seq);
			assert_int_equal(place.named_type, step->entry.type);
		}
	}
	check_point(story, (struct jrn_point){.kind = JRN_AT_FIRST});
	check_point(story, (struct jrn_point){.kind = JRN_AT_END});
	check_point(story,
	    (struct jrn_point){
		JRN_AT_SEQ, .checkpoint.seq = last_seq(story) + 1});
}

static void
check_boundary(const struct story *story, const struct jrn_entry *entry)
{
	const struct jrn_checkpoint *end =
	    &story->steps[story->count - 1].checkpoint;
	struct jrn_point point = {.checkpoint.pos = entry->txn->pos};
	struct jrn_place place;

	for (int beyond = 0; beyond < 2; beyond++) {
		point.kind = JRN_AFTER_POS;
		point.checkpoint.pos.low += (uint64_t)beyond;
		place = check_point(story, point);
		assert_int_equal(place.ahead,
		    jrn_pos_compare(&point.checkpoint.pos, &end->pos) > 0);
		point.kind = JRN_AT_TIME;
		point.checkpoint.time = entry->txn->time + beyond;
		place = check_point(story, point);
		assert_int_equal(place.ahead,
		    place.seq > end->seq && point.checkpoint.time > end->time);
	}
	if (entry->type != JRN_CM)
		return;
	point.kind = JRN_AFTER_TXN;
	(void)snprintf(
	    point.checkpoint.pos.text, JRN_POS_TEXT, "%s", entry->txn->id);
	check_point(story, point);
}

/* Each is found by its hash, and by its position when it is another's. */
static void
check_checkpoints(const struct story *story)
{
	struct jrn_point point = {.kind = JRN_AFTER_CHECKPOINT};
	struct jrn_reader *reader;
	struct jrn_entry entry;

	assert_ok(jrn_reader_open(&reader, "j", &error));
	for (size_t i = 0; i < story->count; i++) {
		const uint64_t seq = story->steps[i].checkpoint.seq + 1;

		assert_ok(jrn_reader_next(reader, &entry, &error));
		for (int way = 0; way < 4 && story->steps[i].rests; way++) {
			point.checkpoint = *jrn_reader_checkpoint(reader);
			point.checkpoint.journal_id += way == 1;
			point.checkpoint.hash += way >= 2;
			point.checkpoint.seq += way == 3 ? 30 : 0;
			check_seek(story, "j", &point, seq);
			check_seek(story, "stream", &point, seq);
		}
	}
	jrn_reader_close(reader);
}

static void
every_point_is_where_a_full_search_finds_it(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 4; seed++) {
		struct jrn_writer_options options = small;
		struct story story;

		options.receiver_size <<= seed;
		story_tell(&story, seed, JRN_RECEIVER, 150, options);
		story_write_folder(&story, "j");
		story_write_stream(&story, "stream");
		check_sequences(&story);
		for (size_t i = 0; i < story.count; i++)
			if (story.steps[i].entry.type == JRN_CM ||
			    story.steps[i].entry.type == JRN_HB)
				check_boundary(&story, &story.steps[i].entry);
		check_checkpoints(&story);
		story_release(&story);
	}
}

static struct jrn_point
end_of(const char *path)
{
	struct jrn_place place;

	assert_ok(
	    try_seek(path, (struct jrn_point){.kind = JRN_AT_END}, &place));
	return (struct jrn_point){JRN_AFTER_CHECKPOINT, 0, place.checkpoint};
}

static void
points_beyond_the_journal_are_refused_by_name(void **state)
{
	struct jrn_point point = {.kind = JRN_AFTER_SEQ};
	struct jrn_place place;
	struct story story;

	(void)state;
	story_tell(&story, 5, JRN_RECEIVER, 100, small);
	story_write_folder(&story, "j");
	point.checkpoint.seq = last_seq(&story) + 1;
	assert_code(try_seek("j", point, &place), JRN_EUSAGE);
	assert_says("beyond the end");
	point = (struct jrn_point){JRN_AT_SEQ, 2, .checkpoint.seq = 1};
	assert_code(try_seek("j", point, &place), JRN_EUSAGE);
	assert_says("not in 000002.JRN");
	point =
	    (struct jrn_point){JRN_AFTER_POS, .checkpoint.pos = {1, 9, "1/9"}};
	assert_code(try_seek("j", point, &place), JRN_EGAP);
	assert_says("after position 1/9");
	point = end_of("j");
	point.checkpoint.seq += 5;
	point.checkpoint.pos.high++;
	assert_code(try_seek("j", point, &place), JRN_EGAP);
	assert_says("restored from an older backup");
	point.checkpoint.journal_id++;
	assert_ok(try_seek("j", point, &place));
	assert_true(place.ahead);
	point.checkpoint.source_hash++;
	assert_code(try_seek("j", point, &place), JRN_EGAP);
	assert_says("another source");
	story_release(&story);
}

static void
what_was_pruned_is_a_gap_and_its_edge_is_not(void **state)
{
	struct jrn_point point = {.kind = JRN_AFTER_CHECKPOINT};
	struct jrn_point early;
	struct jrn_point edge;
	struct jrn_place place;
	struct story story;

	(void)state;
	story_tell(&story, 6, JRN_RECEIVER, 200, small);
	story_write_folder(&story, "j");
	early = end_of("j/000001.JRN");
	edge = end_of("j/000002.JRN");
	assert_int_equal(unlink("j/000001.JRN") | unlink("j/000002.JRN"), 0);
	assert_code(try_seek("j", early, &place), JRN_EGAP);
	assert_says("was pruned");
	point = edge;
	point.kind = JRN_AT_SEQ;
	assert_code(try_seek("j", point, &place), JRN_EGAP);
	check_seek(&story, "j", &edge, edge.checkpoint.seq + 1);
	point.kind = JRN_AFTER_SEQ;
	check_seek(&story, "j", &point, edge.checkpoint.seq + 1);
	point.kind = JRN_AT_FIRST;
	check_seek(&story, "j", &point, edge.checkpoint.seq + 1);
	point = (struct jrn_point){JRN_AT_TIME, .checkpoint.time = 5};
	place = check_seek(&story, "j", &point, edge.checkpoint.seq + 1);
	assert_true(place.clamped);
	story_release(&story);
}

/* Transaction n commits at time n and position n. */
static void
write_bulk(uint64_t receiver_size, int transactions, int rows)
{
	static const char filler[200];
	const struct jrn_column column = {.name = "a"};
	const struct jrn_table table = {
	    .id = 1, .name = "t", .columns = &column, .column_count = 1};
	const struct jrn_value value = {
	    JRN_TEXT, sizeof filler, .bytes = filler};
	const struct jrn_header header = {.start.journal_id = 1};
	const struct jrn_writer_options options = {receiver_size, 0, 0};
	struct jrn_table *tables = (struct jrn_table *)&table;
	struct jrn_txn txn = {0};
	struct jrn_entry entry = {.txn = &txn, .table = &table, .row = &value};
	struct jrn_writer *writer;

	assert_ok(jrn_writer_open(&writer, "j", &header,
	    &(struct jrn_catalog){&tables, 1, 1}, &options, &error));
	for (int i = 0; i < transactions * (rows + 2); i++) {
		const int at = i % (rows + 2);

		txn.pos.low = (uint64_t)(txn.time = i / (rows + 2) + 1);
		entry.type = at == 0 ? JRN_SC : at <= rows ? JRN_PT : JRN_CM;
		assert_ok(jrn_writer_add(writer, &entry, &error));
	}
	assert_ok(jrn_writer_sync(writer, &error));
	jrn_writer_close(writer);
}

static void
check_cost(int64_t txn, int rows, uint64_t most_opens, uint64_t most_bytes)
{
	static const enum jrn_point_kind kinds[] = {
	    JRN_AT_SEQ, JRN_AT_TIME, JRN_AFTER_POS};
	const uint64_t seq = (uint64_t)((txn - 1) * (rows + 2) + 1);
	struct jrn_point point = {
	    .checkpoint = {.seq = seq, .time = txn, .pos.low = txn - 1}};
	struct jrn_place place;

	for (size_t i = 0; i < 3; i++) {
		point.kind = kinds[i];
		disk_arm(DISK_HEALTHY, 0);
		assert_ok(try_seek("j", point, &place));
		assert_int_equal(place.seq, seq);
		assert_in_range(disk.opens, 1, most_opens);
		assert_in_range(disk.bytes_read, 1, most_bytes);
	}
}

/* The receiver has 20 MB, and a frame about 130 kB. */
static void
a_seek_reads_headers_and_a_frame_or_two(void **state)
{
	(void)state;
	write_bulk(0, 4, 24000);
	check_cost(3, 24000, 5, 450000);
}

static void
a_seek_opens_few_of_many_receivers(void **state)
{
	(void)state;
	write_bulk(1, 1000, 1);
	assert_int_equal(access("j/001001.JRN", F_OK), 0);
	check_cost(333, 1, 30, 20000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    scratch_test(every_point_is_where_a_full_search_finds_it),
	    scratch_test(points_beyond_the_journal_are_refused_by_name),
	    scratch_test(what_was_pruned_is_a_gap_and_its_edge_is_not),
	    scratch_test(a_seek_reads_headers_and_a_frame_or_two),
	    scratch_test(a_seek_opens_few_of_many_receivers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
