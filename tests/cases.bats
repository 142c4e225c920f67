#!/usr/bin/env bats
# engines: postgres sqlite mariadb mysql8
# The cases in tests/cases: set up, start capturing, load an empty target of the
# same engine, make the changes, and apply them under ddl = alter-drop.
#
# Each case runs once: they take turns at the methods and the modes, and at
# MariaDB and MySQL 8.  Of the cases manual-*, which go through the engines'
# manuals, only two run.  `make cases` sets $EVERY_WAY, which runs each case in
# all those ways, and into every other engine too, or those of $TARGETS.
# $CASES is a glob.
# shellcheck disable=SC2153,SC2154,SC2034

load helpers
load shop

MODES=(auto batch transactional)
SHORT_FORM=" manual-type-forms manual-alter-forms "
# What may stop a case on its way into another engine.
CAUSES='column ".*": value .* does not fit type|generated column .* cannot be copied'
CAUSES+='|differ only in letter case|none that MySQL can have|PostgreSQL keeps only 63'

# A line "-- only: WORD" limits a case to one method or one server.
methods_of() {
	case $ENGINE:$(sed -n 's/^-- only: //p' "$1/setup.sql") in
	sqlite:) echo trigger ;;
	*: | "$ENGINE:$ENGINE") echo log trigger ;;
	*:log) echo log ;;
	esac
}

# A line "-- since: NUMBER" names the server's first release that can run it.
is_too_new() {
	local since release

	since=$(sed -n 's/^-- since: //p' "$1/setup.sql")
	[[ -n $since ]] || return
	case $ENGINE in
	postgres) release=$("$POSTGRES_BIN/postgres" --version) ;;
	*) release=$("$(mysql_server_program "$ENGINE")" --version) ;;
	esac
	[[ $release =~ \ ([0-9]+)[.a-z] ]] && ((BASH_REMATCH[1] < since))
}

is_left_to_make_cases() {
	[[ -z ${EVERY_WAY-}${CASES-} && $1 == manual-* && $SHORT_FORM != *" $1 "* ]]
}

is_left_to_the_twin() {
	local twins=(mariadb mysql8)

	[[ $ENGINE == m* && -n ${MYSQL8_PREFIX-} && $ENGINE != "${twins[TURN / 2 % 2]}" ]] &&
		! grep -qx -- "-- only: $ENGINE" "$1/setup.sql"
}

# carry NAME ENGINE MODE loads or applies, as $STEP says, to a target of its own.
carry() {
	if [[ $STEP == load ]]; then
		new_db "$2" "$1$TURN$METHOD" >"$1" || return
		TGT=$(<"$1") load_shop -n "$1"
	else
		TGT=$(<"$1") apply -n "$1" -o "mode=$3" -o ddl=alter-drop
	fi
}

assert_equal_copy() {
	assert_same_rows "$SRC" "$(<"$1")"
	jrn-verify -s "$SRC" -t "$(<"$1")" -n "$1"
}

# Two tables in one place are for the call to mend, so that status is 2.
assert_named_stop() {
	cat "$1.stop"
	grep -qx 'status 2' "$1.stop" && grep -q 'would both be' "$1.stop" && return
	grep -qx 'status 1' "$1.stop"
	grep -qE "$CAUSES" "$1.stop"
}

# A target of another engine may stop, and is then left alone.
carry_to_each() {
	local mode engine

	for mode in "${CASE_MODES[@]}"; do
		carry "$mode" "$ENGINE" "$mode"
	done
	for engine in "${OTHERS[@]}"; do
		[[ -e $engine.stop ]] ||
			carry "$engine" "$engine" "${MODES[TURN % 3]}" 2>"$engine.said" ||
			{ echo "status $?" && cat "$engine.said"; } >"$engine.stop"
	done
}

run_case() {
	local name

	CAPTURE=jrn-capture
	[[ $METHOD == log ]] || CAPTURE=jrn-trigger-pull
	SRC=$(new_db "$ENGINE" "source$TURN$METHOD")
	sql "$SRC" <"$1/setup.sql" >/dev/null
	capture --init
	STEP=load carry_to_each
	sql "$SRC" <"$1/changes.sql" >/dev/null
	capture
	STEP=apply carry_to_each
	for name in "${CASE_MODES[@]}"; do
		assert_equal_copy "$name"
	done
	[[ -z ${EVERY_WAY-} ]] ||
		jrn-verify -s "$SRC" -t "$(<"$name")" -n "$name" --structure
	for name in "${OTHERS[@]}"; do
		if [[ -e $name.stop ]]; then
			assert_named_stop "$name"
		else
			assert_equal_copy "$name"
		fi
	done
	capture --drop
}

# run_cases METHOD
run_cases() {
	local folder methods count=0 failed=()

	METHOD=$1 TURN=0 CASE_MODES=("${MODES[@]}") OTHERS=()
	[[ -z ${EVERY_WAY-} ]] || mapfile -t OTHERS < <(xargs -n 1 <<<"${TARGETS-${ENGINES[*]/mssql/}}" |
		grep -vx -e "$ENGINE" -e '')
	# shellcheck disable=SC2231 # it is a glob
	for folder in "$ROOT/tests/cases/${ENGINE/#m*/mysql}"/${CASES:-*}; do
		[[ -d $folder ]] || continue
		is_left_to_make_cases "${folder##*/}" && continue
		read -ra methods <<<"$(methods_of "$folder")"
		TURN=$((TURN + 1))
		if [[ -z ${EVERY_WAY-} && ${#methods[@]} -gt 0 ]]; then
			is_left_to_the_twin "$folder" && continue
			methods=("${methods[TURN % ${#methods[@]}]}")
			CASE_MODES=("${MODES[TURN % 3]}")
		fi
		[[ " ${methods[*]} " == *" $1 "* ]] || continue
		is_too_new "$folder" && continue
		mkdir "$BATS_TEST_TMPDIR/$((++count))"
		cd "$BATS_TEST_TMPDIR/$count" || return
		echo "# case: ${folder##*/}, by $1, in mode ${CASE_MODES[*]}"
		# As a job, it ends at its first failure, and the other cases go on.
		(untraced && run_case "$folder") &
		wait $! || failed+=("${folder##*/}")
	done
	((count > 0)) || skip "no case is for this method"
	((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}

@test "the cases, by log" {
	run_cases log
}

@test "the cases, by triggers" {
	run_cases trigger
}
