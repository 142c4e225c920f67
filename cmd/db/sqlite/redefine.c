/* Editing the SQL that made a table, so that a rebuild keeps whatever defaults,
 * checks and foreign keys a person gave it.  Its first items are the columns,
 * in the shape's order and already renamed; the rest are constraints. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "db/sqlite/target.h"
#include "db/sqlite/token.h"

struct editor {
	struct jrn_buf *sql;
	const struct alteration *what;
	struct span rest; /* of the item at work */
	struct span word; /* its next word, or brackets with their contents */
	bool has_word;
};

bool
lite_mentions_dropped(const struct alteration *alteration, const char *sql)
{
	for (uint32_t i = 0; i < alteration->change_count; i++) {
		char name[sizeof LITE_RENAMED + sizeof "4294967295"];

		(void)snprintf(
		    name, sizeof name, LITE_RENAMED, alteration->changes[i].at);
		if (alteration->changes[i].drop &&
		    span_mentions(span_of(sql), name))
			return true;
	}
	return false;
}

int
lite_added_sql(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_column *column, struct jrn_error *err)
{
	lite_name(sql, column->name);
	jrn_buf_putc(sql, ' ');
	lite_type_sql(sql, table, column);
	return lite_options_sql(sql, table, column, err);
}

static void
advance(struct editor *e)
{
	struct span inside;

	e->has_word = token_next(&e->rest, &e->word);
	if (!e->has_word || !token_is(e->word, "("))
		return;
	e->rest.start = e->word.start;
	e->has_word = span_take_brackets(&e->rest, &inside);
	e->word.end = e->rest.start;
}

static bool
is_at(const struct editor *e, const char *word)
{
	return e->has_word && token_is(e->word, word);
}

static bool
is_at_any(const struct editor *e, const char *const *words)
{
	while (*words != NULL && !is_at(e, *words))
		words++;
	return *words != NULL;
}

/* Whether a column's constraint begins here, after the word `last`. */
static bool
begins_clause(const struct editor *e, struct span last)
{
	static const char *const firsts[] = {"CONSTRAINT", "PRIMARY", "UNIQUE",
	    "CHECK", "DEFAULT", "COLLATE", "REFERENCES", "GENERATED", "AS",
	    NULL};
	struct span rest = e->rest, next;

	if (is_at(e, "NOT"))
		return token_next(&rest, &next) && token_is(next, "NULL");
	return is_at_any(e, firsts) && !token_is(last, "SET") &&
	    !token_is(last, "ALWAYS");
}

/* Takes the word, and those after it up to the next constraint. */
static struct span
take_clause(struct editor *e)
{
	struct span clause = e->word, last;

	do {
		last = e->word;
		advance(e);
	} while (e->has_word && !begins_clause(e, last));
	clause.end = last.end;
	return clause;
}

static void
copy(struct editor *e, struct span span)
{
	jrn_buf_add(e->sql, span.start, (size_t)(span.end - span.start));
	jrn_buf_putc(e->sql, ' ');
}

static const struct jrn_index *
lost_index(const struct alteration *what, uint32_t i)
{
	return &what->shape->indexes[what->lost_indexes.at[i]];
}

static bool
loses_primary_key(const struct alteration *what)
{
	for (uint32_t i = 0; i < what->lost_indexes.count; i++)
		if (lost_index(what, i)->flags & JRN_INDEX_PRIMARY)
			return true;
	return false;
}

static bool
names_column(const struct alteration *what, struct span term, uint32_t at)
{
	const struct column_change *change = lite_change_at(what, at);

	return span_mentions(term,
	    change != NULL ? change->column.name
			   : what->shape->columns[at].name);
}

/* `terms` is a list that names the columns of a UNIQUE constraint. */
static bool
loses_unique(const struct alteration *what, struct span terms)
{
	for (uint32_t i = 0; i < what->lost_indexes.count; i++) {
		const struct jrn_index *index = lost_index(what, i);
		bool same = (index->flags &
				(JRN_INDEX_CONSTRAINT | JRN_INDEX_PRIMARY)) ==
		    JRN_INDEX_CONSTRAINT;
		struct span rest = terms, term;
		uint32_t count = 0;

		while (same && span_take_item(&rest, &term))
			same = count < index->columns.count &&
			    names_column(
				what, term, index->columns.at[count++]);
		if (same && count == index->columns.count)
			return true;
	}
	return false;
}

static bool
mentions_dropped(const struct alteration *what, struct span span)
{
	struct jrn_buf text = {0};
	bool mentions;

	span_copy(&text, span);
	mentions = lite_mentions_dropped(what, jrn_buf_text(&text));
	jrn_buf_release(&text);
	return mentions;
}

