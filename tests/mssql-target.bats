#!/usr/bin/env bats
# SQL Server as a target, fed by PostgreSQL: what is special about its rows.
# engines: mssql

load helpers
load target

setup() {
	common_setup
	SRC=$(new_db postgres src)
	TGT=$(new_db mssql tgt)
}

apply() {
	jrn-apply -j j -t "$TGT" "$@"
}

# Compares $TABLE, or all.
replicate() {
	change "$1"
	apply "${@:2}"
	assert_same_rows "$SRC" "$TGT" ${TABLE:+"$TABLE"}
}

# Net changes may fail, and be replayed in order, with no other sign.
replicate_as_sets() {
	change "$1"
	run -0 apply -o mode=batch -v
	[[ $output != *"in order"* ]]
	assert_same_rows "$SRC" "$TGT"
}

@test "changes of every kind arrive in every mode, whatever the names" {
	bracket=']'
	! mssql_is_babelfish || bracket='['
	# It is named, since Babelfish would list it in lower case.
	TABLE=V$bracket@p1
	table=\"$TABLE\"
	sql "$SRC" "create table $table (id int primary key, \"?'@p2$bracket\" text, b bytea);
		insert into $table values (0, '', ''), (5, null, null)"
	start
	for mode in transactional batch; do
		replicate "insert into $table select i, repeat('''@p1?', i % 3), '\\x00'
			from generate_series(10, 700) i;
			update $table set id = -id where id % 70 = 3;
			update $table set b = '' where id > 400;
			delete from $table where id % 5 = 1" -o mode=$mode
		replicate "truncate $table; insert into $table values (1)"
	done
}

@test "a name that Babelfish cannot read is refused as such" {
	mssql_is_babelfish || skip "the server is not Babelfish"
	sql "$SRC" 'create table t (id int primary key, "a]" int)'
	run -1 jrn-load -s "$SRC" -t "$TGT"
	[[ $output == *'"a]"'*'no ]'* ]]
}

@test "a statement keeps within 2,100 parameters and 1,000 rows" {
	sql "$SRC" "create table t (id int primary key $(seq -f ', c%g int' 1 59 | xargs));
		insert into t (id, c59) select i, i from generate_series(1, 120) i;
		create table slim (id int primary key);
		insert into slim select generate_series(1, 2500)"
	start
	assert_same_rows "$SRC" "$TGT"
	replicate_as_sets "update t set c1 = id; delete from slim where id > 100"
	replicate "update t set c2 = id" -o mode=transactional
}

@test "a row of the most columns that a table can have is found by its image" {
	sql "$SRC" "create table t ($(seq -f 'c%g int default 1' -s , 1 1024));
		insert into t (c1) values (1), (2), (3)"
	start
	change "update t set c1024 = 5 where c1 < 3; delete from t where c1 = 1"
	apply
	assert_sql "$TGT" "select c1, c1023, c1024 from t order by c1" $'2|1|5\n3|1|1'
}

@test "net changes go as sets, whose counts are checked" {
	sql "$SRC" "create table t (id text primary key, v int, d date);
		insert into t select i, 0 from generate_series(1, 600) i"
	start
	replicate_as_sets "update t set v = 1, d = '2020-01-02';
		delete from t where id like '1%'"
	sql "$TGT" "delete from t where id = '500'"
	change "update t set v = 2"
	run -1 apply -o mode=batch
	[[ $output == *"id='500'"*"the row to update is not in the target"* ]]
	assert_sql "$TGT" "select max(v) from t" 1
	apply -o mode=batch -o repair=yes
	assert_same_rows "$SRC" "$TGT"
}

