#!/usr/bin/env bats
# The checks that MySQL's tests rest on must be able to fail.
# engines: mariadb mysql8

load helpers

# differ TYPE VALUE VALUE: each is the same as itself, and not as the other.
differ() {
	local make="drop table if exists t; create table t (v $1);"

	sql "$A" "$make insert into t values ($2)"
	sql "$B" "$make insert into t values ($2)"
	assert_same_rows "$A" "$B"
	sql "$B" "update t set v = $3"
	run -1 assert_same_rows "$A" "$B"
	[[ $output == "the rows of t (v) differ"* ]]
}

@test "rows are compared by every byte and bit" {
	A=$(new_db "$ENGINE" a)
	B=$(new_db "$ENGINE" b)
	differ text "'a'" "'A'"
	differ text "'a'" "'a '"
	differ text "'NULL'" null
	differ text "'a\\0b'" "'a\\0c'"
	differ float 16777216 16777218
	differ "bit(9)" 1 257
	differ blob "x'ff'" "x'fe'"
}

@test "rows are compared with other engines by value" {
	A=$(new_db "$ENGINE" a)
	B=$(new_db postgres b)
	sql "$A" "create table t (i int(4) zerofill, f float, b bool, y blob,
			x text, z timestamp(3) null, n bit(3), j json);
		insert into t values (7, 0.5, 1, x'00ff', 'é\\t\\\\\\r\\n',
			'2024-01-02 03:04:05.1', 2, '{\"a\":1}'), (null, null, null,
			null, null, null, null, null)"
	sql "$B" "create table t (i int, f real, b bool, y bytea, x text,
			z timestamptz, n varbit, j jsonb);
		insert into t values (7, 0.5, true, '\\x00ff', e'é\\t\\\\\\r\\n',
			'2024-01-02 03:04:05.1Z', '010', '{\"a\": 1}');
		insert into t default values"
	assert_same_rows "$A" "$B"
	assert_same_rows "$B" "$A"
	assert_sql "$A" "select 1, null, null, 'a\\\\b'" '1|||a\b'
	sql "$B" "update t set z = z + '1 ms'"
	run -1 assert_same_rows "$A" "$B"
}

@test "a private server keeps its data over a crash and a stop" {
	private_mysql "$ENGINE" max_connections=77
	A=$(new_db "$ENGINE" a)
	sql "$A" "create table t (v int); insert into t values (1)"
	crash_mysql "$ENGINE"
	run ! sql "$A" "select 1"
	start_mysql "$ENGINE" wait_timeout=99
	assert_sql "$A" "select v, @@max_connections, @@wait_timeout from t" \
		"1|77|99"
	stop_mysql "$ENGINE"
	run ! sql "$A" "select 1"
}
