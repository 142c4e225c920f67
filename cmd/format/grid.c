/* Lining up columns.  Each cell is kept with a tab after it, which escaped text
 * cannot hold. */
#include <inttypes.h>
#include <string.h>

#include "format/grid.h"
#include "format/value.h"

void
grid_titles(struct grid *grid, const char *titles)
{
	for (; *titles != '\0'; titles++)
		jrn_buf_putc(&grid->cells, *titles == '|' ? '\t' : *titles);
	jrn_buf_putc(&grid->cells, '\t');
}

void
grid_text(struct grid *grid, const char *text)
{
	format_name(&grid->cells, *text != '\0' ? text : "-");
	jrn_buf_putc(&grid->cells, '\t');
}

void
grid_count(struct grid *grid, uint64_t count)
{
	jrn_buf_printf(&grid->cells, "%" PRIu64 "\t", count);
}

void
grid_size(struct grid *grid, uint64_t bytes)
{
	format_size(&grid->cells, bytes);
	jrn_buf_putc(&grid->cells, '\t');
}

void
grid_time(struct grid *grid, int64_t time)
{
	if (time != 0)
		format_local_time(&grid->cells, time);
	jrn_buf_puts(&grid->cells, time != 0 ? "\t" : "-\t");
}

static int
width_of(const char *cell)
{
	int width = 0;

	for (; *cell != '\t'; cell++)
		width += ((uint8_t)*cell & 0xc0) != 0x80;
	return width;
}

void
grid_finish(struct grid *grid, struct jrn_buf *out)
{
	const size_t columns = strlen(grid->sides);
	const char *cells =
	    grid->cells.failed ? "" : jrn_buf_text(&grid->cells);
	int widths[GRID_COLUMNS] = {0};
	size_t at = 0;

	for (const char *c = cells; *c != '\0'; c += strcspn(c, "\t") + 1) {
		if (width_of(c) > widths[at])
			widths[at] = width_of(c);
		at = (at + 1) % columns;
	}
	for (const char *c = cells; *c != '\0'; c += strcspn(c, "\t") + 1) {
		const int room = widths[at] - width_of(c);
		const int before = grid->sides[at] == 'r' ? room : 0;

		jrn_buf_printf(
		    out, "%*s%.*s", before, "", (int)strcspn(c, "\t"), c);
		if ((at = (at + 1) % columns) == 0)
			jrn_buf_putc(out, '\n');
		else
			jrn_buf_printf(out, "%*s", room - before + 2, "");
	}
	out->failed |= grid->cells.failed;
	jrn_buf_release(&grid->cells);
}
