# Kills capture, load and apply at $KILLS moments drawn from $SEED, and crashes
# the servers, while a bank moves money: `load shop`, then `load torture`.
#
#   torture SOURCE TARGET [APPLY_OPTION...]     as for open_shop
#
# Every transaction adds one amount to an account, a teller, a branch and the
# history, so in each state that the source had, the four sums are equal.

SHORT_KILLS=24
KILLS=${KILLS:-$SHORT_KILLS}
SEED=${SEED:-1}
KILLS_A_ROUND=100
PACE=1
# The rate is of a bank on PostgreSQL, in transactions a second.
ACCOUNTS=${ACCOUNTS:-100000}
RATE=${RATE:-200}

# MySQL 8 takes many seconds to start again.
need_long_form() {
	need_engine "$1"
	((KILLS > SHORT_KILLS)) || skip "$1 is left to make torture"
}

is_postgres() {
	[[ $(engine_of "$1") == postgres ]]
}

open_bank() {
	local model

	private_servers "$1" "$2"
	open_shop "$1" "$2"
	if is_postgres "$SRC"; then
		pgbench --quiet --initialize "$SRC" 2>/dev/null
		sql "$SRC" "DELETE FROM pgbench_accounts WHERE aid > $ACCOUNTS"
		pgbench --show-script tpcb-like 2>&1 | sed "s/100000/$ACCOUNTS/" >transfer
		return
	fi
	model=$(new_db postgres bank)
	pgbench --quiet --initialize "$model" 2>/dev/null
	sql "$model" "DELETE FROM pgbench_accounts WHERE aid > $ACCOUNTS"
	jrn-load -s "$model" -t "$SRC" -n bank
}

# What pgbench does, for the engines that it does not speak to.
transfers() {
	awk -v seed="$RANDOM" -v accounts="$ACCOUNTS" 'BEGIN {
		srand(seed)
		for (i = 0; i < 20; i++) {
			a = int(rand() * accounts) + 1; t = a % 10 + 1; d = a % 999 - 499
			print "BEGIN;"
			print "UPDATE pgbench_accounts SET abalance = abalance + " d " WHERE aid = " a ";"
			print "UPDATE pgbench_tellers SET tbalance = tbalance + " d " WHERE tid = " t ";"
			print "UPDATE pgbench_branches SET bbalance = bbalance + " d ";"
			print "INSERT INTO pgbench_history (tid, bid, aid, delta) VALUES (" t ", 1, " a ", " d ");"
			print "COMMIT;"
		}
	}'
}

# These loops outlive crashes of the server, and end when the file "go" is gone.
run_bank() {
	while [[ -e go ]]; do
		if is_postgres "$SRC"; then
			pgbench --no-vacuum --client 4 --rate "$RATE" --time 1 \
				--file transfer "$SRC"
		else
			transfers | sql "$SRC"
		fi || true
		sleep 0.05
	done &>/dev/null
}

# SQL Server's default isolation does not give a query one state.
audit() {
	local isolation=

	[[ $TGT != mssql:* ]] || isolation=$'SET TRANSACTION ISOLATION LEVEL SNAPSHOT\nGO\n'
	sql "$TGT" "$isolation"'SELECT CASE WHEN a = t AND t = b AND b = h THEN 1 ELSE 0 END FROM
		(SELECT sum(abalance) a FROM pgbench_accounts) a,
		(SELECT sum(tbalance) t FROM pgbench_tellers) t,
		(SELECT sum(bbalance) b FROM pgbench_branches) b,
		(SELECT coalesce(sum(delta), 0) h FROM pgbench_history) h'
}

run_auditor() {
	while [[ -e audit ]]; do
		audit >>audits 2>/dev/null || true
		sleep 0.1
	done
}

nap() {
	local ms=$((RANDOM % $1 * PACE))

	sleep "$((ms / 1000)).$(printf %03d $((ms % 1000)))"
}

# Stretches the naps for a source that is so slow to begin that each kill would
# come before a pull's end.  The run has fewer kills, and takes no longer.
set_pace() {
	local began=${EPOCHREALTIME//[.,]/}

	capture 2>>log
	PACE=$((1 + (${EPOCHREALTIME//[.,]/} - began) / 200000))
	((KILLS <= SHORT_KILLS)) || KILLS=$((SHORT_KILLS + (KILLS - SHORT_KILLS) / PACE))
}

# Kills the process unless it has ended, and checks how it did.  A command may
# fail only by the crash of a server, or of the other end of its pipe.
strike() {
	kill -KILL "$1" 2>/dev/null || true
	status=0
	wait "$1" 2>/dev/null || status=$?
	case $status in
	137) STRUCK=$((STRUCK + 1)) ;;
	0 | 75 | "${2-0}") ;;
	*) fail "exit status $status" "$(tail -20 log)" ;;
	esac
}

crash_a_server() {
	local urls=("$SRC" "$TGT") side=$((RANDOM % 2)) engine

	# A file has no server, and SQL Server's is not the test's own.
	[[ ! ${urls[side]} =~ ^(sqlite|mssql): ]] || side=$((!side))
	engine=$(engine_of "${urls[side]}")
	case $engine in
	sqlite | mssql) return ;;
	postgres) crash_postgres && start_postgres ;;
	*) crash_mysql "$engine" && start_mysql "$engine" ;;
	esac
	CRASHES=$((CRASHES + 1))
}

