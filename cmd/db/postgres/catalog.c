/* The SQL that describes a table.  definition.c reads what it gives: records,
 * each the text of an array, one after another.
 *
 *   {T, oid, schema, name, relkind, relreplident, relpersistence}
 *   {C, attnum, name, base type, its oid, its typmod, flags, native type,
 *       collation, expression, attmissingval, label...}
 *   {I, name, flags, CREATE INDEX statement, attnum...}
 *   {F, name, parent's schema, its name, on delete, on update, deferrable,
 *       attnum..., parent's column...}
 *   {N, key, value}
 *
 * Flags are letters.  Every list has an order, and nothing tells of partitions,
 * so the same table always has the same text.  Functions such as pg_get_expr()
 * see past a snapshot, and give null for what has since been dropped. */
#include <inttypes.h>
#include <string.h>

#include "db/postgres/postgres.h"

const char pg_user_table_sql[] =
    "(c.relkind IN ('r', 'p') AND NOT c.relispartition "
    "AND c.relpersistence <> 't' AND NOT starts_with(n.nspname, 'pg_') "
    "AND n.nspname NOT IN ('information_schema', 'jrn') "
    "AND c.relname <> 'dd_journal' AND NOT starts_with(c.relname, 'jrn_') "
    "AND NOT EXISTS (SELECT FROM pg_depend d_e "
    "WHERE d_e.classid = 'pg_class'::regclass AND d_e.objid = c.oid "
    "AND d_e.deptype = 'e'))";

static const char table_sql[] =
    "ARRAY['T', d_c.oid::text, d_n.nspname::text, d_c.relname::text, "
    "d_c.relkind::text, d_c.relreplident::text, "
    "d_c.relpersistence::text]::text";

/* A column whose NOT NULL is NOT VALID may hold nulls. */
static const char columns_sql[] =
    "SELECT string_agg((ARRAY['C', d_a.attnum::text, d_a.attname::text, "
    "CASE WHEN d_t.typtype = 'e' THEN 'enum' "
    "WHEN d_t.typinput = 'array_in'::regproc THEN 'array' "
    "WHEN d_t.typnamespace = 'pg_catalog'::regnamespace "
    "OR d_t.typname = 'citext' AND d_t.typtype = 'b' "
    "THEN d_t.typname::text END, "
    "d_t.oid::text, d_b.d_typmod::text, "
    "concat(CASE WHEN d_a.attnotnull AND NOT EXISTS (SELECT "
    "FROM pg_constraint d_k WHERE d_k.conrelid = d_c.oid AND d_k.contype = 'n' "
    "AND NOT d_k.convalidated AND d_k.conkey[1] = d_a.attnum) "
    "THEN 'N' END, d_a.attgenerated, "
    "d_a.attidentity, CASE WHEN d_t.oid <> d_a.atttypid THEN 'D' END, "
    "CASE WHEN NOT d_l.collisdeterministic THEN 'B' END), "
    "format_type(d_a.atttypid, d_a.atttypmod), "
    "CASE WHEN d_a.attcollation <> d_t.typcollation "
    "THEN d_a.attcollation::regcollation::text END, "
    "pg_get_expr(d_d.adbin, d_d.adrelid), "
    "CASE WHEN d_a.atthasmissing THEN d_a.attmissingval::text END] || "
    "CASE WHEN d_t.typtype = 'e' THEN ARRAY(SELECT d_e.enumlabel::text "
    "FROM pg_enum d_e WHERE d_e.enumtypid = d_t.oid "
    "ORDER BY d_e.enumsortorder) END)::text, '' ORDER BY d_a.attnum) "
    "FROM pg_attribute d_a CROSS JOIN LATERAL ("
    "WITH RECURSIVE d_chain (d_type, d_typmod, d_depth) AS ("
    "SELECT d_a.atttypid, d_a.atttypmod, 0 UNION ALL "
    "SELECT d_u.typbasetype, d_u.typtypmod, d_chain.d_depth + 1 FROM d_chain, "
    "LATERAL (SELECT d_v.typbasetype, d_v.typtypmod FROM pg_type d_v "
    "WHERE d_v.oid = d_chain.d_type AND d_v.typtype = 'd' LIMIT 1) d_u) "
    "SELECT * FROM d_chain ORDER BY d_chain.d_depth DESC LIMIT 1) d_b "
    "JOIN pg_type d_t ON d_t.oid = d_b.d_type "
    "LEFT JOIN pg_collation d_l ON d_l.oid = d_a.attcollation "
    "LEFT JOIN pg_attrdef d_d "
    "ON d_d.adrelid = d_a.attrelid AND d_d.adnum = d_a.attnum "
    "WHERE d_a.attrelid = d_c.oid AND d_a.attnum > 0 AND NOT d_a.attisdropped";

