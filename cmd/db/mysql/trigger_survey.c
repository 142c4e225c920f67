/* Today's tables and triggers, beside what jrn_tables says of them.
 *
 * A table is known by its name, or else by the triggers that followed it
 * through a rename.  A column is known by its name alone. */
#include <stdlib.h>
#include <string.h>

#include "db/mysql/trigger.h"
#include "model/captured.h"
#include "task/hash.h"

/* Holds the result, and makes room for an item for each of its rows. */
static int
query_list(struct my *my, const char *sql, struct jrn_arena *arena, size_t size,
    void **items, MYSQL_RES **result, struct jrn_error *err)
{
	if (my_query(my, sql, NULL, 0, result, err) < 0)
		return err->code;
	*items = jrn_arena_array(arena, mysql_num_rows(*result) + 1, size);
	return *items != NULL ? JRN_OK : jrn_fail_memory(err);
}

static int
keep(struct my_survey *survey, const char *text, const char **copy,
    struct jrn_error *err)
{
	text = text != NULL ? text : "";
	*copy = jrn_arena_copy(&survey->arena, text, strlen(text));
	return *copy != NULL ? JRN_OK : jrn_fail_memory(err);
}

static int
read_tracked(struct my *my, struct my_survey *survey, struct jrn_error *err)
{
	MYSQL_RES *result = NULL;
	MYSQL_ROW row;
	void *items = NULL;
	int rc = registry_has_table(my, "jrn_tables", err);

	if (rc == JRN_OK)
		rc = query_list(my,
		    "SELECT table_id, name, stamp, rules, made, storage, "
		    "choice FROM jrn_tables",
		    &survey->arena, sizeof *survey->tracked, &items, &result,
		    err);
	survey->tracked = items;
	while (items != NULL && rc == JRN_OK &&
	    (row = mysql_fetch_row(result)) != NULL) {
		struct dd_tracked *tracked =
		    &survey->tracked[survey->tracked_count++];

		*tracked = (struct dd_tracked){.id = strtoull(row[0], NULL, 10),
		    .stamp = strtoull(row[2], NULL, 10),
		    .rules = strtoull(row[3], NULL, 10),
		    .made = strtoull(row[4], NULL, 10),
		    .storage = strtoull(row[5], NULL, 10)};
		if ((rc = keep(survey, row[1], &tracked->name, err)) == JRN_OK)
			rc = keep(survey, row[6], &tracked->choice, err);
	}
	mysql_free_result(result);
	return rc < 0 ? rc : JRN_OK;
}

static int
read_triggers(struct my *my, struct my_survey *survey, struct jrn_error *err)
{
	MYSQL_RES *result = NULL;
	MYSQL_ROW row;
	void *items = NULL;
	int rc = query_list(my,
	    "SELECT trigger_name, event_object_table, event_manipulation, "
	    "created FROM information_schema.triggers "
	    "WHERE event_object_schema = database() AND action_timing = "
	    "'AFTER' "
	    "ORDER BY action_order",
	    &survey->arena, sizeof *survey->triggers, &items, &result, err);

	survey->triggers = items;
	while (items != NULL && rc == JRN_OK &&
	    (row = mysql_fetch_row(result)) != NULL) {
		struct my_trigger *trigger =
		    &survey->triggers[survey->trigger_count++];
		const char **texts[] = {&trigger->name, &trigger->table,
		    &trigger->event, &trigger->created};

		for (size_t i = 0;
		     rc == JRN_OK && i < sizeof texts / sizeof *texts; i++)
			rc = keep(survey, row[i], texts[i], err);
		if (rc == JRN_OK)
			trigger->table_id = my_trigger_table_id(trigger->name);
	}
	mysql_free_result(result);
	return rc;
}

static int
read_guard(struct my *my, struct my_survey *survey, struct jrn_error *err)
{
	uint64_t one;
	const int rc = my_query_number(my,
	    "SELECT 1 FROM information_schema.tables WHERE table_schema = "
	    "database() AND table_name = 'dd_journal' "
	    "AND create_options NOT LIKE '%partitioned%'",
	    NULL, 0, &one, err);

	survey->is_guarded = rc == JRN_END;
	return rc;
}

static const struct dd_tracked *
tracked_by_name(const struct my_survey *survey, const char *name)
{
	for (size_t i = 0; i < survey->tracked_count; i++)
		if (strcmp(survey->tracked[i].name, name) == 0)
			return &survey->tracked[i];
	return NULL;
}

/* A table that has taken the old name goes on in the renamed one's place. */
static int
find_renamed(struct my *my, const struct my_survey *survey, const char *name,
    const struct dd_tracked **was, struct jrn_error *err)
{
	for (size_t i = 0; i < survey->trigger_count; i++) {
		const struct my_trigger *trigger = &survey->triggers[i];
		const struct dd_tracked *tracked;
		int rc;

		if (strcmp(trigger->table, name) != 0 ||
		    (tracked = dd_tracked_find(survey->tracked,
			 survey->tracked_count, trigger->table_id)) == NULL)
			continue;
		if ((rc = registry_has_table(my, tracked->name, err)) ==
		    JRN_END)
			*was = tracked;
		return rc < 0 ? rc : JRN_OK;
	}
	return JRN_OK;
}

static void
give_column_ids(struct my_definition *definition)
{
	struct jrn_column *columns = definition->columns;

	for (uint32_t i = 0; i < definition->table.column_count; i++) {
		uint64_t hash = hash_text(HASH_START, columns[i].name);
		bool is_taken = true;

		for (; is_taken; hash = hash_byte(hash, 0)) {
			columns[i].id = (uint32_t)(hash % INT32_MAX) + 1;
			is_taken = false;
			for (uint32_t j = 0; j < i; j++)
				is_taken |= columns[j].id == columns[i].id;
		}
	}
}

