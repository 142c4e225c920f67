/* One field of a row, as a value of the journal. */
#include "db/mysql/binlog_json.h"
#include "format/value.h"

void
binlog_room_release(struct binlog_room *room)
{
	jrn_arena_release(&room->arena);
	jrn_buf_release(&room->text);
	jrn_buf_release(&room->inflated);
}

/* Makes a value of room->text, unless there was a fault. */
static int
keep(const char *fault, enum jrn_kind kind, struct jrn_value *value,
    struct binlog_room *room, struct jrn_error *err)
{
	if (fault != NULL)
		return jrn_fail(err, JRN_EDATA, "%s", fault);
	*value = (struct jrn_value){.kind = kind,
	    .len = room->text.len,
	    .bytes = jrn_arena_copy(
		&room->arena, jrn_buf_text(&room->text), room->text.len)};
	return value->bytes == NULL || room->text.failed ? jrn_fail_memory(err)
							 : JRN_OK;
}

static int
borrow(struct cursor bytes, enum jrn_kind kind, struct jrn_value *value)
{
	*value = (struct jrn_value){
	    .kind = kind, .len = bytes.left, .bytes = (const char *)bytes.next};
	return JRN_OK;
}

static struct jrn_value
number_of(const struct binlog_column *column, struct cursor bytes)
{
	struct jrn_value value = {
	    .kind = JRN_INT, .u = take_little(&bytes, column->width)};

	if (column->type == TYPE_FLOAT) {
		const uint32_t bits = (uint32_t)value.u;
		float single;

		memcpy(&single, &bits, sizeof single);
		value.f = single;
	}
	if (column->type == TYPE_FLOAT || column->type == TYPE_DOUBLE)
		value.kind = JRN_FLOAT;
	else if (column->type == TYPE_YEAR)
		value.i += value.i != 0 ? 1900 : 0;
	else if (!column->is_unsigned)
		value.i = signed_of(value.u, column->width);
	else if (value.u > INT64_MAX)
		value.kind = JRN_UINT;
	return value;
}

static void
put_bits(const struct binlog_column *column, struct cursor bytes,
    struct jrn_buf *out)
{
	const uint64_t bits = take_big(&bytes, column->width);

	for (uint32_t i = column->size; i > 0; i--)
		jrn_buf_putc(out, bits >> (i - 1) & 1 ? '1' : '0');
}

static int
put_labels(const struct binlog_column *column, struct cursor bytes,
    struct jrn_buf *out, struct jrn_error *err)
{
	uint64_t chosen = take_little(&bytes, column->width);

	if (column->type == TYPE_ENUM && chosen <= column->label_count)
		return chosen == 0 ? JRN_OK
				   : binlog_text(column->charset,
					 column->labels[chosen - 1], out, err);
	for (uint32_t i = 0;
	     column->type == TYPE_SET && i < column->label_count && chosen != 0;
	     i++, chosen >>= 1) {
		if ((chosen & 1) == 0)
			continue;
		if (out->len > 0)
			jrn_buf_putc(out, ',');
		if (binlog_text(column->charset, column->labels[i], out, err) <
		    0)
			return err->code;
	}
	return chosen == 0
	    ? JRN_OK
	    : jrn_fail(err, JRN_EDATA, "a value is none of the labels");
}

static void
put_uuid(const uint8_t *bytes, struct jrn_buf *out)
{
	static const uint8_t groups[] = {4, 2, 2, 2, 6};

	for (size_t i = 0; i < sizeof groups; bytes += groups[i++]) {
		if (i > 0)
			jrn_buf_putc(out, '-');
		format_hex(out, (const char *)bytes, groups[i]);
	}
}

