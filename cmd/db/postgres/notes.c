/* A note may be forged, so no text is assumed to be well formed. */
#include <string.h>

#include "db/postgres/notes.h"

const char *
pg_note_name(const struct jrn_note *note, const char *kind)
{
	return strncmp(note->key, kind, strlen(kind)) == 0
	    ? note->key + strlen(kind)
	    : NULL;
}

const char *
pg_note_on(const struct jrn_table *table, const char *kind, const char *type)
{
	for (uint32_t i = 0; i < table->note_count; i++) {
		const char *name = pg_note_name(&table->notes[i], kind);

		if (name != NULL && strcmp(name, type) == 0)
			return table->notes[i].value;
	}
	return NULL;
}

/* How far the text goes before one of `stops`, outside quotes and brackets. */
static size_t
span_to(const char *text, const char *stops)
{
	bool quoted = false;
	size_t len = 0;

	for (int depth = 0; text[len] != '\0'; len++) {
		quoted ^= text[len] == '"';
		if (quoted)
			continue;
		if (depth == 0 && strchr(stops, text[len]) != NULL)
			break;
		depth += (text[len] == '(') - (text[len] == ')');
	}
	return len;
}

static const char *
unquoted(struct jrn_arena *arena, const char *text, size_t len)
{
	char *name = jrn_arena_array(arena, len + 1, 1);
	const size_t quotes = text[0] == '"';

	for (size_t from = quotes, to = 0; name != NULL && from + quotes < len;
	     from += 1 + (text[from] == '"'))
		name[to++] = text[from];
	return name;
}

int
pg_read_fields(const char *list, struct jrn_arena *arena,
    struct pg_fields *fields, struct jrn_error *err)
{
	size_t most = 1;

	for (const char *c = list; *c != '\0'; c++)
		most += *c == ',';
	*fields = (struct pg_fields){
	    .at = jrn_arena_array(arena, most, sizeof *fields->at)};
	if (fields->at == NULL)
		return jrn_fail_memory(err);
	while ((*list == '(' || *list == ',') && fields->count < most) {
		const char *start = list + 1 + strspn(list + 1, " ");
		const size_t len = span_to(start, ",)");
		const size_t name_len = span_to(start, " ,)");
		const size_t type_at = name_len + (name_len < len);
		const struct pg_field field = {unquoted(arena, start, name_len),
		    jrn_arena_copy(arena, start + type_at, len - type_at), 0};

		if (field.name == NULL || field.type == NULL)
			return jrn_fail_memory(err);
		if (len > 0)
			fields->at[fields->count++] = field;
		list = start + len;
	}
	return JRN_OK;
}

bool
pg_take_label(const char **list, struct jrn_buf *label)
{
	const char *c = strchr(*list, '\'');

	jrn_buf_reset(label);
	if (c == NULL)
		return false;
	for (c++; *c != '\0' && (*c != '\'' || *++c == '\''); c++)
		jrn_buf_putc(label, *c);
	*list = c;
	return true;
}
