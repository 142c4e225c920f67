/* Types, counters, defaults, foreign keys and statistics, and the objects that
 * no target gets. */
#include <inttypes.h>
#include <string.h>

#include "db/mysql/catalog.h"
#include "db/mysql/target.h"
#include "db/schema.h"

/* Each gives the kind, the table and the name.  MariaDB's JSON is a check. */
static const char *const objects_sql[] = {
    "SELECT lower(table_type), '', table_name FROM information_schema.tables "
    "WHERE table_schema = database() AND table_type IN ('VIEW', 'SEQUENCE') "
    "ORDER BY 1, 3",
    "SELECT lower(routine_type), '', routine_name "
    "FROM information_schema.routines WHERE routine_schema = database() "
    "ORDER BY 1, 3",
    "SELECT 'event', '', event_name FROM information_schema.events "
    "WHERE event_schema = database() ORDER BY 3",
    "SELECT 'trigger', event_object_table, trigger_name "
    "FROM information_schema.triggers WHERE trigger_schema = database() "
    "AND CAST(left(trigger_name, 4) AS binary) <> 'jrn_' ORDER BY 2, 3",
    "SELECT 'check', table_name, constraint_name "
    "FROM information_schema.table_constraints "
    "WHERE table_schema = database() AND constraint_type = 'CHECK' "
    "AND constraint_name NOT IN (SELECT constraint_name "
    "FROM information_schema.check_constraints "
    "WHERE constraint_schema = database() "
    "AND check_clause = concat('json_valid(`', constraint_name, '`)')) "
    "ORDER BY 2, 3",
    "SELECT 'automatic update', table_name, column_name "
    "FROM information_schema.columns WHERE table_schema = database() "
    "AND lower(extra) LIKE '%on update%' ORDER BY 2, 3",
    NULL};

/* An integer's width is only for show. */
static bool
is_same_type(const char *wanted, const struct jrn_column *present)
{
	const char *collation = strstr(wanted, " COLLATE ");
	struct my_type a, b;

	my_type_parse(&a, wanted);
	my_type_parse(&b, present->native);
	if (a.name == NULL || b.name == NULL)
		return a.name == b.name;
	if (a.type == JRN_T_ENUM || a.type == JRN_T_SET)
		return strncmp(wanted, present->native,
			   collation != NULL ? (size_t)(collation - wanted)
					     : SIZE_MAX) == 0;
	return strcmp(my_common_name(&a), my_common_name(&b)) == 0 &&
	    a.is_unsigned == b.is_unsigned &&
	    (a.type == JRN_T_INT ||
		memcmp(a.arguments, b.arguments, sizeof a.arguments) == 0);
}

/* The server has other names for what a model declares, and create() may have
 * had to make text long. */
static int
type_of(struct db *db, const struct jrn_table *table, uint32_t at,
    const struct jrn_column *present, struct jrn_buf *type, bool *is_same,
    struct jrn_error *err)
{
	struct jrn_buf longer = {0};
	struct my *my = my_of(db);
	int rc;

	if ((rc = my_add_type(type, my, table, at, 0, err)) == JRN_OK)
		rc = my_add_type(&longer, my, table, at, MY_LONG_TEXTS, err);
	*is_same = present != NULL &&
	    ((table->columns[at].flags & JRN_COL_DECLARED) != 0 ||
		is_same_type(jrn_buf_text(type), present) ||
		is_same_type(jrn_buf_text(&longer), present));
	jrn_buf_release(&longer);
	return rc;
}

static void
redefinition(struct jrn_buf *sql, const struct jrn_column *column,
    const char *type, bool not_null)
{
	jrn_buf_puts(sql, "MODIFY COLUMN ");
	my_name(sql, column->name);
	jrn_buf_printf(sql, " %s %sNULL", type, not_null ? "NOT " : "");
	my_keep_options(sql, column, true);
}

struct listing {
	object_fn *take;
	void *context;
};

static int
lend_object(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	const struct listing *listing = context;
	const struct schema_object object = {
	    row[0].bytes, row[1].bytes, row[2].bytes};

	return listing->take(listing->context, &object, err);
}

static int
objects(struct db *db, object_fn *take, void *context, struct jrn_error *err)
{
	struct listing listing = {take, context};

	for (const char *const *sql = objects_sql; *sql != NULL; sql++)
		if (my_stream(my_of(db), *sql, NULL, 0, lend_object, &listing,
			err) < 0)
			return err->code;
	return JRN_OK;
}

/* MySQL would answer from a cache that is up to a day old. */
static int
read_counter(
    struct my *my, const char *table, uint64_t *next, struct jrn_error *err)
{
	*next = 0;
	if (!my_is_mariadb(my) &&
	    my_exec(my, "SET information_schema_stats_expiry = 0", err) < 0)
		return err->code;
	return my_query_number(my,
	    "SELECT auto_increment FROM information_schema.tables" MY_OF_TABLE,
	    &table, 1, next, err);
}

static int
sequence_of(struct db *db, const struct jrn_table *shape, uint32_t at,
    struct sequence *sequence, struct jrn_arena *arena, struct jrn_error *err)
{
	uint64_t next;
	const int rc = read_counter(my_of(db), shape->name, &next, err);

	(void)at;
	(void)arena;
	if (rc < 0)
		return rc;
	if (next > INT64_MAX)
		return jrn_fail(err, JRN_EDATA, "it is beyond 63 bits");
	sequence->has_next = rc == JRN_OK;
	sequence->next = (int64_t)next;
	return JRN_OK;
}

