/* The model file: [model], [table GLOB] and [type TYPE] sections. */
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "cli/password.h"
#include "model/ini.h"
#include "model/keys.h"

struct model_file {
	struct model *model;
	struct ini ini;
	const char *path; /* as messages show it */
	bool in_section;
	const char *type;            /* NULL outside [type] */
	struct model_section *table; /* NULL in [model] */
	struct model_section **last;
	unsigned lines[KEYS_MAX]; /* of [model], as in struct model_section */
};

static int
open_table(struct model_file *file, const char *glob, struct jrn_error *err)
{
	struct patterns checked = {0};
	const int rc = model_add_glob(file->model, &checked, glob, err);

	if (rc < 0)
		return rc;
	file->table =
	    jrn_arena_array(&file->model->arena, 1, sizeof *file->table);
	if (file->table == NULL)
		return jrn_fail_memory(err);
	file->table->glob = checked.globs[0];
	file->table->path = file->path;
	file->table->line = file->ini.line;
	*file->last = file->table;
	file->last = &file->table->next;
	return JRN_OK;
}

static int
open_section(struct model_file *file, char *heading, struct jrn_error *err)
{
	char *rest = heading + strcspn(heading, " \t");
	struct nearest nearest = {.typed = heading};
	struct shown shown;

	password_hide(&shown, heading);
	if (*rest != '\0')
		*rest++ = '\0';
	file->in_section = true;
	file->table = NULL;
	file->type = NULL;
	if (strcasecmp(heading, "model") == 0 && *rest == '\0')
		return JRN_OK;
	if (strcasecmp(heading, "table") == 0)
		return open_table(file, ini_unquote(ini_trim(rest)), err);
	if (strcasecmp(heading, "type") == 0 && *rest != '\0') {
		file->type = ini_unquote(ini_trim(rest));
		return JRN_OK;
	}
	jrn_fail(err, JRN_EUSAGE, "unknown section [%s]", shown.text);
	nearest_offer_list(&nearest, "model|table|type");
	return jrn_hint(err,
	    "%sThe sections are [model], [table GLOB] and [type TYPE].",
	    nearest_sentence(&nearest, ""));
}

static int
refuse_homeless(const char *key, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE, "%s comes before any section", key);
	return jrn_hint(err, "Put the line [model] above it.");
}

static int
note_key(struct model_file *file, const struct key *key, struct jrn_error *err)
{
	unsigned *lines =
	    file->table != NULL ? file->table->lines : file->lines;
	unsigned *line = &lines[key - model_keys];

	if (!file->in_section)
		return refuse_homeless(key->name, err);
	if (file->table != NULL && !key->per_table) {
		jrn_fail(
		    err, JRN_EUSAGE, "%s cannot be set for a table", key->name);
		return jrn_hint(err, "Move it to [model].");
	}
	if (*line != 0) {
		jrn_fail(err, JRN_EUSAGE, "%s was already set on line %u",
		    key->name, *line);
		return jrn_hint(err, "Keep one of the two.");
	}
	*line = file->ini.line;
	return JRN_OK;
}

/* Returns JRN_END if the key is no rule's. */
static int
set_rule(
    struct model_file *file, const struct ini_item *item, struct jrn_error *err)
{
	struct rule_place place = {
	    file->path, file->ini.line, NULL, file->table};
	int rc;

	if (file->type != NULL)
		return rule_add_type(file->model, &place, file->type, item->key,
		    item->value, err);
	if (file->table != NULL)
		place.glob = file->table->glob;
	rc = rule_add(file->model, &place, item->key, item->value, err);
	return rc == JRN_OK && !file->in_section
	    ? refuse_homeless(item->key, err)
	    : rc;
}

static int
set_key(
    struct model_file *file, const struct ini_item *item, struct jrn_error *err)
{
	const int rc = set_rule(file, item, err);
	const struct key *key;
	char *value = item->value;

	if (rc != JRN_END)
		return rc;
	if ((key = key_find(item->key, err)) == NULL ||
	    note_key(file, key, err) < 0)
		return err->code;
	if (!key->is_sql)
		value = ini_uncomment(value);
	return key_set(key, file->model,
	    file->table != NULL ? &file->table->policy : &file->model->defaults,
	    ini_unquote(value), err);
}

static void
locate_fault(const char *path, unsigned line, struct jrn_error *err)
{
	const struct jrn_error fault = *err;

	if (line > 0)
		jrn_fail(
		    err, fault.code, "%s:%u: %s", path, line, fault.message);
	else
		jrn_fail(err, fault.code, "cannot read model file \"%s\": %s",
		    path, fault.message);
	jrn_hint(err, "%s", fault.hint);
}

int
model_read(struct model *model, const char *path, struct jrn_error *err)
{
	struct model_file file = {.model = model, .last = &model->sections};
	struct ini_item item;
	struct shown shown;
	int rc;

	password_hide(&shown, path);
	file.path =
	    jrn_arena_copy(&model->arena, shown.text, strlen(shown.text));
	if (file.path == NULL)
		return jrn_fail_memory(err);
	rc = ini_open(&file.ini, path, err);
	while (rc == JRN_OK && (rc = ini_next(&file.ini, &item, err)) == JRN_OK)
		rc = item.section != NULL
		    ? open_section(&file, item.section, err)
		    : set_key(&file, &item, err);
	if (rc < 0)
		locate_fault(file.path, file.ini.line, err);
	jrn_buf_release(&file.ini.text);
	return rc < 0 ? rc : JRN_OK;
}
