/* System calls, with interruptions and short counts dealt with. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "io.h"

int
jrn_io_open(const char *path, int flags)
{
	return open(path, flags | O_CLOEXEC, 0600);
}

int
jrn_io_open_unique(char *pattern)
{
	const int fd = mkstemp(pattern);

	if (fd >= 0)
		(void)fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

void
jrn_io_close(int fd)
{
	const int saved = errno;

	if (fd >= 0)
		(void)close(fd);
	errno = saved;
}

ssize_t
jrn_io_read_at(int fd, void *bytes, size_t len, uint64_t offset)
{
	size_t done = 0;

	while (done < len) {
		const ssize_t n = pread(fd, (char *)bytes + done, len - done,
		    (off_t)(offset + done));

		if (n == 0)
			break;
		if (n > 0)
			done += (size_t)n;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

/* Polls even with no time limit: unlike read(), poll() is never restarted after
 * a signal, and it copes with a descriptor that is non-blocking. */
ssize_t
jrn_io_read(int fd, void *bytes, size_t len, int timeout_ms)
{
	struct pollfd watch = {.fd = fd, .events = POLLIN};
	ssize_t n;

	do {
		const int ready = poll(&watch, 1, timeout_ms);

		if (ready == 0)
			errno = ETIMEDOUT;
		if (ready <= 0)
			return -1;
		n = read(fd, bytes, len);
	} while (n < 0 && errno == EAGAIN);
	return n;
}

int
jrn_io_write_at(int fd, const void *bytes, size_t len, uint64_t offset)
{
	for (size_t done = 0; done < len;) {
		const ssize_t n = pwrite(fd, (const char *)bytes + done,
		    len - done, (off_t)(offset + done));

		if (n >= 0)
			done += (size_t)n;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int
jrn_io_write(int fd, const void *bytes, size_t len)
{
	struct pollfd watch = {.fd = fd, .events = POLLOUT};

	for (size_t done = 0; done < len;) {
		ssize_t n = write(fd, (const char *)bytes + done, len - done);

		if (n >= 0)
			done += (size_t)n;
		else if (errno == EAGAIN)
			n = poll(&watch, 1, -1);
		if (n < 0 && errno != EINTR)
			return -1;
	}
	return 0;
}

int
jrn_io_sync(int fd)
{
	return fdatasync(fd);
}

int
jrn_io_sync_folder(const char *path)
{
	const int fd = jrn_io_open(path, O_RDONLY | O_DIRECTORY);
	const int rc = fd < 0 ? -1 : fsync(fd);

	jrn_io_close(fd);
	return rc;
}

int
jrn_io_truncate(int fd, uint64_t size)
{
	return ftruncate(fd, (off_t)size);
}

int
jrn_io_rename(const char *from, const char *to)
{
	return rename(from, to);
}

int
jrn_io_unlink(const char *path)
{
	return unlink(path);
}

int
jrn_io_mkdir(const char *path)
{
	return mkdir(path, 0700);
}

int64_t
jrn_io_clock(void)
{
	struct timespec now = {0};

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int
jrn_io_timeout(int64_t deadline)
{
	int64_t left;

	if (deadline == JRN_NO_WAIT || deadline == JRN_NO_DEADLINE)
		return (int)deadline;
	left = deadline - jrn_io_clock();
	return left > 0 ? (int)left : 0;
}

static enum jrn_code
classify(int number, const char **hint)
{
	switch (number) {
	case EACCES:
	case EPERM:
	case EROFS:
		*hint = "Check its owner and mode: a journal is private to the "
			"user who made it.";
		return JRN_EUSAGE;
	case ENOENT:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
	case ENAMETOOLONG:
		*hint = "Check the path.";
		return JRN_EUSAGE;
	case ENOSPC:
	case EDQUOT:
		*hint = "Free some space, then run the command again.";
		return JRN_EIO;
	case EPIPE:
		*hint = "See why the next command in the pipeline ended.";
		return JRN_EPIPE;
	case ENOMEM:
		*hint = "Free some memory, then run the command again.";
		return JRN_ENOMEM;
	default:
		*hint = "Check the disk and the process's limits, then run the "
			"command again.";
		return JRN_EIO;
	}
}

int
jrn_io_fail(struct jrn_error *err, const char *verb, const char *path)
{
	const int number = errno;
	const char *hint;
	const enum jrn_code code = classify(number, &hint);
	char cause[128] = "unknown error";

	(void)strerror_r(number, cause, sizeof cause);
	jrn_fail(err, code, "cannot %s \"%s\": %s", verb, path, cause);
	return jrn_hint(err, "%s", hint);
}
