#!/usr/bin/env bats
# Changes of structure, under each value of ddl and drop_table.
# shellcheck disable=SC2154,SC2034

load helpers
load shop
load model
load ways

# The names of a table's columns in the target, in byte order.
columns_of() {
	on_db columns "$TGT" "$1" | cut -d ' ' -f 2- | paste -sd ' '
}

tables_of_target() {
	on_db tables "$TGT" | LC_ALL=C sort | paste -sd ' '
}

migrate() {
	sql "$SRC" <<-'EOF'
		BEGIN;
		INSERT INTO item VALUES (4, 'nib', 4);
		ALTER TABLE item ADD price numeric(6,2) NOT NULL DEFAULT 1.50;
		UPDATE item SET price = 2 WHERE id = 1;
		ALTER TABLE item RENAME name TO label;
		INSERT INTO item VALUES (5, 'jar', 1, 9.99);
		ALTER TABLE item DROP stock;
		INSERT INTO item VALUES (6, 'lid', 0.10);
		COMMIT;
	EOF
	capture
}

drift_and_level() {
	start_shop
	migrate
	run -0 apply
	[[ $output == *'item has drifted: '*'"price" is not copied'* ]]
	[[ $output == *'"name" has another name'* && $output == *'"stock" was dropped'* ]]
	[[ $(columns_of item) == 'id name stock' && $(state_of item) == drifted ]]
	[[ $(state_of sale) == running ]]
	assert_sql "$TGT" 'SELECT * FROM item WHERE id > 3 ORDER BY id' \
		$'4|nib|4\n5|jar|1\n6|lid|'
	run -0 apply
	[[ $output == *'item has drifted'* ]]
	accept
	apply -s "$SRC"
	assert_same_rows "$SRC" "$TGT"
	[[ $(state_of item) == running && -z $(apply 2>&1) ]]
}

@test "ddl = yes leaves the target, and warns until the change is accepted" {
	on_each_target drift_and_level
}

@test "a dropped column is drift even if the model chose its type" {
	open_shop postgres sqlite
	model '[table item]' 'type.stock = bigint'
	start_shop
	sql "$SRC" 'ALTER TABLE item DROP stock'
	capture
	run -0 apply
	[[ $output == *'"stock" was dropped'* ]]
}

@test "accepting says so when a column's values need a source, and a refresh brings them" {
	open_shop postgres sqlite
	start_shop
	migrate
	apply
	accept
	run -0 apply
	[[ $output == *'item needs the values of its new columns'*' -s'* ]]
	[[ $(columns_of item) == 'id label price' && $(state_of item) == drifted ]]
	capture --refresh -T item
	level
	[[ $(state_of item) == running ]]
}

@test "a column that no row has touched is brought level with no source" {
	lite_shop
	start_shop
	sql "$SRC" "ALTER TABLE item ADD unit text NOT NULL DEFAULT 'box'"
	catch_up
	[[ $(state_of item) == drifted ]]
	accept -T item
	level
	[[ $(state_of item) == running ]]
}

@test "what a person has already done to the target is no drift" {
	open_shop postgres postgres
	start_shop
	sql "$TGT" 'ALTER TABLE item ADD price numeric(6,2); ALTER TABLE item DROP stock'
	sql "$SRC" 'ALTER TABLE item ADD price numeric(6,2) DEFAULT 3, DROP stock'
	level
	sql "$TGT" 'ALTER TABLE item RENAME name TO label'
	sql "$SRC" "ALTER TABLE item RENAME name TO label;
		INSERT INTO item VALUES (4, 'nib', 4)"
	level -o ddl=yes
	[[ $(state_of item) == running ]]
}

stop_and_accept() {
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (3, 'before')"
	migrate
	refused 1 "sequence $(seq_of CG) *ddl = no*--recover structure" apply -o ddl=no
	[[ $(columns_of item) == 'id name stock' && $(state_of item) == stopped ]]
	assert_sql "$TGT" 'SELECT count(*) FROM item' 3
	assert_same_rows "$SRC" "$TGT" sale
	accept
	level -o ddl=no
	sql "$SRC" 'CREATE TABLE shelf (id integer PRIMARY KEY)'
	refused 1 'shelf is new, and ddl = no' catch_up -o ddl=no
	[[ $(tables_of_target) == 'item sale' ]]
	accept -T shelf
	level -o ddl=no
}

