/* Opens and closes writers.  The lock is an flock(2) on the folder itself, so
 * it leaves no file behind and dies with its process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>

#include "folder.h"
#include "io.h"
#include "writer.h"

/* A writer that was just killed may hold the lock for a moment longer. */
enum { LOCK_TRIES = 50, LOCK_PAUSE_MS = 20, BEST_COMPRESSION = 9 };

static const struct jrn_writer_options default_options = {
    .receiver_size = 64 << 20, .compress = 1, .blob_part = 1 << 20};

static uint64_t
size_or(uint64_t size, uint64_t fallback, uint64_t most)
{
	if (size == 0)
		size = fallback;
	return size < most ? size : most;
}

static int
new_writer(struct jrn_writer **writer, const struct jrn_writer_options *options,
    struct jrn_error *err)
{
	struct jrn_writer *w;

	*writer = NULL;
	if (options == NULL)
		options = &default_options;
	if (options->compress < 0 || options->compress > BEST_COMPRESSION) {
		jrn_fail(err, JRN_EUSAGE, "there is no compression level %d",
		    options->compress);
		jrn_hint(err, "Give a level from 0 to 9.");
		return JRN_EUSAGE;
	}
	if ((*writer = w = calloc(1, sizeof *w)) == NULL) {
		jrn_fail_memory(err);
		return JRN_ENOMEM;
	}
	w->lock = w->output.fd = w->tee.fd = -1;
	w->output.packer.level = w->tee.packer.level = options->compress;
	w->receiver_size = size_or(
	    options->receiver_size, default_options.receiver_size, UINT64_MAX);
	w->frame_target =
	    (size_t)size_or(w->receiver_size, 0, JRN_FRAME_TARGET);
	w->encoder.part_size = (size_t)size_or(
	    options->blob_part, default_options.blob_part, JRN_MAX_PART);
	jrn_buf_puts(&w->output.name, "output stream");
	jrn_buf_puts(&w->tee.name, "output stream");
	if (w->output.name.failed || w->tee.name.failed)
		return jrn_fail_memory(err);
	return JRN_OK;
}

void
jrn_writer_close(struct jrn_writer *writer)
{
	if (writer == NULL)
		return;
	if (writer->output.is_file)
		jrn_io_close(writer->output.fd);
	jrn_io_close(writer->lock);
	jrn_output_release(&writer->output);
	jrn_output_release(&writer->tee);
	jrn_encoder_release(&writer->encoder);
	jrn_buf_release(&writer->head.bytes);
	jrn_buf_release(&writer->resume);
	jrn_buf_release(&writer->folder);
	free(writer);
}

/* Copies by encoding and decoding, so that the writer's header is exactly what
 * a reader will see. */
int
jrn_writer_adopt(struct jrn_writer *writer, const struct jrn_header *header,
    const struct jrn_state *state, struct jrn_error *err)
{
	struct jrn_head *head = &writer->head;
	const char *fault = jrn_pos_fault(&state->checkpoint.pos);
	const uint32_t number = head->number;
	struct jrn_head given = {.header = *header,
	    .number = header->kind == JRN_RECEIVER,
	    .state = *state};

	jrn_head_put(&head->bytes, &given);
	if (head->bytes.failed)
		return jrn_fail_memory(err);
	if (fault != NULL ||
	    (fault = jrn_head_take(head, state->checkpoint.journal_id)) != NULL)
		return jrn_fail(
		    err, JRN_EUSAGE, "cannot write a header: %s", fault);
	head->number = number;
	writer->encoder.kind = header->kind;
	writer->encoder.state = writer->frame_start = head->state;
	return jrn_writer_set_resume(
	    writer, head->header.resume, head->header.resume_len, err);
}

static int
begin(struct jrn_writer *w, const struct jrn_header *header,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	struct jrn_state state;
	int rc;

	jrn_state_start(&state, &header->start);
	rc = jrn_writer_adopt(w, header, &state, err);
	for (size_t i = 0; rc == JRN_OK && tables && i < tables->count; i++)
		rc = jrn_catalog_put(
		    &w->encoder.tables.catalog, tables->tables[i], err);
	return rc;
}

