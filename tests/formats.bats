# jrn-dump's other formats.  script.bats runs the SQL on every engine.
# shellcheck disable=SC2016,SC2154 # backticks are MySQL's; run sets stderr

load helpers
load sample

in_postgres() {
	PG=$(new_db postgres source)
	sql "$PG" "$1"
	jrn-capture -s "$PG" -j pg --init 2>/dev/null
	sql "$PG" "$2"
	jrn-capture -s "$PG" -j pg
}

@test "SQL has a transaction for each that passes, and no COMMIT after a fault" {
	make_sample
	jrn-dump shop --format sql --key id=1 | grep -v '^--' | diff - <(
		cat <<-'EOF'
			BEGIN;
			INSERT INTO "orders" ("id", "item", "price", "paid") VALUES (1, 'pen', 1.5, 0);
			COMMIT;
			BEGIN;
			UPDATE "orders" SET "paid" = 1 WHERE "id" = 1;
			COMMIT;
		EOF
	)
	journal_sql "INSERT INTO orders (id, price) VALUES (3, 1), (4, 'cheap')"
	run -1 --separate-stderr jrn-dump shop --format sql --dialect mysql --from 15
	[[ ${lines[-1]} == 'INSERT INTO `orders`'*'(3, NULL, 1'*');' ]]
	[[ $stderr == *'sequence 17 (PT, orders): column "price": value '"'cheap'"' does not fit'* ]]
	run -2 jrn-dump shop --format sql --dialect postgress
	[[ $output == *'Did you mean "postgres"?'* ]]
	run -2 jrn-dump shop --dialect mysql
	run -2 jrn-dump shop --stats --format sql
	run -2 jrn-dump shop --undo -f
	run -2 jrn-dump shop --undo --format json
}

@test "an undo is in bounded memory, takes the filters, and ends quietly at a closed pipe" {
	make_sample
	run -0 jrn-dump shop --undo --txn 2
	[[ $(grep -c '"orders"' <<<"$output") == 1 && $output == *'SET "paid" = 0 WHERE'* ]]
	sql "$SRC" "WITH n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 10002)
		INSERT INTO orders (id, item) SELECT i, printf('%.3000c', 'x') FROM n"
	jrn-trigger-pull -s "$SRC" -j shop
	peak_memory peak jrn-dump shop --undo --from 15 | grep -o '^DELETE[^A]*' >order
	assert_memory_below 12 peak
	[[ $(wc -l <order) == 10000 && $(head -1 order) == *' 10002 ' && $(tail -1 order) == *' 3 ' ]]
	for format in --undo --format={sql,debezium} '--format=jrn -o compress=0'; do
		run -0 bash -o pipefail -c "jrn-dump shop $format | head -c 1 >/dev/null"
		[[ -z $output ]]
	done
	TMPDIR=missing run -75 jrn-dump shop --undo
}

@test "an undo is refused, with no script, where old rows are not known" {
	in_postgres "CREATE TABLE t (id int PRIMARY KEY, v text);
		CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
		CREATE TABLE high PARTITION OF parts FOR VALUES FROM (10) TO (20)" \
		"INSERT INTO t VALUES (1, 'a'); UPDATE t SET v = 'b'; TRUNCATE t;
		INSERT INTO parts VALUES (1), (11); DROP TABLE low; ALTER TABLE t ADD w int"
	run -1 --separate-stderr jrn-dump pg --undo
	[[ -z $output && $stderr == *'(UP, t): the before image is incomplete'*'"v"'*images=full* ]]
	for type in CR MD CG; do
		run -1 --separate-stderr jrn-dump pg --undo --type "PT,$type"
		[[ -z $output && $stderr == *"cannot undo sequence "*" ($type, "* ]]
	done
	run -0 --separate-stderr jrn-dump pg --format sql
	[[ $output == *'DELETE FROM ONLY "t";'*'DELETE FROM "parts" WHERE "id" >= 0 AND "id" < 10;'* ]]
	[[ $stderr == *'table t has a CG entry'* ]]
}

@test "after --init with images=full, a delete is undone with its cascade" {
	in_postgres "CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text);
		CREATE TABLE b (id int PRIMARY KEY, a int REFERENCES a ON DELETE CASCADE);
		ALTER TABLE a ALTER v SET STORAGE EXTERNAL; ALTER TABLE a ADD n int" \
		"INSERT INTO a (v) VALUES (repeat('x', 9000)); INSERT INTO b VALUES (5, 1)"
	jrn-capture -s "$PG" -j pg --init -o images=full
	jrn-capture -s "$PG" -j pg
	start=$(jrn-seek pg --from end)
	sql "$PG" "UPDATE a SET n = 1; DELETE FROM a"
	jrn-capture -s "$PG" -j pg
	jrn-dump pg --undo --from "$start" | PGOPTIONS='-c session_replication_role=replica' sql "$PG"
	assert_sql "$PG" "SELECT b.id, length(v), n FROM a JOIN b ON b.a = a.id" '5|9000|'
}

