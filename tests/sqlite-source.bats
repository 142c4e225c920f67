#!/usr/bin/env bats
# SQLite as a source: setting up, what the triggers capture, and pulls.

load helpers

setup() {
	common_setup
	SRC=$(new_db sqlite source)
	TGT=sqlite:$PWD/target.db
	sql "$SRC" "PRAGMA journal_mode = WAL" >/dev/null
}

pull() {
	jrn-trigger-pull -s "$SRC" -j shop "$@"
}

# Runs standard input on the source, then starts capture and loads the target.
start() {
	sql "$SRC"
	pull --init "$@" 2>/dev/null
	jrn-load -s "$SRC" -j shop -t "$TGT" 2>/dev/null
}

start_items() {
	start <<-'EOF'
		CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT);
		INSERT INTO item VALUES (1, 'pen'), (2, 'ink');
	EOF
}

catch_up() {
	pull
	jrn-apply -j shop -t "$TGT"
	assert_same_rows "$SRC" "$TGT" "$@"
}

# The journal's entries other than SC and CM, as "TYPE table" with commas.
entries() {
	jrn-dump --format json shop | jq -r 'select(.type | IN("SC", "CM") | not)
		| "\(.type) \(.table)"' | paste -sd ,
}

assert_entries() {
	[[ $(entries) == "$1" ]] || fail "expected: $1" "     got: $(entries)"
}

assert_no_refresh() {
	[[ $(entries) != *CR* ]] || fail "a table was refreshed: $(entries)"
}

last_row() {
	jrn-dump --format json shop | jq -c 'select(.row) | .row' | tail -1
}

@test "a pull is one transaction, and empties dd_journal" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib'); DELETE FROM item WHERE id = 1;
		UPDATE item SET id = 20 WHERE id = 2"
	catch_up
	assert_entries "PT item,DL item,UB item,UP item"
	run -0 jq -r 'select(.type == "CM") | .txn + " " + .pos' \
		< <(jrn-dump --format json shop)
	[[ $output == "1 pull-1" ]]
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 0
}

@test "a pull that finds nothing does not write to the source" {
	start_items
	before=$(cksum <source.db)
	pull
	[[ $(cksum <source.db) == "$before" ]]
}

@test "every value keeps its storage class and its bits" {
	start <<-'EOF'
		CREATE TABLE odd (i INTEGER, r REAL, t TEXT, n NUMERIC, any);
		CREATE TABLE seed (v);
		INSERT INTO seed VALUES (NULL), (''), (x''), ('007'), (7), (7.0), (-0.0),
		  (9007199254740993), (-9223372036854775808), (0.1 + 0.2), (9e999),
		  ('a' || char(0) || 'b'), (CAST(x'C328' AS TEXT)), (zeroblob(3000));
		INSERT INTO odd SELECT v, v, v, v, v FROM seed;
	EOF
	sql "$SRC" "INSERT INTO odd SELECT v, v, v, v, v FROM seed;
		UPDATE odd SET t = 'seen' WHERE rowid % 3 = 0;
		DELETE FROM odd WHERE rowid % 2 = 0"
	catch_up
	assert_no_refresh
}

