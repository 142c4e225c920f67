/* The main() that every command shares, and what commands ask of their options.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/options.h"
#include "cli/password.h"
#include "cli/progress.h"
#include "format/report.h"

enum status { DONE = 0, NEEDS_A_PERSON = 1, WRONG_CALL = 2, TRY_AGAIN = 75 };

static enum status
exit_status(enum jrn_code code)
{
	switch (code) {
	case JRN_OK:
	case JRN_END:
		return DONE;
	case JRN_EDATA:
	case JRN_EDAMAGED:
	case JRN_EGAP:
	case JRN_ECUT:
		return NEEDS_A_PERSON;
	case JRN_EFORMAT:
	case JRN_EUSAGE:
		return WRONG_CALL;
	case JRN_EAGAIN:
	case JRN_EIO:
	case JRN_ENOMEM:
	case JRN_EINTR:
	case JRN_EPIPE:
		return TRY_AGAIN;
	}
	return NEEDS_A_PERSON;
}

/* A journal must never be opened as standard error.  Each stand-in is open the
 * wrong way, so that using it fails as the closed one would. */
static void
occupy_standard_files(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null",
			fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			_exit(TRY_AGAIN);
}

static void
report_safely(struct report *report, const char *key, const char *text)
{
	struct jrn_buf stripped = {0};

	password_strip_urls(&stripped, text);
	report_text(report, key, jrn_buf_text(&stripped));
	jrn_buf_release(&stripped);
}

static void
report_failure(const struct jrn_error *err, enum status status)
{
	struct report report = {0};
	struct jrn_error unheard;

	report_open(&report, NULL, '{');
	report_safely(&report, "error", err->message);
	report_safely(&report, "hint", err->hint);
	report_count(&report, "exit", status);
	report_close(&report, '}');
	/* Standard error has told of a failure already. */
	(void)report_print(&report, &unheard);
}

static enum status
conclude(const struct options *options, int rc, const struct jrn_error *err)
{
	const struct command *command = options->command;
	const enum status status = exit_status(rc);

	if (status == DONE || (rc == JRN_EINTR && options->follow))
		return DONE;
	if (rc == JRN_EPIPE)
		return command->only_shows ? DONE : status;
	message_error(err);
	if (options->json && !output_began() && command->reports != NULL &&
	    command->reports(options))
		report_failure(err, status);
	return status;
}

int
command_main(const struct command *command, int argc, char *argv[])
{
	struct options options = {.command = command};
	struct jrn_error err = {0};
	enum status status;
	int rc;

	occupy_standard_files();
	/* Each becomes a failed write, which can be explained. */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	tzset();
	message_setup(command->name, NORMAL);
	if ((rc = options_parse(&options, argc, argv, &err)) == JRN_OK)
		rc = command->run(&options, &err);
	progress_end();
	status = conclude(&options, rc, &err);
	if (status == DONE && (rc = output_close(&err)) < 0) {
		options.json = false;
		status = conclude(&options, rc, &err);
	}
	model_release(&options.model);
	return (int)status;
}

bool
always_reports(const struct options *options)
{
	(void)options;
	return true;
}

static int
need(
    const char *value, const char *key, const char *ways, struct jrn_error *err)
{
	if (value != NULL)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "no %s is named", key);
	return jrn_hint(
	    err, "Name one with %s, or as \"%s\" in a model file.", ways, key);
}

int
options_need_source(const struct options *options, struct jrn_error *err)
{
	return need(
	    options->model.source, "source", "-s URL, in JRN_SOURCE", err);
}

int
options_need_target(const struct options *options, struct jrn_error *err)
{
	return need(
	    options->model.target, "target", "-t URL, in JRN_TARGET", err);
}

int
options_need_journal(const struct options *options, struct jrn_error *err)
{
	const char *journal = options->model.journal;

	if (journal == NULL || strcmp(journal, "-") != 0)
		return need(journal, "journal", "-j PATH, in JRN_JOURNAL", err);
	jrn_fail(err, JRN_EUSAGE, "the journal cannot be \"-\" here");
	return jrn_hint(err, "Name its folder with -j PATH.");
}

bool
options_read_stdin(const struct options *options)
{
	return options->model.journal == NULL ||
	    strcmp(options->model.journal, "-") == 0;
}

static int
check_points(const struct options *options, const struct jrn_header *header,
    struct jrn_error *err)
{
	const int rc = jrn_point_check(&options->from_point, header, err);

	return rc < 0 ? rc : jrn_point_check(&options->to_point, header, err);
}

int
options_open_reader(const struct options *options, struct jrn_reader **reader,
    struct jrn_error *err)
{
	int rc;

	*reader = NULL;
	if (!options_read_stdin(options)) {
		rc = jrn_reader_open(reader, options->model.journal, err);
	} else if (isatty(STDIN_FILENO) != 1) {
		rc = jrn_reader_open_stream(
		    reader, STDIN_FILENO, "standard input", err);
	} else {
		jrn_fail(err, JRN_EUSAGE,
		    "no journal is named, and standard input is a terminal");
		return jrn_hint(err,
		    "Name one with -j PATH or in JRN_JOURNAL, or pipe a stream "
		    "in.");
	}
	if (rc < 0)
		return rc;
	if ((rc = check_points(options, jrn_reader_header(*reader), err)) < 0) {
		jrn_reader_close(*reader);
		*reader = NULL;
	}
	return rc;
}
