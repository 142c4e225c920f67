#!/usr/bin/env bats
# jrn-apply: the main job, points, failures and skips.
# shellcheck disable=SC2154,SC2016

load helpers
load shop

three_transactions() {
	sql "$SRC" "INSERT INTO item VALUES (4, 'cap', 1)"
	sql "$SRC" "BEGIN; UPDATE item SET stock = 9 WHERE id = 1;
		INSERT INTO item VALUES (5, 'nib', 2); COMMIT"
	sql "$SRC" "DELETE FROM item WHERE id = 2"
	capture
}

assert_ids() {
	[[ $(sql "$TGT" 'SELECT id FROM item ORDER BY id' | xargs) == "$1" ]]
}

main_job() {
	start_shop
	assert_same_rows "$SRC" "$TGT"
	three_transactions
	sql "$SRC" "UPDATE item SET id = 30 WHERE id = 3;
		UPDATE sale SET note = 'second' WHERE note IS NULL;
		DELETE FROM sale WHERE item = 1; INSERT INTO sale VALUES (1, NULL)"
	capture
	run -0 apply
	[[ -z $output ]]
	assert_same_rows "$SRC" "$TGT"
	run -0 apply --format json
	[[ $(jq .transactions <<<"$output") == 0 ]]
	assert_same_rows "$SRC" "$TGT"
}

@test "the main job gives an equal copy, from each source to each target" {
	for source in "${SHOP_SOURCES[@]}"; do
		for target in "${SHOP_TARGETS[@]}"; do
			open_shop "$source" "$target"
			main_job
		done
	done
}

@test "JRN_ variables name the source, the journal and the target" {
	open_shop sqlite-trigger sqlite
	export JRN_SOURCE=$SRC JRN_TARGET=$TGT JRN_JOURNAL=shop
	jrn-trigger-pull --init
	jrn-load
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	jrn-trigger-pull
	jrn-apply
	assert_same_rows "$SRC" "$TGT"
}

@test "changes arrive through a pipe, from capture or from cat" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" "INSERT INTO item VALUES (9, 'box', 1)"
	capture --stdout | jrn-apply -t "$TGT"
	assert_same_rows "$SRC" "$TGT"
	three_transactions
	jrn-apply -t "$TGT" - <shop/000001.JRN
	assert_same_rows "$SRC" "$TGT"
}

@test "a stream cut short fails, with only whole transactions applied" {
	open_shop postgres postgres
	sql "$SRC" 'CREATE TABLE big (id int PRIMARY KEY, v text)'
	start_shop
	sql "$SRC" "INSERT INTO item VALUES (9, 'box', 1)"
	fill "$SRC" big 1 60000
	capture --stdout >stream
	run -1 bash -c 'head -c -2000 stream | jrn-apply -t "$1"' - "$TGT"
	[[ $output == *"cut short"* ]]
	assert_ids '1 2 3 9'
	assert_sql "$TGT" 'SELECT count(*) FROM big' 0
	level
}

@test "a task with no checkpoint needs a load or --from" {
	open_shop sqlite-trigger sqlite
	capture --init
	run -2 apply
	[[ $output == *"no checkpoint"*jrn-load*--from* ]]
	run -2 jrn-apply -j shop -t sqlite:typo.db
	run -2 jrn-apply -j shop -t sqlite:typo.db --from 99
	[[ -z $(compgen -G 'typo.db*') ]]
}

@test "a plain copy joins a journal by --from" {
	open_shop postgres postgres
	capture --init
	jrn-load -s "$SRC" -t "$TGT"
	three_transactions
	run -2 apply
	[[ $output == *"no journal named"* ]]
	apply --from first
	assert_same_rows "$SRC" "$TGT"
}

a_failure_is_named() {
	local bad

	start_shop
	three_transactions
	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	bad=$(seq_of UB)
	run -1 apply
	[[ $output == *"sequence $bad "*"table item"*"id=1"*"not in the target"* ]]
	[[ ${lines[-1]} == *jrn-apply*"--from $bad+" ]]
	assert_ids '2 3 4'
	run -0 jrn-checkpoint -t "$TGT" --format json
	jq -e ".state == \"stopped\" and
		any(.tables[]; .error_sequence == $bad)" <<<"$output"
	sql "$TGT" "INSERT INTO item VALUES (1, 'pen', 10)"
	level
	jrn-checkpoint -t "$TGT" --format json | jq -e '.state == "running"'
}

