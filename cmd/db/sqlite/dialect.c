/* How SQL is spelled for SQLite. */
#include <string.h>
#include <strings.h>

#include "db/sqlite/conflict.h"

void
lite_name(struct jrn_buf *sql, const char *name)
{
	sql_name(sql, &lite_dialect, name);
}

void
lite_literal(struct jrn_buf *sql, const char *text)
{
	jrn_buf_putc(sql, '\'');
	for (; *text != '\0'; text++) {
		if (*text == '\'')
			jrn_buf_putc(sql, '\'');
		jrn_buf_putc(sql, *text);
	}
	jrn_buf_putc(sql, '\'');
}

bool
lite_has_note(const struct jrn_table *table, const char *key)
{
	for (uint32_t i = 0; i < table->note_count; i++)
		if (strcmp(table->notes[i].key, key) == 0)
			return true;
	return false;
}

static bool
has_column(const struct jrn_table *table, const char *name)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (strcasecmp(table->columns[i].name, name) == 0)
			return true;
	return false;
}

const char *
lite_rowid_name(const struct jrn_table *table)
{
	static const char *const names[] = {"_rowid_", "rowid", "oid"};

	if (lite_has_note(table, NOTE_WITHOUT_ROWID))
		return NULL;
	for (uint32_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & JRN_COL_SERIAL)
			return table->columns[i].name;
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (!has_column(table, names[i]))
			return names[i];
	return NULL;
}

/* The rowid of a narrowed table may be a column that must stay behind, and
 * a query of the widest table has no room for it. */
const char *
lite_number_name(const struct jrn_table *table)
{
	enum { MOST_RESULT_COLUMNS = 2000 };
	const char *name = lite_rowid_name(table);

	return name == NULL || (table->flags & JRN_TABLE_NARROWED) ||
		table->column_count >= MOST_RESULT_COLUMNS ||
		jrn_table_column(table, name) >= 0
	    ? NULL
	    : name;
}

/* The first test, in the column's own collation, lets an index serve. */
static void
same(struct jrn_buf *sql, const struct jrn_column *column, uint32_t number)
{
	jrn_buf_putc(sql, '(');
	if (column->collation[0] != '\0') {
		lite_name(sql, column->name);
		jrn_buf_printf(sql, " = ?%u AND ", number);
	}
	lite_name(sql, column->name);
	jrn_buf_printf(sql, " = ?%u COLLATE BINARY AND jrn_same(", number);
	lite_name(sql, column->name);
	jrn_buf_printf(sql, ", ?%u))", number);
}

static void
row_identity(struct jrn_buf *sql, const struct jrn_table *shape)
{
	const char *rowid = lite_rowid_name(shape);

	if (rowid != NULL)
		lite_name(sql, rowid);
	else
		identity_terms(sql, shape);
}

static void
one_row_open(struct jrn_buf *sql, const struct jrn_table *shape)
{
	if (lite_rowid_name(shape) == NULL &&
	    !lite_has_note(shape, NOTE_WITHOUT_ROWID)) {
		/* Columns have taken all three names of the rowid. */
		jrn_buf_puts(sql, "(SELECT jrn_once() WHERE ");
		return;
	}
	jrn_buf_putc(sql, '(');
	row_identity(sql, shape);
	jrn_buf_puts(sql, ") = (SELECT ");
	row_identity(sql, shape);
	jrn_buf_puts(sql, " FROM ");
	lite_name(sql, shape->name);
	jrn_buf_puts(sql, " WHERE ");
}

/* Another engine's decimal is text, which would compare as text.  An integer
 * would divide as one. */
static void
input_type(struct jrn_buf *sql, const struct jrn_column *input)
{
	if (input->type == JRN_T_DECIMAL &&
	    lite_affinity(input->native, false) != AFFINITY_NUMERIC)
		jrn_buf_puts(sql, "REAL");
}

static bool
has_numbers(const struct jrn_table *table)
{
	const char *name = lite_rowid_name(table);

	return lite_number_name(table) != NULL ||
	    (name != NULL && jrn_table_column(table, name) >= 0);
}

const struct dialect lite_dialect = {.quote_open = '"',
    .quote_close = '"',
    .names_ignore_case = true,
    .has_one_writer = true,
    .name_type = "TEXT",
    .text_type = "TEXT",
    .table_options = "",
    .parameter = sql_numbered_marker,
    .same = same,
    .one_row_open = one_row_open,
    .one_row_close = " LIMIT 1)",
    .insert_override = "",
    .input_type = input_type,
    .has_numbers = has_numbers};
