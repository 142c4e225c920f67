/* Whole tables: making them, renaming them, and handing a draft to the world.
 */
#include <string.h>
#include <strings.h>

#include "db/mysql/ddl_parser.h"
#include "db/mysql/formula.h"

static void
begin(struct parser *p, const struct jrn_table *table)
{
	const bool failed = p->draft.failed;

	draft_begin(&p->draft, table, &p->arena);
	p->draft.failed |= failed;
	p->last_id_before = p->draft.last_id;
	p->is_lost = p->statement->is_doubtful;
	p->reorganises = false;
	p->wanted_count = 0;
}

int
table_open(
    struct parser *p, const struct jrn_table *table, struct jrn_error *err)
{
	jrn_table_free(p->before);
	if ((p->before = jrn_table_copy(table)) == NULL)
		return jrn_fail_memory(err);
	begin(p, p->before);
	return JRN_OK;
}

/* The name today of what was that column of p->before. */
static const char *
column_today(const struct parser *p, const char *name)
{
	const int32_t at = jrn_table_column(p->before, name);
	const struct jrn_column *column = at >= 0
	    ? draft_column_of_id(&p->draft, p->before->columns[at].id)
	    : NULL;

	return column != NULL ? column->name : name;
}

/* A parent has a new name, or with `to` NULL its columns may. */
static bool
mend_key(struct parser *p, struct jrn_foreign_key *key, const char *from,
    const char *to)
{
	bool changes = to != NULL;
	const char **names;

	if (strcmp(key->parent_name, from) != 0 ||
	    !is_ours(p, key->parent_schema))
		return false;
	if (to != NULL) {
		key->parent_name = to;
		return true;
	}
	names = draft_array(&p->draft, key->columns.count, sizeof *names);
	for (uint32_t i = 0; names != NULL && i < key->columns.count; i++) {
		names[i] = column_today(p, key->parent_columns[i]);
		changes |= strcmp(names[i], key->parent_columns[i]) != 0;
	}
	if (changes)
		key->parent_columns = names;
	return changes;
}

static int
mend_children(
    struct parser *p, const char *from, const char *to, struct jrn_error *err)
{
	const struct jrn_catalog *tables = p->world->tables;

	for (size_t i = 0; i < tables->count; i++) {
		struct jrn_table child = *tables->tables[i];
		struct jrn_foreign_key *keys = NULL;
		bool changes = false;

		if (child.foreign_key_count > 0)
			keys = draft_array(
			    &p->draft, child.foreign_key_count, sizeof *keys);
		for (uint32_t k = 0;
		     keys != NULL && k < child.foreign_key_count; k++) {
			keys[k] = child.foreign_keys[k];
			changes |= mend_key(p, &keys[k], from, to);
		}
		child.foreign_keys = keys;
		if (changes && p->world->define(p->world, &child, err) < 0)
			return err->code;
	}
	return p->draft.failed ? jrn_fail_memory(err) : JRN_OK;
}

int
table_mark_stale(struct parser *p, const char *name, struct jrn_error *err)
{
	const struct jrn_table *table = find_table(p, name);
	struct jrn_table stale;

	if (table == NULL)
		return JRN_OK;
	stale = *table;
	stale.flags |= JRN_TABLE_STALE;
	return p->world->define(p->world, &stale, err);
}

int
table_report(struct parser *p, const char *name, enum jrn_entry_type type,
    struct jrn_error *err)
{
	const struct jrn_entry entry = {
	    .type = type, .table = find_table(p, name)};

	if (type == JRN_CR && p->statement->is_doubtful)
		return table_mark_stale(p, name, err);
	return entry.table != NULL ? p->world->change(p->world, &entry, err)
				   : JRN_OK;
}

int
table_close(struct parser *p, struct jrn_error *err)
{
	if (!p->is_lost)
		key_complete(p);
	if (p->is_lost || p->draft.table.column_count == 0)
		return table_mark_stale(p, p->before->name, err);
	if (p->rows_change || my_has_zoned_formula(p->before))
		p->draft.table.flags |= JRN_TABLE_STALE;
	if (draft_finish(&p->draft, err) < 0 ||
	    p->world->define(p->world, &p->draft.table, err) < 0 ||
	    mend_children(p, p->before->name, NULL, err) < 0)
		return err->code;
	return p->reorganises ? table_report(p, p->before->name, JRN_RG, err)
			      : JRN_OK;
}

/* A foreign key that was named after its table follows the table's name. */
static void
rename_foreign_keys(struct parser *p, const char *to)
{
	const size_t len = strlen(p->before->name);

	for (uint32_t i = 0; i < p->draft.table.foreign_key_count; i++) {
		struct jrn_foreign_key *key = &p->draft.foreign_keys[i];
		struct jrn_buf name = {0};

		if (strncmp(key->name, p->before->name, len) != 0 ||
		    strncmp(key->name + len, "_ibfk_", strlen("_ibfk_")) != 0)
			continue;
		jrn_buf_printf(&name, "%s%s", to, key->name + len);
		key->name = draft_keep(&p->draft, &name);
	}
}

int
table_rename(
    struct parser *p, const char *from, const char *to, struct jrn_error *err)
{
	const struct jrn_table *table = find_table(p, from);
	const struct jrn_table *holder = find_table(p, to);
	struct ddl_world *world = p->world;

