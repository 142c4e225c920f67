/* SQL Server's change tables, without a server: LSNs, the order and pairing of
 * rows, old values that were not kept, and changes of structure. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "db/mssql/log.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define INT(n) ((struct jrn_value){.kind = JRN_INT, .i = (n)})
#define TEXT(s) ((struct jrn_value){JRN_TEXT, sizeof(s) - 1, .bytes = (s)})
#define BYTES(s) ((struct jrn_value){JRN_BYTES, sizeof(s) - 1, .bytes = (s)})
#define NONE ((struct jrn_value){.kind = JRN_NULL})
#define ABSENT ((struct jrn_value){.kind = JRN_ABSENT})
#define COLUMN(number, logical, bound, spelled)                                \
	{                                                                      \
		.id = (number), .name = "c", .type = (logical),                \
		.size = (bound), .native = (spelled), .collation = "",         \
		.expression = ""                                               \
	}

static struct jrn_error err;

static void
an_lsn_is_the_point_that_people_type(void **state)
{
	const struct jrn_value lsn =
	    BYTES("\x00\x00\x27\x17\x00\x00\x0e\x08\x00\x03");
	uint8_t bytes[CDC_LSN_BYTES];
	struct jrn_point point;
	struct jrn_pos pos;

	(void)state;
	assert_int_equal(cdc_lsn_read(&lsn, &pos, &err), JRN_OK);
	assert_string_equal(pos.text, "00002717:00000e08:0003");
	assert_int_equal(jrn_point_parse(pos.text, 0, &point, &err), JRN_OK);
	assert_int_equal(jrn_pos_compare(&point.checkpoint.pos, &pos), 0);
	cdc_lsn_write(&point.checkpoint.pos, bytes);
	assert_memory_equal(bytes, lsn.bytes, sizeof bytes);
	assert_int_equal(cdc_lsn_read(&NONE, &pos, &err), JRN_END);
	assert_int_equal(cdc_lsn_read(&BYTES("short"), &pos, &err), JRN_EDATA);
}

static void
neighbouring_lsns_carry(void **state)
{
	static const char *const pairs[][2] = {
	    {"00002717:00000e08:0002", "00002717:00000e08:0003"},
	    {"00002717:00000e07:ffff", "00002717:00000e08:0000"},
	    {"80002716:ffffffff:ffff", "80002717:00000000:0000"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(pairs); i++) {
		struct jrn_point low, high;
		struct jrn_pos after, before;

		assert_int_equal(
		    jrn_point_parse(pairs[i][0], 0, &low, &err), 0);
		assert_int_equal(
		    jrn_point_parse(pairs[i][1], 0, &high, &err), 0);
		after = cdc_lsn_after(&low.checkpoint.pos);
		before = cdc_lsn_before(&high.checkpoint.pos);
		assert_string_equal(after.text, pairs[i][1]);
		assert_string_equal(before.text, pairs[i][0]);
		assert_int_equal(
		    cdc_lsn_block(&after) - cdc_lsn_block(&before), i > 0);
	}
}

/* jrn-capture wrote the sample from the stand-in.  It is never made again. */
static void
a_journal_of_version_1_says_where_to_go_on(void **state)
{
	struct jrn_reader *reader;
	struct jrn_header header;
	struct cdc_resume resume;

	(void)state;
	assert_int_equal(
	    jrn_reader_open(&reader, "tests/samples/v1/mssql-log", &err),
	    JRN_OK);
	header = *jrn_reader_header(reader);
	assert_string_equal(header.start.pos.text, "00000000:00000005:0003");
	assert_int_equal(cdc_resume_read(&header, &resume, &err), JRN_OK);
	assert_int_equal(
	    jrn_pos_compare(&resume.anchor.pos, &header.start.pos), 0);
	assert_int_equal(resume.anchor.local_ms, 0x1a2adc58174);
	assert_int_equal(resume.selected, 3);
	header.resume_len--;
	assert_int_equal(cdc_resume_read(&header, &resume, &err), JRN_EDAMAGED);
	jrn_reader_close(reader);
}

/* Tables of an int key and a text. */

static const uint32_t first_column = 0;
static const struct jrn_column pair[] = {
    COLUMN(1, JRN_T_INT, 4, "int"), COLUMN(2, JRN_T_TEXT, 9, "nvarchar(9)")};
