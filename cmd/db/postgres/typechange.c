/* Following ALTER DOMAIN, and ALTER TYPE on a composite.  Only what the source
 * changed between two definitions is touched, so a type that a person made
 * keeps what they gave it.  Several tables may share a type, so each step first
 * looks at what the target has. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/notes.h"
#include "db/postgres/target.h"

enum { ASIDE_SIZE = 40 };

struct follower {
	struct pg *pg;
	const struct type_change *what;
	struct jrn_buf type; /* as the target names it */
	struct jrn_buf sql;
	struct jrn_arena arena;
};

static const char not_null_sql[] =
    "SELECT format('ALTER DOMAIN %s DROP NOT NULL', oid::regtype) FROM pg_type "
    "WHERE oid = to_regtype($1) AND typnotnull";

/* The server and pg_add_fragment() quote names differently. */
static const char check_sql[] =
    "SELECT format('ALTER DOMAIN %s DROP CONSTRAINT %I', contypid::regtype, "
    "conname) FROM pg_constraint WHERE contypid = to_regtype($1) "
    "AND replace(pg_get_expr(conbin, 0), '\"', '') = replace($2, '\"', '')";

static const char fields_sql[] =
    "SELECT concat('(', string_agg(quote_ident(attname) || ' ' || "
    "format_type(atttypid, atttypmod), ', ' ORDER BY attnum), ')') "
    "FROM pg_type t JOIN pg_attribute ON attrelid = typrelid "
    "WHERE t.oid = to_regtype($1) AND attnum > 0 AND NOT attisdropped "
    "GROUP BY t.oid";

static bool
has_note(const struct jrn_table *table, const struct jrn_note *note)
{
	for (uint32_t i = 0; i < table->note_count; i++)
		if (strcmp(table->notes[i].key, note->key) == 0 &&
		    strcmp(table->notes[i].value, note->value) == 0)
			return true;
	return false;
}

static int
add_fragment(struct follower *f, struct jrn_buf *out, const char *text,
    struct jrn_error *err)
{
	jrn_buf_reset(out);
	return pg_add_fragment(out, f->pg, f->what->was, text, err);
}

/* `check` is NULL for the domain's NOT NULL. */
static int
lift(struct follower *f, const char *domain, const char *check,
    struct jrn_error *err)
{
	struct jrn_buf moved = {0};
	int rc;

	if (!f->what->loosens ||
	    pg_note_on(f->what->now, "domain ", domain) == NULL)
		return JRN_OK;
	jrn_buf_reset(&f->sql);
	if ((rc = add_fragment(f, &f->type, domain, err)) == JRN_OK &&
	    (check == NULL ||
		(rc = add_fragment(f, &moved, check, err)) == JRN_OK))
		rc = pg_query_text(f->pg,
		    check != NULL ? check_sql : not_null_sql,
		    (const char *[]){
			jrn_buf_text(&f->type), jrn_buf_text(&moved)},
		    check != NULL ? 2 : 1, &f->sql, err);
	jrn_buf_release(&moved);
	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	return pg_query_buf(f->pg, &f->sql, err);
}

/* JRN_END if the definition does not tell them. */
static int
read_noted_fields(struct follower *f, const struct jrn_table *table,
    const char *type, struct pg_fields *fields, struct jrn_error *err)
{
	const char *list = pg_note_on(table, "composite ", type);
	const char *ids = pg_note_on(table, "field-ids ", type);

	if (list == NULL || ids == NULL)
		return JRN_END;
	jrn_buf_reset(&f->sql);
	if (pg_add_fragment(&f->sql, f->pg, table, list, err) < 0 ||
	    pg_read_fields(jrn_buf_text(&f->sql), &f->arena, fields, err) < 0)
		return err->code;
	for (size_t i = 0; i < fields->count; i++) {
		char *end;

		fields->at[i].id = strtoul(ids, &end, 10);
		ids = end;
	}
	return JRN_OK;
}

/* JRN_END if the target lacks the type. */
static int
read_target_fields(struct follower *f, const char *type,
    struct pg_fields *fields, struct jrn_error *err)
{
	int rc;

	jrn_buf_reset(&f->sql);
	if ((rc = add_fragment(f, &f->type, type, err)) != JRN_OK ||
	    (rc = pg_query_text(f->pg, fields_sql,
		 (const char *[]){jrn_buf_text(&f->type)}, 1, &f->sql, err)) !=
		JRN_OK)
		return rc;
	return pg_read_fields(jrn_buf_text(&f->sql), &f->arena, fields, err);
}

static const struct pg_field *
field_with_id(const struct pg_fields *fields, unsigned long id)
{
	for (size_t i = 0; i < fields->count; i++)
		if (fields->at[i].id == id)
			return &fields->at[i];
	return NULL;
}

static bool
is_same_sql(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "\"");
		b += strspn(b, "\"");
		if (*a != *b || *a == '\0')
			return *a == *b;
	}
}

/* Whether `has` is as `wants`.  A field that was there before keeps its type,
 * whatever the source calls that now. */
static bool
is_level(const struct pg_fields *has, const struct pg_fields *had,
    const struct pg_fields *wants)
{
	for (size_t i = 0; i < has->count && i < wants->count; i++)
		if (strcmp(has->at[i].name, wants->at[i].name) != 0 ||
		    (field_with_id(had, wants->at[i].id) == NULL &&
			!is_same_sql(has->at[i].type, wants->at[i].type)))
			return false;
	return has->count == wants->count;
}

