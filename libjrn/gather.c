/* Puts the large values of a change together from its BL entries.
 *
 * Parts fill the parted values in order, the before image first.  Memory grows
 * with the parts that really come, never with the length that a change claims.
 */
#include "entry.h"

static struct jrn_value *
values_of(const struct jrn_decoder *d)
{
	return (void *)d->values.data;
}

/* Moves to the next value that waits for parts; false if none does. */
static bool
find_parted(struct jrn_decoder *d, size_t from)
{
	d->filled = 0;
	for (d->filling = from; d->filling < d->value_count; d->filling++)
		if (is_parted(&values_of(d)[d->filling]))
			return true;
	return false;
}

int
jrn_gather_begin(struct jrn_decoder *decoder, const struct jrn_entry *change,
    const uint8_t *bytes, size_t len, struct jrn_error *err)
{
	struct jrn_value *values = values_of(decoder);
	struct jrn_buf *copy = &decoder->change_bytes;

	jrn_buf_reset(copy);
	jrn_buf_reset(&decoder->parts);
	jrn_buf_reset(&decoder->blobs);
	jrn_buf_add(copy, bytes, len);
	if (copy->failed)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < decoder->value_count; i++)
		if (has_bytes(&values[i]) && !is_parted(&values[i]))
			values[i].bytes = copy->data +
			    (values[i].bytes - (const char *)bytes);
	decoder->change = *change;
	decoder->gathering = find_parted(decoder, 0);
	return JRN_END;
}

/* Only now, because the buffer may have moved with every part. */
static void
point_at_blobs(struct jrn_decoder *d)
{
	const char *blob = d->blobs.data;

	for (size_t from = 0; find_parted(d, from); from = d->filling + 1) {
		values_of(d)[d->filling].bytes = blob;
		blob += values_of(d)[d->filling].len;
	}
	d->change.parts = (const void *)d->parts.data;
	d->change.part_count = d->parts.len / sizeof(struct jrn_part);
}

int
jrn_gather_part(struct jrn_decoder *decoder, struct cursor part,
    struct jrn_entry *entry, struct jrn_error *err)
{
	struct jrn_entry *change = &decoder->change;
	const size_t width = change->table->column_count;
	const size_t len = values_of(decoder)[decoder->filling].len;
	const struct jrn_part record = {
	    .before = change->before != NULL && decoder->filling < width,
	    .column = (uint32_t)(decoder->filling % width),
	    .offset = decoder->filled,
	    .len = part.left};

	if (part.left == 0 || part.left > len - decoder->filled)
		return jrn_fail(
		    err, JRN_EDAMAGED, "a part does not fit its value");
	jrn_buf_add(&decoder->parts, &record, sizeof record);
	jrn_buf_add(&decoder->blobs, part.next, part.left);
	if (decoder->parts.failed || decoder->blobs.failed)
		return jrn_fail_memory(err);
	change->last_seq = jrn_state_count(
	    &decoder->state, decoder->kind, JRN_BL, part.next, part.left);
	decoder->filled += part.left;
	if (decoder->filled < len || find_parted(decoder, decoder->filling + 1))
		return JRN_END;
	point_at_blobs(decoder);
	decoder->gathering = false;
	*entry = *change;
	return JRN_OK;
}
