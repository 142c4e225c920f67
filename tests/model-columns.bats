#!/usr/bin/env bats
# Which table and which columns a target gets, and under which names and types.

load helpers
load shop
load model

columns_of() {
	sql "$TGT" "SELECT group_concat(name || ' ' || type, ', ') FROM pragma_table_info('$1')"
}

subset() {
	local tenfold='CAST(worth * 10 AS integer)'

	[[ $TGT != mysql:* ]] || tenfold='round(worth * 10)'
	model <<-'EOF'
		[table item]
		to = article
		columns = id, name
		rename.name = label
		compute.worth decimal(14,2) = stock * 2.5 ; the price
		compute.shout varchar(50) = replace('x;', 'x', upper(label))
		[table sale]
		exclude_columns = note
	EOF
	start_shop
	assert_sql "$TGT" "SELECT id, label, $tenfold, shout FROM article WHERE id = 2" '2|ink|125|INK;'
	sql "$SRC" "UPDATE item SET stock = 7 WHERE id = 1; UPDATE item SET id = 9, name = 'nib' WHERE id = 2;
		DELETE FROM item WHERE id = 3; INSERT INTO item VALUES (4, NULL, NULL);
		DELETE FROM sale WHERE item = 2; UPDATE sale SET note = 'other'"
	catch_up
	assert_sql "$TGT" "SELECT id, label, $tenfold, shout FROM article ORDER BY id" \
		$'1|pen|175|PEN;\n4|||\n9|nib|125|NIB;'
	assert_sql "$TGT" 'SELECT * FROM sale' $'1\n1'
	run ! sql "$TGT" 'SELECT stock FROM article'
}

@test "to, columns, exclude_columns, rename and compute hold in load and apply" {
	lite_shop
	subset
	on_each_target subset
}

@test "a load through a pipe is mapped by the applier's model" {
	lite_shop
	capture --init
	model '[model]' 'exclude_columns = stock' 'to = old_*'
	JRN_MODEL='' jrn-load -s "$SRC" -j shop | jrn-apply -t "$TGT" -
	assert_sql "$TGT" 'SELECT * FROM old_item WHERE id = 1' '1|pen'
	assert_sql "$TGT" 'SELECT count(*) FROM old_sale' 3
}

@test "to moves a schema, or prefixes names where there are none" {
	model_for_schema() {
		model '[table *]' 'to = shop7.*' '[table sale]' 'to = books.sold'
		start_shop
		sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 1)"
		catch_up
		assert_sql "$TGT" "SELECT count(*) FROM shop7$1item UNION ALL SELECT count(*) FROM books$1sold" $'4\n3'
	}
	open_shop sqlite-trigger postgres
	model_for_schema .
	lite_shop
	model_for_schema _
}

@test "the last section that names a table wins, and an empty value restores the default" {
	lite_shop
	model <<-'EOF'
		[table i*]
		rename.name = title
		rename.stock = left_over
		[table item]
		RENAME.Name = "the label"
		exclude_columns =
		[model]
		exclude_columns = stock, note
	EOF
	start_shop
	[[ $(columns_of item) == 'id INTEGER, the label varchar(40), left_over INTEGER' ]]
	[[ $(columns_of sale) == 'item INTEGER' ]]
}

@test "with its key left out, a table is matched on what is left" {
	open_shop postgres sqlite
	model '[table item]' 'columns = name'
	start_shop
	sql "$SRC" "INSERT INTO item VALUES (4, 'pen', 1); DELETE FROM item WHERE id = 1; UPDATE item SET name = 'nib' WHERE id = 2"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item ORDER BY 1' $'nib\npad\npen'
}

@test "indexes and generated columns follow a rename, or are told of" {
	open_shop postgres postgres
	sql "$SRC" 'ALTER TABLE item ADD twice integer GENERATED ALWAYS AS (id * 2) STORED;
		CREATE UNIQUE INDEX by_name ON item (name); CREATE INDEX by_stock ON item (stock);
		CREATE INDEX lowered ON item (lower(name)); CREATE INDEX odd ON item ((id % 2))'
	model '[table item]' 'rename.name = label' 'exclude_columns = stock'
	capture --init
	refused 0 'does not get the index "lowered"' load_shop
	assert_sql "$TGT" "SELECT indexname FROM pg_indexes WHERE tablename = 'item' ORDER BY 1" $'by_name\nitem_pkey\nodd'
	assert_sql "$TGT" 'SELECT * FROM item WHERE id = 2' '2|ink|4'
}

@test "type and [type] choose a column's type, and values are converted" {
	open_shop sqlite-trigger postgres
	sql "$SRC" "CREATE TABLE flag (id integer PRIMARY KEY, a tinyint(1), b TINYINT (1), c tinyint(4), d text);
		INSERT INTO flag VALUES (1, 1, 0, 1, '2026-12-25')"
	model '[type tinyint(1)]' 'to = boolean' '[table flag]' 'type.b = text' 'type.d = date'
	start_shop
	sql "$SRC" "INSERT INTO flag VALUES (2, 0, 1, 0, '2027-01-01')"
	catch_up
	assert_sql "$TGT" 'SELECT a, b, c, d + 1, pg_typeof(b) FROM flag ORDER BY id' \
		$'t|0|1|2026-12-26|text\nf|1|0|2027-01-02|text'
}

