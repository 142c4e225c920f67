/* The progress line.  Whichever thread counts when a redraw is due draws it, so
 * there is no timer. */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "cli/system.h"

enum { FIRST_DRAW_MS = 1000, REDRAW_MS = 200 };

static atomic_bool active;
static _Atomic uint64_t done;
static _Atomic uint64_t reached;
static _Atomic int64_t due_ms;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	char doing[64];
	char unit[32];
	char subject[128];
	uint64_t total;
	bool in_sequences; /* the total counts those after `base` */
	uint64_t base;
	int64_t began_ms;
} work;

void
progress_begin(const char *doing, const char *unit, uint64_t total)
{
	pthread_mutex_lock(&lock);
	(void)snprintf(work.doing, sizeof work.doing, "%s", doing);
	(void)snprintf(work.unit, sizeof work.unit, "%s", unit);
	work.subject[0] = '\0';
	work.total = total;
	work.in_sequences = false;
	work.began_ms = clock_steady_ms();
	done = 0;
	due_ms = work.began_ms + FIRST_DRAW_MS;
	active = message_has_status_line();
	pthread_mutex_unlock(&lock);
}

void
progress_span(uint64_t after, uint64_t last)
{
	pthread_mutex_lock(&lock);
	work.in_sequences = true;
	work.base = after;
	reached = after;
	work.total = last > after && last != UINT64_MAX ? last - after : 0;
	pthread_mutex_unlock(&lock);
}

void
progress_reach(uint64_t seq)
{
	if (active && seq > reached)
		reached = seq;
}

void
progress_subject(const char *subject)
{
	pthread_mutex_lock(&lock);
	(void)snprintf(work.subject, sizeof work.subject, " %s", subject);
	pthread_mutex_unlock(&lock);
}

static void
draw(uint64_t count, int64_t now_ms)
{
	const double seconds = (double)(now_ms - work.began_ms) / 1000;
	const uint64_t share = work.in_sequences ? reached - work.base : count;
	struct jrn_buf line = {0};

	jrn_buf_printf(&line, "%s%s: %" PRIu64 " %s, %.0f/s", work.doing,
	    work.subject, count, work.unit, (double)count / seconds);
	if (share > 0 && share < work.total) {
		const uint64_t left = (uint64_t)((double)(work.total - share) *
		    seconds / (double)share);

		jrn_buf_printf(&line, ", %d%%, %" PRIu64 ":%02d:%02d left",
		    (int)((double)share * 100 / (double)work.total),
		    left / 3600, (int)(left / 60 % 60), (int)(left % 60));
	}
	message_status_line(jrn_buf_text(&line));
	jrn_buf_release(&line);
}

void
progress_add(uint64_t count)
{
	int64_t now_ms;

	if (!active)
		return;
	done += count;
	if ((now_ms = clock_steady_ms()) < due_ms)
		return;
	pthread_mutex_lock(&lock);
	if (active && now_ms >= due_ms) {
		due_ms = now_ms + REDRAW_MS;
		draw(done, now_ms);
	}
	pthread_mutex_unlock(&lock);
}

void
progress_end(void)
{
	pthread_mutex_lock(&lock);
	active = false;
	message_status_line(NULL);
	pthread_mutex_unlock(&lock);
}