start_capture() {
	local follow=('' -f)

	# shellcheck disable=SC2086,SC2153 # no word, or one; open_shop sets CAPTURE
	"$CAPTURE" -s "$SRC" -j shop -o receiver_size=256k ${follow[RANDOM % 2]} \
		2>>log 3>&- &
	CAPTURER=$!
}

start_apply() {
	local follow=('' -f)

	# shellcheck disable=SC2086 # no word, or one
	jrn-apply -j shop -t "$TGT" "${APPLY_OPTIONS[@]}" "$@" ${follow[RANDOM % 2]} \
		2>>log 3>&- &
	APPLIER=$!
}

# For a target that is so slow to begin that each kill would come before a change.
# The applier names the tables as it opens them, and the history is the last.
start_apply_and_wait() {
	local opened

	opened=$(grep -c 'history: access' log) || true
	start_apply -v
	until has_ended "$APPLIER" || (($(grep -c 'history: access' log) > opened)); do
		sleep 0.05
	done
	has_ended "$APPLIER" || AT_WORK=$((AT_WORK + 1))
}

# One attempt, killed within $1 ms.  Sets $status to 0 if it finished.
try_load() {
	local from=() sender loader

	if ((RANDOM % 2)); then
		jrn-load -s "$SRC" -j shop -t "$TGT" 2>>log 3>&- &
		loader=$!
		nap "$1"
		((RANDOM % 8)) || crash_a_server
		strike "$loader"
		return
	fi
	if jrn-checkpoint -t "$TGT" --format json 2>/dev/null >task &&
		[[ $(jq -r .state task) == loading ]]; then
		from=(--from "$(jq -r .checkpoint task)")
	fi
	rm -f pipe
	mkfifo pipe
	jrn-apply -t "$TGT" - <pipe 2>>log 3>&- &
	loader=$!
	jrn-load -s "$SRC" -j shop "${from[@]}" >pipe 2>>log 3>&- &
	sender=$!
	nap "$1"
	strike "$sender"
	strike "$loader" 1
	# The sender may have died before it opened the pipe.
	[[ $status != 0 ]] || [[ $(jrn-checkpoint -t "$TGT" --format json |
		jq -r .state) == running ]]
}

# A killed process holds its locks and slots until the server notices.
when_free() {
	local deadline=$((SECONDS + 60))

	while ((SECONDS < deadline)); do
		status=0
		"$@" 2>>log || status=$?
		((status == 75)) || break
	done
	((status == 0)) || fail "$*: exit status $status" "$(tail -20 log)"
}

catch_up() {
	when_free capture
	when_free apply "${APPLY_OPTIONS[@]}"
}

load_round() {
	local patience=400 loaded=1

	while ((loaded != 0)); do
		start_capture
		try_load "$patience"
		loaded=$status
		strike "$CAPTURER"
		patience=$((patience * 3 / 2))
	done
	start_apply
	nap 200
	strike "$APPLIER"
	catch_up
}

steady_round() {
	local goal=$1 turn=0 auditor

	touch audit
	background run_auditor
	auditor=$BG_PID
	while ((turn < 6 || STRUCK < goal)); do
		start_capture
		if [[ $TGT == mssql:* ]] && ((turn % 2)); then
			start_apply_and_wait
		else
			start_apply
		fi
		nap 300
		((turn++ % 20 != 3)) || crash_a_server
		strike "$CAPTURER"
		nap 100
		strike "$APPLIER"
	done
	catch_up
	rm audit
	finish "$auditor"
}

torture() {
	local bank goal

	APPLY_OPTIONS=("${@:3}") STRUCK=0 CRASHES=0 AT_WORK=0
	open_bank "$1" "$2"
	RANDOM=$SEED
	touch go
	background run_bank
	bank=$BG_PID
	capture --init 2>>log
	[[ $SRC != mssql:* ]] || set_pace
	while ((STRUCK < KILLS)); do
		goal=$((STRUCK + KILLS_A_ROUND))
		load_round
		steady_round $((goal < KILLS ? goal : KILLS))
	done
	rm go
	finish "$bank"
	catch_up
	audit >>audits
	echo "# $1 to $2: $STRUCK kills, $CRASHES crashes, $(wc -l <audits) audits," \
		"$(sql "$SRC" 'SELECT count(*) FROM pgbench_history') transactions" >&3
	((AT_WORK == 0)) || echo "# $AT_WORK appliers were first left to open their tables" >&3
	if grep -qvx 1 audits; then
		fail "a reader saw part of a transaction"
	fi
	jrn-dump shop --check
	assert_same_rows "$SRC" "$TGT"
}
