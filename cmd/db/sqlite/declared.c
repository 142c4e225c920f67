/* Values for a column whose type a model chose.  SQLite would store any value
 * there, so it is we who make it one of that type. */
#include "db/fit.h"
#include "db/sqlite/sqlite.h"

/* A column with numeric affinity holds a decimal as an integer or a float. */
int
lite_fit_declared(const struct jrn_column *from, const struct jrn_column *to,
    const struct holds *holds, const struct jrn_value *in,
    struct jrn_value *out, struct jrn_arena *arena, struct jrn_error *err)
{
	struct jrn_column strict = *to;

	if (to->type != JRN_T_ANY)
		strict.flags &= ~(uint32_t)JRN_COL_DYNAMIC;
	if (to->type == JRN_T_DECIMAL &&
	    lite_affinity(to->native, false) == AFFINITY_NUMERIC) {
		strict.type = JRN_T_INT;
		strict.size = sizeof(int64_t);
		if (fit_value(from, &strict, holds, in, out, arena, err) ==
		    JRN_OK)
			return JRN_OK;
		strict.type = JRN_T_FLOAT;
	}
	if (fit_value(from, &strict, holds, in, out, arena, err) < 0)
		return err->code;
	if (to->type != JRN_T_INSTANT)
		return JRN_OK;
	return fit_value(&strict, to, holds, out, out, arena, err);
}
