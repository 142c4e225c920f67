/* Rebuilding a target's table: create, copy, drop, rename, and put back its
 * indexes and triggers.  Foreign keys are off, so nothing cascades. */
#include <string.h>
#include <strings.h>

#include "db/sqlite/target.h"

#define SCRATCH_TABLE "jrn_rebuilt"

struct rebuilding {
	const struct alteration *what;
	struct jrn_buf create;
	struct jrn_buf attached; /* the SQL of its indexes and triggers */
};

static int
take_table(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct rebuilding *r = context;

	jrn_buf_puts(&r->create, "CREATE TABLE " SCRATCH_TABLE " ");
	return lite_redefine(&r->create, r->what, lite_text(row, 0), err);
}

/* An index goes with its column, and so do our own capture triggers, which the
 * next pull makes anew.  Someone else's trigger is theirs to mend. */
static int
take_attached(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct rebuilding *r = context;
	const char *sql = lite_text(row, 0);

	if (!lite_mentions_dropped(r->what, sql)) {
		jrn_buf_printf(&r->attached, "%s\n;", sql);
	} else if (sqlite3_column_int(row, 2)) {
		jrn_fail(err, JRN_EDATA,
		    "the target's trigger \"%s\" names a column that is to be "
		    "dropped",
		    lite_text(row, 1));
		return jrn_hint(err, "Change that trigger, or drop it.");
	}
	return JRN_OK;
}

/* The rowid's name; NULL if a column has that, or may stand for the rowid. */
static const char *
bare_rowid(const struct alteration *what)
{
	const struct jrn_table *shape = what->shape;
	const char *rowid = lite_rowid_name(shape);

	if (rowid == NULL || jrn_table_column(shape, rowid) >= 0)
		return NULL;
	for (uint32_t i = 0; i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (strcasecmp(change->column.name, rowid) == 0 ||
		    (change->retype && shape->key.count == 1 &&
			change->at == (int32_t)shape->key.at[0]))
			return NULL;
	}
	return rowid;
}

/* Appends the columns whose values are copied.  The rowid is one, since rows
 * may be found by it. */
static void
list_columns(struct jrn_buf *sql, const struct alteration *what)
{
	const struct jrn_table *shape = what->shape;
	const char *rowid = bare_rowid(what);
	const size_t start = sql->len;

	if (rowid != NULL)
		jrn_buf_puts(sql, rowid);
	for (uint32_t i = 0; i < shape->column_count; i++) {
		const struct column_change *change = lite_change_at(what, i);
		const struct jrn_column *column =
		    change != NULL ? &change->column : &shape->columns[i];
		const bool is_foreign = change != NULL && change->retype &&
		    strcmp(what->goal->engine, shape->engine) != 0;

		if ((change != NULL && change->drop) ||
		    (column->flags & JRN_COL_GENERATED && !is_foreign))
			continue;
		jrn_buf_puts(sql, sql->len > start ? ", " : "");
		lite_name(sql, column->name);
	}
}

/* Rows outlast all of their columns, with NULL in a new one. */
static void
copy_bare_rows(struct jrn_buf *sql, const struct alteration *what)
{
	for (uint32_t i = 0; i < what->change_count; i++) {
		const struct column_change *change = &what->changes[i];

		if (change->at < 0 &&
		    !(change->column.flags & JRN_COL_GENERATED)) {
			lite_name(sql, change->column.name);
			break;
		}
	}
	jrn_buf_puts(sql, ") SELECT NULL");
}

static void
copy_rows(struct jrn_buf *sql, const struct alteration *what)
{
	size_t start;

	jrn_buf_puts(sql, "INSERT OR ABORT INTO " SCRATCH_TABLE " (");
	start = sql->len;
	list_columns(sql, what);
	if (sql->len == start) {
		copy_bare_rows(sql, what);
	} else {
		jrn_buf_puts(sql, ") SELECT ");
		list_columns(sql, what);
	}
	jrn_buf_puts(sql, " FROM ");
	lite_name(sql, what->shape->name);
}

/* The copied rows would raise AUTOINCREMENT only as far as those that are left.
 */
static void
keep_sequence(struct jrn_buf *sql, const struct jrn_table *shape)
{
	if (!lite_has_note(shape, NOTE_AUTOINCREMENT))
		return;
	jrn_buf_puts(sql,
	    "INSERT INTO sqlite_sequence SELECT '" SCRATCH_TABLE "', seq "
	    "FROM sqlite_sequence WHERE name = ");
	lite_literal(sql, shape->name);
	jrn_buf_puts(sql, "; ");
}

/* The legacy way of renaming leaves alone the views that name the table, which
 * the new way would find broken. */
static int
replace_table(
    struct lite *lite, const struct rebuilding *r, struct jrn_error *err)
{
	const char *name = r->what->shape->name;
	struct jrn_buf sql = {0};
	struct jrn_error ignored;
	int rc;

	keep_sequence(&sql, r->what->shape);
	if (!r->what->is_empty)
		copy_rows(&sql, r->what);
	jrn_buf_puts(&sql, "; DROP TABLE ");
	lite_name(&sql, name);
	jrn_buf_puts(&sql,
	    "; PRAGMA legacy_alter_table = ON; "
	    "ALTER TABLE " SCRATCH_TABLE " RENAME TO ");
	lite_name(&sql, name);
	jrn_buf_printf(&sql, "; %s", jrn_buf_text(&r->attached));
	sql.failed |= r->attached.failed;
	rc = lite_exec_buf(lite, &sql, err);
	(void)lite_exec(lite, "PRAGMA legacy_alter_table = OFF", &ignored);
	jrn_buf_release(&sql);
	return rc;
}

int
lite_rebuild(struct lite *lite, const struct alteration *alteration,
    struct jrn_error *err)
{
	struct rebuilding r = {.what = alteration};
	const char *name = alteration->shape->name;
	int rc;

	if ((rc = lite_each(lite,
		 "SELECT sql FROM main.sqlite_schema "
		 "WHERE type = 'table' AND name = ?1",
		 name, take_table, &r, err)) == JRN_OK &&
	    (rc = lite_each(lite,
		 "SELECT sql, name, type = 'trigger' AND name NOT GLOB "
		 "'jrn_[0-9]*' FROM main.sqlite_schema WHERE type IN ('index', "
		 "'trigger') AND tbl_name = ?1 COLLATE NOCASE AND sql NOT NULL "
		 "ORDER BY rowid",
		 name, take_attached, &r, err)) == JRN_OK &&
	    (rc = lite_run_ddl(lite, &r.create, err)) == JRN_OK &&
	    (rc = replace_table(lite, &r, err)) == JRN_OK)
		rc = lite_mirror_triggers(lite, err);
	jrn_buf_release(&r.create);
	jrn_buf_release(&r.attached);
	return rc;
}
