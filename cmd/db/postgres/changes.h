/* From rows of text, out of the log or dd_journal, to a journal's entries.
 *
 * Each change has a place: its LSN, or its id in dd_journal.  So has each state
 * of a relation, and a row is read by the last state before its own place. */
#ifndef DB_POSTGRES_CHANGES_H
#define DB_POSTGRES_CHANGES_H

#include "db/postgres/pgoutput.h"
#include "db/postgres/source.h"

/* The server's own texts: record.c */

/* Splits the text of a record, undoing its quoting in place. */
int pg_record_split(
    char *text, size_t len, struct pg_tuple *tuple, struct jrn_error *err);
/* Reads "FOR VALUES ..." on one column into *member, whose bound stays unknown
 * if the text is of another form. */
int pg_bound_parse(const char *text, const struct jrn_column *column,
    struct jrn_member *member, struct jrn_arena *arena, struct jrn_error *err);
/* A field as a number; 0 if it is none. */
uint64_t pg_field_number(const struct jrn_value *field);

/* The states of relations: states.c */

enum pg_event { PG_SET, PG_ADDED, PG_REMOVED, PG_GONE };

struct pg_field {
	uint32_t id; /* of the column, in the table */
	uint32_t type;
	int32_t modifier;
};

/* A row of jrn.structure, which sql/registry.sql explains. */
struct pg_state {
	struct pg_state *next; /* by place */
	struct jrn_arena arena;
	uint64_t id;
	uint64_t place;
	uint32_t relid;
	uint32_t root;
	enum pg_event event;
	bool stale;
	bool needs_load;
	bool late;
	bool first;
	const char *name;
	const char *old_name; /* this and the next two may be NULL */
	const char *bound;
	const char *definition;
	uint32_t bound_column;
	struct pg_field *attributes; /* in the relation's order */
	uint32_t attribute_count;
};

/* Where each column of a table is among a relation's fields. */
struct pg_binding {
	uint64_t state_id; /* 0 until it is made */
	uint64_t stamp;
	uint32_t field_count;
	bool identifies; /* an old row has all that finds it */
	uint16_t *fields;
};

struct pg_relation {
	uint32_t relid;
	struct pg_state *states;
	/* By log, as the last relation message has them; otherwise NULL. */
	struct pgoutput_column *columns;
	uint32_t column_count;
	struct jrn_arena column_arena;
	struct pg_binding binding;
};

/* In order of relid.  Starts zeroed. */
struct pg_relations {
	struct pg_relation **items;
	size_t count;
	size_t cap;
	uint64_t last_late; /* the id of the last late state that was read */
};

struct pg_relation *pg_relation_find(
    const struct pg_relations *relations, uint32_t relid);
int pg_relation_describe(struct pg_relations *relations,
    const struct pgoutput_message *message, struct jrn_error *err);
/* The state in force at a place; NULL if the relation has none, or is NULL. */
struct pg_state *pg_state_at(
    const struct pg_relation *relation, uint64_t place);
/* Puts a state in force from now on, and forgets those before it. */
void pg_state_enter(struct pg_relation *relation, const struct pg_state *state);
/* Takes in a row of jrn.structure.  JRN_END if it is another capture's. */
int pg_states_add(struct pg_relations *relations,
    const struct pg_capture *capture, const struct pg_tuple *row,
    struct pg_state **state, struct jrn_error *err);
/* Reads from the source every state of one relation, or with 0 of all. */
int pg_states_read(struct pg_relations *relations,
    const struct pg_capture *capture, uint32_t relid, struct jrn_error *err);
/* Reads the late states that are new since the last reading. */
int pg_states_read_late(struct pg_relations *relations,
    const struct pg_capture *capture, struct jrn_error *err);
void pg_relations_release(struct pg_relations *relations);

/* Entries: rows.c, structure.c and truncate.c */

/* Starts zeroed but for `capture`. */
struct pg_changes {
	struct pg_capture capture;
	struct pg_relations relations;
	struct sink *sink;
	uint64_t ticket;
	struct jrn_arena arena; /* for one change */
	struct jrn_value before[PG_MAX_FIELDS];
	struct jrn_value row[PG_MAX_FIELDS];
};

struct pg_row_change {
	enum jrn_entry_type type; /* PT, UP or DL */
	uint32_t relid;
	uint64_t place;
	/* A change that has only one image gives it as both. */
	const struct pg_tuple *old;
	const struct pg_tuple *new;
	/* Every state that can bear on this change has been read. */
	bool informed;
};

/* Journals a row, or marks its table stale if it cannot be read for sure.  If
 * it is not `informed` and other states might explain it, returns JRN_END and
 * journals nothing. */
int pg_changes_row(struct pg_changes *changes,
    const struct pg_row_change *change, struct jrn_error *err);
/* Journals what a row of jrn.structure says. */
int pg_changes_structure(struct pg_changes *changes, const struct pg_tuple *row,
    struct jrn_error *err);
/* Journals a state's definition, if it has one. */
int pg_changes_define(struct pg_changes *changes, const struct pg_state *state,
    struct jrn_error *err);
int pg_changes_stale(
    struct pg_changes *changes, uint32_t table_id, struct jrn_error *err);
/* Journals the truncate of one partition, or with `whole` of its table. */
int pg_changes_truncate(struct pg_changes *changes,
    const struct pg_state *state, bool whole, struct jrn_error *err);
/* Journals all that a truncate message lists. */
int pg_changes_truncated(struct pg_changes *changes,
    const struct pgoutput_message *m, struct jrn_error *err);
void pg_changes_release(struct pg_changes *changes);

#endif
