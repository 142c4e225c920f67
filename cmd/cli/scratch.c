#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/scratch.h"

const char *
scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

static void
close_keeping_errno(int fd)
{
	const int cause = errno;

	(void)close(fd);
	errno = cause;
}

int
scratch_open(void)
{
	char path[PATH_MAX];
	const int len =
	    snprintf(path, sizeof path, "%s/jrn-XXXXXX", scratch_folder());
	int fd;

	if (len < 0 || (size_t)len >= sizeof path) {
		errno = ENAMETOOLONG;
		return -1;
	}
	if ((fd = mkstemp(path)) < 0)
		return -1;
	if (unlink(path) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
		return fd;
	close_keeping_errno(fd);
	return -1;
}

FILE *
scratch_stream(void)
{
	const int fd = scratch_open();
	FILE *file = fd >= 0 ? fdopen(fd, "w+b") : NULL;

	if (fd >= 0 && file == NULL)
		close_keeping_errno(fd);
	return file;
}