@test "in SQLite too, a chosen type decides what is stored" {
	open_shop postgres sqlite
	sql "$SRC" "CREATE TABLE price (id integer PRIMARY KEY, a numeric(8,2), b numeric(8,2), c varchar(9));
		INSERT INTO price VALUES (1, 12.50, 3.00, '42')"
	model '[type varchar(9)]' 'to = integer' '[type decimal]' 'to = decimal(8,2)' '[table price]' 'type.id = text'
	start_shop
	sql "$SRC" 'UPDATE price SET a = 0.25'
	catch_up
	assert_sql "$TGT" 'SELECT quote(id), quote(a), quote(b), quote(c) FROM price' "'1'|0.25|3|42"
}

@test "invalid = stop names the value, and invalid = null stores NULL and counts it" {
	open_shop sqlite-trigger postgres
	sql "$SRC" "CREATE TABLE event (id integer PRIMARY KEY, day date NOT NULL); CREATE TABLE seen (day date);
		INSERT INTO event VALUES (1, '0000-00-00'), (2, '2026-12-25'); INSERT INTO seen VALUES ('0000-00-00')"
	capture --init
	refused 1 '"day"*0000-00-00*invalid = null' load_shop -T seen -n other -o invalid=stop
	load_shop -o invalid=null
	[[ $(counter event repairs) == 1 ]]
	sql "$SRC" "UPDATE event SET day = '2026-02-30' WHERE id = 2; DELETE FROM seen"
	capture
	refused 1 '"day"*2026-02-30' apply
	apply -o invalid=null
	assert_sql "$TGT" 'SELECT count(*), count(day), (SELECT count(*) FROM seen) FROM event' '2|0|0'
	[[ $(counter event repairs) == 2 && $(counter seen repairs) == 1 ]]
}

@test "MySQL's flags, enums and zero dates reach PostgreSQL as the model says" {
	open_shop mariadb postgres
	sql "$SRC" "SET sql_mode = ''; CREATE TABLE flag (id int PRIMARY KEY, a tinyint(1), b tinyint, day date NOT NULL, e enum('x', 'y'));
		INSERT INTO flag VALUES (1, 1, 1, '0000-00-00', 'x')"
	model '[type tinyint(1)]' 'to = boolean' '[type enum]' 'to = text' '[table flag]' 'invalid = null' \
		'[table item]' "where = name = 'PEN'"
	start_shop
	sql "$SRC" "INSERT INTO flag VALUES (2, 0, 0, '2026-12-25', 'y'), (3, 5, 0, '2026-12-25', 'y')"
	catch_up
	assert_sql "$TGT" 'SELECT *, pg_typeof(e) FROM flag ORDER BY 1' $'1|t|1||x|text\n2|f|0|2026-12-25|y|text\n3||0|2026-12-25|y|text'
	assert_sql "$TGT" 'SELECT name FROM item' pen
	[[ $(counter flag repairs) == 2 ]]
	run -0 jrn-load -s "$SRC" -t "$TGT" --finish
	[[ $output == *'not carried: NOT NULL day of flag'* && $output != *'NOT NULL id'* ]]

	sql "$SRC" "CREATE TABLE word (id int PRIMARY KEY, e enum('x', 'y'), exact varchar(3) COLLATE latin1_general_cs);
		INSERT INTO word VALUES (1, 'x', 'a'), (2, 'x', 'A'), (3, 'y', 'a')"
	JRN_MODEL='' jrn-load -s "$SRC" -t sqlite:words.db -T word -o "where=e = 'X' AND exact = 'a'"
	assert_sql sqlite:words.db 'SELECT id FROM word' 1
}

@test "invalid = null never nulls a key" {
	open_shop sqlite-trigger postgres
	sql "$SRC" "CREATE TABLE event (day date PRIMARY KEY); INSERT INTO event VALUES ('0000-00-00')"
	refused 1 0000-00-00 jrn-load -s "$SRC" -t "$TGT" -o invalid=null
}

@test "compute works in a table made by hand, in a long run of inserts, and under repair" {
	open_shop postgres postgres
	sql "$TGT" 'CREATE TABLE item (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text, stock integer,
		size integer NOT NULL, origin text NOT NULL)'
	model '[table item]' 'compute.size integer = length(name) # 1' "compute.origin text = 'shop'" 'repair = yes'
	start_shop
	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	sql "$SRC" "INSERT INTO item SELECT n, 'many', 0 FROM generate_series(10, 509) n"
	catch_up
	sql "$SRC" "UPDATE item SET name = 'pencil' WHERE id = 1; UPDATE item SET id = 5, name = 'ruby' WHERE id = 2"
	catch_up
	assert_sql "$TGT" 'SELECT id, size, origin FROM item WHERE id < 10 ORDER BY 1' $'1|7|shop\n3|2|shop\n5|5|shop'
	assert_sql "$TGT" 'SELECT sum(size) FROM item WHERE id >= 10' 2500
}
