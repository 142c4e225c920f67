/* One line on a terminal, once work has gone on for a second: rows, rate and
 * time left.  It shows nothing elsewhere, or under -q, and messages erase it
 * first.  Any thread may call these. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdint.h>

/* `total` is an estimate, or 0 when there is none; `unit` is "rows", say. */
void progress_begin(const char *doing, const char *unit, uint64_t total);
/* Where the total is not known in units, the time left can come from a journal:
 * the work is that of the sequences after `after`, up to `last`. */
void progress_span(uint64_t after, uint64_t last);
void progress_reach(uint64_t seq);
/* Names the table at work; the text is copied. */
void progress_subject(const char *subject);
/* Cheap enough to call for every row. */
void progress_add(uint64_t count);
void progress_end(void);

#endif
