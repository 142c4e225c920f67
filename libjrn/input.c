/* Buffered reading of files, and of pipes that can be wound back.
 *
 * A pipe's bytes move to the spool only up to the start of a view, and a replay
 * makes the same views, so no view lies half in the spool and half in memory.
 */
#include <errno.h>
#include <stdlib.h>

#include "input.h"
#include "io.h"

enum {
	LEAST_READ_AHEAD = 512,
	MOST_READ_AHEAD = 64 << 10,
	PIPE_READ_SIZE = 128 << 10,
	MOST_HELD = 4 << 20
};

void
jrn_input_init(struct jrn_input *input, int fd)
{
	*input = (struct jrn_input){
	    .fd = fd, .spool = -1, .read_ahead = LEAST_READ_AHEAD};
}

void
jrn_input_forget(struct jrn_input *input)
{
	jrn_buf_reset(&input->window);
	input->read_ahead = LEAST_READ_AHEAD;
}

void
jrn_input_release(struct jrn_input *input)
{
	if (!input->borrowed)
		jrn_io_close(input->fd);
	jrn_io_close(input->spool);
	jrn_buf_release(&input->window);
	jrn_buf_release(&input->held);
	jrn_input_init(input, -1);
}

static struct cursor
view_of(const struct jrn_buf *buf, uint64_t skip, size_t len)
{
	const size_t start = skip < buf->len ? (size_t)skip : buf->len;

	return cursor_over(jrn_buf_text(buf) + start,
	    len < buf->len - start ? len : buf->len - start);
}

/* Reads further ahead while views follow closely, and little while they leap
 * from one large frame's header to the next.  `origin` is fd's first byte. */
static int
fill_window(struct jrn_input *in, int fd, uint64_t origin, uint64_t offset,
    size_t len, const char *name, struct jrn_error *err)
{
	const uint64_t end = in->window_at + in->window.len;
	char *room;
	ssize_t n;

	if (offset >= in->window_at && offset + len <= end)
		return JRN_OK;
	if (offset < in->window_at || offset > end + LEAST_READ_AHEAD)
		in->read_ahead = LEAST_READ_AHEAD;
	else if (in->read_ahead < MOST_READ_AHEAD && in->window.len > 0)
		in->read_ahead *= 2;
	len = len < in->read_ahead ? in->read_ahead : len + LEAST_READ_AHEAD;
	jrn_buf_reset(&in->window);
	if ((room = jrn_buf_reserve(&in->window, len)) == NULL)
		return jrn_fail_memory(err);
	if ((n = jrn_io_read_at(fd, room, len, offset - origin)) < 0)
		return jrn_io_fail(err, "read", name);
	in->window_at = offset;
	jrn_buf_set_len(&in->window, (size_t)n);
	return JRN_OK;
}

static const char *
spool_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

static int
fail_spool(struct jrn_error *err)
{
	jrn_io_fail(err, "keep a large transaction in", spool_folder());
	return jrn_hint(
	    err, "Set TMPDIR to a folder that is writable and has room.");
}

static int
open_spool(struct jrn_input *in, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc;

	jrn_buf_printf(&path, "%s/jrn-spool-XXXXXX", spool_folder());
	if ((rc = jrn_buf_check(&path, err)) == JRN_OK &&
	    ((in->spool = jrn_io_open_unique(path.data)) < 0 ||
		jrn_io_unlink(path.data) < 0))
		rc = fail_spool(err);
	jrn_buf_release(&path);
	return rc;
}

static void
drop_held(struct jrn_input *in, size_t len)
{
	memmove(in->held.data, in->held.data + len, in->held.len - len);
	jrn_buf_set_len(&in->held, in->held.len - len);
	in->held_at += len;
}

/* Frees the memory of bytes before `offset`, spooling those that are kept. */
static int
make_room(struct jrn_input *in, uint64_t offset, struct jrn_error *err)
{
	size_t older;
	int rc;

	if (in->keep >= in->held_at) {
		if (in->spooled > 0 && jrn_io_truncate(in->spool, 0) < 0)
			return fail_spool(err);
		in->spooled = 0;
		if (in->keep - in->held_at > in->held.len / 2)
			drop_held(in, (size_t)(in->keep - in->held_at));
	}
	if ((older = (size_t)(offset - in->held_at)) <= MOST_HELD)
		return JRN_OK;
	if (in->spool < 0 && (rc = open_spool(in, err)) < 0)
		return rc;
	if (jrn_io_write_at(in->spool, in->held.data, older, in->spooled) < 0)
		return fail_spool(err);
	in->spooled += older;
	drop_held(in, older);
	return JRN_OK;
}

/* Memory grows with the bytes that come, not with the length asked for. */
static int
fill_held(struct jrn_input *in, uint64_t offset, size_t len, int64_t deadline,
    const char *name, struct jrn_error *err)
{
	while (!in->at_eof && in->held_at + in->held.len < offset + len) {
		const int rc = make_room(in, offset, err);
		char *room;
		ssize_t n;

		if (rc < 0)
			return rc;
		in->held.failed = false;
		if ((room = jrn_buf_reserve(&in->held, PIPE_READ_SIZE)) == NULL)
			return jrn_fail_memory(err);
		n = jrn_io_read(
		    in->fd, room, PIPE_READ_SIZE, jrn_io_timeout(deadline));
		if (n < 0 && errno == ETIMEDOUT && deadline != JRN_NO_DEADLINE)
			return JRN_END;
		if (n < 0 && errno == EINTR)
			return jrn_fail(err, JRN_EINTR,
			    "interrupted while waiting for \"%s\"", name);
		if (n < 0)
			return jrn_io_fail(err, "read", name);
		in->at_eof = n == 0;
		jrn_buf_set_len(&in->held, in->held.len + (size_t)n);
	}
	return JRN_OK;
}

int
jrn_input_view(struct jrn_input *input, const char *name, uint64_t offset,
    size_t len, int64_t deadline, struct cursor *view, struct jrn_error *err)
{
	int rc;

	if (input->is_pipe && offset >= input->held_at) {
		rc = fill_held(input, offset, len, deadline, name, err);
		*view = view_of(&input->held, offset - input->held_at, len);
		return rc;
	}
	rc = fill_window(input, input->is_pipe ? input->spool : input->fd,
	    input->held_at - input->spooled, offset, len, name, err);
	*view = view_of(&input->window, offset - input->window_at, len);
	return rc;
}
