#!/usr/bin/env bats
# jrn-verify.  round-trip.bats runs it over every type and pair of engines.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
load shop
load model

verify() {
	jrn-verify -s "$SRC" -j shop -t "$TGT" "$@"
}

# differs LINES [OPTION...]: it exits 1, having printed exactly those.
differs() {
	run -1 --separate-stderr verify "${@:2}"
	[[ $(sort <<<"$output") == "$(sort <<<"$1")" ]] ||
		fail "expected:" "$1" "got:" "$output" "$stderr"
}

report_is() {
	verify --format json "${@:2}" >report.json || (($? == 1))
	jq -e "$1" report.json || fail "$(<report.json)"
}

spoil_target() {
	sql "$TGT" "UPDATE item SET name = 'Ink', stock = NULL WHERE id = 2;
		DELETE FROM item WHERE id = 3; INSERT INTO item VALUES (9, 'odd', 1);
		INSERT INTO sale VALUES (1, 'first'); DELETE FROM sale WHERE item = 2"
}

SPOILED="item id=2: name is 'ink' in the source, 'Ink' in the target; \
stock is 5 in the source, NULL in the target
item id=3: missing from the target
item id=9: extra in the target
sale item=1, note='first': extra in the target
sale item=2, note=NULL: missing from the target"

# Rows at rest are judged while others are in flight, and so is every count of
# a row that has no key.
sees_through_lag() {
	open_shop "$@"
	start_shop
	run -0 verify
	[[ -z $output ]]
	sql "$SRC" "UPDATE item SET id = 7, stock = 9 WHERE id = 1;
		INSERT INTO item VALUES (4, 'nib', 1);
		INSERT INTO sale VALUES (1, 'first'), (4, 'new');
		DELETE FROM sale WHERE item = 2"
	run -75 verify --wait 0
	[[ $output == *"not captured yet"* ]]
	run -1 jrn-verify -s "$SRC" -t "$TGT"
	capture
	report_is '.equal and .in_flight == 3 and .rows == 8'
	spoil_target
	differs "$SPOILED"
	verify --from end
	sql "$TGT" "INSERT INTO sale VALUES (2, NULL)"
	apply
	sql "$TGT" "UPDATE item SET name = 'x' WHERE id = 4;
		INSERT INTO item VALUES (1, 'pen', 10)"
	differs "item id=4: name is 'nib' in the source, 'x' in the target
item id=1: extra in the target" --from first -T item
	verify --from "$(jrn-checkpoint -t "$TGT")"
}

@test "lag is no difference, and no difference is missed: PostgreSQL's log" {
	sees_through_lag postgres mariadb
}

@test "likewise, by PostgreSQL's triggers" {
	sees_through_lag postgres-trigger sqlite
}

@test "likewise, by SQLite's triggers" {
	sees_through_lag sqlite-trigger postgres
}

@test "likewise, by MariaDB's triggers" {
	sees_through_lag mariadb-trigger postgres
}

@test "likewise, from MySQL's log into the same server" {
	need_engine mysql8
	sees_through_lag mysql8 mysql8
}

@test "the report names keys and columns, as JSON too, and counts beyond --limit" {
	lite_shop
	start_shop
	spoil_target
	differs "$SPOILED"
	[[ $stderr == *"2 of 2 tables: rows changed 1, missing 2, extra 2"* ]]
	report_is '(.equal | not) and [.changed, .missing, .extra] == [1, 2, 2] and
		(.tables[0] | .table == "item" and .state == "different" and
		.differences[0] == {kind: "changed", key: {id: 2}, row: null, count: 1,
			columns: [{column: "name", source: "\u0027ink\u0027",
				target: "\u0027Ink\u0027"},
			{column: "stock", source: "5", target: "NULL"}]}) and
		.tables[1].differences[1].row == "item=2, note=NULL"'
	report_is '.extra == 2 and ([.tables[].differences[]] | length) == 2' --limit 1
	sql "$TGT" "DROP TABLE sale; DELETE FROM item WHERE id > 1;
		UPDATE item SET name = char(27) || '[2J'"
	differs "item id=1: name is 'pen' in the source, '\\x1b[2J' in the target
item id=2: missing from the target
item id=3: missing from the target
sale: $(realpath "${TGT#sqlite:}") has no table \"sale\""
	cp -r shop before
	run -1 verify
	diff -r before shop
}

