/* Small files that are replaced whole, and the folders that hold them.
 *
 * A name is durable only once its folder is synced.  That is done even when the
 * name was there already, for its maker may have been killed before the sync.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "io.h"

enum { READ_SIZE = 16384 };

static int
folder_of(const char *path, struct jrn_buf *folder, struct jrn_error *err)
{
	size_t len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		len--;
	while (len > 0 && path[len - 1] != '/')
		len--;
	while (len > 1 && path[len - 1] == '/')
		len--;
	jrn_buf_add(folder, len > 0 ? path : ".", len > 0 ? len : 1);
	return jrn_buf_check(folder, err);
}

/* A folder that is missing holds no name, and one that may be searched but not
 * read cannot be synced by anyone in our place. */
static int
sync_name(const char *path, struct jrn_error *err)
{
	struct jrn_buf folder = {0};
	int rc = folder_of(path, &folder, err);

	if (rc == JRN_OK && jrn_io_sync_folder(folder.data) < 0 &&
	    errno != ENOENT && errno != EACCES)
		rc = jrn_io_fail(err, "sync", folder.data);
	jrn_buf_release(&folder);
	return rc;
}

int
jrn_folder_make(const char *path, struct jrn_error *err)
{
	if (jrn_io_mkdir(path) < 0 && errno != EEXIST)
		return jrn_io_fail(err, "create folder", path);
	return sync_name(path, err);
}

static int
write_and_rename(char *draft, const char *path, const struct jrn_buf *contents,
    struct jrn_error *err)
{
	const int fd = jrn_io_open_unique(draft);
	int rc = JRN_OK;

	if (fd < 0)
		return jrn_io_fail(err, "create", path);
	if (jrn_io_write_at(fd, contents->data, contents->len, 0) < 0)
		rc = jrn_io_fail(err, "write", path);
	else if (jrn_io_sync(fd) < 0)
		rc = jrn_io_fail(err, "sync", path);
	else if (jrn_io_rename(draft, path) < 0)
		rc = jrn_io_fail(err, "replace", path);
	if (rc < 0)
		(void)jrn_io_unlink(draft);
	jrn_io_close(fd);
	return rc;
}

int
jrn_file_replace(
    const char *path, const struct jrn_buf *contents, struct jrn_error *err)
{
	struct jrn_buf folder = {0};
	struct jrn_buf draft = {0};
	int rc;

	if ((rc = jrn_buf_check(contents, err)) < 0 ||
	    (rc = folder_of(path, &folder, err)) < 0 ||
	    (rc = jrn_folder_make(folder.data, err)) < 0)
		goto out;
	/* Unique, because two processes may replace one file at once. */
	jrn_buf_printf(&draft, "%s/.draft-XXXXXX", folder.data);
	if ((rc = jrn_buf_check(&draft, err)) < 0 ||
	    (rc = write_and_rename(draft.data, path, contents, err)) < 0)
		goto out;
	rc = sync_name(path, err);
out:
	jrn_buf_release(&folder);
	jrn_buf_release(&draft);
	return rc;
}

int
jrn_file_read(const char *path, struct jrn_buf *contents, struct jrn_error *err)
{
	const int fd = jrn_io_open(path, O_RDONLY);
	ssize_t n = 1;
	char *room;
	int rc;

	if (fd < 0)
		return errno == ENOENT ? JRN_END
				       : jrn_io_fail(err, "open", path);
	while (n != 0 && (room = jrn_buf_reserve(contents, READ_SIZE))) {
		if ((n = jrn_io_read(fd, room, READ_SIZE, -1)) >= 0)
			jrn_buf_set_len(contents, contents->len + (size_t)n);
		else if (errno != EINTR)
			break;
	}
	rc = n < 0 ? jrn_io_fail(err, "read", path)
		   : jrn_buf_check(contents, err);
	jrn_io_close(fd);
	return rc;
}

int
jrn_file_remove(const char *path, struct jrn_error *err)
{
	if (jrn_io_unlink(path) < 0 && errno != ENOENT)
		return jrn_io_fail(err, "remove", path);
	return sync_name(path, err);
}
