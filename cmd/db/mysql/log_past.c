/* Definitions of an earlier moment.  The catalog only knows today's, which
 * holds for a table that no statement has named since. */
#include "db/mysql/catalog.h"
#include "db/mysql/log.h"

/* A world of one table, in which nothing changes. */
struct inquiry {
	struct ddl_world world;
	const struct jrn_table *table;
	struct log_fate *fate;
	bool is_first;   /* no earlier statement has redefined it */
	bool is_dropped; /* by this statement */
};

static int
note_name(struct ddl_world *world, const char *name, struct jrn_error *err)
{
	struct inquiry *inquiry = (struct inquiry *)world;

	(void)err;
	if (log_same_name(world->server, name, inquiry->table->name)) {
		inquiry->fate->is_redefined = true;
		inquiry->fate->is_new |=
		    inquiry->is_first && inquiry->is_dropped;
	}
	return JRN_OK;
}

static int
note_definition(struct ddl_world *world, const struct jrn_table *table,
    struct jrn_error *err)
{
	struct inquiry *inquiry = (struct inquiry *)world;

	inquiry->fate->is_redefined |= table->id == inquiry->table->id;
	return note_name(world, table->name, err);
}

static int
note_drop(struct ddl_world *world, uint64_t id, struct jrn_error *err)
{
	struct inquiry *inquiry = (struct inquiry *)world;

	(void)id;
	(void)err;
	inquiry->is_dropped = inquiry->fate->is_redefined = true;
	return JRN_OK;
}

static int
note_change(struct ddl_world *world, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	(void)err;
	((struct inquiry *)world)->fate->is_emptied |= entry->type != JRN_RG;
	return JRN_OK;
}

static int
note_mention(struct ddl_world *world, const char *name, bool is_target,
    struct jrn_error *err)
{
	struct inquiry *inquiry = (struct inquiry *)world;

	(void)err;
	inquiry->fate->is_written |= is_target &&
	    log_same_name(world->server, name, inquiry->table->name);
	return JRN_OK;
}

static void
begin_inquiry(struct inquiry *inquiry, const struct log_source *source,
    const struct jrn_catalog *tables)
{
	log_world_begin(&inquiry->world, source);
	inquiry->world.tables = tables;
	inquiry->world.define = note_definition;
	inquiry->world.appear = note_name;
	inquiry->world.drop = note_drop;
	inquiry->world.change = note_change;
	inquiry->world.mention = note_mention;
}

/* What is kept is read again for each table, and a target on the same server
 * logs statements for each.  One that cannot be read fails an inquiry later. */
static bool
is_of_others(struct log_source *source, const struct binlog_event *event)
{
	static const struct jrn_catalog none;
	static const struct jrn_table nameless = {.name = ""};
	struct log_fate fate = {0};
	struct inquiry inquiry = {.table = &nameless, .fate = &fate};
	struct jrn_error ignored;

	begin_inquiry(&inquiry, source, &none);
	return log_statement(source, &inquiry.world, event, &ignored) ==
	    JRN_OK &&
	    !inquiry.world.was_named;
}

static bool
is_listed(const struct jrn_buf *names, const char *name)
{
	for (size_t at = 0; at < names->len; at += strlen(names->data + at) + 1)
		if (strcmp(names->data + at, name) == 0)
			return true;
	return false;
}

static int
keep_events(struct log_source *source, struct log_watch *watch,
    struct log_spool *events, struct jrn_error *err)
{
	struct binlog_event event;
	uint64_t at = 0;
	int rc;

	while ((rc = log_spool_next(events, &at, &event, err)) == JRN_OK) {
		if (event.kind == BINLOG_MAP) {
			const char *name = log_mapped_name(&event);

			if (is_listed(&watch->written, name))
				continue;
			jrn_buf_add(&watch->written, name, strlen(name) + 1);
		} else if (is_of_others(source, &event)) {
			continue;
		}
		if (log_spool_add(&watch->events, &event, err) < 0)
			return err->code;
	}
	return rc < 0 ? rc : jrn_buf_check(&watch->written, err);
}

