/* Statements on triggers go to a server, or else into a script. */
#ifndef DB_MYSQL_TRIGGER_OUTLET_H
#define DB_MYSQL_TRIGGER_OUTLET_H

#include "db/mysql/driver.h"

struct my_outlet {
	struct my *my;
	struct jrn_buf *script;
	struct jrn_buf sql;
	const char *unhooked; /* the table that `sql` drops a trigger of */
};

/* Sends `sql`, and releases it. */
int my_outlet_send(struct my_outlet *outlet, struct jrn_error *err);
int my_outlet_drop(struct my_outlet *outlet, const char *table,
    const char *name, struct jrn_error *err);

#endif
