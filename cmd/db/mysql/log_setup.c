/* Capture by log: all but the feed.  Setting up locks no table. */
#include <stdlib.h>

#include "db/mysql/log.h"

/* One call's view of a capture. */
struct setup {
	struct log_source source;
	bool is_registered;
	struct log_place place;
	struct log_history history;
};

static int
list(struct db *db, struct jrn_arena *arena, struct capture_record **records,
    size_t *count, struct jrn_error *err)
{
	return registry_list(my_of(db), MY_BY_LOG, arena, records, count, err);
}

static int
begin(struct setup *setup, struct db *db, uint64_t capture_id,
    struct jrn_error *err)
{
	struct log_source *source = &setup->source;
	int rc;

	*setup = (struct setup){
	    .source = {.my = my_of(db),
		.capture = {
		    .method = MY_BY_LOG, .selections = "", .choices = ""}}};
	rc = registry_read(source->my, capture_id, false, &source->capture,
	    &source->arena, err);
	setup->is_registered = rc == JRN_OK;
	if (rc < 0 || log_source_open(source, err) < 0)
		return err->code;
	if (!setup->is_registered)
		source->capture.source = source->identity;
	return JRN_OK;
}

static int
end(struct setup *setup, int rc)
{
	gtid_set_release(&setup->place.gtids);
	jrn_catalog_release(&setup->history.tables);
	log_source_close(&setup->source);
	return rc;
}

static int
check(struct db *db, const struct capture_spec *spec, struct findings *findings,
    struct jrn_error *err)
{
	return log_needs(my_of(db), spec, findings, err);
}

/* Only capture has the GTIDs to tell whether a purged file held anything more.
 */
static int
check_oldest(
    struct log_source *source, const struct jrn_pos *pos, struct jrn_error *err)
{
	struct jrn_pos oldest;
	struct log_file *files;
	size_t count;

	if (pos == NULL || !log_recall_era(source))
		return JRN_OK;
	if (log_files(source, &files, &count, err) < 0)
		return err->code;
	oldest = log_pos(source, files->number, BINLOG_FIRST_EVENT);
	free(files);
	if (pos->high >= oldest.high)
		return JRN_OK;
	jrn_fail(err, JRN_EGAP,
	    "the journal ends at %s, but the log of %s has been purged, and "
	    "now begins at %s",
	    pos->text, source->my->db.label, oldest.text);
	return log_hint_refresh(
	    err, "Run jrn-capture, to see whether any change is lost.");
}

static int
check_kept(struct db *db, uint64_t capture_id, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct setup setup;
	const int rc = begin(&setup, db, capture_id, err);

	/* What it lacks to get this far, check() reports. */
	if (rc < 0)
		return end(&setup, rc == JRN_EUSAGE ? JRN_OK : rc);
	return end(&setup, check_oldest(&setup.source, pos, err));
}

/* The server holds its whole log, for us as for anyone. */
static int
retained(
    struct db *db, uint64_t capture_id, uint64_t *bytes, struct jrn_error *err)
{
	struct log_source source = {.my = my_of(db)};
	struct log_file *files;
	size_t count;
	const int rc = log_files(&source, &files, &count, err);

	(void)capture_id;
	for (*bytes = 0; count > 0; count--)
		*bytes += files[count - 1].size;
	free(files);
	return rc;
}

static int
present(struct db *db, uint64_t capture_id, struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct setup setup;

	if (begin(&setup, db, capture_id, err) < 0)
		return end(&setup, err->code);
	(void)log_recall_era(&setup.source);
	return end(&setup, log_end(&setup.source, pos, err));
}

static int
is_quiet(struct db *db, uint64_t capture_id, const struct jrn_pos *from,
    const struct jrn_pos *upto, bool *quiet, struct jrn_error *err)
{
	struct setup setup;

	if (begin(&setup, db, capture_id, err) < 0)
		return end(&setup, err->code);
	(void)log_recall_era(&setup.source);
	return end(&setup, log_is_quiet(&setup.source, from, upto, quiet, err));
}

static int
script(struct db *db, const struct capture_spec *spec, struct jrn_buf *sql,
    struct jrn_error *err)
{
	(void)spec;
	(void)err;
	jrn_buf_puts(sql, "SET NAMES utf8mb4;\nUSE ");
	my_name(sql, my_of(db)->database);
	jrn_buf_printf(
	    sql, ";\n%s;\n%s;\n", registry_create_sql, log_history_create_sql);
	return JRN_OK;
}

