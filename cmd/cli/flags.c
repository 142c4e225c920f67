/* Splitting a command line into words, with getopt_long(3).  A message names a
 * wrong option without its value, which may be a password. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/flags.h"
#include "cli/nearest.h"
#include "cli/password.h"

/* What getopt_long() returns for an operand, and for the first long option. */
enum { OPERAND = 1, FIRST_LONG = 256, HELP_COLUMN = 26 };

static const struct flag common[] = {
    {FLAG_KEY, 's', "source", "URL",
	.help = "the source database, or $JRN_SOURCE"},
    {FLAG_KEY, 't', "target", "URL",
	.help = "the target database, or $JRN_TARGET"},
    {FLAG_KEY, 'j', "journal", "PATH", .help = "the journal, or $JRN_JOURNAL"},
    {FLAG_MODEL, 'm', "model", "FILE", .help = "the model file, or $JRN_MODEL"},
    {FLAG_SET, 'o', "set", "KEY=VALUE", .help = "set a key of jrn-model(5)"},
    {FLAG_KEY, 'n', "name", "NAME", .help = "the task, if not \"default\""},
    {FLAG_TABLE, 'T', "table", "GLOB", .help = "only these tables; repeatable"},
    {FLAG_EXCLUDE, 'X', "exclude", "GLOB",
	.help = "not these tables; repeatable"},
    {FLAG_FOLLOW, 'f', "follow", .help = "keep going until SIGINT or SIGTERM",
	.needs = TAKES_FOLLOW},
    {FLAG_FROM, 'F', "from", "POINT", .help = "where to start",
	.needs = TAKES_FROM},
    {FLAG_TO, 'U', "to", "POINT", .help = "where to stop", .needs = TAKES_TO},
    {FLAG_FORMAT, 0, "format", "FORMAT", .help = NULL},
    {FLAG_QUIET, 'q', "quiet", .help = "only warnings and errors"},
    {FLAG_VERBOSE, 'v', "verbose", .help = "say more"},
    {FLAG_HELP, 'h', "help", .help = "show this help"},
    {FLAG_VERSION, 'V', "version", .help = "show the version"},
};

enum { COMMON_COUNT = sizeof common / sizeof *common };

/* The table as getopt_long() wants it. */
struct getopt_table {
	char letters[2 * COMMON_COUNT + 3];
	struct option *names;
};

bool
flag_is_taken(const struct flag *flag, const struct command *command)
{
	return (flag->needs & command->takes) == flag->needs;
}

const char *
flags_formats(const struct command *command)
{
	return command->formats != NULL ? command->formats : "text|json";
}

static bool
list_flags(struct command_line *line, struct jrn_arena *arena)
{
	const struct own_option *own = line->command->own;
	size_t own_count = 0;

	while (own != NULL && own[own_count].name != NULL)
		own_count++;
	line->flags = jrn_arena_array(
	    arena, own_count + COMMON_COUNT, sizeof *line->flags);
	if (line->flags == NULL)
		return false;
	for (size_t i = 0; i < own_count; i++)
		line->flags[i] = (struct flag){.id = FLAG_OWN,
		    .name = own[i].name,
		    .argument = own[i].argument,
		    .help = own[i].help,
		    .own = &own[i]};
	memcpy(line->flags + own_count, common, sizeof common);
	line->flag_count = own_count + COMMON_COUNT;
	return true;
}

static int
argument_need(const struct flag *flag)
{
	if (flag->argument == NULL)
		return no_argument;
	return flag->own != NULL && flag->own->flag != NULL ? optional_argument
							    : required_argument;
}

static bool
make_table(const struct command_line *line, struct getopt_table *table,
    struct jrn_arena *arena)
{
	/* Operands come in order, and a missing value is told apart. */
	char *letter = stpcpy(table->letters, "-:");

	table->names =
	    jrn_arena_array(arena, line->flag_count + 1, sizeof *table->names);
	for (size_t i = 0; table->names != NULL && i < line->flag_count; i++) {
		const struct flag *flag = &line->flags[i];

		table->names[i] = (struct option){
		    flag->name, argument_need(flag), NULL, FIRST_LONG + (int)i};
		if (flag->letter != 0)
			*letter++ = flag->letter;
		if (flag->letter != 0 && flag->argument != NULL)
			*letter++ = ':';
	}
	*letter = '\0';
	return table->names != NULL;
}

static const struct flag *
find_flag(const struct command_line *line, int code)
{
	for (size_t i = 0; code != 0 && i < line->flag_count; i++)
		if (code == line->flags[i].letter ||
		    code == FIRST_LONG + (int)i)
			return &line->flags[i];
	return NULL;
}

static int
refuse_unknown(
    const struct command_line *line, const char *typed, struct jrn_error *err)
{
	const bool is_long = typed[1] == '-';
	char name[NEAREST_MAX] = {(char)optopt};
	struct nearest nearest = {.typed = name};
	struct shown shown;

	if (is_long) {
		password_hide(&shown, typed + 2);
		(void)snprintf(name, sizeof name, "%.*s",
		    (int)strcspn(shown.text, "= "), shown.text);
	}
	for (size_t i = 0; is_long && i < line->flag_count; i++)
		if (flag_is_taken(&line->flags[i], line->command))
			nearest_offer(&nearest, line->flags[i].name);
	jrn_fail(
	    err, JRN_EUSAGE, "unknown option %s%s", is_long ? "--" : "-", name);
	return jrn_hint(err, "%s\"%s --help\" lists the options.",
	    nearest_sentence(&nearest, "--"), line->command->name);
}

