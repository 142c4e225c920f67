/* The files in tests/samples/v1 hold the entries below, and every release must
 * read them so.  They are never made again; given a folder as its argument,
 * this program writes there the samples of the present format. */
#include <fcntl.h>
#include <unistd.h>

#include "story.h"

#define SAMPLES "tests/samples/v1/"
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define INT(n)                                                                 \
	{                                                                      \
		.kind = JRN_INT, .i = (n)                                      \
	}
#define TEXT(s)                                                                \
	{                                                                      \
		JRN_TEXT, sizeof(s) - 1, .bytes = (s)                          \
	}
#define KIND(k)                                                                \
	{                                                                      \
		.kind = (k)                                                    \
	}
#define ROW(...) ((const struct jrn_value[]){__VA_ARGS__})
#define ORDERS(called, width)                                                  \
	{                                                                      \
		7, "postgres", "public", (called), JRN_TABLE_DEFAULT_SCHEMA,   \
		    columns, (width), {&first, 1}, &primary, 1, &parent, 1,    \
		    &note, 1, 0                                                \
	}
#define TXN(id, time, low, text, captured)                                     \
	(&(const struct jrn_txn){                                              \
	    id, "app", time, {0, low, text}, captured, "", 0})
#define TEN "0123456789"
#define LONG TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN

static const uint32_t first = 0;
static const char *const names[] = {"new", "sent"};
static const struct jrn_column columns[] = {
    {1, "id", JRN_T_INT, JRN_COL_NOT_NULL, 8, 0, "bigint", "", "", NULL, 0,
	KIND(JRN_NULL)},
    {2, "note", JRN_T_ANY, JRN_COL_DYNAMIC, 0, -2, "any", "C", "now()", NULL, 0,
	KIND(JRN_NULL)},
    {4, "state", JRN_T_ENUM, 0, 0, 0, "state", "", "", names, 2, TEXT("new")}};
static const struct jrn_index primary = {
    "orders_pkey", JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY, {&first, 1}, "(id)"};
static const struct jrn_foreign_key parent = {"orders_fk", {&first, 1},
    "public", "carts", names, JRN_CASCADE, JRN_RESTRICT, true};
static const struct jrn_note note = {"type state", "ENUM ('new', 'sent')"};
static const struct jrn_table narrow = ORDERS("orders", 2);
static const struct jrn_table wide = ORDERS("orders", 3);
static const struct jrn_table renamed = ORDERS("sales", 3);
static const struct jrn_member member = {
    "p2", "p1", JRN_BOUND_RANGE, 0, ROW(INT(-100), KIND(JRN_ABSENT)), 2};
static const struct jrn_range tickets[] = {{3, 4}, {300, 300}};
static const struct jrn_cut cut = {{5, 1, "pull-5"}, tickets, 2};

static const struct jrn_entry changes[] = {
    {JRN_SC, .txn = TXN("731", 1000, 16, "0/10", 0)},
    {JRN_CT, JRN_NEEDS_LOAD, .table = &narrow},
    {JRN_PT, .table = &narrow, .row = ROW(INT(1), TEXT("pen")), .ticket = 9},
    {JRN_PT, .table = &narrow, .row = ROW(INT(-70000), TEXT(LONG))},
    {JRN_UP, .table = &narrow, .before = ROW(INT(1), KIND(JRN_ABSENT)),
	.row = ROW({JRN_UINT, .u = UINT64_MAX}, KIND(JRN_UNCHANGED))},
    {JRN_PT, .table = &narrow,
	.row = ROW({JRN_FLOAT, .f = -1.5}, TEXT(LONG LONG LONG))},
    {JRN_CM, JRN_MORE, .txn = TXN("731", 1000, 32, "0/20", 1001)},
    {JRN_SC, .txn = TXN("732", 999, 32, "0/20", 0)},
    {JRN_DL, JRN_CASCADE_OWED, .table = &narrow, .member_rank = 2,
	.before = ROW(KIND(JRN_NULL), {JRN_BYTES, 2, .bytes = "\0\377"})},
    {JRN_CM, .txn = TXN("732", 999, 48, "0/30", 1002)},
    {JRN_HB,
	.txn = &(const struct jrn_txn){"", "", 2000, {0, 64, "0/40"}, 2001,
	    "resume", 6}},
    {JRN_SC, .txn = TXN("733", 3000, 64, "0/40", 0)},
    {JRN_CG, .table = &wide, .previous = &narrow},
    {JRN_FN, .table = &renamed, .previous = &wide},
    {JRN_MA, .table = &renamed, .member = &member},
    {JRN_MN, .table = &renamed, .member = &member},
    {JRN_MD, .table = &renamed, .member = &member},
    {JRN_CR, JRN_REFRESH, .table = &renamed}, {JRN_RG, .table = &renamed},
    {JRN_DT, .table = &renamed},
    {JRN_CM, .txn = TXN("733", 3000, 80, "0/50", 3001)}};

