/* Disabling what no capture needs.  All the captures of a database share its
 * instances, so each asks what the others still read. */
#include "cli/message.h"
#include "db/mssql/log.h"

/* The database's other captures by log. */
struct others {
	struct registration *at;
	size_t count;
	struct jrn_arena arena;
};

static int
read_others(struct ms *ms, uint64_t capture_id, struct others *others,
    struct jrn_error *err)
{
	struct capture_record *records;
	size_t count;

	if (ms_registry_list(
		ms, MS_BY_LOG, &others->arena, &records, &count, err) < 0)
		return err->code;
	others->at =
	    jrn_arena_array(&others->arena, count + 1, sizeof *others->at);
	if (others->at == NULL)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		const int rc = records[i].capture_id == capture_id
		    ? JRN_END
		    : ms_registry_read(ms, records[i].capture_id, false,
			  &others->at[others->count], &others->arena, err);

		if (rc < 0)
			return rc;
		others->count += rc == JRN_OK;
	}
	return JRN_OK;
}

/* Whether instance i is ours, and the next has all its columns from `block` on.
 */
static bool
is_replaced(const struct cdc_instances *instances, size_t i, uint64_t block)
{
	const struct cdc_instance *old = &instances->at[i], *new = old + 1;

	if (i + 1 == instances->count || new->table_id != old->table_id ||
	    cdc_lsn_block(&new->after) >= block || !cdc_instance_is_ours(old))
		return false;
	for (uint32_t k = 0; k < old->column_count; k++) {
		const struct jrn_column column = {
		    .id = old->columns[k].id, .name = ""};

		if (column.id != 0 && cdc_instance_column(new, &column) == NULL)
			return false;
	}
	return true;
}

static int
record_progress(struct cdc_source *source, const struct jrn_checkpoint *journal,
    uint64_t block, struct jrn_error *err)
{
	struct registration capture = {0};
	struct jrn_arena arena = {0};
	int rc = ms_exec(source->ms, "BEGIN TRANSACTION", err);

	if (rc == JRN_OK)
		rc = ms_registry_require(
		    source->ms, journal, true, &capture, &arena, err);
	capture.pull = block;
	if (rc == JRN_OK)
		rc = ms_registry_write(source->ms, &capture, err);
	jrn_arena_release(&arena);
	return ms_finish(source->ms, rc, err);
}

static int
disable_replaced(
    struct cdc_source *source, uint64_t block, struct jrn_error *err)
{
	for (size_t i = 0; i < source->instances.count; i++) {
		const struct cdc_instance *old = &source->instances.at[i];

		if (!is_replaced(&source->instances, i, block))
			continue;
		if (!source->is_owner)
			message_warn(
			    "capture instance %s is no longer needed: a "
			    "db_owner can run sp_cdc_disable_table",
			    old->name);
		else if (cdc_disable(source, old, err) < 0)
			return err->code;
	}
	return cdc_instances_read(source->ms, &source->instances, err);
}

int
cdc_retire(struct cdc_source *source, const struct jrn_checkpoint *journal,
    const struct jrn_pos *release, uint64_t *tried, struct jrn_error *err)
{
	uint64_t block = cdc_lsn_block(release);
	struct others others = {0};
	bool is_due = false;
	int rc;

	for (size_t i = 0; i < source->instances.count; i++)
		is_due |= is_replaced(&source->instances, i, block) &&
		    !is_replaced(&source->instances, i, *tried);
	if (!is_due)
		return JRN_OK;
	*tried = block;
	if ((rc = record_progress(source, journal, block, err)) == JRN_OK)
		rc = read_others(source->ms, journal->capture_id, &others, err);
	for (size_t i = 0; i < others.count; i++)
		if (others.at[i].pull < block)
			block = others.at[i].pull;
	jrn_arena_release(&others.arena);
	return rc < 0 ? rc : disable_replaced(source, block, err);
}

static int
disable_unshared(const struct cdc_source *source, const struct others *others,
    const struct jrn_table *table, struct jrn_error *err)
{
	size_t count;
	const struct cdc_instance *own =
	    cdc_instances_of(&source->instances, table->id, &count);

	if (!selections_have(source->capture.selections, table))
		return JRN_OK;
	for (size_t i = 0; i < others->count; i++)
		if (selections_have(others->at[i].selections, table))
			return JRN_OK;
	for (size_t i = 0; i < count; i++)
		if (cdc_instance_is_ours(&own[i]) &&
		    cdc_disable(source, &own[i], err) < 0)
			return err->code;
	return JRN_OK;
}

static int
leave_to_others(struct cdc_source *source, uint64_t capture_id,
    const struct others *others, struct jrn_error *err)
{
	struct jrn_catalog tables = {0};
	int rc = ms_registry_read(source->ms, capture_id, false,
	    &source->capture, &source->arena, err);

	if (rc == JRN_OK)
		rc = ms_definitions(source->ms, &tables, err);
	for (size_t i = 0; rc == JRN_OK && i < tables.count; i++)
		rc = disable_unshared(source, others, tables.tables[i], err);
	jrn_catalog_release(&tables);
	return rc;
}

/* The registration goes last, so that a rerun finds it. */
int
cdc_drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	struct cdc_source source = {.ms = ms_of(db)};
	struct others others = {0};
	int rc = cdc_source_read(&source, err);

	if (rc == JRN_OK)
		rc = read_others(source.ms, capture_id, &others, err);
	if (rc == JRN_OK)
		rc = others.count == 0
		    ? cdc_disable_all(&source, err)
		    : leave_to_others(&source, capture_id, &others, err);
	jrn_arena_release(&others.arena);
	cdc_source_close(&source);
	return rc < 0 ? rc : ms_registry_remove(source.ms, capture_id, err);
}
