/* Positions, starting points and the pace of pulls. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/system.h"
#include "db/pull.h"

enum { SHORTEST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 500 };

struct jrn_pos
pull_pos(uint64_t pull, bool finished)
{
	struct jrn_pos pos = {.high = pull, .low = finished};

	(void)snprintf(pos.text, sizeof pos.text, "pull-%" PRIu64, pull);
	return pos;
}

int
pull_check_from(const struct jrn_point *from, struct jrn_error *err)
{
	if (from->kind == JRN_AFTER_CHECKPOINT)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "triggers keep no past, so a new journal cannot begin at a time or "
	    "a position");
	return jrn_hint(err,
	    "Give the checkpoint that jrn-checkpoint -t prints, or begin again "
	    "with --drop, --init and jrn-load.");
}

void
pull_pause(struct pull_pace *pace, int timeout_ms)
{
	if (pace->pause_ms == 0)
		pace->pause_ms = SHORTEST_PAUSE_MS;
	clock_sleep_ms(
	    pace->pause_ms < timeout_ms ? pace->pause_ms : timeout_ms);
	pace->pause_ms += pace->pause_ms / 4;
	if (pace->pause_ms > LONGEST_PAUSE_MS)
		pace->pause_ms = LONGEST_PAUSE_MS;
}
