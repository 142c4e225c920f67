/* The options of one command, common and own, as one table; and the words of a
 * command line, told apart by it. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "cli/options.h"

enum flag_id {
	FLAG_KEY, /* sets the model key of the same name */
	FLAG_MODEL,
	FLAG_SET,
	FLAG_TABLE,
	FLAG_EXCLUDE,
	FLAG_FOLLOW,
	FLAG_FROM,
	FLAG_TO,
	FLAG_FORMAT,
	FLAG_QUIET,
	FLAG_VERBOSE,
	FLAG_HELP,
	FLAG_VERSION,
	FLAG_OWN
};

struct flag {
	enum flag_id id;
	char letter; /* 0 for none */
	const char *name;
	const char *argument; /* NULL when it takes none */
	const char *help;
	unsigned needs; /* of command.takes */
	const struct own_option *own;
};

/* One option as it was given, or an operand, which has no flag. */
struct word {
	const struct flag *flag;
	const char *value;
	bool by_letter;
};

struct command_line {
	const struct command *command;
	struct flag *flags; /* own ones first */
	size_t flag_count;
	struct word *words;
	size_t word_count;
};

/* Fills *line, from the arena.  After a wrong word it reads on, and fails with
 * the first fault: the right words still say how to report it. */
int flags_read(struct command_line *line, int argc, char *argv[],
    struct jrn_arena *arena, struct jrn_error *err);
bool flag_is_taken(const struct flag *flag, const struct command *command);
/* "text|json" */
const char *flags_formats(const struct command *command);
void flags_help(const struct command_line *line, struct jrn_buf *out);

#endif
