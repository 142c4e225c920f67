/* What the files of a feed share.
 *
 * A batch is written whole to a spool before the command starts, so the command
 * never sees half of one.  The task in memory runs ahead with the batch, and is
 * saved only once the command has exited with 0: hence at least once. */
#ifndef FEED_FEEDER_H
#define FEED_FEEDER_H

#include "format/printer.h"
#include "task/task.h"

struct feeder {
	const struct options *options;
	const struct model *model;
	const char *command;
	int64_t patience_ms; /* 0 for no bound */
	struct jrn_reader *reader;
	struct task task; /* it has no db; with no folder, it is not kept */
	int lock;

	struct printer printer;
	bool has_batch;     /* it has more than heartbeats */
	uint64_t first_seq; /* of its first change; 0 in a load */

	uint64_t batches;
};

/* child.c: runs the command on the spool.  JRN_EDATA if it failed, JRN_EAGAIN
 * if it hung or said to try again, and JRN_EUSAGE if it could not be run. */
int child_run(const char *command, const struct spool *input,
    int64_t patience_ms, struct jrn_error *err);

/* batch.c: begins one where the reader stands. */
int batch_begin(struct feeder *feeder, struct jrn_error *err);
bool batch_is_full(const struct feeder *feeder);
/* Hands it over, if it has anything, and begins the next; saves the task. */
int batch_deliver(struct feeder *feeder, struct jrn_error *err);

/* keep.c: locks and reads the task. */
int keep_open(struct feeder *feeder, struct jrn_error *err);
int keep_save(struct feeder *feeder, struct jrn_error *err);
/* Finds or adds the task's table; JRN_EUSAGE if the model would map it. */
int keep_table(struct feeder *feeder, const struct jrn_table *source,
    struct task_table **table, struct jrn_error *err);
/* Shows a failure in the saved task, as that of the tables that are dirty. */
void keep_failure(
    const struct feeder *feeder, uint64_t seq, const struct jrn_error *failure);
void keep_close(struct feeder *feeder);

/* start.c: takes recoveries and --from, and puts the reader at the task's mark.
 */
int start_feed(struct feeder *feeder, struct jrn_error *err);
/* JRN_EUSAGE if -T or -X say other than that list of selections. */
int start_check_selection(const struct feeder *feeder, const char *selections,
    const char *whose, struct jrn_error *err);

int feed_changes(struct feeder *feeder, struct jrn_error *err);
int feed_load(struct feeder *feeder, struct jrn_error *err);

#endif
