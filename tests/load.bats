#!/usr/bin/env bats
# jrn-load: pipes, clearing, resuming, and loads beside a running task.
# shellcheck disable=SC2154,SC2016

load helpers
load shop

add_big() {
	sql "$SRC" 'CREATE TABLE big (id integer PRIMARY KEY, v text)'
	fill "$SRC" big 1 70000
}

# Gives the target most of a load, as if its sender had been killed.
interrupt_load() {
	jrn-load -s "$SRC" -j shop -o compress=0 >stream
	run -1 bash -c 'head -c -1000 stream | jrn-apply -t "$1"' - "$TGT"
	DONE=$(sql "$TGT" 'SELECT count(*) FROM big')
	((DONE > 0 && DONE < 70000))
}

# Rows change, and cross, on both sides of where the load stopped.
change_big() {
	sql "$SRC" "UPDATE big SET v = 'changed' WHERE id IN (5, 69000);
		DELETE FROM big WHERE id IN (6, 69001);
		UPDATE big SET id = 80000 WHERE id = 7;
		UPDATE big SET id = 7 WHERE id = 69002;
		UPDATE big SET id = -1 WHERE id = 69003;
		INSERT INTO big VALUES (6, 'again'), (90000, 'new');
		INSERT INTO sale VALUES (9, 'meanwhile')"
}

a_piped_load() {
	capture --init
	sql "$SRC" "INSERT INTO sale VALUES (7, 'before the load')"
	jrn-load -s "$SRC" -j shop | jrn-apply -t "$TGT"
	sql "$SRC" "INSERT INTO sale VALUES (8, 'after the load')"
	level
}

@test "a load through a pipe knows which changes it holds" {
	on_each_source a_piped_load
}

@test "a plain copy needs no journal, and leaves the source untouched" {
	open_shop sqlite-trigger postgres
	run -0 jrn-load -s "$SRC" -t "$TGT" -X sale --format json
	jq -e '.rows == 3 and .tables == 1' <<<"$output"
	assert_same_rows "$SRC" "$TGT" item
	assert_sql "$SRC" 'SELECT count(*) FROM sqlite_schema' 2
	run -2 jrn-load -s "$SRC" -t "$TGT" -T iten
	[[ $output == *iten*item* ]]
}

clearing() {
	capture --init
	sql "$TGT" "CREATE TABLE item (id integer PRIMARY KEY, name varchar(40),
		stock integer); INSERT INTO item VALUES (1, 'old', 0), (8, 'old', 0)"
	run -1 load_shop
	[[ $output == *'"item"'*"did not load"*clear_before_load=yes* ]]
	run -1 load_shop -o clear_before_load=no
	load_shop -o clear_before_load=no -o repair=yes
	assert_sql "$TGT" 'SELECT name FROM item ORDER BY id' $'pen\nink\npad\nold'
	load_shop -T item -o clear_before_load=yes \
		-o 'clear_sql=DELETE FROM %S WHERE id < 5'
	assert_sql "$TGT" 'SELECT count(*) FROM item' 4
	# By now the table is the task's own.
	load_shop
	level
}

@test "a load clears its own rows, and others' only when told to" {
	on_each_target clearing
}

into_itself() {
	local alias=${SRC/127.0.0.1/localhost}

	[[ $SRC != sqlite:* ]] || { ln -s "${SRC#sqlite:}" link.db && alias=sqlite:link.db; }
	[[ $alias != "$SRC" ]]
	run -2 jrn-load -s "$SRC" -t "$alias" -o clear_before_load=yes
	[[ $output == *"both the source and the target"* ]]
	assert_sql "$SRC" 'SELECT count(*) FROM item' 3
}

@test "a load into its own source is refused, under any name" {
	on_each_server into_itself
	open_shop sqlite-trigger sqlite
	into_itself
}

names_in_two_cases() {
	sql "$SRC" 'CREATE TABLE "Item" (LIKE item INCLUDING ALL)'
	capture --init
	run load_shop
	case $(engine_of "$TGT") in
	sqlite | mssql) [[ $status == 2 && $output == *'would both be'* ]] ;;
	*) ((status == 0)) && assert_same_rows "$SRC" "$TGT" ;;
	esac
}

