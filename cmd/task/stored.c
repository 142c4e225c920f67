/* jrn_txn_state has a row for each task, and jrn_table_state two for each of
 * its tables: its state, and the structure that it follows.  Both lie in the
 * target's default schema. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "db/sql.h"
#include "format/value.h"
#include "task/encode.h"
#include "task/stored.h"

#define OF_TASK " WHERE task_name = ? AND server_name = ?"

static const char task_rows[] = DB_TASK_ROWS;
static const char table_rows[] = DB_TABLE_ROWS;

/* A statement: some words, one of our tables, and more words. */
struct request {
	const char *head;
	const char *table;
	const char *tail;
	const char *params[6];
	bool one_row;
	bool at_once;
	db_row_fn *take;
	void *context;
};

static int
send(struct db *db, const struct request *request, struct jrn_error *err)
{
	const struct jrn_table table = {
	    .schema = db->default_schema, .name = request->table};
	const struct write_ops *ops = db->engine->write;
	const size_t most = sizeof request->params / sizeof *request->params;
	struct statement statement = {
	    .params = request->params, .one_row = request->one_row};
	struct jrn_buf sql = {0};
	int rc;

	while (statement.param_count < most &&
	    request->params[statement.param_count] != NULL)
		statement.param_count++;
	jrn_buf_printf(&sql, "%s ", request->head);
	sql_table(&sql, db->engine->dialect, &table);
	jrn_buf_puts(&sql, request->tail);
	statement.sql = sql.data;
	rc = jrn_buf_check(&sql, err);
	if (rc == JRN_OK && (request->at_once || request->take != NULL))
		rc = ops->query(
		    db, &statement, request->take, request->context, err);
	else if (rc == JRN_OK)
		rc = ops->run(db, &statement, err);
	jrn_buf_release(&sql);
	return rc;
}

static int
has_table(struct db *db, const char *name, bool *exists, struct jrn_error *err)
{
	const struct write_ops *ops = db->engine->write;
	struct target_table *table;
	const int rc = ops->open(db, db->default_schema, name, &table, err);

	if (rc < 0)
		return rc;
	*exists = rc == JRN_OK;
	if (*exists)
		ops->close(table);
	return JRN_OK;
}

int
stored_exists(struct db *db, bool *exists, struct jrn_error *err)
{
	return has_table(db, task_rows, exists, err);
}

/* Another task may be making the same table at this moment. */
static int
create_table(struct db *db, const char *name, const struct jrn_buf *columns,
    struct jrn_error *err)
{
	const struct request request = {
	    "CREATE TABLE", name, columns->data, .at_once = true};
	struct jrn_error later;
	bool exists = false;
	int rc;

	if ((rc = jrn_buf_check(columns, err)) < 0 ||
	    (rc = has_table(db, name, &exists, err)) < 0 || exists)
		return rc;
	if ((rc = send(db, &request, err)) < 0 &&
	    has_table(db, name, &exists, &later) == JRN_OK && exists)
		return JRN_OK;
	return rc;
}

int
stored_create(struct db *db, struct jrn_error *err)
{
	const struct dialect *dialect = db->engine->dialect;
	const char *name = dialect->name_type, *text = dialect->text_type;
	struct jrn_buf tasks = {0}, tables = {0};
	int rc;

	jrn_buf_printf(&tables,
	    " (task_name %s NOT NULL, server_name %s NOT NULL, "
	    "table_id %s NOT NULL, state %s NOT NULL, "
	    "PRIMARY KEY (task_name, server_name, table_id)) %s",
	    name, name, name, text, dialect->table_options);
	jrn_buf_printf(&tasks,
	    " (task_name %s NOT NULL, server_name %s NOT NULL, "
	    "%ccheckpoint%c %s NOT NULL, version %s NOT NULL, "
	    "state %s NOT NULL, PRIMARY KEY (task_name, server_name)) %s",
	    name, name, dialect->quote_open, dialect->quote_close, text, name,
	    text, dialect->table_options);
	/* The table that stored_exists() looks for comes last. */
	if ((rc = create_table(db, table_rows, &tables, err)) == JRN_OK)
		rc = create_table(db, task_rows, &tasks, err);
	jrn_buf_release(&tasks);
	jrn_buf_release(&tables);
	return rc;
}

static int
take_task(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	return task_decode(context, row->kind == JRN_TEXT ? row->bytes : "",
	    row->len, task_rows, err);
}

