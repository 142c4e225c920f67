/* Lists a journal's receivers.  Any other name in its folder is ignored. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "folder.h"
#include "io.h"

int
jrn_folder_path(const char *folder, uint32_t number, struct jrn_buf *path,
    struct jrn_error *err)
{
	const size_t len = strlen(folder);

	jrn_buf_reset(path);
	jrn_buf_printf(path, "%s%s" JRN_RECEIVER_NAME, folder,
	    len > 0 && folder[len - 1] == '/' ? "" : "/", number);
	return jrn_buf_check(path, err);
}

uint32_t
jrn_folder_number(const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash != NULL ? slash + 1 : path;
	const uint32_t number = (uint32_t)strtoull(name, NULL, 10);
	char proper[32];

	(void)snprintf(proper, sizeof proper, JRN_RECEIVER_NAME, number);
	return strcmp(name, proper) == 0 ? number : 0;
}

static int
compare_numbers(const void *a, const void *b)
{
	const uint32_t x = *(const uint32_t *)a;
	const uint32_t y = *(const uint32_t *)b;

	return (x > y) - (x < y);
}

static int
collect(DIR *dir, struct jrn_buf *numbers)
{
	const struct dirent *entry;

	/* The stream is this call's own. */
	/* cppcheck-suppress readdirCalled */
	for (errno = 0; (entry = readdir(dir)) != NULL; errno = 0) {
		const uint32_t number = jrn_folder_number(entry->d_name);

		if (number != 0)
			jrn_buf_add(numbers, &number, sizeof number);
	}
	return errno != 0 ? -1 : 0;
}

int
jrn_folder_list(
    const char *folder, struct jrn_listing *listing, struct jrn_error *err)
{
	struct jrn_buf *memory = &listing->memory;
	DIR *dir = opendir(folder);
	int rc;

	listing->count = 0;
	if (dir == NULL)
		return errno == ENOENT ? JRN_END
				       : jrn_io_fail(err, "list", folder);
	jrn_buf_reset(memory);
	rc = collect(dir, memory) < 0 ? jrn_io_fail(err, "list", folder)
				      : jrn_buf_check(memory, err);
	(void)closedir(dir);
	if (rc < 0 || memory->len == 0)
		return rc < 0 ? rc : JRN_END;
	listing->count = memory->len / sizeof(uint32_t);
	qsort(memory->data, listing->count, sizeof(uint32_t), compare_numbers);
	listing->numbers = (const void *)memory->data;
	return JRN_OK;
}

int
jrn_folder_fail_empty(const char *folder, struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "there is no journal at \"%s\": no receiver such as 000001.JRN is "
	    "there",
	    folder);
	return jrn_hint(err,
	    "Check the path. A journal is started by jrn-capture --init or "
	    "jrn-trigger-pull --init; jrn-recovery(7) says what to do about a "
	    "lost one.");
}

static int
hint_right_file(struct jrn_error *err)
{
	return jrn_hint(err,
	    "Put the right file in its place: jrn-seek FILE shows what one "
	    "holds. See jrn-recovery(7).");
}

int
jrn_fail_misplaced(const char *path, uint32_t holds, struct jrn_error *err)
{
	if (holds == 0)
		jrn_fail(err, JRN_EDAMAGED,
		    "\"%s\" holds a stream, not a receiver", path);
	else
		jrn_fail(err, JRN_EDAMAGED,
		    "receiver \"%s\" was swapped or renamed: it holds "
		    "the bytes of " JRN_RECEIVER_NAME,
		    path, holds);
	return hint_right_file(err);
}

int
jrn_fail_foreign(const char *path, uint32_t other, struct jrn_error *err)
{
	jrn_fail(err, JRN_EDAMAGED,
	    "receiver \"%s\" is from another journal than " JRN_RECEIVER_NAME,
	    path, other);
	return hint_right_file(err);
}
