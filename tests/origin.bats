#!/usr/bin/env bats
# origin: two databases that keep each other current.

load helpers
load shop
load model

capture_back() {
	"$CAPTURE_BACK" -s "$TGT" -j back "$@"
}

apply_back() {
	jrn-apply -j back -t "$SRC" "$@"
}

# The old database is $SRC and the new one $TGT, each captured its own way.
open_both_ways() {
	open_shop "$1" "${2%-trigger}"
	CAPTURE_BACK=jrn-capture
	[[ $2 != *-trigger ]] || CAPTURE_BACK=jrn-trigger-pull
	start_shop -o origin=local
	capture_back --init -o origin=local
	apply_back --from first
}

exchange() {
	catch_up "$@"
	capture_back
	apply_back "$@"
}

changes_in() {
	jrn-dump "$1" --format json --type PT,UP,DL,CR | jq -sr 'map(.type) | join(" ")'
}

two_ways() {
	open_both_ways "$1" "$2"
	sql "$SRC" "INSERT INTO sale VALUES (3, 'old'); UPDATE item SET stock = 1 WHERE id = 1"
	sql "$TGT" "INSERT INTO sale VALUES (3, 'new')"
	catch_up
	sql "$TGT" 'DELETE FROM item WHERE id = 2'
	exchange
	exchange
	assert_same_rows "$SRC" "$TGT"
	assert_sql "$SRC" 'SELECT count(*) FROM sale UNION ALL SELECT sum(stock) FROM item' $'5\n1'

	fill "$SRC" 'sale' 100 400
	exchange -o mode=batch
	load_shop
	exchange
	assert_same_rows "$SRC" "$TGT"
	[[ $(changes_in back) == 'PT DL' && $(changes_in shop) != *DL* ]]
}

@test "origin = local: PostgreSQL by log and by triggers keep each other current" {
	two_ways postgres postgres-trigger
}

@test "origin = local: SQLite and MariaDB keep each other current" {
	two_ways sqlite-trigger mariadb-trigger
}

@test "origin = local: MySQL's log and its triggers keep each other current" {
	need_engine mysql8
	two_ways mysql8-trigger mysql8
}

@test "origin = local: MariaDB and PostgreSQL keep each other current, by log" {
	two_ways mariadb postgres
}

@test "origin = any captures what jrn-apply wrote, and the journal remembers the last value" {
	open_both_ways sqlite-trigger sqlite-trigger
	capture_back -o origin=any
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	catch_up
	capture_back
	jrn-apply -j back -t "$SRC" --from end
	[[ $(changes_in back) == DL ]]
	sql "$SRC" 'DELETE FROM item WHERE id = 2'
	catch_up
	capture_back -o origin=local
	[[ $(changes_in back) == DL ]]
}

@test "origin = local holds in a bulk read, among other logical messages, and with no state in the target" {
	open_both_ways sqlite-trigger postgres
	sql "$SRC" 'CREATE TABLE spare (id integer PRIMARY KEY); DELETE FROM item WHERE id = 1'
	capture
	refused 2 'origin = local needs target_state = yes' load_shop -n bare -o target_state=no -o origin=local
	load_shop -n bare -T sale -o target_state=no -o clear_before_load=yes
	sql "$TGT" "SELECT pg_logical_emit_message(false, 'jrn.applied', ''); BEGIN;
		SELECT pg_logical_emit_message(true, 'outbox', repeat('x', 20000000));
		DELETE FROM item WHERE id = 2; COMMIT" >/dev/null
	refused 0 'in bulk' capture_back -v
	[[ $(changes_in back) == DL ]]
}

@test "under origin = local, a rewrite by jrn-apply sends no older copy back" {
	open_both_ways postgres postgres
	sql "$SRC" 'ALTER TABLE item ALTER stock TYPE bigint'
	capture --refresh -T item
	apply -o ddl=alter
	sql "$SRC" 'UPDATE item SET stock = 99 WHERE id = 1'
	refused 0 'table item*origin = local*--refresh' capture_back
	refused 1 'table item' apply_back -o ddl=alter
	assert_sql "$SRC" 'SELECT stock FROM item WHERE id = 1' 99
}