@test "ddl = no stops at each change until it is accepted" {
	on_each_target stop_and_accept
}

@test "ddl = no is not stopped by an index, or by a column that is not copied" {
	open_shop postgres sqlite
	model '[model]' 'ddl = no' '[table item]' 'columns = id, name'
	start_shop
	sql "$SRC" "CREATE INDEX ON sale (item); ALTER TABLE item ADD size integer;
		INSERT INTO item VALUES (4, 'nib', 1, 2)"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item WHERE id = 4' '4|nib'
}

@test "ddl = ignore leaves the target, makes no table, and says nothing" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" 'CREATE TABLE shelf (id integer); INSERT INTO shelf VALUES (1);
		ALTER TABLE sale RENAME TO sold; DELETE FROM sold WHERE item = 2'
	migrate
	run -0 apply -o ddl=ignore
	[[ -z $output && $(state_of item) == running ]]
	[[ $(columns_of item) == 'id name stock' && $(tables_of_target) == 'item sale' ]]
	assert_sql "$TGT" 'SELECT name FROM item WHERE id = 6' lid
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 2
	sql "$SRC" 'ALTER TABLE item RENAME TO item_old; ALTER TABLE shelf RENAME TO item'
	catch_up -o ddl=ignore
	sql "$SRC" 'CREATE TABLE later (id integer); ALTER TABLE sold RENAME TO sold_later'
	capture
	accept
	run -0 apply -o ddl=ignore
	[[ $output == *'item was never copied'*'jrn-load -T item'* && $output != *'later was never'* ]]
	load_shop -T item -o ddl=ignore
	sql "$SRC" 'INSERT INTO item VALUES (2)'
	catch_up -o ddl=ignore
	assert_same_rows "$SRC" "$TGT" item
}

alter_and_keep() {
	sql "$SRC" 'ALTER TABLE item ALTER stock SET NOT NULL'
	start_shop
	migrate
	sql "$SRC" "ALTER TABLE item ALTER label TYPE varchar(50), ADD stock text;
		INSERT INTO item VALUES (7, repeat('x', 50), 1, 'many')"
	capture
	run -0 apply -o ddl=alter
	[[ -z $output && $(state_of item) == running ]]
	[[ $(columns_of item) == 'id label price stock stock_dropped_3' ]]
	assert_sql "$TGT" 'SELECT id, label, price, stock, stock_dropped_3
		FROM item WHERE id IN (2, 6, 7) ORDER BY id' \
		$'2|ink|1.50||5\n6|lid|0.10||\n7|'"$(printf 'x%.0s' {1..50})|1.00|many|"
}

@test "ddl = alter adds, renames and widens; a dropped column stays, nullable" {
	on_each_target alter_and_keep
}

@test "only ddl = alter-drop narrows a column, or makes it NOT NULL" {
	local query="SELECT format_type(atttypid, atttypmod), attnotnull FROM
		pg_attribute WHERE attrelid = 'item'::regclass AND attname = 'name'"

	open_shop postgres postgres
	start_shop
	sql "$SRC" 'ALTER TABLE item ALTER name TYPE varchar(5), ALTER name SET NOT NULL'
	level -o ddl=alter
	assert_sql "$TGT" "$query" 'character varying(40)|f'
	sql "$SRC" 'ALTER TABLE item ALTER name TYPE varchar(4)'
	level -o ddl=alter-drop
	assert_sql "$TGT" "$query" 'character varying(4)|t'
}

