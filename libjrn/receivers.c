/* Describes receivers.  A sealed one ends where its successor starts, so only
 * the frame with its first commit is inflated. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "folder.h"
#include "reader.h"

static int
find_first_time(struct jrn_reader *r, int64_t *time, struct jrn_error *err)
{
	struct jrn_entry entry;
	int rc;

	while ((rc = jrn_reader_next(r, &entry, err)) == JRN_OK)
		if (entry.type == JRN_SC) {
			*time = entry.txn->time;
			break;
		}
	return rc < 0 ? rc : JRN_OK;
}

static int
find_end(struct jrn_reader *r, struct jrn_receiver_info *info,
    const struct jrn_receiver_info *next, struct jrn_error *err)
{
	static const struct jrn_point end = {.kind = JRN_AT_END};
	struct jrn_place place;
	int rc;

	if (info->sealed && next != NULL && next->number == info->number + 1 &&
	    next->start.journal_id == info->start.journal_id) {
		info->end = next->start;
		return JRN_OK;
	}
	if ((rc = jrn_reader_seek(r, &end, JRN_SEEK_ENTRY, &place, err)) == 0)
		info->end = place.checkpoint;
	return rc;
}

static int
describe_open(struct jrn_reader *r, struct jrn_receiver_info *info,
    const struct jrn_receiver_info *next, struct jrn_error *err)
{
	struct jrn_source *source = &r->source;
	int rc;

	if (jrn_reader_is_pipe(r)) {
		jrn_fail(err, JRN_EUSAGE,
		    "\"%s\" is a stream, which has no receivers", r->path.data);
		return jrn_hint(err, "jrn-dump --stats tells what it holds.");
	}
	if ((rc = jrn_source_survey(source, err)) < 0)
		return rc;
	if (source->flipped)
		return jrn_source_fail_tail(source, err);
	r->fixed_limit = true;
	*info = (struct jrn_receiver_info){.number = source->number,
	    .size = source->size,
	    .sealed = source->sealed,
	    .tail_bytes = source->size - source->limit,
	    .start = r->head.header.start};
	(void)snprintf(
	    info->name, sizeof info->name, JRN_RECEIVER_NAME, info->number);
	if ((rc = find_first_time(r, &info->first_time, err)) < 0)
		return rc;
	return find_end(r, info, next, err);
}

/* JRN_END if the file is gone. */
static int
describe(const char *path, struct jrn_receiver_info *info,
    const struct jrn_receiver_info *next, struct jrn_error *err)
{
	struct jrn_reader *reader;
	int rc = jrn_reader_attach(&reader, path, err);

	if (rc == JRN_OK)
		rc = describe_open(reader, info, next, err);
	jrn_reader_close(reader);
	return rc;
}

/* A pruner goes by these names, so a misplaced file must not be listed. */
static int
check_place(const struct jrn_receiver_info *info, uint32_t number,
    const struct jrn_receiver_info *next, const char *path,
    struct jrn_error *err)
{
	if (info->number != number)
		return jrn_fail_misplaced(path, info->number, err);
	if (next != NULL && next->start.journal_id != info->start.journal_id)
		return jrn_fail_foreign(path, next->number, err);
	return JRN_OK;
}

/* Fills the list from its end, and leaves *count of them at its start. */
static int
describe_all(const char *folder, const struct jrn_listing *listing,
    struct jrn_receiver_info *list, size_t *count, struct jrn_error *err)
{
	const struct jrn_receiver_info *next = NULL;
	struct jrn_buf path = {0};
	size_t first = listing->count;
	int rc = JRN_OK;

	for (size_t i = listing->count; i > 0 && rc >= 0; i--) {
		const uint32_t number = listing->numbers[i - 1];
		struct jrn_receiver_info *info = &list[first - 1];

		if ((rc = jrn_folder_path(folder, number, &path, err)) == 0 &&
		    (rc = describe(path.data, info, next, err)) == JRN_OK &&
		    (rc = check_place(info, number, next, path.data, err)) == 0)
			next = &list[--first];
	}
	jrn_buf_release(&path);
	*count = listing->count - first;
	memmove(list, list + first, *count * sizeof *list);
	return rc < 0 || *count == 0 ? rc : JRN_OK;
}

int
jrn_receivers_list(const char *path, struct jrn_receiver_info **list,
    size_t *count, struct jrn_error *err)
{
	struct jrn_listing listing = {0};
	struct stat status;
	const bool is_file =
	    stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
	int rc = is_file ? JRN_OK : jrn_folder_list(path, &listing, err);

	*list = NULL;
	*count = is_file ? 1 : listing.count;
	if (rc == JRN_OK && (*list = calloc(*count, sizeof **list)) == NULL)
		rc = jrn_fail_memory(err);
	else if (rc == JRN_OK)
		rc = is_file ? describe(path, *list, NULL, err)
			     : describe_all(path, &listing, *list, count, err);
	jrn_buf_release(&listing.memory);
	if (rc == JRN_OK)
		return JRN_OK;
	free(*list);
	*list = NULL;
	*count = 0;
	return rc < 0 ? rc : jrn_folder_fail_empty(path, err);
}
