/* A source's rows as of one snapshot, by COPY.
 *
 * A table is locked only while it is read: rolling back to a savepoint lets go.
 * So it may have changed since the snapshot.  The catalog's tables show how it
 * was, and the server's functions how it is: it is read under today's names,
 * and only if its rows are still in the files that the snapshot knows. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/binary.h"
#include "db/read.h"
#include "db/sql.h"

#define OID_TEXT 21

/* The table $1 and its partitions, as the snapshot sees them. */
#define MEMBERS_SQL                                                            \
	"WITH RECURSIVE tree (oid) AS (SELECT $1::oid UNION ALL "              \
	"SELECT i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = "     \
	"tree.oid "                                                            \
	"JOIN pg_class p ON p.oid = i.inhrelid WHERE p.relispartition), "      \
	"member AS (SELECT c.* FROM tree JOIN pg_class c USING (oid)) "

/* One table being read. */
struct reading {
	struct pg *pg;
	const struct scan *scan;
	db_row_fn *take;
	void *context;
	char oid[OID_TEXT];
	struct jrn_buf relation; /* today's name, as SQL */
	struct jrn_buf members;  /* an array of oids */
	PGresult *names;         /* today's, a row for each column */
	struct jrn_value *fields;
	size_t field_count;
	bool is_binary;
	struct pg_binary_input input;
	struct jrn_value *row;
	struct jrn_arena arena; /* for one row */
};

/* Rows are scaled to today's size, or guessed if nothing has counted them. */
int
pg_table_facts(struct pg *pg, const struct jrn_table *table,
    struct table_facts *facts, struct jrn_error *err)
{
	static const char sql[] = MEMBERS_SQL
	    "SELECT sum(CASE WHEN relpages > 0 AND reltuples > 0 THEN "
	    "reltuples * "
	    "(size::float8 / current_setting('block_size')::int / relpages) "
	    "ELSE size / 100 END)::bigint, sum(pg_table_size(oid)), "
	    "bool_or(pg_relation_size(reltoastrelid) > 0 AND relreplident <> "
	    "'f') "
	    "FROM member, pg_relation_size(oid) size WHERE relkind = 'r'";
	char oid[OID_TEXT];
	const char *params[] = {oid};
	PGresult *result;
	int rc;

	(void)snprintf(oid, sizeof(oid), "%" PRIu64, table->id);
	if ((rc = pg_query(pg, sql, params, 1, &result, err)) < 0)
		return rc;
	facts->rows = strtoull(PQgetvalue(result, 0, 0), NULL, 10);
	facts->bytes = strtoull(PQgetvalue(result, 0, 1), NULL, 10);
	facts->partial_updates = PQgetvalue(result, 0, 2)[0] == 't';
	PQclear(result);
	return JRN_OK;
}

static const char *
only(const struct jrn_table *table)
{
	return table->flags & JRN_TABLE_PARTITIONED ? "" : "ONLY ";
}

/* A SELECT takes the lock, since LOCK TABLE refuses a role that has been
 * granted only some columns.  JRN_END if the table is gone. */
static int
lock_table(struct reading *r, struct jrn_error *err)
{
	const char *params[] = {r->oid};
	struct jrn_buf sql = {0};
	int rc = pg_query_text(r->pg,
	    "SELECT nullif($1::oid::regclass::text, $1::oid::text)", params, 1,
	    &r->relation, err);

	if (rc != JRN_OK)
		return rc;
	jrn_buf_printf(&sql, "SELECT FROM %s%s LIMIT 0", only(r->scan->table),
	    r->relation.data);
	rc = pg_query_buf(r->pg, &sql, err);
	jrn_buf_release(&sql);
	if (rc < 0 && pg_failed_with(r->pg, "42501"))
		return jrn_hint(err,
		    "The role needs USAGE on the schema and SELECT on %s, and "
		    "BYPASSRLS if that has row security.",
		    r->relation.data);
	return rc < 0 && pg_failed_with(r->pg, "42P01") ? JRN_END : rc;
}

/* JRN_END unless each member is still one, in the file that it had. */
static int
find_members(struct reading *r, struct jrn_error *err)
{
	static const char sql[] = MEMBERS_SQL
	    "SELECT array_agg(oid) FROM member HAVING to_regclass($2) = "
	    "$1::oid "
	    "AND bool_and(relfilenode = coalesce(pg_relation_filenode(oid), 0) "
	    "AND (oid = $1::oid OR oid IN (SELECT relid FROM "
	    "pg_partition_tree($1::oid))))";
	const char *params[] = {r->oid, r->relation.data};

	return pg_query_text(r->pg, sql, params, 2, &r->members, err);
}

static bool
is_read(const struct jrn_column *column)
{
	return !(column->flags & JRN_COL_UNLOGGED);
}

