/* The model: its defaults, and the policy of each table.  All that it points to
 * lies in its arena. */
#include <string.h>

#include "model/keys.h"

void
model_init(struct model *model)
{
	*model = (struct model){
	    .name = "default",
	    .server_name = "default",
	    .target_state = true,
	    .batch_memory = 16 << 20,
	    .batch_ms = 1000,
	    .writer = {.receiver_size = 64 << 20,
		.compress = 1,
		.blob_part = 1 << 20},
	};
}

int
model_set(struct model *model, const char *key, const char *value,
    struct jrn_error *err)
{
	const int rc =
	    rule_add(model, &(struct rule_place){0}, key, value, err);
	const struct key *found;

	if (rc != JRN_END)
		return rc;
	if ((found = key_find(key, err)) == NULL)
		return err->code;
	return key_set(found, model, &model->defaults, value, err);
}

int
model_add_glob(struct model *model, struct patterns *patterns, const char *glob,
    struct jrn_error *err)
{
	const size_t len = strlen(glob);
	const size_t count = patterns->count;

	if (len == 0 || len > GLOB_MAX) {
		jrn_fail(err, JRN_EUSAGE, "a table pattern is %s",
		    len == 0 ? "empty" : "too long");
		return jrn_hint(err,
		    "Write orders or 'sales.*', in at most %d bytes.",
		    GLOB_MAX);
	}
	/* The array is full whenever its count is a power of two. */
	if ((count & (count - 1)) == 0) {
		const char **globs = jrn_arena_array(
		    &model->arena, count > 0 ? 2 * count : 1, sizeof *globs);

		if (globs == NULL)
			return jrn_fail_memory(err);
		for (size_t i = 0; i < count; i++)
			globs[i] = patterns->globs[i];
		patterns->globs = globs;
	}
	patterns->globs[count] = jrn_arena_copy(&model->arena, glob, len);
	if (patterns->globs[count] == NULL)
		return jrn_fail_memory(err);
	patterns->count++;
	return JRN_OK;
}

void
model_policy(const struct model *model, const struct jrn_table *table,
    struct policy *policy)
{
	*policy = model->defaults;
	rules_choose(&policy->rules, &model->rules, table);
	for (const struct model_section *section = model->sections;
	     section != NULL; section = section->next) {
		if (!glob_names_table(section->glob, table))
			continue;
		for (size_t i = 0; i < model_key_count; i++) {
			const struct key *key = &model_keys[i];

			if (section->lines[i] != 0)
				memcpy((char *)policy + key->offset,
				    (const char *)&section->policy +
					key->offset,
				    key->size);
		}
	}
}

void
model_release(struct model *model)
{
	jrn_arena_release(&model->arena);
	*model = (struct model){0};
}
