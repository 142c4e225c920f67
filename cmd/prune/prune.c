/* Receivers go oldest first, each durably before the next, so whatever a crash
 * leaves is a journal with no hole.  The newest always stays. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/duration.h"
#include "cli/message.h"
#include "cli/system.h"
#include "format/report.h"
#include "format/value.h"
#include "prune/prune.h"
#include "task/local.h"

struct plan {
	struct jrn_receiver_info *receivers;
	size_t count;
	size_t doomed; /* how many of the first ones go */
	uint64_t bytes;
	struct need need;
	const char *reason; /* why the next one stays */
};

/* NULL if it may go. */
static const char *
reason_to_keep(const struct plan *plan, size_t index, int64_t keep_after)
{
	const struct jrn_receiver_info *receiver = &plan->receivers[index];

	if (!plan->need.found)
		return "no task";
	if (index + 1 == plan->count || !receiver->sealed)
		return "newest";
	if (receiver->end.seq > plan->need.passed)
		return "task";
	return receiver->end.time > keep_after ? "keep" : NULL;
}

/* The receivers are listed first: a load that begins after that starts beyond
 * every one that was sealed. */
static int
make_plan(struct plan *plan, const struct model *model, int64_t keep_after,
    struct jrn_error *err)
{
	if (jrn_receivers_list(
		model->journal, &plan->receivers, &plan->count, err) < 0 ||
	    need_find(model, &plan->need, err) < 0)
		return err->code;
	while ((plan->reason =
		       reason_to_keep(plan, plan->doomed, keep_after)) == NULL)
		plan->bytes += plan->receivers[plan->doomed++].size;
	return JRN_OK;
}

static int
remove_doomed(
    const struct plan *plan, const char *folder, struct jrn_error *err)
{
	struct jrn_buf path = {0};
	int rc = JRN_OK;

	for (size_t i = 0; rc == JRN_OK && i < plan->doomed; i++) {
		jrn_buf_reset(&path);
		jrn_buf_printf(&path, "%s/%s", folder, plan->receivers[i].name);
		if ((rc = jrn_buf_check(&path, err)) == JRN_OK &&
		    (rc = jrn_file_remove(path.data, err)) == JRN_OK)
			message_detail("removed %s", path.data);
	}
	jrn_buf_release(&path);
	return rc;
}

static int
print_json(const struct plan *plan, bool dry_run, struct jrn_error *err)
{
	struct report report = {0};

	report_open(&report, NULL, '{');
	report_bool(&report, "dry_run", dry_run);
	report_open(&report, "removed", '[');
	for (size_t i = 0; i < plan->doomed; i++)
		report_text(&report, NULL, plan->receivers[i].name);
	report_close(&report, ']');
	report_count(&report, "bytes", plan->bytes);
	report_count(&report, "kept", plan->count - plan->doomed);
	report_count(&report, "first_sequence",
	    plan->receivers[plan->doomed].start.seq + 1);
	report_text(&report, "reason", plan->reason);
	report_text(&report, "slowest_task",
	    plan->need.found ? jrn_buf_text(&plan->need.holder) : NULL);
	report_close(&report, '}');
	return report_print(&report, err);
}

static int
print_names(const struct plan *plan, struct jrn_error *err)
{
	struct jrn_buf text = {0};
	int rc;

	for (size_t i = 0; i < plan->doomed; i++)
		jrn_buf_printf(&text, "%s\n", plan->receivers[i].name);
	rc = output_write(&text, err);
	jrn_buf_release(&text);
	return rc;
}

static void
summarise(const struct plan *plan, bool dry_run)
{
	struct jrn_buf size = {0};

	if (!plan->need.found) {
		message_warn("the journal knows of no task, so nothing is "
			     "removed; jrn-checkpoint --ack records one that "
			     "is on another host");
		return;
	}
	format_size(&size, plan->bytes);
	message_note("%s %zu of %s (%s); the slowest task, \"%s\", "
		     "has passed sequence %" PRIu64,
	    dry_run ? "would remove" : "removed", plan->doomed,
	    counted(plan->count, "receiver").text, jrn_buf_text(&size),
	    jrn_buf_text(&plan->need.holder), plan->need.passed);
	jrn_buf_release(&size);
}

static int
check_call(const struct options *options, struct jrn_error *err)
{
	if (options_need_journal(options, err) < 0)
		return err->code;
	if (journal_folder(&options->model) != NULL)
		return JRN_OK;
	jrn_fail(err, JRN_EUSAGE, "\"%s\" is not a journal's folder",
	    options->model.journal);
	return jrn_hint(err, "Name the folder that holds the .JRN files.");
}

int
prune_main(const struct options *options, const struct prune_flags *flags,
    struct jrn_error *err)
{
	struct plan plan = {0};
	int64_t keep = 0;
	int rc;

	if ((flags->keep != NULL &&
		duration_parse("--keep", flags->keep, false, &keep, err) < 0) ||
	    check_call(options, err) < 0)
		return err->code;
	rc = make_plan(&plan, &options->model,
	    keep > 0 ? clock_now() - keep : INT64_MAX, err);
	if (rc == JRN_OK && !flags->dry_run)
		rc = remove_doomed(&plan, options->model.journal, err);
	if (rc == JRN_OK)
		summarise(&plan, flags->dry_run);
	if (rc == JRN_OK && options->json)
		rc = print_json(&plan, flags->dry_run, err);
	else if (rc == JRN_OK && flags->dry_run)
		rc = print_names(&plan, err);
	free(plan.receivers);
	jrn_buf_release(&plan.need.holder);
	return rc;
}
