/* Positions in the source, and the cuts that snapshots make among them. */
#include "codec.h"

/* A row that a snapshot sees is taken by the pull under way or by the next.
 * After that the source may give its ticket to another row. */
enum { TICKET_PULLS = 2 };

int
jrn_pos_compare(const struct jrn_pos *a, const struct jrn_pos *b)
{
	if (a->high != b->high)
		return a->high < b->high ? -1 : 1;
	return (a->low > b->low) - (a->low < b->low);
}

const char *
jrn_pos_fault(const struct jrn_pos *pos)
{
	if (memchr(pos->text, '\0', sizeof pos->text) == NULL)
		return "the text of a position has no end";
	return NULL;
}

void
jrn_pos_put(struct jrn_buf *out, const struct jrn_pos *pos)
{
	put_varint(out, pos->high);
	put_varint(out, pos->low);
	jrn_buf_add(out, pos->text, strnlen(pos->text, sizeof pos->text - 1));
	put_varint(out, 0);
}

void
jrn_pos_take(struct cursor *c, struct jrn_pos *pos)
{
	*pos = (struct jrn_pos){.high = take_varint(c)};
	pos->low = take_varint(c);
	take_string_into(c, pos->text, sizeof pos->text);
}

static bool
has_ticket(const struct jrn_cut *cut, uint64_t ticket)
{
	size_t low = 0;
	size_t high = cut->ticket_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ticket < cut->tickets[middle].first)
			high = middle;
		else if (ticket > cut->tickets[middle].last)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

/* For a position that is not before the cut's. */
static bool
tickets_spent(const struct jrn_cut *cut, const struct jrn_pos *pos)
{
	const uint64_t pulls = pos->high - cut->pos.high;

	return pulls > TICKET_PULLS || (pulls == TICKET_PULLS && pos->low > 0);
}

bool
jrn_cut_holds(
    const struct jrn_cut *cut, const struct jrn_pos *begin, uint64_t ticket)
{
	if (jrn_pos_compare(begin, &cut->pos) < 0)
		return true;
	return ticket != 0 && !tickets_spent(cut, begin) &&
	    has_ticket(cut, ticket);
}

bool
jrn_cut_passed(const struct jrn_cut *cut, const struct jrn_pos *pos)
{
	return jrn_pos_compare(pos, &cut->pos) >= 0 &&
	    (cut->ticket_count == 0 || tickets_spent(cut, pos));
}

const char *
jrn_cut_fault(const struct jrn_cut *cut)
{
	if (cut->ticket_count > JRN_MAX_TICKET_RANGES)
		return "a snapshot has more than 1048576 ranges of tickets";
	for (size_t i = 0; i < cut->ticket_count; i++)
		if (cut->tickets[i].first > cut->tickets[i].last ||
		    (i > 0 &&
			cut->tickets[i].first <= cut->tickets[i - 1].last))
			return "the tickets of a snapshot are out of order";
	return jrn_pos_fault(&cut->pos);
}

void
jrn_cut_put(struct jrn_buf *out, const struct jrn_cut *cut)
{
	uint64_t last = 0;

	jrn_pos_put(out, &cut->pos);
	put_varint(out, cut->ticket_count);
	for (size_t i = 0; i < cut->ticket_count; i++) {
		put_varint(out, cut->tickets[i].first - last);
		last = cut->tickets[i].last;
		put_varint(out, last - cut->tickets[i].first);
	}
}

bool
jrn_cut_take(struct cursor *c, struct jrn_cut *cut, struct jrn_arena *arena)
{
	struct jrn_range *tickets;
	uint64_t last = 0;

	jrn_pos_take(c, &cut->pos);
	cut->ticket_count = take_count(c, JRN_MAX_TICKET_RANGES);
	tickets = jrn_arena_array(arena, cut->ticket_count, sizeof *tickets);
	if (tickets == NULL)
		return false;
	for (size_t i = 0; i < cut->ticket_count; i++) {
		tickets[i].first = last + take_varint(c);
		last = tickets[i].first + take_varint(c);
		tickets[i].last = last;
	}
	cut->tickets = tickets;
	reject(c, jrn_cut_fault(cut));
	return true;
}
