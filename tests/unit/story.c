/* Makes up histories with every type of entry and every kind of value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "story.h"

enum { MOST_TABLES = 5 };

struct teller {
	struct story *story;
	const struct jrn_table *tables[MOST_TABLES];
	size_t table_count;
	uint64_t next_id;
	uint64_t seq;
	struct jrn_checkpoint checkpoint;
	struct jrn_txn txn;
	size_t cap;
};

static uint64_t random_state;

void
random_seed(uint64_t seed)
{
	random_state = seed;
}

static uint64_t
random_bits(void)
{
	uint64_t z = random_state += UINT64_C(0x9e3779b97f4a7c15);

	z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
	return z ^ z >> 31;
}

uint64_t
random_below(uint64_t bound)
{
	return random_bits() % bound;
}

static uint32_t
below(uint32_t bound)
{
	return (uint32_t)random_below(bound);
}

/* Of any magnitude, so that varints of every length occur. */
static uint64_t
any_number(void)
{
	const uint64_t bits = random_bits();

	return bits >> below(64);
}

static void *
make(struct teller *t, size_t count, size_t size)
{
	void *memory = jrn_arena_array(&t->story->arena, count, size);

	assert_non_null(memory);
	return memory;
}

static const char *
any_word(struct teller *t)
{
	const size_t len = below(6);
	char *word = make(t, len + 1, 1);

	for (size_t i = 0; i < len; i++)
		word[i] = (char)(1 + below(255));
	return word;
}

static const char *const *
any_words(struct teller *t, uint32_t count)
{
	const char **words = make(t, count, sizeof *words);

	for (uint32_t i = 0; i < count; i++)
		words[i] = any_word(t);
	return words;
}

static struct jrn_value
any_value(struct teller *t)
{
	struct jrn_value value = {.kind = below(JRN_BYTES + 1)};

	if (value.kind >= JRN_TEXT) {
		const uint32_t alphabet = below(2) ? 256 : 2;
		char *bytes;

		value.len = below(below(8) == 0 ? 300 : 12);
		value.bytes = bytes = make(t, value.len, 1);
		for (size_t i = 0; i < value.len; i++)
			bytes[i] = (char)below(alphabet);
	} else if (value.kind >= JRN_INT) {
		value.u = any_number();
		if (below(2))
			value.u = ~value.u;
		if (value.kind == JRN_UINT)
			value.u |= UINT64_C(1) << 63;
	}
	return value;
}

static struct jrn_value *
any_values(struct teller *t, uint32_t count)
{
	struct jrn_value *values = make(t, count, sizeof *values);

	for (uint32_t i = 0; i < count; i++)
		values[i] = any_value(t);
	return values;
}

static struct jrn_columns
any_columns(struct teller *t, uint32_t width)
{
	const uint32_t count = below(width < 2 ? width + 1 : 3);
	const uint32_t first = below(width + 1);
	uint32_t *at = make(t, count, sizeof *at);

	for (uint32_t i = 0; i < count; i++)
		at[i] = (first + i) % width;
	return (struct jrn_columns){at, count};
}

static void
any_column(struct teller *t, struct jrn_column *column)
{
	column->id = (uint32_t)any_number();
	column->name = any_word(t);
	column->type = below(JRN_T_GEOMETRY + 1);
	column->flags = below(1024);
	column->size = (uint32_t)any_number();
	column->scale = (int32_t)below(2000) - 1000;
	column->native = any_word(t);
	column->collation = any_word(t);
	column->expression = any_word(t);
	column->label_count = below(3);
	column->labels = any_words(t, column->label_count);
	column->fill = any_value(t);
}

static void
any_constraints(struct teller *t, struct jrn_table *table)
{
	struct jrn_index *index = make(t, 1, sizeof *index);
	struct jrn_foreign_key *key = make(t, 1, sizeof *key);
	struct jrn_note *note = make(t, 1, sizeof *note);

	table->key = any_columns(t, table->column_count);
	index->name = any_word(t);
	index->flags = below(32);
	index->columns = any_columns(t, table->column_count);
	index->native = any_word(t);
	key->name = any_word(t);
	key->columns = any_columns(t, table->column_count);
	key->parent_schema = any_word(t);
	key->parent_name = any_word(t);
	key->parent_columns = any_words(t, key->columns.count);
	key->on_delete = below(JRN_SET_DEFAULT + 1);
	key->on_update = below(JRN_SET_DEFAULT + 1);
	key->deferrable = below(2);
	note->key = any_word(t);
	note->value = any_word(t);
	table->indexes = index;
	table->index_count = below(2);
	table->foreign_keys = key;
	table->foreign_key_count = below(2);
	table->notes = note;
	table->note_count = below(2);
}