@test "rows that REPLACE removes are logged once, with or without recursive triggers" {
	start <<-'EOF'
		CREATE TABLE login (id INTEGER PRIMARY KEY, name TEXT UNIQUE, n);
		CREATE TABLE "new" (a, b COLLATE NOCASE, n, PRIMARY KEY (b, a)) WITHOUT ROWID;
		CREATE TABLE mail (address, live, doc, kind NOT NULL DEFAULT plain UNIQUE);
		CREATE UNIQUE INDEX folded ON mail (lower([address]) DESC) WHERE mail.live;
		CREATE UNIQUE INDEX coded ON mail (doc ->> 'code') WHERE json_valid(doc);
		CREATE TABLE pair (a, b, sum AS (a + b) UNIQUE);
	EOF
	for recursive in OFF ON; do
		sql "$SRC" <<-EOF
			PRAGMA recursive_triggers = $recursive;
			DELETE FROM login; DELETE FROM "new"; DELETE FROM mail; DELETE FROM pair;
			INSERT INTO login VALUES (-1, 'z', 0), (1, 'a', 1), (2, 'b', 2),
			  (3, 'c', 3), (4, 'd', 4), (5, 'e', 5);
			REPLACE INTO login VALUES (1, 'a', 10), (2, 'c', 23);
			INSERT OR IGNORE INTO login VALUES (7, 'a', 0), (8, 'h', 8);
			INSERT INTO login (name) VALUES ('d') ON CONFLICT DO UPDATE SET id = 40;
			UPDATE OR IGNORE login SET name = 'a' WHERE id = 5;
			UPDATE OR REPLACE login SET id = 8, name = 'd' WHERE id = 5;
			INSERT INTO "new" VALUES (1, 'x', 1), (2, 'x', 2), (3, 'y', 3);
			REPLACE INTO "new" VALUES (1, 'X', 4);
			INSERT INTO "new" VALUES (5, 'z', 5), (6, 'z', 6);
			BEGIN; UPDATE OR IGNORE "new" SET a = 6 WHERE a = 5;
			DELETE FROM "new" WHERE a = 6; COMMIT;
			UPDATE OR REPLACE "new" SET a = 2, b = 'X' WHERE n = 3;
			INSERT INTO mail VALUES ('A@x', 1, 'no json', 'plain'),
			  ('a@x', 0, '{"code":1}', 2), ('b@x', 1, NULL, 3), ('c@x', 1, NULL, 4);
			REPLACE INTO mail VALUES ('B@X', 1, '{"code": 1}', NULL);
			REPLACE INTO mail (rowid, kind) SELECT rowid, 5 FROM mail WHERE kind = 4;
			INSERT INTO pair VALUES (1, 1), (5, 1);
			UPDATE OR REPLACE pair SET a = 1 WHERE a = 5;
		EOF
		catch_up
	done
	assert_no_refresh
}

@test "REPLACE is followed through cascades and triggers that write the same table" {
	start <<-'EOF'
		CREATE TABLE node (id INTEGER PRIMARY KEY, name UNIQUE, n DEFAULT 0,
		  parent REFERENCES node ON DELETE SET NULL);
		CREATE TRIGGER counted BEFORE INSERT ON node WHEN NEW.name <> 'log' BEGIN
		  UPDATE node SET n = n + 1 WHERE name = NEW.name;
		  INSERT INTO node (id, name) VALUES (0, 'log') ON CONFLICT DO NOTHING;
		END;
	EOF
	for recursive in OFF ON; do
		sql "$SRC" <<-EOF
			PRAGMA foreign_keys = ON; PRAGMA recursive_triggers = $recursive;
			DELETE FROM node;
			INSERT INTO node (id, name, parent) VALUES (1, 'a', NULL), (2, 'b', 1),
			  (3, 'c', 1), (4, 'd', 2);
			REPLACE INTO node (id, name) VALUES (1, 'b');
		EOF
		catch_up
	done
	assert_no_refresh
}

@test "the application's older triggers are captured in order" {
	start <<-'EOF'
		CREATE TABLE file (id INTEGER PRIMARY KEY, state);
		CREATE TRIGGER added AFTER INSERT ON file BEGIN
		  UPDATE file SET state = 'indexed' WHERE id = NEW.id;
		END;
	EOF
	sql "$SRC" "VACUUM; INSERT INTO file VALUES (1, 'raw')"
	catch_up
	assert_entries "PT file,UB file,UP file"
}

@test "a trigger newer than ours costs one refresh, and then ours fire first again" {
	start_items
	sql "$SRC" "CREATE TRIGGER touch AFTER INSERT ON item BEGIN
		  UPDATE item SET name = name WHERE id = NEW.id; END;
		INSERT INTO item VALUES (3, 'nib')"
	catch_up
	sql "$SRC" "INSERT INTO item VALUES (4, 'pad')"
	catch_up
	[[ $(entries) == *"CR item,PT item,PT item,PT item,PT item,UB item,UP item" ]]
}

