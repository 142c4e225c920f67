/* Creating a target's table.  It gets its primary key at once, since InnoDB
 * keeps the rows in that, and with it any AUTO_INCREMENT: adding either later
 * would copy the table.  indexes.c adds the rest once the rows are in. */
#include <string.h>

#include "cli/message.h"
#include "db/mysql/formula.h"
#include "db/mysql/target.h"

enum { MYSQL_INVISIBLE_SINCE = 80023 };

/* One attempt at the table. */
struct creation {
	struct my *my;
	const struct jrn_table *table;
	const struct jrn_index *primary; /* NULL for none */
	unsigned concessions;
	bool has_formula;
	struct jrn_buf sql;
};

/* In a string, the catalog garbles all but ASCII, or shows it as ?. */
bool
my_is_fragment(const char *text)
{
	const bool has_string = strchr(text, '\'') != NULL;

	for (const char *c = text; has_string && *c != '\0'; c++)
		if ((unsigned char)*c >= 0x80 || *c == '?')
			return false;
	return strpbrk(text, "\\#") == NULL && sql_is_fragment(text);
}

/* Our time zone is UTC, whatever the writer's was. */
bool
my_carries_formula(
    const struct jrn_table *table, const struct jrn_column *column)
{
	return my_is_fragment(column->expression) &&
	    !my_formula_is_zoned(table, column);
}

static int
check_name(const char *kind, const char *name, struct jrn_error *err)
{
	if (my_is_name(name))
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "the name of %s \"%s\" is none that MySQL can have: 1 to %d "
	    "characters, none beyond U+FFFF, and no space at the end",
	    kind, name, MY_MAX_NAME);
	return jrn_hint(
	    err, "Give it another name, or leave the table out with -X.");
}

static bool
is_in_primary(const struct creation *c, uint32_t at)
{
	for (uint32_t i = 0;
	     c->primary != NULL && i < c->primary->columns.count; i++)
		if (c->primary->columns.at[i] == at)
			return true;
	return false;
}

static bool
is_invisible(const struct creation *c, const struct jrn_column *column)
{
	if (!my_is_native(c->table) || c->my->version < MYSQL_INVISIBLE_SINCE)
		return false;
	/* MariaDB would demand a default. */
	if (my_is_mariadb(c->my) && (column->flags & JRN_COL_NOT_NULL) != 0)
		return false;
	for (uint32_t i = 0; i < c->table->note_count; i++)
		if (strcmp(c->table->notes[i].key, MY_NOTE_INVISIBLE) == 0 &&
		    strcmp(c->table->notes[i].value, column->name) == 0)
			return true;
	return false;
}

/* The source logs a generated column's values, so it can be a plain one. */
static bool
add_formula(struct creation *c, const struct jrn_column *column)
{
	if (!my_is_native(c->table) || (column->flags & JRN_COL_GENERATED) == 0)
		return false;
	if ((c->concessions & MY_NO_FORMULAS) != 0 ||
	    !my_carries_formula(c->table, column)) {
		message_warn(
		    "table \"%s\": the generated column \"%s\" is a "
		    "plain one on the target, with the source's values",
		    c->table->name, column->name);
		return false;
	}
	jrn_buf_printf(&c->sql, " GENERATED ALWAYS AS (%s) %s",
	    column->expression,
	    (column->flags & JRN_COL_VIRTUAL) != 0 ? "VIRTUAL" : "STORED");
	c->has_formula = true;
	return true;
}

static int
add_column(struct creation *c, uint32_t at, struct jrn_error *err)
{
	const struct jrn_column *column = &c->table->columns[at];
	const bool not_null =
	    (column->flags & JRN_COL_NOT_NULL) != 0 || is_in_primary(c, at);

	my_name(&c->sql, column->name);
	jrn_buf_putc(&c->sql, ' ');
	if (my_add_type(&c->sql, c->my, c->table, at, c->concessions, err) < 0)
		return err->code;
	if (!add_formula(c, column))
		jrn_buf_puts(&c->sql, not_null ? " NOT NULL" : " NULL");
	if ((column->flags & JRN_COL_SERIAL) != 0 &&
	    column->type == JRN_T_INT && c->primary != NULL &&
	    c->primary->columns.at[0] == at)
		jrn_buf_puts(&c->sql, " AUTO_INCREMENT");
	if (is_invisible(c, column))
		jrn_buf_puts(&c->sql, " INVISIBLE");
	return JRN_OK;
}

static int
attempt(struct creation *c, struct jrn_error *err)
{
	jrn_buf_reset(&c->sql);
	c->has_formula = false;
	jrn_buf_puts(&c->sql, "CREATE TABLE IF NOT EXISTS ");
	my_name(&c->sql, c->table->name);
	jrn_buf_puts(&c->sql, " (");
	for (uint32_t i = 0; i < c->table->column_count; i++) {
		jrn_buf_puts(&c->sql, i > 0 ? ", " : "");
		if (add_column(c, i, err) < 0)
			return err->code;
	}
	if (c->primary != NULL) {
		jrn_buf_puts(&c->sql, ", PRIMARY KEY ");
		my_add_key_parts(&c->sql, c->table, c->primary);
	}
	jrn_buf_printf(
	    &c->sql, ") %s ROW_FORMAT=DYNAMIC", mysql_dialect.table_options);
	return my_exec_buf(c->my, &c->sql, err);
}

/* 0 when there is nothing more to give up. */
static unsigned
next_concession(const struct creation *c)
{
	if (c->my->failure == ER_TOO_BIG_ROWSIZE)
		return MY_LONG_TEXTS & ~c->concessions;
	return c->my->failure != 0 && c->has_formula ? MY_NO_FORMULAS : 0;
}

int
my_create(struct db *db, const struct jrn_table *table, struct jrn_error *err)
{
	struct creation c = {
	    my_of(db), table, .primary = sql_primary_index(table)};
	int rc;

	if (my_settle(c.my, err) < 0 ||
	    check_name("table", table->name, err) < 0)
		return err->code;
	for (uint32_t i = 0; i < table->column_count; i++)
		if (check_name("column", table->columns[i].name, err) < 0)
			return err->code;
	while ((rc = attempt(&c, err)) == JRN_EDATA && next_concession(&c) != 0)
		c.concessions |= next_concession(&c);
	jrn_buf_release(&c.sql);
	if (rc == JRN_EDATA)
		return jrn_hint(err,
		    "Create the table \"%s\" in the target beforehand, or "
		    "leave it out with -X.",
		    table->name);
	return rc;
}