/* No CREATE INDEX makes a key WITHOUT OVERLAPS, so it is told as the plain key
 * that it implies. */
#define TEMPORAL_KEY "(d_i.indisunique AND d_i.indisexclusion)"

/* X marks an index that finds or refuses other rows than a plain one would. */
static const char indexes_sql[] =
    "SELECT string_agg((ARRAY['I', d_r.relname::text, "
    "concat(CASE WHEN d_i.indisunique THEN 'U' END, "
    "CASE WHEN d_i.indisprimary THEN 'P' END, "
    "CASE WHEN d_i.indisreplident THEN 'R' END, "
    "CASE WHEN d_i.indisunique THEN (SELECT concat('C', "
    "CASE WHEN d_k.condeferrable THEN 'D' END, "
    "CASE WHEN d_k.condeferred THEN 'L' END) FROM pg_constraint d_k "
    "WHERE d_k.conrelid = d_c.oid AND d_k.conindid = d_i.indexrelid "
    "AND d_k.contype IN ('p', 'u')) END, "
    "CASE WHEN " TEMPORAL_KEY
    " THEN NULL WHEN d_i.indexprs IS NOT NULL OR d_i.indpred IS NOT NULL "
    "OR EXISTS (SELECT FROM generate_series(0, d_i.indnkeyatts - 1) d_s "
    "WHERE d_i.indcollation[d_s] <> (SELECT d_a.attcollation "
    "FROM pg_attribute d_a WHERE d_a.attrelid = d_c.oid "
    "AND d_a.attnum = d_i.indkey[d_s]) "
    "OR NOT (SELECT d_o.opcdefault AND d_m.amname = 'btree' "
    "FROM pg_opclass d_o JOIN pg_am d_m ON d_m.oid = d_o.opcmethod "
    "WHERE d_o.oid = d_i.indclass[d_s])) THEN 'X' END), "
    "CASE WHEN NOT " TEMPORAL_KEY
    " THEN pg_get_indexdef(d_i.indexrelid) END] || "
    "(d_i.indkey::int2[])[0:d_i.indnkeyatts - 1]::text[])::text, '' "
    "ORDER BY d_i.indisprimary DESC, d_r.relname) "
    "FROM pg_index d_i JOIN pg_class d_r ON d_r.oid = d_i.indexrelid "
    "WHERE d_i.indrelid = d_c.oid AND d_i.indisvalid";

/* A key to a partitioned table has a copy for each partition. */
static const char foreign_keys_sql[] =
    "SELECT string_agg((ARRAY['F', d_k.conname::text, d_s.nspname::text, "
    "d_r.relname::text, d_k.confdeltype::text, d_k.confupdtype::text, "
    "d_k.condeferrable::text] || d_k.conkey::text[] || "
    "ARRAY(SELECT (SELECT d_a.attname::text FROM pg_attribute d_a "
    "WHERE d_a.attrelid = d_k.confrelid AND d_a.attnum = d_u.d_number) "
    "FROM unnest(d_k.confkey) WITH ORDINALITY d_u (d_number, d_place) "
    "ORDER BY d_u.d_place))::text, '' ORDER BY d_k.conname) "
    "FROM pg_constraint d_k JOIN pg_class d_r ON d_r.oid = d_k.confrelid "
    "JOIN pg_namespace d_s ON d_s.oid = d_r.relnamespace "
    "WHERE d_k.conrelid = d_c.oid AND d_k.contype = 'f' AND d_k.conparentid = "
    "0";

