/* What every dialect of script writes alike. */
#include <string.h>

#include "db/fit.h"
#include "db/member.h"
#include "db/script.h"
#include "db/sql.h"
#include "format/report.h"
#include "format/value.h"

/* A statement being written.  A failure stays, and ends it. */
struct draft {
	struct script *script;
	const struct script_dialect *dialect;
	struct jrn_buf *sql;
	const struct jrn_table *source;
	struct jrn_table shape; /* the table that the script is for */
	bool is_foreign;
	uint32_t tests;
	int rc;
	struct jrn_error *err;
};

static void
adopt(const struct script_dialect *dialect, struct jrn_column *column)
{
	const enum jrn_type type = column->type;

	column->flags &= JRN_COL_UNSIGNED | JRN_COL_FIXED | JRN_COL_NORMALISED;
	column->native = column->collation = "";
	if (type == JRN_T_GEOMETRY) {
		column->type = JRN_T_BYTES;
	} else if (type == JRN_T_ANY || type == JRN_T_OTHER ||
	    type == JRN_T_ARRAY || type == JRN_T_ENUM || type == JRN_T_SET) {
		column->type = JRN_T_TEXT;
		column->size = 0;
	}
	if (dialect->adopt != NULL)
		dialect->adopt(column);
}

static bool
adopt_columns(struct draft *draft)
{
	const uint32_t count = draft->source->column_count;
	struct jrn_column *columns =
	    jrn_arena_array(&draft->script->arena, count + 1, sizeof *columns);

	for (uint32_t i = 0; columns != NULL && i < count; i++) {
		columns[i] = draft->source->columns[i];
		adopt(draft->dialect, &columns[i]);
	}
	draft->shape.columns = columns;
	draft->shape.note_count = 0;
	return columns != NULL;
}

/* A quoted name has no escapes. */
static bool
is_unprintable(const char *name)
{
	return !text_is_printable(name, strlen(name));
}

static int
check_names(const struct script *script, const struct jrn_table *table,
    struct jrn_error *err)
{
	if (script->dialect->could_escape != NULL &&
	    sql_any_name(table, script->dialect->could_escape)) {
		jrn_fail(err, JRN_EDATA,
		    "a name has a control character or a variable, and the "
		    "client could take it for a command");
		return jrn_hint(err, "Leave the table out with -X.");
	}
	return script->for_terminal && sql_any_name(table, is_unprintable)
	    ? output_refuse_name(err)
	    : JRN_OK;
}

static int
open_draft(struct draft *draft, struct script *script, struct jrn_buf *sql,
    const struct jrn_table *source, struct jrn_error *err)
{
	*draft = (struct draft){.script = script,
	    .dialect = script->dialect,
	    .sql = sql,
	    .source = source,
	    .shape = *source,
	    .is_foreign = strcmp(source->engine, script->dialect->engine) != 0,
	    .err = err};
	jrn_arena_reset(&script->arena);
	jrn_buf_reset(&script->sequel);
	if ((source->flags & JRN_TABLE_DEFAULT_SCHEMA) != 0) {
		draft->shape.schema = "";
	} else if (!draft->dialect->dialect->has_schemas) {
		jrn_buf_reset(&script->scratch);
		jrn_buf_printf(
		    &script->scratch, "%s_%s", source->schema, source->name);
		draft->shape.name = jrn_buf_text(&script->scratch);
	}
	if (script->scratch.failed ||
	    (draft->is_foreign && !adopt_columns(draft)))
		return jrn_fail_memory(err);
	return check_names(script, source, err);
}

static void
add_name(struct draft *draft, uint32_t at)
{
	sql_name(
	    draft->sql, draft->dialect->dialect, draft->shape.columns[at].name);
}

static void
add_table(struct draft *draft)
{
	const struct dialect *dialect = draft->dialect->dialect;

	if (dialect->write_target != NULL)
		dialect->write_target(draft->sql, &draft->shape);
	else
		sql_table(draft->sql, dialect, &draft->shape);
}

static void
add_value(struct draft *draft, uint32_t at, const struct jrn_value *given)
{
	const struct jrn_column *from = &draft->source->columns[at];
	const struct jrn_column *to = &draft->shape.columns[at];
	struct jrn_error *err = draft->err;
	struct jrn_value value = *given;
	const char *why;

	if (draft->rc < 0)
		return;
	if (draft->is_foreign)
		draft->rc = fit_value(from, to, draft->dialect->holds, given,
		    &value, &draft->script->arena, err);
	if (value.kind == JRN_NULL)
		jrn_buf_puts(draft->sql, "NULL");
	else if (draft->rc == JRN_OK &&
	    (why = draft->dialect->literal(draft->sql, to, &value)) != NULL)
		draft->rc = fit_refuse(from, to, given, why, err);
	if (draft->rc != JRN_EDATA)
		return;
	jrn_fail(err, JRN_EDATA, "column \"%s\": %s", from->name, err->message);
	jrn_hint(
	    err, "Use the source's own dialect, or leave that change out.");
}

