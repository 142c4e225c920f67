/* Power cuts, kills, failing calls and failing allocations, each at every
 * moment in turn. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "disk.h"
#include "story.h"

static const struct jrn_writer_options small = {700, 1, 100};

/* Adds most of the run that begins at a step, and takes it back. */
static int
false_start(const struct story *story, struct jrn_writer *writer, size_t step)
{
	int rc = JRN_OK;

	for (; rc == JRN_OK && step < story->count && !story->steps[step].rests;
	     step++)
		rc = jrn_writer_add(writer, &story->steps[step].entry, &error);
	return rc < 0 ? rc : jrn_writer_rollback(writer, &error);
}

static size_t
run_after(const struct story *story, size_t step)
{
	while (step < story->count && !story_rests_before(story, step))
		step++;
	return step < story->count ? step : story->count;
}

/* What a capturer does, with no knowledge of earlier runs but *synced. */
static int
capture(const struct story *story, size_t *synced)
{
	struct jrn_writer *writer;
	size_t step;
	int rc =
	    jrn_writer_open(&writer, "j", NULL, NULL, &story->options, &error);

	if (rc == JRN_EUSAGE) {
		assert_int_equal(*synced, 0);
		rc = jrn_writer_open(&writer, "j", &story->header,
		    &story->tables, &story->options, &error);
	}
	if (rc < 0)
		return rc;
	step = story_resume(story, writer);
	assert_true(step >= *synced);
	*synced = step;
	while (rc == JRN_OK && step < story->count) {
		const size_t stop = run_after(story, step + 8);

		if ((rc = false_start(story, writer, step)) == JRN_OK)
			rc = story_add(story, writer, step, stop, synced);
		step = stop;
	}
	if (rc < 0)
		assert_code(jrn_writer_sync(writer, &error), JRN_EUSAGE);
	jrn_writer_close(writer);
	return rc;
}

/* How much a reader is shown; it may have been applied to a target. */
static size_t
visible(const struct story *story)
{
	size_t count;
	const int rc = story_read_path(story, "j", false, &count);

	assert_code(
	    rc, access("j/000001.JRN", F_OK) == 0 ? JRN_END : JRN_EUSAGE);
	assert_true(story_rests_before(story, count));
	return count;
}

/* Returns whether the fault struck. */
static bool
capture_until(const struct story *story, enum disk_fault fault, uint64_t moment,
    size_t *promised)
{
	bool struck;
	size_t seen;
	int rc;

	disk_arm(fault, moment);
	rc = capture(story, promised);
	struck = disk.struck;
	disk_arm(DISK_HEALTHY, 0);
	if (!struck)
		assert_ok(rc);
	else
		assert_code(
		    rc, fault == DISK_FAIL_ALLOCATION ? JRN_ENOMEM : JRN_EIO);
	if ((seen = visible(story)) > *promised)
		*promised = seen;
	return struck;
}

static void
finish_and_check(const struct story *story, size_t promised)
{
	assert_ok(capture(story, &promised));
	assert_int_equal(visible(story), story->count);
	remove_tree("j");
}

static void
a_power_cut_loses_nothing_that_was_synced_or_seen(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 6; seed++) {
		struct story story;
		bool struck = true;

		story_tell(&story, seed, JRN_RECEIVER, 50, small);
		for (uint64_t moment = 0; struck; moment++) {
			size_t promised = 0;

			disk_track();
			struck =
			    capture_until(&story, DISK_DIE, moment, &promised);
			disk_cut_power();
			(void)visible(&story);
			finish_and_check(&story, promised);
		}
		story_release(&story);
	}
}

/* The second writer must sync whatever the first left unsynced. */
static void
nor_does_a_power_cut_after_a_kill_and_a_rerun(void **state)
{
	struct story story;
	bool struck = true;

	(void)state;
	story_tell(&story, 11, JRN_RECEIVER, 40, small);
	for (uint64_t moment = 0; struck; moment++)
		for (int trial = 0; trial < 8; trial++) {
			size_t promised = 0;

			disk_track();
			struck =
			    capture_until(&story, DISK_DIE, moment, &promised);
			capture_until(
			    &story, DISK_DIE, 8 + random_below(20), &promised);
			disk_cut_power();
			finish_and_check(&story, promised);
		}
	story_release(&story);
}

static void
fail_writer_in_turn(enum disk_fault fault)
{
	struct story story;
	struct story first_half;
	bool struck = true;

	story_tell(&story, 21, JRN_RECEIVER, 40, small);
	first_half = story;
	first_half.count = run_after(&story, 15);
	for (uint64_t moment = 0; struck; moment++) {
		size_t promised = 0;

		struck = capture_until(&story, fault, moment, &promised);
		finish_and_check(&story, promised);
		promised = 0;
		assert_ok(capture(&first_half, &promised));
		struck |= capture_until(&story, fault, moment, &promised);
		finish_and_check(&story, promised);
	}
	story_release(&story);
}

static void
a_failed_call_is_reported_and_the_rerun_loses_nothing(void **state)
{
	(void)state;
	fail_writer_in_turn(DISK_FAIL_CALL);
}

static void
so_is_a_failed_allocation(void **state)
{
	(void)state;
	fail_writer_in_turn(DISK_FAIL_ALLOCATION);
}

