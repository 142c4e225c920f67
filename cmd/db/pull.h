/* What the pulls of every engine's triggers have in common. */
#ifndef DB_PULL_H
#define DB_PULL_H

#include "jrn.h"

/* The beginning or the end of a pull. */
struct jrn_pos pull_pos(uint64_t pull, bool finished);
/* JRN_EUSAGE unless a new journal can begin at that kind of point. */
int pull_check_from(const struct jrn_point *from, struct jrn_error *err);

/* Polling, which slows down while idle.  Zeroed after each pull. */
struct pull_pace {
	int64_t pause_ms;
};

void pull_pause(struct pull_pace *pace, int timeout_ms);

#endif