alter_everything() {
	start_shop
	migrate
	sql "$SRC" <<-'EOF'
		ALTER TABLE item RENAME label TO swap;
		ALTER TABLE item RENAME price TO label;
		ALTER TABLE item RENAME swap TO price;
		ALTER TABLE item ALTER label DROP NOT NULL, ALTER id TYPE bigint;
		INSERT INTO item VALUES (5000000000, 'big', NULL);
		ALTER TABLE item DROP CONSTRAINT item_pkey, ADD PRIMARY KEY (id, price);
		INSERT INTO item VALUES (1, 'twin', 1);
		UPDATE item SET label = 7 WHERE price = 'twin';
		ALTER TABLE sale ALTER note TYPE integer USING length(note);
		INSERT INTO sale VALUES (3, 3);
	EOF
	level -o ddl=alter-drop
	run ! sql "$TGT" "INSERT INTO item (id, price) VALUES (1, 'twin')"
}

@test "ddl = alter-drop follows every change of columns and keys" {
	on_each_target alter_everything
}

lift_uniqueness() {
	sql "$SRC" 'CREATE UNIQUE INDEX one_name ON item (name);
		ALTER TABLE item ADD UNIQUE (stock), ALTER name SET NOT NULL'
	start_shop
	sql "$SRC" "DROP INDEX one_name;
		ALTER TABLE item DROP CONSTRAINT item_stock_key, ALTER name DROP NOT NULL;
		INSERT INTO item VALUES (4, 'pen', 10), (5, NULL, 10)"
	level
	[[ $(state_of item) == running ]]
}

@test "a constraint that the source lifted refuses no rows, even under ddl = yes" {
	on_each_target lift_uniqueness
}

add_labels() {
	sql "$SRC" "CREATE TYPE mood AS ENUM ('low', 'it''s high');
		ALTER TABLE item ADD mood mood, ADD moods mood[]"
	start_shop
	sql "$SRC" <<-'EOF'
		ALTER TYPE mood ADD VALUE 'least' BEFORE 'low';
		ALTER TYPE mood ADD VALUE 'so''so' AFTER 'low';
		UPDATE item SET mood = 'so''so', moods = '{least}' WHERE id = 1;
	EOF
	level -o ddl=alter
}

@test "new enum labels arrive, in their order" {
	open_shop postgres-trigger postgres
	add_labels
	assert_sql "$TGT" 'SELECT enum_range(NULL::mood)' "{least,low,so'so,\"it's high\"}"
}

shuffle_tables() {
	start_shop
	sql "$SRC" <<-'EOF'
		CREATE TABLE shelf (id integer PRIMARY KEY, place varchar(9));
		INSERT INTO shelf VALUES (1, 'top');
	EOF
	capture
	sql "$SRC" <<-'EOF'
		ALTER TABLE item RENAME TO swap;
		ALTER TABLE shelf RENAME TO item;
		ALTER TABLE swap RENAME TO shelf;
		INSERT INTO item VALUES (2, 'low');
		DELETE FROM shelf WHERE id = 1;
		DROP TABLE sale;
	EOF
	level -o ddl=alter-drop
	[[ $(tables_of_target) == 'item shelf' ]]
}

@test "tables are created, swapped and dropped" {
	on_each_pair shuffle_tables
}

replace_item() {
	sql "$SRC" <<-'EOF'
		CREATE TABLE item_new (id integer PRIMARY KEY, label text);
		INSERT INTO item_new SELECT id, name FROM item;
		DROP TABLE item;
		ALTER TABLE item_new RENAME TO item;
		INSERT INTO item VALUES (4, 'nib');
	EOF
}

keep_dropped() {
	start_shop
	replace_item
	capture
	run -0 apply -o ddl=alter
	[[ $output == *'item was dropped; the target keeps it'* ]]
	[[ $(tables_of_target) == "item item_dropped_$(seq_of FN) sale" ]]
	assert_sql "$TGT" "SELECT sum(stock) FROM item_dropped_$(seq_of FN)" 15
	assert_same_rows "$SRC" "$TGT" item
	[[ -z $(apply -o ddl=alter 2>&1) ]]
}

@test "drop_table = no keeps a dropped table, which steps aside for its successor" {
	on_each_target keep_dropped
}

