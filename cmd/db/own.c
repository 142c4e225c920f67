/* Which tables are ours.  Apart from db.c, so that asking links no driver. */
#include <string.h>

#include "db/db.h"

bool
db_is_own_table(const char *schema, const char *name)
{
	return strcmp(schema, "jrn") == 0 || strcmp(name, "dd_journal") == 0 ||
	    strncmp(name, "jrn_", strlen("jrn_")) == 0;
}

bool
db_is_task_table(const char *name)
{
	return strcmp(name, DB_TASK_ROWS) == 0 ||
	    strcmp(name, DB_TABLE_ROWS) == 0;
}
