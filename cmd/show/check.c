/* jrn-dump --check.  The reader verifies whatever it reads, and names any
 * damage; this reads it all. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/bound.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "format/line.h"
#include "format/value.h"
#include "show/show.h"

struct checked {
	uint64_t entries;
	uint64_t transactions;
	uint64_t first_seq;
	uint64_t last_seq;
	uint64_t tail_bytes;
};

static int
read_entries(struct bound *bound, struct checked *found, struct jrn_error *err)
{
	struct jrn_entry entry;
	int rc;

	progress_begin("checking", "entries",
	    bound->last != UINT64_MAX && bound->last > bound->reached
		? bound->last - bound->reached
		: 0);
	while ((rc = bound_next(bound, &entry, err)) == JRN_OK) {
		if (entry.type == JRN_HB)
			continue;
		progress_add(line_count(&entry));
		found->entries += line_count(&entry);
		found->transactions += entry.type == JRN_CM;
		if (found->first_seq == 0)
			found->first_seq = entry.seq;
		found->last_seq = entry.last_seq;
	}
	progress_end();
	return rc < 0 ? rc : JRN_OK;
}

static int
check_tails(const char *journal, struct checked *found, struct jrn_error *err)
{
	struct jrn_receiver_info *list = NULL;
	size_t count = 0;
	const int rc = jrn_receivers_list(journal, &list, &count, err);

	for (size_t i = 0; rc == JRN_OK && i < count; i++) {
		found->tail_bytes += list[i].tail_bytes;
		if (list[i].tail_bytes > 0)
			message_warn("%s has an unfinished tail of %s after "
				     "sequence %" PRIu64
				     ": a capture is writing it, or the next "
				     "will repair it",
			    list[i].name,
			    counted(list[i].tail_bytes, "byte").text,
			    list[i].end.seq);
	}
	free(list);
	return rc;
}

static int
print_findings(const struct checked *found, struct jrn_error *err)
{
	struct report report = {0};

	report_open(&report, NULL, '{');
	report_bool(&report, "ok", true);
	report_count(&report, "entries", found->entries);
	report_count(&report, "transactions", found->transactions);
	report_sequence(&report, "first_seq", found->first_seq);
	report_sequence(&report, "last_seq", found->last_seq);
	report_count(&report, "tail_bytes", found->tail_bytes);
	report_close(&report, '}');
	return report_print(&report, err);
}

int
show_check(const struct options *options, struct jrn_error *err)
{
	struct jrn_reader *reader;
	struct checked found = {0};
	struct bound bound;
	int rc = options_open_reader(options, &reader, err);

	if (rc < 0)
		return rc;
	if ((rc = bound_open(&bound, options, reader, err)) == JRN_OK)
		rc = read_entries(&bound, &found, err);
	if (rc == JRN_OK && bound.in_files &&
	    jrn_reader_header(reader)->kind == JRN_RECEIVER)
		rc = check_tails(options->model.journal, &found, err);
	jrn_reader_close(reader);
	if (rc < 0)
		return rc;
	message_note("no damage in %s, %s",
	    counted(found.entries, "entry").text,
	    counted(found.transactions, "transaction").text);
	return options->json ? print_findings(&found, err) : JRN_OK;
}
