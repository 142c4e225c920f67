#!/usr/bin/env bats
# Tables that several sources share: tag and update_only.

load helpers
load shop
load model

as_shop() {
	"$2" -j shop -t "$TGT" -n "shop$1" -o "tag.shop=$1" "${@:3}"
}

assert_shops() {
	assert_sql "$TGT" "SELECT shop, count(*) FROM $1 GROUP BY shop ORDER BY shop" "$2"
}

two_shops() {
	sql "$SRC" 'CREATE UNIQUE INDEX by_name ON item (name)'
	capture --init
	as_shop 7 jrn-load -s "$SRC"
	as_shop 8 jrn-load -s "$SRC"
	sql "$SRC" "UPDATE item SET stock = 1 WHERE id = 1; DELETE FROM item WHERE id = 2; DELETE FROM sale WHERE item = 2"
	capture
	as_shop 7 jrn-apply
	assert_sql "$TGT" 'SELECT shop, id, stock FROM item WHERE id < 3 ORDER BY 1, 2' $'7|1|1\n8|1|10\n8|2|5'
	assert_shops sale $'7|2\n8|3'
	run ! sql "$TGT" "INSERT INTO item VALUES (9, 'pen', 0, 7)"

	sql "$SRC" "TRUNCATE sale; INSERT INTO sale VALUES (1, 'new')"
	capture --refresh -T item
	as_shop 7 jrn-apply
	assert_shops sale $'7|1\n8|3'
	assert_shops item $'7|2\n8|3'

	sql "$SRC" "DELETE FROM item WHERE id = 3"
	as_shop 8 jrn-load -s "$SRC"
	assert_shops item $'7|2\n8|1'
	refused 1 'has rows that task "other" did not load' load_shop -n other -o tag.shop=7
}

@test "a tag joins every key, and bounds changes, truncates, refreshes and loads" {
	on_each_target two_shops
}

@test "a removed partition takes only its own shop's rows" {
	open_shop postgres postgres
	sql "$SRC" "CREATE TABLE log (id integer PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE log_a PARTITION OF log FOR VALUES FROM (0) TO (10);
		CREATE TABLE log_b PARTITION OF log FOR VALUES FROM (10) TO (20);
		INSERT INTO log VALUES (1), (2), (11)"
	capture --init
	for shop in 6 7 8; do
		as_shop "$shop" jrn-load -s "$SRC" -T log
	done
	sql "$SRC" 'DROP TABLE log_a'
	capture
	as_shop 7 jrn-apply
	assert_shops log $'6|3\n7|1\n8|3'
}

@test "forty tasks share tables, and may make them at the same time" {
	local shop pid pids=()
	open_shop sqlite-trigger postgres
	capture --init
	for shop in {1..40}; do
		background as_shop "$shop" jrn-load -s "$SRC"
		pids+=("$BG_PID")
		((shop % 8 == 0)) || continue
		for pid in "${pids[@]}"; do
			finish "$pid"
			((status == 0))
		done
		pids=()
	done
	sql "$SRC" 'DELETE FROM item WHERE id > 1'
	capture
	as_shop 17 jrn-apply
	assert_sql "$TGT" 'SELECT count(DISTINCT shop), count(*), count(*) FILTER (WHERE shop = 17) FROM item' '40|118|1'
}

@test "tags can be text, and tables of one task can share a target" {
	lite_shop
	sql "$SRC" "CREATE TABLE spare (id integer PRIMARY KEY, name varchar(40), stock integer);
		INSERT INTO spare VALUES (1, 'cog', 2)"
	model '[table item]' "tag.kind = it's new" '[table spare]' 'to = item' 'tag.kind = 07'
	start_shop
	load_shop -T spare
	sql "$SRC" 'UPDATE spare SET stock = 3'
	catch_up
	assert_sql "$TGT" 'SELECT kind, name, stock FROM item WHERE id = 1 ORDER BY 1' $'07|cog|3\nit\'s new|pen|10'
}

