/* Which server this is, and what files its log has. */
#include <inttypes.h>
#include <stdlib.h>

#include "db/mysql/log.h"

enum { ERA_SHIFT = 32, SERVER_BITS = 20, NEW_STATUS_SINCE = 80200 };
/* A position's text also has a dot, a colon and two numbers. */
enum { LONGEST_STEM = JRN_POS_TEXT - 21 };

#define SERVER_MASK ((UINT64_C(1) << SERVER_BITS) - 1)

static int
keep(struct log_source *source, const char **kept, const char *text, size_t len,
    struct jrn_error *err)
{
	*kept = jrn_arena_copy(&source->arena, text, len);
	return *kept != NULL ? JRN_OK : jrn_fail_memory(err);
}

static int
read_settings(struct log_source *source, struct jrn_error *err)
{
	struct my *my = source->my;
	struct jrn_buf text = {0};
	uint64_t folding = 0;
	int rc;

	jrn_buf_printf(&text, "mysql log %s ", my->database);
	if ((rc = registry_server(my, &text, err)) == JRN_OK)
		rc = keep(source, &source->identity, text.data, text.len, err);
	jrn_buf_reset(&text);
	if (rc == JRN_OK &&
	    (rc = my_query_text(
		 my, "SELECT @@collation_database", NULL, 0, &text, err)) >= 0)
		rc = keep(source, &source->collation, jrn_buf_text(&text),
		    text.len, err);
	jrn_buf_release(&text);
	if (rc == JRN_OK)
		rc = my_query_number(my, "SELECT @@lower_case_table_names",
		    NULL, 0, &folding, err);
	source->folds_names = folding != 0;
	return rc;
}

int
log_source_open(struct log_source *source, struct jrn_error *err)
{
	struct jrn_pos end;

	if (read_settings(source, err) < 0 || log_end(source, &end, err) < 0)
		return err->code;
	return log_collations_read(source, err);
}

void
log_source_close(struct log_source *source)
{
	jrn_arena_release(&source->arena);
}

static uint64_t
server_hash(const struct log_source *source)
{
	return hash_bytes(0, source->identity, strlen(source->identity));
}

bool
log_take_era(struct log_source *source, const struct jrn_checkpoint *place)
{
	const uint64_t era = place->pos.high >> ERA_SHIFT;

	if (era == 0 ? place->source_hash != server_hash(source)
		     : ((era ^ server_hash(source)) & SERVER_MASK) != 0)
		return false;
	source->era = era;
	return true;
}

void
log_begin_era(struct log_source *source, const struct jrn_pos *after)
{
	source->era = ((after->high >> ERA_SHIFT | SERVER_MASK) + 1) |
	    (server_hash(source) & SERVER_MASK);
}

int
log_record_era(struct log_source *source, struct jrn_error *err)
{
	char sql[128];

	if (source->capture.pull >> ERA_SHIFT == source->era)
		return JRN_OK;
	(void)snprintf(sql, sizeof sql,
	    "UPDATE jrn_captures SET pull = %" PRIu64
	    " WHERE capture_id = %" PRIu64,
	    source->era << ERA_SHIFT, source->capture.capture_id);
	return my_exec(source->my, sql, err) < 0 && !my_is_read_only(source->my)
	    ? err->code
	    : JRN_OK;
}

bool
log_recall_era(struct log_source *source)
{
	const char *first = source->capture.source;
	const struct jrn_checkpoint place = {
	    .source_hash = hash_bytes(0, first, strlen(first)),
	    .pos.high = source->capture.pull};

	if (log_take_era(source, &place))
		return true;
	log_begin_era(source, &place.pos);
	return false;
}

struct jrn_pos
log_pos(const struct log_source *source, uint64_t file, uint64_t offset)
{
	struct jrn_pos pos = {source->era << ERA_SHIFT | file, .low = offset};

	(void)snprintf(pos.text, sizeof pos.text, "%s.%06" PRIu64 ":%" PRIu64,
	    source->stem, file, offset);
	return pos;
}

int
log_status(struct my *my, MYSQL_RES **result, struct jrn_error *err)
{
	return my_query(my,
	    !my_is_mariadb(my) && my->version >= NEW_STATUS_SINCE
		? "SHOW BINARY LOG STATUS"
		: "SHOW MASTER STATUS",
	    NULL, 0, result, err);
}

static int
fail_no_log(const struct my *my, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "%s has no binary log", my->db.label);
	return jrn_hint(err, "See jrn-capture --check.");
}

static int
take_end(struct log_source *source, MYSQL_ROW row, struct jrn_pos *end,
    struct jrn_error *err)
{
	const uint64_t file = binlog_file_number(row[0], strlen(row[0]));
	const size_t len =
	    file > 0 ? (size_t)(strrchr(row[0], '.') - row[0]) : 0;

	if (len == 0 || len > LONGEST_STEM) {
		jrn_fail(err, JRN_EUSAGE,
		    "%s: the name of binary log \"%s\" is too long, or has no "
		    "number",
		    source->my->db.label, row[0]);
		return jrn_hint(err, "Set log_bin to a short name.");
	}
	if (source->stem == NULL &&
	    keep(source, &source->stem, row[0], len, err) < 0)
		return err->code;
	*end = log_pos(source, file, strtoull(row[1], NULL, 10));
	return JRN_OK;
}

int
log_end(struct log_source *source, struct jrn_pos *end, struct jrn_error *err)
{
	MYSQL_RES *result;
	MYSQL_ROW row;
	int rc = log_status(source->my, &result, err);

	if (rc < 0)
		return rc;
	row = mysql_fetch_row(result);
	rc = row != NULL ? take_end(source, row, end, err)
			 : fail_no_log(source->my, err);
	mysql_free_result(result);
	return rc;
}

int
log_files(struct log_source *source, struct log_file **files, size_t *count,
    struct jrn_error *err)
{
	MYSQL_RES *result;
	MYSQL_ROW row;
	int rc =
	    my_query(source->my, "SHOW BINARY LOGS", NULL, 0, &result, err);

	*files = NULL;
	*count = 0;
	if (rc < 0)
		return rc;
	if (mysql_num_rows(result) == 0)
		rc = fail_no_log(source->my, err);
	else if ((*files = calloc(mysql_num_rows(result), sizeof **files)) ==
	    NULL)
		rc = jrn_fail_memory(err);
	while (*files != NULL && (row = mysql_fetch_row(result)) != NULL)
		(*files)[(*count)++] = (struct log_file){
		    binlog_file_number(row[0], strlen(row[0])),
		    strtoull(row[1], NULL, 10)};
	mysql_free_result(result);
	return rc;
}

int
log_hint_refresh(struct jrn_error *err, const char *cure)
{
	return jrn_hint(err,
	    "%s%sjrn-capture --refresh goes on from the present, with a fresh "
	    "copy of every table.",
	    cure, cure[0] != '\0' ? "\nThen " : "");
}
