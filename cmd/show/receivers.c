/* jrn-seek's list of receivers. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/message.h"
#include "format/grid.h"
#include "format/report.h"
#include "format/value.h"
#include "show/show.h"

/* What a receiver holds; all 0 when that is no entry. */
struct span {
	uint64_t first_seq;
	uint64_t last_seq;
	int64_t first_time;
	int64_t last_time;
};

static struct span
span_of(const struct jrn_receiver_info *info)
{
	if (info->end.seq == info->start.seq)
		return (struct span){0};
	return (struct span){info->start.seq + 1, info->end.seq,
	    info->first_time, info->end.time};
}

static const char *
state_of(const struct jrn_receiver_info *info)
{
	return info->sealed ? "sealed" : "open";
}

static bool
follows_gap(const struct jrn_receiver_info *list, size_t i)
{
	return i > 0 && list[i].number != list[i - 1].number + 1;
}

static void
warn_of_gaps(const struct jrn_receiver_info *list, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (follows_gap(list, i))
			message_warn(
			    "the journal has a gap: %s missing between %s and "
			    "%s, after sequence %" PRIu64 " and before %" PRIu64
			    "; see jrn-recovery(7)",
			    counted(list[i].number - list[i - 1].number - 1,
				"receiver")
				.text,
			    list[i - 1].name, list[i].name, list[i - 1].end.seq,
			    list[i].start.seq + 1);
}

static void
grid_sequence(struct grid *grid, uint64_t seq)
{
	if (seq != 0)
		grid_count(grid, seq);
	else
		grid_text(grid, "");
}

static void
list_as_text(
    const struct jrn_receiver_info *list, size_t count, struct jrn_buf *out)
{
	struct grid grid = {.sides = "lrrllllrl"};

	grid_titles(
	    &grid, "RECEIVER|FIRST|LAST|FROM|TO|START_POS|END_POS|SIZE|STATE");
	for (size_t i = 0; i < count; i++) {
		const struct span span = span_of(&list[i]);

		grid_text(&grid, list[i].name);
		grid_sequence(&grid, span.first_seq);
		grid_sequence(&grid, span.last_seq);
		grid_time(&grid, span.first_time);
		grid_time(&grid, span.last_time);
		grid_text(&grid, list[i].start.pos.text);
		grid_text(&grid, list[i].end.pos.text);
		grid_size(&grid, list[i].size);
		grid_text(&grid, state_of(&list[i]));
	}
	grid_finish(&grid, out);
}

static void
list_as_json(
    const struct jrn_receiver_info *list, size_t count, struct report *out)
{
	report_open(out, NULL, '{');
	report_open(out, "receivers", '[');
	for (size_t i = 0; i < count; i++) {
		const struct span span = span_of(&list[i]);

		report_open(out, NULL, '{');
		report_text(out, "receiver", list[i].name);
		report_sequence(out, "first_seq", span.first_seq);
		report_sequence(out, "last_seq", span.last_seq);
		report_time(out, "first_time", span.first_time);
		report_time(out, "last_time", span.last_time);
		report_text(out, "start_pos", list[i].start.pos.text);
		report_text(out, "end_pos", list[i].end.pos.text);
		report_count(out, "size", list[i].size);
		report_count(out, "tail_bytes", list[i].tail_bytes);
		report_text(out, "state", state_of(&list[i]));
		report_bool(out, "after_gap", follows_gap(list, i));
		report_close(out, '}');
	}
	report_close(out, ']');
	report_close(out, '}');
	report_end_line(out);
}

int
show_receivers(const struct options *options, struct jrn_error *err)
{
	struct jrn_receiver_info *list = NULL;
	struct report report = {0};
	size_t count = 0;
	int rc = options_need_journal(options, err);

	if (rc == JRN_OK)
		rc = jrn_receivers_list(
		    options->model.journal, &list, &count, err);
	if (rc < 0)
		return rc;
	if (options->json)
		list_as_json(list, count, &report);
	else
		list_as_text(list, count, &report.text);
	rc = output_write(&report.text, err);
	warn_of_gaps(list, count);
	jrn_buf_release(&report.text);
	free(list);
	return rc;
}