@test "a newer trigger that keeps ours from firing is noticed" {
	start_items
	sql "$SRC" "CREATE TRIGGER hush AFTER INSERT ON item BEGIN
		  SELECT RAISE(IGNORE); END;
		INSERT INTO item VALUES (3, 'nib')"
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 0
	catch_up
}

@test "a temporary trigger or a cascade that overtakes ours leads to a refresh" {
	start <<-'EOF'
		CREATE TABLE node (id INTEGER PRIMARY KEY, up REFERENCES node ON UPDATE CASCADE);
		INSERT INTO node VALUES (1, 1);
	EOF
	sql "$SRC" "PRAGMA foreign_keys = ON; UPDATE node SET id = 2"
	catch_up
	sql "$SRC" "CREATE TEMP TRIGGER t AFTER INSERT ON node BEGIN
		  UPDATE node SET up = 2 WHERE id = NEW.id; END;
		INSERT INTO node VALUES (3, NULL)"
	catch_up
}

@test "a REPLACE that cascades to the row being updated leads to a refresh" {
	start <<-'EOF'
		CREATE TABLE gone (id INTEGER PRIMARY KEY, name UNIQUE,
		  up REFERENCES gone ON DELETE CASCADE);
		CREATE TABLE cut (id INTEGER PRIMARY KEY, name UNIQUE,
		  up REFERENCES cut ON DELETE SET NULL);
		INSERT INTO gone VALUES (1, 'a', NULL), (2, 'b', 1);
		INSERT INTO cut SELECT * FROM gone;
	EOF
	sql "$SRC" "PRAGMA foreign_keys = ON;
		UPDATE OR REPLACE gone SET name = 'a' WHERE id = 2;
		UPDATE OR REPLACE cut SET id = 1 WHERE id = 2"
	catch_up
}

@test "a table of 2,000 columns with no key is captured" {
	start <<<"CREATE TABLE wide (c1 UNIQUE, $(seq -f c%g -s , 2 2000));
		INSERT INTO wide VALUES ($(seq -s , 2000))"
	sql "$SRC" "INSERT INTO wide (c1, c33, c2000) VALUES (2, 'x', 'y'), (3, 'z', x'00');
		UPDATE wide SET c1999 = 'new' WHERE c1 = 1;
		REPLACE INTO wide (c1, c1500) VALUES (2, 0.5); DELETE FROM wide WHERE c1 = 3"
	catch_up
	assert_no_refresh
}

@test "one of several equal rows changes, whatever the columns are called" {
	start <<-'EOF'
		CREATE TABLE some (rowid, "o""id" COLLATE NOCASE);
		CREATE TABLE "all's" (rowid, _rowid_, oid);
		INSERT INTO some VALUES (1, 'A'), (1.0, 'a'), (1, 'a'), (1, 'a');
		INSERT INTO "all's" VALUES (1, 1, 1), (1, 1, 1), (1, 1, 1);
	EOF
	sql "$SRC" "DELETE FROM some WHERE _rowid_ = 4; VACUUM;
		UPDATE some SET rowid = 2 WHERE _rowid_ = 3;
		UPDATE \"all's\" SET oid = 2; DELETE FROM \"all's\";
		INSERT INTO \"all's\" VALUES (1, 2, 3)"
	catch_up
}

@test "rows whose primary key is NULL are told apart" {
	start <<-'EOF'
		CREATE TABLE tag (name TEXT PRIMARY KEY, n);
		INSERT INTO tag VALUES (NULL, 1), (NULL, 2), (NULL, 2), ('a', 3);
	EOF
	sql "$SRC" "UPDATE tag SET n = 10 WHERE n = 1; DELETE FROM tag WHERE rowid = 2"
	catch_up
}

