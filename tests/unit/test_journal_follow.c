/* Reading a journal while it is being written, copied or piped. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "disk.h"
#include "story.h"
#include "writer.h"

enum { FOR_EVER = 600000 };

static const struct jrn_writer_options small = {600, 1, 100};

static size_t
end_of_run(const struct story *story, size_t step)
{
	while (!story->steps[step].rests)
		step++;
	return step + 1;
}

/* Writes frames that will be taken back, by a rollback or by a repair. */
static int
write_in_vain(struct jrn_writer **writer)
{
	static const char filler[500];
	const struct jrn_column column = {
	    .fill = {JRN_BYTES, random_below(sizeof filler), .bytes = filler}};
	const struct jrn_table table = {.id = 1 << 30,
	    .name = "never",
	    .columns = &column,
	    .column_count = 1};
	const struct jrn_txn txn = {0};
	struct jrn_entry entry = {.type = JRN_SC, .txn = &txn, .table = &table};
	int rc = jrn_writer_add(*writer, &entry, &error);

	entry.type = JRN_CT;
	for (uint64_t n = random_below(12); n > 0 && rc == JRN_OK; n--)
		rc = jrn_writer_add(*writer, &entry, &error);
	if (rc < 0 || random_below(4) > 0)
		return rc < 0 ? rc : jrn_writer_rollback(*writer, &error);
	jrn_writer_close(*writer);
	return jrn_writer_open(writer, "j", NULL, NULL, &small, &error);
}

static void
create_empty(const struct story *story)
{
	struct story empty = *story;

	empty.count = 0;
	story_write_folder(&empty, "j");
}

static void
a_reader_sees_each_sync_and_nothing_that_is_taken_back(void **state)
{
	struct jrn_writer *writer;
	struct jrn_reader *reader;
	struct story story;
	size_t read = 0;

	(void)state;
	story_tell(&story, 1, JRN_RECEIVER, 600, small);
	create_empty(&story);
	assert_ok(jrn_writer_open(&writer, "j", NULL, NULL, &small, &error));
	assert_ok(jrn_reader_open(&reader, "j", &error));
	for (size_t step = 0; step < story.count;) {
		const size_t end = end_of_run(&story, step);

		assert_ok(write_in_vain(&writer));
		for (; step + 1 < end; step++) {
			assert_ok(jrn_writer_add(
			    writer, &story.steps[step].entry, &error));
			assert_code(
			    jrn_reader_wait(reader, 0, &error), JRN_END);
		}
		assert_ok(story_add(&story, writer, step++, end, NULL));
		assert_ok(jrn_reader_wait(reader, 0, &error));
		assert_code(story_read(&story, reader, &read), JRN_END);
		assert_int_equal(read, end);
	}
	assert_false(jrn_reader_ended(reader));
	jrn_reader_close(reader);
	jrn_writer_close(writer);
	story_release(&story);
}

static int
write_fitfully(const struct story *story)
{
	struct jrn_writer *writer;
	int rc = jrn_writer_open(&writer, "j", NULL, NULL, &small, &error);

	for (size_t step = 0; rc == JRN_OK && step < story->count;
	     step = end_of_run(story, step))
		if ((rc = write_in_vain(&writer)) == JRN_OK)
			rc = story_add(
			    story, writer, step, end_of_run(story, step), NULL);
	jrn_writer_close(writer);
	return rc;
}

static void
a_follower_keeps_up_with_another_process(void **state)
{
	(void)state;
	for (int sleeps = 0; sleeps < 2; sleeps++) {
		struct jrn_reader *reader;
		struct story story;
		size_t read = 0;
		pid_t child;
		int status;

		story_tell(&story, 2, JRN_RECEIVER, 3000, small);
		create_empty(&story);
		assert_ok(jrn_reader_open(&reader, "j", &error));
		if ((child = fork()) == 0)
			_exit(write_fitfully(&story) < 0);
		while (read < story.count) {
			if (sleeps)
				assert_ok(
				    jrn_reader_wait(reader, FOR_EVER, &error));
			assert_code(story_read(&story, reader, &read), JRN_END);
			assert_true(story_rests_before(&story, read));
		}
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
		jrn_reader_close(reader);
		story_release(&story);
	}
}

static struct story racer;

static void
repair_and_write_on(void)
{
	assert_ok(write_fitfully(&racer));
}

static void
a_tail_may_be_cut_and_sealed_while_a_reader_looks_at_it(void **state)
{
	struct jrn_reader *reader;
	size_t read = 0;

	(void)state;
	story_tell(&racer, 3, JRN_RECEIVER, 100, small);
	create_empty(&racer);
	assert_ok(jrn_reader_open(&reader, "j", &error));
	assert_int_equal(truncate("j/000001.JRN", 100000), 0);
	disk.before_read = repair_and_write_on;
	assert_code(story_read(&racer, reader, &read), JRN_END);
	assert_int_equal(read, racer.count);
	jrn_reader_close(reader);
	story_release(&racer);
}

