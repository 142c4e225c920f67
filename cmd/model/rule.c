/* Which rules hold for a table, and for each of its columns. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "model/rule.h"
#include "model/selection.h"

enum { LONGEST_TYPE = 256 };

static bool
has(const struct rule_set *set, size_t at)
{
	return (set->has[at / 8] >> at % 8 & 1) != 0;
}

/* A rule replaces an earlier one for the same key. */
static void
take(struct rule_set *set, size_t at)
{
	const struct rule *rule = set->all->at[at];

	for (size_t i = 0; i < set->all->count; i++) {
		const struct rule *old = set->all->at[i];

		if (has(set, i) && old->kind == rule->kind &&
		    strcmp(old->column, rule->column) == 0)
			set->has[i / 8] &= (uint8_t) ~(1U << i % 8);
	}
	if (*rule->value != '\0')
		set->has[at / 8] |= (uint8_t)(1U << at % 8);
}

void
rules_choose(struct rule_set *set, const struct rules *all,
    const struct jrn_table *table)
{
	*set = (struct rule_set){.all = all};
	for (size_t i = 0; i < all->count; i++)
		if (all->at[i]->glob == NULL)
			take(set, i);
	for (size_t i = 0; i < all->count; i++)
		if (all->at[i]->glob != NULL &&
		    glob_names_table(all->at[i]->glob, table))
			take(set, i);
}

const struct rule *
rules_next(const struct rule_set *set, enum rule_kind kind, size_t *at)
{
	for (; set->all != NULL && *at < set->all->count; ++*at)
		if (has(set, *at) && set->all->at[*at]->kind == kind)
			return set->all->at[(*at)++];
	return NULL;
}

const struct rule *
rules_find(const struct rule_set *set, enum rule_kind kind)
{
	size_t at = 0;

	return rules_next(set, kind, &at);
}

int32_t
rule_column(const struct jrn_table *table, const char *name)
{
	int32_t found = jrn_table_column(table, name);

	if (found >= 0)
		return found;
	for (uint32_t i = 0; i < table->column_count; i++) {
		if (strcasecmp(table->columns[i].name, name) != 0)
			continue;
		if (found >= 0)
			return -1;
		found = (int32_t)i;
	}
	return found;
}

const struct rule *
rules_naming(const struct rule_set *set, enum rule_kind kind,
    const struct jrn_table *table, uint32_t column)
{
	const char *name = table->columns[column].name;
	const struct rule *rule, *found = NULL;

	for (size_t at = 0; (rule = rules_next(set, kind, &at)) != NULL;)
		for (size_t i = 0; i < rule->name_count; i++)
			if (strcasecmp(rule->names[i], name) == 0 &&
			    rule_column(table, rule->names[i]) ==
				(int32_t)column)
				found = rule;
	return found;
}

/* A type, with neither spaces nor capitals, and with its bounds apart. */
struct spelling {
	char name[LONGEST_TYPE];
	char bounds[LONGEST_TYPE];
};

/* Catalogs spell out what people abbreviate. */
static const char *
usual_name(const char *name)
{
	static const char *const synonyms[][2] = {{"bool", "boolean"},
	    {"char", "character"}, {"decimal", "numeric"}, {"float4", "real"},
	    {"float8", "doubleprecision"}, {"int", "integer"},
	    {"int2", "smallint"}, {"int4", "integer"}, {"int8", "bigint"},
	    {"time", "timewithouttimezone"},
	    {"timestamp", "timestampwithouttimezone"},
	    {"timestamptz", "timestampwithtimezone"},
	    {"varchar", "charactervarying"}};

	for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++)
		if (strcmp(name, synonyms[i][0]) == 0)
			return synonyms[i][1];
	return name;
}

static void
spell(struct spelling *spelling, const char *type)
{
	size_t name_len = 0, bounds_len = 0;
	bool in_bounds = false;

	*spelling = (struct spelling){0};
	for (; *type != '\0'; type++) {
		size_t *len;

		in_bounds |= *type == '(';
		len = in_bounds ? &bounds_len : &name_len;
		if (*type != ' ' && *len + 1 < LONGEST_TYPE)
			(in_bounds ? spelling->bounds
				   : spelling->name)[(*len)++] =
			    (char)tolower((unsigned char)*type);
		in_bounds &= *type != ')';
	}
}

bool
rule_matches_type(const struct rule *rule, const char *native)
{
	struct spelling wanted, found;

	spell(&wanted, rule->column);
	spell(&found, native);
	return strcmp(usual_name(wanted.name), usual_name(found.name)) == 0 &&
	    (wanted.bounds[0] == '\0' ||
		strcmp(wanted.bounds, found.bounds) == 0);
}

const struct rule *
rules_type_of(
    const struct rule_set *set, const struct jrn_table *table, uint32_t column)
{
	const struct rule *found = rules_naming(set, RULE_TYPE, table, column);
	const struct rule *rule;

	if (found != NULL)
		return found;
	for (size_t at = 0;
	     (rule = rules_next(set, RULE_TYPE_SECTION, &at)) != NULL;)
		if (rule_matches_type(rule, table->columns[column].native))
			found = rule;
	return found;
}

int
rule_fail(const struct rule *rule, struct jrn_error *err, const char *fmt, ...)
{
	char cause[sizeof err->message];
	va_list args;

	va_start(args, fmt);
	(void)vsnprintf(cause, sizeof cause, fmt, args);
	va_end(args);
	return jrn_fail(err, JRN_EUSAGE, "%s: %s", rule->origin, cause);
}

int
rule_no_column(const struct rule *rule, const struct jrn_table *table,
    const char *name, struct jrn_error *err)
{
	struct nearest nearest = {.typed = name};

	for (uint32_t i = 0; i < table->column_count; i++)
		nearest_offer(&nearest, table->columns[i].name);
	rule_fail(
	    rule, err, "table %s has no column \"%s\"", table->name, name);
	return jrn_hint(err, "%sName the column as the source does.",
	    nearest_sentence(&nearest, ""));
}

int
rule_lacks(const char *purpose, const char *column, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDATA,
	    "%s: the source logged no value for column \"%s\"", purpose,
	    column);
	return jrn_hint(err,
	    "Make it log whole before images: run jrn-capture --init again, "
	    "with this model or with -o images=full.  Then load the table "
	    "again.");
}
