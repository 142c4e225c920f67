/* What is yet to be pulled, and the room that it takes. */
#include "db/mysql/trigger.h"

int
my_backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc;

	(void)capture_id;
	jrn_buf_puts(&sql, "SELECT coalesce(sum(length(op)");
	for (int i = 1; i <= MY_JOURNAL_WIDTH; i++)
		jrn_buf_printf(&sql, " + coalesce(length(v%d), 0)", i);
	jrn_buf_puts(&sql, "), 0) FROM dd_journal");
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = my_query_number(my_of(db), sql.data, NULL, 0, bytes, err);
	jrn_buf_release(&sql);
	return rc;
}

static bool
owes_mark(const struct my_survey *survey)
{
	size_t kept = 0;

	for (size_t i = 0; i < survey->table_count; i++) {
		const struct my_surveyed *table = &survey->tables[i];

		if (table->definition.transactional &&
		    my_surveyed_mark(table) != 0)
			return true;
		kept += table->was != NULL;
	}
	return kept < survey->tracked_count;
}

/* The next pull may have begun already, and lack the newest rows. */
static int
read_end(struct my *my, uint64_t capture_id, struct my_survey *survey,
    struct jrn_pos *pos, struct jrn_error *err)
{
	struct registration registration;
	uint64_t has_rows;
	int rc = registry_read(
	    my, capture_id, false, &registration, &survey->arena, err);

	if (rc == JRN_END) {
		jrn_fail(err, JRN_EGAP,
		    "%s no longer has this journal's triggers", my->db.label);
		return my_pull_hint_again(err);
	}
	if (rc < 0 ||
	    my_query_number(my, "SELECT EXISTS (SELECT 1 FROM dd_journal)",
		NULL, 0, &has_rows, err) < 0)
		return err->code;
	survey->selections = registration.selections;
	if (has_rows == 0 && my_survey_run(my, survey, err) < 0)
		return err->code;
	*pos = pull_pos(
	    registration.pull + (has_rows != 0 || owes_mark(survey) ? 2 : 0),
	    true);
	return JRN_OK;
}

/* A TRUNCATE or a change of structure leaves no row until a pull notices it. */
int
my_backlog_end(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct my_survey survey = {0};
	struct my *my = my_of(db);
	int rc = my_exec(
	    my, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY", err);

	if (rc == JRN_OK)
		rc = registry_finish(
		    my, read_end(my, capture_id, &survey, pos, err), err);
	jrn_arena_release(&survey.arena);
	return rc;
}
