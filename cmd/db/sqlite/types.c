/* Declared types and logical types.
 *
 * SQLite enforces no length or precision, so a type read from it has no bound,
 * unless its name is one of those that we declare for another engine's column.
 * Each of those has an affinity that alters no value of its logical type.  That
 * rules out DECIMAL, JSON and UUID (text that looks like a number becomes one),
 * INTERVAL (it holds "INT") and DOUBLE (it drops the sign of -0). */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "db/sql.h"
#include "db/sqlite/sqlite.h"

enum { MICROSECOND_DIGITS = 6 };

enum bounds { NO_BOUNDS, BOUND_SIZE, BOUND_SIZE_SCALE };

/* The first row that suits a logical type is what we declare for it. */
static const struct declared {
	const char *name;
	enum jrn_type type;
	uint32_t size;  /* 0 suits any */
	uint32_t flags; /* 0 suits any */
	enum bounds bounds;
} declared_types[] = {
    {"", JRN_T_ANY, 0, 0, NO_BOUNDS},
    {"BOOLEAN", JRN_T_BOOL, 0, 0, NO_BOUNDS},
    {"BOOL", JRN_T_BOOL, 0, 0, NO_BOUNDS},
    {"FLOAT4_BLOB", JRN_T_FLOAT, 4, 0, NO_BOUNDS},
    {"DOUBLE_BLOB", JRN_T_FLOAT, 8, 0, NO_BOUNDS},
    {"DECIMAL_TEXT", JRN_T_DECIMAL, 0, 0, BOUND_SIZE_SCALE},
    {"DECIMAL", JRN_T_DECIMAL, 0, 0, NO_BOUNDS},
    {"NUMERIC", JRN_T_DECIMAL, 0, 0, NO_BOUNDS},
    {"BLOB", JRN_T_BYTES, 0, 0, NO_BOUNDS},
    {"DATE", JRN_T_DATE, 0, 0, NO_BOUNDS},
    {"TIME", JRN_T_TIME, 0, 0, NO_BOUNDS},
    {"TIMESTAMP", JRN_T_TIMESTAMP, 0, 0, NO_BOUNDS},
    {"DATETIME", JRN_T_TIMESTAMP, 0, 0, NO_BOUNDS},
    {"TIMESTAMPTZ", JRN_T_INSTANT, 0, 0, NO_BOUNDS},
    {"TIMESTAMP WITH TIME ZONE", JRN_T_INSTANT, 0, 0, NO_BOUNDS},
    {"DURATION_TEXT", JRN_T_INTERVAL, 0, 0, NO_BOUNDS},
    {"UUID_TEXT", JRN_T_UUID, 0, 0, NO_BOUNDS},
    {"UUID", JRN_T_UUID, 0, 0, NO_BOUNDS},
    {"JSONB_TEXT", JRN_T_JSON, 0, JRN_COL_NORMALISED, NO_BOUNDS},
    {"JSON_TEXT", JRN_T_JSON, 0, 0, NO_BOUNDS},
    {"JSON", JRN_T_JSON, 0, 0, NO_BOUNDS},
    {"XML_TEXT", JRN_T_XML, 0, 0, NO_BOUNDS},
    {"BITS_TEXT", JRN_T_BITS, 0, 0, BOUND_SIZE},
    {"GEOMETRY_BLOB", JRN_T_GEOMETRY, 0, 0, NO_BOUNDS},
    {"UNSIGNED_BLOB", JRN_T_INT, 8, JRN_COL_UNSIGNED, NO_BOUNDS},
};

enum { DECLARED_COUNT = sizeof declared_types / sizeof *declared_types };

enum affinity
lite_affinity(const char *declared, bool strict)
{
	if (sql_contains(declared, "INT"))
		return AFFINITY_NUMERIC;
	if (sql_contains(declared, "CHAR") || sql_contains(declared, "CLOB") ||
	    sql_contains(declared, "TEXT"))
		return AFFINITY_TEXT;
	if (*declared == '\0' || sql_contains(declared, "BLOB") ||
	    (strict && strcasecmp(declared, "ANY") == 0))
		return AFFINITY_NONE;
	if (sql_contains(declared, "REAL") || sql_contains(declared, "FLOA") ||
	    sql_contains(declared, "DOUB"))
		return AFFINITY_REAL;
	return AFFINITY_NUMERIC;
}

static const struct declared *
find_by_name(const char *native)
{
	size_t len = strcspn(native, "(");

	while (len > 0 && isspace((unsigned char)native[len - 1]))
		len--;
	for (size_t i = 0; i < DECLARED_COUNT; i++)
		if (strlen(declared_types[i].name) == len &&
		    strncasecmp(declared_types[i].name, native, len) == 0)
			return &declared_types[i];
	return NULL;
}

static void
read_bounds(struct jrn_column *column)
{
	const char *bracket = strchr(column->native, '(');
	char *end;
	long size;
	long scale = 0;

	if (bracket == NULL)
		return;
	size = strtol(bracket + 1, &end, 10);
	if (*end == ',')
		scale = strtol(end + 1, &end, 10);
	if (*end != ')' || size <= 0 || size > INT32_MAX || scale < INT16_MIN ||
	    scale > INT16_MAX)
		return;
	column->size = (uint32_t)size;
	column->scale = (int32_t)scale;
}

static void
read_by_affinity(struct jrn_column *column)
{
	static const enum jrn_type types[] = {[AFFINITY_NONE] = JRN_T_BYTES,
	    [AFFINITY_TEXT] = JRN_T_TEXT,
	    [AFFINITY_NUMERIC] = JRN_T_ANY,
	    [AFFINITY_REAL] = JRN_T_FLOAT};

	column->type = sql_contains(column->native, "INT")
	    ? JRN_T_INT
	    : types[lite_affinity(column->native, false)];
	if (column->type == JRN_T_INT || column->type == JRN_T_FLOAT)
		column->size = 8;
}

void
lite_read_type(struct jrn_column *column)
{
	const struct declared *known = find_by_name(column->native);

	if (known == NULL) {
		read_by_affinity(column);
		return;
	}
	column->type = known->type;
	column->size = known->size;
	column->flags |= known->flags;
	if (known->bounds != NO_BOUNDS)
		read_bounds(column);
	if (known->type == JRN_T_TIME || known->type == JRN_T_TIMESTAMP ||
	    known->type == JRN_T_INSTANT || known->type == JRN_T_INTERVAL)
		column->scale = MICROSECOND_DIGITS;
}

static const struct declared *
find_by_type(const struct jrn_column *column)
{
	for (size_t i = 0; i < DECLARED_COUNT; i++) {
		const struct declared *known = &declared_types[i];

		if (known->type == column->type &&
		    (known->size == 0 || known->size == column->size) &&
		    (column->flags & known->flags) == known->flags)
			return known;
	}
	return NULL;
}

void
lite_declare_type(struct jrn_buf *sql, const struct jrn_column *column)
{
	const struct declared *known = find_by_type(column);

	if (known == NULL) {
		if (column->type != JRN_T_INT)
			jrn_buf_puts(sql, "TEXT");
		else
			jrn_buf_puts(sql, column->size > 4 ? "BIGINT" : "INT");
		return;
	}
	jrn_buf_puts(sql, known->name);
	if (known->bounds == BOUND_SIZE && column->size > 0)
		jrn_buf_printf(sql, "(%u)", column->size);
	if (known->bounds == BOUND_SIZE_SCALE && column->size > 0)
		jrn_buf_printf(sql, "(%u,%d)", column->size, column->scale);
}
