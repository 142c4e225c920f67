/* What is yet to be pulled.  A database has one capture, so no id is needed. */
#include "db/sqlite/registry.h"

int
backlog_bytes(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int64_t sum = 0;
	int rc;

	(void)capture_id;
	jrn_buf_puts(&sql, "SELECT sum(length(op)");
	for (int i = 1; i <= JOURNAL_WIDTH; i++)
		jrn_buf_printf(
		    &sql, " + ifnull(length(CAST(v%d AS BLOB)), 0)", i);
	jrn_buf_puts(&sql, ") FROM dd_journal");
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = lite_integer(lite_of(db), sql.data, NULL, &sum, err);
	*bytes = (uint64_t)sum;
	jrn_buf_release(&sql);
	return rc;
}

/* The next pull may have begun already, and lack the newest rows.  A change of
 * structure leaves no row until a pull notices it. */
int
backlog_end(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct lite *lite = lite_of(db);
	struct registry registry = {0};
	int64_t has_rows = 0;
	bool began, in_step = false;
	int rc = lite_begin_read(lite, &began, err);

	(void)capture_id;
	if (rc == JRN_OK)
		rc = lite_registry_read(lite, &registry, err);
	if (rc == JRN_OK)
		rc = lite_integer(lite, "SELECT 1 FROM dd_journal LIMIT 1",
		    NULL, &has_rows, err);
	if (rc == JRN_OK && !has_rows)
		rc = survey_tables(lite, &registry, NULL, &in_step, err);
	*pos = pull_pos(registry.pull + (in_step ? 0 : 2), 1);
	registry_release(&registry);
	return lite_end_read(lite, began, rc);
}
