# Figures are appended to files in the current folder, one a run: "jrn", one for
# each peer, and "usage" with the CPU seconds and KiB of each process of jrn.

# A killed server may still be writing, so its folder can outlast the first try.
remove_servers() {
	set +e
	postgres_remove source
	postgres_remove target
	mysql_remove mariadb-source
	mysql_remove mariadb-target
	rm -rf "$SERVERS"
}

# run_workloads PREFIX HEADING [WORKLOAD...] calls HEADING, then PREFIX_WORKLOAD
# in an empty folder for each of those, or of $WORKLOADS.
run_workloads() {
	local workload

	for workload in "${@:3}"; do
		[[ " ${WORKLOADS[*]} " == *" $workload "* ]] || {
			echo "no workload \"$workload\": there are ${WORKLOADS[*]}" >&2
			exit 2
		}
	done
	(($# == 2)) || WORKLOADS=("${@:3}")
	unset "${!JRN_@}" "${!PG@}"
	export PATH=$BUILD/bin:$PATH LC_ALL=C.UTF-8
	postgres_find_programs
	mariadb_find_programs
	make_server_folder
	trap remove_servers EXIT
	mkdir "$SERVERS/work"
	cd "$SERVERS/work" || return
	"$2"
	for workload in "${WORKLOADS[@]}"; do
		rm -rf ./*
		"${1}_$workload"
	done
}

sized() {
	echo $(($1 * SIZE / 100))
}

# timed FILE COMMAND...
timed() {
	local start=$EPOCHREALTIME

	"${@:2}"
	awk "BEGIN { print $EPOCHREALTIME - $start }" >>"$1"
}

watched() {
	/usr/bin/time --append --output usage --format '%U %S %M' "$@"
}

# in_turn RUN FUNCTION FUNCTION lets each go first in every other run.
in_turn() {
	if (($1 % 2)); then
		"$2"
		"$3"
	else
		"$3"
		"$2"
	fi
}

median() {
	sort -g "$1" | awk '{ at[NR] = $1 } END { print at[int((NR + 1) / 2)] }'
}

print_heading() {
	printf '%-34s %-20s %9s %9s %-3s %7s %7s %5s\n' work peer peer jrn '' ratio \
		'CPU s' MiB
}

# report WORK PEER FILE [UNIT]  A ratio above 1 is in jrn's favour.
report() {
	awk -v work="$1" -v name="$2" -v peer="$(median "$3")" \
		-v jrn="$(median jrn)" -v unit="${4-s}" -v runs="$RUNS" '
		NF == 3 { cpu += $1 + $2; if ($3 > peak) peak = $3 }
		END {
			printf "%-34s %-20s %9.2f %9.2f %-3s %6.2fx %7.2f %5.0f\n",
				work, name, peer, jrn, unit,
				unit == "tps" ? jrn / peer : peer / jrn,
				cpu / runs, peak / 1024
		}' usage
}

needs() {
	command -v "$2" >/dev/null && return
	printf '%-34s skipped: %s is not installed\n' "$1" "$2"
	return 1
}

# require_equal WHAT VALUE...
require_equal() {
	local value

	for value in "${@:3}"; do
		[[ -n $2 && $value == "$2" ]] && continue
		echo "the copies of $1 differ: $2 and $value" >&2
		exit 1
	done
}

# The shell leaves its number for us, and then becomes the command.
follow() {
	# shellcheck disable=SC2016 # for the inner shell to expand
	watched sh -c 'echo $$ >>followers && exec "$@"' sh "$@" -f &
}

stop_followers() {
	xargs kill <followers
	rm followers
	wait
}

# In nanoseconds, of all their threads.
cpu_of_followers() {
	local pid

	while read -r pid; do
		cat "/proc/$pid"/task/*/schedstat
	done <followers | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# report_idle WORK, and stops the followers.
report_idle() {
	local seconds=30 before

	sleep 10
	before=$(cpu_of_followers)
	sleep "$seconds"
	awk -v work="$1" "BEGIN { printf \"%-34s %.2f%% of a core\\n\", work,
		($(cpu_of_followers) - $before) / $seconds / 1e7 }"
	stop_followers
}

catch_up() {
	watched jrn-capture -s "$SRC" -j journal
	watched jrn-apply -j journal -t "$TGT"
}

time_jrn() {
	settle
	timed jrn catch_up
}

start_task() {
	jrn-capture -s "$SRC" -j journal --init 2>warnings || {
		cat warnings >&2
		return 1
	}
	jrn-load -s "$SRC" -j journal -t "$TGT"
}

# Writes out what the last step left in memory, so that no one else pays for it.
settle() {
	local server

	for server in source target; do
		[[ ! -e $SERVERS/postgres-$server/postmaster.pid ]] ||
			psql_on "$(postgres_url $server postgres)" CHECKPOINT
	done
	sync
}
