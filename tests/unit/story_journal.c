/* Writes stories, checks what is read back, and handles the files between. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "story.h"

struct jrn_error error;

void
check_code(int rc, int expected, const char *file, int line)
{
	if (rc == expected)
		return;
	print_error(
	    "got %d, not %d: %s\n", rc, expected, rc < 0 ? error.message : "");
	_fail(file, line);
}

void
check_says(const char *text, const char *file, int line)
{
	if (strstr(error.message, text) != NULL && error.hint[0] != '\0')
		return;
	print_error("\"%s\" lacks \"%s\", or a hint\n", error.message, text);
	_fail(file, line);
}

int
story_add(const struct story *story, struct jrn_writer *writer, size_t from,
    size_t to, size_t *synced)
{
	int rc = JRN_OK;

	for (size_t i = from; i < to && rc == JRN_OK; i++) {
		const struct step *step = &story->steps[i];

		rc = jrn_writer_add(writer, &step->entry, &error);
		if (rc < 0 ||
		    (i + 1 < to && (!step->rests || step->digest % 3 > 0)))
			continue;
		rc = jrn_writer_sync(writer, &error);
		if (rc == JRN_OK && synced != NULL)
			*synced = i + 1;
	}
	return rc;
}

void
story_write_folder(const struct story *story, const char *folder)
{
	struct jrn_writer *writer;

	remove_tree(folder);
	assert_ok(jrn_writer_open(&writer, folder, &story->header,
	    &story->tables, &story->options, &error));
	assert_ok(story_add(story, writer, 0, story->count, NULL));
	jrn_writer_close(writer);
}

void
story_write_stream(const struct story *story, const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct jrn_writer *writer;

	assert_ok(jrn_writer_open_stream(&writer, fd, &story->header,
	    &story->tables, &story->options, &error));
	assert_ok(story_add(story, writer, 0, story->count, NULL));
	assert_ok(jrn_writer_finish(writer, &error));
	jrn_writer_close(writer);
	close(fd);
}

/* The parts must tile each large value, the before image first. */
static void
check_parts(const struct jrn_entry *entry, size_t part_size)
{
	const struct jrn_part *part = entry->parts;

	for (int before = 1; before >= 0; before--) {
		const struct jrn_value *row =
		    before ? entry->before : entry->row;

		for (uint32_t i = 0; row && i < entry->table->column_count; i++)
			for (size_t at = 0;
			     row[i].len > part_size && at < row[i].len;
			     at += part++->len) {
				assert_int_equal(part->before, before);
				assert_int_equal(part->column, i);
				assert_int_equal(part->offset, at);
			}
	}
	assert_int_equal(part - entry->parts, entry->part_count);
}

void
story_check(const struct story *story, size_t step,
    const struct jrn_reader *reader, const struct jrn_entry *entry)
{
	const struct jrn_checkpoint *checkpoint = jrn_reader_checkpoint(reader);
	const struct step *expected = &story->steps[step];

	assert_true(step < story->count);
	assert_int_equal(entry->type, expected->entry.type);
	assert_int_equal(entry->seq, expected->seq);
	assert_int_equal(entry->last_seq, expected->last_seq);
	assert_int_equal(digest_entry(entry), expected->digest);
	if (entry->part_count > 0)
		check_parts(entry, story->options.blob_part);
	if (entry->row == NULL && entry->before == NULL)
		assert_int_equal(digest_catalog(jrn_reader_catalog(reader)),
		    expected->tables_digest);
	assert_int_equal(
	    checkpoint->journal_id, story->header.start.journal_id);
	assert_int_equal(checkpoint->seq, expected->checkpoint.seq);
	assert_int_equal(checkpoint->time, expected->checkpoint.time);
	assert_string_equal(
	    checkpoint->pos.text, expected->checkpoint.pos.text);
}

