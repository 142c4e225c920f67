/* The tally knows a difference only by its hash.  To show one, both snapshots
 * are read again, and of each value only a hash and a short text are kept. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "format/value.h"
#include "verify/check.h"
#include "verify/digest.h"

enum { SHOWN_BYTES = 80, CELL_BYTES = 256, BATCH_BYTES = 16 << 20 };

struct cell {
	uint64_t hash;
	const char *text;
};

struct exhibit {
	struct key_sum sum;
	const char *name; /* its key or its values, in the report's format */
	bool has_key;
	struct cell *cells[2]; /* of the source and the target, if changed */
	struct exhibit *next;  /* in the order in which they were read */
};

struct exhibits {
	uint64_t total; /* in all batches */
	size_t room;
	size_t count;
	size_t named;
	struct tally places; /* each one's `sum` is its place in `at` */
	struct exhibit *first;
	struct exhibit **last;
	struct jrn_arena arena;
	struct jrn_buf text;
	struct exhibit at[];
};

static const char *
keep_text(struct exhibits *all)
{
	const char *copy = all->text.failed
	    ? NULL
	    : jrn_arena_copy(
		  &all->arena, jrn_buf_text(&all->text), all->text.len);

	jrn_buf_reset(&all->text);
	return copy;
}

static const char *
name_row(const struct check *check, const struct row_view *view)
{
	const struct jrn_table *shape = check->mapping.target->shape;
	const bool as_json = check->round->run->options->json && view->has_key;
	struct jrn_buf *text = &check->exhibits->text;

	for (uint32_t i = 0; i < shape->column_count; i++) {
		const struct jrn_column *column = &shape->columns[i];

		if (view->has_key ? !check->mapping.links[i].in_key
				  : !rows_compare_column(check, i))
			continue;
		if (text->len > 0)
			jrn_buf_puts(text, as_json ? "," : ", ");
		if (as_json) {
			json_string(text, column->name, strlen(column->name));
			jrn_buf_putc(text, ':');
			json_value(text, column, &view->image[i]);
		} else {
			format_name(text, column->name);
			jrn_buf_putc(text, '=');
			format_value(
			    text, column, &view->image[i], SHOWN_BYTES);
		}
	}
	return keep_text(check->exhibits);
}

static struct cell *
keep_cells(const struct check *check, const struct row_view *view)
{
	const struct jrn_table *shape = check->mapping.target->shape;
	struct exhibits *all = check->exhibits;
	struct cell *cells =
	    jrn_arena_array(&all->arena, shape->column_count, sizeof *cells);

	for (uint32_t i = 0; cells != NULL && i < shape->column_count; i++) {
		if (!rows_compare_column(check, i))
			continue;
		cells[i].hash =
		    digest_value(&shape->columns[i], &view->image[i]);
		format_value(&all->text, &shape->columns[i], &view->image[i],
		    SHOWN_BYTES);
		if ((cells[i].text = keep_text(all)) == NULL)
			return NULL;
	}
	return cells;
}

static int
take_row(
    struct check *check, const struct row_view *view, struct jrn_error *err)
{
	struct exhibits *all = check->exhibits;
	const struct key_sum *place = tally_find(&all->places, view->sum.key);
	struct exhibit *one = place != NULL ? &all->at[place->sum] : NULL;

	if (one == NULL)
		return JRN_OK;
	if (one->name == NULL) {
		if ((one->name = name_row(check, view)) == NULL)
			return jrn_fail_memory(err);
		one->has_key = view->has_key;
		*all->last = one;
		all->last = &one->next;
		all->named++;
	}
	if (one->sum.rows != 0 || view->side == SIDE_JOURNAL ||
	    one->cells[view->side] != NULL)
		return JRN_OK;
	one->cells[view->side] = keep_cells(check, view);
	return one->cells[view->side] != NULL ? JRN_OK : jrn_fail_memory(err);
}

static bool
differs_at(const struct exhibit *one, uint32_t at)
{
	return one->cells[SIDE_SOURCE] != NULL &&
	    one->cells[SIDE_TARGET] != NULL &&
	    one->cells[SIDE_SOURCE][at].hash !=
	    one->cells[SIDE_TARGET][at].hash;
}

static uint64_t
copies_of(const struct exhibit *one)
{
	return one->sum.rows != 0 ? (uint64_t)llabs(one->sum.rows) : 1;
}

