/* MySQL's types to logical ones.  A type that is not listed travels as the
 * server's text. */
#include <string.h>

#include "db/mysql/types.h"
#include "db/scanner.h"

#define LOWER_OR_DIGIT "abcdefghijklmnopqrstuvwxyz0123456789"

static const struct my_type known[] = {
    {"tinyint", JRN_T_INT, .size = 1},
    {"smallint", JRN_T_INT, .size = 2},
    {"mediumint", JRN_T_INT, .size = 3},
    {"int", JRN_T_INT, .size = 4},
    {"bigint", JRN_T_INT, .size = 8},
    {"year", JRN_T_INT, .size = 2, .flags = JRN_COL_UNSIGNED},
    {"float", JRN_T_FLOAT, .size = 4},
    {"double", JRN_T_FLOAT, .size = 8},
    {"decimal", JRN_T_DECIMAL, .size = 10},
    {"bit", JRN_T_BITS, .size = 1, .flags = JRN_COL_FIXED},
    {"char", JRN_T_TEXT, .flags = JRN_COL_FIXED},
    {"varchar", .type = JRN_T_TEXT},
    {"tinytext", JRN_T_TEXT, .most_bytes = 0xff},
    {"text", JRN_T_TEXT, .most_bytes = 0xffff},
    {"mediumtext", JRN_T_TEXT, .most_bytes = 0xffffff},
    {"longtext", .type = JRN_T_TEXT},
    {"binary", JRN_T_BYTES, .flags = JRN_COL_FIXED},
    {"varbinary", .type = JRN_T_BYTES},
    {"tinyblob", JRN_T_BYTES, .size = 0xff},
    {"blob", JRN_T_BYTES, .size = 0xffff},
    {"mediumblob", JRN_T_BYTES, .size = 0xffffff},
    {"longblob", .type = JRN_T_BYTES},
    {"vector", .type = JRN_T_BYTES},
    {"date", .type = JRN_T_DATE},
    {"time", .type = JRN_T_TIME},
    {"datetime", .type = JRN_T_TIMESTAMP},
    {"timestamp", .type = JRN_T_INSTANT},
    {"json", .type = JRN_T_JSON},
    {"enum", .type = JRN_T_ENUM},
    {"set", .type = JRN_T_SET},
    {"uuid", .type = JRN_T_UUID},
    {"inet4", .type = JRN_T_OTHER},
    {"inet6", .type = JRN_T_OTHER},
    {"geometry", .type = JRN_T_GEOMETRY},
    {"point", .type = JRN_T_GEOMETRY},
    {"linestring", .type = JRN_T_GEOMETRY},
    {"polygon", .type = JRN_T_GEOMETRY},
    {"multipoint", .type = JRN_T_GEOMETRY},
    {"multilinestring", .type = JRN_T_GEOMETRY},
    {"multipolygon", .type = JRN_T_GEOMETRY},
    {"geometrycollection", .type = JRN_T_GEOMETRY},
    {"geomcollection", .type = JRN_T_GEOMETRY},
};

static bool
begins_with_word(const char *text, const char *word)
{
	const size_t len = strspn(text, LOWER_OR_DIGIT);

	return len == strlen(word) && memcmp(text, word, len) == 0;
}

bool
my_type_is(const struct jrn_column *column, const char *name)
{
	return begins_with_word(column->native, name);
}

void
my_type_parse(struct my_type *type, const char *native)
{
	struct scanner s = {
	    native + strspn(native, LOWER_OR_DIGIT), native + strlen(native)};

	*type = (struct my_type){.type = JRN_T_OTHER};
	for (size_t i = 0; i < sizeof known / sizeof *known; i++)
		if (begins_with_word(native, known[i].name))
			*type = known[i];
	while (type->argument_count < 2 &&
	    scan_word(&s, type->argument_count == 0 ? "(" : ",") &&
	    scan_number(&s, 1, 9, &type->arguments[type->argument_count]))
		type->argument_count++;
	(void)scan_word(&s, ")");
	type->is_unsigned = scan_word(&s, " unsigned");
	type->zerofill = scan_word(&s, " zerofill");
}

