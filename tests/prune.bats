#!/usr/bin/env bats
# jrn-prune removes what everyone has passed, and nothing else.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load shop

setup() {
	common_setup
	open_shop sqlite-trigger sqlite
	sql "$SRC" 'CREATE TABLE bulk (id integer PRIMARY KEY, v text)'
	capture --init
	NEXT=1
}

# Each round is more than a receiver holds.
roll() {
	for _ in 1 2 3; do
		fill "$SRC" bulk "$NEXT" $((NEXT + 599))
		NEXT=$((NEXT + 600))
		capture -o receiver_size=4K -o compress=0
	done
}

receivers() {
	(cd shop && echo ./*.JRN)
}

assert_nothing_goes() {
	local before

	before=$(receivers)
	[[ $before == *000003.JRN* ]]
	run -0 --separate-stderr jrn-prune -j shop --format json "${@:2}"
	[[ $(jq -r .reason <<<"$output") == "$1" ]]
	[[ $(receivers) == "$before" ]]
}

assert_only_newest_stays() {
	local before

	before=$(receivers)
	run -0 jrn-prune -j shop "$@"
	[[ -z $output && $before == *" "* && $(receivers) == "${before##* }" ]]
}

@test "with no task nothing goes" {
	roll
	assert_nothing_goes "no task"
	[[ $stderr == *"knows of no task"* ]]
}

@test "what a task has passed goes, and the task goes on" {
	load_shop
	roll
	assert_nothing_goes task
	apply
	assert_only_newest_stays
	jrn-dump --check shop
	roll
	level
}

@test "the slowest of two tasks counts, until it is forgotten" {
	load_shop
	other=$(new_db sqlite other)
	jrn-load -s "$SRC" -j shop -t "$other" -n slow
	roll
	apply
	assert_nothing_goes task
	[[ $(jq -r .slowest_task <<<"$output") == slow ]]
	jrn-apply -j shop -t "$other" -n slow
	roll
	apply
	jrn-prune -j shop
	[[ ! -e shop/000001.JRN ]]
	jrn-apply -j shop -t "$other" -n slow
	assert_same_rows "$SRC" "$other"
	roll
	apply
	jrn-checkpoint -j shop -n slow --forget
	assert_only_newest_stays
}

@test "a table that is behind keeps its changes" {
	load_shop
	sql "$SRC" "INSERT INTO item VALUES (4, 'nib', 1)"
	roll
	apply -X item
	assert_nothing_goes task
	level
	assert_only_newest_stays
}

@test "a load into a pipe and an acknowledgement each keep their place" {
	load_shop
	jrn-load -s "$SRC" -j shop -n far >load.jrn
	roll
	apply
	assert_nothing_goes task
	far=$(new_db sqlite far)
	jrn-apply -t "$far" -n far <load.jrn
	jrn-checkpoint -j shop -n far --ack "$(jrn-checkpoint -t "$far" -n far)"
	assert_nothing_goes task
	jrn-checkpoint -j shop -n far --ack "$(jrn-checkpoint -t "$TGT")"
	assert_only_newest_stays
}

@test "a pending recovery keeps its point, wherever it was left" {
	load_shop
	roll
	apply
	jrn-checkpoint -j shop --recover 2
	assert_nothing_goes task
	jrn-checkpoint -j shop --recover none
	jrn-checkpoint -t "$TGT" --recover first
	assert_nothing_goes task -t "$TGT"
	jrn-checkpoint -t "$TGT" --recover none
	assert_only_newest_stays -t "$TGT"
}

@test "--keep and --dry-run remove nothing" {
	load_shop
	roll
	apply
	assert_nothing_goes keep --keep 7d
	run -0 jrn-prune -j shop --dry-run
	[[ ${lines[0]} == 000001.JRN && ${lines[1]} == 000002.JRN ]]
	[[ -e shop/000001.JRN ]]
	assert_only_newest_stays --keep 0.000001s
}

@test "a wrong call or unreadable state removes nothing" {
	load_shop
	roll
	apply
	for age in 7 -1d 1x d 1e3s 1.2.3s 99999999999w ''; do
		run -2 jrn-prune -j shop --keep="$age"
		[[ $output == *"--keep cannot be"* ]]
	done
	run -2 jrn-prune -j shop/000001.JRN
	echo garbage >shop/state/other.task
	run -1 jrn-prune -j shop
	[[ $output == *other.task* && -e shop/000001.JRN ]]
}
