/* The list of engines, and picking one by a URL's scheme.  Text that is no URL
 * may still hold a password, so a message repeats only a scheme, or a plain
 * path. */
#include <string.h>
#include <strings.h>

#include "db/db.h"

#ifdef WITH_postgres
extern const struct db_engine postgres_engine;
#define POSTGRES_ENGINE (&postgres_engine)
#else
#define POSTGRES_ENGINE NULL
#endif

#ifdef WITH_sqlite
extern const struct db_engine sqlite_engine;
#define SQLITE_ENGINE (&sqlite_engine)
#else
#define SQLITE_ENGINE NULL
#endif

#ifdef WITH_mysql
extern const struct db_engine mysql_engine;
#define MYSQL_ENGINE (&mysql_engine)
#else
#define MYSQL_ENGINE NULL
#endif

#ifdef WITH_mssql
extern const struct db_engine mssql_engine;
#define MSSQL_ENGINE (&mssql_engine)
#else
#define MSSQL_ENGINE NULL
#endif

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define URL_FORMS                                                              \
	"postgres://USER@HOST:PORT/DATABASE, "                                 \
	"mysql://USER@HOST:PORT/DATABASE, "                                    \
	"mssql://USER@HOST:PORT/DATABASE or sqlite:PATH"

enum { MAX_SCHEME_SHOWN = 32 };

static const struct scheme {
	const char *prefix;
	const char *title;
	const struct db_engine *engine; /* NULL when left out of the build */
	const char *package;
} schemes[] = {
    {"postgres://", "PostgreSQL", POSTGRES_ENGINE, "libpq-dev"},
    {"postgresql://", "PostgreSQL", POSTGRES_ENGINE, "libpq-dev"},
    {"sqlite:", "SQLite", SQLITE_ENGINE, "libsqlite3-dev"},
    {"mysql://", "MySQL", MYSQL_ENGINE, "libmariadb-dev"},
    {"mariadb://", "MariaDB", MYSQL_ENGINE, "libmariadb-dev"},
    {"mssql://", "SQL Server", MSSQL_ENGINE, "freetds-dev"},
};

static const struct scheme *
find_scheme(const char *url)
{
	for (size_t i = 0; i < sizeof schemes / sizeof schemes[0]; i++) {
		const char *prefix = schemes[i].prefix;

		if (strncmp(url, prefix, strlen(prefix)) == 0)
			return &schemes[i];
	}
	return NULL;
}

int
db_first_member(const struct jrn_table *table, struct jrn_member *member,
    struct jrn_arena *arena, struct jrn_error *err)
{
	*member = (struct jrn_member){.bound = JRN_BOUND_UNKNOWN};
	for (size_t i = 0; i < sizeof schemes / sizeof schemes[0]; i++) {
		const struct db_engine *engine = schemes[i].engine;

		if (engine != NULL && engine->first_member != NULL &&
		    strcmp(engine->name, table->engine) == 0)
			return engine->first_member(table, member, arena, err);
	}
	return JRN_OK;
}

static int
refuse_missing_driver(
    const struct scheme *scheme, const char *side, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "cannot open the %s: this build has no %s driver", side,
	    scheme->title);
	return jrn_hint(
	    err, "Install %s, and build jrn again.", scheme->package);
}

static bool
is_plain_path(const char *text)
{
	return text[0] != '\0' &&
	    text[strspn(text, LETTERS "0123456789/._-+~")] == '\0';
}

/* What the writer of a wrong URL most likely meant. */
static const char *
likely_form(const char *url)
{
	if (strncasecmp(url, "jdbc:", strlen("jdbc:")) == 0)
		url += strlen("jdbc:");
	if (strncasecmp(url, "sqli", 4) == 0 ||
	    strncasecmp(url, "sqll", 4) == 0 ||
	    strncasecmp(url, "file:", 5) == 0)
		return "sqlite:PATH";
	if (strncasecmp(url, "my", 2) == 0 || strncasecmp(url, "maria", 5) == 0)
		return "mysql://USER@HOST:PORT/DATABASE";
	if (strncasecmp(url, "ms", 2) == 0 ||
	    strncasecmp(url, "sqls", 4) == 0 ||
	    (strchr(url, '=') != NULL && strchr(url, ';') != NULL))
		return "mssql://USER@HOST:PORT/DATABASE";
	if (url[0] == 'p' || url[0] == 'P' || strchr(url, '=') != NULL)
		return "postgres://USER@HOST:PORT/DATABASE";
	return URL_FORMS;
}

static int
refuse_url(const char *url, const char *side, struct jrn_error *err)
{
	const size_t len = strspn(url, LETTERS "0123456789+.-");

	if (is_plain_path(url)) {
		jrn_fail(err, JRN_EUSAGE, "the %s \"%s\" is not a database URL",
		    side, url);
		return jrn_hint(err,
		    "For an SQLite file, write sqlite:%s.  For PostgreSQL, "
		    "write postgres://USER@HOST:PORT/DATABASE.",
		    url);
	}
	if (len > 0 && len <= MAX_SCHEME_SHOWN &&
	    strncmp(url + len, "://", 3) == 0)
		jrn_fail(err, JRN_EUSAGE,
		    "the %s URL has the unknown scheme \"%.*s\"", side,
		    (int)len, url);
	else
		jrn_fail(err, JRN_EUSAGE, "the %s is not a database URL", side);
	return jrn_hint(err, "Write it as %s.", likely_form(url));
}

int
db_connect(
    struct db **db, const char *url, enum db_role role, struct jrn_error *err)
{
	const struct scheme *scheme = find_scheme(url);
	const char *side = role == DB_SOURCE ? "source" : "target";

	*db = NULL;
	if (scheme == NULL)
		return refuse_url(url, side, err);
	if (scheme->engine == NULL)
		return refuse_missing_driver(scheme, side, err);
	return scheme->engine->connect(db, url, role, err);
}

void
db_close(struct db *db)
{
	if (db != NULL)
		db->engine->close(db);
}
