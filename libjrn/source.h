/* The frames of one receiver, or of a pipe, checked and by offset.
 *
 * Offsets count from the preamble.  A function with a deadline returns JRN_END
 * when it passes, which happens only on a pipe. */
#ifndef JRN_SOURCE_H
#define JRN_SOURCE_H

#include "frame.h"
#include "input.h"
#include "io.h"

#pragma GCC visibility push(hidden)

struct jrn_source {
	struct jrn_input input;
	struct jrn_buf name;
	uint64_t journal_id;
	uint32_t number;
	uint64_t base;     /* where on a pipe the preamble was */
	uint64_t body;     /* just after the header frame */
	uint64_t next_seq; /* for messages; 0 when unknown */

	/* What jrn_source_survey() found in a file: */
	uint64_t size;
	uint64_t limit;        /* just after the last marker; 0 with none */
	bool sealed;           /* that marker is the seal */
	struct jrn_frame last; /* the last whole frame that it walked to */
	uint64_t invalid_at;   /* a bad header after the limit; 0 for none */
	bool flipped;          /* that header was a marker once */
};

/* A source that was opened is released even when opening failed. */
int jrn_source_borrow(
    struct jrn_source *source, int fd, const char *name, struct jrn_error *err);
/* JRN_END if there is no such file. */
int jrn_source_open(
    struct jrn_source *source, const char *path, struct jrn_error *err);
void jrn_source_release(struct jrn_source *source);

/* Reads the preamble at `base` and the header frame, and counts from there. */
int jrn_source_head(struct jrn_source *source, uint64_t base, int64_t deadline,
    struct jrn_head *head, struct jrn_error *err);
int jrn_source_view(struct jrn_source *source, uint64_t offset, size_t len,
    int64_t deadline, struct cursor *view, struct jrn_error *err);
/* Reads only the frame's header. */
int jrn_source_frame(struct jrn_source *source, uint64_t offset,
    int64_t deadline, struct jrn_frame *frame, struct jrn_error *err);
/* The payload as it is stored, valid until the source is next read. */
int jrn_source_stored(struct jrn_source *source, const struct jrn_frame *frame,
    int64_t deadline, const uint8_t **stored, struct jrn_error *err);
int jrn_source_payload(struct jrn_source *source, const struct jrn_frame *frame,
    int64_t deadline, struct jrn_buf *raw, struct jrn_error *err);

/* Moves the limit of a file to its last marker. */
int jrn_source_survey(struct jrn_source *source, struct jrn_error *err);
/* Names the bad header that it found as damage. */
int jrn_source_fail_tail(struct jrn_source *source, struct jrn_error *err);

/* `cause` may be err->message. */
int jrn_source_fail_damaged(const struct jrn_source *source, uint64_t offset,
    const char *cause, struct jrn_error *err);
/* The bytes end too soon: JRN_ECUT on a pipe, JRN_EAGAIN in a file. */
int jrn_source_fail_short(
    const struct jrn_source *source, uint64_t offset, struct jrn_error *err);

#pragma GCC visibility pop

#endif
