/* Reading INI: UTF-8, or UTF-16 with its mark; any line ends; lines of any
 * length.  No line continues another, so an indent means nothing.  A faulty
 * line is never quoted back, because it may hold a password. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "format/value.h"
#include "model/ini.h"

enum { LARGEST_FILE = 4 << 20, READ_SIZE = 4096 };

static int
read_file(const char *path, struct jrn_buf *text, struct jrn_error *err)
{
	FILE *file = fopen(path, "rb");
	char block[READ_SIZE];
	size_t got = sizeof block;
	int rc = JRN_OK;

	while (file != NULL && got == sizeof block && !text->failed &&
	    text->len <= LARGEST_FILE) {
		got = fread(block, 1, sizeof block, file);
		jrn_buf_add(text, block, got);
	}
	if (file == NULL || ferror(file))
		rc = jrn_fail(err, JRN_EUSAGE, "%s", strerror(errno));
	else if (text->len > LARGEST_FILE)
		rc = jrn_fail(err, JRN_EUSAGE, "too large for a model file");
	if (file != NULL)
		(void)fclose(file);
	if (rc < 0)
		return jrn_hint(err, "Check the path in -m or JRN_MODEL.");
	return jrn_buf_check(text, err);
}

static void
add_utf8(struct jrn_buf *out, uint32_t code)
{
	static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
	const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	jrn_buf_putc(out, (char)(leads[more] | code >> (6 * more)));
	for (int i = more - 1; i >= 0; i--)
		jrn_buf_putc(out, (char)(0x80 | (code >> (6 * i) & 0x3f)));
}

static uint32_t
utf16_unit(const uint8_t *bytes, bool big_endian)
{
	return (uint32_t)bytes[big_endian ? 0 : 1] << 8 |
	    bytes[big_endian ? 1 : 0];
}

/* A stray surrogate or last byte becomes text that is refused later. */
static void
convert_utf16(struct jrn_buf *text, bool big_endian)
{
	const uint8_t *bytes = (const uint8_t *)text->data;
	struct jrn_buf out = {0};

	for (size_t i = 0; i + 2 <= text->len; i += 2) {
		uint32_t code = utf16_unit(bytes + i, big_endian);
		const uint32_t next = i + 4 <= text->len
		    ? utf16_unit(bytes + i + 2, big_endian)
		    : 0;

		if (code >> 10 == 0x36 && next >> 10 == 0x37) {
			code =
			    0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			i += 2;
		}
		add_utf8(&out, code);
	}
	if (text->len % 2 != 0)
		jrn_buf_putc(&out, '\0');
	jrn_buf_release(text);
	*text = out;
}

int
ini_open(struct ini *ini, const char *path, struct jrn_error *err)
{
	struct jrn_buf *text = &ini->text;
	const int rc = read_file(path, text, err);

	if (rc < 0)
		return rc;
	if (strncmp(jrn_buf_text(text), "\xff\xfe", 2) == 0 ||
	    strncmp(jrn_buf_text(text), "\xfe\xff", 2) == 0)
		convert_utf16(text, text->data[0] == '\xfe');
	if (text->failed)
		return jrn_fail_memory(err);
	if (strlen(jrn_buf_text(text)) == text->len)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "has NUL bytes: it is not text, or is UTF-16 with no byte-order "
	    "mark");
	return jrn_hint(err, "Save the model file as UTF-8.");
}

/* Also what pasting leaves: no-break and zero-width spaces, byte-order marks.
 */
static size_t
blank_length(const char *text)
{
	static const char *const blanks[] = {
	    " ", "\t", "\f", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};

	for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++)
		if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
			return strlen(blanks[i]);
	return 0;
}

char *
ini_trim(char *text)
{
	char *end;

	while (blank_length(text) > 0)
		text += blank_length(text);
	end = text;
	for (char *at = text; *at != '\0';) {
		if (blank_length(at) > 0)
			at += blank_length(at);
		else
			end = ++at;
	}
	*end = '\0';
	return text;
}

/* Steps over one character, or over a quoted word that begins here. */
static char *
step(const char *text, char *at)
{
	char *close;

	if ((*at == '"' || *at == '\'') &&
	    (at == text || strchr(" \t,", at[-1]) != NULL) &&
	    (close = strchr(at + 1, *at)) != NULL)
		return close + 1;
	return at + 1;
}

char *
ini_uncomment(char *value)
{
	char *at = value;

	while (*at != '\0' &&
	    !((*at == '#' || *at == ';') &&
		(at == value || isblank((unsigned char)at[-1]))))
		at = step(value, at);
	*at = '\0';
	return ini_trim(value);
}

char *
ini_unquote(char *value)
{
	const size_t len = strlen(value);

	if (len < 2 || step(value, value) != value + len)
		return value;
	value[len - 1] = '\0';
	return value + 1;
}

char *
ini_list_next(char **list)
{
	char *item = *list;
	char *at = item;

	while (*at != '\0' && *at != ',')
		at = step(item, at);
	*list = *at == ',' ? at + 1 : NULL;
	*at = '\0';
	return ini_unquote(ini_trim(item));
}

static char *
take_line(struct ini *ini)
{
	char *line = ini->text.data + ini->at;
	const size_t len = strcspn(line, "\r\n");

	/* Converting a file twice leaves \r\r\n. */
	const size_t returns = strspn(line + len, "\r");

	ini->at += len + (line[len + returns] == '\n' ? returns + 1 : 1);
	ini->line++;
	line[len] = '\0';
	return ini_trim(line);
}

/* A glob can hold "]", so the heading ends at the last one before a comment. */
static int
read_heading(char *line, struct ini_item *item, struct jrn_error *err)
{
	for (char *end = strchr(line, ']'); end != NULL;
	     end = strchr(end + 1, ']')) {
		if (strchr("#;", end[1 + strspn(end + 1, " \t")]) == NULL)
			continue;
		*end = '\0';
		item->section = ini_trim(line + 1);
		return JRN_OK;
	}
	jrn_fail(err, JRN_EUSAGE, "the heading does not end with \"]\"");
	return jrn_hint(
	    err, "Write [model] or [table GLOB] on a line of its own.");
}

static int
read_setting(char *line, struct ini_item *item, struct jrn_error *err)
{
	char *sign = line;

	while (isalpha((unsigned char)*sign) || *sign == '_' || *sign == ' ')
		sign++;
	if (*sign != ':')
		sign = strchr(line, '=');
	if (sign == NULL || sign == line) {
		jrn_fail(err, JRN_EUSAGE, "expected key = value");
		return jrn_hint(err,
		    "A value stays on one line, and a comment begins with # "
		    "or ;.");
	}
	*sign = '\0';
	item->key = ini_trim(line);
	item->value = ini_trim(sign + 1);
	return JRN_OK;
}

int
ini_next(struct ini *ini, struct ini_item *item, struct jrn_error *err)
{
	*item = (struct ini_item){0};
	while (ini->at < ini->text.len) {
		char *line = take_line(ini);

		if (strchr("#;", *line) != NULL)
			continue;
		if (!text_is_utf8(line, strlen(line))) {
			jrn_fail(err, JRN_EUSAGE, "the line is not UTF-8");
			return jrn_hint(err, "Save the model file as UTF-8.");
		}
		return *line == '[' ? read_heading(line, item, err)
				    : read_setting(line, item, err);
	}
	return JRN_END;
}
