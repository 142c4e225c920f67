/* The command line, and the main() that every command shares. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "model/model.h"

/* An option of one command.  With both `flag` and `value`, its argument is
 * optional. */
struct own_option {
	const char *name;     /* without the dashes; NULL ends a list */
	const char *argument; /* its name in --help, when it takes one */
	const char *help;
	bool *flag;
	const char **value;
};

/* Common options that only some commands can honour; the others refuse them.
 * -s, -t, -j, -m, -o, -n, -T, -X, -q, -v, -h, -V and --format always parse. */
enum takes {
	TAKES_FOLLOW = 1 << 0,
	TAKES_FROM = 1 << 1,
	TAKES_TO = 1 << 2,
	TAKES_OPERAND = 1 << 3 /* the journal */
};

struct options {
	const struct command *command;
	struct model model;
	bool follow;
	const char *from; /* as typed, or NULL */
	const char *to;
	struct jrn_point from_point;
	struct jrn_point to_point;
	const char *format; /* one of command->formats */
	bool json;          /* format is "json" */
	const char *typed;  /* the command line, for options_rerun() */
};

struct command {
	const char *name;
	const char *synopsis;
	const char *summary;
	unsigned takes;
	const char *formats; /* "text|json"; the first is the default */
	const struct own_option *own;
	int (*run)(const struct options *options, struct jrn_error *err);
	/* Whether standard output is a report in this call, not a stream; NULL
	 * for never.  Under --format json a failure then prints one, unless the
	 * command has.  The options may be only partly read. */
	bool (*reports)(const struct options *options);
	/* It changes nothing, so a closed pipe is success, not "try again". */
	bool only_shows;
};

/* For command.reports. */
bool always_reports(const struct options *options);

/* Parses, runs, reports a failure, closes standard output, and returns the exit
 * status.  A closed pipe ends the command quietly.  JRN_EINTR is success under
 * --follow, and otherwise "try again". */
int command_main(const struct command *command, int argc, char *argv[]);

/* Reads the command line, the model file and the environment into *options,
 * which starts zeroed but for `command`.  JRN_END after --help or --version.
 * Whatever it returns, the caller releases the model. */
int options_parse(
    struct options *options, int argc, char *argv[], struct jrn_error *err);

/* Each fails with JRN_EUSAGE, saying how to name one, if none is named. */
int options_need_source(const struct options *options, struct jrn_error *err);
int options_need_target(const struct options *options, struct jrn_error *err);
int options_need_journal(const struct options *options, struct jrn_error *err);
/* Whether the journal is "-", or none is named. */
bool options_read_stdin(const struct options *options);
/* Opens the journal or standard input.  Refuses a terminal, and a --from or
 * --to that is a position in another kind of source. */
int options_open_reader(const struct options *options,
    struct jrn_reader **reader, struct jrn_error *err);

/* Appends this command line, quoted for a shell and with no password, with
 * `from` in place of any --from; with none, if it is NULL. */
void options_rerun(
    const struct options *options, const char *from, struct jrn_buf *out);

#endif
