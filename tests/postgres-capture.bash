# What the tests of PostgreSQL's capture share.  The journal is the folder j.

# by log|trigger chooses the method, and makes the databases $SRC and $TGT.
by() {
	METHOD=$1
	CAPTURE=jrn-capture
	[[ $METHOD == log ]] || CAPTURE=jrn-trigger-pull
	SRC=$(new_db postgres src)
	TGT=$(new_db postgres tgt)
	# The role that captures, where a test chooses another.
	URL=$SRC
}

# shellcheck disable=SC2120 # the tests pass options
capture() {
	"$CAPTURE" -s "$URL" -j j "$@"
}

load_target() {
	jrn-load -s "$URL" -j j -t "$TGT" "$@"
}

# Captures and applies; then the tables named, or all, are equal.
assert_level() {
	capture && jrn-apply -j j -t "$TGT" &&
		assert_same_rows "$SRC" "$TGT" "$@"
}

# The journal's changes, with no sequences and no definitions spelled out.
changes() {
	local -
	set -o pipefail
	jrn-dump j "$@" | sed -E 's/^ *[0-9]+ //; /^(SC|CM|UB) /d
		s/; now \(.*//; s/^(CT [^ ]+) .*/\1/; s/  +/ /g'
}

# Compares them with standard input.
assert_changes() {
	local expected
	expected=$(cat)
	changes "$@" >changes.txt && diff -u <(echo "$expected") changes.txt
}

has_change() {
	changes | grep -F -- "$1" >/dev/null
}

# All that capturing could leave in the source.
footprint() {
	sql "$SRC" "SELECT 'schema', nspname FROM pg_namespace WHERE nspname = 'jrn'
		UNION ALL SELECT 'slot', slot_name FROM pg_replication_slots
			WHERE database = current_database()
		UNION ALL SELECT 'publication', pubname FROM pg_publication
		UNION ALL SELECT 'event', evtname FROM pg_event_trigger
		UNION ALL SELECT 'trigger', tgname FROM pg_trigger
		UNION ALL SELECT relreplident::text, relname FROM pg_class
			WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
		ORDER BY 1, 2"
}

# Runs SQL in a transaction that stays open until end_held.
hold() {
	mkfifo held
	background psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --file held \
		--dbname "$SRC?application_name=held" >/dev/null
	HELD_PID=$BG_PID
	exec {HELD}>held
	echo "BEGIN; $1; SELECT 'holding';" >&"$HELD"
	wait_until sql_is "$SRC" "SELECT state FROM pg_stat_activity
		WHERE application_name = 'held' AND query ~ 'holding'" \
		"idle in transaction"
}

end_held() {
	printf 'COMMIT;\n\\q\n' >&"$HELD"
	exec {HELD}>&-
	rm held
	wait "$HELD_PID"
}

# Makes the role app, with no more than it needs to own its tables and to set up
# their capture.  It cannot make event triggers.
as_owner() {
	sql "$SRC" "CREATE ROLE app LOGIN;
		GRANT CREATE ON DATABASE src TO app;
		GRANT CREATE ON SCHEMA public TO app"
	[[ $METHOD != log ]] || sql "$SRC" "ALTER ROLE app REPLICATION"
	URL=$(url_as app "$SRC")
}