static void
add_form(struct draft *draft, const char *form, uint32_t at,
    const struct jrn_value *value)
{
	for (; *form != '\0'; form++) {
		if (*form == '@')
			add_name(draft, at);
		else if (*form == '?')
			add_value(draft, at, value);
		else
			jrn_buf_putc(draft->sql, *form);
	}
}

static void
add_test(struct draft *draft, const char *form, uint32_t at,
    const struct jrn_value *value)
{
	jrn_buf_puts(draft->sql, sql_before_test(draft->tests++));
	add_form(draft, form, at, value);
}

static void
add_null_test(struct draft *draft, uint32_t at)
{
	const char *is_null = draft->dialect->dialect->is_null;
	const bool is_plain =
	    is_null == NULL || draft->shape.columns[at].type != JRN_T_OTHER;

	jrn_buf_puts(draft->sql, sql_before_test(draft->tests++));
	add_name(draft, at);
	jrn_buf_puts(draft->sql, is_plain ? " IS NULL" : is_null);
}

static bool
is_writable(
    const struct draft *draft, const struct jrn_value *image, uint32_t at)
{
	return value_is_given(&image[at]) &&
	    (draft->shape.columns[at].flags & JRN_COL_GENERATED) == 0;
}

/* What the column held; NULL if the journal does not say. */
static const struct jrn_value *
old_value(const struct script_row *row, uint32_t at)
{
	const struct jrn_value *value = &row->before[at];

	if (value->kind == JRN_UNCHANGED && row->after != NULL)
		value = &row->after[at];
	return value_is_given(value) ? value : NULL;
}

static bool
has_key(const struct script_row *row)
{
	const struct jrn_columns key = row->table->key;

	for (uint32_t i = 0; i < key.count; i++) {
		const struct jrn_value *value = old_value(row, key.at[i]);

		if (value == NULL || value->kind == JRN_NULL)
			return false;
	}
	return key.count > 0;
}

static void
add_column_tests(struct draft *draft, uint32_t at,
    const struct jrn_value *value, bool exactly)
{
	const struct script_dialect *dialect = draft->dialect;
	const struct jrn_column *column = &draft->shape.columns[at];
	const bool in_key = columns_have(draft->shape.key, at);
	const char *same;

	if (!in_key && (!exactly || (column->flags & JRN_COL_GENERATED) != 0))
		return;
	if (value->kind == JRN_NULL) {
		add_null_test(draft, at);
		return;
	}
	same = exactly ? dialect->same(column, value) : NULL;
	if (in_key || same == NULL)
		add_test(draft,
		    dialect->equal != NULL ? dialect->equal(column)
					   : SCRIPT_EQUAL,
		    at, value);
	if (same != NULL)
		add_test(draft, same, at, value);
}

static void
add_where(struct draft *draft, const struct script_row *row)
{
	const struct dialect *dialect = draft->dialect->dialect;
	const bool by_image = !has_key(row);

	jrn_buf_puts(draft->sql, " WHERE ");
	if (by_image && dialect->one_row_open != NULL)
		dialect->one_row_open(draft->sql, &draft->shape);
	for (uint32_t i = 0; i < draft->shape.column_count; i++) {
		const struct jrn_value *old = old_value(row, i);

		if (old != NULL)
			add_column_tests(
			    draft, i, old, by_image || row->is_guarded);
	}
	jrn_buf_puts(draft->sql, sql_after_tests(draft->tests));
	if (by_image && dialect->one_row_close != NULL)
		jrn_buf_puts(draft->sql, dialect->one_row_close);
}

static void
add_list(struct draft *draft, const char *form, const struct jrn_value *image)
{
	const char *separator = "";

	for (uint32_t i = 0; i < draft->shape.column_count; i++) {
		if (!is_writable(draft, image, i))
			continue;
		jrn_buf_puts(draft->sql, separator);
		add_form(draft, form, i, &image[i]);
		separator = ", ";
	}
}

bool
script_has_serial(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if ((table->columns[i].flags & JRN_COL_SERIAL) != 0)
			return true;
	return false;
}

static void
add_verb(struct draft *draft, const char *verb, const struct script_row *row)
{
	const char *clause = draft->dialect->guarded_verb;

	jrn_buf_printf(draft->sql, "%s%s ", verb,
	    row->is_guarded && clause != NULL ? clause : "");
}

static void
add_top(struct draft *draft, const struct script_row *row)
{
	if (draft->dialect->dialect->limits_by_top && !has_key(row))
		jrn_buf_puts(draft->sql, "TOP (1) ");
}

