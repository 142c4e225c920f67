/* Reading rules.  All that can be judged without a table is judged here. */
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "model/expression.h"
#include "model/ini.h"
#include "model/model.h"

enum form { FORM_TEXT, FORM_LIST, FORM_SQL };

static const struct rule_key {
	const char *name;
	enum rule_kind kind;
	enum form form;
	const char *example; /* of a key that is followed by .COL */
} rule_keys[] = {
    {"to", RULE_TO, FORM_TEXT, NULL},
    {"columns", RULE_COLUMNS, FORM_LIST, NULL},
    {"exclude_columns", RULE_EXCLUDE_COLUMNS, FORM_LIST, NULL},
    {"key", RULE_KEY, FORM_LIST, NULL},
    {"where", RULE_WHERE, FORM_SQL, NULL},
    {"rename", RULE_RENAME, FORM_TEXT, "rename.name = label"},
    {"type", RULE_TYPE, FORM_TEXT, "type.active = boolean"},
    {"compute", RULE_COMPUTE, FORM_SQL,
	"compute.worth decimal(14,2) = stock * price"},
    {"capture_columns", RULE_CAPTURE_COLUMNS, FORM_LIST, NULL},
    {"tag", RULE_TAG, FORM_TEXT, "tag.shop = 7"},
};

enum { RULE_KEY_COUNT = sizeof rule_keys / sizeof *rule_keys };

void
rule_offer_keys(struct nearest *nearest)
{
	const char *dot = strchr(nearest->typed, '.');
	struct jrn_buf word = {0};

	for (size_t i = 0; i < RULE_KEY_COUNT; i++) {
		jrn_buf_reset(&word);
		jrn_buf_puts(&word, rule_keys[i].name);
		if (dot != NULL && rule_keys[i].example != NULL)
			jrn_buf_puts(&word, dot);
		nearest_offer(nearest, jrn_buf_text(&word));
	}
	jrn_buf_release(&word);
}

static const struct rule_key *
find_key(const char *key)
{
	const size_t len = strcspn(key, ".");

	for (size_t i = 0; i < RULE_KEY_COUNT; i++)
		if (strlen(rule_keys[i].name) == len &&
		    strncasecmp(rule_keys[i].name, key, len) == 0 &&
		    (key[len] == '\0' || rule_keys[i].example != NULL))
			return &rule_keys[i];
	return NULL;
}

static char *
keep(struct model *model, const char *text)
{
	return jrn_arena_copy(&model->arena, text, strlen(text));
}

/* Splits "COL TYPE".  Only a computed column has a type, so any other name may
 * hold spaces. */
static void
read_column(struct rule *rule, char *text)
{
	char *end = *text == '"' ? strchr(text + 1, '"') : NULL;

	if (end != NULL)
		text++;
	else if (rule->kind == RULE_COMPUTE)
		end = strpbrk(text, " \t");
	if (end != NULL) {
		*end = '\0';
		rule->type = ini_trim(end + 1);
	}
	rule->column = text;
}

static int
read_names(
    struct model *model, struct rule *rule, char *list, struct jrn_error *err)
{
	rule->names = jrn_arena_array(
	    &model->arena, strlen(list) / 2 + 1, sizeof *rule->names);
	if (rule->names == NULL || (rule->value = keep(model, list)) == NULL)
		return jrn_fail_memory(err);
	while (list != NULL) {
		const char *name = ini_list_next(&list);

		if (*name != '\0')
			rule->names[rule->name_count++] = name;
	}
	if (rule->name_count == 0 && *rule->value != '\0')
		return jrn_fail(err, JRN_EUSAGE, "the list names no column");
	return JRN_OK;
}

static int
check_sql(const char *what, const char *sql, struct jrn_error *err)
{
	if (expression_is_whole(sql))
		return JRN_OK;
	jrn_fail(
	    err, JRN_EUSAGE, "the quotes or brackets of %s do not close", what);
	return jrn_hint(err, "It stays on one line, and has no semicolon.");
}

static int
check_rule(
    const struct rule *rule, const struct rule_key *key, struct jrn_error *err)
{
	const bool needs_type =
	    rule->kind == RULE_COMPUTE && *rule->value != '\0';

	if (key->example != NULL &&
	    (*rule->column == '\0' || needs_type != (*rule->type != '\0'))) {
		jrn_fail(err, JRN_EUSAGE, "%s needs a column%s", key->name,
		    needs_type ? " and a type" : ", and no more");
		return jrn_hint(err, "Write it like %s.", key->example);
	}
	if (check_sql("the type",
		rule->kind == RULE_TYPE ? rule->value : rule->type, err) < 0)
		return err->code;
	return key->form == FORM_SQL
	    ? check_sql("the expression", rule->value, err)
	    : JRN_OK;
}

