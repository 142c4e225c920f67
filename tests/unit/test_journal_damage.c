/* Journals that are cut, flipped, or rearranged. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frame.h"
#include "story.h"

static const struct jrn_writer_options one_receiver = {1 << 20, 1, 100};
static const struct jrn_writer_options small = {400, 1, 100};

static void
check_repair(const struct story *story, size_t least)
{
	struct jrn_writer *writer;
	size_t kept;
	size_t count;

	assert_ok(
	    jrn_writer_open(&writer, "j", NULL, NULL, &story->options, &error));
	kept = story_resume(story, writer);
	assert_true(kept >= least);
	assert_code(story_read_path(story, "j", false, &count), JRN_END);
	assert_int_equal(count, kept);
	assert_ok(story_add(story, writer, kept, story->count, NULL));
	jrn_writer_close(writer);
	assert_code(story_read_path(story, "j", false, &count), JRN_END);
	assert_int_equal(count, story->count);
}

static size_t
head_size(const struct story *story)
{
	struct story empty = *story;
	struct stat status;

	empty.count = 0;
	story_write_folder(&empty, "j");
	assert_int_equal(stat("j/000001.JRN", &status), 0);
	return (size_t)status.st_size;
}

static void
cut_receiver_everywhere(const struct story *story)
{
	const size_t head = head_size(story);
	struct jrn_buf bytes;
	size_t before = 0;
	size_t count;

	story_write_folder(story, "j");
	bytes = slurp("j/000001.JRN");
	for (size_t len = 0; len <= bytes.len; len++) {
		spill("j/000001.JRN", bytes.data, len);
		assert_code(story_read_path(story, "j", false, &count),
		    len < head ? JRN_EAGAIN : JRN_END);
		assert_true(
		    count >= before && story_rests_before(story, count));
		assert_code(
		    story_read_path(story, "j/000001.JRN", true, &(size_t){0}),
		    count > before || len == head ? JRN_END : JRN_ECUT);
		if (len >= head)
			check_repair(story, count);
		before = count;
	}
	assert_int_equal(before, story->count);
	jrn_buf_release(&bytes);
}

static void
a_cut_receiver_shows_whole_transactions_and_is_repaired(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 2; seed++) {
		struct story story;

		story_tell(&story, seed, JRN_RECEIVER, 25, one_receiver);
		cut_receiver_everywhere(&story);
		story_release(&story);
	}
}

static void
a_cut_stream_is_an_error(void **state)
{
	(void)state;
	for (int kind = JRN_CHANGES; kind <= JRN_LOAD; kind++) {
		struct story story;
		struct jrn_buf bytes;
		size_t count;

		story_tell(&story, 3, kind, 25, small);
		story_write_stream(&story, "stream");
		bytes = slurp("stream");
		for (size_t len = 0; len < bytes.len; len++) {
			spill("stream", bytes.data, len);
			assert_code(
			    story_read_path(&story, "stream", true, &count),
			    JRN_ECUT);
			assert_says("cut short");
		}
		jrn_buf_release(&bytes);
		story_release(&story);
	}
}

static void
a_short_receiver_with_a_successor_is_still_being_copied(void **state)
{
	struct story story;
	struct jrn_buf bytes;
	size_t count;

	(void)state;
	story_tell(&story, 4, JRN_RECEIVER, 80, small);
	story_write_folder(&story, "j");
	assert_true(concatenate("j", "joined") > 2);
	bytes = slurp("j/000002.JRN");
	for (size_t len = 0; len < bytes.len; len++) {
		spill("j/000002.JRN", bytes.data, len);
		assert_code(
		    story_read_path(&story, "j", false, &count), JRN_EAGAIN);
		assert_says("000002.JRN\" is incomplete");
		assert_true(story_rests_before(&story, count));
	}
	jrn_buf_release(&bytes);
	story_release(&story);
}

static void
flip(int fd, size_t bit)
{
	uint8_t byte = 0;

	assert_int_equal(pread(fd, &byte, 1, (off_t)(bit / 8)), 1);
	byte ^= (uint8_t)(1 << bit % 8);
	assert_int_equal(pwrite(fd, &byte, 1, (off_t)(bit / 8)), 1);
}

static void
flip_every_bit(
    const struct story *story, const char *file, const char *path, bool as_pipe)
{
	const int fd = open(file, O_RDWR);
	const size_t bits = (size_t)lseek(fd, 0, SEEK_END) * 8;
	size_t count;

	for (size_t bit = 0; bit < bits; bit++) {
		flip(fd, bit);
		assert_code(story_read_path(story, path, as_pipe, &count),
		    JRN_EDAMAGED);
		assert_says(file);
		assert_says("is damaged at offset ");
		flip(fd, bit);
	}
	close(fd);
}

static void
every_flipped_bit_is_named(void **state)
{
	struct story story;
	uint32_t last;

	(void)state;
	story_tell(&story, 12, JRN_RECEIVER, 12, small);
	story_write_folder(&story, "j");
	assert_true((last = concatenate("j", "joined")) > 1);
	flip_every_bit(&story, "j/000001.JRN", "j", false);
	flip_every_bit(&story, receiver_path("j", last), "j", false);
	story_write_stream(&story, "stream");
	flip_every_bit(&story, "stream", "stream", true);
	story_release(&story);
}

static void
a_writer_mends_only_the_last_marker_and_cuts_no_damage(void **state)
{
	struct jrn_writer *writer;
	struct story story;
	struct jrn_buf bytes;

	(void)state;
	story_tell(&story, 5, JRN_RECEIVER, 15, one_receiver);
	story_write_folder(&story, "j");
	bytes = slurp("j/000001.JRN");
	for (size_t i = 0; i < bytes.len; i++) {
		struct jrn_buf after;

		bytes.data[i] ^= 0x10;
		spill("j/000001.JRN", bytes.data, bytes.len);
		if (i >= bytes.len - JRN_FRAME_HEADER_SIZE) {
			check_repair(&story, story.count);
			bytes.data[i] ^= 0x10;
		} else {
			assert_code(jrn_writer_open(&writer, "j", NULL, NULL,
					&story.options, &error),
			    JRN_EDAMAGED);
		}
		after = slurp("j/000001.JRN");
		assert_int_equal(after.len, bytes.len);
		assert_memory_equal(after.data, bytes.data, bytes.len);
		jrn_buf_release(&after);
		if (i < bytes.len - JRN_FRAME_HEADER_SIZE)
			bytes.data[i] ^= 0x10;
	}
	jrn_buf_release(&bytes);
	story_release(&story);
}

static void
damage_before_a_marker_is_not_taken_for_a_torn_tail(void **state)
{
	struct jrn_writer *writer;
	struct story story;
	struct jrn_buf bytes;
	size_t head;

	(void)state;
	story_tell(&story, 5, JRN_RECEIVER, 15, one_receiver);
	head = head_size(&story);
	story_write_folder(&story, "j");
	bytes = slurp("j/000001.JRN");
	memset(bytes.data + head, 0, JRN_FRAME_HEADER_SIZE);
	jrn_buf_puts(&bytes, "and a torn tail");
	spill("j/000001.JRN", bytes.data, bytes.len);
	assert_code(story_read_path(&story, "j", false, &head), JRN_EDAMAGED);
	assert_says(", sequence 1: checksum mismatch");
	assert_code(jrn_writer_open(&writer, "j", NULL, NULL, &small, &error),
	    JRN_EDAMAGED);
	jrn_buf_release(&bytes);
	story_release(&story);
}

static void
expect_folder(const struct story *story, int code, const char *text)
{
	size_t count;

	assert_code(story_read_path(story, "j", false, &count), code);
	assert_says(text);
	story_write_folder(story, "j");
}

static void
missing_swapped_and_foreign_receivers_are_named(void **state)
{
	struct jrn_writer *writer;
	struct story story;
	struct story other;
	uint32_t last;

	(void)state;
	story_tell(&story, 6, JRN_RECEIVER, 80, small);
	story_tell(&other, 7, JRN_RECEIVER, 400, small);
	story_write_folder(&story, "j");
	story_write_folder(&other, "other");
	last = concatenate("j", "joined");
	unlink("j/000002.JRN");
	expect_folder(&story, JRN_EGAP, "000002.JRN is missing");
	assert_int_equal(rename("j/000003.JRN", "j/000002.JRN"), 0);
	expect_folder(&story, JRN_EDAMAGED, "000002.JRN\" was swapped");
	spill("j/000002.JRN", "anything else, of some length", 29);
	expect_folder(&story, JRN_EDAMAGED, "000002.JRN\" is damaged");
	assert_int_equal(rename("other/000002.JRN", "j/000002.JRN"), 0);
	expect_folder(&story, JRN_EDAMAGED, "000002.JRN\" is from another");
	assert_int_equal(
	    rename(receiver_path("other", last), receiver_path("j", last)), 0);
	assert_code(jrn_writer_open(&writer, "j", NULL, NULL, &small, &error),
	    JRN_EDAMAGED);
	assert_says("is from another journal");
	story_write_folder(&story, "j");
	spill("j/000002.JRN", "", 0);
	concatenate("j", "joined");
	assert_code(
	    story_read_path(&story, "joined", true, &(size_t){0}), JRN_EGAP);
	assert_says("has a gap");
	story_release(&story);
	story_release(&other);
}

static void
what_is_no_journal_is_told_so(void **state)
{
	struct jrn_reader *reader;
	struct jrn_writer *writer;
	uint8_t preamble[JRN_PREAMBLE_SIZE];

	(void)state;
	assert_code(jrn_reader_open(&reader, "j", &error), JRN_EUSAGE);
	assert_int_equal(mkdir("j", 0700) | mkdir("j/state", 0700), 0);
	assert_code(jrn_reader_open(&reader, "j", &error), JRN_EUSAGE);
	assert_says("there is no journal at \"j\"");
	assert_code(jrn_writer_open(&writer, "j", NULL, NULL, &small, &error),
	    JRN_EUSAGE);
	spill("text", "SQLite format 3, or anything else at all", 40);
	assert_code(jrn_reader_open(&reader, "text", &error), JRN_EFORMAT);
	assert_says("is not a journal");
	jrn_preamble_store(preamble, 1);
	store_u32(preamble + 8, JRN_FORMAT_VERSION + 1);
	store_u32(preamble + 20, jrn_crc(preamble + 8, 12));
	spill("new", preamble, sizeof preamble);
	assert_code(jrn_reader_open(&reader, "new", &error), JRN_EFORMAT);
	assert_says("format 2 is too new");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    scratch_test(
		a_cut_receiver_shows_whole_transactions_and_is_repaired),
	    scratch_test(a_cut_stream_is_an_error),
	    scratch_test(
		a_short_receiver_with_a_successor_is_still_being_copied),
	    scratch_test(every_flipped_bit_is_named),
	    scratch_test(
		a_writer_mends_only_the_last_marker_and_cuts_no_damage),
	    scratch_test(damage_before_a_marker_is_not_taken_for_a_torn_tail),
	    scratch_test(missing_swapped_and_foreign_receivers_are_named),
	    scratch_test(what_is_no_journal_is_told_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
