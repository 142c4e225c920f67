/* A value of a user's type travels as text, which has fields by position, and
 * which the server rounds to fit.  So a target's type of the same name must
 * also be built the same way, at every depth. */
#include <string.h>

#include "cli/message.h"
#include "db/fit.h"
#include "db/postgres/notes.h"
#include "db/postgres/target.h"

/* Far beyond real types, but a forged one may contain itself. */
enum { MOST_PAIRS = 100000 };

/* The source's type, and the target's that takes its values. */
struct pair {
	const char *from;
	const char *to;
	const char *within; /* the target's type that has `to` as a part */
};

struct comparison {
	const struct jrn_table *source;
	const struct jrn_table *shape;
	struct jrn_buf pairs; /* those that are yet to be compared */
	struct jrn_arena arena;
};

static int
add_pair(struct comparison *c, struct pair pair, struct jrn_error *err)
{
	jrn_buf_add(&c->pairs, &pair, sizeof pair);
	return pair.from == NULL || pair.to == NULL
	    ? jrn_fail_memory(err)
	    : jrn_buf_check(&c->pairs, err);
}

static bool
is_array(const char *type)
{
	const size_t len = strlen(type);

	return len > 2 && strcmp(type + len - 2, "[]") == 0;
}

static const char *
element_of(struct comparison *c, const char *array)
{
	return jrn_arena_copy(&c->arena, array, strlen(array) - 2);
}

static const char *
fields_of(const struct jrn_table *table, const char *type)
{
	const char *list = pg_note_on(table, "composite ", type);

	return list != NULL ? list : pg_note_on(table, "row ", type);
}

/* The options of a range, or of a multirange's range; NULL for other types. */
static const char *
range_of(const struct jrn_table *table, const char *type)
{
	const size_t len = strlen(type);

	for (uint32_t i = 0; i < table->note_count; i++) {
		const struct jrn_note *note = &table->notes[i];
		const char *name = pg_note_name(note, "range ");
		const char *multi = strstr(note->value, PG_MULTIRANGE_OPTION);

		if (name != NULL &&
		    (strcmp(name, type) == 0 ||
			(multi != NULL &&
			    strncmp(multi += strlen(PG_MULTIRANGE_OPTION), type,
				len) == 0 &&
			    multi[len] == ')')))
			return note->value;
	}
	return NULL;
}

/* JRN_END if they differ, here and below. */
static int
compare_fields(struct comparison *c, const char *type, const char *from,
    const char *to, struct jrn_error *err)
{
	struct pg_fields a, b;
	int rc = JRN_OK;

	if (pg_read_fields(from, &c->arena, &a, err) < 0 ||
	    pg_read_fields(to, &c->arena, &b, err) < 0)
		return err->code;
	for (size_t i = 0; rc == JRN_OK && i < a.count && i < b.count; i++)
		rc = strcmp(a.at[i].name, b.at[i].name) != 0
		    ? JRN_END
		    : add_pair(c,
			  (struct pair){a.at[i].type, b.at[i].type, type}, err);
	return rc == JRN_OK && a.count != b.count ? JRN_END : rc;
}

/* The first option reads as a field named subtype, whose type begins "= ". */
static int
compare_ranges(struct comparison *c, const char *type, const char *from,
    const char *to, struct jrn_error *err)
{
	struct pg_fields a, b;

	if (pg_read_fields(from, &c->arena, &a, err) < 0 ||
	    pg_read_fields(to, &c->arena, &b, err) < 0)
		return err->code;
	if (a.count == 0 || b.count == 0)
		return JRN_END;
	from = a.at[0].type + strspn(a.at[0].type, "= ");
	to = b.at[0].type + strspn(b.at[0].type, "= ");
	return add_pair(c, (struct pair){from, to, type}, err);
}

/* Steps over the label, if the rest of the list has it. */
static bool
pass_label(const char **list, const char *wanted, struct jrn_buf *label)
{
	while (pg_take_label(list, label))
		if (strcmp(jrn_buf_text(label), wanted) == 0)
			return true;
	return false;
}

