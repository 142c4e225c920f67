/* Filling a struct jrn_error. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "jrn.h"

/* Formats aside first, because the arguments may point into `field`. */
JRN_PRINTF(3, 0)
static void
set_field(char *field, size_t size, const char *fmt, va_list args)
{
	static const char ellipsis[] = "...";
	char text[sizeof(struct jrn_error)];
	const int len = vsnprintf(text, size, fmt, args);

	if (len < 0)
		text[0] = '\0';
	else if ((size_t)len >= size)
		memcpy(
		    text + size - sizeof ellipsis, ellipsis, sizeof ellipsis);
	memcpy(field, text, strlen(text) + 1);
}

int
jrn_fail(struct jrn_error *err, enum jrn_code code, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	set_field(err->message, sizeof err->message, fmt, args);
	va_end(args);
	err->hint[0] = '\0';
	err->code = code;
	return code;
}

int
jrn_hint(struct jrn_error *err, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	set_field(err->hint, sizeof err->hint, fmt, args);
	va_end(args);
	return err->code;
}

int
jrn_fail_memory(struct jrn_error *err)
{
	jrn_fail(err, JRN_ENOMEM, "out of memory");
	return jrn_hint(err, "Free some memory, then run the command again.");
}
