/* Bytes to entries.  Nothing is trusted: a checksum only shows that bytes are
 * as they were written, by whoever wrote them.
 *
 * Text and bytes are borrowed from the cursor's memory, so a row costs no
 * allocation and no copy.  A function that returns int has failed for want of
 * memory; bad bytes are left as the cursor's fault. */
#include "entry.h"

static int
verdict(const struct cursor *c, struct jrn_error *err)
{
	if (c->fault != NULL)
		return jrn_fail(err, JRN_EDAMAGED, "%s", c->fault);
	return JRN_OK;
}

static void
take_begin(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry,
    struct cursor content)
{
	struct jrn_txn *txn = &d->txn;

	txn->id = take_string(c);
	txn->user = take_string(c);
	reject(c, jrn_txn_fault(txn));
	if (c->fault != NULL)
		return;
	entry->seq = jrn_state_count(
	    &d->state, d->kind, JRN_SC, content.next, content.left);
	jrn_state_begin(&d->state, txn);
	txn->id = d->state.id;
	txn->user = d->state.user;
}

/* Returns the bytes that capture resumes by. */
static struct cursor
take_capture(struct cursor *c, struct jrn_txn *txn)
{
	txn->captured = take_signed(c);
	return take_block(c);
}

static void
take_boundary(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry)
{
	const struct cursor content = *c;
	struct jrn_txn *txn = &d->txn;
	struct cursor resume = {0};

	entry->flags = take_at_most(c, UINT32_MAX);
	txn->time = take_signed(c);
	jrn_pos_take(c, &txn->pos);
	txn->captured = 0;
	if (entry->type == JRN_SC) {
		take_begin(d, c, entry, content);
	} else if (entry->type == JRN_CM) {
		entry->seq = jrn_state_count(&d->state, d->kind, JRN_CM,
		    content.next, content.left - c->left);
		if (take_u64(c) != d->state.hash)
			reject(c, "the running hash does not match");
		resume = take_capture(c, txn);
		jrn_state_commit(&d->state, txn, entry->flags);
	} else {
		txn->id = txn->user = "";
		resume = take_capture(c, txn);
		jrn_state_rest(&d->state, txn);
	}
	txn->resume = resume.left > 0 ? (const char *)resume.next : "";
	txn->resume_len = resume.left;
	entry->last_seq = entry->seq;
}

/* Takes the fields that every change begins with; returns the table's id. */
static uint64_t
take_prefix(struct cursor *c, struct jrn_entry *entry)
{
	uint64_t id;

	entry->flags = take_at_most(c, UINT32_MAX);
	id = take_varint(c);
	entry->ticket = take_varint(c);
	entry->member_rank = take_at_most(c, UINT32_MAX);
	return id;
}

static const struct jrn_table *
defined_table(const struct jrn_decoder *d, struct cursor *c, uint64_t id)
{
	const struct jrn_table *table =
	    jrn_catalog_find(&d->tables.catalog, id);

	if (table == NULL)
		reject(c, "an entry names a table that is not defined");
	return table;
}

static struct jrn_value *
room_for_values(struct jrn_decoder *d, size_t count)
{
	d->value_count = count;
	d->values.failed = false;
	return (void *)room_for(&d->values, count * sizeof(struct jrn_value));
}

static void
take_number(struct cursor *c, const struct jrn_entry *entry, int64_t *number)
{
	if ((entry->flags & JRN_NUMBERED) != 0)
		*number = take_signed(c);
}

/* Takes the UP that must follow a UB; returns how many values are parted. */
static size_t
take_after_image(struct jrn_decoder *d, struct cursor *stream,
    struct jrn_entry *entry, struct jrn_value *row)
{
	const bool is_update = take_byte(stream) == JRN_UP;
	const struct cursor content = take_block(stream);
	struct cursor c = content;
	size_t parted;

	if (!is_update || take_prefix(&c, entry) != entry->table->id)
		reject(stream, "a UB is not followed by its UP");
	parted = jrn_image_take(&c, row, entry->table->column_count);
	take_number(&c, entry, &entry->number);
	reject(stream, c.fault);
	entry->type = JRN_UP;
	entry->row = row;
	entry->last_seq = jrn_state_count(
	    &d->state, d->kind, JRN_UP, content.next, content.left);
	return parted;
}

static int
take_row_change(struct jrn_decoder *d, struct cursor *stream,
    struct cursor content, struct jrn_entry *entry, struct jrn_error *err)
{
	struct cursor c = content;
	struct jrn_value *values;
	size_t count;
	size_t parted;

	entry->table = defined_table(d, &c, take_prefix(&c, entry));
	if (entry->table == NULL)
		return verdict(&c, err);
	count = entry->table->column_count;
	values = room_for_values(d, entry->type == JRN_UB ? 2 * count : count);
	if (values == NULL)
		return jrn_fail_memory(err);
	parted = jrn_image_take(&c, values, count);
	take_number(&c, entry,
	    entry->type == JRN_PT ? &entry->number : &entry->number_before);
	reject(stream, c.fault);
	entry->seq = entry->last_seq = jrn_state_count(
	    &d->state, d->kind, entry->type, content.next, content.left);
	if (entry->type == JRN_PT)
		entry->row = values;
	else
		entry->before = values;
	if (entry->type == JRN_UB)
		parted += take_after_image(d, stream, entry, values + count);
	if (parted == 0 || stream->fault != NULL)
		return verdict(stream, err);
	return jrn_gather_begin(
	    d, entry, content.next, (size_t)(stream->next - content.next), err);
}

/* With an id of 0, the definition may be of any table. */
static int
define(
    struct jrn_decoder *d, struct cursor *c, uint64_t id, struct jrn_error *err)
{
	struct jrn_table *table = jrn_table_take(c);

