/* A table's rows, or those within bounds or with given keys.  Keys are bound as
 * parameters, so the server compares them as it orders them. */
#include "db/mssql/read.h"
#include "db/sql.h"
#include "format/value.h"

enum { MOST_KEYS = 200, SAMPLE_STEPS = 1 << 20 };

/* One scan under way. */
struct scanning {
	struct ms *ms;
	const struct scan *scan;
	db_row_fn *take;
	void *context;
	struct jrn_value *row;
	struct jrn_arena scratch; /* for one row */
	struct jrn_arena arena;   /* for one request */
	struct jrn_buf sql;
	struct ms_param *params;
	uint32_t param_count;
	bool has_refused_row; /* with an error that names it */
};

static bool
is_read(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_UNLOGGED) == 0;
}

void
ms_select_row(struct jrn_buf *sql, const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (is_read(&table->columns[i])) {
			jrn_buf_puts(sql, ", ");
			ms_select(sql, "t.", &table->columns[i]);
		}
}

static int
name_row(const struct jrn_table *table, const struct jrn_value *row,
    struct jrn_error *err)
{
	const struct jrn_error cause = *err;
	struct jrn_buf key = {0};

	format_key(&key, table, row);
	jrn_fail(err, cause.code, "cannot read table %s, row %s: %s",
	    table->name, jrn_buf_text(&key), cause.message);
	jrn_buf_release(&key);
	return jrn_hint(err, "%s", cause.hint);
}

int
ms_decode_row(const struct jrn_table *table, const struct jrn_value *raw,
    struct jrn_value *row, struct jrn_arena *arena, struct jrn_error *err)
{
	bool failed = false;

	for (uint32_t i = 0; i < table->column_count; i++) {
		const struct jrn_column *column = &table->columns[i];
		struct jrn_value value;

		row[i] = (struct jrn_value){.kind = JRN_ABSENT};
		if (!is_read(column))
			continue;
		if (ms_decode(column, raw++, &value, arena, err) < 0)
			failed = true;
		else
			row[i] = value;
	}
	return failed ? name_row(table, row, err) : JRN_OK;
}

static int
take_raw(void *context, const struct jrn_value *raw, struct jrn_error *err)
{
	struct scanning *s = context;
	int rc;

	jrn_arena_reset(&s->scratch);
	rc = ms_decode_row(s->scan->table, raw + 1, s->row, &s->scratch, err);
	if (rc == JRN_OK)
		rc = s->take(s->context, s->row, err);
	s->has_refused_row = rc < 0;
	return rc;
}

/* The 1 keeps the list from being empty. */
static int
begin_request(struct scanning *s, size_t keys, struct jrn_error *err)
{
	const struct jrn_table *table = s->scan->table;

	jrn_arena_reset(&s->arena);
	jrn_buf_reset(&s->sql);
	jrn_buf_puts(&s->sql, "SELECT 1");
	ms_select_row(&s->sql, table);
	jrn_buf_puts(&s->sql, " FROM ");
	ms_table(&s->sql, table->schema, table->name);
	jrn_buf_puts(&s->sql, " AS t WHERE ");
	s->param_count = 0;
	s->params = jrn_arena_array(
	    &s->arena, keys * table->key.count + 1, sizeof *s->params);
	s->row =
	    jrn_arena_array(&s->arena, table->column_count + 1, sizeof *s->row);
	return s->params != NULL && s->row != NULL ? JRN_OK
						   : jrn_fail_memory(err);
}

