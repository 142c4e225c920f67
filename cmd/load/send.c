/* The snapshot is opened after the journal's end is noted, so it holds all that
 * came before; its cut says what else it holds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "apply/layout.h"
#include "capture/capture.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "cli/system.h"
#include "format/value.h"
#include "load/key.h"
#include "load/send.h"
#include "model/captured.h"
#include "model/check.h"
#include "task/local.h"

enum {
	CHUNK_ROWS = 20000,
	CHUNK_BYTES = 16 << 20,
	MOST_DOUBLINGS = 4,
	SNAPSHOT_TRIES = 20
};

static int
tie_to_journal(struct sender *sender, struct jrn_error *err)
{
	const struct jrn_point end = {.kind = JRN_AT_END};
	const char *selections = sender->header.selection;
	const struct capture_ops *ops;
	struct jrn_place place;

	if (jrn_reader_open(&sender->journal, sender->model->journal, err) <
		0 ||
	    jrn_reader_seek(
		sender->journal, &end, JRN_SEEK_CHECKPOINT, &place, err) < 0)
		return err->code;
	sender->header = *jrn_reader_header(sender->journal);
	sender->header.kind = JRN_LOAD;
	sender->header.start = place.checkpoint;
	sender->header.resume_len = 0;
	sender->header.selection = selections;
	return source_ops_for(sender->db, &sender->header, &ops, err);
}

static int
list_tables(const struct sender *sender, struct db *db,
    struct jrn_catalog *tables, struct jrn_error *err)
{
	const struct capture_ops *ops;

	if (sender->journal == NULL)
		return db->engine->read->tables(db, tables, err);
	if (source_ops_for(db, &sender->header, &ops, err) < 0)
		return err->code;
	return ops->tables(db, sender->header.start.capture_id,
	    jrn_reader_catalog(sender->journal), tables, err);
}

int
sender_finds_same(const struct sender *sender, struct db *db,
    const struct jrn_table *table, struct jrn_error *err)
{
	struct jrn_catalog tables = {0};
	int rc = list_tables(sender, db, &tables, err);
	const struct jrn_table *later = jrn_catalog_find(&tables, table->id);

	if (rc == JRN_OK &&
	    (later == NULL || strcmp(later->name, table->name) != 0 ||
		table_structure(later) != table_structure(table)))
		rc = JRN_END;
	jrn_catalog_release(&tables);
	return rc;
}

bool
sender_can_share(const struct sender *sender, bool is_resumable)
{
	return sender->db->engine->read->join != NULL ||
	    (is_resumable && sender->journal != NULL);
}

/* A model may speak of tables that this journal lacks. */
static int
check_model(const struct sender *sender, struct jrn_error *err)
{
	const struct model *model = sender->model;
	const struct selection excluded = {.exclude = model->selection.exclude};
	struct jrn_catalog tables = {0};
	int rc;

	if (model->sections == NULL && model->rules.count == 0 &&
	    excluded.exclude.count == 0)
		return JRN_OK;
	rc = sender->db->engine->read->tables(sender->db, &tables, err);
	if (rc == JRN_OK)
		rc = selection_check_source(
		    &excluded, &tables, sender->db->label, err);
	if (rc == JRN_OK)
		rc = model_check(model, &tables, err);
	jrn_catalog_release(&tables);
	return rc;
}

/* A capture's tables are narrowed by the source; a plain copy's are not. */
static int
choose_columns(struct sender *sender, struct jrn_error *err)
{
	struct jrn_catalog *tables = &sender->tables;
	struct jrn_arena arena = {0};
	struct jrn_buf choices = {0};
	int rc;

	if (sender->journal != NULL)
		return captured_check(sender->model, tables, err);
	choices_of_model(&choices, sender->model, tables);
	rc = jrn_buf_check(&choices, err);
	for (size_t i = 0; rc == JRN_OK && choices.len > 0 && i < tables->count;
	     i++) {
		const struct jrn_table *table = tables->tables[i];
		struct jrn_table chosen;

		rc = table_choose(table, choices_find(choices.data, table),
		    &arena, &chosen, err);
		if (rc == JRN_OK)
			rc = jrn_catalog_put(tables, &chosen, err);
	}
	jrn_arena_release(&arena);
	jrn_buf_release(&choices);
	return rc;
}

static int
select_tables(struct sender *sender, struct jrn_error *err)
{
	const struct selection wanted = {
	    .tables = sender->model->selection.tables};
	struct jrn_catalog all = {0};
	int rc = list_tables(sender, sender->db, &all, err);

	if (rc == JRN_OK)
		rc = selection_check(&wanted, &all,
		    sender->journal != NULL
			? "the journal; --init adds tables to it"
			: sender->db->label,
		    err);
	if (rc == JRN_OK)
		rc = check_model(sender, err);
	for (size_t i = 0; rc == JRN_OK && i < all.count; i++)
		if (selections_have(sender->header.selection, all.tables[i]))
			rc = jrn_catalog_put(
			    &sender->tables, all.tables[i], err);
	jrn_catalog_release(&all);
	return rc < 0 ? rc : choose_columns(sender, err);
}

