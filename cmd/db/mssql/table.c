/* A target's open tables.
 *
 * No session can turn triggers and foreign keys off for itself alone, and to
 * disable them in each transaction would lock every reader out.  So a table
 * where they would act is refused. */
#include <stdlib.h>

#include "cli/message.h"
#include "db/mssql/structure.h"
#include "db/mssql/target.h"
#include "db/mssql/trigger.h"

/* Each row is a kind, a name, and the schema and the table that it belongs to.
 */
static const char actors_sql[] =
    "SELECT 0, name, NULL, NULL FROM sys.triggers "
    "WHERE parent_id = @p1 AND is_disabled = 0 "
    "UNION ALL SELECT CASE WHEN referenced_object_id = @p1 AND "
    "(delete_referential_action <> 0 OR update_referential_action <> 0) "
    "THEN 1 ELSE 2 END, name, OBJECT_SCHEMA_NAME(parent_object_id), "
    "OBJECT_NAME(parent_object_id) FROM sys.foreign_keys "
    "WHERE is_disabled = 0 "
    "AND (referenced_object_id = @p1 OR parent_object_id = @p1) "
    "ORDER BY 1, 2";

enum actor { ACTOR_TRIGGER, ACTOR_CASCADE, ACTOR_CHECK };

static int
refuse_trigger(
    const struct jrn_table *shape, const char *name, struct jrn_error *err)
{
	struct jrn_buf cure = {0};

	ms_begin_alter(&cure, shape);
	jrn_buf_puts(&cure, "DISABLE TRIGGER ");
	ms_name(&cure, name);
	jrn_fail(err, JRN_EUSAGE,
	    "target table \"%s\": trigger \"%s\" would repeat what the source "
	    "has already done",
	    shape->name, name);
	jrn_hint(
	    err, "Turn it off until the cut-over: %s;", jrn_buf_text(&cure));
	jrn_buf_release(&cure);
	return err->code;
}

/* Refuses one that cascades, and warns of another. */
static int
mind_foreign_key(struct ms *ms, const struct jrn_table *shape,
    const struct jrn_value *row, struct jrn_error *err)
{
	struct jrn_buf cure = {0};
	int rc = JRN_OK;

	jrn_buf_puts(&cure, "ALTER TABLE ");
	ms_table(&cure, row[2].kind == JRN_TEXT ? row[2].bytes : shape->schema,
	    row[3].kind == JRN_TEXT ? row[3].bytes : shape->name);
	jrn_buf_puts(&cure,
	    ms_is_babelfish(ms) ? " DROP CONSTRAINT " : " NOCHECK CONSTRAINT ");
	ms_name(&cure, row[1].bytes);
	if (row[0].i == ACTOR_CASCADE) {
		jrn_fail(err, JRN_EUSAGE,
		    "target table \"%s\": foreign key \"%s\" would repeat the "
		    "cascades that the source has already made",
		    shape->name, row[1].bytes);
		rc = jrn_hint(err, "Do without it until the cut-over: %s;",
		    jrn_buf_text(&cure));
	} else if (!ms->target->warned_of_keys) {
		message_warn("the target's foreign keys stay on, and may "
			     "refuse rows that come before their parents; the "
			     "cure for each is like this: %s;",
		    jrn_buf_text(&cure));
		ms->target->warned_of_keys = true;
	}
	jrn_buf_release(&cure);
	return rc;
}

static int
refuse_actors(
    struct ms *ms, const struct jrn_table *shape, struct jrn_error *err)
{
	const struct ms_param id = ms_int(ms_object_id(shape->id));
	const struct ms_request request = {actors_sql, &id, 1, true};
	struct jrn_arena arena = {0};
	struct ms_rows rows;
	int rc = ms_query(ms, &request, &rows, &arena, err);

	for (size_t i = 0; rc == JRN_OK && i < rows.count; i++) {
		const struct jrn_value *row = rows.at[i];

		if (row[0].i != ACTOR_TRIGGER)
			rc = mind_foreign_key(ms, shape, row, err);
		else if (!ms_is_our_trigger(row[1].bytes))
			rc = refuse_trigger(shape, row[1].bytes, err);
	}
	jrn_arena_release(&arena);
	return rc;
}

static int
fill_table(struct ms_open_table *table, struct jrn_error *err)
{
	const struct jrn_table *shape = table->table.shape;
	struct ms *ms = ms_of(table->table.db);

	table->identity = -1;
	for (uint32_t i = 0; i < shape->column_count; i++)
		if ((shape->columns[i].flags & JRN_COL_SERIAL) != 0)
			table->identity = (int32_t)i;
	if (table->identity >= 0 &&
	    (table->set = calloc(shape->column_count, sizeof *table->set)) ==
		NULL)
		return jrn_fail_memory(err);
	if (ms->role == DB_TARGET_AS_IS || db_is_task_table(shape->name))
		return JRN_OK;
	return refuse_actors(ms, shape, err);
}

int
ms_table_open(struct db *db, const char *schema, const char *name,
    struct target_table **table, struct jrn_error *err)
{
	struct ms_open_table *own = calloc(1, sizeof *own);
	struct ms *ms = ms_of(db);
	int rc;

	if (own == NULL)
		return jrn_fail_memory(err);
	own->table.db = db;
	if ((rc = ms_settle(ms, err)) == JRN_OK &&
	    (rc = ms_definition_read(
		 ms, schema, name, &own->table.shape, err)) == JRN_OK &&
	    (rc = fill_table(own, err)) == JRN_OK)
		*table = &own->table;
	else
		ms_table_close(&own->table);
	return ms_mind_transaction(ms, rc, err);
}

/* The queue has its own copy of what it needs. */
void
ms_table_close(struct target_table *table)
{
	struct ms_open_table *own = (struct ms_open_table *)table;

	write_cache_release(&own->forms, ms_form_free);
	jrn_table_free(table->shape);
	free(own->set);
	free(own);
}

/* Runs `verb` FROM the table; JRN_END if that gives no number. */
static int
run_on_table(
    const struct target_table *table, const char *verb, struct jrn_error *err)
{
	struct ms *ms = ms_of(table->db);
	struct jrn_buf sql = {0};
	int64_t number;
	int rc;

	jrn_buf_printf(&sql, "%s FROM ", verb);
	ms_table(&sql, table->shape->schema, table->shape->name);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = ms_settle(ms, err)) == JRN_OK)
		rc = ms_query_int(
		    ms, &(struct ms_request){.sql = sql.data}, &number, err);
	jrn_buf_release(&sql);
	return ms_mind_transaction(ms, rc, err);
}

int
ms_table_is_empty(
    struct target_table *table, bool *empty, struct jrn_error *err)
{
	const int rc = run_on_table(table, "SELECT TOP (1) 1", err);

	*empty = rc == JRN_END;
	return rc < 0 ? rc : JRN_OK;
}

/* TRUNCATE would lock readers out, and fire none of a capture's triggers. */
int
ms_table_clear(struct target_table *table, struct jrn_error *err)
{
	return run_on_table(table, "DELETE", err) < 0 ? err->code : JRN_OK;
}