static int
run_request(struct scanning *s, struct jrn_error *err)
{
	const struct ms_request request = {.sql = s->sql.data,
	    .params = s->params,
	    .param_count = s->param_count};
	const int rc = s->sql.failed
	    ? jrn_fail_memory(err)
	    : ms_run(s->ms, &request, take_raw, s, err);
	struct jrn_error cause;

	if (rc != JRN_EDATA || s->has_refused_row)
		return rc;
	cause = *err;
	jrn_fail(err, rc, "cannot read table %s: %s", s->scan->table->name,
	    cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

/* Makes the row's key the last parameters. */
static int
bind_key(struct scanning *s, const struct jrn_value *row, struct jrn_error *err)
{
	const struct jrn_table *table = s->scan->table;

	for (uint32_t i = 0; i < table->key.count; i++) {
		const uint32_t at = table->key.at[i];

		if (ms_encode(s->ms, &table->columns[at], &row[at],
			&s->params[s->param_count++], &s->arena, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

static void
add_test(struct scanning *s, uint32_t part, const char *test)
{
	const struct jrn_table *table = s->scan->table;
	const struct jrn_column *column = &table->columns[table->key.at[part]];

	jrn_buf_puts(&s->sql, "t.");
	ms_name(&s->sql, column->name);
	jrn_buf_puts(&s->sql, test);
	mssql_dialect.parameter(
	    &s->sql, column, s->param_count - table->key.count + part + 1);
}

/* Each column but the last is first tested alone, which an index serves. */
static int
add_bound(struct scanning *s, const struct jrn_value *row, bool is_upper,
    struct jrn_error *err)
{
	const uint32_t last = s->scan->table->key.count - 1;

	if (row == NULL)
		return JRN_OK;
	if (bind_key(s, row, err) < 0)
		return err->code;
	jrn_buf_puts(&s->sql, " AND ");
	for (uint32_t i = 0; i < last; i++) {
		add_test(s, i, is_upper ? " <= " : " >= ");
		jrn_buf_puts(&s->sql, " AND (");
		add_test(s, i, is_upper ? " < " : " > ");
		jrn_buf_puts(&s->sql, " OR ");
	}
	add_test(s, last, is_upper ? " <= " : " > ");
	for (uint32_t i = 0; i < last; i++)
		jrn_buf_putc(&s->sql, ')');
	return JRN_OK;
}

static int
scan_range(struct scanning *s, struct jrn_error *err)
{
	const struct scan *scan = s->scan;
	const struct jrn_table *table = scan->table;

	if (begin_request(s, 2, err) < 0)
		return err->code;
	if (scan->sample > 0 && scan->sample < 1)
		jrn_buf_printf(&s->sql, "(CHECKSUM(NEWID()) & %d) <= %d",
		    SAMPLE_STEPS - 1, (int)(scan->sample * SAMPLE_STEPS));
	else
		jrn_buf_puts(&s->sql, "1 = 1");
	if (!scan->ordered || table->key.count == 0)
		return run_request(s, err);
	if (add_bound(s, scan->after, false, err) < 0 ||
	    add_bound(s, scan->upto, true, err) < 0)
		return err->code;
	for (uint32_t i = 0; i < table->key.count; i++) {
		jrn_buf_puts(&s->sql, i == 0 ? " ORDER BY t." : ", t.");
		ms_name(&s->sql, table->columns[table->key.at[i]].name);
	}
	return run_request(s, err);
}

static int
scan_some_keys(
    struct scanning *s, size_t first, size_t count, struct jrn_error *err)
{
	const struct jrn_table *table = s->scan->table;

	if (begin_request(s, count, err) < 0)
		return err->code;
	for (size_t i = first; i < first + count; i++) {
		if (bind_key(s, &s->scan->keys[i * table->column_count], err) <
		    0)
			return err->code;
		jrn_buf_puts(&s->sql, i > first ? " OR " : "");
		for (uint32_t k = 0; k < table->key.count; k++) {
			jrn_buf_puts(&s->sql, k > 0 ? " AND " : "");
			add_test(s, k, " = ");
		}
	}
	return run_request(s, err);
}

static int
scan_keys(struct scanning *s, struct jrn_error *err)
{
	const size_t total = s->scan->key_count;
	const size_t width = s->scan->table->key.count;
	const size_t most = width * MOST_KEYS > MS_MAX_PARAMS
	    ? MS_MAX_PARAMS / width
	    : MOST_KEYS;
	int rc = JRN_OK;

	for (size_t at = 0; rc == JRN_OK && at < total; at += most)
		rc = scan_some_keys(
		    s, at, total - at < most ? total - at : most, err);
	return rc;
}

int
ms_scan(struct ms *ms, const struct scan *scan, db_row_fn *take, void *context,
    struct jrn_error *err)
{
	struct scanning s = {ms, scan, take, .context = context};
	const int rc =
	    scan->keys != NULL ? scan_keys(&s, err) : scan_range(&s, err);

	jrn_buf_release(&s.sql);
	jrn_arena_release(&s.arena);
	jrn_arena_release(&s.scratch);
	return rc;
}