static const struct jrn_table *
any_table(struct teller *t, uint64_t id)
{
	struct jrn_table *table = make(t, 1, sizeof *table);
	struct jrn_column *columns;

	table->id = id;
	table->engine = any_word(t);
	table->schema = any_word(t);
	table->name = any_word(t);
	table->flags = below(8);
	table->column_count = below(5);
	table->columns = columns =
	    make(t, table->column_count, sizeof *columns);
	for (uint32_t i = 0; i < table->column_count; i++)
		any_column(t, &columns[i]);
	any_constraints(t, table);
	return table;
}

static const struct jrn_table *
new_table(struct teller *t)
{
	t->next_id += 1 + below(300);
	return t->tables[t->table_count++] = any_table(t, t->next_id);
}

static const struct jrn_member *
any_member(struct teller *t, const struct jrn_table *table)
{
	struct jrn_member *member = make(t, 1, sizeof *member);

	member->name = any_word(t);
	member->old_name = any_word(t);
	if (table->column_count > 0) {
		member->bound = below(JRN_BOUND_LIST + 1);
		member->column = below(table->column_count);
	}
	member->value_count = member->bound == JRN_BOUND_RANGE ? 2 : below(3);
	member->values = any_values(t, member->value_count);
	return member;
}

static uint64_t
count_parts(const struct jrn_value *values, uint32_t count, size_t part)
{
	uint64_t parts = 0;

	for (uint32_t i = 0; values != NULL && i < count; i++)
		if (values[i].kind >= JRN_TEXT && values[i].len > part)
			parts += (values[i].len + part - 1) / part;
	return parts;
}

static void
number_step(struct teller *t, struct step *step)
{
	const struct jrn_entry *entry = &step->entry;
	const size_t part = t->story->options.blob_part;

	if (t->story->header.kind == JRN_LOAD || entry->type == JRN_HB)
		return;
	step->seq = ++t->seq;
	t->seq += entry->type == JRN_UP;
	if (entry->table != NULL)
		t->seq +=
		    count_parts(entry->row, entry->table->column_count, part) +
		    count_parts(
			entry->before, entry->table->column_count, part);
	step->last_seq = t->seq;
}

static void
append(struct teller *t, struct jrn_entry entry)
{
	struct story *story = t->story;
	struct jrn_txn *txn = make(t, 1, sizeof *txn);
	struct step *step;

	if (story->count == t->cap) {
		t->cap = t->cap * 2 + 16;
		step = realloc(story->steps, t->cap * sizeof *step);
		assert_non_null(step);
		story->steps = step;
	}
	*txn = t->txn;
	entry.txn = txn;
	step = &story->steps[story->count++];
	*step = (struct step){.entry = entry, .digest = digest_entry(&entry)};
	number_step(t, step);
	step->rests = entry.type == JRN_HB ||
	    (entry.type == JRN_CM && !(entry.flags & JRN_MORE));
	if (step->rests) {
		t->checkpoint.seq = t->seq;
		t->checkpoint.time = txn->time;
		t->checkpoint.pos = txn->pos;
	}
	step->checkpoint = t->checkpoint;
	step->tables_digest = digest_catalog(&(struct jrn_catalog){
	    (struct jrn_table **)t->tables, t->table_count, 0});
}

static void
change_table(struct teller *t, size_t slot, struct jrn_entry *entry)
{
	if (entry->type == JRN_CG || entry->type == JRN_FN) {
		entry->previous = entry->table;
		entry->table = t->tables[slot] = any_table(t, entry->table->id);
	} else if (entry->type == JRN_DT) {
		t->table_count--;
		for (size_t i = slot; i < t->table_count; i++)
			t->tables[i] = t->tables[i + 1];
	} else if (entry->type != JRN_RG &&
	    (entry->type != JRN_CR || below(2))) {
		entry->member = any_member(t, entry->table);
	}
}

static void
tell_change(struct teller *t)
{
	static const enum jrn_entry_type rows[] = {JRN_PT, JRN_UP, JRN_DL};
	struct jrn_entry entry = {.type = rows[below(3)]};
	size_t slot;

	if (below(5) == 0)
		entry.type = JRN_CR + below(JRN_RG - JRN_CR + 1);
	entry.flags = below(16) & ~1U;
	entry.ticket = any_number();
	entry.member_rank = below(3);
	if (t->table_count == 0 ||
	    (entry.type == JRN_CT && t->table_count < MOST_TABLES)) {
		entry.type = JRN_CT;
		entry.table = new_table(t);
		append(t, entry);
		return;
	}
	if (entry.type == JRN_CT)
		entry.type = JRN_DT;
	entry.table = t->tables[slot = below((uint32_t)t->table_count)];
	if (entry.type == JRN_PT || entry.type == JRN_UP)
		entry.row = any_values(t, entry.table->column_count);
	if (entry.type == JRN_DL || entry.type == JRN_UP)
		entry.before = any_values(t, entry.table->column_count);
	if (entry.type >= JRN_CR)
		change_table(t, slot, &entry);
	append(t, entry);
}