@test "renames keep a table's identity, and need no refresh" {
	start_items
	sql "$SRC" "ALTER TABLE item RENAME name TO label; ALTER TABLE item RENAME TO ware;
		INSERT INTO ware VALUES (3, 'nib')"
	pull
	sql "$SRC" "INSERT INTO ware VALUES (4, 'pad')"
	pull
	assert_entries "PT item,FN ware,CG ware,PT ware"
	[[ $(last_row) == '{"id":4,"label":"pad"}' ]]
}

@test "an added column needs a refresh only if rows were written before the pull" {
	start_items
	sql "$SRC" "ALTER TABLE item ADD price DEFAULT 3"
	pull
	assert_entries "CG item"
	sql "$SRC" "ALTER TABLE item ADD stock; UPDATE item SET stock = 9 WHERE id = 2"
	pull
	[[ $(entries) == *"CR item,PT item,PT item" ]]
	[[ $(last_row) == '{"id":2,"name":"ink","price":3,"stock":9}' ]]
}

@test "a table that is rebuilt is refreshed, even if our triggers are put back" {
	start_items
	rebuild="CREATE TABLE copy (id INTEGER PRIMARY KEY, name TEXT);
		INSERT INTO copy SELECT id + 1, name FROM item; DROP TABLE item;
		ALTER TABLE copy RENAME TO item;"
	sql "$SRC" "$rebuild"
	catch_up
	saved=$(sql "$SRC" "SELECT sql || ';' FROM sqlite_schema
		WHERE type = 'trigger' AND tbl_name = 'item'")
	sql "$SRC" "$rebuild $saved"
	catch_up
}

@test "a unique index that the triggers did not know of leads to a refresh" {
	start_items
	sql "$SRC" "CREATE UNIQUE INDEX named ON item (name);
		REPLACE INTO item VALUES (3, 'pen')"
	catch_up
}

@test "the manual's steps drop a column" {
	start_items
	run ! sql "$SRC" "ALTER TABLE item DROP name"
	drops=$(sql "$SRC" "SELECT 'DROP TRIGGER ' || name || ';' FROM sqlite_schema
		WHERE type = 'trigger' AND tbl_name = 'item' AND name GLOB 'jrn_*'")
	sql "$SRC" "BEGIN; $drops ALTER TABLE item DROP name; COMMIT;
		INSERT INTO item VALUES (3)"
	pull
	[[ $(last_row) == '{"id":3}' ]]
}

@test "later tables are captured, with the rows that they already have" {
	start_items
	sql "$SRC" "CREATE TABLE empty (a); CREATE TABLE full_ (a); INSERT INTO full_ VALUES (1)"
	pull
	sql "$SRC" "INSERT INTO empty VALUES (2); INSERT INTO full_ VALUES (3)"
	catch_up
	[[ $(entries) != *"CR empty"* ]]
}

@test "a dropped table's last changes come before its end" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib'); DROP TABLE item"
	pull
	assert_entries "PT item,DT item"
}

@test "-T and -X choose the tables, and a second --init adds to them" {
	start -T 'a*' -X ab <<<"CREATE TABLE aa (n); CREATE TABLE ab (n); CREATE TABLE b (n);"
	write="INSERT INTO aa VALUES (1); INSERT INTO ab VALUES (1); INSERT INTO b VALUES (1)"
	sql "$SRC" "$write"
	pull
	assert_entries "PT aa"
	pull --init -T b
	jrn-load -s "$SRC" -j shop -t "$TGT" -T b
	sql "$SRC" "$write"
	catch_up aa b
	assert_entries "PT aa,CT b,PT aa,PT b"
}

@test "a virtual table is left out with a warning" {
	sql "$SRC" "CREATE VIRTUAL TABLE docs USING fts5 (body); CREATE TABLE docs_own (a)"
	run -0 pull --init
	[[ $output == *'virtual table "docs" is left out'* ]]
	jrn-load -s "$SRC" -j shop -t "$TGT"
	sql "$SRC" "INSERT INTO docs VALUES ('x'); INSERT INTO docs_own VALUES (1)"
	catch_up docs_own
	[[ $(on_db tables "$TGT") == docs_own ]]
	run -0 jrn-load -s "$SRC" -t sqlite:plain.db
	[[ $output == *'virtual table "docs" is left out'* ]]
	assert_entries "PT docs_own"
}

@test "--check changes nothing, and warns of a rollback journal" {
	sql "$SRC" "CREATE TABLE item (a); PRAGMA journal_mode = DELETE"
	before=$(cksum <source.db)
	run -0 pull --check
	[[ $output == *"not in WAL mode"*"PRAGMA journal_mode = WAL"*"DROP COLUMN"* ]]
	[[ $(cksum <source.db) == "$before" ]]
	pull --init
	assert_sql "$SRC" "PRAGMA journal_mode" delete
}

@test "--print-sql gives a script after which --init creates nothing" {
	sql "$SRC" "CREATE TABLE item (a)"
	pull --print-sql >script.sql
	assert_sql "$SRC" "SELECT count(*) FROM sqlite_schema" 1
	sql "$SRC" <script.sql
	version=$(sql "$SRC" "PRAGMA schema_version")
	pull --init
	assert_sql "$SRC" "PRAGMA schema_version" "$version"
	sql "$SRC" "INSERT INTO item VALUES (1)"
	pull
	assert_entries "PT item"
}

@test "--rebuild loses no change" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	version=$(sql "$SRC" "PRAGMA schema_version")
	pull --rebuild
	(($(sql "$SRC" "PRAGMA schema_version") > version))
	sql "$SRC" "INSERT INTO item VALUES (4, 'pad')"
	catch_up
	assert_entries "PT item,PT item"
}

