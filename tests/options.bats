# What every command does with its command line.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load sample

@test "every command has --help and --version, and refuses a wrong flag" {
	for path in "$BUILD"/bin/jrn-*; do
		command=${path##*/}
		run -0 --separate-stderr "$command" --help
		[[ ${lines[0]} == "usage: $command "* && -z $stderr ]]
		run -0 "$command" -V
		[[ $output == "$command "[0-9]* ]]
		run -2 --separate-stderr "$command" --jornal x
		[[ -z $output && $stderr == *'Did you mean "--journal"?'* ]]
	done
}

# refused TEXT ARGUMENT...
refused() {
	run -2 jrn-seek "${@:2}"
	[[ $output == *"$1"* ]] || fail "${*:2}:" "$output"
}

@test "a wrong call names its cause" {
	refused 'no journal is named'
	refused 'unknown option -z' -z
	refused 'Did you mean "--to"?' -to 5
	refused '--follow does not apply' -f
	refused '--from needs a value' --from
	refused '--journal needs a value' -j --from 5
	refused '--help takes no value' --help=1
	refused '--from is given twice' --from 5+ --from 7+
	refused 'is after --to' --from 7 --to 5
	refused '"01/02/2026" is ambiguous' --from 01/02/2026
	refused 'Did you mean "json"?' --format jsno
	refused 'unexpected argument "b"' a b
	refused 'unexpected argument "b"' -j a b
	refused 'journal is empty' -j ''
	refused 'is not KEY=VALUE' -o repair
	refused 'Did you mean "repair"?' -o repiar=yes
	refused 'cannot be "a\x1bb"' -n $'a\eb'
	refused '1 to 128 bytes' -n "$(printf %0129d 0)"
	refused 'cannot read model file "none.ini"' -m none.ini
	refused 'Is a directory' -m .
	refused 'too large' -m /dev/zero
}

@test "a flag beats -o, which beats the model file, which beats a variable" {
	printf '[model]\njournal = from-file\n' >model.ini
	export JRN_JOURNAL=from-variable
	refused from-variable
	export JRN_MODEL=model.ini
	refused from-file
	refused from-set -o journal=from-set
	refused from-flag -j from-flag -o journal=from-set
	refused from-operand from-operand -o journal=from-set
}

@test "no message repeats a password" {
	url='postgres://app:hunter 2@127.0.0.1/shop?sslpassword=hunter3'
	for option in -j -m -o -n --from --format --; do
		run -2 jrn-seek "$option" "$url" --format json
		[[ $output != *hunter* ]] || fail "$option:" "$output"
	done
	for word in "--sorce=$url" "--sorce $url" --password=hunter2 -phunter2 \
		'host=db password=hunter2' app:hunter2@db/shop; do
		run -2 jrn-seek journal "$word"
		[[ $output != *hunter* ]] || fail "$output"
	done
	for line in "source $url" "sorce = $url" "$url" "[$url]" "repair = $url"; do
		run -2 jrn-seek -m <(printf '[model]\n%s\n' "$line")
		[[ $output == *:2:* && $output != *hunter* ]] || fail "$output"
	done
}

@test "ps shows no password" {
	make_sample
	background jrn-dump shop -f -s postgres://app:hunter2@127.0.0.1/shop >out
	wait_until test -s out
	[[ $(tr '\0' ' ' <"/proc/$BG_PID/cmdline") == *'//app:xxxxxxx@127'* ]]
}

@test "a failure is JSON only where the output is a report" {
	run -2 --separate-stderr jrn-seek --frm 5 --format json
	[[ $(jq -c '[.error, .exit]' <<<"$output") == '["unknown option --frm",2]' ]]
	[[ $(jq -r .hint <<<"$output") == 'Did you mean "--from"?'* ]]
	run -2 --separate-stderr jrn-dump missing --format json
	[[ -z $output && $stderr == *missing* ]]
}

@test "a reader does not wait for a terminal" {
	run -2 script -qec jrn-dump /dev/null
	[[ $output == *'standard input is a terminal'* ]]
}
