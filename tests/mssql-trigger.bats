# Capture from SQL Server by triggers.
# engines: mssql

load helpers
load mysql-trigger

export TO=postgres
ITEMS="CREATE TABLE items (id int PRIMARY KEY, name varchar(20));
	INSERT INTO items VALUES (1, 'pen');"
OURS="FROM sys.triggers WHERE name LIKE 'jrn[_]%'"

# Runs the SQL in a transaction that stays open until end_held.
hold() {
	mkfifo held
	exec {HELD}<>held
	background hold_open
	HOLDER=$BG_PID
	printf '%s\n' "BEGIN; $1; EXEC sp_getapplock 'held', 'Exclusive'" GO >&"$HELD"
	wait_until sql_is "$SRC" \
		"SELECT APPLOCK_TEST('public', 'held', 'Shared', 'Session')" 0
}

hold_open() {
	sed() { command sed -u "$@"; }
	sed /COMMIT/q <held | mssql_sql "$SRC"
}

end_held() {
	echo 'COMMIT;' >&"$HELD"
	finish "$HOLDER"
	((status == 0))
}

# entries JQ prints that of each change to rows.
entries() {
	jrn-dump j --type PT,UB,UP,DL,CR --format json | jq -r "$1" | xargs
}

count_entries() {
	jrn-dump j --format json | jq -s "map(select(.type == \"$1\")) | length"
}

# rows_of TYPE reads entries, and prints their rows in order.
rows_of() {
	jrn-dump --format json - | jq -c "select(.type == \"$1\") | .row" | sort
}

