# MariaDB and MySQL 8 for the tests: throwaway servers on loopback, each a
# folder of $SERVERS.  ENGINE-shared starts when it is first used and lasts for
# the run; ENGINE-private lasts for one test.  MariaDB's client serves both.

mariadb_find_programs() {
	export PATH=$PATH:/usr/sbin
	command -v mariadbd mariadb-install-db mariadb >/dev/null && return
	echo "MariaDB's server is missing: run \"make deps\"" >&2
	return 1
}

mysql8_find_programs() {
	[[ -x $MYSQL8_PREFIX/bin/mysqld ]] && return
	echo "MYSQL8_PREFIX is set, but $MYSQL8_PREFIX has no bin/mysqld" >&2
	return 1
}

for engine in mariadb mysql8; do
	for name in start_suite end_suite end_test new_db; do
		eval "${engine}_$name() { mysql_$name $engine \"\$@\"; }"
	done
	for name in sql tables columns rows backup; do
		eval "${engine}_$name() { mysql_$name \"\$@\"; }"
	done
done
unset engine name

mysql_start_suite() {
	unset MYSQL_HOST MYSQL_TCP_PORT MYSQL_UNIX_PORT MYSQL_PWD MYSQL_HOME \
		MARIADB_HOME
}

mysql_end_suite() {
	mysql_remove "$1-private"
	mysql_remove "$1-shared"
}

mysql_end_test() {
	mysql_remove "$1-private"
	[[ -e $SERVERS/$1-used ]] || return 0
	rm "$SERVERS/$1-used"
	wait_until mysql_empty "$(mysql_url "$1-shared" mysql)"
}

# Fails when a connection ends by itself meanwhile.
mysql_empty() {
	local script

	script=$(
		mysql_client "$1" --raw <<-'EOF'
			SELECT concat('KILL ', id, ';') FROM information_schema.processlist
			WHERE id <> connection_id() AND command NOT IN ('Daemon', 'Killed')
			AND user <> 'system user';
			SELECT 'SET foreign_key_checks = 0, lock_wait_timeout = 5;';
			SELECT concat('DROP DATABASE `', replace(schema_name, '`', '``'), '`;')
			FROM information_schema.schemata WHERE schema_name NOT IN
			  ('mysql', 'sys', 'information_schema', 'performance_schema');
			SELECT concat('DROP USER ', quote(user), '@', quote(host), ';')
			FROM mysql.user WHERE user NOT REGEXP '^(root$|mysql|mariadb[.]|PUBLIC$)';
		EOF
	) && mysql_client "$1" <<<"$script"
}

mysql_server_program() {
	if [[ $1 == mariadb* ]]; then
		command -v mariadbd
	else
		echo "$MYSQL8_PREFIX/bin/mysqld"
	fi
}

mysql_initialize() {
	if [[ $1 == mariadb ]]; then
		as_server_user mariadb-install-db --no-defaults --datadir="$2" \
			--auth-root-authentication-method=normal --skip-test-db \
			--skip-name-resolve --innodb-log-file-size=16M
	else
		as_server_user "$(mysql_server_program "$1")" --no-defaults \
			--initialize-insecure --datadir="$2" \
			--innodb-redo-log-capacity=16M && rm "$2/auto.cnf"
	fi
}

# mysql_create SERVER [SETTING=VALUE...]
mysql_create() {
	local folder=$SERVERS/$1

	as_server_user mkdir "$folder" &&
		copy_of_data "$(mysql_server_program "$1")" \
			mysql_initialize "${1%-*}" "$folder/data" || return
	echo '[mysqld]' >"$folder/my.cnf"
	chmod 644 "$folder/my.cnf"
	mysql_configure "$1" "datadir=$folder/data" "socket=$folder/socket" \
		"pid_file=$folder/pid" "log_error=$folder/log.err" \
		"tmpdir=$folder" bind_address=127.0.0.1 secure_file_priv= \
		"server_id=$((1 + SRANDOM % 1000000))" log_bin=log \
		binlog_format=ROW binlog_row_metadata=FULL sync_binlog=0 \
		innodb_flush_log_at_trx_commit=2 innodb_buffer_pool_size=64M \
		innodb_use_native_aio=OFF character_set_server=utf8mb4 \
		max_allowed_packet=64M
	if [[ $1 == mariadb* ]]; then
		mysql_configure "$1" innodb_log_file_size=16M
	else
		mysql_configure "$1" innodb_redo_log_capacity=16M \
			loose_mysqlx=OFF gtid_mode=ON enforce_gtid_consistency=ON \
			performance_schema=OFF innodb_log_writer_threads=OFF \
			innodb_doublewrite=OFF
	fi
	mysql_configure "$@"
}

