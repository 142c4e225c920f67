/* The inside of a reader.
 *
 *   reader_open.c  opening a folder, a file or a pipe; entering a receiver
 *   reader.c       from frame to frame and entry to entry; marks
 *   reader_edge.c  what happens where a receiver's or a pipe's frames end
 *   locate.c       jumping to a frame by headers alone
 *   seek.c         points
 *   wait.c         sleeping until there is more */
#ifndef JRN_READER_H
#define JRN_READER_H

#include "entry.h"
#include "source.h"

#pragma GCC visibility push(hidden)

enum jrn_stage {
	JRN_IN_FRAMES,
	JRN_AT_MARKER, /* a receiver on a pipe may end here */
	JRN_AT_SEAL,   /* or at a stream's end marker */
	JRN_ENDED
};

struct jrn_mark {
	bool is_set;
	uint32_t number;
	uint64_t base;
	uint64_t offset; /* of the frame that holds the next entry */
	size_t left;     /* of that frame; 0 if it was not begun */
	enum jrn_stage stage;
	struct jrn_state state;
};

struct jrn_reader {
	struct jrn_buf path;
	bool is_folder;
	uint32_t newest; /* the highest receiver that was listed */
	struct jrn_head head;
	uint64_t oldest_seq; /* the last one before the oldest entry kept */
	struct jrn_source source;
	bool fixed_limit; /* the source's limit is the end, whatever follows */

	enum jrn_stage stage;
	uint64_t next_frame;
	struct jrn_frame frame; /* the one in `raw`; its offset is 0 for none */
	uint32_t frame_number;  /* its receiver */
	uint64_t frame_base;
	struct jrn_buf raw;
	struct cursor entries; /* what is left of it */
	struct jrn_buf scratch;
	struct jrn_decoder decoder;

	struct jrn_mark mark;
	size_t spent_revisions; /* of the catalog: no rewind reaches them */
	/* A failure in decoding stays until the reader is moved. */
	bool failed;
	struct jrn_error failure;
	int watch; /* inotify's descriptor, or -1 */
};

/* Opens as jrn_reader_open() does, but reads no definitions.  JRN_END if there
 * is no such path. */
int jrn_reader_attach(
    struct jrn_reader **reader, const char *path, struct jrn_error *err);
/* Opens a receiver and checks that it is that one of this journal.  JRN_END if
 * it is missing.  The caller releases *source and head->bytes in any case. */
int jrn_reader_peek(struct jrn_reader *reader, uint32_t number,
    struct jrn_source *source, struct jrn_head *head, struct jrn_error *err);
/* Swaps the source for the reader's own, which the caller then releases. */
void jrn_reader_swap(struct jrn_reader *reader, struct jrn_source *source);
/* Goes to the start of the source, whose head this is, with its definitions. */
int jrn_reader_enter(struct jrn_reader *reader, const struct jrn_head *head,
    struct jrn_error *err);
int jrn_reader_fail_missing(
    const struct jrn_reader *reader, uint32_t number, struct jrn_error *err);

/* Goes on from a state, before the frame at that offset. */
void jrn_reader_move(
    struct jrn_reader *reader, const struct jrn_state *state, uint64_t offset);
/* Makes a frame's payload, state first, what is left to read. */
int jrn_reader_load(struct jrn_reader *reader, const struct jrn_frame *frame,
    int64_t deadline, struct jrn_error *err);
/* Reads frames until an entry is left to read; JRN_END if none is, for now. */
int jrn_reader_prepare(
    struct jrn_reader *reader, int64_t deadline, struct jrn_error *err);
void jrn_reader_unmark(struct jrn_reader *reader);

/* JRN_OK once a frame should be at next_frame, which may then be in another
 * receiver; JRN_END if none is, for now. */
int jrn_reader_reach_frame(
    struct jrn_reader *reader, int64_t deadline, struct jrn_error *err);

/* Moves, in files, to the start of the last frame from which the point can be
 * read up to.  The point is JRN_AT_SEQ, JRN_AT_TIME or JRN_AFTER_POS.  Drops
 * the mark. */
int jrn_reader_locate(struct jrn_reader *reader, const struct jrn_point *point,
    struct jrn_error *err);

#pragma GCC visibility pop

#endif
