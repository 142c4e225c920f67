/* Entries to bytes.  decode.c has a take_ function for each put_ here.
 *
 * All that can be refused is checked before a byte is appended. */
#include "entry.h"

/* With these, a change fits a frame however many columns it has. */
enum { INLINE_BUDGET = 8 << 20, ALWAYS_INLINE = 256 };

/* Chooses the values of one change that go in parts. */
struct splitter {
	const struct jrn_entry *entry;
	bool copying;
	size_t next_part;
	size_t inline_bytes;
};

/* Returns where the body starts.  Most lengths fit the one byte left here. */
static size_t
open_entry(struct jrn_buf *out, enum jrn_entry_type type)
{
	put_varint(out, type);
	put_varint(out, 0);
	return out->len;
}

static void
close_entry(struct jrn_buf *out, size_t body)
{
	const size_t len = out->len - body;
	uint8_t varint[VARINT_MAX];
	const size_t more = (size_t)(store_varint(varint, len) - varint) - 1;
	uint8_t *start;

	if (room_for(out, more) == NULL || out->failed)
		return;
	start = (uint8_t *)out->data + body;
	if (more > 0)
		memmove(start + more, start, len);
	store_varint(start - 1, len);
	fill_to(out, start + more + len);
}

static void
count_entry(struct jrn_encoder *e, enum jrn_entry_type type, size_t body)
{
	if (!e->out.failed)
		jrn_state_count(&e->state, e->kind, type, e->out.data + body,
		    e->out.len - body);
}

static void
put_boundary(struct jrn_encoder *e, const struct jrn_entry *entry)
{
	const struct jrn_txn *txn = entry->txn;
	struct jrn_buf *out = &e->out;
	const size_t body = open_entry(out, entry->type);

	put_varint(out, entry->flags);
	put_signed(out, txn->time);
	jrn_pos_put(out, &txn->pos);
	if (entry->type == JRN_SC) {
		put_string(out, txn->id);
		put_string(out, txn->user);
		count_entry(e, JRN_SC, body);
		jrn_state_begin(&e->state, txn);
	} else if (entry->type == JRN_CM) {
		count_entry(e, JRN_CM, body);
		put_u64(out, e->state.hash);
		jrn_state_commit(&e->state, txn, entry->flags);
	} else {
		jrn_state_rest(&e->state, txn);
	}
	if (entry->type != JRN_SC) {
		put_signed(out, txn->captured);
		put_block(out, txn->resume, txn->resume_len);
	}
	close_entry(out, body);
}

static size_t
open_change(struct jrn_buf *out, enum jrn_entry_type type,
    const struct jrn_entry *entry)
{
	const size_t body = open_entry(out, type);

	put_varint(out, entry->flags);
	put_varint(out, entry->table->id);
	put_varint(out, entry->ticket);
	put_varint(out, entry->member_rank);
	return body;
}

/* A change that is copied from a reader is split as it was there, so that the
 * copy has the same sequences and hashes. */
static size_t
copied_part_size(struct splitter *s, bool before, uint32_t column)
{
	const struct jrn_part *parts = s->entry->parts;
	size_t size = 0;

	for (; s->next_part < s->entry->part_count &&
	     parts[s->next_part].before == before &&
	     parts[s->next_part].column == column;
	     s->next_part++)
		if (size == 0)
			size = parts[s->next_part].len;
	return size;
}

/* 0 for a value that stays in its change. */
static size_t
own_part_size(struct splitter *s, size_t part_size, size_t len)
{
	if (len > part_size ||
	    (len > ALWAYS_INLINE && s->inline_bytes + len > INLINE_BUDGET))
		return part_size;
	s->inline_bytes += len;
	return 0;
}

static void
put_image(struct jrn_encoder *e, enum jrn_entry_type type, struct splitter *s,
    uint32_t count)
{
	const bool before = type == JRN_UB || type == JRN_DL;
	const struct jrn_value *values =
	    before ? s->entry->before : s->entry->row;
	const size_t body = open_change(&e->out, type, s->entry);

	for (uint32_t i = 0; i < count; i++) {
		struct jrn_parted parted = {.value = &values[i]};

		if (has_bytes(&values[i]) && values[i].len > 0)
			parted.part_size = s->copying
			    ? copied_part_size(s, before, i)
			    : own_part_size(s, e->part_size, values[i].len);
		if (parted.part_size == 0) {
			jrn_value_put(&e->out, &values[i]);
			continue;
		}
		jrn_value_put_parted(&e->out, &values[i]);
		jrn_buf_add(&e->parted, &parted, sizeof parted);
	}
	if ((s->entry->flags & JRN_NUMBERED) != 0)
		put_signed(&e->out,
		    before ? s->entry->number_before : s->entry->number);
	count_entry(e, type, body);
	close_entry(&e->out, body);
}

static void
put_row_change(struct jrn_encoder *e, const struct jrn_entry *entry,
    const struct jrn_table *table)
{
	struct splitter s = {.entry = entry,
	    .copying = e->kind == JRN_CHANGES && entry->seq != 0 &&
		entry->last_seq != 0};

	if (entry->type == JRN_UP)
		put_image(e, JRN_UB, &s, table->column_count);
	put_image(e, entry->type, &s, table->column_count);
}

void
jrn_encode_part(struct jrn_encoder *encoder, const char *bytes, size_t len)
{
	put_varint(&encoder->out, JRN_BL);
	put_block(&encoder->out, bytes, len);
	jrn_state_count(&encoder->state, encoder->kind, JRN_BL, bytes, len);
}

