/* Choosing the job that the flags ask for, and the driver that does it. */
#include <string.h>

#include "capture/capture.h"
#include "capture/settings.h"

int
source_connect(struct source *source, const struct options *options,
    enum method method, struct jrn_error *err)
{
	const struct db_engine *engine;

	*source = (struct source){.options = options};
	if (db_connect(&source->db, options->model.source, DB_SOURCE, err) < 0)
		return err->code;
	engine = source->db->engine;
	source->ops = method == BY_LOG ? engine->log : engine->trigger;
	if (source->ops != NULL)
		return JRN_OK;
	jrn_fail(
	    err, JRN_EUSAGE, "%s has no log that can be read", engine->title);
	return jrn_hint(err, "Use jrn-trigger-pull, with the same options.");
}

static bool
wrote(const struct capture_ops *ops, const struct jrn_header *journal)
{
	return ops != NULL && strcmp(ops->method, journal->method) == 0;
}

int
source_ops_for(const struct db *db, const struct jrn_header *journal,
    const struct capture_ops **ops, struct jrn_error *err)
{
	const struct db_engine *engine = db->engine;

	*ops = wrote(engine->log, journal) ? engine->log : engine->trigger;
	if (strcmp(engine->name, journal->engine) == 0 && wrote(*ops, journal))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "the journal is of a %s database, and %s is %s", journal->engine,
	    db->label, engine->title);
	return jrn_hint(err, "Check -s and -j.");
}

int
source_check_method(const struct source *source,
    const struct jrn_header *journal, struct jrn_error *err)
{
	const struct capture_ops *ops;

	if (source_ops_for(source->db, journal, &ops, err) < 0)
		return err->code;
	if (ops == source->ops)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "journal \"%s\" is captured by %s",
	    source->options->model.journal, journal->method);
	return jrn_hint(err, "Use %s for it.",
	    ops == source->db->engine->log ? "jrn-capture"
					   : "jrn-trigger-pull");
}

typedef int setup_fn(const struct source *source, struct jrn_error *err);

static int
run_setup(setup_fn *setup, const struct options *options, enum method method,
    struct jrn_error *err)
{
	struct source source;
	int rc = source_connect(&source, options, method, err);

	if (rc == JRN_OK)
		rc = setup(&source, err);
	db_close(source.db);
	return rc;
}

static int
check_flags(const struct options *options, const struct capture_flags *flags,
    struct jrn_error *err)
{
	const int only_jobs = flags->check + flags->print_sql + flags->drop;
	const bool captures =
	    options->follow || flags->to_stdout || flags->refresh;

	/* --init --print-sql and --init --check say what they mean. */
	if (only_jobs + flags->rebuild > 1 ||
	    (flags->init && (flags->rebuild || flags->drop)) ||
	    (only_jobs > 0 && captures) ||
	    (options->from != NULL && (only_jobs > 0 || flags->rebuild))) {
		jrn_fail(err, JRN_EUSAGE, "these options ask for two jobs");
		return jrn_hint(err,
		    "Run --check, --print-sql, --drop and --rebuild each by "
		    "itself.");
	}
	if (flags->to_stdout && options->json) {
		jrn_fail(err, JRN_EUSAGE,
		    "--stdout and --format json both need standard output");
		return jrn_hint(err, "Pipe into jrn-dump --format json.");
	}
	if (options_need_source(options, err) < 0)
		return err->code;
	return only_jobs > 0 ? JRN_OK : options_need_journal(options, err);
}

int
capture_main(const struct options *options, enum method method,
    const struct capture_flags *flags, struct jrn_error *err)
{
	const bool goes_on =
	    options->follow || flags->to_stdout || flags->refresh;
	int rc = check_flags(options, flags, err);

	if (rc < 0)
		return rc;
	if (flags->check)
		return run_setup(setup_check, options, method, err);
	if (flags->print_sql)
		return run_setup(setup_print_sql, options, method, err);
	if (flags->drop)
		return run_setup(setup_drop, options, method, err);
	if (options->from != NULL) {
		if (!journal_began_at(options->model.journal, options->from))
			rc = run_setup(setup_adopt, options, method, err);
	} else if (flags->init || flags->rebuild) {
		rc = run_setup(flags->init ? setup_init : setup_rebuild,
		    options, method, err);
		if (!goes_on)
			return rc;
	}
	return rc < 0 ? rc : capture_changes(options, method, flags, err);
}
