/* SQL for finishing a target that every engine writes alike. */
#include "db/schema.h"
#include "db/sql.h"

void
sql_foreign_key(struct jrn_buf *sql, const struct dialect *dialect,
    const struct jrn_table *shape, const struct jrn_foreign_key *key)
{
	static const char *const actions[] = {[JRN_NO_ACTION] = "NO ACTION",
	    [JRN_RESTRICT] = "RESTRICT",
	    [JRN_CASCADE] = "CASCADE",
	    [JRN_SET_NULL] = "SET NULL",
	    [JRN_SET_DEFAULT] = "SET DEFAULT"};
	const struct jrn_table parent = {
	    .schema = key->parent_schema, .name = key->parent_name};

	jrn_buf_puts(sql, "FOREIGN KEY (");
	sql_columns(sql, dialect, shape, key->columns);
	jrn_buf_puts(sql, ") REFERENCES ");
	sql_table(sql, dialect, &parent);
	for (uint32_t i = 0; i < key->columns.count; i++) {
		jrn_buf_puts(sql, i > 0 ? ", " : " (");
		sql_name(sql, dialect, key->parent_columns[i]);
	}
	jrn_buf_printf(sql, ") ON DELETE %s ON UPDATE %s",
	    actions[key->on_delete], actions[key->on_update]);
}
