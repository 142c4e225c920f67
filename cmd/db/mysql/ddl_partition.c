/* Partitions.  A definition's notes keep their bounds, so that the rows of one
 * that is dropped or emptied can be named without reading them. */
#include <string.h>
#include <strings.h>

#include "db/mysql/ddl_parser.h"

enum { LONGEST_LIST = 4096 };

static const char *
member_name(const struct jrn_note *note)
{
	const size_t len = strlen(NOTE_PARTITION);

	return strncmp(note->key, NOTE_PARTITION, len) == 0 ? note->key + len
							    : NULL;
}

static const struct jrn_note *
find_member(const struct jrn_table *table, const char *name)
{
	for (uint32_t i = 0; i < table->note_count; i++) {
		const char *other = member_name(&table->notes[i]);

		if (other != NULL && strcasecmp(other, name) == 0)
			return &table->notes[i];
	}
	return NULL;
}

static bool
is_by(const struct jrn_table *table, const char *method)
{
	const char *by = table_note(table, NOTE_PARTITION_BY);

	return by != NULL && strcmp(by, method) == 0;
}

void
partition_remove_all(struct parser *p)
{
	struct draft *draft = &p->draft;

	for (uint32_t i = draft->table.note_count; i-- > 0;)
		if (strncmp(draft->notes[i].key, "partition",
			strlen("partition")) == 0)
			draft_set_note(draft, draft->notes[i].key, NULL);
	draft->table.flags &= ~(uint32_t)JRN_TABLE_PARTITIONED;
}

/* As the catalog shows a bound or a list: without its brackets. */
static const char *
read_values(struct parser *p)
{
	struct lexer start;
	const char *text;

	if (lexer_accept(&p->in, "MAXVALUE"))
		return "MAXVALUE";
	expect(p, "(");
	start = p->in;
	while (p->in.token != TOKEN_END && !lexer_sees(&p->in, ")"))
		lexer_skip(&p->in);
	text = text_since(p, &start);
	expect(p, ")");
	return text;
}

static void
read_members(struct parser *p)
{
	const bool has_bounds =
	    table_note(&p->draft.table, NOTE_PARTITION_BY) != NULL;

	if (!has_bounds)
		return;
	expect(p, "(");
	do {
		struct jrn_buf key = {0};
		const char *values = "DEFAULT";

		(void)lexer_accept(&p->in, "PARTITION");
		jrn_buf_printf(&key, NOTE_PARTITION "%s", take_name(p));
		if (lexer_accept_any(&p->in, "VALUES LESS THAN|VALUES IN"))
			values = read_values(p);
		draft_set_note(&p->draft, draft_keep(&p->draft, &key), values);
		skip_item(p);
	} while (!p->is_lost && lexer_accept(&p->in, ","));
	expect(p, ")");
}

void
partition_define(struct parser *p)
{
	const bool is_range = lexer_sees(&p->in, "RANGE");
	struct lexer start;

	partition_remove_all(p);
	p->draft.table.flags |= JRN_TABLE_PARTITIONED;
	if (lexer_accept_any(&p->in, "RANGE COLUMNS|RANGE|LIST COLUMNS|LIST")) {
		draft_set_note(
		    &p->draft, NOTE_PARTITION_BY, is_range ? "RANGE" : "LIST");
		start = p->in;
		if (lexer_accept(&p->in, "(") && lexer_at_name(&p->in)) {
			const struct jrn_column *column =
			    draft_column(&p->draft, take_name(p));

			if (column != NULL && lexer_sees(&p->in, ")"))
				draft_set_note(&p->draft, NOTE_PARTITION_COLUMN,
				    column->name);
		}
		p->in = start;
		do
			lexer_skip(&p->in);
		while (p->in.token != TOKEN_END &&
		    !lexer_sees(&p->in, "( PARTITION"));
		read_members(p);
	}
	while (p->in.token != TOKEN_END && !lexer_sees(&p->in, "AS|SELECT"))
		lexer_skip(&p->in);
}

