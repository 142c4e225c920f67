/* Output that waits on disk: a file in $TMPDIR that has no name. */
#ifndef FORMAT_SPOOL_H
#define FORMAT_SPOOL_H

#include "jrn.h"

/* Starts zeroed, which is closed. */
struct spool {
	bool is_open;
	int fd;
};

/* Replaces any file that it had with an empty one. */
int spool_open(struct spool *spool, struct jrn_error *err);
/* Writes at the file's offset, and moves that. */
int spool_write(const struct spool *spool, const struct jrn_buf *text,
    struct jrn_error *err);
/* Appends len bytes from `at` to *text. */
int spool_read(const struct spool *spool, uint64_t at, size_t len,
    struct jrn_buf *text, struct jrn_error *err);
/* The offset, which a child that has the file shares. */
uint64_t spool_offset(const struct spool *spool);
int spool_seek(const struct spool *spool, uint64_t at, struct jrn_error *err);
/* Drops all from `at` on, and goes there. */
int spool_cut(const struct spool *spool, uint64_t at, struct jrn_error *err);
void spool_close(struct spool *spool);

#endif
