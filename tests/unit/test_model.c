/* The model file, and how it ranks with the other ways to set a key. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "cli/options.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static char path[] = "/tmp/jrn-model-XXXXXX";
static struct model model;
static struct jrn_error err;

static int
make_file(void **state)
{
	const int fd = mkstemp(path);

	(void)state;
	return fd < 0 ? -1 : close(fd);
}

static int
remove_file(void **state)
{
	(void)state;
	model_release(&model);
	return unlink(path);
}

static int
read_bytes(const char *bytes, size_t len)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, len, file), len);
	assert_int_equal(fclose(file), 0);
	model_release(&model);
	model_init(&model);
	return model_read(&model, path, &err);
}

static int
read_text(const char *text)
{
	return read_bytes(text, strlen(text));
}

static struct policy
policy_of(const char *name)
{
	const struct jrn_table table = {
	    .schema = "main", .name = name, .flags = JRN_TABLE_DEFAULT_SCHEMA};
	struct policy policy;

	model_policy(&model, &table, &policy);
	return policy;
}

static void
has_defaults(void **state)
{
	(void)state;
	assert_int_equal(read_text(""), JRN_OK);
	assert_string_equal(model.name, "default");
	assert_true(model.target_state);
	assert_int_equal(model.release, RELEASE_UNSET);
	assert_int_equal(model.writer.receiver_size, 64 << 20);
	assert_int_equal(model.writer.compress, 1);
	assert_int_equal(policy_of("t").clear_before_load, CLEAR_AUTO);
}

static void
reads_a_file_as_people_save_it(void **state)
{
	(void)state;
	assert_int_equal(read_text("\xef\xbb\xbf; caf\xe9\r\n"
				   " [ Model ] # shop\r\n"
				   "\tSOURCE=postgres://a:b#c@d/e ; live\r\n"
				   "journal: \"my #1\"\r"
				   "tables = a, 'b, c' ,sales.*,\n"
				   "target_state = Off\xc2\xa0\n"
				   "release = applied\nimages = full\n"
				   "receiver_size = 8 GiB\ncompress = 0\n"
				   "clear_sql = DELETE FROM %S ; SELECT 1"),
	    JRN_OK);
	assert_string_equal(model.source, "postgres://a:b#c@d/e");
	assert_string_equal(model.journal, "my #1");
	assert_int_equal(model.selection.tables.count, 3);
	assert_string_equal(model.selection.tables.globs[1], "b, c");
	assert_false(model.target_state);
	assert_int_equal(model.release, RELEASE_APPLIED);
	assert_true(model.full_images);
	assert_int_equal(model.writer.receiver_size, UINT64_C(8) << 30);
	assert_int_equal(model.writer.compress, 0);
	assert_string_equal(
	    model.defaults.clear_sql, "DELETE FROM %S ; SELECT 1");
}

static void
converts_utf16(void **state)
{
	static const char little[] = "\xff\xfe[\0m\0o\0d\0e\0l\0]\0\n\0"
				     "n\0a\0m\0e\0=\0\xe9\0\x3d\xd8\x00\xde";

	(void)state;
	assert_int_equal(read_bytes(little, sizeof little - 1), JRN_OK);
	assert_string_equal(model.name, "\xc3\xa9\xf0\x9f\x98\x80");
	assert_int_equal(read_bytes(little + 2, sizeof little - 3), JRN_EUSAGE);
	assert_non_null(strstr(err.message, "UTF-16"));
}

static void
the_last_section_wins_key_by_key(void **state)
{
	(void)state;
	assert_int_equal(read_text("[table a*]\nrepair = skip\nclear_sql = x\n"
				   "[table a[0-9]]\nrepair = no\n"
				   "[model]\nrepair = true\n"),
	    JRN_OK);
	assert_int_equal(policy_of("b").repair, REPAIR_YES);
	assert_null(policy_of("b").clear_sql);
	assert_int_equal(policy_of("ab").repair, REPAIR_SKIP);
	assert_int_equal(policy_of("a1").repair, REPAIR_NO);
	assert_string_equal(policy_of("a1").clear_sql, "x");
}

static void
names_the_line_and_the_cure(void **state)
{
	static const char *const cases[][3] = {
	    {"[model]\n\nrepiar = yes", ":3: unknown key", "\"repair\"?"},
	    {"[model]\r\nrepair = skp", ":2: repair cannot be", "\"skip\"?"},
	    {"[tabel a]", ":1: unknown section", "\"table\"?"},
	    {"[table]", "pattern is empty", "orders"},
	    {"[model", "does not end", "[model]"},
	    {"name = a", "before any section", "[model]"},
	    {"[model]\nname = a\nNAME = b", "set on line 2", "one"},
	    {"[table a]\nname = a", "cannot be set for a table", "[model]"},
	    {"[model]\ntables = ,", "no pattern", "one"},
	    {"[model]\nsource =", "source is empty", "value"},
	    {"[model]\nname = a\033b", "name cannot be", "control"},
	    {"[model]\nname = caf\xe9", "not UTF-8", "UTF-8"},
	    {"[model]\ncompress = 10", "compress cannot be", "0 to 9"},
	    {"[model]\nblob_part = 1.5M", "blob_part cannot be", "whole"},
	    {"[model]\nblob_part = 5M", "blob_part cannot be", "4.0 MiB"},
	    {"[model]\nreceiver_size = 17179869185G", "cannot be", "TiB"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		if (read_text(cases[i][0]) != JRN_EUSAGE ||
		    strstr(err.message, cases[i][1]) == NULL ||
		    strstr(err.hint, cases[i][2]) == NULL)
			fail_msg(
			    "%s: %s: %s", cases[i][0], err.message, err.hint);
}

/* One test, because getopt_long() keeps its place. */
static void
ranks_the_settings_and_writes_a_rerun(void **state)
{
	static const struct command command = {
	    .name = "x", .takes = TAKES_FOLLOW | TAKES_FROM};
	char target[] = "postgres://me:secret@h/db?password=p&x=1";
	char *argv[] = {"x", "-t", target, "-otarget=lost", "-fF5", "--set",
	    "name=it's", "-T", "a*", NULL};
	struct options options = {.command = &command};
	struct jrn_buf rerun = {0};

	(void)state;
	read_text("[model]\njournal=file\nname=file\ntables=b,c\nexclude=d");
	setenv("JRN_MODEL", path, 1);
	setenv("JRN_SOURCE", "variable", 1);
	setenv("JRN_JOURNAL", "variable", 1);
	assert_int_equal(
	    options_parse(&options, COUNT(argv) - 1, argv, &err), 0);
	assert_string_equal(options.model.source, "variable");
	assert_string_equal(options.model.journal, "file");
	assert_string_equal(options.model.name, "it's");
	assert_non_null(strstr(options.model.target, "me:secret@"));
	assert_int_equal(options.model.selection.tables.count, 1);
	assert_int_equal(options.model.selection.exclude.count, 1);
	assert_string_equal(target, "postgres://me:xxxxxx@h/db?password=x&x=1");
	options_rerun(&options, "7+", &rerun);
	assert_string_equal(rerun.data,
	    "x -t 'postgres://me@h/db?x=1' -o target=lost -f "
	    "--set 'name=it'\\''s' -T 'a*' --from 7+");
	jrn_buf_release(&rerun);
	model_release(&options.model);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(has_defaults),
	    cmocka_unit_test(reads_a_file_as_people_save_it),
	    cmocka_unit_test(converts_utf16),
	    cmocka_unit_test(the_last_section_wins_key_by_key),
	    cmocka_unit_test(names_the_line_and_the_cure),
	    cmocka_unit_test(ranks_the_settings_and_writes_a_rerun),
	};

	return cmocka_run_group_tests(tests, make_file, remove_file);
}