/* "-to 5" would otherwise name the target "o". */
static int
check_dashes(
    const struct command_line *line, const char *typed, struct jrn_error *err)
{
	const size_t len = strcspn(typed + 1, "=");

	for (size_t i = 0; i < line->flag_count; i++) {
		const char *name = line->flags[i].name;

		if (strlen(name) != len || strncmp(name, typed + 1, len) != 0)
			continue;
		jrn_fail(err, JRN_EUSAGE, "unknown option -%s", name);
		return jrn_hint(err, "Did you mean \"--%s\"?", name);
	}
	return JRN_OK;
}

/* As when the shell variable that should have followed was empty. */
static bool
swallowed_an_option(const char *value, const char *last_argument)
{
	return value != NULL && value == last_argument && value[0] == '-' &&
	    (value[1] == '-' || isalpha((unsigned char)value[1]));
}

/* `typed` is the argument in which getopt_long() found `code`. */
static int
add_option(struct command_line *line, int code, const char *typed,
    const char *last_argument, struct jrn_error *err)
{
	const bool wrong = code == '?' || code == ':';
	const struct flag *flag = find_flag(line, wrong ? optopt : code);
	const char *value;

	if (check_dashes(line, typed, err) < 0)
		return err->code;
	if (flag == NULL)
		return refuse_unknown(line, typed, err);
	value = flag->argument != NULL ? optarg : NULL;
	if (!flag_is_taken(flag, line->command)) {
		jrn_fail(err, JRN_EUSAGE, "--%s does not apply to this command",
		    flag->name);
	} else if (code == '?') {
		jrn_fail(err, JRN_EUSAGE, "--%s takes no value", flag->name);
	} else if (code == ':' || swallowed_an_option(value, last_argument)) {
		jrn_fail(err, JRN_EUSAGE, "--%s needs a value: %s", flag->name,
		    flag->argument);
	} else {
		line->words[line->word_count++] =
		    (struct word){flag, value, code < FIRST_LONG};
		return JRN_OK;
	}
	return jrn_hint(
	    err, "\"%s --help\" lists the options.", line->command->name);
}

int
flags_read(struct command_line *line, int argc, char *argv[],
    struct jrn_arena *arena, struct jrn_error *err)
{
	struct getopt_table table;
	struct jrn_error later;
	size_t most_words = 1;
	int rc = JRN_OK;

	for (int i = 1; i < argc; i++)
		most_words += strlen(argv[i]) + 1;
	line->words = jrn_arena_array(arena, most_words, sizeof *line->words);
	if (line->words == NULL || !list_flags(line, arena) ||
	    !make_table(line, &table, arena))
		return jrn_fail_memory(err);
	for (int at = 1, code; at < argc; at = optind) {
		code =
		    getopt_long(argc, argv, table.letters, table.names, NULL);
		if (code == -1)
			break;
		if (code == OPERAND)
			line->words[line->word_count++].value = optarg;
		else if (add_option(line, code, argv[at], argv[optind - 1],
			     rc < 0 ? &later : err) < 0)
			rc = JRN_EUSAGE;
	}
	for (int i = optind; i < argc; i++)
		line->words[line->word_count++].value = argv[i];
	return rc;
}

static void
add_help_line(
    struct jrn_buf *out, const struct flag *flag, const struct command *command)
{
	const size_t start = out->len;
	size_t width;

	if (flag->letter != 0)
		jrn_buf_printf(out, "  -%c, --%s", flag->letter, flag->name);
	else
		jrn_buf_printf(out, "      --%s", flag->name);
	if (argument_need(flag) == optional_argument)
		jrn_buf_printf(out, "[=%s]", flag->argument);
	else if (flag->argument != NULL)
		jrn_buf_printf(out, " %s", flag->argument);
	width = out->len - start;
	jrn_buf_printf(out, "%*s%s\n",
	    width + 2 < HELP_COLUMN ? (int)(HELP_COLUMN - width) : 2, "",
	    flag->id == FLAG_FORMAT ? flags_formats(command) : flag->help);
}

void
flags_help(const struct command_line *line, struct jrn_buf *out)
{
	const struct command *command = line->command;

	jrn_buf_printf(out, "usage: %s %s\n\n%s\n\n", command->name,
	    command->synopsis, command->summary);
	for (size_t i = 0; i < line->flag_count; i++) {
		if (i > 0 && i == line->flag_count - COMMON_COUNT)
			jrn_buf_putc(out, '\n');
		if (flag_is_taken(&line->flags[i], command))
			add_help_line(out, &line->flags[i], command);
	}
	if (command->takes & (TAKES_FROM | TAKES_TO))
		jrn_buf_puts(out,
		    "\nA POINT is 13152, 13152+, first, end, '2026-12-25 "
		    "04:00', '15 minutes ago',\na source position or a "
		    "checkpoint.\n");
	jrn_buf_printf(out,
	    "\nExit status: 0 done, 1 the data needs a person, 2 wrong call or "
	    "set-up,\n75 try again later.  See %s(1) and jrn(7).\n",
	    command->name);
}
