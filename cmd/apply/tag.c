/* A tag is fitted to its column as any value is. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "apply/tag.h"
#include "db/fit.h"
#include "db/sql.h"
#include "format/value.h"

struct jrn_value
tag_value(const struct rule *tag)
{
	const struct jrn_value number = {
	    .kind = JRN_INT, .i = strtoll(tag->value, NULL, 10)};
	char digits[INT_TEXT];

	format_int(digits, &number);
	if (strcmp(digits, tag->value) == 0)
		return number;
	return (struct jrn_value){
	    .kind = JRN_TEXT, .len = strlen(tag->value), .bytes = tag->value};
}

static int
fit_tag(const struct target_table *target, const struct rule *tag,
    struct jrn_arena *arena, struct jrn_value *image, struct jrn_error *err)
{
	static const struct jrn_column untyped = {.name = "",
	    .type = JRN_T_ANY,
	    .native = "",
	    .collation = "",
	    .expression = ""};
	const struct jrn_value value = tag_value(tag);
	const int32_t at = rule_column(target->shape, tag->column);

	if (at < 0) {
		rule_fail(tag, err,
		    "the target's table \"%s\" has no column \"%s\"",
		    target->shape->name, tag->column);
		return jrn_hint(
		    err, "Add the column, to its keys too, or drop the table.");
	}
	if (fit_declared(&untyped, &target->shape->columns[at],
		target->db->engine->holds, &value, &image[at], arena,
		err) == JRN_OK)
		return JRN_OK;
	if (err->code != JRN_EDATA)
		return err->code;
	rule_fail(tag, err, "%s", err->message);
	return jrn_hint(err, "Give every source a tag of the same type.");
}

int
tags_image(const struct target_table *target, const struct policy *policy,
    struct jrn_arena *arena, struct jrn_value **image, struct jrn_error *err)
{
	const uint32_t count = target->shape->column_count;
	const struct rule *tag;

	if ((*image = jrn_arena_array(arena, count, sizeof **image)) == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < count; i++)
		(*image)[i].kind = JRN_ABSENT;
	for (size_t at = 0;
	     (tag = rules_next(&policy->rules, RULE_TAG, &at)) != NULL;)
		if (fit_tag(target, tag, arena, *image, err) < 0)
			return err->code;
	return JRN_OK;
}

static int
take_answer(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	(void)err;
	*(bool *)context = row[0].len == 1 && row[0].bytes[0] == '0';
	return JRN_OK;
}

/* A statement's parameters are text, so an integer is written out. */
static int
ask_if_empty(struct target_table *target, const struct policy *policy,
    struct jrn_arena *arena, bool *empty, struct jrn_error *err)
{
	const struct db_engine *engine = target->db->engine;
	const char **params =
	    jrn_arena_array(arena, policy->rules.all->count, sizeof *params);
	struct statement statement = {.params = params};
	struct jrn_buf sql = {0};
	const struct rule *tag;
	struct jrn_value *image;
	int rc;

	if (params == NULL)
		return jrn_fail_memory(err);
	if (tags_image(target, policy, arena, &image, err) < 0)
		return err->code;
	jrn_buf_puts(&sql, "SELECT CASE WHEN EXISTS (SELECT 1 FROM ");
	sql_table(&sql, engine->dialect, target->shape);
	jrn_buf_puts(&sql, " WHERE 1 = 1");
	for (size_t at = 0;
	     (tag = rules_next(&policy->rules, RULE_TAG, &at)) != NULL;) {
		const int32_t to = rule_column(target->shape, tag->column);
		const struct jrn_column *column = &target->shape->columns[to];

		jrn_buf_puts(&sql, " AND ");
		sql_name(&sql, engine->dialect, column->name);
		if (image[to].kind == JRN_INT && column->type != JRN_T_BOOL) {
			jrn_buf_printf(&sql, " = %" PRId64, image[to].i);
			continue;
		}
		jrn_buf_puts(&sql, " = ?");
		params[statement.param_count++] = tag->value;
	}
	jrn_buf_puts(&sql, ") THEN 1 ELSE 0 END");
	statement.sql = sql.data;
	if ((rc = jrn_buf_check(&sql, err)) == JRN_OK)
		rc = engine->write->query(
		    target->db, &statement, take_answer, empty, err);
	jrn_buf_release(&sql);
	return rc;
}

int
tags_is_empty(struct target_table *target, const struct policy *policy,
    bool *empty, struct jrn_error *err)
{
	struct jrn_arena arena = {0};
	const int rc = rules_find(&policy->rules, RULE_TAG) != NULL
	    ? ask_if_empty(target, policy, &arena, empty, err)
	    : target->db->engine->write->is_empty(target, empty, err);

	jrn_arena_release(&arena);
	return rc;
}

int
tags_clear(struct target_table *target, const struct policy *policy,
    struct jrn_error *err)
{
	const struct write_ops *ops = target->db->engine->write;
	struct jrn_arena arena = {0};
	struct jrn_value *image;
	int rc;

	if (rules_find(&policy->rules, RULE_TAG) == NULL)
		return ops->clear(target, err);
	if ((rc = tags_image(target, policy, &arena, &image, err)) == JRN_OK) {
		const struct row_write write = {
		    .op = WRITE_DELETE, .match = image, .any_count = true};

		rc = ops->write(target, &write, err);
	}
	jrn_arena_release(&arena);
	return rc < 0 ? rc : ops->flush(target->db, NULL, err);
}
