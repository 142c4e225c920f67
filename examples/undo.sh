#!/usr/bin/env bash
# Takes back an UPDATE that lacked its WHERE, and keeps the work done since.  It
# makes its own SQLite shop, and needs sqlite3, jq and jrn's commands on PATH.
# On PostgreSQL the capture needs -o images=full, before the mistake.
set -euo pipefail
unset "${!JRN_@}"

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

in_shop() {
	sqlite3 shop.db "$1"
	jrn-trigger-pull -s sqlite:shop.db -j journal
}

show() {
	printf '\n# %s\n' "$1"
	sqlite3 shop.db 'SELECT * FROM articles'
}

sqlite3 shop.db "CREATE TABLE articles (id INTEGER PRIMARY KEY, name TEXT, price REAL);
	INSERT INTO articles VALUES (1, 'pen', 1.5), (2, 'ink', 7.25), (3, 'pad', 3.0)"
jrn-trigger-pull -s sqlite:shop.db -j journal --init 2>/dev/null

in_shop "UPDATE articles SET price = 0"
in_shop "INSERT INTO articles VALUES (4, 'nib', 0.75)"
show "Every price is lost, and work has gone on"

txn=$(jrn-dump journal --stats --type UP --format json | jq -r '.largest[0].txn')
printf '\n# The transaction with the most updates\n'
jrn-dump journal --txn "$txn"

printf '\n# Its reversal, to read before it is run\n'
jrn-dump journal --txn "$txn" --undo | tee undo.sql

sqlite3 -bail shop.db <undo.sql
show "The prices are back"
