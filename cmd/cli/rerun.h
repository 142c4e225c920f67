/* Commands for people to paste. */
#ifndef CLI_RERUN_H
#define CLI_RERUN_H

#include "cli/flags.h"

/* Appends one word of a shell command, quoted if it needs to be. */
void shell_quote(struct jrn_buf *out, const char *word);
/* The command line without --from and passwords; NULL when out of memory. */
const char *rerun_remember(const struct command_line *line, const char *program,
    struct jrn_arena *arena);

#endif
