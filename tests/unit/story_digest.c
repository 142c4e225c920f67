/* Digests of every field of entries and tables, to compare them by. */
#include <string.h>

#include "story.h"

static void
add(uint64_t *digest, uint64_t n)
{
	*digest = (*digest ^ n) * UINT64_C(0x100000001b3);
	*digest ^= *digest >> 29;
}

static void
add_bytes(uint64_t *digest, const char *bytes, size_t len)
{
	add(digest, len);
	for (size_t i = 0; i < len; i++)
		add(digest, (uint8_t)bytes[i]);
}

static void
add_text(uint64_t *digest, const char *text)
{
	add_bytes(digest, text, strlen(text));
}

static void
add_values(uint64_t *digest, const struct jrn_value *values, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		add(digest, values[i].kind);
		if (values[i].kind >= JRN_TEXT)
			add_bytes(digest, values[i].bytes, values[i].len);
		else if (values[i].kind >= JRN_INT)
			add(digest, values[i].u);
	}
}

static void
add_pos(uint64_t *digest, const struct jrn_pos *pos)
{
	add(digest, pos->high);
	add(digest, pos->low);
	add_text(digest, pos->text);
}

static void
add_positions(uint64_t *digest, const struct jrn_columns *columns)
{
	add(digest, columns->count);
	for (uint32_t i = 0; i < columns->count; i++)
		add(digest, columns->at[i]);
}

static void
add_column(uint64_t *digest, const struct jrn_column *column)
{
	add(digest, column->id);
	add_text(digest, column->name);
	add(digest, column->type);
	add(digest, column->flags);
	add(digest, column->size);
	add(digest, (uint64_t)column->scale);
	add_text(digest, column->native);
	add_text(digest, column->collation);
	add_text(digest, column->expression);
	for (uint32_t i = 0; i < column->label_count; i++)
		add_text(digest, column->labels[i]);
	add_values(digest, &column->fill, 1);
}

static void
add_foreign_key(uint64_t *digest, const struct jrn_foreign_key *key)
{
	add_text(digest, key->name);
	add_positions(digest, &key->columns);
	add_text(digest, key->parent_schema);
	add_text(digest, key->parent_name);
	for (uint32_t i = 0; i < key->columns.count; i++)
		add_text(digest, key->parent_columns[i]);
	add(digest, key->on_delete);
	add(digest, key->on_update);
	add(digest, key->deferrable);
}

static void
add_table(uint64_t *digest, const struct jrn_table *table)
{
	add(digest, table->id);
	add_text(digest, table->engine);
	add_text(digest, table->schema);
	add_text(digest, table->name);
	add(digest, table->flags);
	for (uint32_t i = 0; i < table->column_count; i++)
		add_column(digest, &table->columns[i]);
	add_positions(digest, &table->key);
	for (uint32_t i = 0; i < table->index_count; i++) {
		add_text(digest, table->indexes[i].name);
		add(digest, table->indexes[i].flags);
		add_positions(digest, &table->indexes[i].columns);
		add_text(digest, table->indexes[i].native);
	}
	for (uint32_t i = 0; i < table->foreign_key_count; i++)
		add_foreign_key(digest, &table->foreign_keys[i]);
	for (uint32_t i = 0; i < table->note_count; i++) {
		add_text(digest, table->notes[i].key);
		add_text(digest, table->notes[i].value);
	}
}

uint64_t
digest_catalog(const struct jrn_catalog *catalog)
{
	uint64_t digest = 1;

	for (size_t i = 0; i < catalog->count; i++)
		add_table(&digest, catalog->tables[i]);
	return digest;
}

static void
add_txn(uint64_t *digest, const struct jrn_txn *txn)
{
	add_text(digest, txn->id);
	add_text(digest, txn->user);
	add(digest, (uint64_t)txn->time);
	add_pos(digest, &txn->pos);
	add(digest, (uint64_t)txn->captured);
	add_bytes(digest, txn->resume, txn->resume_len);
}

static void
add_member(uint64_t *digest, const struct jrn_member *member)
{
	add_text(digest, member->name);
	add_text(digest, member->old_name);
	add(digest, member->bound);
	add(digest, member->column);
	add_values(digest, member->values, member->value_count);
}

static void
add_cut(uint64_t *digest, const struct jrn_cut *cut)
{
	add_pos(digest, &cut->pos);
	for (size_t i = 0; i < cut->ticket_count; i++) {
		add(digest, cut->tickets[i].first);
		add(digest, cut->tickets[i].last);
	}
}

uint64_t
digest_entry(const struct jrn_entry *entry)
{
	uint64_t digest = entry->type;

	add(&digest, entry->flags);
	add_txn(&digest, entry->txn);
	add(&digest, entry->ticket);
	add(&digest, entry->member_rank);
	add(&digest, entry->row_estimate);
	if (entry->table == NULL)
		return digest;
	add_table(&digest, entry->table);
	if (entry->previous != NULL)
		add_table(&digest, entry->previous);
	if (entry->before != NULL)
		add_values(&digest, entry->before, entry->table->column_count);
	add(&digest, entry->row != NULL);
	if (entry->row != NULL)
		add_values(&digest, entry->row, entry->table->column_count);
	if (entry->member != NULL)
		add_member(&digest, entry->member);
	if (entry->cut != NULL)
		add_cut(&digest, entry->cut);
	return digest;
}
