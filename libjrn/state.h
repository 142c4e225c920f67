/* Where a run of entries stands: what the writer and the reader both keep, by
 * the same rules.  Every frame of entries begins with it, so that reading can
 * start at any of them.  It holds no pointers, and is copied by assignment. */
#ifndef JRN_STATE_H
#define JRN_STATE_H

#include "codec.h"

#pragma GCC visibility push(hidden)

enum { JRN_TXN_ID_SIZE = 256, JRN_TXN_USER_SIZE = 512 };

/* Three numbers that never fall, whatever the source's clock or log does, so
 * that receivers and frames can be searched by any of them. */
struct jrn_tally {
	uint64_t seq; /* the last one used */
	int64_t time; /* the latest of any commit */
	/* The furthest position of any commit, or of the journal's start. */
	uint64_t high;
	uint64_t low;
};

enum jrn_phase {
	JRN_AT_REST, /* at a checkpoint; always so in a load */
	JRN_IN_RUN,  /* after a CM with JRN_MORE */
	JRN_IN_TXN
};

struct jrn_state {
	struct jrn_checkpoint checkpoint;
	struct jrn_tally tally;
	uint64_t hash;
	int64_t captured; /* of the checkpoint; frames do not store it */
	enum jrn_phase phase;
	uint32_t loading; /* tables between their LB and their LE */
	/* From the last SC; meaningful in JRN_IN_TXN. */
	uint64_t begin_seq;
	int64_t begin_time;
	struct jrn_pos begin_pos;
	char id[JRN_TXN_ID_SIZE];
	char user[JRN_TXN_USER_SIZE];
};

bool jrn_tally_equal(const struct jrn_tally *a, const struct jrn_tally *b);
/* Whether a commit, or the journal's start, lies after pos. */
bool jrn_tally_passed(const struct jrn_tally *tally, const struct jrn_pos *pos);

void jrn_state_start(struct jrn_state *state, const struct jrn_checkpoint *at);
void jrn_state_put(struct jrn_buf *out, const struct jrn_state *state);
/* Leaves the ids in state->checkpoint alone. */
void jrn_state_take(struct cursor *c, struct jrn_state *state);
/* Whether a stream may end, or a marker stand, here. */
bool jrn_state_is_whole(const struct jrn_state *state);

/* Why an entry of that type cannot come next, or NULL. */
const char *jrn_state_fault(const struct jrn_state *state,
    enum jrn_stream_kind kind, enum jrn_entry_type type);
/* Counts one stored entry into the sequence and the hash, or in a load into the
 * tables under way.  Returns its sequence.  Not for an HB. */
uint64_t jrn_state_count(struct jrn_state *state, enum jrn_stream_kind kind,
    enum jrn_entry_type type, const void *content, size_t len);
const char *jrn_txn_fault(const struct jrn_txn *txn);
/* These follow the count of an SC or CM. */
void jrn_state_begin(struct jrn_state *state, const struct jrn_txn *txn);
void jrn_state_commit(
    struct jrn_state *state, const struct jrn_txn *txn, uint32_t flags);
/* Moves the checkpoint here, as an HB does. */
void jrn_state_rest(struct jrn_state *state, const struct jrn_txn *txn);

#pragma GCC visibility pop

#endif
