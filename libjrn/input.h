/* Bytes by offset, from a file or a pipe.
 *
 * Looking at bytes does not consume them, so a read that is interrupted or
 * times out can simply be tried again.  A pipe forgets what is before `keep`.
 */
#ifndef JRN_INPUT_H
#define JRN_INPUT_H

#include "wire.h"

#pragma GCC visibility push(hidden)

struct jrn_input {
	int fd;
	bool borrowed;
	bool is_pipe;
	/* The last bytes read from the file, or from the spool. */
	struct jrn_buf window;
	uint64_t window_at;
	size_t read_ahead;

	/* Of a pipe, the newest bytes are held and older ones spooled. */
	uint64_t keep; /* never goes back */
	struct jrn_buf held;
	uint64_t held_at;
	bool at_eof;
	int spool;
	uint64_t spooled; /* so many bytes, which end at held_at */
};

void jrn_input_init(struct jrn_input *input, int fd);
/* Gives len bytes, or at the end fewer, valid until the next call.  JRN_END if
 * the deadline passed first.  `name` is for messages. */
int jrn_input_view(struct jrn_input *input, const char *name, uint64_t offset,
    size_t len, int64_t deadline, struct cursor *view, struct jrn_error *err);
/* Forgets what was read of a file, which may have been rewritten since. */
void jrn_input_forget(struct jrn_input *input);
void jrn_input_release(struct jrn_input *input);

#pragma GCC visibility pop

#endif