@test "tables whose names differ only in case are never merged" {
	on_each_target names_in_two_cases
}

resumed_by_rerun() {
	add_big
	capture --init
	interrupt_load
	change_big
	run -0 load_shop --format json
	[[ $(jq .rows <<<"$output") -le $((70010 - DONE)) ]]
	sql "$SRC" "UPDATE big SET v = 'later' WHERE id IN (7, 80000)"
	level
	jrn-checkpoint -t "$TGT" --format json | jq -e '[.tables[].repairs] | add == 0'
}

@test "an interrupted load resumes inside its table, from each source" {
	on_each_source resumed_by_rerun
}

@test "an interrupted load resumes in each target" {
	on_each_target resumed_by_rerun
}

@test "keys that only SQLite's primary key tells apart outlast an interrupted load" {
	open_shop sqlite-trigger sqlite
	sql "$SRC" "CREATE TABLE big (id text COLLATE RTRIM NOT NULL, v,
		  PRIMARY KEY (id COLLATE BINARY));
		WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 69999)
		INSERT INTO big SELECT (i / 7) || substr('      ', 1, i % 7), i FROM n"
	capture --init
	jrn-load -s "$SRC" -j shop -o compress=0 >stream
	run -1 bash -c 'head -c -1000 stream | jrn-apply -t "$1"' - "$TGT"
	load_shop
	sql "$SRC" "DELETE FROM big WHERE v = 3; UPDATE big SET v = 'new' WHERE v = 9"
	level -o repair=yes
}

@test "a pipe resumes with --from, and restarts the table without it" {
	open_shop postgres postgres
	add_big
	capture --init
	interrupt_load
	change_big
	run -0 apply
	[[ $output == *"big gets no changes until"* ]]
	jrn-load -s "$SRC" -j shop --from "$(jrn-checkpoint -t "$TGT")" >rest
	[[ $(jrn-dump rest --format json --type PT | wc -l) -le $((70010 - DONE)) ]]
	jrn-apply -t "$TGT" <rest
	level
	interrupt_load
	jrn-load -s "$SRC" -j shop | jrn-apply -t "$TGT"
	level
}

@test "a pipe that resumes from the wrong row is refused" {
	open_shop postgres postgres
	add_big
	capture --init
	jrn-load -s "$SRC" -j shop -o compress=0 >stream
	run -1 bash -c 'head -c 500000 stream | jrn-apply -t "$1"' - "$TGT"
	early=$(jrn-checkpoint -t "$TGT")
	interrupt_load
	jrn-load -s "$SRC" -j shop --from "$early" >rest
	run -2 jrn-apply -t "$TGT" rest
	[[ $output == *"another row"* ]]
}

@test "a table that cannot be resumed exactly starts again" {
	open_shop postgres postgres
	sql "$SRC" 'CREATE TABLE big (id integer, v varchar(20))'
	fill "$SRC" big 1 70000
	capture --init
	jrn-load -s "$SRC" -j shop -o compress=0 >stream
	run -1 bash -c 'head -c -300000 stream | jrn-apply -t "$1"' - "$TGT"
	change_big
	load_shop
	level
}

beside_followers() {
	local capturer

	start_shop -T item
	background "$CAPTURE" -s "$SRC" -j shop -f
	capturer=$BG_PID
	background jrn-apply -j shop -t "$TGT" -f
	sql "$SRC" 'UPDATE item SET stock = 1'
	wait_until sql_is "$TGT" 'SELECT sum(stock) FROM item' 3
	capture --init -T sale
	sql "$SRC" "INSERT INTO sale VALUES (4, 'before its load')"
	load_shop -T sale
	sql "$TGT" 'DELETE FROM item WHERE id = 3'
	load_shop -T item
	sql "$SRC" "INSERT INTO sale VALUES (5, 'after'); UPDATE item SET stock = 2"
	wait_until assert_same_rows "$SRC" "$TGT"
	finish "$BG_PID" TERM
	[[ $status == 0 ]]
	finish "$capturer" INT
	[[ $status == 0 ]]
}

