/* A source's snapshots: each is a REPEATABLE READ transaction, exported so that
 * other connections can join it.  scan.c reads the tables. */
#include <stdlib.h>
#include <string.h>

#include "db/postgres/postgres.h"
#include "db/read.h"

struct pg_snapshot {
	struct snapshot snapshot;
	struct jrn_arena arena;
	struct jrn_buf name; /* under which it is exported */
	bool by_log;
};

static int
keep_table(
    void *context, struct pg_definition *definition, struct jrn_error *err)
{
	return jrn_catalog_put(context, &definition->table, err);
}

static int
list_tables(struct db *db, struct jrn_catalog *tables, struct jrn_error *err)
{
	struct pg *pg = pg_of(db);
	int rc;

	if (PQtransactionStatus(pg->conn) != PQTRANS_IDLE)
		return pg_definitions(pg, keep_table, tables, err);
	if ((rc = pg_exec(pg,
		 PG_BEGIN_READING
		 "; SET LOCAL search_path = pg_catalog, pg_temp",
		 err)) == JRN_OK &&
	    (rc = pg_exec(pg, pg_bound_locks_sql, err)) == JRN_OK)
		rc = pg_definitions(pg, keep_table, tables, err);
	return pg_end_with(pg, "ROLLBACK", rc, err);
}

static void
close_snapshot(struct snapshot *snapshot)
{
	struct pg_snapshot *s = (struct pg_snapshot *)snapshot;
	struct jrn_error ignored;

	/* This fails only with the connection, which ends the snapshot too. */
	(void)pg_exec(pg_of(snapshot->db), "ROLLBACK", &ignored);
	jrn_arena_release(&s->arena);
	jrn_buf_release(&s->name);
	free(s);
}

/* Hands over a snapshot whose transaction began with the result rc. */
static int
finish_opening(struct pg_snapshot *s, int rc, struct snapshot **snapshot,
    struct jrn_error *err)
{
	struct pg *pg = pg_of(s->snapshot.db);

	if (rc < 0 || (rc = pg_exec(pg, pg_bound_locks_sql, err)) < 0 ||
	    (rc = pg_query_text(pg, "SELECT pg_export_snapshot()", NULL, 0,
		 &s->name, err)) < 0) {
		close_snapshot(&s->snapshot);
		return rc;
	}
	*snapshot = &s->snapshot;
	return JRN_OK;
}

static int
open_snapshot(struct db *db, const struct jrn_header *journal,
    struct snapshot **snapshot, struct jrn_error *err)
{
	struct pg_snapshot *s = calloc(1, sizeof(*s));
	int rc;

	if (s == NULL)
		return jrn_fail_memory(err);
	s->snapshot.db = db;
	s->by_log = journal != NULL && strcmp(journal->method, "log") == 0;
	if (journal != NULL)
		rc = pg_snapshot_tie(
		    pg_of(db), journal, &s->arena, &s->snapshot.cut, err);
	else
		rc = pg_exec(pg_of(db), PG_BEGIN_READING, err);
	return finish_opening(s, rc, snapshot, err);
}

static int
copy_cut(
    struct pg_snapshot *s, const struct jrn_cut *cut, struct jrn_error *err)
{
	struct jrn_range *tickets;

	s->snapshot.cut = *cut;
	if (cut->ticket_count == 0)
		return JRN_OK;
	if ((tickets = jrn_arena_array(
		 &s->arena, cut->ticket_count, sizeof(*tickets))) == NULL)
		return jrn_fail_memory(err);
	s->snapshot.cut.tickets =
	    memcpy(tickets, cut->tickets, cut->ticket_count * sizeof(*tickets));
	return JRN_OK;
}

static int
join_snapshot(struct db *db, const struct snapshot *leader,
    struct snapshot **snapshot, struct jrn_error *err)
{
	const struct pg_snapshot *first = (const struct pg_snapshot *)leader;
	struct pg_snapshot *s = calloc(1, sizeof(*s));
	int rc;

	if (s == NULL)
		return jrn_fail_memory(err);
	s->snapshot.db = db;
	s->by_log = first->by_log;
	if ((rc = copy_cut(s, &leader->cut, err)) == JRN_OK)
		rc = pg_begin_in_snapshot(
		    pg_of(db), jrn_buf_text(&first->name), err);
	return finish_opening(s, rc, snapshot, err);
}

static int
table_facts(struct snapshot *snapshot, const struct jrn_table *table,
    struct table_facts *facts, struct jrn_error *err)
{
	int rc = pg_table_facts(pg_of(snapshot->db), table, facts, err);

	/* Triggers see whole rows. */
	if (!((struct pg_snapshot *)snapshot)->by_log)
		facts->partial_updates = false;
	return rc;
}

const struct read_ops postgres_read_ops = {
    .tables = list_tables,
    .open = open_snapshot,
    .join = join_snapshot,
    .facts = table_facts,
    .scan = pg_scan,
    .close = close_snapshot,
};
