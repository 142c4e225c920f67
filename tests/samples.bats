#!/usr/bin/env bats
# What each format version left in sources and targets still works.
# shellcheck disable=SC2154

load helpers
load shop

SAMPLES=$ROOT/tests/samples/v1

# The source has one change applied, one only journalled, and one not yet pulled.
# The SQLite target was applied to; the others were loaded after all three.
restore_task() {
	cp -R "$SAMPLES/task/shop" .
	SRC=$(new_db sqlite source)
	TGT=$(new_db "$1" target)
	# shellcheck disable=SC2034 # for capture
	CAPTURE=jrn-trigger-pull
	sql "$SRC" <"$SAMPLES/task/source.sql"
	sql "$TGT" <"$SAMPLES/task/target-$1.sql"
}

goes_on() {
	sql "$SRC" "INSERT INTO sale VALUES ('1', 'new')"
	capture
	apply
	assert_sql "$TGT" 'SELECT name FROM item' unpulled
	assert_sql "$TGT" 'SELECT note FROM sale ORDER BY 1' \
		$'applied\nfirst\njournalled\nnew'
	[[ -z $(jrn-dump shop --type CR) ]]
}

@test "a source, a journal and a target of format 1 go on from where they were" {
	restore_task sqlite
	jrn-checkpoint -j shop --format json | jq -e '.sequence == 3'
	jrn-checkpoint -t "$TGT" --format json | jq -e '.sequence == 3'
	goes_on
	assert_same_rows "$SRC" "$TGT"
}

@test "a PostgreSQL target of format 1 knows what its load holds" {
	restore_task postgres
	goes_on
}

@test "a MariaDB target of format 1 knows what its load holds" {
	restore_task mariadb
	goes_on
}

@test "a load's witness of format 1 tells of a source that has lost its change" {
	restore_task sqlite
	sql "$SRC" 'DELETE FROM dd_journal'
	run -1 capture
	[[ $output == *'no longer as a load found it'* ]]
}

# A server's identity cannot be kept, so the sample is what --print-sql printed:
# our tables, functions and triggers, which --init then finds.
serves_as_set_up() {
	local script

	need_engine "${1%-trigger}"
	open_shop "$1" sqlite
	script=$(gzip -dc "$SAMPLES/setup/$1.sql.gz")
	sql "$SRC" <<<"${script//@HERE@/$PWD}"
	# PostgreSQL's script has the ids that it also left in the journal's folder.
	[[ $1 != postgres* ]] || install -D "$SAMPLES/setup/$1.state" shop/state/capture
	start_shop
	sql "$SRC" "UPDATE item SET stock = 9 WHERE id = 1; DELETE FROM sale WHERE item = 2"
	level
	jrn-dump shop --type UP | grep -q item
	[[ -z $(jrn-dump shop --type CR) ]]
	capture --drop
}

@test "PostgreSQL as format 1 set it up for the log" {
	serves_as_set_up postgres
}

@test "PostgreSQL as format 1 set it up for triggers" {
	serves_as_set_up postgres-trigger
}

@test "MariaDB as format 1 set it up for the log" {
	serves_as_set_up mariadb
}

@test "MariaDB as format 1 set it up for triggers" {
	serves_as_set_up mariadb-trigger
}
