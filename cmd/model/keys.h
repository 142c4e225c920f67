/* The model's keys: what each takes, and where its value goes. */
#ifndef MODEL_KEYS_H
#define MODEL_KEYS_H

#include "model/model.h"

#define KEYS_MAX 64

struct key;

/* One value on its way to `field`.  The text lies in the model's arena. */
struct setting {
	const struct key *key;
	struct model *model;
	char *text;
	void *field;
};

struct key {
	const char *name;
	int (*parse)(const struct setting *setting, struct jrn_error *err);
	size_t offset; /* in struct policy if per_table, else in struct model */
	size_t size;
	bool per_table;
	bool is_sql;       /* so # and ; begin no comment */
	bool may_be_empty; /* which restores the default */
	const char *words; /* "no|yes|skip", in the order of their enum */
	uint64_t least;    /* of a number; or the value of the first word */
	uint64_t most;
};

struct model_section {
	const char *glob;
	const char *path; /* of the file, for messages */
	unsigned line;
	struct policy policy;
	/* For each key, the line that sets it, or 0. */
	unsigned lines[KEYS_MAX];
	struct model_section *next;
};

extern const struct key model_keys[];
extern const size_t model_key_count;

/* In any letter case.  NULL, with *err filled, if there is none. */
const struct key *key_find(const char *name, struct jrn_error *err);
/* Stores the value in *model, or in *policy if the key is per table. */
int key_set(const struct key *key, struct model *model, struct policy *policy,
    const char *value, struct jrn_error *err);

/* The parsers.  Each is for a field of one type. */
int parse_text(const struct setting *setting, struct jrn_error *err);
int parse_path(const struct setting *setting, struct jrn_error *err);
int parse_name(const struct setting *setting, struct jrn_error *err);
int parse_globs(const struct setting *setting, struct jrn_error *err);
/* An enum or a bool. */
int parse_word(const struct setting *setting, struct jrn_error *err);
/* A bool that "no" sets. */
int parse_denial(const struct setting *setting, struct jrn_error *err);
/* An integer of any width. */
int parse_count(const struct setting *setting, struct jrn_error *err);
int parse_size(const struct setting *setting, struct jrn_error *err);
/* In milliseconds. */
int parse_duration(const struct setting *setting, struct jrn_error *err);

#endif
