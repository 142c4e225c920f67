/* Reading the SQL that SQLite keeps in its schema, for what no pragma tells.
 * Any text is safe to read. */
#ifndef DB_SQLITE_TOKEN_H
#define DB_SQLITE_TOKEN_H

#include "jrn.h"

/* A token, or a run of them. */
struct span {
	const char *start;
	const char *end;
};

struct span span_of(const char *sql);
/* Takes the next token off *rest, passing over space and comments. */
bool token_next(struct span *rest, struct span *token);
/* Whether it is that keyword or sign, in any letter case. */
bool token_is(struct span token, const char *word);
/* Appends the name that the token stands for. */
void token_unquote(struct jrn_buf *out, struct span token);
/* Moves *rest past that keyword or sign, outside any brackets. */
bool span_skip_past(struct span *rest, const char *word);
/* Moves *rest past its first pair of brackets, and gives what is in them. */
bool span_take_brackets(struct span *rest, struct span *inside);
/* Takes the next item off a list with commas. */
bool span_take_item(struct span *list, struct span *item);
/* Whether any token is that name, quoted or not. */
bool span_mentions(struct span span, const char *name);
/* Appends it with no comments, with no table before a column's name, and with
 * double quotes for all other quotes around names. */
void span_copy(struct jrn_buf *out, struct span span);

#endif
