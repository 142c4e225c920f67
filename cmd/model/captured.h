/* What a model asks of a source: capture_columns, and whole before images.
 *
 * A source remembers capture_columns as a list of choices, each a glob and the
 * names of columns, of which the last that matches a table counts.  Its text is
 * printable ASCII on one line, and "" has no choice. */
#ifndef MODEL_CAPTURED_H
#define MODEL_CAPTURED_H

#include "model/model.h"

struct choice {
	const char *glob;
	const char **names; /* none: every column */
	size_t count;
};

/* Appends the model's choices, with each name spelled as `tables` do. */
void choices_of_model(struct jrn_buf *text, const struct model *model,
    const struct jrn_catalog *tables);
/* Appends more, unless the text ends with those. */
void choices_merge(struct jrn_buf *text, const char *more);
int choices_parse(const char *text, struct jrn_arena *arena,
    struct choice **choices, size_t *count, struct jrn_error *err);
/* The names, as text, of the last choice that matches the table; NULL if none
 * does.  They end at a space or a NUL. */
const char *choices_find(const char *text, const struct jrn_table *table);
/* Whether such names let a column through. */
bool choice_has(const char *names, const char *column);

/* The definition with only the columns that `keep` says, in memory from the
 * arena and from *table.  Whatever needs another column is left out with it,
 * and so is a key that lacks one. */
int table_narrow(const struct jrn_table *table, const bool *keep,
    struct jrn_arena *arena, struct jrn_table *narrow, struct jrn_error *err);
/* The same, by the names of a choice, which may be NULL. */
int table_choose(const struct jrn_table *table, const char *names,
    struct jrn_arena *arena, struct jrn_table *chosen, struct jrn_error *err);

/* JRN_EUSAGE if a choice has left the table no column. */
int captured_check_some(const struct jrn_table *chosen, struct jrn_error *err);
/* For a source that does not log cascades: JRN_EUSAGE if the choices withhold a
 * column that one of the whole table's goes by, on either side. */
int choices_check_cascades(
    const char *text, const struct jrn_table *table, struct jrn_error *err);

/* JRN_EUSAGE if a capture's table has a column that the model withholds. */
int captured_check(const struct model *model, const struct jrn_catalog *tables,
    struct jrn_error *err);
bool model_chooses_columns(const struct model *model);

typedef bool policy_test_fn(
    const struct policy *policy, const struct jrn_table *table);

/* Whether the table's keys need more of an old row than the source's key. */
policy_test_fn policy_needs_images;
/* Globs, from the arena, for the tables of today that pass the test, and for
 * each section under which a later one would. */
int model_globs_where(const struct model *model,
    const struct jrn_catalog *tables, policy_test_fn *test,
    struct jrn_arena *arena, struct patterns *globs, struct jrn_error *err);

#endif
