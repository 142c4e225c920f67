/* A file holds a checkpoint at the cut, with the driver's text as its extra. */
#include <inttypes.h>
#include <string.h>

#include "capture/witness.h"
#include "cli/message.h"
#include "cli/system.h"
#include "db/read.h"
#include "task/local.h"

static const char suffix[] = ".load";

struct hearing {
	const struct jrn_checkpoint *journal;
	struct feed
	    *feed; /* with NULL, only those that are spent are removed */
	const char *source;
};

static int
refuse_lost(const struct hearing *hearing, const struct jrn_pos *cut,
    struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP,
	    "%s is no longer as a load found it at %s, which is beyond the "
	    "journal's end: it was restored from a backup, or has failed over",
	    hearing->source, cut->text);
	return jrn_hint(err,
	    "Run the command with --refresh: it goes on from now, with a fresh "
	    "copy of every table.");
}

/* JRN_END if there is none to hear.  One load's file stops no capture. */
static int
read_witness(const char *path, struct jrn_checkpoint *cut, struct jrn_buf *text,
    struct jrn_error *err)
{
	struct jrn_buf line = {0};
	int rc = jrn_file_read(path, &line, err);

	if (rc == JRN_OK)
		rc = jrn_checkpoint_parse(jrn_buf_text(&line), cut, text, err);
	jrn_buf_release(&line);
	if (rc >= 0)
		return rc;
	message_warn("cannot read \"%s\", so a restore that undid its load "
		     "would go unnoticed; remove the file",
	    path);
	return JRN_END;
}

static int
hear(void *context, const char *path, struct jrn_error *err)
{
	const struct hearing *hearing = context;
	const struct jrn_checkpoint *journal = hearing->journal;
	struct feed *feed = hearing->feed;
	struct jrn_checkpoint cut;
	struct jrn_buf text = {0};
	int rc = read_witness(path, &cut, &text, err);

	if (rc == JRN_OK &&
	    (cut.journal_id != journal->journal_id ||
		jrn_pos_compare(&cut.pos, &journal->pos) < 0))
		rc = jrn_file_remove(path, err);
	else if (rc == JRN_OK && feed != NULL &&
	    (rc = feed->ops->recall(
		 feed, &cut.pos, jrn_buf_text(&text), err)) == JRN_END)
		rc = refuse_lost(hearing, &cut.pos, err);
	jrn_buf_release(&text);
	return rc < 0 ? rc : JRN_OK;
}

int
witnesses_check(const char *folder, const struct jrn_checkpoint *journal,
    struct feed *feed, const char *source, struct jrn_error *err)
{
	struct hearing hearing = {journal, feed, source};

	return feed->ops->recall != NULL
	    ? local_each_file(folder, suffix, hear, &hearing, err)
	    : JRN_OK;
}

static int
write_witness(const char *folder, const struct jrn_checkpoint *cut,
    const struct jrn_buf *text, struct jrn_error *err)
{
	struct jrn_buf path = {0}, line = {0};
	uint64_t id;
	int rc = random_id(&id, err);

	if (rc < 0)
		return rc;
	jrn_buf_printf(&path, "%s/state/%016" PRIx64 "%s", folder, id, suffix);
	jrn_checkpoint_format(cut, text, &line);
	line.failed |= path.failed || text->failed;
	if ((rc = jrn_buf_check(&line, err)) == JRN_OK)
		rc = jrn_file_replace(path.data, &line, err);
	jrn_buf_release(&path);
	jrn_buf_release(&line);
	return rc;
}

/* A follower checks only as it connects, so each load clears up as well. */
int
witness_leave(const char *folder, const struct jrn_checkpoint *journal,
    const struct capture_ops *ops, struct snapshot *snapshot,
    struct jrn_error *err)
{
	struct hearing hearing = {.journal = journal};
	struct jrn_checkpoint cut = *journal;
	struct jrn_buf text = {0};
	int rc;

	if (ops->witness == NULL)
		return JRN_OK;
	cut.pos = snapshot->cut.pos;
	if ((rc = local_each_file(folder, suffix, hear, &hearing, err)) ==
		JRN_OK &&
	    (rc = ops->witness(snapshot, &text, err)) == JRN_OK)
		rc = write_witness(folder, &cut, &text, err);
	jrn_buf_release(&text);
	return rc < 0 ? rc : JRN_OK;
}

static int
forget(void *context, const char *path, struct jrn_error *err)
{
	(void)context;
	return jrn_file_remove(path, err);
}

int
witnesses_forget(const char *folder, struct jrn_error *err)
{
	return local_each_file(folder, suffix, forget, NULL, err);
}