static int
seek_and_rewind(const struct story *story, const char *path)
{
	const size_t middle = run_after(story, story->count / 2);
	struct jrn_point point = {.kind = JRN_AT_SEQ};
	struct jrn_reader *reader;
	struct jrn_place place;
	size_t first = middle;
	size_t step;
	int rc;

	while (story->steps[first].seq == 0)
		first++;
	point.checkpoint.seq = story->steps[first].seq;
	if ((rc = jrn_reader_open(&reader, path, &error)) == JRN_OK &&
	    (rc = jrn_reader_seek(
		 reader, &point, JRN_SEEK_ENTRY, &place, &error)) == JRN_OK)
		rc = jrn_reader_mark(reader, &error);
	for (int pass = 0; pass < 2 && rc == JRN_OK; pass++) {
		step = first;
		if ((rc = story_read(story, reader, &step)) == JRN_END) {
			assert_int_equal(step, story->count);
			rc = jrn_reader_rewind(reader, &error);
		}
	}
	jrn_reader_close(reader);
	return rc;
}

static int
read_in_every_way(const struct story *story, const struct story *load)
{
	struct jrn_receiver_info *list;
	size_t count;
	int rc;

	if ((rc = seek_and_rewind(story, "j")) < 0 ||
	    (rc = seek_and_rewind(story, "stream")) < 0 ||
	    (rc = story_read_path(story, "joined", true, &count)) < 0 ||
	    (rc = story_read_path(load, "load", true, &count)) < 0 ||
	    (rc = jrn_receivers_list("j", &list, &count, &error)) < 0)
		return rc;
	free(list);
	return JRN_OK;
}

static void
a_reader_reports_each_failed_call_and_allocation(void **state)
{
	struct story story;
	struct story load;

	(void)state;
	story_tell(&story, 31, JRN_RECEIVER, 60, small);
	story_tell(&load, 32, JRN_LOAD, 20, small);
	story_write_folder(&story, "j");
	story_write_stream(&story, "stream");
	story_write_stream(&load, "load");
	concatenate("j", "joined");
	for (int allocation = 0; allocation < 2; allocation++) {
		const int code = allocation ? JRN_ENOMEM : JRN_EIO;
		uint64_t moment = 0;
		int rc;

		do {
			disk_arm(
			    allocation ? DISK_FAIL_ALLOCATION : DISK_FAIL_CALL,
			    moment++);
			rc = read_in_every_way(&story, &load);
			assert_code(rc, disk.struck ? code : JRN_OK);
		} while (rc < 0);
	}
	disk_arm(DISK_HEALTHY, 0);
	story_release(&story);
	story_release(&load);
}

static int
write_with_tee(const struct story *story, int fd)
{
	struct jrn_writer *writer;
	int rc;

	if ((rc = jrn_writer_open(&writer, "j", &story->header, &story->tables,
		 &story->options, &error)) == JRN_OK &&
	    (rc = jrn_writer_tee(writer, fd, &error)) == JRN_OK &&
	    (rc = story_add(story, writer, 0, story->count, NULL)) == JRN_OK)
		rc = jrn_writer_finish(writer, &error);
	jrn_writer_close(writer);
	return rc;
}

static void
a_tee_is_never_ahead_of_its_journal(void **state)
{
	struct story story;
	int rc = JRN_EIO;

	(void)state;
	story_tell(&story, 41, JRN_RECEIVER, 40, small);
	for (uint64_t moment = 0; rc < 0; moment++) {
		const int fd = open("tee", O_WRONLY | O_CREAT | O_EXCL, 0600);
		size_t sent;

		disk_track();
		disk_arm(DISK_DIE, moment);
		rc = write_with_tee(&story, fd);
		close(fd);
		disk_cut_power();
		assert_code(story_read_path(&story, "tee", true, &sent),
		    rc < 0 ? JRN_ECUT : JRN_END);
		finish_and_check(&story, sent);
		unlink("tee");
	}
	story_release(&story);
}

static const char *const versions[] = {
    NULL, "old", "a longer, newer text", NULL};

/* Returns how many of the versions after the first were acknowledged. */
static size_t
go_through_versions(void)
{
	size_t done = 0;

	for (int rc = JRN_OK; rc == JRN_OK && done < 3; done += rc == JRN_OK) {
		const char *text = versions[done + 1];
		const struct jrn_buf contents = {
		    (char *)text, text ? strlen(text) : 0, 0, false};

		rc = text ? jrn_file_replace("state/task", &contents, &error)
			  : jrn_file_remove("state/task", &error);
	}
	return done;
}

static bool
holds_version(size_t version)
{
	struct jrn_buf found = {0};
	const int rc = jrn_file_read("state/task", &found, &error);
	const bool equal = versions[version] == NULL
	    ? rc == JRN_END
	    : rc == JRN_OK && found.len == strlen(versions[version]) &&
		strcmp(found.data, versions[version]) == 0;

	jrn_buf_release(&found);
	return equal;
}

static void
a_small_file_is_old_or_new_after_any_fault(void **state)
{
	(void)state;
	for (int trial = 0; trial < 24; trial++) {
		const enum disk_fault fault = trial < 2
		    ? (trial ? DISK_FAIL_CALL : DISK_FAIL_ALLOCATION)
		    : DISK_DIE;
		size_t done = 0;

		for (uint64_t moment = 0; done < 3; moment++) {
			if (fault != DISK_FAIL_ALLOCATION)
				disk_track();
			disk_arm(fault, moment);
			done = go_through_versions();
			assert_int_equal(disk.struck, done < 3);
			disk_cut_power();
			assert_true(holds_version(done) ||
			    (done < 3 && holds_version(done + 1)));
			remove_tree("state");
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    scratch_test(a_power_cut_loses_nothing_that_was_synced_or_seen),
	    scratch_test(nor_does_a_power_cut_after_a_kill_and_a_rerun),
	    scratch_test(a_failed_call_is_reported_and_the_rerun_loses_nothing),
	    scratch_test(so_is_a_failed_allocation),
	    scratch_test(a_reader_reports_each_failed_call_and_allocation),
	    scratch_test(a_tee_is_never_ahead_of_its_journal),
	    scratch_test(a_small_file_is_old_or_new_after_any_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
