/* Today's tables and triggers, beside what jrn_tables says of them.  A table is
 * known by its object_id. */
#include <string.h>

#include "db/mssql/trigger.h"
#include "db/sql.h"
#include "task/hash.h"

#define TABLES(storage, obstacle)                                              \
	"SELECT t.object_id, s.name, t.name, " storage ", " obstacle           \
	" FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id "  \
	"ORDER BY s.name, t.name"

enum { F_ID, F_SCHEMA, F_NAME, F_STORAGE, F_OBSTACLE };
/* Up to so many definitions are read one by one. */
enum { FEW_TABLES = 1 };

/* A writer needs no right to dd_journal only if both have one owner. */
static const char microsoft_tables[] = TABLES("0",
    "CASE WHEN t.is_memory_optimized = 1 THEN 'it is memory-optimized' "
    "WHEN t.temporal_type = 1 THEN 'it is the history of a temporal table' "
    "WHEN t.is_external = 1 THEN 'it is external' "
    "WHEN COALESCE(t.principal_id, s.principal_id) <> 1 "
    "THEN 'its owner is not dbo' END");
static const char babelfish_tables[] =
    TABLES("(SELECT CAST(c.relfilenode AS bigint) FROM pg_catalog.pg_class c "
	   "WHERE c.oid = t.object_id)",
	"CAST(NULL AS varchar(1))");

static int
read_tracked(struct ms *ms, struct ms_survey *survey, struct jrn_error *err)
{
	static const struct ms_request request = {
	    .sql = "IF OBJECT_ID(N'dbo.jrn_tables', N'U') IS NOT NULL "
		   "SELECT table_id, stamp, rules, made, storage, choice "
		   "FROM dbo.jrn_tables",
	    .repeats = true};
	struct ms_rows rows;

	if (ms_query(ms, &request, &rows, &survey->arena, err) < 0)
		return err->code;
	survey->tracked = jrn_arena_array(
	    &survey->arena, rows.count + 1, sizeof *survey->tracked);
	if (survey->tracked == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < rows.count; i++) {
		const struct jrn_value *row = rows.at[i];

		if (dd_counts(survey->only, (uint64_t)row[0].i))
			survey->tracked[survey->tracked_count++] =
			    (struct dd_tracked){.id = (uint64_t)row[0].i,
				.stamp = (uint64_t)row[1].i,
				.rules = (uint64_t)row[2].i,
				.made = (uint64_t)row[3].i,
				.storage = (uint64_t)row[4].i,
				.choice = row[5].bytes};
	}
	return JRN_OK;
}

static bool
has_only(
    const struct ms_reactions *reactions, uint64_t table_id, const char *name)
{
	bool has = false;

	for (size_t i = 0; i < reactions->trigger_count; i++) {
		const struct ms_trigger *trigger = &reactions->triggers[i];

		if (!trigger->is_ours || trigger->table_id != table_id)
			continue;
		if (trigger->is_disabled || strcmp(trigger->name, name) != 0)
			return false;
		has = true;
	}
	return has;
}

/* A column that is dropped and added again has another id. */
static uint64_t
hash_own_rules(const struct ms_surveyed *found)
{
	const struct jrn_table *table = &found->table;
	uint64_t hash = hash_number(found->now.rules, found->may_be_overtaken);

	for (uint32_t i = 0; i < table->column_count; i++)
		hash = hash_number(hash, table->columns[i].id);
	for (uint32_t i = 0; i < table->index_count; i++) {
		const struct jrn_index *index = &table->indexes[i];

		if ((index->flags & JRN_INDEX_UNIQUE) == 0)
			continue;
		for (uint32_t k = 0; k < index->columns.count; k++)
			hash = hash_number(hash, index->columns.at[k]);
	}
	return hash;
}

static int
describe(struct ms *ms, struct ms_survey *survey, const struct jrn_table *whole,
    struct ms_surveyed *found, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	if (dd_describe(whole, survey->choices, found->was, &survey->arena,
		&found->table, &found->now, err) < 0 ||
	    ms_may_be_overtaken(ms, &survey->reactions, whole->id,
		&found->may_be_overtaken, err) < 0)
		return err->code;
	ms_trigger_sql(&sql, ms,
	    &(struct ms_recipe){&found->table, found->may_be_overtaken},
	    found->trigger);
	rc = jrn_buf_check(&sql, err);
	jrn_buf_release(&sql);
	found->now.rules = hash_own_rules(found);
	found->now.made = ms_triggers_made(&survey->reactions, whole->id);
	found->has_trigger =
	    has_only(&survey->reactions, whole->id, found->trigger);
	return rc;
}

