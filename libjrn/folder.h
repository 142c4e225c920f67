/* The names of receivers in a journal's folder. */
#ifndef JRN_FOLDER_H
#define JRN_FOLDER_H

#include <inttypes.h>

#include "jrn.h"

#pragma GCC visibility push(hidden)

#define JRN_RECEIVER_NAME "%06" PRIu32 ".JRN"

/* Starts zeroed. */
struct jrn_listing {
	const uint32_t *numbers; /* ascending */
	size_t count;
	struct jrn_buf memory;
};

/* 0 for a file that is not named exactly as a receiver is. */
uint32_t jrn_folder_number(const char *path);
/* Replaces *path. */
int jrn_folder_path(const char *folder, uint32_t number, struct jrn_buf *path,
    struct jrn_error *err);
/* Opens no receiver.  JRN_END if there is none. */
int jrn_folder_list(
    const char *folder, struct jrn_listing *listing, struct jrn_error *err);
/* For a folder that is missing or has no receiver. */
int jrn_folder_fail_empty(const char *folder, struct jrn_error *err);
/* For a file that holds receiver `holds`, or with 0 a stream. */
int jrn_fail_misplaced(const char *path, uint32_t holds, struct jrn_error *err);
/* For a file whose journal is not that of receiver `other`. */
int jrn_fail_foreign(const char *path, uint32_t other, struct jrn_error *err);

#pragma GCC visibility pop

#endif
