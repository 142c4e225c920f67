/* Questions that every driver asks of an alteration. */
#include <string.h>

#include "db/write.h"

bool
change_renames(
    const struct alteration *alteration, const struct column_change *change)
{
	return change->at >= 0 && !change->drop &&
	    strcmp(alteration->shape->columns[change->at].name,
		change->column.name) != 0;
}

bool
change_flips_null(
    const struct alteration *alteration, const struct column_change *change)
{
	return change->at >= 0 && !change->drop &&
	    ((alteration->shape->columns[change->at].flags ^
		 change->column.flags) &
		JRN_COL_NOT_NULL) != 0;
}