@test "drop_table overrides ddl, and each can be set for one table" {
	lite_shop
	model '[model]' 'ddl = alter-drop' 'drop_table = no' \
		'[table sale]' 'ddl = yes' 'drop_table = yes'
	start_shop
	sql "$SRC" 'DROP TABLE item; DROP TABLE sale'
	catch_up
	[[ $(tables_of_target) == item ]]
}

@test "under ddl = yes a renamed or dropped table drifts, until that is accepted" {
	open_shop postgres sqlite
	start_shop
	replace_item
	capture
	run -0 apply
	[[ $output == *'it was dropped, and the target keeps it as "item"'* ]]
	[[ $output == *'it is still "item_new" in the target'* ]]
	assert_sql "$TGT" 'SELECT count(*) FROM item_new' 4
	accept
	apply
	assert_same_rows "$SRC" "$TGT" item
	[[ -z $(apply 2>&1) ]]
}

replace_columns() {
	start_shop
	sql "$SRC" 'ALTER TABLE item ADD x integer, DROP id CASCADE, DROP name, DROP stock;
		INSERT INTO item VALUES (7)'
	capture
	run -1 apply
	[[ $output == *'every column of table item is new'*'--recover structure'* ]]
	accept
	apply -s "$SRC"
	assert_same_rows "$SRC" "$TGT" item
}

@test "a table whose columns are all new stops, until that is accepted" {
	on_each_target replace_columns
}

@test "a value that fails for drift in its own transaction is given that cure" {
	open_shop postgres postgres
	start_shop
	sql "$SRC" 'BEGIN; ALTER TABLE item ALTER stock TYPE bigint;
		UPDATE item SET stock = 1e12 WHERE id = 1; COMMIT'
	capture
	run -1 apply
	[[ $output == *'The table has drifted: jrn-checkpoint --recover structure'* ]]
	accept
	apply
	assert_same_rows "$SRC" "$TGT" item
}

@test "a table moves between schemas" {
	open_shop postgres postgres
	start_shop
	sql "$SRC" 'CREATE SCHEMA old; ALTER TABLE sale SET SCHEMA old;
		DELETE FROM old.sale WHERE item = 2'
	level -o ddl=alter
}

change_before_load() {
	capture --init
	sql "$SRC" "UPDATE item SET stock = 1;
		ALTER TABLE item ADD unit varchar(9) NOT NULL DEFAULT 'box';
		ALTER TABLE sale RENAME COLUMN note TO remark"
	load_shop
	sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 1, 'bag');
		INSERT INTO sale VALUES (4, 'late')"
	level -o ddl=no
	[[ $(state_of item) == running ]]
}

@test "a change that a load has seen is not made again" {
	on_each_source change_before_load
}

@test "a table of a second --init waits for its load, or for its drop" {
	open_shop postgres sqlite
	sql "$SRC" 'CREATE TABLE spare (id integer)'
	start_shop -T item
	capture --init -T sale -T spare
	sql "$SRC" "INSERT INTO sale VALUES (3, 'early'); DROP TABLE spare"
	capture
	run -0 apply -o ddl=alter-drop
	[[ $output == *'sale gets no changes until jrn-load'* ]]
	[[ $(tables_of_target) == item ]]
	load_shop -T sale
	sql "$SRC" "INSERT INTO sale VALUES (3, 'late')"
	level
	[[ -z $(apply 2>&1) ]]
}