@test "a failed change is named, and a plain rerun retries it" {
	on_each_target a_failure_is_named
}

two_bad_rows() {
	local first

	start_shop
	sql "$TGT" "INSERT INTO item VALUES (11, 'old', 0), (13, 'old', 0)"
	sql "$SRC" "INSERT INTO item VALUES (10, 'a', 0), (11, 'b', 0),
		(12, 'c', 0), (13, 'd', 0), (14, 'e', 0)"
	capture
	run -1 apply
	[[ $output == *"sequence $(seq_of PT '.row.id == 11') "* ]]
	first=${lines[-1]}
	run -1 eval "$first"
	[[ $output == *"sequence $(seq_of PT '.row.id == 13') "* ]]
	assert_ids '1 2 3 11 13'
	run -0 eval "${lines[-1]}"
	assert_sql "$TGT" 'SELECT name FROM item WHERE id > 9 ORDER BY id' \
		$'a\nold\nc\nold\ne'
	jrn-checkpoint -t "$TGT" --format json |
		jq -e '(.skipped | length) == 2 and ([.tables[].skips] | add) == 2'
	# Pasting an old command again replays nothing.
	run -0 eval "$first"
	assert_ids '1 2 3 10 11 12 13 14'
}

@test "two bad rows in one transaction are skipped by two reruns" {
	on_each_target two_bad_rows
	on_each_source two_bad_rows
}

a_bad_row_among_many() {
	sql "$SRC" 'CREATE TABLE big (id int PRIMARY KEY, v varchar(20))'
	start_shop
	sql "$TGT" "INSERT INTO big VALUES (7777, 'old')"
	fill "$SRC" big 1 10000
	capture
	run -1 apply
	[[ $output == *"sequence $(seq_of PT '.row.id == 7777') "*"id=7777"* ]]
	assert_sql "$TGT" 'SELECT count(*) FROM big' 1
	eval "${lines[-1]}"
	assert_sql "$TGT" 'SELECT count(*) FROM big' 10000
}

@test "one bad row in a bulk of inserts is found exactly" {
	on_each_target a_bad_row_among_many
}

@test "a failure on a pipe is found and skipped as in a folder" {
	open_shop postgres postgres
	start_shop
	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	three_transactions
	run -1 jrn-apply -t "$TGT" - <shop/000001.JRN
	[[ $output == *"sequence $(seq_of UB) "* ]]
	assert_ids '2 3 4'
	run -0 bash -c 'cat shop/*.JRN | jrn-apply -t "$1" --from "$2+"' - \
		"$TGT" "$(seq_of UP)"
	assert_ids '3 4 5'
}

@test "a skip takes an update's large values with it, and may be the last change" {
	open_shop postgres sqlite
	sql "$SRC" 'ALTER TABLE item ALTER name TYPE text'
	start_shop
	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	sql "$SRC" "UPDATE item SET name = repeat('x', 5000) WHERE id = 1"
	capture -o blob_part=1k
	run -1 apply
	apply --from "$(seq_of BL)+"
	sql "$SRC" 'DELETE FROM item WHERE id = 2'
	capture
	apply
	assert_ids 3
}

@test "a value that the target cannot hold is named with its column and key" {
	open_shop sqlite-trigger postgres
	start_shop
	sql "$SRC" "UPDATE item SET stock = 'many' WHERE id = 2"
	capture
	run -1 apply
	[[ $output == *"sequence $(seq_of UB) "*"id=2"*'column "stock"'*many* ]]
}

@test "--to ends at the last commit at or before the point" {
	open_shop postgres postgres
	start_shop
	three_transactions
	apply --to first
	assert_ids '1 2 3'
	apply --to "$(seq_of PT '.row.id == 5')"
	assert_ids '1 2 3 4'
	apply --to "$(jrn-dump shop --format json |
		jq -rs 'map(select(.type == "CM"))[1].pos')"
	assert_ids '1 2 3 4 5'
	apply --to '1 hour ago'
	assert_ids '1 2 3 4 5'
	apply --to end
	assert_ids '1 3 4 5'
}