void
my_charset(struct jrn_buf *sql, const char *collation)
{
	jrn_buf_add(sql, collation, strspn(collation, LOWER_OR_DIGIT));
}

bool
my_is_utf8(const struct jrn_column *column)
{
	return strncmp(column->collation, "utf8", strlen("utf8")) == 0;
}

/* Reads 'it''s' from `in` to *out.  Returns what follows, or NULL. */
static const char *
read_label(const char *in, char **out)
{
	static const char names[] = "0nrZ";
	static const char meanings[] = "\0\n\r\032";

	if (*in++ != '\'')
		return NULL;
	for (; *in != '\'' || in[1] == '\''; in++) {
		const char *name = NULL;

		if (*in == '\0' || (*in == '\\' && in[1] == '\0'))
			return NULL;
		if (*in == '\\')
			name = strchr(names, in[1]);
		in += *in == '\\' || *in == '\'';
		if (name != NULL)
			*(*out)++ = meanings[name - names];
		else
			*(*out)++ = *in;
	}
	*(*out)++ = '\0';
	return in + 1;
}

static int
read_labels(
    struct jrn_column *column, struct jrn_arena *arena, struct jrn_error *err)
{
	const size_t len = strlen(column->native);
	const char **labels = jrn_arena_array(arena, len / 3, sizeof *labels);
	const char *in = strchr(column->native, '(');
	char *out = jrn_arena_alloc(arena, len);

	if (labels == NULL || out == NULL)
		return jrn_fail_memory(err);
	column->labels = labels;
	column->label_count = 0;
	while (in != NULL && *in == (column->label_count == 0 ? '(' : ',')) {
		const char *label = out;

		if ((in = read_label(in + 1, &out)) != NULL)
			labels[column->label_count++] = label;
	}
	if (in == NULL || *in != ')')
		return jrn_fail(err, JRN_EDATA,
		    "cannot read the labels of column \"%s\"", column->name);
	return JRN_OK;
}

static void
apply_arguments(struct jrn_column *column, const struct my_type *type)
{
	switch (column->type) {
	case JRN_T_DECIMAL:
		column->scale = type->arguments[1];
		column->size = (uint32_t)type->arguments[0];
		break;
	case JRN_T_TEXT:
	case JRN_T_BYTES:
	case JRN_T_BITS:
		if (!my_type_is(column, "vector"))
			column->size = (uint32_t)type->arguments[0];
		break;
	case JRN_T_TIME:
	case JRN_T_TIMESTAMP:
	case JRN_T_INSTANT:
		column->scale = type->arguments[0];
		break;
	default:
		break;
	}
}

/* Only a binary collation keeps all unlike texts apart. */
static bool
is_blind(const char *collation)
{
	const size_t len = strlen(collation);

	return len > 3 && strcmp(collation + len - 3, "bin") != 0 &&
	    strcmp(collation, "binary") != 0;
}

int
my_type_describe(struct jrn_column *column, enum my_flavour flavour,
    struct jrn_arena *arena, struct jrn_error *err)
{
	struct my_type type;

	my_type_parse(&type, column->native);
	column->type = type.type;
	column->size = type.size;
	column->scale = 0;
	column->flags |= type.flags | (type.is_unsigned ? JRN_COL_UNSIGNED : 0);
	if (type.argument_count > 0)
		apply_arguments(column, &type);
	if (type.type == JRN_T_JSON && flavour == MY_MYSQL)
		column->flags |= JRN_COL_NORMALISED;
	if (type.type == JRN_T_TEXT && is_blind(column->collation))
		column->flags |= JRN_COL_CASE_BLIND;
	if (type.type == JRN_T_ENUM || type.type == JRN_T_SET)
		return read_labels(column, arena, err);
	return JRN_OK;
}
