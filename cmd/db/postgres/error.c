/* The server's and libpq's failures, as the codes of db/db.h. */
#include <stdio.h>
#include <string.h>

#include "cli/system.h"
#include "db/postgres/postgres.h"

#define SQLSTATE_LEN 5
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The first SQLSTATE or class that matches decides. */
static const struct {
	const char *sqlstate;
	enum jrn_code code;
} kinds[] = {
    {"08", JRN_EAGAIN},    /* connection */
    {"22", JRN_EDATA},     /* value */
    {"23", JRN_EDATA},     /* constraint */
    {"25006", JRN_EUSAGE}, /* read-only */
    {"28", JRN_EUSAGE},    /* authorisation */
    {"3D", JRN_EUSAGE},    /* no such database */
    {"40", JRN_EAGAIN},    /* deadlock, serialisation */
    {"42501", JRN_EUSAGE}, /* privilege */
    {"53400", JRN_EUSAGE}, /* a configured limit */
    {"53", JRN_EAGAIN},    /* disk, memory, connections */
    {"55006", JRN_EAGAIN}, /* in use */
    {"55P03", JRN_EAGAIN}, /* lock */
    {"57", JRN_EAGAIN},    /* cancelled, starting, stopping */
    {"58", JRN_EAGAIN},    /* the server's system */
    {"72", JRN_EAGAIN},    /* snapshot too old */
    {"XX", JRN_EDATA},     /* damage */
};

/* libpq's own refusals have no SQLSTATE.  Waiting cures none of these. */
static const char *const lasting_refusals[] = {"invalid ", "certificate",
    "private key", "does not support SSL", "service ", "could not match",
    "authentication", "no password", "requirepeer", "channel binding",
    "GSSAPI encryption required", "is too long"};

bool
pg_failed_with(const struct pg *pg, const char *sqlstate)
{
	return strncmp(pg->sqlstate, sqlstate, strlen(sqlstate)) == 0;
}

static enum jrn_code
code_of_failure(const struct pg *pg, enum jrn_code otherwise)
{
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (pg_failed_with(pg, kinds[i].sqlstate))
			return kinds[i].code;
	return otherwise;
}

/* Appends the first line of the text, if there is any text. */
static void
add_part(struct jrn_error *err, const char *before, const char *text)
{
	size_t len = strlen(err->message);

	if (text != NULL)
		(void)snprintf(err->message + len, sizeof(err->message) - len,
		    "%s%.*s", before, (int)strcspn(text, "\n"), text);
}

static int
fail_in_client(struct pg *pg, const PGresult *result, struct jrn_error *err)
{
	const char *text = result ? PQresultErrorMessage(result) : "";

	if (text[0] == '\0')
		text = PQerrorMessage(pg->conn);
	if (strstr(text, "out of memory") || strstr(text, "allocate memory"))
		return jrn_fail_memory(err);
	jrn_fail(err, JRN_EAGAIN, "%s", pg->label);
	add_part(
	    err, ": ", text[0] ? text : "unexpected answer from the server");
	return JRN_EAGAIN;
}

/* Only the server's words name the object, and they may be in any language. */
static int
hint_grant(const struct pg *pg, const char *words, struct jrn_error *err)
{
	static const char schema[] = "permission denied for schema ";
	static const char database[] = "permission denied for database ";
	struct jrn_buf grant = {0};

	if (strncmp(words, schema, sizeof schema - 1) == 0) {
		jrn_buf_printf(&grant, "USAGE%s ON SCHEMA ",
		    pg->role == DB_SOURCE ? "" : ", CREATE");
		pg_name(&grant, words + sizeof schema - 1);
	} else if (strncmp(words, database, sizeof database - 1) == 0) {
		jrn_buf_puts(&grant, "CREATE ON DATABASE ");
		pg_name(&grant, words + sizeof database - 1);
	} else {
		return jrn_hint(err,
		    "Grant role %s the privileges that jrn-postgres(7) lists "
		    "for a %s.",
		    PQuser(pg->conn),
		    pg->role == DB_SOURCE ? "source" : "target");
	}
	jrn_buf_puts(&grant, " TO ");
	pg_name(&grant, PQuser(pg->conn));
	jrn_hint(err, "Have its owner run: GRANT %s;", jrn_buf_text(&grant));
	jrn_buf_release(&grant);
	return err->code;
}