/* JRN_END if a column has been dropped. */
static int
find_names(struct reading *r, struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT CASE WHEN has_column_privilege($1::oid, number, 'SELECT') "
	    "IS NOT NULL "
	    "THEN quote_ident((pg_identify_object_as_address("
	    "'pg_class'::regclass, $1::oid, number)).object_names[3]) END "
	    "FROM unnest(string_to_array($2, ',')::int2[]) WITH ORDINALITY u "
	    "(number, place) "
	    "ORDER BY place";
	const struct jrn_table *table = r->scan->table;
	struct jrn_buf numbers = {0};
	int rc;

	for (uint32_t i = 0; i < table->column_count; i++)
		jrn_buf_printf(
		    &numbers, "%s%u", i > 0 ? "," : "", table->columns[i].id);
	if ((rc = jrn_buf_check(&numbers, err)) == JRN_OK)
		rc = pg_query(r->pg, sql,
		    (const char *[]){r->oid, jrn_buf_text(&numbers)}, 2,
		    &r->names, err);
	jrn_buf_release(&numbers);
	for (uint32_t i = 0; rc == JRN_OK && i < table->column_count; i++)
		if (PQgetisnull(r->names, (int)i, 0))
			rc = JRN_END;
	return rc;
}

static void
add_key(struct jrn_buf *sql, const struct reading *r)
{
	struct jrn_columns key = r->scan->table->key;

	for (uint32_t i = 0; i < key.count; i++)
		jrn_buf_printf(sql, "%s%s", i > 0 ? ", " : "",
		    PQgetvalue(r->names, (int)key.at[i], 0));
}

/* A user's type has its < outside our search_path, and may borrow another's
 * that sorts unlike ORDER BY.  Records are always compared as they are sorted.
 */
static bool
key_needs_records(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->key.count; i++) {
		const struct jrn_column *column =
		    &table->columns[table->key.at[i]];

		if (column->flags & JRN_COL_CASE_BLIND ||
		    (strchr(column->native, '.') != NULL &&
			(column->type == JRN_T_OTHER ||
			    column->type == JRN_T_ENUM ||
			    column->type == JRN_T_ARRAY)))
			return true;
	}
	return false;
}

/* The definition may be a journal's, so its type is checked. */
static int
add_constant(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value, struct jrn_error *err)
{
	struct jrn_buf text = {0};
	int rc;

	if (value->kind == JRN_NULL || !value_is_given(value) ||
	    !sql_is_fragment(column->native) ||
	    !sql_is_fragment(column->collation))
		return jrn_fail(err, JRN_EDATA,
		    "column \"%s\" cannot bound a scan", column->name);
	pg_encode(&text, column, value);
	jrn_buf_puts(sql, "CAST(");
	pg_literal(sql, jrn_buf_text(&text));
	jrn_buf_printf(sql, " AS %s)%s%s", column->native,
	    column->collation[0] ? " COLLATE " : "", column->collation);
	rc = jrn_buf_check(&text, err);
	jrn_buf_release(&text);
	return rc;
}

/* Appends the key of a row, or with NULL the key's columns. */
static int
add_tuple(struct jrn_buf *sql, const struct reading *r,
    const struct jrn_value *row, struct jrn_error *err)
{
	const struct jrn_table *table = r->scan->table;
	const bool as_record = key_needs_records(table);
	int rc = JRN_OK;

	jrn_buf_puts(sql, as_record ? "ROW(" : "(");
	if (row == NULL)
		add_key(sql, r);
	for (uint32_t i = 0;
	     row != NULL && rc == JRN_OK && i < table->key.count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : "");
		rc = add_constant(sql, &table->columns[table->key.at[i]],
		    &row[table->key.at[i]], err);
	}
	jrn_buf_puts(sql, as_record ? ")::record" : ")");
	return rc;
}

/* Compares the key with a list of `count` rows, unless that is NULL. */
static int
add_test(struct jrn_buf *sql, const struct reading *r, const char *comparison,
    const struct jrn_value *rows, size_t count, struct jrn_error *err)
{
	int rc;

	if (rows == NULL)
		return JRN_OK;
	jrn_buf_puts(sql, " AND ");
	rc = add_tuple(sql, r, NULL, err);
	jrn_buf_printf(sql, " %s (", comparison);
	for (size_t i = 0; rc == JRN_OK && i < count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : "");
		rc = add_tuple(
		    sql, r, &rows[i * r->scan->table->column_count], err);
	}
	jrn_buf_putc(sql, ')');
	return rc;
}

/* The last field then says whether the row is in the oldest partition. */
static bool
ranks_rows(const struct reading *r)
{
	return r->scan->entry != NULL &&
	    (r->scan->table->flags & JRN_TABLE_PARTITIONED) != 0;
}

