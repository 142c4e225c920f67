/* Values between their encoding and what requests carry.  Dates and times go
 * both ways as ISO 8601 text, and all text as UTF-16, so that the server alone
 * deals with code pages. */
#include <string.h>

#include "db/fit.h"
#include "db/mssql/types.h"
#include "format/value.h"

static const struct jrn_column any_text = {
    .type = JRN_T_TEXT, .native = "", .collation = ""};

/* What goes around a column's name. */
struct wrapping {
	const char *before;
	const char *after;
};

/* A datetime's own text has no seconds, and money's only two decimals.  Of a
 * type that is refused, it only matters whether the value is NULL. */
static struct wrapping
wrapping_of(const struct ms_type *type)
{
	const bool is_short = type->size > 0 && type->size <= MS_LONGEST_UNITS;

	if (type->name == NULL)
		return (struct wrapping){
		    "CASE WHEN ", " IS NOT NULL THEN '?' END"};
	if (type->traits & MS_AS_HEX)
		return (struct wrapping){
		    "CONVERT(varchar(max), CAST(", " AS varbinary(max)), 1)"};
	if (type->type == JRN_T_BYTES && type->traits & MS_LEGACY)
		return (struct wrapping){"CAST(", " AS varbinary(max))"};
	if (type->traits & (MS_NARROW | MS_LEGACY) || type->type == JRN_T_XML ||
	    type->type == JRN_T_OTHER)
		return (struct wrapping){"CAST(",
		    is_short ? " AS nvarchar(4000))" : " AS nvarchar(max))"};
	if (type->type == JRN_T_DECIMAL && type->bounds == MS_BARE)
		return (struct wrapping){"CAST(", " AS decimal(19,4))"};
	if (type->type == JRN_T_TIMESTAMP && type->bounds == MS_BARE)
		return (struct wrapping){
		    "CAST(CAST(", " AS datetime2(3)) AS varchar(40))"};
	if (type->bounds == MS_FRACTION || type->type == JRN_T_DATE ||
	    type->type == JRN_T_UUID)
		return (struct wrapping){"CAST(", " AS varchar(40))"};
	return (struct wrapping){"", ""};
}

void
ms_select(
    struct jrn_buf *sql, const char *prefix, const struct jrn_column *column)
{
	struct wrapping wrapping;
	struct ms_type type;

	ms_type_parse(&type, column->native);
	wrapping = wrapping_of(&type);
	jrn_buf_printf(sql, "%s%s", wrapping.before, prefix);
	ms_name(sql, column->name);
	jrn_buf_puts(sql, wrapping.after);
}

static int
name_column(const struct jrn_column *column, struct jrn_error *err)
{
	const struct jrn_error cause = *err;

	jrn_fail(
	    err, cause.code, "column \"%s\": %s", column->name, cause.message);
	return jrn_hint(err, "%s", cause.hint);
}

static int
refuse_type(const struct jrn_column *column, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "column \"%s\": jrn cannot carry a value of type %s", column->name,
	    column->native);
	return jrn_hint(
	    err, "Leave the column out with a model, or the table with -X.");
}

/* The server puts a space before the offset. */
static int
decode_instant(const struct jrn_column *column, struct jrn_value *value,
    struct jrn_arena *arena, struct jrn_error *err)
{
	const size_t zone = strlen("+05:30");
	char *text;

	if (value->len > zone && value->bytes[value->len - zone - 1] == ' ') {
		if ((text = jrn_arena_copy(arena, value->bytes, value->len)) ==
		    NULL)
			return jrn_fail_memory(err);
		value->len--;
		memmove(text + value->len - zone, text + value->len - zone + 1,
		    zone);
		value->bytes = text;
	}
	return fit_value(
	    &any_text, column, &mssql_holds, value, value, arena, err);
}

/* The server pads to a count of units or bytes, and we to one of characters. */
static int
decode_padded(const struct jrn_column *column, struct jrn_value *value,
    struct jrn_arena *arena, struct jrn_error *err)
{
	static const struct jrn_column padded = {
	    .type = JRN_T_TEXT, .flags = JRN_COL_FIXED, .size = 1};

	return fit_value(
	    &padded, column, &mssql_holds, value, value, arena, err);
}

static enum ms_bind
bind_of(enum jrn_type type)
{
	if (type == JRN_T_BOOL || type == JRN_T_INT)
		return MS_INT;
	if (type == JRN_T_FLOAT)
		return MS_FLOAT;
	return type == JRN_T_BYTES || type == JRN_T_GEOMETRY ? MS_BYTES
							     : MS_TEXT;
}

static const enum jrn_kind kinds[] = {[MS_TEXT] = JRN_TEXT,
    [MS_BYTES] = JRN_BYTES,
    [MS_INT] = JRN_INT,
    [MS_FLOAT] = JRN_FLOAT};

