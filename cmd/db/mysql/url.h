/* Where a server is and how to log in: a URL, over the option files. */
#ifndef DB_MYSQL_URL_H
#define DB_MYSQL_URL_H

#include "jrn.h"

enum my_option {
	MY_USER,
	MY_PASSWORD,
	MY_HOST,
	MY_PORT,
	MY_SOCKET,
	MY_SSL_MODE,
	MY_SSL_CA,
	MY_SSL_CAPATH,
	MY_SSL_CERT,
	MY_SSL_KEY,
	MY_CONNECT_TIMEOUT,
	MY_DEFAULTS_FILE,
	MY_OPTION_COUNT
};

enum my_tls {
	MY_TLS_DISABLED,
	MY_TLS_PREFERRED,
	MY_TLS_REQUIRED,
	MY_TLS_VERIFY_CA,
	MY_TLS_VERIFY_IDENTITY
};

struct my_url {
	const char *text;
	const char *label; /* has no password */
	const char *database;
	const char *options[MY_OPTION_COUNT]; /* NULL where none is given */
	bool by_socket;
	unsigned int port;
	unsigned int connect_seconds;
	enum my_tls tls;
};

/* Fills *url with memory from the arena. */
int my_url_parse(struct my_url *url, const char *text, struct jrn_arena *arena,
    struct jrn_error *err);
/* MY_OPTION_COUNT if there is no such option. */
enum my_option my_option_named(const char *name);
/* Reads the clients' groups of one option file, or with NULL of the usual ones.
 */
int my_options_read(const char *options[MY_OPTION_COUNT], const char *path,
    struct jrn_arena *arena, struct jrn_error *err);

#endif
