/* Growing byte buffers.  There is always room for a NUL after the contents. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jrn.h"

enum { FIRST_CAPACITY = 128 };

static bool
grow(struct jrn_buf *buf, size_t more)
{
	size_t cap = buf->cap > 0 ? buf->cap + buf->cap / 2 : FIRST_CAPACITY;
	char *data;

	if (more > SIZE_MAX / 2 - buf->len)
		return false;
	if (cap <= buf->len + more)
		cap = buf->len + more + 1;
	if ((data = realloc(buf->data, cap)) == NULL)
		return false;
	data[buf->len] = '\0';
	buf->data = data;
	buf->cap = cap;
	return true;
}

char *
jrn_buf_reserve(struct jrn_buf *buf, size_t len)
{
	if (!buf->failed && len >= buf->cap - buf->len && !grow(buf, len))
		buf->failed = true;
	return buf->failed ? NULL : buf->data + buf->len;
}

void
jrn_buf_set_len(struct jrn_buf *buf, size_t len)
{
	if (len >= buf->cap)
		return;
	buf->len = len;
	buf->data[len] = '\0';
}

void
jrn_buf_add(struct jrn_buf *buf, const void *bytes, size_t len)
{
	char *room = jrn_buf_reserve(buf, len);

	if (room == NULL)
		return;
	if (len > 0)
		memcpy(room, bytes, len);
	room[len] = '\0';
	buf->len += len;
}

void
jrn_buf_putc(struct jrn_buf *buf, char c)
{
	jrn_buf_add(buf, &c, 1);
}

void
jrn_buf_puts(struct jrn_buf *buf, const char *text)
{
	jrn_buf_add(buf, text, strlen(text));
}

void
jrn_buf_printf(struct jrn_buf *buf, const char *fmt, ...)
{
	size_t wanted = strlen(fmt);
	char *room;

	while ((room = jrn_buf_reserve(buf, wanted)) != NULL) {
		const size_t size = buf->cap - buf->len;
		va_list args;
		int len;

		va_start(args, fmt);
		len = vsnprintf(room, size, fmt, args);
		va_end(args);
		if (len >= 0 && (size_t)len < size) {
			buf->len += (size_t)len;
			return;
		}
		room[0] = '\0';
		buf->failed = len < 0;
		wanted = (size_t)len;
	}
}

const char *
jrn_buf_text(const struct jrn_buf *buf)
{
	return buf->data != NULL ? buf->data : "";
}

int
jrn_buf_check(const struct jrn_buf *buf, struct jrn_error *err)
{
	return buf->failed ? jrn_fail_memory(err) : JRN_OK;
}

void
jrn_buf_reset(struct jrn_buf *buf)
{
	jrn_buf_set_len(buf, 0);
	buf->failed = false;
}

void
jrn_buf_release(struct jrn_buf *buf)
{
	free(buf->data);
	*buf = (struct jrn_buf){0};
}
