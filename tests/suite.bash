# The environment and the servers of one run of tests.  It needs nothing of
# Bats, so a script can source it, and call start_suite and end_suite.

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
# Under another name, since no test inherits a JRN_ variable.
export MSSQL_SERVER=${MSSQL_SERVER:-${JRN_TEST_MSSQL-}}
ENGINES=(postgres sqlite mariadb ${MYSQL8_PREFIX:+mysql8} ${MSSQL_SERVER:+mssql})
# No command of ours exits with 97, so no test expects it.
SANITIZER_OPTIONS=exitcode=97:halt_on_error=1

for engine in postgres sqlite mysql mssql; do
	# shellcheck source=/dev/null
	source "$ROOT/tests/$engine.bash"
done
unset engine

start_suite() {
	local engine

	unset "${!JRN_@}" "${!PG@}" NO_COLOR MAKEFLAGS MAKELEVEL
	export BUILD PATH=$BUILD/bin:$PATH LC_ALL=C.UTF-8
	export ASAN_OPTIONS=$SANITIZER_OPTIONS UBSAN_OPTIONS=$SANITIZER_OPTIONS
	for engine in "${ENGINES[@]}"; do
		"${engine}_find_programs" || return
	done
	make_server_folder || return
	end_suite_after "$BASHPID"
	for engine in "${ENGINES[@]}"; do
		"${engine}_start_suite" || return
	done
}

end_suite() {
	local engine

	[[ -d ${SERVERS-} ]] || return 0
	for engine in "${ENGINES[@]}"; do
		"${engine}_end_suite"
	done
	rm -rf "$SERVERS"
}

# The engines that a Bats file is run for, one a line.
engines_of_file() {
	[[ $1 != *.bats ]] || sed -n 's/^# engines: //p' "$1" | tr ' ' '\n'
}

# Ends the suite even when its process is killed outright.
end_suite_after() {
	(
		without_bats_files
		# shellcheck disable=SC2016 # for the inner shell to expand
		setsid --fork bash -c 'source "$1"
			while [[ -d $SERVERS ]] && is_running "$2"; do
				sleep 1
			done
			end_suite' watcher "$ROOT/tests/suite.bash" "$1"
	) &>/dev/null </dev/null
}

# Database servers refuse to run as root.  A test may set the array SERVER_ENV.
as_server_user() (
	without_bats_files
	unset TEST_STATE
	cd /
	[[ ! -v SERVER_ENV ]] || set -- env "${SERVER_ENV[@]}" "$@"
	((EUID != 0)) || set -- setpriv --reuid nobody \
		--regid "$(id -g nobody)" --clear-groups "$@"
	exec "$@"
)

make_server_folder() {
	local parent=${TMPDIR:-/tmp}

	as_server_user test -x "$parent" || parent=/tmp
	SERVERS=$(mktemp -d "$parent/jrn-servers.XXXXXX") || return
	export SERVERS
	((EUID != 0)) || chown nobody "$SERVERS"
}

# copy_of_data SERVER_PROGRAM COMMAND... FOLDER
# A new data folder takes seconds to make, so the build keeps a copy of one.
copy_of_data() {
	local folder=${!#} version kept copy

	version=$("$1" --version | cksum) || return
	kept=$BUILD/servers/${1##*/}-${version%% *}.tar
	if [[ -e $kept ]]; then
		as_server_user mkdir "$folder" &&
			as_server_user tar -x -C "$folder" <"$kept"
		return
	fi
	"${@:2}" &>"$folder.log" || {
		tail "$folder.log" >&2
		return 1
	}
	mkdir -p "${kept%/*}" && copy=$(mktemp "$kept.XXXXXX") &&
		tar -c --sparse -f "$copy" -C "$folder" . && mv "$copy" "$kept"
}

# Below the ports that the kernel gives to clients.  It may be taken.
random_port() {
	echo $((10000 + SRANDOM % 22000))
}

# With no port, a client would go to the default one, which is not the tests'.
port_of() {
	local port

	read -r port <"$SERVERS/$1/port" || port=gone
	echo "$port"
}

# For a subshell.  Bats traces each command, which costs more than most do.
untraced() {
	trap - DEBUG ERR
}

# Bats waits for every process that holds its descriptors.
without_bats_files() {
	untraced
	exec 3>&- 4>&-
}

# A zombie has ended.
is_running() {
	local stat
	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null &&
		[[ ${stat##*) } != [ZX]* ]]
}

has_ended() {
	! is_running "$1"
}

# Only the last attempt shows its output.
wait_until() {
	local seconds=${WAIT_TIMEOUT:-30}
	local deadline=$((SECONDS + seconds))

	while ((SECONDS < deadline)); do
		"$@" &>/dev/null && return
		sleep 0.05
	done
	"$@" && return
	echo "still false after $seconds s: $*" >&2
	return 1
}
