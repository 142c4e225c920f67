/* The type that a new column gets.  A definition may come from a journal, so
 * its own type is taken apart and written anew, never copied. */
#include <string.h>

#include "cli/message.h"
#include "db/mysql/target.h"

enum {
	LONGEST_CHAR = 255,
	LONGEST_VARCHAR = 16383,
	SECOND_DIGITS = 6,
	UUID_LENGTH = 36,
	SCALAR_BYTES = 36, /* no number, time or UUID takes more */
	UUID_SINCE = 100700,
	VECTOR_SINCE = 90000
};

bool
my_is_native(const struct jrn_table *table)
{
	return strcmp(table->engine, mysql_engine.name) == 0;
}

/* A dynamic column's size binds nothing. */
static uint32_t
size_of(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_DYNAMIC) != 0 ? 0 : column->size;
}

static bool
is_bit_field(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_FIXED) != 0 && size_of(column) > 0 &&
	    size_of(column) <= MY_MOST_BITS;
}

static int64_t
whole_digits(const struct jrn_column *column)
{
	const int64_t whole = (int64_t)column->size - column->scale;

	return whole > 0 ? whole : 0;
}

static int32_t
places(const struct jrn_column *column)
{
	return column->scale > 0 ? column->scale : 0;
}

static bool
is_string(const struct jrn_column *column)
{
	switch (column->type) {
	case JRN_T_BOOL:
	case JRN_T_INT:
	case JRN_T_FLOAT:
	case JRN_T_DATE:
	case JRN_T_TIME:
	case JRN_T_TIMESTAMP:
	case JRN_T_INSTANT:
	case JRN_T_UUID:
		return false;
	case JRN_T_BITS:
		return !is_bit_field(column);
	case JRN_T_DECIMAL:
		return size_of(column) > 0 &&
		    (places(column) > MY_DECIMAL_SCALE ||
			whole_digits(column) + places(column) >
			    MY_DECIMAL_DIGITS);
	default:
		return true;
	}
}

static bool
is_binary(const struct jrn_column *column)
{
	return column->type == JRN_T_BYTES || column->type == JRN_T_GEOMETRY;
}

/* The most characters or bytes of a string; 0 for no bound. */
static uint32_t
length_of(const struct jrn_column *column)
{
	if (column->type == JRN_T_ENUM)
		return LONGEST_CHAR;
	return column->type == JRN_T_DECIMAL ? 0 : size_of(column);
}

uint32_t
my_key_bytes(const struct jrn_column *column)
{
	const uint32_t length = length_of(column);

	if (!is_string(column))
		return SCALAR_BYTES;
	if (length == 0 || length > LONGEST_VARCHAR)
		return UINT32_MAX;
	return is_binary(column) ? length : length * MY_CHARACTER_BYTES;
}

/* The bytes that each of an index's longest columns can have. */
static uint32_t
share_of(const struct jrn_table *table, struct jrn_columns columns)
{
	const uint32_t even = MY_KEY_BYTES / columns.count;
	uint32_t left = MY_KEY_BYTES, takers = 0;
	uint64_t total = 0;

	for (uint32_t i = 0; i < columns.count; i++) {
		const uint32_t bytes =
		    my_key_bytes(&table->columns[columns.at[i]]);

		total += bytes;
		if (bytes <= even)
			left -= bytes;
		else
			takers++;
	}
	return total <= MY_KEY_BYTES || takers == 0 ? MY_KEY_BYTES
						    : left / takers;
}

/* The bytes that the column's unique indexes allow it; 0 if it is in none. */
static uint32_t
key_room(const struct jrn_table *table, uint32_t at)
{
	uint32_t room = 0;

	for (uint32_t i = 0; i < table->index_count; i++) {
		const struct jrn_index *index = &table->indexes[i];

		if ((index->flags & (JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY)) ==
			0 ||
		    (index->flags & JRN_INDEX_NATIVE) != 0)
			continue;
		for (uint32_t k = 0; k < index->columns.count; k++) {
			uint32_t share;

			if (index->columns.at[k] != at)
				continue;
			share = share_of(table, index->columns);
			room = room == 0 || share < room ? share : room;
		}
	}
	return room;
}

