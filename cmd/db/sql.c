/* Names and row statements, in any dialect.  Every name is quoted and every
 * value is a parameter, so no user's text is ever read as SQL. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/habits.h"
#include "db/sql.h"

/* A statement being written, and how many parameters it has so far. */
struct draft {
	struct jrn_buf *sql;
	const struct dialect *dialect;
	const struct jrn_table *shape;
	uint32_t parameters;
};

void
sql_name(struct jrn_buf *sql, const struct dialect *dialect, const char *name)
{
	jrn_buf_putc(sql, dialect->quote_open);
	for (; *name != '\0'; name++) {
		if (*name == dialect->quote_close)
			jrn_buf_putc(sql, *name);
		jrn_buf_putc(sql, *name);
	}
	jrn_buf_putc(sql, dialect->quote_close);
}

void
sql_table(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *table)
{
	if (dialect->has_schemas && table->schema[0] != '\0') {
		sql_name(sql, dialect, table->schema);
		jrn_buf_putc(sql, '.');
	}
	sql_name(sql, dialect, table->name);
}

void
sql_columns(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *table, struct jrn_columns columns)
{
	for (uint32_t i = 0; i < columns.count; i++) {
		if (i > 0)
			jrn_buf_puts(sql, ", ");
		sql_name(sql, dialect, table->columns[columns.at[i]].name);
	}
}

/* What follows the quoted text that `open` begins. */
static const char *
skip_quoted(const char *open, char close)
{
	const char *at = open + 1;

	for (; *at != '\0'; at++)
		if (*at == close && *++at != close)
			break;
	return at;
}

bool
sql_any_name(const struct jrn_table *table, bool (*test)(const char *name))
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (test(table->columns[i].name))
			return true;
	return test(table->schema) || test(table->name);
}

const char *
sql_find(const struct dialect *dialect, const char *text, char wanted)
{
	const char stops[] = {wanted, dialect->quote_open, '\'', '"', '\0'};

	while (*(text += strcspn(text, stops)) != wanted && *text != '\0')
		text = *text == dialect->quote_open
		    ? skip_quoted(text, dialect->quote_close)
		    : skip_quoted(text, *text);
	return text;
}

void
sql_number_parameters(struct jrn_buf *sql, const struct dialect *dialect,
    const struct statement *statement, const char *mark)
{
	const char *text = statement->sql;

	for (size_t number = 1; number <= statement->param_count; number++) {
		const char *marker = sql_find(dialect, text, '?');

		if (*marker == '\0')
			break;
		jrn_buf_add(sql, text, (size_t)(marker - text));
		jrn_buf_printf(sql, "%s%zu", mark, number);
		text = marker + 1;
	}
	jrn_buf_puts(sql, text);
}

/* A loose name may be that of a table that is yet to be made. */
const char *
sql_index_name(char name[SQL_INDEX_NAME], const struct jrn_table *table,
    const struct jrn_index *index)
{
	const int len = snprintf(
	    name, SQL_INDEX_NAME, "%s_%s_idx", table->name, index->name);

	return db_habits_of(table).names_indexes_loosely && len < SQL_INDEX_NAME
	    ? name
	    : index->name;
}

bool
sql_same_index_columns(const struct jrn_table *table,
    const struct jrn_index *index, const struct jrn_table *other_table,
    const struct jrn_index *other)
{
	if (((index->flags | other->flags) & JRN_INDEX_NATIVE) != 0 ||
	    index->columns.count != other->columns.count)
		return false;
	for (uint32_t i = 0; i < index->columns.count; i++)
		if (strcmp(table->columns[index->columns.at[i]].name,
			other_table->columns[other->columns.at[i]].name) != 0)
			return false;
	return true;
}

void
sql_numbered_marker(
    struct jrn_buf *sql, const struct jrn_column *column, uint32_t number)
{
	(void)column;
	jrn_buf_printf(sql, "?%u", number);
}

static void
add_name(struct draft *draft, const struct jrn_column *column)
{
	sql_name(draft->sql, draft->dialect, column->name);
}

static void
add_parameter(struct draft *draft, const struct jrn_column *column)
{
	draft->dialect->parameter(draft->sql, column, ++draft->parameters);
}

static void
add_equation(struct draft *draft, const struct jrn_column *column)
{
	add_name(draft, column);
	jrn_buf_puts(draft->sql, " = ");
	add_parameter(draft, column);
}

