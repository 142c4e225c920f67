/* After a power cut each name is as it was at its folder's last sync or as it
 * is now, and so is each sector of a file, and its size is anything between. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disk.h"
#include "io.h"
#include "story.h"

enum { MOST_FILES = 256, NOTHING = -1, FOLDER = -2, SECTOR = 64 };

struct file {
	int fd; /* keeps the inode, whatever happens to its names */
	ino_t inode;
	struct jrn_buf durable;
};

struct name {
	char path[64];
	int durable; /* an index in files, NOTHING or FOLDER */
	int current;
};

struct disk disk;
static bool tracking;
static struct file files[MOST_FILES];
static int file_count;
static struct name names[MOST_FILES];
static int name_count;

#define WRAPPED(type, name, ...)                                               \
	type __real_##name(__VA_ARGS__);                                       \
	type __wrap_##name(__VA_ARGS__);                                       \
	type __wrap_##name(__VA_ARGS__)

void
disk_arm(enum disk_fault fault, uint64_t countdown)
{
	disk = (struct disk){.fault = fault, .countdown = countdown};
}

static bool
strikes(void)
{
	if (disk.struck || disk.countdown-- > 0)
		return false;
	return disk.struck = true;
}

static bool
is_dead(void)
{
	return disk.fault == DISK_DIE && disk.struck;
}

static bool
call_fails(void)
{
	if (disk.fault != DISK_FAIL_CALL && disk.fault != DISK_DIE)
		return false;
	errno = ENOSPC;
	return is_dead() || strikes();
}

static bool
allocation_fails(size_t size)
{
	disk.allocations++;
	if (size > disk.largest_allocation)
		disk.largest_allocation = size;
	return disk.fault == DISK_FAIL_ALLOCATION && strikes();
}

WRAPPED(void *, malloc, size_t size)
{
	return allocation_fails(size) ? NULL : __real_malloc(size);
}

WRAPPED(void *, calloc, size_t count, size_t size)
{
	return allocation_fails(count * size) ? NULL
					      : __real_calloc(count, size);
}

WRAPPED(void *, realloc, void *memory, size_t size)
{
	return allocation_fails(size) ? NULL : __real_realloc(memory, size);
}

static struct name *
name_at(const char *path)
{
	for (int i = 0; i < name_count; i++)
		if (strcmp(names[i].path, path) == 0)
			return &names[i];
	assert_true(name_count < MOST_FILES);
	names[name_count] =
	    (struct name){.durable = NOTHING, .current = NOTHING};
	(void)snprintf(names[name_count].path, sizeof names->path, "%s", path);
	return &names[name_count++];
}

static int
file_of(int fd)
{
	struct stat status;

	assert_int_equal(fstat(fd, &status), 0);
	for (int i = 0; i < file_count; i++)
		if (files[i].inode == status.st_ino)
			return i;
	assert_true(file_count < MOST_FILES);
	files[file_count] = (struct file){dup(fd), status.st_ino, {0}};
	return file_count++;
}

static void
read_whole(int fd, struct jrn_buf *bytes)
{
	char block[4096];
	ssize_t n;

	jrn_buf_reset(bytes);
	while ((n = pread(fd, block, sizeof block, (off_t)bytes->len)) > 0)
		jrn_buf_add(bytes, block, (size_t)n);
}

static int
created(const char *path, int fd)
{
	if (tracking && fd >= 0)
		name_at(path)->current = file_of(fd);
	return fd;
}

WRAPPED(int, jrn_io_open, const char *path, int flags)
{
	const int fd = call_fails() ? -1 : __real_jrn_io_open(path, flags);

	disk.opens++;
	return flags & O_CREAT ? created(path, fd) : fd;
}

WRAPPED(int, jrn_io_open_unique, char *pattern)
{
	return call_fails()
	    ? -1
	    : created(pattern, __real_jrn_io_open_unique(pattern));
}

WRAPPED(ssize_t, jrn_io_read_at, int fd, void *bytes, size_t len, uint64_t at)
{
	void (*before_read)(void) = disk.before_read;
	ssize_t n;

	disk.before_read = NULL;
	if (before_read != NULL)
		before_read();
	n = call_fails() ? -1 : __real_jrn_io_read_at(fd, bytes, len, at);
	disk.bytes_read += n > 0 ? (uint64_t)n : 0;
	return n;
}