int
story_read(const struct story *story, struct jrn_reader *reader, size_t *step)
{
	struct jrn_entry entry;
	int rc;

	while ((rc = jrn_reader_next(reader, &entry, &error)) == JRN_OK)
		story_check(story, (*step)++, reader, &entry);
	return rc;
}

int
story_read_path(
    const struct story *story, const char *path, bool as_pipe, size_t *count)
{
	const int fd = as_pipe ? open(path, O_RDONLY) : -1;
	struct jrn_reader *reader;
	int rc = as_pipe ? jrn_reader_open_stream(&reader, fd, path, &error)
			 : jrn_reader_open(&reader, path, &error);

	*count = 0;
	if (rc == JRN_OK)
		rc = story_read(story, reader, count);
	jrn_reader_close(reader);
	if (fd >= 0)
		close(fd);
	return rc;
}

size_t
story_resume(const struct story *story, const struct jrn_writer *writer)
{
	const struct jrn_header *header = jrn_writer_header(writer);
	const uint64_t tables = digest_catalog(jrn_writer_catalog(writer));

	for (size_t i = 0; i < story->count; i++) {
		const struct step *step = &story->steps[i];
		const struct jrn_txn *txn = step->entry.txn;

		if (!step->rests ||
		    jrn_pos_compare(&txn->pos, &header->start.pos) != 0)
			continue;
		assert_int_equal(header->start.seq, step->checkpoint.seq);
		assert_int_equal(header->resume_len, txn->resume_len);
		assert_memory_equal(
		    header->resume, txn->resume, txn->resume_len);
		assert_int_equal(tables, step->tables_digest);
		return i + 1;
	}
	assert_string_equal(
	    header->start.pos.text, story->header.start.pos.text);
	assert_int_equal(header->resume_len, story->header.resume_len);
	assert_int_equal(tables, digest_catalog(&story->tables));
	return 0;
}

bool
story_rests_before(const struct story *story, size_t step)
{
	return step == 0 || story->steps[step - 1].rests;
}

static int
remove_one(
    const char *path, const struct stat *status, int type, struct FTW *at)
{
	(void)status;
	(void)type;
	(void)at;
	return remove(path);
}

void
remove_tree(const char *path)
{
	(void)nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static char scratch[4096];
static int home = -1;

int
scratch_enter(void **state)
{
	const char *tmp = getenv("TMPDIR");

	(void)state;
	(void)snprintf(
	    scratch, sizeof scratch, "%s/jrn-unit-XXXXXX", tmp ? tmp : "/tmp");
	home = open(".", O_RDONLY);
	return mkdtemp(scratch) != NULL ? chdir(scratch) : -1;
}

int
scratch_leave(void **state)
{
	const int rc = fchdir(home);

	(void)state;
	close(home);
	remove_tree(scratch);
	return rc;
}

struct jrn_buf
slurp(const char *path)
{
	struct jrn_buf bytes = {0};

	assert_ok(jrn_file_read(path, &bytes, &error));
	return bytes;
}

/* Without O_TRUNC, after which some file systems flush the file on close. */
void
spill(const char *path, const void *bytes, size_t len)
{
	const int fd = open(path, O_WRONLY | O_CREAT, 0600);

	assert_int_equal(write(fd, len > 0 ? bytes : "", len), len);
	assert_int_equal(ftruncate(fd, (off_t)len), 0);
	close(fd);
}

const char *
receiver_path(const char *folder, uint32_t number)
{
	static char paths[2][64];
	static int turn;

	turn = !turn;
	(void)snprintf(
	    paths[turn], sizeof paths[turn], "%s/%06u.JRN", folder, number);
	return paths[turn];
}

uint32_t
concatenate(const char *folder, const char *path)
{
	struct jrn_buf bytes = {0};
	uint32_t count = 0;

	while (jrn_file_read(
		   receiver_path(folder, count + 1), &bytes, &error) == JRN_OK)
		count++;
	spill(path, bytes.data, bytes.len);
	jrn_buf_release(&bytes);
	return count;
}
