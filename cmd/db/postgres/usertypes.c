/* Types that users made, from a definition's notes.  Each key is a kind, a
 * space and a name as SQL writes it; the value is
 *
 *   enum, composite, range, collation   the brackets of its CREATE statement
 *   field-ids                           of the composite before it, as "1 3"
 *   row                                 as composite, but a table's: not made
 *   domain                              its base type
 *   not-null, check                     a constraint of the domain before it
 *   type-id                             its oid, which a rename keeps
 *   extension                           its schema
 *
 * A journal is not trusted.  The server parses each name and type alone before
 * it is used, and no expression is kept that could do more than compute. */
#include <string.h>

#include "cli/message.h"
#include "db/postgres/notes.h"
#include "db/postgres/target.h"

#define SOURCE_SCHEMA "public."

struct maker {
	struct pg *pg;
	const struct jrn_table *table;
	/* Of the object that was last made; NULL if the target had it. */
	PGresult *name_parts;
	struct jrn_buf base_type; /* if that is a domain */
	struct jrn_buf sql;
};

static bool
is_name_char(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
	    c == '"';
}

static bool
begins_with_name(const char *text, const char *name, size_t len)
{
	return strncmp(text, name, len) == 0 && !is_name_char(text[len]);
}

/* Whether the text begins with the name of something that the notes make. */
static bool
is_noted(const struct jrn_table *table, const char *text)
{
	static const char option[] = PG_MULTIRANGE_OPTION;

	for (uint32_t i = 0; i < table->note_count; i++) {
		const char *name = strchr(table->notes[i].key, ' ');
		const char *multirange = strstr(table->notes[i].value, option);

		if (name != NULL &&
		    begins_with_name(text, name + 1, strlen(name + 1)))
			return true;
		if (multirange == NULL || multirange[strlen(option)] == '\0')
			continue;
		multirange += strlen(option);
		if (begins_with_name(text, multirange, strlen(multirange) - 1))
			return true;
	}
	return false;
}

int
pg_add_fragment(struct jrn_buf *sql, const struct pg *pg,
    const struct jrn_table *table, const char *fragment, struct jrn_error *err)
{
	bool moves = strcmp(pg->schema, "public") != 0;
	char quote = '\0';

	if (!sql_is_fragment(fragment))
		return jrn_fail(err, JRN_EDATA,
		    "the definition of table \"%s\" has SQL that is not safe "
		    "to run: %s",
		    table->name, fragment);
	for (const char *c = fragment; *c != '\0'; c++) {
		if (moves && quote == '\0' &&
		    (c == fragment || !is_name_char(c[-1])) &&
		    strncmp(c, SOURCE_SCHEMA, strlen(SOURCE_SCHEMA)) == 0 &&
		    is_noted(table, c)) {
			pg_name(sql, pg->schema);
			c += strlen(SOURCE_SCHEMA) - 1;
		} else if (*c == quote) {
			quote = '\0';
		} else if (quote == '\0' && (*c == '\'' || *c == '"')) {
			quote = *c;
		}
		jrn_buf_putc(sql, *c);
	}
	return jrn_buf_check(sql, err);
}

/* `finder` is SQL that says whether the target has the object $1. */
static int
add_existing(struct jrn_buf *sql, struct pg *pg, const struct jrn_table *table,
    const char *finder, const char *kind, const char *name,
    struct jrn_error *err)
{
	size_t start = sql->len;
	bool exists;
	int rc;

	if ((rc = pg_add_fragment(sql, pg, table, name, err)) < 0 ||
	    (rc = pg_query_bool(pg, finder,
		 (const char *[]){jrn_buf_text(sql) + start}, 1, &exists,
		 err)) < 0 ||
	    exists)
		return rc;
	jrn_fail(err, JRN_EUSAGE,
	    "table \"%s\" needs the %s %s, which the target lacks", table->name,
	    kind, name);
	return jrn_hint(
	    err, "Create it, or the whole table, on the target first.");
}

static const char find_type_sql[] = "SELECT to_regtype($1) IS NOT NULL";
static const char find_collation_sql[] =
    "SELECT to_regcollation($1) IS NOT NULL";