int
log_watch_on(struct log_source *source, struct log_watch *watch,
    const struct jrn_pos *upto, struct jrn_error *err)
{
	struct log_reader reader;
	struct jrn_pos end;
	int rc;

	if (upto != NULL)
		end = *upto;
	else if (log_end(source, &end, err) < 0)
		return err->code;
	if (jrn_pos_compare(&watch->at, &end) >= 0)
		return JRN_OK;
	rc = log_reader_open(&reader, source, &watch->at, LOG_STRUCTURE, err);
	while (rc == JRN_OK &&
	    (rc = log_reader_next(&reader, &end, err)) == JRN_OK)
		rc = keep_events(source, watch, &reader.txn.events, err);
	if (rc == JRN_END)
		watch->at = reader.at;
	log_reader_close(&reader);
	return rc < 0 ? rc : JRN_OK;
}

void
log_watch_release(struct log_watch *watch)
{
	log_spool_release(&watch->events);
	jrn_buf_release(&watch->written);
}

static int
inquire(struct log_source *source, struct log_watch *watch,
    struct inquiry *inquiry, struct jrn_error *err)
{
	struct log_fate *fate = inquiry->fate;
	struct binlog_event event;
	int rc;

	for (uint64_t at = 0, next = 0; (rc = log_spool_next(&watch->events,
					     &next, &event, err)) == JRN_OK;
	     at = next) {
		inquiry->is_first = !fate->is_redefined;
		inquiry->is_dropped = false;
		if (event.kind != BINLOG_MAP) {
			if (log_statement(
				source, &inquiry->world, &event, err) < 0)
				return err->code;
		} else if (log_same_name(source, log_mapped_name(&event),
			       inquiry->table->name)) {
			fate->is_written = true;
			fate->has_map = inquiry->is_first;
			fate->map_at = at;
		}
	}
	return rc < 0 ? rc : JRN_OK;
}

int
log_watch_fate(struct log_source *source, struct log_watch *watch,
    const struct jrn_table *table, struct log_fate *fate, struct jrn_error *err)
{
	struct jrn_table one = *table;
	struct jrn_catalog tables = {0};
	struct inquiry inquiry = {.table = &one, .fate = fate};
	int rc;

	one.id = 1;
	*fate = (struct log_fate){0};
	begin_inquiry(&inquiry, source, &tables);
	if ((rc = jrn_catalog_put(&tables, &one, err)) == JRN_OK)
		rc = inquire(source, watch, &inquiry, err);
	jrn_catalog_release(&tables);
	return rc;
}

static int
table_of_map(struct log_source *source, struct log_watch *watch, uint64_t at,
    struct jrn_table *table, struct jrn_arena *arena, struct jrn_error *err)
{
	const struct jrn_table like = *table;
	struct binlog_event event;
	struct binlog_map map = {0};

	if (log_spool_next(&watch->events, &at, &event, err) < 0 ||
	    log_map_read(source, event.body, &map, arena, err) < 0)
		return err->code;
	return log_map_table(source, &map, &like, table, arena, err);
}

/* `table` is today's, or has no columns if there is none today. */
static int
define_as_then(struct log_follower *follower, struct log_watch *since,
    struct jrn_table table, uint32_t flags, struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	struct log_fate fate;
	int rc = log_watch_fate(follower->source, since, &table, &fate, err);

	table.id = 0;
	if (rc == JRN_OK && fate.is_redefined && fate.has_map)
		rc = table_of_map(
		    follower->source, since, fate.map_at, &table, &arena, err);
	else if (fate.is_redefined)
		table.flags |= JRN_TABLE_STALE;
	if (rc == JRN_OK && table.column_count > 0 &&
	    (fate.has_map || !fate.is_new))
		rc = log_define(follower, &table, flags, err);
	jrn_arena_release(&arena);
	return rc;
}

static bool
is_missing(const struct log_follower *follower, const char *name)
{
	return log_lacks(follower, name) &&
	    (follower->settled == NULL ||
		!log_among(follower->source, follower->settled, name));
}

