#!/usr/bin/env bash
# Moves an application from MySQL or MariaDB to PostgreSQL with a short outage,
# and keeps the old database current as the way back.
#
# usage: OLD=mysql://app@db1/shop NEW=postgres://app@db2/shop migrate.sh STEP
#
# Run the steps in this order, in one folder, which gets the two journals.  Any
# step can be run again.  Passwords belong in ~/.my.cnf and ~/.pgpass.
# MODEL may name a model file for the way there: for zero dates, say, one with
# "invalid = null".  The way back has none, so it should rename nothing.
#
#   check        says what the two servers still need
#   copy         begins the journal and loads NEW, with the application running
#   follow       keeps NEW current; leave it running in another terminal
#   rehearse     finishes NEW, lists what you must make there, and compares all
#                --- stop the application ---
#   cut-over     compares what has changed since, and opens the way back
#                --- stop "follow", and start the application on NEW ---
#   follow-back  keeps OLD current, for as long as you may want to return
#   end          removes the capture from both databases, also if you give up
set -euo pipefail
unset "${!JRN_@}"

: "${OLD:?names the MySQL database}" "${NEW:?names the PostgreSQL database}"

# With origin = local, neither journal takes what jrn-apply wrote, so nothing
# goes round in a loop.
forth() {
	JRN_MODEL=${MODEL-} JRN_SOURCE=$OLD JRN_TARGET=$NEW "$@" -j forth -o origin=local
}

back() {
	JRN_SOURCE=$NEW JRN_TARGET=$OLD "$@" -j back -o origin=local
}

# follow DIRECTION runs both followers until one fails, or a signal comes.
follow() {
	local status=0

	trap 'exit 0' INT TERM
	trap 'jobs -pr | xargs -r kill; wait' EXIT
	"$1" exec jrn-capture -f &
	"$1" exec jrn-apply -f &
	wait -n || status=$?
	exit "$status"
}

# end DIRECTION removes as much of it as there is.
end() {
	local tasks

	[[ -d $1 ]] || return 0
	"$1" jrn-capture --drop
	tasks=$("$1" jrn-checkpoint --list)
	[[ $tasks != *$'\ndefault '* ]] || "$1" jrn-checkpoint --forget
}

case ${1-} in
check)
	forth jrn-capture --check
	JRN_SOURCE=$NEW jrn-capture --check
	;;
copy)
	forth jrn-capture --init
	forth jrn-load
	;;
follow)
	follow forth
	;;
rehearse)
	forth jrn-status --wait
	forth jrn-load --finish
	forth jrn-verify --structure
	checkpoint=$(forth jrn-checkpoint)
	forth jrn-verify
	echo "$checkpoint" >proven
	echo "The copy is equal.  Stop the application, and run cut-over."
	;;
cut-over)
	[[ -e proven ]] || {
		echo "migrate.sh: run rehearse first" >&2
		exit 2
	}
	forth jrn-status --wait=60
	forth jrn-verify --from "$(<proven)"
	forth jrn-load --finish
	if [[ ! -e opened ]]; then
		back jrn-capture --init
		back jrn-apply --from first
		touch opened
	fi
	echo "Start the application on the new database, and run follow-back."
	;;
follow-back)
	follow back
	;;
end)
	end forth
	end back
	;;
*)
	sed -n '2,/^set /s/^# \?//p' "$0" >&2
	exit 2
	;;
esac
