/* A file holds the task's line, then a line for each table. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "cli/system.h"
#include "format/value.h"
#include "task/encode.h"
#include "task/hash.h"
#include "task/local.h"

static const char task_suffix[] = ".task";
static const char recovery_suffix[] = ".recover";

const char *
journal_folder(const struct model *model)
{
	struct stat info;

	if (model->journal == NULL || strcmp(model->journal, "-") == 0 ||
	    stat(model->journal, &info) != 0 || !S_ISDIR(info.st_mode))
		return NULL;
	return model->journal;
}

void
local_name(
    struct task_state *state, const struct model *model, const char *target)
{
	text_set(&state->name, model->name);
	text_set(&state->server, model->server_name);
	text_set(&state->target, target);
}

/* The start of the name is for people; the hash makes it the task's own. */
static int
file_path(const char *folder, const struct task_state *state,
    const char *suffix, struct jrn_buf *path, struct jrn_error *err)
{
	enum { NAME_SHOWN = 40 };
	uint64_t hash = HASH_START;

	hash = hash_text(hash, jrn_buf_text(&state->name));
	hash = hash_text(hash, jrn_buf_text(&state->server));
	hash = hash_text(hash, jrn_buf_text(&state->target));
	jrn_buf_printf(path, "%s/state/", folder);
	word_encode(path, state->name.data,
	    state->name.len < NAME_SHOWN ? state->name.len : NAME_SHOWN);
	jrn_buf_printf(path, "-%016" PRIx64 "%s", hash, suffix);
	path->failed |=
	    state->name.failed || state->server.failed || state->target.failed;
	return jrn_buf_check(path, err);
}

static int
read_path(const char *path, struct task_state *state, struct jrn_error *err)
{
	struct jrn_buf text = {0};
	int rc = jrn_file_read(path, &text, err);
	const char *line = jrn_buf_text(&text);
	size_t len = strcspn(line, "\n");

	if (rc == JRN_OK)
		rc = task_decode(state, line, len, path, err);
	while (rc == JRN_OK && line[len] == '\n' && line[len + 1] != '\0') {
		line += len + 1;
		len = strcspn(line, "\n");
		rc = task_table_decode(state, line, len, path, err);
	}
	jrn_buf_release(&text);
	return rc;
}

static int
read_file(const char *folder, struct task_state *state, const char *suffix,
    struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc = file_path(folder, state, suffix, &path, err);

	if (rc == JRN_OK)
		rc = read_path(path.data, state, err);
	jrn_buf_release(&path);
	return rc;
}

static int
write_file(const char *folder, const struct task_state *state,
    const char *suffix, struct jrn_error *err)
{
	struct jrn_buf path = {0}, text = {0};
	int rc;

	task_encode(state, &text);
	jrn_buf_putc(&text, '\n');
	for (size_t i = 0; i < state->table_count; i++) {
		task_table_encode(state->tables[i], &text);
		jrn_buf_putc(&text, '\n');
		task_followed_encode(state->tables[i], &text);
		jrn_buf_putc(&text, '\n');
	}
	if ((rc = jrn_buf_check(&text, err)) == JRN_OK &&
	    (rc = file_path(folder, state, suffix, &path, err)) == JRN_OK)
		rc = jrn_file_replace(path.data, &text, err);
	jrn_buf_release(&path);
	jrn_buf_release(&text);
	return rc;
}

static int
remove_file(const char *folder, const struct task_state *state,
    const char *suffix, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc = file_path(folder, state, suffix, &path, err);

	if (rc == JRN_OK)
		rc = jrn_file_remove(path.data, err);
	jrn_buf_release(&path);
	return rc;
}

int
local_read(const char *folder, struct task_state *state, struct jrn_error *err)
{
	return read_file(folder, state, task_suffix, err);
}

int
local_write(
    const char *folder, const struct task_state *state, struct jrn_error *err)
{
	return write_file(folder, state, task_suffix, err);
}

int
local_remove(
    const char *folder, const struct task_state *state, struct jrn_error *err)
{
	return remove_file(folder, state, task_suffix, err);
}

static bool
open_lock(char *path, int *fd)
{
	char *slash = strrchr(path, '/');
	bool has_folder;

	*slash = '\0';
	has_folder = mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
	*slash = '/';
	*fd = has_folder
	    ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)
	    : -1;
	return *fd >= 0;
}

int
local_lock(const char *folder, const struct task_state *state, int *fd,
    struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc = file_path(folder, state, ".lock", &path, err);

	if (rc == JRN_OK && !open_lock(path.data, fd)) {
		jrn_fail(err, errno == ENOSPC ? JRN_EIO : JRN_EUSAGE,
		    "cannot keep a checkpoint in \"%s\": %s", folder,
		    strerror(errno));
		rc = jrn_hint(err, "That must be a folder that you can write.");
	} else if (rc == JRN_OK && !file_lock(*fd)) {
		jrn_fail(err, JRN_EAGAIN,
		    "another process has task \"%s\" in %s",
		    jrn_buf_text(&state->name), folder);
		rc = jrn_hint(err,
		    "Wait for it to end, or give this run a task of its own "
		    "with -n.");
	}
	jrn_buf_release(&path);
	return rc;
}

