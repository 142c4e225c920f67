/* Selections on the source's side.  An event trigger must judge a new table by
 * itself, so globs are stored as regular expressions that match just what
 * glob_names_table() does. */
#include <string.h>

#include "db/postgres/source.h"
#include "format/value.h"

enum { LAST_ASCII = 0x7f };

struct letter {
	const char *bytes;
	size_t len;
	uint32_t code;
};

static struct letter
take_letter(const char **text)
{
	struct letter letter = {.bytes = *text};

	letter.len = utf8_decode(*text, strnlen(*text, 4), &letter.code);
	if (letter.len == 0)
		letter = (struct letter){*text, 1, (uint8_t)(*text)[0]};
	*text += letter.len;
	return letter;
}

static void
put_letter(struct jrn_buf *out, struct letter letter)
{
	if (letter.code <= LAST_ASCII &&
	    strchr("\\^$.|?*+()[]{}-", (int)letter.code) != NULL)
		jrn_buf_putc(out, '\\');
	jrn_buf_add(out, letter.bytes, letter.len);
}

/* No name has a NUL, which keeps a set of only backward ranges well formed. */
static void
put_set(struct jrn_buf *out, const char *set, const char *end, bool negated)
{
	jrn_buf_puts(out, negated ? "[^\\u0000" : "[\\u0000");
	while (set < end) {
		const struct letter low = take_letter(&set);
		struct letter high = low;

		if (*set == '-' && set + 1 < end) {
			set++;
			high = take_letter(&set);
		}
		if (low.code <= high.code)
			put_letter(out, low);
		if (low.code < high.code) {
			jrn_buf_putc(out, '-');
			put_letter(out, high);
		}
	}
	jrn_buf_putc(out, ']');
}

static void
put_glob(struct jrn_buf *out, const char *glob)
{
	while (*glob != '\0') {
		const struct letter letter = take_letter(&glob);
		const bool negated = *glob == '!' || *glob == '^';
		const char *set = glob + negated;
		const char *end = letter.code == '[' && *set != '\0'
		    ? strchr(set + 1, ']')
		    : NULL;

		if (end != NULL) {
			put_set(out, set, end, negated);
			glob = end + 1;
		} else if (letter.code == '*' || letter.code == '?') {
			jrn_buf_puts(out, letter.code == '*' ? ".*" : ".");
		} else {
			put_letter(out, letter);
		}
	}
}

void
pg_patterns_regex(struct jrn_buf *out, const struct patterns *patterns)
{
	jrn_buf_puts(out, "^(?:");
	for (size_t i = 0; i < patterns->count; i++) {
		const char *glob = patterns->globs[i];

		jrn_buf_printf(out, "%s%s(?:", i > 0 ? "|" : "",
		    strchr(glob, '.') != NULL ? "[bdo]" : "[bo]");
		put_glob(out, glob);
		jrn_buf_putc(out, '|');
		while (*glob != '\0')
			put_letter(out, take_letter(&glob));
		jrn_buf_putc(out, ')');
	}
	jrn_buf_puts(out, ")$");
}

struct survey {
	const struct selection *selection;
	pg_row_fn *take;
	void *context;
};

static int
take_if_selected(void *context, const PGresult *row, struct jrn_error *err)
{
	const struct survey *survey = context;
	struct jrn_table table = {.schema = PQgetvalue(row, 0, SURVEY_SCHEMA),
	    .name = PQgetvalue(row, 0, SURVEY_NAME)};

	if (strcmp(table.schema, "public") == 0)
		table.flags = JRN_TABLE_DEFAULT_SCHEMA;
	if (!selection_has(survey->selection, &table))
		return JRN_OK;
	return survey->take(survey->context, row, err);
}

int
pg_survey(struct pg *pg, const struct selection *selection, pg_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct survey survey = {selection, take, context};
	struct jrn_buf sql = {0};
	int rc;

	if (selection == NULL)
		return JRN_OK;
	pg_expand(&sql, survey_sql);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = pg_stream(
		    pg, sql.data, NULL, 0, take_if_selected, &survey, err);
	jrn_buf_release(&sql);
	return rc;
}
