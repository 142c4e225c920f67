# Capture from MariaDB and MySQL by triggers.
# engines: mariadb mysql8

load helpers
load mysql-trigger

ITEMS="CREATE TABLE items (id int PRIMARY KEY, name varchar(20));
	INSERT INTO items VALUES (1, 'pen');"

# Runs the SQL in a transaction that stays open until end_held.
hold() {
	mkfifo held
	exec {HELD}<>held
	background hold_open
	HOLDER=$BG_PID
	echo "BEGIN; $1; SELECT 'holding';" >&"$HELD"
	wait_until grep -q holding held.out
}

hold_open() {
	sed -u /COMMIT/q <held | mysql_client "$SRC" >held.out
}

end_held() {
	echo 'COMMIT;' >&"$HELD"
	finish "$HOLDER"
	((status == 0))
}

count_entries() {
	jrn-dump j --format json | jq -s "map(select(.type == \"$1\")) | length"
}

@test "values arrive as a load gives them, whatever the writer's session" {
	begin_with "CREATE TABLE t (id bigint unsigned PRIMARY KEY, f float,
		f2 float(7,2), d double, n decimal(30,10), z int(5) zerofill,
		b bit(11), y year, tm time(3), dt datetime(6), ts timestamp(6) NULL,
		ts0 timestamp NULL, j json, g geometry, bin binary(4), lb longblob,
		l1 varchar(9) CHARSET latin1, u16 char(9) CHARSET utf16,
		jp varchar(9) CHARSET sjis, e enum('süß', 'b') CHARSET latin1,
		s set('x', 'y'), v int AS (z + 1) VIRTUAL,
		hidden int INVISIBLE DEFAULT 7, \`a\`\`b?\` text)"
	sql "$SRC" "SET time_zone = '+05:45',
		sql_mode = 'PAD_CHAR_TO_FULL_LENGTH';
		INSERT INTO t VALUES (18446744073709551615, 1.2345678, 0.1,
		-1.2345678901234567e-300, -0.0000000001, 42, b'101', 0,
		'-838:59:59', '2020-00-00 01:02:03.5', '2021-10-31 01:30:00.000001',
		0, '{\"a\": [0.1, \"🧭\"]}', ST_GeomFromText('POINT(1 2)', 4326),
		x'00ff', x'0080ff', '€ÿ', 'Ω🧭', '表ソ', 'süß', 'x,y', DEFAULT, '🧭');
		INSERT INTO t (id) VALUES (1), (2);
		INSERT INTO t (id, d, ts) VALUES (3, -0.00000000000012345678901234567,
		  '2038-01-19 08:59:07.999999');
		SET NAMES latin1; UPDATE t SET id = id - 1 ORDER BY id;
		DELETE FROM t WHERE id = 0"
	assert_level
	assert_no_refresh
	jrn-dump j --format json | jq -c 'select(.type == "UP") | .row' |
		tail -n 3 >pulled
	jrn-load -s "$SRC" | jrn-dump --format json - |
		jq -c 'select(.type == "PT") | .row' >loaded
	grep -q 1.234567 pulled
	diff pulled loaded
}

@test "a row that is larger than max_allowed_packet is written and arrives" {
	TO=sqlite begin_with "CREATE TABLE t (id int PRIMARY KEY, a longblob,
		b longtext)"
	sql "$SRC" "INSERT INTO t VALUES (1, repeat('a', 33 << 20),
		repeat('b', 33 << 20))"
	pull
	apply
	assert_no_refresh
	assert_sql "$DST" "SELECT length(a), length(b) FROM t" "34603008|34603008"
}

@test "updates that the server ignores or that change nothing stay so" {
	begin_with "CREATE TABLE t (id int PRIMARY KEY, u int UNIQUE, v int,
		at timestamp(6) DEFAULT now(6) ON UPDATE now(6));
		INSERT INTO t (id, u, v) VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0)"
	sql "$SRC" "UPDATE IGNORE t SET u = 2, v = 9 WHERE id = 1;
		UPDATE IGNORE t SET id = 2 WHERE id = 1; UPDATE t SET v = 0;
		UPDATE t SET id = 4, u = 4 WHERE id = 3;
		REPLACE INTO t (id, u) VALUES (4, 2)"
	assert_level
	assert_no_refresh
}

@test "a keyless table is right after an update that changes nothing" {
	begin_with "CREATE TABLE t (v int,
		at timestamp(6) DEFAULT now(6) ON UPDATE now(6));
		INSERT INTO t (v) VALUES (1), (1), (2)"
	sql "$SRC" "UPDATE t SET v = 3 WHERE v = 1 LIMIT 1"
	assert_level
	assert_no_refresh
	sql "$SRC" "UPDATE t SET v = 2 WHERE v = 2"
	assert_level
}

@test "a transaction that commits late is neither waited for nor missed" {
	source_with "$ITEMS"
	pull --init
	sql "$SRC" "INSERT INTO items VALUES (2, 'before')"
	hold "INSERT INTO items VALUES (3, 'late')"
	sql "$SRC" "INSERT INTO items VALUES $(seq -s, -f "(%g, 'after')" 4 600)"
	load_target
	assert_level
	pull
	assert_sql "$SRC" "SELECT pull FROM jrn_captures" 1
	end_held
	assert_level
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 0
	[[ $(count_entries PT) == 599 ]]
}

are_waiting() {
	sql_is "$SRC" "SELECT count(*) FROM information_schema.processlist
		WHERE db = 'src' AND state LIKE 'Waiting for%metadata lock'" "$1"
}

# With PROCESS, jrn would wait for the rename earlier, as it lists the tables.
@test "--drop beside a waiting rename neither deadlocks it nor leaves a trigger" {
	source_with "$ITEMS CREATE USER clerk@'%'; GRANT ALL ON src.* TO clerk@'%';
		SET GLOBAL log_bin_trust_function_creators = 1"
	SRC=$(url_as clerk "$SRC")
	pull --init
	hold "SELECT count(*) FROM items"
	background sql "$SRC" 'RENAME TABLE items TO goods'
	migration=$BG_PID
	wait_until are_waiting 1
	background pull --drop
	dropper=$BG_PID
	wait_until are_waiting 2
	end_held
	finish "$migration"
	((status == 0))
	finish "$dropper"
	((status == 0))
	assert_sql "$SRC" "SHOW TABLES; SHOW TRIGGERS" goods
}

# What MariaDB's DROP TRIGGER does when the table is renamed at that instant.
lose_track_of_triggers() {
	rm "$(sql "$SRC" 'SELECT @@datadir')"/src/*_i.TRN
}

@test "a trigger that outlives its DROP is named, and doubles no row" {
	[[ $ENGINE == mariadb ]] || skip "only MariaDB loses track of triggers"
	begin_with "CREATE TABLE t (a int)"
	sql "$SRC" "ALTER TABLE t ADD b int"
	lose_track_of_triggers
	run -1 pull
	[[ $output == *'still on table "t"'*'RENAME TABLE'* ]]
	sql "$SRC" "INSERT INTO t VALUES (1, 2); RENAME TABLE t TO u, u TO t"
	pull
	apply -o ddl=alter
	assert_sql "$DST" "SELECT a, b FROM t" '1|2'
	lose_track_of_triggers
	run -1 pull --drop
	sql "$SRC" "INSERT INTO t VALUES (3, 4); RENAME TABLE t TO u, u TO t"
	pull --drop
	assert_sql "$SRC" "SHOW TABLES; SHOW TRIGGERS" t
}

@test "a pull that was journalled and not deleted is not doubled" {
	begin_with "$ITEMS"
	sql "$SRC" "SET auto_increment_increment = 3;
		INSERT INTO items VALUES (2, 'a'), (3, 'b'), (4, 'c')"
	hold "SELECT * FROM dd_journal FOR UPDATE"
	background jrn-trigger-pull -s "$SRC" -j j
	blocked="FROM information_schema.processlist WHERE info LIKE 'DELETE j %'"
	wait_until sql_is "$SRC" "SELECT count(*) $blocked" 1
	sql "$SRC" "KILL $(sql "$SRC" "SELECT id $blocked")"
	finish "$BG_PID"
	((status == 75))
	end_held
	sql "$SRC" "INSERT INTO items VALUES (5, 'd')"
	assert_level
	[[ $(count_entries PT) == 4 ]]
}

@test "an old copy of the journal is refused, a lost one replaced, a gap crossed" {
	begin_with "$ITEMS"
	assert_survives_lost_journals
}

@test "writes go on after a column is dropped, and the table is refreshed" {
	source_with "$ITEMS ALTER TABLE items ADD extra int"
	pull --init
	sql "$SRC" "ALTER TABLE items DROP extra; UPDATE items SET name = 'ink';
		INSERT INTO items VALUES (2, 'nib')"
	load_target
	sql "$SRC" "DELETE FROM items WHERE id = 1"
	assert_level
	[[ $(count_entries CR) == 1 ]]
	sql "$SRC" "INSERT INTO items VALUES (3, 'cap')"
	assert_level
	[[ $(count_entries CR) == 1 ]]
}

@test "TRUNCATE and a lost trigger are noticed, and --rebuild loses nothing" {
	begin_with "$ITEMS CREATE TABLE \`é-1\` (id int); INSERT INTO \`é-1\` VALUES (1)"
	sql "$SRC" "TRUNCATE items; TRUNCATE \`é-1\`;
		INSERT INTO items VALUES (1, 'again')"
	assert_level
	sql "$SRC" "DROP TRIGGER $(sql "$SRC" "SELECT trigger_name
		FROM information_schema.triggers WHERE event_object_table = 'items'
		AND event_manipulation = 'UPDATE'"); UPDATE items SET name = 'unseen'"
	assert_level
	sql "$SRC" "UPDATE items SET name = 'before'"
	pull --rebuild
	sql "$SRC" "INSERT INTO items VALUES (2, 'after')"
	assert_level
	[[ $(count_entries CR) == 3 ]]
	assert_sql "$SRC" "SELECT count(*) FROM information_schema.triggers
		WHERE trigger_schema = 'src'" 6
}

@test "tables that come later, are added, swapped, renamed or dropped" {
	source_with "$ITEMS CREATE TABLE other (id int PRIMARY KEY);
		INSERT INTO other VALUES (1)"
	pull --init -T 'item*'
	load_target
	sql "$SRC" "CREATE TABLE items2 LIKE items;
		INSERT INTO items2 VALUES (7, 'new')"
	assert_level items items2
	sql "$SRC" "RENAME TABLE items TO x, items2 TO items, x TO items2;
		UPDATE items SET name = 'swapped'"
	assert_level items items2
	pull --init -T other
	load_target -T other
	sql "$SRC" "INSERT INTO other VALUES (2)"
	assert_level
	sql "$SRC" "RENAME TABLE other TO renamed; UPDATE renamed SET id = id + 5;
		DROP TABLE items2"
	pull
	[[ "$(count_entries FN) $(count_entries DT)" == "1 1" ]]
}

@test "--check names what is missing, and that is enough, without SUPER" {
	source_with "$ITEMS CREATE USER clerk@'%'; GRANT SELECT ON src.* TO clerk@'%';
		SET GLOBAL log_bin_trust_function_creators = 0"
	root=$SRC
	SRC=$(url_as clerk "$root")
	run -2 pull --check
	[[ $output == *"needed: the user lacks TRIGGER"*"warning: "*PROCESS* ]]
	[[ $output == *"warning: while a trigger waits"*deadlock* ]]
	[[ $output == *"needed: log_bin_trust_function_creators is off"* ]]
	sql "$root" "$(grep -E '^ +(GRANT|SET)' <<<"$output" | grep -v PROCESS)"
	pull --init
	load_target
	sql "$root" "UPDATE items SET name = 'ink'"
	pull --rebuild
	assert_level
	pull --drop
	assert_sql "$root" "SHOW TABLES; SHOW TRIGGERS" items
}

@test "after an administrator's script, --init creates nothing" {
	source_with "$ITEMS CREATE USER clerk@'%';
		GRANT SELECT, INSERT, DELETE, TRIGGER ON src.* TO clerk@'%';
		SET GLOBAL log_bin_trust_function_creators = 0"
	root=$SRC
	SRC=$(url_as clerk "$root")
	pull --init --print-sql >script.sql
	mysql_client "$root" <script.sql
	pull --init
	load_target
	sql "$root" "UPDATE items SET name = 'ink'"
	assert_level
}

@test "a table without transactions is refused" {
	source_with "CREATE TABLE t (id int) ENGINE = MyISAM"
	run -2 pull --init
	[[ $output == *"table t has no transactions"*"ENGINE = InnoDB"* ]]
}

bench() {
	[[ $SRC =~ :([0-9]+)/ ]]
	exec sysbench oltp_write_only --mysql-host=127.0.0.1 --mysql-user=root \
		--mysql-port="${BASH_REMATCH[1]}" --mysql-db=src --tables=2 \
		--table-size=2000 --rand-type=uniform "$@"
}

has_pulled() {
	(($(sql "$SRC" "SELECT pull FROM jrn_captures") > 3))
}

has_backlog() {
	(($(sql "$SRC" "SELECT count(*) FROM dd_journal") > 200))
}

@test "sysbench runs through --init, the load and --rebuild; the copy is equal" {
	source_with "DO 0"
	(bench prepare)
	# With one thread, no deadlock is its own, so any error ends it.
	background bench run --time=0 --rate=200 --mysql-ignore-errors= >bench.out
	writer=$BG_PID
	wait_until grep -q 'Threads started' bench.out
	pull --init
	background jrn-trigger-pull -s "$SRC" -j j --follow
	load_target
	wait_until has_pulled
	finish "$BG_PID" TERM
	wait_until has_backlog
	pull
	assert_no_refresh
	pull --rebuild
	is_running "$writer" || fail "$(<bench.out)"
	finish "$writer" KILL
	wait_until sql_is "$SRC" "SELECT count(*) FROM information_schema.processlist
		WHERE db = 'src'" 1
	assert_level
	[[ $ENGINE == mysql8 ]] || assert_no_refresh
}
