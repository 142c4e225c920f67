/* The table of keys.  A new key is one line here. */
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"
#include "cli/password.h"
#include "model/keys.h"

#define FIELD(type, field)                                                     \
	.offset = offsetof(type, field), .size = sizeof(((type *)0)->field)
#define MODEL(field) FIELD(struct model, field)
#define POLICY(field) FIELD(struct policy, field), .per_table = true

const struct key model_keys[] = {
    {"source", parse_text, MODEL(source)},
    {"target", parse_text, MODEL(target)},
    {"journal", parse_path, MODEL(journal)},
    {"name", parse_name, MODEL(name)},
    {"tables", parse_globs, MODEL(selection.tables)},
    {"exclude", parse_globs, MODEL(selection.exclude), .may_be_empty = true},
    {"repair", parse_word, POLICY(repair), .words = "no|yes|skip|trace"},
    {"clear_before_load", parse_word, POLICY(clear_before_load),
	.words = "auto|yes|no"},
    {"clear_sql", parse_text, POLICY(clear_sql), .is_sql = true,
	.may_be_empty = true},
    {"mode", parse_word, POLICY(mode), .words = "auto|transactional|batch"},
    {"batch_memory", parse_size, MODEL(batch_memory), .least = 1,
	.most = UINT64_C(1) << 31},
    {"batch_time", parse_duration, MODEL(batch_ms)},
    {"target_state", parse_word, MODEL(target_state), .words = "no|yes"},
    {"server_name", parse_name, MODEL(server_name)},
    {"release", parse_word, MODEL(release), .words = "captured|applied",
	.least = RELEASE_CAPTURED},
    {"origin", parse_word, MODEL(origin), .words = "any|local",
	.least = ORIGIN_ANY},
    {"images", parse_word, MODEL(full_images), .words = "needed|full"},
    {"receiver_size", parse_size, MODEL(writer.receiver_size), .least = 1,
	.most = UINT64_C(1) << 40},
    {"compress", parse_count, MODEL(writer.compress), .most = 9},
    {"blob_part", parse_size, MODEL(writer.blob_part), .least = 1,
	.most = 4 << 20},
    {"access", parse_word, POLICY(access), .words = "auto|key|sql|rrn|backup"},
    {"invalid", parse_word, POLICY(invalid), .words = "stop|null"},
    {"members", parse_word, POLICY(members), .words = "all|first"},
    {"orphans", parse_denial, POLICY(keeps_orphans), .words = "no|yes"},
    {"update_only", parse_word, POLICY(update_only), .words = "no|yes"},
    {"ddl", parse_word, POLICY(ddl), .words = "yes|no|ignore|alter|alter-drop"},
    {"drop_table", parse_word, POLICY(drop_table), .words = "no|yes",
	.least = DROP_NO},
    {"truncate", parse_word, POLICY(truncate), .words = "yes|no|skip"},
    {"member_add", parse_word, POLICY(member_add), .words = "yes|no|skip"},
    {"member_remove", parse_word, POLICY(member_remove),
	.words = "yes|no|skip"},
    {"reorganize", parse_word, POLICY(reorganize), .words = "yes|no|skip"},
    {"refresh", parse_denial, POLICY(withholds_refresh), .words = "no|yes"},
    {"continue_on_error", parse_word, POLICY(continue_on_error),
	.words = "no|yes"},
    {"trace_file", parse_path, POLICY(trace_file)},
};

const size_t model_key_count = sizeof model_keys / sizeof *model_keys;

_Static_assert(sizeof model_keys / sizeof *model_keys <= KEYS_MAX,
    "a section has room for every key");

const struct key *
key_find(const char *name, struct jrn_error *err)
{
	struct nearest nearest = {.typed = name};
	struct shown shown;

	for (size_t i = 0; i < model_key_count; i++) {
		if (strcasecmp(model_keys[i].name, name) == 0)
			return &model_keys[i];
		nearest_offer(&nearest, model_keys[i].name);
	}
	rule_offer_keys(&nearest);
	password_hide(&shown, name);
	jrn_fail(err, JRN_EUSAGE, "unknown key \"%s\"", shown.text);
	jrn_hint(err, "%sjrn-model(5) lists the keys.",
	    nearest_sentence(&nearest, ""));
	return NULL;
}

int
key_set(const struct key *key, struct model *model, struct policy *policy,
    const char *value, struct jrn_error *err)
{
	char *base = key->per_table ? (char *)policy : (char *)model;
	const struct setting setting = {
	    .key = key,
	    .model = model,
	    .text = jrn_arena_copy(&model->arena, value, strlen(value)),
	    .field = base + key->offset,
	};

	if (setting.text == NULL)
		return jrn_fail_memory(err);
	if (*value == '\0' && !key->may_be_empty) {
		jrn_fail(err, JRN_EUSAGE, "%s is empty", key->name);
		return jrn_hint(err, "Give it a value, or leave it out.");
	}
	return key->parse(&setting, err);
}
