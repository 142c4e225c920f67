/* Fitting to text, bytes, and the types that are text with a rule. */
#include <string.h>
#include <strings.h>

#include "db/fit_family.h"
#include "format/value.h"

static const char too_long[] = "it is too long";
static const char hex_digits[] = "0123456789abcdef";

static bool
is_fixed(const struct jrn_column *column)
{
	return (column->flags & JRN_COL_FIXED) != 0 && column->size > 0;
}

static const char *
text_from_bytes(const struct fitting *fit, struct jrn_value *value)
{
	const struct jrn_value bytes = *value;
	char *at;

	/* Beside real text, its hex could not be told from the same text. */
	if (column_is_dynamic(fit->from))
		return "it is a blob, not text";
	if ((at = fit_new_text(fit, value, 2 + 2 * bytes.len)) == NULL)
		return fit_no_memory;
	*at++ = '\\';
	*at++ = 'x';
	for (size_t i = 0; i < bytes.len; i++) {
		*at++ = hex_digits[(unsigned char)bytes.bytes[i] >> 4];
		*at++ = hex_digits[(unsigned char)bytes.bytes[i] & 0xf];
	}
	return NULL;
}

static const char *
text_from_number(const struct fitting *fit, struct jrn_value *value)
{
	char room[FLOAT_TEXT];
	size_t len;

	if (value->kind == JRN_FLOAT) {
		len = format_float(room, value->f, source_float_size(fit));
	} else if (source_is(fit, JRN_T_BOOL)) {
		const char *word = value->i != 0 ? "true" : "false";

		return fit_keep_text(fit, value, word, strlen(word));
	} else {
		len = format_int(room, value);
	}
	return fit_keep_text(fit, value, room, len);
}

const char *
fit_as_text(const struct fitting *fit, struct jrn_value *value)
{
	if (value->kind == JRN_BYTES)
		return text_from_bytes(fit, value);
	if (value->kind != JRN_TEXT)
		return text_from_number(fit, value);
	if (!fit->holds->nul_in_text &&
	    memchr(value->bytes, '\0', value->len) != NULL)
		return "it holds a NUL character";
	if (!fit->holds->invalid_utf8 &&
	    !text_is_utf8(value->bytes, value->len))
		return "it is not valid UTF-8";
	return NULL;
}

static size_t
count_characters(const struct jrn_value *text)
{
	size_t count = 0;

	for (size_t i = 0; i < text->len; i++)
		count += ((unsigned char)text->bytes[i] & 0xc0) != 0x80;
	return count;
}

static bool
ends_in_space(const struct jrn_value *text)
{
	return text->len > 0 && text->bytes[text->len - 1] == ' ';
}

static const char *
pad(const struct fitting *fit, struct jrn_value *value, size_t spaces)
{
	const struct jrn_value text = *value;
	char *padded;

	if (ends_in_space(&text))
		return "its trailing spaces would be taken for padding";
	if ((padded = fit_new_text(fit, value, text.len + spaces)) == NULL)
		return fit_no_memory;
	memcpy(padded, text.bytes, text.len);
	memset(padded + text.len, ' ', spaces);
	return NULL;
}

const char *
fit_text(const struct fitting *fit, struct jrn_value *value)
{
	const size_t most = fit->to->size;
	const char *why = fit_as_text(fit, value);
	size_t count;

	if (why != NULL || most == 0 ||
	    (value->len <= most && !is_fixed(fit->to)))
		return why;
	count = count_characters(value);
	if (count == most || (count < most && !is_fixed(fit->to)))
		return NULL;
	/* The source's padding is no part of its value. */
	for (; is_fixed(fit->from) && ends_in_space(value); count--)
		value->len--;
	if (count > most)
		return too_long;
	if (count < most && is_fixed(fit->to))
		return pad(fit, value, most - count);
	return NULL;
}

/* A server pads bytes and bits with zeros, which makes another value. */
static const char *
check_length(const struct jrn_column *to, size_t len)
{
	if (to->size > 0 && len > to->size)
		return too_long;
	if (is_fixed(to) && len < to->size)
		return "it is too short, and would be padded";
	return NULL;
}

const char *
fit_bytes(const struct fitting *fit, struct jrn_value *value)
{
	if (value->kind == JRN_TEXT && source_is_plain_text(fit))
		value->kind = JRN_BYTES;
	if (value->kind != JRN_BYTES)
		return "it is neither bytes nor plain text";
	return check_length(fit->to, value->len);
}