@test "a table is added to a running task, and another reloaded" {
	on_each_source beside_followers
}

@test "loading one table moves no other table's position" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (4, 'waiting'); DELETE FROM item"
	capture
	load_shop -T item
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 3
	level
}

@test "a load into a terminal, or from a point, is refused" {
	open_shop sqlite-trigger sqlite
	run -2 script -qec "jrn-load -s '$SRC'" /dev/null
	[[ $output == *"binary stream"* ]]
	run -2 jrn-load -s "$SRC" --from 12
	[[ $output == *"only from a checkpoint"* ]]
}

@test "--check makes no target" {
	open_shop sqlite-trigger sqlite
	capture --check -t sqlite:new.db
	[[ ! -e new.db ]]
	run -2 capture --check -t sqlite:nowhere/new.db
}

@test "--jobs splits a table by any key, and resumes each part" {
	open_shop postgres postgres
	sql "$SRC" "CREATE TABLE big (id integer, v text, PRIMARY KEY (v, id));
		INSERT INTO big SELECT i, md5(i::text) FROM generate_series(1, 200000) i;
		ANALYZE big"
	capture --init
	sql "$TGT" "CREATE TABLE big (id integer, v text, PRIMARY KEY (v, id),
		CONSTRAINT early CHECK (v < 'ff8'))"
	run -1 load_shop --jobs 3 -v
	[[ $output == *"big in 6 parts"*"cannot load table big"*early* ]]
	DONE=$(sql "$TGT" 'ALTER TABLE big DROP CONSTRAINT early; SELECT count(*) FROM big')
	((DONE > 0))
	change_big
	run -0 load_shop --jobs 2 --format json
	[[ $(jq .rows <<<"$output") -le $((200010 - DONE)) ]]
	level
	run -2 load_shop --jobs 0
}

@test "a load whose snapshot ends before its jobs join it exits 75" {
	open_shop postgres postgres
	sql "$SRC" "CREATE TABLE big (id integer PRIMARY KEY, v text);
		INSERT INTO big SELECT i, md5(i::text) FROM generate_series(1, 200000) i;
		ANALYZE big"
	background jrn-load -s "$SRC?options=-cpost_auth_delay%3D2" -t "$TGT" -T big \
		--jobs 2 -v 2>said
	wait_until grep -q 'big in . parts' said
	assert_sql "$SRC" "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
		WHERE datname = current_database() AND state = 'idle in transaction'" t
	finish "$BG_PID"
	[[ $status == 75 && $(<said) == *'snapshot is gone'* ]] || fail "$status $(<said)"
}

# The target's lock holds the load up between its first snapshot and the next.
jobs_in_later_snapshots() {
	local gate

	open_shop "$1" postgres
	add_big
	[[ $1 != mariadb* ]] || sql "$SRC" 'ANALYZE TABLE big'
	capture --init
	sql "$TGT" 'CREATE TABLE big (id bigint PRIMARY KEY, v text)'
	background sql "$TGT" 'BEGIN; LOCK big; SELECT pg_sleep(100)'
	gate="FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
	wait_until sql_is "$TGT" "SELECT count(*) $gate" 1
	background load_shop --jobs 3 -v 2>messages
	wait_until sql_is "$TGT" 'SELECT count(*) FROM pg_locks WHERE NOT granted' 1
	sql "$SRC" 'DELETE FROM big WHERE id % 1000 = 0'
	change_big
	sql "$TGT" "SELECT pg_terminate_backend(pid) $gate"
	finish "$BG_PID"
	[[ $status == 0 && $(<messages) == *"big in 3 parts"* ]]
	assert_sql "$TGT" 'SELECT count(*) BETWEEN 1 AND 69 FROM big WHERE id % 1000 = 0' t
	level
}

@test "--jobs is exact where the source cannot share a snapshot" {
	jobs_in_later_snapshots sqlite-trigger
	jobs_in_later_snapshots mariadb-trigger
}
