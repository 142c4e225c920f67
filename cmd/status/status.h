/* jrn-status. */
#ifndef STATUS_STATUS_H
#define STATUS_STATUS_H

#include "capture/backlog.h"
#include "cli/options.h"
#include "task/task.h"

struct status_flags {
	const char *max_lag;
	bool wait;
	const char *patience;
};

int status_main(const struct options *options, const struct status_flags *flags,
    struct jrn_error *err);

/* Whichever of the three were named; the rest are NULL. */
struct watch_post {
	const struct model *model;
	struct jrn_reader *journal;
	struct db *target;
	struct backlog source;
};

/* One look.  A figure that cannot be known is NAN; latencies are seconds. */
struct sample {
	const struct model *model;
	bool has_task;
	struct task_state task;
	bool has_journal;
	struct jrn_checkpoint end; /* the journal's */
	double source_latency;
	double target_latency;
	double apply_latency;
	double overall_latency;
	double capture_age;
	double retained_bytes;
};

/* sample.c.  The post is closed, and a sample released, even after a failure.
 */
int post_open(
    struct watch_post *post, const struct model *model, struct jrn_error *err);
void post_close(struct watch_post *post);
/* Only the task, which is cheap. */
int sample_task(const struct watch_post *post, struct sample *sample,
    struct jrn_error *err);
int sample_take(
    struct watch_post *post, struct sample *sample, struct jrn_error *err);
/* Whether the table is selected, and one that reports show. */
bool sample_shows(const struct sample *sample, const struct task_table *table);
void sample_release(struct sample *sample);

/* Each appends the sample in one format. */
void sample_as_text(const struct sample *sample, struct jrn_buf *out);
void sample_as_json(const struct sample *sample, struct jrn_buf *out);
void sample_as_prometheus(const struct sample *sample, struct jrn_buf *out);

#endif
