# Bad days: `load shop`, then `load faults`.  `make faults` sets $ALL_FAULTS.
#
#   long_form                  skips the test without it
#   in_each_shop FUNCTION SOURCE:TARGET...
#                              calls it in a new shop for each, or without
#                              $ALL_FAULTS for the first; MySQL 8 if installed
#   sell N                     one transaction, on a keyed and a keyless table
#   take_printed_cure          after `run capture`: does as the message says
#   start_beside_other         start_shop, with a table "other" left out
#   level_shop                 level, but for that table
#   assert_gap_is_cured        capture stops, names a position, and journals
#                              nothing; its cure levels the target
#   session NAME URL           starts one
#   say NAME SQL, have NAME SQL
#                              give it statements; `have` waits for them

# shellcheck disable=SC2034 # for the tests
EVERY_METHOD=(sqlite-trigger:sqlite postgres:postgres postgres-trigger:postgres
	mariadb:mariadb mariadb-trigger:mariadb mysql8:mysql8)

long_form() {
	[[ -n ${ALL_FAULTS-} ]] || skip "left to make faults"
}

in_each_shop() {
	local pair pairs=("${@:2}")

	[[ -z ${SHOPS-} ]] || read -ra pairs <<<"$SHOPS"
	for pair in "${pairs[@]}"; do
		[[ $pair != *mysql8* || -n ${MYSQL8_PREFIX-} ]] || continue
		open_shop "${pair%:*}" "${pair#*:}"
		"$1"
		[[ -n ${ALL_FAULTS-} ]] || break
	done
}

sell() {
	sql "$SRC" "BEGIN; INSERT INTO sale VALUES ($1, 'sold');
		UPDATE item SET stock = stock - 1; COMMIT"
}

# shellcheck disable=SC2154 # set by run
take_printed_cure() {
	case $output in
	*--refresh*) capture --refresh ;;
	*--init*jrn-load*)
		[[ $output != *--drop* ]] || capture --drop
		mv shop shop.old
		start_shop
		;;
	*) fail "no cure in: $output" ;;
	esac
}

start_beside_other() {
	sql "$SRC" 'CREATE TABLE other (n integer, note text)'
	start_shop -X other
}

# Log that no capture wants: about 100 bytes of it for each of $1.
other_work() {
	fill "$SRC" other 1 "$1"
}

level_shop() {
	capture
	apply
	assert_same_rows "$SRC" "$TGT" item sale
}

# In a subshell, which leaves the capture's $output alone.
# shellcheck disable=SC2154 # set by run
assert_gap_is_shown() (
	run -1 jrn-status -j shop -t "$TGT" --wait=5
	[[ $output == *'capture has stopped at a gap: '* ]]
)

# shellcheck disable=SC2154 # set by run
assert_gap_is_cured() {
	local before
	before=$(jrn-dump shop --format json)

	run -1 capture
	[[ $output =~ [0-9A-F]/[0-9A-F]|pull-[0-9]|log\.[0-9]+:[0-9] ]] ||
		fail "no position in: $output"
	[[ $(jrn-dump shop --format json) == "$before" ]]
	assert_gap_is_shown
	take_printed_cure
	level_shop
	jrn-status -j shop -t "$TGT" >/dev/null
	sell 9
	level_shop
}

converse() {
	sql "$2" <>"$1" >"$1.out"
}

session() {
	mkfifo "$1"
	background converse "$@"
}

say() {
	echo "$2;" >"$1"
}

have() {
	local word=done$RANDOM

	say "$1" "$2; SELECT '$word'"
	wait_until grep -q "$word" "$1.out"
}
