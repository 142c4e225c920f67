/* Values and times as text. */
#ifndef FORMAT_VALUE_H
#define FORMAT_VALUE_H

#include "jrn.h"

#define FLOAT_TEXT 32
#define INT_TEXT 21

/* The shortest text that reads back as the same float of `size` bytes, or NaN,
 * Infinity or -Infinity.  Returns its length. */
size_t format_float(char out[FLOAT_TEXT], double value, uint32_t size);
/* A JRN_INT or JRN_UINT in decimal, with a NUL.  Returns its length. */
size_t format_int(char out[INT_TEXT], const struct jrn_value *value);
/* Two lower-case digits a byte. */
void format_hex(struct jrn_buf *out, const char *bytes, size_t len);
bool text_is_utf8(const char *bytes, size_t len);

/* For people: 7, 'pen', NULL, with control characters escaped, and cut short
 * after `most` bytes unless that is 0. */
void format_value(struct jrn_buf *out, const struct jrn_column *column,
    const struct jrn_value *value, size_t most);
/* For messages: "id=7, hall=2"; of a keyless table, the start of the row. */
void format_key(struct jrn_buf *out, const struct jrn_table *table,
    const struct jrn_value *row);
/* RFC 3339, in UTC. */
void format_time(struct jrn_buf *out, int64_t time);

/* With its quotes; any bytes give valid JSON. */
void json_string(struct jrn_buf *out, const char *bytes, size_t len);

/* Percent-encodes all but letters, digits and "-_.", so that any bytes make one
 * word.  Decoding returns false for a broken escape. */
void word_encode(struct jrn_buf *out, const char *bytes, size_t len);
bool word_decode(struct jrn_buf *out, const char *word, size_t len);

#endif
