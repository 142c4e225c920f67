/* Reading a point.  The forms of sequences and positions exclude one another;
 * where a position could also be a date, the date wins or both are refused. */
#include <stdio.h>
#include <string.h>

#include "point.h"

enum { ANY_LENGTH = 20, LONGEST_POINT = 512 };

/* A binlog position is (file number, offset).  A SQL Server LSN is (file,
 * block and slot), and a GTID has only its text. */
struct position_form {
	bool (*read)(const char *text, struct jrn_pos *pos);
	enum jrn_point_kind kind;
	const char *engine; /* NULL for a trigger source of any engine */
	const char *title;
};

static bool
read_lsn(const char *text, struct jrn_pos *pos)
{
	uint64_t high, low;

	if (!jrn_scan_number(&text, 16, 1, 8, &high) ||
	    !jrn_scan_char(&text, '/') ||
	    !jrn_scan_number(&text, 16, 1, 8, &low))
		return false;
	pos->low = high << 32 | low;
	return *text == '\0';
}

static bool
read_pull(const char *text, struct jrn_pos *pos)
{
	pos->low = 1;
	return jrn_scan_prefix(&text, "pull-") &&
	    jrn_scan_number(&text, 10, 1, ANY_LENGTH, &pos->high) &&
	    *text == '\0';
}

static bool
read_binlog(const char *text, struct jrn_pos *pos)
{
	const char *at = strrchr(text, '.');

	return at != NULL && at != text && jrn_scan_char(&at, '.') &&
	    jrn_scan_number(&at, 10, 6, ANY_LENGTH, &pos->high) &&
	    jrn_scan_char(&at, ':') &&
	    jrn_scan_number(&at, 10, 1, ANY_LENGTH, &pos->low) && *at == '\0';
}

static bool
read_mssql_lsn(const char *text, struct jrn_pos *pos)
{
	uint64_t block, slot;

	if (!jrn_scan_number(&text, 16, 8, 8, &pos->high) ||
	    !jrn_scan_char(&text, ':') ||
	    !jrn_scan_number(&text, 16, 8, 8, &block) ||
	    !jrn_scan_char(&text, ':') ||
	    !jrn_scan_number(&text, 16, 4, 4, &slot))
		return false;
	pos->low = block << 16 | slot;
	return *text == '\0';
}

/* Domain, server and number. */
static bool
read_three_numbers(const char *text, uint64_t numbers[3])
{
	for (int i = 0; i < 3; i++)
		if ((i > 0 && !jrn_scan_char(&text, '-')) ||
		    !jrn_scan_number(&text, 10, 1, ANY_LENGTH, &numbers[i]))
			return false;
	return *text == '\0';
}

/* MariaDB's, or MySQL's: a UUID, any tag, and a number. */
static bool
read_gtid(const char *text, struct jrn_pos *pos)
{
	static const size_t groups[] = {8, 4, 4, 4, 12};
	uint64_t numbers[3];

	(void)pos;
	if (read_three_numbers(text, numbers))
		return true;
	for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
		if ((i > 0 && !jrn_scan_char(&text, '-')) ||
		    !jrn_scan_number(&text, 16, groups[i], groups[i], numbers))
			return false;
	if (*text != ':')
		return false;
	text = strrchr(text, ':') + 1;
	return jrn_scan_number(&text, 10, 1, ANY_LENGTH, numbers) &&
	    *text == '\0';
}

static const struct position_form forms[] = {
    {read_lsn, JRN_AFTER_POS, "postgres", "a PostgreSQL log position"},
    {read_pull, JRN_AFTER_POS, NULL, "a pull's position"},
    {read_binlog, JRN_AFTER_POS, "mysql", "a binlog position"},
    {read_mssql_lsn, JRN_AFTER_POS, "mssql", "a SQL Server log position"},
    {read_gtid, JRN_AFTER_TXN, "mysql", "a GTID"},
};

