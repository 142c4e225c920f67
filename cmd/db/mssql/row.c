/* One row's change as a form and its parameters.  db/sql.c writes the statement
 * once for each pattern of columns.  Inserts share one list of VALUES, which is
 * also the bulk load: Babelfish does not take db-lib's bulk copy. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "db/mssql/target.h"

void
ms_bind_reset(struct ms *ms)
{
	ms->target->binding.count = 0;
	jrn_arena_reset(&ms->target->binding.arena);
}

int
ms_bind(struct ms *ms, const struct jrn_column *column,
    const struct jrn_value *value, struct jrn_error *err)
{
	struct ms_binding *binding = &ms->target->binding;

	if (binding->count < MS_MAX_PARAMS)
		return ms_encode(ms, column, value,
		    &binding->params[binding->count++], &binding->arena, err);
	jrn_fail(err, JRN_EDATA,
	    "the change has more than the %d values that SQL Server takes in "
	    "one statement",
	    MS_MAX_PARAMS);
	return jrn_hint(err, "Leave out some columns in the model file.");
}

int
ms_bind_row(struct ms *ms, const struct jrn_table *shape,
    const struct jrn_value *row, bool is_match, struct jrn_error *err)
{
	for (uint32_t i = 0; i < shape->column_count; i++)
		if (value_is_given(&row[i]) &&
		    !(is_match && row[i].kind == JRN_NULL) &&
		    ms_bind(ms, &shape->columns[i], &row[i], err) < 0)
			return err->code;
	return JRN_OK;
}

static int
bind_write(struct ms *ms, const struct jrn_table *shape,
    const struct row_write *write, struct jrn_error *err)
{
	const struct formulas *formulas = write->formulas;

	ms_bind_reset(ms);
	if (write->op != WRITE_DELETE &&
	    ms_bind_row(ms, shape, write->set, false, err) < 0)
		return err->code;
	for (uint32_t i = 0; formulas != NULL && i < formulas->input_count; i++)
		if (ms_bind(ms, &formulas->inputs[i], &formulas->values[i],
			err) < 0)
			return err->code;
	if (write->op == WRITE_INSERT)
		return JRN_OK;
	return ms_bind_row(ms, shape, write->match, true, err);
}

void
ms_form_free(void *form)
{
	if (form != NULL)
		jrn_buf_release(&((struct ms_form *)form)->sql);
	free(form);
}

static void
write_insert(struct ms_form *form, const struct ms_open_table *table,
    const struct row_write *write)
{
	const struct jrn_table *shape = table->table.shape;
	const bool gives_identity = ms_sets_identity(table, write->set);
	struct jrn_buf *sql = &form->sql;

	if (gives_identity) {
		ms_identity_switch(sql, shape, true);
		jrn_buf_puts(sql, "; ");
	}
	sql_write(sql, &mssql_dialect, shape, write);
	form->repeat = MS_REPEAT_VALUES;
	form->row_end = sql->len;
	/* No word before VALUES has its first letter. */
	if (!sql->failed)
		form->row_at = strlen("VALUES ") +
		    (size_t)(sql_find(&mssql_dialect, sql->data, 'V') -
			sql->data);
	jrn_buf_puts(sql, MS_COUNT_SQL);
	if (gives_identity) {
		jrn_buf_puts(sql, "; ");
		ms_identity_switch(sql, shape, false);
	}
}

static void
write_form(struct ms_form *form, const struct ms_open_table *table,
    const struct row_write *write)
{
	form->op = write->op;
	if (write->op == WRITE_INSERT) {
		write_insert(form, table, write);
	} else {
		sql_write(
		    &form->sql, &mssql_dialect, table->table.shape, write);
		jrn_buf_puts(&form->sql, MS_COUNT_SQL);
		form->repeat = MS_REPEAT_STATEMENT;
		form->row_end = form->sql.len;
	}
	if (write->formulas != NULL)
		form->repeat = MS_REPEAT_NEVER;
}

