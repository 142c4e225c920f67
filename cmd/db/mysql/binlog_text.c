/* Text to UTF-8.  Unicode's encodings are computed.  For every other character
 * set the server's own conversions are learnt, 256 at a time, so that they
 * cannot differ from those of a load. */
#include "db/mysql/binlog_row.h"

/* The characters that differ only in their last byte. */
struct binlog_page {
	uint32_t codes[256];
	struct binlog_page **longer; /* 256 of them, once one is needed */
};

enum binlog_encoding
binlog_encoding_of(const char *charset)
{
	static const char *const names[] = {[ENCODING_BINARY] = "binary",
	    [ENCODING_UTF8] = "utf8",
	    [ENCODING_UCS2] = "ucs2",
	    [ENCODING_UTF16] = "utf16",
	    [ENCODING_UTF16LE] = "utf16le",
	    [ENCODING_UTF32] = "utf32"};

	if (strncmp(charset, "utf8mb", strlen("utf8mb")) == 0)
		return ENCODING_UTF8;
	for (int i = 0; i < ENCODING_TABLED; i++)
		if (strcmp(charset, names[i]) == 0)
			return (enum binlog_encoding)i;
	return ENCODING_TABLED;
}

void
binlog_put_utf8(struct jrn_buf *out, uint32_t code)
{
	static const uint8_t marks[] = {0, 0xc0, 0xe0, 0xf0};
	const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	uint8_t *room = room_for(out, 4);

	if (room == NULL)
		return;
	*room++ = (uint8_t)(marks[more] | code >> 6 * more);
	for (int i = more - 1; i >= 0; i--)
		*room++ = (uint8_t)(0x80 | (code >> 6 * i & 0x3f));
	fill_to(out, room);
}

static uint32_t
take_unit(struct cursor *in, enum binlog_encoding encoding)
{
	if (encoding == ENCODING_UTF16LE)
		return (uint32_t)take_little(in, 2);
	return (uint32_t)take_big(in, encoding == ENCODING_UTF32 ? 4 : 2);
}

static uint32_t
take_unicode(struct cursor *in, enum binlog_encoding encoding)
{
	uint32_t code = take_unit(in, encoding);

	if ((encoding == ENCODING_UTF16 || encoding == ENCODING_UTF16LE) &&
	    code >> 11 == 0xd800 >> 11) {
		const uint32_t low = take_unit(in, encoding);

		if (code >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
			return NO_CHARACTER;
		code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	return in->fault == NULL && code <= 0x10ffff ? code : NO_CHARACTER;
}

static int
fetch_page(const struct binlog_charset *charset, const uint8_t *prefix,
    size_t len, struct binlog_page **slot, struct jrn_error *err)
{
	struct binlog_page *page =
	    jrn_arena_array(charset->arena, 1, sizeof *page);

	if (page == NULL)
		return jrn_fail_memory(err);
	memset(page->codes, 0xff, sizeof page->codes);
	if (charset->fetch(charset, prefix, len, page->codes, err) < 0)
		return err->code;
	*slot = page;
	return JRN_OK;
}

/* A byte that ends no character may begin a longer one. */
static int
take_tabled(struct binlog_charset *charset, struct cursor *in, uint32_t *code,
    struct jrn_error *err)
{
	struct binlog_page **slot = &charset->pages;
	const uint8_t *start = in->next;

	for (size_t len = 0;; len++) {
		const uint8_t byte = take_byte(in);
		struct binlog_page *page;

		if (*slot == NULL &&
		    fetch_page(charset, start, len, slot, err) < 0)
			return err->code;
		if ((page = *slot) == NULL)
			return jrn_fail_memory(err);
		*code = page->codes[byte];
		if (*code != NO_CHARACTER || in->left == 0 ||
		    len + 1 >= charset->longest)
			return JRN_OK;
		if (page->longer == NULL &&
		    (page->longer = jrn_arena_array(
			 charset->arena, 256, sizeof(void *))) == NULL)
			return jrn_fail_memory(err);
		slot = &page->longer[byte];
	}
}

int
binlog_text(struct binlog_charset *charset, struct cursor in,
    struct jrn_buf *out, struct jrn_error *err)
{
	const size_t len = in.left;

	if (charset->encoding <= ENCODING_UTF8) {
		jrn_buf_add(out, in.next, in.left);
		in.left = 0;
	}
	while (in.left > 0) {
		const size_t at = len - in.left;
		uint32_t code = NO_CHARACTER;

		if (charset->encoding != ENCODING_TABLED)
			code = take_unicode(&in, charset->encoding);
		else if (take_tabled(charset, &in, &code, err) < 0)
			return err->code;
		if (code > 0x10ffff)
			return jrn_fail(err, JRN_EDATA,
			    "the %s character at byte %zu does not convert to "
			    "UTF-8 and back",
			    charset->name, at + 1);
		binlog_put_utf8(out, code);
	}
	return jrn_buf_check(out, err);
}
