/* Reading a few rows of a target's table, within its transaction. */
#include "db/postgres/target.h"

struct searching {
	const struct jrn_table *shape;
	struct jrn_columns columns;
	db_row_fn *take;
	void *context;
	struct jrn_value *row;
	const char **params;
	size_t param_count;
	struct jrn_arena arena;
};

static int
decode_row(void *context, const PGresult *result, struct jrn_error *err)
{
	struct searching *s = context;

	for (int i = 0; i < (int)s->columns.count; i++) {
		s->row[i] = (struct jrn_value){.kind = JRN_NULL};
		if (!PQgetisnull(result, 0, i) &&
		    pg_decode(&s->shape->columns[s->columns.at[i]],
			PQgetvalue(result, 0, i),
			(size_t)PQgetlength(result, 0, i), &s->row[i],
			&s->arena, err) < 0)
			return err->code;
	}
	return s->take(s->context, s->row, err);
}

/* False when out of memory. */
static bool
prepare(struct searching *s, const struct jrn_value *match)
{
	struct jrn_buf text = {0};
	bool is_whole;

	s->row = jrn_arena_array(&s->arena, s->columns.count, sizeof *s->row);
	s->params = jrn_arena_array(
	    &s->arena, s->shape->column_count, sizeof *s->params);
	is_whole = s->row != NULL && s->params != NULL;
	for (uint32_t i = 0; is_whole && i < s->shape->column_count; i++) {
		const char *param;

		if (!value_is_given(&match[i]) || match[i].kind == JRN_NULL)
			continue;
		jrn_buf_reset(&text);
		pg_encode(&text, &s->shape->columns[i], &match[i]);
		param =
		    jrn_arena_copy(&s->arena, jrn_buf_text(&text), text.len);
		s->params[s->param_count++] = param;
		is_whole = param != NULL && !text.failed;
	}
	jrn_buf_release(&text);
	return is_whole;
}

int
pg_search(struct target_table *table, const struct row_search *search,
    db_row_fn *take, void *context, struct jrn_error *err)
{
	struct searching s = {
	    table->shape, search->columns, take, .context = context};
	struct pg *pg = pg_of(table->db);
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT ");
	sql_columns(&sql, &postgres_dialect, table->shape, search->columns);
	sql_search(&sql, &postgres_dialect, table->shape, search);
	if (!prepare(&s, search->match) || sql.failed)
		rc = jrn_fail_memory(err);
	else if ((rc = pg_settle(pg, err)) == JRN_OK)
		rc = pg_stream(
		    pg, sql.data, s.params, s.param_count, decode_row, &s, err);
	jrn_arena_release(&s.arena);
	jrn_buf_release(&sql);
	return rc;
}