static void
close_snapshot(struct sender *sender)
{
	if (sender->snapshot != NULL)
		sender->db->engine->read->close(sender->snapshot);
	sender->snapshot = NULL;
	jrn_catalog_release(&sender->tables);
}

static int
open_snapshot(struct sender *sender, struct jrn_error *err)
{
	struct snapshot *snapshot;

	close_snapshot(sender);
	if (sender->db->engine->read->open(sender->db,
		sender->journal != NULL ? &sender->header : NULL, &snapshot,
		err) < 0)
		return err->code;
	sender->snapshot = snapshot;
	return select_tables(sender, err);
}

static int
connect_source(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err)
{
	*sender = (struct sender){.model = model};
	if (db_connect(&sender->db, model->source, DB_SOURCE, err) < 0)
		return err->code;
	sender->header = (struct jrn_header){.kind = JRN_LOAD,
	    .engine = sender->db->engine->name,
	    .method = "",
	    .source = "",
	    .resume = "",
	    .selection = selections};
	return model->journal != NULL ? tie_to_journal(sender, err) : JRN_OK;
}

int
sender_open(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err)
{
	const char *folder = journal_folder(model);

	if (connect_source(sender, model, selections, err) < 0)
		return err->code;
	if (folder != NULL &&
	    local_promise(folder, model, &sender->header.start, 0, err) < 0)
		message_warn("the journal does not learn of this load: %s",
		    err->message);
	return open_snapshot(sender, err);
}

int
sender_look(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err)
{
	return connect_source(sender, model, selections, err) < 0
	    ? err->code
	    : open_snapshot(sender, err);
}

void
sender_close(struct sender *sender)
{
	close_snapshot(sender);
	jrn_reader_close(sender->journal);
	db_close(sender->db);
}

static bool
has_sure_key(const struct jrn_table *table)
{
	for (uint32_t i = 0; i < table->key.count; i++)
		if ((table->columns[table->key.at[i]].flags &
			JRN_COL_NOT_NULL) == 0)
			return false;
	return table->key.count > 0;
}

/* A resumed table has rows of two moments, until the changes between them have
 * been written over it.  That is exact only if each change has its whole row, a
 * key finds it, and no other unique index sees both moments at once. */
static bool
is_resumable(const struct sender *sender, const struct jrn_table *table,
    const struct table_facts *facts)
{
	uint32_t unique = 0;

	for (uint32_t i = 0; i < table->index_count; i++)
		unique += (table->indexes[i].flags &
			      (JRN_INDEX_UNIQUE | JRN_INDEX_PRIMARY)) != 0;
	return has_sure_key(table) && unique <= 1 &&
	    !(facts->partial_updates && sender->journal != NULL);
}

int
chunk_add(struct chunk *chunk, const struct jrn_table *table,
    const struct jrn_value *row, struct jrn_error *err)
{
	for (uint32_t i = 0; i < table->column_count; i++)
		if (row[i].kind == JRN_TEXT || row[i].kind == JRN_BYTES)
			chunk->bytes += row[i].len;
	if (++chunk->rows < (size_t)CHUNK_ROWS << chunk->doublings &&
	    chunk->bytes < (size_t)CHUNK_BYTES << chunk->doublings)
		return JRN_OK;
	*chunk = (struct chunk){.doublings = chunk->doublings +
		(chunk->doublings < MOST_DOUBLINGS)};
	return stop_requested() ? stop_error(err) : JRN_END;
}

struct chunker {
	const struct outlet *outlet;
	struct jrn_entry entry;
	bool resumable;
	struct chunk chunk;
};

static int
emit(struct chunker *chunker, enum jrn_entry_type type,
    const struct jrn_value *row, struct jrn_error *err)
{
	const struct jrn_entry mark = {
	    .type = type, .table = chunker->entry.table, .row = row};

	chunker->entry.row = row;
	return chunker->outlet->take(chunker->outlet->context,
	    type == JRN_PT ? &chunker->entry : &mark, err);
}

static int
take_row(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct chunker *chunker = context;
	int rc = emit(chunker, JRN_PT, row, err);

	progress_add(1);
	if (rc == JRN_OK)
		rc = chunk_add(&chunker->chunk, chunker->entry.table, row, err);
	if (rc != JRN_END)
		return rc;
	return chunker->resumable ? emit(chunker, JRN_LC, row, err) : JRN_OK;
}

static int
send_rows(struct sender *sender, const struct outlet *outlet,
    struct jrn_entry begin, const char *after, struct jrn_error *err)
{
	struct chunker chunker = {outlet, {JRN_PT, .table = begin.table},
	    .resumable = (begin.flags & JRN_RESUMABLE) != 0};
	struct scan scan = {.table = begin.table,
	    .ordered = chunker.resumable,
	    .entry = &chunker.entry};
	struct jrn_arena arena = {0};
	int rc;

