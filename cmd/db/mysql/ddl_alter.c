/* ALTER TABLE.  Its clauses do not act in their written order: what drops or
 * renames speaks of the table as it was, and what adds of the table as it will
 * be.  So they are read once for each stage. */
#include <string.h>
#include <strings.h>

#include "db/mysql/ddl_parser.h"
#include "model/expression.h"

enum stage { OPTIONS, REMOVALS, COLUMNS, ADDITIONS, STAGES };

typedef void clause_fn(struct parser *p);

/* NULL, harmlessly after IF EXISTS, if the table had no such column. */
static struct jrn_column *
take_old_column(struct parser *p)
{
	const bool may_be_missing = lexer_accept(&p->in, "IF EXISTS");
	const char *name = take_name(p);
	struct jrn_column *column = NULL;

	for (uint32_t i = 0; i < p->before->column_count; i++)
		if (strcasecmp(p->before->columns[i].name, name) == 0)
			column = draft_column_of_id(
			    &p->draft, p->before->columns[i].id);
	p->is_lost |= column == NULL && !may_be_missing;
	return column;
}

static bool
mentions(const char *text, const char *name)
{
	return text != NULL && expression_names(text, name);
}

/* Whether SQL text that the definition keeps may name the column. */
static bool
is_in_text(const struct draft *draft, const struct jrn_column *column)
{
	const char *bounded = table_note(&draft->table, NOTE_PARTITION_COLUMN);
	const char *row_end = table_note(&draft->table, NOTE_ROW_END);

	for (uint32_t i = 0; i < draft->table.index_count; i++)
		if (mentions(draft->indexes[i].native, column->name))
			return true;
	for (uint32_t i = 0; i < draft->table.column_count; i++) {
		const struct jrn_column *other = &draft->columns[i];

		if (other != column && (other->flags & JRN_COL_GENERATED) &&
		    mentions(other->expression, column->name))
			return true;
	}
	return (bounded != NULL && strcmp(bounded, column->name) == 0) ||
	    (row_end != NULL && strcmp(row_end, column->name) == 0);
}

static void
drop_column(struct parser *p)
{
	struct jrn_column *column = take_old_column(p);

	if (column == NULL)
		return;
	p->is_lost |= is_in_text(&p->draft, column);
	draft_drop_column(&p->draft, column);
}

static void
rename_column(struct parser *p)
{
	struct jrn_column *column = take_old_column(p);
	const char *name;

	(void)lexer_accept(&p->in, "TO");
	name = take_name(p);
	if (column == NULL || strcmp(column->name, name) == 0)
		return;
	p->is_lost |= is_in_text(&p->draft, column);
	column->name = name;
}

static void
change_column(struct parser *p)
{
	const struct jrn_column *column = take_old_column(p);

	if (column != NULL)
		column_define(p, column->id);
}

static void
modify_column(struct parser *p)
{
	const struct lexer start = p->in;
	const struct jrn_column *column = take_old_column(p);

	p->in = start;
	(void)lexer_accept(&p->in, "IF EXISTS");
	if (column != NULL)
		column_define(p, column->id);
}

static bool
column_is_there(struct parser *p)
{
	const struct lexer start = p->in;
	const bool is_there = draft_column(&p->draft, take_name(p)) != NULL;

	p->in = start;
	return is_there;
}

/* One item, or several in brackets. */
static void
add_items(struct parser *p, bool keys)
{
	const bool only_if_missing = lexer_accept(&p->in, "IF NOT EXISTS");
	const bool is_list = lexer_accept(&p->in, "(");

	do {
		const bool is_key = key_is_next(p);

		if (is_key && keys)
			key_define(p);
		else if (!is_key && !keys &&
		    !(only_if_missing && column_is_there(p)))
			column_define(p, 0);
		skip_item(p);
	} while (is_list && !p->is_lost && lexer_accept(&p->in, ","));
}

static void
add_columns(struct parser *p)
{
	add_items(p, false);
}

static void
add_keys(struct parser *p)
{
	add_items(p, true);
}

/* On a column that is new, a default may or may not be what its rows got. */
static void
alter_column(struct parser *p)
{
	struct jrn_column *column;

	(void)lexer_accept(&p->in, "IF EXISTS");
	column = draft_column(&p->draft, take_name(p));
	if (column == NULL || column->id > p->last_id_before) {
		p->is_lost = true;
		return;
	}
	if (lexer_accept(&p->in, "SET DEFAULT"))
		column->expression = column_read_default(p);
	else if (lexer_accept(&p->in, "DROP DEFAULT"))
		column->expression = "";
	else if (lexer_accept(&p->in, "SET INVISIBLE"))
		column->flags |= DRAFT_INVISIBLE;
	else if (lexer_accept(&p->in, "SET VISIBLE"))
		column->flags &= ~DRAFT_INVISIBLE;
	else
		p->is_lost = true;
}

static struct jrn_index *
take_index(struct parser *p)
{
	const bool may_be_missing = lexer_accept(&p->in, "IF EXISTS");
	struct jrn_index *index = key_find_index(p, take_name(p));

	p->is_lost |= index == NULL && !may_be_missing;
	return index;
}

static void
drop_index(struct parser *p)
{
	struct jrn_index *index = take_index(p);

	if (index != NULL)
		draft_drop_index(&p->draft, index);
}

static void
drop_primary_key(struct parser *p)
{
	struct jrn_index *index = key_find_index(p, "PRIMARY");

	if (index != NULL)
		draft_drop_index(&p->draft, index);
	p->is_lost |= index == NULL;
}