@test "identities take the source's numbers, in several tables, and can change" {
	sql "$SRC" "create table a (id serial primary key, v int, big text);
		alter table a alter big set storage external;
		create table b (k int primary key, n serial, v int unique);
		create table c (n serial, v int); create table d (id serial primary key);
		insert into a values (0, 0, repeat('x', 5000)); insert into d values (7)"
	start
	assert_sql "$TGT" "select count(*) from sys.columns c join sys.tables t
		on t.object_id = c.object_id where is_identity = 1" 4
	replicate "insert into a values (9); insert into b values (1, 5, 1), (2, 6, 2);
		insert into a values (3); insert into c values (4, 1), (4, 1), (2, null);
		update a set id = 50, v = 1 where id = 0; update a set v = 2;
		update b set v = v + 10; update b set n = 70 where k = 2;
		update c set n = 8 where ctid = (select min(ctid) from c where n = 4);
		update c set v = 3 where v is null; update d set id = id; update d set id = 8" \
		-o mode=transactional
	replicate_as_sets "insert into a (id) select generate_series(100, 300);
		insert into b (k) select generate_series(100, 300);
		insert into d select generate_series(100, 300)"
	replicate_as_sets "update a set v = id; update b set n = -k; update d set id = id"
}

@test "a failed insert leaves no table under IDENTITY_INSERT, and repair mends it" {
	sql "$SRC" "create table a (id serial primary key, v int);
		create table b (id serial primary key); insert into a values (1, 0)"
	start
	sql "$TGT" "set identity_insert a on; insert into a (id, v) values (2, -1);
		delete from a where id = 1"
	change "insert into b values (1)"
	change "insert into a values (2, 0); update a set id = 3 where id = 1"
	change "insert into b values (2)"
	run -1 apply -o continue_on_error=yes
	[[ $output == *"table a, key id=2"* ]]
	assert_same_rows "$SRC" "$TGT" b
	apply -o repair=yes
	assert_same_rows "$SRC" "$TGT"
}

@test "computed and rowversion columns are left to the target" {
	sql "$SRC" "create table t (id int primary key, v int); insert into t values (1, 1)"
	sql "$TGT" "if @@version like '%Babelfish%'
		exec sp_babelfish_configure 'escape_hatch_rowversion', 'ignore'
GO
		create table t (id int not null primary key, v int,
		twice as v * 2 persisted, stamp rowversion)"
	start
	change "insert into t select i, i from generate_series(2, 200) i"
	apply
	change "update t set v = 5"
	apply -o mode=batch
	assert_sql "$TGT" "select sum(twice), count(stamp) from t" '2000|200'
}

@test "a keyless row is found by its very text, one at a time" {
	sql "$SRC" "create table t (x text, f real, y bytea);
		insert into t select x, 0.1, '\\xff'
		from unnest(array['a', 'A', 'a ', 'A', 'á', '', ' ', null]) x;
		insert into t values ('a', 0.1, '\\xff00')"
	sql "$TGT" "create table t (x nvarchar(9) collate Latin1_General_CI_AI, f real,
		y varbinary(9))"
	start
	replicate "delete from t where x in ('a ', 'á', ' ') or x is null or y = '\\xff00';
		update t set f = 0.2 where ctid = (select min(ctid) from t where x = 'A')"
}

@test "keys that are one to the target can follow each other, and never meet" {
	sql "$SRC" "create table t (k text primary key, v int);
		insert into t select 'k' || i, 0 from generate_series(1, 150) i"
	sql "$TGT" "create table t (k varchar(9) collate Latin1_General_CI_AS
		not null primary key, v int)"
	start
	replicate "update t set k = 'K1' where k = 'k1'; update t set k = 'k2 ' where k = 'k2'"
	replicate_as_sets "update t set v = 1"
	replicate_as_sets "delete from t;
		insert into t select 'K' || i, 2 from generate_series(1, 150) i"
	change "insert into t values ('k7', 3)"
	run -1 apply
	[[ $output == *"k='k7'"*[Dd]uplicate*"neither repair nor skip"* ]]
	assert_sql "$TGT" "select max(v) from t" 2
}

@test "a unique index that jrn makes takes many nulls" {
	sql "$SRC" "create table t (id int primary key, u int unique);
		insert into t values (1, null), (2, null), (3, 3)"
	start
	replicate "insert into t values (4, null); update t set u = null"
	change "insert into t values (5, 5)"
	sql "$TGT" "insert into t values (6, 5)"
	run -1 apply
	[[ $output == *"id=5"*[Dd]uplicate* ]]
}