static void
put_inet4(const uint8_t *bytes, struct jrn_buf *out)
{
	jrn_buf_printf(
	    out, "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
}

/* Unlike inet_ntop(), MariaDB also shortens a single group of zeros. */
static void
put_inet6(const uint8_t *bytes, struct jrn_buf *out)
{
	struct cursor c = cursor_over(bytes, 16);
	size_t gap = 8, gap_len = 0;
	unsigned groups[8];

	for (size_t i = 0, run = 0; i < 8; i++) {
		groups[i] = (unsigned)take_big(&c, 2);
		run = groups[i] == 0 ? run + 1 : 0;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}
	if (gap == 0 &&
	    (gap_len == 6 || (gap_len == 5 && groups[5] == 0xffff))) {
		jrn_buf_puts(out, gap_len == 6 ? "::" : "::ffff:");
		put_inet4(bytes + 12, out);
		return;
	}
	for (size_t i = 0; i < 8; i++) {
		if (i == gap)
			jrn_buf_puts(out, "::");
		else if (i < gap || i >= gap + gap_len)
			jrn_buf_printf(out, "%s%x",
			    i == 0 || i == gap + gap_len ? "" : ":", groups[i]);
	}
}

/* The log leaves out the zeros that end a BINARY. */
static int
padded_value(const struct binlog_column *column, struct cursor bytes,
    struct jrn_value *value, struct binlog_room *room, struct jrn_error *err)
{
	uint8_t *padded;

	if (bytes.left > column->size)
		return jrn_fail(
		    err, JRN_EDATA, "a value is wider than its type");
	if ((padded = jrn_arena_array(&room->arena, column->size + 1, 1)) ==
	    NULL)
		return jrn_fail_memory(err);
	memcpy(padded, bytes.next, bytes.left);
	if (column->guise == GUISE_UUID && column->size == 16)
		put_uuid(padded, &room->text);
	else if (column->guise == GUISE_INET && column->size == 16)
		put_inet6(padded, &room->text);
	else if (column->guise == GUISE_INET && column->size == 4)
		put_inet4(padded, &room->text);
	else
		return borrow(
		    cursor_over(padded, column->size), JRN_BYTES, value);
	return keep(NULL, JRN_TEXT, value, room, err);
}

static int
string_value(const struct binlog_column *column, struct cursor bytes,
    struct jrn_value *value, struct binlog_room *room, struct jrn_error *err)
{
	const enum binlog_encoding encoding = column->charset->encoding;
	const enum jrn_kind kind =
	    encoding == ENCODING_BINARY ? JRN_BYTES : JRN_TEXT;
	const char *fault = NULL;
	int rc;

	if (column->type == TYPE_STRING && kind == JRN_BYTES)
		return padded_value(column, bytes, value, room, err);
	if (column->is_compressed) {
		fault = binlog_inflate_column(bytes, &room->inflated);
		bytes = cursor_over(
		    jrn_buf_text(&room->inflated), room->inflated.len);
	}
	if (!column->is_compressed && encoding <= ENCODING_UTF8)
		rc = borrow(bytes, kind, value);
	else if (fault == NULL &&
	    binlog_text(column->charset, bytes, &room->text, err) < 0)
		return err->code;
	else
		rc = keep(fault, kind, value, room, err);
	while (rc == JRN_OK && column->type == TYPE_STRING && value->len > 0 &&
	    value->bytes[value->len - 1] == ' ')
		value->len--;
	return rc;
}

int
binlog_edited_value(struct cursor json, struct cursor edits,
    struct jrn_value *value, struct binlog_room *room, struct jrn_error *err)
{
	struct json_node root = json_document(json);
	const char *fault = json_edit(&root, edits, &room->arena);

	jrn_buf_reset(&room->text);
	if (fault == NULL)
		fault = json_render(&root, json.left + edits.left, &room->text);
	return keep(fault, JRN_TEXT, value, room, err);
}

int
binlog_value(const struct binlog_column *column, struct cursor bytes,
    struct jrn_value *value, struct binlog_room *room, struct jrn_error *err)
{
	struct jrn_buf *text = &room->text;
	const char *fault = NULL;

	jrn_buf_reset(text);
	switch (column->type) {
	case TYPE_STRING:
	case TYPE_VARCHAR:
	case TYPE_BLOB:
		return string_value(column, bytes, value, room, err);
	case TYPE_GEOMETRY:
		return borrow(bytes, JRN_BYTES, value);
	case TYPE_JSON:
		return binlog_edited_value(
		    bytes, cursor_over("", 0), value, room, err);
	case TYPE_ENUM:
	case TYPE_SET:
		if (put_labels(column, bytes, text, err) < 0)
			return err->code;
		break;
	case TYPE_BIT:
		put_bits(column, bytes, text);
		break;
	case TYPE_DECIMAL:
		fault =
		    binlog_decimal(bytes, column->size, column->scale, text);
		break;
	case TYPE_DATE:
	case TYPE_TIME:
	case TYPE_DATETIME:
	case TYPE_TIMESTAMP:
	case TYPE_OLD_TIME:
	case TYPE_OLD_DATETIME:
	case TYPE_OLD_TIMESTAMP:
		fault = binlog_temporal(column, bytes, text);
		break;
	default:
		*value = number_of(column, bytes);
		return JRN_OK;
	}
	return keep(fault, JRN_TEXT, value, room, err);
}
