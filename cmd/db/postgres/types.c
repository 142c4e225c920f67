/* PostgreSQL's types to logical ones, and back.  A type that is not listed
 * travels as the server's text. */
#include <string.h>

#include "db/postgres/postgres.h"

#define TYPMOD_HEADER 4 /* what the server adds to a length or a precision */
#define SECOND_DIGITS 6
#define MAX_PRECISION 1000
#define MAX_LENGTH 10485760

static const struct {
	const char *name;
	enum jrn_type type;
	uint32_t size;
	uint32_t flags;
} known[] = {
    {"array", JRN_T_ARRAY, 0, 0},
    {"bit", JRN_T_BITS, 0, JRN_COL_FIXED},
    {"bool", JRN_T_BOOL, 0, 0},
    {"bpchar", JRN_T_TEXT, 0, JRN_COL_FIXED},
    {"bytea", JRN_T_BYTES, 0, 0},
    {"citext", JRN_T_TEXT, 0, JRN_COL_CASE_BLIND},
    {"date", JRN_T_DATE, 0, 0},
    {"enum", JRN_T_ENUM, 0, 0},
    {"float4", JRN_T_FLOAT, 4, 0},
    {"float8", JRN_T_FLOAT, 8, 0},
    {"int2", JRN_T_INT, 2, 0},
    {"int4", JRN_T_INT, 4, 0},
    {"int8", JRN_T_INT, 8, 0},
    {"interval", JRN_T_INTERVAL, 0, 0},
    {"json", JRN_T_JSON, 0, 0},
    {"jsonb", JRN_T_JSON, 0, JRN_COL_NORMALISED},
    {"numeric", JRN_T_DECIMAL, 0, 0},
    {"oid", JRN_T_INT, 4, JRN_COL_UNSIGNED},
    {"text", JRN_T_TEXT, 0, 0},
    {"time", JRN_T_TIME, 0, 0},
    {"timestamp", JRN_T_TIMESTAMP, 0, 0},
    {"timestamptz", JRN_T_INSTANT, 0, 0},
    {"uuid", JRN_T_UUID, 0, 0},
    {"varbit", JRN_T_BITS, 0, 0},
    {"varchar", JRN_T_TEXT, 0, 0},
    {"xml", JRN_T_XML, 0, 0},
};

static void
apply_typmod(struct jrn_column *column, int32_t typmod)
{
	uint32_t packed = (uint32_t)typmod - TYPMOD_HEADER;

	switch (column->type) {
	case JRN_T_TEXT:
		column->size = typmod > TYPMOD_HEADER ? packed : 0;
		break;
	case JRN_T_BITS:
		column->size = typmod > 0 ? (uint32_t)typmod : 0;
		break;
	case JRN_T_DECIMAL:
		if (typmod < TYPMOD_HEADER)
			break;
		/* The scale is eleven bits, with a sign. */
		column->size = packed >> 16;
		column->scale = (int32_t)((packed & 0x7ff) ^ 0x400) - 0x400;
		break;
	case JRN_T_TIME:
	case JRN_T_TIMESTAMP:
	case JRN_T_INSTANT:
	case JRN_T_INTERVAL:
		/* An interval's fields are in the upper half. */
		packed = (uint32_t)typmod & 0xffff;
		column->scale =
		    packed < SECOND_DIGITS ? (int32_t)packed : SECOND_DIGITS;
		break;
	default:
		break;
	}
}

void
pg_type_describe(struct jrn_column *column, const char *name, int32_t typmod)
{
	column->type = JRN_T_OTHER;
	for (size_t i = 0; i < sizeof(known) / sizeof(known[0]); i++) {
		if (strcmp(known[i].name, name) != 0)
			continue;
		column->type = known[i].type;
		column->size = known[i].size;
		column->flags |= known[i].flags;
	}
	apply_typmod(column, typmod);
	if (column->size == 0)
		column->flags &= ~(uint32_t)JRN_COL_FIXED;
}

static const char *
integer_type(uint32_t size, bool is_unsigned)
{
	uint32_t needed = size + is_unsigned;

	if (size == 0)
		return "bigint";
	if (needed > 8)
		return "numeric(20,0)";
	if (needed > 4)
		return "bigint";
	return needed > 2 ? "integer" : "smallint";
}

/* `size` is the column's, or 0 where that binds nothing. */
static const char *
plain_type(const struct jrn_column *column, uint32_t size)
{
	switch (column->type) {
	case JRN_T_BOOL:
		return "boolean";
	case JRN_T_INT:
		return integer_type(size, column->flags & JRN_COL_UNSIGNED);
	case JRN_T_FLOAT:
		return size == 4 ? "real" : "double precision";
	case JRN_T_DECIMAL:
		return "numeric";
	case JRN_T_BYTES:
	case JRN_T_GEOMETRY:
		return "bytea";
	case JRN_T_DATE:
		return "date";
	case JRN_T_TIME:
		return "time";
	case JRN_T_TIMESTAMP:
		return "timestamp";
	case JRN_T_INSTANT:
		return "timestamptz";
	case JRN_T_INTERVAL:
		return "interval";
	case JRN_T_UUID:
		return "uuid";
	case JRN_T_JSON:
		return column->flags & JRN_COL_NORMALISED ? "jsonb" : "json";
	case JRN_T_XML:
		return "xml";
	case JRN_T_BITS:
		return "varbit";
	default:
		return "text";
	}
}

/* Never char(n), which would pad what another engine gives unpadded. */
void
pg_type_choose(struct jrn_buf *sql, const struct jrn_column *column)
{
	uint32_t size = column->flags & JRN_COL_DYNAMIC ? 0 : column->size;
	bool bounded = size > 0 && size <= MAX_LENGTH;

	if (bounded && column->type == JRN_T_TEXT)
		jrn_buf_printf(sql, "varchar(%u)", size);
	else if (bounded && column->type == JRN_T_BITS)
		jrn_buf_printf(sql, "varbit(%u)", size);
	else if (bounded && column->type == JRN_T_DECIMAL &&
	    size <= MAX_PRECISION && column->scale >= 0 &&
	    (uint32_t)column->scale <= size)
		jrn_buf_printf(sql, "numeric(%u,%d)", size, column->scale);
	else
		jrn_buf_puts(sql, plain_type(column, size));
}
