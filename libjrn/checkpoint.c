/* Checkpoints as bytes, and as text: "checkpoint:V1#", the sequence for people
 * to read, a dot, then every field and a CRC-32 in base64url.
 *
 * A checkpoint has one spelling: parsing formats the result again and compares.
 */
#include <inttypes.h>

#include "frame.h"

static const char prefix[] = "checkpoint:V1#";
static const char digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

void
jrn_checkpoint_put(struct jrn_buf *out, const struct jrn_checkpoint *checkpoint)
{
	put_varint(out, checkpoint->seq);
	put_u64(out, checkpoint->hash);
	put_signed(out, checkpoint->time);
	jrn_pos_put(out, &checkpoint->pos);
}

void
jrn_checkpoint_take(struct cursor *c, struct jrn_checkpoint *checkpoint)
{
	checkpoint->seq = take_varint(c);
	checkpoint->hash = take_u64(c);
	checkpoint->time = take_signed(c);
	jrn_pos_take(c, &checkpoint->pos);
}

static void
put_base64(struct jrn_buf *out, const struct jrn_buf *bytes)
{
	uint32_t bits = 0;
	int count = 0;

	for (size_t i = 0; i < bytes->len; i++) {
		bits = bits << 8 | (uint8_t)bytes->data[i];
		for (count += 8; count >= 6; count -= 6)
			jrn_buf_putc(out, digits[bits >> (count - 6) & 63]);
	}
	if (count > 0)
		jrn_buf_putc(out, digits[bits << (6 - count) & 63]);
}

/* Stops at the first character that is no digit. */
static void
take_base64(const char *text, struct jrn_buf *bytes)
{
	const char *digit;
	uint32_t bits = 0;
	int count = 0;

	for (; *text && (digit = strchr(digits, *text)) != NULL; text++) {
		bits = bits << 6 | (uint32_t)(digit - digits);
		count += 6;
		if (count >= 8) {
			count -= 8;
			jrn_buf_putc(bytes, (char)(bits >> count & 0xff));
		}
	}
}

static void
format(const struct jrn_checkpoint *checkpoint, struct cursor extra,
    struct jrn_buf *out)
{
	struct jrn_buf bytes = {0};
	uint8_t crc[4];

	put_u64(&bytes, checkpoint->journal_id);
	put_u64(&bytes, checkpoint->capture_id);
	put_u64(&bytes, checkpoint->source_hash);
	jrn_checkpoint_put(&bytes, checkpoint);
	put_block(&bytes, extra.next, extra.left);
	store_u32(crc, jrn_crc(bytes.data, bytes.len));
	jrn_buf_add(&bytes, crc, sizeof crc);
	jrn_buf_printf(out, "%s%" PRIu64 ".", prefix, checkpoint->seq);
	put_base64(out, &bytes);
	if (bytes.failed)
		out->failed = true;
	jrn_buf_release(&bytes);
}

void
jrn_checkpoint_format(const struct jrn_checkpoint *checkpoint,
    const struct jrn_buf *extra, struct jrn_buf *out)
{
	static const struct jrn_buf nothing;

	if (extra == NULL)
		extra = &nothing;
	format(checkpoint, cursor_over(extra->data, extra->len), out);
	if (extra->failed)
		out->failed = true;
}

static int
fail_mistyped(const char *text, struct jrn_error *err)
{
	if (strncmp(text, prefix, sizeof prefix - 1) != 0)
		jrn_fail(err, JRN_EUSAGE,
		    "\"%.200s\" is not a checkpoint: it does not begin with %s",
		    text, prefix);
	else
		jrn_fail(err, JRN_EUSAGE,
		    "checkpoint \"%.200s\" is mistyped or incomplete: its "
		    "checksum does not match",
		    text);
	return jrn_hint(err,
	    "Paste the whole line that jrn-checkpoint prints, from the word "
	    "\"checkpoint:\" on.");
}

int
jrn_checkpoint_parse(const char *text, struct jrn_checkpoint *checkpoint,
    struct jrn_buf *extra, struct jrn_error *err)
{
	const char *dot = strchr(text, '.');
	struct jrn_checkpoint parsed = {0};
	struct jrn_buf bytes = {0};
	struct jrn_buf again = {0};
	struct cursor c;
	struct cursor more;
	int rc = JRN_OK;

	take_base64(dot != NULL ? dot + 1 : "", &bytes);
	c = cursor_over(bytes.data, bytes.len);
	parsed.journal_id = take_u64(&c);
	parsed.capture_id = take_u64(&c);
	parsed.source_hash = take_u64(&c);
	jrn_checkpoint_take(&c, &parsed);
	more = take_block(&c);
	format(&parsed, more, &again);
	if (bytes.failed || again.failed) {
		rc = jrn_fail_memory(err);
	} else if (strcmp(text, again.data) != 0) {
		rc = fail_mistyped(text, err);
	} else {
		*checkpoint = parsed;
		if (extra != NULL) {
			jrn_buf_add(extra, more.next, more.left);
			rc = jrn_buf_check(extra, err);
		}
	}
	jrn_buf_release(&bytes);
	jrn_buf_release(&again);
	return rc;
}