mysql_configure() {
	printf '%s\n' "${@:2}" >>"$SERVERS/$1/my.cnf"
}

# The server is no child of the test, and its number is in the file "process".
mysql_start() {
	local folder=$SERVERS/$1

	# MySQL takes a killed server that is not yet reaped for a live one.
	rm -f "$folder/process" "$folder/socket.lock"
	# shellcheck disable=SC2016 # for the inner shell to expand
	as_server_user setsid --fork sh -c 'echo $$ >"$0" && exec "$@"' \
		"$folder/process" "$(mysql_server_program "$1")" \
		--defaults-file="$folder/my.cnf" --port="$(<"$folder/port")" \
		&>>"$folder/output" </dev/null || return
	wait_until test -s "$folder/process" &&
		WAIT_TIMEOUT=90 wait_until mysql_has_started "$1" &&
		is_running "$(<"$folder/process")"
}

# For better or worse.  By its socket, since the port may be another's.
mysql_has_started() {
	has_ended "$(<"$SERVERS/$1/process")" || mariadb --no-defaults \
		--user root --socket "$SERVERS/$1/socket" --execute 'DO 1'
}

mysql_show_log() {
	tail "$SERVERS/$1"/{output,log.err} >&2
	return 1
}

mysql_start_anywhere() {
	for _ in {1..3}; do
		random_port >"$SERVERS/$1/port"
		mysql_start "$1" && return
	done
	mysql_show_log "$1"
}

# mysql_signal SERVER SIGNAL waits for it to end.
mysql_signal() {
	local file=$SERVERS/$1/process

	[[ -s $file ]] || return 0
	kill -s "$2" "$(<"$file")" 2>/dev/null || true
	WAIT_TIMEOUT=60 wait_until has_ended "$(<"$file")" && rm "$file"
}

mysql_remove() {
	mysql_signal "$1" KILL
	rm -rf "${SERVERS:?}/$1"
}

mysql_url() {
	local engine=${1%-*}

	echo "${engine%8}://root@127.0.0.1:$(port_of "$1")/$2"
}

private_mysql() {
	mysql_create "$1-private" "${@:2}" && mysql_start_anywhere "$1-private"
}

start_mysql() {
	mysql_configure "$1-private" "${@:2}" || return
	mysql_start "$1-private" || mysql_show_log "$1-private"
}

stop_mysql() {
	mysql_signal "$1-private" TERM
}

crash_mysql() {
	mysql_signal "$1-private" KILL
}

mysql_new_db() {
	local server=$1-private

	if [[ ! -d $SERVERS/$server ]]; then
		server=$1-shared
		if [[ ! -d $SERVERS/$server ]]; then
			mysql_create "$server" && mysql_start_anywhere "$server" ||
				return
		fi
		: >"$SERVERS/$1-used"
	fi
	mysql_client "$(mysql_url "$server" mysql)" \
		<<<"CREATE DATABASE \`$2\`" && mysql_url "$server" "$2"
}

