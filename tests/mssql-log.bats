#!/usr/bin/env bats
# engines: mssql
# jrn-capture from change tables, which mssql-cdc.sql makes and fills.

load helpers

setup() {
	# Babelfish is slow to compile the stand-in.
	TEST_TIMEOUT=${TEST_TIMEOUT:-900} common_setup
	mssql_is_babelfish || skip 'the stand-in for change data capture is for Babelfish'
	SRC=$(new_db mssql src)
	DST=$(new_db sqlite dst)
	echo '[model]' >target.ini
	export WAIT_TIMEOUT=240
}

# Gives the source change data capture, and runs standard input in it.
make_source() {
	cat "$ROOT/tests/mssql-cdc.sql" - | sql "$SRC"
}

capture() {
	jrn-capture -s "$SRC" -j j "$@"
}

begin() {
	capture --init "$@"
	jrn-load -s "$SRC" -j j -t "$DST" -m target.ini
}

replicate() {
	capture "$@"
	jrn-apply -j j -t "$DST" -m target.ini --set ddl=alter-drop
}

# changes [JOURNAL] prints each change as its type, its table and its values.
changes() {
	jrn-dump --format json "${1:-j}" | jq -c 'select(.table) |
		[.type, .table, (.row | values | [.[]])]'
}

# refreshes prints the tables that were copied afresh, in order.
refreshes() {
	changes | jq -r 'select(.[0] == "CR")[1]' | xargs
}

instances() {
	sql "$SRC" 'SELECT OBJECT_NAME(source_object_id) FROM cdc.change_tables ORDER BY 1' | xargs
}

@test "a server with no change data capture points to triggers" {
	sql "$SRC" 'CREATE TABLE t (id int PRIMARY KEY)'
	run -2 capture --init
	[[ $output == *'has no change data capture'*'jrn-trigger-pull'* ]]
	run -2 capture --check
	[[ $output == *'needed: '*'has no change data capture'*'jrn-trigger-pull'* ]]
	assert_sql "$SRC" 'SELECT name FROM sys.tables' t
}

@test "change tables merge into whole transactions, with their old values" {
	make_source <<-'EOF'
		CREATE TABLE a (id int PRIMARY KEY, v nvarchar(9), big nvarchar(max),
		  old ntext, twice AS id * 2);
		CREATE TABLE b (n int, at datetime2(7));
		INSERT a (id, v, big, old) VALUES (1, N'é', 'big', 'old'), (2, 'b', NULL, NULL);
	EOF
	run -0 capture --check
	[[ $output == *'TRUNCATE TABLE'*': a, b'*'computed columns are not captured in: a'* ]]
	printf '[table a]\nexclude_columns = twice\n' >>target.ini
	begin
	local began=$EPOCHSECONDS
	sql "$SRC" <<-'EOF'
		UPDATE jrn_lag SET ms = 1500;
		BEGIN;
		INSERT b VALUES (1, '2026-12-25 01:02:03.456');
		UPDATE a SET v = 'x' WHERE id = 1;
		INSERT b VALUES (2, NULL);
		COMMIT;
		UPDATE a SET big = 'new', old = 'new' WHERE id = 2;
		UPDATE a SET id = id + 10;
		DELETE b WHERE n = 2;
	EOF
	replicate
	diff - <(changes) <<-'EOF'
		["PT","b",[1,"2026-12-25 01:02:03.456"]]
		["UB","a",[1,"é","big","old"]]
		["UP","a",[1,"x","big","old"]]
		["PT","b",[2,null]]
		["UB","a",[2,"b",null]]
		["UP","a",[2,"b","new","new"]]
		["DL","a",[1,"x","big"]]
		["DL","a",[2,"b","new"]]
		["PT","a",[11,"x","big","old"]]
		["PT","a",[12,"b","new","new"]]
		["DL","b",[2,null]]
	EOF
	assert_sql "$DST" 'SELECT * FROM a' $'11|x|big|old\n12|b|new|new'
	assert_same_rows "$SRC" "$DST" b
	run -0 --separate-stderr capture --format json
	[[ $(jq .changes <<<"$output") == 0 ]]
	jrn-status -s "$SRC" -j j -t "$DST" --wait=100
	jrn-status -s "$SRC" -j j -t "$DST" --format prometheus | grep 'source_retained_bytes.* [1-9]'

	# Other journals begin after the first transaction, and before it.
	local first
	first=$(jrn-dump j | awk '$2 == "CM" { print $NF; exit }')
	jrn-capture -s "$SRC" -j by-lsn --from "$first"
	diff <(changes | tail -n +5) <(changes by-lsn)
	jrn-capture -s "$SRC" -j by-time --from "$(date -d "@$began" '+%F %T')"
	diff <(changes) <(changes by-time)
	run -1 jrn-capture -s "$SRC" -j early --from '2001-01-01 00:00'
	[[ $output == *'gap'*'Give a later point'* ]]
	run -2 jrn-capture -s "$SRC" -j late --from 00002717:00000e08:0003
	[[ $output == *'has not come to 00002717:00000e08:0003'* ]]
}