static int
write_copy(struct jrn_buf *sql, struct reading *r, struct jrn_error *err)
{
	const struct jrn_table *table = r->scan->table;
	int rc;

	jrn_buf_puts(sql, "COPY (SELECT ");
	for (uint32_t i = 0; i < table->column_count; i++)
		if (is_read(&table->columns[i]))
			jrn_buf_printf(sql, "%s%s",
			    r->field_count++ > 0 ? ", " : "",
			    PQgetvalue(r->names, (int)i, 0));
	if (ranks_rows(r))
		jrn_buf_printf(sql,
		    "%s(tableoid = (SELECT min(oid) FROM pg_class "
		    "WHERE oid = ANY ('%s') AND relkind <> 'p'))::text",
		    r->field_count++ > 0 ? ", " : "", r->members.data);
	jrn_buf_printf(sql, " FROM %s%s", only(table), r->relation.data);
	if (r->scan->sample > 0)
		jrn_buf_printf(
		    sql, " TABLESAMPLE SYSTEM (%g)", 100 * r->scan->sample);
	jrn_buf_puts(sql, " WHERE true");
	/* A partition that was attached later brought rows that look old. */
	if (table->flags & JRN_TABLE_PARTITIONED)
		jrn_buf_printf(
		    sql, " AND tableoid = ANY ('%s')", r->members.data);
	if ((rc = add_test(sql, r, ">", r->scan->after, 1, err)) < 0 ||
	    (rc = add_test(sql, r, "<=", r->scan->upto, 1, err)) < 0 ||
	    (rc = add_test(
		 sql, r, "IN", r->scan->keys, r->scan->key_count, err)) < 0)
		return rc;
	if (r->scan->ordered && table->key.count > 0) {
		jrn_buf_puts(sql, " ORDER BY ");
		add_key(sql, r);
	}
	jrn_buf_puts(
	    sql, r->is_binary ? ") TO STDOUT (FORMAT binary)" : ") TO STDOUT");
	return jrn_buf_check(sql, err);
}

static int
take_line(void *context, char *data, size_t len, struct jrn_error *err)
{
	struct reading *r = context;
	const struct jrn_table *table = r->scan->table;
	const struct jrn_value *field = r->fields;
	int rc;

	if (!r->is_binary)
		rc = pg_copy_split(data, len, r->fields, r->field_count, err);
	else if (pg_binary_unwrap(&r->input, &data, &len))
		rc = pg_binary_split(data, len, r->fields, r->field_count, err);
	else
		return JRN_OK;

	jrn_arena_reset(&r->arena);
	for (uint32_t i = 0; rc == JRN_OK && i < table->column_count; i++) {
		if (!is_read(&table->columns[i])) {
			r->row[i] = (struct jrn_value){.kind = JRN_ABSENT};
			continue;
		}
		if (field->kind == JRN_NULL)
			r->row[i] = *field;
		else if (r->is_binary)
			rc = pg_binary_decode(
			    &table->columns[i], field, &r->row[i], err);
		else
			rc = pg_decode(&table->columns[i], field->bytes,
			    field->len, &r->row[i], &r->arena, err);
		field++;
	}
	if (rc == JRN_OK && ranks_rows(r))
		r->scan->entry->member_rank =
		    field->len > 0 && field->bytes[0] == 't' ? 1 : 2;
	return rc < 0 ? rc : r->take(r->context, r->row, err);
}

static bool
reads_as_binary(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (is_read(&table->columns[i]) &&
		    !pg_binary_reads(&table->columns[i]))
			return false;
	return true;
}

static int
read_rows(struct reading *r, struct jrn_error *err)
{
	size_t count = r->scan->table->column_count;
	struct jrn_buf sql = {0};
	int rc;

	if ((r->fields = calloc(2 * count + 2, sizeof(*r->fields))) == NULL)
		return jrn_fail_memory(err);
	r->row = r->fields + count + 1;
	r->is_binary = reads_as_binary(r->scan->table);
	if ((rc = lock_table(r, err)) == JRN_OK &&
	    (rc = find_members(r, err)) == JRN_OK &&
	    (rc = find_names(r, err)) == JRN_OK &&
	    (rc = write_copy(&sql, r, err)) == JRN_OK)
		rc = pg_copy_out(r->pg, sql.data, take_line, r, err);
	jrn_buf_release(&sql);
	return rc;
}

int
pg_scan(struct snapshot *snapshot, const struct scan *scan, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	struct reading r = {.pg = pg_of(snapshot->db),
	    .scan = scan,
	    .take = take,
	    .context = context};
	int rc = pg_exec(r.pg, "SAVEPOINT jrn_scan", err);

	if (rc < 0)
		return rc;
	(void)snprintf(r.oid, sizeof(r.oid), "%" PRIu64, scan->table->id);
	rc = read_rows(&r, err);
	jrn_buf_release(&r.relation);
	jrn_buf_release(&r.members);
	PQclear(r.names);
	free(r.fields);
	jrn_arena_release(&r.arena);
	return pg_end_with(
	    r.pg, "ROLLBACK TO jrn_scan; RELEASE jrn_scan", rc, err);
}
