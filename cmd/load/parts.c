/* The text is "|", then "AFTER;UPTO|" for each part that is not done. */
#include <string.h>

#include "load/key.h"
#include "load/parts.h"

/* Enough pages to find even parts, and every so many of their rows. */
enum { SAMPLE_BYTES = 4 << 20, SAMPLE_STRIDE = 32 };

struct sample {
	const struct jrn_table *table;
	struct jrn_buf keys; /* strings, one after another */
	size_t count;
	uint64_t rows;
};

static int
take_key(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct sample *sample = context;

	if (sample->rows++ % SAMPLE_STRIDE != 0)
		return JRN_OK;
	key_encode(&sample->keys, sample->table, row);
	jrn_buf_putc(&sample->keys, '\0');
	sample->count++;
	return jrn_buf_check(&sample->keys, err);
}

static void
divide(struct parts *parts, const struct sample *sample, size_t wanted)
{
	const char *key = jrn_buf_text(&sample->keys);

	parts->count = 1;
	for (size_t i = 0; i < sample->count && parts->count < wanted; i++) {
		if (i >= sample->count * parts->count / wanted) {
			jrn_buf_puts(&parts->at[parts->count - 1].upto, key);
			jrn_buf_puts(&parts->at[parts->count++].after, key);
		}
		key += strlen(key) + 1;
	}
}

int
parts_choose(struct parts *parts, struct snapshot *snapshot,
    const struct jrn_table *table, const struct table_facts *facts,
    size_t wanted, struct jrn_error *err)
{
	struct sample sample = {.table = table};
	const struct scan scan = {.table = table,
	    .ordered = true,
	    .sample = facts->bytes > SAMPLE_BYTES
		? (double)SAMPLE_BYTES / (double)facts->bytes
		: 1};
	const int rc = snapshot->db->engine->read->scan(
	    snapshot, &scan, take_key, &sample, err);

	divide(parts, &sample, wanted);
	jrn_buf_release(&sample.keys);
	for (size_t i = 0; i < parts->count; i++)
		if (parts->at[i].after.failed || parts->at[i].upto.failed)
			return jrn_fail_memory(err);
	return rc;
}

void
parts_encode(const struct parts *parts, struct jrn_buf *out)
{
	jrn_buf_putc(out, '|');
	for (size_t i = 0; i < parts->count; i++) {
		const struct part *part = &parts->at[i];

		if (!parts->is_done[i])
			jrn_buf_printf(out, "%s;%s|",
			    jrn_buf_text(&part->after),
			    jrn_buf_text(&part->upto));
		out->failed |= part->after.failed;
	}
}

static bool
take_bound(const char **text, char end, struct jrn_buf *bound)
{
	const size_t len = strcspn(*text, ";|");

	if ((*text)[len] != end)
		return false;
	jrn_buf_add(bound, *text, len);
	*text += len + 1;
	return !bound->failed;
}

bool
parts_decode(struct parts *parts, const char *text)
{
	if (*text++ != '|')
		return false;
	while (*text != '\0' && parts->count < MOST_PARTS) {
		struct part *part = &parts->at[parts->count++];

		if (!take_bound(&text, ';', &part->after) ||
		    !take_bound(&text, '|', &part->upto))
			return false;
	}
	return *text == '\0';
}

void
parts_release(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++) {
		jrn_buf_release(&parts->at[i].after);
		jrn_buf_release(&parts->at[i].upto);
	}
	*parts = (struct parts){0};
}
