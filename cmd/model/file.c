/* The model file: [model] and [table GLOB] sections. */
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "cli/password.h"
#include "model/ini.h"
#include "model/keys.h"

struct model_file {
	struct model *model;
	struct ini ini;
	bool in_section;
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
	if (strcasecmp(heading, "model") == 0 && *rest == '\0')
		return JRN_OK;
	if (strcasecmp(heading, "table") == 0)
		return open_table(file, ini_unquote(ini_trim(rest)), err);
	if (strcasecmp(heading, "type") == 0)
		jrn_fail(err, JRN_EUSAGE,
		    "[type] sections are not supported by jrn " JRN_RELEASE);
	else
		jrn_fail(err, JRN_EUSAGE, "unknown section [%s]", shown.text);
	nearest_offer_list(&nearest, "model|table");
	return jrn_hint(err, "%sThe sections are [model] and [table GLOB].",
	    nearest_sentence(&nearest, ""));
}

static int
note_key(struct model_file *file, const struct key *key, struct jrn_error *err)
{
	unsigned *lines =
	    file->table != NULL ? file->table->lines : file->lines;
	unsigned *line = &lines[key - model_keys];

	if (!file->in_section) {
		jrn_fail(
		    err, JRN_EUSAGE, "%s comes before any section", key->name);
		return jrn_hint(err, "Put the line [model] above it.");
	}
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

static int
set_key(
    struct model_file *file, const struct ini_item *item, struct jrn_error *err)
{
	const struct key *key = key_find(item->key, err);
	char *value = item->value;

	if (key == NULL || note_key(file, key, err) < 0)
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
	struct shown shown;

	password_hide(&shown, path);
	if (line > 0)
		jrn_fail(err, fault.code, "%s:%u: %s", shown.text, line,
		    fault.message);
	else
		jrn_fail(err, fault.code, "cannot read model file \"%s\": %s",
		    shown.text, fault.message);
	jrn_hint(err, "%s", fault.hint);
}

int
model_read(struct model *model, const char *path, struct jrn_error *err)
{
	struct model_file file = {.model = model, .last = &model->sections};
	struct ini_item item;
	int rc = ini_open(&file.ini, path, err);

	while (rc == JRN_OK && (rc = ini_next(&file.ini, &item, err)) == JRN_OK)
		rc = item.section != NULL
		    ? open_section(&file, item.section, err)
		    : set_key(&file, &item, err);
	if (rc < 0)
		locate_fault(path, file.ini.line, err);
	jrn_buf_release(&file.ini.text);
	return rc < 0 ? rc : JRN_OK;
}
