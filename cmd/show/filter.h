/* Which entries jrn-dump is asked for. */
#ifndef SHOW_FILTER_H
#define SHOW_FILTER_H

#include "model/selection.h"
#include "show/row_key.h"

#define FILTER_VERDICTS 256

/* The text of --type, --key and --txn; each may be NULL. */
struct filter_request {
	const char *types;
	const char *key;
	const char *txn;
};

struct filter {
	const struct selection *selection;
	const char *txn;
	bool txn_met;
	uint32_t types; /* a bit for each enum jrn_entry_type */
	struct row_key key;
	bool key_fitted;
	struct jrn_catalog names; /* a table for each name that was met */
	/* Whether a definition is wanted, by its stamp. */
	struct verdict {
		uint64_t stamp;
		bool known;
		bool wanted;
	} verdicts[FILTER_VERDICTS];
};

/* *filter starts zeroed, and is released whatever this returns. */
int filter_open(struct filter *filter, const struct selection *selection,
    const struct filter_request *request, struct jrn_error *err);
/* Whether a transaction counts only if one of its changes passes. */
bool filter_picks_changes(const struct filter *filter);
/* Whether the entry passes, or makes its transaction count.  The caller still
 * asks for the type of each line. */
int filter_test(struct filter *filter, const struct jrn_entry *entry,
    bool *passes, struct jrn_error *err);
/* Notes that the journal has these tables. */
int filter_meet(struct filter *filter, const struct jrn_catalog *tables,
    struct jrn_error *err);
/* JRN_EUSAGE for a pattern or a column that no table so far has answered. */
int filter_check(
    const struct filter *filter, const char *where, struct jrn_error *err);
/* Likewise for a transaction that no entry so far has belonged to. */
int filter_check_txn(
    const struct filter *filter, const char *where, struct jrn_error *err);
void filter_release(struct filter *filter);

#endif
