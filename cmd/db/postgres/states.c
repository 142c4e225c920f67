/* The states of the captured relations, as jrn.structure has them.
 *
 * A feed starts with all that the source has, some of them still ahead of it.
 * Each that it then passes takes the place of the older ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/postgres/changes.h"

/* The first columns of jrn.structure. */
enum {
	F_ID,
	F_CAPTURE,
	F_PLACE,
	F_RELID,
	F_ROOT,
	F_EVENT,
	F_STALE,
	F_NEEDS_LOAD,
	F_LATE,
	F_FIRST,
	F_NAME,
	F_OLD_NAME,
	F_BOUND_COLUMN,
	F_BOUND,
	F_LAYOUT,
	F_DEFINITION,
	FIELD_COUNT
};

/* Only a late definition is ever needed before the feed brings it. */
#define READ_STATES                                                            \
	"SELECT id, capture, place, relid, root, event, stale, needs_load, "   \
	"late, "                                                               \
	"first, name, old_name, bound_column, bound, layout, "                 \
	"CASE WHEN late THEN definition END FROM jrn.structure WHERE capture " \
	"= $1 "

static size_t
position_of(const struct pg_relations *relations, uint32_t relid)
{
	size_t low = 0, high = relations->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (relations->items[middle]->relid < relid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct pg_relation *
pg_relation_find(const struct pg_relations *relations, uint32_t relid)
{
	const size_t at = position_of(relations, relid);

	return at < relations->count && relations->items[at]->relid == relid
	    ? relations->items[at]
	    : NULL;
}

/* NULL when out of memory. */
static struct pg_relation *
find_or_add(struct pg_relations *relations, uint32_t relid)
{
	struct pg_relation *relation = pg_relation_find(relations, relid);
	const size_t at = position_of(relations, relid);
	const size_t size = sizeof(struct pg_relation *);

	if (relation != NULL)
		return relation;
	if (relations->count == relations->cap) {
		const size_t cap = relations->cap * 2 + 16;
		struct pg_relation **items =
		    realloc(relations->items, cap * size);

		if (items == NULL)
			return NULL;
		relations->items = items;
		relations->cap = cap;
	}
	if ((relation = calloc(1, sizeof *relation)) == NULL)
		return NULL;
	relation->relid = relid;
	memmove(relations->items + at + 1, relations->items + at,
	    (relations->count++ - at) * size);
	relations->items[at] = relation;
	return relation;
}

int
pg_relation_describe(struct pg_relations *relations,
    const struct pgoutput_message *message, struct jrn_error *err)
{
	struct pg_relation *relation = find_or_add(relations, message->relid);
	struct jrn_arena *arena;

	if (relation == NULL)
		return jrn_fail_memory(err);
	arena = &relation->column_arena;
	jrn_arena_reset(arena);
	relation->binding.state_id = 0;
	relation->column_count = message->count;
	relation->columns = jrn_arena_array(
	    arena, message->count + 1, sizeof *relation->columns);
	if (relation->columns == NULL)
		return jrn_fail_memory(err);
	for (uint32_t i = 0; i < message->count; i++) {
		const char *name = message->columns[i].name;

		relation->columns[i] = message->columns[i];
		relation->columns[i].name =
		    jrn_arena_copy(arena, name, strlen(name));
		if (relation->columns[i].name == NULL)
			return jrn_fail_memory(err);
	}
	return JRN_OK;
}

/* DDL that lets writers in, such as a concurrent index build, can be passed and
 * pruned before an older row commits.  The oldest state then describes that. */
struct pg_state *
pg_state_at(const struct pg_relation *relation, uint64_t place)
{
	struct pg_state *state = relation != NULL ? relation->states : NULL;

	while (
	    state != NULL && state->next != NULL && state->next->place <= place)
		state = state->next;
	return state;
}

static void
free_state(struct pg_state *state)
{
	jrn_arena_release(&state->arena);
	free(state);
}

void
pg_state_enter(struct pg_relation *relation, const struct pg_state *state)
{
	while (relation->states != state) {
		struct pg_state *older = relation->states;

		relation->states = older->next;
		free_state(older);
	}
}

static bool
field_is(const struct jrn_value *field, const char *text)
{
	return field->kind == JRN_TEXT && field->len == strlen(text) &&
	    memcmp(field->bytes, text, field->len) == 0;
}

static bool
copy_field(
    struct pg_state *state, const struct jrn_value *field, const char **copy)
{
	if (field->kind != JRN_TEXT)
		return true;
	*copy = jrn_arena_copy(&state->arena, field->bytes, field->len);
	return *copy != NULL;
}

/* Each column is three numbers, and each number has a space after it. */
static bool
read_layout(struct pg_state *state, const char *layout)
{
	size_t spaces = 0;

	for (const char *c = layout; *c != '\0'; c++)
		spaces += *c == ' ';
	state->attribute_count = (uint32_t)(spaces / 3);
	state->attributes = jrn_arena_array(
	    &state->arena, spaces / 3 + 1, sizeof *state->attributes);
	for (size_t i = 0; state->attributes != NULL && i < spaces / 3; i++) {
		char *end;

		state->attributes[i].id = (uint32_t)strtoul(layout, &end, 10);
		state->attributes[i].type = (uint32_t)strtoul(end, &end, 10);
		state->attributes[i].modifier = (int32_t)strtol(end, &end, 10);
		layout = end;
	}
	return state->attributes != NULL;
}

static enum pg_event
read_event(const struct jrn_value *field)
{
	if (field_is(field, "added"))
		return PG_ADDED;
	if (field_is(field, "removed"))
		return PG_REMOVED;
	return field_is(field, "gone") ? PG_GONE : PG_SET;
}

/* NULL when out of memory. */
static struct pg_state *
read_state(const struct jrn_value *fields)
{
	struct pg_state *state = malloc(sizeof *state);
	const char *layout = "";

	if (state == NULL)
		return NULL;
	*state = (struct pg_state){.id = pg_field_number(&fields[F_ID]),
	    .place = pg_field_number(&fields[F_PLACE]),
	    .relid = (uint32_t)pg_field_number(&fields[F_RELID]),
	    .root = (uint32_t)pg_field_number(&fields[F_ROOT]),
	    .event = read_event(&fields[F_EVENT]),
	    .stale = field_is(&fields[F_STALE], "t"),
	    .needs_load = field_is(&fields[F_NEEDS_LOAD], "t"),
	    .late = field_is(&fields[F_LATE], "t"),
	    .first = field_is(&fields[F_FIRST], "t"),
	    .name = "",
	    .bound_column = (uint32_t)pg_field_number(&fields[F_BOUND_COLUMN])};
	if (copy_field(state, &fields[F_NAME], &state->name) &&
	    copy_field(state, &fields[F_OLD_NAME], &state->old_name) &&
	    copy_field(state, &fields[F_BOUND], &state->bound) &&
	    copy_field(state, &fields[F_DEFINITION], &state->definition) &&
	    copy_field(state, &fields[F_LAYOUT], &layout) &&
	    read_layout(state, layout))
		return state;
	free_state(state);
	return NULL;
}

/* Takes the place of an earlier reading of the same state. */
static void
link_state(struct pg_relation *relation, struct pg_state *state)
{
	struct pg_state **link = &relation->states;

	while (*link != NULL && (*link)->id < state->id)
		link = &(*link)->next;
	state->next = *link;
	if (*link != NULL && (*link)->id == state->id) {
		state->next = (*link)->next;
		free_state(*link);
	}
	*link = state;
}

static int
add_state(struct pg_relations *relations, const struct jrn_value *fields,
    struct pg_state **state, struct jrn_error *err)
{
	struct pg_relation *relation =
	    find_or_add(relations, (uint32_t)pg_field_number(&fields[F_RELID]));

	if (relation == NULL || (*state = read_state(fields)) == NULL)
		return jrn_fail_memory(err);
	link_state(relation, *state);
	if ((*state)->late && (*state)->id > relations->last_late)
		relations->last_late = (*state)->id;
	return JRN_OK;
}

int
pg_states_add(struct pg_relations *relations, const struct pg_capture *capture,
    const struct pg_tuple *row, struct pg_state **state, struct jrn_error *err)
{
	if (row->count < FIELD_COUNT)
		return jrn_fail(
		    err, JRN_EDATA, "jrn.structure has lost columns");
	if (!field_is(&row->fields[F_CAPTURE], capture->id))
		return JRN_END;
	return add_state(relations, row->fields, state, err);
}

static int
take_state(void *context, const PGresult *row, struct jrn_error *err)
{
	struct jrn_value fields[FIELD_COUNT];
	struct pg_state *state;

	for (int i = 0; i < FIELD_COUNT; i++)
		fields[i] = (struct jrn_value){
		    .kind = PQgetisnull(row, 0, i) ? JRN_NULL : JRN_TEXT,
		    .len = (size_t)PQgetlength(row, 0, i),
		    .bytes = PQgetvalue(row, 0, i)};
	return add_state(context, fields, &state, err);
}

static int
read_states(struct pg_relations *relations, const struct pg_capture *capture,
    const char *sql, uint64_t number, struct jrn_error *err)
{
	char text[PG_NUMBER_TEXT];
	const char *params[] = {capture->id, text};

	(void)snprintf(text, sizeof text, "%" PRIu64, number);
	return pg_stream(
	    capture->pg, sql, params, 2, take_state, relations, err);
}

int
pg_states_read(struct pg_relations *relations, const struct pg_capture *capture,
    uint32_t relid, struct jrn_error *err)
{
	return read_states(relations, capture,
	    READ_STATES "AND ($2::oid = 0 OR relid = $2) ORDER BY relid", relid,
	    err);
}

/* jrn.mend() makes late states one at a time, so they commit in order of id. */
int
pg_states_read_late(struct pg_relations *relations,
    const struct pg_capture *capture, struct jrn_error *err)
{
	return read_states(relations, capture,
	    READ_STATES "AND late AND id > $2", relations->last_late, err);
}

void
pg_relations_release(struct pg_relations *relations)
{
	for (size_t i = 0; i < relations->count; i++) {
		struct pg_relation *relation = relations->items[i];

		pg_state_enter(relation, NULL);
		jrn_arena_release(&relation->column_arena);
		free(relation->binding.fields);
		free(relation);
	}
	free(relations->items);
	*relations = (struct pg_relations){0};
}
