/* What `repair` means, for every engine.  A repair never lets a statement fail,
 * since that ends the transaction in some: it looks first, by an update. */
#include "apply/change.h"
#include "db/sql.h"
#include "format/value.h"

static const struct write_ops *
ops_of(const struct mapping *mapping)
{
	return mapping->target->db->engine->write;
}

/* Maps the entry's images, and says how to write them. */
static int
prepare(struct mapping *mapping, const struct jrn_entry *entry,
    struct row_write *write, struct jrn_error *err)
{
	*write = (struct row_write){.op = WRITE_UPDATE, .tag = entry->seq};
	mapping_next(mapping);
	if (entry->type == JRN_PT) {
		write->op = WRITE_INSERT;
	} else {
		write->match = mapping->match;
		if (mapping_match(
			mapping, entry->before, &write->by_image, err) < 0)
			return err->code;
	}
	if (entry->type == JRN_DL) {
		write->op = WRITE_DELETE;
		return JRN_OK;
	}
	write->set = mapping->set;
	return mapping_set(mapping, entry->row, NULL, err);
}

/* A value that does not fit is this entry's fault, and no earlier one's. */
static int
blame(const struct mapping *mapping, const struct jrn_entry *entry,
    const struct jrn_error *err)
{
	mapping->target->db->failed_tag = entry->seq;
	return err->code;
}

int
change_queue(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	struct row_write write;

	if (prepare(mapping, entry, &write, err) < 0)
		return blame(mapping, entry, err);
	return ops_of(mapping)->write(mapping->target, &write, err);
}

int
change_load(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	mapping_next(mapping);
	if (mapping_set(mapping, entry->row, NULL, err) < 0)
		return blame(mapping, entry, err);
	return ops_of(mapping)->load(
	    mapping->target, mapping->set, entry->seq, err);
}

/* Maps the whole row that an update leaves into `set`. */
static int
set_whole_row(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	const char *lacking;

	if (mapping_set(mapping, entry->row, entry->before, err) < 0)
		return err->code;
	if ((lacking = mapping_lacks(mapping)) == NULL)
		return JRN_OK;
	jrn_fail(err, JRN_EDATA,
	    "the row cannot be inserted anew: the update left column \"%s\" "
	    "alone, and its value is not in the journal",
	    lacking);
	return jrn_hint(err, "Load the table again.");
}

static int
queue_delete(struct mapping *mapping, const struct jrn_value *row, uint64_t tag,
    struct jrn_error *err)
{
	struct row_write write = {.op = WRITE_DELETE,
	    .match = mapping->match,
	    .any_count = true,
	    .tag = tag};

	if (mapping_match(mapping, row, &write.by_image, err) < 0)
		return err->code;
	return ops_of(mapping)->write(mapping->target, &write, err);
}

/* Whether the entry leaves its row under another key than it found it. */
static bool
moves_row(const struct jrn_entry *entry)
{
	const struct jrn_columns key = entry->table->key;

	for (uint32_t i = 0; entry->type == JRN_UP && i < key.count; i++)
		if (value_is_given(&entry->row[key.at[i]]) &&
		    !jrn_value_equal(
			&entry->row[key.at[i]], &entry->before[key.at[i]]))
			return true;
	return false;
}

int
change_overwrite(struct mapping *mapping, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	const struct row_write insert = {
	    .op = WRITE_INSERT, .set = mapping->set, .tag = entry->seq};

	mapping_next(mapping);
	if (entry->type != JRN_PT &&
	    queue_delete(mapping, entry->before, entry->seq, err) < 0)
		return err->code;
	if (entry->type == JRN_DL)
		return JRN_OK;
	if ((entry->type == JRN_PT || moves_row(entry)) &&
	    queue_delete(mapping, entry->row, entry->seq, err) < 0)
		return err->code;
	if (set_whole_row(mapping, entry, err) < 0)
		return err->code;
	return ops_of(mapping)->write(mapping->target, &insert, err);
}

/* Writes and waits.  With `rows`, no count is a failure. */
static int
write_now(struct mapping *mapping, struct row_write write, uint64_t *rows,
    struct jrn_error *err)
{
	write.any_count = rows != NULL;
	if (ops_of(mapping)->write(mapping->target, &write, err) < 0 ||
	    ops_of(mapping)->flush(mapping->target->db, rows, err) < 0)
		return err->code;
	return rows != NULL && *rows > 1
	    ? write_count_error(write.op, *rows, err)
	    : JRN_OK;
}

