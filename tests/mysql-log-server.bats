# Capture by log, when the server's settings change, or the server does.
# engines: mariadb mysql8

load helpers
load mysql-log

teardown() {
	mysql_remove "$ENGINE-replica"
	common_teardown
}

# A file that is still in use, by a reader or for recovery, is not purged.
purge_log() {
	local end
	end=$(log_end)
	sql "$SRC" "PURGE BINARY LOGS TO '${end%:*}'"
	[[ $(sql "$SRC" 'SHOW BINARY LOGS' | wc -l) == 1 ]]
}

follow_into_log() {
	exec jrn-capture -s "$SRC" -j j -f 2>log
}

has_inserted() {
	[[ $(inserted j) == *"$1" ]]
}

@test "settings, grants, checksums, a crash, and a log that is purged or reset" {
	private_mysql "$ENGINE" binlog_format=MIXED binlog_row_metadata=MINIMAL \
		binlog_row_image=NOBLOB innodb_flush_log_at_trx_commit=1
	source_with "$ITEMS CREATE USER app@'127.0.0.1'; GRANT SELECT ON src.* TO app@'127.0.0.1'"
	root=$SRC
	app=$(url_as app "$SRC")
	run -2 jrn-capture -s "$app" -j j --init
	[[ $output == *'--check lists it all'* ]]
	jrn-capture -s "$app" -j j --print-sql | sql "$root"
	run -2 jrn-capture -s "$app" --check
	[[ $output == *binlog_format*binlog_row_metadata*binlog_row_image* ]]
	[[ $output == *'REPLICATION CLIENT'*'REPLICATION SLAVE'* && $output != *SUPER* ]]
	grep -E '^ +(GRANT|SET) ' <<<"$output" | sql "$root"
	run -0 jrn-capture -s "$app" --check
	[[ -z $output ]]
	pull() { jrn-capture -s "$app" -j j "$@"; }
	pull --init
	jrn-load -s "$app" -j j -t "$DST"

	sql "$SRC" "SET GLOBAL binlog_checksum = NONE; INSERT INTO items VALUES (2, 'a')"
	pull
	sql "$SRC" "INSERT INTO items VALUES (3, 'b'); SET GLOBAL binlog_checksum = CRC32;
		INSERT INTO items VALUES (4, 'c'); SET GLOBAL read_only = 1"
	assert_level
	jrn-load -s "$app" -j j >/dev/null
	pull --refresh
	sql "$SRC" 'SET GLOBAL read_only = 0'
	apply

	sql "$SRC" "SET GLOBAL binlog_row_metadata = MINIMAL; DELETE FROM items WHERE id = 2;
		SET GLOBAL binlog_row_metadata = FULL"
	stops_with "*items was logged without its columns' names*binlog_row_metadata*"

	# A crash leaves part of an event, while a follower waits.
	background jrn-capture -s "$app" -j j --follow
	sql "$SRC" "INSERT INTO items VALUES (8, 'before')"
	wait_until has_inserted 8
	at=$(log_end)
	crash_mysql "$ENGINE"
	head -c 40 <(tail -c +5 "$SERVERS/$ENGINE-private/data/${at%:*}") >torn
	cat torn >>"$SERVERS/$ENGINE-private/data/${at%:*}"
	start_mysql "$ENGINE" binlog_format=ROW binlog_row_metadata=FULL \
		binlog_row_image=FULL
	sql "$SRC" "INSERT INTO items VALUES (9, 'after')"
	wait_until has_inserted '8 9'
	finish "$BG_PID" TERM
	((status == 0))

	# Files that held nothing more are no gap.  A run may record definitions.
	pull
	pull
	sql "$SRC" 'FLUSH LOGS; FLUSH LOGS'
	wait_until purge_log
	assert_level
	at=$(log_end)
	sql "$SRC" "INSERT INTO items VALUES (5, 'd'); FLUSH LOGS"
	wait_until purge_log
	run -2 pull --check
	[[ $output == *'has been purged'* ]]
	run -1 jrn-capture -s "$SRC" -j k --from "$at"
	[[ $output == *gap*"$at"*purged*log.0* ]]
	stops_with '*gap*after log.0*purged, and now begins at log.0*'

	sql "$SRC" "INSERT INTO items VALUES (6, 'e')"
	on mariadb 'RESET MASTER'
	on mysql8 'RESET BINARY LOGS AND GTIDS'
	stops_with '*gap*'
	sql "$SRC" "INSERT INTO items VALUES (7, 'f')"
	assert_level
}