@test "a trigger or a cascade of the target's is refused, with a cure that works" {
	tables="create table p (id int not null primary key);
		create table c (id int not null primary key, p int,
		constraint up foreign key (p) references p (id) on delete cascade)"
	sql "$SRC" "$tables; insert into p values (1), (2); insert into c values (1, null)"
	sql "$TGT" "$tables"$'\nGO\ncreate trigger jrn_audit on p after insert as delete from c'
	for culprit in 'trigger "jrn_audit"' 'foreign key "up'; do
		run -2 jrn-load -s "$SRC" -t "$TGT"
		[[ $output == *"$culprit"* && ${lines[-1]} =~ ALTER\ TABLE.*\; ]]
		sql "$TGT" "${BASH_REMATCH[0]}"
	done
	start
	replicate "insert into c values (2, 2), (3, 1); insert into p values (3);
		delete from p where id = 1"
}

@test "a plain foreign key stays on, with one warning" {
	sql "$SRC" "create table a (id int primary key); create table b (a int);
		insert into a values (1); insert into b values (1)"
	sql "$TGT" "create table a (id int not null primary key);
		create table b (a int references a (id))"
	run -0 start
	[[ $(grep -c 'foreign keys stay on' <<<"$output") == 1 ]]
	assert_same_rows "$SRC" "$TGT"
}

# hold ROW [SQL] keeps that row of t locked in a new session.  Once it is
# released, the session runs the SQL, and rolls back.
hold() {
	local nap="waitfor delay '00:00:00.1'" priority='set deadlock_priority high;'

	! mssql_is_babelfish || nap="declare @nap varchar(1) = cast(pg_sleep(0.1) as varchar(1))" priority=
	background sql "$TGT" "$priority begin transaction;
		update t set v = 5 where id = $1;
		while not exists (select * from jrn_released where id = $1) $nap;
		${2-} rollback" >/dev/null
}

release() {
	sql "$TGT" "insert into jrn_released values ($1)"
}

sessions_are() {
	sql_is "$TGT" "select count(distinct spid) from sys.sysprocesses
		where dbid = db_id() and spid <> @@spid and $2" "$1"
}

@test "a follower tries again after a deadlock, and after it is thrown out" {
	sql "$SRC" "create table t (id int primary key, v int);
		insert into t values (1, 0), (2, 0), (3, 0)"
	start
	sql "$TGT" "create table jrn_released (id int)"
	change "begin; $(printf 'update t set v = 1 where id = %d;' 1 2 3) commit"
	locked_out="(lastwaittype like 'LCK%' or lastwaittype = 'Lock')"
	hold 2
	hold 3 'update t set v = 5 where id = 1;'
	wait_until sessions_are 2 "lastwaittype in ('WAITFOR', 'Timeout')"
	background jrn-apply -j j -t "$TGT" -f -o mode=transactional 2>log
	wait_until sessions_are 1 "$locked_out"
	release 3
	wait_until sessions_are 2 "$locked_out"
	# Babelfish looks for a deadlock once, a second into each wait.
	sleep 2
	release 2
	wait_until sql_is "$TGT" "select sum(v) from t" 3
	grep -qi deadlock log

	wait_until sessions_are 1 '1 = 1'
	sql "$TGT" "kill $(sql "$TGT" "select distinct spid from sys.sysprocesses
		where dbid = db_id() and spid <> @@spid")"
	change "insert into t values (4, 4)"
	wait_until sql_is "$TGT" "select sum(v) from t" 7
	finish "$BG_PID" TERM
	((status == 0))
}

@test "--check says what a user lacks, and its cure is enough" {
	login=$(mssql_name app)
	sql "$SRC" "create table t (id serial primary key); insert into t values (4)"
	sql "$TGT" "create login $login with password = 'Pass-word-1'
GO
		create user app for login $login"
	ADMIN=$TGT TGT=mssql://$login:Pass-word-1@${TGT#*@}
	run jrn-capture -s "$SRC" -t "$TGT" --check
	[[ $status != 0 && $output =~ (ALTER\ ROLE|DROP\ USER.*AUTHORIZATION)[^\;]*\; ]]
	sql "$ADMIN" "${BASH_REMATCH[0]}"
	start
	replicate "update t set id = 5"
}