static int
check_twin(
    const struct rules *rules, const struct rule *rule, struct jrn_error *err)
{
	for (size_t i = 0; rule->line > 0 && i < rules->count; i++) {
		const struct rule *old = rules->at[i];

		if (old->line == 0 || old->section != rule->section ||
		    old->kind != rule->kind ||
		    strcmp(old->column, rule->column) != 0)
			continue;
		jrn_fail(err, JRN_EUSAGE, "this key was already set on line %u",
		    old->line);
		return jrn_hint(err, "Keep one of the two.");
	}
	return JRN_OK;
}

static int
append(struct model *model, const struct rule_place *place, const char *key,
    struct rule *rule, struct jrn_error *err)
{
	struct rules *rules = &model->rules;
	struct jrn_buf origin = {0};

	rule->glob = place->glob;
	rule->section = place->section;
	rule->line = place->line;
	if (check_twin(rules, rule, err) < 0)
		return err->code;
	if (rules->count == RULES_MAX) {
		jrn_fail(err, JRN_EUSAGE, "more than %d keys name columns",
		    RULES_MAX);
		return jrn_hint(err, "Let one [table GLOB] serve many tables.");
	}
	if (rules->at == NULL)
		rules->at = jrn_arena_array(
		    &model->arena, RULES_MAX, sizeof(struct rule *));
	if (place->path != NULL)
		jrn_buf_printf(
		    &origin, "%s:%u: %s", place->path, place->line, key);
	else
		jrn_buf_printf(&origin, "-o %s", key);
	rule->origin = origin.failed ? NULL : keep(model, origin.data);
	jrn_buf_release(&origin);
	if (rules->at == NULL || rule->origin == NULL)
		return jrn_fail_memory(err);
	rules->at[rules->count++] = rule;
	return JRN_OK;
}

static struct rule *
new_rule(struct model *model, enum rule_kind kind)
{
	struct rule *rule = jrn_arena_alloc(&model->arena, sizeof *rule);

	if (rule != NULL)
		*rule = (struct rule){.kind = kind, .column = "", .type = ""};
	return rule;
}

/* Whether quotes around all of the SQL would be the file's, and not SQL's own:
 * a plain name keeps them, and so does a string that is to be stored. */
static bool
is_wrapped(const struct rule *rule, const char *sql)
{
	if (*sql == '\'')
		return rule->kind == RULE_WHERE;
	return *sql == '"' && strpbrk(sql, " \t<>=!+-*/%|('") != NULL;
}

int
rule_add(struct model *model, const struct rule_place *place, const char *key,
    const char *value, struct jrn_error *err)
{
	const struct rule_key *found = find_key(key);
	struct rule *rule;
	char *column, *text;

	if (found == NULL)
		return JRN_END;
	if ((rule = new_rule(model, found->kind)) == NULL ||
	    (column = keep(model, key + strlen(found->name))) == NULL ||
	    (text = keep(model, value)) == NULL)
		return jrn_fail_memory(err);
	if (*column == '.')
		read_column(rule, ini_trim(column + 1));
	/* In the target's SQL, # may be an operator. */
	if (found->form == FORM_SQL)
		expression_uncomment(
		    text, rule->kind == RULE_WHERE ? ";#" : ";");
	else if (place->path != NULL)
		text = ini_uncomment(text);
	text = ini_trim(text);
	if (found->form != FORM_SQL || is_wrapped(rule, text))
		text = ini_unquote(text);
	rule->value = text;
	if (rule->kind == RULE_RENAME || rule->kind == RULE_TYPE) {
		rule->names = &rule->column;
		rule->name_count = 1;
	}
	if ((found->form == FORM_LIST &&
		read_names(model, rule, text, err) < 0) ||
	    check_rule(rule, found, err) < 0)
		return err->code;
	return append(model, place, key, rule, err);
}

int
rule_add_type(struct model *model, const struct rule_place *place,
    const char *type, const char *key, const char *value, struct jrn_error *err)
{
	struct rule *rule = new_rule(model, RULE_TYPE_SECTION);
	char *text = keep(model, value);

	if (rule == NULL || text == NULL ||
	    (rule->column = keep(model, type)) == NULL)
		return jrn_fail_memory(err);
	rule->value = ini_unquote(ini_uncomment(text));
	if (strcasecmp(key, "to") != 0 || *rule->value == '\0') {
		jrn_fail(err, JRN_EUSAGE,
		    "a [type] section takes only \"to\", with a type");
		return jrn_hint(err, "Write it like to = boolean.");
	}
	if (check_sql("the type", rule->value, err) < 0)
		return err->code;
	return append(model, place, key, rule, err);
}
