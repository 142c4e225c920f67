/* The pieces that the files in sql/ share with each other or with the C code.
 */
#include <string.h>

#include "db/postgres/source.h"

/* A row trigger pays for each setting on every row. */
static bool
shapes_output(const char *name)
{
	static const char *const others[] = {
	    "xmloption", "array_nulls", "standard_conforming_strings", "jit"};

	for (size_t i = 0; i < sizeof others / sizeof *others; i++)
		if (strcmp(name, others[i]) == 0)
			return false;
	return true;
}

static void
put_settings(struct jrn_buf *sql, bool only_output)
{
	for (const struct pg_setting *s = pg_value_settings; s->name != NULL;
	     s++)
		if (!only_output || shapes_output(s->name))
			jrn_buf_printf(
			    sql, "\n\tSET %s = %s", s->name, s->value);
}

static bool
take_word(const char **text, const char *word)
{
	const size_t len = strlen(word);

	if (strncmp(*text, word, len) != 0)
		return false;
	*text += len;
	return true;
}

void
pg_expand(struct jrn_buf *sql, const char *text)
{
	while (*text != '\0') {
		if (take_word(&text, "@SETTINGS@"))
			put_settings(sql, false);
		else if (take_word(&text, "@OUTPUT_SETTINGS@"))
			put_settings(sql, true);
		else if (take_word(&text, "@DEFINITION@"))
			pg_definition_sql(sql, "rel");
		else if (take_word(&text, "@USER_TABLE@"))
			jrn_buf_puts(sql, pg_user_table_sql);
		else if (take_word(&text, "@LOGS_KEY@"))
			jrn_buf_puts(sql, logs_key_sql);
		else
			jrn_buf_putc(sql, *text++);
	}
}
