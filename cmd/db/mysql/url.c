/* Reading a mysql:// URL.  A password that was not percent-encoded spills into
 * the other parts, so no message quotes a part that it could have reached. */
#include <string.h>
#include <strings.h>

#include "db/mysql/url.h"
#include "db/scanner.h"
#include "format/value.h"

enum { DEFAULT_PORT = 3306, LAST_PORT = 65535, CONNECT_SECONDS = 10 };

static const char *const option_names[MY_OPTION_COUNT] = {
    [MY_USER] = "user",
    [MY_PASSWORD] = "password",
    [MY_HOST] = "host",
    [MY_PORT] = "port",
    [MY_SOCKET] = "socket",
    [MY_SSL_MODE] = "ssl-mode",
    [MY_SSL_CA] = "ssl-ca",
    [MY_SSL_CAPATH] = "ssl-capath",
    [MY_SSL_CERT] = "ssl-cert",
    [MY_SSL_KEY] = "ssl-key",
    [MY_CONNECT_TIMEOUT] = "connect-timeout",
    [MY_DEFAULTS_FILE] = "defaults-file",
};

static const char *const tls_names[] = {
    "DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"};

enum my_option
my_option_named(const char *name)
{
	enum my_option option = MY_USER;

	while (
	    option < MY_OPTION_COUNT && strcmp(option_names[option], name) != 0)
		option++;
	return option;
}

static int
refuse(const char *problem, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "cannot read the MySQL URL: %s", problem);
	return jrn_hint(err,
	    "Write mysql://user@host:port/database?parameter=value. The "
	    "parameters are socket, ssl-mode, ssl-ca, ssl-capath, ssl-cert, "
	    "ssl-key, connect-timeout and defaults-file. Percent-encode any "
	    "@ / ? & or %% in a password, or keep it in ~/.my.cnf.");
}

/* Ends the text at `at`, and returns what came after it; NULL for NULL. */
static char *
cut(char *at)
{
	if (at == NULL)
		return NULL;
	*at = '\0';
	return at + 1;
}

/* Decodes a part, which leaves *out alone if it is missing or empty. */
static int
take(const char **out, const char *part, struct jrn_arena *arena,
    struct jrn_error *err)
{
	size_t len = part != NULL ? strlen(part) : 0;
	char *text;

	if (len == 0)
		return JRN_OK;
	if ((text = jrn_arena_alloc(arena, len + 1)) == NULL)
		return jrn_fail_memory(err);
	if (!word_decode_into(text, &len, part, len) ||
	    memchr(text, '\0', len) != NULL)
		return refuse("a % is not followed by a character's code", err);
	text[len] = '\0';
	*out = text;
	return JRN_OK;
}

static int
take_parameters(struct my_url *url, char *next, struct jrn_arena *arena,
    struct jrn_error *err)
{
	const bool may_quote = next != NULL && strchr(next, '@') == NULL &&
	    strstr(next, "password") == NULL;