/* Columns that tell of another release's catalog are read through JSON. */
static const char collations_sql[] =
    "SELECT string_agg(DISTINCT (SELECT ARRAY['N', "
    "'collation ' || d_l.oid::regcollation::text, "
    "format('(provider = %s, locale = %L, deterministic = %s)', "
    "CASE d_l.collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' "
    "ELSE 'libc' END, coalesce(to_jsonb(d_l) ->> 'colllocale', "
    "to_jsonb(d_l) ->> 'colliculocale', d_l.collcollate::text), "
    "d_l.collisdeterministic::text)]::text FROM pg_collation d_l "
    "WHERE d_l.oid = d_a.attcollation), '') FROM pg_attribute d_a "
    "WHERE d_a.attrelid = d_c.oid AND NOT d_a.attisdropped "
    "AND d_a.attcollation >= " PG_FIRST_USER_OID;

/* The users' types that the columns need, with how deep each lies. */
static const char used_types_sql[] =
    "WITH RECURSIVE d_used (d_type, d_depth) AS ("
    "SELECT d_a.atttypid, 0 FROM pg_attribute d_a "
    "WHERE d_a.attrelid = d_c.oid AND d_a.attnum > 0 "
    "AND d_a.atttypid >= " PG_FIRST_USER_OID " UNION "
    "SELECT d_p.d_type, d_used.d_depth + 1 FROM d_used, LATERAL ("
    "SELECT unnest(ARRAY[d_t.typbasetype, d_t.typelem] || "
    "ARRAY(SELECT d_a.atttypid FROM pg_attribute d_a "
    "WHERE d_a.attrelid = d_t.typrelid AND d_a.attnum > 0) || "
    "ARRAY(SELECT d_g.rngsubtype FROM pg_range d_g "
    "WHERE d_g.rngtypid = d_t.oid) || "
    "ARRAY(SELECT d_g.rngtypid FROM pg_range d_g WHERE d_t.typtype = 'm' "
    "AND to_jsonb(d_g) ->> 'rngmultitypid' = d_t.oid::text)) "
    "FROM pg_type d_t WHERE d_t.oid = d_used.d_type) d_p (d_type) "
    "WHERE d_p.d_type >= " PG_FIRST_USER_OID ") ";

/* Each after those that it needs.  usertypes.c says what the notes mean. */
static const char types_sql[] =
    "SELECT string_agg((SELECT coalesce("
    "(SELECT ARRAY['N', 'extension ' || d_x.extname::text, "
    "d_x.extnamespace::regnamespace::text]::text FROM pg_depend d_e "
    "JOIN pg_extension d_x ON d_x.oid = d_e.refobjid "
    "WHERE d_e.classid = 'pg_type'::regclass AND d_e.objid = d_t.oid "
    "AND d_e.deptype = 'e'), concat(CASE d_t.typtype "
    "WHEN 'e' THEN ARRAY['N', 'enum ' || d_w.d_name, (SELECT concat('(', "
    "string_agg('''' || replace(d_e.enumlabel, '''', '''''') || '''', ', ' "
    "ORDER BY d_e.enumsortorder), ')') "
    "FROM pg_enum d_e WHERE d_e.enumtypid = d_t.oid)]::text "
    "WHEN 'c' THEN (SELECT (SELECT concat("
    "ARRAY['N', CASE d_r.relkind WHEN 'c' THEN 'composite ' ELSE 'row ' END "
    "|| d_w.d_name, "
    "concat('(', string_agg(quote_ident(d_a.attname) || ' ' || "
    "format_type(d_a.atttypid, d_a.atttypmod), ', ' ORDER BY d_a.attnum), "
    "')')], "
    "ARRAY['N', 'field-ids ' || d_w.d_name, "
    "concat(string_agg(d_a.attnum::text, ' ' ORDER BY d_a.attnum))]) "
    "FROM pg_attribute d_a WHERE d_a.attrelid = d_r.oid "
    "AND d_a.attnum > 0 AND NOT d_a.attisdropped) "
    "FROM pg_class d_r WHERE d_r.oid = d_t.typrelid) "
    "WHEN 'r' THEN (SELECT ARRAY['N', 'range ' || d_w.d_name, "
    "concat('(subtype = ', format_type(d_g.rngsubtype, NULL), "
    "', collation = ' || nullif(d_g.rngcollation, 0)::regcollation::text, "
    "', multirange_type_name = ' || "
    "format_type((to_jsonb(d_g) ->> 'rngmultitypid')::oid, NULL), ')')]::text "
    "FROM pg_range d_g WHERE d_g.rngtypid = d_t.oid) "
    "WHEN 'd' THEN concat(ARRAY['N', 'domain ' || d_w.d_name, "
    "format_type(d_t.typbasetype, d_t.typtypmod)], "
    "CASE WHEN d_t.typnotnull "
    "THEN ARRAY['N', 'not-null ' || d_w.d_name, ''] END, "
    "(SELECT string_agg(ARRAY['N', 'check ' || d_w.d_name, "
    "pg_get_expr(d_k.conbin, 0)]::text, '' ORDER BY d_k.conname) "
    "FROM pg_constraint d_k WHERE d_k.contypid = d_t.oid "
    "AND d_k.contype = 'c' AND d_k.convalidated)) END, "
    "CASE WHEN d_t.typtype <> 'b' AND NOT EXISTS (SELECT FROM pg_class d_r "
    "WHERE d_r.oid = d_t.typrelid AND d_r.relkind <> 'c') "
    "THEN ARRAY['N', 'type-id ' || d_w.d_name, d_t.oid::text] END)) "
    "FROM pg_type d_t WHERE d_t.oid = d_w.d_type), '' "
    "ORDER BY d_w.d_depth DESC, d_w.d_name COLLATE \"C\") "
    "FROM (SELECT d_used.d_type, format_type(d_used.d_type, NULL), "
    "max(d_used.d_depth) FROM d_used GROUP BY d_used.d_type) "
    "d_w (d_type, d_name, d_depth)";

