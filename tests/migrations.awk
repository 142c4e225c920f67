# An application's random life: writes, and migrations among them.
#
#   awk -v seed=N -v rounds=N -v dialect=postgres|mysql|sqlite -v by=log|trigger
#
# Writes round.0, which makes the tables, then round.1 and so on.  A step that
# our triggers would block goes to unhooked.N, after a line with its table.
#
# Names come from small pools, so that they are often used again.  Column 1 of a
# table is unique and column 2 is never NULL; only those two are in keys.

function pick(n) {
	seed = seed * 16807 % 2147483647
	return int(seed / 16) % n
}

function say(sql) {
	print sql ";" > file
}

function free_table(   name) {
	do name = "t" pick(7); while (name in named)
	return name
}

function free_column(t,   name, c) {
	do {
		name = "c" pick(9)
		for (c = 1; c <= width[t] && column[t, c] != name; c++)
			continue
	} while (c <= width[t])
	return name
}

function labels(count,   list, i) {
	for (i = 0; i < count; i++)
		list = list (i ? ", " : "") "'e" i "'"
	return "(" list ")"
}

function type_of(t, c) {
	if (kind[t, c] == "int")
		return size[t, c] > 20 ? "bigint" : "integer"
	if (kind[t, c] == "text")
		return "varchar(" size[t, c] ")"
	if (kind[t, c] == "decimal")
		return "decimal(" size[t, c] ", 2)"
	return dialect == "mysql" ? "enum" labels(size[t, c]) : enum[t, c]
}

function declare(t, c) {
	return column[t, c] " " type_of(t, c) (required[t, c] ? " NOT NULL" : "")
}

function constant(t, c) {
	if (kind[t, c] == "int")
		return pick(1000)
	if (kind[t, c] == "text")
		return "'v" pick(1000) "'"
	if (kind[t, c] == "decimal")
		return pick(1000) "." pick(100)
	return "'e" pick(size[t, c]) "'"
}

function value(t, c) {
	return required[t, c] || pick(5) ? constant(t, c) : "NULL"
}

function invent_column(t,   c, name) {
	name = free_column(t)
	c = ++width[t]
	column[t, c] = name
	kind[t, c] = c <= 2 ? "int" : kinds[1 + pick(dialect == "sqlite" ? 2 : 4)]
	size[t, c] = kind[t, c] == "enum" ? 2 : 12 + pick(16)
	required[t, c] = c <= 2 || pick(3) == 0
	if (kind[t, c] == "enum" && dialect == "postgres")
		say("CREATE TYPE " (enum[t, c] = "mood" ++serial) " AS ENUM " labels(2))
	return c
}

function names(t, count,   list, c) {
	for (c = 1; c <= count; c++)
		list = list (c > 1 ? ", " : "") column[t, c]
	return list
}

function say_create(t, name,   list, c) {
	for (c = 1; c <= width[t]; c++)
		list = list (c > 1 ? ", " : "") declare(t, c)
	if (keyed[t])
		list = list ", CONSTRAINT " (key[t] = "key" ++serial) \
			" PRIMARY KEY (" names(t, keyed[t]) ")"
	say("CREATE TABLE " name " (" list ")")
}

function insert(t, count,   rows, c) {
	while (count-- > 0) {
		rows = rows "(" ++serial
		for (c = 2; c <= width[t]; c++)
			rows = rows ", " value(t, c)
		rows = rows (count ? "), " : ")")
	}
	say("INSERT INTO " table[t] " (" names(t, width[t]) ") VALUES " rows)
}

function some_rows(t, share) {
	return " WHERE abs(" column[t, 1] ") % " share " = " pick(share)
}

function write(t,   c, roll) {
	c = 2 + pick(width[t] - 1)
	roll = pick(10)
	if (roll < 4)
		insert(t, pick(8) ? 1 + pick(6) : 70)
	else if (roll < 8)
		say("UPDATE " table[t] " SET " column[t, c] " = " value(t, c) some_rows(t, 3))
	else if (roll < 9)
		say("UPDATE " table[t] " SET " column[t, 1] " = -" column[t, 1] some_rows(t, 5))
	else
		say("DELETE FROM " table[t] some_rows(t, 4))
}

function alter(t, how) {
	say("ALTER TABLE " table[t] " " how)
}

function create_table(   t, count) {
	t = live[++tables] = ++serial
	named[table[t] = free_table()]
	for (count = 3 + pick(3); count > 0; count--)
		invent_column(t)
	keyed[t] = pick(4) ? 1 : 0
	say_create(t, table[t])
	insert(t, 1 + pick(20))
}

function drop_table(at) {
	say("DROP TABLE " table[live[at]])
	delete named[table[live[at]]]
	live[at] = live[tables--]
}

function rename_table(t, name) {
	alter(t, "RENAME TO " name)
	delete named[table[t]]
	named[table[t] = name]
}

function swap_tables(t, other,   first, second) {
	first = table[t]
	second = table[other]
	rename_table(t, "swap")
	rename_table(other, first)
	rename_table(t, second)
}

# The only way to most changes in SQLite, and an online one elsewhere.
function rebuild(t) {
	say_create(t, "copy")
	say("INSERT INTO copy SELECT " names(t, width[t]) " FROM " table[t])
	say("DROP TABLE " table[t])
	say("ALTER TABLE copy RENAME TO " table[t])
}

