/* The parsers of MySQL's log, on input that is whole, cut short and damaged.
 * Each piece lies in memory of its own size, so that a sanitizer sees any read
 * beyond it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "binlog_decoder.h"
#include "binlogs.h"
#include "db/mysql/log_group.h"
#include "ddl_world.h"

enum { MOST_EVENTS = 32 };

#define ROW                                                                    \
	"1|-12.500|é|b|x,y|100000001|0.5|2020-02-03|-01:02:03.5|"             \
	"2021-04-05 06:07:08.000009|2001-09-09 01:46:40+00|Ω|"
#define JSON(list) "{\"a\": [" list ", 70000, true], \"k\": \"a longer text\"}"
#define END "|0100|\n"

struct log {
	bool mariadb;
	struct jrn_buf bytes[MOST_EVENTS];
	struct binlog_event events[MOST_EVENTS];
	size_t count;
};

static struct jrn_error err;

static uint8_t *
exact_copy(const void *bytes, size_t len)
{
	uint8_t *copy = malloc(len + (len == 0));

	assert_non_null(copy);
	return memcpy(copy, bytes, len);
}

static void
read_log(struct log *log, const char *const *texts, bool mariadb)
{
	bool checksums = false;

	*log = (struct log){.mariadb = mariadb};
	for (; *texts != NULL; texts++, log->count++) {
		struct jrn_buf *bytes = &log->bytes[log->count];

		for (const char *c = *texts; *c != '\0'; c += 2)
			jrn_buf_putc(bytes,
			    (char)strtoul((char[]){c[0], c[1], 0}, NULL, 16));
		assert_null(binlog_event_read(&log->events[log->count],
		    bytes->data, bytes->len, &checksums));
	}
}

static void
release_log(struct log *log)
{
	for (size_t i = 0; i < log->count; i++)
		jrn_buf_release(&log->bytes[i]);
}

/* With that body in place of event `at`'s.  Returns how many faults there were.
 */
static size_t
decode_log(
    const struct log *log, size_t at, struct cursor body, struct jrn_buf *out)
{
	struct decoder d = {.mariadb = log->mariadb};

	for (size_t i = 0; i < log->count; i++) {
		struct binlog_event event = log->events[i];

		if (i == at)
			event.body = body;
		decoder_take(&d, &event);
	}
	if (out != NULL)
		jrn_buf_add(out, d.out.data, d.out.len);
	decoder_release(&d);
	return d.faults;
}

static void
assert_log_has(const char *const *texts, bool mariadb, const char *const *parts)
{
	struct jrn_buf out = {0};
	struct log log;
	const char *at;

	read_log(&log, texts, mariadb);
	assert_int_equal(
	    decode_log(&log, log.count, (struct cursor){0}, &out), 0);
	for (at = jrn_buf_text(&out); *parts != NULL; at += strlen(*parts++))
		if ((at = strstr(at, *parts)) == NULL) {
			fail_msg("no \"%s\" in %s", *parts, out.data);
			break;
		}
	jrn_buf_release(&out);
	release_log(&log);
}

static void
whole_events_give_their_values(void **state)
{
	(void)state;
	assert_log_has(mariadb_events, true,
	    (const char *[]){ROW JSON("1, 2.5") END, "TRUNCATE TABLE t",
		ROW JSON("1, 2.5") END, "prepare X'78',X'',1",
		"XA COMMIT X'78',X'',1", NULL});
	assert_log_has(mysql_events, false,
	    (const char *[]){":tag:1", ROW JSON("1, 2.5") END,
		ROW JSON("7, 2.5") END, ROW JSON("7") END, NULL});
}

static void
checksums_find_any_cut_or_flipped_bit(void **state)
{
	struct binlog_event event;
	struct log log;

	(void)state;
	read_log(&log, mysql_events, false);
	for (size_t i = 1; i < log.count; i++)
		for (size_t at = 0; at < log.bytes[i].len; at++) {
			uint8_t *cut = exact_copy(log.bytes[i].data, at);
			uint8_t *flipped =
			    exact_copy(log.bytes[i].data, log.bytes[i].len);
			bool checksums = true;

			assert_non_null(
			    binlog_event_read(&event, cut, at, &checksums));
			flipped[at] ^= (uint8_t)(1 << at % 8);
			assert_non_null(binlog_event_read(
			    &event, flipped, log.bytes[i].len, &checksums));
			free(cut);
			free(flipped);
		}
	release_log(&log);
}

/* The linker has the reader take its events from here, not from a server. */
static const struct binlog_event *coming;
int next_event(struct log_stream *stream, struct binlog_event *event,
    struct jrn_error *error) __asm__("__wrap_log_stream_next");

