/* The order of entries, their sequences, the running hash and the checkpoint.
 */
#include "state.h"

const char *
jrn_entry_name(enum jrn_entry_type type)
{
	static const char names[][3] = {"??", "SC", "CM", "PT", "UB", "UP",
	    "DL", "BL", "CR", "CT", "CG", "FN", "DT", "MA", "MD", "MN", "RG",
	    "HB", "LB", "LC", "LE"};

	_Static_assert(sizeof names / sizeof *names == JRN_LE + 1,
	    "every entry type has a name");
	return names[(unsigned)type <= JRN_LE ? type : 0];
}

bool
jrn_tally_equal(const struct jrn_tally *a, const struct jrn_tally *b)
{
	return a->seq == b->seq && a->time == b->time && a->high == b->high &&
	    a->low == b->low;
}

bool
jrn_tally_passed(const struct jrn_tally *tally, const struct jrn_pos *pos)
{
	return tally->high != pos->high ? tally->high > pos->high
					: tally->low > pos->low;
}

void
jrn_state_start(struct jrn_state *state, const struct jrn_checkpoint *at)
{
	*state = (struct jrn_state){.checkpoint = *at,
	    .tally = {at->seq, INT64_MIN, at->pos.high, at->pos.low},
	    .hash = at->hash};
}

void
jrn_state_put(struct jrn_buf *out, const struct jrn_state *state)
{
	jrn_checkpoint_put(out, &state->checkpoint);
	put_signed(out, state->tally.time);
	put_varint(out, state->tally.high);
	put_varint(out, state->tally.low);
	put_varint(out, state->loading);
	put_varint(out, state->phase);
	if (state->phase == JRN_AT_REST)
		return;
	put_varint(out, state->tally.seq);
	put_u64(out, state->hash);
	if (state->phase == JRN_IN_RUN)
		return;
	put_varint(out, state->begin_seq);
	put_signed(out, state->begin_time);
	jrn_pos_put(out, &state->begin_pos);
	put_string(out, state->id);
	put_string(out, state->user);
}

void
jrn_state_take(struct cursor *c, struct jrn_state *state)
{
	jrn_checkpoint_take(c, &state->checkpoint);
	state->tally.time = take_signed(c);
	state->tally.high = take_varint(c);
	state->tally.low = take_varint(c);
	state->loading = take_at_most(c, UINT32_MAX);
	state->phase = (enum jrn_phase)take_at_most(c, JRN_IN_TXN);
	state->tally.seq = state->checkpoint.seq;
	state->hash = state->checkpoint.hash;
	if (state->checkpoint.seq > INT64_MAX)
		reject(c, "a sequence is out of range");
	if (state->phase == JRN_AT_REST)
		return;
	state->tally.seq = take_varint(c);
	state->hash = take_u64(c);
	if (state->tally.seq <= state->checkpoint.seq ||
	    state->tally.seq > INT64_MAX)
		reject(c, "a sequence is out of range");
	if (state->phase == JRN_IN_RUN)
		return;
	state->begin_seq = take_varint(c);
	state->begin_time = take_signed(c);
	jrn_pos_take(c, &state->begin_pos);
	take_string_into(c, state->id, sizeof state->id);
	take_string_into(c, state->user, sizeof state->user);
	if (state->begin_seq <= state->checkpoint.seq ||
	    state->begin_seq > state->tally.seq)
		reject(c, "a sequence is out of range");
}

bool
jrn_state_is_whole(const struct jrn_state *state)
{
	return state->phase == JRN_AT_REST && state->loading == 0;
}

const char *
jrn_state_fault(const struct jrn_state *state, enum jrn_stream_kind kind,
    enum jrn_entry_type type)
{
	if (type < JRN_SC || type > JRN_LE)
		return "an entry is of no known type";
	if (type == JRN_BL)
		return "a part belongs to no change";
	if (kind == JRN_LOAD) {
		if (type != JRN_PT && type < JRN_LB)
			return "a load holds only LB, PT, LC and LE entries";
		if (type != JRN_LB && state->loading == 0)
			return "an entry lies outside the load of any table";
		return NULL;
	}
	if (type >= JRN_LB)
		return "only a load holds LB, LC and LE entries";
	if (type == JRN_SC || type == JRN_HB)
		return state->phase == JRN_IN_TXN
		    ? "the transaction before has no commit"
		    : NULL;
	return state->phase != JRN_IN_TXN
	    ? "an entry lies outside any transaction"
	    : NULL;
}

uint64_t
jrn_state_count(struct jrn_state *state, enum jrn_stream_kind kind,
    enum jrn_entry_type type, const void *content, size_t len)
{
	if (kind != JRN_LOAD) {
		state->hash =
		    hash_bytes(hash_word(state->hash, type), content, len);
		return ++state->tally.seq;
	}
	if (type == JRN_LB)
		state->loading++;
	else if (type == JRN_LE)
		state->loading--;
	return 0;
}

const char *
jrn_txn_fault(const struct jrn_txn *txn)
{
	if (txn == NULL)
		return "its transaction is missing";
	if (txn->id != NULL && strlen(txn->id) >= JRN_TXN_ID_SIZE)
		return "a transaction's id is longer than 255 bytes";
	if (txn->user != NULL && strlen(txn->user) >= JRN_TXN_USER_SIZE)
		return "a transaction's user is longer than 511 bytes";
	return jrn_pos_fault(&txn->pos);
}

static void
keep_string(char *field, const char *text)
{
	if (text == NULL)
		text = "";
	memcpy(field, text, strlen(text) + 1);
}

void
jrn_state_begin(struct jrn_state *state, const struct jrn_txn *txn)
{
	state->phase = JRN_IN_TXN;
	state->begin_seq = state->tally.seq;
	state->begin_time = txn->time;
	state->begin_pos = txn->pos;
	keep_string(state->id, txn->id);
	keep_string(state->user, txn->user);
}

void
jrn_state_commit(
    struct jrn_state *state, const struct jrn_txn *txn, uint32_t flags)
{
	if (txn->time > state->tally.time)
		state->tally.time = txn->time;
	if (!jrn_tally_passed(&state->tally, &txn->pos)) {
		state->tally.high = txn->pos.high;
		state->tally.low = txn->pos.low;
	}
	if (flags & JRN_MORE)
		state->phase = JRN_IN_RUN;
	else
		jrn_state_rest(state, txn);
}

void
jrn_state_rest(struct jrn_state *state, const struct jrn_txn *txn)
{
	state->phase = JRN_AT_REST;
	state->checkpoint.seq = state->tally.seq;
	state->checkpoint.hash = state->hash;
	state->checkpoint.time = txn->time;
	state->checkpoint.pos = txn->pos;
	state->captured = txn->captured;
}
