/* Setting up a capture by triggers, handing it to a new journal, and removing
 * it.  Each of these is one transaction. */
#include <inttypes.h>
#include <string.h>

#include "db/sqlite/registry.h"

/* One call's arguments; each job uses those that it needs. */
struct call {
	struct lite *lite;
	struct registry registry;
	const struct capture_spec *spec;
	uint64_t capture_id;
	const struct jrn_checkpoint *from;
	struct capture_start *start;
	struct jrn_catalog *tables;
	struct jrn_buf *sql;
};

typedef int job_fn(struct call *call, struct jrn_error *err);

static int
run_job(struct call *call, job_fn *job, struct jrn_error *err)
{
	int rc = lite_registry_read(call->lite, &call->registry, err);

	if (rc == JRN_OK)
		rc = job(call, err);
	registry_release(&call->registry);
	return rc;
}

static int
reading(struct call *call, job_fn *job, struct jrn_error *err)
{
	bool began;
	int rc = lite_begin_read(call->lite, &began, err);

	if (rc == JRN_OK)
		rc = run_job(call, job, err);
	return lite_end_read(call->lite, began, rc);
}

static int
writing(struct call *call, job_fn *job, struct jrn_error *err)
{
	int rc = lite_begin_write(call->lite, err);

	if (rc == JRN_OK)
		rc = run_job(call, job, err);
	return lite_end_write(call->lite, rc, err);
}

static int
script_job(struct call *call, struct jrn_error *err)
{
	const struct reconcile how = {.spec = call->spec};
	int rc =
	    lite_check_vacant(call->lite, &call->registry, call->spec, err);

	jrn_buf_puts(call->sql, "BEGIN IMMEDIATE;\n");
	if (rc == JRN_OK)
		rc = reconcile_sql(
		    call->lite, &call->registry, &how, call->sql, err);
	jrn_buf_puts(call->sql, "COMMIT;\n");
	return rc;
}

static int
script(struct db *db, const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err)
{
	struct call call = {.lite = lite_of(db), .spec = spec, .sql = sql};

	return reading(&call, script_job, err);
}

static int
list(struct db *db, struct jrn_arena *arena, struct capture_record **records,
    size_t *count, struct jrn_error *err)
{
	struct registry registry = {0};
	int rc = lite_registry_read(lite_of(db), &registry, err);

	*records = NULL;
	*count = 0;
	if (rc == JRN_OK && registry.exists) {
		const char *folder = jrn_arena_copy(
		    arena, registry.folder, strlen(registry.folder));

		*records = jrn_arena_alloc(arena, sizeof **records);
		if (*records == NULL || folder == NULL)
			rc = jrn_fail_memory(err);
		else
			(*records)[(*count)++] = (struct capture_record){
			    registry.capture_id, registry.journal_id, folder};
	}
	registry_release(&registry);
	return rc;
}

static int
tables_job(struct call *call, struct jrn_error *err)
{
	const struct registry *registry = &call->registry;
	bool in_step;
	const int rc = registry_check_owner(
	    call->lite, registry, call->capture_id, registry->journal_id, err);

	if (rc < 0)
		return rc;
	return survey_tables(call->lite, registry, call->tables, &in_step, err);
}

static int
captured_tables(struct db *db, uint64_t capture_id,
    const struct jrn_catalog *known, struct jrn_catalog *tables,
    struct jrn_error *err)
{
	struct call call = {
	    .lite = lite_of(db), .capture_id = capture_id, .tables = tables};

	(void)known;
	return reading(&call, tables_job, err);
}

/* *is_plain says that dd_journal holds only rows of the tables as they are. */
static int
fill_start(struct call *call, bool *is_plain, struct jrn_error *err)
{
	const struct registry *registry = &call->registry;
	struct capture_start *start = call->start;
	int64_t marks;
	int rc;

	jrn_buf_printf(
	    &start->source, "sqlite %016" PRIx64, registry->capture_id);
	jrn_buf_puts(&start->resume, registry->taken);
	start->pos = pull_pos(registry->pull, 1);
	if ((rc = survey_tables(
		 call->lite, registry, &start->tables, is_plain, err)) < 0)
		return rc;
	rc = lite_integer(call->lite,
	    "SELECT 1 FROM dd_journal WHERE " IS_MARK
	    " AND op NOT IN ('doubt', 'vacuum', 'applied') LIMIT 1",
	    NULL, &marks, err);
	*is_plain = *is_plain && marks == 0;
	return rc;
}

static int
refuse_lost_journal(const struct call *call, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "the journal of \"%s\" has had pulls, and its receivers are gone",
	    call->lite->path);
	return jrn_hint(err,
	    "Go on with jrn-trigger-pull --from CHECKPOINT, or begin again "
	    "with "
	    "--drop, --init and jrn-load.");
}

