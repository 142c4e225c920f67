/* Sets of table definitions, sorted by id, and their recent history.
 *
 * A catalog's array never shrinks, so undoing a drop needs no memory. */
#include <stdlib.h>
#include <string.h>

#include "history.h"

/* Where the table with that id is, or would be. */
static size_t
slot_of(const struct jrn_catalog *catalog, uint64_t id)
{
	size_t low = 0;
	size_t high = catalog->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (catalog->tables[middle]->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct jrn_table *
jrn_catalog_find(const struct jrn_catalog *catalog, uint64_t id)
{
	const size_t slot = slot_of(catalog, id);

	if (slot < catalog->count && catalog->tables[slot]->id == id)
		return catalog->tables[slot];
	return NULL;
}

const struct jrn_table *
jrn_catalog_find_name(
    const struct jrn_catalog *catalog, const char *schema, const char *name)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct jrn_table *table = catalog->tables[i];

		if (strcmp(table->name, name) == 0 &&
		    strcmp(table->schema, schema) == 0)
			return table;
	}
	return NULL;
}

/* The array with room for one more item; NULL, changing nothing, on failure. */
static void *
with_room(void *array, size_t count, size_t *cap, size_t size)
{
	const size_t wanted = *cap > 0 ? *cap * 2 : 16;

	if (count < *cap)
		return array;
	if ((array = realloc(array, wanted * size)) != NULL)
		*cap = wanted;
	return array;
}

static bool
make_room(struct jrn_catalog *catalog)
{
	struct jrn_table **tables = with_room(catalog->tables, catalog->count,
	    &catalog->cap, sizeof(struct jrn_table *));

	if (tables != NULL)
		catalog->tables = tables;
	return tables != NULL;
}

/* Puts `table`, or nothing, in the place of id; returns what was there. */
static struct jrn_table *
exchange(struct jrn_catalog *catalog, uint64_t id, struct jrn_table *table)
{
	const size_t slot = slot_of(catalog, id);
	struct jrn_table **tables = catalog->tables;
	struct jrn_table *old = NULL;

	if (slot < catalog->count && tables[slot]->id == id) {
		old = tables[slot];
		catalog->count--;
		memmove(tables + slot, tables + slot + 1,
		    (catalog->count - slot) * sizeof(struct jrn_table *));
	}
	if (table != NULL) {
		memmove(tables + slot + 1, tables + slot,
		    (catalog->count - slot) * sizeof(struct jrn_table *));
		tables[slot] = table;
		catalog->count++;
	}
	return old;
}

int
jrn_catalog_put(struct jrn_catalog *catalog, const struct jrn_table *table,
    struct jrn_error *err)
{
	struct jrn_table *copy;

	if (!make_room(catalog) || (copy = jrn_table_copy(table)) == NULL)
		return jrn_fail_memory(err);
	jrn_table_free(exchange(catalog, copy->id, copy));
	return JRN_OK;
}

void
jrn_catalog_remove(struct jrn_catalog *catalog, uint64_t id)
{
	jrn_table_free(exchange(catalog, id, NULL));
}

void
jrn_catalog_release(struct jrn_catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		jrn_table_free(catalog->tables[i]);
	free(catalog->tables);
	*catalog = (struct jrn_catalog){0};
}

int
jrn_history_set(struct jrn_history *history, uint64_t id,
    struct jrn_table *table, struct jrn_error *err)
{
	struct jrn_revision *revisions = with_room(history->revisions,
	    history->count, &history->cap, sizeof *revisions);

	if (revisions != NULL)
		history->revisions = revisions;
	if (revisions == NULL || !make_room(&history->catalog)) {
		jrn_table_free(table);
		return jrn_fail_memory(err);
	}
	revisions[history->count++] =
	    (struct jrn_revision){id, exchange(&history->catalog, id, table)};
	return JRN_OK;
}

void
jrn_history_undo(struct jrn_history *history, size_t count)
{
	while (history->count > count) {
		const struct jrn_revision *last =
		    &history->revisions[--history->count];

		jrn_table_free(
		    exchange(&history->catalog, last->id, last->replaced));
	}
}

void
jrn_history_forget(struct jrn_history *history, size_t count)
{
	if (count == 0)
		return;
	for (size_t i = 0; i < count; i++)
		jrn_table_free(history->revisions[i].replaced);
	history->count -= count;
	memmove(history->revisions, history->revisions + count,
	    history->count * sizeof *history->revisions);
}

void
jrn_history_release(struct jrn_history *history)
{
	jrn_history_forget(history, history->count);
	jrn_catalog_release(&history->catalog);
	free(history->revisions);
	*history = (struct jrn_history){0};
}