int
pg_add_type(struct jrn_buf *sql, struct pg *pg, const struct jrn_table *table,
    const char *type, struct jrn_error *err)
{
	return add_existing(sql, pg, table, find_type_sql, "type", type, err);
}

int
pg_add_collation(struct jrn_buf *sql, struct pg *pg,
    const struct jrn_table *table, const char *collation, struct jrn_error *err)
{
	return add_existing(
	    sql, pg, table, find_collation_sql, "collation", collation, err);
}

/* Only an extension that any owner of a database may install is made unasked.
 */
static int
make_extension(struct maker *m, const char *name, const char *schema,
    struct jrn_error *err)
{
	static const char sql[] =
	    "SELECT has_database_privilege(current_database(), 'CREATE') AND "
	    "EXISTS ("
	    "SELECT FROM pg_available_extension_versions WHERE name = $1 AND "
	    "trusted), "
	    "format('CREATE EXTENSION %I SCHEMA %I', $1, s), s "
	    "FROM (SELECT (parse_ident($2))[1]) schema (s)";
	PGresult *r;
	bool exists;
	int rc = pg_query_bool(m->pg,
	    "SELECT true FROM pg_extension WHERE extname = $1", &name, 1,
	    &exists, err);

	if (rc < 0 || exists ||
	    (rc = pg_query(
		 m->pg, sql, (const char *[]){name, schema}, 2, &r, err)) < 0)
		return rc;
	if (PQgetvalue(r, 0, 0)[0] != 't') {
		jrn_fail(err, JRN_EUSAGE,
		    "table \"%s\" needs the extension %s, which the target "
		    "lacks",
		    m->table->name, name);
		rc = jrn_hint(err,
		    "Have a superuser run this on the target: %s;",
		    PQgetvalue(r, 0, 1));
	} else if ((rc = pg_make_schema(m->pg, PQgetvalue(r, 0, 2), err)) ==
	    JRN_OK) {
		rc = pg_query(m->pg, PQgetvalue(r, 0, 1), NULL, 0, NULL, err);
	}
	PQclear(r);
	return rc;
}

/* Unless the target has the object, sets name_parts and makes its schema. */
static int
plan_object(struct maker *m, const char *finder, const char *name,
    struct jrn_error *err)
{
	static const char split_sql[] =
	    "SELECT p[1], p[2] FROM parse_ident($1) p WHERE cardinality(p) = 2";
	const char *params[1];
	bool exists;
	int rc;

	PQclear(m->name_parts);
	m->name_parts = NULL;
	jrn_buf_reset(&m->base_type);
	jrn_buf_reset(&m->sql);
	if ((rc = pg_add_fragment(&m->sql, m->pg, m->table, name, err)) < 0)
		return rc;
	params[0] = jrn_buf_text(&m->sql);
	if ((rc = pg_query_bool(m->pg, finder, params, 1, &exists, err)) < 0 ||
	    exists ||
	    (rc = pg_query(m->pg, split_sql, params, 1, &m->name_parts, err)) <
		0)
		return rc;
	if (PQntuples(m->name_parts) != 1)
		return jrn_fail(err, JRN_EDATA,
		    "table \"%s\": %s has no schema", m->table->name, name);
	return pg_make_schema(m->pg, PQgetvalue(m->name_parts, 0, 0), err);
}

static void
begin_statement(struct maker *m, const char *verb, const char *after_name)
{
	jrn_buf_reset(&m->sql);
	jrn_buf_puts(&m->sql, verb);
	pg_qualified(&m->sql, PQgetvalue(m->name_parts, 0, 0),
	    PQgetvalue(m->name_parts, 0, 1));
	jrn_buf_puts(&m->sql, after_name);
}

static int
make_domain(
    struct maker *m, const char *name, const char *base, struct jrn_error *err)
{
	int rc = plan_object(m, find_type_sql, name, err);

	if (rc < 0 || m->name_parts == NULL ||
	    (rc = pg_add_type(&m->base_type, m->pg, m->table, base, err)) < 0)
		return rc;
	begin_statement(m, "CREATE DOMAIN ", " AS ");
	jrn_buf_puts(&m->sql, m->base_type.data);
	return pg_query_buf(m->pg, &m->sql, err);
}

