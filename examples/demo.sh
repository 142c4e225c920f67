#!/usr/bin/env bash
# The main job, on SQLite: copy a shop, change it, and bring the copy up to date
# from the journal.  It needs sqlite3 and jrn's commands on PATH.
#
# usage: demo.sh [FOLDER]    a new FOLDER keeps the files, to look at afterwards
set -euo pipefail
unset "${!JRN_@}"

if (($# > 0)); then
	mkdir -- "$1"
	cd -- "$1"
else
	folder=$(mktemp -d)
	trap 'rm -rf "$folder"' EXIT
	cd "$folder"
fi

explain() {
	printf '\n# %s\n' "$1"
}

show() {
	printf '$ %s\n' "$*"
	"$@"
}

# Runs standard input in the shop, and shows it.
in_shop() {
	local sql
	sql=$(cat)
	printf '$ sqlite3 shop.db <<EOF\n%s\nEOF\n' "$sql"
	sqlite3 -init /dev/null -bail shop.db <<<"$sql" >/dev/null
}

rows_of() {
	sqlite3 -init /dev/null -bail -quote "$1" \
		'SELECT * FROM articles ORDER BY id; SELECT * FROM orders ORDER BY id'
}

explain 'A small shop.'
in_shop <<'SQL'
PRAGMA journal_mode = WAL;
CREATE TABLE articles (id INTEGER PRIMARY KEY, name TEXT, cents INT, stock INT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, article INT, quantity INT);
INSERT INTO articles VALUES (1, 'pen', 150, 40), (2, 'ink', 725, 12);
INSERT INTO orders VALUES (1, 1, 2), (2, 2, 1);
SQL

explain 'Start journalling its changes, then copy it.'
show jrn-trigger-pull -s sqlite:shop.db -j journal --init
show jrn-load -s sqlite:shop.db -j journal -t sqlite:copy.db

explain 'Business goes on.'
in_shop <<'SQL'
INSERT INTO orders VALUES (3, 1, 5);
UPDATE articles SET stock = stock - 5 WHERE id = 1;
DELETE FROM orders WHERE id = 2;
SQL

explain 'Move the changes into the journal, and read it.'
show jrn-trigger-pull -s sqlite:shop.db -j journal
show jrn-dump journal

explain 'Apply them to the copy.'
show jrn-apply -j journal -t sqlite:copy.db

explain 'Compare every row of the two, as sqlite3 reads them.'
rows_of shop.db >shop.rows
rows_of copy.db >copy.rows
show cat copy.rows
show diff shop.rows copy.rows
printf '\nThe copy equals the shop: %d rows.\n' "$(wc -l <copy.rows)"
