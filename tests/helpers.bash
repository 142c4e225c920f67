# What every Bats file gets from `load helpers`.
#
# Each test starts in an empty folder of its own, with the built commands on
# PATH, TZ=UTC, and no JRN_* or PG* variable.  A file that defines setup() or
# teardown() calls common_setup or common_teardown from it.  Teardown ends the
# test's processes, drops every database, slot and role, and fails the test if
# a sanitizer wrote a report or $TEST_TIMEOUT seconds (300) went by.
#
# Databases.  ENGINE is one of $ENGINES.
#   new_db ENGINE NAME           prints the URL of an empty database
#   sql URL [SQL]                runs SQL, or standard input; stops at an error;
#                                prints bare rows, with | between the values
#   assert_sql URL SQL ROWS      the query prints exactly ROWS
#   sql_is URL SQL ROWS          the same, silently: for wait_until
#   on_db backup URL             prints SQL that restores a server's database
#   assert_same_tables URL URL   the same tables, with the same column names
#   assert_same_rows URL URL [TABLE...]
#                                those tables, or all but jrn's own, are equal
#                                (compare.bash); TABLE is orders or sales.orders
# Processes.
#   wait_until CMD...            retries CMD for $WAIT_TIMEOUT seconds (30)
#   background CMD...            starts CMD and sets $BG_PID; redirect the call
#                                to redirect CMD
#   finish PID [SIGNAL]          sends any SIGNAL, waits, sets $status
#   is_running PID
#   peak_memory FILE CMD...      runs CMD, and writes its peak, in KiB, to FILE
#   assert_memory_below MIB FILE does not compare under sanitizers
#   skip_if_sanitized            for a test that only measures; $SANITIZED is
#                                not empty under sanitizers
# Files.
#   flip_byte FILE OFFSET        inverts one byte
#   $ROOT, $BUILD                the repository, and the build under test
# PostgreSQL (postgres.bash).  The superuser is postgres; only the role
# with_password is asked for a password.  pgbench and the like are on PATH.
# $POSTGRES_PREFIX names an installation to use instead of Debian's newest.
#   url_as ROLE[:PASSWORD] URL   the same database, as another role
#   private_postgres [SETTING=VALUE...]
#                                starts a server for this test alone, on which
#                                new_db then makes its databases
#   stop_postgres, crash_postgres, start_postgres [SETTING=VALUE...]
#                                act on that server, which keeps its port
# MariaDB and MySQL 8 (mysql.bash).  The engines are mariadb, with mariadb://
# URLs, and mysql8, with mysql://, which is in $ENGINES only if $MYSQL8_PREFIX
# names an installation.  The superuser is root, with no password; url_as works.
# The binlog is log.NNNNNN, in ROW format with FULL metadata; mysql8 has GTIDs.
#   need_engine ENGINE...        skips the test unless all are in $ENGINES
#   private_mysql ENGINE [SETTING=VALUE...]
#                                as private_postgres; its files, and "socket",
#                                are in $SERVERS/ENGINE-private
#   stop_mysql ENGINE, crash_mysql ENGINE, start_mysql ENGINE [SETTING=VALUE...]
# SQL Server (mssql.bash).  The engine mssql is in $ENGINES only if
# $JRN_TEST_MSSQL is a server's URL: mssql://USER:PASSWORD@HOST:PORT/master.
# In `sql`, GO ends a batch.
#   mssql_name NAME              a name for a login, which teardown drops
#   mssql_is_babelfish
#
# tests/run runs a file that has a line such as "# engines: mariadb mysql8" once
# for each, with $ENGINE set, and skips its tests for an engine that is missing.
# By hand: ENGINE=mysql8 bats FILE.  The default is the first.
#
# To add an engine, name it in ENGINES, give it a scheme in engine_of, and write
# ENGINE.bash with the functions that sqlite.bash has.

bats_require_minimum_version 1.5.0

# shellcheck source=tests/suite.bash
source "${BASH_SOURCE[0]%/*}/suite.bash"
# shellcheck source=tests/compare.bash
source "$ROOT/tests/compare.bash"

setup() {
	common_setup
}

teardown() {
	common_teardown
}

common_setup() {
	# Apart from the test's folder, which is the test's alone.
	TEST_STATE=$(mktemp -d "$BATS_FILE_TMPDIR/state.XXXXXX")
	export TEST_STATE
	local reports=log_path=$TEST_STATE/sanitizer
	export ASAN_OPTIONS=$SANITIZER_OPTIONS:$reports
	export UBSAN_OPTIONS=$SANITIZER_OPTIONS:print_stacktrace=1:$reports
	export TZ=UTC
	cd "$BATS_TEST_TMPDIR" || return
	start_deadline
	ENGINE=${ENGINE:-$(engines_of_file "$BATS_TEST_FILENAME" | head -1)}
	need_engine ${ENGINE:+"$ENGINE"}
}

