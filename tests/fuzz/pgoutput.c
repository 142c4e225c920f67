/* What PostgreSQL sends: messages of pgoutput, rows as text and in binary, and
 * the texts of records, bounds and definitions.  Each gets the same input. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/binary.h"
#include "db/postgres/changes.h"
#include "fuzz.h"

const char fuzz_name[] = "pgoutput";

static const struct jrn_column columns[] = {
    {.name = "a", .native = "boolean", .type = JRN_T_BOOL},
    {.name = "b", .native = "bigint", .type = JRN_T_INT, .size = 8},
    {.name = "c", .native = "real", .type = JRN_T_FLOAT, .size = 4},
    {.name = "d", .native = "float8", .type = JRN_T_FLOAT, .size = 8},
    {.name = "e", .native = "bytea", .type = JRN_T_BYTES},
    {.name = "f", .native = "text", .type = JRN_T_TEXT}};

enum { COLUMNS = sizeof columns / sizeof *columns };

static struct pgoutput_message message;
static struct jrn_arena arena;

/* A NaN's other bits have no text. */
static void
require_round_trip(
    const struct jrn_column *column, const struct jrn_value *value)
{
	struct jrn_buf text = {0};
	struct jrn_value back;

	pg_encode(&text, column, value);
	require(pg_decode(column, jrn_buf_text(&text), text.len, &back, &arena,
		    &fuzz_error) == JRN_OK);
	require(jrn_value_equal(value, &back) ||
	    (value->kind == JRN_FLOAT && isnan(value->f) && isnan(back.f)));
	jrn_buf_release(&text);
}

static void
read_fields(const struct jrn_value *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct jrn_column *column = &columns[i % COLUMNS];
		const struct jrn_value *field = &fields[i];
		struct jrn_value value;
		int rc = JRN_END;

		if (field->kind == JRN_TEXT)
			rc = pg_decode(column, field->bytes, field->len, &value,
			    &arena, &fuzz_error);
		else if (field->kind == JRN_BYTES)
			rc = pg_binary_decode(
			    column, field, &value, &fuzz_error);
		/* The server reads 1 as true, but never writes it. */
		if (rc == JRN_OK && column->type != JRN_T_BOOL)
			require_round_trip(column, &value);
		(void)pg_field_number(field);
	}
}

static void
read_message(void)
{
	const enum pgoutput_kind kind = message.kind;
	struct pg_relations relations = {0};

	if (kind == PGOUTPUT_INSERT || kind == PGOUTPUT_UPDATE)
		read_fields(message.new.fields, message.new.count);
	if (kind == PGOUTPUT_DELETE ||
	    (kind == PGOUTPUT_UPDATE && message.has_old))
		read_fields(message.old.fields, message.old.count);
	for (uint32_t i = 0; kind == PGOUTPUT_TRUNCATE && i < message.count;
	     i++)
		(void)pgoutput_truncated(&message, i);
	if (kind == PGOUTPUT_RELATION)
		(void)pg_relation_describe(&relations, &message, &fuzz_error);
	pg_relations_release(&relations);
}

static void
read_binary_row(char *bytes, size_t len)
{
	struct pg_binary_input input = {.has_begun = len > 0 && *bytes != 'P'};
	struct jrn_value fields[COLUMNS];

	if (pg_binary_unwrap(&input, &bytes, &len) &&
	    pg_binary_split(bytes, len, fields, COLUMNS, &fuzz_error) == JRN_OK)
		read_fields(fields, COLUMNS);
}

/* These two unquote in place. */
static void
read_text_rows(const char *bytes, size_t len)
{
	struct pg_tuple *tuple = &message.new;
	char *row = fuzz_copy(bytes, len), *record = fuzz_copy(bytes, len);

	if (pg_copy_split(row, len, tuple->fields, COLUMNS, &fuzz_error) ==
	    JRN_OK)
		read_fields(tuple->fields, COLUMNS);
	if (pg_record_split(record, len, tuple, &fuzz_error) == JRN_OK)
		read_fields(tuple->fields, tuple->count);
	free(row);
	free(record);
}

static void
read_structure(const char *bytes, size_t len)
{
	struct pg_definition definition;
	struct jrn_member member;
	char *text = fuzz_string(bytes, len);

	(void)pg_bound_parse(
	    text, &columns[len % COLUMNS], &member, &arena, &fuzz_error);
	if (pg_definition_parse(bytes, len, &definition, &arena, &fuzz_error) ==
	    JRN_OK)
		jrn_table_free(jrn_table_copy(&definition.table));
	free(text);
}

void
fuzz_one(char *bytes, size_t len)
{
	if (pgoutput_decode(&message, bytes, len, &fuzz_error) == JRN_OK)
		read_message();
	for (int in_piece = 0; in_piece <= 1; in_piece++)
		if (pgoutput_decode_copied(
			&message, bytes, len, in_piece, &fuzz_error) == JRN_OK)
			read_message();
	read_binary_row(bytes, len);
	read_text_rows(bytes, len);
	read_structure(bytes, len);
	jrn_arena_release(&arena);
}
