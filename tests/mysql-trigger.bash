# A MySQL source captured by triggers into the journal j, and its target.
# With CAPTURE=jrn-capture, by its log.
# shellcheck disable=SC2119,SC2120 # tests give the options

# source_with SQL makes $SRC and $DST; $TO is the target's engine, if another.
source_with() {
	SRC=$(new_db "$ENGINE" src)
	DST=$(new_db "${TO:-$ENGINE}" dst)
	sql "$SRC" "$1"
}

pull() {
	"${CAPTURE-jrn-trigger-pull}" -s "$SRC" -j j "$@"
}

load_target() {
	jrn-load -s "$SRC" -j j -t "$DST" "$@"
}

apply() {
	jrn-apply -j j -t "$DST" "$@"
}

begin_with() {
	source_with "$1"
	pull --init
	load_target
}

assert_level() {
	pull
	apply
	assert_same_rows "$SRC" "$DST" "$@"
}

assert_no_refresh() {
	local entries
	entries=$(jrn-dump j) && [[ $entries != *refresh* ]]
}

# The source has the table items, and has been loaded.
# shellcheck disable=SC2154 # run sets $output
assert_survives_lost_journals() {
	cp -a j old
	sql "$SRC" "DELETE FROM items"
	assert_level
	run -1 jrn-trigger-pull -s "$SRC" -j old
	[[ $output == *"the journal is an old copy"* ]]
	run -2 jrn-trigger-pull -s "$SRC" -j other --init
	[[ $output == *"already captured by triggers"* ]]
	rm -r j
	sql "$SRC" "INSERT INTO items VALUES (2, 'ink')"
	pull --from "$(jrn-checkpoint -t "$DST")"
	assert_level

	sql "$SRC" "DELETE FROM items; DELETE FROM dd_journal;
		UPDATE jrn_captures SET pull = 0; INSERT INTO items VALUES (3, 'nib')"
	run -1 pull
	[[ $output == *"restored from a backup"*--refresh* ]]
	pull --refresh
	sql "$SRC" "INSERT INTO items VALUES (4, 'cap')"
	assert_level
}
