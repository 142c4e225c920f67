/* Random histories, and what a journal must say of them.
 *
 * Sequences, checkpoints and digests are worked out here from the entries
 * alone, with none of the library's encoding, so they can be an oracle. */
#ifndef TESTS_STORY_H
#define TESTS_STORY_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "jrn.h"

/* The error of the last call; every test passes its address. */
extern struct jrn_error error;

#define assert_code(call, code) check_code(call, code, __FILE__, __LINE__)
#define assert_ok(call) assert_code(call, JRN_OK)
#define assert_says(text) check_says(text, __FILE__, __LINE__)
void check_code(int rc, int expected, const char *file, int line);
void check_says(const char *text, const char *file, int line);

void random_seed(uint64_t seed);
uint64_t random_below(uint64_t bound);

struct step {
	struct jrn_entry entry; /* as it is given to a writer */
	uint64_t seq;           /* of an HB: 0 */
	uint64_t last_seq;
	uint64_t digest;        /* of the entry as a reader gives it */
	uint64_t tables_digest; /* of the catalog after it */
	bool rests;             /* a checkpoint follows it */
	/* After it; the hash is not known. */
	struct jrn_checkpoint checkpoint;
};

struct story {
	struct jrn_header header;
	struct jrn_writer_options options;
	struct jrn_catalog tables; /* at the start */
	struct step *steps;
	size_t count;
	struct jrn_arena arena;
};

/* Tells about `length` entries, ending at a checkpoint. */
void story_tell(struct story *story, uint64_t seed, enum jrn_stream_kind kind,
    size_t length, struct jrn_writer_options options);
void story_release(struct story *story);

uint64_t digest_entry(const struct jrn_entry *entry);
uint64_t digest_catalog(const struct jrn_catalog *catalog);

/* Adds steps from..to, syncing at some checkpoints and at the end, and leaves
 * in *synced, unless it is NULL, how many were acknowledged. */
int story_add(const struct story *story, struct jrn_writer *writer, size_t from,
    size_t to, size_t *synced);
void story_write_folder(const struct story *story, const char *folder);
void story_write_stream(const struct story *story, const char *path);

/* Asserts that the entry, and the reader after it, are as in that step. */
void story_check(const struct story *story, size_t step,
    const struct jrn_reader *reader, const struct jrn_entry *entry);
/* Checks all that the reader gives from *step on; returns what stopped it. */
int story_read(
    const struct story *story, struct jrn_reader *reader, size_t *step);
/* The same for a path, opened as files or as a pipe, from step 0. */
int story_read_path(
    const struct story *story, const char *path, bool as_pipe, size_t *count);
/* How many steps a writer's journal holds, by its checkpoint. */
size_t story_resume(const struct story *story, const struct jrn_writer *writer);
bool story_rests_before(const struct story *story, size_t step);

/* Each test runs in an empty folder of its own. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test)                                                     \
	cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

void remove_tree(const char *path);
struct jrn_buf slurp(const char *path);
void spill(const char *path, const void *bytes, size_t len);
/* Valid until the second call after this one. */
const char *receiver_path(const char *folder, uint32_t number);
/* Joins a folder's receivers in one file, as cat does; returns their count. */
uint32_t concatenate(const char *folder, const char *path);

#endif
