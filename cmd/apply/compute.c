/* An expression sees the source's columns, copied or not, and knows a renamed
 * one by its new name too. */
#include <string.h>

#include "apply/compute.h"
#include "cli/nearest.h"
#include "db/sql.h"
#include "model/expression.h"

struct inputs {
	struct computation *computation;
	struct jrn_column *columns;
	const struct jrn_table *source;
	bool same_engine;
};

static void
add_input(struct inputs *inputs, const struct rule *rule, uint32_t from,
    const char *name)
{
	struct computation *computation = inputs->computation;
	struct jrn_column column = inputs->source->columns[from];
	uint32_t at;

	if ((column.flags & JRN_COL_UNLOGGED) != 0 ||
	    !expression_names(rule->value, name))
		return;
	column.name = name;
	if (!inputs->same_engine)
		column.native = "";
	at = computation->formulas.input_count++;
	inputs->columns[at] = column;
	computation->from[at] = from;
	computation->origins[at] = rule->origin;
}

static void
add_formula(struct inputs *inputs, const struct layout *layout, uint32_t at)
{
	const struct jrn_table *source = inputs->source;
	const struct rule *rule = layout->origins[at].rule;
	struct formulas *formulas = &inputs->computation->formulas;
	const uint32_t first = formulas->input_count;

	for (uint32_t i = 0; i < source->column_count; i++) {
		const int32_t to = layout_position(layout, i);

		add_input(inputs, rule, i, source->columns[i].name);
		if (to >= 0 &&
		    rule_column(source, layout->table.columns[to].name) < 0)
			add_input(
			    inputs, rule, i, layout->table.columns[to].name);
	}
	inputs->computation->items[formulas->count++] = (struct formula){
	    at, rule->value, first, formulas->input_count - first};
}

static bool
is_computed(const struct layout *layout, uint32_t at)
{
	const struct rule *rule = layout->origins[at].rule;

	return rule != NULL && rule->kind == RULE_COMPUTE;
}

int
compute_make(struct computation *computation, const struct db *target,
    const struct layout *layout, const struct jrn_table *source,
    struct jrn_arena *arena, struct jrn_error *err)
{
	struct inputs inputs = {computation, NULL, source,
	    strcmp(source->engine, target->engine->name) == 0};
	struct computation *c = computation;
	size_t count = 0, room;

	*c = (struct computation){0};
	for (uint32_t i = 0; i < layout->table.column_count; i++)
		count += is_computed(layout, i);
	if (count == 0)
		return JRN_OK;
	room = count * 2 * source->column_count;
	c->items = jrn_arena_array(arena, count, sizeof *c->items);
	c->values = jrn_arena_array(arena, room, sizeof *c->values);
	c->from = jrn_arena_array(arena, room, sizeof *c->from);
	c->origins = jrn_arena_array(arena, room, sizeof *c->origins);
	inputs.columns = jrn_arena_array(arena, room, sizeof *inputs.columns);
	if (c->items == NULL || c->values == NULL || c->from == NULL ||
	    c->origins == NULL || inputs.columns == NULL)
		return jrn_fail_memory(err);
	c->formulas = (struct formulas){
	    .at = c->items, .inputs = inputs.columns, .values = c->values};
	for (uint32_t i = 0; i < layout->table.column_count; i++)
		if (is_computed(layout, i))
			add_formula(&inputs, layout, i);
	return JRN_OK;
}

int
compute_take(struct computation *computation, const struct jrn_value *row,
    const struct jrn_value *before, struct jrn_error *err)
{
	for (uint32_t i = 0; i < computation->formulas.input_count; i++) {
		const uint32_t from = computation->from[i];
		struct jrn_value *value = &computation->values[i];

		*value = value_is_given(&row[from]) || before == NULL
		    ? row[from]
		    : before[from];
		if (!value_is_given(value))
			return rule_lacks(computation->origins[i],
			    computation->formulas.inputs[i].name, err);
	}
	return JRN_OK;
}

