#!/usr/bin/env bats
# What leaves a source: capture_columns and images.

load helpers
load shop
load model

assert_no_secret() {
	! grep -ai 'hush\|secret' "$@" || fail "a withheld column has left the source"
}

held_by_source() {
	case $CAPTURE/$SRC in
	jrn-capture/*) ;;
	*/postgres*) sql "$SRC" "SELECT * FROM jrn.dd_journal WHERE op <> 'S'" ;;
	*) sql "$SRC" 'SELECT * FROM dd_journal' ;;
	esac
}

withheld() {
	sql "$SRC" <<-'EOF'
		CREATE TABLE person (id integer PRIMARY KEY, secret varchar(20) UNIQUE, town varchar(20));
		CREATE TABLE visit (secret varchar(20) PRIMARY KEY, town varchar(20));
		INSERT INTO person VALUES (1, 'hush1', 'Bath'), (2, 'hush2', 'York');
		INSERT INTO visit VALUES ('hush1', 'Bath'), ('hush2', 'Bath');
	EOF
	model '[table person]' 'capture_columns = ID, town' '[table visit]' 'capture_columns = town'
	capture --init -v &>said
	unset JRN_MODEL
	jrn-load -s "$SRC" -j shop >load.jrn
	jrn-dump load.jrn --format json >>said
	load_shop -v &>>said
	sql "$SRC" "INSERT INTO person VALUES (3, 'hush3', 'Ely'); UPDATE person SET secret = 'hush4', town = 'Hull' WHERE id = 1;
		DELETE FROM person WHERE id = 2; UPDATE visit SET town = 'Ely' WHERE secret = 'hush1'"
	held_by_source >>said
	catch_up -v &>>said
	assert_sql "$TGT" 'SELECT * FROM person ORDER BY 1' $'1|Hull\n3|Ely'
	assert_sql "$TGT" 'SELECT * FROM visit ORDER BY 1' $'Bath\nEly'

	sql "$SRC" 'ALTER TABLE person ADD secret2 varchar(20)'
	capture -v &>>said
	sql "$SRC" "INSERT INTO person VALUES (4, 'hush5', 'Rye', 'hush6')"
	{ held_by_source && capture --refresh -v && apply -v; } &>>said
	assert_sql "$TGT" 'SELECT * FROM person ORDER BY 1' $'1|Hull\n3|Ely\n4|Rye'
	sql "$TGT" "UPDATE person SET town = 'Diss'"
	run -1 jrn-verify -s "$SRC" -j shop -t "$TGT"
	echo "$output" >>said
	run -1 jrn-verify -s "$SRC" -t "$TGT" -m shop.ini
	echo "$output" >>said
	refused 0 'not carried: column secret of person' load_shop --finish
	jrn-dump shop --format json >>said
	assert_no_secret said
}

@test "with capture_columns no other column reaches dd_journal, a journal, a load or a message" {
	on_each_source withheld
}

rechosen() {
	capture --init
	model '[table item]' 'capture_columns = id, name'
	refused 2 'shop.ini:2: capture_columns*still captures*--init' capture
	refused 2 'shop.ini:2: capture_columns*still captures*--init' load_shop
	capture --init
	capture
	load_shop
	sql "$SRC" "UPDATE item SET name = 'nib', stock = 77 WHERE id = 1"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item WHERE id = 1' '1|nib'

	model '[table item]' 'capture_columns ='
	capture --init
	capture
	load_shop -T item
	sql "$SRC" 'UPDATE item SET stock = 78 WHERE id = 2'
	level
}

@test "only --init changes capture_columns, and a model that differs is refused until then" {
	on_each_source rechosen
}

