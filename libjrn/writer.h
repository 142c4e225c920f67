/* The inside of a writer.
 *
 *   writer_open.c     opening and closing
 *   writer.c          entries into frames; rollback
 *   writer_durable.c  syncs, markers, new receivers and the tee
 *   writer_repair.c   going on in an existing journal
 *
 * A run is all that lies between two checkpoints.  A frame holds whole runs, or
 * a piece of one run, so cutting a file at a frame can undo any run. */
#ifndef JRN_WRITER_H
#define JRN_WRITER_H

#include "entry.h"
#include "output.h"

#pragma GCC visibility push(hidden)

struct jrn_writer {
	/* Its header and state are those of the last checkpoint. */
	struct jrn_head head;
	struct jrn_buf resume;
	struct jrn_encoder encoder; /* its `out` is the next frame's entries */
	struct jrn_state frame_start;
	uint16_t frame_flags;
	size_t frame_target;
	size_t whole_len;    /* of those entries, up to the last checkpoint */
	uint64_t run_offset; /* of the open run's first piece; 0 with none */
	struct jrn_output output;
	bool broken;
	bool finished;

	/* Only in a folder: */
	struct jrn_buf folder;
	int lock;
	uint64_t receiver_size;
	uint64_t body;   /* where the receiver's entries begin */
	uint64_t marked; /* just after its last marker */
	struct jrn_output tee;
};

/* Takes a copy of the header, and stands at the state. */
int jrn_writer_adopt(struct jrn_writer *writer, const struct jrn_header *header,
    const struct jrn_state *state, struct jrn_error *err);
int jrn_writer_set_resume(struct jrn_writer *writer, const char *resume,
    size_t len, struct jrn_error *err);
/* Writes the head of this receiver, or of a stream, starting at the last
 * checkpoint. */
int jrn_writer_put_head(const struct jrn_writer *writer,
    struct jrn_output *output, enum jrn_stream_kind kind,
    struct jrn_error *err);

/* Syncs what was written and puts a marker, or a seal, after it. */
int jrn_writer_mark(
    struct jrn_writer *writer, enum jrn_frame_kind kind, struct jrn_error *err);
/* Makes the receiver after head.number, and goes on in it. */
int jrn_writer_start_receiver(struct jrn_writer *writer, struct jrn_error *err);
/* At a checkpoint with no entries waiting: rolls if the receiver is full. */
int jrn_writer_roll_if_full(struct jrn_writer *writer, struct jrn_error *err);
/* Goes on in the newest receiver of the folder, after cutting a torn tail. */
int jrn_writer_repair(
    struct jrn_writer *writer, uint32_t newest, struct jrn_error *err);

#pragma GCC visibility pop

#endif