need_engine() {
	local engine
	local -A variable=([mysql8]=MYSQL8_PREFIX [mssql]=JRN_TEST_MSSQL)

	for engine; do
		[[ " ${ENGINES[*]} " == *" $engine "* ]] ||
			skip "$engine is missing: set ${variable[$engine]}"
	done
}

# All that LeakSanitizer says when a process is killed while it looks for leaks.
is_of_a_kill() {
	[[ -s $1 ]] && ! grep -qv 'Unable to get registers from thread' "$1"
}

common_teardown() {
	local engine report failed=0

	end_test_processes
	for engine in "${ENGINES[@]}"; do
		(untraced && "${engine}_end_test") || failed=1
	done
	for report in "$TEST_STATE"/{sanitizer.*,timeout}; do
		if [[ ! -e $report ]] || is_of_a_kill "$report"; then
			continue
		fi
		cat "$report" >&2
		failed=1
	done
	return "$failed"
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

engine_of() {
	case $1 in
	postgres://* | postgresql://*) echo postgres ;;
	sqlite:*) echo sqlite ;;
	mariadb://*) echo mariadb ;;
	mysql://*) echo mysql8 ;;
	mssql://*) echo mssql ;;
	*) fail "no engine has the URL \"$1\"" ;;
	esac
}

# on_db FUNCTION URL [ARG...] calls that function of the URL's engine.
on_db() (
	untraced
	engine=$(engine_of "$2") || return
	"${engine}_$1" "${@:2}"
)

new_db() (
	untraced
	"${1}_new_db" "$2"
)

sql() {
	if (($# > 1)); then
		on_db sql "$1" <<<"$2"
	else
		on_db sql "$1"
	fi
}

assert_sql() {
	local rows
	rows=$(sql "$1" "$2") || return
	[[ $rows == "$3" ]] || fail "$2" "-- expected:" "$3" "-- got:" "$rows"
}

sql_is() {
	assert_sql "$@" 2>/dev/null
}

# Every program that a test runs inherits its TEST_STATE, so this finds the
# orphans of a pipeline too, and nothing of another run.  Servers are started
# without it, and so is everything from here on.
end_marked_processes() {
	local pids

	export -n TEST_STATE
	while true; do
		mapfile -t pids < <(grep -lsxzF "TEST_STATE=$TEST_STATE" \
			/proc/[0-9]*/environ | cut -d / -f 3)
		((${#pids[@]} > 0)) || return 0
		kill -KILL "${pids[@]}" 2>/dev/null || true
	done
}

# Jobs go first, each with its group, so that no loop starts another child.
end_test_processes() {
	local pid pids

	mapfile -t pids < <(jobs -pr && jobs -ps)
	disown -a
	for pid in "${pids[@]}"; do
		kill -KILL -- "-$pid" "$pid" 2>/dev/null || true
	done
	end_marked_processes
}

# The timeout of Bats itself ends only a test's children, not what `run` starts.
# This watcher is no job of the test, so a bare `wait` ignores it.  It also
# cleans up after a test that was killed.
start_deadline() {
	local test_pid=$BASHPID

	trap 'exit 1' USR1
	(
		without_bats_files
		watch_test "$test_pid" "${TEST_TIMEOUT:-300}" &>/dev/null &
	)
}

watch_test() {
	trap '' INT TERM
	SECONDS=0
	while is_running "$1" && ((SECONDS <= $2)); do
		sleep 1 || return 0
	done
	if is_running "$1"; then
		echo "timed out after $2 s" >"$TEST_STATE/timeout"
		kill -USR1 "$1"
	fi
	end_marked_processes
}

# Job control gives it a group of its own, and keeps SIGINT from being ignored.
background() {
	local -
	set -m
	(
		without_bats_files
		[[ $(type -t "$1") != file ]] || exec "$@"
		"$@"
	) &
	export BG_PID=$!
}

finish() {
	if (($# > 1)); then
		kill -s "$2" "$1" || return
	fi
	wait_until has_ended "$1" || return
	status=0
	# shellcheck disable=SC2034 # the test reads it, as after `run`
	wait "$1" 2>/dev/null || status=$?
}

peak_memory() {
	command time --quiet --format %M --output "$1" "${@:2}"
}

assert_memory_below() {
	local peak
	peak=$(<"$2") || return
	[[ $peak =~ ^[0-9]+$ ]] || fail "$2 holds no measurement" || return
	[[ -n ${SANITIZED-} ]] || ((peak < $1 * 1024)) ||
		fail "$2: the peak was $peak KiB, and the limit is $1 MiB"
}

skip_if_sanitized() {
	[[ -z ${SANITIZED-} ]] || skip "sanitizers distort the measurement"
}

flip_byte() {
	local byte
	byte=$(od -An -tu1 -j "$2" -N1 "$1") || return
	[[ -n $byte ]] || fail "$1 has no byte at offset $2" || return
	printf '%b' "\\0$(printf %o $((byte ^ 255)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}