static const uint32_t pair_ordinals[] = {1, 2};
static const enum cdc_keeping pair_keeping[] = {CDC_KEPT, CDC_KEPT};

struct stored {
	uint64_t table;
	uint8_t commit;
	int command;
	uint8_t seqval;
	enum cdc_operation operation;
	int key;
};

static int
add(struct cdc_merge *merge, struct stored stored, struct jrn_value text)
{
	const struct jrn_table table = {.id = stored.table,
	    .columns = pair,
	    .column_count = 2,
	    .key = {&first_column, 1}};
	const struct cdc_layout layout = {&table, pair_ordinals, pair_keeping};
	struct jrn_value values[] = {INT(stored.key), text};
	struct cdc_row row = {
	    .order = {.command = stored.command, .operation = stored.operation},
	    .values = values};

	row.order.commit[3] = stored.commit;
	row.order.seqval[9] = stored.seqval;
	return cdc_merge_add(merge, &layout, &row, &err);
}

/* Each change is COMMIT.TABLE, its type, and its keys. */
static void
assert_merged(const struct stored *rows, size_t count, const char *expected)
{
	struct cdc_merge merge = {0};
	struct jrn_buf told = {0};
	struct cdc_change change;
	int rc = JRN_OK;

	for (size_t i = 0; rc == JRN_OK && i < count; i++)
		rc = add(&merge, rows[i], TEXT(""));
	while (rc == JRN_OK &&
	    (rc = cdc_merge_next(&merge, &change, &err)) == JRN_OK) {
		jrn_buf_printf(&told, "%d.%d %s", (int)change.commit.high,
		    (int)change.table_id, jrn_entry_name(change.type));
		if (change.before != NULL)
			jrn_buf_printf(&told, " -%d", (int)change.before->i);
		if (change.row != NULL)
			jrn_buf_printf(&told, " +%d", (int)change.row->i);
		jrn_buf_puts(&told, "; ");
	}
	assert_string_equal(
	    rc == JRN_EGAP ? strstr(err.message, "has a") : jrn_buf_text(&told),
	    expected);
	jrn_buf_release(&told);
	cdc_merge_release(&merge);
}

static void
tables_merge_by_commit_and_then_by_command(void **state)
{
	static const struct stored rows[] = {
	    {7, 1, 2, 9, CDC_INSERT, 10},
	    {7, 3, 1, 1, CDC_BEFORE, 10},
	    {7, 3, 1, 1, CDC_AFTER, 11},
	    {7, 3, 3, 2, CDC_DELETE, 11},
	    {8, 1, 1, 200, CDC_INSERT, 20},
	    {8, 2, 5, 1, CDC_DELETE, 20},
	    {8, 3, 2, 3, CDC_INSERT, 21},
	    {9, 200, 1, 1, CDC_INSERT, 30},
	};

	(void)state;
	assert_merged(rows, COUNT(rows),
	    "1.8 PT +20; 1.7 PT +10; 2.8 DL -20; 3.7 UP -10 +11; 3.8 PT +21; "
	    "3.7 DL -11; 200.9 PT +30; ");
}

static void
ties_go_by_seqval_and_then_by_operation(void **state)
{
	static const struct stored rows[] = {
	    {7, 1, 0, 2, CDC_INSERT, 1},
	    {8, 1, 0, 1, CDC_INSERT, 2},
	    {8, 1, 0, 2, CDC_DELETE, 3},
	};

	(void)state;
	assert_merged(rows, COUNT(rows), "1.8 PT +2; 1.8 DL -3; 1.7 PT +1; ");
}

static void
half_an_update_is_a_gap(void **state)
{
	static const char half[] = "has a gap: a change table has half an "
				   "update at 00000001:00000000:0000";
	static const struct stored pairs[][2] = {
	    {{7, 1, 1, 1, CDC_INSERT, 1}, {7, 1, 2, 2, CDC_BEFORE, 1}},
	    {{7, 1, 1, 1, CDC_INSERT, 1}, {7, 1, 2, 2, CDC_AFTER, 1}},
	    {{7, 1, 1, 1, CDC_BEFORE, 1}, {7, 1, 1, 1, CDC_INSERT, 1}},
	    {{7, 1, 1, 1, CDC_BEFORE, 1}, {7, 1, 1, 2, CDC_AFTER, 1}},
	    {{7, 1, 1, 1, CDC_BEFORE, 1}, {7, 2, 1, 1, CDC_AFTER, 1}},
	    {{7, 1, 1, 1, CDC_BEFORE, 1}, {8, 1, 1, 1, CDC_AFTER, 1}},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(pairs); i++)
		assert_merged(pairs[i], 2, half);
}

