/* Splitting a change into its stored entries. */
#include "format/line.h"

const struct flag_name entry_flag_names[] = {
    {JRN_MORE, "more"},
    {JRN_CASCADE_OWED, "cascade_owed"},
    {JRN_NEEDS_LOAD, "needs_load"},
    {JRN_REFRESH, "refresh"},
    {JRN_RESUMED, "resumed"},
    {JRN_RESUMABLE, "resumable"},
    {JRN_FOR_MEMBER, "for_member"},
    {0, NULL},
};

size_t
line_count(const struct jrn_entry *entry)
{
	return (entry->type == JRN_UP ? 2 : 1) + entry->part_count;
}

void
line_at(const struct jrn_entry *entry, size_t index, struct line *line)
{
	const size_t first_part = line_count(entry) - entry->part_count;

	*line = (struct line){
	    .type = entry->type,
	    .seq = entry->seq != 0 ? entry->seq + index : 0,
	    .entry = entry,
	};
	if (index >= first_part) {
		line->type = JRN_BL;
		line->part = &entry->parts[index - first_part];
	} else if (entry->type == JRN_UP && index == 0) {
		line->type = JRN_UB;
		line->image = entry->before;
	} else {
		line->image =
		    entry->type == JRN_DL ? entry->before : entry->row;
	}
}

bool
line_defines(const struct line *line)
{
	return line->type == JRN_CT || line->type == JRN_CG ||
	    line->type == JRN_LB;
}

int
page_flush(struct page *page, const struct spool *spool, struct jrn_error *err)
{
	int rc;

	if (page->scratch.failed || page->time_text.failed)
		return jrn_fail_memory(err);
	rc = spool != NULL ? spool_write(spool, &page->out.text, err)
			   : output_write(&page->out.text, err);
	jrn_buf_set_len(&page->out.text, 0);
	return rc;
}

void
page_release(struct page *page)
{
	jrn_buf_release(&page->out.text);
	jrn_buf_release(&page->scratch);
	jrn_buf_release(&page->time_text);
}