@test "values arrive as a load gives them, whatever the writer's session" {
	source_with "CREATE TABLE t (id bigint PRIMARY KEY, b bit, ti tinyint, r real,
		f float, n decimal(38,10), m money, c char(4), v varchar(9), nc nchar(3),
		nv nvarchar(max), bi binary(3), vb varbinary(max), d date, tm time(3),
		dt datetime, sd smalldatetime, d2 datetime2(6), o datetimeoffset(6),
		u uniqueidentifier, x xml, twice AS (ti * 2) PERSISTED, [a\" @'] int,
		v0 int, part int,
		$(seq -s, -f 'w%g int DEFAULT 7' 30), $(seq -s, -f 'g%g float DEFAULT 0.1' 5))"
	pull --init
	sql "$SRC" "SET DATEFORMAT dmy; SET CONCAT_NULL_YIELDS_NULL OFF
		INSERT INTO t (id, b, ti, r, f, n, m, c, v, nc, nv, bi, vb, d, tm, dt, sd,
		  d2, o, u, x, [a\" @']) VALUES (-9223372036854775807, 1, 100, 1.2345678,
		  -1.2345678901234567e-300, -0.0000000001, 922337203685477.5807, 'a', 'b  ',
		  N'Ω', N'🧭', 0x00ff, 0x0080ff00, '00010102', '23:59:59.999',
		  '2020-02-01T01:02:03.997', '2020-02-01T01:02:00',
		  '9999-12-31T23:59:59.999999', '2020-02-01T01:02:03.5+05:45',
		  '6F9619FF-8B86-D011-B42D-00C04FC964FF', N'<a b=\"1\">é</a>', 3);
		INSERT INTO t (id, v, nv, vb) VALUES (1, '', N'', 0x), (2, NULL, NULL, NULL);
		SET ROWCOUNT 3; UPDATE t SET w30 = 8"
	pull
	assert_no_refresh
	jrn-dump j --format jrn | rows_of UP >pulled
	jrn-load -s "$SRC" | rows_of PT >loaded
	grep -q 922337203685477.5807 pulled
	diff pulled loaded
	diff <(jrn-dump j --format jrn | rows_of PT) <(jrn-dump j --format jrn | rows_of UB)
}

@test "large values are BL entries, and text and image are read from the table" {
	source_with "CREATE TABLE t (id int PRIMARY KEY, a nvarchar(max), b varbinary(max));
		CREATE TABLE old (id int PRIMARY KEY, a ntext, b image, n int);
		CREATE TABLE loose (a text)"
	run -0 pull --init
	[[ $output == *"column a of table loose"*"afresh after each write"* ]]
	[[ $output == *"column b of table old is of type image"*WRITETEXT* ]]
	load_target
	sql "$SRC" "DECLARE @a varchar(max) = REPLICATE(CAST('ab' AS varchar(max)), 1500000);
		INSERT INTO t VALUES (1, @a, CAST(@a AS varbinary(max)));
		UPDATE t SET id = 2;
		INSERT INTO old VALUES (1, N'é', 0x01, 0), (2, NULL, NULL, 0), (3, 'c', 0x03, 0);
		UPDATE old SET n = 1; UPDATE old SET a = 'new' WHERE id = 2;
		DELETE FROM old WHERE id = 3"
	assert_level old
	assert_sql "$DST" "SELECT id, a = repeat('ab', 1500000), length(b) FROM t" '2|t|3000000'
	assert_no_refresh
	(($(count_entries BL) >= 12))
	sql "$SRC" "INSERT INTO loose VALUES ('x')"
	assert_level loose
}

@test "an update is a pair where rows can be told apart, or else out and in" {
	begin_with "CREATE TABLE t (id int PRIMARY KEY, u int NOT NULL UNIQUE, v int);
		CREATE TABLE bag (v int);
		INSERT INTO t VALUES (2, 20, 0), (1, 10, 0); INSERT INTO bag VALUES (1), (1), (2)"
	sql "$SRC" "UPDATE t SET v = id; UPDATE t SET id = 3 WHERE id = 2;
		UPDATE t SET v = 0 WHERE id = 99; UPDATE t SET id = id + 10;
		UPDATE t SET u = u + 1"
	assert_level
	[[ $(entries '.type + (.row.id | tostring)') == "UB1 UP1 UB2 UP2 UB2 UP3 \
DL1 DL3 PT11 PT13 DL11 DL13 PT11 PT13" ]]
	sql "$SRC" "UPDATE bag SET v = v + 1; UPDATE TOP (1) bag SET v = 9 WHERE v = 2;
		DELETE FROM bag WHERE v = 3"
	assert_level
	assert_no_refresh
}

@test "the application sees its own counts, identities and settings" {
	begin_with "CREATE TABLE t (id int IDENTITY(100, 1) PRIMARY KEY, v int)"
	assert_sql "$SRC" "SET NOCOUNT OFF; DECLARE @n int;
		INSERT INTO t VALUES (1), (2); SET @n = @@ROWCOUNT;
		SELECT @n, @@IDENTITY, SCOPE_IDENTITY(), @@OPTIONS & 512;
		UPDATE t SET v = 3; SELECT @@ROWCOUNT, @@IDENTITY" $'2|101|101|0\n2|101'
	assert_level
}

@test "cascades and the application's triggers arrive in order" {
	begin_with "CREATE TABLE head (id int PRIMARY KEY, v varchar(9), edits int);
		CREATE TABLE line (id int PRIMARY KEY,
		  head int REFERENCES head ON DELETE CASCADE ON UPDATE CASCADE);
		GO
		CREATE TRIGGER tr_edits ON head AFTER INSERT AS
		  UPDATE head SET edits = 1 WHERE id IN (SELECT id FROM inserted)"
	sql "$SRC" "INSERT INTO head VALUES (1, 'a', 0), (2, 'b', 0);
		INSERT INTO line VALUES (1, 1), (2, 1), (3, 2);
		UPDATE head SET id = 5 WHERE id = 1; DELETE FROM head WHERE id = 2"
	assert_level
	assert_no_refresh
}

@test "a trigger that changes rows before ours has run costs a refresh" {
	source_with "$ITEMS
		GO
		CREATE TRIGGER capitals ON items AFTER INSERT AS
		  UPDATE items SET name = UPPER(name)
		  WHERE id IN (SELECT id FROM inserted WHERE id > 5)"
	mssql_is_babelfish || sql "$SRC" "sp_settriggerorder 'capitals', 'First', 'INSERT'"
	run -0 pull --init
	[[ $output == *"trigger capitals fires before ours"* ]]
	load_target
	sql "$SRC" "INSERT INTO items VALUES (2, 'ink'); UPDATE items SET id = id + 2"
	assert_level
	assert_no_refresh
	sql "$SRC" "INSERT INTO items VALUES (7, 'nib')"
	assert_level
	assert_sql "$DST" "SELECT name FROM items WHERE id = 7" NIB
}

@test "a transaction that commits late is neither waited for nor missed" {
	source_with "$ITEMS"
	pull --init
	sql "$SRC" "INSERT INTO items VALUES (2, 'before')"
	hold "INSERT INTO items VALUES (3, 'late'); INSERT INTO items VALUES (4, 'late')"
	sql "$SRC" "INSERT INTO items VALUES $(seq -s, -f "(%g, 'after')" 5 600)"
	load_target
	pull
	apply
	assert_sql "$DST" "SELECT count(*) FROM items" 598
	end_held
	assert_level
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 0
	[[ $(count_entries PT) == 599 ]]
}

has_entries() {
	[[ $(count_entries "$1") == "$2" ]]
}

@test "a pull that was journalled and not deleted is not doubled" {
	begin_with "$ITEMS"
	sql "$SRC" "INSERT INTO items VALUES (2, 'a'), (3, 'b')"
	hold "UPDATE dd_journal SET applied = 0"
	background jrn-trigger-pull -s "$SRC" -j j
	wait_until has_entries PT 2
	finish "$BG_PID" KILL
	end_held
	sql "$SRC" "INSERT INTO items VALUES (4, 'c')"
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 3
	assert_level
	has_entries PT 3
}

@test "an old copy of the journal is refused, a lost one replaced, a gap crossed" {
	begin_with "$ITEMS"
	assert_survives_lost_journals
}

@test "writes go on after a column is dropped, renamed or retyped" {
	source_with "$ITEMS ALTER TABLE items ADD extra int; ALTER TABLE items ADD n int"
	pull --init
	sql "$SRC" "ALTER TABLE items DROP COLUMN extra
		ALTER TABLE items ALTER COLUMN n varchar(9)
		GO
		UPDATE items SET n = 'ink'; INSERT INTO items VALUES (2, 'nib', 'x')"
	load_target
	sql "$SRC" "DELETE FROM items WHERE id = 1"
	assert_level
	has_entries CR 1
	sql "$SRC" "INSERT INTO items VALUES (3, 'cap', NULL)"
	assert_level
	has_entries CR 1
	# The next pull finds the same structure as the last.
	sql "$SRC" "EXEC sp_rename 'items.id', 'code', 'COLUMN'
		GO
		UPDATE items SET code = code + 10
		GO
		EXEC sp_rename 'items.code', 'id', 'COLUMN'"
	assert_level
}

@test "a lost or disabled trigger is noticed, and --rebuild loses nothing" {
	begin_with "$ITEMS"
	sql "$SRC" "DROP TRIGGER $(sql "$SRC" "SELECT name $OURS"); UPDATE items SET name = 'unseen'"
	assert_level
	sql "$SRC" "ALTER TABLE items DISABLE TRIGGER $(sql "$SRC" "SELECT name $OURS");
		UPDATE items SET name = 'again';
		ALTER TABLE items ENABLE TRIGGER $(sql "$SRC" "SELECT name $OURS")"
	assert_level
	sql "$SRC" "UPDATE items SET name = 'before'"
	pull --rebuild
	sql "$SRC" "INSERT INTO items VALUES (2, 'after')"
	assert_level
	has_entries CR 2
	sql "$SRC" "TRUNCATE TABLE items"
	mssql_is_babelfish || pull --refresh
	assert_level
}

@test "tables that come later, are added, swapped, renamed or dropped" {
	source_with "$ITEMS CREATE TABLE other (id int PRIMARY KEY);
		INSERT INTO other VALUES (1)
		GO
		CREATE SCHEMA [sales é]"
	pull --init -T 'item*' -T '*.item*'
	load_target
	sql "$SRC" "CREATE TABLE items2 (id int PRIMARY KEY, name varchar(20));
		CREATE TABLE [sales é].items (id int);
		INSERT INTO items2 VALUES (7, 'new')"
	assert_level items items2
	sql "$SRC" "INSERT INTO [sales é].items VALUES (1)"
	pull --init -T other
	load_target -T other
	sql "$SRC" "INSERT INTO other VALUES (2)"
	assert_level
	sql "$SRC" "EXEC sp_rename 'other', 'renamed', 'OBJECT'
		GO
		UPDATE renamed SET id = id + 5; DROP TABLE [sales é].items"
	pull
	apply -o ddl=alter-drop
	[[ "$(count_entries FN) $(count_entries DT) $(count_entries CR)" == "1 1 2" ]]
	sql "$SRC" "EXEC sp_rename 'items', 'x', 'OBJECT';
		EXEC sp_rename 'items2', 'items', 'OBJECT';
		EXEC sp_rename 'x', 'items2', 'OBJECT'
		GO
		UPDATE items SET name = 'swapped'"
	pull
	apply -o ddl=alter-drop
	assert_same_rows "$SRC" "$DST"
}

@test "--check warns, the script sets up, and --drop leaves nothing" {
	source_with "$ITEMS"
	objects="SELECT name FROM sys.objects WHERE is_ms_shipped = 0 ORDER BY name"
	before=$(sql "$SRC" "$objects")
	run -0 pull --check
	[[ $output == *"OUTPUT but no INTO"*FIRE_TRIGGERS* ]]
	pull --init --print-sql >script.sql
	assert_sql "$SRC" "$objects" "$before"
	sql "$SRC" <script.sql
	made=$(sql "$SRC" "SELECT object_id $OURS")
	pull --init
	assert_sql "$SRC" "SELECT object_id $OURS" "$made"
	load_target
	sql "$SRC" "UPDATE items SET name = 'ink'"
	assert_level
	assert_no_refresh
	pull --drop
	assert_sql "$SRC" "$objects" "$before"
}

@test "a user who may write the table is captured, and cannot forge a change" {
	begin_with "$ITEMS"
	login=$(mssql_name clerk)
	sql "$SRC" "CREATE LOGIN $login WITH PASSWORD = 'Pen-and-ink-1'
		GO
		CREATE USER $login FOR LOGIN $login
		GO
		CREATE SCHEMA own AUTHORIZATION $login
		GO
		GRANT SELECT, INSERT, UPDATE, DELETE ON items TO $login
		IF @@VERSION NOT LIKE '%Babelfish%' EXEC ('GRANT CREATE TABLE TO $login')"
	clerk=mssql://$login:Pen-and-ink-1@${SRC#*@}
	inlet=dd_journal id=99 refusal='permission*denied'
	! mssql_is_babelfish ||
		inlet=jrn_inlet id='pg_catalog.txid_current()' refusal='check option'
	forge="INSERT INTO dbo.$inlet (id, turn, n, part, table_id, op, applied, written, t1)
		VALUES ($id, 0, 1, 0, $(sql "$SRC" "SELECT OBJECT_ID('items')"), 0, 0, '20260101', '9')"
	sql "$clerk" "INSERT INTO items VALUES (2, 'ink'); UPDATE items SET name = 'x';
		CREATE TABLE own.t (a int)
		GO
		CREATE TRIGGER own.forger ON own.t AFTER INSERT AS $forge"
	for statement in "$forge" "INSERT INTO own.t VALUES (1)"; do
		run -1 sql "$clerk" "$statement"
		[[ $output == *$refusal* ]]
	done
	for statement in "SELECT * FROM $inlet" "SELECT * FROM dd_journal" \
		"DELETE FROM $inlet" "${forge/$inlet/dd_journal}" \
		"UPDATE jrn_captures SET pull = 9" "DELETE FROM jrn_tables"; do
		run -1 sql "$clerk" "$statement"
		[[ $output == *permission*denied* ]]
	done
	run -2 jrn-trigger-pull -s "$clerk" -j j
	sql "$SRC" "DROP TABLE own.t"
	assert_level
	assert_no_refresh
}

@test "a write from another database's session is captured in the table's own" {
	source_with "$ITEMS"
	pull --init
	other=$(new_db mssql other)
	sql "$other" "$ITEMS"
	jrn-trigger-pull -s "$other" -j other --init
	sql "$other" "INSERT INTO $(mssql_name src).dbo.items VALUES (2, 'ink')"
	pull
	[[ $(entries '.type + .row.name') == PTink ]]
	assert_sql "$other" "SELECT count(*) FROM dd_journal" 0
}

@test "hostile names stay names" {
	table="[x'); drop table items --]"
	broken=$'[b\n-- x]'
	source_with "$ITEMS CREATE TABLE $table ([@id] int PRIMARY KEY, [/* \$(a) %s] int,
		$broken int, inserted int, x int, Found int, new int, old int, tg_op int)"
	run -2 pull --init --print-sql
	[[ $output == *"cannot put table x'); drop"*"in a script"* ]]
	sql "$SRC" 'CREATE TABLE odd ("a]b" int)'
	if mssql_is_babelfish; then
		run -2 pull --init
		[[ $output == *"table odd can have no trigger"*"]"* ]]
		sql "$SRC" "DROP TABLE odd"
	fi
	pull --init
	sql "$SRC" "INSERT INTO $table VALUES (1, 2, 3, 4, 5, 1, 2, 3, 4),
		  (6, 7, 8, 9, 0, 1, 2, 3, 4);
		UPDATE $table SET x = x + 1; DELETE FROM items"
	pull
	[[ $(entries 'select(.type != "UB") | .type + ([.row[] | tostring] | add)') == \
		"PT123451234 PT678901234 UP123461234 UP678911234 DL1pen" ]]
	[[ $(jrn-load -s "$SRC" -T 'x*' | rows_of PT) == "$(jrn-dump j --format jrn | rows_of UP)" ]]
}

