/* The witness of a snapshot: the last id that it sees, that row's time, and how
 * many ids it sees.  A restored source lacks some, or has given the last to
 * another change. */
#include <inttypes.h>
#include <stdlib.h>

#include "db/dd.h"
#include "db/read.h"

static uint64_t
count_upto(const struct jrn_range *ranges, size_t count, uint64_t last)
{
	uint64_t ids = 0;

	for (size_t i = 0; i < count && ranges[i].first <= last; i++)
		ids += (ranges[i].last < last ? ranges[i].last : last) -
		    ranges[i].first + 1;
	return ids;
}

int
dd_witness(
    struct snapshot *snapshot, struct jrn_buf *text, struct jrn_error *err)
{
	const struct jrn_cut *cut = &snapshot->cut;
	uint64_t last, time;
	int rc;

	if (cut->ticket_count == 0)
		return JRN_END;
	last = cut->tickets[cut->ticket_count - 1].last;
	rc = dd_of(snapshot->db)->time_of(snapshot->db, last, &time, err);
	if (rc == JRN_OK)
		jrn_buf_printf(text, "%" PRIu64 " %" PRIu64 " %" PRIu64, last,
		    time, count_upto(cut->tickets, cut->ticket_count, last));
	return rc;
}

static int
compare(struct db *db, const char *text, struct jrn_error *err)
{
	const struct dd_ops *dd = dd_of(db);
	char *rest;
	const uint64_t last = strtoull(text, &rest, 10);
	const uint64_t time = strtoull(rest, &rest, 10);
	struct dd_ids ids = {0};
	uint64_t found;
	int rc;

	if ((rc = dd->time_of(db, last, &found, err)) == JRN_OK &&
	    (rc = dd->read_ids(db, DD_READING, &ids, err)) == JRN_OK &&
	    (found != time ||
		count_upto(ids.ranges, ids.count, last) <
		    strtoull(rest, NULL, 10)))
		rc = JRN_END;
	dd_ids_release(&ids);
	return rc;
}

int
dd_still_has(struct db *db, const char *witness, struct jrn_error *err)
{
	const struct dd_ops *dd = dd_of(db);
	int rc = dd->begin(db, DD_READING, err);

	if (rc < 0)
		return rc;
	rc = compare(db, witness, err);
	return dd->end(db, DD_READING, rc < 0 ? rc : JRN_OK, err) < 0
	    ? err->code
	    : rc;
}