/* Positions only rise, by two so that others lie between them. */
static void
move_on(struct teller *t)
{
	struct jrn_pos *pos = &t->txn.pos;

	pos->low += 2;
	if (below(20) == 0) {
		pos->high++;
		pos->low = 2;
	}
	(void)snprintf(pos->text, sizeof pos->text, "%u/%u",
	    (unsigned)pos->high, (unsigned)pos->low);
}

static void
tell_boundary(struct teller *t, enum jrn_entry_type type, uint32_t flags)
{
	move_on(t);
	t->txn.captured = (int64_t)(any_number() >> 1);
	t->txn.resume = any_word(t);
	t->txn.resume_len = strlen(t->txn.resume);
	append(t, (struct jrn_entry){.type = type, .flags = flags});
	t->txn.captured = 0;
	t->txn.resume_len = 0;
}

/* The clock sometimes steps back. */
static void
tell_txn(struct teller *t, bool more)
{
	char *id = make(t, 32, 1);

	(void)snprintf(id, 32, "txn-%zu", t->story->count);
	t->txn.id = id;
	t->txn.user = any_word(t);
	t->txn.time += (int64_t)below(20) - 4;
	append(t, (struct jrn_entry){.type = JRN_SC});
	for (uint32_t n = below(below(6) == 0 ? 25 : 4); n > 0; n--)
		tell_change(t);
	tell_boundary(t, JRN_CM, more ? JRN_MORE : 0);
}

static void
tell_run(struct teller *t)
{
	while (below(5) == 0)
		tell_txn(t, true);
	if (below(5) > 0) {
		tell_txn(t, false);
		return;
	}
	t->txn.id = t->txn.user = "";
	t->txn.time += below(10);
	tell_boundary(t, JRN_HB, 0);
}

static const struct jrn_value *
any_key(struct teller *t, const struct jrn_table *table)
{
	struct jrn_value *row = make(t, table->column_count, sizeof *row);

	for (uint32_t i = 0; i < table->column_count; i++)
		row[i].kind = JRN_ABSENT;
	for (uint32_t i = 0; i < table->key.count; i++)
		row[table->key.at[i]] = any_value(t);
	return below(3) > 0 ? row : NULL;
}

static const struct jrn_cut *
any_cut(struct teller *t)
{
	struct jrn_cut *cut = make(t, 1, sizeof *cut);
	struct jrn_range *tickets = make(t, 3, sizeof *tickets);
	uint64_t last = 0;

	cut->pos = (struct jrn_pos){7, any_number(), "cut"};
	cut->tickets = tickets;
	cut->ticket_count = below(4);
	for (size_t i = 0; i < cut->ticket_count; i++) {
		tickets[i].first = last + 1 + below(1000);
		last = tickets[i].last = tickets[i].first + below(1000);
	}
	return cut;
}

static void
tell_load(struct teller *t)
{
	const size_t slot = below((uint32_t)t->table_count);
	const struct jrn_table *table = any_table(t, t->tables[slot]->id);
	struct jrn_entry begin = {.type = JRN_LB, .table = table};

	t->tables[slot] = table;
	begin.flags = below(4) * JRN_RESUMED;
	begin.row = any_key(t, table);
	begin.cut = any_cut(t);
	begin.row_estimate = any_number();
	append(t, begin);
	for (uint32_t n = below(30); n > 0; n--) {
		struct jrn_entry entry = {
		    .type = below(6) > 0 ? JRN_PT : JRN_LC, .table = table};

		entry.row = entry.type == JRN_PT
		    ? any_values(t, table->column_count)
		    : any_key(t, table);
		append(t, entry);
	}
	append(t, (struct jrn_entry){.type = JRN_LE, .table = table});
}

void
story_tell(struct story *story, uint64_t seed, enum jrn_stream_kind kind,
    size_t length, struct jrn_writer_options options)
{
	struct teller t = {.story = story};

	random_seed(seed);
	*story = (struct story){.options = options,
	    .header = {.kind = kind,
		.engine = "postgres",
		.method = "log",
		.source = "the source",
		.start = {.journal_id = seed + 1,
		    .capture_id = 77,
		    .time = 1000,
		    .pos = {1, 10, "1/10"}},
		.resume = "go",
		.resume_len = 2,
		.selection = kind == JRN_LOAD ? "sales.*" : ""}};
	t.checkpoint = story->header.start;
	t.txn = (struct jrn_txn){
	    .id = "", .user = "", .time = 1000, .pos = t.checkpoint.pos};
	for (uint32_t n = below(3) + (kind == JRN_LOAD); n > 0; n--)
		assert_ok(
		    jrn_catalog_put(&story->tables, new_table(&t), &error));
	while (story->count < length)
		if (kind == JRN_LOAD)
			tell_load(&t);
		else
			tell_run(&t);
}

void
story_release(struct story *story)
{
	jrn_catalog_release(&story->tables);
	jrn_arena_release(&story->arena);
	free(story->steps);
}