static int
read_missing(struct log_follower *follower, struct jrn_catalog *today,
    struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	struct jrn_table table;
	MYSQL_RES *names;
	MYSQL_ROW row;
	int rc = my_table_names(follower->source->my, &names, err);

	while (rc >= 0 && (row = mysql_fetch_row(names)) != NULL) {
		jrn_arena_reset(&arena);
		if (!is_missing(follower, row[0]) ||
		    (rc = log_table_today(follower->source, row[0], &table,
			 &arena, err)) != JRN_OK)
			continue;
		table.id = log_table_id(today, table.name);
		rc = jrn_catalog_put(today, &table, err);
	}
	mysql_free_result(names);
	jrn_arena_release(&arena);
	return rc < 0 ? rc : JRN_OK;
}

/* Those that were written to since, and are gone today. */
static int
define_vanished(struct log_follower *follower, struct log_watch *since,
    const struct jrn_catalog *today, uint32_t flags, struct jrn_error *err)
{
	struct jrn_table table = {
	    .engine = mysql_engine.name, .schema = follower->world.database};

	for (size_t at = 0; at < since->written.len;
	     at += strlen(table.name) + 1) {
		table.name = since->written.data + at;
		if (is_missing(follower, table.name) &&
		    jrn_catalog_find_name(today, table.schema, table.name) ==
			NULL &&
		    define_as_then(follower, since, table, flags, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
log_define_missing(struct log_follower *follower, const struct jrn_pos *pos,
    uint32_t flags, struct jrn_error *err)
{
	struct log_watch since = {.at = *pos};
	struct jrn_catalog today = {0};
	int rc = log_choose_anew(follower, err);

	if (rc == JRN_OK)
		rc = read_missing(follower, &today, err);
	if (rc == JRN_OK &&
	    (today.count > 0 || follower->world.tables->count == 0))
		rc = log_watch_on(follower->source, &since, NULL, err);
	for (size_t i = 0; rc == JRN_OK && i < today.count; i++)
		rc = define_as_then(
		    follower, &since, *today.tables[i], flags, err);
	if (rc == JRN_OK)
		rc = define_vanished(follower, &since, &today, flags, err);
	jrn_catalog_release(&today);
	log_watch_release(&since);
	return rc;
}

static int
define_as_today(struct log_follower *follower, struct log_watch *since,
    const struct jrn_table *old, struct jrn_arena *arena, struct jrn_error *err)
{
	struct log_source *source = follower->source;
	struct jrn_table table;
	struct log_fate fate;
	const int rc = log_table_today(source, old->name, &table, arena, err);

	if (rc < 0 || log_watch_on(source, since, NULL, err) < 0 ||
	    log_watch_fate(source, since, old, &fate, err) < 0)
		return err->code;
	if (fate.is_redefined)
		return JRN_OK;
	if (rc == JRN_END)
		return follower->world.drop(&follower->world, old->id, err);
	return log_table_succeed(&table, old, arena, err) < 0
	    ? err->code
	    : log_mark_stale(follower, &table, err);
}

/* JRN_END if the catalog has other columns for it, or none. */
static int
check_columns(
    struct my *my, const struct jrn_table *table, struct jrn_error *err)
{
	uint32_t matched = 0, others = 0;
	MYSQL_RES *result;
	MYSQL_ROW row;

	if (my_query(my,
		"SELECT column_name FROM information_schema.columns" MY_OF_TABLE
		" ORDER BY ordinal_position",
		&table->name, 1, &result, err) < 0)
		return err->code;
	while ((row = mysql_fetch_row(result)) != NULL)
		if (jrn_table_column(table, row[0]) == (int32_t)matched)
			matched++;
		else
			others += !log_withholds(table, row[0]);
	mysql_free_result(result);
	return matched == table->column_count && others == 0 ? JRN_OK : JRN_END;
}

int
log_define_stale(struct log_follower *follower, struct log_watch *since,
    struct jrn_error *err)
{
	const struct jrn_catalog *tables = follower->world.tables;
	struct jrn_arena arena = {0};
	int rc = JRN_OK;

	for (size_t i = tables->count; rc == JRN_OK && i-- > 0;) {
		const struct jrn_table *table = tables->tables[i];

		jrn_arena_reset(&arena);
		if ((table->flags & JRN_TABLE_STALE) != 0 ||
		    (rc = check_columns(follower->source->my, table, err)) ==
			JRN_END)
			rc = define_as_today(
			    follower, since, table, &arena, err);
	}
	jrn_arena_release(&arena);
	return rc;
}
