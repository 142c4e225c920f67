/* Each value is a letter for its kind, its text or its bits in hex, and a
 * comma. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/value.h"
#include "load/key.h"

/* In the order of enum jrn_kind. */
static const char kind_letters[] = "n--iuftb";

static bool
is_string(enum jrn_kind kind)
{
	return kind == JRN_TEXT || kind == JRN_BYTES;
}

void
key_encode(struct jrn_buf *out, const struct jrn_table *table,
    const struct jrn_value *row)
{
	for (uint32_t i = 0; i < table->key.count; i++) {
		const struct jrn_value *value = &row[table->key.at[i]];

		jrn_buf_putc(out, kind_letters[value->kind]);
		if (is_string(value->kind))
			word_encode(out, value->bytes, value->len);
		else
			jrn_buf_printf(out, "%" PRIx64,
			    value->kind == JRN_NULL ? 0 : value->u);
		jrn_buf_putc(out, ',');
	}
}

static bool
decode_value(const char *word, size_t len, struct jrn_value *value,
    struct jrn_arena *arena)
{
	const char *letter = len > 0 ? strchr(kind_letters, word[0]) : NULL;
	struct jrn_buf bytes = {0};
	char *end;
	bool good;

	if (letter == NULL || *letter == '-')
		return false;
	value->kind = (enum jrn_kind)(letter - kind_letters);
	if (!is_string(value->kind)) {
		errno = 0;
		value->u = strtoull(word + 1, &end, 16);
		return errno == 0 && end == word + len;
	}
	good = word_decode(&bytes, word + 1, len - 1) && !bytes.failed;
	value->len = bytes.len;
	value->bytes = jrn_arena_copy(arena, bytes.data, bytes.len);
	jrn_buf_release(&bytes);
	return good && value->bytes != NULL;
}

const struct jrn_value *
key_decode(
    const char *text, const struct jrn_table *table, struct jrn_arena *arena)
{
	struct jrn_value *row =
	    jrn_arena_array(arena, table->column_count, sizeof *row);

	if (row == NULL || table->key.count == 0)
		return NULL;
	for (uint32_t i = 0; i < table->key.count; i++) {
		const size_t len = strcspn(text, ",");

		if (text[len] != ',' ||
		    !decode_value(text, len, &row[table->key.at[i]], arena))
			return NULL;
		text += len + 1;
	}
	return *text == '\0' ? row : NULL;
}
