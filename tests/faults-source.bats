#!/usr/bin/env bats
# A source that is restored from a backup, replaced, or failed over.
# shellcheck disable=SC2154

load helpers
load shop
load faults

teardown() {
	postgres_remove standby
	common_teardown
}

# offline CMD... runs CMD on the files of the source while its server is down.
offline() {
	local engine
	engine=$(engine_of "$SRC")

	case $engine in
	sqlite) "$@" "${SRC#sqlite:}" ;;
	postgres) stop_postgres && "$@" "$SERVERS/postgres-private" && start_postgres ;;
	*) stop_mysql "$engine" && "$@" "$SERVERS/$engine-private/data" &&
		start_mysql "$engine" ;;
	esac
}

copy_out() {
	cp -a "$1" backup
}

copy_back() {
	# A binlog file is told from its namesake by the second of its birth.
	[[ $SRC != m* ]] || sleep 1
	rm -r "$1" && cp -a backup "$1"
}

start_with_backup() {
	start_beside_other
	sell 1
	level_shop
	offline copy_out
}

# on_private_sources FUNCTION [SOURCE], which is the one of the short form
on_private_sources() {
	local sources=("${2-}")

	[[ -z ${ALL_FAULTS-} ]] || sources=(postgres{,-trigger} sqlite-trigger
		mariadb{,-trigger} ${MYSQL8_PREFIX:+mysql8})
	private_servers "${sources[@]}"
	in_each_shop "$1" "${sources[@]/%/:sqlite}"
}

outgrows_journal() {
	start_with_backup
	sell 2
	level_shop
	offline copy_back
	sell 3
	other_work 2000
	assert_gap_is_cured
}

@test "a restored source is a gap, though its log has outgrown the journal" {
	on_private_sources outgrows_journal postgres
}

lost_only_other_work() {
	start_with_backup
	other_work 2000
	capture
	offline copy_back
	sell 2
	other_work 4000
	if [[ $CAPTURE == jrn-capture ]]; then
		assert_gap_is_cured
	else
		level_shop
	fi
}

@test "so is one that lost only other tables' log, and has our changes in its place" {
	long_form
	on_private_sources lost_only_other_work
}

lose_a_load() {
	other_work 30000
	sell 3
	load_shop -X other
	offline copy_back
	sell 4
}

before_a_load() {
	start_with_backup
	sell 2
	level_shop
	lose_a_load
	assert_gap_is_cured
}

@test "a load that was ahead of the journal holds nothing of a restored source" {
	on_private_sources before_a_load sqlite-trigger
}

between_journal_and_load() {
	start_with_backup
	lose_a_load
	other_work "$LATER_WORK"
	run -1 capture
	[[ $output == *'no longer as a load found it'* ]]
	run -1 jrn-status -s "$SRC" -j shop -t "$TGT" --wait=5
	[[ $output == *'stopped at a gap: '*'no longer as a load found it'* ]]
	run ! jrn-verify -s "$SRC" -j shop -t "$TGT" --wait 0
	[[ $output == *'stopped at a gap: '* ]]
	assert_gap_is_cured
	[[ -z $(find shop/state -name '*.load') ]]
}

@test "a restore that undoes only a load is a gap too" {
	LATER_WORK=1 on_private_sources between_journal_and_load sqlite-trigger
}

@test "even if the source's log has outgrown that load" {
	LATER_WORK=60000 on_private_sources between_journal_and_load postgres
}

after_a_load() {
	start_beside_other
	sell 1
	load_shop -X other
	offline copy_out
	sell 2
	offline copy_back
	sell 3
	[[ -n $(find shop/state -name '*.load') ]]
	level_shop
	run -1 seq_of CR
	capture
	[[ -z $(find shop/state -name '*.load') ]]
}

@test "one that keeps all that a load copied is none" {
	on_private_sources after_a_load postgres
}

