/* A model is checked strictly when a table is admitted under it.  From then on
 * the source may drop what it names, and only what rows need is an error. */
#include <string.h>

#include "apply/accept.h"
#include "apply/compute.h"
#include "db/sql.h"
#include "model/check.h"
#include "model/expression.h"
#include "model/keys.h"
#include "model/where.h"
#include "task/hash.h"

static int
refuse(const struct jrn_table *source, const char *problem, const char *cure,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "table %s: %s", source->name, problem);
	return jrn_hint(err, "%s", cure);
}

static int
check_numbers(const struct db *target, const struct jrn_table *source,
    const struct policy *policy, struct jrn_error *err)
{
	const struct db_engine *engine = target->engine;

	if (engine->dialect->has_numbers == NULL ||
	    strcmp(source->engine, engine->name) != 0)
		return refuse(source,
		    "access = rrn and backup work only from SQLite to SQLite",
		    "Use access = auto.", err);
	if (!engine->dialect->has_numbers(source))
		return refuse(source,
		    "access = rrn and backup need record numbers, and it has "
		    "no rowid",
		    "Give this table access = auto.", err);
	if (policy_shares_table(policy) ||
	    rules_find(&policy->rules, RULE_KEY) != NULL)
		return refuse(source,
		    "access = rrn and backup rule out key, tag and update_only",
		    "Give this table access = auto.", err);
	return JRN_OK;
}

/* We cannot add a condition to someone's SQL, only see that it has one. */
static int
check_clear_sql(const struct policy *policy, struct jrn_error *err)
{
	const char *sql = policy_clear_sql(policy);
	const struct rule *tag;

	for (size_t at = 0; sql != NULL &&
	     (tag = rules_next(&policy->rules, RULE_TAG, &at)) != NULL;) {
		if (expression_names(sql, tag->column))
			continue;
		rule_fail(
		    tag, err, "clear_sql would clear other sources' rows");
		return jrn_hint(err,
		    "Leave clear_sql out, or make it test column \"%s\".",
		    tag->column);
	}
	return JRN_OK;
}

int
accept_policy(const struct db *target, const struct jrn_table *source,
    const struct layout *layout, const struct policy *policy,
    struct jrn_error *err)
{
	static const char cure[] =
	    "Name the columns that find a row with key, and copy them all.";

	if (policy_is_numbered(policy))
		return check_numbers(target, source, policy, err);
	if (policy->update_only && policy->access == ACCESS_SQL)
		return refuse(source, "update_only rules out access = sql",
		    "Give this table access = auto.", err);
	if (layout->key.count == 0 && policy->update_only)
		return refuse(source, "update_only needs a key", cure, err);
	if (layout->key.count == 0 && policy->access == ACCESS_KEY)
		return refuse(source, "access = key needs a key", cure, err);
	return check_clear_sql(policy, err);
}

static int
check_where(const struct jrn_table *source, const struct policy *policy,
    struct jrn_error *err)
{
	const struct rule *rule = rules_find(&policy->rules, RULE_WHERE);
	struct where *where = NULL;
	const int rc =
	    rule != NULL ? where_open(&where, rule, source, err) : JRN_OK;

	where_close(where);
	return rc;
}

int
accept_table(const struct task *task, const struct jrn_table *source,
    const struct layout *layout, const struct policy *policy,
    struct jrn_error *err)
{
	if (accept_policy(task->db, source, layout, policy, err) < 0 ||
	    check_where(source, policy, err) < 0)
		return err->code;
	return compute_check(task->db, layout, source, policy, err);
}

int
accept_unedited(const struct task_table *table, const struct policy *policy,
    struct jrn_error *err)
{
	if (table->mapped == model_mapping_hash(policy))
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE,
	    "the model gives table %s other rows or columns than it was loaded "
	    "with",
	    jrn_buf_text(&table->label));
	return jrn_hint(err,
	    "Name the model that loaded it, with -m.  To change it, run "
	    "jrn-checkpoint -T with --recover load, which loads the table "
	    "again, or with --recover structure, which keeps its rows.");
}

static bool
lacks_a_value(const struct jrn_member *member, const struct jrn_member *other)
{
	for (uint32_t i = 0; i < other->value_count; i++) {
		uint32_t at = 0;

		while (at < member->value_count &&
		    !jrn_value_equal(&member->values[at], &other->values[i]))
			at++;
		if (at == member->value_count)
			return true;
	}
	return false;
}

int
accept_first_member(const struct task_table *table, const struct policy *policy,
    const struct jrn_table *source, struct jrn_error *err)
{
	const struct jrn_table *old = table->followed.source;
	struct jrn_arena arena = {0};
	struct jrn_member was, now;
	int rc = JRN_OK;

	if (policy->members == MEMBERS_ALL || old == NULL)
		return JRN_OK;
	if (db_first_member(old, &was, &arena, err) < 0 ||
	    db_first_member(source, &now, &arena, err) < 0) {
		rc = err->code;
	} else if (was.bound != now.bound || lacks_a_value(&was, &now) ||
	    lacks_a_value(&now, &was) ||
	    (now.bound != JRN_BOUND_UNKNOWN &&
		strcmp(old->columns[was.column].name,
		    source->columns[now.column].name) != 0)) {
		jrn_fail(err, JRN_EDATA,
		    "members = first: the first partition of table %s now has "
		    "other bounds",
		    jrn_buf_text(&table->label));
		rc = jrn_hint(err,
		    "Load the table again: run jrn-checkpoint -T with "
		    "--recover load.");
	}
	jrn_arena_release(&arena);
	return rc;
}

