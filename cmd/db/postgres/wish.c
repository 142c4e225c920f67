/* Telling the source which tables need whole old rows, and which columns may
 * leave it.  Wishes add up, in jrn.capture; sql/wish.sql reads them. */
#include <stdlib.h>
#include <string.h>

#include "db/postgres/source.h"
#include "format/value.h"
#include "model/captured.h"

static void
open_wish(struct jrn_buf *json, const struct patterns *tables)
{
	struct jrn_buf regex = {0};

	pg_patterns_regex(&regex, tables);
	jrn_buf_puts(json, json->len > 0 ? ", {\"tables\": " : "{\"tables\": ");
	json_string(json, jrn_buf_text(&regex), regex.len);
	json->failed |= regex.failed;
	jrn_buf_release(&regex);
}

static void
add_choice(struct jrn_buf *json, struct choice *choice)
{
	open_wish(json, &(struct patterns){&choice->glob, 1});
	jrn_buf_puts(json, ", \"columns\": [");
	for (size_t i = 0; i < choice->count; i++) {
		jrn_buf_puts(json, i > 0 ? ", " : "");
		json_string(json, choice->names[i], strlen(choice->names[i]));
	}
	jrn_buf_puts(json, "]}");
}

static int
write_wishes(struct jrn_buf *json, const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	struct choice *choices;
	size_t count;
	const int rc =
	    choices_parse(spec->columns, &arena, &choices, &count, err);

	for (size_t i = 0; rc == JRN_OK && i < count; i++)
		add_choice(json, &choices[i]);
	if (capture->by_log && spec->whole_images.count > 0) {
		open_wish(json, &spec->whole_images);
		jrn_buf_putc(json, '}');
	}
	jrn_arena_release(&arena);
	return rc < 0 ? rc : jrn_buf_check(json, err);
}

int
pg_add_wishes(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct capture_spec *spec, bool registered, struct jrn_error *err)
{
	struct jrn_buf json = {0};
	bool has_them = false;
	int rc = write_wishes(&json, capture, spec, err);

	if (rc == JRN_OK && registered && json.len > 0)
		rc = pg_query_bool(capture->pg,
		    "SELECT wished = $2 FROM jrn.capture WHERE id = $1",
		    (const char *[]){capture->id, json.data}, 2, &has_them,
		    err);
	if (rc == JRN_OK && json.len > 0 && !has_them) {
		jrn_buf_puts(sql,
		    "UPDATE jrn.capture SET wished = w.list,\n"
		    "\twishes = wishes || concat('[', w.list, ']')::jsonb\n"
		    "FROM (VALUES (");
		pg_literal(sql, json.data);
		jrn_buf_printf(
		    sql, ")) w (list) WHERE id = '%s';\n", capture->id);
	}
	jrn_buf_release(&json);
	return rc;
}

static bool
lists(const char *list, const char *end, uint32_t id)
{
	while (list < end) {
		char *after;

		if (strtoul(list + 1, &after, 10) == id)
			return true;
		list = after > list + 1 ? after : end;
	}
	return false;
}

size_t
pg_withheld_length(const char *text, size_t len)
{
	const char *end =
	    len > 0 && text[0] == '{' ? memchr(text, '}', len) : NULL;

	return end != NULL ? (size_t)(end + 1 - text) : 0;
}

int
pg_withhold(const char *list, size_t len, struct jrn_table *table,
    struct jrn_arena *arena, struct jrn_error *err)
{
	bool *keep = jrn_arena_array(arena, table->column_count, sizeof *keep);

	if (keep == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < table->column_count; i++)
		keep[i] = len == 0 ||
		    !lists(list, list + len - 1, table->columns[i].id);
	return table_narrow(table, keep, arena, table, err);
}