static int
take_table(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	return task_table_decode(context,
	    row->kind == JRN_TEXT ? row->bytes : "", row->len, table_rows, err);
}

/* The task's row is read first: if a writer comes between the two, the version
 * is the older one, and the next compare-and-set fails. */
int
stored_read(struct db *db, struct task_state *state, struct jrn_error *err)
{
	struct request request = {"SELECT state FROM", task_rows, OF_TASK,
	    {state->name.data, state->server.data}, .take = take_task};
	struct task_state read = {0};
	int rc;

	request.context = &read;
	rc = send(db, &request, err);
	request.table = table_rows;
	request.take = take_table;
	if (rc == JRN_OK && read.instance != 0 &&
	    (rc = send(db, &request, err)) == JRN_OK) {
		task_state_release(state);
		*state = read;
		return JRN_OK;
	}
	task_state_release(&read);
	return rc;
}

static int
note_same(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	(void)row;
	(void)err;
	*(bool *)context = false;
	return JRN_OK;
}

static const char *
number_text(char text[INT_TEXT], uint64_t number)
{
	(void)snprintf(text, INT_TEXT, "%" PRIu64, number);
	return text;
}

int
stored_differs(struct db *db, const struct task_state *state, bool lock,
    bool *differs, struct jrn_error *err)
{
	char version[INT_TEXT];
	const struct request touch = {"UPDATE", task_rows,
	    " SET version = version" OF_TASK,
	    {state->name.data, state->server.data}, .at_once = true};
	const struct request look = {"SELECT version FROM", task_rows,
	    OF_TASK " AND version = ?",
	    {state->name.data, state->server.data,
		number_text(version, state->version)},
	    .take = note_same, .context = differs};

	if (lock && send(db, &touch, err) < 0)
		return err->code;
	*differs = true;
	return send(db, &look, err);
}

static int
write_task(struct db *db, const struct task_state *state, uint64_t old_version,
    struct jrn_error *err)
{
	const struct dialect *dialect = db->engine->dialect;
	struct jrn_buf checkpoint = {0}, line = {0}, tail = {0};
	char version[INT_TEXT], old[INT_TEXT];
	int rc;

	task_checkpoint_text(state, &checkpoint);
	task_encode(state, &line);
	jrn_buf_printf(&tail,
	    old_version != 0 ? " SET %ccheckpoint%c = ?, version = ?, "
			       "state = ?" OF_TASK " AND version = ?"
			     : " (%ccheckpoint%c, version, state, task_name, "
			       "server_name) VALUES (?, ?, ?, ?, ?)",
	    dialect->quote_open, dialect->quote_close);
	tail.failed |= checkpoint.failed || line.failed;
	if ((rc = jrn_buf_check(&tail, err)) == JRN_OK) {
		const struct request request = {
		    old_version != 0 ? "UPDATE" : "INSERT INTO", task_rows,
		    tail.data,
		    {checkpoint.data, number_text(version, state->version),
			line.data, state->name.data, state->server.data,
			old_version != 0 ? number_text(old, old_version)
					 : NULL},
		    .one_row = true};

		rc = send(db, &request, err);
	}
	jrn_buf_release(&checkpoint);
	jrn_buf_release(&line);
	jrn_buf_release(&tail);
	return rc;
}

int
stored_write_version(struct db *db, const struct task_state *state,
    uint64_t old_version, struct jrn_error *err)
{
	struct jrn_buf line = {0};
	char version[INT_TEXT], old[INT_TEXT];
	int rc;

	task_encode(state, &line);
	if ((rc = jrn_buf_check(&line, err)) == JRN_OK) {
		const struct request request = {"UPDATE", task_rows,
		    " SET version = ?, state = ?" OF_TASK " AND version = ?",
		    {number_text(version, state->version), line.data,
			state->name.data, state->server.data,
			number_text(old, old_version)},
		    .one_row = true};

		rc = send(db, &request, err);
	}
	jrn_buf_release(&line);
	return rc;
}

#define FOLLOWED_SUFFIX "-structure"

struct row_id {
	char text[INT_TEXT + sizeof FOLLOWED_SUFFIX];
};

static struct row_id
row_id_of(uint64_t table_id, const char *suffix)
{
	struct row_id id;

	(void)snprintf(
	    id.text, sizeof id.text, "%" PRIu64 "%s", table_id, suffix);
	return id;
}