/* Today's tables, each with the ids of the known one of its name. */
static int
read_today(struct log_source *source, const struct jrn_catalog *known,
    struct jrn_catalog *found, struct jrn_error *err)
{
	struct log_follower follower = {0};
	struct log_watch since = {0};
	int rc = log_end(source, &since.at, err);

	log_follower_begin(&follower, source, NULL, found);
	for (size_t i = 0; rc == JRN_OK && i < known->count; i++)
		if ((rc = jrn_catalog_put(found, known->tables[i], err)) ==
		    JRN_OK)
			rc = log_mark_stale(&follower, known->tables[i], err);
	if (rc == JRN_OK &&
	    (rc = log_define_stale(&follower, &since, err)) == JRN_OK)
		rc = log_define_missing(&follower, &since.at, 0, err);
	log_follower_release(&follower);
	log_watch_release(&since);
	return rc < 0 ? rc : log_clear_marks(found, err);
}

static int
tables(struct db *db, uint64_t capture_id, const struct jrn_catalog *known,
    struct jrn_catalog *found, struct jrn_error *err)
{
	struct setup setup;

	if (my_of(db)->tie != NULL)
		return log_tie_tables(my_of(db)->tie, known, found, err);
	if (begin(&setup, db, capture_id, err) < 0)
		return end(&setup, err->code);
	return end(&setup, read_today(&setup.source, known, found, err));
}

static int
write_capture(struct setup *setup, struct jrn_error *err)
{
	struct my *my = setup->source.my;

	if (registry_make_table(my, "jrn_captures", registry_create_sql, err) <
		0 ||
	    registry_make_table(
		my, "jrn_definitions", log_history_create_sql, err) < 0)
		return err->code;
	return registry_write(my, &setup->source.capture, err);
}

static void
give_place(const struct setup *setup, struct capture_start *start)
{
	jrn_buf_puts(&start->source, setup->source.capture.source);
	start->pos = setup->place.pos;
	log_place_format(&setup->place, &start->resume);
}

/* The selected tables as they were at the place, by the catalog and the log. */
static int
find_tables(
    struct setup *setup, struct jrn_catalog *found, struct jrn_error *err)
{
	struct log_follower follower = {0};
	int rc;

	setup->place.selected = strlen(setup->source.capture.selections);
	log_follower_begin(&follower, &setup->source, NULL, found);
	rc = log_define_missing(&follower, &setup->place.pos, 0, err);
	log_follower_release(&follower);
	return rc;
}

/* What an earlier journal recorded after the place gives way to the new one. */
static int
begin_history(
    struct setup *setup, struct capture_start *start, struct jrn_error *err)
{
	struct log_source *source = &setup->source;

	give_place(setup, start);
	if (log_history_forget(
		source->my, source->capture.capture_id, &start->pos, err) < 0)
		return err->code;
	return log_history_write(
	    source, &setup->history, &start->tables, &setup->place, true, err);
}

static int
set_up(struct setup *setup, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	struct log_source *source = &setup->source;

	if (start != NULL) {
		source->capture.source = source->identity;
		source->capture.pull = 0;
	}
	if (registry_take_spec(&source->capture, spec, &source->arena, err) <
		0 ||
	    write_capture(setup, err) < 0)
		return err->code;
	if (start == NULL)
		return JRN_OK;
	if (log_history_forget(
		source->my, spec->capture_id, &(struct jrn_pos){0}, err) < 0 ||
	    log_place_now(source, &setup->place, err) < 0 ||
	    find_tables(setup, &start->tables, err) < 0)
		return err->code;
	return begin_history(setup, start, err);
}

static int
install(struct db *db, const struct capture_spec *spec,
    struct capture_start *start, struct jrn_error *err)
{
	struct setup setup;
	const int rc = begin(&setup, db, spec->capture_id, err);

	return end(&setup, rc < 0 ? rc : set_up(&setup, spec, start, err));
}