/* Calls add() for each column that the row gives, with commas between. */
static void
add_list(struct draft *draft, const struct jrn_value *row,
    void (*add)(struct draft *, const struct jrn_column *))
{
	const char *separator = "";

	for (uint32_t i = 0; i < draft->shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		jrn_buf_puts(draft->sql, separator);
		add(draft, &draft->shape->columns[i]);
		separator = ", ";
	}
}

static void
add_input(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_column *input, uint32_t *parameters)
{
	struct jrn_buf type = {0};

	if (dialect->input_type != NULL)
		dialect->input_type(&type, input);
	if (type.len > 0)
		jrn_buf_puts(sql, "CAST(");
	if (parameters != NULL)
		dialect->parameter(sql, input, ++*parameters);
	else
		jrn_buf_puts(sql, "NULL");
	if (type.len > 0)
		jrn_buf_printf(sql, " AS %s)", type.data);
	jrn_buf_puts(sql, " AS ");
	sql_name(sql, dialect, input->name);
	sql->failed |= type.failed;
	jrn_buf_release(&type);
}

bool
write_has_formula(const struct row_write *write, uint32_t column)
{
	for (uint32_t i = 0;
	     write->formulas != NULL && i < write->formulas->count; i++)
		if (write->formulas->at[i].column == column)
			return true;
	return false;
}

/* The newline ends any comment. */
void
sql_formula(struct jrn_buf *sql, const struct dialect *dialect,
    const struct formulas *formulas, uint32_t index, uint32_t *parameters)
{
	const struct formula *formula = &formulas->at[index];

	if (formula->input_count == 0) {
		jrn_buf_printf(sql, "(%s\n)", formula->sql);
		return;
	}
	jrn_buf_printf(sql, "(SELECT (%s\n) FROM (SELECT ", formula->sql);
	for (uint32_t i = 0; i < formula->input_count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : "");
		add_input(sql, dialect,
		    &formulas->inputs[formula->first_input + i], parameters);
	}
	jrn_buf_puts(sql, ") AS jrn_row)");
}

/* Goes on with a list of names, of values, or of equations of both. */
static void
add_formulas(struct draft *draft, const struct formulas *formulas, bool names,
    bool values)
{
	for (uint32_t i = 0; formulas != NULL && i < formulas->count; i++) {
		jrn_buf_puts(draft->sql, ", ");
		if (names)
			add_name(draft,
			    &draft->shape->columns[formulas->at[i].column]);
		if (names && values)
			jrn_buf_puts(draft->sql, " = ");
		if (values)
			sql_formula(draft->sql, draft->dialect, formulas, i,
			    &draft->parameters);
	}
}

/* An engine bounds the depth of an expression, and a plain chain of tests is as
 * deep as it is long. */
enum { TESTS_PER_GROUP = 100 };

const char *
sql_before_test(uint32_t number)
{
	if (number == 0)
		return "";
	if (number % TESTS_PER_GROUP != 0)
		return " AND ";
	return number == TESTS_PER_GROUP ? " AND (" : ") AND (";
}

const char *
sql_after_tests(uint32_t count)
{
	if (count == 0)
		return "1 = 1";
	return count > TESTS_PER_GROUP ? ")" : "";
}

static void
add_condition(struct draft *draft, const struct row_write *write)
{
	const char *is_null = draft->dialect->is_null;
	uint32_t tests = 0;

	for (uint32_t i = 0; i < draft->shape->column_count; i++) {
		const struct jrn_column *column = &draft->shape->columns[i];

		if (!value_is_given(&write->match[i]))
			continue;
		jrn_buf_puts(draft->sql, sql_before_test(tests++));
		if (write->match[i].kind == JRN_NULL) {
			add_name(draft, column);
			jrn_buf_puts(
			    draft->sql, is_null ? is_null : " IS NULL");
		} else if (write->by_image && draft->dialect->same != NULL) {
			draft->dialect->same(
			    draft->sql, column, ++draft->parameters);
		} else {
			add_equation(draft, column);
		}
	}
	jrn_buf_puts(draft->sql, sql_after_tests(tests));
}

static void
add_where(struct draft *draft, const struct row_write *write)
{
	const struct dialect *dialect = draft->dialect;

	jrn_buf_puts(draft->sql, " WHERE ");
	if (write->by_image && dialect->one_row_open != NULL)
		dialect->one_row_open(draft->sql, draft->shape);
	add_condition(draft, write);
	if (write->by_image && dialect->one_row_close != NULL)
		jrn_buf_puts(draft->sql, dialect->one_row_close);
}

