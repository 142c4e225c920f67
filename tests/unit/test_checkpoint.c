/* Checkpoints as text, and the cuts of snapshots. */
#include <string.h>

#include "story.h"

static const struct jrn_checkpoint sample = {
    UINT64_MAX, 2, 3, 13152, 5, -6, {7, 8, "log.000007:8"}};

static void
a_checkpoint_comes_back_with_its_extra(void **state)
{
	struct jrn_buf extra = {0};

	(void)state;
	for (int len = 0; len < 8; jrn_buf_putc(&extra, (char)(len++ * 60))) {
		struct jrn_checkpoint parsed;
		struct jrn_buf text = {0};
		struct jrn_buf found = {0};

		jrn_checkpoint_format(&sample, &extra, &text);
		assert_memory_equal(text.data, "checkpoint:V1#13152.", 20);
		assert_null(strpbrk(text.data, " \n'\"$&*;<>?\\`|!(){}[]~"));
		assert_ok(
		    jrn_checkpoint_parse(text.data, &parsed, &found, &error));
		assert_memory_equal(&parsed, &sample, sizeof sample);
		assert_int_equal(found.len, len);
		assert_memory_equal(
		    jrn_buf_text(&found), jrn_buf_text(&extra), len);
		jrn_buf_release(&text);
		jrn_buf_release(&found);
	}
	jrn_buf_release(&extra);
}

static void
any_mistyped_or_missing_character_is_refused(void **state)
{
	struct jrn_checkpoint parsed;
	struct jrn_buf text = {0};

	(void)state;
	jrn_checkpoint_format(&sample, NULL, &text);
	for (size_t i = 0; i < text.len; i++) {
		const char right = text.data[i];

		for (int wrong = 0; wrong < 128; wrong++) {
			text.data[i] = (char)wrong;
			assert_code(jrn_checkpoint_parse(
					text.data, &parsed, NULL, &error),
			    wrong == right ? JRN_OK : JRN_EUSAGE);
		}
		text.data[i] = right;
	}
	jrn_buf_putc(&text, 'A');
	assert_code(
	    jrn_checkpoint_parse(text.data, &parsed, NULL, &error), JRN_EUSAGE);
	assert_says("mistyped");
	jrn_buf_release(&text);
}

static void
a_log_cut_holds_what_begins_before_it(void **state)
{
	const struct jrn_cut cut = {.pos = {0, 100, ""}};

	(void)state;
	assert_true(jrn_cut_holds(&cut, &(struct jrn_pos){0, 99, ""}, 0));
	assert_false(jrn_cut_holds(&cut, &cut.pos, 0));
	assert_false(jrn_cut_passed(&cut, &(struct jrn_pos){0, 99, ""}));
	assert_true(jrn_cut_passed(&cut, &cut.pos));
}

static void
tickets_count_for_two_pulls(void **state)
{
	const struct jrn_range tickets[] = {{3, 4}, {9, 9}, {20, 30}};
	const struct jrn_cut cut = {{5, 1, ""}, tickets, 3};

	(void)state;
	for (uint64_t pull = 5; pull <= 8; pull++) {
		const struct jrn_pos begin = {pull, 0, ""};
		const struct jrn_pos end = {pull, 1, ""};

		for (uint64_t n = 0; n < 33; n++) {
			const bool seen =
			    n == 3 || n == 4 || n == 9 || (n >= 20 && n <= 30);

			assert_int_equal(jrn_cut_holds(&cut, &begin, n),
			    pull == 5 || (seen && pull <= 7));
		}
		assert_int_equal(jrn_cut_passed(&cut, &end), pull >= 7);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(a_checkpoint_comes_back_with_its_extra),
	    cmocka_unit_test(any_mistyped_or_missing_character_is_refused),
	    cmocka_unit_test(a_log_cut_holds_what_begins_before_it),
	    cmocka_unit_test(tickets_count_for_two_pulls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