@test "--drop leaves nothing behind, also without the journal" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	rm -r shop
	pull --drop
	pull --drop
	assert_sql "$SRC" "SELECT name FROM sqlite_schema; PRAGMA integrity_check" $'item\nok'
	assert_sql "$SRC" "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT);
		INSERT INTO t VALUES (7); SELECT * FROM sqlite_sequence" "t|7"
}

@test "--rebuild is not taken together with another job" {
	start_items
	for job in --print-sql --check --drop --init; do
		run -2 pull --rebuild "$job"
		[[ $output == *'two jobs'* ]]
	done
}

@test "--drop keeps a sqlite_sequence that the application has come to need" {
	start_items
	sql "$SRC" "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT)"
	pull --drop
	assert_sql "$SRC" "INSERT INTO t VALUES (7); SELECT * FROM sqlite_sequence" "t|7"
}

@test "--stdout streams what it journals" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	pull --stdout | jrn-apply -t "$TGT"
	assert_same_rows "$SRC" "$TGT"
}

@test "--follow takes changes and new tables as they come, and stops on SIGTERM" {
	start_items
	background jrn-trigger-pull -s "$SRC" -j shop -f
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	wait_until assert_entries "PT item" 2>/dev/null
	sql "$SRC" "CREATE TABLE later (a)"
	wait_until assert_entries "PT item,CT later" 2>/dev/null
	finish "$BG_PID" TERM
	((status == 0))
}

keep_writing() {
	until [[ -e stop ]]; do
		sql "$SRC" "INSERT INTO tick VALUES (random() % 3), (random() % 3);
			UPDATE tick SET n = n + 1 WHERE rowid = (SELECT max(rowid) FROM tick);
			DELETE FROM tick WHERE rowid = (SELECT min(rowid) FROM tick)" || return
	done
}