@test "it compares through the model" {
	open_shop sqlite-trigger postgres
	sql "$SRC" "CREATE TABLE visit (id integer PRIMARY KEY, day date, kept int);
		INSERT INTO visit VALUES (1, '2026-02-31', 1), (2, '2026-01-01', 1)"
	model <<-'EOF'
		[model]
		tag.shop = 7
		[table item]
		to = stock.article
		where = stock > 0
		rename.name = label
		type.stock = numeric(8,2)
		compute.twice integer = stock * 2
		[table sale]
		columns = item
		[table visit]
		invalid = null
		where = kept
		orphans = no
	EOF
	start_shop
	sql "$TGT" "INSERT INTO stock.article VALUES (1, 'other', 1, 2, 8)"
	sql "$SRC" "UPDATE item SET stock = 3 - id; UPDATE visit SET kept = 0 WHERE id = 2;
		UPDATE sale SET note = 'x'"
	capture
	verify
	apply
	report_is '.equal and .kept == 1 and .in_flight == 0'
	verify --structure
	sql "$TGT" "UPDATE stock.article SET stock = 1.5 WHERE id = 2"
	differs "item id=2: stock is 1.00 in the source, 1.50 in the target" --from first
	unset JRN_MODEL
	refused 2 "Name the model" verify
}

@test "record numbers are keys, and the task can be local" {
	lite_shop
	model '[model]' 'target_state = no' '[table sale]' 'access = rrn'
	start_shop
	sql "$SRC" "UPDATE sale SET note = 'late' WHERE rowid = 1"
	capture
	sql "$TGT" "UPDATE sale SET note = 'odd' WHERE rowid = 2"
	differs "sale _rowid_=2: note is 'first' in the source, 'odd' in the target"
}

@test "under traffic there is no false alarm, and no difference is missed" {
	open_shop postgres postgres
	pgbench --quiet --initialize --init-steps=dtgp "$SRC" 2>/dev/null
	sql "$SRC" 'DELETE FROM pgbench_accounts WHERE aid > 2000'
	start_shop
	background pgbench --no-vacuum --rate 200 --time 600 "$SRC" &>/dev/null
	background jrn-capture -s "$SRC" -j shop -f
	background jrn-apply -j shop -t "$TGT" -f -o mode=batch
	wait_until report_is '.in_flight > 0 or (.equal | not)'
	jq -e .equal report.json
	sql "$TGT" 'INSERT INTO pgbench_history (tid) VALUES (-1)'
	for _ in 1 2 3; do
		report_is '[.changed, .missing, .extra] == [0, 0, 1]'
	done
}

@test "a change to a whole table is waited for, and a stopped table is a fault" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" 'TRUNCATE sale; ALTER TABLE item ADD price int; CREATE TABLE new (a int)'
	capture
	run -75 verify --wait 0 --format json
	[[ $output == *"3 of 3 tables could not be judged"* ]]
	background verify --wait 100 2>said
	apply
	finish "$BG_PID"
	((status == 0)) || fail "$(<said)"
	grep 'item.price is not in the target' said
	sql "$SRC" "INSERT INTO sale VALUES (1, 'kept'); TRUNCATE sale"
	catch_up -o truncate=skip
	report_is '.equal and .kept == 1'
	sql "$TGT" 'DELETE FROM item WHERE id = 1'
	sql "$SRC" 'UPDATE item SET stock = 0 WHERE id = 1'
	capture
	run -1 apply
	differs "item: it is stopped at sequence $(seq_of UB)"
}

@test "a table with no column to compare is not called equal" {
	open_shop postgres sqlite
	start_shop
	sql "$SRC" 'ALTER TABLE sale ADD other int, DROP item, DROP note'
	catch_up
	run -1 verify
	[[ $output == *'every column of table sale is new'* ]]
	sqlite3 lone.db 'CREATE TABLE t (a, g AS (1)); INSERT INTO t VALUES (1)'
	printf '[table t]\nexclude_columns = a\n' >lone.ini
	sqlite3 lone-copy.db 'CREATE TABLE t (own, g AS (1)); INSERT INTO t VALUES (2)'
	run -1 jrn-verify -s sqlite:lone.db -t sqlite:lone-copy.db -m lone.ini
	[[ $output == *'none of its columns'* ]]
}

@test "a cascade in flight, which no entry names, is told from a fault" {
	open_shop mariadb-trigger sqlite
	sql "$SRC" "CREATE TABLE part (id int PRIMARY KEY, item int, size int,
			FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE);
		INSERT INTO part VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0)"
	start_shop
	sql "$SRC" 'DELETE FROM item WHERE id = 1'
	capture
	run -75 verify --wait 0
	[[ $output == *"a cascade is in flight"* ]]
	sql "$TGT" 'UPDATE part SET size = 1 WHERE id = 3'
	background verify --wait 100 --format json >report.json
	wait_until grep -q '"item"' report.json
	sql "$SRC" 'DELETE FROM item WHERE id = 2'
	capture
	apply --to "$(seq_of CM)"
	finish "$BG_PID"
	jq -e '.tables[] | select(.table == "part") |
		[.differences[].key.id] == [3] and .in_flight == 1' report.json
}