static const struct position_form *
find_form(const char *text, struct jrn_pos *pos)
{
	const size_t len = strlen(text);

	for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
		*pos = (struct jrn_pos){0};
		if (len < sizeof pos->text && forms[i].read(text, pos)) {
			memcpy(pos->text, text, len + 1);
			return &forms[i];
		}
	}
	return NULL;
}

static int
parse_position(const char *text, struct jrn_point *point)
{
	struct jrn_pos pos;
	const struct position_form *form = find_form(text, &pos);

	if (form == NULL)
		return JRN_END;
	point->kind = form->kind;
	point->checkpoint.pos = pos;
	return JRN_OK;
}

static int
parse_sequence(const char *text, struct jrn_point *point, struct jrn_error *err)
{
	const char *slash = strrchr(text, '/');
	const char *at = slash != NULL ? slash + 1 : text;
	uint64_t receiver = 0;
	uint64_t seq;

	if (!jrn_scan_number(&at, 10, 1, 9, &receiver) || receiver == 0 ||
	    !jrn_scan_prefix(&at, ".JRN:")) {
		receiver = 0;
		at = text;
	}
	/* The bound leaves room to count on from N. */
	if (!jrn_scan_number(&at, 10, 1, ANY_LENGTH, &seq) || seq > INT64_MAX ||
	    (*at != '\0' && strcmp(at, "+") != 0))
		return JRN_END;
	if (seq == 0) {
		jrn_fail(err, JRN_EUSAGE, "there is no sequence 0");
		return jrn_hint(err,
		    "Sequences begin at 1, and \"first\" is the oldest kept.");
	}
	point->kind = *at == '+' ? JRN_AFTER_SEQ : JRN_AT_SEQ;
	point->receiver = (uint32_t)receiver;
	point->checkpoint.seq = seq;
	return JRN_OK;
}

static int
parse_time(const char *text, int64_t now, struct jrn_point *point,
    struct jrn_error *err)
{
	point->kind = JRN_AT_TIME;
	return jrn_time_parse(text, now, &point->checkpoint.time, err);
}

static bool
is_year(uint64_t number)
{
	return number >= 1900 && number < 2200;
}

/* 2026-12-25 would be a GTID too, and so would 2026-13-45. */
static bool
begins_with_year(const char *text)
{
	uint64_t year, month, day;

	return jrn_scan_number(&text, 10, 4, 4, &year) && is_year(year) &&
	    jrn_scan_char(&text, '-') &&
	    jrn_scan_number(&text, 10, 1, 2, &month) &&
	    jrn_scan_char(&text, '-') && jrn_scan_number(&text, 10, 1, 2, &day);
}

/* 12/25, 1-2-2026 or 25-12-26. */
static bool
is_date_or_position(const char *text)
{
	const char *at = text;
	uint64_t n[3];

	if (read_three_numbers(text, n))
		return n[0] >= 1 && n[0] <= 31 && n[1] >= 1 && n[1] <= 31 &&
		    (is_year(n[2]) ||
			(strlen(text) == 8 && text[2] == '-' &&
			    text[5] == '-'));
	return jrn_scan_number(&at, 10, 1, 4, &n[0]) && n[0] > 0 &&
	    jrn_scan_char(&at, '/') && jrn_scan_number(&at, 10, 1, 4, &n[1]) &&
	    *at == '\0';
}

static int
parse_unforced(const char *text, int64_t now, struct jrn_point *point,
    struct jrn_error *err)
{
	const char *rest = text;
	int rc;

	if ((jrn_scan_prefix(&rest, "first") ||
		jrn_scan_prefix(&rest, "end")) &&
	    *rest == '\0') {
		point->kind =
		    *text == 'f' || *text == 'F' ? JRN_AT_FIRST : JRN_AT_END;
		return JRN_OK;
	}
	if ((rc = parse_sequence(text, point, err)) != JRN_END)
		return rc;
	if (is_date_or_position(text)) {
		jrn_fail(err, JRN_EUSAGE,
		    "\"%s\" is ambiguous: it could be a date or a source "
		    "position",
		    text);
		return jrn_hint(err,
		    "Write a date as 2026-12-25, or a position as pos:%s.",
		    text);
	}
	if (!begins_with_year(text) && parse_position(text, point) == JRN_OK)
		return JRN_OK;
	return parse_time(text, now, point, err);
}

