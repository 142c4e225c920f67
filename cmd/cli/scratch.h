/* Temporary files, which have no name, so that no crash leaves rows behind. */
#ifndef CLI_SCRATCH_H
#define CLI_SCRATCH_H

#include <stdio.h>

/* $TMPDIR, or /tmp. */
const char *scratch_folder(void);
/* A descriptor that no child inherits; -1 with errno set. */
int scratch_open(void);
/* The same as a stream; NULL with errno set. */
FILE *scratch_stream(void);

#endif
