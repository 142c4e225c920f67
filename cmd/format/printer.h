/* Entries in any --format, for jrn-dump and for jrn-apply --exec.
 *
 * One output runs from printer_begin() to printer_end(), and stands alone: a
 * script has its settings, and a stream its header and its end marker. */
#ifndef FORMAT_PRINTER_H
#define FORMAT_PRINTER_H

#include "cli/options.h"
#include "db/script.h"
#include "format/line.h"

#define PRINTER_FORMATS "text|json|sql|debezium|jrn"

struct printer;

/* One format.  It has `line` or `change`; the rest may be NULL. */
struct form {
	/* It carries every entry of whole transactions, or nothing. */
	bool is_verbatim;
	bool is_script;
	int (*begin)(struct printer *printer, struct jrn_error *err);
	void (*line)(struct page *page, const struct line *line);
	int (*change)(struct printer *printer, const struct jrn_entry *entry,
	    struct jrn_error *err);
	void (*rest)(struct printer *printer);
	int (*end)(struct printer *printer, struct jrn_error *err);
};

extern const struct form form_sql, form_undo, form_debezium, form_stream;

/* Starts zeroed. */
struct printer {
	const struct form *form;
	const struct model *model;
	struct jrn_reader *reader;
	struct page page;
	struct spool spool; /* takes the output, while it is open */
	uint32_t types;     /* a bit for each type of line that is wanted */
	uint64_t last;      /* no line after this sequence is */
	bool is_holding;    /* some output is in memory */
	bool is_at_rest;    /* it has begun, and no transaction is under way */
	uint64_t size_at_rest; /* with a spool */

	struct script script;
	bool in_transaction; /* of the script */
	uint64_t statements;
	struct jrn_writer *writer;
};

/* Chooses the format.  `dialect` may be NULL. */
int printer_open(struct printer *printer, const struct options *options,
    const char *dialect, bool undo, struct jrn_error *err);
/* Begins an output where the reader stands. */
int printer_begin(
    struct printer *printer, struct jrn_reader *reader, struct jrn_error *err);
/* Takes the entry that the reader gave last. */
int printer_add(struct printer *printer, const struct jrn_entry *entry,
    struct jrn_error *err);
/* Says that a checkpoint or a chunk's end went by, whether added or not. */
void printer_rest(struct printer *printer);
/* With a spool: drops what was added since then. */
int printer_take_back(struct printer *printer, struct jrn_error *err);
int printer_flush(struct printer *printer, struct jrn_error *err);
int printer_end(struct printer *printer, struct jrn_error *err);
void printer_close(struct printer *printer);

/* For a verbatim form: when a filter is given, and of where --from led. */
int printer_refuse_filter(struct jrn_error *err);
void printer_warn_of_start(const struct jrn_place *from);

/* For the forms: puts the sequence and the table before the message in *err,
 * and warns that the output lacks what the entry did. */
int printer_blame(
    const struct jrn_entry *entry, const char *verb, struct jrn_error *err);
void printer_warn(const struct jrn_entry *entry, const char *consequence);

#endif