@test "a SQLite table that is rebuilt keeps what a person gave it" {
	open_shop postgres sqlite
	sql "$TGT" <<-'EOF'
		CREATE TABLE item (id integer PRIMARY KEY, -- the key
			name text NOT NULL ON CONFLICT FAIL CHECK (name <> ''),
			stock int CHECK (stock >= 0), mine text DEFAULT 'a, b', UNIQUE (mine, id));
		CREATE INDEX by_name ON item (name);
		CREATE INDEX by_stock ON item (stock);
		CREATE VIEW names AS SELECT name FROM item;
		CREATE TRIGGER told AFTER DELETE ON item BEGIN DELETE FROM sale; END;
	EOF
	sql "$SRC" 'ALTER TABLE item ALTER name SET NOT NULL'
	start_shop
	sql "$SRC" 'ALTER TABLE item DROP stock, ALTER name DROP NOT NULL;
		INSERT INTO item VALUES (4, NULL)'
	catch_up -o ddl=alter-drop
	assert_sql "$TGT" 'SELECT * FROM item WHERE id > 2' $'3|pad|a, b\n4||a, b'
	assert_sql "$TGT" 'SELECT count(*) FROM names' 4
	assert_sql "$TGT" "SELECT name FROM sqlite_schema WHERE tbl_name = 'item'
		ORDER BY name" $'by_name\nitem\nsqlite_autoindex_item_1\ntold'
	run ! sql "$TGT" "INSERT INTO item (id, name) VALUES (9, '')"
}

@test "a new column gets its value only in this source's rows of a shared table" {
	open_shop postgres sqlite
	model '[model]' 'ddl = alter-drop' 'tag.shop = 7'
	start_shop
	sql "$TGT" "INSERT INTO item VALUES (1, 'other', 1, 8)"
	sql "$SRC" "ALTER TABLE item ADD unit text NOT NULL DEFAULT 'box', DROP stock;
		DROP TABLE sale"
	catch_up
	assert_sql "$TGT" 'SELECT shop, stock, unit FROM item WHERE id = 1 ORDER BY 1' \
		$'7|10|box\n8|1|'
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 0

	sql "$SRC" 'ALTER TABLE item RENAME name TO label'
	run -0 catch_up
	[[ $output == *'renamed by hand'* ]]
	sql "$TGT" 'ALTER TABLE item RENAME name TO label'
	accept
	run -0 apply
	[[ $output != *drifted* ]]
}

@test "--recover structure accepts an edited model, and alters the table to it" {
	lite_shop
	model '[table item]' 'columns = id, name'
	start_shop
	model '[table item]' 'rename.name = label'
	refused 2 '--recover structure' apply
	accept
	apply -s "$SRC"
	assert_sql "$TGT" 'SELECT id, label, stock FROM item WHERE id = 1' '1|pen|10'
}

@test "a table that is renamed out of its section of the model stops" {
	lite_shop
	model '[table item]' 'exclude_columns = stock'
	start_shop
	sql "$SRC" 'ALTER TABLE item RENAME TO good'
	refused 1 'under its new name, the model gives' catch_up -o ddl=alter
	[[ $(tables_of_target) == 'item sale' ]]
}

@test "a replay, or a jump, across a change of structure follows it" {
	open_shop postgres sqlite
	start_shop
	migrate
	level -o ddl=alter-drop
	level -o ddl=alter-drop -o repair=yes --from first
	sql "$SRC" 'ALTER TABLE item ADD size integer DEFAULT 3'
	capture
	apply --from end
	sql "$SRC" "INSERT INTO item VALUES (7, 'cap', 1, 2)"
	level -o ddl=alter-drop
}

# The task's state refuses the first write after the ALTER, as a kill would.
@test "MySQL's DDL is made exactly once, though it commits by itself" {
	open_shop sqlite-trigger mariadb
	sql "$SRC" "ALTER TABLE item ADD code varchar(40) DEFAULT 'c'"
	model '[model]' 'ddl = alter-drop' '[table item]' 'rename.code = label'
	start_shop
	sql "$TGT" "CREATE TRIGGER jrn_trap BEFORE UPDATE ON jrn_txn_state FOR EACH ROW
		SET NEW.version = (SELECT NEW.version UNION ALL SELECT 1
		FROM information_schema.columns WHERE table_schema = database()
		AND table_name = 'item' AND column_name = 'label' AND ordinal_position = 2)"
	model '[model]' 'ddl = alter-drop' '[table item]' 'rename.code = name' \
		'rename.name = label'
	accept
	run ! apply
	sql "$TGT" 'DROP TRIGGER jrn_trap'
	assert_sql "$TGT" 'SELECT name, label FROM item WHERE id = 1' 'c|pen'
	apply
	assert_sql "$TGT" 'SELECT name, label FROM item WHERE id = 1' 'c|pen'
}