static void
show_as_text(
    const struct check *check, const struct exhibit *one, struct jrn_buf *out)
{
	const struct jrn_table *shape = check->mapping.target->shape;
	const char *separator = " ";

	format_name(out, check->pair.label);
	jrn_buf_printf(out, " %s:", one->name);
	if (one->sum.rows != 0)
		jrn_buf_puts(out,
		    one->sum.rows > 0 ? " missing from the target"
				      : " extra in the target");
	if (copies_of(one) > 1)
		jrn_buf_printf(out, ", %" PRIu64 " times", copies_of(one));
	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!differs_at(one, i))
			continue;
		jrn_buf_puts(out, separator);
		format_name(out, shape->columns[i].name);
		jrn_buf_printf(out, " is %s in the source, %s in the target",
		    one->cells[SIDE_SOURCE][i].text,
		    one->cells[SIDE_TARGET][i].text);
		separator = "; ";
	}
	jrn_buf_putc(out, '\n');
}

static void
show_as_json(
    const struct check *check, const struct exhibit *one, struct report *out)
{
	const struct jrn_table *shape = check->mapping.target->shape;
	const char *lopsided = one->sum.rows > 0 ? "missing" : "extra";

	report_open(out, NULL, '{');
	report_text(out, "kind", one->sum.rows != 0 ? lopsided : "changed");
	report_key(out, "key");
	if (one->has_key)
		jrn_buf_printf(&out->text, "{%s}", one->name);
	else
		jrn_buf_puts(&out->text, "null");
	report_text(out, "row", one->has_key ? NULL : one->name);
	report_count(out, "count", copies_of(one));
	report_open(out, "columns", '[');
	for (uint32_t i = 0; i < shape->column_count; i++) {
		if (!differs_at(one, i))
			continue;
		report_open(out, NULL, '{');
		report_text(out, "column", shape->columns[i].name);
		report_text(out, "source", one->cells[SIDE_SOURCE][i].text);
		report_text(out, "target", one->cells[SIDE_TARGET][i].text);
		report_close(out, '}');
	}
	report_close(out, ']');
	report_close(out, '}');
}

/* A row with no key may be in neither snapshot, and only in a change. */
int
exhibit_flush(struct check *check, struct jrn_error *err)
{
	struct run *run = check->round->run;
	struct exhibits *all = check->exhibits;
	int rc;

	if (all == NULL || all->count == 0)
		return JRN_OK;
	check->take = take_row;
	all->first = NULL;
	all->last = &all->first;
	if ((rc = rows_scan(check, err)) == JRN_OK && all->named < all->count &&
	    check->round->is_tied)
		rc = trail_in_flight(check, err);
	if (rc != JRN_OK)
		return rc;
	for (const struct exhibit *one = all->first; one != NULL;
	     one = one->next)
		if (run->options->json)
			show_as_json(check, one, &run->report);
		else
			show_as_text(check, one, &run->report.text);
	all->count = all->named = 0;
	tally_release(&all->places);
	jrn_arena_reset(&all->arena);
	return output_flush(run, err);
}

static struct exhibits *
make_exhibits(const struct check *check)
{
	const size_t room = BATCH_BYTES /
	    ((size_t)CELL_BYTES * check->mapping.target->shape->column_count);
	struct exhibits *all = calloc(1, sizeof *all + room * sizeof *all->at);

	if (all != NULL)
		all->room = room;
	return all;
}

int
exhibit_add(
    struct check *check, const struct key_sum *sum, struct jrn_error *err)
{
	const uint64_t limit = check->round->run->limit;
	struct exhibits *all = check->exhibits;

	if (all == NULL &&
	    (all = check->exhibits = make_exhibits(check)) == NULL)
		return jrn_fail_memory(err);
	if (all->total++ == limit && limit > 0)
		message_warn("more rows of table %s differ than are shown; "
			     "see --limit",
		    check->pair.label);
	if (all->total > limit)
		return JRN_OK;
	all->at[all->count] = (struct exhibit){.sum = *sum};
	if (tally_add(&all->places,
		&(struct key_sum){sum->key, .sum = all->count++}, err) < 0)
		return err->code;
	return all->count == all->room ? exhibit_flush(check, err) : JRN_OK;
}

void
exhibit_release(struct check *check)
{
	struct exhibits *all = check->exhibits;

	if (all == NULL)
		return;
	tally_release(&all->places);
	jrn_arena_release(&all->arena);
	jrn_buf_release(&all->text);
	free(all);
}