static int
take_lock(struct jrn_writer *w, struct jrn_error *err)
{
	const char *folder = w->folder.data;

	if ((w->lock = jrn_io_open(folder, O_RDONLY | O_DIRECTORY)) < 0)
		return errno == ENOENT
		    ? jrn_folder_fail_empty(folder, err)
		    : jrn_io_fail(err, "open journal folder", folder);
	for (int i = 0; i < LOCK_TRIES; i++) {
		if (flock(w->lock, LOCK_EX | LOCK_NB) == 0)
			return JRN_OK;
		if (errno != EWOULDBLOCK && errno != EINTR)
			return jrn_io_fail(err, "lock", folder);
		(void)poll(NULL, 0, LOCK_PAUSE_MS);
	}
	jrn_fail(err, JRN_EAGAIN,
	    "journal \"%s\" is locked: another process is writing it", folder);
	return jrn_hint(err, "Wait for that process to end, or stop it.");
}

static int
create(struct jrn_writer *w, const struct jrn_header *header,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	struct jrn_header own = *header;
	int rc;

	own.kind = JRN_RECEIVER;
	if ((rc = begin(w, &own, tables, err)) < 0)
		return rc;
	return jrn_writer_start_receiver(w, err);
}

static int
open_folder(struct jrn_writer *w, const struct jrn_header *header,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	const char *folder = w->folder.data;
	struct jrn_listing listing = {0};
	int rc;

	if (header != NULL && header->start.journal_id == 0)
		return jrn_fail(err, JRN_EUSAGE,
		    "cannot create journal \"%s\": its id is 0", folder);
	if ((header != NULL && (rc = jrn_folder_make(folder, err)) < 0) ||
	    (rc = take_lock(w, err)) < 0)
		return rc;
	rc = jrn_folder_list(folder, &listing, err);
	if (rc == JRN_END) {
		rc = header != NULL ? create(w, header, tables, err)
				    : jrn_folder_fail_empty(folder, err);
	} else if (rc == JRN_OK && header == NULL) {
		rc = jrn_writer_repair(
		    w, listing.numbers[listing.count - 1], err);
	} else if (rc == JRN_OK) {
		jrn_fail(err, JRN_EUSAGE,
		    "cannot create journal \"%s\": one is there already",
		    folder);
		rc = jrn_hint(
		    err, "Name another folder, or move that one away.");
	}
	jrn_buf_release(&listing.memory);
	return rc;
}

static int
conclude(struct jrn_writer **writer, int rc)
{
	if (rc < 0) {
		jrn_writer_close(*writer);
		*writer = NULL;
	}
	return rc;
}

int
jrn_writer_open(struct jrn_writer **writer, const char *folder,
    const struct jrn_header *header, const struct jrn_catalog *tables,
    const struct jrn_writer_options *options, struct jrn_error *err)
{
	int rc = new_writer(writer, options, err);

	if (rc < 0)
		return conclude(writer, rc);
	(*writer)->output.is_file = true;
	jrn_buf_puts(&(*writer)->folder, folder);
	if ((rc = jrn_buf_check(&(*writer)->folder, err)) == JRN_OK)
		rc = open_folder(*writer, header, tables, err);
	return conclude(writer, rc);
}

int
jrn_writer_open_stream(struct jrn_writer **writer, int fd,
    const struct jrn_header *header, const struct jrn_catalog *tables,
    const struct jrn_writer_options *options, struct jrn_error *err)
{
	struct jrn_header own = *header;
	int rc = new_writer(writer, options, err);

	/* So that a receiver's header can start a stream as it is. */
	if (own.kind == JRN_RECEIVER)
		own.kind = JRN_CHANGES;
	if (rc < 0 || (rc = begin(*writer, &own, tables, err)) < 0)
		return conclude(writer, rc);
	(*writer)->output.fd = fd;
	(*writer)->frame_target = JRN_FRAME_TARGET;
	return conclude(writer,
	    jrn_writer_put_head(*writer, &(*writer)->output, own.kind, err));
}
