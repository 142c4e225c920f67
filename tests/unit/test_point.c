/* Points as people type them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "jrn.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SECONDS(n) ((int64_t)(n)*1000000)

/* 2026-12-25T04:00:00Z, a Friday. */
#define FOUR SECONDS(1798171200)
#define NOW (FOUR + SECONDS(7200))

static int
in_berlin(void **state)
{
	(void)state;
	return setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
}

static struct jrn_point
parse(const char *text, enum jrn_point_kind kind)
{
	struct jrn_point point;
	struct jrn_error err;

	if (jrn_point_parse(text, NOW, &point, &err) != JRN_OK)
		fail_msg("%s: %s", text, err.message);
	if (point.kind != kind)
		fail_msg("%s has kind %d", text, point.kind);
	return point;
}

static void
reads_sequences(void **state)
{
	(void)state;
	parse("first", JRN_AT_FIRST);
	parse(" END\r\n", JRN_AT_END);
	assert_int_equal(parse("13152", JRN_AT_SEQ).checkpoint.seq, 13152);
	assert_int_equal(parse("010", JRN_AT_SEQ).checkpoint.seq, 10);
	assert_int_equal(
	    parse("20261225", JRN_AT_SEQ).checkpoint.seq, 20261225);
	assert_int_equal(parse("seq:7+", JRN_AFTER_SEQ).checkpoint.seq, 7);
	assert_int_equal(parse("7", JRN_AT_SEQ).receiver, 0);
	assert_int_equal(parse("000003.JRN:9", JRN_AT_SEQ).receiver, 3);
	assert_int_equal(
	    parse("a/000003.JRN:9+", JRN_AFTER_SEQ).checkpoint.seq, 9);
}

static void
reads_positions(void **state)
{
	static const struct {
		const char *text;
		uint64_t high, low;
	} cases[] = {
	    {"0/16B3748", 0, 0x16B3748},
	    {"1a/0", 0, 0x1a00000000},
	    {"pos:12/25", 0, 0x1200000025},
	    {"pull-7", 7, 1},
	    {"log.000123:1777888", 123, 1777888},
	    {"00002717:00000e08:0003", 0x2717, 0xe080003},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const struct jrn_pos pos =
		    parse(cases[i].text, JRN_AFTER_POS).checkpoint.pos;

		assert_int_equal(pos.high, cases[i].high);
		assert_int_equal(pos.low, cases[i].low);
		assert_non_null(strstr(cases[i].text, pos.text));
	}
	parse("0-1-100", JRN_AFTER_TXN);
	parse("pos:2026-12-25", JRN_AFTER_TXN);
	parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:23", JRN_AFTER_TXN);
}