static bool
reads_one_by_one(const struct ms_survey *survey)
{
	return survey->selections == NULL &&
	    survey->tracked_count <= FEW_TABLES;
}

static int
read_definition(struct ms *ms, struct ms_survey *survey,
    const struct jrn_value *row, struct jrn_error *err)
{
	struct jrn_table *table = NULL;
	int rc = ms_definition_read(
	    ms, row[F_SCHEMA].bytes, row[F_NAME].bytes, &table, err);

	if (rc == JRN_OK)
		rc = jrn_catalog_put(&survey->definitions, table, err);
	jrn_table_free(table);
	return rc;
}

/* Babelfish would accept a trigger with such a name, and fail when it fires. */
static bool
has_bracket(const char *name)
{
	return strchr(name, ']') != NULL;
}

static int
visit(struct ms *ms, struct ms_survey *survey, const struct jrn_value *row,
    struct jrn_error *err)
{
	const uint64_t id = (uint32_t)row[F_ID].i;
	struct ms_surveyed *found = &survey->tables[survey->table_count];
	const struct jrn_table *whole;

	found->was =
	    dd_tracked_find(survey->tracked, survey->tracked_count, id);
	if (found->was != NULL && reads_one_by_one(survey) &&
	    read_definition(ms, survey, row, err) < 0)
		return err->code;
	whole = jrn_catalog_find(&survey->definitions, id);
	if (whole == NULL ||
	    (found->was == NULL &&
		(survey->selections == NULL ||
		    !selections_have(survey->selections, whole))))
		return JRN_OK;
	if (describe(ms, survey, whole, found, err) < 0)
		return err->code;
	if (row[F_STORAGE].kind == JRN_INT)
		found->now.storage = (uint64_t)row[F_STORAGE].i;
	if (row[F_OBSTACLE].kind == JRN_TEXT)
		found->obstacle = row[F_OBSTACLE].bytes;
	else if (ms_is_babelfish(ms) &&
	    sql_any_name(&found->table, has_bracket))
		found->obstacle = "it has a name with ] in it";
	survey->table_count++;
	return JRN_OK;
}

int
ms_survey_run(struct ms *ms, struct ms_survey *survey, struct jrn_error *err)
{
	const struct ms_request request = {
	    .sql = ms_is_babelfish(ms) ? babelfish_tables : microsoft_tables,
	    .repeats = true};
	struct ms_rows rows;

	if (read_tracked(ms, survey, err) < 0 ||
	    ms_reactions_read(ms, &survey->reactions, &survey->arena, err) <
		0 ||
	    ms_query(ms, &request, &rows, &survey->arena, err) < 0 ||
	    (!reads_one_by_one(survey) &&
		ms_definitions(ms, &survey->definitions, err) < 0))
		return err->code;
	survey->tables = jrn_arena_array(
	    &survey->arena, rows.count + 1, sizeof *survey->tables);
	if (survey->tables == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < rows.count; i++)
		if (visit(ms, survey, rows.at[i], err) < 0)
			return err->code;
	return JRN_OK;
}

const struct ms_surveyed *
ms_survey_find(const struct ms_survey *survey, uint64_t id)
{
	for (size_t i = 0; i < survey->table_count; i++)
		if (survey->tables[i].now.id == id)
			return &survey->tables[i];
	return NULL;
}

/* The recorded trigger has missed nothing, even if a rename calls for another.
 */
int
ms_surveyed_mark(const struct ms_surveyed *table)
{
	const int mark = dd_mark_owed(table->was, &table->now, true);

	return mark == 0 && !table->has_trigger ? DD_MARK_DEFINE : mark;
}

void
ms_survey_release(struct ms_survey *survey)
{
	jrn_catalog_release(&survey->definitions);
	jrn_arena_release(&survey->arena);
}