/* JRN_END, with what was expected in *wanted, when it has no such form. */
static int
parse_trimmed(const char *text, int64_t now, struct jrn_point *point,
    const char **wanted, struct jrn_error *err)
{
	if (jrn_scan_prefix(&text, "seq:")) {
		*wanted = "a sequence";
		return parse_sequence(text + strspn(text, " "), point, err);
	}
	if (jrn_scan_prefix(&text, "time:")) {
		*wanted = "a time";
		return parse_time(text + strspn(text, " "), now, point, err);
	}
	if (jrn_scan_prefix(&text, "pos:")) {
		*wanted = "a source position";
		return parse_position(text + strspn(text, " "), point);
	}
	*wanted = "a point";
	return parse_unforced(text, now, point, err);
}

static int
parse_checkpoint(const char *text, size_t len, struct jrn_point *point,
    struct jrn_error *err)
{
	struct jrn_buf copy = {0};
	int rc;

	point->kind = JRN_AFTER_CHECKPOINT;
	jrn_buf_add(&copy, text, len);
	if ((rc = jrn_buf_check(&copy, err)) == JRN_OK)
		rc = jrn_checkpoint_parse(
		    copy.data, &point->checkpoint, NULL, err);
	jrn_buf_release(&copy);
	return rc;
}

int
jrn_point_parse(const char *text, int64_t now, struct jrn_point *point,
    struct jrn_error *err)
{
	static const char blanks[] = " \t\r\n";
	const char *start = text + strspn(text, blanks);
	const char *rest = start;
	const char *wanted = "a point";
	char trimmed[LONGEST_POINT] = "";
	size_t len = strlen(start);
	int rc = JRN_END;

	*point = (struct jrn_point){0};
	while (len > 0 && strchr(blanks, start[len - 1]) != NULL)
		len--;
	/* One that has lost its first word is refused as a checkpoint. */
	if (jrn_scan_prefix(&rest, "checkpoint:") ||
	    jrn_scan_prefix(&rest, "v1#"))
		return parse_checkpoint(start, len, point, err);
	if (len < sizeof trimmed) {
		(void)snprintf(
		    trimmed, sizeof trimmed, "%.*s", (int)len, start);
		rc = parse_trimmed(trimmed, now, point, &wanted, err);
	}
	if (rc != JRN_END)
		return rc;
	jrn_fail(
	    err, JRN_EUSAGE, "\"%.*s\" is not %s", LONGEST_POINT, text, wanted);
	return jrn_hint(err,
	    "A point is a sequence (13152, 13152+, 000003.JRN:13152), first, "
	    "end, a time ('2026-12-25 04:00', '15 minutes ago'), a source "
	    "position (0/16B3748, pull-7) or a checkpoint.");
}

int
jrn_point_check(const struct jrn_point *point, const struct jrn_header *header,
    struct jrn_error *err)
{
	const bool by_triggers = strcmp(header->method, "trigger") == 0;
	const struct position_form *form;
	struct jrn_pos pos;

	if ((point->kind != JRN_AFTER_POS && point->kind != JRN_AFTER_TXN) ||
	    (form = find_form(point->checkpoint.pos.text, &pos)) == NULL)
		return JRN_OK;
	if (form->engine == NULL
		? by_triggers
		: !by_triggers && strcmp(form->engine, header->engine) == 0)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "\"%s\" is %s, but these changes come from %s, by %s", pos.text,
	    form->title, header->engine, by_triggers ? "triggers" : "its log");
	return jrn_hint(err,
	    "Give a sequence, a time, or a position as jrn-seek lists them.");
}
