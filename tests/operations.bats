#!/usr/bin/env bats
# Truncates, members, reorganisations and refreshes.
# shellcheck disable=SC2154,SC2034

load helpers
load shop
load model
load ways

assert_ids() {
	local ids

	ids=$(sql "$TGT" "SELECT id FROM $1 ORDER BY id" | xargs)
	[[ $ids == "$2" ]] || fail "$1 has the ids $ids, and not $2"
}

truncate_and_add() {
	sql "$SRC" "TRUNCATE item; INSERT INTO item VALUES ($1, 'new', 1)"
	capture
}

each_truncate() {
	start_shop
	truncate_and_add 4
	refused 1 "sequence $(seq_of CR) *truncate = no" apply -o truncate=no
	assert_ids item '1 2 3'
	apply -o truncate=skip
	assert_ids item '1 2 3 4'
	[[ $(counter item skips) == 1 ]]
	truncate_and_add 5
	apply -o 'clear_sql=DELETE FROM %S WHERE stock > 0'
	assert_ids item '3 5'
	truncate_and_add 6
	level -o truncate=yes
}

@test "each value of truncate, and clear_sql" {
	on_each_target each_truncate
}

@test "on MySQL a refresh is one transaction, and a TRUNCATE doubles no row" {
	open_shop postgres mariadb
	start_shop
	sql "$TGT" 'ALTER TABLE item ADD CONSTRAINT picky CHECK (stock < 99)'
	sql "$SRC" "BEGIN; INSERT INTO sale VALUES (3, 'once'); TRUNCATE item;
		INSERT INTO item VALUES (4, 'new', 1), (5, 'many', 99); COMMIT"
	refused 1 'id=5' catch_up -o 'clear_sql=TRUNCATE TABLE %S'
	sql "$TGT" 'ALTER TABLE item DROP CONSTRAINT picky'
	level -o 'clear_sql=TRUNCATE TABLE %S'

	sql "$TGT" 'DELETE FROM item WHERE id = 5;
		ALTER TABLE item ADD CONSTRAINT picky CHECK (stock < 99)'
	capture --refresh -T item
	refused 1 'id=5' apply -o ddl=alter-drop
	assert_ids item 4
}

open_events() {
	sql "$SRC" <<-'EOF'
		CREATE TABLE event (id integer PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE p0 PARTITION OF event FOR VALUES FROM (0) TO (10);
		CREATE TABLE p1 PARTITION OF event FOR VALUES FROM (10) TO (20);
		CREATE TABLE rest PARTITION OF event DEFAULT;
		INSERT INTO event VALUES (1), (10), (19), (99);
	EOF
	start_shop
}

add_member() {
	sql "$SRC" "CREATE TABLE p$1 PARTITION OF event FOR VALUES FROM (${1}0) TO (${1}9);
		INSERT INTO event VALUES (${1}0)"
	capture
}

each_member_key() {
	open_events
	add_member 2
	refused 1 "sequence $(seq_of MA) *member_add = no" apply -o member_add=no
	assert_ids event '1 10 19 99'
	apply -o member_add=skip
	add_member 3
	apply -o member_add=yes
	assert_ids event '1 10 19 20 30 99'
	[[ $(counter event skips) == 1 ]]

	sql "$SRC" 'ALTER TABLE p0 RENAME TO oldest; DROP TABLE oldest'
	refused 1 'MN, table event*member_remove = no' catch_up -o member_remove=no
	apply -o member_remove=skip
	sql "$SRC" 'DROP TABLE p1'
	refused 1 'MD, table event*member_remove = no' catch_up -o member_remove=no
	apply -o member_remove=yes
	assert_ids event '1 20 30 99'
}

@test "each value of member_add and member_remove" {
	on_each_target each_member_key
}

@test "no refresh removes unasked what a skip has kept" {
	open_shop postgres-trigger sqlite
	model '[model]' 'member_remove = skip'
	open_events
	# No bound tells a default partition's rows, so capture sends a copy.
	sql "$SRC" 'DROP TABLE rest'
	catch_up
	assert_ids event '1 10 19 99'
	sql "$TGT" 'DELETE FROM event WHERE id = 10'
	capture --refresh -T event
	refused 1 'would remove the rows that member_remove = skip has kept' apply
	apply --from "$(counter event error_sequence)+"
	assert_ids event '1 10 19 99'
	capture --refresh -T event
	apply -o member_remove=yes
	assert_ids event '1 10 19'
}

@test "each value of reorganize" {
	lite_shop
	start_shop
	for id in 4 5; do
		sql "$SRC" "VACUUM; INSERT INTO item VALUES ($id, 'new', 1)"
		capture
		refused 1 'RG, table *reorganize = no' apply -o reorganize=no
		assert_sql "$TGT" 'SELECT max(id) FROM item' $((id - 1))
		level -o "reorganize=$([[ $id == 4 ]] && echo skip || echo yes)"
		[[ $(counter sale skips) == 1 ]]
	done
}

heal() {
	start_shop
	sql "$TGT" "DELETE FROM item WHERE id = 1; UPDATE sale SET note = 'wrong'"
	capture --refresh -T item
	apply
	assert_same_rows "$SRC" "$TGT" item
	assert_sql "$TGT" 'SELECT DISTINCT note FROM sale' wrong
	capture --refresh
	# A refresh is no truncate.
	level -o truncate=no
}

@test "--refresh heals the tables that it names" {
	on_each_pair heal
}

@test "refresh = yes copies a rewritten table, and no stops it until a copy comes" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" 'ALTER TABLE item ALTER stock TYPE integer USING stock + 1'
	capture -o refresh=yes
	level
	sql "$SRC" "ALTER TABLE item ALTER stock TYPE integer USING stock * 2;
		INSERT INTO item VALUES (4, 'nib', 1); DELETE FROM sale"
	run -0 capture -o refresh=no
	[[ $output == *'table item changed with no row event'* ]]
	refused 1 'refresh = no*--refresh' apply
	assert_sql "$TGT" 'SELECT sum(stock) FROM item' 18
	assert_same_rows "$SRC" "$TGT" sale
	capture -o refresh=no --refresh -T item
	level
}

# What the source did in the gap includes changes of structure.
cross_the_gap() {
	sql "$SRC" "DELETE FROM item WHERE id = 1; ALTER TABLE item ADD size integer;
		DROP TABLE sale; CREATE TABLE shelf (id integer); INSERT INTO shelf VALUES (1)"
	refused 1 '--refresh' capture
	run -0 capture --refresh -T item
	[[ $output == *'with a fresh copy of every table'* ]]
	sql "$SRC" "INSERT INTO item VALUES (9, 'after', 1, 1)"
	level -o ddl=alter-drop
	jrn-dump shop --check
}

@test "--refresh lets a journal go on after its slot is lost" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" "SELECT pg_drop_replication_slot('jrn_' || id) FROM jrn.capture"
	cross_the_gap
}

go_back_to_a_copy() {
	start_shop
	cp -a shop copy
	for id in 4 5; do
		sql "$SRC" "INSERT INTO item VALUES ($id, 'lost', 1)"
		capture
	done
	rm -r shop
	mv copy shop
	! has_binlog || purge_binlog
	cross_the_gap
}

@test "--refresh lets a journal go on after it has lost changes" {
	[[ -n ${EVERY_WAY-} ]] || SHOP_SOURCES=(postgres-trigger sqlite-trigger mariadb)
	on_each_pair go_back_to_a_copy
}
