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