	if (table == NULL)
		return c->fault != NULL ? JRN_OK : jrn_fail_memory(err);
	if (id != 0 && table->id != id)
		reject(c, "an entry names one table and defines another");
	return jrn_history_set(&d->tables, table->id, table, err);
}

int
jrn_decode_table(
    struct jrn_decoder *decoder, struct cursor *c, struct jrn_error *err)
{
	const int rc = define(decoder, c, 0, err);

	return rc < 0 ? rc : verdict(c, err);
}

/* Finds the entry's table, and does to the catalog what the entry says. */
static int
take_subject(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry,
    struct jrn_error *err)
{
	const uint64_t id = take_prefix(c, entry);
	int rc = JRN_OK;

	if (entry->type == JRN_CG || entry->type == JRN_FN)
		entry->previous = defined_table(d, c, id);
	if (defines_table(entry->type) && (rc = define(d, c, id, err)) < 0)
		return rc;
	entry->table = defined_table(d, c, id);
	if (entry->type == JRN_DT && c->fault == NULL)
		rc = jrn_history_set(&d->tables, id, NULL, err);
	return rc < 0 ? rc : verdict(c, err);
}

static bool
take_key(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry)
{
	const struct jrn_table *table = entry->table;
	struct jrn_value *row;

	if (take_at_most(c, 1) == 0)
		return true;
	if ((row = room_for_values(d, table->column_count)) == NULL)
		return false;
	for (uint32_t i = 0; i < table->column_count; i++)
		row[i] = (struct jrn_value){.kind = JRN_ABSENT};
	for (uint32_t i = 0; i < table->key.count; i++)
		jrn_values_take(c, &row[table->key.at[i]], 1);
	entry->row = row;
	return true;
}

static bool
take_member(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry)
{
	if (take_at_most(c, 1) == 0) {
		if (entry->type != JRN_CR)
			reject(c, "an entry lacks its member");
		return true;
	}
	if (!jrn_member_take(c, &d->member, &d->scratch))
		return false;
	reject(c, jrn_member_fault(&d->member, entry->table));
	entry->member = &d->member;
	return true;
}

/* False when out of memory. */
static bool
take_details(struct jrn_decoder *d, struct cursor *c, struct jrn_entry *entry)
{
	jrn_arena_reset(&d->scratch);
	if (may_have_member(entry->type))
		return take_member(d, c, entry);
	if (entry->type == JRN_LB) {
		entry->row_estimate = take_varint(c);
		entry->cut = &d->cut;
		if (!jrn_cut_take(c, &d->cut, &d->scratch))
			return false;
	}
	if (entry->type == JRN_LB || entry->type == JRN_LC)
		return take_key(d, c, entry);
	return true;
}

static int
take_table_change(struct jrn_decoder *d, struct cursor content,
    struct jrn_entry *entry, struct jrn_error *err)
{
	struct cursor c = content;
	const int rc = take_subject(d, &c, entry, err);

	if (rc < 0)
		return rc;
	if (!take_details(d, &c, entry))
		return jrn_fail_memory(err);
	entry->seq = entry->last_seq = jrn_state_count(
	    &d->state, d->kind, entry->type, content.next, content.left);
	return verdict(&c, err);
}

int
jrn_decode(struct jrn_decoder *decoder, struct cursor *c,
    struct jrn_entry *entry, struct jrn_error *err)
{
	const uint8_t type = take_byte(c);
	struct cursor content = take_block(c);

	if (c->fault == NULL && type >= JRN_OPTIONAL)
		return JRN_END;
	if (decoder->gathering) {
		if (type == JRN_BL && c->fault == NULL)
			return jrn_gather_part(decoder, content, entry, err);
		reject(c, "a large value lacks some of its parts");
	}
	reject(c, jrn_state_fault(&decoder->state, decoder->kind, type));
	if (type == JRN_UP)
		reject(c, "a UP has no UB");
	if (c->fault != NULL)
		return verdict(c, err);
	*entry = (struct jrn_entry){.type = type, .txn = &decoder->txn};
	if (type == JRN_UB || is_row_change(type))
		return take_row_change(decoder, c, content, entry, err);
	if (!is_boundary(type))
		return take_table_change(decoder, content, entry, err);
	take_boundary(decoder, &content, entry);
	return verdict(&content, err);
}

int
jrn_decode_definitions(
    struct jrn_decoder *decoder, struct cursor *c, struct jrn_error *err)
{
	while (c->left > 0) {
		struct jrn_entry entry = {.type = take_byte(c)};
		struct cursor content = take_block(c);
		int rc;

		if (changes_catalog(entry.type) &&
		    (rc = take_subject(decoder, &content, &entry, err)) < 0)
			return rc;
	}
	return verdict(c, err);
}

void
jrn_decoder_move(struct jrn_decoder *decoder, const struct jrn_state *state)
{
	struct jrn_txn *txn = &decoder->txn;

	decoder->state = *state;
	decoder->gathering = false;
	*txn = (struct jrn_txn){.id = "",
	    .user = "",
	    .time = state->checkpoint.time,
	    .pos = state->checkpoint.pos,
	    .resume = ""};
	if (state->phase != JRN_IN_TXN)
		return;
	txn->id = decoder->state.id;
	txn->user = decoder->state.user;
	txn->time = state->begin_time;
	txn->pos = state->begin_pos;
}

void
jrn_decoder_release(struct jrn_decoder *decoder)
{
	jrn_history_release(&decoder->tables);
	jrn_arena_release(&decoder->scratch);
	jrn_buf_release(&decoder->values);
	jrn_buf_release(&decoder->change_bytes);
	jrn_buf_release(&decoder->parts);
	jrn_buf_release(&decoder->blobs);
}