static int
visit(const char *state, const char *file, path_fn *take, void *context,
    struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc;

	jrn_buf_printf(&path, "%s/%s", state, file);
	if ((rc = jrn_buf_check(&path, err)) == JRN_OK)
		rc = take(context, path.data, err);
	jrn_buf_release(&path);
	return rc < 0 ? rc : JRN_OK;
}

int
local_each_file(const char *folder, const char *suffix, path_fn *take,
    void *context, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	struct dirent **files = NULL;
	int count = 0, rc;

	jrn_buf_printf(&path, "%s/state", folder);
	if ((rc = jrn_buf_check(&path, err)) == JRN_OK)
		count = scandir(path.data, &files, NULL, alphasort);
	if (count < 0 && errno != ENOENT)
		rc = jrn_fail(err, errno == EACCES ? JRN_EUSAGE : JRN_EIO,
		    "cannot list \"%s\": %s", path.data, strerror(errno));
	for (int i = 0; i < count; i++) {
		const char *dot = strrchr(files[i]->d_name, '.');

		if (rc == JRN_OK && dot != NULL && strcmp(dot, suffix) == 0)
			rc = visit(
			    path.data, files[i]->d_name, take, context, err);
		free(files[i]);
	}
	free(files);
	jrn_buf_release(&path);
	return rc;
}

struct task_taker {
	task_fn *take;
	void *context;
};

static int
take_task(void *context, const char *path, struct jrn_error *err)
{
	const struct task_taker *taker = context;
	struct task_state state = {0};
	int rc = read_path(path, &state, err);

	if (rc == JRN_OK)
		rc = taker->take(taker->context, &state, err);
	task_state_release(&state);
	return rc;
}

int
local_list(
    const char *folder, task_fn *take, void *context, struct jrn_error *err)
{
	struct task_taker taker = {take, context};

	return local_each_file(folder, task_suffix, take_task, &taker, err);
}

int
local_promise(const char *folder, const struct model *model,
    const struct jrn_checkpoint *checkpoint, int64_t applied_at,
    struct jrn_error *err)
{
	struct task_state state = {
	    .mark.checkpoint = *checkpoint, .applied_at = applied_at};
	int rc;

	local_name(&state, model, "");
	rc = local_write(folder, &state, err);
	task_state_release(&state);
	return rc;
}

struct successor {
	const char *folder;
	const struct task_state *state;
};

static bool
same_text(const struct jrn_buf *a, const struct jrn_buf *b)
{
	return strcmp(jrn_buf_text(a), jrn_buf_text(b)) == 0;
}

/* The sending end of a pipe may not have been told the task's name. */
static bool
is_promise_of(const struct task_state *promise, const struct task_state *state)
{
	const struct jrn_checkpoint *at = &promise->mark.checkpoint;

	if (same_text(&promise->name, &state->name))
		return same_text(&promise->server, &state->server);
	return promise->applied_at == 0 && state->applied_at == 0 &&
	    strcmp(jrn_buf_text(&promise->name), "default") == 0 &&
	    at->journal_id == state->mark.checkpoint.journal_id &&
	    at->seq == state->mark.checkpoint.seq;
}

/* A copy of a target cannot be told from one that has moved, so both are kept.
 */
static int
remove_if_superseded(
    void *context, struct task_state *other, struct jrn_error *err)
{
	const struct successor *successor = context;
	const struct task_state *state = successor->state;

	if (other->target.len == 0 && is_promise_of(other, state))
		return local_remove(successor->folder, other, err);
	if (other->instance != 0 && other->instance == state->instance &&
	    !same_text(&other->target, &state->target))
		message_warn(
		    "the journal also keeps task \"%s\" for %s; if that target "
		    "has only moved, run jrn-checkpoint --local --forget, and "
		    "this command again",
		    jrn_buf_text(&other->name), jrn_buf_text(&other->target));
	return JRN_OK;
}

int
local_supersede(
    const char *folder, const struct task_state *state, struct jrn_error *err)
{
	struct successor successor = {folder, state};

	return local_list(folder, remove_if_superseded, &successor, err);
}

int
local_read_recoveries(const char *folder, const struct model *model,
    struct recoveries *list, struct jrn_error *err)
{
	struct task_state state = {0};
	int rc;

	local_name(&state, model, "");
	rc = read_file(folder, &state, recovery_suffix, err);
	*list = state.recoveries;
	state.recoveries = (struct recoveries){0};
	task_state_release(&state);
	return rc < 0 ? rc : JRN_OK;
}

int
local_write_recoveries(const char *folder, const struct model *model,
    const struct recoveries *list, struct jrn_error *err)
{
	struct task_state state = {.recoveries = *list};
	int rc;

	local_name(&state, model, "");
	if (list->count > 0)
		rc = write_file(folder, &state, recovery_suffix, err);
	else
		rc = remove_file(folder, &state, recovery_suffix, err);
	state.recoveries = (struct recoveries){0};
	task_state_release(&state);
	return rc;
}
