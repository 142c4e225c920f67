/* Scripts for sqlite3.  Values get the storage classes that value.c gives. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "db/script.h"
#include "db/sqlite/sqlite.h"
#include "format/value.h"

static void
adopt(struct jrn_column *column)
{
	column->flags |= JRN_COL_DYNAMIC;
}

/* SQLite reads a decimal with a little more than a double's precision, and
 * rounds again: it can miss where the text lies near the middle of two doubles,
 * and at extreme exponents. */
static bool
reads_exactly(const char *text, double number)
{
	const double size = fabs(number);
	const double gap = size - nextafter(size, 0);

	if (number == 0)
		return true;
	return LDBL_MANT_DIG > DBL_MANT_DIG && size > 1e-20 && size < 1e20 &&
	    fabsl(strtold(text, NULL) - number) < 0.49L * gap;
}

/* An integer, multiplied or divided by powers of two. */
static void
add_binary_float(struct jrn_buf *sql, double number)
{
	enum { MOST_BITS = 62 };
	int power;
	int64_t whole = (int64_t)ldexp(frexp(number, &power), DBL_MANT_DIG);

	for (power -= DBL_MANT_DIG; whole % 2 == 0; whole /= 2)
		power++;
	jrn_buf_printf(sql, "(%" PRId64 " * 1.0", whole);
	for (int left = abs(power); left > 0; left -= MOST_BITS)
		jrn_buf_printf(sql, " %c %" PRId64, power > 0 ? '*' : '/',
		    INT64_C(1) << (left < MOST_BITS ? left : MOST_BITS));
	jrn_buf_putc(sql, ')');
}

static void
add_float(struct jrn_buf *sql, double number)
{
	char text[FLOAT_TEXT];

	format_float(text, number, sizeof number);
	if (isnan(number))
		jrn_buf_puts(sql, "'NaN'");
	else if (isinf(number))
		jrn_buf_puts(sql, number < 0 ? "-9e999" : "9e999");
	else if (reads_exactly(text, number))
		jrn_buf_printf(
		    sql, "%s%s", text, strpbrk(text, ".e") == NULL ? ".0" : "");
	else
		add_binary_float(sql, number);
}

/* Only JSON has escapes, and it has none for a NUL or for other bytes. */
static void
add_text(struct jrn_buf *sql, const char *text, size_t len)
{
	const bool is_plain = text_is_printable(text, len);
	struct jrn_buf spelled = {0};

	if (memchr(text, '\0', len) != NULL || !text_is_utf8(text, len)) {
		jrn_buf_puts(sql, "CAST(x'");
		format_hex(sql, text, len);
		jrn_buf_puts(sql, "' AS TEXT)");
		return;
	}
	if (is_plain)
		jrn_buf_add(&spelled, text, len);
	else
		json_string(&spelled, text, len);
	jrn_buf_puts(sql, is_plain ? "" : "json_extract(");
	lite_literal(sql, jrn_buf_text(&spelled));
	jrn_buf_puts(sql, is_plain ? "" : ", '$')");
	sql->failed |= spelled.failed;
	jrn_buf_release(&spelled);
}

static const char *
literal(struct jrn_buf *sql, const struct jrn_column *column,
    const struct jrn_value *value)
{
	if (value->kind == JRN_INT)
		jrn_buf_printf(sql, "%" PRId64, value->i);
	else if (value->kind == JRN_UINT)
		jrn_buf_printf(sql, "'%" PRIu64 "'", value->u);
	else if (value->kind == JRN_FLOAT)
		add_float(sql, value->f);
	else if (value->kind == JRN_TEXT)
		add_text(sql, value->len > 0 ? value->bytes : "", value->len);
	else
		format_value(sql, column, value, 0);
	return NULL;
}

/* Without an affinity a column holds both 1 and 1.0, which are equal. */
static const char *
same(const struct jrn_column *column, const struct jrn_value *value)
{
	if (value->kind == JRN_TEXT)
		return column->collation[0] != '\0' ? "@ = ? COLLATE BINARY"
						    : NULL;
	if (value->kind != JRN_BYTES &&
	    (column->type == JRN_T_ANY ||
		(column->native[0] != '\0' &&
		    lite_affinity(column->native, false) == AFFINITY_NONE)))
		return "@ = ? AND typeof(@) = typeof(?)";
	return NULL;
}

static void
guard_close(struct jrn_buf *sql, uint64_t seq)
{
	jrn_buf_printf(sql,
	    ";\n  UPDATE temp.jrn_undo SET undone = iif(changes() = 1, undone "
	    "+ 1, NULL); -- sequence %" PRIu64 "\n",
	    seq);
}

static void
guarded_commit(struct jrn_buf *sql, uint64_t statements)
{
	jrn_buf_printf(sql,
	    "UPDATE OR ROLLBACK temp.jrn_undo SET undone = iif(undone = "
	    "%" PRIu64 ", undone, NULL);\n"
	    "DROP TABLE temp.jrn_undo;\nCOMMIT;\n",
	    statements);
}

/* sqlite3 goes on after an error, so statements are counted.  The count has two
 * rows, or changes() would still be 1 after a statement that did not compile.
 */
const struct script_dialect sqlite_script = {
    .engine = "sqlite",
    .dialect = &lite_dialect,
    .holds = &(const struct holds){.zone_minutes = true},
    .settings = "",
    .adopt = adopt,
    .literal = literal,
    .same = same,
    .guarded_begin = "BEGIN;\nPRAGMA defer_foreign_keys = ON;\n"
		     "CREATE TEMP TABLE jrn_undo (undone "
		     "CONSTRAINT \"the row has changed since\" CHECK (undone "
		     "IS NOT NULL));\n"
		     "INSERT INTO temp.jrn_undo VALUES (0), (0);\n",
    .guard_open = "",
    .guarded_verb = " OR ABORT",
    .guard_close = guard_close,
    .guarded_commit = guarded_commit,
};
