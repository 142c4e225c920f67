/* Messages, on standard error.  Control characters in them are escaped, except
 * newlines in a hint, and URLs lose their passwords.  Any thread may call
 * these. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "jrn.h"

enum verbosity { QUIET, NORMAL, VERBOSE };

void message_setup(const char *command, enum verbosity verbosity);
/* Always shown; the same words only once a run. */
void message_warn(const char *fmt, ...) JRN_PRINTF(1, 2);
/* Always shown, each time: for an event that can happen again. */
void message_alert(const char *fmt, ...) JRN_PRINTF(1, 2);
/* A summary: shown on a terminal, or with -v, unless -q. */
void message_note(const char *fmt, ...) JRN_PRINTF(1, 2);
/* Shown with -v. */
void message_detail(const char *fmt, ...) JRN_PRINTF(1, 2);
/* The message, then the hint. */
void message_error(const struct jrn_error *err);

bool message_is_verbose(void);
/* Whether a person is watching: a terminal, and no -q. */
bool message_has_status_line(void);
/* Redraws the terminal's last line, cut to its width; NULL erases it. */
void message_status_line(const char *text);

#endif