static void
rename_index(struct parser *p)
{
	struct jrn_index *index = take_index(p);
	const char *name;

	expect(p, "TO");
	name = take_name(p);
	p->is_lost |= key_find_index(p, name) != NULL;
	if (index != NULL)
		index->name = name;
}

static void
drop_foreign_key(struct parser *p)
{
	const bool may_be_missing = lexer_accept(&p->in, "IF EXISTS");
	struct jrn_foreign_key *key = key_find_foreign(p, take_name(p));

	if (key != NULL)
		draft_drop_foreign_key(&p->draft, key);
	p->is_lost |= key == NULL && !may_be_missing;
}

/* Any other is a check, which a definition does not have. */
static void
drop_constraint(struct parser *p)
{
	struct jrn_foreign_key *key;
	struct jrn_index *index;
	const char *name;

	(void)lexer_accept(&p->in, "IF EXISTS");
	name = take_name(p);
	if ((key = key_find_foreign(p, name)) != NULL)
		draft_drop_foreign_key(&p->draft, key);
	else if ((index = key_find_index(p, name)) != NULL &&
	    (index->flags & JRN_INDEX_UNIQUE))
		draft_drop_index(&p->draft, index);
}

static void
give_up(struct parser *p)
{
	p->is_lost = true;
}

/* The first that matches is taken. */
static const struct clause {
	const char *words;
	clause_fn *at[STAGES];
} clauses[] = {
    {"ADD COLUMN|ADD", {[COLUMNS] = add_columns, [ADDITIONS] = add_keys}},
    {"CHANGE COLUMN|CHANGE",
	{[REMOVALS] = rename_column, [COLUMNS] = change_column}},
    {"MODIFY COLUMN|MODIFY", {[COLUMNS] = modify_column}},
    {"DROP PRIMARY KEY", {[OPTIONS] = drop_primary_key}},
    {"DROP INDEX|DROP KEY", {[OPTIONS] = drop_index}},
    {"DROP FOREIGN KEY", {[OPTIONS] = drop_foreign_key}},
    {"DROP CONSTRAINT", {[OPTIONS] = drop_constraint}},
    {"DROP SYSTEM VERSIONING|DROP PERIOD|CONVERT", {[OPTIONS] = give_up}},
    {"DROP CHECK|ALTER INDEX|ALTER KEY|ALTER CHECK|ALTER CONSTRAINT", {NULL}},
    {"DROP COLUMN|DROP", {[REMOVALS] = drop_column}},
    {"ALTER COLUMN|ALTER", {[ADDITIONS] = alter_column}},
    {"RENAME COLUMN", {[REMOVALS] = rename_column}},
    {"RENAME INDEX|RENAME KEY", {[REMOVALS] = rename_index}},
    {"RENAME", {NULL}},
    {NULL, {[OPTIONS] = table_read_options}},
};

static void
read_stage(struct parser *p, enum stage stage)
{
	do {
		const struct lexer start = p->in;
		const struct clause *clause = clauses;

		while (clause->words != NULL &&
		    !lexer_accept_any(&p->in, clause->words))
			clause++;
		if (clause->at[stage] != NULL)
			clause->at[stage](p);
		p->in = start;
		skip_item(p);
	} while (!p->is_lost && lexer_accept(&p->in, ","));
}

static int
change_table(struct parser *p, struct jrn_error *err)
{
	const struct lexer start = p->in;
	const int rc = p->is_lost ? JRN_END : partition_alter(p, err);

	if (rc != JRN_END)
		return rc;
	for (int stage = 0; stage < STAGES && !p->is_lost; stage++) {
		p->in = start;
		read_stage(p, (enum stage)stage);
	}
	p->reorganises |=
	    lexer_sees(&p->in, "PARTITION BY|REMOVE PARTITIONING");
	if (lexer_accept(&p->in, "PARTITION BY"))
		partition_define(p);
	else if (lexer_accept(&p->in, "REMOVE PARTITIONING"))
		partition_remove_all(p);
	(void)lexer_accept(&p->in, ";");
	p->is_lost |= p->in.token != TOKEN_END;
	return table_close(p, err);
}

/* The clauses that name a second table count even if the first is not ours, or
 * could not be followed. */
static int
follow_others(struct parser *p, const char *name, struct jrn_error *err)
{
	const struct jrn_table *absorbed;
	const char *other;

	while (lexer_sees(&p->in, "RENAME COLUMN|RENAME INDEX|RENAME KEY") ||
	    !lexer_sees(&p->in,
		"RENAME|EXCHANGE PARTITION|CONVERT PARTITION|CONVERT TABLE")) {
		skip_item(p);
		if (!lexer_accept(&p->in, ","))
			return JRN_OK;
	}
	if (lexer_accept_any(&p->in, "RENAME TO|RENAME AS|RENAME =|RENAME"))
		return table_rename(p, name, take_table(p), err);
	if (lexer_accept(&p->in, "CONVERT TABLE")) {
		absorbed = find_table(p, take_table(p));
		return absorbed != NULL
		    ? p->world->drop(p->world, absorbed->id, err)
		    : JRN_OK;
	}
	while (p->in.token != TOKEN_END && !lexer_accept(&p->in, "TABLE"))
		lexer_next(&p->in);
	other = take_table(p);
	return other != NULL ? p->world->appear(p->world, other, err) : JRN_OK;
}

int
table_alter(struct parser *p, const char *name, struct jrn_error *err)
{
	const struct jrn_table *table = find_table(p, name);
	const struct lexer start = p->in;

	if (table != NULL &&
	    (table_open(p, table, err) < 0 || change_table(p, err) < 0))
		return err->code;
	p->in = start;
	return follow_others(p, name, err);
}
