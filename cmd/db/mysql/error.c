/* The server's and the client library's failures, as the kinds of db/db.h. */
#include <string.h>

#include "cli/system.h"
#include "db/mysql/link.h"

/* Numbers that only one of the two servers has. */
enum {
	MYSQL_ACCOUNT_LOCKED = 3118,
	MYSQL_TLS_REQUIRED = 3159,
	MYSQL_IDLE_TOO_LONG = 4031,
	MARIADB_ACCOUNT_LOCKED = 4151,
	DISK_WRITE_FAILED = 3
};

static const char check_login[] =
    "Check the user and the password, in the URL or in ~/.my.cnf.";
static const char grant[] = "Grant the user that privilege.";
static const char use_primary[] =
    "Name the primary server, or change that setting.";
static const char free_space[] = "Free some space on the server.";

static const struct kind {
	unsigned int number;
	enum jrn_code code;
	const char *hint;
} kinds[] = {
    {DISK_WRITE_FAILED, JRN_EAGAIN, free_space},
    {ER_DISK_FULL, JRN_EAGAIN, free_space},
    {ER_RECORD_FILE_FULL, JRN_EAGAIN, free_space},
    {ER_ERROR_ON_WRITE, JRN_EAGAIN, free_space},
    {ER_GET_ERRNO, JRN_EAGAIN, ""},
    {ER_ERROR_DURING_COMMIT, JRN_EAGAIN, ""},
    {ER_OUTOFMEMORY, JRN_EAGAIN, ""},
    {ER_OUT_OF_RESOURCES, JRN_EAGAIN, ""},
    {ER_CON_COUNT_ERROR, JRN_EAGAIN, ""},
    {ER_TOO_MANY_USER_CONNECTIONS, JRN_EAGAIN, ""},
    {ER_USER_LIMIT_REACHED, JRN_EAGAIN, ""},
    {ER_SERVER_SHUTDOWN, JRN_EAGAIN, ""},
    {ER_CONNECTION_KILLED, JRN_EAGAIN, ""},
    {ER_QUERY_INTERRUPTED, JRN_EAGAIN, ""},
    {MYSQL_IDLE_TOO_LONG, JRN_EAGAIN, ""},
    {ER_LOCK_DEADLOCK, JRN_EAGAIN, ""},
    {ER_CHECKREAD, JRN_EAGAIN, ""},
    {ER_TABLE_DEF_CHANGED, JRN_EAGAIN, ""},
    {ER_LOCK_WAIT_TIMEOUT, JRN_EAGAIN,
	"Another session holds the lock: see SHOW PROCESSLIST."},
    {ER_ACCESS_DENIED_ERROR, JRN_EUSAGE, check_login},
    {ER_ACCESS_DENIED_NO_PASSWORD_ERROR, JRN_EUSAGE, check_login},
    {ER_PLUGIN_IS_NOT_LOADED, JRN_EUSAGE,
	"Check the user's name: MySQL can answer so for one that it does not "
	"know.  If it is right, ALTER USER to another method of login."},
    {MYSQL_ACCOUNT_LOCKED, JRN_EUSAGE, ""},
    {MARIADB_ACCOUNT_LOCKED, JRN_EUSAGE, ""},
    {ER_MUST_CHANGE_PASSWORD, JRN_EUSAGE, ""},
    {MYSQL_TLS_REQUIRED, JRN_EUSAGE, "Take ssl-mode=DISABLED out of the URL."},
    {ER_BAD_DB_ERROR, JRN_EUSAGE,
	"Check its name, or make it with CREATE DATABASE."},
    {ER_DBACCESS_DENIED_ERROR, JRN_EUSAGE,
	"Check the database's name, and grant the user privileges on it."},
    {ER_TABLEACCESS_DENIED_ERROR, JRN_EUSAGE, grant},
    {ER_COLUMNACCESS_DENIED_ERROR, JRN_EUSAGE, grant},
    {ER_SPECIFIC_ACCESS_DENIED_ERROR, JRN_EUSAGE, grant},
    {ER_PROCACCESS_DENIED_ERROR, JRN_EUSAGE, grant},
    {ER_BINLOG_CREATE_ROUTINE_NEED_SUPER, JRN_EUSAGE, ""},
    {ER_OPTION_PREVENTS_STATEMENT, JRN_EUSAGE, use_primary},
    {ER_READ_ONLY_MODE, JRN_EUSAGE, use_primary},
    {ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, JRN_EUSAGE, use_primary},
    {ER_TRANS_CACHE_FULL, JRN_EUSAGE, "Raise max_binlog_cache_size."},
    {ER_NET_PACKET_TOO_LARGE, JRN_EUSAGE, "Raise max_allowed_packet."},
    {CR_OUT_OF_MEMORY, JRN_ENOMEM, ""},
};

