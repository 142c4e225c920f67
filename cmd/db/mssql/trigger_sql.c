/* The text of a table's trigger. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/mssql/trigger_text.h"
#include "db/mssql/types.h"
#include "task/hash.h"

#define PREFIX "jrn_"

enum { ID_DIGITS = 8, HASH_DIGITS = 16 };

static bool
has_hidden(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (ms_is_hidden(&table->columns[i]))
			return true;
	return false;
}

/* A hidden column is read from the table itself, by the key. */
bool
ms_can_record(const struct jrn_table *table)
{
	return table->key.count > 0 || !has_hidden(table);
}

/* The column in a slot, or -1. */
static int32_t
column_in(const struct jrn_table *table, struct ms_slot slot)
{
	struct ms_layout layout = {0};

	for (uint32_t at = 0; at < table->column_count; at++) {
		const struct ms_slot own =
		    ms_slot_next(&layout, &table->columns[at]);

		if (own.part == slot.part && own.at == slot.at)
			return (int32_t)at;
	}
	return -1;
}

/* The first part has every slot that a later one has. */
static void
add_slot_names(const struct ms_writing *w, const char *prefix)
{
	for (uint32_t at = 0; at < MS_SLOTS; at++) {
		if (column_in(w->table, (struct ms_slot){0, at}) < 0)
			continue;
		jrn_buf_printf(w->sql, ", %s", prefix);
		ms_slot_name(w->sql, at);
	}
}

static void
add_parts(const struct ms_writing *w)
{
	struct ms_layout layout = {0};

	for (uint32_t at = 0; at < w->table->column_count; at++)
		(void)ms_slot_next(&layout, &w->table->columns[at]);
	put(w, "\n  CROSS APPLY (VALUES ");
	for (uint32_t part = 0; part < layout.parts; part++) {
		jrn_buf_printf(
		    w->sql, "%s(%u", part > 0 ? ",\n    " : "", part);
		for (uint32_t at = 0; at < MS_SLOTS; at++) {
			const int32_t column =
			    column_in(w->table, (struct ms_slot){part, at});

			if (column >= 0)
				jrn_buf_printf(w->sql, ", r.v%" PRId32, column);
			else if (column_in(w->table, (struct ms_slot){0, at}) >=
			    0)
				put(w, ", NULL");
		}
		put(w, ")");
	}
	put(w, ") p (part");
	add_slot_names(w, "");
	put(w, ")");
}

/* Each row's number n and its values v0, v1 and so on. */
static void
add_numbered(const struct ms_writing *w, enum ms_trigger_rows rows)
{
	const struct jrn_table *table = w->table;

	put(w, "(SELECT ROW_NUMBER() OVER (ORDER BY ");
	ms_add_each(w, table->key, "i.@", ", ");
	put(w, table->key.count > 0 ? ") AS n" : "(SELECT NULL)) AS n");
	for (uint32_t at = 0; at < table->column_count; at++) {
		const struct jrn_column *column = &table->columns[at];

		put(w, ",\n    ");
		if (!ms_is_hidden(column))
			ms_add_value(w, "i.", column);
		else if (rows == MS_INSERTED)
			ms_add_value(w, "t.", column);
		else
			put(w,
			    ms_slot_kind(column) == MS_SLOT_TEXT
				? "CAST(NULL AS nvarchar(max)) "
				  "COLLATE " MS_EXACT_COLLATION
				: "CAST(NULL AS varbinary(max))");
		jrn_buf_printf(w->sql, " AS v%u", at);
	}
	put(w, "\n    FROM ");
	ms_add_rows(w, rows, "i");
	if (rows == MS_INSERTED && w->has_hidden) {
		put(w, "\n    LEFT JOIN ");
		ms_add_rows(w, MS_BASE, "t");
		put(w, " ON ");
		ms_add_each(w, table->key, "t.@ = i.@", " AND ");
	}
	put(w, ") r");
}

/* Leaves the list of columns open. */
static void
add_insert(const struct ms_writing *w)
{
	put(w, "INSERT INTO ");
	ms_journal_inlet(w->sql, w->ms);
	put(w, " (" MS_HEAD_COLUMNS);
}