@test "a range that was cleaned up is a gap, and --refresh mends it" {
	make_source <<<'CREATE TABLE t (id int PRIMARY KEY)'
	begin
	sql "$SRC" 'INSERT t VALUES (1); INSERT t VALUES (2); EXEC jrn_clean_up'
	run -1 capture
	[[ $output == *'has a gap'*'after 00000000:'*'only those after 00000000:'*'--refresh'* ]]
	run -2 capture --check
	[[ $output == *'needed: the journal has a gap'* ]]
	replicate --refresh
	assert_same_rows "$SRC" "$DST"

	sql "$SRC" "DECLARE @name sysname = CONCAT('jrn_', OBJECT_ID('t'), '_1');
		EXEC sp_cdc_disable_table 'dbo', 't', @name; INSERT t VALUES (3)"
	run -1 capture
	[[ $output == *'changes of table t after'*'instance has been disabled'* ]]
	capture --refresh
	sql "$SRC" 'INSERT t VALUES (4)'
	replicate
	assert_same_rows "$SRC" "$DST"

	# A restored database comes to the same LSNs at other times.
	sql "$SRC" 'UPDATE jrn_commits SET tran_end_time = DATEADD(second, -1, tran_end_time)'
	run -1 capture
	[[ $output == *'it was restored'*'--refresh'* ]]
	sql "$SRC" 'DELETE t WHERE id = 1'
	replicate --refresh
	assert_same_rows "$SRC" "$DST"
}

@test "a new column gets a second instance, and a refresh only if changes lack it" {
	make_source <<-'EOF'
		CREATE TABLE quiet (id int PRIMARY KEY, v varchar(5), gone int);
		CREATE TABLE busy (id int PRIMARY KEY);
		CREATE TABLE unseen (id int PRIMARY KEY);
		INSERT unseen VALUES (1);
	EOF
	begin
	sql "$SRC" <<-'EOF'
		INSERT quiet VALUES (1, 'a', 7);
		EXEC sp_jrn_alter 'quiet', 'DROP COLUMN gone';
		EXEC sp_jrn_alter 'quiet', 'ALTER COLUMN v varchar(50)';
		EXEC sp_jrn_alter 'quiet', 'ADD more int';
		EXEC sp_jrn_alter 'busy', 'ADD more int';
		EXEC sp_jrn_alter 'unseen', 'ADD more int';
		GO
		INSERT busy VALUES (1, NULL);
		UPDATE unseen SET more = 5;
	EOF
	replicate
	[[ $(refreshes) == 'busy unseen' ]]
	[[ $(changes | head -1) == '["PT","quiet",[1,"a",7]]' ]]
	sql "$SRC" <<-'EOF'
		INSERT quiet VALUES (2, 'longer than five', 2);
		UPDATE busy SET more = 3;
		EXEC sp_jrn_alter 'unseen', 'ADD filled int NOT NULL DEFAULT 9';
		CREATE TABLE later (id int PRIMARY KEY);
		INSERT later VALUES (1);
	EOF
	replicate
	[[ $(refreshes) == 'busy unseen unseen later' ]]
	assert_same_tables "$SRC" "$DST"
	assert_same_rows "$SRC" "$DST"
	[[ $(instances) == 'busy jrn_marks later quiet unseen' ]]
}

@test "a column that is dropped and added again is not read from the old instance" {
	make_source <<-'EOF'
		CREATE TABLE t (id int PRIMARY KEY, c int);
		INSERT t VALUES (1, 7);
	EOF
	begin
	sql "$SRC" <<-'EOF'
		EXEC sp_jrn_alter 't', 'DROP COLUMN c';
		EXEC sp_jrn_alter 't', 'ADD c int';
		GO
		INSERT t VALUES (2, 8);
	EOF
	replicate
	[[ $(refreshes) == t ]]
	assert_same_rows "$SRC" "$DST"
}

@test "a load under traffic is exact, though the change tables lag" {
	make_source <<-'EOF'
		CREATE TABLE events (n int);
		CREATE TABLE total (id int PRIMARY KEY, n int);
		INSERT total VALUES (1, 0);
		CREATE TABLE jrn_stop (n int);
	EOF
	capture --init
	sql "$SRC" 'UPDATE jrn_lag SET ms = 1000'
	background capture -f
	local capturing=$BG_PID
	background sql "$SRC" "DECLARE @slept varchar(9);
		WHILE NOT EXISTS (SELECT 1 FROM jrn_stop) BEGIN
		  BEGIN TRANSACTION; INSERT events VALUES (1); UPDATE total SET n = n + 1; COMMIT;
		  SELECT @slept = CAST(pg_catalog.pg_sleep(RAND() * 0.3) AS text);
		END"
	local writing=$BG_PID
	wait_until sql_is "$SRC" 'SELECT SIGN(n / 10) FROM total' 1
	jrn-load -s "$SRC" -j j -t "$DST"
	local loaded
	loaded=$(sql "$DST" 'SELECT count(*) FROM events')
	assert_sql "$DST" 'SELECT n FROM total' "$loaded"
	kill -KILL -- "-$capturing"
	wait_until sql_is "$SRC" "SELECT SIGN(n / ($loaded + 10)) FROM total" 1
	sql "$SRC" 'INSERT jrn_stop VALUES (1)'
	finish "$writing"
	((status == 0))
	replicate
	assert_same_rows "$SRC" "$DST"
	[[ -z $(refreshes) ]]
	# The real ones are system tables, which are never listed.
	jrn-verify -s "$SRC" -t "$DST" -X 'cdc.*'
}

