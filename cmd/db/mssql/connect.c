/* Connecting, and the settings of a session. */
#include <stdlib.h>
#include <string.h>

#include "db/mssql/link.h"
#include "db/mssql/target.h"

static const char session_sql[] =
    "SET ANSI_NULLS ON; SET ANSI_PADDING ON; SET ANSI_WARNINGS ON; "
    "SET ANSI_NULL_DFLT_ON ON; SET ARITHABORT ON; SET NUMERIC_ROUNDABORT OFF; "
    "SET CONCAT_NULL_YIELDS_NULL ON; SET QUOTED_IDENTIFIER ON; "
    "SET IMPLICIT_TRANSACTIONS OFF; SET XACT_ABORT OFF; SET NOCOUNT OFF; "
    "SET TEXTSIZE 2147483647; " MS_BE_PATIENT "; "
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";

static const char facts_sql[] = "SELECT DB_NAME(), SCHEMA_NAME(), @@VERSION, "
				"@@SPID, CHECKSUM(" MS_SERVER_MARK "), "
				"CASE WHEN N'a' = N'A' THEN 1 ELSE 0 END";

static int
learn_facts(struct ms *ms, struct jrn_error *err)
{
	const struct jrn_value *row;
	struct ms_rows rows;

	if (ms_query(ms, &(struct ms_request){.sql = facts_sql}, &rows,
		&ms->arena, err) < 0)
		return err->code;
	row = rows.count == 1 ? rows.at[0] : NULL;
	if (row == NULL || row[0].kind != JRN_TEXT || row[1].kind != JRN_TEXT ||
	    row[2].kind != JRN_TEXT) {
		jrn_fail(err, JRN_EUSAGE, "%s: the user has no default schema",
		    ms->db.label);
		return jrn_hint(err,
		    "Give it one, by ALTER USER ... WITH DEFAULT_SCHEMA = "
		    "dbo.");
	}
	ms->link->session = (long)row[3].i;
	ms->link->server_mark = (long)row[4].i;
	ms->db.tables_ignore_case = row[5].i != 0;
	ms->database = row[0].bytes;
	ms->db.default_schema = row[1].bytes;
	ms->flavour = strstr(row[2].bytes, "Babelfish") != NULL ? MS_BABELFISH
								: MS_MICROSOFT;
	return JRN_OK;
}

static int
start_session(struct ms *ms, const char *url, struct jrn_error *err)
{
	if ((ms->link = calloc(1, sizeof *ms->link)) == NULL)
		return jrn_fail_memory(err);
	if (ms_url_parse(&ms->link->url, url, &ms->arena, err) < 0)
		return err->code;
	ms->db.label = ms->link->url.label;
	if (ms_dial(ms->link, err) < 0)
		return err->code;
	if (ms->link->process == NULL)
		return ms_fail_connect(ms, err);
	if (ms_exec(ms, session_sql, err) < 0 ||
	    (ms->role != DB_SOURCE && ms_target_open(ms, err) < 0))
		return err->code;
	return learn_facts(ms, err);
}

static int
engine_connect(
    struct db **db, const char *url, enum db_role role, struct jrn_error *err)
{
	struct ms *ms = calloc(1, sizeof *ms);
	int rc;

	*db = NULL;
	if (ms == NULL)
		return jrn_fail_memory(err);
	ms->db.engine = &mssql_engine;
	ms->role = role;
	if ((rc = start_session(ms, url, err)) < 0)
		ms_close(ms);
	else
		*db = &ms->db;
	return rc;
}

int
ms_open(struct ms **ms, const struct ms *like, struct jrn_error *err)
{
	struct db *db;
	const int rc =
	    engine_connect(&db, like->link->url.parts.text, DB_SOURCE, err);

	*ms = ms_of(db);
	return rc;
}

static void
close_link(struct ms_link *link)
{
	ms_link_enter(NULL);
	if (link->process != NULL)
		dbclose(link->process);
	for (size_t i = 0; i < MS_MAX_PREPARED; i++)
		jrn_buf_release(&link->prepared[i].text);
	jrn_buf_release(&link->text);
	jrn_arena_release(&link->scratch);
	free(link);
}

void
ms_close(struct ms *ms)
{
	if (ms == NULL)
		return;
	if (ms->link != NULL)
		close_link(ms->link);
	ms_target_close(ms);
	jrn_arena_release(&ms->arena);
	free(ms);
}

static void
engine_close(struct db *db)
{
	ms_close(ms_of(db));
}

const struct db_engine mssql_engine = {
    .name = "mssql",
    .title = "SQL Server",
    .connect = engine_connect,
    .close = engine_close,
    .log = &mssql_log_ops,
    .trigger = &mssql_trigger_ops,
    .read = &mssql_read_ops,
    .schema = &mssql_schema_ops,
    .dialect = &mssql_dialect,
    .holds = &mssql_holds,
    .write = &mssql_write_ops,
};
