/* Reading a source's sequences, and giving a target the like. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "db/postgres/target.h"
#include "db/schema.h"
#include "format/value.h"

/* The sequence of column $3 of table $1.$2: its default's, or else its own. */
#define OF_COLUMN_SQL                                                          \
	"(SELECT coalesce((SELECT min(d.refobjid) FROM pg_attrdef f "          \
	"JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass "              \
	"AND d.objid = f.oid AND d.refclassid = 'pg_class'::regclass "         \
	"JOIN pg_sequence ON seqrelid = d.refobjid "                           \
	"WHERE adrelid = attrelid AND adnum = attnum), CASE WHEN attidentity " \
	"<> '' THEN pg_get_serial_sequence(attrelid::regclass::text, "         \
	"attname)::regclass::oid END) FROM pg_attribute WHERE attname = $3 "   \
	"AND attrelid = format('%I.%I', $1::text, $2::text)::regclass)"

enum {
	S_QUOTED,
	S_SCHEMA,
	S_NAME,
	S_STEP,
	S_LEAST,
	S_MOST,
	S_CYCLES,
	S_OWNED,
	S_ALWAYS,
	S_READABLE
};

#define DESCRIBE_SQL                                                           \
	"SELECT format('%I.%I', nspname, relname), "                           \
	"CASE nspname WHEN 'public' THEN '' ELSE nspname END, "                \
	"CASE d.deptype WHEN 'i' THEN '' ELSE relname END, seqincrement, "     \
	"seqmin, seqmax, seqcycle, d.deptype IS NOT NULL, "                    \
	"d.deptype = 'i' AND a.attidentity = 'a', "                            \
	"has_schema_privilege(n.oid, 'USAGE') AND "                            \
	"has_sequence_privilege(seqrelid, 'SELECT') FROM pg_sequence "         \
	"JOIN pg_class c ON c.oid = seqrelid "                                 \
	"JOIN pg_namespace n ON n.oid = relnamespace "                         \
	"LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass "           \
	"AND d.objid = seqrelid AND d.deptype IN ('a', 'i', 'e') "             \
	"LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid "                 \
	"AND a.attnum = d.refobjsubid WHERE "

static int64_t
number_at(const PGresult *result, int row, int column)
{
	return strtoll(PQgetvalue(result, row, column), NULL, 10);
}

static bool
truth_at(const PGresult *result, int row, int column)
{
	return PQgetvalue(result, row, column)[0] == 't';
}

/* One that is used up stays at its end. */
static int
read_next(struct pg *pg, const char *quoted, struct sequence *sequence,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0}, next = {0};
	int rc;

	jrn_buf_printf(&sql,
	    "SELECT greatest(least(last_value::numeric + is_called::int * "
	    "(%" PRId64 "), %" PRId64 "), %" PRId64 ") FROM %s",
	    sequence->step, sequence->most, sequence->least, quoted);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = pg_query_text(pg, sql.data, NULL, 0, &next, err);
	sequence->has_next = rc == JRN_OK;
	sequence->next = strtoll(jrn_buf_text(&next), NULL, 10);
	jrn_buf_release(&sql);
	jrn_buf_release(&next);
	return rc < 0 ? rc : JRN_OK;
}

/* The sequence borrows its names from the result. */
static int
describe(struct pg *pg, const PGresult *result, int row,
    struct sequence *sequence, struct jrn_error *err)
{
	const char *quoted = PQgetvalue(result, row, S_QUOTED);

	*sequence =
	    (struct sequence){.schema = PQgetvalue(result, row, S_SCHEMA),
		.name = PQgetvalue(result, row, S_NAME),
		.step = number_at(result, row, S_STEP),
		.has_bounds = true,
		.least = number_at(result, row, S_LEAST),
		.most = number_at(result, row, S_MOST),
		.cycles = truth_at(result, row, S_CYCLES),
		.is_owned = truth_at(result, row, S_OWNED),
		.always = truth_at(result, row, S_ALWAYS)};
	if (truth_at(result, row, S_READABLE))
		return read_next(pg, quoted, sequence, err);
	message_warn("the role lacks SELECT on sequence %s, so the target may "
		     "give out numbers again that no row has any more",
	    quoted);
	return JRN_OK;
}