int
pg_fail(struct pg *pg, const PGresult *result, struct jrn_error *err)
{
	const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
	const char *words = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
	const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
	const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
	enum jrn_code code;

	(void)snprintf(
	    pg->sqlstate, sizeof(pg->sqlstate), "%s", sqlstate ? sqlstate : "");
	if (sqlstate == NULL)
		return fail_in_client(pg, result, err);
	if (pg_failed_with(pg, "57014") && stop_requested())
		return stop_error(err);
	code =
	    code_of_failure(pg, pg->role == DB_SOURCE ? JRN_EUSAGE : JRN_EDATA);
	/* Of refused data, the caller names the table and the row. */
	jrn_fail(err, code, "%s", code == JRN_EDATA ? "" : pg->label);
	add_part(err, code == JRN_EDATA ? "" : ": ", words);
	add_part(err, ": ", PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL));
	if (pg_failed_with(pg, "22") && context &&
	    strncmp(context, "COPY ", 5) == 0)
		add_part(err, ", in ", context);
	if (pg_failed_with(pg, "55P03"))
		hint = "Another session holds a lock; pg_locks shows which. "
		       "Try again once it has ended.";
	if (pg_failed_with(pg, "42501") && hint == NULL && words != NULL)
		return hint_grant(pg, words, err);
	return hint ? jrn_hint(err, "%s", hint) : code;
}

/* Finds the last "FATAL:  28P01: words", and returns the words; or NULL. */
static const char *
find_refusal(struct pg *pg, const char *text)
{
	const char *words = NULL;

	while ((text = strstr(text, ":  ")) != NULL) {
		text += 3;
		if (strspn(text, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") ==
			SQLSTATE_LEN &&
		    strncmp(text + SQLSTATE_LEN, ": ", 2) == 0) {
			memcpy(pg->sqlstate, text, SQLSTATE_LEN);
			words = text + SQLSTATE_LEN + 2;
		}
	}
	return words;
}

int
pg_fail_connect(struct pg *pg, struct jrn_error *err)
{
	const char *text = PQerrorMessage(pg->conn);
	const char *words = find_refusal(pg, text);
	enum jrn_code code = JRN_EAGAIN;

	if (words != NULL) {
		code = code_of_failure(pg, JRN_EUSAGE) == JRN_EAGAIN
		    ? JRN_EAGAIN
		    : JRN_EUSAGE;
	} else {
		words = strstr(text, "failed: ");
		words = words ? words + strlen("failed: ") : text;
		for (size_t i = 0; i < COUNT(lasting_refusals); i++)
			if (strstr(text, lasting_refusals[i]) != NULL)
				code = JRN_EUSAGE;
	}
	jrn_fail(err, code, "cannot connect to %s", pg->label);
	add_part(err, ": ", words);
	if (code == JRN_EAGAIN)
		return jrn_hint(err,
		    "Check the host and the port, and that the server is "
		    "running; then try again.");
	if (PQconnectionNeedsPassword(pg->conn) || pg_failed_with(pg, "28P01"))
		return jrn_hint(err,
		    "Give the role's password in ~/.pgpass, in PGPASSWORD or "
		    "in the URL.");
	if (pg_failed_with(pg, "3D"))
		return jrn_hint(err,
		    "Correct the name in the URL, or make the database with "
		    "createdb.");
	return jrn_hint(err,
	    "Check the URL, the PG variables, the role and the server's "
	    "pg_hba.conf.");
}
