/* A disk beneath the library's I/O, which counts, fails and loses power.
 *
 * The tests named test_journal_* are linked with ld --wrap, so that the calls
 * of libjrn/io.h and the allocator come here.  A sync only notes what would
 * survive: none reaches the real disk. */
#ifndef TESTS_DISK_H
#define TESTS_DISK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum disk_fault {
	DISK_HEALTHY,
	DISK_FAIL_CALL,      /* one call fails; a write, half done */
	DISK_DIE,            /* likewise, and all later ones do nothing */
	DISK_FAIL_ALLOCATION /* one allocation fails */
};

struct disk {
	enum disk_fault fault;
	uint64_t countdown;        /* calls or allocations that succeed first */
	bool struck;               /* the fault happened */
	void (*before_read)(void); /* called once, to stage a race */
	uint64_t bytes_read;
	uint64_t opens;
	uint64_t allocations;
	size_t largest_allocation;
};

extern struct disk disk;

/* Also clears the counters. */
void disk_arm(enum disk_fault fault, uint64_t countdown);
/* Begins to follow what is durable, of files made from now on. */
void disk_track(void);
/* Loses or tears, at random, whatever was not synced, and stops following. */
void disk_cut_power(void);

#endif
