/* Stored entries, one a line.  A whole change from the reader is several of
 * them: UB and UP, then a BL for each part of a large value. */
#ifndef FORMAT_LINE_H
#define FORMAT_LINE_H

#include "format/report.h"
#include "format/spool.h"

struct line {
	enum jrn_entry_type type;
	uint64_t seq; /* 0 for none */
	const struct jrn_entry *entry;
	const struct jrn_value *image;           /* the row to show, or NULL */
	const struct jrn_part *part;             /* BL */
	const struct jrn_checkpoint *checkpoint; /* CM, HB; NULL if none */
};

/* Starts zeroed but for the switches. */
struct page {
	struct report out;
	bool colour;
	bool verbose;
	struct jrn_buf scratch;
	/* The time last written in JSON, which a transaction's lines share. */
	int64_t time;
	struct jrn_buf time_text;
};

struct flag_name {
	uint32_t flag;
	const char *name;
};

/* The flags of an entry; a NULL name ends them. */
extern const struct flag_name entry_flag_names[];

size_t line_count(const struct jrn_entry *entry);
/* Leaves line->checkpoint NULL. */
void line_at(const struct jrn_entry *entry, size_t index, struct line *line);
/* Whether the line carries its table's definition. */
bool line_defines(const struct line *line);

void line_as_text(struct page *page, const struct line *line);
void line_as_json(struct page *page, const struct line *line);
/* Bytes, or text that is not UTF-8. */
bool json_needs_base64(const struct jrn_value *value);
/* Writes what has gathered to the spool, or with NULL to standard output. */
int page_flush(
    struct page *page, const struct spool *spool, struct jrn_error *err);
void page_release(struct page *page);

#endif