# Each transaction keeps the sum of balances equal to that of the history.
move_money() {
	local id

	while [[ -e go ]]; do
		id=$((RANDOM % 200))
		echo "BEGIN; UPDATE account SET balance = balance + $id WHERE id = $id;
			INSERT INTO history VALUES ($id); COMMIT;
			GO"
		sleep 0.02
	done | sql "$SRC"
}

has_history() {
	(($(sql "$SRC" "SELECT count(*) FROM history") > $1))
}

@test "writers run through --init, the load and --rebuild; the copy is exact" {
	source_with "CREATE TABLE account (id int PRIMARY KEY, balance int);
		CREATE TABLE history (amount int);
		INSERT INTO account VALUES $(seq -s, -f '(%g, 0)' 0 199)"
	touch go
	background move_money
	writers=("$BG_PID")
	background move_money
	writers+=("$BG_PID")
	wait_until has_history 0
	pull --init
	background jrn-trigger-pull -s "$SRC" -j j --follow
	load_target
	finish "$BG_PID" KILL
	wait_until pull --rebuild
	wait_until has_history "$(sql "$SRC" "SELECT count(*) FROM history")"
	pull
	apply
	assert_sql "$DST" "SELECT sum(balance) - (SELECT sum(amount) FROM history)
		FROM account" 0
	rm go
	for writer in "${writers[@]}"; do
		finish "$writer"
		((status == 0))
	done
	assert_level
	assert_no_refresh
}