const char *
fit_bits(const struct fitting *fit, struct jrn_value *value)
{
	static const char not_bits[] = "it is not a string of 0s and 1s";

	if (value->kind == JRN_INT && (value->i == 0 || value->i == 1)) {
		*value = (struct jrn_value){.kind = JRN_TEXT,
		    .len = 1,
		    .bytes = value->i == 1 ? "1" : "0"};
	} else if (value->kind != JRN_TEXT ||
	    !(source_is_plain_text(fit) || source_is(fit, JRN_T_BITS))) {
		return not_bits;
	}
	for (size_t i = 0; i < value->len; i++)
		if (value->bytes[i] != '0' && value->bytes[i] != '1')
			return not_bits;
	return check_length(fit->to, value->len);
}

const char *
fit_uuid(const struct fitting *fit, struct jrn_value *value)
{
	static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	static const char not_uuid[] = "it is not a UUID of 36 characters";
	char lower[sizeof form - 1];

	if (value->kind != JRN_TEXT || value->len != sizeof lower)
		return not_uuid;
	for (size_t i = 0; i < sizeof lower; i++) {
		char c = value->bytes[i];

		if (c >= 'A' && c <= 'F')
			c = hex_digits[10 + c - 'A'];
		if (form[i] == '-' ? c != '-'
				   : !is_digit(c) && (c < 'a' || c > 'f'))
			return not_uuid;
		lower[i] = c;
	}
	return fit_keep_text(fit, value, lower, sizeof lower);
}

static bool
is_label(const char *label, const char *text, size_t len)
{
	return strlen(label) == len && memcmp(label, text, len) == 0;
}

const char *
fit_enum(const struct fitting *fit, struct jrn_value *value)
{
	const char *why = fit_as_text(fit, value);

	if (why != NULL)
		return why;
	for (uint32_t i = 0; i < fit->to->label_count; i++)
		if (is_label(fit->to->labels[i], value->bytes, value->len))
			return NULL;
	return "it is not one of the labels";
}

static bool
set_has(const struct jrn_value *set, const char *label)
{
	size_t start = 0;

	for (size_t i = 0; i <= set->len; i++) {
		if (i < set->len && set->bytes[i] != ',')
			continue;
		if (is_label(label, set->bytes + start, i - start))
			return true;
		start = i + 1;
	}
	return false;
}

/* Writes the members in the order of the labels, as the target will.  They
 * come to the same length only if each is a label, and is there once. */
const char *
fit_set(const struct fitting *fit, struct jrn_value *value)
{
	const char *why = fit_as_text(fit, value);
	const struct jrn_value set = *value;
	size_t len = 0;
	char *ordered;

	if (why != NULL || set.len == 0)
		return why;
	if ((ordered = fit_new_text(fit, value, set.len)) == NULL)
		return fit_no_memory;
	for (uint32_t i = 0; i < fit->to->label_count; i++) {
		const char *label = fit->to->labels[i];
		const size_t label_len = strlen(label);

		if (len + label_len > set.len || !set_has(&set, label))
			continue;
		memcpy(ordered + len, label, label_len + 1);
		len += label_len;
		ordered[len++] = ',';
	}
	return len == set.len + 1 ? NULL : "it is not a set of the labels";
}

/* A user's type moves with its table into the target's default schema. */
static const char *
without_schema(const char *type)
{
	bool quoted = false;

	for (const char *at = type; *at != '\0'; at++) {
		quoted ^= *at == '"';
		if (*at == '.' && !quoted)
			return at + 1;
	}
	return type;
}

bool
fit_names_one_type(const char *a, const char *b)
{
	return strcasecmp(without_schema(a), without_schema(b)) == 0;
}

/* Only the server can read such a type, and it may round what it reads.  So the
 * value must come from the same type.  Geometry is stored byte for byte, or
 * refused. */
const char *
fit_opaque(const struct fitting *fit, struct jrn_value *value)
{
	static const char other_type[] = "it comes from another type, and "
					 "could be altered on the way in";

	if (fit->to->type == JRN_T_GEOMETRY && value->kind == JRN_BYTES)
		return NULL;
	if (!source_is(fit, fit->to->type))
		return other_type;
	if (!fit_names_one_type(fit->from->native, fit->to->native))
		return other_type;
	return fit_as_text(fit, value);
}
