/* One table's prepared statements.  A write's pattern holds exactly what
 * sql_write() looks at, so equal patterns mean equal SQL.  The slots never
 * move, and are reused in turn once all are taken. */
#include <stdlib.h>
#include <string.h>

#include "db/sql.h"

enum { CACHE_SLOTS = 64 };
enum { COLUMN_SET = 1, COLUMN_MATCHED = 2, COLUMN_IS_NULL = 4 };

struct write_cache_slot {
	struct jrn_buf pattern;
	void *statement;
};

static char
column_pattern(const struct row_write *write, uint32_t i)
{
	int bits = 0;

	if (write->op != WRITE_DELETE && value_is_given(&write->set[i]))
		bits |= COLUMN_SET;
	if (write->op != WRITE_INSERT && value_is_given(&write->match[i]))
		bits |= write->match[i].kind == JRN_NULL ? COLUMN_IS_NULL
							 : COLUMN_MATCHED;
	return (char)bits;
}

static bool
make_pattern(
    struct jrn_buf *pattern, uint32_t columns, const struct row_write *write)
{
	const size_t len = (size_t)columns + 2;
	char *bytes;

	jrn_buf_reset(pattern);
	if ((bytes = jrn_buf_reserve(pattern, len)) == NULL)
		return false;
	bytes[0] = (char)write->op;
	bytes[1] = (char)((write->op != WRITE_INSERT && write->by_image) +
	    2 * (write->formulas != NULL));
	for (uint32_t i = 0; i < columns; i++)
		bytes[2 + i] = column_pattern(write, i);
	jrn_buf_set_len(pattern, len);
	return true;
}

static struct write_cache_slot *
find_slot(struct write_cache *cache)
{
	const struct jrn_buf *wanted = &cache->pattern;

	for (size_t i = 0; i < cache->count; i++) {
		const struct jrn_buf *held = &cache->slots[i].pattern;

		if (held->len == wanted->len &&
		    memcmp(held->data, wanted->data, wanted->len) == 0)
			return &cache->slots[i];
	}
	return NULL;
}

/* Trades buffers with the slot, so that taking one cannot fail. */
static struct write_cache_slot *
take_slot(struct write_cache *cache)
{
	const size_t at = cache->count < CACHE_SLOTS
	    ? cache->count++
	    : cache->next_victim++ % CACHE_SLOTS;
	struct write_cache_slot *slot = &cache->slots[at];
	const struct jrn_buf spare = slot->pattern;

	slot->pattern = cache->pattern;
	cache->pattern = spare;
	return slot;
}

int
write_cache_find(struct write_cache *cache, const struct jrn_table *shape,
    const struct row_write *write, void ***statement, struct jrn_error *err)
{
	struct write_cache_slot *slot;

	if (cache->slots == NULL)
		cache->slots = calloc(CACHE_SLOTS, sizeof *cache->slots);
	if (cache->slots == NULL ||
	    !make_pattern(&cache->pattern, shape->column_count, write))
		return jrn_fail_memory(err);
	if ((slot = find_slot(cache)) == NULL) {
		*statement = &take_slot(cache)->statement;
		return JRN_END;
	}
	*statement = &slot->statement;
	return slot->statement != NULL ? JRN_OK : JRN_END;
}

void
write_cache_release(
    struct write_cache *cache, void (*free_statement)(void *statement))
{
	for (size_t i = 0; i < cache->count; i++) {
		if (cache->slots[i].statement != NULL)
			free_statement(cache->slots[i].statement);
		jrn_buf_release(&cache->slots[i].pattern);
	}
	free(cache->slots);
	jrn_buf_release(&cache->pattern);
	*cache = (struct write_cache){0};
}
