/* What a table's keys mean together. */
#include <ctype.h>
#include <string.h>

#include "model/expression.h"
#include "model/model.h"
#include "task/hash.h"

static uint64_t
hash_name(uint64_t hash, const char *name)
{
	do
		hash = hash_byte(hash, (uint8_t)tolower((unsigned char)*name));
	while (*name++ != '\0');
	return hash;
}

/* Sums make the order of keys, and of a list's names, count for nothing. */
static uint64_t
hash_rule(const struct rule *rule)
{
	const uint64_t start =
	    hash_name(hash_number(HASH_START, rule->kind), rule->column);
	uint64_t sum = 0;

	switch (rule->kind) {
	case RULE_COLUMNS:
	case RULE_EXCLUDE_COLUMNS:
		for (size_t i = 0; i < rule->name_count; i++)
			sum += hash_name(start, rule->names[i]);
		return sum;
	case RULE_WHERE:
	case RULE_TYPE:
	case RULE_COMPUTE:
		return expression_hash(
		    expression_hash(start, rule->type), rule->value);
	default:
		return hash_text(start, rule->value);
	}
}

static uint64_t
hash_rules(const struct policy *policy, enum rule_kind kind)
{
	const struct rule *rule;
	uint64_t sum = 0;

	for (size_t at = 0;
	     (rule = rules_next(&policy->rules, kind, &at)) != NULL;)
		sum += hash_number(HASH_START, hash_rule(rule));
	return sum;
}

uint64_t
model_mapping_hash(const struct policy *policy)
{
	static const enum rule_kind kinds[] = {RULE_TO, RULE_COLUMNS,
	    RULE_EXCLUDE_COLUMNS, RULE_WHERE, RULE_RENAME, RULE_TYPE,
	    RULE_COMPUTE, RULE_TAG};
	uint64_t sum = 0;

	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		sum += hash_rules(policy, kinds[i]);
	if (policy->update_only)
		sum += hash_text(HASH_START, "update_only");
	if (policy->members == MEMBERS_FIRST)
		sum += hash_text(HASH_START, "members");
	if (policy_is_numbered(policy))
		sum += hash_text(HASH_START, "rrn");
	return sum;
}

uint64_t
policy_tags_hash(const struct policy *policy)
{
	return hash_rules(policy, RULE_TAG);
}

bool
policy_is_numbered(const struct policy *policy)
{
	return policy->access == ACCESS_RRN || policy->access == ACCESS_BACKUP;
}

bool
policy_shares_table(const struct policy *policy)
{
	return policy->update_only ||
	    rules_find(&policy->rules, RULE_TAG) != NULL;
}

bool
policy_carries(
    const struct policy *policy, const struct jrn_table *table, uint32_t column)
{
	const struct rule_set *rules = &policy->rules;

	return rules_naming(rules, RULE_EXCLUDE_COLUMNS, table, column) ==
	    NULL &&
	    (rules_find(rules, RULE_COLUMNS) == NULL ||
		rules_naming(rules, RULE_COLUMNS, table, column) != NULL);
}

const char *
policy_clear_sql(const struct policy *policy)
{
	const char *sql = policy->clear_sql;

	return sql != NULL &&
		expression_hash(0, sql) != expression_hash(0, "DELETE FROM %S")
	    ? sql
	    : NULL;
}