@test "an undo is refused after a cascade that was not logged, and for chosen columns" {
	MY=$(new_db mariadb source)
	sql "$MY" "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE c (id int PRIMARY KEY, v int);
		CREATE TABLE b (id int PRIMARY KEY, a int, FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE);
		INSERT INTO a VALUES (1); INSERT INTO b VALUES (1, 1); INSERT INTO c VALUES (1, 1)"
	printf '[table c]\ncapture_columns = id\n' >model
	jrn-trigger-pull -s "$MY" -j my -m model --init 2>/dev/null
	sql "$MY" "DELETE FROM a; DELETE FROM c"
	jrn-trigger-pull -s "$MY" -j my
	run -1 jrn-dump my --undo -T a
	[[ $output == *'(DL, a): the rows that its cascades changed'* ]]
	run -1 jrn-dump my --undo -T c
	[[ $output == *'(DL, c): the before image is incomplete'* ]]
	run -0 jrn-dump my --format debezium
	[[ $output == *'warning: table a'*cascades* ]]
}

@test "Debezium events have its keys, operations and encodings" {
	in_postgres "CREATE TABLE t (id int PRIMARY KEY, big text, n numeric, raw bytea,
		d date, at time, us timestamp, ms timestamp(3), zoned timestamptz);
		ALTER TABLE t ALTER big SET STORAGE EXTERNAL; CREATE TABLE bag (v text)" \
		"INSERT INTO t VALUES (1, repeat('x', 9000), 1.50, '\\x00ff', '2024-02-29', '01:00:00.5',
		'2018-06-20 15:13:16.945104', '1969-12-31 23:59:59.9', '2020-01-02 04:04:05.5+01');
		UPDATE t SET d = 'infinity'; UPDATE t SET id = 2; DELETE FROM t; TRUNCATE t;
		INSERT INTO bag VALUES (E'a\\tb\\n')"
	jrn-dump pg --format debezium >events
	jq -Rc 'split("\t") | map(fromjson) | [length, .[0], .[1].op, .[1].before, .[1].after.id]' events |
		diff - <(
			cat <<-'EOF'
				[2,{"id":1},"c",null,1]
				[2,{"id":1},"u",{"id":1},1]
				[2,{"id":1},"d",{"id":1},null]
				[2,{"id":2},"c",null,2]
				[2,{"id":2},"d",{"id":2},null]
				[2,null,"t",null,null]
				[2,null,"c",null,null]
			EOF
		)
	cut -f 2 events | jq -se '(.[0].after | del(.big)) == {id: 1, n: "1.50", raw: "AP8=",
		d: 19782, at: 3600500000, us: 1529507596945104, ms: -100,
		zoned: "2020-01-02T03:04:05.5Z"}
		and .[1].after.big == "__debezium_unavailable_value" and .[1].after.d == "infinity"
		and .[6].after == {v: "a\tb\n"}
		and (.[0] | .source.schema == "public" and .source.table == "t" and .source.seq == 2
			and .source.ts_ms == (.source.ts_us / 1000 | floor) and .ts_ms >= .source.ts_ms)'
	jrn-load -s "$PG" | jrn-dump --format debezium | cut -f 2 |
		jq -se 'map([.op, .source.snapshot]) == [["r", "true"]]'
}

@test "a stream has the journal's own sequences and checkpoints, in whole transactions" {
	make_sample
	jrn-dump shop --format jrn | jrn-dump --format json | diff - <(jrn-dump shop --format json)
	jrn-dump shop --from 5 --to 8 --format json >middle
	jrn-dump shop --format jrn --from 7 --to 13 2>log | jrn-dump --format json | diff - middle
	grep -q 'begins at sequence 5' log
	piped jrn-dump --format jrn --from 5 --to 13 | jrn-dump --format json | diff - middle
	piped jrn-dump --format jrn --from 5 --to "$(field 8 time)" | jrn-dump --format json | diff - middle
	run -2 jrn-dump shop --format jrn -X notes
	run -2 script -qec 'jrn-dump shop --format jrn' /dev/null

	jrn-load -s "$SRC" -j shop | jrn-dump --format jrn | jrn-apply -t sqlite:copy.db
	background jrn-dump shop -f --format jrn --from 9 >stream
	journal_sql "INSERT INTO notes VALUES (1)"
	wait_until eval 'jrn-dump <stream 2>&1 | grep -q "17 CM"'
	finish "$BG_PID" TERM
	jrn-apply -t sqlite:copy.db <stream
	assert_same_rows "$SRC" sqlite:copy.db
}

@test "a script for SQL Server refuses a name that sqlcmd would expand" {
	make_sample
	sql "$SRC" 'CREATE TABLE "pay$(HOME)" (a)'
	journal_sql "INSERT INTO \"pay\$(HOME)\" VALUES (1)"
	run -1 jrn-dump shop --format sql --dialect mssql
	[[ $output == *'a variable'* ]]
	jrn-dump shop --format sql --dialect sqlite | grep -F 'pay$(HOME)'
}