/* A generated column takes only what is immutable, so one tries the check. */
static int
add_check(
    struct maker *m, const char *name, const char *check, struct jrn_error *err)
{
	int rc;

	jrn_buf_reset(&m->sql);
	jrn_buf_puts(&m->sql, "CREATE TABLE ");
	pg_qualified(&m->sql, PQgetvalue(m->name_parts, 0, 0), "jrn_trial");
	jrn_buf_printf(&m->sql, " (value %s, ok bool GENERATED ALWAYS AS (",
	    m->base_type.data);
	if ((rc = pg_add_fragment(&m->sql, m->pg, m->table, check, err)) < 0)
		return rc;
	jrn_buf_puts(&m->sql, ") STORED)");
	if ((rc = pg_attempt(m->pg, &m->sql, false, err)) == JRN_END)
		message_warn("domain %s is made without CHECK %s: %s", name,
		    check,
		    pg_failed_with(m->pg, "42P17") ? "it is not immutable"
						   : err->message);
	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	begin_statement(m, "ALTER DOMAIN ", " ADD CHECK (");
	if ((rc = pg_add_fragment(&m->sql, m->pg, m->table, check, err)) < 0)
		return rc;
	jrn_buf_putc(&m->sql, ')');
	return pg_query_buf(m->pg, &m->sql, err);
}

static const struct {
	const char *kind;
	const char *finder;
	const char *verb;
	const char *after_name;
} plain_kinds[] = {
    {"collation ", find_collation_sql, "CREATE COLLATION ", " "},
    {"composite ", find_type_sql, "CREATE TYPE ", " AS "},
    {"enum ", find_type_sql, "CREATE TYPE ", " AS ENUM "},
    {"range ", find_type_sql, "CREATE TYPE ", " AS RANGE "},
};

static int
make_plain(struct maker *m, const struct jrn_note *note, struct jrn_error *err)
{
	for (size_t i = 0; i < sizeof(plain_kinds) / sizeof(plain_kinds[0]);
	     i++) {
		const char *name = pg_note_name(note, plain_kinds[i].kind);
		int rc;

		if (name == NULL)
			continue;
		if ((rc = plan_object(m, plain_kinds[i].finder, name, err)) <
			0 ||
		    m->name_parts == NULL)
			return rc;
		begin_statement(
		    m, plain_kinds[i].verb, plain_kinds[i].after_name);
		rc =
		    pg_add_fragment(&m->sql, m->pg, m->table, note->value, err);
		return rc < 0 ? rc : pg_query_buf(m->pg, &m->sql, err);
	}
	return JRN_OK;
}

static int
follow_note(struct maker *m, const struct jrn_note *note, struct jrn_error *err)
{
	bool in_new_domain = m->base_type.len > 0;
	const char *name;

	if ((name = pg_note_name(note, "extension ")) != NULL)
		return make_extension(m, name, note->value, err);
	if ((name = pg_note_name(note, "domain ")) != NULL)
		return make_domain(m, name, note->value, err);
	if (in_new_domain && (name = pg_note_name(note, "check ")) != NULL)
		return add_check(m, name, note->value, err);
	if (in_new_domain && pg_note_name(note, "not-null ") != NULL) {
		begin_statement(m, "ALTER DOMAIN ", " SET NOT NULL");
		return pg_query_buf(m->pg, &m->sql, err);
	}
	return make_plain(m, note, err);
}

int
pg_make_types(
    struct pg *pg, const struct jrn_table *table, struct jrn_error *err)
{
	struct maker maker = {.pg = pg, .table = table};
	int rc = JRN_OK;

	for (uint32_t i = 0;
	     rc == JRN_OK && pg_is_native(table) && i < table->note_count; i++)
		rc = follow_note(&maker, &table->notes[i], err);
	PQclear(maker.name_parts);
	jrn_buf_release(&maker.base_type);
	jrn_buf_release(&maker.sql);
	return rc;
}
