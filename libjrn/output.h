/* Writes frames to a receiver or a pipe, each with one system call. */
#ifndef JRN_OUTPUT_H
#define JRN_OUTPUT_H

#include "frame.h"

#pragma GCC visibility push(hidden)

/* The size at which a frame that is at a checkpoint is full. */
enum { JRN_FRAME_TARGET = 128 << 10 };

struct jrn_output {
	int fd; /* -1 for none; not closed by jrn_output_release() */
	bool is_file;
	struct jrn_buf name;
	uint64_t journal_id;
	uint64_t offset;
	struct jrn_packer packer;
	struct jrn_buf raw; /* the payload that is being put together */
	struct jrn_buf bytes;
};

/* Starts at offset 0: the preamble, the header frame and the definitions. */
int jrn_output_head(struct jrn_output *output, const struct jrn_head *head,
    const struct jrn_catalog *tables, struct jrn_error *err);
/* Writes `raw` as the frame's payload, and empties it. */
int jrn_output_frame(
    struct jrn_output *output, struct jrn_frame frame, struct jrn_error *err);
/* Writes a frame that was read elsewhere, without inflating it. */
int jrn_output_copy(struct jrn_output *output, struct jrn_frame frame,
    const uint8_t *stored, struct jrn_error *err);
void jrn_output_release(struct jrn_output *output);

#pragma GCC visibility pop

#endif
