/* What a reader does where frames run out: stop, go on in the next receiver, or
 * name what is missing.
 *
 * A writer seals a receiver before it makes the next, and only a sealed one is
 * pruned.  So the folder is looked at first and the file second: whatever the
 * folder showed, the file then shows its cause. */
#include <errno.h>
#include <sys/stat.h>

#include "folder.h"
#include "reader.h"

static int
check_sequel(const struct jrn_reader *r, const struct jrn_source *source,
    const struct jrn_head *head, struct jrn_error *err)
{
	const struct jrn_checkpoint *at = &r->decoder.state.checkpoint;
	const struct jrn_checkpoint *start = &head->state.checkpoint;

	if (start->journal_id != at->journal_id)
		jrn_fail(err, JRN_EDAMAGED,
		    "\"%s\" goes on after sequence %" PRIu64
		    " with another journal: its id is %016" PRIx64
		    ", not %016" PRIx64,
		    source->name.data, at->seq, start->journal_id,
		    at->journal_id);
	else if (start->seq > at->seq)
		jrn_fail(err, JRN_EGAP,
		    "\"%s\" has a gap: sequences %" PRIu64 " to %" PRIu64
		    " are missing",
		    source->name.data, at->seq + 1, start->seq);
	else if (start->seq < at->seq || start->hash != at->hash)
		jrn_fail(err, JRN_EDAMAGED,
		    "\"%s\" does not follow from sequence %" PRIu64
		    ": a receiver is out of order, or from another copy of the "
		    "journal",
		    source->name.data, at->seq);
	else
		return JRN_OK;
	return jrn_hint(err,
	    "Give every receiver of one journal, in order: jrn-seek FILE shows "
	    "what one holds. See jrn-recovery(7).");
}

static int
fail_trailing(const struct jrn_reader *r, struct jrn_error *err)
{
	jrn_source_fail_damaged(
	    &r->source, r->next_frame, "bytes follow its end marker", err);
	if (r->is_folder || r->source.input.is_pipe)
		return err->code;
	return jrn_hint(err,
	    "Receivers that were joined in one file are read from standard "
	    "input.");
}

static int
go_on_in_pipe(struct jrn_reader *r, int64_t deadline, struct jrn_error *err)
{
	struct jrn_source *source = &r->source;
	const uint64_t journal_id = source->journal_id;
	const uint64_t base = source->base;
	const uint32_t number = source->number;
	struct jrn_head head = {0};
	int rc =
	    jrn_source_head(source, base + r->next_frame, deadline, &head, err);

	if (rc == JRN_OK && head.header.kind == JRN_LOAD)
		rc = jrn_source_fail_damaged(
		    source, 0, "a load follows other changes", err);
	if (rc == JRN_OK)
		rc = check_sequel(r, source, &head, err);
	if (rc == JRN_OK) {
		jrn_reader_move(r, &head.state, source->body);
	} else {
		source->journal_id = journal_id;
		source->base = base;
		source->number = number;
	}
	jrn_buf_release(&head.bytes);
	return rc;
}

/* Waits for the pipe to close even after an end marker, so that no bytes are
 * ignored. */
static int
reach_in_pipe(struct jrn_reader *r, int64_t deadline, struct jrn_error *err)
{
	struct cursor view;
	int rc;

	if (r->stage == JRN_IN_FRAMES)
		return JRN_OK;
	rc =
	    jrn_source_view(&r->source, r->next_frame, 1, deadline, &view, err);
	if (rc != JRN_OK)
		return rc;
	if (view.left == 0) {
		r->stage = JRN_ENDED;
		return JRN_END;
	}
	if (view.next[0] == JRN_MAGIC_START && r->decoder.kind != JRN_LOAD)
		return go_on_in_pipe(r, deadline, err);
	return r->stage == JRN_AT_SEAL ? fail_trailing(r, err) : JRN_OK;
}

