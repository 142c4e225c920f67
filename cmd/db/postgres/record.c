/* Reading the text of a record, and of a partition's bound. */
#include <string.h>

#include "db/postgres/changes.h"

uint64_t
pg_field_number(const struct jrn_value *field)
{
	uint64_t number = 0;

	for (size_t i = 0; field->kind == JRN_TEXT && i < field->len; i++) {
		if (field->bytes[i] < '0' || field->bytes[i] > '9')
			return 0;
		number = number * 10 + (uint64_t)(field->bytes[i] - '0');
	}
	return number;
}

/* Takes a field that starts with a quote, inside which that quote is doubled,
 * and so is a backslash if `backslashes`.  Returns what follows, or NULL. */
static char *
take_quoted(
    char *at, const char *end, bool backslashes, struct jrn_value *field)
{
	const char quote = *at++;
	char *out = at;

	*field = (struct jrn_value){.kind = JRN_TEXT, .bytes = at};
	while (at < end) {
		if (*at == quote && (at + 1 == end || at[1] != quote)) {
			field->len = (size_t)(out - field->bytes);
			return at + 1;
		}
		if ((*at == quote || (backslashes && *at == '\\')) &&
		    ++at == end)
			break;
		*out++ = *at++;
	}
	return NULL;
}

static char *
take_bare(char *at, const char *end, struct jrn_value *field)
{
	const char *start = at;

	while (at < end && *at != ',' && *at != ')')
		at++;
	*field = (struct jrn_value){.kind = at > start ? JRN_TEXT : JRN_NULL};
	if (at > start) {
		field->bytes = start;
		field->len = (size_t)(at - start);
	}
	return at;
}

int
pg_record_split(
    char *text, size_t len, struct pg_tuple *tuple, struct jrn_error *err)
{
	const char *end = text + len;
	char *at = len >= 2 && text[0] == '(' ? text + 1 : NULL;

	tuple->count = 0;
	while (at != NULL && at < end && tuple->count < PG_MAX_FIELDS) {
		struct jrn_value *field = &tuple->fields[tuple->count++];

		at = *at == '"' ? take_quoted(at, end, true, field)
				: take_bare(at, end, field);
		if (at != NULL && at + 1 == end && *at == ')')
			return JRN_OK;
		at = at != NULL && at < end && *at == ',' ? at + 1 : NULL;
	}
	return jrn_fail(
	    err, JRN_EDATA, "jrn.dd_journal holds a text that is no row");
}

static bool
take_words(char **at, const char *words)
{
	const size_t len = strlen(words);

	if (strncmp(*at, words, len) != 0)
		return false;
	*at += len;
	return true;
}

/* JRN_END if what comes is no constant. */
static int
take_constant(char **at, const char *end, const struct jrn_column *column,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	struct jrn_value field;

	if (take_words(at, "MINVALUE") || take_words(at, "MAXVALUE")) {
		*value = (struct jrn_value){.kind = JRN_ABSENT};
		return JRN_OK;
	}
	if (take_words(at, "NULL")) {
		*value = (struct jrn_value){.kind = JRN_NULL};
		return JRN_OK;
	}
	*at = **at == '\'' ? take_quoted(*at, end, false, &field)
			   : take_bare(*at, end, &field);
	if (*at == NULL || field.kind == JRN_NULL)
		return JRN_END;
	/* A bound says true where a row says t. */
	if (column->type == JRN_T_BOOL && field.len > 1)
		field.len = 1;
	return pg_decode(column, field.bytes, field.len, value, arena, err);
}

int
pg_bound_parse(const char *text, const struct jrn_column *column,
    struct jrn_member *member, struct jrn_arena *arena, struct jrn_error *err)
{
	const size_t len = strlen(text);
	char *at = jrn_arena_copy(arena, text, len);
	/* A constant and what follows it take three bytes or more. */
	struct jrn_value *values =
	    jrn_arena_array(arena, len / 3 + 1, sizeof *values);
	const char *end;
	uint32_t count = 0;
	bool range;
	int rc;

	if (at == NULL || values == NULL)
		return jrn_fail_memory(err);
	end = at + len;
	range = take_words(&at, "FOR VALUES FROM (");
	if (!range && !take_words(&at, "FOR VALUES IN ("))
		return JRN_OK;
	do
		rc = take_constant(
		    &at, end, column, &values[count++], arena, err);
	while (rc == JRN_OK && take_words(&at, range ? ") TO (" : ", "));
	if (rc != JRN_OK || strcmp(at, ")") != 0 || (range && count != 2))
		return rc < 0 ? rc : JRN_OK;
	member->bound = range ? JRN_BOUND_RANGE : JRN_BOUND_LIST;
	member->values = values;
	member->value_count = count;
	return JRN_OK;
}