/* The column that a word of the target's complaint is nearest to. */
static void
guess_column(struct nearest *best, const struct rule *rule,
    const struct jrn_table *source, const char *complaint)
{
	static const char gaps[] = " \"'`:.,()";

	for (size_t len; *complaint != '\0'; complaint += len + (len == 0)) {
		char word[NEAREST_MAX] = "";
		struct nearest nearest = {.typed = word};

		len = strcspn(complaint, gaps);
		memcpy(word, complaint, len < sizeof word ? len : 0);
		if (!expression_names(rule->value, word) ||
		    rule_column(source, word) >= 0)
			continue;
		for (uint32_t i = 0; i < source->column_count; i++)
			nearest_offer(&nearest, source->columns[i].name);
		if (nearest.word[0] != '\0')
			memcpy(best->word, nearest.word, sizeof best->word);
	}
}

static int
try_sql(struct db *target, struct jrn_buf *sql, const struct rule *rule,
    const struct jrn_table *source, struct jrn_error *err)
{
	const struct statement statement = {.sql = jrn_buf_text(sql)};
	struct nearest nearest = {.typed = ""};
	int rc = jrn_buf_check(sql, err);

	if (rc == JRN_OK)
		rc = target->engine->write->query(
		    target, &statement, NULL, NULL, err);
	jrn_buf_release(sql);
	if (rc != JRN_EDATA && rc != JRN_EUSAGE)
		return rc;
	guess_column(&nearest, rule, source, err->message);
	rule_fail(rule, err, "for table %s, %s", source->name, err->message);
	return jrn_hint(err, "%sWrite it in the SQL of the target, %s.",
	    nearest_sentence(&nearest, ""), target->engine->title);
}

static void
write_trial(struct jrn_buf *sql, const struct db *target, const char *type)
{
	const struct dialect *dialect = target->engine->dialect;

	if (dialect->type_trial != NULL)
		dialect->type_trial(sql, type);
	else
		jrn_buf_printf(sql, "SELECT CAST(NULL AS %s)", type);
}

/* A trial may take a right that a user of ready-made tables lacks. */
static bool
may_try_types(struct db *target)
{
	struct jrn_buf sql = {0};
	struct jrn_error ignored;
	int rc;

	write_trial(&sql, target, "integer");
	rc = target->engine->write->query(target,
	    &(struct statement){.sql = jrn_buf_text(&sql)}, NULL, NULL,
	    &ignored);
	jrn_buf_release(&sql);
	return rc != JRN_EUSAGE;
}

static int
try_types(struct db *target, const struct layout *layout,
    const struct jrn_table *source, const struct policy *policy,
    struct jrn_error *err)
{
	for (uint32_t i = 0; i < layout->table.column_count; i++) {
		const struct jrn_column *column = &layout->table.columns[i];
		const struct layout_origin *origin = &layout->origins[i];
		struct jrn_buf sql = {0};

		if ((column->flags & JRN_COL_DECLARED) == 0)
			continue;
		if (!may_try_types(target))
			return JRN_OK;
		write_trial(&sql, target, column->native);
		if (try_sql(target, &sql,
			origin->from < 0 ? origin->rule
					 : rules_type_of(&policy->rules, source,
					       (uint32_t)origin->from),
			source, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
compute_check(struct db *target, const struct layout *layout,
    const struct jrn_table *source, const struct policy *policy,
    struct jrn_error *err)
{
	const struct dialect *dialect = target->engine->dialect;
	struct computation computation = {0};
	struct jrn_arena arena = {0};
	int rc =
	    compute_make(&computation, target, layout, source, &arena, err);

	for (uint32_t i = 0; rc == JRN_OK && i < computation.formulas.count;
	     i++) {
		const uint32_t at = computation.items[i].column;
		struct jrn_buf sql = {0};

		jrn_buf_puts(&sql, "SELECT ");
		sql_formula(&sql, dialect, &computation.formulas, i, NULL);
		jrn_buf_puts(&sql, " FROM (SELECT 1) AS jrn_none WHERE 1 = 0");
		rc = try_sql(
		    target, &sql, layout->origins[at].rule, source, err);
	}
	jrn_arena_release(&arena);
	return rc == JRN_OK ? try_types(target, layout, source, policy, err)
			    : rc;
}
