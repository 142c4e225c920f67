/* From the words of a command line to struct options.  Settings are applied
 * from the weakest to the strongest: the environment, the model file, -o, and
 * the flags. */
#include <stdlib.h>
#include <string.h>

#include "cli/flags.h"
#include "cli/message.h"
#include "cli/nearest.h"
#include "cli/password.h"
#include "cli/rerun.h"
#include "cli/system.h"
#include "format/report.h"
#include "model/ini.h"

/* Keeps a copy, then blanks the passwords in what ps(1) shows. */
static char **
take_arguments(int argc, char *argv[], struct jrn_arena *arena)
{
	char **copy = jrn_arena_array(arena, (size_t)argc + 1, sizeof *copy);

	for (int i = 0; copy != NULL && i < argc; i++) {
		copy[i] = jrn_arena_copy(arena, argv[i], strlen(argv[i]));
		if (copy[i] == NULL)
			return NULL;
		password_blank(argv[i]);
	}
	return copy;
}

static const struct word *
last_word(const struct command_line *line, enum flag_id id)
{
	for (size_t i = line->word_count; i-- > 0;)
		if (line->words[i].flag != NULL &&
		    line->words[i].flag->id == id)
			return &line->words[i];
	return NULL;
}

static const char *
last_value(const struct command_line *line, enum flag_id id)
{
	const struct word *word = last_word(line, id);

	return word != NULL ? word->value : NULL;
}

/* What cannot fail, and says how a failure is to be shown. */
static void
apply_switches(struct options *options, const struct command_line *line)
{
	const char *format = last_value(line, FLAG_FORMAT);
	enum verbosity verbosity = NORMAL;

	for (size_t i = 0; i < line->word_count; i++) {
		const struct flag *flag = line->words[i].flag;

		if (flag == NULL)
			continue;
		if (flag->id == FLAG_QUIET || flag->id == FLAG_VERBOSE)
			verbosity = flag->id == FLAG_QUIET ? QUIET : VERBOSE;
		if (flag->own != NULL && flag->own->flag != NULL)
			*flag->own->flag = true;
		if (flag->own != NULL && flag->own->value != NULL)
			*flag->own->value = line->words[i].value;
	}
	message_setup(options->command->name, verbosity);
	options->follow = last_word(line, FLAG_FOLLOW) != NULL;
	options->from = last_value(line, FLAG_FROM);
	options->to = last_value(line, FLAG_TO);
	options->json = format != NULL && words_index("json", format) == 0;
}

static int
show_help_or_version(const struct command_line *line, struct jrn_error *err)
{
	struct jrn_buf text = {0};
	int rc;

	if (last_word(line, FLAG_HELP) != NULL)
		flags_help(line, &text);
	else if (last_word(line, FLAG_VERSION) != NULL)
		jrn_buf_printf(
		    &text, "%s " JRN_RELEASE "\n", line->command->name);
	else
		return JRN_OK;
	rc = output_write(&text, err);
	jrn_buf_release(&text);
	return rc < 0 ? rc : JRN_END;
}

/* Two points, or two filters, might each be meant: the last does not win. */
static int
check_repeats(const struct command_line *line, struct jrn_error *err)
{
	for (size_t i = 0; i < line->word_count; i++) {
		const struct word *word = &line->words[i];

		if (word->flag == NULL || word->value == NULL ||
		    (word->flag->id != FLAG_OWN && word->flag->needs == 0))
			continue;
		for (size_t k = 0; k < i; k++) {
			if (line->words[k].flag != word->flag ||
			    line->words[k].value == NULL ||
			    strcmp(line->words[k].value, word->value) == 0)
				continue;
			jrn_fail(err, JRN_EUSAGE, "--%s is given twice",
			    word->flag->name);
			return jrn_hint(err, "Give it once.");
		}
	}
	return JRN_OK;
}

