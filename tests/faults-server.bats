#!/usr/bin/env bats
# A connection goes silent, a sender's timeout passes, a target deadlocks or
# holds a lock: the command recovers, or exits with 75.
# shellcheck disable=SC2154

load helpers
load shop
load faults

# Sets $RELAYED to the URL, by way of a relay that loses the connection at the
# row that hush writes.
relay() {
	local options='connect-timeout=1&ssl-mode=DISABLED'

	[[ $1 != postgres* ]] || options=connect_timeout=2
	[[ $1 =~ (.*:)([0-9]+)(/.*) ]]
	local before=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]} after=${BASH_REMATCH[3]}
	rm -rf silenced listening
	background perl "$ROOT/tests/relay.pl" "$port" 'hush!|6875736821' >listening
	wait_until test -s listening
	RELAYED="$before$(<listening)$after?$options"
}

hush() {
	sell 1
	sql "$SRC" "INSERT INTO sale VALUES (2, 'hush!')"
	sell 3
}

gives_up() {
	run -75 "$@"
	[[ -e silenced && $output == *@(stopped answering|silent)* ]]
}

# The server takes a moment to end a session.
soon() {
	WAIT_TIMEOUT=90 wait_until "$@"
}

target_is_silent() {
	start_shop
	hush
	capture
	relay "$TGT"
	gives_up jrn-apply -j shop -t "$RELAYED"
	soon apply
	assert_same_rows "$SRC" "$TGT"
}

@test "apply gives up a silent target, and leaves no lock behind" {
	in_each_shop target_is_silent sqlite-trigger:{mariadb,postgres,mysql8}
}

source_is_silent() {
	start_shop
	hush
	relay "$SRC"
	gives_up "$CAPTURE" -s "$RELAYED" -j shop
	soon capture
	level
}

@test "capture gives up a silent source" {
	long_form
	in_each_shop source_is_silent {postgres,mariadb}{,-trigger}:sqlite mysql8:sqlite
}

readers_give_up() {
	capture --init
	hush
	relay "$SRC"
	gives_up jrn-load -s "$RELAYED" -j shop -t "$TGT"
	relay "$TGT"
	gives_up jrn-load -s "$SRC" -j shop -t "$RELAYED"
	soon load_shop
	level
	relay "$SRC"
	gives_up jrn-verify -s "$RELAYED" -j shop -t "$TGT"
	relay "$TGT"
	gives_up jrn-verify -s "$SRC" -j shop -t "$RELAYED"
}

@test "so do load and verify, on either side" {
	long_form
	in_each_shop readers_give_up postgres:postgres mariadb:mariadb mysql8:mysql8
}

followers_recover() {
	start_shop
	relay "$SRC"
	background "$CAPTURE" -s "$RELAYED" -j shop -f 2>capture.log
	local capturer=$BG_PID
	hush
	soon grep -q 'trying again' capture.log
	soon seq_of PT '.row.item == 3'
	relay "$TGT"
	background jrn-apply -j shop -t "$RELAYED" -f 2>apply.log
	soon assert_same_rows "$SRC" "$TGT"
	grep -q 'trying again' apply.log
	for pid in "$BG_PID" "$capturer"; do
		finish "$pid" TERM
		((status == 0))
	done
}

@test "followers get over a silence by themselves" {
	long_form
	in_each_shop followers_recover postgres-trigger:postgres mariadb:mariadb
}

# InnoDB's list is a cache, which is renewed only if it is left alone.
are_waiting() {
	if [[ $TGT == postgres* ]]; then
		sql_is "$TGT" 'SELECT count(*) FROM pg_locks WHERE NOT granted' "$1"
	else
		sleep 0.2
		sql_is "$TGT" "SELECT count(*) FROM information_schema.innodb_trx
			WHERE trx_state = 'LOCK WAIT'" "$1"
	fi
}

@test "a stop ends a wait for a frozen PostgreSQL" {
	long_form
	private_postgres
	open_shop sqlite-trigger postgres
	start_shop
	sell 1
	capture
	session holder "$TGT"
	have holder 'BEGIN; LOCK item'
	background jrn-apply -j shop -t "$TGT?options=-clock_timeout%3D1h" -f
	wait_until are_waiting 1
	postmaster=$(head -1 "$SERVERS/postgres-private/postmaster.pid")
	kill -STOP "$postmaster"
	finish "$BG_PID" TERM || status=hung
	kill -CONT "$postmaster"
	[[ $status == 0 ]]
}

