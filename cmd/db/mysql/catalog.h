/* What the two halves of the catalog's reader share. */
#ifndef DB_MYSQL_CATALOG_H
#define DB_MYSQL_CATALOG_H

#include "db/mysql/driver.h"

/* A condition on a view of information_schema, with one parameter. */
#define MY_OF_TABLE " WHERE table_schema = database() AND table_name = ?"

/* From the text of SHOW CREATE TABLE, gives a definition that has its columns
 * the indexes, the key and the foreign keys, and marks MariaDB's JSON. */
int my_keys_parse(struct my_definition *definition, const char *text,
    size_t len, enum my_flavour flavour, struct jrn_arena *arena,
    struct jrn_error *err);

#endif
