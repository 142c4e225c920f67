/* A column's type, from the words of a statement to those of the catalog. */
#include <string.h>

#include "db/mysql/ddl_parser.h"
#include "db/mysql/types.h"

/* Longer phrases come before those that begin them. */
static const struct {
	const char *words;
	const char *name;
} aliases[] = {
    {"BOOL|BOOLEAN|INT1", "tinyint"},
    {"INT2", "smallint"},
    {"INT3|MIDDLEINT", "mediumint"},
    {"INT4|INTEGER", "int"},
    {"INT8|SERIAL", "bigint"},
    {"DEC|NUMERIC|FIXED", "decimal"},
    {"FLOAT4", "float"},
    {"FLOAT8|DOUBLE PRECISION|REAL", "double"},
    {"CHAR VARYING|CHARACTER VARYING|NCHAR VARYING|NCHAR VARCHAR|NVARCHAR",
	"varchar"},
    {"CHARACTER|NCHAR", "char"},
    {"LONG VARBINARY", "mediumblob"},
    {"LONG VARCHAR|LONG", "mediumtext"},
};

static const char *const texts[] = {
    "tinytext", "text", "mediumtext", "longtext", "char", "varchar"};
static const char *const blobs[] = {
    "tinyblob", "blob", "mediumblob", "longblob", "binary", "varbinary"};

enum { PLAIN_TEXT = 1, LONG_TEXT = 3, STRING_TYPES = 6 };

static bool
is(const struct ddl_type *type, const char *name)
{
	return strcmp(type->name, name) == 0;
}

void
ddl_put_label(struct jrn_buf *out, const char *label, size_t len)
{
	static const char specials[] = "\0\n\r\\", letters[] = "0nr\\";

	jrn_buf_putc(out, '\'');
	for (size_t i = 0; i < len; i++) {
		const char *special =
		    memchr(specials, label[i], sizeof specials - 1);

		if (special != NULL || label[i] == '\'')
			jrn_buf_putc(out, special != NULL ? '\\' : '\'');
		jrn_buf_add(out,
		    special != NULL ? &letters[special - specials] : &label[i],
		    1);
	}
	jrn_buf_putc(out, '\'');
}

static void
read_labels(struct parser *p, struct ddl_type *type)
{
	struct jrn_buf labels = {0}, label = {0};

	do {
		p->is_lost |= p->in.token != TOKEN_STRING;
		jrn_buf_reset(&label);
		lexer_text(&p->in, &label);
		lexer_next(&p->in);
		while (label.len > 0 && label.data[label.len - 1] == ' ')
			jrn_buf_set_len(&label, label.len - 1);
		if (labels.len > 0)
			jrn_buf_putc(&labels, ',');
		ddl_put_label(&labels, jrn_buf_text(&label), label.len);
		labels.failed |= label.failed;
	} while (lexer_accept(&p->in, ","));
	jrn_buf_release(&label);
	type->labels = draft_keep(&p->draft, &labels);
}

static void
read_type_name(struct parser *p, struct ddl_type *type)
{
	if (lexer_accept(&p->in, "NATIONAL") ||
	    lexer_sees(&p->in, "NCHAR|NVARCHAR"))
		type->charset = "utf8mb3";
	type->is_serial = type->is_unsigned = lexer_sees(&p->in, "SERIAL");
	type->argument_count = lexer_sees(&p->in, "BOOL|BOOLEAN");
	type->arguments[0] = (uint32_t)type->argument_count;
	if ((p->in.sql_mode & MODE_REAL_AS_FLOAT) &&
	    lexer_accept(&p->in, "REAL"))
		type->name = "float";
	for (size_t i = 0;
	     type->name == NULL && i < sizeof aliases / sizeof *aliases; i++)
		if (lexer_accept_any(&p->in, aliases[i].words))
			type->name = aliases[i].name;
	if (type->name == NULL)
		type->name = take_keyword(p);
	if (is(type, "geometrycollection") && p->world->flavour == MY_MYSQL)
		type->name = "geomcollection";
}

bool
type_accept_charset(struct parser *p, struct ddl_type *type)
{
	const bool is_collation = lexer_accept(&p->in, "COLLATE");

	if (!is_collation &&
	    !lexer_accept_any(&p->in, "CHARACTER SET|CHAR SET|CHARSET"))
		return false;
	(void)lexer_accept(&p->in, "=");
	*(is_collation ? &type->collation : &type->charset) = take_keyword(p);
	return true;
}

