/* Sets of dd_journal's ids.  A gap may be a transaction that has yet to commit,
 * so ranges are never joined across one. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "db/mysql/trigger.h"

enum { IDS_PER_DELETE = 500, FIRST_RANGES = 16 };

static int
add_range(struct my_ids *ids, struct jrn_range range, struct jrn_error *err)
{
	if (ids->count == ids->cap) {
		const size_t cap = ids->cap > 0 ? ids->cap * 2 : FIRST_RANGES;
		struct jrn_range *ranges =
		    realloc(ids->ranges, cap * sizeof *ranges);

		if (ranges == NULL)
			return jrn_fail_memory(err);
		ids->ranges = ranges;
		ids->cap = cap;
	}
	ids->ranges[ids->count++] = range;
	return JRN_OK;
}

int
my_ids_add(struct my_ids *ids, uint64_t id, struct jrn_error *err)
{
	if (ids->count == 0 || id - ids->ranges[ids->count - 1].last > 1)
		return add_range(ids, (struct jrn_range){id, id}, err);
	ids->ranges[ids->count - 1].last = id;
	return JRN_OK;
}

static int
take_id(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	return my_ids_add(context, strtoull(row->bytes, NULL, 10), err);
}

int
my_ids_read(struct my *my, struct my_ids *ids, struct jrn_error *err)
{
	return my_stream(my, "SELECT id FROM dd_journal ORDER BY id", NULL, 0,
	    take_id, ids, err);
}

/* The range, counted from the end of the one before it. */
static struct jrn_range
step_to(const struct my_ids *ids, size_t i)
{
	const uint64_t base = i > 0 ? ids->ranges[i - 1].last : 0;

	return (struct jrn_range){
	    ids->ranges[i].first - base, ids->ranges[i].last - base};
}

/* " FIRST-LAST*TIMES" for each run of equal steps, such as those that
 * auto_increment_increment makes. */
void
my_ids_format(const struct my_ids *ids, struct jrn_buf *out)
{
	for (size_t i = 0, end; i < ids->count; i = end) {
		const struct jrn_range step = step_to(ids, i);

		for (end = i + 1; end < ids->count &&
		     step_to(ids, end).first == step.first &&
		     step_to(ids, end).last == step.last;)
			end++;
		jrn_buf_printf(out, " %" PRIu64 "-%" PRIu64 "*%zu", step.first,
		    step.last, end - i);
	}
}

static bool
take_number(const char **text, char before, uint64_t *number)
{
	char *end;

	if (**text != before)
		return false;
	*number = strtoull(*text + 1, &end, 10);
	*text = end;
	return *number > 0;
}

int
my_ids_parse(struct my_ids *ids, const char *text, struct jrn_error *err)
{
	uint64_t base = 0, first, last, times;

	while (*text != '\0') {
		if (!take_number(&text, ' ', &first) ||
		    !take_number(&text, '-', &last) ||
		    !take_number(&text, '*', &times) || first > last ||
		    times > (UINT64_MAX - 1 - base) / last)
			return jrn_fail(err, JRN_EDAMAGED,
			    "the journal's resume data is not that of a MySQL "
			    "source's triggers");
		for (; times > 0; times--, base += last)
			if (add_range(ids,
				(struct jrn_range){base + first, base + last},
				err) < 0)
				return err->code;
	}
	return JRN_OK;
}

/* REPEATABLE READ would lock the gap in which writers insert. */
int
my_ids_begin(struct my *my, struct jrn_error *err)
{
	if (my_exec(my, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", err) <
	    0)
		return err->code;
	return my_exec(my, "START TRANSACTION", err);
}

static int
send_delete(struct my *my, struct jrn_buf *sql, struct jrn_error *err)
{
	int rc;

	jrn_buf_puts(sql,
	    ") t STRAIGHT_JOIN dd_journal j FORCE INDEX (PRIMARY) ON j.id = "
	    "t.id");
	rc = my_exec_buf(my, sql, err);
	jrn_buf_reset(sql);
	return rc;
}

/* A range or a scan would wait for the rows of open transactions, and MySQL
 * scans for a mere list whatever the hint. */
int
my_ids_delete(struct my *my, const struct my_ids *ids, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	size_t listed = 0;
	int rc = JRN_OK;

	for (size_t i = 0; rc == JRN_OK && i < ids->count; i++) {
		for (uint64_t id = ids->ranges[i].first;
		     rc == JRN_OK && id <= ids->ranges[i].last; id++) {
			if (sql.len == 0)
				jrn_buf_puts(
				    &sql, "DELETE j FROM (SELECT 0 id");
			jrn_buf_printf(&sql, " UNION ALL SELECT %" PRIu64, id);
			if (++listed % IDS_PER_DELETE == 0)
				rc = send_delete(my, &sql, err);
		}
	}
	if (rc == JRN_OK && listed % IDS_PER_DELETE != 0)
		rc = send_delete(my, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

void
my_ids_release(struct my_ids *ids)
{
	free(ids->ranges);
	*ids = (struct my_ids){0};
}

int
my_trigger_tie(struct my *my, const struct jrn_header *journal,
    struct jrn_arena *arena, struct jrn_cut *cut, struct jrn_error *err)
{
	struct registration registration;
	struct my_ids ids = {0};
	int rc;

	if ((rc = my_exec(my,
		 "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
		 err)) == JRN_OK &&
	    (rc = registry_require(my, &journal->start, false, &registration,
		 arena, err)) == JRN_OK &&
	    (rc = my_ids_read(my, &ids, err)) == JRN_OK) {
		const size_t size = ids.count * sizeof *ids.ranges;
		void *tickets = jrn_arena_alloc(arena, size + 1);

		*cut = (struct jrn_cut){
		    pull_pos(registration.pull, true), tickets, ids.count};
		if (tickets == NULL)
			rc = jrn_fail_memory(err);
		else if (size > 0)
			memcpy(tickets, ids.ranges, size);
	}
	my_ids_release(&ids);
	return rc;
}