/* Returns how many values the text has, or 0 unless all are exact. */
static uint32_t
read_bounds(struct jrn_arena *arena, const char *text,
    const struct jrn_column *column, struct jrn_value *values, uint32_t most)
{
	struct lexer in = {.at = text, .end = text + strlen(text)};
	uint32_t count = 0;

	lexer_next(&in);
	do {
		if (count == most)
			return 0;
		if (lexer_accept(&in, "MAXVALUE"))
			values[count] = (struct jrn_value){.kind = JRN_ABSENT};
		else if (!ddl_constant(&in, column, &values[count], arena))
			return 0;
		count++;
	} while (lexer_accept(&in, ","));
	return in.token == TOKEN_END ? count : 0;
}

/* The first range also holds the rows that have NULL. */
static bool
read_range(struct parser *p, const struct jrn_table *table,
    const struct jrn_note *note, const struct jrn_column *column,
    struct jrn_value values[2])
{
	const struct jrn_note *below = NULL;

	for (const struct jrn_note *at = table->notes; at < note; at++)
		if (member_name(at) != NULL)
			below = at;
	values[0] = (struct jrn_value){.kind = JRN_ABSENT};
	if (below != NULL
		? read_bounds(&p->arena, below->value, column, values, 1) == 0
		: (column->flags & JRN_COL_NOT_NULL) == 0)
		return false;
	return read_bounds(&p->arena, note->value, column, values + 1, 1) == 1;
}

/* Text is left unbounded, since a collation decides where it lies. */
static struct jrn_member
describe(struct parser *p, const struct jrn_table *table, const char *name)
{
	const char *by = table_note(table, NOTE_PARTITION_COLUMN);
	const int32_t at = by != NULL ? jrn_table_column(table, by) : -1;
	const struct jrn_note *note = find_member(table, name);
	struct jrn_member member = {
	    .name = note != NULL ? member_name(note) : name, .old_name = ""};
	const struct jrn_column *column;
	struct jrn_value *values;
	uint32_t most;

	if (note == NULL || at < 0)
		return member;
	column = &table->columns[at];
	most = (uint32_t)strnlen(note->value, LONGEST_LIST) + 2;
	values = draft_array(&p->draft, most, sizeof *values);
	if (values == NULL || column->type == JRN_T_TEXT ||
	    column->type == JRN_T_BYTES)
		return member;
	if (is_by(table, "LIST"))
		member.value_count =
		    read_bounds(&p->arena, note->value, column, values, most);
	else if (read_range(p, table, note, column, values))
		member.value_count = 2;
	if (member.value_count > 0) {
		member.bound =
		    is_by(table, "LIST") ? JRN_BOUND_LIST : JRN_BOUND_RANGE;
		member.column = (uint32_t)at;
		member.values = values;
	}
	return member;
}

int
my_first_member(const struct jrn_table *table, struct jrn_member *member,
    struct jrn_arena *arena, struct jrn_error *err)
{
	const char *by = table_note(table, NOTE_PARTITION_COLUMN);
	const int32_t at = by != NULL ? jrn_table_column(table, by) : -1;
	const bool is_list = is_by(table, "LIST");
	const struct jrn_note *first = NULL;
	struct jrn_value *values;
	uint32_t most, count;

	for (uint32_t i = 0; first == NULL && i < table->note_count; i++)
		if (member_name(&table->notes[i]) != NULL)
			first = &table->notes[i];
	if (first == NULL || at < 0 ||
	    (table->columns[at].type != JRN_T_INT &&
		table->columns[at].type != JRN_T_DATE))
		return JRN_OK;
	most = is_list ? (uint32_t)strnlen(first->value, LONGEST_LIST) : 1;
	if ((values = jrn_arena_array(arena, most + 1, sizeof *values)) == NULL)
		return jrn_fail_memory(err);
	values[0] = (struct jrn_value){.kind = JRN_ABSENT};
	count = read_bounds(
	    arena, first->value, &table->columns[at], values + !is_list, most);
	if (count > 0)
		*member = (struct jrn_member){member_name(first), "",
		    is_list ? JRN_BOUND_LIST : JRN_BOUND_RANGE, (uint32_t)at,
		    values, count + !is_list};
	return JRN_OK;
}