@test "a load of a keyless table is exact while the application writes" {
	sql "$SRC" "CREATE TABLE tick (n);
		INSERT INTO tick SELECT value % 3 FROM generate_series(1, 3000)"
	background keep_writing
	writer=$BG_PID
	pull --init 2>/dev/null
	wait_until sql_is "$SRC" "SELECT count(*) > 0 FROM dd_journal" 1
	background jrn-trigger-pull -s "$SRC" -j shop -f
	for target in 1 2 3; do
		jrn-load -s "$SRC" -j shop -t "sqlite:$target.db" -n "$target"
	done
	touch stop
	finish "$writer"
	((status == 0))
	finish "$BG_PID" TERM
	pull
	for target in 1 2 3; do
		jrn-apply -j shop -t "sqlite:$target.db" -n "$target"
		assert_same_rows "$SRC" "sqlite:$target.db"
	done
}

@test "a pull that was journalled but not confirmed is not taken twice" {
	start_items
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	cp source.db unconfirmed.db
	pull
	cp unconfirmed.db source.db
	sql "$SRC" "INSERT INTO item VALUES (4, 'pad')"
	catch_up
	assert_entries "PT item,PT item"
}

@test "a source restored from a backup is refused, though it reuses the same ids" {
	start_items
	cp source.db backup.db
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	pull
	cp backup.db source.db
	sql "$SRC" "INSERT INTO item VALUES (4, 'pad')"
	run -1 pull
	[[ $output == *"the database is an old copy"*--refresh* ]]
	assert_sql "$SRC" "SELECT count(*) FROM dd_journal" 1
}

@test "a journal restored from a backup is refused" {
	start_items
	cp -r shop backup
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	pull
	run -1 jrn-trigger-pull -s "$SRC" -j backup
	[[ $output == *pull-0*pull-1*"the journal is an old copy"* ]]
	catch_up
	run -1 jrn-apply -j backup -t "$TGT"
	[[ $output == *"older backup"*"jrn-trigger-pull --from"* ]]
}

@test "a second journal cannot take the changes" {
	start_items
	run -2 jrn-trigger-pull -s "$SRC" -j other --init
	[[ $output == *"already captured into"*shop* ]]
	run -2 jrn-trigger-pull -s "$TGT" -j shop
	[[ $output == *"another database"* ]]
}

@test "a new journal adopts the triggers at a checkpoint that has the last pull" {
	start_items
	old=$(jrn-checkpoint -t "$TGT")
	sql "$SRC" "INSERT INTO item VALUES (3, 'nib')"
	catch_up
	sql "$SRC" "INSERT INTO item VALUES (4, 'pad')"
	mv shop lost
	run -1 pull --from "$old"
	[[ $output == *pull-0*pull-1* ]]
	run -2 pull --from "1 minute ago"
	pull --from "$(jrn-checkpoint -t "$TGT")"
	catch_up
	run -2 jrn-trigger-pull -s "$SRC" -j lost
	[[ $output == *"now go to another journal"* ]]
}

@test "a row that our triggers did not write stops the pull" {
	start_items
	sql "$SRC" "INSERT INTO dd_journal (tab, op) VALUES (1, 'U')"
	run -1 pull
	[[ $output == *"row 1 of dd_journal"* ]]
}

@test "a table that no trigger can follow is refused by name" {
	sql "$SRC" "CREATE TABLE hidden (rowid, _rowid_, oid UNIQUE)"
	run -2 pull --init
	[[ $output == *'table "hidden"'*-X* ]]
	assert_sql "$SRC" "SELECT count(*) FROM sqlite_schema WHERE name GLOB '*jrn*'" 0
}

@test "a wrong URL or file is refused, and creates nothing" {
	seq 1000 >text
	while IFS='|' read -r url cause; do
		run -2 jrn-trigger-pull -s "$url" -j shop --init
		[[ $output == *"$cause"* ]] || fail "$url: $output"
	done <<-'EOF'
		sqlite:missing.db|does not exist
		sqlite:|names no file
		sqlite::memory:|names no file
		sqlite:.|not a file
		sqlite:text|not a database
		sqlite://host/a.db|names a host
		sqlite:///a%00b|broken % escape
		sqlite:source.db?mode=ro|unknown parameter "mode"
	EOF
	[[ ! -e missing.db && ! -e shop ]]
}
