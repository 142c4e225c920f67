# Capture from MariaDB and MySQL by the binary log.
# engines: mariadb mysql8

load helpers
load mysql-trigger

ITEMS="CREATE TABLE items (id int PRIMARY KEY, name varchar(20));
	INSERT INTO items VALUES (1, 'pen');"

# The helpers for triggers serve, with the other command.
pull() {
	jrn-capture -s "$SRC" -j j "$@"
}

# The types of a journal's entries, but for SC and CM, on one line.
entries() {
	jrn-dump "${1:-j}" --format json |
		jq -rs 'map(.type | select(IN("SC", "CM", "HB") | not)) | join(" ")'
}

log_end() {
	local what='BINARY LOG'

	[[ $ENGINE == mysql8 ]] || what=MASTER
	sql "$SRC" "SHOW $what STATUS" | cut -d '|' -f 1,2 | tr '|' :
}

@test "changes arrive once, across runs, files and other databases' traffic" {
	begin_with "$ITEMS CREATE TABLE bag (v int, w text)"
	other=$(new_db "$ENGINE" other)
	sql "$other" "$ITEMS TRUNCATE items"
	sql "$SRC" "INSERT INTO items VALUES (2, 'ink'); FLUSH LOGS;
		UPDATE items SET id = 3 WHERE id = 1; DELETE FROM items WHERE id = 2;
		INSERT INTO bag VALUES (1, 'a'), (1, 'a')"
	assert_level
	sql "$SRC" "DELETE FROM bag LIMIT 1; FLUSH LOGS; FLUSH LOGS;
		TRUNCATE items; INSERT INTO items VALUES (4, 'nib')"
	assert_level
	assert_level
	[[ $(entries) == 'PT UB UP DL PT PT DL CR PT' ]]
	pull --drop
	assert_sql "$SRC" 'SHOW TABLES' $'bag\nitems'
}