WRAPPED(
    int, jrn_io_write_at, int fd, const void *bytes, size_t len, uint64_t at)
{
	const bool was_dead = is_dead();

	if (!call_fails())
		return __real_jrn_io_write_at(fd, bytes, len, at);
	if (!was_dead)
		(void)__real_jrn_io_write_at(fd, bytes, len / 2, at);
	return -1;
}

WRAPPED(int, jrn_io_write, int fd, const void *bytes, size_t len)
{
	return call_fails() ? -1 : __real_jrn_io_write(fd, bytes, len);
}

WRAPPED(int, jrn_io_truncate, int fd, uint64_t size)
{
	return call_fails() ? -1 : __real_jrn_io_truncate(fd, size);
}

WRAPPED(int, jrn_io_sync, int fd)
{
	if (call_fails())
		return -1;
	if (tracking)
		read_whole(fd, &files[file_of(fd)].durable);
	return 0;
}

static bool
lies_in(const char *path, const char *folder)
{
	const char *slash = strrchr(path, '/');

	if (slash == NULL)
		return strcmp(folder, ".") == 0;
	return strlen(folder) == (size_t)(slash - path) &&
	    strncmp(path, folder, strlen(folder)) == 0;
}

WRAPPED(int, jrn_io_sync_folder, const char *path)
{
	if (call_fails())
		return -1;
	for (int i = 0; i < name_count; i++)
		if (lies_in(names[i].path, path))
			names[i].durable = names[i].current;
	return access(path, F_OK);
}

WRAPPED(int, jrn_io_rename, const char *from, const char *to)
{
	if (call_fails() || __real_jrn_io_rename(from, to) < 0)
		return -1;
	if (tracking) {
		struct name *old = name_at(from);

		name_at(to)->current = old->current;
		old->current = NOTHING;
	}
	return 0;
}

WRAPPED(int, jrn_io_unlink, const char *path)
{
	if (call_fails() || __real_jrn_io_unlink(path) < 0)
		return -1;
	if (tracking)
		name_at(path)->current = NOTHING;
	return 0;
}

WRAPPED(int, jrn_io_mkdir, const char *path)
{
	if (call_fails() || __real_jrn_io_mkdir(path) < 0)
		return -1;
	if (tracking)
		name_at(path)->current = FOLDER;
	return 0;
}

void
disk_track(void)
{
	tracking = true;
}

static void
restore_torn(const char *path, const struct file *file)
{
	const struct jrn_buf *old = &file->durable;
	const uint64_t survivors = random_below(5); /* in four */
	const struct jrn_buf *from = old;
	struct jrn_buf now = {0};
	struct jrn_buf torn = {0};
	size_t size;
	size_t other;

	read_whole(file->fd, &now);
	size = random_below(2) ? now.len : old->len;
	other = now.len + old->len - size;
	if (other > size && random_below(2))
		size += random_below(other - size);
	for (size_t i = 0; i < size; i++) {
		if (i % SECTOR == 0)
			from = random_below(4) < survivors ? &now : old;
		if (from == &now && i >= now.len)
			from = old;
		jrn_buf_putc(&torn, i < from->len ? from->data[i] : '\0');
	}
	spill(path, torn.data, torn.len);
	jrn_buf_release(&now);
	jrn_buf_release(&torn);
}

static bool
has_its_folder(const char *path)
{
	for (int i = 0; i < name_count; i++)
		if (lies_in(path, names[i].path))
			return access(names[i].path, F_OK) == 0;
	return true;
}

void
disk_cut_power(void)
{
	disk_arm(DISK_HEALTHY, 0);
	for (int i = name_count - 1; i >= 0; i--)
		(void)remove(names[i].path);
	for (int i = 0; i < name_count; i++) {
		const struct name *name = &names[i];
		const int kept =
		    random_below(2) ? name->durable : name->current;

		if (kept == NOTHING || !has_its_folder(name->path))
			continue;
		if (kept == FOLDER)
			assert_int_equal(mkdir(name->path, 0700), 0);
		else
			restore_torn(name->path, &files[kept]);
	}
	for (int i = 0; i < file_count; i++) {
		close(files[i].fd);
		jrn_buf_release(&files[i].durable);
	}
	file_count = name_count = 0;
	tracking = false;
}