/* `bounded` is the definition in which the member has its bounds. */
static int
report(struct parser *p, enum jrn_entry_type type,
    const struct jrn_table *bounded, const char *name, struct jrn_error *err)
{
	const struct jrn_member member = describe(p, bounded, name);
	const struct jrn_entry entry = {.type = type,
	    .table = jrn_catalog_find(p->world->tables, p->before->id),
	    .member = &member};

	return entry.table != NULL ? p->world->change(p->world, &entry, err)
				   : JRN_OK;
}

static void
forget(struct parser *p, const char *name)
{
	const struct jrn_note *note = find_member(&p->draft.table, name);

	if (note != NULL)
		draft_set_note(&p->draft, note->key, NULL);
}

/* For JRN_MD and JRN_CR. */
static int
empty_members(struct parser *p, enum jrn_entry_type type, struct jrn_error *err)
{
	const bool may_be_missing = lexer_accept(&p->in, "IF EXISTS");

	do {
		const char *name = take_name(p);

		if (may_be_missing && find_member(p->before, name) == NULL &&
		    table_note(p->before, NOTE_PARTITION_BY) != NULL)
			continue;
		if (report(p, type, p->before, name, err) < 0)
			return err->code;
		if (type == JRN_MD)
			forget(p, name);
	} while (lexer_accept(&p->in, ","));
	return table_close(p, err);
}

static int
add_members(struct parser *p, struct jrn_error *err)
{
	const struct jrn_table *after = &p->draft.table;

	(void)lexer_accept_any(
	    &p->in, "NO_WRITE_TO_BINLOG|LOCAL|IF NOT EXISTS");
	p->reorganises = table_note(p->before, NOTE_PARTITION_BY) == NULL;
	read_members(p);
	if (table_close(p, err) < 0)
		return err->code;
	for (uint32_t i = 0; !p->is_lost && i < after->note_count; i++) {
		const char *name = member_name(&after->notes[i]);

		if (name != NULL && find_member(p->before, name) == NULL &&
		    report(p, JRN_MA, after, name, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

/* Ranges are rearranged without losing a row; lists may lose some. */
static int
reorganise_members(struct parser *p, struct jrn_error *err)
{
	const struct jrn_note *last = NULL;
	const struct jrn_table *before = p->before;

	p->reorganises = true;
	p->rows_change = is_by(before, "LIST");
	do {
		const struct jrn_note *note = find_member(before, take_name(p));

		if (note != NULL && (last == NULL || note > last))
			last = note;
		if (note != NULL)
			forget(p, member_name(note));
	} while (lexer_accept(&p->in, ","));
	expect(p, "INTO");
	read_members(p);
	/* Those that come after it go to the end again, in their order. */
	while (last != NULL && ++last < before->notes + before->note_count) {
		if (member_name(last) == NULL)
			continue;
		draft_set_note(&p->draft, last->key, NULL);
		draft_set_note(&p->draft, last->key, last->value);
	}
	return table_close(p, err);
}

int
partition_alter(struct parser *p, struct jrn_error *err)
{
	const struct lexer start = p->in;

	while (lexer_sees(&p->in, "ALGORITHM|LOCK|WITH|WITHOUT")) {
		skip_item(p);
		(void)lexer_accept(&p->in, ",");
	}
	if (lexer_accept(&p->in, "TRUNCATE PARTITION ALL"))
		return table_report(p, p->before->name, JRN_CR, err);
	if (lexer_accept(&p->in, "TRUNCATE PARTITION"))
		return empty_members(p, JRN_CR, err);
	if (lexer_accept(&p->in, "DROP PARTITION"))
		return empty_members(p, JRN_MD, err);
	if (lexer_accept(&p->in, "ADD PARTITION"))
		return add_members(p, err);
	if (lexer_accept(&p->in, "REORGANIZE PARTITION"))
		return reorganise_members(p, err);
	if (lexer_sees(&p->in,
		"COALESCE PARTITION|REBUILD PARTITION|OPTIMIZE PARTITION"))
		return table_report(p, p->before->name, JRN_RG, err);
	if (lexer_sees(&p->in, "ANALYZE PARTITION|CHECK PARTITION"))
		return JRN_OK;
	p->in = start;
	return JRN_END;
}