void
pg_definition_sql(struct jrn_buf *sql, const char *oid)
{
	jrn_buf_printf(sql,
	    "(SELECT concat(%s, (%s), (%s), (%s), (%s), (%s%s)) "
	    "FROM pg_class d_c JOIN pg_namespace d_n ON d_n.oid = "
	    "d_c.relnamespace "
	    "WHERE d_c.oid = (%s) AND d_c.relkind IN ('r', 'p'))",
	    table_sql, columns_sql, indexes_sql, foreign_keys_sql,
	    collations_sql, used_types_sql, types_sql, oid);
}

int
pg_definition_read(struct pg *pg, uint64_t oid,
    struct pg_definition *definition, struct jrn_arena *arena,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0}, text = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT ");
	pg_definition_sql(&sql, "d_wanted");
	jrn_buf_printf(&sql, " FROM CAST(%" PRIu64 " AS oid) d_wanted", oid);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK &&
	    (rc = pg_query_text(pg, sql.data, NULL, 0, &text, err)) == JRN_OK)
		rc = pg_definition_parse(
		    text.data, text.len, definition, arena, err);
	jrn_buf_release(&sql);
	jrn_buf_release(&text);
	return rc;
}

struct listing {
	pg_definition_fn *take;
	void *context;
	struct jrn_arena arena;
};

static int
take_definition(void *context, const PGresult *row, struct jrn_error *err)
{
	struct listing *listing = context;
	struct pg_definition definition;
	int rc;

	jrn_arena_reset(&listing->arena);
	rc = pg_definition_parse(PQgetvalue(row, 0, 0),
	    (size_t)PQgetlength(row, 0, 0), &definition, &listing->arena, err);
	return rc < 0 ? rc : listing->take(listing->context, &definition, err);
}

int
pg_definitions(
    struct pg *pg, pg_definition_fn *take, void *context, struct jrn_error *err)
{
	struct listing listing = {.take = take, .context = context};
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_puts(&sql, "SELECT ");
	pg_definition_sql(&sql, "c.oid");
	jrn_buf_printf(&sql,
	    " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
	    "WHERE %s ORDER BY c.oid",
	    pg_user_table_sql);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = pg_stream(
		    pg, sql.data, NULL, 0, take_definition, &listing, err);
	jrn_buf_release(&sql);
	jrn_arena_release(&listing.arena);
	return rc;
}