static void
add_images(const struct ms_writing *w, enum ms_trigger_rows rows)
{
	const bool is_old = rows == MS_DELETED;

	put(w, is_old ? "IF @old > 0\n" : "IF @new > 0\n");
	add_insert(w);
	add_slot_names(w, "");
	jrn_buf_printf(w->sql,
	    ")\n  SELECT @id, @turn, CASE @paired WHEN 1 THEN %s END, p.part, "
	    "%" PRIu64
	    ",\n  CASE @paired WHEN 1 THEN %d ELSE %d END, @applied, @now",
	    is_old ? "2 * r.n - 1 ELSE r.n" : "2 * r.n ELSE @old + r.n",
	    w->table->id, DD_ON_UPDATE, is_old ? DD_ON_DELETE : DD_ON_INSERT);
	add_slot_names(w, "p.");
	put(w, "\n  FROM ");
	add_numbered(w, rows);
	add_parts(w);
	put(w, ";\n");
}

/* The writer's own ROWCOUNT would cut our inserts short. */
static void
add_body(const struct ms_writing *w, bool may_be_overtaken)
{
	const bool can_record = ms_can_record(w->table);

	put(w,
	    "DECLARE @told bigint = ROWCOUNT_BIG();\n"
	    "SET NOCOUNT ON;\n"
	    "SET ROWCOUNT 0;\n"
	    "DECLARE @old bigint, @new bigint, @now datetime2(6),\n"
	    "  @applied int, @stale int, @paired int;\n"
	    "SELECT @old = (SELECT COUNT_BIG(*) FROM deleted),\n"
	    "  @new = (SELECT COUNT_BIG(*) FROM inserted), @now = "
	    "SYSUTCDATETIME(),\n"
	    "  @applied = CASE SUBSTRING(CONTEXT_INFO(), 1, 9) "
	    "WHEN " MS_APPLYING "\n"
	    "  THEN 1 ELSE 0 END, @paired = 0, ");
	jrn_buf_printf(w->sql,
	    "@stale = %d;\n"
	    "IF @old = 0 AND @new = 0 RETURN;\n"
	    "%s",
	    !can_record, ms_journal_next_sql(w->ms));
	if (can_record)
		ms_add_doubts(w, may_be_overtaken);
	put(w, "IF @stale = 1\nBEGIN\n  ");
	add_insert(w);
	jrn_buf_printf(w->sql,
	    ")\n  VALUES (@id, @turn, 1, 0, %" PRIu64 ", %d, 0, @now);\n"
	    "  RETURN;\nEND\n",
	    w->table->id, DD_MARK_STALE);
	if (!can_record)
		return;
	ms_add_pairing(w);
	add_images(w, MS_DELETED);
	add_images(w, MS_INSERTED);
}

void
ms_trigger_sql(struct jrn_buf *sql, const struct ms *ms,
    const struct ms_recipe *recipe, char name[MS_TRIGGER_NAME])
{
	const struct jrn_table *table = recipe->table;
	struct jrn_buf body = {0};

	add_body(&(struct ms_writing){&body, ms, table, has_hidden(table)},
	    recipe->may_be_overtaken);
	(void)snprintf(name, MS_TRIGGER_NAME,
	    PREFIX "%08" PRIx32 "_%016" PRIx64, (uint32_t)table->id,
	    hash_text(HASH_START, jrn_buf_text(&body)));
	jrn_buf_puts(sql, "CREATE TRIGGER ");
	ms_table(sql, table->schema, name);
	jrn_buf_puts(sql, " ON ");
	ms_table(sql, table->schema, table->name);
	jrn_buf_printf(sql, "\nAFTER INSERT, UPDATE, DELETE AS\nBEGIN\n%sEND",
	    jrn_buf_text(&body));
	sql->failed |= body.failed;
	jrn_buf_release(&body);
}

bool
ms_is_our_trigger(const char *name)
{
	static const char digits[] = "0123456789abcdef";

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return false;
	name += strlen(PREFIX);
	if (strspn(name, digits) != ID_DIGITS || name[ID_DIGITS] != '_')
		return false;
	name += ID_DIGITS + 1;
	return strspn(name, digits) == HASH_DIGITS && name[HASH_DIGITS] == '\0';
}
