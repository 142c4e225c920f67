/* Which rows a new one collides with.  A test may find rows that do not, since
 * only those that are gone afterwards count, but must miss none, must raise no
 * error, and must be one that the index serves. */
#include <ctype.h>
#include <inttypes.h>

#include "db/sqlite/conflict.h"
#include "db/sqlite/token.h"

uint32_t
identity_count(const struct jrn_table *table)
{
	if (lite_has_note(table, NOTE_WITHOUT_ROWID))
		return table->indexes[0].columns.count;
	return lite_rowid_name(table) != NULL;
}

void
identity_column(struct jrn_buf *sql, const struct jrn_table *table,
    const char *row, uint32_t place)
{
	const char *name = lite_rowid_name(table);

	if (name == NULL)
		name = table->columns[table->indexes[0].columns.at[place]].name;
	jrn_buf_printf(sql, "%s.", row);
	lite_name(sql, name);
}

/* An index's terms, and its WHERE, which is empty if it has none. */
struct index_text {
	struct span terms;
	struct span where;
};

static struct index_text
split_index(const struct jrn_index *index)
{
	struct index_text text = {span_of(""), span_of(index->native)};

	span_take_brackets(&text.where, &text.terms);
	span_skip_past(&text.where, "WHERE");
	return text;
}

/* Appends the COLLATE of the next term, if it has one. */
static void
next_collation(struct jrn_buf *sql, struct span *terms)
{
	struct span term;
	struct span name;

	if (span_take_item(terms, &term) && span_skip_past(&term, "COLLATE") &&
	    token_next(&term, &name)) {
		struct jrn_buf plain = {0};

		token_unquote(&plain, name);
		jrn_buf_puts(sql, " COLLATE ");
		lite_name(sql, jrn_buf_text(&plain));
		sql->failed |= plain.failed;
		jrn_buf_release(&plain);
	}
}

void
identity_terms(struct jrn_buf *sql, const struct jrn_table *table)
{
	const struct jrn_index *primary = sql_primary_index(table);
	struct span terms;

	if (primary == NULL) {
		sql_columns(sql, &lite_dialect, table, table->key);
		return;
	}
	terms = split_index(primary).terms;
	for (uint32_t i = 0; i < primary->columns.count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : "");
		lite_name(sql, table->columns[primary->columns.at[i]].name);
		next_collation(sql, &terms);
	}
}

void
identity_test(
    struct jrn_buf *sql, const struct jrn_table *table, const char *row)
{
	struct span terms = lite_has_note(table, NOTE_WITHOUT_ROWID)
	    ? split_index(&table->indexes[0]).terms
	    : span_of("");

	for (uint32_t i = 0; i < identity_count(table); i++) {
		jrn_buf_puts(sql, i > 0 ? " AND " : "");
		identity_column(sql, table, "jrn_row", i);
		jrn_buf_puts(sql, " = ");
		if (row != NULL)
			identity_column(sql, table, row, i);
		else
			jrn_buf_printf(sql, "jrn_conflict.k%" PRIu32, i + 1);
		next_collation(sql, &terms);
	}
}

/* In DEFAULT, a lone name that is none of these words stands for a string. */
static bool
is_string_by_name(struct span rest, struct span *name)
{
	static const char *const words[] = {"NULL", "TRUE", "FALSE",
	    "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"};
	struct span more;

	if (!token_next(&rest, name) || token_next(&rest, &more) ||
	    *name->start == '\'' || isdigit((unsigned char)*name->start))
		return false;
	for (size_t i = 0; i < sizeof words / sizeof *words; i++)
		if (token_is(*name, words[i]))
			return false;
	return true;
}

static void
default_value(struct jrn_buf *sql, const struct jrn_column *column)
{
	struct jrn_buf text = {0};
	struct span name;

	if (!is_string_by_name(span_of(column->expression), &name)) {
		jrn_buf_puts(sql, column->expression);
		return;
	}
	token_unquote(&text, name);
	lite_literal(sql, jrn_buf_text(&text));
	sql->failed = sql->failed || text.failed;
	jrn_buf_release(&text);
}