@test "--to takes a time and a checkpoint, and ends a follower" {
	open_shop postgres sqlite
	start_shop
	three_transactions
	jrn-dump shop --format json | jq -s 'map(select(.type == "CM"))' >commits
	apply --to "$(jq -r '.[0].time' commits)"
	assert_ids '1 2 3 4'
	apply -f --to "$(jq -r '.[1].checkpoint' commits)"
	assert_ids '1 2 3 4 5'
}

@test "--to a GTID goes no further when it is run again, and refuses an unknown one" {
	open_shop mariadb sqlite
	start_shop
	three_transactions
	gtid=$(jrn-dump shop --format json | jq -rs 'map(select(.type == "CM"))[0].txn')
	run -2 apply --to "${gtid}000"
	[[ $output == *"transaction ${gtid}000 is not in"* ]]
	assert_ids '1 2 3'
	apply --to "$gtid"
	apply --to "$gtid"
	assert_ids '1 2 3 4'
	apply -f --to "$gtid"
	assert_ids '1 2 3 4'
}

@test "--from takes every form of point" {
	open_shop postgres sqlite
	start_shop
	three_transactions
	jrn-dump shop --format json | jq -s 'map(select(.type == "CM"))' >commits
	cp "${TGT#sqlite:}" loaded
	begin=$(jq '.[1].seq + 1' commits)
	for point in "$begin" "000001.JRN:$begin" "$((begin - 1))+" \
		"$(jq -r '.[2].time' commits)" "$(jq -r '.[1].pos' commits)" \
		"$(jq -r '.[1].checkpoint' commits)"; do
		cp loaded "${TGT#sqlite:}"
		run -0 apply --from "$point"
		[[ $output == *"passing over sequences 1 to $((begin - 1))"* ]]
		assert_ids '1 3'
	done
	cp loaded "${TGT#sqlite:}"
	apply --from end
	assert_ids '1 2 3'
}

@test "a point inside a transaction is taken literally, with a warning" {
	open_shop postgres postgres
	start_shop
	three_transactions
	run -0 apply --from "$(seq_of PT '.row.id == 5')"
	[[ $output == *"inside a transaction"* ]]
	assert_sql "$TGT" 'SELECT id, stock FROM item ORDER BY id' $'1|10\n3|0\n5|2'
}

@test "a wrong point is refused, and nothing changes" {
	open_shop postgres postgres
	start_shop
	three_transactions
	before=$(jrn-checkpoint -t "$TGT")
	for point in 999 999+ 000007.JRN:2 FFFF/0 2999-01-01 01/02/2026 \
		"${before}x" "${before/V1#?/V1#}"; do
		run -2 apply --from "$point"
	done
	run -2 apply --to 999
	[[ $(jrn-checkpoint -t "$TGT") == "$before" ]]
	assert_ids '1 2 3'
}

a_replay() {
	start_shop
	three_transactions
	sql "$SRC" 'UPDATE item SET id = 40 WHERE id = 4'
	level
	run -1 apply --from first
	[[ $output == *replaying*"no key"*sale*repair=yes* ]]
	run -0 apply --from first -o repair=yes --format json
	jq -e '.repairs > 0' <<<"${lines[-1]}"
	assert_same_rows "$SRC" "$TGT"
	run -0 apply --from first -o repair=skip
	[[ $output == *replaying* ]]
}

@test "a replay runs under repair, and warns of keyless tables" {
	on_each_target a_replay
}

repairs() {
	start_shop
	sql "$TGT" "DELETE FROM item WHERE id < 3;
		INSERT INTO item VALUES (4, 'old', 0)"
	three_transactions
	run -0 apply -o "repair=$1" --format json
	[[ $(jq .repairs <<<"$output") == 3 ]]
	assert_sql "$TGT" 'SELECT id, name FROM item ORDER BY id' "$2"
}

@test "repair = yes updates, inserts and does nothing; skip passes over" {
	on_each_target repairs yes $'1|pen\n3|pad\n4|cap\n5|nib'
	on_each_target repairs skip $'3|pad\n4|old\n5|nib'
}

@test "a --from that did not finish is not taken again" {
	open_shop postgres postgres
	start_shop
	three_transactions
	sql "$TGT" 'DELETE FROM item WHERE id = 2'
	run -1 apply --from first
	sql "$TGT" "INSERT INTO item VALUES (2, 'ink', 5)"
	run -0 apply --from first
	[[ $output != *replaying* ]]
	assert_same_rows "$SRC" "$TGT"
}