static void
a_large_transaction_waits_on_disk(void **state)
{
	enum { ROWS = 300, TABLES = 3, BYTES = 50000 };
	static char text[BYTES];
	struct cdc_merge merge = {0};
	struct cdc_change change;

	(void)state;
	for (int table = 0; table < TABLES; table++)
		for (int i = table; i < ROWS; i += TABLES) {
			memset(text, 'a' + i % 26, sizeof text);
			assert_int_equal(
			    add(&merge,
				(struct stored){(uint64_t)table + 1, 1, i, 0,
				    CDC_INSERT, i},
				(struct jrn_value){
				    JRN_TEXT, BYTES, .bytes = text}),
			    JRN_OK);
		}
	assert_true(merge.held.len < cdc_merge_size(&merge) / 3);
	for (int i = 0; i < ROWS; i++) {
		memset(text, 'a' + i % 26, sizeof text);
		assert_int_equal(cdc_merge_next(&merge, &change, &err), JRN_OK);
		assert_int_equal(change.row[0].i, i);
		assert_int_equal(change.row[1].len, BYTES);
		assert_memory_equal(change.row[1].bytes, text, BYTES);
	}
	assert_int_equal(cdc_merge_next(&merge, &change, &err), JRN_END);
	cdc_merge_release(&merge);
}

