#!/usr/bin/env bats
# engines: postgres sqlite mariadb mysql8
# Random migrations among random writes (migrations.awk), while capture and
# apply are killed.  `make torture` raises $KILLS; $SEED picks the story, and
# $TARGETS names other engines to copy to.
# shellcheck disable=SC2153,SC2154,SC2034

load helpers
load shop
load torture

MODES=(auto batch transactional)

# The manual's step before a change that the triggers would block.
drop_our_triggers() {
	local list="SELECT trigger_name FROM information_schema.triggers
		WHERE trigger_schema = database() AND event_object_table = '$1'"

	[[ $ENGINE != sqlite ]] || list="SELECT name FROM sqlite_schema
		WHERE type = 'trigger' AND tbl_name = '$1'"
	sql "$SRC" "$list" | sed 's/.*/DROP TRIGGER IF EXISTS &;/'
}

run_unhooked() {
	[[ -e $1 ]] || return 0
	{
		drop_our_triggers "$(head -1 "$1")"
		tail -n +2 "$1"
	} >step
	sql "$SRC" <step
}

# jrn-mysql(7) says to repeat a migration that met a DROP TRIGGER head on.  No
# other statement may fail, and none twice.
run_round() {
	local line

	sql "$SRC" <"$1" 2>refusal && return
	line=$(sed -n 's/^ERROR 1213 .* at line \([0-9]*\):.*/\1/p' refusal)
	[[ $ENGINE$CAPTURE == mysql8jrn-trigger-pull && -n $line &&
		$(sed -n "${line}p" "$1") == @(ALTER|DROP|CREATE*INDEX)\ * ]] ||
		fail "$(<refusal)"
	echo "# a migration of $1 was repeated after a deadlock" >&3
	tail -n "+$line" "$1" | sql "$SRC"
}

play_round() {
	local target appliers=()

	run_unhooked "unhooked.$1"
	start_capture
	run_round "round.$1"
	for target in "${!URLS[@]}"; do
		aim_at "$target" "$1"
		start_apply
		appliers+=("$APPLIER")
	done
	nap 200
	strike "$CAPTURER"
	for APPLIER in "${appliers[@]}"; do
		nap 100
		strike "$APPLIER"
	done
}

aim_at() {
	TGT=${URLS[$1]}
	APPLY_OPTIONS=(-n "task$1" -o ddl=alter-drop -o "mode=${MODES[($1 + $2) % 3]}")
}

assert_level() {
	local target

	for target in "${!URLS[@]}"; do
		aim_at "$target" "$1"
		catch_up
		assert_same_rows "$SRC" "$TGT"
		jrn-checkpoint -t "$TGT" -n "task$target" --format json |
			jq -e 'all(.tables[]; .state == "running")' >/dev/null
	done
}

migrate_under_fire() {
	local engine round rounds=$((KILLS / 4))

	[[ $ENGINE != mysql8 ]] || ((rounds > 6)) || skip "only in make torture"
	CAPTURE=jrn-capture STRUCK=0 URLS=() RANDOM=$SEED
	[[ $1 == log ]] || CAPTURE=jrn-trigger-pull
	SRC=$(new_db "$ENGINE" source)
	[[ $ENGINE != sqlite ]] || sql "$SRC" 'PRAGMA journal_mode = WAL' >/dev/null
	awk -v seed="$SEED" -v rounds="$rounds" -v by="$1" \
		-v dialect="${ENGINE/#m*/mysql}" -f "$ROOT/tests/migrations.awk"
	sql "$SRC" <round.0
	capture --init 2>>log
	for engine in ${TARGETS-$ENGINE}; do
		TGT=$(new_db "$engine" "target${#URLS[@]}")
		load_shop -n "task${#URLS[@]}"
		URLS+=("$TGT")
	done
	for ((round = 1; round <= rounds; round++)); do
		echo "# round $round of seed $SEED"
		play_round "$round"
		((round % 6 && round < rounds)) || assert_level "$round"
	done
	jrn-dump shop --format json | jq -es 'any(.type == "CG")' >/dev/null
}

@test "random migrations and kills, by log" {
	[[ $ENGINE != sqlite ]] || skip "SQLite has no log"
	migrate_under_fire log
}

@test "random migrations and kills, by triggers" {
	migrate_under_fire trigger
}
