/* Rows of either side, and of the journal, as sums for the tally. */
#include <stdlib.h>
#include <string.h>

#include "cli/progress.h"
#include "cli/system.h"
#include "db/sql.h"
#include "verify/check.h"
#include "verify/digest.h"

enum { KEYS_A_LOOKUP = 500 };

/* A stored formula can have given another value under the settings of the
 * session that wrote the row.  A virtual one has none of its own. */
bool
rows_compare_column(const struct check *check, uint32_t at)
{
	const struct link *link = &check->mapping.links[at];

	return link->from >= 0 &&
	    (!link->computed || link->in_key ||
		(link->column->flags & JRN_COL_VIRTUAL) == 0);
}

/* Returns whether the view has every value that it is known by. */
static bool
sum_up(const struct check *check, struct row_view *view, int sign)
{
	const struct mapping *mapping = &check->mapping;
	const struct jrn_table *shape = mapping->target->shape;
	bool is_whole = true, key_is_whole = true;
	uint64_t key = 0, row = 0;

	view->has_key = mapping->key.count > 0;
	for (uint32_t i = 0; i < shape->column_count; i++) {
		const struct jrn_value *value = &view->image[i];
		uint64_t hash;

		if (!rows_compare_column(check, i))
			continue;
		hash = digest_value(&shape->columns[i], value);
		row = digest_mix(row, hash);
		is_whole &= value_is_given(value);
		if (!mapping->links[i].in_key)
			continue;
		key = digest_mix(key, hash);
		key_is_whole &= value_is_given(value);
		view->has_key &= value->kind != JRN_NULL;
	}
	key = view->has_key ? key : row;
	view->sum = (struct key_sum){.key = key != 0 ? key : 1,
	    .sum = sign > 0 ? row : 0 - row,
	    .rows = sign};
	return view->has_key ? key_is_whole : is_whole;
}

/* A value that the target cannot hold stays as it is, and so differs. */
static int
map_row(struct check *check, const struct jrn_entry *entry,
    struct row_view *view, struct jrn_error *err)
{
	struct mapping *mapping = &check->mapping;
	struct jrn_entry selected;
	int rc = mapping_select(mapping, entry, &selected, err);

	if (rc != JRN_OK)
		return rc;
	view->source_row = selected.row;
	view->image = mapping->set;
	for (uint32_t i = 0; i < mapping->target->shape->column_count; i++) {
		const int32_t from = mapping->links[i].from;
		const struct jrn_value *value;

		if (!rows_compare_column(check, i))
			continue;
		value = &selected.row[from];
		if (!value_is_given(value) && selected.before != NULL)
			value = &selected.before[from];
		rc = mapping_or_null(mapping, i, value, &mapping->set[i], err);
		if (rc == JRN_EDATA)
			mapping->set[i] = *value;
		else if (rc < 0)
			return rc;
	}
	return JRN_OK;
}

static int
take_image(struct check *check, const struct jrn_entry *image, int sign,
    bool excuses, struct jrn_error *err)
{
	struct row_view view = {.side = SIDE_JOURNAL};
	const int rc = map_row(check, image, &view, err);

	if (rc == JRN_END)
		return JRN_OK;
	if (rc == JRN_EDATA || (rc == JRN_OK && !sum_up(check, &view, sign)))
		return check_unsettled(
		    "a change in flight does not tell its row", err);
	if (rc < 0)
		return rc;
	if (excuses || view.has_key)
		view.sum = (struct key_sum){.key = view.sum.key, .changes = 1};
	return check->take(check, &view, err);
}

/* A row with no key is counted: the source has lost what the change removes,
 * and the target is yet to get what it adds. */
int
rows_of_change(struct check *check, const struct jrn_entry *entry, bool excuses,
    struct jrn_error *err)
{
	struct jrn_entry image = *entry;
	int rc = JRN_OK;

	image.type = JRN_PT;
	if (entry->type != JRN_DL)
		rc = take_image(check, &image, -1, excuses, err);
	if (rc != JRN_OK || entry->type == JRN_PT)
		return rc;
	image.row = entry->before;
	image.number = entry->number_before;
	return take_image(check, &image, 1, excuses, err);
}

/* A lookup can find other keys, which its collation takes for these. */
static int
offer(struct check *check, const struct row_view *view, struct jrn_error *err)
{
	const struct key_sum *place;

	progress_add(view->side == SIDE_SOURCE);
	if (stop_requested())
		return stop_error(err);
	if (check->keys != NULL &&
	    ((place = tally_find(&check->keys->places, view->sum.key)) ==
		    NULL ||
		place->sum - check->first_key >= check->key_count))
		return JRN_OK;
	return check->take(check, view, err);
}

struct source_scan {
	struct check *check;
	struct jrn_entry entry;
};

