/* Lists a journal's changes.  Build it with
 *	cc -o reader reader.c $(pkg-config --cflags --libs jrn) */
#include <inttypes.h>
#include <stdio.h>

#include <jrn.h>

int
main(int argc, char *argv[])
{
	struct jrn_reader *reader = NULL;
	struct jrn_entry entry;
	struct jrn_error err;
	int rc;

	if (argc != 2) {
		(void)fputs("usage: reader JOURNAL\n", stderr);
		return 2;
	}
	rc = jrn_reader_open(&reader, argv[1], &err);
	while (rc == JRN_OK &&
	    (rc = jrn_reader_next(reader, &entry, &err)) == JRN_OK)
		if (entry.table != NULL)
			printf("%" PRIu64 " %s %s\n", entry.seq,
			    jrn_entry_name(entry.type), entry.table->name);
	if (rc < 0)
		(void)fprintf(stderr, "reader: %s\n", err.message);
	jrn_reader_close(reader);
	return rc < 0 || fflush(stdout) != 0;
}