static bool
is_carried(const struct jrn_column *column)
{
	struct ms_type type;

	if (column->type != JRN_T_OTHER)
		return true;
	ms_type_parse(&type, column->native);
	return type.name != NULL;
}

/* A column that is always encrypted comes as bytes, whatever its type. */
int
ms_decode(const struct jrn_column *column, const struct jrn_value *raw,
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	int rc = JRN_OK;

	*value = *raw;
	if (raw->kind == JRN_NULL)
		return JRN_OK;
	if (raw->kind != kinds[bind_of(column->type)] || !is_carried(column))
		return refuse_type(column, err);
	if (column->type == JRN_T_INSTANT)
		rc = decode_instant(column, value, arena, err);
	else if (column->type == JRN_T_TEXT && column->flags & JRN_COL_FIXED)
		rc = decode_padded(column, value, arena, err);
	else if (raw->kind == JRN_TEXT && column->type != JRN_T_TEXT &&
	    column->type != JRN_T_XML && column->type != JRN_T_OTHER)
		rc = fit_value(
		    &any_text, column, &mssql_holds, raw, value, arena, err);
	return rc == JRN_EDATA ? name_column(column, err) : rc;
}

static const char *
check_text(const struct ms *ms, const struct jrn_column *column,
    const struct ms_type *type, const struct jrn_value *text)
{
	if (ms_is_babelfish(ms) && memchr(text->bytes, '\0', text->len) != NULL)
		return "it holds a NUL character";
	if (!ms_is_babelfish(ms) && ms_misses_tick(type, text))
		return "it would be rounded to a 300th of a second";
	if (type->traits & MS_NARROW)
		return ms_limit_of_page(
		    type, ms_code_page_of(ms, column->collation), text);
	return NULL;
}

/* JRN_END if the text is not as ms_select() gives it. */
static int
encode_hex(
    struct jrn_value *value, struct jrn_arena *arena, struct jrn_error *err)
{
	char *bytes = jrn_arena_alloc(arena, value->len / 2 + 1);

	if (bytes == NULL)
		return jrn_fail_memory(err);
	if (value->len < 2 || value->len % 2 != 0 ||
	    memcmp(value->bytes, "0x", 2) != 0 ||
	    !hex_decode(bytes, value->bytes + 2, value->len / 2 - 1))
		return JRN_END;
	*value =
	    (struct jrn_value){JRN_BYTES, value->len / 2 - 1, .bytes = bytes};
	return JRN_OK;
}

static int
encode_text(const struct ms_type *type, struct jrn_value *value,
    struct jrn_arena *arena, struct jrn_error *err)
{
	char *text;

	if (type->traits & MS_AS_HEX)
		return encode_hex(value, arena, err);
	if (type->flags & JRN_COL_FIXED)
		value->len = ms_unpadded(value);
	if (!ms_lacks_minutes(type, value))
		return JRN_OK;
	if ((text = jrn_arena_alloc(arena, value->len + sizeof ":00")) == NULL)
		return jrn_fail_memory(err);
	memcpy(text, value->bytes, value->len);
	memcpy(text + value->len, ":00", sizeof ":00");
	value->bytes = text;
	value->len += strlen(":00");
	return JRN_OK;
}

static int
encode_own(const struct ms *ms, const struct jrn_column *column,
    const struct ms_type *type, struct ms_param *param, struct jrn_arena *arena,
    struct jrn_error *err)
{
	const struct jrn_value value = param->value;
	const char *why = ms_limit(type, &value);
	int rc = JRN_OK;

	if (why == NULL && value.kind != kinds[bind_of(type->type)])
		why = "it is of another kind";
	if (why == NULL && value.kind == JRN_TEXT && value.len > 0 &&
	    (why = check_text(ms, column, type, &value)) == NULL &&
	    (rc = encode_text(type, &param->value, arena, err)) == JRN_END)
		why = "it is not 0x and hexadecimal digits";
	return why != NULL ? fit_refuse(column, column, &value, why, err) : rc;
}

/* A column with no native type is a formula's input, with its value as the
 * source gave it.  The dialect casts that to the type that it would get. */
int
ms_encode(const struct ms *ms, const struct jrn_column *column,
    const struct jrn_value *value, struct ms_param *param,
    struct jrn_arena *arena, struct jrn_error *err)
{
	struct ms_type type;
	int rc = JRN_OK;

	ms_type_of(&type, column);
	*param = (struct ms_param){
	    type.traits & MS_AS_HEX ? MS_BYTES : bind_of(type.type), *value};
	if (value->kind == JRN_NULL)
		return JRN_OK;
	if (column->native[0] == '\0')
		rc = fit_value(column,
		    &(struct jrn_column){.type = type.type,
			.flags = type.flags,
			.size = type.size,
			.scale = type.scale,
			.native = type.name},
		    &mssql_holds, value, &param->value, arena, err);
	if (rc == JRN_OK)
		rc = encode_own(ms, column, &type, param, arena, err);
	return rc == JRN_EDATA ? name_column(column, err) : rc;
}