@test "on MySQL, a failure after DDL doubles none of the rows before it" {
	open_shop postgres mariadb
	start_shop
	sql "$TGT" "INSERT INTO item VALUES (4, 'in the way', 0)"
	sql "$SRC" <<-'EOF'
		BEGIN;
		INSERT INTO sale VALUES (3, 'once');
		CREATE TABLE shelf (id integer);
		INSERT INTO shelf VALUES (1);
		ALTER TABLE item ADD unit text NOT NULL DEFAULT 'box';
		INSERT INTO sale VALUES (4, 'once');
		INSERT INTO item VALUES (4, 'nib', 1, 'bag');
		COMMIT;
	EOF
	refused 1 'table item, key id=4' catch_up -o ddl=alter
	sql "$TGT" 'DELETE FROM item WHERE id = 4'
	level -o ddl=alter
}

# The comment goes with its column, and is no part of a definition.
@test "on MySQL, a change that leaves the table looking the same is made once" {
	open_shop mariadb mariadb
	sql "$SRC" "ALTER TABLE sale ADD draft varchar(40) DEFAULT 'kept'"
	start_shop
	sql "$SRC" 'ALTER TABLE sale DROP note, RENAME COLUMN draft TO note,
		ADD draft varchar(40)'
	capture
	sql "$TGT" "ALTER TABLE sale MODIFY draft varchar(40) COMMENT 'was draft';
		CREATE TRIGGER jrn_trap BEFORE UPDATE ON jrn_txn_state FOR EACH ROW
		SET NEW.version = (SELECT NEW.version UNION ALL SELECT 1
		FROM information_schema.columns WHERE table_schema = database()
		AND column_name = 'note' AND column_comment = 'was draft')"
	run ! apply -o ddl=alter-drop
	sql "$TGT" 'DROP TRIGGER jrn_trap'
	level -o ddl=alter-drop
}

drop_when_awaited() {
	echo 'LOCK TABLES later WRITE; SELECT 1;'
	wait_until sql_is "$SRC" "SELECT count(*) FROM information_schema.processlist
		WHERE info LIKE 'CREATE%TRIGGER%later%'" 1
	echo 'DROP TABLE later;'
}

lock_and_drop() {
	drop_when_awaited | sql "$SRC" >locked
}

@test "a MySQL table that is dropped as its triggers are made fails no pull" {
	open_shop mariadb-trigger sqlite
	start_shop
	sql "$SRC" 'CREATE TABLE later (id integer); DELETE FROM sale'
	background lock_and_drop
	wait_until test -s locked
	level
	finish "$BG_PID"
	[[ $status == 0 ]]
}

@test "a table that SQLite rebuilds keeps its AUTOINCREMENT" {
	open_shop postgres sqlite
	sql "$TGT" "CREATE TABLE item (id INTEGER PRIMARY KEY AUTOINCREMENT,
		  name varchar(40), stock integer NOT NULL);
		INSERT INTO item VALUES (50, 'gone', 0); DELETE FROM item"
	sql "$SRC" 'ALTER TABLE item ALTER stock SET NOT NULL'
	start_shop
	sql "$SRC" 'ALTER TABLE item ALTER stock DROP NOT NULL; UPDATE item SET stock = NULL'
	level -o ddl=alter
	assert_sql "$TGT" 'SELECT * FROM sqlite_sequence' 'item|50'
}

all_columns_replaced() {
	start_shop
	sql "$SRC" 'ALTER TABLE item DROP id, DROP name, DROP stock, ADD n int DEFAULT 4'
	level -o ddl=alter-drop
	assert_sql "$TGT" 'SELECT n FROM item' $'4\n4\n4'
}

@test "rows outlast all of their columns" {
	on_each_target all_columns_replaced
}
