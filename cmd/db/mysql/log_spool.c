/* A record is a struct binlog_event, then its body.  It lies wholly in the file
 * or wholly in memory, and only this process reads it. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/scratch.h"
#include "db/mysql/log.h"

enum { MOST_HELD = 4 << 20 };

static int
fail_file(struct jrn_error *err)
{
	jrn_fail(err, JRN_EAGAIN,
	    "cannot keep a large transaction in \"%s\": %s", scratch_folder(),
	    strerror(errno));
	return jrn_hint(
	    err, "Set TMPDIR to a folder that is writable and has room.");
}

static int
open_file(struct log_spool *spool, struct jrn_error *err)
{
	return (spool->file = scratch_stream()) != NULL ? JRN_OK
							: fail_file(err);
}

static int
spill(struct log_spool *spool, struct jrn_error *err)
{
	if (spool->file == NULL && open_file(spool, err) < 0)
		return err->code;
	if (fseeko(spool->file, (off_t)spool->filed, SEEK_SET) < 0 ||
	    fwrite(spool->held.data, spool->held.len, 1, spool->file) != 1 ||
	    fflush(spool->file) != 0)
		return fail_file(err);
	spool->filed += spool->held.len;
	jrn_buf_reset(&spool->held);
	return JRN_OK;
}

int
log_spool_add(struct log_spool *spool, const struct binlog_event *event,
    struct jrn_error *err)
{
	if (spool->held.len > MOST_HELD && spill(spool, err) < 0)
		return err->code;
	jrn_buf_add(&spool->held, event, sizeof *event);
	jrn_buf_add(&spool->held, event->body.next, event->body.left);
	return jrn_buf_check(&spool->held, err);
}

void
log_spool_cut(struct log_spool *spool, uint64_t size)
{
	if (size < spool->filed)
		spool->filed = size;
	if (spool->held.len > 0)
		jrn_buf_set_len(&spool->held, size - spool->filed);
	if (spool->filed == 0 && spool->file != NULL) {
		(void)fclose(spool->file);
		spool->file = NULL;
	}
}

static int
read_filed(struct log_spool *spool, uint64_t at, struct binlog_event *event,
    struct jrn_error *err)
{
	char *body;

	if (fseeko(spool->file, (off_t)at, SEEK_SET) < 0 ||
	    fread(event, sizeof *event, 1, spool->file) != 1)
		return fail_file(err);
	if ((body = jrn_buf_reserve(&spool->event, event->body.left + 1)) ==
	    NULL)
		return jrn_fail_memory(err);
	event->body.next = (const uint8_t *)body;
	return fread(body, 1, event->body.left, spool->file) == event->body.left
	    ? JRN_OK
	    : fail_file(err);
}

int
log_spool_next(struct log_spool *spool, uint64_t *at,
    struct binlog_event *event, struct jrn_error *err)
{
	if (*at >= log_spool_size(spool))
		return JRN_END;
	if (*at >= spool->filed) {
		const char *record = spool->held.data + (*at - spool->filed);

		memcpy(event, record, sizeof *event);
		event->body.next = (const uint8_t *)record + sizeof *event;
	} else if (read_filed(spool, *at, event, err) < 0) {
		return err->code;
	}
	*at += sizeof *event + event->body.left;
	return JRN_OK;
}

void
log_spool_release(struct log_spool *spool)
{
	log_spool_cut(spool, 0);
	jrn_buf_release(&spool->held);
	jrn_buf_release(&spool->event);
}
