/* Capture instances, and which of a table's to read. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/mssql/log.h"

enum { NAME, CHANGE_TABLE, TABLE_ID, START, COLUMN_NAME, COLUMN_ID, ORDINAL };

#define OUR_NAME "jrn_%" PRIu64 "_%d"

static const char list_sql[] =
    "SELECT i.capture_instance, i.object_id, i.source_object_id, i.start_lsn, "
    "c.column_name, COALESCE(c.column_id, 0), c.column_ordinal "
    "FROM cdc.change_tables i "
    "JOIN cdc.captured_columns c ON c.object_id = i.object_id "
    "ORDER BY i.source_object_id, CASE WHEN i.start_lsn IS NULL THEN 1 ELSE 0 "
    "END, i.start_lsn, i.create_date, i.object_id, c.column_ordinal";

static int
take_instance(const struct jrn_value *row, struct cdc_instance *instance,
    struct jrn_error *err)
{
	struct jrn_pos start;
	const int rc = cdc_lsn_read(&row[START], &start, err);

	instance->name = row[NAME].bytes;
	instance->change_table = row[CHANGE_TABLE].i;
	instance->table_id = (uint32_t)row[TABLE_ID].i;
	instance->after = rc == JRN_OK ? cdc_lsn_before(&start) : CDC_NO_END;
	return rc < 0 ? rc : JRN_OK;
}

int
cdc_instances_read(
    struct ms *ms, struct cdc_instances *instances, struct jrn_error *err)
{
	const struct ms_request request = {.sql = list_sql};
	struct jrn_arena *arena = &instances->arena;
	struct cdc_instance *last = NULL;
	struct cdc_column *columns;
	struct ms_rows rows;

	instances->count = 0;
	jrn_arena_reset(arena);
	if (ms_query(ms, &request, &rows, arena, err) < 0)
		return err->code;
	instances->at = jrn_arena_array(arena, rows.count + 1, sizeof *last);
	columns = jrn_arena_array(arena, rows.count + 1, sizeof *columns);
	if (instances->at == NULL || columns == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < rows.count; i++) {
		const struct jrn_value *row = rows.at[i];

		if (last == NULL || last->change_table != row[CHANGE_TABLE].i) {
			struct cdc_instance *older = last;

			last = &instances->at[instances->count++];
			last->columns = &columns[i];
			if (take_instance(row, last, err) < 0)
				return err->code;
			if (older != NULL && older->table_id == last->table_id)
				older->newer = last;
		}
		columns[i] = (struct cdc_column){row[COLUMN_NAME].bytes,
		    (uint32_t)row[COLUMN_ID].i, (uint32_t)row[ORDINAL].i};
		last->column_count++;
	}
	return JRN_OK;
}

const struct cdc_instance *
cdc_instances_of(
    const struct cdc_instances *instances, uint64_t table_id, size_t *count)
{
	const struct cdc_instance *first = NULL;

	*count = 0;
	for (size_t i = 0; i < instances->count; i++)
		if (instances->at[i].table_id == table_id && (*count)++ == 0)
			first = &instances->at[i];
	return first;
}

static const struct cdc_column *
column_of_id(const struct cdc_instance *instance, uint32_t id)
{
	for (uint32_t i = 0; i < instance->column_count; i++)
		if (instance->columns[i].id == id)
			return &instance->columns[i];
	return NULL;
}

/* The journal may be behind, and still have a column that is dropped by now.
 * One that the newer instance has only bears the name of a dropped one. */
static const struct cdc_column *
find_column(const struct cdc_instance *instance,
    const struct jrn_column *column, bool may_be_dropped)
{
	const struct cdc_column *found = column_of_id(instance, column->id);

	if (found != NULL || !may_be_dropped ||
	    (instance->newer != NULL &&
		column_of_id(instance->newer, column->id) != NULL))
		return found;
	for (uint32_t i = 0; i < instance->column_count; i++) {
		found = &instance->columns[i];
		if (found->id == 0 && strcmp(found->name, column->name) == 0)
			return found;
	}
	return NULL;
}

const struct cdc_column *
cdc_instance_column(
    const struct cdc_instance *instance, const struct jrn_column *column)
{
	return find_column(instance, column, true);
}

static bool
has_all(const struct cdc_instance *instance, const struct jrn_table *table,
    bool may_be_dropped)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (cdc_is_logged(&table->columns[i]) &&
		    find_column(instance, &table->columns[i], may_be_dropped) ==
			NULL)
			return false;
	return true;
}

bool
cdc_instance_has_all(
    const struct cdc_instance *instance, const struct jrn_table *table)
{
	return has_all(instance, table, true);
}

const struct cdc_instance *
cdc_instance_covering(
    const struct cdc_instances *instances, const struct jrn_table *table)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(instances, table->id, &count);

	while (count-- > 0)
		if (has_all(&own[count], table, false))
			return &own[count];
	return NULL;
}

const struct cdc_instance *
cdc_instance_at(const struct cdc_instances *instances,
    const struct jrn_table *table, const struct jrn_pos *pos)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(instances, table->id, &count);
	const struct cdc_instance *lacking = NULL;

	while (count-- > 0) {
		if (cdc_is_before(pos, &own[count].after))
			continue;
		if (cdc_instance_has_all(&own[count], table))
			return &own[count];
		lacking = &own[count];
	}
	return lacking;
}

void
cdc_instance_name(struct jrn_buf *name, uint64_t table_id, int number)
{
	jrn_buf_printf(name, OUR_NAME, table_id, number);
}

bool
cdc_instance_is_ours(const struct cdc_instance *instance)
{
	for (int number = 1; number <= 2; number++) {
		char name[40];

		(void)snprintf(
		    name, sizeof name, OUR_NAME, instance->table_id, number);
		if (strcmp(instance->name, name) == 0)
			return true;
	}
	return false;
}

void
cdc_from_changes(struct jrn_buf *sql, const struct cdc_instance *instance)
{
	struct jrn_buf name = {0};

	jrn_buf_printf(&name, "%s_CT", instance->name);
	jrn_buf_puts(sql, " FROM ");
	ms_table(sql, "cdc", jrn_buf_text(&name));
	jrn_buf_puts(sql,
	    " AS t WHERE t.[__$start_lsn] > " CDC_P1
	    " AND t.[__$start_lsn] <= " CDC_P2);
	sql->failed |= name.failed;
	jrn_buf_release(&name);
}
