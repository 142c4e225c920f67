/* Setting a capture up, and taking it down.
 *
 * One transaction makes our own objects and records the capture.  Then each
 * table has a transaction of its own, so that any rerun goes on from what it
 * finds. */
#include "db/postgres/source.h"

#define PUBLISHES_GENERATED_COLUMNS 180000

static void
add_schema(struct jrn_buf *sql)
{
	const char *const files[] = {registry_sql, journal_sql, wish_sql,
	    describe_sql, wire_sql, track_sql, events_sql, uninstall_sql,
	    protect_sql};

	for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
		pg_expand(sql, files[i]);
		jrn_buf_putc(sql, '\n');
	}
}

void
pg_publication_sql(struct jrn_buf *sql, const struct pg_capture *capture)
{
	jrn_buf_printf(sql,
	    "CREATE PUBLICATION %s FOR TABLE jrn.structure%s;\n", capture->name,
	    capture->pg->version >= PUBLISHES_GENERATED_COLUMNS
		? " WITH (publish_generated_columns = stored)"
		: "");
}

/* A change that is older than its publication cannot be decoded, so that is
 * made here, before the slot. */
static void
add_capture(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct capture_spec *spec)
{
	char journal[PG_ID_TEXT];

	pg_id_text(journal, spec->journal_id);
	jrn_buf_printf(sql,
	    "INSERT INTO jrn.capture (id, method, journal, full_images, "
	    "folder)\n"
	    "VALUES ('%s', '%s', '%s', %s, ",
	    capture->id, capture->method, journal,
	    spec->full_images ? "true" : "false");
	pg_literal(sql, spec->folder);
	jrn_buf_puts(sql, ");\n");
	if (capture->by_log)
		pg_publication_sql(sql, capture);
}

static void
add_regex(struct jrn_buf *sql, const struct patterns *patterns)
{
	struct jrn_buf regex = {0};

	pg_patterns_regex(&regex, patterns);
	jrn_buf_puts(sql, ", ");
	pg_literal(sql, jrn_buf_text(&regex));
	sql->failed |= regex.failed;
	jrn_buf_release(&regex);
}

static void
add_selection(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct selection *selection, const char *globs)
{
	const struct patterns every = {(const char *[]){"*"}, 1};

	jrn_buf_printf(
	    sql, "INSERT INTO jrn.selection VALUES ('%s', ", capture->id);
	pg_literal(sql, globs);
	add_regex(
	    sql, selection->tables.count > 0 ? &selection->tables : &every);
	add_regex(sql, &selection->exclude);
	jrn_buf_puts(sql, ");\n");
}

/* What the capture has already is left out, since a role that was only granted
 * its use may not add it. */
static int
add_choices(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct capture_spec *spec, bool registered, struct jrn_error *err)
{
	struct jrn_buf globs = {0};
	PGresult *has = NULL;
	int rc;

	selections_add(&globs, spec->selection);
	if ((rc = jrn_buf_check(&globs, err)) == JRN_OK && registered)
		rc = pg_query(capture->pg,
		    "SELECT EXISTS (SELECT FROM jrn.selection WHERE capture = "
		    "id "
		    "AND globs = $2), full_images FROM jrn.capture WHERE id = "
		    "$1",
		    (const char *[]){capture->id, globs.data}, 2, &has, err);
	registered = registered && PQntuples(has) > 0;
	if (rc == JRN_OK && !(registered && pg_true_at(has, 0)))
		add_selection(sql, capture, spec->selection, globs.data);
	if (registered && spec->full_images && !pg_true_at(has, 1))
		jrn_buf_printf(sql,
		    "UPDATE jrn.capture SET full_images = true WHERE id = "
		    "'%s';\n",
		    capture->id);
	PQclear(has);
	jrn_buf_release(&globs);
	return rc;
}

