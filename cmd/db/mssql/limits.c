/* The limits of SQL Server's types that no logical type tells.  Beyond most of
 * them the server would round, or store a ?, without a word. */
#include <float.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "db/mssql/types.h"
#include "format/value.h"

enum {
	UTF8_PAGE = 65001,
	LATIN_PAGE = 1252,
	LAST_DOUBLE_BYTE_PAGE = 950,
	CHARACTER_ROOM = 16
};

size_t
ms_units(const char *text, size_t len)
{
	size_t units = 0;

	for (size_t i = 0; i < len; i++) {
		const unsigned char byte = (unsigned char)text[i];

		units += (size_t)((byte & 0xc0) != 0x80) + (byte >= 0xf0);
	}
	return units;
}

size_t
ms_unpadded(const struct jrn_value *text)
{
	size_t len = text->len;

	while (len > 0 && text->bytes[len - 1] == ' ')
		len--;
	return len;
}

/* What must fit: padding is put back by the server. */
static size_t
length_in(const struct ms_type *type, const struct jrn_value *text)
{
	return type->flags & JRN_COL_FIXED ? ms_unpadded(text) : text->len;
}

/* By its first characters, as many as the bound has. */
static int
compare_start(const struct jrn_value *text, const char *bound)
{
	const size_t len = strlen(bound);

	return text->len < len ? -1 : memcmp(text->bytes, bound, len);
}

/* Both bounds have as many decimals as the value. */
static bool
is_within(const struct jrn_value *number, const char *least, const char *most)
{
	const char *bound = compare_start(number, "-") == 0 ? least : most;

	return number->len == strlen(bound) ? compare_start(number, bound) <= 0
					    : number->len < strlen(bound);
}

static const char *
check_money(const struct ms_type *type, const struct jrn_value *value)
{
	const bool fits = strcmp(type->name, "money") == 0
	    ? is_within(value, "-922337203685477.5808", "922337203685477.5807")
	    : is_within(value, "-214748.3648", "214748.3647");

	return fits ? NULL : "it is out of range";
}

static const char *
check_old_timestamp(const struct ms_type *type, const struct jrn_value *value)
{
	const size_t minutes = strlen("2026-12-25 04:00");

	if (strcmp(type->name, "smalldatetime") == 0) {
		if (compare_start(value, "1900") < 0 ||
		    compare_start(value, "2079-06-06") > 0)
			return "it is outside 1900-01-01 to 2079-06-06";
		return value->len == minutes + strlen(":00") &&
			memcmp(value->bytes + minutes, ":00", 3) == 0
		    ? NULL
		    : "its seconds would be rounded";
	}
	return compare_start(value, "1753") < 0 ? "it is before 1753" : NULL;
}

/* Its ticks read as .000, .003 and .007. */
bool
ms_misses_tick(const struct ms_type *type, const struct jrn_value *text)
{
	return type->type == JRN_T_TIMESTAMP && type->bounds == MS_BARE &&
	    text->len == strlen("2026-12-25 04:00:00.000") &&
	    strchr("037", text->bytes[text->len - 1]) == NULL;
}

bool
ms_lacks_minutes(const struct ms_type *type, const struct jrn_value *text)
{
	return type->type == JRN_T_INSTANT && text->len > 3 &&
	    memcmp(text->bytes + text->len - 3, "+00", 3) == 0;
}

static const char *
check_text(const struct ms_type *type, const struct jrn_value *value)
{
	if (type->traits & MS_WIDE && type->size > 0 &&
	    value->len > type->size &&
	    ms_units(value->bytes, length_in(type, value)) > type->size)
		return "it is too long, since a character beyond U+FFFF counts "
		       "as two";
	if (type->type == JRN_T_DECIMAL && type->bounds == MS_BARE)
		return check_money(type, value);
	if (type->type == JRN_T_TIMESTAMP && type->bounds == MS_BARE)
		return check_old_timestamp(type, value);
	if (type->type == JRN_T_TIME && compare_start(value, "24") >= 0)
		return "it is not a time of day";
	return NULL;
}

