/* The log names a collation by its number, which each server gives its own way,
 * and only the server knows how it converts its character sets. */
#include <stdlib.h>

#include "db/mysql/log.h"
#include "db/mysql/types.h"
#include "format/value.h"

enum { SHARED_COLLATIONS_SINCE = 101001, PAGE = 256 };
enum { C_ID, C_NAME, C_DEFAULT, C_CHARSET, C_LONGEST };

#define WITH_CHARSETS                                                          \
	"is_default = 'Yes', character_set_name, maxlen FROM "                 \
	"information_schema.character_sets JOIN information_schema."

static const char collations_sql[] =
    "SELECT id, collation_name, " WITH_CHARSETS
    "collations USING (character_set_name) ORDER BY 1";
static const char shared_collations_sql[] =
    "SELECT id, full_collation_name, " WITH_CHARSETS
    "collation_character_set_applicability USING (character_set_name) "
    "ORDER BY 1";

/* Each character that converts to Unicode and back, or else NULL. */
static void
write_page(
    struct jrn_buf *sql, const char *charset, const uint8_t *prefix, size_t len)
{
	jrn_buf_puts(sql,
	    "WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL "
	    "SELECT i + 1 FROM n WHERE i < 15), "
	    "page (i, b) AS (SELECT h.i * 16 + l.i, concat(");
	my_binary(sql, prefix, len);
	jrn_buf_puts(sql,
	    ", char(h.i * 16 + l.i)) FROM n h, n l) "
	    "SELECT if(CAST(CONVERT(u USING ");
	my_charset(sql, charset);
	jrn_buf_puts(sql,
	    ") AS binary) = b, u, NULL) FROM (SELECT i, b, "
	    "CONVERT(CONVERT(b USING ");
	my_charset(sql, charset);
	jrn_buf_puts(sql, ") USING utf8mb4) u FROM page) p ORDER BY i");
}

static int
fetch_page(const struct binlog_charset *charset, const uint8_t *prefix,
    size_t len, uint32_t codes[PAGE], struct jrn_error *err)
{
	struct jrn_buf sql = {0};
	MYSQL_RES *result = NULL;
	MYSQL_ROW row;
	int rc;

	write_page(&sql, charset->name, prefix, len);
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc =
		    my_query(charset->context, sql.data, NULL, 0, &result, err);
	for (int i = 0; rc == JRN_OK && i < PAGE &&
	     (row = mysql_fetch_row(result)) != NULL;
	     i++) {
		const size_t bytes = mysql_fetch_lengths(result)[0];
		uint32_t code;

		if (bytes > 0 && utf8_decode(row[0], bytes, &code) == bytes)
			codes[i] = code;
	}
	mysql_free_result(result);
	jrn_buf_release(&sql);
	return rc;
}

static struct binlog_charset *
charset_of(struct log_source *source, MYSQL_ROW row)
{
	const char *name = row[C_CHARSET];
	struct binlog_charset *charset;

	for (size_t i = 0; i < source->collation_count; i++)
		if (strcmp(source->collations[i].charset->name, name) == 0)
			return source->collations[i].charset;
	if ((charset = jrn_arena_alloc(&source->arena, sizeof *charset)) ==
	    NULL)
		return NULL;
	*charset = (struct binlog_charset){
	    .name = jrn_arena_copy(&source->arena, name, strlen(name)),
	    .encoding = binlog_encoding_of(name),
	    .longest = (uint32_t)strtoul(row[C_LONGEST], NULL, 10),
	    .fetch = fetch_page,
	    .context = source->my,
	    .arena = &source->arena};
	return charset->name != NULL ? charset : NULL;
}

static int
take_collations(
    struct log_source *source, MYSQL_RES *result, struct jrn_error *err)
{
	MYSQL_ROW row;

	source->collations = jrn_arena_array(&source->arena,
	    mysql_num_rows(result) + 1, sizeof *source->collations);
	if (source->collations == NULL)
		return jrn_fail_memory(err);
	while ((row = mysql_fetch_row(result)) != NULL) {
		const struct log_collation collation = {
		    .id = (uint32_t)strtoul(row[C_ID], NULL, 10),
		    .name = jrn_arena_copy(
			&source->arena, row[C_NAME], strlen(row[C_NAME])),
		    .is_default =
			row[C_DEFAULT] != NULL && *row[C_DEFAULT] == '1',
		    .charset = charset_of(source, row)};

		if (collation.name == NULL || collation.charset == NULL)
			return jrn_fail_memory(err);
		source->collations[source->collation_count++] = collation;
	}
	return JRN_OK;
}

int
log_collations_read(struct log_source *source, struct jrn_error *err)
{
	struct my *my = source->my;
	MYSQL_RES *result;
	int rc = my_query(my,
	    my_is_mariadb(my) && my->version >= SHARED_COLLATIONS_SINCE
		? shared_collations_sql
		: collations_sql,
	    NULL, 0, &result, err);

	if (rc == JRN_OK)
		rc = take_collations(source, result, err);
	mysql_free_result(result);
	return rc;
}

static int
compare_id(const void *key, const void *item)
{
	const uint32_t id = *(const uint32_t *)key;
	const uint32_t other = ((const struct log_collation *)item)->id;

	return (id > other) - (id < other);
}

const struct log_collation *
log_collation(const struct log_source *source, uint32_t id)
{
	return bsearch(&id, source->collations, source->collation_count,
	    sizeof *source->collations, compare_id);
}

const struct log_collation *
log_default_collation(const struct log_source *source, const char *charset)
{
	for (size_t i = 0; i < source->collation_count; i++) {
		const struct log_collation *collation = &source->collations[i];

		if (collation->is_default &&
		    strcmp(collation->charset->name, charset) == 0)
			return collation;
	}
	return NULL;
}
