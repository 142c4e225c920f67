/* Named locks on a target.
 *
 * Closing any descriptor of the database would drop SQLite's own locks, so ours
 * lie on its folder: one byte, chosen by the file and the name.  A folder takes
 * only shared locks.  So a contender takes one first and then looks for others;
 * of two that race, at least one sees the other and steps back. */
#define _GNU_SOURCE /* NOLINT: for open file description locks */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/system.h"
#include "db/sqlite/target.h"

enum { LOCK_WAIT_MS = 2000, LONGEST_PAUSE_MS = 40 };

static int
cannot_lock(const struct lite *lite, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "cannot lock the folder of \"%s\": %s",
	    lite->path, strerror(errno));
	return jrn_hint(err,
	    "Keep the target on a local disk, in a folder that this user may "
	    "read.");
}

static int
open_folder(struct lite *lite, struct jrn_error *err)
{
	const char *slash = strrchr(lite->path, '/');
	char *folder = strndup(lite->path, (size_t)(slash - lite->path) + 1);
	int rc = JRN_OK;

	if (folder == NULL)
		return jrn_fail_memory(err);
	lite->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lite->lock_fd < 0)
		rc = cannot_lock(lite, err);
	free(folder);
	return rc;
}

static int
try_lock(const struct lite *lite, off_t byte, struct jrn_error *err)
{
	struct flock ours = {.l_type = F_RDLCK,
	    .l_whence = SEEK_SET,
	    .l_start = byte,
	    .l_len = 1};
	struct flock other = ours;

	other.l_type = F_WRLCK;
	if (fcntl(lite->lock_fd, F_OFD_SETLK, &ours) < 0 ||
	    fcntl(lite->lock_fd, F_OFD_GETLK, &other) < 0)
		return cannot_lock(lite, err);
	if (other.l_type == F_UNLCK)
		return JRN_OK;
	ours.l_type = F_UNLCK;
	if (fcntl(lite->lock_fd, F_OFD_SETLK, &ours) < 0)
		return cannot_lock(lite, err);
	return JRN_END;
}

int
lite_lock(struct db *db, const char *name, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	const int64_t deadline = clock_steady_ms() + LOCK_WAIT_MS;
	struct stat st;
	off_t byte;
	int rc;

	if (lite->lock_fd < 0 && (rc = open_folder(lite, err)) < 0)
		return rc;
	if (stat(lite->path, &st) < 0)
		return cannot_lock(lite, err);
	byte = (off_t)(lite_hash(HASH_START ^ st.st_ino, name) >> 2);
	while ((rc = try_lock(lite, byte, err)) == JRN_END &&
	    clock_steady_ms() < deadline) {
		if (stop_requested())
			return stop_error(err);
		/* Uneven pauses part two contenders. */
		clock_sleep_ms(1 + clock_now() % LONGEST_PAUSE_MS);
	}
	return rc;
}

void
lite_unlock(struct lite *lite)
{
	if (lite->lock_fd >= 0)
		close(lite->lock_fd);
	lite->lock_fd = -1;
}