static int
install_job(struct call *call, struct jrn_error *err)
{
	const struct reconcile how = {.spec = call->spec};
	struct registry *registry = &call->registry;
	bool is_plain;
	int rc = lite_check_vacant(call->lite, registry, call->spec, err);

	if (rc == JRN_OK && call->start != NULL && registry->pull > 0)
		rc = refuse_lost_journal(call, err);
	if (rc == JRN_OK)
		rc = reconcile_run(call->lite, registry, &how, err);
	if (rc < 0 || call->start == NULL)
		return rc;
	if ((rc = lite_registry_read(call->lite, registry, err)) < 0 ||
	    (rc = fill_start(call, &is_plain, err)) < 0 || is_plain)
		return rc;
	/* Left by a set-up that came to no journal, so no target needs it. */
	return lite_exec(call->lite, "DELETE FROM dd_journal", err);
}

static int
install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	struct call call = {.lite = lite_of(db), .spec = spec, .start = start};

	return writing(&call, install_job, err);
}

static int
refuse_gap(struct jrn_error *err)
{
	return jrn_hint(err,
	    "Give the checkpoint of a target that has the last pull. Failing "
	    "that, run jrn-trigger-pull --drop, then --init, then jrn-load.");
}

static int
take_over(const struct call *call, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	jrn_buf_printf(&sql,
	    "UPDATE jrn_capture SET journal_id = '%016" PRIx64 "', folder = ",
	    call->spec->journal_id);
	lite_literal(&sql, call->spec->folder);
	rc = lite_exec_buf(call->lite, &sql, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
adopt_job(struct call *call, struct jrn_error *err)
{
	const struct registry *registry = &call->registry;
	bool is_plain;
	int rc = registry_check_owner(call->lite, registry,
	    call->spec->capture_id, registry->journal_id, err);

	if (rc < 0)
		return rc;
	if (call->from->pos.high != registry->pull) {
		jrn_fail(err, JRN_EGAP,
		    "the checkpoint is at pull-%" PRIu64
		    ", but \"%s\" has only "
		    "the changes after pull-%" PRIu64,
		    call->from->pos.high, call->lite->path, registry->pull);
		return refuse_gap(err);
	}
	if ((rc = fill_start(call, &is_plain, err)) < 0)
		return rc;
	if (is_plain)
		return take_over(call, err);
	jrn_fail(err, JRN_EGAP,
	    "the tables of \"%s\" have changed since pull-%" PRIu64
	    ", and only the lost journal had their definitions",
	    call->lite->path, registry->pull);
	return jrn_hint(
	    err, "Run jrn-trigger-pull --drop, then --init, then jrn-load.");
}

static int
adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	struct call call = {.lite = lite_of(db),
	    .spec = spec,
	    .from = &from->checkpoint,
	    .start = start};

	if (pull_check_from(from, err) < 0)
		return err->code;
	return writing(&call, adopt_job, err);
}

/* The number is two on, so that it never passes for the journal's next pull. */
static int
restart_job(struct call *call, struct jrn_error *err)
{
	static const struct reconcile how = {0};
	const struct jrn_checkpoint *end = call->from;
	struct registry *registry = &call->registry;
	struct jrn_buf sql = {0};
	bool is_plain;
	int rc = registry_check_owner(
	    call->lite, registry, end->capture_id, end->journal_id, err);

	jrn_buf_printf(&sql,
	    "DELETE FROM dd_journal; DELETE FROM jrn_conflict; "
	    "UPDATE jrn_capture SET pull = max(pull, %" PRIu64 ") + 2",
	    end->pos.high);
	if (rc == JRN_OK &&
	    (rc = reconcile_run(call->lite, registry, &how, err)) == JRN_OK &&
	    (rc = lite_exec_buf(call->lite, &sql, err)) == JRN_OK &&
	    (rc = lite_registry_read(call->lite, registry, err)) == JRN_OK)
		rc = fill_start(call, &is_plain, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	struct call call = {
	    .lite = lite_of(db), .from = &journal->start, .start = start};

	(void)known;
	return writing(&call, restart_job, err);
}

static int
rebuild_job(struct call *call, struct jrn_error *err)
{
	const struct reconcile how = {.spec = call->spec, .every_table = true};
	const int rc = registry_check_owner(call->lite, &call->registry,
	    call->spec->capture_id, call->spec->journal_id, err);

	return rc < 0 ? rc
		      : reconcile_run(call->lite, &call->registry, &how, err);
}

static int
rebuild(struct db *db, const struct capture_spec *spec, struct jrn_error *err)
{
	struct call call = {.lite = lite_of(db), .spec = spec};

	return writing(&call, rebuild_job, err);
}

static int
drop_job(struct call *call, struct jrn_error *err)
{
	if (call->registry.exists &&
	    call->registry.capture_id != call->capture_id)
		return JRN_OK;
	return lite_registry_remove(call->lite, &call->registry, err);
}

static int
drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	struct call call = {.lite = lite_of(db), .capture_id = capture_id};

	return writing(&call, drop_job, err);
}

const struct capture_ops lite_trigger_ops = {.method = "trigger",
    .check = lite_check_source,
    .script = script,
    .list = list,
    .tables = captured_tables,
    .retained = backlog_bytes,
    .present = backlog_end,
    .install = install,
    .adopt = adopt,
    .restart = restart,
    .rebuild = rebuild,
    .drop = drop,
    .open = pull_open,
    .witness = pull_witness,
    .recall = pull_recall,
    .drain = pull_drain,
    .confirm = pull_confirm,
    .wait = pull_wait,
    .close = pull_close};