int
pg_sequence_of(struct db *db, const struct jrn_table *shape, uint32_t at,
    struct sequence *sequence, struct jrn_arena *arena, struct jrn_error *err)
{
	const char *params[] = {
	    shape->schema, shape->name, shape->columns[at].name};
	PGresult *result;
	int rc = pg_query(pg_of(db), DESCRIBE_SQL "seqrelid = " OF_COLUMN_SQL,
	    params, 3, &result, err);

	if (rc == JRN_OK && PQntuples(result) > 0 &&
	    (rc = describe(pg_of(db), result, 0, sequence, err)) == JRN_OK) {
		sequence->schema = jrn_arena_copy(
		    arena, sequence->schema, strlen(sequence->schema));
		sequence->name = jrn_arena_copy(
		    arena, sequence->name, strlen(sequence->name));
		if (sequence->schema == NULL || sequence->name == NULL)
			rc = jrn_fail_memory(err);
	}
	PQclear(result);
	return rc;
}

int
pg_free_sequences(
    struct db *db, sequence_fn *take, void *context, struct jrn_error *err)
{
	PGresult *result;
	int rc = pg_query(pg_of(db),
	    DESCRIBE_SQL "d.deptype IS NULL AND nspname <> 'jrn' "
			 "AND NOT starts_with(nspname, 'pg_') ORDER BY 1",
	    NULL, 0, &result, err);

	for (int i = 0; rc == JRN_OK && i < PQntuples(result); i++) {
		struct sequence sequence;

		if ((rc = describe(pg_of(db), result, i, &sequence, err)) ==
		    JRN_OK)
			rc = take(context, &sequence, err);
	}
	PQclear(result);
	return rc;
}

/* One sequence being set. */
struct setting {
	struct pg *pg;
	const struct jrn_table *shape;
	const struct jrn_column *column;
	const struct sequence *sequence;
	struct jrn_buf quoted; /* its name in the target */
	struct jrn_buf sql;
};

/* JRN_END if the column has none. */
static int
find_of_column(struct setting *s, struct jrn_error *err)
{
	const char *params[] = {
	    s->shape->schema, s->shape->name, s->column->name};

	return pg_query_text(s->pg, "SELECT " OF_COLUMN_SQL "::regclass::text",
	    params, 3, &s->quoted, err);
}

static void
add_options(struct jrn_buf *sql, const struct sequence *sequence)
{
	jrn_buf_printf(sql, "INCREMENT BY %" PRId64, sequence->step);
	if (sequence->has_bounds)
		jrn_buf_printf(sql, " MINVALUE %" PRId64 " MAXVALUE %" PRId64,
		    sequence->least, sequence->most);
	jrn_buf_puts(sql, sequence->cycles ? " CYCLE" : "");
}

static int
make_identity(struct setting *s, struct jrn_error *err)
{
	pg_begin_alter(
	    &s->sql, s->shape->schema, s->shape->name, "ALTER COLUMN");
	pg_name(&s->sql, s->column->name);
	jrn_buf_puts(&s->sql, " SET NOT NULL, ALTER COLUMN ");
	pg_name(&s->sql, s->column->name);
	jrn_buf_printf(&s->sql, " ADD GENERATED %s AS IDENTITY (",
	    s->sequence->always ? "ALWAYS" : "BY DEFAULT");
	add_options(&s->sql, s->sequence);
	jrn_buf_putc(&s->sql, ')');
	if (pg_query_buf(s->pg, &s->sql, err) < 0)
		return err->code;
	return find_of_column(s, err);
}