/* Counts the rows that have this row's key.  With `set`, it updates them. */
static int
touch_key(struct mapping *mapping, const struct jrn_value *row,
    const struct jrn_value *set, uint64_t *rows, struct jrn_error *err)
{
	struct row_write write = {.op = WRITE_UPDATE,
	    .set = set != NULL ? set : mapping->match,
	    .match = mapping->match};

	*rows = 0;
	if (mapping->source->key.count == 0)
		return JRN_OK;
	if (mapping_match(mapping, row, &write.by_image, err) < 0)
		return err->code;
	return write.by_image ? JRN_OK : write_now(mapping, write, rows, err);
}

static int
repair_insert(struct mapping *mapping, const struct jrn_entry *entry,
    enum repair repair, bool *repaired, struct jrn_error *err)
{
	const struct row_write insert = {
	    .op = WRITE_INSERT, .set = mapping->set};
	uint64_t rows;

	if (touch_key(mapping, entry->row,
		repair == REPAIR_SKIP ? NULL : mapping->set, &rows, err) < 0)
		return err->code;
	*repaired = rows > 0;
	return rows > 0 ? JRN_OK : write_now(mapping, insert, NULL, err);
}

/* In a replay, the row can be under its old key, its new key, both or neither.
 */
static int
repair_move(struct mapping *mapping, const struct jrn_entry *entry,
    enum repair repair, bool *repaired, struct jrn_error *err)
{
	uint64_t rows;

	if (touch_key(mapping, entry->row, NULL, &rows, err) < 0)
		return err->code;
	*repaired = rows > 0;
	if (rows == 0 || repair == REPAIR_SKIP)
		return JRN_OK;
	/* Under a collation, the two keys can be one row: then it is gone now.
	 */
	if (queue_delete(mapping, entry->before, entry->seq, err) < 0 ||
	    touch_key(mapping, entry->row, mapping->set, &rows, err) < 0)
		return err->code;
	if (rows > 0)
		return JRN_OK;
	if (set_whole_row(mapping, entry, err) < 0)
		return err->code;
	return write_now(mapping,
	    (struct row_write){.op = WRITE_INSERT, .set = mapping->set}, NULL,
	    err);
}

static int
repair_change(struct mapping *mapping, const struct jrn_entry *entry,
    struct row_write write, enum repair repair, bool *repaired,
    struct jrn_error *err)
{
	const struct row_write insert = {
	    .op = WRITE_INSERT, .set = mapping->set};
	uint64_t rows = 0;

	if (moves_row(entry)) {
		if (repair_move(mapping, entry, repair, repaired, err) < 0)
			return err->code;
		if (*repaired)
			return JRN_OK;
		if (prepare(mapping, entry, &write, err) < 0)
			return err->code;
	}
	if (write_now(mapping, write, &rows, err) < 0)
		return err->code;
	*repaired = rows == 0;
	if (rows > 0 || entry->type == JRN_DL || repair == REPAIR_SKIP)
		return JRN_OK;
	if (set_whole_row(mapping, entry, err) < 0)
		return err->code;
	return write_now(mapping, insert, NULL, err);
}

int
change_now(struct mapping *mapping, const struct jrn_entry *entry,
    enum repair repair, bool *repaired, struct jrn_error *err)
{
	struct row_write write;

	*repaired = false;
	if (prepare(mapping, entry, &write, err) < 0)
		return err->code;
	if (repair == REPAIR_NO)
		return write_now(mapping, write, NULL, err);
	if (entry->type == JRN_PT)
		return repair_insert(mapping, entry, repair, repaired, err);
	return repair_change(mapping, entry, write, repair, repaired, err);
}

void
change_describe(struct jrn_buf *out, const struct jrn_entry *entry)
{
	const struct jrn_value *row =
	    entry->before != NULL ? entry->before : entry->row;

	jrn_buf_puts(out, "table ");
	jrn_table_label(entry->table, out);
	if (row == NULL)
		return;
	jrn_buf_puts(out, entry->table->key.count > 0 ? ", key " : ", row ");
	format_key(out, entry->table, row);
}
