/* Replication slots. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/system.h"
#include "db/postgres/source.h"

enum {
	HAS_FAILOVER_SLOTS = 170000,
	IN_USE_TRIES = 50,
	IN_USE_PAUSE_MS = 100,
	HEX = 16
};

bool
pg_slot_may_come_free(const struct pg *pg, int *tries)
{
	if (!pg_failed_with(pg, "55006") || ++*tries > IN_USE_TRIES ||
	    stop_requested())
		return false;
	clock_sleep_ms(IN_USE_PAUSE_MS);
	return true;
}

int
pg_slot_drop(struct pg *pg, const char *name, struct jrn_error *err)
{
	int rc, tries = 0;

	do
		rc = pg_query(pg,
		    "SELECT pg_drop_replication_slot(slot_name) "
		    "FROM pg_replication_slots WHERE slot_name = $1",
		    &name, 1, NULL, err);
	while (rc < 0 && pg_slot_may_come_free(pg, &tries));
	if (rc < 0 && pg_failed_with(pg, "55006"))
		return jrn_hint(err, "Stop the jrn-capture that is using it.");
	return rc;
}

static int
import_snapshot(struct pg *pg, const PGresult *created, uint64_t *lsn,
    struct jrn_error *err)
{
	char *slash;

	if (PQntuples(created) != 1 || PQnfields(created) < 3)
		return pg_fail(pg, created, err);
	*lsn = strtoull(PQgetvalue(created, 0, 1), &slash, HEX) << 32;
	if (*slash != '/')
		return pg_fail(pg, created, err);
	*lsn |= strtoull(slash + 1, NULL, HEX);
	return pg_begin_in_snapshot(pg, PQgetvalue(created, 0, 2), err);
}

static int
create_on(struct pg *sender, struct pg *pg, const char *name, bool temporary,
    uint64_t *lsn, struct jrn_error *err)
{
	char sql[160];
	PGresult *created;
	int rc;

	(void)snprintf(sql, sizeof sql,
	    "CREATE_REPLICATION_SLOT %s %sLOGICAL pgoutput %s", name,
	    temporary ? "TEMPORARY " : "",
	    !temporary && pg->version >= HAS_FAILOVER_SLOTS
		? "(SNAPSHOT 'export', FAILOVER)"
		: "EXPORT_SNAPSHOT");
	message_detail(
	    "making slot %s, once the open transactions have ended", name);
	if ((rc = pg_query(sender, sql, NULL, 0, &created, err)) == JRN_OK)
		rc = import_snapshot(pg, created, lsn, err);
	PQclear(created);
	if (rc < 0 || !temporary)
		return rc;
	/* Closing would drop it too, but perhaps not before the next is wanted.
	 */
	(void)snprintf(sql, sizeof sql, "DROP_REPLICATION_SLOT %s", name);
	return pg_exec(sender, sql, err);
}

int
pg_slot_create(
    struct pg *pg, const char *name, uint64_t *lsn, struct jrn_error *err)
{
	char temporary[PG_MAX_NAME];
	struct pg *sender;
	uint64_t id;
	int rc;

	if (random_id(&id, err) < 0 ||
	    pg_open(&sender, pg, PG_REPLICATION, err) < 0)
		return err->code;
	(void)snprintf(
	    temporary, sizeof temporary, "jrn_snapshot_%" PRIx64, id);
	rc = create_on(sender, pg, name != NULL ? name : temporary,
	    name == NULL, lsn, err);
	pg_close(sender);
	return rc;
}

static int
judge_slot(const struct pg_capture *capture, const PGresult *state,
    uint64_t lsn, struct pg_slot *slot, struct jrn_error *err)
{
	const char *label = capture->pg->label, *name = capture->name;
	const struct jrn_pos from = lsn != 0
	    ? pg_lsn_pos(lsn)
	    : (struct jrn_pos){.text = "the last capture"};
	uint64_t log_end;

	if (PQntuples(state) == 0)
		return jrn_fail(err, JRN_EGAP,
		    "%s: replication slot %s is gone, and with it the changes "
		    "after %s",
		    label, name, from.text);
	slot->confirmed = pg_number_at(state, 0);
	log_end = pg_number_at(state, 1);
	if (pg_true_at(state, 2))
		return jrn_fail(err, JRN_EGAP,
		    "%s: the server invalidated replication slot %s, so the "
		    "changes from %s to %s are gone",
		    label, name, from.text, pg_lsn_pos(log_end).text);
	if (!pg_true_at(state, 3))
		return jrn_fail(err, JRN_EGAP,
		    "%s: publication %s was dropped or altered, so slot %s "
		    "cannot give the changes after %s",
		    label, name, name, from.text);
	if (lsn != 0 && slot->confirmed > lsn)
		return jrn_fail(err, JRN_EGAP,
		    "%s: replication slot %s has moved on, or the journal has "
		    "lost its end, so the changes from %s to %s are gone",
		    label, name, from.text, pg_lsn_pos(slot->confirmed).text);
	if (lsn > log_end)
		return jrn_fail(err, JRN_EGAP,
		    "%s: the log ends at %s, before %s, as in a server that "
		    "was restored from a backup",
		    label, pg_lsn_pos(log_end).text, from.text);
	return JRN_OK;
}

/* Left to itself, the server starts later than asked, or waits beyond the end
 * of its log, and says nothing.  An lsn of 0 asks only whether the slot works.
 */
int
pg_slot_covers(const struct pg_capture *capture, uint64_t lsn,
    struct pg_slot *slot, struct jrn_error *err)
{
	PGresult *state;
	int rc;

	if (pg_capture_query(capture,
		"SELECT confirmed_flush_lsn - '0/0', "
		"pg_current_wal_flush_lsn() - '0/0', wal_status = 'lost' "
		"OR to_jsonb(s) ->> 'invalidation_reason' IS NOT "
		"NULL, " PG_PUBLICATION_IS_WHOLE(
		    "slot_name") "FROM pg_replication_slots s WHERE slot_name "
				 "= 'jrn_' || $1 "
				 "AND database = current_database()",
		&state, err) < 0)
		return err->code;
	rc = judge_slot(capture, state, lsn, slot, err);
	PQclear(state);
	return rc < 0 ? pg_hint_refresh(capture, err) : JRN_OK;
}
