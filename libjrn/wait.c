/* Sleeps until a reader has something to say.
 *
 * The watch is set before the journal is looked at, so no write is missed.  It
 * is only a hint: a network file system sends no events, and a host can run out
 * of watches, so the journal is looked at now and then in any case. */
#include <poll.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/inotify.h>
#endif

#include "reader.h"

enum { WATCHED_NAP_MS = 1000, UNWATCHED_NAP_MS = 50 };

static void
start_watching(struct jrn_reader *r)
{
#ifdef __linux__
	r->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (r->watch >= 0 &&
	    inotify_add_watch(r->watch, r->path.data,
		IN_MODIFY | IN_CREATE | IN_MOVED_TO | IN_DELETE | IN_ATTRIB) <
		0) {
		jrn_io_close(r->watch);
		r->watch = -1;
	}
#else
	(void)r;
#endif
}

/* False if the deadline passed or a signal came. */
static bool
nap(const struct jrn_reader *r, int64_t deadline)
{
	const int longest = r->watch >= 0 ? WATCHED_NAP_MS : UNWATCHED_NAP_MS;
	const int left = jrn_io_timeout(deadline);
	struct pollfd watch = {.fd = r->watch, .events = POLLIN};
	char events[4096];
	int ready;

	if (left == 0)
		return false;
	ready = poll(&watch, 1, left > 0 && left < longest ? left : longest);
	/* Events that are left over cost one more look, and no more. */
	if (ready > 0 && read(r->watch, events, sizeof events) < 0)
		return false;
	return ready >= 0;
}

/* An error in the journal is something for jrn_reader_next() to say: it meets
 * the same one again. */
int
jrn_reader_wait(
    struct jrn_reader *reader, int timeout_ms, struct jrn_error *err)
{
	const bool is_pipe = jrn_reader_is_pipe(reader);
	int64_t deadline = timeout_ms < 0 ? JRN_NO_DEADLINE : JRN_NO_WAIT;
	int rc;

	if (timeout_ms > 0)
		deadline = jrn_io_clock() + timeout_ms;
	if (timeout_ms != 0 && !is_pipe && reader->watch < 0)
		start_watching(reader);
	do {
		rc = jrn_reader_prepare(reader, deadline, err);
		if (rc == JRN_EINTR)
			return JRN_END;
		if (rc == JRN_EIO || rc == JRN_ENOMEM)
			return rc;
		if (rc != JRN_END || jrn_reader_ended(reader))
			return JRN_OK;
	} while (!is_pipe && nap(reader, deadline));
	return JRN_END;
}