@test "every restart of a follower with --from goes on from its checkpoint" {
	open_shop postgres postgres
	start_shop
	for count in 4 5; do
		sql "$SRC" "INSERT INTO sale VALUES ($count, 'more')"
		capture
		background jrn-apply -j shop -t "$TGT" -f --from first
		wait_until sql_is "$TGT" 'SELECT count(*) FROM sale' "$count"
		finish "$BG_PID" TERM
		[[ $status == 0 ]]
	done
	assert_same_rows "$SRC" "$TGT"
}

@test "--dry-run says what a run would do, and changes nothing" {
	open_shop postgres postgres
	start_shop
	three_transactions
	before=$(jrn-checkpoint -t "$TGT")
	run -0 apply --dry-run
	[[ $output == *"3 transactions"*"item: 2 inserts, 1 update, 1 delete"* ]]
	run -0 apply --dry-run --from 2+
	[[ $output == *"would skip sequence 2"*"1 insert,"*"1 skipped"* ]]
	run -0 apply --dry-run --to "$(seq_of UP)" --format json
	jq -e '.transactions == 1 and .tables[0].inserts == 1 and
		.tables[0].updates == 0' <<<"$output"
	[[ $(jrn-checkpoint -t "$TGT") == "$before" ]]
	assert_ids '1 2 3'
}

@test "tables that -T leaves out wait, and catch up later" {
	open_shop postgres postgres
	start_shop
	sql "$SRC" "INSERT INTO sale VALUES (3, 'late')"
	three_transactions
	apply -T item
	assert_same_rows "$SRC" "$TGT" item
	assert_sql "$TGT" 'SELECT count(*) FROM sale' 3
	jrn-checkpoint -t "$TGT" --format json | jq -e '.sequence == 0'
	run -2 apply -T itme
	level
}

a_later_table() {
	start_shop
	sql "$SRC" "CREATE TABLE later (id int PRIMARY KEY, v varchar(9));
		INSERT INTO later VALUES (1, 'a')"
	level
	sql "$SRC" "UPDATE later SET v = 'b'"
	level
}

@test "a table that is made later is created and filled" {
	on_each_source a_later_table
}

a_second_applier() {
	start_shop
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	capture
	background jrn-apply -j shop -t "$TGT" -f
	wait_until assert_ids '2 3'
	run -75 apply
	[[ $output == *"another process is applying"* ]]
	finish "$BG_PID" KILL
	three_transactions
	level
}

@test "a second applier of one task is fenced off" {
	on_each_target a_second_applier
}

# a_large_transaction SOURCE TARGET ROWS TEXT
a_large_transaction() {
	skip_if_sanitized
	open_shop "$1" "$2"
	sql "$SRC" 'CREATE TABLE big (id integer PRIMARY KEY, v text)'
	start_shop
	sql "$SRC" "INSERT INTO big WITH RECURSIVE n (i) AS (SELECT 1
		UNION ALL SELECT i + 1 FROM n WHERE i < $3)
		SELECT i, '$4' || i FROM n"
	peak_memory capture.kb "$CAPTURE" -s "$SRC" -j shop
	peak_memory apply.kb jrn-apply -j shop -t "$TGT"
	assert_memory_below 48 capture.kb
	assert_memory_below 48 apply.kb
	assert_sql "$TGT" "SELECT count(*), max(id) FROM big
		WHERE v = '$4' || id" "$3|$3"
}

@test "a transaction of 2 million rows takes each process under 48 MiB" {
	a_large_transaction postgres postgres 2000000 'row '
}

@test "so does one of 75 MB, by triggers" {
	a_large_transaction postgres-trigger sqlite 300000 "$(printf %0250d 0)"
	a_large_transaction sqlite-trigger sqlite 300000 "$(printf %0250d 0)"
}

@test "a replay includes the changes that came with a table's last load" {
	open_shop sqlite-trigger sqlite
	start_shop
	three_transactions
	apply
	load_shop
	sql "$TGT" 'DELETE FROM item WHERE id = 5'
	apply --from first -o repair=yes
	assert_same_rows "$SRC" "$TGT"
}