# With no trace of the capture, it may as well be a mistake in the call.
before_init() {
	offline copy_out
	start_shop
	sell 1
	level
	offline copy_back
	sell 2
	run capture
	[[ $status == [12] && $output == *@(restored|no longer has)* ]]
	take_printed_cure
	level
}

@test "a source that is restored to before --init is refused, with a cure" {
	long_form
	on_private_sources before_init
}

restored_from_dump() {
	start_shop
	on_db backup "$SRC" >backup.sql
	sell 1
	level_shop
	sql "$SRC" <backup.sql >/dev/null
	sell 2
	run capture
	((status == 0)) || take_printed_cure
	level_shop
	sell 3
	level_shop
}

@test "a dump that is restored over the source is followed, or refused with a cure" {
	long_form
	in_each_shop restored_from_dump postgres{,-trigger}:sqlite \
		mariadb{,-trigger}:sqlite
}

replaced() {
	local engine
	engine=$(engine_of "$SRC")

	start_shop
	sell 1
	level_shop
	on_db backup "$SRC" | sed '1,/^CREATE/{/^\(DROP\|ALTER\)/d}' >backup.sql
	sell 2
	level_shop
	"${engine}_end_test"
	private_servers "$engine"
	SRC=$(new_db "$engine" "${SRC##*/}")
	sql "$SRC" <backup.sql >/dev/null
	sell 3
	assert_gap_is_cured
}

@test "another server with the same dump is refused, with a cure" {
	long_form
	private_servers postgres mariadb
	in_each_shop replaced postgres{,-trigger}:sqlite mariadb{,-trigger}:sqlite
}

# Makes a streaming standby of the source, which gets its slot if $1 says so.
start_standby() {
	local data=$SERVERS/postgres-standby

	as_server_user "$POSTGRES_BIN/pg_basebackup" --dbname "$SRC" --pgdata "$data" \
		--write-recovery-conf --no-sync --checkpoint fast
	if [[ ${1-} == with-slot ]]; then
		cp -a "$SERVERS"/postgres-private/pg_replslot/jrn_* "$data/pg_replslot"
		cp -a "$SERVERS"/postgres-private/pg_wal/0* "$data/pg_wal"
	fi
	postgres_start_anywhere standby
	STANDBY=$(postgres_url standby "${SRC##*/}")
}

await_standby() {
	local lsn
	lsn=$(sql "$SRC" 'SELECT pg_current_wal_flush_lsn()')

	wait_until sql_is "$STANDBY" "SELECT pg_last_wal_replay_lsn() >= '$lsn'" t
}

promote_standby() {
	postgres_ctl standby promote
	SRC=$STANDBY
}

# What the standby has not received by now, it never will.
cut_off_standby() {
	await_standby
	sql "$STANDBY" "ALTER SYSTEM SET primary_conninfo = ''; SELECT pg_reload_conf()" >/dev/null
	wait_until sql_is "$STANDBY" 'SELECT count(*) FROM pg_stat_wal_receiver' 0
}

@test "a promoted standby without the slot is a gap; triggers go on" {
	long_form
	private_postgres
	for source in postgres postgres-trigger; do
		open_shop "$source" sqlite
		start_shop
		start_standby
		sell 1
		level
		sell 2
		cut_off_standby
		promote_standby
		sell 3
		[[ $source == *-trigger ]] || assert_gap_is_cured
		level
		postgres_remove standby
	done
}

# A copy of the slot stands for one that the server keeps in step.
@test "a promoted standby with the slot goes on exactly, unless it lacks a commit" {
	long_form
	private_postgres
	for lag in none commit; do
		open_shop postgres sqlite
		start_beside_other
		start_standby with-slot
		sell 1
		level_shop
		sell 2
		cut_off_standby
		[[ $lag == none ]] || { sell 3 && level_shop; }
		promote_standby
		sell 4
		other_work 2000
		if [[ $lag == none ]]; then
			level_shop
			run -1 seq_of CR
		else
			assert_gap_is_cured
		fi
		postgres_remove standby
		SRC=$(postgres_url private "${SRC##*/}")
		capture --drop
	done
}
