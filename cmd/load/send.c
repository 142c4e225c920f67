/* The snapshot is opened after the journal's end is noted, so it holds all that
 * came before; its cut says what else it holds. */
#include <string.h>

#include "apply/layout.h"
#include "capture/capture.h"
#include "capture/witness.h"
#include "cli/message.h"
#include "load/send.h"
#include "model/captured.h"
#include "model/check.h"
#include "task/local.h"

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

static void
leave_unknown(struct sender *sender, const struct jrn_error *cause)
{
	message_warn(
	    "the journal does not learn of this load: %s", cause->message);
	sender->folder = NULL;
}

static void
leave_witness(struct sender *sender)
{
	const struct capture_ops *ops;
	struct jrn_error cause;

	if (sender->folder != NULL &&
	    (source_ops_for(sender->db, &sender->header, &ops, &cause) < 0 ||
		witness_leave(sender->folder, &sender->header.start, ops,
		    sender->snapshot, &cause) < 0))
		leave_unknown(sender, &cause);
}

int
sender_renew(struct sender *sender, struct jrn_error *err)
{
	struct snapshot *snapshot;

	close_snapshot(sender);
	if (sender->db->engine->read->open(sender->db,
		sender->journal != NULL ? &sender->header : NULL, &snapshot,
		err) < 0)
		return err->code;
	sender->snapshot = snapshot;
	if (select_tables(sender, err) < 0)
		return err->code;
	leave_witness(sender);
	return JRN_OK;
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
	if (connect_source(sender, model, selections, err) < 0)
		return err->code;
	if ((sender->folder = journal_folder(model)) != NULL &&
	    local_promise(
		sender->folder, model, &sender->header.start, 0, err) < 0)
		leave_unknown(sender, err);
	return sender_renew(sender, err);
}

int
sender_look(struct sender *sender, const struct model *model,
    const char *selections, struct jrn_error *err)
{
	return connect_source(sender, model, selections, err) < 0
	    ? err->code
	    : sender_renew(sender, err);
}

void
sender_close(struct sender *sender)
{
	close_snapshot(sender);
	jrn_reader_close(sender->journal);
	db_close(sender->db);
}
