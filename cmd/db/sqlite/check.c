/* What a source lacks, and what our triggers would block or miss in it. */
#include "db/sqlite/registry.h"

int
lite_check_vacant(const struct lite *lite, const struct registry *registry,
    const struct capture_spec *spec, struct jrn_error *err)
{
	if (!registry->exists ||
	    (registry->capture_id == spec->capture_id &&
		registry->journal_id == spec->journal_id))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "\"%s\" is already captured into the journal \"%s\"", lite->path,
	    registry->folder);
	return jrn_hint(err,
	    "Triggers feed one journal, and it can feed any number of targets. "
	    "Use that one, or run jrn-trigger-pull --drop first.");
}

static int
check_table(void *context, const struct surveyed *found, struct jrn_error *err)
{
	struct jrn_error refusal;

	(void)err;
	if (triggers_check(found, &refusal) < 0)
		findings_add(context, true, refusal.message, refusal.hint);
	return JRN_OK;
}

static int
check_virtual(void *context, sqlite3_stmt *row, struct jrn_error *err)
{
	struct jrn_buf problem = {0};
	int rc;

	jrn_buf_printf(&problem, VIRTUAL_LEFT_OUT, lite_text(row, 0));
	if ((rc = jrn_buf_check(&problem, err)) == JRN_OK)
		findings_add(context, false, jrn_buf_text(&problem), "");
	jrn_buf_release(&problem);
	return rc;
}

static int
check_room(struct lite *lite, const struct registry *registry,
    const struct capture_spec *spec, struct findings *findings,
    struct jrn_error *err)
{
	struct jrn_error refusal;
	int64_t taken;
	const int rc = lite_integer(lite,
	    "SELECT 1 FROM sqlite_schema "
	    "WHERE type <> 'trigger' AND name = 'dd_journal' COLLATE NOCASE",
	    NULL, &taken, err);

	if (taken && !registry->exists)
		findings_add(findings, true,
		    "the database has a dd_journal that is not ours",
		    "Rename it or drop it.");
	if (lite_check_vacant(lite, registry, spec, &refusal) < 0)
		findings_add(findings, true, refusal.message, refusal.hint);
	if (sqlite3_db_readonly(lite->handle, "main") == 1)
		findings_add(findings, true, "the database is read-only",
		    "Give this user the right to write the file and its "
		    "folder.");
	return rc;
}

static int
check_limits(
    struct lite *lite, struct findings *findings, struct jrn_error *err)
{
	int64_t is_wal;
	const int rc = lite_integer(lite,
	    "SELECT journal_mode = 'wal' FROM pragma_journal_mode", NULL,
	    &is_wal, err);

	if (!is_wal)
		findings_add(findings, false,
		    "the database is not in WAL mode, so the application "
		    "cannot "
		    "commit while a load or a refresh reads it",
		    "PRAGMA journal_mode = WAL;");
	findings_add(findings, false,
	    "the triggers make ALTER TABLE DROP COLUMN fail",
	    "Drop the table's jrn_ triggers first, as jrn-sqlite(7) shows.");
	findings_add(findings, false,
	    "no trigger sees a write by sqlite3_blob_write()",
	    "After such writes, run jrn-trigger-pull --refresh.");
	return rc;
}

int
lite_check_source(struct db *db, const struct capture_spec *spec,
    struct findings *findings, struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	struct registry registry = {0};
	const struct survey survey = {.registry = &registry,
	    .added = spec->selection,
	    .table = check_table,
	    .context = findings};
	bool began;
	int rc = lite_begin_read(lite, &began, err);

	if (rc == JRN_OK)
		rc = lite_registry_read(lite, &registry, err);
	if (rc == JRN_OK)
		rc = check_room(lite, &registry, spec, findings, err);
	if (rc == JRN_OK)
		rc = survey_run(lite, &survey, err);
	if (rc == JRN_OK)
		rc = lite_each_virtual(lite, check_virtual, findings, err);
	if (rc == JRN_OK)
		rc = check_limits(lite, findings, err);
	registry_release(&registry);
	return lite_end_read(lite, began, rc);
}
