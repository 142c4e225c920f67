/* The small steps of reading a statement: names, counts and lists. */
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "db/mysql/binlog_row.h"
#include "db/mysql/ddl_parser.h"
#include "format/value.h"

void
expect(struct parser *p, const char *words)
{
	p->is_lost |= !lexer_accept_any(&p->in, words);
}

const char *
take_name(struct parser *p)
{
	struct jrn_buf text = {0};

	if (!lexer_at_name(&p->in) && p->in.token != TOKEN_STRING) {
		p->is_lost = true;
		return "";
	}
	lexer_text(&p->in, &text);
	lexer_next(&p->in);
	return draft_keep(&p->draft, &text);
}

static const char *
in_lower_case(struct parser *p, const char *name)
{
	struct jrn_buf lower = {0};
	locale_t unicode = (locale_t)0;

	for (size_t left = strlen(name), len; left > 0;
	     left -= len, name += len) {
		uint32_t code;

		if ((len = utf8_decode(name, left, &code)) <= 1) {
			len = 1;
			jrn_buf_putc(
			    &lower, (char)tolower((unsigned char)*name));
			continue;
		}
		if (unicode == (locale_t)0)
			unicode =
			    newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
		binlog_put_utf8(&lower,
		    unicode != (locale_t)0 ? towlower_l(code, unicode) : code);
	}
	if (unicode != (locale_t)0)
		freelocale(unicode);
	return draft_keep(&p->draft, &lower);
}

const char *
take_keyword(struct parser *p)
{
	return in_lower_case(p, take_name(p));
}

uint32_t
take_size(struct parser *p)
{
	uint64_t count = 0;

	p->is_lost |= p->in.token != TOKEN_NUMBER;
	for (const char *c = p->in.start; c < p->in.at && !p->is_lost; c++) {
		count = count * 10 + (uint64_t)(*c - '0');
		p->is_lost = !isdigit((unsigned char)*c) || count > UINT32_MAX;
	}
	lexer_next(&p->in);
	return (uint32_t)count;
}

const char *
take_database(struct parser *p)
{
	return p->world->folds_names ? take_keyword(p) : take_name(p);
}

/* Tables and databases fold alike. */
static const char *
take_qualified(struct parser *p, const char **database)
{
	const char *name;

	(void)lexer_accept(&p->in, ".");
	name = take_database(p);
	*database = p->statement->database;
	if (!lexer_accept(&p->in, "."))
		return name;
	*database = name;
	return take_database(p);
}

static bool
is_same_name(struct parser *p, const char *a, const char *b)
{
	if (!p->world->folds_names || strcmp(a, b) == 0)
		return strcmp(a, b) == 0;
	return strlen(a) == strlen(b) &&
	    strcmp(in_lower_case(p, a), in_lower_case(p, b)) == 0;
}

bool
is_ours(struct parser *p, const char *database)
{
	const bool is_same = is_same_name(p, database, p->world->database);

	p->world->was_named |= is_same;
	return is_same;
}

const char *
take_table(struct parser *p)
{
	const char *database;
	const char *name = take_qualified(p, &database);

	return is_ours(p, database) ? name : NULL;
}

const struct jrn_table *
find_table(struct parser *p, const char *name)
{
	const struct jrn_catalog *tables = p->world->tables;

	for (size_t i = 0; name != NULL && i < tables->count; i++)
		if (is_same_name(p, tables->tables[i]->name, name))
			return tables->tables[i];
	return NULL;
}

const char *
text_since(struct parser *p, const struct lexer *from)
{
	struct jrn_buf text = {0};

	lexer_render(*from, &p->in, &text);
	return draft_keep(&p->draft, &text);
}

bool
at_item_end(const struct parser *p)
{
	return p->in.token == TOKEN_END ||
	    lexer_sees(&p->in, ",|)|;|PARTITION BY|REMOVE PARTITIONING");
}

void
skip_item(struct parser *p)
{
	while (!at_item_end(p))
		lexer_skip(&p->in);
}