static int
write_row(struct db *db, const struct task_state *state, struct row_id id,
    const struct jrn_buf *line, bool *stored, struct jrn_error *err)
{
	const struct request request = {*stored ? "UPDATE" : "INSERT INTO",
	    table_rows,
	    *stored ? " SET state = ?" OF_TASK " AND table_id = ?"
		    : " (state, task_name, server_name, table_id) "
		      "VALUES (?, ?, ?, ?)",
	    {line->data, state->name.data, state->server.data, id.text},
	    .one_row = true};

	*stored = true;
	return jrn_buf_check(line, err) < 0 ? err->code
					    : send(db, &request, err);
}

int
stored_write_table(struct db *db, const struct task_state *state,
    struct task_table *table, struct jrn_error *err)
{
	struct jrn_buf line = {0};
	int rc;

	task_table_encode(table, &line);
	rc = write_row(
	    db, state, row_id_of(table->id, ""), &line, &table->stored, err);
	if (rc == JRN_OK && table->followed.dirty) {
		jrn_buf_reset(&line);
		task_followed_encode(table, &line);
		rc = write_row(db, state, row_id_of(table->id, FOLLOWED_SUFFIX),
		    &line, &table->followed.stored, err);
	}
	table->dirty = table->followed.dirty = false;
	jrn_buf_release(&line);
	return rc;
}

static int
delete_rows(struct db *db, const struct task_state *state, const char *table,
    struct jrn_error *err)
{
	const struct request request = {"DELETE FROM", table, OF_TASK,
	    .params = {state->name.data, state->server.data}};

	return send(db, &request, err);
}

static int
delete_removed_tables(
    struct db *db, struct task_state *state, struct jrn_error *err)
{
	for (size_t i = 0; i < state->removed.count; i++) {
		const struct row_id id = row_id_of(state->removed.at[i], "");
		const struct row_id followed =
		    row_id_of(state->removed.at[i], FOLLOWED_SUFFIX);
		const struct request request = {"DELETE FROM", table_rows,
		    OF_TASK " AND table_id IN (?, ?)",
		    .params = {state->name.data, state->server.data, id.text,
			followed.text}};

		if (send(db, &request, err) < 0)
			return err->code;
	}
	numbers_release(&state->removed);
	return JRN_OK;
}

int
stored_write(struct db *db, struct task_state *state, uint64_t old_version,
    struct jrn_error *err)
{
	int rc = write_task(db, state, old_version, err);

	/* Someone may have deleted a task's row by hand, and left its tables'.
	 */
	if (rc == JRN_OK && old_version == 0)
		rc = delete_rows(db, state, table_rows, err);
	if (rc == JRN_OK)
		rc = delete_removed_tables(db, state, err);
	for (size_t i = 0; rc == JRN_OK && i < state->table_count; i++)
		if (state->tables[i]->dirty || state->tables[i]->followed.dirty)
			rc = stored_write_table(
			    db, state, state->tables[i], err);
	return rc;
}

int
stored_delete(
    struct db *db, const struct task_state *state, struct jrn_error *err)
{
	if (delete_rows(db, state, task_rows, err) < 0)
		return err->code;
	return delete_rows(db, state, table_rows, err);
}

/* Collects names as strings, one after another. */
static int
take_names(void *context, const struct jrn_value *row, struct jrn_error *err)
{
	for (size_t i = 0; i < 2; i++) {
		jrn_buf_add(context, row[i].bytes, row[i].len);
		jrn_buf_putc(context, '\0');
	}
	return jrn_buf_check(context, err);
}

int
task_list(struct db *db, task_fn *take, void *context, struct jrn_error *err)
{
	struct jrn_buf names = {0};
	const struct request request = {"SELECT task_name, server_name FROM",
	    task_rows, " ORDER BY 1, 2", .take = take_names, .context = &names};
	bool exists = false;
	int rc = stored_exists(db, &exists, err);

	if (rc == JRN_OK && exists)
		rc = send(db, &request, err);
	for (size_t at = 0; rc == JRN_OK && at < names.len;) {
		struct task_state state = {0};

		text_set(&state.name, names.data + at);
		at += strlen(names.data + at) + 1;
		text_set(&state.server, names.data + at);
		at += strlen(names.data + at) + 1;
		if (state.name.failed || state.server.failed)
			rc = jrn_fail_memory(err);
		else if ((rc = stored_read(db, &state, err)) == JRN_OK)
			rc = take(context, &state, err);
		task_state_release(&state);
	}
	jrn_buf_release(&names);
	return rc;
}
