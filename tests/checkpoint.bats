#!/usr/bin/env bats
# jrn-checkpoint, and the tasks that it tells of.
# shellcheck disable=SC2154

load helpers
load shop

checkpoint() {
	jrn-checkpoint -j shop -t "$TGT" "$@"
}

# It is a keyword of SQL Server's.
quoted_checkpoint() {
	[[ $TGT == mssql:* ]] && echo '[checkpoint]' || echo checkpoint
}

copies_agree() {
	start_shop
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	level
	run -0 jrn-checkpoint -t "$TGT"
	[[ $output == 'checkpoint:V1#'* && $output != *' '* ]]
	assert_sql "$TGT" "SELECT $(quoted_checkpoint) FROM jrn_txn_state
		WHERE task_name = 'default' AND server_name = 'default'" "$output"
	[[ $(jrn-checkpoint -j shop) == "$output" ]]
	[[ $(checkpoint --local) == "$output" ]]
	[[ $(jrn-seek shop --from "$output") == $(($(seq_of CM) + 1)) ]]
}

@test "the target's checkpoint and the local one agree" {
	on_each_target copies_agree
}

@test "tasks and server names keep their own checkpoints in one target" {
	open_shop postgres postgres
	capture --init
	load_shop -T item -n items
	load_shop -T sale -n items -o server_name=east
	sql "$SRC" "DELETE FROM item; DELETE FROM sale"
	capture
	apply -n items
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 3
	for where in "-t$TGT" -jshop; do
		jrn-checkpoint "$where" --list --format json | jq -e '
			map([.server_name, .sequence > 0]) | sort ==
			[["default", true], ["east", false]]'
	done
	run -0 checkpoint --list
	[[ $output == *items*default*running*items*east* ]]
	run -2 checkpoint
	[[ $output == *'no task "default"'* ]]
	level -n items -o server_name=east
}

@test "--forget removes a task from the target and the journal" {
	open_shop sqlite-trigger postgres
	start_shop
	checkpoint --forget
	assert_sql "$TGT" 'SELECT count(*) FROM jrn_txn_state' 0
	assert_sql "$TGT" 'SELECT count(*) FROM jrn_table_state' 0
	[[ $(jrn-checkpoint -j shop --list --format json) == '[]' ]]
	run -2 checkpoint --forget
	run -2 apply
}

@test "--ack records a task of another host, if the checkpoint is this journal's" {
	open_shop sqlite-trigger sqlite
	start_shop
	sql "$SRC" 'DELETE FROM item'
	level
	at=$(checkpoint)
	jrn-checkpoint -j shop -n far --ack "$at"
	[[ $(jrn-checkpoint -j shop -n far) == "$at" ]]
	run -2 jrn-checkpoint -j shop -n far --ack "${at}0"
	open_shop sqlite-trigger sqlite
	capture --init
	run -1 jrn-checkpoint -j shop -n far --ack "$at"
}

@test "with target_state = no, only the journal has the checkpoint" {
	open_shop postgres postgres
	capture --init
	load_shop -o target_state=no
	sql "$SRC" "INSERT INTO sale VALUES (4, 'x')"
	level -o target_state=no
	level -o target_state=no
	assert_sql "$TGT" "SELECT count(*) FROM pg_class WHERE relname ~ '^jrn'" 0
}

recovers_once() {
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (4, 'x')"
	level
	sql "$TGT" 'DELETE FROM sale WHERE item = 4'
	jrn-checkpoint "$1" --recover first
	cp -a shop/state state-before
	level
	# As if the run had been killed before it tidied the journal's folder.
	cp -a state-before/. shop/state
	level
}

@test "a recovery is taken exactly once, wherever it was left" {
	open_shop postgres postgres
	recovers_once "-t$TGT"
	open_shop sqlite-trigger sqlite
	recovers_once -jshop
}

@test "--recover none cancels it, and a wrong point is refused at once" {
	open_shop postgres postgres
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (4, 'x')"
	level
	checkpoint --recover first
	checkpoint --format json | jq -e '.recover == ["first"]'
	jrn-checkpoint -j shop --recover none
	run -2 checkpoint --recover 999
	run -2 checkpoint --recover lod
	[[ $output == *"also takes load"* ]]
	run -2 checkpoint --recover first -T nothing
	level
}

@test "--recover with -T replays only those tables" {
	open_shop postgres postgres
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (4, 'x'); INSERT INTO item VALUES (4, 'x', 0)"
	level
	sql "$TGT" 'DELETE FROM item WHERE id = 4'
	checkpoint --recover first -T item
	level
}

@test "--recover N+ is the skip" {
	open_shop postgres sqlite
	start_shop
	sql "$TGT" 'DELETE FROM item WHERE id = 2'
	sql "$SRC" 'DELETE FROM item'
	capture
	run -1 apply
	checkpoint --recover "$(seq_of DL '.row.id == 2')+"
	level
}

reloads() {
	start_shop
	sql "$TGT" "DELETE FROM item; INSERT INTO sale VALUES (0, 'stray')"
	checkpoint --recover load -T item
	run -2 apply
	[[ $output == *"needs the source"* ]]
	apply -s "$SRC"
	assert_same_rows "$SRC" "$TGT" item
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 4
	checkpoint --recover load
	level -s "$SRC"
	checkpoint --format json | jq -e '.recover == []'
}

@test "--recover load reloads the task, or some of its tables" {
	on_each_target reloads
}

@test "a load by hand fulfils a pending one, and a mistyped table is refused" {
	open_shop sqlite-trigger sqlite
	start_shop
	run -2 jrn-checkpoint -t "$TGT" --recover load -T itm
	checkpoint --recover load -T item
	load_shop -T sale
	run -2 apply
	load_shop -T item
	level
}

@test "a pipe's promise goes with the task's first run, and a copy keeps its own record" {
	open_shop sqlite-trigger sqlite
	capture --init
	jrn-load -s "$SRC" -j shop | jrn-apply -t "$TGT" -n far
	apply -n far
	jrn-checkpoint -j shop --list --format json | jq -e 'map(.task) == ["far"]'
	cp "${TGT#sqlite:}" copy.db
	run -0 jrn-apply -j shop -t sqlite:copy.db -n far
	[[ $output == *"also keeps"* ]]
	jrn-checkpoint -j shop --list --format json | jq -e 'length == 2'
	run -2 jrn-load -s "$SRC" -t "$SRC" -o clear_before_load=yes
	[[ $output == *"both the source and the target"* ]]
}