const char *
ms_limit(const struct ms_type *type, const struct jrn_value *value)
{
	if (type->name == NULL)
		return "jrn does not carry that type";
	if (value->kind == JRN_TEXT)
		return check_text(type, value);
	if (value->kind == JRN_FLOAT && value->f != 0 &&
	    fabs(value->f) < (type->size == 4 ? FLT_MIN : DBL_MIN))
		return "it is too close to zero";
	return NULL;
}

int
ms_code_page_of(const struct ms *ms, const char *collation)
{
	for (const struct ms_code_page *page = ms->code_pages; page != NULL;
	     page = page->next)
		if (strcmp(page->collation, collation) == 0)
			return page->number;
	return 0;
}

static bool
is_ascii(const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		if ((unsigned char)text[i] >= 0x80)
			return false;
	return true;
}

/* Windows reads each byte that page 1252 leaves undefined as the control
 * character of that number, and iconv does not. */
static bool
is_undefined_byte(int page, const char *text, size_t len)
{
	static const char undefined[] = "\x81\x8d\x8f\x90\x9d";

	return page == LATIN_PAGE && len >= 2 && text[0] == '\xc2' &&
	    memchr(undefined, text[1], sizeof undefined - 1) != NULL;
}

/* Of one character; 0 if it fails. */
static size_t
convert(iconv_t way, const char *text, size_t len, char room[CHARACTER_ROOM])
{
	char *in = (char *)text, *out = room;
	size_t left = CHARACTER_ROOM;

	if (iconv(way, &in, &len, &out, &left) != 0 ||
	    iconv(way, NULL, NULL, &out, &left) != 0)
		return 0;
	return CHARACTER_ROOM - left;
}

struct converter {
	int page;
	iconv_t to_page;
	iconv_t from_page;
};

/* A character's bytes in the page, or 0 if it has none.  Without a word, iconv
 * drops some, puts a like one for others, and takes accents off their letters.
 */
static size_t
size_in_page(const struct converter *c, const char *character, size_t len)
{
	char there[CHARACTER_ROOM], back[CHARACTER_ROOM];
	size_t size;

	if (len == 1 || is_undefined_byte(c->page, character, len))
		return 1;
	size = convert(c->to_page, character, len, there);
	if (size == 0 || (size > 1 && c->page > LAST_DOUBLE_BYTE_PAGE) ||
	    convert(c->from_page, there, size, back) != len)
		return 0;
	return memcmp(back, character, len) == 0 ? size : 0;
}

static const char *
add_sizes(
    const struct converter *c, const char *text, size_t len, size_t *bytes)
{
	uint32_t code;

	*bytes = 0;
	for (size_t i = 0, step, size; i < len; i += step) {
		if ((step = utf8_decode(text + i, len - i, &code)) == 0 ||
		    (size = size_in_page(c, text + i, step)) == 0)
			return "the column's code page lacks one of its "
			       "characters";
		*bytes += size;
	}
	return NULL;
}

static bool
is_open(iconv_t way)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): iconv's own */
	return way != (iconv_t)-1;
}

/* NULL, or why the page cannot hold the text. */
static const char *
measure(int page, const char *text, size_t len, size_t *bytes)
{
	const char *why =
	    "it is not ASCII, and the column's code page is unknown here";
	struct converter c = {.page = page};
	char name[INT_TEXT];

	(void)snprintf(name, sizeof name, "CP%d", page);
	if (!is_open(c.to_page = iconv_open(name, "UTF-8")))
		return why;
	if (is_open(c.from_page = iconv_open("UTF-8", name))) {
		why = add_sizes(&c, text, len, bytes);
		(void)iconv_close(c.from_page);
	}
	(void)iconv_close(c.to_page);
	return why;
}

const char *
ms_limit_of_page(
    const struct ms_type *type, int page, const struct jrn_value *text)
{
	size_t bytes = length_in(type, text);
	const char *why;

	if (page != UTF8_PAGE && !is_ascii(text->bytes, bytes) &&
	    (why = measure(page, text->bytes, bytes, &bytes)) != NULL)
		return why;
	return type->size > 0 && bytes > type->size ? "it is too long" : NULL;
}