int
next_event(struct log_stream *stream, struct binlog_event *event,
    struct jrn_error *error)
{
	(void)stream;
	(void)error;
	*event = *coming++;
	return JRN_OK;
}

/* Reads MariaDB's first transaction, with its rows' event so disguised. */
static int
read_disguised(uint8_t type, uint8_t flags)
{
	enum { GTID = 2, ROWS = 4, XID = 5, TYPE_AT = 4, FLAGS_AT = 17 };
	const struct jrn_pos limit = {.high = UINT64_MAX};
	struct log_source source = {.stem = "log"};
	struct log_reader reader = {.stream.source = &source,
	    .depth = LOG_BOUNDARIES,
	    .group = calloc(1, sizeof *reader.group)};
	bool checksums = false;
	struct log log;
	int rc;

	assert_non_null(reader.group);
	read_log(&log, mariadb_events, true);
	log.bytes[ROWS].data[TYPE_AT] = (char)type;
	log.bytes[ROWS].data[FLAGS_AT] = (char)flags;
	assert_null(binlog_event_read(&log.events[ROWS], log.bytes[ROWS].data,
	    log.bytes[ROWS].len, &checksums));
	coming = &log.events[GTID];
	assert_int_equal(log_reader_next(&reader, &limit, &err), JRN_OK);
	assert_ptr_equal(coming, &log.events[XID + 1]);
	rc = log_txn_check(&reader.txn, &err);
	log_reader_close(&reader);
	release_log(&log);
	return rc;
}

static void
an_unknown_event_stops_with_the_cure_unless_ignorable(void **state)
{
	(void)state;
	assert_int_equal(read_disguised(200, BINLOG_IGNORABLE), JRN_OK);
	assert_int_equal(read_disguised(200, 0), JRN_EGAP);
	assert_string_equal(err.message,
	    "a transaction has an event of type 200, which this release does "
	    "not know");
	assert_non_null(strstr(err.hint, "jrn-capture --refresh"));
}

/* A server may write no checksums. */
static void
damage_bodies(const char *const *texts, bool mariadb)
{
	static const uint8_t damages[] = {0x01, 0x08, 0x80, 0xff};
	struct log log;

	read_log(&log, texts, mariadb);
	for (size_t i = 0; i < log.count; i++) {
		const struct cursor body = log.events[i].body;
		const enum binlog_kind kind = log.events[i].kind;

		for (size_t at = 0; at < body.left; at++) {
			uint8_t *cut = exact_copy(body.next, at);
			uint8_t *bytes = exact_copy(body.next, body.left);
			const size_t faults =
			    decode_log(&log, i, cursor_over(cut, at), NULL);

			/* All of a row is needed, and all of a compressed
			 * whole. */
			if (kind == BINLOG_PAYLOAD ||
			    (kind == BINLOG_ROWS && at > 16))
				assert_int_not_equal(faults, 0);
			for (size_t k = 0; k < sizeof damages; k++) {
				bytes[at] = body.next[at] ^ damages[k];
				(void)decode_log(&log, i,
				    cursor_over(bytes, body.left), NULL);
			}
			free(cut);
			free(bytes);
		}
	}
	release_log(&log);
}

static void
damaged_bodies_are_read_within_their_bounds(void **state)
{
	(void)state;
	damage_bodies(mariadb_events, true);
	damage_bodies(mysql_events, false);
}

#define UUID "3e11fa47-71ca-11e1-9e33-c80aa9429562"

static void
gtid_sets_merge_and_compare(void **state)
{
	static const char text[] = UUID ":7:1-3:night:2,\n" UUID ":4-5,0-1-9";
	struct gtid_set set = {0}, part = {0};
	struct jrn_buf out = {0};

	(void)state;
	assert_true(gtid_set_parse(&set, text, strlen(text)));
	gtid_set_format(&set, &out);
	assert_string_equal(
	    out.data, "0-1-9," UUID ":1-5," UUID ":7," UUID ":night:2");
	assert_true(
	    gtid_set_parse(&part, "0-2-8," UUID ":2-5", strlen(UUID) + 10));
	assert_true(gtid_set_covers(&set, &part));
	assert_true(gtid_set_parse(&part, "0-2-9", 5));
	assert_false(gtid_set_covers(&set, &part));
	assert_false(gtid_set_parse(&part, UUID ":5-2", strlen(UUID) + 4));
	assert_false(gtid_set_parse(&part, "0-1-18446744073709551616", 24));
	for (size_t len = 0; len < strlen(text); len++) {
		char *cut = (char *)exact_copy(text, len);

		(void)gtid_set_parse(&part, cut, len);
		free(cut);
	}
	gtid_set_release(&set);
	gtid_set_release(&part);
	jrn_buf_release(&out);
}

