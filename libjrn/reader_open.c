/* Opens readers, and the receivers that they move to. */
#include <stdlib.h>
#include <sys/stat.h>

#include "folder.h"
#include "reader.h"

static struct jrn_reader *
new_reader(const char *path)
{
	struct jrn_reader *r = calloc(1, sizeof *r);

	if (r == NULL)
		return NULL;
	r->watch = -1;
	jrn_input_init(&r->source.input, -1);
	jrn_buf_puts(&r->path, path);
	if (!r->path.failed)
		return r;
	jrn_reader_close(r);
	return NULL;
}

void
jrn_reader_close(struct jrn_reader *reader)
{
	if (reader == NULL)
		return;
	jrn_io_close(reader->watch);
	jrn_source_release(&reader->source);
	jrn_decoder_release(&reader->decoder);
	jrn_buf_release(&reader->path);
	jrn_buf_release(&reader->head.bytes);
	jrn_buf_release(&reader->raw);
	jrn_buf_release(&reader->scratch);
	free(reader);
}

static int
check_identity(const struct jrn_reader *r, uint32_t number,
    const struct jrn_source *source, struct jrn_error *err)
{
	const uint64_t id = r->head.header.start.journal_id;

	if (id != 0 && source->journal_id != id)
		return jrn_fail_foreign(source->name.data, r->head.number, err);
	if (source->number != number)
		return jrn_fail_misplaced(
		    source->name.data, source->number, err);
	return JRN_OK;
}

int
jrn_reader_peek(struct jrn_reader *reader, uint32_t number,
    struct jrn_source *source, struct jrn_head *head, struct jrn_error *err)
{
	struct jrn_buf *path = &reader->path;
	int rc;

	*source = (struct jrn_source){0};
	jrn_input_init(&source->input, -1);
	if (reader->is_folder) {
		path = &reader->scratch;
		rc = jrn_folder_path(reader->path.data, number, path, err);
		if (rc < 0)
			return rc;
	}
	if ((rc = jrn_source_open(source, path->data, err)) != JRN_OK ||
	    (rc = jrn_source_head(source, 0, JRN_NO_WAIT, head, err)) < 0)
		return rc;
	return check_identity(reader, number, source, err);
}

void
jrn_reader_swap(struct jrn_reader *reader, struct jrn_source *source)
{
	const struct jrn_source old = reader->source;

	reader->source = *source;
	*source = old;
}

int
jrn_reader_fail_missing(
    const struct jrn_reader *reader, uint32_t number, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "journal \"%s\" has a gap: receiver " JRN_RECEIVER_NAME
	    " is missing, and reading stands at sequence %" PRIu64,
	    reader->path.data, number, reader->decoder.state.tally.seq + 1);
	return jrn_hint(err,
	    "Restore the file from a copy. Without one, load the target again "
	    "with jrn-load; see jrn-recovery(7).");
}

static int
read_tables(struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_frame frame;
	struct cursor c;
	int rc = jrn_source_frame(
	    &r->source, r->next_frame, JRN_NO_DEADLINE, &frame, err);

	if (rc < 0)
		return rc;
	if (frame.kind != JRN_FRAME_TABLES)
		return jrn_source_fail_damaged(&r->source, frame.offset,
		    "the header lacks some of its tables", err);
	rc = jrn_source_payload(
	    &r->source, &frame, JRN_NO_DEADLINE, &r->scratch, err);
	c = cursor_over(r->scratch.data, r->scratch.len);
	while (rc == JRN_OK && c.left > 0)
		if ((rc = jrn_decode_table(&r->decoder, &c, err)) ==
		    JRN_EDAMAGED)
			jrn_source_fail_damaged(
			    &r->source, frame.offset, err->message, err);
	jrn_history_forget(&r->decoder.tables, r->decoder.tables.count);
	r->next_frame = frame_end(&frame);
	r->source.input.keep = r->source.base + r->next_frame;
	return rc;
}