/* NULL when out of memory. */
static const struct ms_form *
find_form(struct ms_open_table *table, const struct row_write *write,
    struct jrn_error *err)
{
	void **slot;
	const int rc = write_cache_find(
	    &table->forms, table->table.shape, write, &slot, err);

	if (rc != JRN_END)
		return rc < 0 ? NULL : *slot;
	ms_form_free(*slot);
	if ((*slot = calloc(1, sizeof(struct ms_form))) == NULL)
		jrn_fail_memory(err);
	else
		write_form(*slot, table, write);
	return *slot;
}

int
ms_write_plain(struct ms_open_table *table, const struct row_write *write,
    struct jrn_error *err)
{
	struct ms *ms = ms_of(table->table.db);
	const struct ms_form *form;

	if (bind_write(ms, table->table.shape, write, err) < 0 ||
	    (form = find_form(table, write, err)) == NULL)
		return ms_refuse(ms, write->tag, err);
	return ms_queue_add(ms, form,
	    write->any_count ? MS_EXPECT_ANY : MS_EXPECT_ROW, write->tag, err);
}

int
ms_write(struct target_table *table, const struct row_write *write,
    struct jrn_error *err)
{
	struct ms_open_table *own = (struct ms_open_table *)table;

	if (write->op == WRITE_UPDATE && ms_sets_identity(own, write->set))
		return ms_identity_update(own, write, err);
	return ms_write_plain(own, write, err);
}

int
ms_load(struct target_table *table, const struct jrn_value *row, uint64_t tag,
    struct jrn_error *err)
{
	return ms_write(table,
	    &(struct row_write){.op = WRITE_INSERT, .set = row, .tag = tag},
	    err);
}

struct finder {
	const struct jrn_column *columns;
	struct jrn_columns wanted;
	struct jrn_value *row;
	struct jrn_arena arena; /* of one row */
	db_row_fn *take;
	void *context;
};

static int
take_found(void *context, const struct jrn_value *raw, struct jrn_error *err)
{
	struct finder *finder = context;

	jrn_arena_reset(&finder->arena);
	for (uint32_t i = 0; i < finder->wanted.count; i++)
		if (ms_decode(&finder->columns[finder->wanted.at[i]], &raw[i],
			&finder->row[i], &finder->arena, err) < 0)
			return err->code;
	return finder->take(finder->context, finder->row, err);
}

static void
write_search(struct jrn_buf *sql, const struct jrn_table *shape,
    const struct row_search *search)
{
	jrn_buf_printf(sql, "SELECT TOP (%" PRIu32 ") ", search->limit);
	for (uint32_t i = 0; i < search->columns.count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : "");
		ms_select(sql, "", &shape->columns[search->columns.at[i]]);
	}
	sql_search(sql, &mssql_dialect, shape, search);
}

int
ms_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err)
{
	struct ms *ms = ms_of(table->db);
	const struct ms_binding *binding = &ms->target->binding;
	struct finder finder = {table->shape->columns, search->columns,
	    calloc(search->columns.count, sizeof *finder.row), .take = take,
	    .context = context};
	struct jrn_buf sql = {0};
	int rc;

	write_search(&sql, table->shape, search);
	ms_bind_reset(ms);
	if (finder.row == NULL || sql.failed)
		rc = jrn_fail_memory(err);
	else if ((rc = ms_settle(ms, err)) == JRN_OK &&
	    (rc = ms_bind_row(ms, table->shape, search->match, true, err)) ==
		JRN_OK)
		rc = ms_run(ms,
		    &(struct ms_request){
			sql.data, binding->params, binding->count, true},
		    take_found, &finder, err);
	jrn_arena_release(&finder.arena);
	jrn_buf_release(&sql);
	free(finder.row);
	return ms_mind_transaction(ms, rc, err);
}
