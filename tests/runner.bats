#!/usr/bin/env bats
# The runner counts honestly, and nothing outlives a run.

load helpers

# Makes inner.bats, with one test for each argument.
inner() {
	echo "load '$ROOT/tests/helpers'" >inner.bats
	printf '@test "inner %s" {\n%s\n}\n' "$@" >>inner.bats
	echo "source '$ROOT/tests/setup_suite.bash'" >setup_suite.bash
}

# A run of its own, which must not see this one's Bats.
run_tests() {
	env -i PATH="${PATH#*bats-core:}" HERE="$PWD" "$@"
}

program() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

@test "a crash, a hang and a missing result each count as a failure" {
	program good 'echo 1..2; echo "ok 1 - a"; echo "not ok 2 # SKIP b"'
	program crash 'echo 1..1; echo "ok 1 - a"; exit 97'
	program short 'echo 1..2; echo "ok 1 - a"'
	program silent true
	program hang 'exec sleep 1000'
	run -0 "$ROOT/tests/run" ./good
	[[ ${lines[-1]} == "1 passed, 0 failed, 1 skipped" ]]
	run -1 "$ROOT/tests/run" ./crash ./good ./short ./silent
	[[ ${lines[-1]} == "3 passed, 3 failed, 1 skipped" ]]
	UNIT_TIMEOUT=1 run -1 "$ROOT/tests/run" ./hang
	[[ $output == *"hang: timed out"*"0 passed, 1 failed, 0 skipped" ]]
}

# shellcheck disable=SC2016 # the inner tests expand these
@test "a hung test fails, and leaves nothing to the next" {
	inner hangs 'A=$(new_db postgres a)
		sql "$A" "create role r"
		background pg_recvlogical -d "$A" -S s --create-slot --start -f -
		background bash -c "sleep 1000 & echo \$! >$HERE/orphan"
		wait_until sql_is "$A" "select active from pg_replication_slots" t
		wait_until test -s "$HERE/orphan"
		TEST_TIMEOUT=0 start_deadline
		run bash -c "sleep 1000; true"' \
		follows 'A=$(new_db postgres a)
		sql "$A" "create role r"
		assert_sql "$A" "select count(*) from pg_replication_slots" 0
		has_ended "$(<"$HERE/orphan")"' \
		skips skip
	run -1 run_tests "$ROOT/tests/run" inner.bats
	[[ $output == *"not ok 1 inner hangs"*"timed out after 0 s"* ]]
	[[ ${lines[-1]} == "1 passed, 1 failed, 1 skipped" ]]
}

# shellcheck disable=SC2016 # the inner test expands these
@test "servers stop when a run is killed" {
	inner waits 'private_postgres
		head -qn 1 "$SERVERS"/*/postmaster.pid >"$HERE/servers"
		echo "$SERVERS" >"$HERE/folder"
		cut -d " " -f 5 /proc/self/stat >"$HERE/group"
		sleep 1000'
	background run_tests "$ROOT/tests/run" inner.bats
	wait_until test -s group
	kill -KILL -- "-$(<group)"
	finish "$BG_PID"
	((status == 1))
	wait_until test ! -e "$(<folder)"
	mapfile -t servers <servers
	# They have been stopped already.  One that merely lost its folder would
	# end too, but only some ten seconds later.
	WAIT_TIMEOUT=5 wait_until has_ended "${servers[0]}"
	WAIT_TIMEOUT=5 wait_until has_ended "${servers[1]}"
}