@test "memory is bounded, however many rows there are and differ" {
	local rows=${ROWS:-900000}

	SRC=$(new_db sqlite source)
	TGT=$(new_db sqlite target)
	sql "$SRC" "CREATE TABLE big (id integer PRIMARY KEY, n int);
		INSERT INTO big SELECT value, value FROM generate_series(1, $rows)"
	cp "${SRC#sqlite:}" "${TGT#sqlite:}"
	sql "$TGT" 'UPDATE big SET n = 0 WHERE id % 2 = 0'
	run -1 --separate-stderr peak_memory peak \
		jrn-verify -s "$SRC" -t "$TGT" --format json
	jq -e ".changed == $rows / 2 and .missing + .extra == 0 and
		(.tables[0].differences | length == 1000 and
		all(.key.id % 2 == 0 and .columns[0].target == \"0\"))" <<<"$output"
	assert_memory_below 48 peak
	TMPDIR=$PWD/none refused 75 "temporary file" jrn-verify -s "$SRC" -t "$TGT"
}

mends_structure() {
	open_shop postgres "$1"
	start_shop
	run -0 verify --structure
	[[ -z $output ]]
	sql "$SRC" 'ALTER TABLE item ADD "the price" numeric(8,2), DROP stock;
		ALTER TABLE sale RENAME note TO remark; CREATE INDEX by_item ON sale (item)'
	catch_up
	sql "$SRC" 'CREATE TABLE shelf (id int PRIMARY KEY, place text NOT NULL)'
	[[ $1 == sqlite ]] || { [[ $1 == mssql ]] && mssql_is_babelfish; } ||
		sql "$SRC" 'ALTER TABLE item ALTER name TYPE varchar(60), ALTER name SET NOT NULL'
	report_is '[.differences[] | select(.kind != "type") | [.table, .kind, .name]] ==
		[["item", "extra_column", "stock"], ["item", "missing_column", "the price"],
		["sale", "column_name", "remark"], ["sale", "missing_index", "by_item"],
		["shelf", "missing_table", "shelf"]]' --structure
	report_is '[.differences[].kind] | index("missing_column") and (index("extra_column") | not)' \
		--structure -o ddl=alter
	run -1 --separate-stderr verify --structure
	sql "$TGT" "$output"
	verify --structure
}

@test "--structure prints SQL that mends the target, in each dialect" {
	for engine in "${ENGINES[@]}"; do
		mends_structure "$engine"
	done
}

@test "a wrong call is refused" {
	lite_shop
	start_shop
	refused 2 "no target" jrn-verify -s "$SRC"
	refused 2 "no journal" jrn-verify -s "$SRC" -t "$TGT" --from 1
	refused 2 "both the source and the target" jrn-verify -s "$SRC" -t "$SRC"
	refused 2 "does not exist" jrn-verify -s "$SRC" -t sqlite:none.db
	refused 2 "--limit cannot" verify --limit -1
	refused 2 "takes no --from" verify --structure --from 1
	refused 2 "item" verify -T itme
	refused 2 "other" verify -n other
	for id in 4 5; do
		sql "$SRC" "INSERT INTO item VALUES ($id, 'nib', 1)"
		capture -o receiver_size=1
	done
	apply
	verify --from '1 week ago'
	jrn-prune -j shop
	refused 1 "Leave out --from" verify --from 1
	refused 2 "pruned*Leave out --from" verify --from '1 week ago'
	refused 1 "was pruned*Give a point that the journal holds" jrn-dump shop --from 1
}

@test "a number that came back by way of a fixed scale is the same number" {
	first=$(new_db sqlite first) last=$(new_db sqlite last)
	sql "$first" 'CREATE TABLE t (id integer PRIMARY KEY, total numeric(10, 2));
		INSERT INTO t VALUES (1, 1.98), (2, 20), (3, 0)'
	sql "$last" "CREATE TABLE t (id integer PRIMARY KEY, total decimal_text(38, 4));
		INSERT INTO t VALUES (1, '1.9800'), (2, '20.0000'), (3, '0.0000')"
	jrn-verify -s "$first" -t "$last"
	sql "$last" "UPDATE t SET total = '1.9801' WHERE id = 1"
	run -1 jrn-verify -s "$first" -t "$last"
	[[ $output == *'rows changed 1,'* ]]
}