@test "capture_columns holds in a plain copy, and for a table that is made or renamed later" {
	local source
	for source in "${SHOP_SOURCES[@]}"; do
		open_shop "$source" sqlite
		model '[table item]' 'capture_columns = id' '[table new_*]' 'capture_columns = id'
		jrn-load -s "$SRC" -t sqlite:plain.db
		assert_sql sqlite:plain.db 'SELECT * FROM item' $'1\n2\n3'
		capture --init
		unset JRN_MODEL
		sql "$SRC" "CREATE TABLE new_one (id integer PRIMARY KEY, secret text); INSERT INTO new_one VALUES (7, 'hush');
			ALTER TABLE item RENAME TO article"
		capture
		sql "$SRC" "INSERT INTO article VALUES (8, 'hush', 0); INSERT INTO new_one VALUES (9, 'hush')"
		capture
		jrn-dump shop --format json >said
		assert_no_secret said
		[[ $(jq -sc 'map(select(.type == "PT").row.id) - [1, 2, 3] | unique' said) == '[7,8,9]' ]]
	done
}

@test "capture_columns holds in partitions that order their columns otherwise, and through migrations" {
	local source
	for source in postgres postgres-trigger; do
		open_shop "$source" sqlite
		sql "$SRC" "CREATE TABLE log (id integer PRIMARY KEY, secret text, town text) PARTITION BY RANGE (id);
			CREATE TABLE log_a PARTITION OF log FOR VALUES FROM (0) TO (10);
			CREATE TABLE log_b (town text, gone integer, secret text, id integer NOT NULL); ALTER TABLE log_b DROP gone;
			ALTER TABLE log ATTACH PARTITION log_b FOR VALUES FROM (10) TO (20)"
		model '[table log]' 'capture_columns = id, town'
		start_shop
		sql "$SRC" "INSERT INTO log VALUES (1, 'hush', 'Ely'), (11, 'hush', 'Rye'); ALTER TABLE log RENAME secret TO secret2;
			UPDATE log SET id = 12 WHERE id = 1; ALTER TABLE log DROP secret2; INSERT INTO log VALUES (13, 'Diss')"
		held_by_source >said
		catch_up
		assert_same_rows "$SRC" "$TGT" log
		jrn-dump shop --format json >>said
		assert_no_secret said
	done
}

@test "capture_columns may not hide a cascade that the source does not log" {
	open_shop mariadb sqlite
	sql "$SRC" 'CREATE TABLE part (id integer PRIMARY KEY, item integer, FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE)'
	model '[table part]' 'capture_columns = id'
	refused 2 '"part"*withholds*"item" cascades' capture --init
	model '[table item]' 'capture_columns = name'
	CAPTURE=jrn-trigger-pull
	refused 2 '"part"*withholds*"item" cascades' capture --init
}

@test "by the binlog, a statement about a withheld column lets nothing out, and a copy of the table is whole" {
	open_shop mariadb sqlite
	model '[model]' 'ddl = alter-drop' '[table item]' 'capture_columns = id, stock'
	start_shop
	sql "$SRC" "ALTER TABLE item CHANGE name secret varchar(50), ADD more varchar(9) DEFAULT 'hush';
		INSERT INTO item VALUES (4, 'hush', 4, 'hush'); ALTER TABLE item MODIFY stock bigint"
	catch_up
	sql "$SRC" "ALTER TABLE item ADD secret2 varchar(9) DEFAULT 'hush'; DELETE FROM item WHERE id < 3"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM item' $'3|0\n4|4'
	jrn-dump shop --format json >said
	assert_no_secret said
	sql "$SRC" "CREATE TABLE copy LIKE item; INSERT INTO copy VALUES (1, 'a', 2, 'b', 'c')"
	catch_up
	assert_same_rows "$SRC" "$TGT" copy
}

@test "images = needed logs whole old rows only where they are needed, and full everywhere" {
	local wholes="SELECT relname FROM pg_class WHERE relreplident = 'f' AND relnamespace = 'public'::regnamespace ORDER BY 1"
	open_shop postgres sqlite
	sql "$SRC" 'CREATE TABLE tool (id integer PRIMARY KEY, uses integer); INSERT INTO tool VALUES (1, 1)'
	model '[table tool]' 'where = uses > 0'
	capture --init -o images=needed
	assert_sql "$SRC" "$wholes" $'sale\ntool'
	capture --init -o images=full
	assert_sql "$SRC" "$wholes" $'item\nsale\ntool'
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	capture
	[[ $(jrn-dump shop --format json --type DL | jq -r .row.name) == pen ]]
	capture --drop
	assert_sql "$SRC" "$wholes" ''
}