/* JRN_END if the receiver is missing.  With is_sequel, goes to its start. */
static int
switch_to(struct jrn_reader *r, uint32_t number, bool is_sequel,
    struct jrn_error *err)
{
	struct jrn_source source;
	struct jrn_head head = {0};
	int rc = jrn_reader_peek(r, number, &source, &head, err);

	if (rc == JRN_OK && is_sequel &&
	    (rc = check_sequel(r, &source, &head, err)) == JRN_OK)
		jrn_reader_move(r, &head.state, source.body);
	if (rc == JRN_OK)
		jrn_reader_swap(r, &source);
	jrn_source_release(&source);
	jrn_buf_release(&head.bytes);
	return rc;
}

static int
leave_sealed(struct jrn_reader *r, struct jrn_error *err)
{
	const uint32_t next = r->source.number + 1;
	struct jrn_listing listing = {0};
	int rc;

	if (r->source.size > r->next_frame)
		return fail_trailing(r, err);
	if (!r->is_folder) {
		r->stage = JRN_ENDED;
		return JRN_END;
	}
	if ((rc = switch_to(r, next, true, err)) != JRN_END)
		return rc;
	rc = jrn_folder_list(r->path.data, &listing, err);
	if (rc == JRN_OK && listing.numbers[listing.count - 1] < next)
		rc = JRN_END;
	else if (rc >= 0 && (rc = switch_to(r, next, true, err)) == JRN_END)
		rc = jrn_reader_fail_missing(r, next, err);
	jrn_buf_release(&listing.memory);
	return rc;
}

static int
has_successor(struct jrn_reader *r, bool *found, struct jrn_error *err)
{
	const uint32_t number = r->source.number;
	struct stat status;
	int rc;

	*found = r->newest > number;
	if (*found || !r->is_folder)
		return JRN_OK;
	rc = jrn_folder_path(r->path.data, number + 1, &r->scratch, err);
	*found = rc == JRN_OK && stat(r->scratch.data, &status) == 0;
	return rc;
}

/* rsync brings a longer copy by renaming it over the one that is open.  JRN_END
 * if the name is gone. */
static int
follow_name(struct jrn_reader *r, struct jrn_error *err)
{
	struct stat named;
	struct stat held;

	if (stat(r->source.name.data, &named) < 0)
		return errno == ENOENT ? JRN_END : JRN_OK;
	if (fstat(r->source.input.fd, &held) < 0)
		return jrn_io_fail(err, "examine", r->source.name.data);
	if (named.st_ino == held.st_ino && named.st_dev == held.st_dev)
		return JRN_OK;
	return switch_to(r, r->source.number, false, err);
}

static int
look_for_more(struct jrn_reader *r, struct jrn_error *err)
{
	struct jrn_source *source = &r->source;
	bool outlived;
	bool removed;
	int rc;

	if ((rc = has_successor(r, &outlived, err)) < 0 ||
	    (rc = follow_name(r, err)) < 0)
		return rc;
	removed = rc == JRN_END && r->is_folder;
	if ((rc = jrn_source_survey(source, err)) < 0 ||
	    r->next_frame < source->limit)
		return rc;
	if (source->flipped || (outlived && source->invalid_at != 0))
		return jrn_source_fail_tail(source, err);
	if (outlived || source->limit == 0)
		return jrn_source_fail_short(source, source->size, err);
	return removed ? jrn_reader_fail_missing(r, source->number, err)
		       : JRN_END;
}

int
jrn_reader_reach_frame(
    struct jrn_reader *reader, int64_t deadline, struct jrn_error *err)
{
	int rc;

	if (reader->stage == JRN_ENDED)
		return JRN_END;
	if (reader->source.input.is_pipe)
		return reach_in_pipe(reader, deadline, err);
	if (reader->stage == JRN_AT_SEAL &&
	    (rc = leave_sealed(reader, err)) != JRN_OK)
		return rc;
	if (reader->next_frame < reader->source.limit)
		return JRN_OK;
	return reader->fixed_limit ? JRN_END : look_for_more(reader, err);
}
