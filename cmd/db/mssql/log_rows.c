/* One change table's rows, in the order of its clustered index. */
#include "db/mssql/log_feed.h"

enum { COMMIT, COMMAND, SEQVAL, OPERATION, MASK, FIRST_VALUE };

struct reading {
	struct cdc_merge *merge;
	struct cdc_layout layout;
	/* The table with the change table's names; NULL if that lacks one. */
	struct jrn_table *stored;
	struct jrn_value *values;
	struct jrn_arena arena;
	struct jrn_arena scratch; /* for one row */
};

static int
lay_out(struct reading *r, const struct jrn_table *table,
    const struct cdc_instance *instance, struct jrn_error *err)
{
	const uint32_t width = table->column_count;
	uint32_t *ordinals =
	    jrn_arena_array(&r->arena, width, sizeof *ordinals);
	enum cdc_keeping *keeping =
	    jrn_arena_array(&r->arena, width, sizeof *keeping);
	struct jrn_column *columns =
	    jrn_arena_array(&r->arena, width, sizeof *columns);

	r->layout = (struct cdc_layout){table, ordinals, keeping};
	if (!cdc_instance_has_all(instance, table))
		return JRN_OK;
	r->values = jrn_arena_array(&r->arena, width, sizeof *r->values);
	r->stored = jrn_arena_alloc(&r->arena, sizeof *r->stored);
	if (ordinals == NULL || keeping == NULL || columns == NULL ||
	    r->values == NULL || r->stored == NULL)
		return jrn_fail_memory(err);
	*r->stored = *table;
	r->stored->columns = columns;
	for (uint32_t i = 0; i < width; i++) {
		const struct cdc_column *captured =
		    cdc_instance_column(instance, &table->columns[i]);

		columns[i] = table->columns[i];
		if (!cdc_is_logged(&columns[i]))
			continue;
		columns[i].name = captured->name;
		ordinals[i] = captured->ordinal;
		keeping[i] = cdc_keeping_of(&columns[i]);
	}
	return JRN_OK;
}

static int
copy_lsn(uint8_t *bytes, const struct jrn_value *value, struct jrn_error *err)
{
	struct jrn_pos pos;

	if (cdc_lsn_read(value, &pos, err) < 0)
		return err->code;
	cdc_lsn_write(&pos, bytes);
	return JRN_OK;
}

static int
take_row(void *context, const struct jrn_value *raw, struct jrn_error *err)
{
	struct reading *r = context;
	struct cdc_row row = {
	    .order = {.command = raw[COMMAND].i, .operation = raw[OPERATION].i},
	    .mask = raw[MASK],
	    .values = r->values};

	jrn_arena_reset(&r->scratch);
	if (copy_lsn(row.order.commit, &raw[COMMIT], err) < 0 ||
	    copy_lsn(row.order.seqval, &raw[SEQVAL], err) < 0 ||
	    (r->stored != NULL &&
		ms_decode_row(r->stored, &raw[FIRST_VALUE], r->values,
		    &r->scratch, err) < 0))
		return err->code;
	return cdc_merge_add(r->merge, &r->layout, &row, err);
}

int
cdc_read_rows(struct ms *ms, const struct jrn_table *table,
    const struct cdc_instance *instance, const struct jrn_pos *after,
    const struct jrn_pos *upto, struct cdc_merge *merge, struct jrn_error *err)
{
	struct reading r = {.merge = merge};
	struct jrn_buf sql = {0};
	int rc = lay_out(&r, table, instance, err);

	/* Where a column is lacking, the first change makes the table stale. */
	jrn_buf_printf(&sql,
	    "SELECT %st.[__$start_lsn], COALESCE(t.[__$command_id], 0), "
	    "t.[__$seqval], t.[__$operation], t.[__$update_mask]",
	    r.stored == NULL ? "TOP (1) " : "");
	if (rc == JRN_OK && r.stored != NULL)
		ms_select_row(&sql, r.stored);
	cdc_from_changes(&sql, instance);
	jrn_buf_puts(&sql,
	    " ORDER BY t.[__$start_lsn], t.[__$command_id], t.[__$seqval], "
	    "t.[__$operation]");
	if (rc == JRN_OK && (rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = cdc_run_between(
		    ms, sql.data, after, upto, take_row, &r, err);
	jrn_buf_release(&sql);
	jrn_arena_release(&r.arena);
	jrn_arena_release(&r.scratch);
	return rc;
}