# The applier takes row 1, and waits at row 2 until its rival, which has row 3,
# waits for row 1.  It closes the circle, and has done less, so it is the victim.
deadlocks() {
	local applier options=

	sql "$SRC" 'CREATE TABLE ballast (n integer, note text)'
	start_shop
	fill "$TGT" ballast 1 200
	sql "$SRC" "$(printf 'UPDATE item SET stock = 7 WHERE id = %d;' 1 2 3)"
	capture
	session gate "$TGT"
	have gate 'BEGIN; UPDATE item SET stock = 8 WHERE id = 2'
	session rival "$TGT"
	if [[ $TGT == postgres* ]]; then
		have rival "SET deadlock_timeout = '1h'"
		options='?options=-clock_timeout%3D1h'
	fi
	have rival 'BEGIN; DELETE FROM ballast; UPDATE item SET stock = 9 WHERE id = 3'
	background jrn-apply -j shop -t "$TGT$options" -o mode=transactional \
		${FOLLOW:+-f} 2>apply.log
	applier=$BG_PID
	wait_until are_waiting 1
	say rival 'UPDATE item SET stock = 9 WHERE id = 1'
	wait_until are_waiting 2
	have gate ROLLBACK
	have rival ROLLBACK
	if [[ -z ${FOLLOW-} ]]; then
		finish "$applier"
		((status == 75))
		apply
	fi
	wait_until assert_same_rows "$SRC" "$TGT" item
	grep -qi deadlock apply.log
}

@test "the victim of a deadlock exits with 75" {
	in_each_shop deadlocks sqlite-trigger:{mariadb,postgres,mysql8}
}

@test "or, as a follower, tries again" {
	long_form
	FOLLOW=1 in_each_shop deadlocks sqlite-trigger:{mariadb,postgres,mysql8}
}

is_locked() {
	start_shop
	sell 1
	capture
	session holder "$TGT"
	have holder 'BEGIN; UPDATE item SET stock = 9'
	run -75 apply
	[[ $output == *lock* ]]
	run -75 load_shop
	have holder ROLLBACK
	load_shop
	level
}

@test "a lock that is held ends apply and load with 75" {
	long_form
	private_mysql mariadb innodb_lock_wait_timeout=1
	in_each_shop is_locked sqlite-trigger:{sqlite,postgres,mariadb}
}

has_sender() {
	if [[ $SRC == postgres* ]]; then
		sql_is "$SRC" "SELECT count(*) FROM pg_stat_replication
			WHERE state = 'streaming'" "$1"
	else
		sql_is "$SRC" "SELECT count(*) FROM information_schema.processlist
			WHERE command = 'Binlog Dump'" "$1"
	fi
}

# The transaction is larger than the sockets hold, so its sender has to wait.
stall_in_a_transaction() {
	sql "$SRC" 'CREATE TABLE big (n integer, note text)'
	start_shop
	background jrn-capture -s "$SRC" -j shop -f 2>capture.log
	sell 1
	wait_until seq_of CM
	wait_until has_sender 1
	kill -STOP "$BG_PID"
	sql "$SRC" "INSERT INTO big WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL
		SELECT n + 1 FROM s WHERE n < 900) SELECT n, repeat('x', 30000) FROM s"
}

has_big() {
	apply && sql_is "$TGT" "SELECT count(*) > 0 FROM big" 1
}

goes_on() {
	kill -CONT "$BG_PID"
	soon has_big
	finish "$BG_PID" TERM
	((status == 0))
	assert_sql "$TGT" 'SELECT count(*), sum(length(note)) FROM big' '900|27000000'
}

outlasts_setting() {
	stall_in_a_transaction
	sql "$SRC" "SELECT $([[ $SRC != postgres* ]] || echo pg_)sleep(3)"
	has_sender 1
	goes_on
	[[ ! -s capture.log ]]
}

@test "a transaction outlasts the server's timeout for senders" {
	long_form
	private_postgres wal_sender_timeout=1s
	private_mysql mariadb net_write_timeout=1
	in_each_shop outlasts_setting {postgres,mariadb}:sqlite
}

@test "and one that outlasts ours is read again" {
	long_form
	open_shop postgres sqlite
	stall_in_a_transaction
	soon has_sender 0
	goes_on
}

# In the server, so that the writers never pause, however busy the machine.
KEEP_SELLING="DELIMITER //
	CREATE PROCEDURE keep_selling() WHILE IS_USED_LOCK('go') DO
		INSERT INTO sale VALUES (1, 'hot');
	END WHILE//"

load_has_locked() {
	load_shop && [[ $(sql "$SRC" "SHOW GLOBAL STATUS LIKE 'Com_lock_tables'") != *'|0' ]]
}

# Slow commits, in groups, leave no moment at which the table is still.
@test "MySQL: a load locks a keyless table that is never still, and is exact" {
	long_form
	need_engine mysql8
	private_mysql mysql8 sync_binlog=1 binlog_group_commit_sync_delay=30000 \
		max_write_lock_count=10
	open_shop mysql8 sqlite
	sql "$SRC" "$KEEP_SELLING"
	capture --init
	session gate "$SRC"
	have gate "DO GET_LOCK('go', 0)"
	writers=()
	for _ in 1 2 3 4; do
		background sql "$SRC" 'CALL keep_selling()'
		writers+=("$BG_PID")
	done
	soon sql_is "$SRC" 'SELECT count(*) > 20 FROM sale' 1
	soon load_has_locked
	have gate "DO RELEASE_LOCK('go')"
	for pid in "${writers[@]}"; do
		finish "$pid"
		((status == 0))
	done
	level
}
