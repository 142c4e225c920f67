#!/usr/bin/env bats
# The checks that other tests rest on must be able to fail.

load helpers

# pair ENGINE TYPE ENGINE TYPE makes $A and $B, each with a table t (v TYPE).
pair() {
	A=$(new_db "$1" a)
	B=$(new_db "$3" b)
	sql "$A" "create table t (v $2)"
	sql "$B" "create table t (v $4)"
}

hold() {
	sql "$A" "delete from t; insert into t values ($1)"
	sql "$B" "delete from t; insert into t values ($2)"
}

differ() {
	hold "$@"
	run -1 assert_same_rows "$A" "$B"
	[[ $output == "the rows of t (v) differ"*$'\n'[\<\>]* ]]
}

@test "SQLite rows are compared by kind and by every bit" {
	pair sqlite "" sqlite ""
	hold "1), (0.1), ('a'||char(10)), (x'00'), (null" \
		"null), (x'00'), ('a'||char(10)), (0.1), (1"
	assert_same_rows "$A" "$B"
	differ 1 1.0
	differ 1 "'1'"
	differ null "''"
	differ "'a'" "x'61'"
	differ "0.1 + 0.2" 0.3
	differ "'a'||char(0)||'b'" "'a'||char(0)||'c'"
	differ "cast(x'ff' as text)" "cast(x'fe' as text)"
	differ 1 "1), (1"
}

@test "PostgreSQL rows are compared by their exact text" {
	pair postgres numeric postgres numeric
	hold 1.50 1.50
	assert_same_rows "$A" "$B"
	differ 1.50 1.5
	differ null 0
}

@test "rows are compared across engines by value" {
	A=$(new_db postgres a)
	B=$(new_db sqlite b)
	sql "$A" "create schema s; create domain d as numeric(5,2);
		create table s.t (\"N n\" d, i int, f float8, r real, b bool,
			y bytea, ts timestamp, tz timestamptz, c char(3), x text);
		insert into s.t values (0.99, 2, 0.1::float8 + 0.2, 0.5, true,
			'\\x00ff', '2024-01-02 03:04:05', '2024-01-02 03:04:05Z',
			'a', e'é\\t\\\\\\n'), (2, null, null, null, null, '', null,
			null, null, '')"
	sql "$B" "create table s_t (x, \"N n\", i, f, r, b, y, ts, tz, c);
		insert into s_t values ('é'||char(9, 92, 10), 0.99, 2, 0.1 + 0.2,
			0.5, 1, x'00ff', '2024-01-02T03:04:05.000',
			'2024-01-02 04:04:05+01:00', 'a'),
			('', 2, null, null, null, null, x'', null, null, null)"
	assert_same_rows "$A" "$B"
	assert_same_rows "$B" "$A"
}

@test "a rounded value is a difference across engines" {
	pair postgres "numeric(5,2)" sqlite ""
	differ 1.005 1.005
	sql "$A" "drop table t; create table t (v timestamp)"
	differ "'2024-01-02 03:04:05+01'" "'2024-01-02 03:04:05+01:00'"
	differ "'2024-01-02 03:04:05'" "'2024-01-02 03:04:05.0000001'"
	sql "$A" "drop table t; create table t (v text)"
	differ "''" null
}

@test "no table, a missing table and a missing column all fail" {
	A=$(new_db postgres a)
	B=$(new_db sqlite b)
	sql "$B" "create table jrn_txn_state (v); create table dd_journal (v)"
	run -1 assert_same_rows "$A" "$B"
	[[ $output == "neither database has a table" ]]
	sql "$A" "create table t (v int, w int)"
	run -1 assert_same_rows "$A" "$B"
	[[ $output == "the tables differ"*"< t" ]]
	run -1 assert_same_rows "$A" "$B" t
	[[ $output == *"b.db has no table t" ]]
	sql "$B" "create table t (v)"
	run -1 assert_same_tables "$A" "$B"
	[[ $output == "the columns of t differ"*"< w" ]]
}

@test "sql stops at the first error" {
	for engine in "${ENGINES[@]}"; do
		A=$(new_db "$engine" a)
		run ! sql "$A" $'create table t (v int);\nbad;\ninsert into t values (1);'
		assert_sql "$A" "select count(*), 'x' from t" "0|x"
		run -1 assert_sql "$A" "select 1" 2
	done
}

@test "a private server takes settings, and recovers from a crash" {
	private_postgres wal_level=replica
	A=$(new_db postgres a)
	assert_sql "$A" "show wal_level" replica
	sql "$A" "create table t as select 7"
	crash_postgres
	run ! sql "$A" "select 1"
	start_postgres wal_level=logical
	assert_sql "$A" "table t; show wal_level" $'7\nlogical'
}

@test "background processes take signals and give their status" {
	background sleep 100
	wait_until grep -qx sleep "/proc/$BG_PID/comm"
	finish "$BG_PID" INT
	((status == 130))
	background cat <<<fed >out
	finish "$BG_PID"
	[[ $status == 0 && $(<out) == fed ]]
	WAIT_TIMEOUT=0 run -1 wait_until false
}

@test "flip_byte and peak_memory do what they say" {
	printf 'a\377c' >file
	flip_byte file 1
	[[ $(od -An -tx1 file) == " 61 00 63" ]]
	run -1 flip_byte file 3
	peak_memory peak dd if=/dev/zero of=/dev/null bs=20M count=1
	SANITIZED='' run -1 assert_memory_below 16 peak
	assert_memory_below 64 peak
}
