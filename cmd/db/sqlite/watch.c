/* Waiting for a commit without asking the database, which would take locks.
 *
 * A writer's last write to the WAL comes before its commit can be seen, by as
 * long as a sync takes, and nothing announces that moment.  So after an event
 * we look again several times, at growing intervals. */
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "cli/system.h"
#include "db/sqlite/registry.h"

enum { FIRST_SETTLE_MS = 1, LAST_SETTLE_MS = 512, BLIND_POLL_MS = 100 };

/* Whether the database itself is watched.  The WAL comes and goes. */
static bool
add_watches(const struct watch *watch)
{
	if (watch->fd < 0)
		return false;
	(void)inotify_add_watch(watch->fd, watch->files[1], IN_MODIFY);
	return inotify_add_watch(watch->fd, watch->files[0], IN_MODIFY) >= 0;
}

void
watch_open(struct watch *watch, const struct lite *lite)
{
	const char *file = sqlite3_db_filename(lite->handle, "main");

	*watch = (struct watch){.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
	    .settle_ms = FIRST_SETTLE_MS,
	    .files = {file, sqlite3_filename_wal(file)}};
}

void
watch_wait(struct watch *watch, int timeout_ms)
{
	struct pollfd events = {.fd = watch->fd, .events = POLLIN};
	char discarded[4096];

	if (!add_watches(watch)) {
		clock_sleep_ms(
		    timeout_ms < BLIND_POLL_MS ? timeout_ms : BLIND_POLL_MS);
		return;
	}
	if (watch->settle_ms > 0 && watch->settle_ms < timeout_ms)
		timeout_ms = watch->settle_ms;
	if (poll(&events, 1, timeout_ms) > 0) {
		ssize_t len;

		do
			len = read(watch->fd, discarded, sizeof discarded);
		while (len > 0);
		watch->settle_ms = FIRST_SETTLE_MS;
	} else {
		watch->settle_ms = watch->settle_ms < LAST_SETTLE_MS
		    ? watch->settle_ms * 2
		    : 0;
	}
}

void
watch_close(struct watch *watch)
{
	if (watch->fd >= 0)
		close(watch->fd);
	watch->fd = -1;
}