static void
begin_statement(struct follower *f, const char *verb, const char *field)
{
	jrn_buf_reset(&f->sql);
	jrn_buf_printf(&f->sql, "ALTER TYPE %s %s ATTRIBUTE ",
	    jrn_buf_text(&f->type), verb);
	pg_name(&f->sql, field);
}

static int
rename_field(
    struct follower *f, const char *from, const char *to, struct jrn_error *err)
{
	begin_statement(f, "RENAME", from);
	jrn_buf_puts(&f->sql, " TO ");
	pg_name(&f->sql, to);
	return pg_query_buf(f->pg, &f->sql, err);
}

/* A field waits under a name of ours, so that any two can swap. */
static const char *
name_aside(char name[static ASIDE_SIZE], const struct pg_field *field)
{
	(void)snprintf(name, ASIDE_SIZE, "jrn_renamed_%lu", field->id);
	return name;
}

static int
set_aside(struct follower *f, const struct pg_field *old,
    const struct pg_field *new, struct jrn_error *err)
{
	char aside[ASIDE_SIZE];

	if (new != NULL)
		return rename_field(f, old->name, name_aside(aside, old), err);
	begin_statement(f, "DROP", old->name);
	return pg_query_buf(f->pg, &f->sql, err);
}

static int
put_in_place(struct follower *f, const struct pg_field *old,
    const struct pg_field *new, struct jrn_error *err)
{
	char aside[ASIDE_SIZE];

	if (old != NULL)
		return rename_field(f, name_aside(aside, old), new->name, err);
	begin_statement(f, "ADD", new->name);
	jrn_buf_putc(&f->sql, ' ');
	if (pg_add_type(&f->sql, f->pg, f->what->now, new->type, err) < 0)
		return err->code;
	return pg_query_buf(f->pg, &f->sql, err);
}

/* When fields come or go, the source refreshes each table that has the type. */
static int
change_fields(struct follower *f, const struct pg_fields *had,
    const struct pg_fields *wants, struct jrn_error *err)
{
	int rc = pg_make_types(f->pg, f->what->now, err);

	for (size_t i = 0; rc == JRN_OK && i < had->count; i++)
		rc = set_aside(
		    f, &had->at[i], field_with_id(wants, had->at[i].id), err);
	for (size_t i = 0; rc == JRN_OK && i < wants->count; i++)
		rc = put_in_place(
		    f, field_with_id(had, wants->at[i].id), &wants->at[i], err);
	return rc;
}

static bool
loses_field(const struct pg_fields *had, const struct pg_fields *wants)
{
	for (size_t i = 0; i < had->count; i++)
		if (field_with_id(wants, had->at[i].id) == NULL)
			return true;
	return false;
}

static int
follow_composite(struct follower *f, const char *type, struct jrn_error *err)
{
	struct pg_fields had = {0}, has = {0}, wants = {0};
	bool drops;
	int rc;

	if ((rc = read_noted_fields(f, f->what->was, type, &had, err)) !=
		JRN_OK ||
	    (rc = read_noted_fields(f, f->what->now, type, &wants, err)) !=
		JRN_OK ||
	    is_level(&had, &had, &wants) ||
	    (rc = read_target_fields(f, type, &has, err)) != JRN_OK ||
	    is_level(&has, &had, &wants))
		return rc < 0 ? rc : JRN_OK;
	drops = loses_field(&had, &wants);
	if (is_level(&has, &had, &had) &&
	    (drops ? f->what->drops : f->what->alters))
		return change_fields(f, &had, &wants, err);
	jrn_fail(err, JRN_EDATA,
	    "table \"%s\": the type %s now has the fields %s",
	    f->what->now->name, jrn_buf_text(&f->type),
	    pg_note_on(f->what->now, "composite ", type));
	if (!is_level(&has, &had, &had))
		return jrn_hint(err,
		    "The target's type has others than the source's had. Give "
		    "it the new ones with ALTER TYPE.");
	return jrn_hint(err,
	    "Give the target's type those, or apply this with -o ddl=%s.",
	    drops ? "alter-drop" : "alter");
}

static int
follow_lost_note(
    struct follower *f, const struct jrn_note *old, struct jrn_error *err)
{
	const char *name;

	if ((name = pg_note_name(old, "not-null ")) != NULL)
		return lift(f, name, NULL, err);
	if ((name = pg_note_name(old, "check ")) != NULL)
		return lift(f, name, old->value, err);
	if ((name = pg_note_name(old, "composite ")) != NULL ||
	    (name = pg_note_name(old, "field-ids ")) != NULL)
		return follow_composite(f, name, err);
	return JRN_OK;
}

int
pg_change_types(
    struct db *db, const struct type_change *change, struct jrn_error *err)
{
	struct follower f = {.pg = pg_of(db), .what = change};
	bool began;
	int rc;

	if (!pg_is_native(change->was) || change->was->note_count == 0)
		return JRN_OK;
	rc = pg_enter(f.pg, &began, err);
	for (uint32_t i = 0; rc == JRN_OK && i < change->was->note_count; i++) {
		const struct jrn_note *old = &change->was->notes[i];

		if (!has_note(change->now, old))
			rc = follow_lost_note(&f, old, err);
	}
	jrn_buf_release(&f.type);
	jrn_buf_release(&f.sql);
	jrn_arena_release(&f.arena);
	return pg_leave(f.pg, began, rc, err);
}
