/* Following a type that the source renames, or moves to another schema. */
#include <string.h>

#include "db/postgres/notes.h"
#include "db/postgres/target.h"

/* Gives the statements that make type $1 into $2: none unless the first is a
 * user's, and the second is free.  Midway it has a name of ours, since the old
 * one may be taken in the new schema. */
static const char renaming_sql[] =
    "SELECT p[1], CASE WHEN n.nspname = p[1] "
    "THEN format('ALTER TYPE %s RENAME TO %I', t.oid::regtype, p[2]) "
    "ELSE format('ALTER TYPE %1$s RENAME TO %2$I; "
    "ALTER TYPE %3$I.%2$I SET SCHEMA %4$I; "
    "ALTER TYPE %4$I.%2$I RENAME TO %5$I', "
    "t.oid::regtype, 'jrn_renamed_' || t.oid, n.nspname, p[1], p[2]) END "
    "FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace, "
    "parse_ident($2) p WHERE t.oid = to_regtype($1) AND to_regtype($2) IS NULL "
    "AND cardinality(p) = 2 AND t.oid >= " PG_FIRST_USER_OID;

/* The name that the definition has for the type of that note, or NULL. */
static const char *
name_in(const struct jrn_table *table, const struct jrn_note *id)
{
	for (uint32_t i = 0; i < table->note_count; i++) {
		const char *name = pg_note_name(&table->notes[i], "type-id ");

		if (name != NULL &&
		    strcmp(table->notes[i].value, id->value) == 0)
			return name;
	}
	return NULL;
}

static int
rename_type(struct pg *pg, const struct type_change *change, const char *from,
    const char *to, struct jrn_error *err)
{
	struct jrn_buf old = {0}, new = {0};
	PGresult *result = NULL;
	int rc;

	if ((rc = pg_add_fragment(&old, pg, change->was, from, err)) ==
		JRN_OK &&
	    (rc = pg_add_fragment(&new, pg, change->now, to, err)) == JRN_OK &&
	    (rc = pg_query(pg, renaming_sql,
		 (const char *[]){jrn_buf_text(&old), jrn_buf_text(&new)}, 2,
		 &result, err)) == JRN_OK &&
	    PQntuples(result) == 1 &&
	    (rc = pg_make_schema(pg, PQgetvalue(result, 0, 0), err)) == JRN_OK)
		rc = pg_exec(pg, PQgetvalue(result, 0, 1), err);
	PQclear(result);
	jrn_buf_release(&old);
	jrn_buf_release(&new);
	return rc;
}

int
pg_rename_types(
    struct db *db, const struct type_change *change, struct jrn_error *err)
{
	const struct jrn_table *was = change->was;
	struct pg *pg = pg_of(db);
	int rc = JRN_OK;

	for (uint32_t i = 0;
	     rc == JRN_OK && pg_is_native(was) && i < was->note_count; i++) {
		const char *from = pg_note_name(&was->notes[i], "type-id ");
		const char *to =
		    from != NULL ? name_in(change->now, &was->notes[i]) : NULL;
		bool began;

		if (to == NULL || strcmp(from, to) == 0)
			continue;
		if ((rc = pg_enter(pg, &began, err)) == JRN_OK)
			rc = rename_type(pg, change, from, to, err);
		rc = pg_leave(pg, began, rc, err);
	}
	return rc;
}