	while (next != NULL && *next != '\0') {
		char *name = next, *value;
		enum my_option option;

		next = cut(strchr(name, '&'));
		value = cut(strchr(name, '='));
		if ((option = my_option_named(name)) == MY_OPTION_COUNT) {
			jrn_fail(err, JRN_EUSAGE, "unknown parameter \"%s\"",
			    may_quote ? name : "...");
			return refuse(err->message, err);
		}
		if (value == NULL || *value == '\0') {
			jrn_fail(err, JRN_EUSAGE, "%s has no value", name);
			return refuse(err->message, err);
		}
		if (take(&url->options[option], value, arena, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

/* [user[:password]@][host][:port], where an IPv6 host is in brackets. */
static int
take_authority(struct my_url *url, char *text, struct jrn_arena *arena,
    struct jrn_error *err)
{
	const char **options = url->options;
	char *host = cut(strrchr(text, '@'));
	char *port;

	if (host == NULL)
		host = text;
	else if (take(&options[MY_PASSWORD], cut(strchr(text, ':')), arena,
		     err) < 0 ||
	    take(&options[MY_USER], text, arena, err) < 0)
		return err->code;
	port = *host == '[' ? cut(strchr(++host, ']')) : host;
	if (port == NULL || (port != host && *port != '\0' && *port != ':'))
		return refuse(
		    "the host's brackets do not close at its end", err);
	if (take(&options[MY_PORT], cut(strchr(port, ':')), arena, err) < 0)
		return err->code;
	return take(&options[MY_HOST], host, arena, err);
}

static int
take_parts(struct my_url *url, struct jrn_arena *arena, struct jrn_error *err)
{
	const char *start = strstr(url->text, "://") + strlen("://");
	char *authority = jrn_arena_copy(arena, start, strlen(start));
	char *parameters;
	const char *database;

	if (authority == NULL)
		return jrn_fail_memory(err);
	parameters = cut(strchr(authority, '?'));
	database = cut(strchr(authority, '/'));
	if (database == NULL || *database == '\0')
		return refuse("it names no database", err);
	if (strpbrk(database, "@/") != NULL)
		return refuse("the database has an @ or a / in it", err);
	if (take(&url->database, database, arena, err) < 0 ||
	    take_authority(url, authority, arena, err) < 0)
		return err->code;
	return take_parameters(url, parameters, arena, err);
}

/* Leaves *number alone if there is no text. */
static bool
read_number(const char *text, int most, unsigned int *number)
{
	struct scanner s;
	int read;

	if (text == NULL)
		return true;
	s = (struct scanner){text, text + strlen(text)};
	if (!scan_number(&s, 1, 9, &read) || !scan_ended(&s) || read < 1 ||
	    read > most)
		return false;
	*number = (unsigned int)read;
	return true;
}

static int
choose_tls(struct my_url *url, struct jrn_error *err)
{
	const char *mode = url->options[MY_SSL_MODE];
	const bool has_ca = url->options[MY_SSL_CA] != NULL ||
	    url->options[MY_SSL_CAPATH] != NULL;

	if (mode == NULL) {
		url->tls = has_ca ? MY_TLS_VERIFY_CA : MY_TLS_PREFERRED;
		return JRN_OK;
	}
	for (url->tls = MY_TLS_DISABLED;
	     strcasecmp(mode, tls_names[url->tls]) != 0; url->tls++)
		if (url->tls == MY_TLS_VERIFY_IDENTITY)
			return refuse("ssl-mode is not DISABLED, PREFERRED, "
				      "REQUIRED, VERIFY_CA or VERIFY_IDENTITY",
			    err);
	if (url->tls == MY_TLS_VERIFY_CA && !has_ca)
		return refuse("ssl-mode=VERIFY_CA needs ssl-ca", err);
	return JRN_OK;
}

/* Unlike the servers' clients, we never take localhost:3307 for the socket of
 * what is most likely another server. */
static int
add_option_files(
    struct my_url *url, struct jrn_arena *arena, struct jrn_error *err)
{
	const char *defaults[MY_OPTION_COUNT] = {0};
	const char **options = url->options;
	const bool names_socket = options[MY_SOCKET] != NULL;
	const bool names_port = options[MY_PORT] != NULL;

	if (my_options_read(defaults, options[MY_DEFAULTS_FILE], arena, err) <
	    0)
		return err->code;
	for (size_t i = 0; i < MY_OPTION_COUNT; i++)
		if (options[i] == NULL)
			options[i] = defaults[i];
	if (options[MY_HOST] == NULL)
		options[MY_HOST] = "localhost";
	url->by_socket = names_socket ||
	    (!names_port && strcmp(options[MY_HOST], "localhost") == 0);
	return JRN_OK;
}

static int
make_label(struct my_url *url, struct jrn_arena *arena, struct jrn_error *err)
{
	const char *user = url->options[MY_USER];
	const char *host = url->options[MY_HOST];
	const char *socket = url->options[MY_SOCKET];
	struct jrn_buf label = {0};

	jrn_buf_printf(&label, "%.*s://%s%s", (int)strcspn(url->text, ":"),
	    url->text, user != NULL ? user : "", user != NULL ? "@" : "");
	if (url->by_socket)
		jrn_buf_puts(&label, "localhost");
	else if (strchr(host, ':') != NULL)
		jrn_buf_printf(&label, "[%s]:%u", host, url->port);
	else
		jrn_buf_printf(&label, "%s:%u", host, url->port);
	jrn_buf_printf(&label, "/%s", url->database);
	if (url->by_socket && socket != NULL)
		jrn_buf_printf(&label, "?socket=%s", socket);
	if (!label.failed)
		url->label = jrn_arena_copy(arena, label.data, label.len);
	jrn_buf_release(&label);
	return url->label != NULL ? JRN_OK : jrn_fail_memory(err);
}

int
my_url_parse(struct my_url *url, const char *text, struct jrn_arena *arena,
    struct jrn_error *err)
{
	*url =
	    (struct my_url){.text = jrn_arena_copy(arena, text, strlen(text)),
		.port = DEFAULT_PORT,
		.connect_seconds = CONNECT_SECONDS};
	if (url->text == NULL)
		return jrn_fail_memory(err);
	if (take_parts(url, arena, err) < 0 ||
	    add_option_files(url, arena, err) < 0 || choose_tls(url, err) < 0)
		return err->code;
	if (!read_number(url->options[MY_PORT], LAST_PORT, &url->port))
		return refuse("the port is not a number up to 65535", err);
	if (!read_number(url->options[MY_CONNECT_TIMEOUT], INT32_MAX / 1000,
		&url->connect_seconds))
		return refuse(
		    "connect-timeout is not a number of seconds", err);
	return make_label(url, arena, err);
}