/* Whether the constraint that begins at the editor's word is left out. */
static bool
loses_clause(const struct editor *e, const struct column_change *change,
    struct span name)
{
	static const char *const options[] = {
	    "COLLATE", "GENERATED", "AS", NULL};
	const struct alteration *what = e->what;

	if (is_at(e, "PRIMARY"))
		return loses_primary_key(what);
	if (is_at(e, "UNIQUE"))
		return loses_unique(what, name);
	if (change == NULL)
		return false;
	if (is_at(e, "NOT"))
		return true;
	return change->retype && is_at_any(e, options) &&
	    strcmp(what->goal->engine, what->shape->engine) == 0;
}

/* A rowid's column has no other name for its type. */
static void
write_type(struct editor *e, const struct column_change *change)
{
	const struct jrn_column *column = &change->column;

	if (e->what->shape->columns[change->at].flags & JRN_COL_SERIAL &&
	    column->type == JRN_T_INT &&
	    !(column->size == 8 && column->flags & JRN_COL_UNSIGNED))
		jrn_buf_puts(e->sql, "INTEGER");
	else
		lite_type_sql(e->sql, e->what->goal, column);
	jrn_buf_putc(e->sql, ' ');
}

static int
edit_column(
    struct editor *e, const struct column_change *change, struct jrn_error *err)
{
	const bool retype = change != NULL && change->retype;
	const struct span name = e->word;
	const struct span name_and_type = take_clause(e);

	copy(e, retype ? name : name_and_type);
	if (retype)
		write_type(e, change);
	while (e->has_word) {
		const bool is_check = is_at(e, "CHECK");
		const bool loses = loses_clause(e, change, name);
		const struct span clause = take_clause(e);

		if (!loses && !(is_check && mentions_dropped(e->what, clause)))
			copy(e, clause);
	}
	if (change != NULL && change->column.flags & JRN_COL_NOT_NULL)
		jrn_buf_puts(e->sql, "NOT NULL");
	return retype
	    ? lite_options_sql(e->sql, e->what->goal, &change->column, err)
	    : JRN_OK;
}

static bool
loses_constraint(const struct alteration *what, struct span item)
{
	struct span primary = item, unique = item, terms;

	if (mentions_dropped(what, item))
		return true;
	if (span_skip_past(&primary, "PRIMARY"))
		return loses_primary_key(what);
	return span_skip_past(&unique, "UNIQUE") &&
	    span_take_brackets(&unique, &terms) && loses_unique(what, terms);
}

static void
begin_item(struct editor *e, size_t start)
{
	jrn_buf_puts(e->sql, e->sql->len > start ? ",\n  " : "(\n  ");
}

static int
edit_columns(struct editor *e, struct span *items, struct jrn_error *err)
{
	const struct alteration *what = e->what;
	const size_t start = e->sql->len;
	int rc = JRN_OK;

	for (uint32_t i = 0; rc == JRN_OK && i < what->shape->column_count &&
	     span_take_item(items, &e->rest);
	     i++) {
		const struct column_change *change = lite_change_at(what, i);

		if (change != NULL && change->drop)
			continue;
		begin_item(e, start);
		advance(e);
		rc = edit_column(e, change, err);
	}
	for (uint32_t i = 0; rc == JRN_OK && i < what->change_count; i++) {
		if (what->changes[i].at >= 0)
			continue;
		begin_item(e, start);
		rc = lite_added_sql(
		    e->sql, what->goal, &what->changes[i].column, err);
	}
	return rc;
}

int
lite_redefine(struct jrn_buf *sql, const struct alteration *alteration,
    const char *old, struct jrn_error *err)
{
	const struct jrn_table *shape = alteration->shape;
	const struct jrn_table *goal = alteration->goal;
	const bool strict = lite_has_note(shape, NOTE_STRICT) &&
	    (strcmp(goal->engine, shape->engine) != 0 ||
		lite_has_note(goal, NOTE_STRICT));
	struct editor editor = {.sql = sql, .what = alteration};
	struct span rest = span_of(old), items = span_of(""), item;

	span_take_brackets(&rest, &items);
	if (edit_columns(&editor, &items, err) < 0)
		return err->code;
	while (span_take_item(&items, &item)) {
		if (loses_constraint(alteration, item))
			continue;
		jrn_buf_puts(sql, ",\n  ");
		span_copy(sql, item);
	}
	jrn_buf_puts(sql, strict ? "\n) STRICT" : "\n)");
	if (lite_has_note(shape, NOTE_WITHOUT_ROWID) &&
	    !loses_primary_key(alteration))
		jrn_buf_puts(
		    sql, strict ? ", WITHOUT ROWID" : " WITHOUT ROWID");
	return JRN_OK;
}
