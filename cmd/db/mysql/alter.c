/* Changing and renaming a target's table, each in one statement, which the
 * server does wholly or not at all.  A column that changes is written anew: it
 * keeps AUTO_INCREMENT and a default that is a fragment, and loses its comment,
 * ON UPDATE and INVISIBLE. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "db/mysql/target.h"

struct altering {
	struct my *my;
	const struct alteration *what;
	unsigned concessions;
	bool loses_primary;
	const char *separator;
	struct jrn_buf sql;
};

static void
begin_clause(struct altering *a, const char *verb, const char *name)
{
	jrn_buf_printf(&a->sql, "%s%s ", a->separator, verb);
	a->separator = ", ";
	if (name != NULL)
		my_name(&a->sql, name);
}

static void
drop_indexes(struct altering *a)
{
	const struct jrn_columns lost = a->what->lost_indexes;

	for (uint32_t i = 0; i < lost.count; i++) {
		const struct jrn_index *index =
		    &a->what->shape->indexes[lost.at[i]];

		if (strcmp(index->name, "PRIMARY") == 0) {
			begin_clause(a, "DROP PRIMARY KEY", NULL);
			a->loses_primary = true;
		} else {
			begin_clause(a, "DROP INDEX", index->name);
		}
	}
}

/* JRN_END if it is a plain column here.  That takes the source's values, which
 * the rows that are there already would lack. */
static int
add_formula(struct altering *a, const struct jrn_table *owner,
    const struct jrn_column *column, struct jrn_error *err)
{
	if (!my_is_native(owner) || !(column->flags & JRN_COL_GENERATED))
		return JRN_END;
	if (owner == a->what->shape ? my_is_fragment(column->expression)
				    : my_carries_formula(owner, column)) {
		jrn_buf_printf(&a->sql, " GENERATED ALWAYS AS (%s) %s",
		    column->expression,
		    column->flags & JRN_COL_VIRTUAL ? "VIRTUAL" : "STORED");
		return JRN_OK;
	}
	if (a->what->is_empty)
		return JRN_END;
	jrn_fail(err, JRN_EDATA,
	    "the SQL of generated column \"%s\" cannot be carried",
	    column->name);
	return jrn_hint(err, "Load the table again with jrn-load -T.");
}

/* MySQL's catalog shows an expression without the brackets that it needs. */
static bool
needs_brackets(const char *text)
{
	static const char now[] = "CURRENT_TIMESTAMP";

	return (isalpha((unsigned char)*text) || *text == '_') &&
	    text[1] != '\'' && strncasecmp(text, now, strlen(now)) != 0;
}

void
my_keep_options(struct jrn_buf *sql, const struct jrn_column *old, bool counts)
{
	if (old->flags & JRN_COL_SERIAL) {
		if (counts)
			jrn_buf_puts(sql, " AUTO_INCREMENT");
	} else if (!(old->flags & JRN_COL_GENERATED) &&
	    old->expression[0] != '\0' && my_is_fragment(old->expression)) {
		jrn_buf_printf(sql,
		    needs_brackets(old->expression) ? " DEFAULT (%s)"
						    : " DEFAULT %s",
		    old->expression);
	}
}

static uint32_t
position_in(const struct jrn_table *table, uint32_t id)
{
	uint32_t at = 0;

	while (at + 1 < table->column_count && table->columns[at].id != id)
		at++;
	return at;
}

static int
define(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	const struct jrn_column *column = &change->column;
	const bool is_new = change->at < 0 || change->retype;
	const struct jrn_table *owner = is_new ? a->what->goal : a->what->shape;
	int rc;

	jrn_buf_putc(&a->sql, ' ');
	my_name(&a->sql, column->name);
	jrn_buf_putc(&a->sql, ' ');
	if ((rc = my_add_type(&a->sql, a->my, owner,
		 position_in(owner, column->id), a->concessions, err)) < 0 ||
	    (rc = add_formula(a, owner, column, err)) != JRN_END)
		return rc;
	jrn_buf_puts(
	    &a->sql, column->flags & JRN_COL_NOT_NULL ? " NOT NULL" : " NULL");
	if (change->at >= 0)
		my_keep_options(&a->sql, &a->what->shape->columns[change->at],
		    column->type == JRN_T_INT && !a->loses_primary);
	return JRN_OK;
}

/* AUTO_INCREMENT cannot outlive its key. */
static bool
loses_counter(const struct altering *a, int32_t at)
{
	return a->loses_primary &&
	    a->what->shape->columns[at].flags & JRN_COL_SERIAL;
}

static int
add_change(struct altering *a, const struct column_change *change,
    struct jrn_error *err)
{
	const char *old;

	if (change->at < 0) {
		begin_clause(a, "ADD COLUMN", NULL);
		return define(a, change, err);
	}
	old = a->what->shape->columns[change->at].name;
	if (change->drop) {
		begin_clause(a, "DROP COLUMN", old);
	} else if (change->retype || change_flips_null(a->what, change) ||
	    loses_counter(a, change->at)) {
		begin_clause(a, "CHANGE COLUMN", old);
		return define(a, change, err);
	} else if (change_renames(a->what, change)) {
		begin_clause(a, "RENAME COLUMN", old);
		jrn_buf_puts(&a->sql, " TO ");
		my_name(&a->sql, change->column.name);
	}
	return JRN_OK;
}

static int
attempt(struct altering *a, struct jrn_error *err)
{
	const struct alteration *what = a->what;
	uint32_t next = 0;
	int rc = JRN_OK;

	jrn_buf_reset(&a->sql);
	a->separator = "";
	begin_clause(a, "ALTER TABLE", what->shape->name);
	a->separator = " ";
	drop_indexes(a);
	for (uint32_t i = 0; rc == JRN_OK && i < what->shape->column_count;
	     i++) {
		const struct column_change none = {
		    .at = (int32_t)i, .column = what->shape->columns[i]};
		const bool is_changed = next < what->change_count &&
		    what->changes[next].at == none.at;

		rc = add_change(
		    a, is_changed ? &what->changes[next++] : &none, err);
	}
	while (rc == JRN_OK && next < what->change_count)
		rc = add_change(a, &what->changes[next++], err);
	return rc < 0 ? rc : my_exec_buf(a->my, &a->sql, err);
}

int
my_alter(
    struct db *db, const struct alteration *alteration, struct jrn_error *err)
{
	struct altering altering = {.my = my_of(db), .what = alteration};
	int rc = my_settle(altering.my, err);

	if (rc == JRN_OK && (rc = attempt(&altering, err)) == JRN_EDATA &&
	    altering.my->failure == ER_TOO_BIG_ROWSIZE) {
		altering.concessions = MY_LONG_TEXTS;
		rc = attempt(&altering, err);
	}
	jrn_buf_release(&altering.sql);
	return rc;
}

int
my_rename(struct db *db, const struct jrn_table *from,
    const struct jrn_table *to, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc = my_settle(my_of(db), err);

	jrn_buf_puts(&sql, "RENAME TABLE ");
	my_name(&sql, from->name);
	jrn_buf_puts(&sql, " TO ");
	my_name(&sql, to->name);
	if (rc == JRN_OK)
		rc = my_exec_buf(my_of(db), &sql, err);
	jrn_buf_release(&sql);
	return rc;
}