function add_column(t,   c, fill) {
	c = invent_column(t)
	if (required[t, c] || pick(2))
		fill = " DEFAULT " constant(t, c)
	if (dialect == "postgres" && kind[t, c] == "int" && pick(3) == 0)
		fill = " DEFAULT floor(random() * 1000)"
	alter(t, "ADD " declare(t, c) fill \
		(dialect == "mysql" && pick(3) == 0 ? " FIRST" : ""))
}

function drop_column(t, c,   last) {
	alter(t, "DROP COLUMN " column[t, c])
	last = width[t]--
	column[t, c] = column[t, last]
	kind[t, c] = kind[t, last]
	size[t, c] = size[t, last]
	required[t, c] = required[t, last]
	enum[t, c] = enum[t, last]
}

function rename_column(t, c, name) {
	alter(t, "RENAME COLUMN " column[t, c] " TO " name)
	column[t, c] = name
}

function swap_columns(t, c,   first, second) {
	first = column[t, 2]
	second = column[t, c]
	rename_column(t, 2, "swap")
	rename_column(t, c, first)
	rename_column(t, 2, second)
}

function redeclare(t, c, postgres_way) {
	if (dialect == "sqlite")
		rebuild(t)
	else if (dialect == "mysql")
		alter(t, "MODIFY " declare(t, c))
	else
		alter(t, "ALTER " column[t, c] " " postgres_way)
}

function retype(t, c,   using) {
	if (kind[t, c] == "enum") {
		size[t, c]++
		if (dialect == "postgres")
			return say("COMMIT; ALTER TYPE " enum[t, c] " ADD VALUE 'e" \
				(size[t, c] - 1) "'; BEGIN")
	} else {
		size[t, c] = 12 + pick(16)
		if (c > 2 && kind[t, c] == "int" && pick(2))
			kind[t, c] = "text"
		else if (c > 1 && kind[t, c] == "int" && pick(2))
			using = " USING " column[t, c] " + 1"
	}
	redeclare(t, c, "TYPE " type_of(t, c) using)
}

function flip_null(t, c) {
	if (!required[t, c])
		say("UPDATE " table[t] " SET " column[t, c] " = " constant(t, c) \
			" WHERE " column[t, c] " IS NULL")
	required[t, c] = !required[t, c]
	redeclare(t, c, (required[t, c] ? "SET" : "DROP") " NOT NULL")
}

function change_key(t,   had) {
	had = keyed[t]
	keyed[t] = (had + 1 + pick(2)) % 3
	if (dialect == "sqlite")
		return rebuild(t)
	if (had)
		alter(t, dialect == "mysql" ? "DROP PRIMARY KEY" : "DROP CONSTRAINT " key[t])
	if (keyed[t])
		alter(t, "ADD CONSTRAINT " (key[t] = "key" ++serial) \
			" PRIMARY KEY (" names(t, keyed[t]) ")")
}

function add_index(t) {
	say("CREATE " (pick(2) ? "UNIQUE " : "") "INDEX index" ++serial " ON " \
		table[t] " (" names(t, 1 + pick(2)) ")")
}

function empty(t) {
	say((dialect == "postgres" || by == "log" ? "TRUNCATE " : "DELETE FROM ") table[t])
}

function change_column(t, c, roll) {
	if (roll == 0 && width[t] > 3)
		drop_column(t, c)
	else if (roll == 1)
		swap_columns(t, c)
	else
		rename_column(t, 1 + pick(width[t]), free_column(t))
}

function migrate(   at, t, c, roll) {
	t = live[at = 1 + pick(tables)]
	c = 3 + pick(width[t] - 2)
	roll = pick(20)
	if (roll < 4 && width[t] < 7) add_column(t)
	else if (roll < 8 && !is_blocked) change_column(t, c, pick(3))
	else if (roll < 8 && dialect == "sqlite") change_column(t, c, 1 + pick(2))
	else if (roll < 11) retype(t, 1 + pick(width[t]))
	else if (roll < 12) flip_null(t, c)
	else if (roll < 13) change_key(t)
	else if (roll < 14) add_index(t)
	else if (roll < 15) empty(t)
	else if (roll < 16) rebuild(t)
	else if (roll < 17) rename_table(t, free_table())
	else if (roll < 18 && at > 1) swap_tables(t, live[1])
	else if (tables > 2 + pick(3)) drop_table(at)
	else create_table()
}

function unhooked_step(round,   t) {
	t = live[1 + pick(tables)]
	print table[t] > (file = "unhooked." round)
	change_column(t, 3 + pick(width[t] - 2), dialect == "sqlite" ? 0 : pick(3))
	close(file)
}

function transaction(   steps) {
	say("BEGIN")
	for (steps = 1 + pick(4); steps > 0; steps--)
		if (pick(3))
			write(live[1 + pick(tables)])
		else
			migrate()
	say("COMMIT")
}

BEGIN {
	split("int text decimal enum", kinds)
	seed = seed * 7919 + 1
	is_blocked = by == "trigger" && dialect != "postgres"
	file = "round.0"
	while (tables < 3)
		create_table()
	for (round = 1; round <= rounds; round++) {
		close(file)
		if (is_blocked && pick(2))
			unhooked_step(round)
		file = "round." round
		for (count = 0; count < 5; count++)
			transaction()
	}
}