static void
add_insert(struct draft *draft, const struct script_row *row)
{
	const struct dialect *dialect = draft->dialect->dialect;
	const char *override = dialect->insert_override;

	if (draft->dialect->allow_serials != NULL &&
	    script_has_serial(draft->source)) {
		draft->dialect->allow_serials(draft->sql, &draft->shape, true);
		draft->dialect->allow_serials(
		    &draft->script->sequel, &draft->shape, false);
	}
	add_verb(draft, "INSERT", row);
	jrn_buf_puts(draft->sql, "INTO ");
	sql_table(draft->sql, dialect, &draft->shape);
	jrn_buf_puts(draft->sql, " (");
	add_list(draft, "@", row->after);
	jrn_buf_puts(draft->sql, ") ");
	if (override != NULL && override[0] != '\0' &&
	    script_has_serial(&draft->shape))
		jrn_buf_printf(draft->sql, "%s ", override);
	jrn_buf_puts(draft->sql, "VALUES (");
	add_list(draft, "?", row->after);
	jrn_buf_putc(draft->sql, ')');
}

/* Only what changed is set: some columns refuse even their own value. */
static int
add_update(struct draft *draft, const struct script_row *row)
{
	const uint32_t count = draft->shape.column_count;
	struct jrn_value *set =
	    jrn_arena_array(&draft->script->arena, count + 1, sizeof *set);
	bool changes = false;

	if (set == NULL)
		return jrn_fail_memory(draft->err);
	for (uint32_t i = 0; i < count; i++) {
		const enum jrn_type type = draft->shape.columns[i].type;
		const struct jrn_value *old = old_value(row, i);

		set[i] = row->after[i];
		if (old == NULL || !jrn_value_equal(old, &set[i]))
			changes |= is_writable(draft, set, i);
		else if (!draft->dialect->stamps_updates ||
		    (type != JRN_T_TIMESTAMP && type != JRN_T_INSTANT))
			set[i].kind = JRN_UNCHANGED;
	}
	if (!changes)
		return JRN_END;
	add_verb(draft, "UPDATE", row);
	add_top(draft, row);
	add_table(draft);
	jrn_buf_puts(draft->sql, " SET ");
	add_list(draft, SCRIPT_EQUAL, set);
	add_where(draft, row);
	return draft->rc;
}

int
script_write(struct script *script, struct jrn_buf *sql,
    const struct script_row *row, struct jrn_error *err)
{
	struct draft draft;

	if (open_draft(&draft, script, sql, row->table, err) < 0)
		return err->code;
	if (row->before != NULL && row->after != NULL)
		return add_update(&draft, row);
	if (row->after != NULL) {
		add_insert(&draft, row);
	} else if (row->before != NULL) {
		jrn_buf_puts(sql, "DELETE ");
		add_top(&draft, row);
		jrn_buf_puts(sql, "FROM ");
		add_table(&draft);
		add_where(&draft, row);
	}
	return draft.rc;
}

static bool
is_bounded(const struct draft *draft, const struct jrn_member *member)
{
	if (member->bound == JRN_BOUND_LIST)
		return member->value_count > 0;
	return member_is_bounded(member) &&
	    (!draft->is_foreign ||
		type_sorts_alike(draft->source->columns[member->column].type));
}

static void
add_bound(struct draft *draft, const struct jrn_member *member)
{
	for (uint32_t i = 0; i < member->value_count; i++) {
		const struct jrn_value *value = &member->values[i];

		if (member->bound == JRN_BOUND_LIST) {
			jrn_buf_puts(draft->sql, i > 0 ? " OR " : "");
			add_form(draft,
			    value->kind == JRN_NULL ? "@ IS NULL"
						    : SCRIPT_EQUAL,
			    member->column, value);
		} else if (value_is_given(value)) {
			add_test(draft, i == 0 ? "@ >= ?" : "@ < ?",
			    member->column, value);
		}
	}
}

int
script_clear(struct script *script, struct jrn_buf *sql,
    const struct jrn_table *table, const struct jrn_member *member,
    struct jrn_error *err)
{
	struct draft draft;

	if (open_draft(&draft, script, sql, table, err) < 0)
		return err->code;
	if (member != NULL && !is_bounded(&draft, member)) {
		jrn_fail(err, JRN_EDATA,
		    "no condition tells which rows were in partition \"%s\"",
		    member->name);
		return jrn_hint(
		    err, "Leave that change out, and remove the rows by hand.");
	}
	jrn_buf_puts(sql, "DELETE FROM ");
	add_table(&draft);
	if (member != NULL) {
		jrn_buf_puts(sql, " WHERE ");
		add_bound(&draft, member);
	}
	return draft.rc;
}

void
script_end(const struct script *script, struct jrn_buf *sql)
{
	jrn_buf_puts(sql, jrn_buf_text(&script->sequel));
	sql->failed |= script->sequel.failed;
}

void
script_release(struct script *script)
{
	jrn_arena_release(&script->arena);
	jrn_buf_release(&script->scratch);
	jrn_buf_release(&script->sequel);
}