void
type_read(struct parser *p, struct ddl_type *type)
{
	*type = (struct ddl_type){0};
	read_type_name(p, type);
	if (lexer_accept(&p->in, "(")) {
		if (is(type, "enum") || is(type, "set"))
			read_labels(p, type);
		else
			type->arguments[0] = take_size(p);
		type->argument_count = 1;
		if (lexer_accept(&p->in, ","))
			type->arguments[type->argument_count++] = take_size(p);
		expect(p, ")");
	}
	for (;;) {
		type->zerofill |= lexer_sees(&p->in, "ZEROFILL");
		if (lexer_accept_any(&p->in, "UNSIGNED|ZEROFILL"))
			type->is_unsigned = true;
		else if (lexer_accept(&p->in, "BINARY"))
			type->wants_binary = true;
		else if (!lexer_accept(&p->in, "SIGNED") &&
		    !type_accept_charset(p, type))
			return;
	}
}

/* The part of a collation's name that is its character set. */
static const char *
charset_of(struct parser *p, const char *collation)
{
	const size_t len = strcspn(collation, "_");

	if (len == strlen("utf8") && strncmp(collation, "utf8", len) == 0)
		return "utf8mb3";
	return draft_copy(&p->draft, collation, len);
}

const char *
type_collation(struct parser *p, const struct ddl_type *type, const char *usual)
{
	const char *named = type->collation;
	const char *charset =
	    charset_of(p, type->charset != NULL ? type->charset : usual);
	struct ddl_charset known = {.collation = ""};
	struct jrn_buf name = {0};

	/* MariaDB has collations that serve several character sets. */
	if (named != NULL && strncmp(named, "uca", strlen("uca")) == 0)
		jrn_buf_printf(&name, "%s_%s", charset, named);
	else if (named != NULL)
		jrn_buf_printf(&name, "%s%s", charset = charset_of(p, named),
		    named + strcspn(named, "_"));
	else if (type->wants_binary && strcmp(charset, "binary") != 0)
		jrn_buf_printf(&name, "%s_bin", charset);
	p->is_lost |= !p->world->charset(p->world, charset, &known);
	if (name.len == 0)
		jrn_buf_puts(
		    &name, type->charset != NULL ? known.collation : usual);
	return draft_keep(&p->draft, &name);
}

static int
rank_in(const char *const *names, const struct ddl_type *type)
{
	for (int i = 0; i < STRING_TYPES; i++)
		if (is(type, names[i]))
			return i;
	return -1;
}

/* TEXT(n) is the smallest kind that holds n, and binary text is bytes. */
static const char *
settle_string(struct parser *p, struct ddl_type *type)
{
	const char *usual = table_note(&p->draft.table, NOTE_COLLATION);
	const char *collation = "binary";
	struct ddl_charset charset = {.longest = 1};
	int rank = rank_in(blobs, type);

	if (rank < 0 && (rank = rank_in(texts, type)) < 0 &&
	    type->labels == NULL)
		return "";
	if (rank < 0 || is(type, texts[rank]))
		collation = type_collation(
		    p, type, usual != NULL ? usual : p->world->collation);
	if (rank < 0)
		return collation;
	(void)p->world->charset(p->world, charset_of(p, collation), &charset);
	if (rank == PLAIN_TEXT && type->arguments[0] > 0) {
		const uint64_t bytes =
		    (uint64_t)type->arguments[0] * charset.longest;

		for (rank = 0;
		     rank < LONG_TEXT && bytes >> 8 * (rank + 1) != 0;)
			rank++;
	}
	if (rank > LONG_TEXT && type->argument_count == 0)
		type->arguments[0] = 1;
	type->argument_count = rank > LONG_TEXT;
	type->name =
	    strcmp(collation, "binary") == 0 ? blobs[rank] : texts[rank];
	return strcmp(collation, "binary") == 0 ? "" : collation;
}

/* MariaDB always shows an integer's width, and MySQL hardly ever. */
static void
settle_integer(const struct parser *p, struct ddl_type *type, uint32_t size)
{
	static const uint8_t digits[] = {0, 3, 5, 8, 10, 0, 0, 0, 20};
	const bool is_flag = is(type, "tinyint") && type->arguments[0] == 1 &&
	    !type->is_unsigned;

	if (is(type, "year")) {
		type->is_unsigned = type->zerofill = false;
		type->arguments[0] = type->arguments[0] == 2 ? 2 : 4;
	} else if (type->arguments[0] == 0) {
		type->arguments[0] =
		    digits[size] + (uint32_t)(!type->is_unsigned && size < 8);
	}
	type->argument_count =
	    p->world->flavour == MY_MARIADB || type->zerofill || is_flag;
}

static void
settle_sizes(struct parser *p, struct ddl_type *type)
{
	struct my_type known;

	my_type_parse(&known, type->name);
	p->is_lost |= known.name == NULL || !is(type, known.name) ||
	    ((known.type == JRN_T_ENUM || known.type == JRN_T_SET) &&
		type->labels == NULL);
	if (known.type == JRN_T_INT) {
		settle_integer(p, type, known.size);
	} else if (known.type == JRN_T_DECIMAL || known.type == JRN_T_BITS) {
		if (type->arguments[0] == 0)
			type->arguments[0] = known.size;
		type->argument_count = known.type == JRN_T_DECIMAL ? 2 : 1;
	} else if (known.type == JRN_T_FLOAT && type->argument_count == 1) {
		type->name = type->arguments[0] > 24 ? "double" : "float";
		type->argument_count = 0;
	} else if (known.type >= JRN_T_TIME && known.type <= JRN_T_INSTANT) {
		type->argument_count = type->arguments[0] > 0;
	}
}