@test "changes go from SQLite through the server and out again by its triggers" {
	first=$(new_db sqlite first)
	sql "$first" "CREATE TABLE artist (id integer PRIMARY KEY, name nvarchar(40));
		CREATE TABLE play (artist integer, price numeric(10,2), at datetime);
		INSERT INTO artist VALUES (1, 'Motörhead'), (2, NULL);
		INSERT INTO play VALUES (1, 0.99, '2026-01-02 03:04:05')"
	source_with "SELECT 1 WHERE 1 = 0"
	jrn-trigger-pull -s "$first" -j hop --init
	jrn-load -s "$first" -j hop -t "$SRC"
	pull --init
	load_target
	for mode in transactional batch; do
		sql "$first" "INSERT INTO artist (name) VALUES ('$mode'), ('🧭');
			UPDATE artist SET name = name || '!'; INSERT INTO play SELECT * FROM play;
			UPDATE play SET price = 1.5 WHERE rowid = 1;
			DELETE FROM artist WHERE id = (SELECT min(id) FROM artist)"
		jrn-trigger-pull -s "$first" -j hop
		jrn-apply -j hop -t "$SRC" -o mode=$mode
		assert_level
		assert_same_rows "$first" "$DST"
	done
	assert_no_refresh

	sql "$first" "INSERT INTO artist VALUES (50, 'applied')"
	jrn-trigger-pull -s "$first" -j hop
	jrn-apply -j hop -t "$SRC"
	sql "$SRC" "UPDATE artist SET name = 'local' WHERE id = 4"
	pull -o origin=local
	apply
	assert_sql "$DST" "SELECT name FROM artist WHERE id IN (4, 50)" local
}