static void
types_keep_their_old_values_as_documented(void **state)
{
	static const struct {
		struct jrn_column column;
		enum cdc_keeping keeping;
	} cases[] = {
	    {COLUMN(1, JRN_T_INT, 4, "int"), CDC_KEPT},
	    {COLUMN(1, JRN_T_TEXT, 4000, "nvarchar(4000)"), CDC_KEPT},
	    {COLUMN(1, JRN_T_TEXT, 0, "nvarchar(max)"), CDC_KEPT_IF_CHANGED},
	    {COLUMN(1, JRN_T_BYTES, 0, "varbinary(max)"), CDC_KEPT_IF_CHANGED},
	    {COLUMN(1, JRN_T_XML, 0, "xml"), CDC_KEPT_IF_CHANGED},
	    {COLUMN(1, JRN_T_TEXT, 0, "ntext"), CDC_NEVER_KEPT},
	    {COLUMN(1, JRN_T_BYTES, 0, "image"), CDC_NEVER_KEPT},
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_int_equal(
		    cdc_keeping_of(&cases[i].column), cases[i].keeping);
}

/* A table with no key: a small column at bit 1, which changes if `moves`, one
 * that does not at bit 2, and a large one at bit 10, whose old value is NULL.
 */
static void
assert_mended(enum cdc_keeping keeping, bool moves, struct jrn_value new,
    struct jrn_value mask, struct jrn_value expected)
{
	const struct jrn_table table = {
	    .columns = (const struct jrn_column[3]){{0}}, .column_count = 3};
	const struct cdc_layout layout = {&table, (const uint32_t[]){1, 2, 10},
	    (const enum cdc_keeping[]){CDC_KEPT, CDC_KEPT, keeping}};
	const struct jrn_value after[] = {INT(moves), NONE, new};
	struct jrn_value before[] = {INT(0), NONE, NONE};

	assert_int_equal(cdc_mend_before(&layout, before,
			     new.kind == JRN_ABSENT ? NULL : after, &mask),
	    expected.kind != JRN_ABSENT);
	assert_int_equal(before[1].kind, JRN_NULL);
	assert_true(jrn_value_equal(&before[2], &expected));
}

static void
the_mask_tells_unchanged_from_null_in_either_byte_order(void **state)
{
	const enum cdc_keeping max = CDC_KEPT_IF_CHANGED;
	const struct jrn_value big = TEXT("big");

	(void)state;
	assert_mended(max, true, big, BYTES("\x00\x01"), big);
	assert_mended(max, true, big, BYTES("\x01\x00"), big);
	assert_mended(max, false, big, BYTES("\x02\x00"), NONE);
	assert_mended(max, false, big, BYTES("\x00\x02"), NONE);
	assert_mended(max, true, big, BYTES("\x02\x01"), NONE);
	assert_mended(max, true, NONE, NONE, NONE);
	assert_mended(max, false, ABSENT, NONE, NONE);
}

static void
an_old_value_that_nothing_tells_is_not_guessed(void **state)
{
	const struct jrn_value big = TEXT("big");

	(void)state;
	assert_mended(CDC_KEPT_IF_CHANGED, true, big, NONE, ABSENT);
	assert_mended(CDC_KEPT_IF_CHANGED, true, big, BYTES("\x01"), ABSENT);
	assert_mended(CDC_KEPT_IF_CHANGED, true, big, BYTES("\0\0"), ABSENT);
	assert_mended(CDC_NEVER_KEPT, true, big, BYTES("\x00\x01"), big);
	assert_mended(CDC_NEVER_KEPT, false, big, BYTES("\x02\x00"), ABSENT);
	assert_mended(CDC_NEVER_KEPT, false, NONE, BYTES("\x02\x00"), ABSENT);
	assert_mended(CDC_NEVER_KEPT, false, ABSENT, NONE, ABSENT);
}

/* The second column is NOT NULL, and NULL in the one or two rows of a change.
 * Returns the change's type. */
static enum jrn_entry_type
merge_lost(struct jrn_columns key, enum cdc_operation lost_in)
{
	struct jrn_column columns[] = {pair[0], pair[1]};
	const struct jrn_table table = {
	    .columns = columns, .column_count = 2, .key = key};
	const struct cdc_layout layout = {&table, pair_ordinals, pair_keeping};
	const int first = lost_in == CDC_AFTER ? CDC_BEFORE : (int)lost_in;
	const int last = lost_in == CDC_BEFORE ? CDC_AFTER : (int)lost_in;
	struct cdc_merge merge = {0};
	struct cdc_change change;

	columns[1].flags = JRN_COL_NOT_NULL;
	for (int operation = first; operation <= last; operation++) {
		struct jrn_value values[] = {
		    INT(1), operation == (int)lost_in ? NONE : TEXT("x")};
		struct cdc_row row = {
		    .order.operation = operation, .values = values};

		assert_int_equal(
		    cdc_merge_add(&merge, &layout, &row, &err), JRN_OK);
	}
	assert_int_equal(cdc_merge_next(&merge, &change, &err), JRN_OK);
	if (change.type != JRN_CG)
		assert_int_equal(change.before[1].kind, JRN_ABSENT);
	cdc_merge_release(&merge);
	return change.type;
}

static void
a_null_that_cannot_be_is_not_believed(void **state)
{
	const struct jrn_columns key = {&first_column, 1}, none = {0};
	const struct jrn_columns lost_key = {(const uint32_t[]){1}, 1};

	(void)state;
	assert_int_equal(merge_lost(key, CDC_DELETE), JRN_DL);
	assert_int_equal(merge_lost(key, CDC_BEFORE), JRN_UP);
	assert_int_equal(merge_lost(key, CDC_AFTER), JRN_CG);
	assert_int_equal(merge_lost(key, CDC_INSERT), JRN_CG);
	assert_int_equal(merge_lost(none, CDC_DELETE), JRN_CG);
	assert_int_equal(merge_lost(lost_key, CDC_BEFORE), JRN_CG);
}

static const struct jrn_table two_columns = {
    .columns = pair, .column_count = 2, .key = {&first_column, 1}};

/* Of a table that now has these after its key. */
static enum cdc_verdict
judge(struct jrn_column second, const struct jrn_column *third,
    struct cdc_history history)
{
	const struct jrn_column columns[] = {
	    pair[0], second, third != NULL ? *third : second};
	struct jrn_table today = two_columns;

	today.columns = columns;
	today.column_count += third != NULL;
	return cdc_judge(&two_columns, &today, &history);
}

static void
only_what_a_definition_cannot_tell_costs_a_refresh(void **state)
{
	const struct cdc_history one = {.count = 1}, retype = {1, .retypes = 1};
	const struct jrn_column wider =
	    COLUMN(2, JRN_T_TEXT, 0, "nvarchar(max)");
	const struct jrn_column shorter =
	    COLUMN(2, JRN_T_TEXT, 5, "nvarchar(5)");
	const struct jrn_column other =
	    COLUMN(2, JRN_T_TEXT, 20, "varchar(20)");
	struct jrn_column added = COLUMN(3, JRN_T_INT, 4, "int");
	struct jrn_table today = two_columns;

	(void)state;
	assert_int_equal(judge(pair[1], NULL, one), CDC_SAME_COLUMNS);
	assert_int_equal(judge(wider, NULL, retype), CDC_RESHAPED);
	assert_int_equal(judge(shorter, NULL, retype), CDC_REWRITTEN);
	assert_int_equal(judge(other, NULL, retype), CDC_REWRITTEN);
	assert_int_equal(judge(pair[1], NULL, retype), CDC_REWRITTEN);
	assert_int_equal(
	    judge(pair[1], NULL, (struct cdc_history){1, .moves_rows = true}),
	    CDC_STALE);
	assert_int_equal(judge(added, NULL, one), CDC_RESHAPED);
	assert_int_equal(judge(pair[1], &added, one), CDC_RESHAPED);
	assert_int_equal(
	    judge(pair[1], &added, (struct cdc_history){0}), CDC_STALE);
	added.expression = "(7)";
	assert_int_equal(judge(pair[1], &added, one), CDC_STALE);
	added.flags = JRN_COL_GENERATED | JRN_COL_UNLOGGED;
	assert_int_equal(judge(pair[1], &added, one), CDC_RESHAPED);
	today.key.count = 0;
	assert_int_equal(cdc_judge(&two_columns, &today, &one), CDC_STALE);
}

static void
a_lost_unique_index_is_heeded_at_once(void **state)
{
	const struct jrn_index unique = {
	    .flags = JRN_INDEX_UNIQUE, .columns = {(const uint32_t[]){1}, 1}};
	const struct cdc_history none = {0};
	struct jrn_table indexed = two_columns;

	(void)state;
	indexed.indexes = &unique;
	indexed.index_count = 1;
	assert_int_equal(
	    cdc_judge(&indexed, &two_columns, &none), CDC_REWRITTEN);
	assert_int_equal(
	    cdc_judge(&two_columns, &indexed, &none), CDC_SAME_COLUMNS);
}

/* Table 7 has two instances, of which only the second has its new column. */
static void
an_instance_serves_from_its_start_and_only_ours_make_room(void **state)
{
	static const struct cdc_column captured[] = {{"id", 1, 1}, {"v", 2, 2}};
	struct cdc_instance both[] = {
	    {"theirs", 70, 7, {.low = 10}, captured, 1, &both[1]},
	    {"jrn_7_1", 71, 7, {.low = 20}, captured, 2, NULL}};
	struct cdc_source source = {.instances = {both, 2}};
	const struct cdc_instances *all = &source.instances;
	struct jrn_column columns[] = {pair[0], pair[1]};
	struct jrn_table table = {
	    .id = 7, .name = "t", .columns = columns, .column_count = 2};

	(void)state;
	assert_null(cdc_instance_at(all, &table, &(struct jrn_pos){.low = 9}));
	assert_ptr_equal(
	    cdc_instance_at(all, &table, &(struct jrn_pos){.low = 19}),
	    &both[0]);
	assert_ptr_equal(
	    cdc_instance_at(all, &table, &(struct jrn_pos){.low = 20}),
	    &both[1]);
	assert_ptr_equal(cdc_instance_covering(all, &table), &both[1]);

	columns[1] =
	    (struct jrn_column)COLUMN(3, JRN_T_TEXT, 0, "nvarchar(max)");
	assert_null(cdc_instance_covering(all, &table));
	assert_int_equal(cdc_check_table(&source, &table, &err), JRN_OK);
	source.limits_values = true;
	assert_int_equal(cdc_check_table(&source, &table, &err), JRN_EUSAGE);
	assert_non_null(strstr(err.hint, "'max text repl size', -1"));
	columns[1] = (struct jrn_column)COLUMN(3, JRN_T_TEXT, 0, "nvarchar(9)");
	assert_int_equal(cdc_check_table(&source, &table, &err), JRN_OK);
	table.flags = JRN_TABLE_NARROWED;
	assert_int_equal(cdc_check_table(&source, &table, &err), JRN_EUSAGE);
	source.limits_values = false;
	both[1].name = "jrn_8_1";
	assert_int_equal(cdc_check_table(&source, &table, &err), JRN_EUSAGE);
	assert_non_null(strstr(err.message, "no third capture instance"));
	assert_int_equal(cdc_enable_table(&source, &table, &err), JRN_EUSAGE);
	assert_non_null(strstr(err.hint, "--print-sql"));
}

/* Column 2 was dropped, and column 3 was added with its name. */
static void
a_dropped_column_does_not_pass_for_its_namesake(void **state)
{
	static const struct cdc_column before[] = {{"id", 1, 1}, {"c", 0, 2}};
	static const struct cdc_column after[] = {{"id", 1, 1}, {"c", 3, 2}};
	const struct cdc_instance new = {.columns = after, .column_count = 2};
	const struct cdc_instance old = {
	    .columns = before, .column_count = 2, .newer = &new};
	struct jrn_column columns[] = {pair[0], pair[1]};
	const struct jrn_table table = {.columns = columns, .column_count = 2};

	(void)state;
	assert_true(cdc_instance_has_all(&old, &table));
	assert_false(cdc_instance_has_all(&new, &table));
	columns[1].id = 3;
	assert_false(cdc_instance_has_all(&old, &table));
	assert_true(cdc_instance_has_all(&new, &table));
}

static int
script_for(const char *schema, const char *name, struct jrn_buf *sql)
{
	const struct cdc_source source = {
	    .ms = &(struct ms){.database = "shop"}};
	struct jrn_table table = {.id = 7, .schema = schema, .name = name};
	const struct jrn_catalog tables = {
	    .tables = (struct jrn_table *[]){&table}, .count = 1};

	jrn_buf_reset(sql);
	return cdc_script(&source, &tables, sql, &err);
}

static void
a_script_names_its_database_and_nothing_that_a_client_obeys(void **state)
{
	static const char start[] = "USE [shop];\nSET LOCK_TIMEOUT ";
	struct jrn_buf sql = {0};

	(void)state;
	assert_int_equal(script_for("dbo", "it's $5", &sql), JRN_OK);
	assert_memory_equal(sql.data, start, strlen(start));
	assert_non_null(strstr(sql.data, "N'it''s $5'"));
	assert_int_equal(script_for("dbo", "a\nGO\nb", &sql), JRN_EUSAGE);
	assert_int_equal(script_for("$(a)", "t", &sql), JRN_EUSAGE);
	assert_non_null(strstr(err.message, "in a script"));
	jrn_buf_release(&sql);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(an_lsn_is_the_point_that_people_type),
	    cmocka_unit_test(neighbouring_lsns_carry),
	    cmocka_unit_test(a_journal_of_version_1_says_where_to_go_on),
	    cmocka_unit_test(tables_merge_by_commit_and_then_by_command),
	    cmocka_unit_test(ties_go_by_seqval_and_then_by_operation),
	    cmocka_unit_test(half_an_update_is_a_gap),
	    cmocka_unit_test(a_large_transaction_waits_on_disk),
	    cmocka_unit_test(types_keep_their_old_values_as_documented),
	    cmocka_unit_test(
		the_mask_tells_unchanged_from_null_in_either_byte_order),
	    cmocka_unit_test(an_old_value_that_nothing_tells_is_not_guessed),
	    cmocka_unit_test(a_null_that_cannot_be_is_not_believed),
	    cmocka_unit_test(
		only_what_a_definition_cannot_tell_costs_a_refresh),
	    cmocka_unit_test(a_lost_unique_index_is_heeded_at_once),
	    cmocka_unit_test(
		an_instance_serves_from_its_start_and_only_ours_make_room),
	    cmocka_unit_test(a_dropped_column_does_not_pass_for_its_namesake),
	    cmocka_unit_test(
		a_script_names_its_database_and_nothing_that_a_client_obeys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