void
type_settle(
    struct parser *p, const struct ddl_type *type, struct jrn_column *column)
{
	struct ddl_type settled = *type;
	struct jrn_buf native = {0};
	struct jrn_error err;

	column->collation = settle_string(p, &settled);
	if (is(type, "json") && p->world->flavour == MY_MARIADB)
		column->collation = "utf8mb4_bin";
	settle_sizes(p, &settled);
	jrn_buf_puts(&native, settled.name);
	if (settled.labels != NULL)
		jrn_buf_printf(&native, "(%s)", settled.labels);
	else if (settled.argument_count == 1)
		jrn_buf_printf(&native, "(%u)", settled.arguments[0]);
	else if (settled.argument_count == 2)
		jrn_buf_printf(&native, "(%u,%u)", settled.arguments[0],
		    settled.arguments[1]);
	jrn_buf_puts(&native, settled.is_unsigned ? " unsigned" : "");
	jrn_buf_puts(&native, settled.zerofill ? " zerofill" : "");
	column->native = draft_keep(&p->draft, &native);
	p->is_lost |= (p->in.sql_mode & MODE_FOREIGN) != 0 &&
	    p->world->flavour == MY_MARIADB;
	if (!p->is_lost &&
	    my_type_describe(column, p->world->flavour, &p->arena, &err) < 0)
		p->is_lost = true;
}

/* An enum's labels may move, but a set's text follows their order. */
static bool
keeps_labels(const struct jrn_column *from, const struct jrn_column *to)
{
	uint32_t at = 0;

	for (uint32_t i = 0; i < from->label_count; i++) {
		if (from->type == JRN_T_ENUM && at < to->label_count &&
		    strcmp(from->labels[i], to->labels[at]) != 0)
			at = 0;
		while (at < to->label_count &&
		    strcmp(from->labels[i], to->labels[at]) != 0)
			at++;
		if (at == to->label_count)
			return false;
		at += at + 1 < to->label_count;
	}
	return true;
}

/* The fewest and the most characters or bytes that fill the column. */
static uint64_t
capacity(const struct jrn_column *column, bool at_least)
{
	struct my_type type;

	my_type_parse(&type, column->native);
	if (type.most_bytes != 0)
		return at_least ? type.most_bytes / 4 : type.most_bytes;
	return column->size == 0 && type.argument_count == 0 ? UINT32_MAX
							     : column->size;
}

/* CHAR forgets trailing spaces, and BINARY pads. */
static bool
keeps_strings(const struct jrn_column *from, const struct jrn_column *to)
{
	if ((to->flags & JRN_COL_FIXED) &&
	    (to->type == JRN_T_BYTES || !(from->flags & JRN_COL_FIXED)))
		return false;
	return capacity(to, true) >= capacity(from, false);
}

static bool
keeps_integers(const struct jrn_column *from, const struct jrn_column *to)
{
	if (my_type_is(to, "year") ||
	    (to->flags & ~from->flags & JRN_COL_UNSIGNED) != 0)
		return false;
	return to->size >=
	    from->size + ((from->flags & ~to->flags & JRN_COL_UNSIGNED) != 0);
}

bool
type_keeps_values(const struct jrn_column *from, const struct jrn_column *to)
{
	const bool same_charset = strncmp(from->collation, to->collation,
				      strcspn(from->collation, "_") + 1) == 0;

	if (from->type != to->type ||
	    (!same_charset &&
		strncmp(to->collation, "utf8mb4", strlen("utf8mb4")) != 0))
		return false;
	if (same_charset && strcmp(from->native, to->native) == 0)
		return true;
	switch (from->type) {
	case JRN_T_INT:
		return keeps_integers(from, to);
	case JRN_T_FLOAT:
		return strcmp(to->native, "double") == 0 &&
		    strchr(from->native, '(') == NULL;
	case JRN_T_DECIMAL:
		return to->scale == from->scale && to->size >= from->size &&
		    (to->flags & ~from->flags & JRN_COL_UNSIGNED) == 0;
	case JRN_T_TEXT:
	case JRN_T_BYTES:
		return keeps_strings(from, to);
	case JRN_T_TIME:
	case JRN_T_TIMESTAMP:
	case JRN_T_INSTANT:
		return to->scale >= from->scale;
	case JRN_T_ENUM:
	case JRN_T_SET:
		return keeps_labels(from, to);
	default:
		return false;
	}
}
