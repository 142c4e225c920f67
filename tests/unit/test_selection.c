/* Globs, selections, and the text that remembers them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "model/selection.h"

#define GLOBS(...)                                                             \
	{                                                                      \
		(const char *[]){__VA_ARGS__},                                 \
		    sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)     \
	}

static struct jrn_table
table(const char *schema, const char *name)
{
	return (struct jrn_table){.id = 1,
	    .engine = "postgres",
	    .schema = schema,
	    .name = name,
	    .flags =
		strcmp(schema, "public") == 0 ? JRN_TABLE_DEFAULT_SCHEMA : 0};
}

static bool
names(const char *glob, const char *schema, const char *name)
{
	const struct jrn_table named = table(schema, name);

	return glob_names_table(glob, &named);
}

static bool
have(const struct jrn_buf *text, const char *schema, const char *name)
{
	const struct jrn_table named = table(schema, name);

	return selections_have(jrn_buf_text(text), &named);
}

static void
globs_name_tables(void **state)
{
	(void)state;
	assert_true(names("orders", "public", "orders"));
	assert_true(names("public.*", "public", "orders"));
	assert_true(names("sales.*", "sales", "orders"));
	assert_true(names("*", "sales", "orders"));
	assert_true(names("*r*rs", "public", "orders"));
	assert_true(names("t[0-9][!a]", "public", "t5b"));
	assert_true(names("caf?", "public", "caf\xc3\xa9"));
	assert_true(names("a[1]", "public", "a[1]"));
	assert_true(names("a[*", "public", "a[b"));
	assert_true(names("a\\b", "public", "a\\b"));
	assert_false(names("orders", "sales", "orders"));
	assert_false(names("Orders", "public", "orders"));
	assert_false(names("order", "public", "orders"));
	assert_false(names("orders?", "public", "orders"));
	assert_false(names("p*", "public", "orders"));
	assert_false(names("t[0-9][!a]", "public", "t5a"));
}

static void
suggests_the_nearest_table(void **state)
{
	const struct selection typo = {.tables = GLOBS("ordres")};
	const struct selection bare = {.exclude = GLOBS("leads")};
	struct jrn_table orders = table("public", "orders");
	struct jrn_table leads = table("sales", "leads");
	const struct jrn_catalog tables = {
	    (struct jrn_table *[]){&orders, &leads}, 2, 2};
	struct jrn_error err;

	(void)state;
	assert_int_equal(
	    selection_check(&typo, &tables, "it", &err), JRN_EUSAGE);
	assert_string_equal(
	    err.message, "pattern \"ordres\" matches no table in it");
	assert_non_null(strstr(err.hint, "\"orders\"?"));
	assert_int_equal(
	    selection_check(&bare, &tables, "it", &err), JRN_EUSAGE);
	assert_non_null(strstr(err.hint, "\"sales.leads\"?"));
}

static void
selections_add_up(void **state)
{
	const struct selection sales = {.tables = GLOBS("sales.*", "a, b!"),
	    .exclude = GLOBS("*.log", "*.tmp")};
	const struct selection log = {.tables = GLOBS("sales.log")};
	struct jrn_buf text = {0};

	(void)state;
	assert_false(have(&text, "public", "orders"));
	selections_add(&text, &sales);
	assert_true(have(&text, "public", "a, b!"));
	assert_false(have(&text, "sales", "log"));
	selections_add(&text, &log);
	selections_add(&text, &sales);
	assert_string_equal(
	    text.data, "sales.%2A,a%2C%20b%21!%2A.log,%2A.tmp sales.log");
	assert_true(have(&text, "sales", "log"));
	assert_true(have(&text, "sales", "leads"));
	assert_false(have(&text, "sales", "tmp"));
	assert_false(have(&text, "public", "orders"));
	jrn_buf_release(&text);
}

static void
selections_are_read_back(void **state)
{
	struct jrn_arena arena = {0};
	struct selection *list;
	struct jrn_error err;
	size_t count;

	(void)state;
	assert_int_equal(
	    selections_parse("a,b%20c!d %2A", &arena, &list, &count, &err), 0);
	assert_int_equal(count, 2);
	assert_int_equal(list[0].tables.count, 2);
	assert_string_equal(list[0].tables.globs[1], "b c");
	assert_string_equal(list[0].exclude.globs[0], "d");
	assert_true(selection_is_everything(&list[1]));
	assert_int_equal(selections_parse("", &arena, &list, &count, &err), 0);
	assert_int_equal(count, 0);
	assert_int_equal(selections_parse("a,%2", &arena, &list, &count, &err),
	    JRN_EDAMAGED);
	jrn_arena_release(&arena);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(globs_name_tables),
	    cmocka_unit_test(suggests_the_nearest_table),
	    cmocka_unit_test(selections_add_up),
	    cmocka_unit_test(selections_are_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
