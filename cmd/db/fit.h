/* Whether a column of the target can hold a value, and in which encoding.  The
 * one place that decides it, for every pair of engines: a value arrives equal,
 * or is refused. */
#ifndef DB_FIT_H
#define DB_FIT_H

#include "jrn.h"

struct holds;

typedef int fit_value_fn(const struct jrn_column *from,
    const struct jrn_column *to, const struct holds *holds,
    const struct jrn_value *in, struct jrn_value *out, struct jrn_arena *arena,
    struct jrn_error *err);

/* What an engine's types hold, beyond what a column's definition says. */
struct holds {
	bool nul_in_text;
	bool invalid_utf8;
	bool nan_and_infinity; /* in floats and decimals */
	bool endless_dates;    /* infinity, BC, and years after 9999 */
	bool impossible_dates; /* 0000-00-00, 2019-02-31 */
	bool times_beyond_a_day;
	/* In a dynamic column an instant ends in +00:00, since the engine's
	 * date functions cannot read +00. */
	bool zone_minutes;
	fit_value_fn *fit_declared; /* NULL if no column is dynamic */
};

/* Whether every value of `from` suits `to` as it is, so that fit_value() can be
 * left out: in the same engine and the same type, say. */
bool fit_is_trivial(const struct jrn_column *from, const struct jrn_column *to,
    bool same_engine);

/* Gives *out the encoding of to->type.  Nothing is rounded, cut or guessed:
 * JRN_EDATA says which value does not fit which type and why, and the caller
 * adds the table, column and key.  Unchanged and absent pass, and so does NULL
 * unless the column is NOT NULL.  A JRN_COL_DYNAMIC column takes any kind as it
 * is, and its driver refuses what it would alter.  *out borrows from *in or
 * from the arena. */
int fit_value(const struct jrn_column *from, const struct jrn_column *to,
    const struct holds *holds, const struct jrn_value *in,
    struct jrn_value *out, struct jrn_arena *arena, struct jrn_error *err);
/* The same, for a column whose type a user chose: even a dynamic one gets only
 * values of that type. */
fit_value_fn fit_declared;
/* That error, for a driver that knows of a narrower limit.  `why` is a clause
 * in lower case. */
int fit_refuse(const struct jrn_column *from, const struct jrn_column *to,
    const struct jrn_value *value, const char *why, struct jrn_error *err);
/* Whether two native types have one name, in whatever schemas. */
bool fit_names_one_type(const char *a, const char *b);

#endif