/* Gives each table the ids that the one of its name had. */
static int
inherit_ids(const struct jrn_catalog *old, const struct jrn_catalog *found,
    struct jrn_catalog *heirs, struct jrn_arena *arena, struct jrn_error *err)
{
	for (int is_new = 0; is_new <= 1; is_new++)
		for (size_t i = 0; i < found->count; i++) {
			struct jrn_table table = *found->tables[i];
			const struct jrn_table *known = jrn_catalog_find_name(
			    old, table.schema, table.name);

			if ((known == NULL) != is_new)
				continue;
			table.id = log_table_id(heirs, table.name);
			if ((known != NULL &&
				log_table_succeed(&table, known, arena, err) <
				    0) ||
			    jrn_catalog_put(heirs, &table, err) < 0)
				return err->code;
		}
	return JRN_OK;
}

/* The lost journal had read as far as a checkpoint, but maybe not to another
 * point. */
static int
recall_tables(struct setup *setup, const struct jrn_point *from,
    struct jrn_catalog *recalled, struct jrn_error *err)
{
	struct log_history *history = &setup->history;
	struct jrn_catalog found = {0};
	int rc = setup->is_registered
	    ? log_history_read(&setup->source, &setup->place.pos, history, err)
	    : JRN_OK;

	if (rc == JRN_OK && from->kind == JRN_AFTER_CHECKPOINT &&
	    history->selected > 0) {
		setup->place.selected = history->selected;
		return log_copy_tables(&history->tables, recalled, err);
	}
	if (rc == JRN_OK && (rc = find_tables(setup, &found, err)) == JRN_OK)
		rc = inherit_ids(&history->tables, &found, recalled,
		    &setup->source.arena, err);
	jrn_catalog_release(&found);
	return rc;
}

static int
take_over(struct setup *setup, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	struct log_source *source = &setup->source;

	if (from->kind == JRN_AFTER_CHECKPOINT &&
	    !log_take_era(source, &from->checkpoint)) {
		jrn_fail(err, JRN_EGAP,
		    "the checkpoint is at %s in the log of another server than "
		    "%s",
		    from->checkpoint.pos.text, source->my->db.label);
		return jrn_hint(
		    err, "Check -s, or begin again with --init and jrn-load.");
	}
	if (source->era == 0)
		source->capture.source = source->identity;
	if (log_place_of_point(source, from, &setup->place, err) < 0 ||
	    registry_take_spec(&source->capture, spec, &source->arena, err) <
		0 ||
	    recall_tables(setup, from, &start->tables, err) < 0 ||
	    write_capture(setup, err) < 0)
		return err->code;
	return begin_history(setup, start, err);
}

static int
adopt(struct db *db, const struct capture_spec *spec,
    const struct jrn_point *from, struct capture_start *start,
    struct jrn_error *err)
{
	struct setup setup;
	const int rc = begin(&setup, db, spec->capture_id, err);

	return end(
	    &setup, rc < 0 ? rc : take_over(&setup, spec, from, start, err));
}

static int
begin_again(struct setup *setup, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	struct log_source *source = &setup->source;
	const bool is_same = log_take_era(source, &journal->start);
	struct jrn_pos now;

	if (log_end(source, &now, err) < 0)
		return err->code;
	if (!is_same || jrn_pos_compare(&now, &journal->start.pos) <= 0)
		log_begin_era(source, &journal->start.pos);
	if (log_place_now(source, &setup->place, err) < 0)
		return err->code;
	setup->place.selected = strlen(source->capture.selections);
	give_place(setup, start);
	return read_today(source, known, &start->tables, err);
}

static int
restart(struct db *db, const struct jrn_header *journal,
    const struct jrn_catalog *known, struct capture_start *start,
    struct jrn_error *err)
{
	struct setup setup;
	const int rc = begin(&setup, db, journal->start.capture_id, err);

	return end(&setup,
	    rc < 0 ? rc : begin_again(&setup, journal, known, start, err));
}

static int
drop(struct db *db, uint64_t capture_id, struct jrn_error *err)
{
	if (log_history_remove(my_of(db), capture_id, err) < 0)
		return err->code;
	return registry_remove(my_of(db), capture_id, err);
}

const struct capture_ops mysql_log_ops = {
    .method = MY_BY_LOG,
    .check = check,
    .check_kept = check_kept,
    .retained = retained,
    .present = present,
    .is_quiet = is_quiet,
    .script = script,
    .list = list,
    .tables = tables,
    .install = install,
    .adopt = adopt,
    .restart = restart,
    .drop = drop,
    .open = log_feed_open,
    .witness = log_place_witness,
    .recall = log_feed_recall,
    .drain = log_feed_drain,
    .confirm = log_feed_confirm,
    .wait = log_feed_wait,
    .close = log_feed_close,
};
