/* Whether two URLs lead to one database.  A host has many names, and a clone
 * has its original's ids, but only one database shares a lock with itself. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/system.h"
#include "db/write.h"

/* JRN_END if they share it.  A source that gives no lock is taken for another
 * database than the target, which does give them. */
static int
lock_both(const char *source_url, struct db *target, struct jrn_error *err)
{
	const struct write_ops *write = target->engine->write;
	char name[sizeof "same 0123456789abcdef"];
	struct jrn_error ignored;
	struct db *source;
	uint64_t id;
	int rc = random_id(&id, err);

	if (rc < 0)
		return rc;
	(void)snprintf(name, sizeof name, "same %016" PRIx64, id);
	if (db_connect(&source, source_url, DB_TARGET_STATE, &ignored) ==
		JRN_OK &&
	    write->lock(source, name, &ignored) == JRN_OK)
		rc = write->lock(target, name, err);
	db_close(source);
	return rc;
}

int
db_refuse_same(const struct db *source, const char *source_url,
    struct db *target, struct jrn_error *err)
{
	int rc = JRN_OK;

	if (source->engine != target->engine ||
	    strcmp(source->default_schema, target->default_schema) != 0)
		return JRN_OK;
	if (strcmp(source->label, target->label) == 0)
		rc = JRN_END;
	else if (!source->engine->has_one_label)
		rc = lock_both(source_url, target, err);
	if (rc != JRN_END)
		return rc;
	jrn_fail(err, JRN_EUSAGE, "%s is both the source and the target",
	    target->label);
	return jrn_hint(err, "Check -s and -t.");
}