	if (p->statement->is_doubtful) {
		if (table_mark_stale(p, from, err) < 0)
			return err->code;
		return to != NULL ? world->appear(world, to, err) : JRN_OK;
	}
	if (to == NULL)
		return table != NULL ? world->drop(world, table->id, err)
				     : JRN_OK;
	if (holder != NULL && holder != table &&
	    world->drop(world, holder->id, err) < 0)
		return err->code;
	if (from != NULL && mend_children(p, from, to, err) < 0)
		return err->code;
	if ((table = find_table(p, from)) == NULL)
		return world->appear(world, to, err);
	if (table_open(p, table, err) < 0)
		return err->code;
	p->draft.table.name = to;
	rename_foreign_keys(p, to);
	return draft_finish(&p->draft, err) < 0
	    ? err->code
	    : world->define(world, &p->draft.table, err);
}

static void
read_engine(struct parser *p)
{
	const char *engine;

	(void)lexer_accept(&p->in, "=");
	engine = take_name(p);
	draft_set_note(&p->draft, MY_NOTE_ENGINE,
	    strcasecmp(engine, "InnoDB") != 0 ? engine : NULL);
	p->reorganises = true;
	p->rows_change |= strcasecmp(engine, "BLACKHOLE") == 0;
}

static void
read_option(struct parser *p, struct ddl_type *text)
{
	struct lexer *in = &p->in;

	(void)lexer_accept(in, "DEFAULT");
	if (type_accept_charset(p, text) ||
	    lexer_accept_any(in,
		"ENABLE KEYS|DISABLE KEYS|WITH VALIDATION|WITHOUT VALIDATION|"
		"START TRANSACTION"))
		return;
	if (lexer_accept(in, "ENGINE")) {
		read_engine(p);
	} else if (lexer_accept(in, "FORCE")) {
		p->reorganises = true;
	} else if (p->before == NULL &&
	    lexer_accept(in, "WITH SYSTEM VERSIONING")) {
		draft_set_note(&p->draft, MY_NOTE_VERSIONED, "yes");
	} else if (lexer_accept_any(in,
		       "COMMENT|AUTO_INCREMENT|ROW_FORMAT|ALGORITHM|LOCK|"
		       "TABLESPACE|KEY_BLOCK_SIZE|DATA DIRECTORY|"
		       "INDEX DIRECTORY")) {
		(void)lexer_accept(in, "=");
		lexer_skip(in);
	} else {
		/* Any other option of the form name = value leaves rows alone.
		 */
		p->is_lost |= lexer_sees(in, "UNION|SEQUENCE|CONNECTION");
		lexer_next(in);
		expect(p, "=");
		lexer_skip(in);
	}
}

void
table_read_options(struct parser *p)
{
	const char *usual = table_note(&p->draft.table, NOTE_COLLATION);
	struct ddl_type *text = &p->table_text;

	while (!p->is_lost && !at_item_end(p))
		read_option(p, text);
	if (text->charset != NULL || text->collation != NULL)
		draft_set_note(&p->draft, NOTE_COLLATION,
		    type_collation(
			p, text, usual != NULL ? usual : p->world->collation));
}

static void
read_items(struct parser *p, struct lexer list, bool keys)
{
	p->in = list;
	do {
		if (key_is_next(p) != keys)
			skip_item(p);
		else if (keys)
			key_define(p);
		else
			column_define(p, 0);
		skip_item(p);
	} while (!p->is_lost && lexer_accept(&p->in, ","));
	expect(p, ")");
}

/* The options come last, but the columns depend on them. */
static void
read_definition(struct parser *p)
{
	struct lexer list = p->in, end;

	p->is_lost |= !lexer_accept(&list, "(");
	lexer_skip(&p->in);
	draft_set_note(&p->draft, NOTE_COLLATION, p->world->collation);
	do
		table_read_options(p);
	while (!p->is_lost && lexer_accept(&p->in, ","));
	end = p->in;
	read_items(p, list, false);
	read_items(p, list, true);
	p->in = end;
	if (lexer_accept(&p->in, "PARTITION BY"))
		partition_define(p);
	(void)lexer_accept(&p->in, ";");
	p->is_lost |= p->in.token != TOKEN_END;
	if (!p->is_lost)
		key_complete(p);
}

/* A copy has no foreign keys, and no past. */
static int
copy_definition(struct parser *p, struct jrn_error *err)
{
	const struct jrn_table *model = find_table(p, take_table(p));

	if (model == NULL || (model->flags & JRN_TABLE_STALE) != 0) {
		p->is_lost = true;
		return JRN_OK;
	}
	if (table_open(p, model, err) < 0)
		return err->code;
	p->draft.table.foreign_key_count = 0;
	for (uint32_t i = 0; i < p->draft.table.column_count; i++)
		p->draft.columns[i].fill = (struct jrn_value){.kind = JRN_NULL};
	return JRN_OK;
}

int
table_create(struct parser *p, const char *name, struct jrn_error *err)
{
	const struct jrn_table empty = {.engine = "mysql",
	    .schema = p->world->database,
	    .name = name,
	    .flags = JRN_TABLE_DEFAULT_SCHEMA};

	begin(p, &empty);
	if (!lexer_accept_any(&p->in, "LIKE|( LIKE"))
		read_definition(p);
	else if (copy_definition(p, err) < 0)
		return err->code;
	if (p->is_lost || p->draft.table.column_count == 0)
		return p->world->appear(p->world, name, err);
	p->draft.table.id = 0;
	p->draft.table.name = name;
	return draft_finish(&p->draft, err) < 0
	    ? err->code
	    : p->world->define(p->world, &p->draft.table, err);
}
