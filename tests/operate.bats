#!/usr/bin/env bats
# The examples for running it in production: a migration, cron and systemd.

load helpers
load shop
load model

migrate() {
	bash "$ROOT/examples/migrate.sh" "$@"
}

# It writes only to the first 1000 rows of each table.
bench() {
	[[ $OLD =~ :([0-9]+)/ ]]
	exec sysbench oltp_write_only --mysql-host=127.0.0.1 --mysql-user=root \
		--mysql-port="${BASH_REMATCH[1]}" --mysql-db=shop --tables=2 \
		--table-size=1000 --rand-type=uniform "$@"
}

has_applied_traffic() {
	jrn-status -t "$NEW" --format json | jq -e 'all(.tables[]; .updates > 5)'
}

migrates() {
	local writer follower

	OLD=$(new_db "$1" shop)
	NEW=$(new_db postgres shop)
	export OLD NEW
	(bench prepare --table-size=1200 >/dev/null)
	background bench run --time=0 --rate=25 --mysql-ignore-errors= >bench.out
	writer=$BG_PID
	migrate check
	run -2 migrate cut-over
	MODEL=none.ini run -2 migrate copy
	[[ $output == *none.ini* ]]
	migrate copy
	background bash "$ROOT/examples/migrate.sh" follow
	follower=$BG_PID
	wait_until has_applied_traffic
	run -0 migrate rehearse
	[[ $output == *"not carried: collation of sbtest1"*"The copy is equal"* ]]

	k=$(sql "$NEW" 'SELECT k FROM sbtest2 WHERE id = 1100')
	sql "$NEW" 'UPDATE sbtest2 SET k = -1 WHERE id = 1100'
	run -1 --separate-stderr jrn-verify -s "$OLD" -j forth -t "$NEW"
	[[ $output == "sbtest2 id=1100: k is $k in the source, -1 in the target" ]]
	sql "$NEW" "UPDATE sbtest2 SET k = $k WHERE id = 1100"

	is_running "$writer"
	finish "$writer" KILL
	sql "$OLD" "LOCK TABLES sbtest1 WRITE, sbtest2 WRITE; UNLOCK TABLES;
		INSERT INTO sbtest1 (c) VALUES ('last')"
	migrate cut-over
	migrate cut-over
	finish "$follower" TERM
	((status == 0))
	assert_same_rows "$OLD" "$NEW"

	sql "$NEW" "INSERT INTO sbtest1 (c) VALUES ('new'); DELETE FROM sbtest2 WHERE id = 7"
	background bash "$ROOT/examples/migrate.sh" follow-back
	jrn-status -s "$NEW" -j back -t "$OLD" --wait
	assert_sql "$OLD" 'SELECT k, c FROM sbtest1 ORDER BY id DESC LIMIT 1' '0|new'
	jrn-verify -s "$NEW" -j back -t "$OLD"
	finish "$BG_PID" TERM
	jrn-capture -s "$OLD" -j forth
	jrn-apply -j forth -t "$NEW"
	assert_same_rows "$OLD" "$NEW"
	migrate end
	run -2 jrn-checkpoint -t "$NEW"
	run -2 jrn-checkpoint -t "$OLD"
	migrate end
	assert_sql "$NEW" 'SELECT count(*) FROM pg_replication_slots
		WHERE database = current_database()' 0
}

@test "a migration from MariaDB to PostgreSQL and back, under sysbench" {
	migrates mariadb
}

@test "the same, from MySQL" {
	need_engine mysql8
	migrates mysql8
}

installed_shop() {
	open_shop postgres sqlite
	model '[model]' "source = $SRC" "target = $TGT" 'journal = shop'
	start_shop
	sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 1)"
}

# Runs the crontab's line that has those words, and prints what would be mailed.
mail_of() {
	local line

	line=$(grep "^[*0-9].*$1" "$ROOT/examples/crontab" | cut -d ' ' -f 6-)
	[[ -n $line && $line != *%* ]] || echo "cron cannot run the line: $line"
	sh -c "$line" 2>&1 || true
}

@test "the crontab replicates in silence, and mails what needs a person" {
	installed_shop
	for words in jrn-apply jrn-status jrn-verify jrn-prune; do
		[[ -z $(mail_of "$words") ]]
	done
	assert_same_rows "$SRC" "$TGT"
	background jrn-apply -f
	sql "$SRC" 'DELETE FROM item WHERE id = 4'
	capture
	wait_until sql_is "$TGT" 'SELECT count(*) FROM item' 3
	[[ -z $(mail_of jrn-apply) ]]
	finish "$BG_PID" TERM

	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	[[ $(mail_of jrn-verify) == "item id=1: missing"* ]]
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	[[ $(mail_of jrn-apply) == *"sequence "* ]]
	[[ $(mail_of jrn-status) == *"table item is stopped"* ]]
}

# Runs a unit's commands as systemd would: with no shell, up to a failure.
run_unit() {
	local commands

	commands=$(sed -n 's|/etc/jrn/%i|shop|; s/^ExecStart=//p' \
		"$ROOT/examples/systemd/jrn-$1@.service")
	unset JRN_MODEL
	while read -ra words; do
		[[ ${words[*]} != *--follow ]] || exec "${words[@]}"
		"${words[@]}" </dev/null || return
	done <<<"$commands"
}

@test "the systemd units replicate, stop cleanly, and fail on a difference" {
	installed_shop
	background run_unit capture
	capturer=$BG_PID
	background run_unit apply
	wait_until sql_is "$TGT" 'SELECT count(*) FROM item' 4
	run -0 run_unit nightly
	sql "$TGT" 'DELETE FROM sale WHERE item = 2'
	run -1 run_unit nightly
	[[ $output == *"sale item=2, note=NULL: missing"* ]]
	for pid in "$capturer" "$BG_PID"; do
		finish "$pid" TERM
		((status == 0))
	done
}

@test "systemd accepts the units" {
	type -P systemd-analyze || skip "systemd is not installed"
	for unit in "$ROOT"/examples/systemd/*; do
		name=${unit##*/}
		sed "s|^ExecStart=|&$BUILD/bin/|" "$unit" >"${name/@/@shop}"
	done
	run -0 systemd-analyze verify --man=no ./jrn-*
	[[ $output != *jrn-* ]]
}
