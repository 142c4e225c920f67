/* A hash table that, when full, deals its keys out to files by their top bits.
 * Each file is then tallied in the same way, by the next bits. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/scratch.h"
#include "verify/tally.h"

enum { FIRST_SIZE = 1024, PART_BITS = 6 };

static struct key_sum *
slot_of(const struct tally *tally, uint64_t key)
{
	size_t at = (size_t)key & (tally->size - 1);

	while (tally->slots[at].key != 0 && tally->slots[at].key != key)
		at = (at + 1) & (tally->size - 1);
	return &tally->slots[at];
}

static bool
grow(struct tally *tally)
{
	struct tally larger = {
	    .size = tally->size > 0 ? 2 * tally->size : FIRST_SIZE};

	if ((larger.slots = calloc(larger.size, sizeof *larger.slots)) == NULL)
		return false;
	for (size_t i = 0; i < tally->size; i++)
		if (tally->slots[i].key != 0)
			*slot_of(&larger, tally->slots[i].key) =
			    tally->slots[i];
	free(tally->slots);
	tally->slots = larger.slots;
	tally->size = larger.size;
	return true;
}

static int
fail_file(struct jrn_error *err)
{
	jrn_fail(err, JRN_EIO, "cannot use a temporary file in \"%s\": %s",
	    scratch_folder(), strerror(errno));
	return jrn_hint(
	    err, "Set TMPDIR to a folder with room for 64 bytes a row.");
}

static int
open_part(FILE **part, struct jrn_error *err)
{
	return (*part = scratch_stream()) != NULL ? JRN_OK : fail_file(err);
}

static int
write_to_part(void *context, const struct key_sum *sum, struct jrn_error *err)
{
	struct tally *tally = context;
	FILE **part = &tally->parts[sum->key << (PART_BITS * tally->depth) >>
	    (64 - PART_BITS)];

	if (*part == NULL && open_part(part, err) < 0)
		return err->code;
	return fwrite(sum, sizeof *sum, 1, *part) == 1 ? JRN_OK
						       : fail_file(err);
}

static bool
is_uneven(const struct key_sum *sum)
{
	return sum->sum != 0 || sum->rows != 0;
}

static int
spill(struct tally *tally, struct jrn_error *err)
{
	for (size_t i = 0; i < tally->size; i++) {
		const struct key_sum *slot = &tally->slots[i];

		if ((is_uneven(slot) || slot->changes > 0) &&
		    write_to_part(tally, slot, err) < 0)
			return err->code;
	}
	memset(tally->slots, 0, tally->size * sizeof *tally->slots);
	tally->count = 0;
	return JRN_OK;
}

int
tally_add(
    struct tally *tally, const struct key_sum *more, struct jrn_error *err)
{
	struct key_sum *slot;

	if (tally->count >= TALLY_IN_MEMORY && spill(tally, err) < 0)
		return err->code;
	if (tally->count >= tally->size / 4 * 3 && !grow(tally))
		return jrn_fail_memory(err);
	slot = slot_of(tally, more->key);
	tally->count += slot->key == 0;
	slot->key = more->key;
	slot->sum += more->sum;
	slot->rows += more->rows;
	slot->changes += more->changes;
	return JRN_OK;
}

const struct key_sum *
tally_find(const struct tally *tally, uint64_t key)
{
	const struct key_sum *slot =
	    tally->size > 0 ? slot_of(tally, key) : NULL;

	return slot != NULL && slot->key != 0 ? slot : NULL;
}

static int
drain_part(FILE *part, unsigned depth, tally_fn *take, void *context,
    struct jrn_error *err)
{
	struct tally tally = {.depth = depth};
	struct key_sum sum;
	int rc = fseek(part, 0, SEEK_SET) == 0 ? JRN_OK : fail_file(err);

	while (rc == JRN_OK && fread(&sum, sizeof sum, 1, part) == 1)
		rc = tally_add(&tally, &sum, err);
	if (rc == JRN_OK)
		rc = ferror(part) ? fail_file(err)
				  : tally_drain(&tally, take, context, err);
	tally_release(&tally);
	return rc;
}

static void
free_slots(struct tally *tally)
{
	free(tally->slots);
	tally->slots = NULL;
	tally->size = tally->count = 0;
}

int
tally_drain(
    struct tally *tally, tally_fn *take, void *context, struct jrn_error *err)
{
	bool has_parts = false;
	int rc = JRN_OK;

	for (size_t i = 0; i < TALLY_PARTS; i++)
		has_parts |= tally->parts[i] != NULL;
	if (has_parts)
		rc = spill(tally, err);
	for (size_t i = 0; rc == JRN_OK && i < tally->size; i++)
		if (is_uneven(&tally->slots[i]))
			rc = take(context, &tally->slots[i], err);
	free_slots(tally);
	for (size_t i = 0; rc == JRN_OK && i < TALLY_PARTS; i++)
		if (tally->parts[i] != NULL)
			rc = drain_part(tally->parts[i], tally->depth + 1, take,
			    context, err);
	tally_release(tally);
	return rc;
}

void
tally_release(struct tally *tally)
{
	free_slots(tally);
	for (size_t i = 0; i < TALLY_PARTS; i++)
		if (tally->parts[i] != NULL)
			(void)fclose(tally->parts[i]);
	*tally = (struct tally){0};
}
