/* SQL text that every engine writes alike, given its dialect. */
#ifndef DB_SQL_H
#define DB_SQL_H

#include "db/write.h"

struct dialect {
	char quote_open;
	char quote_close;
	bool has_schemas;
	bool has_one_writer;    /* so a second connection only waits */
	bool names_ignore_case; /* "Val" and "val" are one column */
	/* Any DDL, create() and add_indexes() too, first commits what the open
	 * transaction has written, even if it then fails.  Later writes are in
	 * a new one, and no rollback undoes the DDL. */
	bool ddl_commits;
	size_t max_name_bytes; /* 0 for no bound */
	/* For our own tables: a key of up to 128 bytes that is compared byte by
	 * byte, text of any length, and what follows the closing bracket. */
	const char *name_type;
	const char *text_type;
	const char *table_options;
	/* Appends the marker of parameter `number`, counted from 1, as a value
	 * for that column. */
	void (*parameter)(struct jrn_buf *sql, const struct jrn_column *column,
	    uint32_t number);
	/* Appends the test that the column is the very same as the parameter;
	 * NULL for a plain =.
	 */
	void (*same)(struct jrn_buf *sql, const struct jrn_column *column,
	    uint32_t number);
	/* What goes before and after a condition so that it finds at most one
	 * row. */
	void (*one_row_open)(
	    struct jrn_buf *sql, const struct jrn_table *shape);
	const char *one_row_close;
	bool limits_by_top; /* TOP after the verb stands for those, and LIMIT */
	/* Appends the table as UPDATE and DELETE name it; NULL for sql_table.
	 */
	void (*write_target)(
	    struct jrn_buf *sql, const struct jrn_table *shape);
	const char *insert_override; /* between the columns and VALUES */
	const char *is_null;         /* after a column; NULL for " IS NULL" */
	/* Appends the type that an input of a formula is cast to, or nothing.
	 * May be NULL. */
	void (*input_type)(struct jrn_buf *sql, const struct jrn_column *input);
	/* Appends a statement that changes nothing, and fails if no column can
	 * have the type.  NULL if CAST will do. */
	void (*type_trial)(struct jrn_buf *sql, const char *type);
	/* Whether a table of this engine has lasting record numbers; NULL if
	 * none has. */
	bool (*has_numbers)(const struct jrn_table *table);
};

void sql_name(
    struct jrn_buf *sql, const struct dialect *dialect, const char *name);
/* The quoted name, after its schema where the dialect has them. */
void sql_table(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *table);
/* The quoted names of some columns, with commas between them. */
void sql_columns(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *table, struct jrn_columns columns);

/* Whether the test holds for its schema, its name or a column's. */
bool sql_any_name(
    const struct jrn_table *table, bool (*test)(const char *name));

/* The first `wanted` that is in no quoted name or string, or else the NUL. */
const char *sql_find(
    const struct dialect *dialect, const char *text, char wanted);
/* Appends the statement, with `mark` and a number from 1 for each parameter. */
void sql_number_parameters(struct jrn_buf *sql, const struct dialect *dialect,
    const struct statement *statement, const char *mark);

/* The name that an index asks for where indexes and tables share one set of
 * names.  It is `name`, filled in, or else the index's own. */
enum { SQL_INDEX_NAME = 512 };
const char *sql_index_name(char name[SQL_INDEX_NAME],
    const struct jrn_table *table, const struct jrn_index *index);

/* Whether two plain indexes are on columns of the same names. */
bool sql_same_index_columns(const struct jrn_table *table,
    const struct jrn_index *index, const struct jrn_table *other_table,
    const struct jrn_index *other);

/* ?1, ?2 and so on, for dialect.parameter. */
void sql_numbered_marker(
    struct jrn_buf *sql, const struct jrn_column *column, uint32_t number);

/* What joins the tests of a condition, which count from 0, and what ends it. */
const char *sql_before_test(uint32_t number);
const char *sql_after_tests(uint32_t count);

/* Whether the value takes part in a write. */
static inline bool
value_is_given(const struct jrn_value *value)
{
	return value->kind != JRN_UNCHANGED && value->kind != JRN_ABSENT;
}

static inline bool
columns_have(struct jrn_columns columns, uint32_t at)
{
	for (uint32_t i = 0; i < columns.count; i++)
		if (columns.at[i] == at)
			return true;
	return false;
}

/* Whether a formula gives the column its value. */
bool write_has_formula(const struct row_write *write, uint32_t column);

/* The statement for a write.  Its parameters are the given values of `set`,
 * then the inputs of any formulas, then the values of `match` that are not
 * NULL, each in their order. */
void sql_write(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_write *write);

/* What follows the list of columns in the statement for a search.  Its
 * parameters are the values of `match` that are not NULL.  Any TOP is the
 * caller's. */
void sql_search(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct row_search *search);

/* Appends one formula as a value.  *parameters counts those of the statement;
 * without it, every input is NULL. */
void sql_formula(struct jrn_buf *sql, const struct dialect *dialect,
    const struct formulas *formulas, uint32_t index, uint32_t *parameters);

/* The prepared statements of one table: writes that differ only in their values
 * share one.  Starts zeroed, and holds a bounded number. */
struct write_cache {
	struct write_cache_slot *slots;
	size_t count;
	size_t next_victim;
	struct jrn_buf pattern;
};

/* Points *statement at the driver's handle for writes of this pattern.  Returns
 * JRN_OK if it is ready, and JRN_END if the driver must prepare it: *statement
 * then holds NULL, or an evicted handle to free first.  A handle left NULL is
 * asked for again. */
int write_cache_find(struct write_cache *cache, const struct jrn_table *shape,
    const struct row_write *write, void ***statement, struct jrn_error *err);
void write_cache_release(
    struct write_cache *cache, void (*free_statement)(void *statement));

/* The error for a write that matched `rows` rows, when it had to match one. */
int write_count_error(enum write_op op, uint64_t rows, struct jrn_error *err);

/* The error for a statement on our own tables that had to change one row. */
int write_state_error(const struct db *db, struct jrn_error *err);

/* The index that becomes a new table's PRIMARY KEY, or NULL. */
const struct jrn_index *sql_primary_index(const struct jrn_table *table);

/* Whether SQL from a journal is a mere fragment: its quotes and brackets close,
 * and outside quotes it has no semicolon, comment or subquery. */
bool sql_is_fragment(const char *text);
/* In any letter case, and even within a longer word or quotes. */
bool sql_contains(const char *text, const char *part);

#endif