static const char *
exact_collation(const struct my *my)
{
	return my_is_mariadb(my) ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

/* CHAR has no trailing spaces to tell apart, and ignores them in what it is
 * compared with, as the source's did. */
static void
add_string(struct jrn_buf *sql, const struct my *my,
    const struct jrn_column *column, uint32_t room, unsigned concessions)
{
	const uint32_t unit = is_binary(column) ? 1 : MY_CHARACTER_BYTES;
	uint32_t length = length_of(column);

	if (room > 0 && my_key_bytes(column) > room)
		length = room / unit;
	else if (length > LONGEST_VARCHAR ||
	    (room == 0 && (concessions & MY_LONG_TEXTS) != 0))
		length = 0;
	if (length == 0 && is_binary(column))
		jrn_buf_puts(sql, "longblob");
	else if (is_binary(column))
		jrn_buf_printf(sql, "varbinary(%u)", length);
	else if (length == 0)
		jrn_buf_printf(sql, "longtext COLLATE %s", exact_collation(my));
	else if (column->type == JRN_T_TEXT && length <= LONGEST_CHAR &&
	    (column->flags & JRN_COL_FIXED) != 0)
		jrn_buf_printf(sql, "char(%u) COLLATE utf8mb4_bin", length);
	else
		jrn_buf_printf(
		    sql, "varchar(%u) COLLATE %s", length, exact_collation(my));
}

static void
add_integer(struct jrn_buf *sql, const struct jrn_column *column)
{
	static const char *const names[] = {
	    "bigint", "tinyint", "smallint", "mediumint", "int"};
	const uint32_t size = size_of(column);

	jrn_buf_puts(
	    sql, names[size < sizeof names / sizeof *names ? size : 0]);
	if ((column->flags & JRN_COL_UNSIGNED) != 0)
		jrn_buf_puts(sql, " unsigned");
}

static void
add_temporal(
    struct jrn_buf *sql, const char *name, const struct jrn_column *column)
{
	jrn_buf_printf(sql, "%s(%d)", name,
	    places(column) < SECOND_DIGITS ? places(column) : SECOND_DIGITS);
}

static void
add_scalar(struct jrn_buf *sql, const struct jrn_column *column)
{
	switch (column->type) {
	case JRN_T_BOOL:
		jrn_buf_puts(sql, "tinyint(1)");
		break;
	case JRN_T_INT:
		add_integer(sql, column);
		break;
	case JRN_T_FLOAT:
		jrn_buf_puts(sql, size_of(column) == 4 ? "float" : "double");
		break;
	case JRN_T_DECIMAL:
		if (size_of(column) == 0)
			jrn_buf_printf(sql, "decimal(%d,%d)", MY_DECIMAL_DIGITS,
			    MY_DECIMAL_SCALE);
		else
			jrn_buf_printf(sql, "decimal(%d,%d)",
			    (int)whole_digits(column) + places(column),
			    places(column));
		break;
	case JRN_T_DATE:
		jrn_buf_puts(sql, "date");
		break;
	case JRN_T_TIME:
		add_temporal(sql, "time", column);
		break;
	case JRN_T_TIMESTAMP:
		add_temporal(sql, "datetime", column);
		break;
	case JRN_T_INSTANT:
		add_temporal(sql, "timestamp", column);
		break;
	case JRN_T_BITS:
		jrn_buf_printf(sql, "bit(%u)", column->size);
		break;
	default:
		/* MariaDB's own UUID refuses some. */
		jrn_buf_printf(sql, "char(%d) COLLATE ascii_bin", UUID_LENGTH);
	}
}

/* Only MariaDB's JSON keeps the text as it was written. */
static bool
suits_json(const struct my *my, const struct jrn_column *column)
{
	return column->type == JRN_T_JSON &&
	    (my_is_mariadb(my) || (column->flags & JRN_COL_NORMALISED) != 0);
}

static void
add_foreign(struct jrn_buf *sql, const struct my *my,
    const struct jrn_table *table, uint32_t at, unsigned concessions)
{
	const struct jrn_column *column = &table->columns[at];
	const uint32_t room = key_room(table, at);

	if (room == 0 && suits_json(my, column))
		jrn_buf_puts(sql, "json");
	else if (room == 0 && column->type == JRN_T_GEOMETRY)
		jrn_buf_puts(sql, "geometry");
	else if (is_string(column))
		add_string(sql, my, column, room, concessions);
	else
		add_scalar(sql, column);
}

/* The catalog shows a character beyond U+FFFF as ?, so such labels can be
 * neither copied nor checked. */
static bool
has_sure_labels(const struct jrn_column *column)
{
	if (strncmp(column->collation, "utf", strlen("utf")) != 0)
		return true;
	for (uint32_t i = 0; i < column->label_count; i++)
		for (const char *c = column->labels[i]; *c != '\0'; c++)
			if (*c == '?' || (unsigned char)*c >= 0xf0)
				return false;
	return true;
}

static bool
target_has_type(const struct my *my, const struct jrn_column *column,
    const struct my_type *type)
{
	if (type->name == NULL)
		return false;
	if (my_type_is(column, "vector"))
		return !my_is_mariadb(my) && my->version >= VECTOR_SINCE;
	if (!has_sure_labels(column)) {
		message_warn(
		    "column \"%s\" is text on the target: the catalog does not "
		    "tell a ? in a label from a character beyond U+FFFF",
		    column->name);
		return false;
	}
	if (column->type == JRN_T_JSON)
		return suits_json(my, column);
	if (column->type == JRN_T_UUID || column->type == JRN_T_OTHER)
		return my_is_mariadb(my) && my->version >= UUID_SINCE;
	return true;
}

const char *
my_common_name(const struct my_type *type)
{
	return strcmp(type->name, "geomcollection") == 0 ? "geometrycollection"
							 : type->name;
}

static void
add_own(struct jrn_buf *sql, const struct jrn_column *column,
    const struct my_type *type)
{
	jrn_buf_puts(sql, my_common_name(type));
	for (int i = 0; i < type->argument_count; i++)
		jrn_buf_printf(
		    sql, "%c%d", i == 0 ? '(' : ',', type->arguments[i]);
	for (uint32_t i = 0; i < column->label_count; i++) {
		jrn_buf_putc(sql, i == 0 ? '(' : ',');
		my_literal(sql, column->labels[i]);
	}
	if (type->argument_count > 0 || column->label_count > 0)
		jrn_buf_putc(sql, ')');
	jrn_buf_puts(sql, type->is_unsigned ? " unsigned" : "");
	jrn_buf_puts(sql, type->zerofill ? " zerofill" : "");
}

/* Any other collation might take two of the source's keys for one. */
static int
add_collation(struct jrn_buf *sql, struct my *my, const char *collation,
    struct jrn_error *err)
{
	struct jrn_buf probe = {0};
	int rc;

	jrn_buf_puts(&probe, "DO CONVERT('' USING ");
	my_charset(&probe, collation);
	jrn_buf_puts(&probe, ") COLLATE ");
	my_name(&probe, collation);
	rc = my_exec_buf(my, &probe, err);
	jrn_buf_release(&probe);
	if (rc < 0 && rc != JRN_EDATA)
		return rc;
	if (rc == JRN_EDATA && strstr(collation, "_bin") == NULL)
		message_warn(
		    "the target has no collation %s: its columns get %s, "
		    "in which case and accents count",
		    collation, exact_collation(my));
	jrn_buf_puts(sql, " COLLATE ");
	my_name(sql, rc == JRN_OK ? collation : exact_collation(my));
	return JRN_OK;
}

int
my_add_type(struct jrn_buf *sql, struct my *my, const struct jrn_table *table,
    uint32_t at, unsigned concessions, struct jrn_error *err)
{
	const struct jrn_column *column = &table->columns[at];
	struct my_type type;

	if ((column->flags & JRN_COL_DECLARED) != 0) {
		jrn_buf_puts(sql, column->native);
		return JRN_OK;
	}
	my_type_parse(&type, column->native);
	if (!my_is_native(table) || !target_has_type(my, column, &type)) {
		add_foreign(sql, my, table, at, concessions);
		return JRN_OK;
	}
	add_own(sql, column, &type);
	if (column->collation[0] == '\0' || column->type == JRN_T_JSON)
		return JRN_OK;
	return add_collation(sql, my, column->collation, err);
}
