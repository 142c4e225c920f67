/* SQL Server's types, values and quoting, without a server. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "db/mssql/types.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define INT(n)                                                                 \
	{                                                                      \
		.kind = JRN_INT, .i = (n)                                      \
	}
#define FLOAT(n)                                                               \
	{                                                                      \
		.kind = JRN_FLOAT, .f = (n)                                    \
	}
#define TEXT(s)                                                                \
	{                                                                      \
		JRN_TEXT, sizeof(s) - 1, .bytes = (s)                          \
	}
#define BYTES(s)                                                               \
	{                                                                      \
		JRN_BYTES, sizeof(s) - 1, .bytes = (s)                         \
	}

static const struct ms_code_page utf8 = {"Any_UTF8", 65001, NULL};
static const struct ms_code_page viet = {"Vietnamese_CI_AS", 1258, &utf8};
static const struct ms_code_page japanese = {"Japanese_CI_AS", 932, &viet};
static const struct ms_code_page latin = {"Latin1_CI_AS", 1252, &japanese};
static const struct ms microsoft = {
    .flavour = MS_MICROSOFT, .code_pages = &latin};
static const struct ms babelfish = {
    .flavour = MS_BABELFISH, .code_pages = &latin};

static struct jrn_arena arena;
static struct jrn_buf sql;
static struct jrn_error err;

static int
release(void **state)
{
	(void)state;
	jrn_arena_release(&arena);
	jrn_buf_release(&sql);
	return 0;
}

static void
assert_wrote(const char *wanted)
{
	assert_string_equal(jrn_buf_text(&sql), wanted);
	jrn_buf_reset(&sql);
}

static struct jrn_column
column_of(const char *native, const char *collation)
{
	struct jrn_column column = {.name = "c",
	    .native = native,
	    .collation = collation != NULL ? collation : "Latin1_CI_AS"};

	ms_type_describe(&column);
	return column;
}

static void
the_catalog_gives_native_and_logical_types(void **state)
{
	static const struct {
		const char *name;
		int max_length, precision, scale;
		const char *native;
		enum jrn_type type;
		uint32_t size;
	} cases[] = {
	    {"bit", 1, 1, 0, "bit", JRN_T_BOOL, 0},
	    {"tinyint", 1, 3, 0, "tinyint", JRN_T_INT, 1},
	    {"real", 4, 24, 0, "real", JRN_T_FLOAT, 4},
	    {"decimal", 17, 38, 10, "decimal(38,10)", JRN_T_DECIMAL, 38},
	    {"money", 8, 19, 4, "money", JRN_T_DECIMAL, 19},
	    {"nvarchar", 80, 0, 0, "nvarchar(40)", JRN_T_TEXT, 40},
	    {"nvarchar", -1, 0, 0, "nvarchar(max)", JRN_T_TEXT, 0},
	    {"varchar", 80, 0, 0, "varchar(80)", JRN_T_TEXT, 80},
	    {"ntext", 16, 0, 0, "ntext", JRN_T_TEXT, 0},
	    {"varbinary", -1, 0, 0, "varbinary(max)", JRN_T_BYTES, 0},
	    {"timestamp", 8, 0, 0, "rowversion", JRN_T_BYTES, 8},
	    {"datetime", 8, 23, 3, "datetime", JRN_T_TIMESTAMP, 0},
	    {"datetime2", 8, 27, 7, "datetime2(7)", JRN_T_TIMESTAMP, 0},
	    {"datetimeoffset", 8, 26, 0, "datetimeoffset(0)", JRN_T_INSTANT, 0},
	    {"uniqueidentifier", 16, 0, 0, "uniqueidentifier", JRN_T_UUID, 0},
	    {"xml", -1, 0, 0, "xml", JRN_T_XML, 0},
	    {"sql_variant", 8016, 0, 0, "sql_variant", JRN_T_OTHER, 0},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_column column =
		    column_of(cases[i].native, NULL);

		ms_type_spell(&sql, cases[i].name, cases[i].max_length,
		    cases[i].precision, cases[i].scale);
		assert_wrote(cases[i].native);
		assert_int_equal(column.type, cases[i].type);
		assert_int_equal(column.size, cases[i].size);
		assert_int_equal(column.scale, cases[i].scale);
	}
	assert_true(column_of("rowversion", NULL).flags & JRN_COL_GENERATED);
	assert_true(column_of("varchar(9)", "Latin1_General_CS_AS").flags &
	    JRN_COL_CASE_BLIND);
	assert_false(column_of("varchar(9)", MS_EXACT_COLLATION).flags &
	    JRN_COL_CASE_BLIND);
}

static void
other_engines_columns_get_types_that_hold_them(void **state)
{
	static const struct {
		struct jrn_column column;
		const char *type, *in_key;
	} cases[] = {
	    {{.type = JRN_T_INT, .size = 1}, .type = "smallint"},
	    {{.type = JRN_T_INT, .size = 1, .flags = JRN_COL_UNSIGNED},
		.type = "tinyint"},
	    {{.type = JRN_T_INT, .size = 4, .flags = JRN_COL_UNSIGNED},
		.type = "bigint"},
	    {{.type = JRN_T_INT, .size = 8, .flags = JRN_COL_UNSIGNED},
		.type = "decimal(20,0)"},
	    {{.type = JRN_T_INT, .size = 4, .flags = JRN_COL_DYNAMIC},
		.type = "bigint"},
	    {{.type = JRN_T_DECIMAL}, .type = "decimal(38,18)"},
	    {{.type = JRN_T_DECIMAL, .size = 3, .scale = -2},
		.type = "decimal(5,0)"},
	    {{.type = JRN_T_DECIMAL, .size = 2, .scale = 4},
		.type = "decimal(4,4)"},
	    {{.type = JRN_T_DECIMAL, .size = 39}, "nvarchar(max)",
		"nvarchar(850)"},
	    {{.type = JRN_T_TEXT, .size = 40}, .type = "nvarchar(80)"},
	    {{.type = JRN_T_TEXT, .size = 2000}, "nvarchar(4000)",
		"nvarchar(850)"},
	    {{.type = JRN_T_TEXT, .size = 2001}, "nvarchar(max)",
		"nvarchar(850)"},
	    {{.type = JRN_T_XML}, "nvarchar(max)", "nvarchar(850)"},
	    {{.type = JRN_T_BYTES}, "varbinary(max)", "varbinary(1700)"},
	    {{.type = JRN_T_TIMESTAMP, .scale = 9}, .type = "datetime2(7)"},
	    {{.type = JRN_T_INSTANT, .scale = 3}, .type = "datetimeoffset(3)"},
	};
	struct ms_type type;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		ms_type_adopt(&type, &cases[i].column, false);
		ms_type_write(&sql, &type);
		assert_wrote(cases[i].type);
		ms_type_adopt(&type, &cases[i].column, true);
		ms_type_write(&sql, &type);
		assert_wrote(
		    cases[i].in_key != NULL ? cases[i].in_key : cases[i].type);
	}
}

static void
a_journals_type_is_never_copied_into_sql(void **state)
{
	const struct jrn_column columns[] = {
	    column_of("varchar(9); DROP TABLE t", NULL),
	    column_of("int, x int", NULL), column_of("rowversion", NULL)};
	const struct jrn_table table = {.engine = "mssql",
	    .columns = columns,
	    .column_count = COUNT(columns)};
	static const char *const wanted[] = {
	    "varchar(9)", "nvarchar(max)", "binary(8)"};
	struct ms_type type;

	(void)state;
	for (uint32_t i = 0; i < COUNT(columns); i++) {
		(void)ms_type_choose(&type, &table, i);
		ms_type_write(&sql, &type);
		assert_wrote(wanted[i]);
	}
	assert_false(ms_is_collation("a; DROP TABLE t"));
	assert_true(ms_is_fragment("[a b]+')'"));
	assert_false(ms_is_fragment("1) DROP TABLE t SELECT (1"));
	assert_false(ms_is_fragment("[a]]') DROP TABLE t --']"));
}

struct conversion {
	const char *native;
	struct jrn_value in, out;
};

static void
the_servers_texts_become_the_journals(void **state)
{
	static const struct conversion cases[] = {
	    {"datetime2(7)", TEXT("9999-12-31 23:59:59.9999999"),
		TEXT("9999-12-31 23:59:59.9999999")},
	    {"datetime2(7)", TEXT("0001-01-01 00:00:00.0000000"),
		TEXT("0001-01-01 00:00:00")},
	    {"datetime", TEXT("1753-01-01 00:00:00.010"),
		TEXT("1753-01-01 00:00:00.01")},
	    {"time(7)", TEXT("00:00:00.0000001"), TEXT("00:00:00.0000001")},
	    {"datetimeoffset(7)", TEXT("2026-01-01 00:00:00.1234567 -05:30"),
		TEXT("2026-01-01 00:00:00.1234567-05:30")},
	    {"uniqueidentifier", TEXT("6F9619FF-8B86-D011-B42D-00C04FC964FF"),
		TEXT("6f9619ff-8b86-d011-b42d-00c04fc964ff")},
	    {"decimal(38,38)",
		TEXT("-0.00000000000000000000000000000000000001"),
		TEXT("-0.00000000000000000000000000000000000001")},
	    {"money", TEXT("-922337203685477.5808"),
		TEXT("-922337203685477.5808")},
	    {"nchar(3)", TEXT("😀 "), TEXT("😀  ")},
	    {"nvarchar(3)", TEXT("a "), TEXT("a ")},
	    {"bit", INT(1), INT(1)},
	};
	const struct jrn_column variant = column_of("sql_variant", NULL);
	const struct jrn_column encrypted = column_of("int", NULL);
	struct jrn_value value;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_column column =
		    column_of(cases[i].native, NULL);

		if (ms_decode(&column, &cases[i].in, &value, &arena, &err) < 0)
			fail_msg("%s", err.message);
		if (!jrn_value_equal(&value, &cases[i].out))
			fail_msg("%s gave %.*s", column.native, (int)value.len,
			    value.bytes);
	}
	assert_int_equal(ms_decode(&variant, &(struct jrn_value)TEXT("?"),
			     &value, &arena, &err),
	    JRN_EDATA);
	assert_string_equal(err.message,
	    "column \"c\": jrn cannot carry a value of type sql_variant");
	assert_int_equal(ms_decode(&encrypted, &(struct jrn_value)BYTES("\1"),
			     &value, &arena, &err),
	    JRN_EDATA);
}

static void
values_become_parameters(void **state)
{
	static const struct conversion cases[] = {
	    {"datetimeoffset(0)", TEXT("2026-01-01 00:00:00+00"),
		TEXT("2026-01-01 00:00:00+00:00")},
	    {"datetime", TEXT("1753-01-01 00:00:00.997"),
		TEXT("1753-01-01 00:00:00.997")},
	    {"money", TEXT("-922337203685477.5808"),
		TEXT("-922337203685477.5808")},
	    {"nchar(2)", TEXT("😀 "), TEXT("😀")},
	    {"varchar(3)", TEXT("é€\xc2\x81"), TEXT("é€\xc2\x81")},
	    {"geography", TEXT("0xE610"), BYTES("\xe6\x10")},
	};
	struct ms_param param;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_column column =
		    column_of(cases[i].native, NULL);

		if (ms_encode(&microsoft, &column, &cases[i].in, &param, &arena,
			&err) < 0)
			fail_msg("%s", err.message);
		assert_true(jrn_value_equal(&param.value, &cases[i].out));
	}
}

static void
what_the_server_would_alter_is_refused(void **state)
{
	static const struct {
		const char *native;
		struct jrn_value value;
		const char *why, *collation;
		const struct ms *server;
	} cases[] = {
	    {"money", TEXT("922337203685477.5808"), .why = "out of range"},
	    {"smallmoney", TEXT("-214748.3649"), .why = "out of range"},
	    {"datetime", TEXT("1752-12-31 00:00:00"), .why = "before 1753"},
	    {"datetime", TEXT("2026-01-01 00:00:00.999"),
		.why = "300th of a second"},
	    {"smalldatetime", TEXT("2026-01-01 00:00:01"),
		.why = "seconds would be rounded"},
	    {"smalldatetime", TEXT("2079-06-07 00:00:00"),
		.why = "outside 1900"},
	    {"time(7)", TEXT("24:00:00"), .why = "not a time of day"},
	    {"float", FLOAT(5e-324), .why = "too close to zero"},
	    {"real", FLOAT(0x1p-149), .why = "too close to zero"},
	    {"nvarchar(2)", TEXT("a😀"), .why = "counts as two"},
	    {"varchar(9)", TEXT("Ł"), .why = "code page lacks"},
	    {"varchar(9)", TEXT("a\U000e0061"), .why = "code page lacks"},
	    {"varchar(9)", TEXT("¥"), "code page lacks",
		.collation = "Japanese_CI_AS"},
	    {"varchar(9)", TEXT("\u1ebf"), "code page lacks",
		.collation = "Vietnamese_CI_AS"},
	    {"varchar(1)", TEXT("\u00ea\u0301"), "too long",
		.collation = "Vietnamese_CI_AS"},
	    {"varchar(3)", TEXT("表表"), "too long",
		.collation = "Japanese_CI_AS"},
	    {"varchar(3)", TEXT("éé"), "too long", .collation = "Any_UTF8"},
	    {"varchar(9)", TEXT("é"), "unknown here", .collation = "Other"},
	    {"nvarchar(9)", TEXT("a\0b"), "NUL", .server = &babelfish},
	    {"geometry", TEXT("POINT(1 2)"), .why = "hexadecimal"},
	    {"sql_variant", TEXT("1"), .why = "does not carry"},
	};
	struct ms_param param;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_column column =
		    column_of(cases[i].native, cases[i].collation);

		assert_int_equal(
		    ms_encode(
			cases[i].server != NULL ? cases[i].server : &microsoft,
			&column, &cases[i].value, &param, &arena, &err),
		    JRN_EDATA);
		if (strstr(err.message, cases[i].why) == NULL ||
		    strstr(err.message, "column \"c\"") == NULL)
			fail_msg("%s", err.message);
	}
}

static void
names_and_texts_are_quoted(void **state)
{
	char name[MS_MAX_NAME + 2] = {0};

	(void)state;
	ms_table(&sql, "a.b", "c]; --[");
	assert_wrote("[a.b].[c]]; --[]");
	ms_literal(&sql, "it's \\\n");
	assert_wrote("N'it''s \\' + N'\n'");
	memset(name, 'n', MS_MAX_NAME);
	assert_true(ms_is_name(&microsoft, name));
	assert_false(ms_is_name(&babelfish, name));
	name[MS_MAX_NAME] = 'n';
	assert_false(ms_is_name(&microsoft, name));
	assert_false(ms_is_name(&microsoft, "a "));
	assert_false(ms_is_name(&microsoft, "\xff"));
	assert_false(ms_is_name(&microsoft, ""));
}

static void
a_scripts_constants_are_exact_and_stay_on_one_line(void **state)
{
	static const struct {
		const char *native;
		struct jrn_value value;
		const char *sql;
	} cases[] = {
	    {"nvarchar(9)", TEXT("it's é"), "N'it''s é'"},
	    {"nvarchar(9)", TEXT("\nGO"),
		"(CAST(N'' AS nvarchar(max)) + N'' + NCHAR(10) + N'GO')"},
	    {"nvarchar(9)", TEXT("$(x)"),
		"(CAST(N'' AS nvarchar(max)) + N'' + NCHAR(36) + N'(x)')"},
	    {"float", FLOAT(0.1), "0.1e0"},
	    {"varbinary(9)", BYTES("\0'"), "0x0027"},
	    {"decimal(9,2)", TEXT("-1.50"), "-1.50"},
	    {"datetimeoffset(0)", TEXT("2026-01-01 00:00:00+00"),
		"CAST(N'2026-01-01 00:00:00+00:00' AS datetimeoffset(0))"},
	    {"xml", TEXT("<a> </a>"), "CONVERT(xml, N'<a> </a>', 1)"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_column column =
		    column_of(cases[i].native, NULL);

		assert_null(ms_constant(&sql, &column, &cases[i].value));
		assert_wrote(cases[i].sql);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(the_catalog_gives_native_and_logical_types),
	    cmocka_unit_test(other_engines_columns_get_types_that_hold_them),
	    cmocka_unit_test(a_journals_type_is_never_copied_into_sql),
	    cmocka_unit_test(the_servers_texts_become_the_journals),
	    cmocka_unit_test(values_become_parameters),
	    cmocka_unit_test(what_the_server_would_alter_is_refused),
	    cmocka_unit_test(names_and_texts_are_quoted),
	    cmocka_unit_test(
		a_scripts_constants_are_exact_and_stay_on_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, release);
}