replicate() {
	local port
	port=$(<"$SERVERS/$ENGINE-private/port")
	if [[ $ENGINE == mariadb ]]; then
		sql "$1" "CHANGE MASTER TO master_host = '127.0.0.1', master_port = $port,
			master_user = 'root', master_use_gtid = slave_pos; START REPLICA"
	else
		sql "$1" "CHANGE REPLICATION SOURCE TO source_host = '127.0.0.1',
			source_port = $port, source_user = 'root', source_auto_position = 1,
			get_source_public_key = 1; START REPLICA"
	fi
}

@test "after a failover capture goes on by GTID, or refuses" {
	DST=$(new_db sqlite dst)
	private_mysql "$ENGINE"
	mysql_create "$ENGINE-replica" log_slave_updates=ON log_bin=other
	mysql_start_anywhere "$ENGINE-replica"
	replica=$(mysql_url "$ENGINE-replica" src)
	SRC=$(new_db "$ENGINE" src)
	sql "$SRC" "$ITEMS FLUSH LOGS; FLUSH LOGS"
	replicate "${replica%src}mysql"
	pull --init
	load_target
	sql "$SRC" "INSERT INTO items VALUES (2, 'journalled')"
	pull
	sql "$SRC" "INSERT INTO items VALUES (3, 'only replicated')"
	wait_until sql_is "$replica" 'SELECT count(*) FROM items' 3
	sql "$replica" 'STOP REPLICA'
	cp -r j ahead
	cp -r j loaded
	jrn-load -s "$SRC" -j loaded -t sqlite:copy -n loaded
	sql "$SRC" "INSERT INTO items VALUES (4, 'lost')"
	jrn-capture -s "$SRC" -j ahead
	crash_mysql "$ENGINE"

	SRC=$replica
	sql "$SRC" "INSERT INTO items VALUES (5, 'new'), (6, 'new'); DELETE FROM items WHERE id = 6"
	run -1 jrn-capture -s "$SRC" -j ahead
	[[ $output == *gap*'another server'*'it lacks some of '* ]]
	run -1 jrn-capture -s "$SRC" -j loaded
	[[ $output == *'no longer as a load found it'*--refresh* ]]
	run -1 jrn-load -s "$SRC" -j j -t sqlite:early -n early
	[[ $output == *'Run jrn-capture first'* ]]
	run -0 pull
	[[ $output == *'going on by GTID'* && $(inserted j) == '2 3 5 6' ]]
	jrn-load -s "$SRC" -j j -t sqlite:late -n late
	sql "$SRC" "UPDATE items SET name = 'last' WHERE id = 5"
	assert_level
	jrn-apply -j j -t sqlite:late -n late
	assert_same_rows "$SRC" sqlite:late
	jrn-status -s "$SRC" -j j -t "$DST" --wait=30
	jrn-capture -s "$SRC" -j loaded --refresh
	jrn-apply -j loaded -t sqlite:copy -n loaded
	assert_same_rows "$SRC" sqlite:copy
}

@test "a follower whose database is dropped says what to do" {
	source_with "$ITEMS"
	jrn-capture -s "$SRC" -j j --init
	background follow_into_log
	sql "$SRC" "INSERT INTO items (id) VALUES (77)"
	wait_until has_inserted 77
	sql "$SRC" 'DROP TABLE jrn_definitions, items'
	finish "$BG_PID"
	((status == 1))
	grep -q 'being restored from a dump, run the command again' log
}
