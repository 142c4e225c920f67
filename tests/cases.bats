#!/usr/bin/env bats
# engines: postgres sqlite mariadb mysql8
# The cases in tests/cases: set up, start capturing, load an empty target of the
# same engine, make the changes, and apply them under ddl = alter-drop.
#
# Each case runs once: they take turns at the methods and the modes, and at
# MariaDB and MySQL 8.  `make cases` sets $EVERY_WAY, which runs each on all of
# them.  $CASES is a glob.
# shellcheck disable=SC2154,SC2034

load helpers
load shop

MODES=(auto batch transactional)

# A line "-- only: WORD" limits a case to one method or one server.
methods_of() {
	case $ENGINE:$(sed -n 's/^-- only: //p' "$1/setup.sql") in
	sqlite:) echo trigger ;;
	*: | "$ENGINE:$ENGINE") echo log trigger ;;
	*:log) echo log ;;
	esac
}

is_left_to_the_twin() {
	local twins=(mariadb mysql8)

	[[ $ENGINE == m* && -n ${MYSQL8_PREFIX-} && $ENGINE != "${twins[TURN / 2 % 2]}" ]] &&
		! grep -qx -- "-- only: $ENGINE" "$1/setup.sql"
}

# run_case FOLDER METHOD MODE...
run_case() {
	local mode

	echo "# case: ${1##*/}, by $2, in mode ${*:3}"
	CAPTURE=jrn-capture
	[[ $2 == log ]] || CAPTURE=jrn-trigger-pull
	SRC=$(new_db "$ENGINE" "source$TURN$2")
	sql "$SRC" <"$1/setup.sql" >/dev/null
	capture --init
	for mode in "${@:3}"; do
		new_db "$ENGINE" "$mode$TURN$2" >"$mode"
		TGT=$(<"$mode") load_shop -n "$mode"
	done
	sql "$SRC" <"$1/changes.sql" >/dev/null
	capture
	for mode in "${@:3}"; do
		TGT=$(<"$mode") apply -n "$mode" -o "mode=$mode" -o ddl=alter-drop
		assert_same_rows "$SRC" "$(<"$mode")"
		jrn-verify -s "$SRC" -t "$(<"$mode")" -n "$mode"
	done
	capture --drop
}

# run_cases METHOD
run_cases() {
	local folder methods modes=("${MODES[@]}") count=0

	TURN=0
	# shellcheck disable=SC2231 # it is a glob
	for folder in "$ROOT/tests/cases/${ENGINE/#m*/mysql}"/${CASES:-*}; do
		read -ra methods <<<"$(methods_of "$folder")"
		TURN=$((TURN + 1))
		if [[ -z ${EVERY_WAY-} && ${#methods[@]} -gt 0 ]]; then
			is_left_to_the_twin "$folder" && continue
			methods=("${methods[TURN % ${#methods[@]}]}")
			modes=("${MODES[TURN % 3]}")
		fi
		[[ " ${methods[*]} " == *" $1 "* ]] || continue
		mkdir "$BATS_TEST_TMPDIR/$((++count))"
		cd "$BATS_TEST_TMPDIR/$count" || return
		run_case "$folder" "$1" "${modes[@]}"
	done
	((count > 0)) || skip "no case is for this method"
}

@test "the cases, by log" {
	run_cases log
}

@test "the cases, by triggers" {
	run_cases trigger
}