static const struct rule *
rule_of_column(
    const struct policy *policy, const struct jrn_table *table, uint32_t at)
{
	static const enum rule_kind kinds[] = {RULE_COLUMNS,
	    RULE_EXCLUDE_COLUMNS, RULE_KEY, RULE_RENAME, RULE_TYPE};
	const struct rule *rule = NULL;

	for (size_t i = 0; rule == NULL && i < sizeof kinds / sizeof *kinds;
	     i++)
		rule = rules_naming(&policy->rules, kinds[i], table, at);
	return rule;
}

int
accept_renames(const struct policy *policy, const struct jrn_entry *change,
    struct jrn_error *err)
{
	const struct jrn_table *old = change->previous, *table = change->table;

	for (uint32_t i = 0; old != NULL && i < old->column_count; i++) {
		const struct jrn_column *was = &old->columns[i];
		const struct rule *rule = rule_of_column(policy, old, i);

		for (uint32_t k = 0; rule != NULL && k < table->column_count;
		     k++) {
			if (table->columns[k].id != was->id ||
			    rule_of_column(policy, table, k) == rule)
				continue;
			jrn_fail(err, JRN_EDATA,
			    "%s: column \"%s\" is now named \"%s\"",
			    rule->origin, was->name, table->columns[k].name);
			return jrn_hint(err,
			    "Put the new name in the model, and run "
			    "jrn-checkpoint --recover structure.");
		}
	}
	return JRN_OK;
}

int
accept_reorganised(const struct policy *policy, struct jrn_error *err)
{
	if (!policy_is_numbered(policy))
		return JRN_OK;
	jrn_fail(err, JRN_EDATA, "the source has changed its record numbers");
	return jrn_hint(err,
	    "Run jrn-checkpoint --recover load.  Give --init this model, and "
	    "the capture will send a fresh copy by itself next time.");
}

static bool
is_edited(const struct task *task, const struct task_table *table)
{
	const struct jrn_table names = task_table_names(table);
	struct policy policy;

	model_policy(task->model, &names, &policy);
	return table->mapped != model_mapping_hash(&policy);
}

struct memory {
	struct numbers *sections;
	int rc;
	struct jrn_error err;
};

static bool
remember(void *context, const char *glob, bool matches)
{
	struct memory *memory = context;
	const uint64_t hash = hash_text(HASH_START, glob);

	if (numbers_have(memory->sections, hash))
		return true;
	if (matches && memory->rc == JRN_OK)
		memory->rc = numbers_add(memory->sections, hash, &memory->err);
	return false;
}

int
accept_sections(struct task *task, struct jrn_error *err)
{
	struct memory memory = {.sections = &task->state.sections};

	for (const struct model_section *section = task->model->sections;
	     section != NULL; section = section->next)
		remember(&memory, section->glob, true);
	return memory.rc < 0 ? jrn_fail_memory(err) : JRN_OK;
}

static int
check_names(const struct task *task, const struct jrn_table *source,
    const struct jrn_catalog *journal, struct jrn_error *err)
{
	struct policy policy;

	model_policy(task->model, source, &policy);
	if (model_check_columns(task->model, source, journal, err) < 0)
		return err->code;
	return check_where(source, &policy, err);
}

int
accept_names(struct task *task, const struct jrn_catalog *journal,
    const struct jrn_catalog *known, bool admits, struct jrn_error *err)
{
	struct memory memory = {.sections = &task->state.sections};

	if (model_check_sections(task->model, known, remember, &memory, err) <
	    0)
		return err->code;
	if (memory.rc < 0)
		return jrn_fail_memory(err);
	for (size_t i = 0; i < journal->count; i++) {
		const struct jrn_table *source = journal->tables[i];
		const struct task_table *table =
		    task_find_table(&task->state, source->id);

		if ((table != NULL ? is_edited(task, table) : admits) &&
		    selection_has(&task->model->selection, source) &&
		    check_names(task, source, journal, err) < 0)
			return err->code;
	}
	return JRN_OK;
}

int
accept_task(const struct task *task, struct jrn_error *err)
{
	for (size_t i = 0; i < task->state.table_count; i++) {
		const struct task_table *table = task->state.tables[i];
		const struct jrn_table names = task_table_names(table);
		struct policy policy;

		if (table->state == TABLE_LOADING || table->gone ||
		    table->is_new ||
		    !selection_has(&task->model->selection, &names))
			continue;
		model_policy(task->model, &names, &policy);
		if (accept_unedited(table, &policy, err) < 0)
			return err->code;
	}
	return JRN_OK;
}
