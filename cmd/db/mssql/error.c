/* The server's and db-lib's failures, as the kinds of db/db.h. */
#include <string.h>

#include "cli/system.h"
#include "db/mssql/link.h"

enum {
	FIRST_RESOURCE_SEVERITY = 17,
	/* db-lib's numbers for text that it cannot convert. */
	FIRST_ICONV_ERROR = 2400,
	LAST_ICONV_ERROR = 2404
};

static const char check_login[] =
    "Check the user and the password, in the URL or in $SQLCMDPASSWORD.";
static const char no_password[] =
    "No password was given: put it in $SQLCMDPASSWORD, or in the URL.";
static const char check_database[] =
    "Check the database's name, and that the login has a user in it.";
static const char grant[] = "Grant the user that permission.";
static const char use_primary[] = "Name a database that takes writes.";
static const char free_space[] = "Free some space on the server.";
static const char see_locks[] =
    "Another session holds the lock: see sys.dm_exec_requests.";

/* Babelfish has one number for most errors, so its words must tell. */
static const struct kind {
	int32_t number;
	const char *words;
	enum jrn_code code;
	const char *hint;
} kinds[] = {
    {1205, "deadlock detected", JRN_EAGAIN, ""},
    {1222, "due to lock timeout", JRN_EAGAIN, see_locks},
    {3960, "could not serialize access", JRN_EAGAIN, ""},
    {3961, "canceling statement due to", JRN_EAGAIN, ""},
    {6005, "terminating connection", JRN_EAGAIN, ""},
    {922, "the database system is", JRN_EAGAIN, ""},
    {17809, "too many clients", JRN_EAGAIN, ""},
    {1105, "could not extend file", JRN_EAGAIN, free_space},
    {9002, NULL, JRN_EAGAIN, free_space},
    {921, NULL, JRN_EAGAIN, ""},   /* not yet recovered */
    {927, NULL, JRN_EAGAIN, ""},   /* being restored */
    {952, NULL, JRN_EAGAIN, ""},   /* in transition */
    {3956, NULL, JRN_EAGAIN, ""},  /* snapshots are being turned on */
    {18401, NULL, JRN_EAGAIN, ""}, /* upgrading */
    {40501, NULL, JRN_EAGAIN, ""}, /* busy */
    {40613, NULL, JRN_EAGAIN, ""}, /* unavailable for now */
    {18456, "Login failed for user", JRN_EUSAGE, check_login},
    {4060, "Cannot open database", JRN_EUSAGE, check_database},
    {911, NULL, JRN_EUSAGE, check_database},
    {916, NULL, JRN_EUSAGE, check_database},
    {229, "permission denied", JRN_EUSAGE, grant},
    {1088, "must be owner of", JRN_EUSAGE, grant},
    {230, NULL, JRN_EUSAGE, grant},
    {262, NULL, JRN_EUSAGE, grant},
    {297, NULL, JRN_EUSAGE, grant},
    {300, NULL, JRN_EUSAGE, grant},
    {2760, NULL, JRN_EUSAGE, grant},
    {15247, NULL, JRN_EUSAGE, grant},
    {3906, "cannot execute", JRN_EUSAGE, use_primary},
    {3952, NULL, JRN_EUSAGE, MS_ALLOW_SNAPSHOTS},
};

/* Later words may quote a user's value. */
static bool
says(const char *text, const char *words)
{
	const char *found = words != NULL ? strstr(text, words) : NULL;

	return found != NULL && (size_t)(found - text) <= strcspn(text, "\"'");
}

static const struct kind *
find_kind(const struct ms_complaint *complaint)
{
	for (size_t i = 0;
	     complaint->from_server && i < sizeof kinds / sizeof *kinds; i++)
		if (kinds[i].number == complaint->number ||
		    says(complaint->text, kinds[i].words))
			return &kinds[i];
	return NULL;
}

/* db-lib's texts have line ends in them, and call any server by the name of
 * Sybase's. */
static void
reword(char *text)
{
	static const char brand[] = "Adaptive ";
	char *found;

	while ((found = strchr(text, '\n')) != NULL)
		*found = ' ';
	if ((found = strstr(text, brand)) != NULL)
		memmove(found, found + strlen(brand),
		    strlen(found) - strlen(brand) + 1);
}

static const struct ms_complaint *
take_complaint(struct ms *ms)
{
	struct ms_complaint *complaint = &ms->link->complaint;

	if (!complaint->from_server)
		reword(complaint->text);
	ms->failure = complaint->from_server ? complaint->number : 0;
	return complaint;
}

static int
fail_in_library(const struct ms *ms, const struct ms_complaint *complaint,
    struct jrn_error *err)
{
	if (complaint->number == SYBEMEM)
		return jrn_fail_memory(err);
	if (complaint->number >= FIRST_ICONV_ERROR &&
	    complaint->number <= LAST_ICONV_ERROR) {
		jrn_fail(err, JRN_EDATA, "a text is not valid Unicode");
		return jrn_hint(err,
		    "Mend the value that has half of a surrogate pair, as "
		    "LEFT and SUBSTRING can leave.");
	}
	return jrn_fail(err, JRN_EAGAIN, "lost the connection to %s: %s",
	    ms->db.label, complaint->text);
}

int
ms_fail(struct ms *ms, struct jrn_error *err)
{
	const struct ms_complaint *complaint = take_complaint(ms);
	const struct kind *kind = find_kind(complaint);

	if (ms->link->loss == MS_STOPPED)
		return stop_error(err);
	if (ms->link->loss == MS_SILENT)
		return jrn_fail(err, JRN_EAGAIN,
		    "%s: the server has stopped answering", ms->db.label);
	if (!complaint->from_server)
		return fail_in_library(ms, complaint, err);
	if (kind != NULL) {
		jrn_fail(
		    err, kind->code, "%s: %s", ms->db.label, complaint->text);
		return jrn_hint(err, "%s", kind->hint);
	}
	if (complaint->severity >= FIRST_RESOURCE_SEVERITY ||
	    dbdead(ms->link->process))
		return jrn_fail(
		    err, JRN_EAGAIN, "%s: %s", ms->db.label, complaint->text);
	return jrn_fail(err, JRN_EDATA, "%s (error %d)", complaint->text,
	    (int)complaint->number);
}

int
ms_fail_connect(struct ms *ms, struct jrn_error *err)
{
	const struct ms_complaint *complaint = take_complaint(ms);
	const struct kind *kind = find_kind(complaint);
	struct kind other = {.code = JRN_EAGAIN,
	    .hint = "Check that the server is running, and the URL's host, and "
		    "its port or instance."};

	if (stop_requested())
		return stop_error(err);
	if (complaint->from_server)
		other = (struct kind){.code = JRN_EUSAGE,
		    .hint = ms->link->url.parts.options[URL_PASSWORD] == NULL
			? no_password
			: check_database};
	else if (complaint->number == SYBEFCON)
		other = (struct kind){.code = JRN_EUSAGE,
		    .hint = "Check the URL's ssl-mode and ssl-ca, and that the "
			    "server has a certificate that names this host."};
	if (kind == NULL)
		kind = &other;
	jrn_fail(err, kind->code, "cannot connect to %s: %s", ms->db.label,
	    complaint->text);
	return jrn_hint(err, "%s", kind->hint);
}
