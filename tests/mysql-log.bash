# A MySQL source captured by its log.  mysql-trigger.bash has the rest.

# shellcheck source=tests/mysql-trigger.bash
source "$ROOT/tests/mysql-trigger.bash"

# shellcheck disable=SC2034 # for the tests
ITEMS="CREATE TABLE items (id int PRIMARY KEY, name varchar(20));
	INSERT INTO items VALUES (1, 'pen');"

pull() {
	jrn-capture -s "$SRC" -j j "$@"
}

# entries [JOURNAL] prints the types of its changes on one line.
entries() {
	jrn-dump "${1:-j}" --format json |
		jq -rs 'map(.type | select(IN("SC", "CM", "HB") | not)) | join(" ")'
}

# The ids of the rows that a journal inserts.
inserted() {
	jrn-dump "$1" --format json |
		jq -rs 'map(select(.type == "PT").row.id) | join(" ")'
}

log_end() {
	local what='BINARY LOG'

	[[ $ENGINE == mysql8 ]] || what=MASTER
	sql "$SRC" "SHOW $what STATUS" | cut -d '|' -f 1,2 | tr '|' :
}

# on ENGINE SQL runs it on the source only if that is the engine.
on() {
	[[ $ENGINE != "$1" ]] || sql "$SRC" "$2"
}

# stops_with PATTERN: capture stops for a person, and --refresh goes on.
stops_with() {
	run -1 pull
	# shellcheck disable=SC2053,SC2154 # a pattern; set by run
	[[ $output == $1 && $output == *--refresh* ]] || fail "$output"
	pull --refresh
	apply
	assert_same_rows "$SRC" "$DST"
}