@test "a DBA's script sets up, and --drop disables only what is ours and unshared" {
	make_source <<-'EOF'
		CREATE TABLE theirs (id int PRIMARY KEY);
		CREATE TABLE [it's] (id int PRIMARY KEY);
		CREATE TABLE own (id int PRIMARY KEY);
	EOF
	capture --print-sql -T "it's" >script.sql
	sql "$SRC" <script.sql
	sql "$SRC" "EXEC sp_cdc_enable_table 'dbo', 'theirs', NULL, 'dbo_theirs'"
	begin -T "it's"
	sql "$SRC" 'INSERT theirs VALUES (1)'
	capture --init -T theirs
	jrn-load -s "$SRC" -j j -t "$DST" -T theirs
	sql "$SRC" "INSERT theirs VALUES (2); INSERT [it's] VALUES (3)"
	replicate
	assert_same_rows "$SRC" "$DST" theirs
	assert_sql "$DST" "SELECT * FROM \"it's\"" 3
	jrn-capture -s "$SRC" -j other --init
	jrn-capture -s "$SRC" -j other --drop
	assert_sql "$SRC" 'SELECT COUNT(*) FROM cdc.change_tables' 3
	capture --drop
	[[ $(instances) == theirs ]]
	assert_sql "$SRC" "SELECT COUNT(*) FROM sys.tables
		WHERE name IN ('jrn_marks', 'jrn_captures')" 0

	sql "$SRC" "EXEC sp_cdc_disable_table 'dbo', 'theirs', 'dbo_theirs'; EXEC sp_cdc_disable_db"
	jrn-capture -s "$SRC" -j last --init -T own
	jrn-capture -s "$SRC" -j last --drop
	assert_sql "$SRC" "SELECT COUNT(*) FROM sys.tables WHERE SCHEMA_NAME(schema_id) = 'cdc'" 0
}

@test "large values and each type come as a load gives them, and a checkpoint adopts" {
	make_source <<-'EOF'
		CREATE TABLE t (id int IDENTITY PRIMARY KEY, big varbinary(max),
		  words nvarchar(max), d decimal(38, 8), m money, dt datetime,
		  z datetimeoffset, u uniqueidentifier, b bit, f float, v varchar(9));
	EOF
	begin
	sql "$SRC" <<-'EOF'
		INSERT t VALUES (CAST(REPLICATE(CAST('xyz' AS varchar(max)), 700000) AS varbinary(max)),
		  N'é😀', 123456789012345678901234567890.12345678, -0.0001,
		  '2026-12-25 01:02:03.997', '2026-12-25 01:02:03 +05:30', NEWID(), 1, 0.1, 'é');
		UPDATE t SET b = 0;
		EXEC jrn_idle;
	EOF
	replicate
	[[ $(jrn-dump j | grep -cw BL) -gt 0 ]]
	assert_sql "$DST" 'SELECT length(big), words, b FROM t' '2100000|é😀|0'

	rm -r j
	sql "$SRC" "INSERT t (v) VALUES ('later'); EXEC jrn_idle"
	replicate --from "$(jrn-checkpoint -t "$DST")"
	[[ $(changes | wc -l) == 1 ]]
	jrn-verify -s "$SRC" -t "$DST" -T t
}

@test "a running capture follows tables, and names one that the server refuses" {
	make_source <<-'EOF'
		CREATE TABLE doomed (id int PRIMARY KEY);
		CREATE TABLE old (id int PRIMARY KEY);
		CREATE TABLE refused ([__$operation] int);
	EOF
	run -2 capture --init
	[[ $output == *'never on Microsoft'*'refuses change data capture for table refused'*'-X'* ]]
	capture --drop
	assert_sql "$SRC" "SELECT COUNT(*) FROM sys.tables WHERE name LIKE 'jrn%[ks]_CT'
		OR name = 'jrn_marks' OR SCHEMA_NAME(schema_id) = 'cdc'" 0

	begin -X refused
	background capture -f 2>warnings
	local capturing=$BG_PID
	sql "$SRC" <<-'EOF'
		INSERT old VALUES (1);
		DROP TABLE doomed;
		CREATE TABLE refused_too ([__$operation] int);
		EXEC sp_rename 'dbo.old', 'new', 'OBJECT';
		GO
		INSERT new VALUES (2);
	EOF
	wait_until eval "jrn-dump j | grep -q ' FN new '"
	kill -KILL -- "-$capturing"
	run -0 capture
	[[ $output == *'a new table is not captured: '*'refused_too'* ]]
	jrn-apply -j j -t "$DST" --set ddl=alter-drop
	assert_sql "$DST" 'SELECT * FROM new' $'1\n2'
	run -0 jrn-dump j
	[[ $output == *' DT '*doomed* ]]
}
