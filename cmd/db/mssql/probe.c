/* A long silence may be a long statement.  A second login tells whether the
 * server has frozen, or is waiting for us while we wait for it. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/mssql/link.h"

enum { LATE_ANSWER_MS = 3000 };

/* An address may lead to several servers, and another knows nothing of ours.
 * A session's number is soon used again, most likely by the probe itself. */
#define ON_OUR_SERVER "CHECKSUM(" MS_SERVER_MARK ") = %ld"
#define OUR_SESSION                                                            \
	"SELECT 1 FROM sys.dm_exec_sessions "                                  \
	"WHERE session_id = %ld AND host_process_id = %ld "                    \
	"AND session_id <> @@SPID"

static bool
finds_row(DBPROCESS *process)
{
	const bool found = dbsqlexec(process) == SUCCEED &&
	    dbresults(process) == SUCCEED && dbnextrow(process) == REG_ROW;

	return dbcancel(process) == SUCCEED && found;
}

/* Without that permission a login sees no session but its own. */
static bool
is_idle_or_gone(DBPROCESS *probe, const struct ms_link *link)
{
	return dbfcmd(probe,
		   "SELECT 1 WHERE " ON_OUR_SERVER
		   " AND HAS_PERMS_BY_NAME(NULL, NULL, 'VIEW SERVER STATE') = 1"
		   " AND NOT EXISTS (" OUR_SESSION
		   " AND status <> 'sleeping' AND LEFT(status, 4) <> 'idle')",
		   link->server_mark, link->session,
		   (long)getpid()) == SUCCEED &&
	    finds_row(probe);
}

/* Its locks would hold up the rerun.  If this fails, they do. */
static void
end_session(DBPROCESS *probe, const struct ms_link *link)
{
	if (dbfcmd(probe, "IF EXISTS (" OUR_SESSION ") KILL %ld", link->session,
		(long)getpid(), link->session) == SUCCEED)
		(void)finds_row(probe);
}

/* The answer may have left just before we asked. */
static bool
answers_late(const struct ms_link *link)
{
	struct pollfd socket = {
	    .fd = dbiordesc(link->process), .events = POLLIN};

	return poll(&socket, 1, LATE_ANSWER_MS) != 0;
}

static bool
is_lost(struct ms_link *probe, const struct ms_link *link)
{
	struct jrn_error ignored;

	if (ms_dial(probe, &ignored) < 0)
		return false;
	/* Even a refusal is an answer. */
	if (probe->process == NULL)
		return !probe->complaint.from_server && !answers_late(link);
	/* A session that is being set up runs nothing slow. */
	if (link->session == 0)
		return !answers_late(link);
	if (!is_idle_or_gone(probe->process, link) || answers_late(link))
		return false;
	end_session(probe->process, link);
	return true;
}

bool
ms_is_lost(struct ms_link *link)
{
	struct ms_link *probe = calloc(1, sizeof *probe);
	const struct ms_complaint complaint = link->complaint;
	bool lost;

	if (probe == NULL)
		return false;
	probe->url = link->url;
	probe->is_probe = true;
	lost = is_lost(probe, link);
	if (probe->process != NULL)
		dbclose(probe->process);
	free(probe);
	ms_link_enter(link);
	link->complaint = complaint;
	return lost;
}
