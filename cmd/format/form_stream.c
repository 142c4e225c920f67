/* --format jrn: the entries as they were read, so with the same sequences and
 * hashes, and a target cannot tell the stream from the journal. */
#include <inttypes.h>
#include <unistd.h>

#include "cli/message.h"
#include "format/printer.h"

static int
begin(struct printer *printer, struct jrn_error *err)
{
	struct jrn_header header = *jrn_reader_header(printer->reader);

	header.start = *jrn_reader_checkpoint(printer->reader);
	header.resume_len = 0;
	return jrn_writer_open_stream(&printer->writer,
	    printer->spool.is_open ? printer->spool.fd : STDOUT_FILENO, &header,
	    jrn_reader_catalog(printer->reader), &printer->model->writer, err);
}

static int
change(struct printer *printer, const struct jrn_entry *entry,
    struct jrn_error *err)
{
	return jrn_writer_add(printer->writer, entry, err);
}

static int
end(struct printer *printer, struct jrn_error *err)
{
	const int rc = jrn_writer_finish(printer->writer, err);

	jrn_writer_close(printer->writer);
	printer->writer = NULL;
	return rc;
}

const struct form form_stream = {
    .is_verbatim = true, .begin = begin, .change = change, .end = end};

int
printer_refuse_filter(struct jrn_error *err)
{
	jrn_fail(err, JRN_EUSAGE,
	    "--format jrn cannot leave out tables or entries: each commit has "
	    "a hash of them all");
	return jrn_hint(err,
	    "Give the filters to the command that reads the stream, and use no "
	    "model that has \"tables\" or \"exclude\".");
}

void
printer_warn_of_start(const struct jrn_place *from)
{
	if (from->seq > from->checkpoint.seq + 1)
		message_warn("a stream has whole transactions: it begins at "
			     "sequence %" PRIu64 ", before --from",
		    from->checkpoint.seq + 1);
}
