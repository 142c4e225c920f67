/* The file holds the capture's message. */
#include <string.h>
#include <unistd.h>

#include "capture/gap.h"
#include "cli/message.h"

static int
gap_path(const char *folder, struct jrn_buf *path, struct jrn_error *err)
{
	jrn_buf_printf(path, "%s/state/gap", folder);
	return jrn_buf_check(path, err);
}

void
gap_record(const char *folder, const struct jrn_error *gap)
{
	struct jrn_buf path = {0}, text = {0};
	struct jrn_error cause;

	jrn_buf_printf(&text, "%s\n", gap->message);
	if (gap_path(folder, &path, &cause) < 0 ||
	    jrn_buf_check(&text, &cause) < 0 ||
	    jrn_file_replace(path.data, &text, &cause) < 0)
		message_warn(
		    "jrn-status does not learn of the gap: %s", cause.message);
	jrn_buf_release(&path);
	jrn_buf_release(&text);
}

int
gap_forget(const char *folder, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc = gap_path(folder, &path, err);

	/* Every run comes by here, and a removal syncs the folder. */
	if (rc == JRN_OK && access(path.data, F_OK) == 0)
		rc = jrn_file_remove(path.data, err);
	jrn_buf_release(&path);
	return rc;
}

static int
refuse(const char *message, struct jrn_error *err)
{
	jrn_fail(err, JRN_EGAP, "capture has stopped at a gap: %.*s",
	    (int)strcspn(message, "\n"), message);
	return jrn_hint(err,
	    "Until it goes on, no target follows the source.  Run jrn-capture "
	    "or jrn-trigger-pull, which prints the cure.");
}

int
gap_check(const char *folder, struct jrn_error *err)
{
	struct jrn_buf path = {0}, text = {0};
	int rc = folder != NULL ? gap_path(folder, &path, err) : JRN_END;

	if (rc == JRN_OK &&
	    (rc = jrn_file_read(path.data, &text, err)) == JRN_OK)
		rc = refuse(jrn_buf_text(&text), err);
	jrn_buf_release(&path);
	jrn_buf_release(&text);
	return rc < 0 ? rc : JRN_OK;
}
