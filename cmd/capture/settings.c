/* The file has one "key=number" a line. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/settings.h"
#include "task/hash.h"

static const struct {
	const char *key;
	size_t offset;
} members[] = {
    {"capture_id=", offsetof(struct settings, capture_id)},
    {"journal_id=", offsetof(struct settings, journal_id)},
    {"holds_log=", offsetof(struct settings, holds_log)},
    {"local_only=", offsetof(struct settings, local_only)},
    {"from_hash=", offsetof(struct settings, from_hash)},
    {"from_time=", offsetof(struct settings, from_time)},
    {"from_high=", offsetof(struct settings, from_high)},
    {"from_low=", offsetof(struct settings, from_low)},
};

enum { MEMBER_COUNT = sizeof members / sizeof *members };

static int
settings_path(const char *folder, struct jrn_buf *path, struct jrn_error *err)
{
	jrn_buf_printf(path, "%s/state/capture", folder);
	return jrn_buf_check(path, err);
}

static bool
parse(const char *text, struct settings *settings)
{
	for (size_t i = 0; i < MEMBER_COUNT; i++) {
		const char *found = strstr(text, members[i].key);
		uint64_t number;
		char *end;

		if (found == NULL)
			return false;
		errno = 0;
		number = strtoull(found + strlen(members[i].key), &end, 10);
		if (errno != 0 || *end != '\n')
			return false;
		memcpy((char *)settings + members[i].offset, &number,
		    sizeof number);
	}
	return true;
}

int
settings_read(
    const char *folder, struct settings *settings, struct jrn_error *err)
{
	struct jrn_buf path = {0}, text = {0};
	int rc = settings_path(folder, &path, err);

	*settings = (struct settings){0};
	if (rc == JRN_OK)
		rc = jrn_file_read(path.data, &text, err);
	if (rc == JRN_OK && !parse(jrn_buf_text(&text), settings)) {
		jrn_fail(err, JRN_EDAMAGED, "cannot read \"%s\"", path.data);
		rc = jrn_hint(err,
		    "Remove that file, and give -o release=applied again if "
		    "you "
		    "use it.");
	}
	jrn_buf_release(&path);
	jrn_buf_release(&text);
	return rc < 0 ? rc : JRN_OK;
}

bool
settings_take_model(struct settings *settings, const struct model *model)
{
	const struct settings old = *settings;

	if (model->release != RELEASE_UNSET)
		settings->holds_log = model->release == RELEASE_APPLIED;
	if (model->origin != ORIGIN_UNSET)
		settings->local_only = model->origin == ORIGIN_LOCAL;
	return settings->holds_log != old.holds_log ||
	    settings->local_only != old.local_only;
}

static int
make_folder(const char *folder, struct jrn_error *err)
{
	if (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST)
		return JRN_OK;
	jrn_fail(err, errno == ENOSPC || errno == EIO ? JRN_EIO : JRN_EUSAGE,
	    "cannot make the journal's folder \"%s\": %s", folder,
	    strerror(errno));
	return jrn_hint(err, "Name a folder inside one that you can write to.");
}

int
settings_write(
    const char *folder, const struct settings *settings, struct jrn_error *err)
{
	struct jrn_buf path = {0}, text = {0};
	int rc;

	for (size_t i = 0; i < MEMBER_COUNT; i++) {
		uint64_t number;

		memcpy(&number, (const char *)settings + members[i].offset,
		    sizeof number);
		jrn_buf_printf(
		    &text, "%s%" PRIu64 "\n", members[i].key, number);
	}
	if ((rc = jrn_buf_check(&text, err)) == JRN_OK &&
	    (rc = make_folder(folder, err)) == JRN_OK &&
	    (rc = settings_path(folder, &path, err)) == JRN_OK)
		rc = jrn_file_replace(path.data, &text, err);
	jrn_buf_release(&path);
	jrn_buf_release(&text);
	return rc;
}

void
settings_discard(const char *folder)
{
	struct jrn_buf path = {0};
	struct jrn_error ignored;

	/* This only tidies up after a failure that is being reported. */
	if (settings_path(folder, &path, &ignored) == JRN_OK &&
	    unlink(path.data) == 0) {
		*strrchr(path.data, '/') = '\0';
		if (rmdir(path.data) == 0)
			(void)rmdir(folder);
	}
	jrn_buf_release(&path);
}

bool
journal_exists(const char *folder)
{
	DIR *dir = opendir(folder);
	const struct dirent *entry;
	bool found = false;

	/* Whatever else is in the way, opening the journal will name it. */
	if (dir == NULL)
		return errno != ENOENT;
	/* cppcheck-suppress readdirCalled ; the stream is this call's own */
	while (!found && (entry = readdir(dir)) != NULL) {
		const char *dot = strrchr(entry->d_name, '.');

		found = dot != NULL && strcmp(dot, ".JRN") == 0;
	}
	(void)closedir(dir);
	return found;
}

bool
journal_began_at(const char *folder, const char *from)
{
	struct settings settings;
	struct jrn_error ignored;

	return journal_exists(folder) &&
	    settings_read(folder, &settings, &ignored) == JRN_OK &&
	    settings.from_hash == hash_text(HASH_START, from);
}
