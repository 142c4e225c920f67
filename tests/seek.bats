# jrn-seek.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load sample

setup() {
	common_setup
	make_sample
}

# assert_finds TEXT OPTION...: in the folder, and on a pipe.
assert_finds() {
	local got
	got=$(jrn-seek shop "${@:2}") && [[ $got == "$1" ]] &&
		got=$(piped jrn-seek "${@:2}") && [[ $got == "$1" ]] && return
	fail "${*:2} gave \"$got\", not \"$1\""
}

@test "the receivers are listed" {
	run -0 jrn-seek shop
	[[ ${#lines[@]} == 5 && ${lines[0]} == RECEIVER* ]]
	[[ ${lines[2]} =~ ^000002.JRN\ +5\ +8\ .*pull-1\ +pull-2\ .*sealed$ ]]
	jrn-seek shop --format json >out
	[[ $(jq -c '[.receivers[] | [.first_seq, .last_seq, .state]]' out) == \
		'[[1,4,"sealed"],[5,8,"sealed"],[9,14,"sealed"],[null,null,"open"]]' ]]
	[[ $(jq '.receivers[0].size' out) == $(wc -c <shop/000001.JRN) ]]
	[[ $(jq -r '.receivers[1].first_time' out) == "$(field 8 time)" ]]
	rm shop/000002.JRN
	run -0 --separate-stderr jrn-seek shop --format json
	[[ $(jq -c '[.receivers[].after_gap]' <<<"$output") == '[false,true,false]' ]]
	[[ $stderr == *"1 receiver missing between 000001.JRN and 000003.JRN, after sequence 4 and before 9"* ]]
}

@test "--from resolves every form of point" {
	assert_finds 1 --from first
	assert_finds 15 --from end
	assert_finds 6 --from 7
	assert_finds 10 --from 12
	assert_finds 6 --from 000002.JRN:6
	assert_finds 8 --from 6+
	assert_finds 13 --from 10+
	assert_finds 15 --from 14+
	assert_finds 5 --from "$(field 8 time)"
	assert_finds 9 --from pull-2
	assert_finds 9 --from "$(field 8 checkpoint)"
	[[ $(jrn-seek shop --from 7 --format json | jq -c '[.seq, .in_transaction]') == '[6,true]' ]]
}

@test "--to gives the last sequence included" {
	assert_finds 6 --to 6
	assert_finds 12 --to 10+
	assert_finds 14 --to end
	assert_finds 14 --to now
	assert_finds 8 --to "$(field 8 time)"
	assert_finds 8 --to pull-2
	assert_finds 4 --to "$(field 4 checkpoint)"
	assert_finds '5 8' --from pull-1 --to pull-2
}

@test "a time that jrn-dump shows can be typed back, in any zone" {
	export TZ=NPT-5:45
	shown=$(jrn-dump shop --txn 2 --type CM | awk '{ print $3, $4 }')
	[[ $shown == *+05:45 ]]
	assert_finds 5 --from "$shown"
	assert_finds 5 --from "${shown%+05:45}"
}

@test "a point that is not there is refused by name" {
	run -2 jrn-seek shop --from 99
	[[ $output == *'99 is beyond the end'* ]]
	run -2 jrn-seek shop --to 15
	run -2 jrn-seek shop --from 000001.JRN:6
	run -2 jrn-seek shop --from 0/16B3748
	[[ $output == *'is a PostgreSQL log position'* ]]
	run -2 jrn-seek shop --from "$(field 8 checkpoint)x"
	run -2 jrn-seek shop --from "$(field 8 checkpoint | cut -d: -f2-)"
	[[ $output == *'from the word "checkpoint:" on'* ]]
	rm shop/000001.JRN
	run -1 jrn-seek shop --from 2
	[[ $output == *pruned* ]]
	run -0 --separate-stderr jrn-seek shop --from yesterday
	[[ $output == 5 && $stderr == *warning* ]]
}