static void
reads_times(void **state)
{
	static const struct {
		const char *text;
		int64_t after_four;
	} cases[] = {
	    {"2026-12-25 05:00", 0},
	    {"2026-12-25T04:00:00.5Z", 500000},
	    {"2026-12-25 04:00:00,123456789+00", 123456},
	    {"2026-12-25 05:00+01:00", 0},
	    {"2026-12-24 22:30 -0530", 0},
	    {"2026-12-25 04:00 UTC", 0},
	    {"2026/12/25 5:00", 0},
	    {"20261225T040000Z", 0},
	    {"25.12.2026 05:00", 0},
	    {"12/25/2026 5:00 AM", 0},
	    {"25-Dec-2026 05:00", 0},
	    {"December 25th, 2026 at 5pm", SECONDS(12 * 3600)},
	    {"Fri Dec 25 04:00:00 UTC 2026", 0},
	    {"Fri, 25 Dec 2026 05:00:00 +0100", 0},
	    {"@1798171200", 0},
	    {"2026-12-25", SECONDS(-5 * 3600)},
	    {"time:20261225", SECONDS(-5 * 3600)},
	    {"2026-12-25 12:00 am", SECONDS(-5 * 3600)},
	    {"2026-07-25 06:00", SECONDS(-153 * 86400)},
	    {"2028-02-29 05:00", SECONDS(431 * 86400)},
	    {"today", SECONDS(-5 * 3600)},
	    {"05:00", 0},
	    {"20:00-08:00", 0},
	    {"yesterday 05:00", SECONDS(-86400)},
	    {"now", SECONDS(7200)},
	    {"15 minutes ago", SECONDS(6300)},
	    {"1h 30m ago", SECONDS(1800)},
	    {"an hour ago", SECONDS(3600)},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		if (parse(cases[i].text, JRN_AT_TIME).checkpoint.time !=
		    FOUR + cases[i].after_four)
			fail_msg("%s is another time", cases[i].text);
}

static void
reads_checkpoints(void **state)
{
	const struct jrn_checkpoint checkpoint = {.journal_id = 5, .seq = 9};
	struct jrn_buf text = {0};

	(void)state;
	jrn_checkpoint_format(&checkpoint, NULL, &text);
	jrn_buf_putc(&text, '\n');
	assert_int_equal(
	    parse(text.data, JRN_AFTER_CHECKPOINT).checkpoint.seq, 9);
	jrn_buf_release(&text);
}

static void
refuses_by_name(void **state)
{
	static const char *const cases[][2] = {
	    {"", "not a point"},
	    {"-5", "not a point"},
	    {"5++", "not a point"},
	    {"13,152", "not a point"},
	    {"18446744073709551616", "not a point"},
	    {"firstend", "not a point"},
	    {"2 months ago", "not a point"},
	    {"seq:first", "not a sequence"},
	    {"time:13152", "not a time"},
	    {"pos:5", "not a source position"},
	    {"0", "no sequence 0"},
	    {"01/02/2026", "ambiguous"},
	    {"01-02-2026", "ambiguous"},
	    {"25.12.26", "ambiguous"},
	    {"12/25", "ambiguous"},
	    {"Dec 25", "ambiguous"},
	    {"friday 04:00", "ambiguous"},
	    {"2026-02-29", "no such time"},
	    {"2026-13-01", "no such time"},
	    {"2026-12-25 24:00", "no such time"},
	    {"2026-12-25 04:00 CST", "cannot read \"CST\""},
	    {"2026-12-25-04:00", "cannot read"},
	    {"2026-10-25 02:30", "a clock change repeats"},
	    {"2026-03-29 02:30", "a clock change skips"},
	};
	struct jrn_point point;
	struct jrn_error err;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		if (jrn_point_parse(cases[i][0], NOW, &point, &err) !=
			JRN_EUSAGE ||
		    strstr(err.message, cases[i][1]) == NULL)
			fail_msg("%s is not refused so", cases[i][0]);
	jrn_point_parse("2026-10-25 02:30", NOW, &point, &err);
	assert_string_equal(
	    err.hint, "Add +02:00 for the first, or +01:00 for the second.");
}

static void
refuses_another_sources_position(void **state)
{
	const struct jrn_header log = {.engine = "postgres", .method = "log"};
	const struct jrn_header pulls = {
	    .engine = "postgres", .method = "trigger"};
	const struct jrn_point lsn = parse("0/16B3748", JRN_AFTER_POS);
	const struct jrn_point pull = parse("pull-1", JRN_AFTER_POS);
	const struct jrn_point gtid = parse("0-1-100", JRN_AFTER_TXN);
	struct jrn_error err;

	(void)state;
	assert_int_equal(jrn_point_check(&lsn, &log, &err), JRN_OK);
	assert_int_equal(jrn_point_check(&pull, &pulls, &err), JRN_OK);
	assert_int_equal(jrn_point_check(&lsn, &pulls, &err), JRN_EUSAGE);
	assert_int_equal(jrn_point_check(&pull, &log, &err), JRN_EUSAGE);
	assert_int_equal(jrn_point_check(&gtid, &log, &err), JRN_EUSAGE);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(reads_sequences),
	    cmocka_unit_test(reads_positions),
	    cmocka_unit_test(reads_times),
	    cmocka_unit_test(reads_checkpoints),
	    cmocka_unit_test(refuses_by_name),
	    cmocka_unit_test(refuses_another_sources_position),
	};

	return cmocka_run_group_tests(tests, in_berlin, NULL);
}
