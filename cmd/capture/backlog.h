/* A capture, as another command looks at it in the source. */
#ifndef CAPTURE_BACKLOG_H
#define CAPTURE_BACKLOG_H

#include "db/capture.h"

struct backlog {
	struct db *db;
	const struct capture_ops *ops;
	uint64_t capture_id;
	/* Where a journal has all that the source had at the first asking. */
	struct jrn_pos goal;
	bool has_goal;
	int64_t asked_ms;
	int64_t pause_ms; /* before the source is asked again */
};

/* Connects, and finds the capture by either method.  The backlog is closed even
 * after a failure. */
int backlog_open(struct backlog *backlog, const char *url, uint64_t capture_id,
    struct jrn_error *err);
/* Whether a journal or a task at `pos` has all that the source had at the first
 * call.  It can be called in a loop: the source is asked ever less often. */
int backlog_is_taken(struct backlog *backlog, const struct jrn_pos *pos,
    bool *taken, struct jrn_error *err);
void backlog_close(struct backlog *backlog);

#endif