static const char *const statements[] = {
    "CREATE TABLE t (id int PRIMARY KEY, `a``b` enum('x','it''s') NOT NULL "
    "DEFAULT 'x', "
    "d date, g int AS (id + 1), KEY k (d, id), CONSTRAINT f FOREIGN KEY (id) "
    "REFERENCES "
    "p (id) ON DELETE CASCADE) /*!50100 PARTITION BY RANGE (id) (PARTITION a "
    "VALUES "
    "LESS THAN (5), PARTITION b VALUES LESS THAN MAXVALUE) */",
    "ALTER TABLE db.t ADD n decimal(5,2) DEFAULT -1.5 AFTER id, CHANGE d day "
    "date, "
    "ADD (b bit(3) DEFAULT b'101', v varchar(3) DEFAULT _utf8mb4'A'), DROP KEY "
    "k -- .",
    "ALTER TABLE t DROP PARTITION a",
    "CREATE UNIQUE INDEX u ON t (v(2) DESC)",
    "UPDATE t SET v = '\\''",
    "RENAME TABLE t TO s",
};

static struct jrn_catalog tables;

static void
follow(const char *text, size_t len)
{
	struct ddl_world world = world_of(&tables, MY_MYSQL);
	char *copy = (char *)exact_copy(text, len);
	const struct ddl_statement statement = {copy, len, .database = "db"};

	assert_int_equal(ddl_follow(&world, &statement, &err), JRN_OK);
	free(copy);
}

static void
follow_first(size_t count)
{
	jrn_catalog_release(&tables);
	for (size_t i = 0; i < count; i++)
		follow(statements[i], strlen(statements[i]));
}

static void
statements_are_followed_whole_and_survived_in_part(void **state)
{
	const size_t count = sizeof statements / sizeof *statements;
	const struct jrn_table *table;

	(void)state;
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < strlen(statements[i]); at++) {
			char *damaged = strdup(statements[i]);

			follow_first(i);
			follow(damaged, at);
			follow_first(i);
			damaged[at] = "(),'` "[at % 6];
			follow(damaged, strlen(damaged));
			free(damaged);
		}
	follow_first(count);
	table = jrn_catalog_find_name(&tables, "db", "s");
	assert_non_null(table);
	assert_int_equal(table->flags & JRN_TABLE_STALE, 0);
	assert_int_equal(table->column_count, 7);
	assert_memory_equal(table->columns[1].fill.bytes, "-1.50", 5);
	assert_string_equal(table->columns[3].name, "day");
	assert_int_equal(table->columns[3].id, 3);
	jrn_catalog_release(&tables);
}

static bool
names_ours(const char *session, const char *text)
{
	struct ddl_world world = world_of(&tables, MY_MYSQL);
	const struct ddl_statement statement = {
	    text, strlen(text), .database = session};

	assert_int_equal(ddl_follow(&world, &statement, &err), JRN_OK);
	jrn_catalog_release(&tables);
	return world.was_named;
}

static void
a_statement_is_ours_by_any_of_its_names(void **state)
{
	static const char *const ours[] = {"TRUNCATE db.t", "DROP DATABASE db",
	    "DROP TABLE a, db.t", "RENAME TABLE a TO b, db.t TO c",
	    "ALTER TABLE a ADD n int, RENAME TO db.t",
	    "ALTER TABLE a EXCHANGE PARTITION p WITH TABLE db.t",
	    "CREATE INDEX i ON `db`.t (n)", "UPDATE a, db.t SET n = 1"};

	(void)state;
	for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
		assert_true(names_ours("other", ours[i]));
	assert_true(names_ours("db", "ALTER TABLE unknown ADD n int"));
	assert_false(names_ours("other", "CREATE TABLE db (db int)"));
	assert_false(names_ours("db", "ALTER TABLE other.t ADD db int"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
	    cmocka_unit_test(whole_events_give_their_values),
	    cmocka_unit_test(checksums_find_any_cut_or_flipped_bit),
	    cmocka_unit_test(
		an_unknown_event_stops_with_the_cure_unless_ignorable),
	    cmocka_unit_test(damaged_bodies_are_read_within_their_bounds),
	    cmocka_unit_test(gtid_sets_merge_and_compare),
	    cmocka_unit_test(
		statements_are_followed_whole_and_survived_in_part),
	    cmocka_unit_test(a_statement_is_ours_by_any_of_its_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
