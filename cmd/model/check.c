/* Whether the names in a model are those of a source. */
#include <string.h>
#include <strings.h>

#include "cli/message.h"
#include "cli/nearest.h"
#include "model/check.h"
#include "model/keys.h"

static bool
names_any(const char *glob, const struct jrn_catalog *tables)
{
	for (size_t i = 0; i < tables->count; i++)
		if (glob_names_table(glob, tables->tables[i]))
			return true;
	return false;
}

static bool
has_wildcard(const char *glob)
{
	return strpbrk(glob, "*?[") != NULL;
}

static int
refuse_section(const struct model_section *section,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	struct nearest nearest = {.typed = section->glob};
	struct jrn_buf label = {0};

	for (size_t i = 0; i < tables->count; i++) {
		jrn_buf_reset(&label);
		jrn_table_label(tables->tables[i], &label);
		nearest_offer(&nearest, jrn_buf_text(&label));
	}
	jrn_buf_release(&label);
	jrn_fail(err, JRN_EUSAGE, "%s:%u: there is no table \"%s\"",
	    section->path, section->line, section->glob);
	return jrn_hint(err,
	    "%sFor a table that is yet to come, use a pattern with * or ?.",
	    nearest_sentence(&nearest, ""));
}

int
model_check_sections(const struct model *model,
    const struct jrn_catalog *tables, section_fn *excuses, void *context,
    struct jrn_error *err)
{
	for (const struct model_section *section = model->sections;
	     section != NULL; section = section->next) {
		const bool used = names_any(section->glob, tables);
		const bool excused =
		    excuses != NULL && excuses(context, section->glob, used);

		if (used || excused)
			continue;
		if (!has_wildcard(section->glob))
			return refuse_section(section, tables, err);
		message_warn("%s:%u: [table %s] matches no table",
		    section->path, section->line, section->glob);
	}
	return JRN_OK;
}

/* type.COL can also be about a tag. */
static bool
is_tag(const struct model *model, const struct rule *rule)
{
	for (size_t i = 0; i < model->rules.count; i++)
		if (rule->kind == RULE_TYPE &&
		    model->rules.at[i]->kind == RULE_TAG &&
		    strcasecmp(model->rules.at[i]->column, rule->column) == 0)
			return true;
	return false;
}

static int
check_name(const struct rule *rule, const char *name,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	const struct jrn_table *closest = NULL;
	struct nearest nearest = {.typed = name};

	for (size_t i = 0; i < tables->count; i++) {
		const struct jrn_table *table = tables->tables[i];
		const size_t distance = nearest.distance;
		const bool had_word = nearest.word[0] != '\0';

		if (rule->glob != NULL && !glob_names_table(rule->glob, table))
			continue;
		if (rule_column(table, name) >= 0)
			return JRN_OK;
		for (uint32_t k = 0; k < table->column_count; k++)
			nearest_offer(&nearest, table->columns[k].name);
		if (!had_word || nearest.distance < distance)
			closest = table;
	}
	return closest != NULL ? rule_no_column(rule, closest, name, err)
			       : JRN_OK;
}

int
model_check_columns(const struct model *model, const struct jrn_table *table,
    const struct jrn_catalog *tables, struct jrn_error *err)
{
	for (size_t i = 0; i < model->rules.count; i++) {
		const struct rule *rule = model->rules.at[i];

		if (is_tag(model, rule) ||
		    (rule->glob != NULL &&
			!glob_names_table(rule->glob, table)))
			continue;
		for (size_t k = 0; k < rule->name_count; k++) {
			const char *name = rule->names[k];

			/* A narrowed table may have it in the source. */
			if (rule_column(table, name) >= 0 ||
			    (rule->kind == RULE_EXCLUDE_COLUMNS &&
				(table->flags & JRN_TABLE_NARROWED) != 0))
				continue;
			if (rule->glob != NULL && !has_wildcard(rule->glob))
				return rule_no_column(rule, table, name, err);
			if (tables != NULL &&
			    check_name(rule, name, tables, err) < 0)
				return err->code;
		}
	}
	return JRN_OK;
}

static bool
type_occurs(const struct rule *rule, const struct jrn_catalog *tables)
{
	for (size_t i = 0; i < tables->count; i++)
		for (uint32_t k = 0; k < tables->tables[i]->column_count; k++)
			if (rule_matches_type(
				rule, tables->tables[i]->columns[k].native))
				return true;
	return false;
}

int
model_check(const struct model *model, const struct jrn_catalog *tables,
    struct jrn_error *err)
{
	if (model_check_sections(model, tables, NULL, NULL, err) < 0)
		return err->code;
	for (size_t i = 0; i < tables->count; i++)
		if (model_check_columns(model, tables->tables[i], tables, err) <
		    0)
			return err->code;
	for (size_t i = 0; i < model->rules.count; i++) {
		const struct rule *rule = model->rules.at[i];

		if (rule->kind == RULE_TYPE_SECTION &&
		    !type_occurs(rule, tables))
			message_warn("%s: no column has the type %s",
			    rule->origin, rule->column);
	}
	return JRN_OK;
}
