/* Making or dropping a trigger with the least harm to the application. */
#include "db/mysql/trigger_outlet.h"
#include "cli/system.h"

enum {
	QUICK_TRIES = 200,
	QUICK_PAUSE_MS = 5,
	WAITING_TRIES = 10,
	WAITING_PAUSE_MS = 1000,
	REPREPARE_PAUSE_MS = 60,
	MIGRATION_PAUSE_MS = 10
};

/* DROP TRIGGER must not wait behind a migration, so a read does that first.
 * MariaDB's loses track of a trigger whose table is renamed meanwhile.  MySQL's
 * locks the trigger and then its table, and a migration takes them the other
 * way round: one that waited for our last statement is given time to take both.
 * If the table is gone or closed to us, DROP will tell. */
static int
let_migrations_pass(struct my *my, const char *table, struct jrn_error *err)
{
	int rc;

	if (!my_is_mariadb(my))
		clock_sleep_ms(MIGRATION_PAUSE_MS);
	rc = my_touch_table(my, table, err);
	return rc == JRN_EAGAIN ? rc : JRN_OK;
}

static int
try_once(const struct my_outlet *outlet, struct jrn_error *err)
{
	struct my *my = outlet->my;

	if (outlet->unhooked != NULL &&
	    let_migrations_pass(my, outlet->unhooked, err) < 0)
		return err->code;
	return my_exec_buf(my, &outlet->sql, err);
}

static int
try_often(const struct my_outlet *outlet, int tries, int64_t pause_ms,
    struct jrn_error *err)
{
	const struct my *my = outlet->my;
	int rc;

	while ((rc = try_once(outlet, err)) == JRN_EAGAIN &&
	    (my->failure == ER_LOCK_WAIT_TIMEOUT ||
		my->failure == ER_LOCK_DEADLOCK) &&
	    --tries > 0) {
		clock_sleep_ms(pause_ms);
		if (stop_requested())
			return stop_error(err);
	}
	return rc;
}

/* Writers queue behind a statement that waits for a table.  Only MariaDB can
 * ask without waiting, which a busy table may never grant. */
static int
run_politely(const struct my_outlet *outlet, struct jrn_error *err)
{
	struct my *my = outlet->my;
	int rc = JRN_EAGAIN;

	if (my_is_mariadb(my) &&
	    (rc = my_exec(my, "SET lock_wait_timeout = 0", err)) == JRN_OK)
		rc = try_often(outlet, QUICK_TRIES, QUICK_PAUSE_MS, err);
	if (rc == JRN_EAGAIN &&
	    (rc = my_exec(my, "SET lock_wait_timeout = 1", err)) == JRN_OK)
		rc = try_often(outlet, WAITING_TRIES, WAITING_PAUSE_MS, err);
	if (rc < 0 && my->failure == ER_BINLOG_CREATE_ROUTINE_NEED_SUPER)
		jrn_hint(err,
		    "Set log_bin_trust_function_creators = 1, or have an "
		    "administrator run what --init --print-sql prints.");
	return my_finally(my, "SET lock_wait_timeout = 10", rc, err);
}

static int
take_status(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	bool *is_zero = context;

	(void)err;
	*is_zero = row[1].len == 1 && row[1].bytes[0] == '0';
	return JRN_OK;
}

/* A prepared statement fails if its table changes under it four times running.
 */
static int
let_writers_prepare(struct my *my, struct jrn_error *err)
{
	bool has_none = false;

	if (my_stream(my, "SHOW GLOBAL STATUS LIKE 'Prepared_stmt_count'", NULL,
		0, take_status, &has_none, err) < 0)
		return err->code;
	if (!has_none)
		clock_sleep_ms(REPREPARE_PAUSE_MS);
	return JRN_OK;
}

int
my_outlet_send(struct my_outlet *outlet, struct jrn_error *err)
{
	int rc = JRN_OK;

	if (outlet->script == NULL) {
		if ((rc = run_politely(outlet, err)) == JRN_OK)
			rc = let_writers_prepare(outlet->my, err);
	} else {
		jrn_buf_printf(
		    outlet->script, "%s;;\n", jrn_buf_text(&outlet->sql));
		outlet->script->failed |= outlet->sql.failed;
	}
	jrn_buf_release(&outlet->sql);
	outlet->unhooked = NULL;
	return rc;
}

int
my_outlet_drop(struct my_outlet *outlet, const char *table, const char *name,
    struct jrn_error *err)
{
	outlet->unhooked = table;
	jrn_buf_puts(&outlet->sql, "DROP TRIGGER IF EXISTS ");
	my_name(&outlet->sql, name);
	return my_outlet_send(outlet, err);
}