static void
add_write_target(struct draft *draft)
{
	if (draft->dialect->write_target != NULL)
		draft->dialect->write_target(draft->sql, draft->shape);
	else
		sql_table(draft->sql, draft->dialect, draft->shape);
}

static void
add_insert(struct draft *draft, const struct row_write *write)
{
	const char *override = draft->dialect->insert_override;

	jrn_buf_puts(draft->sql, "INSERT INTO ");
	sql_table(draft->sql, draft->dialect, draft->shape);
	jrn_buf_puts(draft->sql, " (");
	add_list(draft, write->set, add_name);
	add_formulas(draft, write->formulas, true, false);
	jrn_buf_puts(draft->sql, ") ");
	if (override != NULL && override[0] != '\0')
		jrn_buf_printf(draft->sql, "%s ", override);
	jrn_buf_puts(draft->sql, "VALUES (");
	add_list(draft, write->set, add_parameter);
	add_formulas(draft, write->formulas, false, true);
	jrn_buf_putc(draft->sql, ')');
}

static void
add_bound(struct draft *draft, const struct jrn_value *row, const bool *exact,
    const char *test)
{
	for (uint32_t i = 0; i < draft->shape->column_count; i++) {
		if (!value_is_given(&row[i]))
			continue;
		jrn_buf_puts(draft->sql, " AND ");
		add_name(draft, &draft->shape->columns[i]);
		jrn_buf_puts(
		    draft->sql, exact != NULL && exact[i] ? " = " : test);
		add_parameter(draft, &draft->shape->columns[i]);
	}
}

void
sql_write(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_write *write)
{
	struct draft draft = {.sql = sql, .dialect = dialect, .shape = shape};
	const char *top =
	    write->by_image && dialect->limits_by_top ? "TOP (1) " : "";

	switch (write->op) {
	case WRITE_INSERT:
		add_insert(&draft, write);
		break;
	case WRITE_UPDATE:
		jrn_buf_printf(sql, "UPDATE %s", top);
		add_write_target(&draft);
		jrn_buf_puts(sql, " SET ");
		add_list(&draft, write->set, add_equation);
		add_formulas(&draft, write->formulas, true, true);
		add_where(&draft, write);
		break;
	case WRITE_DELETE:
		jrn_buf_printf(sql, "DELETE %sFROM ", top);
		add_write_target(&draft);
		add_where(&draft, write);
		break;
	case WRITE_DELETE_RANGE:
		jrn_buf_puts(sql, "DELETE FROM ");
		add_write_target(&draft);
		jrn_buf_puts(sql, " WHERE 1 = 1");
		add_bound(&draft, write->set, write->exact, " >= ");
		add_bound(&draft, write->match, write->exact, " < ");
		break;
	}
}

void
sql_search(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_search *search)
{
	struct draft draft = {.sql = sql, .dialect = dialect, .shape = shape};

	jrn_buf_puts(sql, " FROM ");
	add_write_target(&draft);
	jrn_buf_puts(sql, " WHERE ");
	add_condition(&draft,
	    &(struct row_write){
		.match = search->match, .by_image = search->by_image});
	if (!dialect->limits_by_top)
		jrn_buf_printf(sql, " LIMIT %u", search->limit);
}

int
write_count_error(enum write_op op, uint64_t rows, struct jrn_error *err)
{
	const char *verb = op == WRITE_UPDATE ? "update" : "delete";

	if (op == WRITE_INSERT)
		return jrn_fail(err, JRN_EDATA,
		    "the insert added %" PRIu64 " rows to the target, not one",
		    rows);
	if (rows == 0)
		return jrn_fail(
		    err, JRN_EDATA, "the row to %s is not in the target", verb);
	return jrn_fail(err, JRN_EDATA,
	    "the row to %s matches %" PRIu64 " rows in the target", verb, rows);
}

int
write_state_error(const struct db *db, struct jrn_error *err)
{
	jrn_fail(err, JRN_EAGAIN,
	    "another process has changed this task's state in %s", db->label);
	return jrn_hint(err, "Run only one process for each task.");
}

/* A deferrable key could refuse a passing duplicate. */
const struct jrn_index *
sql_primary_index(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->index_count; i++)
		if ((table->indexes[i].flags &
			(JRN_INDEX_PRIMARY | JRN_INDEX_DEFERRABLE)) ==
			JRN_INDEX_PRIMARY &&
		    table->indexes[i].columns.count > 0)
			return &table->indexes[i];
	return NULL;
}