	begin.row = scan.after = key_decode(after, begin.table, &arena);
	begin.flags |= scan.after != NULL ? JRN_RESUMED : 0U;
	if ((rc = outlet->take(outlet->context, &begin, err)) == JRN_OK)
		rc = sender->db->engine->read->scan(
		    sender->snapshot, &scan, take_row, &chunker, err);
	jrn_arena_release(&arena);
	return rc == JRN_OK ? emit(&chunker, JRN_LE, NULL, err) : rc;
}

/* Twice as many as there are jobs, since the parts are only roughly even. Parts
 * commit as they go, so a table that would start again must be one to clear. */
static size_t
parts_wanted(const struct sender *sender, const struct jrn_entry *begin)
{
	const uint64_t chunks = begin->row_estimate / CHUNK_ROWS;
	struct policy policy;

	model_policy(sender->model, begin->table, &policy);
	if (sender->jobs < 2 || !has_sure_key(begin->table) ||
	    policy.clear_before_load == CLEAR_NO)
		return 1;
	return chunks < 2 * sender->jobs ? (size_t)chunks : 2 * sender->jobs;
}

static int
send_whole_or_in_parts(struct sender *sender, const struct outlet *outlet,
    struct jrn_entry begin, const struct table_facts *facts, const char *after,
    struct jrn_error *err)
{
	const size_t wanted = parts_wanted(sender, &begin);
	struct parts parts = {0};
	int rc = JRN_OK;

	if (outlet->divide == NULL ||
	    !sender_can_share(sender, (begin.flags & JRN_RESUMABLE) != 0))
		return send_rows(sender, outlet, begin, after, err);
	if (parts_decode(&parts, after)) {
		begin.flags |= JRN_RESUMED;
	} else {
		parts_release(&parts);
		if (wanted < 2 || after[0] != '\0')
			return send_rows(sender, outlet, begin, after, err);
		rc = parts_choose(
		    &parts, sender->snapshot, begin.table, facts, wanted, err);
	}
	if (rc == JRN_OK) {
		message_detail("loading %s in %s", begin.table->name,
		    counted(parts.count, "part").text);
		rc = outlet->divide(
		    outlet->context, sender, &begin, &parts, err);
	}
	parts_release(&parts);
	return rc;
}

/* Returns JRN_END if the snapshot can no longer read the table. */
static int
send_table(struct sender *sender, const struct outlet *outlet,
    const struct jrn_table *table, struct jrn_error *err)
{
	struct jrn_entry begin = {
	    .type = JRN_LB, .table = table, .cut = &sender->snapshot->cut};
	struct table_facts facts;
	const char *after = "";
	int rc;

	if (!outlet->wants(outlet->context, table, &after))
		return JRN_OK;
	rc = sender->db->engine->read->facts(
	    sender->snapshot, table, &facts, err);
	if (rc != JRN_OK)
		return rc;
	progress_subject(table->name);
	begin.row_estimate = facts.rows;
	if (is_resumable(sender, table, &facts))
		begin.flags = JRN_RESUMABLE;
	else
		after = "";
	return send_whole_or_in_parts(
	    sender, outlet, begin, &facts, after, err);
}

/* With a journal each table has a cut of its own, so a newer snapshot will do.
 */
static int
send_by_id(struct sender *sender, const struct outlet *outlet, uint64_t id,
    struct jrn_error *err)
{
	const struct jrn_table *table;
	char name[256] = "";

	for (int tries = 0; tries < SNAPSHOT_TRIES &&
	     (table = jrn_catalog_find(&sender->tables, id)) != NULL;
	     tries++) {
		const int rc = send_table(sender, outlet, table, err);

		if (rc != JRN_END)
			return rc;
		(void)snprintf(name, sizeof name, " %s", table->name);
		if (sender->journal == NULL)
			break;
		if (open_snapshot(sender, err) < 0)
			return err->code;
	}
	jrn_fail(err, JRN_EAGAIN,
	    "table%s was truncated, rewritten or dropped during the load",
	    name);
	return jrn_hint(err, "Run the same command again.");
}

static int
estimate_rows(const struct sender *sender, const struct outlet *outlet,
    uint64_t *total, struct jrn_error *err)
{
	for (size_t i = 0; i < sender->tables.count; i++) {
		const struct jrn_table *table = sender->tables.tables[i];
		struct table_facts facts = {0};
		const char *after;

		if (outlet->wants(outlet->context, table, &after) &&
		    sender->db->engine->read->facts(
			sender->snapshot, table, &facts, err) < 0)
			return err->code;
		*total += facts.rows;
	}
	return JRN_OK;
}

int
sender_run(
    struct sender *sender, const struct outlet *outlet, struct jrn_error *err)
{
	struct numbers ids = {0};
	uint64_t total = 0;
	int rc = estimate_rows(sender, outlet, &total, err);

	for (size_t i = 0; rc == JRN_OK && i < sender->tables.count; i++)
		rc = numbers_add(&ids, sender->tables.tables[i]->id, err);
	progress_begin("loading", "rows", total);
	for (size_t i = 0; rc == JRN_OK && i < ids.count; i++)
		rc = send_by_id(sender, outlet, ids.at[i], err);
	progress_end();
	numbers_release(&ids);
	return rc;
}
