/* capture_columns, by log.  A definition has only the columns that may leave,
 * and a note of their names, which it keeps through a rename.  A statement
 * about any other column cannot be followed, and costs a refresh. */
#include "db/mysql/log.h"
#include "model/captured.h"

#define NOTE_CHOICE "capture-columns"

static const char *
noted_choice(const struct jrn_table *table)
{
	const char *names =
	    table != NULL ? table_note(table, NOTE_CHOICE) : NULL;

	return names != NULL ? names : "";
}

/* `old` is the table's last definition, or NULL. */
static const char *
wanted_choice(const struct log_source *source, const struct jrn_table *table,
    const struct jrn_table *old)
{
	const char *names = choices_find(source->capture.choices, table);

	return names != NULL ? names : noted_choice(old);
}

static bool
is_same_choice(const char *noted, const char *wanted)
{
	const size_t len = strcspn(wanted, " ");

	return strlen(noted) == len && memcmp(noted, wanted, len) == 0;
}

bool
log_withholds(const struct jrn_table *table, const char *column)
{
	return !choice_has(noted_choice(table), column);
}

bool
log_may_lack_columns(const struct log_source *source,
    const struct jrn_table *table, const struct jrn_table *old)
{
	return *noted_choice(table) != '\0' &&
	    !is_same_choice(
		noted_choice(table), wanted_choice(source, table, old));
}

int
log_choose(const struct log_source *source, struct jrn_table *table,
    const struct jrn_table *old, struct jrn_arena *arena, struct jrn_error *err)
{
	const bool is_noted = *noted_choice(table) != '\0';
	const char *names =
	    is_noted ? noted_choice(table) : wanted_choice(source, table, old);
	struct draft whole, draft;

	if (log_may_lack_columns(source, table, old))
		table->flags |= JRN_TABLE_STALE;
	if (choices_check_cascades(source->capture.choices, table, err) < 0)
		return err->code;
	if (is_same_choice("", names))
		return JRN_OK;
	draft_begin(&whole, table, arena);
	if (table_choose(table, names, arena, table, err) < 0 ||
	    captured_check_some(table, err) < 0)
		return err->code;
	draft_begin(&draft, table, arena);
	draft.last_id = whole.last_id;
	draft.failed |= whole.failed;
	draft_set_note(&draft, NOTE_CHOICE,
	    draft_copy(&draft, names, strcspn(names, " ")));
	if (draft_finish(&draft, err) < 0)
		return err->code;
	*table = draft.table;
	return JRN_OK;
}

int
log_choose_anew(struct log_follower *follower, struct jrn_error *err)
{
	const struct jrn_catalog *tables = follower->world.tables;

	for (size_t i = 0; i < tables->count; i++) {
		const struct jrn_table *table = tables->tables[i];

		if (!is_same_choice(noted_choice(table),
			wanted_choice(follower->source, table, table)) &&
		    log_define(follower, table, 0, err) < 0)
			return err->code;
	}
	return JRN_OK;
}
