/* The events that carry GTIDs: MariaDB's, MySQL's, and MySQL's with a tag. */
#include <inttypes.h>
#include <stdio.h>

#include "db/mysql/binlog.h"

enum { ANONYMOUS = 34, TAGGED = 42, MARIADB_GTID = 162, MARIADB_LIST = 163 };
enum { UUID_BYTES = 16, LONGEST_TAG = 32 };

enum mariadb_flag {
	STANDALONE = 0x01,
	HAS_COMMIT_ID = 0x02,
	HAS_XID = 0x40 | 0x80,
	/* In the second byte of flags: */
	ALTER_STARTS = 0x02,
	ALTER_ROLLS_BACK = 0x08
};

/* A number of the tagged format: the ones at the bottom of its first byte count
 * the bytes that follow. */
static uint64_t
take_counted(struct cursor *c)
{
	size_t more = 0;

	while (c->left > 0 && more < 8 && has_bit(c->next, more))
		more++;
	if (more < 8)
		return take_little(c, more + 1) >> (more + 1);
	take(c, 1);
	return take_little(c, 8);
}

static void
name_source(struct gtid_range *range, const uint8_t *uuid)
{
	static const char digits[] = "0123456789abcdef";
	char *out = range->source;

	for (int i = 0; uuid != NULL && i < UUID_BYTES; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*out++ = '-';
		*out++ = digits[uuid[i] >> 4];
		*out++ = digits[uuid[i] & 15];
	}
	*out = '\0';
}

static void
take_tag(struct cursor *c, struct gtid_range *range)
{
	struct cursor tag = take_part(c, take_counted(c));
	char *out = range->source + strlen(range->source);

	if (tag.left > LONGEST_TAG)
		reject(c, "the tag of a GTID is too long");
	else if (tag.left > 0)
		*out++ = ':';
	while (c->fault == NULL && tag.left > 0) {
		const char letter = (char)take_byte(&tag);

		if (letter != '_' && (letter < 'a' || letter > 'z') &&
		    (letter < '0' || letter > '9'))
			reject(c, "the tag of a GTID is no word");
		*out++ = letter;
	}
	*out = '\0';
}

static struct gtid_range
domain_range(uint64_t domain, uint64_t server, uint64_t last)
{
	struct gtid_range range = {.first = 1,
	    .last = last,
	    .server = (uint32_t)server,
	    .is_domain = true};

	snprintf(range.source, sizeof range.source, "%" PRIu64, domain);
	return range;
}

static void
read_mariadb(struct cursor *c, uint32_t server, struct binlog_gtid *gtid)
{
	const uint64_t number = take_little(c, 8);
	const uint64_t domain = take_little(c, 4);
	const uint8_t flags = take_byte(c);

	gtid->id = domain_range(domain, server, number);
	gtid->is_begin = (flags & STANDALONE) == 0;
	if (flags & HAS_COMMIT_ID)
		take(c, 8);
	if (!(flags & HAS_XID) && c->left > 0)
		gtid->is_void =
		    (take_byte(c) & (ALTER_STARTS | ALTER_ROLLS_BACK)) != 0;
}

static void
read_plain(struct cursor *c, struct binlog_gtid *gtid)
{
	enum { CLOCK = 1 + 8 + 8, TIME = 7 };

	take(c, 1);
	name_source(&gtid->id, take(c, UUID_BYTES));
	gtid->id.first = gtid->id.last = take_little(c, 8);
	if (c->left < CLOCK + TIME)
		return;
	take(c, CLOCK);
	gtid->time = (int64_t)(take_little(c, TIME) & (UINT64_MAX >> 9));
}

static void
take_field(struct cursor *c, uint64_t field)
{
	if (take_counted(c) != field)
		reject(c, "a tagged GTID has its fields out of order");
}

/* After a version, a size and a limit come fields, each after its number. */
static void
read_tagged(struct cursor *c, struct binlog_gtid *gtid)
{
	uint8_t uuid[UUID_BYTES];

	for (int i = 0; i < 3; i++)
		take_counted(c);
	take_field(c, 0);
	take_counted(c);
	take_field(c, 1);
	for (int i = 0; i < UUID_BYTES; i++)
		uuid[i] = (uint8_t)take_counted(c);
	name_source(&gtid->id, uuid);
	take_field(c, 2);
	gtid->id.first = gtid->id.last = take_counted(c) >> 1;
	take_field(c, 3);
	take_tag(c, &gtid->id);
	for (uint64_t field = 4; field <= 5; field++) {
		take_field(c, field);
		take_counted(c);
	}
	take_field(c, 6);
	gtid->time = (int64_t)(take_counted(c) & INT64_MAX);
}

const char *
binlog_gtid_read(const struct binlog_event *event, struct binlog_gtid *gtid)
{
	struct cursor c = event->body;

	*gtid = (struct binlog_gtid){.time = (int64_t)event->time * 1000000};
	if (event->type == MARIADB_GTID)
		read_mariadb(&c, event->server, gtid);
	else if (event->type == TAGGED)
		read_tagged(&c, gtid);
	else
		read_plain(&c, gtid);
	if (event->type == ANONYMOUS)
		gtid->id = (struct gtid_range){0};
	return c.fault;
}

/* A domain's last transaction comes last among that domain's entries. */
static void
read_domains(struct cursor *c, struct gtid_set *set)
{
	uint64_t count = take_little(c, 4) & 0x0fffffff;

	for (; count > 0 && c->fault == NULL; count--) {
		const uint64_t domain = take_little(c, 4);
		const uint64_t server = take_little(c, 4);
		const struct gtid_range range =
		    domain_range(domain, server, take_little(c, 8));

		if (c->fault == NULL)
			gtid_set_add(set, &range);
	}
}

static void
read_source(struct cursor *c, bool has_tag, struct gtid_set *set)
{
	struct gtid_range range = {0};

	name_source(&range, take(c, UUID_BYTES));
	if (has_tag)
		take_tag(c, &range);
	for (uint64_t count = take_little(c, 8); count > 0; count--) {
		range.first = take_little(c, 8);
		range.last = take_little(c, 8) - 1;
		if (range.first == 0 || range.first > range.last ||
		    range.last > INT64_MAX)
			reject(c, "a range of GTIDs is out of order");
		if (c->fault != NULL)
			return;
		gtid_set_add(set, &range);
	}
}

const char *
binlog_previous_read(const struct binlog_event *event, struct gtid_set *set)
{
	struct cursor c = event->body;
	uint64_t count;
	bool has_tags;

	if (event->type == MARIADB_LIST) {
		read_domains(&c, set);
		return c.fault;
	}
	/* With tags, the count lies between two bytes that say so. */
	count = take_little(&c, 8);
	if ((has_tags = count >> 56 == 1))
		count = count << 8 >> 16;
	for (; count > 0 && c.fault == NULL; count--)
		read_source(&c, has_tags, set);
	return c.fault;
}
