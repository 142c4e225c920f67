/* A source's rows, as of one moment. */
#ifndef DB_READ_H
#define DB_READ_H

#include "db/db.h"

/* The first member of each driver's snapshot. */
struct snapshot {
	struct db *db;
	struct jrn_cut cut; /* what it holds of the journal; zero with none */
};

/* A part of a table, by its key.  Each bound is a whole row of which only the
 * key is read, or NULL for no bound. */
struct scan {
	const struct jrn_table *table;
	bool ordered;                  /* by key; bounds need it too */
	const struct jrn_value *after; /* exclusive */
	const struct jrn_value *upto;  /* inclusive */
	/* Unless NULL, only the rows with one of these keys, in no order.  They
	 * are whole rows too, one after another, and no key holds NULL. */
	const struct jrn_value *keys;
	size_t key_count;
	/* Unless NULL, it is given each row's member_rank and record number,
	 * where the engine has those, before the row is taken. */
	struct jrn_entry *entry;
	/* Above 0, about that fraction of the rows will do. */
	double sample;
};

struct table_facts {
	uint64_t rows; /* a cheap estimate */
	uint64_t bytes;
	/* Whether the feed may give an update of it whose two images together
	 * lack a value, as with an unchanged TOAST value or a cascade. */
	bool partial_updates;
};

struct read_ops {
	/* Every user table, in today's structure or the open snapshot's.  A
	 * partitioned table is one table.  Warns of what it must leave out. */
	int (*tables)(
	    struct db *db, struct jrn_catalog *tables, struct jrn_error *err);
	/* Opens a snapshot, which uses db until it is closed.  With a journal's
	 * header, it makes sure that this is that journal's source, and fills
	 * in the cut. */
	int (*open)(struct db *db, const struct jrn_header *journal,
	    struct snapshot **snapshot, struct jrn_error *err);
	/* Opens the same moment on another connection; NULL if impossible. */
	int (*join)(struct db *db, const struct snapshot *leader,
	    struct snapshot **snapshot, struct jrn_error *err);
	int (*facts)(struct snapshot *snapshot, const struct jrn_table *table,
	    struct table_facts *facts, struct jrn_error *err);
	/* Streams the rows in bounded memory, encoded as the feed encodes them.
	 * Returns JRN_END, having given no row, if the table was truncated,
	 * rewritten or dropped since the snapshot, which then cannot read it.
	 * Rows that the role may not see are an error, never left out. */
	int (*scan)(struct snapshot *snapshot, const struct scan *scan,
	    db_row_fn *take, void *context, struct jrn_error *err);
	void (*close)(struct snapshot *snapshot);
};

#endif