static const struct jrn_entry load[] = {
    {JRN_LB, JRN_RESUMABLE, .table = &narrow, .cut = &cut, .row_estimate = 1},
    {JRN_PT, .table = &narrow, .row = ROW(INT(1), TEXT(LONG LONG))},
    {JRN_LC, .table = &narrow, .row = ROW(INT(1), KIND(JRN_ABSENT))},
    {JRN_LE, .table = &narrow}};

static const struct jrn_header header = {JRN_RECEIVER, "postgres", "log",
    "sample", {0x1122334455667788, 42, .time = 500, .pos = {0, 8, "0/8"}}, "",
    0, ""};

static struct jrn_checkpoint
check_sample(const char *path, const struct jrn_entry *entries, size_t count)
{
	const struct jrn_txn *txn = &(const struct jrn_txn){
	    "", "", header.start.time, header.start.pos, 0, "", 0};
	struct jrn_checkpoint end;
	struct jrn_reader *reader;
	struct jrn_entry entry;

	assert_ok(jrn_reader_open(&reader, path, &error));
	assert_string_equal(jrn_reader_header(reader)->source, header.source);
	for (size_t i = 0; i < count; i++) {
		struct jrn_entry expected = entries[i];

		expected.txn = txn = expected.txn != NULL ? expected.txn : txn;
		assert_ok(jrn_reader_next(reader, &entry, &error));
		assert_int_equal(digest_entry(&entry), digest_entry(&expected));
	}
	assert_code(jrn_reader_next(reader, &entry, &error), JRN_END);
	end = *jrn_reader_checkpoint(reader);
	jrn_reader_close(reader);
	return end;
}

static void
version_1_is_read(void **state)
{
	const struct jrn_checkpoint end =
	    check_sample(SAMPLES "shop", changes, COUNT(changes));
	struct jrn_buf text = {0};

	(void)state;
	jrn_checkpoint_format(&end, NULL, &text);
	assert_string_equal(text.data,
	    "checkpoint:V1#24."
	    "iHdmVUQzIhEqAAAAAAAAABAlSabK1UIWGEkNYQ4Whb178C4AUDAvNTAAAEbJQps");
	jrn_buf_release(&text);
	check_sample(SAMPLES "load.jrn", load, COUNT(load));
}

static void
add_all(
    struct jrn_writer *writer, const struct jrn_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert_ok(jrn_writer_add(writer, &entries[i], &error));
		if (entries[i].type == JRN_HB)
			assert_ok(jrn_writer_sync(writer, &error));
	}
	assert_ok(jrn_writer_finish(writer, &error));
	jrn_writer_close(writer);
}

static int
write_samples(const char *folder)
{
	struct jrn_writer_options options = {1 << 20, 1, 200};
	struct jrn_header load_header = header;
	struct jrn_writer *writer;
	int fd;

	assert_int_equal(chdir(folder), 0);
	assert_ok(
	    jrn_writer_open(&writer, "shop", &header, NULL, &options, &error));
	add_all(writer, changes, 10);
	options.receiver_size = 300;
	assert_ok(
	    jrn_writer_open(&writer, "shop", NULL, NULL, &options, &error));
	add_all(writer, changes + 10, COUNT(changes) - 10);
	load_header.kind = JRN_LOAD;
	fd = open("load.jrn", O_WRONLY | O_CREAT | O_EXCL, 0600);
	assert_ok(jrn_writer_open_stream(
	    &writer, fd, &load_header, NULL, &options, &error));
	add_all(writer, load, COUNT(load));
	return close(fd);
}

int
main(int argc, char *argv[])
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_is_read)};

	if (argc > 1)
		return write_samples(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