int
jrn_reader_enter(struct jrn_reader *reader, const struct jrn_head *head,
    struct jrn_error *err)
{
	struct jrn_history *tables = &reader->decoder.tables;
	int rc = JRN_OK;

	jrn_reader_unmark(reader);
	jrn_history_release(tables);
	jrn_reader_move(reader, &head->state, reader->source.body);
	while (rc == JRN_OK && tables->catalog.count < head->table_count)
		rc = read_tables(reader, err);
	return rc;
}

/* The oldest receiver can be pruned between the listing and the opening. */
static int
attach_folder(struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_listing listing = {0};
	int rc = jrn_folder_list(r->path.data, &listing, err);

	r->is_folder = true;
	for (size_t i = 0; i < listing.count && (i == 0 || rc == JRN_END);
	     i++) {
		jrn_source_release(&r->source);
		r->newest = listing.numbers[listing.count - 1];
		rc = jrn_reader_peek(
		    r, listing.numbers[i], &r->source, &r->head, err);
	}
	jrn_buf_release(&listing.memory);
	return rc;
}

static int
attach_pipe(struct jrn_reader *r, struct jrn_error *err)
{
	r->source.input.is_pipe = true;
	jrn_input_forget(&r->source.input);
	return jrn_source_head(&r->source, 0, JRN_NO_DEADLINE, &r->head, err);
}

/* A stream that was saved in a file has no markers, and is read as a pipe. */
static int
attach_path(struct jrn_reader *r, struct jrn_error *err)
{
	struct stat status;
	int rc = jrn_source_open(&r->source, r->path.data, err);

	if (rc != JRN_OK)
		return rc;
	if (fstat(r->source.input.fd, &status) < 0)
		return jrn_io_fail(err, "examine", r->path.data);
	if (S_ISDIR(status.st_mode))
		return attach_folder(r, err);
	if (!S_ISREG(status.st_mode))
		return attach_pipe(r, err);
	rc = jrn_source_head(&r->source, 0, JRN_NO_WAIT, &r->head, err);
	if (rc == JRN_OK && r->head.header.kind != JRN_RECEIVER)
		return attach_pipe(r, err);
	return rc;
}

/* Takes the result of an attempt to open, and closes the reader if it failed.
 */
static int
conclude(struct jrn_reader **reader, int rc)
{
	if (rc != JRN_OK) {
		jrn_reader_close(*reader);
		*reader = NULL;
	}
	return rc;
}

static void
stand_at_head(struct jrn_reader *r)
{
	r->decoder.kind = r->head.header.kind;
	r->oldest_seq = r->head.state.tally.seq;
	jrn_reader_move(r, &r->head.state, r->source.body);
}

int
jrn_reader_attach(
    struct jrn_reader **reader, const char *path, struct jrn_error *err)
{
	int rc;

	if ((*reader = new_reader(path)) == NULL)
		return jrn_fail_memory(err);
	if ((rc = attach_path(*reader, err)) == JRN_OK)
		stand_at_head(*reader);
	return conclude(reader, rc);
}

int
jrn_reader_open(
    struct jrn_reader **reader, const char *path, struct jrn_error *err)
{
	const int rc = jrn_reader_attach(reader, path, err);

	if (rc != JRN_OK)
		return rc < 0 ? rc : jrn_folder_fail_empty(path, err);
	return conclude(
	    reader, jrn_reader_enter(*reader, &(*reader)->head, err));
}

int
jrn_reader_open_stream(
    struct jrn_reader **reader, int fd, const char *name, struct jrn_error *err)
{
	struct jrn_reader *r = *reader = new_reader(name);
	int rc;

	if (r == NULL)
		return jrn_fail_memory(err);
	if ((rc = jrn_source_borrow(&r->source, fd, name, err)) < 0 ||
	    (rc = attach_pipe(r, err)) < 0)
		return conclude(reader, rc);
	stand_at_head(r);
	return conclude(reader, jrn_reader_enter(r, &r->head, err));
}
