/* --key: the values that pick out a row. */
#ifndef SHOW_ROW_KEY_H
#define SHOW_ROW_KEY_H

#include "jrn.h"

#define ROW_KEY_TERMS 32

struct row_key_term {
	const char *column;
	const char *text;
	bool is_null;
};

/* Starts zeroed, when it has no terms; the caller releases `text`. */
struct row_key {
	struct row_key_term terms[ROW_KEY_TERMS];
	size_t count;
	struct jrn_buf text;
};

/* Reads "id=7, hall='a,b'". */
int row_key_parse(
    struct row_key *key, const char *typed, struct jrn_error *err);
/* Whether the table has every column. */
bool row_key_fits(const struct row_key *key, const struct jrn_table *table);
/* For a table that fits; `row` may be NULL. */
bool row_key_matches(const struct row_key *key, const struct jrn_table *table,
    const struct jrn_value *row);
/* Fails, for a key that has fitted none of the tables. */
int row_key_refuse(const struct row_key *key, const struct jrn_catalog *tables,
    struct jrn_error *err);

#endif
