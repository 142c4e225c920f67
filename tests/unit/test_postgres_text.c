/* What the PostgreSQL driver reads of the server's text: values, rows of COPY
 * and table definitions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#ifdef WITH_postgres
#include "db/postgres/postgres.h"

static const char definition_text[] =
    "{T,16400,public,\"a \\\"b\\\"\",r,i,p}"
    "{C,1,id,int4,23,-1,Na,integer,NULL,NULL,NULL}"
    "{C,3,cost,numeric,1700,329730,N,\"numeric(5,-2)\",NULL,100,\"{100}\"}"
    "{C,4,m,enum,16390,-1,D,public.feeling,NULL,NULL,\"{\\\"NULL\\\"}\",\"\","
    "\"NULL\"}"
    "{C,5,b,box,603,-1,\"\",box,NULL,NULL,\"{(1,1),(0,0)}\"}"
    "{I,pk,UPCDL,\"CREATE UNIQUE INDEX pk ON \\\"x USING y\\\" USING btree "
    "(id)\",1}"
    "{I,by_cost,UR,NULL,3,1}"
    "{F,fk,s,parent,c,n,true,3,price}"
    "{N,\"domain public.feeling\",public.mood}";

static void
reads_a_definition(void **state)
{
	struct jrn_arena arena = {0};
	struct pg_definition d;
	struct jrn_error err;

	(void)state;
	assert_int_equal(pg_definition_parse(definition_text,
			     strlen(definition_text), &d, &arena, &err),
	    JRN_OK);
	assert_string_equal(d.table.name, "a \"b\"");
	assert_int_equal(d.table.column_count, 4);
	assert_true(d.attributes[0].always_identity);
	assert_int_equal(d.columns[0].fill.kind, JRN_NULL);
	assert_int_equal(d.columns[1].size, 5);
	assert_int_equal(d.columns[1].scale, -2);
	assert_int_equal(d.columns[2].label_count, 2);
	assert_string_equal(d.columns[2].labels[1], "NULL");
	assert_int_equal(d.columns[2].fill.len, strlen("NULL"));
	assert_int_equal(d.columns[3].fill.len, strlen("(1,1),(0,0)"));
	assert_string_equal(d.table.indexes[0].native, "USING btree (id)");
	assert_int_equal(d.table.key.count, 2);
	assert_int_equal(d.table.key.at[0], 1);
	assert_string_equal(d.table.foreign_keys[0].parent_columns[0], "price");
	assert_int_equal(d.table.foreign_keys[0].on_update, JRN_SET_NULL);
	assert_int_equal(d.table.note_count, 2);
	jrn_arena_release(&arena);
}

static void
refuses_a_definition_cut_inside_a_record(void **state)
{
	struct jrn_arena arena = {0};
	struct pg_definition d;
	struct jrn_error err;

	(void)state;
	for (size_t len = 1; len < strlen(definition_text); len++) {
		bool whole = definition_text[len - 1] == '}' &&
		    definition_text[len] == '{';

		assert_int_equal(
		    pg_definition_parse(definition_text, len, &d, &arena, &err),
		    whole ? JRN_OK : JRN_EDATA);
	}
	jrn_arena_release(&arena);
}

static void
refuses_records_that_make_no_table(void **state)
{
	static const char *const texts[] = {
	    "{T,0,public,t,r,d,p}",
	    "{T,1,public,t,r,d}",
	    "{T,1,public,t,r,d,p}{T,2,public,t,r,d,p}",
	    "{T,1,public,t,r,d,p}{I,i,U,NULL,1}",
	    "{T,1,s,t,r,d,p}{C,1,a,int4,23,-1,N,int,NULL,NULL,\"{x}\"}",
	    "{T,1,public,t,r,d,p}{X}",
	    "{N,key,value}",
	    "",
	};
	struct jrn_arena arena = {0};
	struct pg_definition d;
	struct jrn_error err;

	(void)state;
	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++)
		assert_int_equal(pg_definition_parse(texts[i], strlen(texts[i]),
				     &d, &arena, &err),
		    JRN_EDATA);
	jrn_arena_release(&arena);
}

static int
decode(enum jrn_type type, const char *text, struct jrn_value *value)
{
	const struct jrn_column column = {
	    .name = "c", .native = "t", .type = type, .size = 8};
	struct jrn_arena arena = {0};
	struct jrn_error err;
	int rc = pg_decode(&column, text, strlen(text), value, &arena, &err);

	jrn_arena_release(&arena);
	return rc;
}

static void
decodes_only_what_the_type_can_say(void **state)
{
	struct jrn_value value;

	(void)state;
	assert_int_equal(
	    decode(JRN_T_INT, "-9223372036854775808", &value), JRN_OK);
	assert_true(value.i == INT64_MIN);
	assert_int_equal(
	    decode(JRN_T_INT, "9223372036854775808", &value), JRN_EDATA);
	assert_int_equal(
	    decode(JRN_T_INT, "18446744073709551617", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_INT, "-", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_INT, "1.5", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_BOOL, "", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_BOOL, "1", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_FLOAT, "1x", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_BYTES, "\\x0", &value), JRN_EDATA);
	assert_int_equal(decode(JRN_T_BYTES, "\\001", &value), JRN_EDATA);
}

static void
splits_rows_of_copy(void **state)
{
	char row[] = "\\N\t\\\\N\t\ta\\tb\\n\n", two[] = "a\tb\n",
	     none[] = "\n";
	struct jrn_value fields[4];
	struct jrn_error err;

	(void)state;
	assert_int_equal(
	    pg_copy_split(row, strlen(row), fields, 4, &err), JRN_OK);
	assert_int_equal(fields[0].kind, JRN_NULL);
	assert_int_equal(fields[1].len, 2);
	assert_memory_equal(fields[1].bytes, "\\N", 2);
	assert_int_equal(fields[2].len, 0);
	assert_int_equal(fields[3].len, 4);
	assert_memory_equal(fields[3].bytes, "a\tb\n", 4);
	assert_int_equal(
	    pg_copy_split(two, strlen(two), fields, 1, &err), JRN_EDATA);
	assert_int_equal(
	    pg_copy_split(two, strlen(two), fields, 3, &err), JRN_EDATA);
	assert_int_equal(pg_copy_split(none, 1, fields, 0, &err), JRN_OK);
	assert_int_equal(pg_copy_split(none, 1, fields, 1, &err), JRN_OK);
	assert_int_equal(pg_copy_split(none, 0, fields, 0, &err), JRN_EDATA);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(reads_a_definition),
	    cmocka_unit_test(refuses_a_definition_cut_inside_a_record),
	    cmocka_unit_test(refuses_records_that_make_no_table),
	    cmocka_unit_test(decodes_only_what_the_type_can_say),
	    cmocka_unit_test(splits_rows_of_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int
main(void)
{
	print_message("skipped: built without PostgreSQL\n");
	return 0;
}
#endif
