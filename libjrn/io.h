/* The system calls that read or change a journal.
 *
 * Each returns -1 with errno set on failure.  They are in a file of their own
 * so that a test can stand between them and the rest (ld --wrap), to fail them
 * or to cut the power.  Descriptors are close-on-exec and files are private. */
#ifndef JRN_IO_H
#define JRN_IO_H

#include <sys/types.h>

#include "jrn.h"

#pragma GCC visibility push(hidden)

/* With O_CREAT the mode is 0600. */
int jrn_io_open(const char *path, int flags);
/* Creates a file whose name ends in six characters that replace XXXXXX. */
int jrn_io_open_unique(char *pattern);
/* Ignores -1.  What had to last was synced, so the result tells nothing. */
void jrn_io_close(int fd);
/* Short only at the end of the file. */
ssize_t jrn_io_read_at(int fd, void *bytes, size_t len, uint64_t offset);
/* One read, after waiting up to timeout_ms, or with -1 for ever.  ETIMEDOUT and
 * EINTR say why nothing came. */
ssize_t jrn_io_read(int fd, void *bytes, size_t len, int timeout_ms);
int jrn_io_write_at(int fd, const void *bytes, size_t len, uint64_t offset);
/* Writes everything, whatever signals come: half a frame cannot be unsent. */
int jrn_io_write(int fd, const void *bytes, size_t len);
int jrn_io_sync(int fd);
int jrn_io_sync_folder(const char *path);
int jrn_io_truncate(int fd, uint64_t size);
int jrn_io_rename(const char *from, const char *to);
int jrn_io_unlink(const char *path);
int jrn_io_mkdir(const char *path);

/* Milliseconds on a clock that never steps. */
int64_t jrn_io_clock(void);
/* A deadline is a time on that clock, or one of these. */
enum { JRN_NO_WAIT = 0, JRN_NO_DEADLINE = -1 };
/* What is left until a deadline, as poll(2) takes it. */
int jrn_io_timeout(int64_t deadline);

/* Reports errno as "cannot VERB "PATH": ...", with the code that suits it. */
int jrn_io_fail(struct jrn_error *err, const char *verb, const char *path);

/* Makes a folder if it is missing, and its name durable. */
int jrn_folder_make(const char *path, struct jrn_error *err);

#pragma GCC visibility pop

#endif