/* REPLACE turns a forbidden NULL into the default, after BEFORE triggers. */
static void
new_value(struct jrn_buf *sql, const struct jrn_column *column)
{
	const bool may_default = column->expression[0] != '\0' &&
	    (column->flags & (JRN_COL_NOT_NULL | JRN_COL_GENERATED)) ==
		JRN_COL_NOT_NULL;

	jrn_buf_puts(sql, may_default ? "ifnull(NEW." : "NEW.");
	lite_name(sql, column->name);
	if (may_default) {
		jrn_buf_puts(sql, ", ");
		default_value(sql, column);
		jrn_buf_putc(sql, ')');
	}
}

static void
columns_test(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index, struct span terms)
{
	for (uint32_t i = 0; i < index->columns.count; i++) {
		const struct jrn_column *column =
		    &table->columns[index->columns.at[i]];

		jrn_buf_puts(sql, i > 0 ? " AND jrn_row." : "jrn_row.");
		lite_name(sql, column->name);
		jrn_buf_puts(sql, " = ");
		new_value(sql, column);
		next_collation(sql, &terms);
	}
}

static struct span
without_order(struct span term)
{
	struct span rest = term;
	struct span token;
	struct span last = span_of("");

	while (token_next(&rest, &token))
		last = token;
	if (token_is(last, "ASC") || token_is(last, "DESC"))
		term.end = last.start;
	return term;
}

/* Appends NEW as a table of one row, with the columns that the index names. */
static void
new_as_table(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index)
{
	jrn_buf_puts(sql, "(SELECT 1");
	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];

		if (!span_mentions(span_of(index->native), column->name))
			continue;
		jrn_buf_puts(sql, ", ");
		new_value(sql, column);
		jrn_buf_puts(sql, " AS ");
		lite_name(sql, column->name);
	}
	jrn_buf_putc(sql, ')');
}

/* An expression may fail on a row that the index's WHERE leaves out. */
static void
expressions_test(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index, struct index_text text)
{
	struct span term;

	for (bool first = true; span_take_item(&text.terms, &term);
	     first = false) {
		jrn_buf_puts(sql, first ? "(" : " AND (");
		span_copy(sql, without_order(term));
		jrn_buf_puts(sql, ") = (SELECT ");
		span_copy(sql, without_order(term));
		jrn_buf_puts(sql, " FROM ");
		new_as_table(sql, table, index);
		if (text.where.start != text.where.end) {
			jrn_buf_puts(sql, " WHERE ");
			span_copy(sql, text.where);
		}
		jrn_buf_putc(sql, ')');
	}
}

static void
index_test(struct jrn_buf *sql, const struct jrn_table *table,
    const struct jrn_index *index)
{
	const struct index_text text = split_index(index);
	struct span terms = text.terms;
	struct span term;
	uint32_t term_count = 0;

	if (text.where.start != text.where.end) {
		jrn_buf_putc(sql, '(');
		span_copy(sql, text.where);
		jrn_buf_puts(sql, ") AND ");
	}
	while (span_take_item(&terms, &term))
		term_count++;
	if (term_count == index->columns.count)
		columns_test(sql, table, index, text.terms);
	else
		expressions_test(sql, table, index, text);
}

/* Whether there is a rowid that no index of the definition stands for. */
static bool
has_bare_rowid(const struct jrn_table *table)
{
	return lite_rowid_name(table) != NULL &&
	    !(table->key.count == 1 &&
		(table->columns[table->key.at[0]].flags & JRN_COL_SERIAL));
}

uint32_t
conflict_count(const struct jrn_table *table)
{
	uint32_t count = has_bare_rowid(table);

	for (uint32_t i = 0; i < table->index_count; i++)
		count += (table->indexes[i].flags & JRN_INDEX_UNIQUE) != 0;
	return count;
}

void
conflict_test(struct jrn_buf *sql, const struct jrn_table *table, uint32_t way)
{
	for (uint32_t i = 0; i < table->index_count; i++) {
		if ((table->indexes[i].flags & JRN_INDEX_UNIQUE) &&
		    way-- == 0) {
			index_test(sql, table, &table->indexes[i]);
			return;
		}
	}
	identity_test(sql, table, "NEW");
}