static void
begin_alter(struct jrn_buf *sql, const struct jrn_table *shape)
{
	jrn_buf_reset(sql);
	jrn_buf_puts(sql, "ALTER TABLE ");
	my_name(sql, shape->name);
	jrn_buf_putc(sql, ' ');
}

static int
run_and_release(struct db *db, struct jrn_buf *sql, struct jrn_error *err)
{
	const int rc = my_exec_buf(my_of(db), sql, err);

	jrn_buf_release(sql);
	return rc;
}

static int
set_sequence(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct sequence *sequence, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	uint64_t next;

	if ((shape->columns[at].flags & JRN_COL_SERIAL) == 0)
		return jrn_fail(err, JRN_EDATA,
		    "the column has no AUTO_INCREMENT, which a load gives only "
		    "to the first of the primary key");
	if (read_counter(my_of(db), shape->name, &next, err) < 0)
		return err->code;
	if (!sequence->has_next || sequence->next <= 0 ||
	    (uint64_t)sequence->next <= next)
		return JRN_OK;
	begin_alter(&sql, shape);
	jrn_buf_printf(&sql, "AUTO_INCREMENT = %" PRId64, sequence->next);
	return run_and_release(db, &sql, err);
}

static void
add_default(struct jrn_buf *sql, const struct jrn_column *column,
    const struct column_default *value)
{
	if (value->kind == DEFAULT_NATIVE)
		jrn_buf_puts(sql, value->column->expression);
	else if (value->kind == DEFAULT_CONSTANT)
		my_value(sql, column, &value->value);
	else if (value->kind == DEFAULT_NOW)
		jrn_buf_printf(sql, "now(%d)", column->scale);
	else
		jrn_buf_puts(
		    sql, value->kind == DEFAULT_TODAY ? "curdate()" : "uuid()");
}

/* MySQL takes an expression only in brackets, and a default of a long type only
 * as an expression in the column's whole definition. */
enum form { BARE, IN_BRACKETS, IN_DEFINITION, FORMS };

static int
try_default(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct column_default *value, enum form form, struct jrn_error *err)
{
	const struct jrn_column *column = &shape->columns[at];
	struct jrn_buf sql = {0}, type = {0};
	const int rc = my_add_type(&type, my_of(db), shape, at, 0, err);

	begin_alter(&sql, shape);
	if (form == IN_DEFINITION) {
		redefinition(&sql, column, jrn_buf_text(&type),
		    (column->flags & JRN_COL_NOT_NULL) != 0);
	} else {
		jrn_buf_puts(&sql, "ALTER COLUMN ");
		my_name(&sql, column->name);
		jrn_buf_puts(&sql, " SET");
	}
	jrn_buf_puts(&sql, form == BARE ? " DEFAULT " : " DEFAULT (");
	add_default(&sql, column, value);
	jrn_buf_puts(&sql, form == BARE ? "" : ")");
	sql.failed |= type.failed;
	jrn_buf_release(&type);
	if (rc == JRN_OK)
		return run_and_release(db, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

/* A sequence in a default is the source's, even if this server has it. */
static int
set_default(struct db *db, const struct jrn_table *shape, uint32_t at,
    const struct column_default *value, struct jrn_error *err)
{
	const char *native = value->column->expression;
	int rc = JRN_EDATA;

	if (value->kind == DEFAULT_NATIVE &&
	    (!my_is_fragment(native) || strstr(native, "nextval(") != NULL))
		return jrn_fail(err, JRN_EDATA, "its SQL cannot be carried");
	for (enum form form = BARE; rc == JRN_EDATA && form < FORMS; form++)
		rc = try_default(db, shape, at, value, form, err);
	return rc;
}

/* With foreign_key_checks off it reads no row.  The name must be free in the
 * whole database, or else the server chooses one. */
static int
add_foreign_key(struct db *db, const struct jrn_table *shape,
    const struct jrn_foreign_key *key, struct jrn_error *err)
{
	int rc = JRN_EDATA;

	if (key->on_delete == JRN_SET_DEFAULT ||
	    key->on_update == JRN_SET_DEFAULT)
		return jrn_fail(err, JRN_EDATA, "InnoDB has no SET DEFAULT");
	for (int named = 1; rc == JRN_EDATA && named >= 0; named--) {
		struct jrn_buf sql = {0};

		begin_alter(&sql, shape);
		jrn_buf_puts(&sql, "ADD CONSTRAINT ");
		if (named)
			my_name(&sql, key->name);
		jrn_buf_putc(&sql, ' ');
		sql_foreign_key(&sql, &mysql_dialect, shape, key);
		rc = run_and_release(db, &sql, err);
	}
	return rc;
}

/* InnoDB keeps statistics by itself, and does not tell how old they are. */
static int
analyse(struct db *db, const struct jrn_table *shape, bool is_altered,
    struct jrn_error *err)
{
	struct jrn_buf sql = {0};

	if (!is_altered)
		return JRN_END;
	jrn_buf_puts(&sql, "ANALYZE TABLE ");
	my_name(&sql, shape->name);
	return run_and_release(db, &sql, err);
}

const struct schema_ops mysql_schema_ops = {
    .type_of = type_of,
    .redefinition = redefinition,
    .objects = objects,
    .sequence_of = sequence_of,
    .set_sequence = set_sequence,
    .set_default = set_default,
    .add_foreign_key = add_foreign_key,
    .analyse = analyse,
};
