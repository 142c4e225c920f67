/* Keeping passwords out of sight.  A password is what stands between the colon
 * and the @ of user:secret@host, or the value of a parameter whose name ends in
 * "password" or "pwd". */
#ifndef CLI_PASSWORD_H
#define CLI_PASSWORD_H

#include "jrn.h"

/* Overwrites them with x, in an argument that ps(1) shows. */
void password_blank(char *argument);
/* Appends one argument, URL or not, without them. */
void password_strip(struct jrn_buf *out, const char *argument);
/* Appends running text, with each URL in it stripped. */
void password_strip_urls(struct jrn_buf *out, const char *text);

/* Room for what password_hide() gives. */
struct shown {
	char text[256];
};

/* The stripped argument, cut to a length that suits a message. */
const char *password_hide(struct shown *shown, const char *argument);

#endif
