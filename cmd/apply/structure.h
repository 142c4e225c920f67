/* What the files that handle whole tables share. */
#ifndef APPLY_STRUCTURE_H
#define APPLY_STRUCTURE_H

#include "apply/applier.h"
#include "apply/difference.h"

/* One table, at one place in the journal. */
struct site {
	struct applier *applier;
	struct task_table *table;
	const struct jrn_entry *entry; /* NULL at the start of a run */
	bool is_skipped; /* a person has asked to skip the entry */
};

/* structure.c */

/* Whether --recover structure covers this place. */
bool site_is_accepted(const struct site *site);
struct licence site_licence(const struct site *site);
/* Fails, if the table is under ddl = no. */
int site_permit(
    const struct site *site, const char *what, struct jrn_error *err);
/* Commits all that comes before the entry, and leaves no transaction open. */
int site_commit(const struct site *site, struct jrn_error *err);
bool site_ddl_commits(const struct site *site);
/* These two go round DDL.  Where that commits by itself, they commit what
 * precedes it, and begin again; a rerun then starts at the entry, so what lies
 * between them must find out whether it was done. */
int site_before_ddl(const struct site *site, struct jrn_error *err);
int site_after_ddl(const struct site *site, int rc, struct jrn_error *err);

/* reshape.c */

enum reshaping {
	RESHAPE_CHANGED, /* the source's table changed here */
	RESHAPE_CLEARED, /* a refresh has emptied the target's */
	RESHAPE_JUMPED   /* a person has moved it across some change */
};

/* Brings the target's table as near to the definition as the licence allows. */
int reshape(const struct site *site, const struct jrn_table *source,
    enum reshaping why, struct jrn_error *err);
/* Makes sure that the target's enum types have the definition's labels. */
int reshape_labels(const struct site *site, const struct jrn_table *source,
    struct jrn_error *err);
/* Opens the lane's mapping for a definition, by the columns that the table
 * follows. */
int reshape_map(const struct site *site, const struct jrn_table *source,
    struct jrn_error *err);
/* Whether some column's older rows lack their values. */
bool reshape_lacks_values(const struct task_table *table);

/* creation.c: the site's table is NULL, or is_new. */
int creation_apply(struct site *site, struct jrn_error *err);

/* place.c */

/* Frees a place of the task's other tables.  JRN_END if a table that is further
 * on has it. */
int place_vacate(const struct site *site, const struct jrn_table *source,
    const struct jrn_table *place, struct jrn_error *err);
int place_rename(const struct site *site, struct jrn_error *err);
/* Gives the target's table the name that the model wants, if that is allowed.
 */
int place_settle(const struct site *site, struct jrn_error *err);
/* These two may free the site's table. */
int place_drop(const struct site *site, struct jrn_error *err);
int place_accept_drop(const struct site *site, struct jrn_error *err);

/* clearing.c: CR, MA, MD, MN and RG; then a CG with JRN_NEEDS_LOAD. */
int clearing_apply(const struct site *site, struct jrn_error *err);
int clearing_withheld(const struct site *site, struct jrn_error *err);
/* Removes the task's rows from the target's table. */
int clearing_empty(const struct site *site, struct jrn_error *err);

#endif