/* Columns that share a sequence in the source then do so here. */
static int
make_named(struct setting *s, struct jrn_error *err)
{
	const struct sequence *sequence = s->sequence;
	const char *schema =
	    sequence->schema[0] != '\0' ? sequence->schema : s->pg->schema;
	char name[PG_MAX_NAME + 1];

	if (sequence->is_owned && s->shape != NULL)
		schema = s->shape->schema;
	if (sequence->name[0] != '\0' || s->shape == NULL)
		(void)snprintf(name, sizeof name, "%s", sequence->name);
	else if (snprintf(name, sizeof name, "%s_%s_seq", s->shape->name,
		     s->column->name) > PG_MAX_NAME)
		(void)snprintf(name, sizeof name, "seq_%" PRIu64 "_%" PRIu32,
		    s->shape->id, s->column->id);
	pg_qualified(&s->quoted, schema, name);
	jrn_buf_printf(&s->sql, "CREATE SEQUENCE IF NOT EXISTS %s ",
	    jrn_buf_text(&s->quoted));
	add_options(&s->sql, sequence);
	if (sequence->is_owned && s->shape != NULL) {
		jrn_buf_puts(&s->sql, " OWNED BY ");
		pg_qualified(&s->sql, schema, s->shape->name);
		jrn_buf_putc(&s->sql, '.');
		pg_name(&s->sql, s->column->name);
	}
	return pg_make_schema(s->pg, schema, err) < 0
	    ? err->code
	    : pg_query_buf(s->pg, &s->sql, err);
}

/* Only an integer can be an identity, and bigint unsigned is a numeric. */
static int
make_for_column(struct setting *s, struct jrn_error *err)
{
	if (s->sequence->name[0] == '\0' && s->column->type == JRN_T_INT)
		return make_identity(s, err);
	if (make_named(s, err) < 0)
		return err->code;
	pg_begin_alter(
	    &s->sql, s->shape->schema, s->shape->name, "ALTER COLUMN");
	pg_name(&s->sql, s->column->name);
	jrn_buf_puts(&s->sql, " SET DEFAULT nextval(");
	pg_literal(&s->sql, jrn_buf_text(&s->quoted));
	jrn_buf_putc(&s->sql, ')');
	return pg_query_buf(s->pg, &s->sql, err);
}

/* One that cycles has no "back". */
static int
advance(struct setting *s, struct jrn_error *err)
{
	const struct jrn_value next = {.kind = JRN_INT, .i = s->sequence->next};
	char digits[INT_TEXT];

	format_int(digits, &next);
	jrn_buf_reset(&s->sql);
	jrn_buf_printf(&s->sql,
	    "SELECT setval(seqrelid, $2::bigint, false) FROM %s, pg_sequence "
	    "WHERE seqrelid = $1::regclass AND (seqcycle OR ($2::bigint - "
	    "last_value::numeric) * sign(seqincrement) > 0)",
	    jrn_buf_text(&s->quoted));
	if (s->sql.failed || s->quoted.failed)
		return jrn_fail_memory(err);
	return pg_query(s->pg, s->sql.data,
	    (const char *[]){s->quoted.data, digits}, 2, NULL, err);
}

int
pg_set_sequence(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct sequence *sequence, struct jrn_error *err)
{
	struct setting s = {pg_of(db), shape,
	    shape != NULL ? &shape->columns[at] : NULL, .sequence = sequence};
	bool began;
	int rc = pg_enter(s.pg, &began, err);

	if (rc == JRN_OK && shape == NULL)
		rc = make_named(&s, err);
	else if (rc == JRN_OK && (rc = find_of_column(&s, err)) == JRN_END)
		rc = make_for_column(&s, err);
	if (rc == JRN_OK && sequence->has_next)
		rc = advance(&s, err);
	jrn_buf_release(&s.quoted);
	jrn_buf_release(&s.sql);
	return pg_leave(s.pg, began, rc, err);
}
