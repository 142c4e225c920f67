/* jrn-dump --stats: changes by table, and the largest transactions. */
#ifndef SHOW_STATS_H
#define SHOW_STATS_H

#include "format/report.h"

#define STATS_LARGEST 10

enum tally {
	TALLY_INSERTS,
	TALLY_UPDATES,
	TALLY_DELETES,
	TALLY_TRUNCATES,
	TALLY_OTHER,
	TALLIES
};

struct table_stats {
	uint64_t id;
	uint64_t stamp;
	struct jrn_buf label; /* its latest */
	uint64_t counts[TALLIES];
	uint64_t bytes;
};

struct txn_stats {
	char id[256];
	int64_t time;
	uint64_t first_seq;
	uint64_t last_seq;
	uint64_t changes;
	uint64_t bytes;
};

/* Starts zeroed. */
struct stats {
	struct table_stats *tables; /* in order of id */
	size_t table_count;
	size_t table_room;
	uint64_t changes;
	uint64_t transactions;
	uint64_t first_seq;
	uint64_t last_seq;
	int64_t first_time;
	int64_t last_time;
	struct txn_stats current; /* first_seq is 0 between transactions */
	struct txn_stats largest[STATS_LARGEST];
	size_t largest_count;
};

int stats_add(
    struct stats *stats, const struct jrn_entry *entry, struct jrn_error *err);
/* Counts a transaction that was cut short, and sorts the tables by name.
 * Nothing can be added after it. */
void stats_finish(struct stats *stats);
void stats_as_text(const struct stats *stats, struct jrn_buf *out);
void stats_as_json(const struct stats *stats, struct report *out);
void stats_release(struct stats *stats);

#endif
