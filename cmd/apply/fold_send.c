/* Sending a table's net changes: the deletes, which free keys and unique
 * values, then the updates, then the inserts.  Rows that give the same columns
 * go as a set if they are enough to pay for it, and otherwise one by one. */
#include <stdlib.h>

#include "apply/fold.h"
#include "db/sql.h"

enum { FEWEST_IN_SET = 100, MOST_SETS = 16 };

enum step { STEP_DELETE, STEP_NEVER, STEP_UPDATE, STEP_INSERT };

struct sending {
	const struct fold *fold;
	const struct write_ops *ops;
	enum step step;
	const struct jrn_value **rows; /* room for all */
	struct jrn_value *match;       /* room for one */
};

static bool
takes_step(enum fate fate, enum step step)
{
	static const enum step steps[] = {[FATE_DELETE] = STEP_DELETE,
	    [FATE_REPLACE] = STEP_DELETE,
	    [FATE_NEVER] = STEP_NEVER,
	    [FATE_UPDATE] = STEP_UPDATE,
	    [FATE_INSERT] = STEP_INSERT};

	return steps[fate] == step ||
	    (fate == FATE_REPLACE && step == STEP_INSERT);
}

static enum write_op
op_of(enum step step)
{
	if (step == STEP_INSERT)
		return WRITE_INSERT;
	return step == STEP_UPDATE ? WRITE_UPDATE : WRITE_DELETE;
}

/* No write expects no row, so that one is waited for. */
static int
expect_none(const struct sending *sending, struct jrn_error *err)
{
	struct db *db = sending->fold->table->db;
	uint64_t rows;

	if (sending->ops->flush(db, &rows, err) < 0)
		return err->code;
	if (rows == 0)
		return JRN_OK;
	db->failed_tag = sending->fold->first_tag;
	return jrn_fail(
	    err, JRN_EDATA, "a row to insert is in the target already");
}

static int
send_one(const struct sending *sending, const struct jrn_value *row,
    struct jrn_error *err)
{
	const struct fold *fold = sending->fold;
	const struct row_write write = {.op = op_of(sending->step),
	    .set = sending->step >= STEP_UPDATE ? row : NULL,
	    .match = sending->step != STEP_INSERT ? sending->match : NULL,
	    .any_count = sending->step == STEP_NEVER,
	    .tag = fold->first_tag};

	for (uint32_t i = 0; i < fold->key.count; i++)
		sending->match[fold->key.at[i]] = row[fold->key.at[i]];
	if (sending->ops->write(fold->table, &write, err) < 0)
		return err->code;
	return sending->step == STEP_NEVER ? expect_none(sending, err) : JRN_OK;
}

static int
send_inserts(const struct sending *sending, const struct row_set *set,
    struct jrn_error *err)
{
	struct target_table *table = sending->fold->table;

	/* A bulk load that is under way may have other columns. */
	if (sending->ops->flush(table->db, NULL, err) < 0)
		return err->code;
	for (size_t i = 0; i < set->count; i++)
		if (sending->ops->load(table, set->rows[i], set->tag, err) < 0)
			return err->code;
	return JRN_OK;
}

static int
send_alike(const struct sending *sending, const struct jrn_value *const *rows,
    size_t count, struct jrn_error *err)
{
	const struct row_set set = {.op = op_of(sending->step),
	    .key = sending->fold->key,
	    .rows = rows,
	    .count = count,
	    .must_match = sending->step == STEP_NEVER ? 0 : count,
	    .tag = sending->fold->first_tag};
	int rc = JRN_END;

	if (count >= FEWEST_IN_SET && set.op == WRITE_INSERT)
		rc = send_inserts(sending, &set, err);
	else if (count >= FEWEST_IN_SET && sending->ops->write_set != NULL)
		rc = sending->ops->write_set(sending->fold->table, &set, err);
	for (size_t i = 0; rc == JRN_END && i < count; i++)
		if (send_one(sending, rows[i], err) < 0)
			return err->code;
	return rc < 0 ? rc : JRN_OK;
}

/* Moves the rows that give the same columns as the first to the front, in their
 * order, and counts them. */
static size_t
gather_alike(const struct jrn_value **rows, size_t count, uint32_t columns)
{
	size_t alike = 1;

	for (size_t i = 1; i < count; i++) {
		const struct jrn_value *row = rows[i];
		uint32_t at = 0;

		while (at < columns &&
		    value_is_given(&row[at]) == value_is_given(&rows[0][at]))
			at++;
		if (at < columns)
			continue;
		rows[i] = rows[alike];
		rows[alike++] = row;
	}
	return alike;
}

static int
send_step(const struct sending *sending, struct jrn_error *err)
{
	const struct fold *fold = sending->fold;
	const struct jrn_value **rows = sending->rows;
	size_t count = 0;

	for (size_t i = 0; i < fold->count; i++)
		if (takes_step(fold->rows[i]->fate, sending->step))
			rows[count++] = fold->rows[i]->values;
	for (unsigned sets = 0; count > 0; sets++) {
		size_t alike = count;

		if (sending->step >= STEP_UPDATE)
			alike = sets < MOST_SETS
			    ? gather_alike(
				  rows, count, fold->table->shape->column_count)
			    : 1;
		if (send_alike(sending, rows, alike, err) < 0)
			return err->code;
		rows += alike;
		count -= alike;
	}
	return JRN_OK;
}

int
fold_send(struct fold *fold, const struct write_ops *ops, struct jrn_error *err)
{
	const uint32_t columns = fold->table->shape->column_count;
	struct sending sending = {fold, ops, STEP_DELETE,
	    jrn_arena_array(
		&fold->arena, fold->count, sizeof(const struct jrn_value *)),
	    jrn_arena_array(&fold->arena, columns, sizeof *sending.match)};
	int rc = JRN_OK;

	if (sending.rows == NULL || sending.match == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < columns; i++)
		sending.match[i].kind = JRN_ABSENT;
	for (; rc == JRN_OK && sending.step <= STEP_INSERT; sending.step++)
		rc = send_step(&sending, err);
	fold_empty(fold);
	return rc;
}
