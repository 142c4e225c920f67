/* Describing a table, and how it changed.  Columns are told apart by id, and
 * indexes by name. */
#include <string.h>

#include "format/definition.h"
#include "format/value.h"

/* Clauses, with semicolons between them. */
struct clauses {
	struct jrn_buf *out;
	size_t count;
};

static void
add_type(struct jrn_buf *out, const struct jrn_column *column)
{
	format_name(out,
	    column->native[0] != '\0' ? column->native
				      : jrn_type_name(column->type));
	if (column->collation[0] != '\0') {
		jrn_buf_puts(out, " collate ");
		format_name(out, column->collation);
	}
	if (column->flags & JRN_COL_NOT_NULL)
		jrn_buf_puts(out, " not null");
	if (column->expression[0] != '\0') {
		jrn_buf_puts(out,
		    (column->flags & JRN_COL_GENERATED) ? " as " : " default ");
		format_name(out, column->expression);
	}
}

static void
add_column(struct jrn_buf *out, const struct jrn_column *column)
{
	format_name(out, column->name);
	jrn_buf_putc(out, ' ');
	add_type(out, column);
}

static void
add_key(struct jrn_buf *out, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->key.count; i++) {
		jrn_buf_puts(out, i == 0 ? "key (" : ", ");
		format_name(out, table->columns[table->key.at[i]].name);
	}
	jrn_buf_puts(out, table->key.count > 0 ? ")" : "no key");
}

void
format_definition(struct jrn_buf *out, const struct jrn_table *table)
{
	jrn_buf_putc(out, '(');
	for (uint32_t i = 0; i < table->column_count; i++) {
		if (i > 0)
			jrn_buf_puts(out, ", ");
		add_column(out, &table->columns[i]);
	}
	jrn_buf_puts(out, ") ");
	add_key(out, table);
}

static void
begin_clause(struct clauses *clauses, const char *words, const char *name)
{
	if (clauses->count++ > 0)
		jrn_buf_puts(clauses->out, "; ");
	jrn_buf_puts(clauses->out, words);
	format_name(clauses->out, name);
}

const struct jrn_column *
column_by_id(const struct jrn_table *table, uint32_t id)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].id == id)
			return &table->columns[i];
	return NULL;
}

static bool
same_type(const struct jrn_column *a, const struct jrn_column *b)
{
	return a->type == b->type && a->flags == b->flags &&
	    a->size == b->size && a->scale == b->scale &&
	    strcmp(a->native, b->native) == 0 &&
	    strcmp(a->collation, b->collation) == 0 &&
	    strcmp(a->expression, b->expression) == 0;
}

static bool
same_labels(const struct jrn_column *a, const struct jrn_column *b)
{
	bool same = a->label_count == b->label_count;

	for (uint32_t i = 0; same && i < a->label_count; i++)
		same = strcmp(a->labels[i], b->labels[i]) == 0;
	return same;
}

static void
compare_column(struct clauses *clauses, const struct jrn_column *old,
    const struct jrn_column *column)
{
	if (old == NULL) {
		begin_clause(clauses, "added ", "");
		add_column(clauses->out, column);
		return;
	}
	if (strcmp(old->name, column->name) != 0) {
		begin_clause(clauses, "renamed ", old->name);
		jrn_buf_puts(clauses->out, " to ");
		format_name(clauses->out, column->name);
	}
	if (!same_type(old, column)) {
		begin_clause(clauses, "changed ", column->name);
		jrn_buf_puts(clauses->out, " from ");
		add_type(clauses->out, old);
		jrn_buf_puts(clauses->out, " to ");
		add_type(clauses->out, column);
	}
	if (!same_labels(old, column))
		begin_clause(clauses, "changed the labels of ", column->name);
}

static bool
same_key(const struct jrn_table *a, const struct jrn_table *b)
{
	bool same = a->key.count == b->key.count;

	for (uint32_t i = 0; same && i < a->key.count; i++)
		same =
		    a->columns[a->key.at[i]].id == b->columns[b->key.at[i]].id;
	return same;
}

/* Names each index of `table` that `other` lacks. */
static void
list_indexes(struct clauses *clauses, const char *words,
    const struct jrn_table *table, const struct jrn_table *other)
{
	for (uint32_t i = 0; i < table->index_count; i++) {
		const char *name = table->indexes[i].name;
		bool shared = false;

		for (uint32_t k = 0; k < other->index_count; k++)
			shared |= strcmp(other->indexes[k].name, name) == 0;
		if (!shared)
			begin_clause(clauses, words, name);
	}
}

void
format_difference(struct jrn_buf *out, const struct jrn_table *before,
    const struct jrn_table *after)
{
	struct clauses clauses = {.out = out};

	for (uint32_t i = 0; i < before->column_count; i++)
		if (column_by_id(after, before->columns[i].id) == NULL)
			begin_clause(
			    &clauses, "dropped ", before->columns[i].name);
	for (uint32_t i = 0; i < after->column_count; i++)
		compare_column(&clauses,
		    column_by_id(before, after->columns[i].id),
		    &after->columns[i]);
	if (!same_key(before, after)) {
		begin_clause(&clauses, "changed from ", "");
		add_key(out, before);
	}
	list_indexes(&clauses, "dropped index ", before, after);
	list_indexes(&clauses, "added index ", after, before);
	if (before->foreign_key_count != after->foreign_key_count)
		begin_clause(&clauses, "changed foreign keys", "");
	if ((before->flags ^ after->flags) & JRN_TABLE_STALE)
		begin_clause(&clauses,
		    (after->flags & JRN_TABLE_STALE)
			? "stale: a refresh is owed"
			: "no longer stale",
		    "");
	if (~before->flags & after->flags & JRN_TABLE_MEMBER_LOST)
		begin_clause(&clauses,
		    "a member's rows are unknown: a refresh is owed", "");
	if (clauses.count == 0)
		jrn_buf_puts(out, "changed in other details");
}
