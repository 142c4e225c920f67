/* Adding labels to a target's enum types.  They are read from a definition's
 * notes, which also have the enums beneath arrays, domains and composites.  A
 * label is never removed: other tables may still hold it. */
#include <string.h>

#include "db/postgres/notes.h"
#include "db/postgres/target.h"

/* Gives the statement that adds label $2 to type $1 after label $3, or first if
 * that is null; no row if the label is there, or the type is not. */
static const char addition_sql[] =
    "SELECT format('ALTER TYPE %s ADD VALUE %L', t.oid::regtype, $2::text) || "
    "coalesce(' AFTER ' || quote_literal($3::text), (SELECT ' BEFORE ' || "
    "quote_literal(enumlabel) FROM pg_enum WHERE enumtypid = t.oid "
    "ORDER BY enumsortorder LIMIT 1), '') FROM pg_type t "
    "WHERE t.oid = to_regtype($1) AND t.typtype = 'e' AND NOT EXISTS ("
    "SELECT FROM pg_enum WHERE enumtypid = t.oid AND enumlabel = $2::text)";

struct labelling {
	struct pg *pg;
	struct jrn_buf type;
	struct jrn_buf labels[2]; /* this one and the last, in turn */
	struct jrn_buf sql;
	bool added;
};

static int
label_type(struct labelling *l, const char *list, struct jrn_error *err)
{
	const char *params[] = {jrn_buf_text(&l->type), NULL, NULL};

	for (unsigned i = 0; pg_take_label(&list, &l->labels[i % 2]); i++) {
		int rc = jrn_buf_check(&l->labels[i % 2], err);

		params[2] = params[1];
		params[1] = jrn_buf_text(&l->labels[i % 2]);
		jrn_buf_reset(&l->sql);
		if (rc == JRN_OK &&
		    (rc = pg_query_text(l->pg, addition_sql, params, 3, &l->sql,
			 err)) == JRN_OK) {
			l->added = true;
			rc = pg_query_buf(l->pg, &l->sql, err);
		}
		if (rc < 0)
			return rc;
	}
	return JRN_OK;
}

int
pg_add_labels(
    struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	struct labelling l = {.pg = pg_of(db)};
	bool began;
	int rc;

	if (!pg_is_native(table) || table->note_count == 0)
		return JRN_END;
	rc = pg_enter(l.pg, &began, err);
	for (uint32_t i = 0; rc == JRN_OK && i < table->note_count; i++) {
		const struct jrn_note *note = &table->notes[i];
		const char *name = pg_note_name(note, "enum ");

		if (name == NULL)
			continue;
		jrn_buf_reset(&l.type);
		if ((rc = pg_add_fragment(&l.type, l.pg, table, name, err)) ==
		    JRN_OK)
			rc = label_type(&l, note->value, err);
	}
	jrn_buf_release(&l.type);
	jrn_buf_release(&l.labels[0]);
	jrn_buf_release(&l.labels[1]);
	jrn_buf_release(&l.sql);
	rc = pg_leave(l.pg, began, rc, err);
	return rc == JRN_OK && !l.added ? JRN_END : rc;
}