# mysql_client URL [OPTION...] prints rows with tabs between the values.
mysql_client() {
	[[ $1 =~ ://([^:@]*)(:([^@]*))?@([^:]*):([0-9]*)/([^?]*) ]] || return
	MYSQL_PWD=${BASH_REMATCH[3]} mariadb --no-defaults --protocol tcp \
		--user "${BASH_REMATCH[1]}" --host "${BASH_REMATCH[4]}" \
		--port "${BASH_REMATCH[5]}" --database "${BASH_REMATCH[6]}" \
		--batch --skip-column-names --unbuffered --binary-mode --comments \
		--default-character-set utf8mb4 --max-allowed-packet 1G \
		--init-command "SET time_zone = '+00:00'" "${@:2}"
}

# As in the other engines, NULL is shown as nothing.
mysql_sql() {
	local -
	set -o pipefail
	mysql_client "$1" | LC_ALL=C sed -u -E -e ':null' \
		-e 's/(^|\t)NULL(\t|$)/\1\2/; t null' -e 's/\t/|/g' \
		-e 's/\\\\/\x01/g; s/\\n/\n/g; s/\\t/\t/g; s/\x01/\\/g'
}

mysql_backup() {
	[[ $1 =~ :([0-9]+)/(.*) ]] && mariadb-dump --no-defaults --protocol tcp \
		--user root --host 127.0.0.1 --port "${BASH_REMATCH[@]:1}"
}

MYSQL_TABLES="SELECT table_name FROM information_schema.tables
	WHERE table_schema = database()
	AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
	AND table_name NOT REGEXP '^(jrn_|dd_journal$)'"

mysql_tables() {
	mysql_client "$1" --raw <<<"$MYSQL_TABLES"
}

# The columns of a table; sales.orders is sales_orders here.
mysql_columns_query() {
	echo "SELECT table_name AS tab, column_name AS col, data_type AS type,
		  numeric_precision AS bits, CASE
		  WHEN data_type REGEXP '^(tiny|small|medium|big)?int$|decimal|year'
		    THEN 'numeric'
		  WHEN data_type IN ('float', 'double') THEN 'float8'
		  WHEN data_type REGEXP 'binary|blob|geom|point|linestring|polygon|vector'
		    THEN 'bytea'
		  WHEN data_type IN ('date', 'time', 'uuid') THEN concat(data_type)
		  WHEN data_type = 'datetime' THEN 'timestamp'
		  WHEN data_type = 'timestamp' THEN 'timestamptz'
		  WHEN data_type = 'json' THEN 'jsonb'
		  WHEN data_type = 'char' THEN 'bpchar'
		  ELSE 'text' END AS class
		FROM information_schema.columns WHERE table_schema = database()
		AND CAST(replace(table_name, '.', '_') AS binary) =
		  CAST(replace('${1//\'/\'\'}', '.', '_') AS binary)"
}

mysql_columns() {
	mysql_client "$1" --raw <<<"SELECT concat(class, ' ',
		replace(col, '\n', ' ')) FROM ($(mysql_columns_query "$2")) c
		ORDER BY CAST(col AS binary)"
}

# The client's own escapes are COPY's, but for a carriage return and NULL.
# Outside JSON, MySQL would cut a double's text to 22 characters.
mysql_rows() {
	local query -
	set -o pipefail

	query=$(
		mysql_client "$1" --raw <<-EOF
			SET group_concat_max_len = 10000000;
			SELECT concat('SELECT ', group_concat(replace(CASE
			  WHEN class = 'bytea' THEN "concat('blob:', lower(hex(@)))"
			  WHEN class = 'float8' THEN "if(@ IS NULL, NULL, concat('real:',
			    regexp_replace(json_array(CAST(@ AS double)), '^.|([.]0)?.$', '')))"
			  WHEN class = 'numeric' THEN "concat('text:', @ + 0)"
			  WHEN class = 'timestamptz' THEN "concat('text:', @, '+00')"
			  WHEN type = 'bit'
			    THEN concat("concat('text:', lpad(bin(@), ", bits, ", '0'))")
			  ELSE replace("if(locate(x'00', CAST(# AS binary)),
			    concat('text with NUL:', hex(#)), concat('text:', #))",
			    '#', 'CAST(@ AS char)') END,
			  '@', concat('\`', replace(col, '\`', '\`\`'), '\`'))
			  ORDER BY CAST(col AS binary)),
			  ' FROM \`', replace(min(tab), '\`', '\`\`'), '\`')
			FROM ($(mysql_columns_query "$2")) c
		EOF
	) || return
	mysql_client "$1" --quick <<<"$query" | LC_ALL=C sed -E -e ':null' \
		-e 's/(^|\t)NULL(\t|$)/\1\\N\2/; t null' -e 's/\r/\\r/g'
}