static void
put_key(struct jrn_buf *out, const struct jrn_table *table,
    const struct jrn_value *row)
{
	put_varint(out, row != NULL);
	for (uint32_t i = 0; row != NULL && i < table->key.count; i++)
		jrn_value_put(out, &row[table->key.at[i]]);
}

static void
put_details(struct jrn_buf *out, const struct jrn_entry *entry,
    const struct jrn_table *table)
{
	static const struct jrn_cut no_cut;

	if (may_have_member(entry->type)) {
		put_varint(out, entry->member != NULL);
		if (entry->member != NULL)
			jrn_member_put(out, entry->member);
	}
	if (entry->type == JRN_LB) {
		put_varint(out, entry->row_estimate);
		jrn_cut_put(out, entry->cut != NULL ? entry->cut : &no_cut);
	}
	if (entry->type == JRN_LB || entry->type == JRN_LC)
		put_key(out, table, entry->row);
}

static int
put_table_change(struct jrn_encoder *e, const struct jrn_entry *entry,
    const struct jrn_table *table, struct jrn_error *err)
{
	const size_t start = e->out.len;
	const size_t body = open_change(&e->out, entry->type, entry);
	struct jrn_table *copy = NULL;
	int rc;

	if (defines_table(entry->type)) {
		if ((rc = jrn_table_put(&e->out, table, err)) < 0) {
			jrn_buf_set_len(&e->out, start);
			return rc;
		}
		if ((copy = jrn_table_copy(table)) == NULL)
			return jrn_fail_memory(err);
	}
	put_details(&e->out, entry, table);
	count_entry(e, entry->type, body);
	close_entry(&e->out, body);
	if (changes_catalog(entry->type))
		return jrn_history_set(&e->tables, table->id, copy, err);
	return JRN_OK;
}

static const char *
row_fault(const struct jrn_entry *entry, uint32_t count)
{
	const char *fault = NULL;

	if (entry->table->column_count != 0 &&
	    entry->table->column_count != count)
		return "the row and the table's definition differ in width";
	if (entry->type != JRN_PT)
		fault = jrn_values_fault(entry->before, count);
	if (entry->type != JRN_DL && fault == NULL)
		fault = jrn_values_fault(entry->row, count);
	return fault;
}

static const char *
load_fault(const struct jrn_entry *entry, const struct jrn_table *table)
{
	const char *fault = jrn_table_fault(table);

	if (fault == NULL && entry->type == JRN_LB && entry->cut != NULL)
		fault = jrn_cut_fault(entry->cut);
	for (uint32_t i = 0;
	     fault == NULL && entry->row != NULL && i < table->key.count; i++)
		fault = jrn_values_fault(&entry->row[table->key.at[i]], 1);
	return fault;
}

static const char *
content_fault(const struct jrn_entry *entry, const struct jrn_table *table)
{
	if (is_row_change(entry->type))
		return row_fault(entry, table->column_count);
	if (entry->type == JRN_LB || entry->type == JRN_LC)
		return load_fault(entry, table);
	if (may_have_member(entry->type) && entry->member != NULL)
		return jrn_member_fault(entry->member, table);
	if (may_have_member(entry->type) && entry->type != JRN_CR)
		return "its member is missing";
	return NULL;
}

static int
refuse(const struct jrn_entry *entry, const char *fault, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "cannot write a %s entry: %s",
	    jrn_entry_name(entry->type), fault);
	return jrn_hint(err, "This is a fault in the program that writes it.");
}

static int
encode_boundary(
    struct jrn_encoder *e, const struct jrn_entry *entry, struct jrn_error *err)
{
	const char *fault = jrn_txn_fault(entry->txn);

	if (fault == NULL && entry->type != JRN_SC &&
	    entry->txn->resume_len > JRN_MAX_RESUME)
		fault = "its resume data is larger than 8 MiB";
	if (fault != NULL)
		return jrn_fail(err, JRN_EDATA, "cannot write a %s entry: %s",
		    jrn_entry_name(entry->type), fault);
	put_boundary(e, entry);
	return JRN_OK;
}

static int
encode_change(
    struct jrn_encoder *e, const struct jrn_entry *entry, struct jrn_error *err)
{
	const struct jrn_table *table;
	const char *fault;

	if (entry->table == NULL)
		return refuse(entry, "its table is missing", err);
	table = jrn_catalog_find(&e->tables.catalog, entry->table->id);
	if (table == NULL && entry->type != JRN_CT && entry->type != JRN_LB)
		return refuse(entry, "its table is not defined", err);
	if (defines_table(entry->type))
		table = entry->table;
	if ((fault = content_fault(entry, table)) != NULL)
		return jrn_fail(err, JRN_EDATA,
		    "cannot write a %s entry for table \"%s\": %s",
		    jrn_entry_name(entry->type), table->name, fault);
	if (!is_row_change(entry->type))
		return put_table_change(e, entry, table, err);
	put_row_change(e, entry, table);
	return JRN_OK;
}

int
jrn_encode(struct jrn_encoder *encoder, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	const char *fault =
	    jrn_state_fault(&encoder->state, encoder->kind, entry->type);
	int rc;

	if (entry->type == JRN_UB)
		fault = "a before image is given with its UP";
	if (fault != NULL)
		return refuse(entry, fault, err);
	encoder->parted.len = 0;
	rc = is_boundary(entry->type) ? encode_boundary(encoder, entry, err)
				      : encode_change(encoder, entry, err);
	if (encoder->out.failed || encoder->parted.failed)
		return jrn_fail_memory(err);
	return rc;
}

void
jrn_encoder_release(struct jrn_encoder *encoder)
{
	jrn_history_release(&encoder->tables);
	jrn_buf_release(&encoder->out);
	jrn_buf_release(&encoder->parted);
}