static int
take_source_row(
    void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct source_scan *scan = context;
	struct row_view view = {.side = SIDE_SOURCE};
	int rc;

	scan->entry.row = row;
	if ((rc = map_row(scan->check, &scan->entry, &view, err)) != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	(void)sum_up(scan->check, &view, 1);
	return offer(scan->check, &view, err);
}

static int
take_target_row(
    void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct check *check = context;
	const struct mapping *mapping = &check->mapping;
	const struct jrn_table *shape = mapping->target->shape;
	struct row_view view = {.side = SIDE_TARGET, .image = row};

	for (uint32_t i = 0; i < shape->column_count; i++)
		if (mapping->is_tag[i] &&
		    digest_value(&shape->columns[i], &row[i]) !=
			digest_value(&shape->columns[i], &mapping->tags[i]))
			return JRN_OK;
	(void)sum_up(check, &view, -1);
	return offer(check, &view, err);
}

static int
scan_side(struct snapshot *snapshot, const struct scan *scan, db_row_fn *take,
    void *context, struct jrn_error *err)
{
	const int rc = snapshot->db->engine->read->scan(
	    snapshot, scan, take, context, err);

	return rc == JRN_END
	    ? check_unsettled("it was truncated, rewritten or dropped", err)
	    : rc;
}

static int
scan_source(struct check *check, struct scan scan, struct jrn_error *err)
{
	struct source_scan context = {check, {JRN_PT, .table = scan.table}};

	scan.entry = &context.entry;
	return scan_side(check->round->source.snapshot, &scan, take_source_row,
	    &context, err);
}

/* Either table, as if what the mapping finds rows by were its key. */
struct lookup {
	struct jrn_table source;
	struct jrn_table target;
	struct jrn_value *source_keys;
	struct jrn_value *target_keys;
	struct jrn_arena arena;
};

static int
lookup_open(
    struct lookup *lookup, const struct mapping *mapping, struct jrn_error *err)
{
	const uint32_t width = mapping->target->shape->column_count;
	uint32_t *at = jrn_arena_array(&lookup->arena, width, sizeof *at);

	lookup->source = *mapping->source;
	lookup->source.key = mapping->key;
	lookup->target = *mapping->target->shape;
	lookup->target.key = (struct jrn_columns){at, 0};
	lookup->source_keys = jrn_arena_array(&lookup->arena,
	    (size_t)KEYS_A_LOOKUP * lookup->source.column_count,
	    sizeof *lookup->source_keys);
	lookup->target_keys = jrn_arena_array(&lookup->arena,
	    (size_t)KEYS_A_LOOKUP * width, sizeof *lookup->target_keys);
	if (at == NULL || lookup->source_keys == NULL ||
	    lookup->target_keys == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < width; i++)
		if (mapping->is_tag[i] || mapping->links[i].in_key)
			at[lookup->target.key.count++] = i;
	return JRN_OK;
}

/* A key that the target cannot hold is not looked for there. */
static int
look_up_in_target(
    struct check *check, struct lookup *lookup, struct jrn_error *err)
{
	struct scan scan = {&lookup->target, .keys = lookup->target_keys};

	mapping_next(&check->mapping);
	for (size_t i = 0; i < check->key_count; i++) {
		const int rc = mapping_match(&check->mapping,
		    &lookup->source_keys[i * lookup->source.column_count],
		    false,
		    &lookup->target_keys[scan.key_count *
			lookup->target.column_count],
		    err);

		if (rc < 0 && rc != JRN_EDATA)
			return rc;
		scan.key_count += rc == JRN_OK;
	}
	if (scan.key_count == 0)
		return JRN_OK;
	return scan_side(
	    check->round->snapshot, &scan, take_target_row, check, err);
}

static int
look_up_some(struct check *check, struct lookup *lookup, struct jrn_error *err)
{
	const struct jrn_columns key = lookup->source.key;
	const size_t size = sizeof *lookup->source_keys;
	const char *next =
	    check->keys->values.data + check->first_key * key.count * size;
	int rc;

	for (size_t i = 0; i < check->key_count; i++)
		for (uint32_t k = 0; k < key.count; k++, next += size)
			memcpy(
			    &lookup
				 ->source_keys[i * lookup->source.column_count +
				     key.at[k]],
			    next, size);
	rc = scan_source(check,
	    (struct scan){&lookup->source, .keys = lookup->source_keys,
		.key_count = check->key_count},
	    err);
	return rc != JRN_OK ? rc : look_up_in_target(check, lookup, err);
}

static int
look_up_keys(struct check *check, struct jrn_error *err)
{
	const size_t total = check->keys->places.count;
	struct lookup lookup = {0};
	int rc = lookup_open(&lookup, &check->mapping, err);

	for (size_t at = 0; rc == JRN_OK && at < total; at += KEYS_A_LOOKUP) {
		check->first_key = at;
		check->key_count =
		    total - at < KEYS_A_LOOKUP ? total - at : KEYS_A_LOOKUP;
		rc = look_up_some(check, &lookup, err);
	}
	jrn_arena_release(&lookup.arena);
	return rc;
}

int
rows_scan(struct check *check, struct jrn_error *err)
{
	const struct scan target = {.table = check->mapping.target->shape};
	int rc;

	if (check->keys != NULL)
		return look_up_keys(check, err);
	rc = scan_source(
	    check, (struct scan){.table = check->mapping.source}, err);
	if (rc != JRN_OK)
		return rc;
	return scan_side(
	    check->round->snapshot, &target, take_target_row, check, err);
}