static const struct kind *
find_kind(unsigned int number)
{
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (kinds[i].number == number)
			return &kinds[i];
	return NULL;
}

bool
my_is_client_error(unsigned int number)
{
	return (number >= CR_MIN_ERROR && number <= CR_MAX_ERROR) ||
	    (number >= CER_MIN_ERROR && number <= CER_MAX_ERROR);
}

static bool
is_broken_link(const struct my *my)
{
	return my_is_client_error(my->failure) ||
	    strncmp(mysql_sqlstate(my->conn), "08", 2) == 0;
}

int
my_fail(struct my *my, struct jrn_error *err)
{
	const struct kind *kind = find_kind(mysql_errno(my->conn));
	const char *words = mysql_error(my->conn);

	my->failure = mysql_errno(my->conn);
	if (my->loss == MY_STOPPED ||
	    (my->failure == ER_QUERY_INTERRUPTED && stop_requested()))
		return stop_error(err);
	if (my->loss == MY_SILENT)
		return jrn_fail(err, JRN_EAGAIN,
		    "%s: the server has stopped answering", my->db.label);
	if (kind != NULL) {
		jrn_fail(err, kind->code, "%s: %s", my->db.label, words);
		return jrn_hint(err, "%s", kind->hint);
	}
	if (my->failure == 0 || is_broken_link(my))
		return jrn_fail(err, JRN_EAGAIN,
		    "lost the connection to %s: %s", my->db.label, words);
	return jrn_fail(err, JRN_EDATA, "%s (error %u)", words, my->failure);
}

bool
my_met_a_migration(const struct my *my)
{
	return my->failure == ER_TABLE_DEF_CHANGED ||
	    my->failure == ER_NO_SUCH_TABLE ||
	    my->failure == ER_BAD_FIELD_ERROR;
}

bool
my_is_read_only(const struct my *my)
{
	const struct kind *kind = find_kind(my->failure);

	return kind != NULL && kind->hint == use_primary;
}

/* The library has one number for a refused certificate and a broken link. */
static bool
is_tls_refusal(const char *words)
{
	return strstr(words, "(104)") == NULL &&
	    strstr(words, "(110)") == NULL &&
	    strstr(words, "unexpected eof") == NULL;
}

static bool
is_unreachable(const struct my *my)
{
	switch (my->failure) {
	case CR_SSL_CONNECTION_ERROR:
		return !is_tls_refusal(mysql_error(my->conn));
	case CR_CONNECTION_ERROR:
	case CR_CONN_HOST_ERROR:
	case CR_UNKNOWN_HOST:
	case CR_IPSOCK_ERROR:
	case CR_SERVER_GONE_ERROR:
	case CR_SERVER_LOST:
	case CR_SERVER_LOST_EXTENDED:
		return true;
	default:
		return false;
	}
}

int
my_fail_connect(struct my *my, struct jrn_error *err)
{
	const struct kind *kind = find_kind(mysql_errno(my->conn));
	struct kind other = {.code = JRN_EUSAGE, .hint = ""};

	my->failure = mysql_errno(my->conn);
	if (stop_requested())
		return stop_error(err);
	if (is_unreachable(my))
		other = (struct kind){.code = JRN_EAGAIN,
		    .hint = "Check that the server is running, and the URL's "
			    "host and port, or its socket."};
	else if (my->failure == CR_SSL_CONNECTION_ERROR)
		other.hint = "Check the URL's ssl-mode, ssl-ca, ssl-cert and "
			     "ssl-key, and that the server's certificate names "
			     "this host.";
	else if (my->failure == CR_PLUGIN_NOT_ALLOWED)
		other.hint = "That method sends the password as it is: add "
			     "ssl-mode=VERIFY_IDENTITY to the URL.";
	if (kind == NULL)
		kind = &other;
	jrn_fail(err, kind->code, "cannot connect to %s: %s", my->db.label,
	    mysql_error(my->conn));
	return jrn_hint(err, "%s", kind->hint);
}