static int
apply_format(struct options *options, const char *typed, struct jrn_error *err)
{
	const char *formats = flags_formats(options->command);
	int index = typed != NULL ? words_index(formats, typed) : 0;
	struct nearest nearest = {.typed = typed};
	struct shown shown;

	if (index < 0) {
		nearest_offer_list(&nearest, formats);
		jrn_fail(err, JRN_EUSAGE, "--format cannot be \"%s\"",
		    password_hide(&shown, typed));
		return jrn_hint(err, "%sIt takes %s.",
		    nearest_sentence(&nearest, ""), formats);
	}
	for (; index > 0; index--)
		formats += strcspn(formats, "|") + 1;
	options->format = jrn_arena_copy(
	    &options->model.arena, formats, strcspn(formats, "|"));
	if (options->format == NULL)
		return jrn_fail_memory(err);
	options->json = strcmp(options->format, "json") == 0;
	return JRN_OK;
}

/* Says where a faulty setting came from. */
static int
blame(int rc, const char *origin, struct jrn_error *err)
{
	if (rc == JRN_EUSAGE) {
		const struct jrn_error fault = *err;

		jrn_fail(err, fault.code, "%s: %s", origin, fault.message);
		jrn_hint(err, "%s", fault.hint);
	}
	return rc;
}

/* An empty variable counts as unset. */
static const char *
variable(const char *name)
{
	const char *value = getenv(name);

	return value != NULL && *value != '\0' ? value : NULL;
}

static int
apply_environment(struct model *model, struct jrn_error *err)
{
	static const char *const names[] = {
	    "JRN_SOURCE", "JRN_TARGET", "JRN_JOURNAL"};
	int rc = JRN_OK;

	for (size_t i = 0; rc == JRN_OK && i < sizeof names / sizeof *names;
	     i++) {
		const char *value = variable(names[i]);
		const char *key = names[i] + strlen("JRN_");

		if (value != NULL)
			rc = blame(
			    model_set(model, key, value, err), names[i], err);
	}
	return rc;
}

static int
apply_assignment(struct model *model, const char *typed, struct jrn_error *err)
{
	char *key = jrn_arena_copy(&model->arena, typed, strlen(typed));
	char *sign;
	struct shown shown;

	if (key == NULL)
		return jrn_fail_memory(err);
	if ((sign = strchr(key, '=')) == NULL) {
		jrn_fail(err, JRN_EUSAGE, "\"%s\" is not KEY=VALUE",
		    password_hide(&shown, typed));
		return jrn_hint(err, "Write -o repair=yes, for example.");
	}
	*sign = '\0';
	return model_set(model, ini_trim(key), ini_trim(sign + 1), err);
}

static int
apply_model(
    struct model *model, const struct command_line *line, struct jrn_error *err)
{
	const char *path = last_value(line, FLAG_MODEL);
	int rc = apply_environment(model, err);

	if (path == NULL)
		path = variable("JRN_MODEL");
	if (rc == JRN_OK && path != NULL)
		rc = model_read(model, path, err);
	for (size_t i = 0; rc == JRN_OK && i < line->word_count; i++) {
		const struct word *word = &line->words[i];

		if (word->flag != NULL && word->flag->id == FLAG_SET)
			rc = blame(apply_assignment(model, word->value, err),
			    "-o", err);
	}
	return rc;
}

static int
apply_flags(
    struct model *model, const struct command_line *line, struct jrn_error *err)
{
	struct selection *selection = &model->selection;
	int rc = JRN_OK;

	if (last_word(line, FLAG_TABLE) != NULL)
		selection->tables = (struct patterns){0};
	selection->is_shared = last_word(line, FLAG_EXCLUDE) == NULL;
	if (!selection->is_shared)
		selection->exclude = (struct patterns){0};
	for (size_t i = 0; rc == JRN_OK && i < line->word_count; i++) {
		const struct flag *flag = line->words[i].flag;
		const char *value = line->words[i].value;

		if (flag == NULL)
			continue;
		if (flag->id == FLAG_KEY)
			rc = model_set(model, flag->name, value, err);
		else if (flag->id == FLAG_TABLE)
			rc = model_add_glob(
			    model, &selection->tables, value, err);
		else if (flag->id == FLAG_EXCLUDE)
			rc = model_add_glob(
			    model, &selection->exclude, value, err);
	}
	return rc;
}