@test "clear_sql must test the tag" {
	lite_shop
	capture --init
	refused 2 "tag.shop: clear_sql would clear other sources' rows" \
		as_shop 7 jrn-load -s "$SRC" -o 'clear_sql=DELETE FROM %S WHERE 1'
	as_shop 7 jrn-load -s "$SRC"
	as_shop 8 jrn-load -s "$SRC"
	as_shop 7 jrn-load -s "$SRC" -o 'clear_sql=DELETE FROM %S'
	as_shop 7 jrn-load -s "$SRC" -o 'clear_sql=DELETE FROM %S WHERE shop = 7'
	assert_shops item $'7|3\n8|3'
}

@test "a task whose tag is changed leaves the other tag's rows alone" {
	lite_shop
	capture --init
	as_shop 7 jrn-load -s "$SRC"
	as_shop 8 jrn-load -s "$SRC"
	refused 1 'did not load' load_shop -n shop7 -o tag.shop=8
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	refused 1 'did not load' load_shop -n shop7 -T item
	assert_shops item $'7|3\n8|3'
}

@test "a second source cannot take the first one's task unawares" {
	lite_shop
	capture --init
	as_shop 7 jrn-load -s "$SRC"
	sql sqlite:other.db 'CREATE TABLE item (id integer PRIMARY KEY, name varchar(40), stock integer)'
	jrn-trigger-pull -s sqlite:other.db -j other --init
	load_other() { jrn-load -s sqlite:other.db -j other -t "$TGT" -n shop7 "$@"; }
	refused 2 'follows another source*-n' load_other -o tag.shop=8
	refused 2 'follows another source' load_other -o tag.shop=7 -o 'to=other_*'
	as_shop 7 jrn-apply
	assert_shops item '7|3'
	run -0 load_other -o tag.shop=7
	[[ $output == *'followed another source'* ]]
}

lookup() {
	sql "$SRC" "CREATE TABLE kind (code varchar(4) PRIMARY KEY, description varchar(20), rank integer);
		INSERT INTO kind VALUES ('A', 'apples', 1), ('B', 'beans', 2), ('C', 'corn', 3)"
	sql "$TGT" "CREATE TABLE line (id integer PRIMARY KEY, kind varchar(4), description varchar(20));
		INSERT INTO line VALUES (1, 'A', 'old'), (2, 'A', 'old'), (3, 'B', 'old')"
	model '[table kind]' 'to = line' 'update_only = yes' 'key = code' 'columns = code, description' 'rename.code = kind'
	start_shop
	assert_sql "$TGT" 'SELECT DISTINCT description FROM line' old
	sql "$SRC" "UPDATE kind SET description = 'pears' WHERE code = 'A'; INSERT INTO kind VALUES ('D', 'dates', 4)"
	sql "$SRC" "UPDATE kind SET description = 'maize' WHERE code = 'C'"
	capture
	refused 1 "code='C'*not in the target*repair = skip" apply
	apply -o repair=skip
	assert_sql "$TGT" 'SELECT * FROM line ORDER BY id' $'1|A|pears\n2|A|pears\n3|B|old'
	capture --refresh -T kind
	sql "$SRC" "DELETE FROM kind WHERE code = 'A'; TRUNCATE kind"
	catch_up
	assert_sql "$TGT" 'SELECT * FROM line ORDER BY id' $'1|A|pears\n2|A|pears\n3|B|beans'
}

@test "update_only sets every row that has the key, and adds and removes none" {
	on_each_target lookup
}

@test "a lookup table can write into a table that the same task fills" {
	lite_shop
	model '[table sale]' "compute.name text = 'unknown'" \
		'[table item]' 'to = sale' 'update_only = on' 'columns = id, name' 'rename.id = item' 'repair = yes'
	start_shop
	sql "$SRC" "UPDATE item SET name = upper(name) WHERE id <> 2"
	catch_up
	assert_sql "$TGT" 'SELECT item, name FROM sale' $'1|PEN\n1|PEN\n2|unknown'
	[[ $(counter item repairs) == 1 ]]
}
