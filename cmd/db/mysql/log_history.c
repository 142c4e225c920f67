/* jrn_definitions: each definition that a capture has journalled, at its place
 * in the log.  The ids of tables and columns follow their history, so a journal
 * that replaces a lost one could not tell them from the catalog.
 *
 * A row with an empty definition is a drop.  That of table 0 holds
 * log_place.selected. */
#include <inttypes.h>
#include <stdlib.h>

#include "db/mysql/log.h"

const char log_history_create_sql[] =
    "CREATE TABLE IF NOT EXISTS jrn_definitions (\n"
    "  capture_id BIGINT UNSIGNED NOT NULL,\n"
    "  table_id BIGINT UNSIGNED NOT NULL,\n"
    "  high BIGINT UNSIGNED NOT NULL,\n"
    "  low BIGINT UNSIGNED NOT NULL,\n"
    "  definition LONGBLOB NOT NULL,\n"
    "  PRIMARY KEY (capture_id, table_id, high, low)\n"
    ") ENGINE = InnoDB";

static int
take_row(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	struct log_history *history = context;
	struct jrn_table *table;
	int rc;

	if (strcmp(row[0].bytes, "0") == 0) {
		history->selected = strtoull(row[1].bytes, NULL, 10);
		return JRN_OK;
	}
	if (row[1].len == 0)
		return JRN_OK;
	if ((table = jrn_table_decode(row[1].bytes, row[1].len)) == NULL)
		return jrn_fail(
		    err, JRN_EDATA, "a row of jrn_definitions is damaged");
	rc = jrn_catalog_put(&history->tables, table, err);
	jrn_table_free(table);
	return rc;
}

int
log_history_read(struct log_source *source, const struct jrn_pos *pos,
    struct log_history *history, struct jrn_error *err)
{
	char sql[400];

	(void)snprintf(sql, sizeof sql,
	    "SELECT table_id, definition FROM jrn_definitions JOIN (SELECT "
	    "capture_id, table_id, high, low, row_number() OVER (PARTITION BY "
	    "table_id ORDER BY high DESC, low DESC) age FROM jrn_definitions "
	    "WHERE "
	    "capture_id = %" PRIu64 " AND (high, low) <= (%" PRIu64 ", %" PRIu64
	    ")) d USING (capture_id, table_id, high, low) WHERE age = 1",
	    source->capture.capture_id, pos->high, pos->low);
	return my_stream(source->my, sql, NULL, 0, take_row, history, err);
}

/* A source that was made read-only for a cut-over is still captured. */
static int
write_row(struct log_source *source, uint64_t id, const struct jrn_pos *pos,
    struct jrn_buf *definition, struct jrn_error *err)
{
	struct jrn_buf sql = {.failed = definition->failed};
	int rc;

	jrn_buf_printf(&sql,
	    "REPLACE INTO jrn_definitions VALUES (%" PRIu64 ", %" PRIu64
	    ", %" PRIu64 ", %" PRIu64 ", ",
	    source->capture.capture_id, id, pos->high, pos->low);
	my_binary(&sql, jrn_buf_text(definition), definition->len);
	jrn_buf_putc(&sql, ')');
	rc = my_exec_buf(source->my, &sql, err);
	jrn_buf_release(&sql);
	jrn_buf_release(definition);
	if (rc < 0 && source->my->failure == ER_NO_SUCH_TABLE)
		return jrn_hint(err,
		    "If the database is being restored from a dump, run the "
		    "command again once that has ended.");
	return rc == JRN_EUSAGE && my_is_read_only(source->my) ? JRN_OK : rc;
}

static int
write_table(struct log_source *source, struct log_history *history,
    const struct jrn_table *table, const struct jrn_pos *pos,
    struct jrn_error *err)
{
	struct jrn_buf definition = {0};

	jrn_table_encode(table, &definition);
	return write_row(source, table->id, pos, &definition, err) < 0
	    ? err->code
	    : jrn_catalog_put(&history->tables, table, err);
}

int
log_history_write(struct log_source *source, struct log_history *history,
    const struct jrn_catalog *tables, const struct log_place *place,
    bool is_commit, struct jrn_error *err)
{
	const struct jrn_pos after = {
	    place->pos.high, .low = place->pos.low + !is_commit};
	struct jrn_catalog *known = &history->tables;
	struct jrn_buf text = {0};

	for (size_t i = 0; i < tables->count; i++) {
		const struct jrn_table *table = tables->tables[i];
		const struct jrn_table *old =
		    jrn_catalog_find(known, table->id);

		if ((old == NULL || old->stamp != table->stamp) &&
		    write_table(source, history, table,
			table->flags & JRN_TABLE_STALE ? &place->pos : &after,
			err) < 0)
			return err->code;
	}
	for (size_t i = known->count; i-- > 0;) {
		const uint64_t id = known->tables[i]->id;

		if (jrn_catalog_find(tables, id) != NULL)
			continue;
		if (write_row(source, id, &after, &text, err) < 0)
			return err->code;
		jrn_catalog_remove(known, id);
	}
	if (history->selected == place->selected)
		return JRN_OK;
	history->selected = place->selected;
	jrn_buf_printf(&text, "%" PRIu64, place->selected);
	return write_row(source, 0, &after, &text, err);
}

int
log_history_forget(struct my *my, uint64_t capture_id,
    const struct jrn_pos *after, struct jrn_error *err)
{
	char sql[160];

	(void)snprintf(sql, sizeof sql,
	    "DELETE FROM jrn_definitions WHERE capture_id = %" PRIu64
	    " AND (high, low) > (%" PRIu64 ", %" PRIu64 ")",
	    capture_id, after->high, after->low);
	return my_exec(my, sql, err);
}

int
log_history_remove(struct my *my, uint64_t capture_id, struct jrn_error *err)
{
	uint64_t one;
	int rc = registry_has_table(my, "jrn_definitions", err);

	if (rc != JRN_OK)
		return rc < 0 ? rc : JRN_OK;
	if (log_history_forget(my, capture_id, &(struct jrn_pos){0}, err) < 0)
		return err->code;
	rc = my_query_number(
	    my, "SELECT 1 FROM jrn_definitions LIMIT 1", NULL, 0, &one, err);
	return rc == JRN_END
	    ? my_exec(my, "DROP TABLE IF EXISTS jrn_definitions", err)
	    : rc;
}