/* An optional argument counts only if "=" joins it to its option. */
static bool
lacks_its_argument(const struct word *word)
{
	return word->flag != NULL && word->flag->argument != NULL &&
	    word->value == NULL;
}

static int
apply_operand(
    struct model *model, const struct command_line *line, struct jrn_error *err)
{
	const bool takes_one = (line->command->takes & TAKES_OPERAND) != 0;
	const char *journal = NULL;
	struct shown shown;

	for (size_t i = 0; i < line->word_count; i++)
		if (line->words[i].flag != NULL &&
		    line->words[i].flag->letter == 'j')
			journal = line->words[i].value;
	for (size_t i = 0; i < line->word_count; i++) {
		const char *value = line->words[i].value;

		if (line->words[i].flag != NULL)
			continue;
		if (takes_one &&
		    (journal == NULL || strcmp(journal, value) == 0)) {
			journal = value;
			continue;
		}
		jrn_fail(err, JRN_EUSAGE, "unexpected argument \"%s\"",
		    password_hide(&shown, value));
		if (i > 0 && lacks_its_argument(&line->words[i - 1]))
			return jrn_hint(err, "Write --%s=%s.",
			    line->words[i - 1].flag->name,
			    line->words[i - 1].flag->argument);
		return jrn_hint(err,
		    "%s Quote a value that has spaces or a * in it.",
		    takes_one ? "Name one journal."
			      : "Name a source with -s, a target with -t and a "
				"journal with -j.");
	}
	return journal != NULL ? model_set(model, "journal", journal, err)
			       : JRN_OK;
}

static bool
is_backwards(const struct jrn_point *from, const struct jrn_point *to)
{
	if (from->kind == JRN_AT_TIME && to->kind == JRN_AT_TIME)
		return from->checkpoint.time > to->checkpoint.time;
	return (from->kind == JRN_AT_SEQ || from->kind == JRN_AFTER_SEQ) &&
	    (to->kind == JRN_AT_SEQ || to->kind == JRN_AFTER_SEQ) &&
	    from->checkpoint.seq > to->checkpoint.seq;
}

static int
read_point(const char *text, const char *flag, int64_t now,
    struct jrn_point *point, struct jrn_error *err)
{
	if (text == NULL)
		return JRN_OK;
	return blame(jrn_point_parse(text, now, point, err), flag, err);
}

static int
apply_points(struct options *options, struct jrn_error *err)
{
	const int64_t now = clock_now();
	struct jrn_point *from = &options->from_point;
	struct jrn_point *to = &options->to_point;

	if (read_point(options->from, "--from", now, from, err) < 0 ||
	    read_point(options->to, "--to", now, to, err) < 0)
		return err->code;
	if (!is_backwards(from, to))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "--from \"%s\" is after --to \"%s\"",
	    options->from, options->to);
	return jrn_hint(err, "Give the earlier point to --from.");
}

int
options_parse(
    struct options *options, int argc, char *argv[], struct jrn_error *err)
{
	struct command_line line = {.command = options->command};
	struct model *model = &options->model;
	int rc;

	model_init(model);
	if ((argv = take_arguments(argc, argv, &model->arena)) == NULL)
		return jrn_fail_memory(err);
	rc = flags_read(&line, argc, argv, &model->arena, err);
	apply_switches(options, &line);
	if (rc < 0 || (rc = show_help_or_version(&line, err)) != JRN_OK)
		return rc;
	if (check_repeats(&line, err) < 0 ||
	    apply_format(options, last_value(&line, FLAG_FORMAT), err) < 0 ||
	    apply_model(model, &line, err) < 0 ||
	    apply_flags(model, &line, err) < 0 ||
	    apply_points(options, err) < 0 ||
	    apply_operand(model, &line, err) < 0)
		return err->code;
	options->typed = rerun_remember(
	    &line, argc > 0 ? argv[0] : options->command->name, &model->arena);
	return options->typed != NULL ? JRN_OK : jrn_fail_memory(err);
}
