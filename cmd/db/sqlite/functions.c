/* The functions that the statements of dialect.c call. */
#include <math.h>

#include "db/sqlite/sqlite.h"

/* jrn_same(a, b), for a and b that are equal byte by byte: whether they also
 * have one storage class, and one sign if they are zeros. */
static void
call_same(sqlite3_context *call, int argc, sqlite3_value **argv)
{
	const int type = sqlite3_value_type(argv[0]);

	(void)argc;
	sqlite3_result_int(call,
	    type == sqlite3_value_type(argv[1]) &&
		(type != SQLITE_FLOAT ||
		    !signbit(sqlite3_value_double(argv[0])) ==
			!signbit(sqlite3_value_double(argv[1]))));
}

/* jrn_once(): true the first time in each write. */
static void
call_once(sqlite3_context *call, int argc, sqlite3_value **argv)
{
	struct lite *lite = sqlite3_user_data(call);

	(void)argc;
	(void)argv;
	sqlite3_result_int(call, !lite->row_claimed);
	lite->row_claimed = true;
}

int
lite_add_functions(struct lite *lite, struct jrn_error *err)
{
	const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;

	if (sqlite3_create_function(lite->handle, "jrn_same", 2, flags, NULL,
		call_same, NULL, NULL) != SQLITE_OK ||
	    sqlite3_create_function(lite->handle, "jrn_once", 0, flags, lite,
		call_once, NULL, NULL) != SQLITE_OK)
		return lite_fail(lite, err);
	return JRN_OK;
}
