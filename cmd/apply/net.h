/* Net changes: repeated writes to a row fold into one, in memory.
 *
 * A net stands between its connection and the callers of its write_ops.  While
 * it gathers, it keeps writes back.  Any other write to a table sends that
 * table's first, and a call that reads, removes or reshapes rows sends all.  So
 * a caller can tell only by failures: they come later, a unique index may
 * refuse an order of rows that the source never had, and db->failed_tag then
 * names only the table. The exception is the count that flush() gives, which is
 * of no use while it gathers. */
#ifndef APPLY_NET_H
#define APPLY_NET_H

#include "db/write.h"

struct net;

/* What is kept back is sent whenever it takes `memory` bytes. */
int net_attach(
    struct net **attached, struct db *db, size_t memory, struct jrn_error *err);
/* NULL is allowed. */
void net_detach(struct net *net);

void net_gather(struct net *net, bool gathers);

/* Whether anything was kept back in this transaction, or in the one that has
 * just failed. */
bool net_was_used(const struct net *net);
/* After a failure, the table whose net changes were at fault; NULL if unknown.
 */
const struct target_table *net_culprit(const struct net *net);

#endif