static int
add_registration(struct jrn_buf *sql, const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_error *err)
{
	struct pg_registration registration;

	if (pg_registration_read(capture, &registration, err) < 0)
		return err->code;
	jrn_buf_puts(
	    sql, "BEGIN;\nSET LOCAL search_path = pg_catalog, pg_temp;\n\n");
	if (!registration.installed)
		add_schema(sql);
	if (!registration.found)
		add_capture(sql, capture, spec);
	if (spec->selection == NULL)
		return JRN_OK;
	if (add_choices(sql, capture, spec, registration.found, err) < 0)
		return err->code;
	return pg_add_wishes(sql, capture, spec, registration.found, err);
}

static void
add_grants(struct jrn_buf *sql, const struct pg_capture *capture)
{
	static const char *const grants[] = {"USAGE ON SCHEMA jrn",
	    "SELECT ON jrn.capture, jrn.selection, jrn.structure, jrn.tracked",
	    "UPDATE (journal, folder, state, pull, released) ON jrn.capture",
	    "UPDATE (settled) ON jrn.selection",
	    ("EXECUTE ON FUNCTION jrn.attributes, jrn.definition, "
	     "jrn.fingerprint,\n\tjrn.mend, jrn.outdated, jrn.prune, "
	     "jrn.uninstall"),
	    "SELECT, DELETE ON jrn.dd_journal"};
	const size_t count = sizeof grants / sizeof *grants - capture->by_log;

	jrn_buf_puts(sql, "\n-- For the role that captures.\n");
	for (size_t i = 0; i < count; i++) {
		jrn_buf_printf(sql, "GRANT %s TO ", grants[i]);
		pg_name(sql, PQuser(capture->pg->conn));
		jrn_buf_puts(sql, ";\n");
	}
}

struct script {
	const struct pg_capture *capture;
	struct jrn_buf *sql;
};

static int
add_table(void *context, const PGresult *row, struct jrn_error *err)
{
	const struct script *script = context;

	jrn_buf_printf(
	    script->sql, "SELECT jrn.mend('%s', ", script->capture->id);
	pg_literal(script->sql, PQgetvalue(row, 0, SURVEY_QUOTED));
	jrn_buf_puts(script->sql, ");\n");
	return jrn_buf_check(script->sql, err);
}

int
pg_setup_script(const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_buf *sql, struct jrn_error *err)
{
	struct script script = {capture, sql};

	jrn_buf_puts(sql,
	    "-- Run this with psql, as a superuser or the tables' owner, and "
	    "then --init.\n\n");
	if (add_registration(sql, capture, spec, err) < 0)
		return err->code;
	add_grants(sql, capture);
	jrn_buf_printf(sql,
	    "COMMIT;\n\n"
	    "-- Each of these %s.\n"
	    "-- If one cannot get its lock at once, it fails, and --init makes "
	    "up for it.\n",
	    capture->by_log
		? "publishes a table, after REPLICA IDENTITY FULL if "
		  "it needs that"
		: "gives a table the triggers jrn_row and jrn_truncate");
	return pg_survey(capture->pg, spec->selection, add_table, &script, err);
}

int
pg_setup_install(const struct pg_capture *capture,
    const struct capture_spec *spec, struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	int rc = add_registration(&sql, capture, spec, err);

	if (rc == JRN_OK)
		rc = pg_end_transaction(
		    capture->pg, pg_exec_buf(capture->pg, &sql, err), err);
	jrn_buf_release(&sql);
	if (rc < 0 || (rc = pg_mend_all(capture, PG_MEND_SETUP, err)) < 0)
		return rc;
	return pg_capture_query(capture,
	    "UPDATE jrn.selection SET settled = true WHERE capture = $1", NULL,
	    err);
}

int
pg_setup_drop(const struct pg_capture *capture, struct jrn_error *err)
{
	struct pg_registration registration;

	if (pg_registration_read(capture, &registration, err) < 0)
		return err->code;
	if (!registration.found)
		return JRN_OK;
	if (pg_capture_query(capture,
		"UPDATE jrn.capture SET state = 'dropping' WHERE id = $1", NULL,
		err) < 0 ||
	    pg_mend_all(capture, PG_MEND_SETUP, err) < 0)
		return err->code;
	return pg_query_patiently(capture, "SELECT jrn.uninstall($1)", err);
}