static uint64_t
hash_columns(uint64_t hash, struct jrn_columns columns)
{
	for (uint32_t i = 0; i < columns.count; i++)
		hash = hash_number(hash, columns.at[i]);
	return hash_number(hash, columns.count);
}

/* Cascades are performed from the definition, so they are among the rules. */
static uint64_t
hash_foreign_keys(uint64_t hash, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->foreign_key_count; i++) {
		const struct jrn_foreign_key *key = &table->foreign_keys[i];

		hash = hash_columns(hash, key->columns);
		hash = hash_number(
		    hash_number(hash, key->on_delete), key->on_update);
	}
	return hash;
}

static struct my_trigger *
find_trigger(const struct my_survey *survey, const struct jrn_table *table,
    const char *name)
{
	for (size_t i = 0; i < survey->trigger_count; i++)
		if (survey->triggers[i].table_id == table->id &&
		    strcmp(survey->triggers[i].name, name) == 0 &&
		    strcmp(survey->triggers[i].table, table->name) == 0)
			return &survey->triggers[i];
	return NULL;
}

/* One that outlived its DROP would journal each change a second time. */
static bool
has_stray(const struct my_survey *survey, uint64_t table_id)
{
	for (size_t i = 0; i < survey->trigger_count; i++)
		if (survey->triggers[i].table_id == table_id &&
		    !survey->triggers[i].in_use)
			return true;
	return false;
}

static int
match_triggers(const struct my *my, const struct my_survey *survey,
    struct my_surveyed *found, struct jrn_error *err)
{
	const struct jrn_table *table = &found->definition.table;

	found->has_triggers = true;
	found->now.made = HASH_START;
	for (enum dd_event event = 0; event < DD_EVENTS; event++) {
		struct my_trigger *trigger;

		if (my_trigger_name(
			found->names[event], my, found, event, err) < 0)
			return err->code;
		trigger = find_trigger(survey, table, found->names[event]);
		found->has_triggers &= trigger != NULL;
		if (trigger == NULL)
			continue;
		trigger->in_use = true;
		found->now.made = hash_text(found->now.made, trigger->created);
	}
	found->has_triggers &= !has_stray(survey, table->id);
	return JRN_OK;
}

static int
describe(struct my *my, struct my_survey *survey, struct my_surveyed *found,
    struct jrn_error *err)
{
	struct jrn_table *table = &found->definition.table;

	if (found->was != NULL)
		table->id = found->was->id;
	while (found->was == NULL &&
	    dd_tracked_find(
		survey->tracked, survey->tracked_count, table->id) != NULL)
		table->id++;
	give_column_ids(&found->definition);
	found->whole = *table;
	found->is_guarded = survey->is_guarded;
	if ((survey->choices != NULL &&
		choices_check_cascades(survey->choices, table, err) < 0) ||
	    dd_describe(&found->whole, survey->choices, found->was,
		&survey->arena, table, &found->now, err) < 0)
		return err->code;
	found->now.rules = hash_foreign_keys(found->now.rules, table);
	survey->table_count++;
	return match_triggers(my, survey, found, err);
}

static bool
is_wanted(const struct my *my, const struct my_survey *survey, const char *name,
    const struct dd_tracked *was)
{
	const struct jrn_table named = {.schema = my->database,
	    .name = name,
	    .flags = JRN_TABLE_DEFAULT_SCHEMA};

	if (was != NULL)
		return dd_counts(survey->only, was->id);
	return survey->selections != NULL && !db_is_own_table("", name) &&
	    selections_have(survey->selections, &named);
}

static int
visit(struct my *my, struct my_survey *survey, const char *name,
    struct jrn_error *err)
{
	struct my_surveyed *found = &survey->tables[survey->table_count];
	int rc;

	found->was = tracked_by_name(survey, name);
	if (found->was == NULL &&
	    find_renamed(my, survey, name, &found->was, err) < 0)
		return err->code;
	if (!is_wanted(my, survey, name, found->was))
		return JRN_OK;
	rc = my_definition_read(
	    my, name, &found->definition, &survey->arena, err);
	if (rc == JRN_OK)
		rc = my_note_partitions(
		    my, &found->definition.table, &survey->arena, err);
	if (rc == JRN_OK)
		rc = describe(my, survey, found, err);
	return rc < 0 ? rc : JRN_OK;
}

int
my_survey_run(struct my *my, struct my_survey *survey, struct jrn_error *err)
{
	MYSQL_RES *names = NULL;
	MYSQL_ROW row;
	void *items = NULL;
	int rc;

	if (read_tracked(my, survey, err) < 0 ||
	    read_triggers(my, survey, err) < 0 ||
	    read_guard(my, survey, err) < 0)
		return err->code;
	rc = query_list(my,
	    "SELECT table_name FROM information_schema.tables "
	    "WHERE table_schema = database() ORDER BY 1",
	    &survey->arena, sizeof *survey->tables, &items, &names, err);
	survey->tables = items;
	while (items != NULL && rc == JRN_OK &&
	    (row = mysql_fetch_row(names)) != NULL)
		rc = visit(my, survey, row[0], err);
	mysql_free_result(names);
	return rc < 0 ? rc : my_survey_storage(my, survey, err);
}

const struct my_surveyed *
my_survey_find(const struct my_survey *survey, uint64_t id)
{
	for (size_t i = 0; i < survey->table_count; i++)
		if (survey->tables[i].now.id == id)
			return &survey->tables[i];
	return NULL;
}

int
my_surveyed_mark(const struct my_surveyed *table)
{
	return dd_mark_owed(table->was, &table->now, table->has_triggers);
}
