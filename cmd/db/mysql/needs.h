/* What --check does for either method of capture. */
#ifndef DB_MYSQL_NEEDS_H
#define DB_MYSQL_NEEDS_H

#include "db/capture.h"
#include "db/mysql/driver.h"

#define ABSENT "jrn_no_such_table"

struct checking {
	struct my *my;
	struct findings *findings;
	struct jrn_buf account; /* quoted */
	struct jrn_buf problem;
	struct jrn_buf cure;
};

struct need {
	const char *privilege;
	const char *trial;
	const char *purpose;
	bool blocks;
	bool is_global; /* it is granted on *.* */
};

int needs_read_account(struct checking *checking, struct jrn_error *err);
/* Makes a finding of the problem and the cure, and empties them. */
void needs_report(struct checking *checking, bool blocks);
/* Leaves the server's answer in my->failure. */
int needs_try(struct my *my, const char *sql, struct jrn_error *err);
bool needs_denied(const struct my *my);
/* Reports that the user lacks it. */
void needs_grant(struct checking *checking, const struct need *need);
void needs_release(struct checking *checking);

#endif
