/* INI files, as editors save them. */
#ifndef MODEL_INI_H
#define MODEL_INI_H

#include "jrn.h"

/* Starts zeroed; the caller releases `text`. */
struct ini {
	struct jrn_buf text;
	size_t at;
	unsigned line; /* of the item last read, or of the fault */
};

/* A heading has only `section`.  The strings are trimmed, lie in ini.text, and
 * may be changed.  A value still has any quotes and comment. */
struct ini_item {
	char *section;
	char *key;
	char *value;
};

/* A message here does not name the file or the line. */
int ini_open(struct ini *ini, const char *path, struct jrn_error *err);
/* Returns JRN_END after the last item. */
int ini_next(struct ini *ini, struct ini_item *item, struct jrn_error *err);

/* Each changes the text in place, and returns where it now begins. */
char *ini_trim(char *text);
/* Cuts at a # or ; that follows a blank and is outside quotes. */
char *ini_uncomment(char *value);
/* Removes one pair of quotes that encloses the whole value. */
char *ini_unquote(char *value);
/* Cuts the next item from a comma list; *list is NULL after the last. */
char *ini_list_next(char **list);

#endif
