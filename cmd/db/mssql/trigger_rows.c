/* The rows that a trigger reads, and their values.
 *
 * A trigger is compiled whole, so one that named a dropped column would fail
 * every write.  Here a name that the table has lost falls through to a stand-in
 * of an outer query; the trigger notices that, and marks the table stale. */
#include <inttypes.h>
#include <strings.h>

#include "db/mssql/read.h"
#include "db/mssql/trigger_text.h"
#include "db/mssql/types.h"
#include "task/hash.h"

/* In Babelfish's triggers, such a bare name may be a variable's too. */
static bool
is_ambiguous(const struct ms_writing *w, const char *name)
{
	return ms_is_babelfish(w->ms) &&
	    (name[0] == '@' || strncasecmp(name, "tg_", 3) == 0 ||
		strcasecmp(name, "found") == 0 ||
		strcasecmp(name, "new") == 0 || strcasecmp(name, "old") == 0);
}

void
ms_add_each(const struct ms_writing *w, struct jrn_columns columns,
    const char *form, const char *between)
{
	for (uint32_t i = 0; i < columns.count; i++) {
		const char *name = w->table->columns[columns.at[i]].name;

		put(w, i > 0 ? between : "");
		for (const char *c = form; *c != '\0'; c++)
			if (*c == '@')
				ms_name(w->sql, name);
			else if (*c == '?')
				put(w, is_ambiguous(w, name) ? "x." : "");
			else
				jrn_buf_putc(w->sql, *c);
	}
}

bool
ms_rows_show(const struct ms_writing *w, enum ms_trigger_rows rows, uint32_t at)
{
	return rows >= MS_BASE || !ms_is_hidden(&w->table->columns[at]);
}

/* The same for all the columns that those rows show. */
static void
add_all(const struct ms_writing *w, enum ms_trigger_rows rows, const char *form,
    const char *between)
{
	const char *next = "";

	for (uint32_t at = 0; at < w->table->column_count; at++) {
		if (!ms_rows_show(w, rows, at))
			continue;
		put(w, next);
		ms_add_each(w, (struct jrn_columns){&at, 1}, form, "");
		next = between;
	}
}

static void
add_rows_name(const struct ms_writing *w, enum ms_trigger_rows rows)
{
	if (rows >= MS_BASE)
		ms_table(w->sql, w->table->schema, w->table->name);
	else
		put(w, rows == MS_DELETED ? "deleted" : "inserted");
}

static const char *
stand_in_type(const struct jrn_column *column)
{
	struct ms_type type;

	ms_type_parse(&type, column->native);
	if (type.name == NULL)
		return "int";
	return column->type == JRN_T_BYTES ? "varbinary(max)" : column->native;
}

void
ms_add_rows(
    const struct ms_writing *w, enum ms_trigger_rows rows, const char *alias)
{
	const char *next = "(SELECT x.* FROM (SELECT ";

	for (uint32_t at = 0; at < w->table->column_count; at++) {
		const struct jrn_column *column = &w->table->columns[at];

		if (!ms_rows_show(w, rows, at))
			continue;
		jrn_buf_printf(w->sql, "%sCAST(NULL AS %s) AS ", next,
		    stand_in_type(column));
		ms_name(w->sql, column->name);
		next = ", ";
	}
	put(w, ") s\n      CROSS APPLY (SELECT ");
	add_all(w, rows, "?@", ", ");
	put(w, " FROM ");
	add_rows_name(w, rows);
	jrn_buf_printf(w->sql, " x%s) x) %s",
	    rows == MS_UNLOCKED ? " WITH (NOLOCK)" : "", alias);
}

/* The one row's column has a name that none of the table's can. */
void
ms_add_lacks_column(const struct ms_writing *w, enum ms_trigger_rows rows)
{
	uint64_t hash = HASH_START;

	for (uint32_t at = 0; at < w->table->column_count; at++)
		hash = hash_text(hash, w->table->columns[at].name);
	put(w, "EXISTS (SELECT 1 FROM (SELECT ");
	add_all(w, rows, "1 AS @", ", ");
	jrn_buf_printf(w->sql,
	    ") s\n    WHERE EXISTS (SELECT 1 FROM (SELECT 1 AS jrn_%" PRIx64
	    ") o LEFT JOIN ",
	    hash);
	add_rows_name(w, rows);
	put(w, " x ON 1 = 0\n      WHERE ");
	add_all(w, rows, "?@ IS NOT NULL", " OR ");
	put(w, "))");
}

void
ms_add_is_in_place(const struct ms_writing *w)
{
	struct jrn_buf name = {0};

	add_rows_name(&(struct ms_writing){&name, .table = w->table}, MS_BASE);
	put(w, "OBJECT_ID(");
	ms_literal(w->sql, jrn_buf_text(&name));
	jrn_buf_printf(w->sql, ") = %" PRId32, ms_object_id(w->table->id));
	if (ms_is_babelfish(w->ms))
		jrn_buf_printf(w->sql,
		    " AND CAST(pg_catalog.has_table_privilege(CAST(%" PRIu64
		    " AS oid), 'SELECT') AS int) = 1",
		    w->table->id);
	w->sql->failed |= name.failed;
	jrn_buf_release(&name);
}

void
ms_add_value(const struct ms_writing *w, const char *prefix,
    const struct jrn_column *column)
{
	static const char *const ends[MS_SLOT_KINDS] = {
	    [MS_SLOT_TEXT] = " AS nvarchar(max)) COLLATE " MS_EXACT_COLLATION,
	    [MS_SLOT_FLOAT] = " AS float)",
	    [MS_SLOT_BYTES] = " AS varbinary(max))"};
	const enum ms_slot_kind kind = ms_slot_kind(column);

	put(w,
	    kind == MS_SLOT_FLOAT && !ms_is_babelfish(w->ms) ? "TRY_CAST("
							     : "CAST(");
	ms_select(w->sql, prefix, column);
	put(w, ends[kind]);
}
