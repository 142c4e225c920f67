/* Reading a definition's notes on users' types; usertypes.c has their kinds. */
#ifndef DB_POSTGRES_NOTES_H
#define DB_POSTGRES_NOTES_H

#include "jrn.h"

#define PG_MULTIRANGE_OPTION "multirange_type_name = "

struct pg_field {
	const char *name; /* unquoted */
	const char *type; /* as SQL */
	unsigned long id; /* the source's, which a rename keeps; or 0 */
};

struct pg_fields {
	struct pg_field *at;
	size_t count;
};

/* The name in a note's key of that kind, such as "domain "; otherwise NULL. */
const char *pg_note_name(const struct jrn_note *note, const char *kind);
/* The value of the note of that kind on that type, or NULL. */
const char *pg_note_on(
    const struct jrn_table *table, const char *kind, const char *type);
/* Reads a list such as (a integer, "b c" numeric(5,2)). */
int pg_read_fields(const char *list, struct jrn_arena *arena,
    struct pg_fields *fields, struct jrn_error *err);
/* Takes the next label off a list such as ('a', 'it''s'). */
bool pg_take_label(const char **list, struct jrn_buf *label);

#endif