/* The server refuses a label that it lacks, and can move none. */
static int
compare_labels(
    const char *type, const char *from, const char *to, struct jrn_error *err)
{
	struct jrn_buf wanted = {0}, label = {0};
	const char *rest = to;
	bool is_moved = false;
	int rc;

	while (!is_moved && pg_take_label(&from, &wanted)) {
		const char *ahead = rest, *all = to;

		if (pass_label(&ahead, jrn_buf_text(&wanted), &label))
			rest = ahead;
		else
			is_moved =
			    pass_label(&all, jrn_buf_text(&wanted), &label);
	}
	label.failed |= wanted.failed;
	if ((rc = jrn_buf_check(&label, err)) == JRN_OK && is_moved)
		message_warn(
		    "enum %s sorts in another order in the target; to "
		    "mend that, drop it there with its tables, and load "
		    "those again",
		    type);
	jrn_buf_release(&wanted);
	jrn_buf_release(&label);
	return rc;
}

static int
compare(struct comparison *c, struct pair pair, struct jrn_error *err)
{
	const char *from, *to;

	if ((from = pg_note_on(c->source, "domain ", pair.from)) != NULL)
		return add_pair(
		    c, (struct pair){from, pair.to, pair.within}, err);
	if ((to = pg_note_on(c->shape, "domain ", pair.to)) != NULL)
		return add_pair(c, (struct pair){pair.from, to, pair.to}, err);
	if (is_array(pair.from) && is_array(pair.to))
		return add_pair(c,
		    (struct pair){element_of(c, pair.from),
			element_of(c, pair.to), pair.within},
		    err);
	if ((from = fields_of(c->source, pair.from)) != NULL &&
	    (to = fields_of(c->shape, pair.to)) != NULL)
		return compare_fields(c, pair.to, from, to, err);
	if ((from = range_of(c->source, pair.from)) != NULL &&
	    (to = range_of(c->shape, pair.to)) != NULL)
		return compare_ranges(c, pair.to, from, to, err);
	if ((from = pg_note_on(c->source, "enum ", pair.from)) != NULL &&
	    (to = pg_note_on(c->shape, "enum ", pair.to)) != NULL)
		return compare_labels(pair.to, from, to, err);
	return fit_names_one_type(pair.from, pair.to) ? JRN_OK : JRN_END;
}

static int
refuse(const struct comparison *c, const struct jrn_column *column,
    struct pair pair, struct jrn_error *err)
{
	const char *from = fields_of(c->source, pair.from);
	const char *to = fields_of(c->shape, pair.to);

	jrn_fail(err, JRN_EDATA,
	    "table %s, column \"%s\": the target's type %s is not as the "
	    "source's, and could alter values: it has %s in place of %s",
	    c->source->name, column->name, to != NULL ? pair.to : pair.within,
	    to != NULL ? to : pair.to, from != NULL ? from : pair.from);
	return jrn_hint(err,
	    "Make it the same, or drop it in the target with the tables that "
	    "use it, and load those again with jrn-load -T.");
}

int
pg_check_type(const struct jrn_table *source, const struct jrn_column *from,
    const struct jrn_table *shape, const struct jrn_column *to,
    struct jrn_error *err)
{
	struct comparison c = {.source = source, .shape = shape};
	struct pair pair = {from->native, to->native, to->native};
	int rc;

	/* The values of all others are fitted one by one. */
	if (from->type != to->type ||
	    (from->type != JRN_T_OTHER && from->type != JRN_T_ARRAY &&
		from->type != JRN_T_ENUM))
		return JRN_END;
	rc = add_pair(&c, pair, err);
	for (size_t done = 0; rc == JRN_OK && c.pairs.len > 0; done++) {
		c.pairs.len -= sizeof pair;
		memcpy(&pair, c.pairs.data + c.pairs.len, sizeof pair);
		rc = done < MOST_PAIRS ? compare(&c, pair, err) : JRN_END;
	}
	if (rc == JRN_END && fit_names_one_type(from->native, to->native))
		rc = refuse(&c, from, pair, err);
	jrn_buf_release(&c.pairs);
	jrn_arena_release(&c.arena);
	return rc;
}