static void
a_follower_goes_on_in_a_copy_that_was_renamed_into_place(void **state)
{
	struct jrn_reader *reader;
	struct story story;
	struct jrn_buf bytes;
	size_t read = 0;

	(void)state;
	story_tell(&story, 3, JRN_RECEIVER, 100,
	    (struct jrn_writer_options){1 << 20, 1, 100});
	story_write_folder(&story, "j");
	bytes = slurp("j/000001.JRN");
	spill("j/000001.JRN", bytes.data, bytes.len / 2);
	assert_ok(jrn_reader_open(&reader, "j", &error));
	assert_code(story_read(&story, reader, &read), JRN_END);
	assert_true(read < story.count);
	assert_ok(jrn_file_replace("j/000001.JRN", &bytes, &error));
	assert_code(story_read(&story, reader, &read), JRN_END);
	assert_int_equal(read, story.count);
	remove_tree("j");
	assert_code(story_read(&story, reader, &read), JRN_EGAP);
	jrn_reader_close(reader);
	jrn_buf_release(&bytes);
	story_release(&story);
}

static void
receivers_are_numbered_beyond_six_digits(void **state)
{
	struct jrn_writer *writer;
	struct story story;
	size_t count;

	(void)state;
	story_tell(&story, 4, JRN_RECEIVER, 200, small);
	create_empty(&story);
	assert_ok(jrn_writer_open(&writer, "j", NULL, NULL, &small, &error));
	writer->head.number = 999997;
	assert_ok(jrn_writer_start_receiver(writer, &error));
	assert_int_equal(unlink("j/000001.JRN"), 0);
	jrn_writer_close(writer);
	assert_ok(write_fitfully(&story));
	assert_int_equal(access("j/1000001.JRN", F_OK), 0);
	assert_code(story_read_path(&story, "j", false, &count), JRN_END);
	assert_int_equal(count, story.count);
	story_release(&story);
}

static void
ignore_signal(int number)
{
	(void)number;
}

/* Repeats, so that a signal that comes too early is followed by another. */
static void
signal_every(long microseconds)
{
	const struct sigaction action = {
	    .sa_handler = ignore_signal, .sa_flags = SA_RESTART};
	const struct itimerval timer = {{0, microseconds}, {0, microseconds}};

	assert_int_equal(sigaction(SIGALRM, &action, NULL), 0);
	assert_int_equal(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

static void
read_what_has_come(
    const struct story *story, struct jrn_reader *reader, size_t *step)
{
	struct jrn_entry entry;

	while (jrn_reader_wait(reader, 0, &error) == JRN_OK) {
		assert_ok(jrn_reader_next(reader, &entry, &error));
		story_check(story, (*step)++, reader, &entry);
	}
}

/* Any wrong answer from the wait would block this one process for good. */
static void
a_pipe_is_read_as_it_comes_and_a_signal_loses_nothing(void **state)
{
	struct jrn_reader *reader;
	struct jrn_entry entry;
	struct story story;
	struct jrn_buf bytes;
	size_t sent;
	size_t step = 0;
	int fds[2];

	(void)state;
	story_tell(&story, 5, JRN_RECEIVER, 60,
	    (struct jrn_writer_options){600, 1, 1 << 20});
	create_empty(&story);
	bytes = slurp("j/000001.JRN");
	sent = bytes.len;
	jrn_buf_release(&bytes);
	story_write_folder(&story, "j");
	concatenate("j", "joined");
	bytes = slurp("joined");
	assert_int_equal(pipe(fds), 0);
	assert_int_equal(write(fds[1], bytes.data, sent), sent);
	assert_ok(jrn_reader_open_stream(&reader, fds[0], "pipe", &error));
	for (; sent < bytes.len; sent++) {
		assert_int_equal(write(fds[1], bytes.data + sent, 1), 1);
		read_what_has_come(&story, reader, &step);
		if (sent % 97 > 0)
			continue;
		signal_every(200);
		assert_code(jrn_reader_next(reader, &entry, &error), JRN_EINTR);
		assert_code(jrn_reader_wait(reader, FOR_EVER, &error), JRN_END);
		signal_every(0);
	}
	assert_int_equal(step, story.count);
	close(fds[1]);
	assert_ok(jrn_reader_wait(reader, 0, &error));
	assert_true(jrn_reader_ended(reader));
	jrn_reader_close(reader);
	close(fds[0]);
	jrn_buf_release(&bytes);
	story_release(&story);
}

static void
a_closed_pipe_is_told_apart(void **state)
{
	const struct jrn_header header = {.kind = JRN_CHANGES};
	struct jrn_writer *writer;
	int fds[2];

	(void)state;
	assert_true(signal(SIGPIPE, SIG_IGN) != SIG_ERR);
	assert_int_equal(pipe(fds), 0);
	close(fds[0]);
	assert_code(jrn_writer_open_stream(
			&writer, fds[1], &header, NULL, NULL, &error),
	    JRN_EPIPE);
	close(fds[1]);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    scratch_test(
		a_reader_sees_each_sync_and_nothing_that_is_taken_back),
	    scratch_test(a_follower_keeps_up_with_another_process),
	    scratch_test(
		a_follower_goes_on_in_a_copy_that_was_renamed_into_place),
	    scratch_test(
		a_tail_may_be_cut_and_sealed_while_a_reader_looks_at_it),
	    scratch_test(receivers_are_numbered_beyond_six_digits),
	    scratch_test(a_pipe_is_read_as_it_comes_and_a_signal_loses_nothing),
	    scratch_test(a_closed_pipe_is_told_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
