/* The copy begins and ends at the snapshot's own position, so a load that is
 * any newer passes over it, and an older one takes it. */
#include "capture/refresh.h"
#include "cli/message.h"

struct copy {
	struct sink *sink;
	struct jrn_entry entry;
};

static bool
is_stale(const struct jrn_table *table)
{
	return (table->flags & JRN_TABLE_STALE) != 0;
}

bool
refresh_is_owed(const struct jrn_catalog *tables)
{
	for (size_t i = 0; i < tables->count; i++)
		if (is_stale(tables->tables[i]))
			return true;
	return false;
}

static int
take_row(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct copy *copy = context;

	copy->entry.row = row;
	return sink_change(copy->sink, &copy->entry, err);
}

static int
copy_table(struct sink *sink, struct snapshot *snapshot, uint64_t id,
    struct jrn_error *err)
{
	struct copy copy = {sink, {.type = JRN_CR, .flags = JRN_REFRESH}};
	struct scan scan = {0};

	if (sink_define_fresh(sink, id, err) < 0)
		return err->code;
	scan.table = copy.entry.table =
	    jrn_catalog_find(sink_catalog(sink), id);
	message_detail("journalling a fresh copy of %s", scan.table->name);
	if (sink_change(sink, &copy.entry, err) < 0)
		return err->code;
	copy.entry.type = JRN_PT;
	scan.entry = &copy.entry;
	return snapshot->db->engine->read->scan(
	    snapshot, &scan, take_row, &copy, err);
}

int
refresh_tables(struct sink *sink, struct snapshot *snapshot,
    const struct selection *asked, const struct jrn_txn *reached,
    struct jrn_error *err)
{
	const struct jrn_catalog *tables = sink_catalog(sink);
	struct jrn_txn txn = *reached;
	int rc;

	txn.id = "refresh";
	txn.user = "";
	rc = sink_begin(sink, &txn, err);
	for (size_t i = 0; rc == JRN_OK && i < tables->count; i++) {
		const struct jrn_table *table = tables->tables[i];

		if (is_stale(table) ||
		    (asked != NULL && selection_has(asked, table)))
			rc = copy_table(sink, snapshot, table->id, err);
	}
	if (rc == JRN_END)
		return sink_rollback(sink, err) < 0 ? err->code : JRN_END;
	return rc < 0 ? rc : sink_commit(sink, &txn, false, err);
}
