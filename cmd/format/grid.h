/* Text in columns that line up. */
#ifndef FORMAT_GRID_H
#define FORMAT_GRID_H

#include "jrn.h"

#define GRID_COLUMNS 12

/* Starts zeroed but for `sides`.  Cells fill it row by row. */
struct grid {
	const char *sides; /* for each column, l or r: where its text stands */
	struct jrn_buf cells;
};

/* Adds a cell for each word of "TABLE|INSERTS". */
void grid_titles(struct grid *grid, const char *titles);
/* Escapes it; "" shows as "-". */
void grid_text(struct grid *grid, const char *text);
void grid_count(struct grid *grid, uint64_t count);
void grid_size(struct grid *grid, uint64_t bytes);
/* 0 shows as "-". */
void grid_time(struct grid *grid, int64_t time);
/* Appends the grid to *out, and releases it. */
void grid_finish(struct grid *grid, struct jrn_buf *out);

#endif
