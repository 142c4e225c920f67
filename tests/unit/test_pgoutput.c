/* PostgreSQL's messages and record texts, whole and cut short. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "db/postgres/changes.h"

#define HEADER                                                                 \
	"w\0\0\0\1\0\0\0\2"                                                    \
	"\0\0\0\0\0\0\0\0"                                                     \
	"\0\0\0\0\0\0\0\5"
#define MESSAGE(text)                                                          \
	{                                                                      \
		(text), sizeof(text) - 1                                       \
	}

static const struct {
	const char *bytes;
	size_t len;
} messages[] = {
    MESSAGE(HEADER "U\0\0\1\0"
		   "K\0\2"
		   "t\0\0\0\1"
		   "7n"
		   "N\0\2"
		   "t\0\0\0\2"
		   "42u"),
    MESSAGE(HEADER "R\0\0\1\0"
		   "s\0"
		   "t\0"
		   "d\0\1"
		   "\1id\0"
		   "\0\0\0\27"
		   "\377\377\377\377"),
    MESSAGE(HEADER "T\0\0\0\2\0"
		   "\0\0\0\11"
		   "\0\0\1\0"),
    MESSAGE("k\0\0\0\0\0\0\0\3"
	    "\0\0\0\0\0\0\0\0"
	    "\1"),
};

static struct pgoutput_message m;
static struct jrn_error err;

static void
decode(size_t i)
{
	assert_int_equal(
	    pgoutput_decode(&m, messages[i].bytes, messages[i].len, &err),
	    JRN_OK);
}

static void
assert_field(const struct jrn_value *field, const char *text)
{
	assert_int_equal(field->kind, JRN_TEXT);
	assert_int_equal(field->len, strlen(text));
	assert_true(memcmp(field->bytes, text, field->len) == 0);
}

static void
messages_are_read(void **state)
{
	(void)state;
	decode(0);
	assert_true(m.kind == PGOUTPUT_UPDATE && m.has_old && m.relid == 256);
	assert_true(m.lsn == UINT64_C(0x100000002) && m.sent == PG_EPOCH + 5);
	assert_field(&m.old.fields[0], "7");
	assert_int_equal(m.old.fields[1].kind, JRN_NULL);
	assert_field(&m.new.fields[0], "42");
	assert_int_equal(m.new.fields[1].kind, JRN_UNCHANGED);
	decode(1);
	assert_true(m.count == 1 && m.columns[0].identifies);
	assert_true(m.columns[0].type == 23 && m.columns[0].modifier == -1);
	assert_string_equal(m.columns[0].name, "id");
	decode(2);
	assert_true(m.count == 2 && pgoutput_truncated(&m, 1) == 256);
	decode(3);
	assert_true(
	    m.kind == PGOUTPUT_KEEPALIVE && m.wants_reply && m.lsn == 3);
}

/* Each copy has just its own length, so that a sanitizer sees any overrun. */
static void
wrong_lengths_are_refused(void **state)
{
	(void)state;
	for (size_t i = 0; i < sizeof messages / sizeof *messages; i++) {
		for (size_t len = 1; len <= messages[i].len + 1; len++) {
			char *copy = malloc(len);

			assert_non_null(copy);
			memcpy(copy, messages[i].bytes, len);
			assert_int_equal(pgoutput_decode(&m, copy, len, &err),
			    len == messages[i].len ? JRN_OK : JRN_EDATA);
			free(copy);
		}
	}
}

static void
records_are_split(void **state)
{
	static const char text[] = "(1,,\"\",\"a \"\"b\"\", (c)\\\\\")";

	(void)state;
	for (size_t len = 1; len < sizeof text; len++) {
		char *copy = malloc(len);
		const bool whole = len == sizeof text - 1;

		assert_non_null(copy);
		memcpy(copy, text, len);
		assert_int_equal(pg_record_split(copy, len, &m.new, &err),
		    whole ? JRN_OK : JRN_EDATA);
		if (whole) {
			assert_int_equal(m.new.count, 4);
			assert_int_equal(m.new.fields[1].kind, JRN_NULL);
			assert_field(&m.new.fields[2], "");
			assert_field(&m.new.fields[3], "a \"b\", (c)\\");
		}
		free(copy);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(messages_are_read),
	    cmocka_unit_test(wrong_lengths_are_refused),
	    cmocka_unit_test(records_are_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
