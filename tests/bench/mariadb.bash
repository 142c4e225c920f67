# The workloads from a MariaDB source.

mariadb_on() {
	mysql_client "$1" <<<"$2"
}

# Only the source has a binary log, as in a pair of primary and replica.
fresh_mariadb() {
	local server log

	for server in source target; do
		log=skip_log_bin
		[[ $server == target ]] || log=sync_binlog=1
		mysql_remove mariadb-$server
		mysql_create mariadb-$server innodb_flush_log_at_trx_commit=1 \
			innodb_buffer_pool_size=512M innodb_log_file_size=256M \
			slave_parallel_threads=4 slave_parallel_mode=optimistic "$log"
		mysql_start_anywhere mariadb-$server
	done
	mariadb_on "$(mysql_url mariadb-source mysql)" 'CREATE DATABASE sbtest'
	SRC=$(mysql_url mariadb-source sbtest)
}

# sysbench_on ROWS COMMAND [OPTION...]
sysbench_on() {
	sysbench oltp_write_only --mysql-host=127.0.0.1 --mysql-user=root \
		--mysql-port="$(<"$SERVERS/mariadb-source/port")" \
		--table-size="$(sized "$1")" "${@:3}" "$2" >/dev/null
}

# The backlog is made without syncs, which only saves waiting for it.
run_sysbench() {
	mariadb_on "$SRC" 'SET GLOBAL sync_binlog = 0, innodb_flush_log_at_trx_commit = 2'
	sysbench_on 100000 run --threads=4 --time=0 --events="$(sized 30000)" \
		--rand-type="$1"
	mariadb_on "$SRC" 'SET GLOBAL sync_binlog = 1, innodb_flush_log_at_trx_commit = 1'
}

sbtest_digest() {
	mariadb_on "$1" "SELECT count(*), sum(crc32(concat_ws('|', id, k, c, pad)))
		FROM $2.sbtest1"
}

drain_replica() {
	mariadb_on "$TGT" "START SLAVE; DO MASTER_GTID_WAIT('$1')"
}

time_replica() {
	local position

	position=$(mariadb_on "$SRC" 'SELECT @@gtid_binlog_pos')
	settle
	timed peer drain_replica "$position"
	mariadb_on "$TGT" 'STOP SLAVE'
}

# against_replica KEYS
against_replica() {
	fresh_mariadb
	sysbench_on 100000 prepare
	mariadb_on "$(mysql_url mariadb-target mysql)" "CREATE DATABASE by_jrn;
		CHANGE MASTER TO master_host = '127.0.0.1', master_user = 'root',
		master_port = $(<"$SERVERS/mariadb-source/port"),
		master_use_gtid = slave_pos"
	TGT=$(mysql_url mariadb-target by_jrn)
	start_task
	time_replica
	rm peer
	for ((RUN = 1; RUN <= RUNS; RUN++)); do
		run_sysbench "$1"
		in_turn "$RUN" time_jrn time_replica
		require_equal sbtest1 "$(sbtest_digest "$SRC" sbtest)" \
			"$(sbtest_digest "$TGT" by_jrn)" "$(sbtest_digest "$TGT" sbtest)"
	done
	report "$(sized 30000) sysbench, $1 keys" 'MariaDB replica' peer
}

bench_sysbench() {
	against_replica special
}

bench_sysbench_uniform() {
	against_replica uniform
}

run_pgloader() {
	pgloader --quiet "mysql://${FROM#*://}" "$1" &>pgloader.log && return
	echo "pgloader failed: $(tail pgloader.log)" >&2
	return 1
}

load_from_mariadb() {
	watched jrn-load -s "$FROM" -t "$1"
}

# time_move FILE FUNCTION TABLE
time_move() {
	local url

	url=$(empty_target copy)
	settle
	timed "$1" "$2" "$url"
	require_equal sbtest1 "$(mariadb_on "$FROM" "SELECT concat(count(*), '|',
		sum(CAST(conv(left(md5(concat_ws('|', id, k, c, pad)), 7), 16, 10) AS unsigned)))
		FROM sbtest1")" "$(psql_on "$url" "SELECT count(*), sum(('x' ||
		left(md5(concat_ws('|', id, k, c::text, pad::text)), 7))::bit(28)::int)
		FROM $3")"
}

bench_pgloader() {
	local work

	work="MySQL to PostgreSQL, $(sized 1000000) rows"
	needs "$work" pgloader || return 0
	fresh_mariadb
	sysbench_on 1000000 prepare
	FROM=$SRC
	fresh_postgres
	for ((RUN = 1; RUN <= RUNS; RUN++)); do
		time_move jrn load_from_mariadb sbtest1
		time_move peer run_pgloader sbtest.sbtest1
	done
	report "$work" pgloader peer
}

dump_by_jrn() {
	watched jrn-dump journal | grep -c ' PT ' >jrn-inserts
}

dump_binlog() {
	mariadb-binlog --no-defaults -vv "$1" | grep -c '^### INSERT' >peer-inserts
}

bench_dump() {
	local log

	fresh_mariadb
	sysbench_on 100000 prepare
	jrn-capture -s "$SRC" -j journal --init 2>warnings
	log=$(mariadb_on "$SRC" 'FLUSH BINARY LOGS; SHOW MASTER STATUS' | cut -f 1)
	run_sysbench special
	jrn-capture -s "$SRC" -j journal
	for ((RUN = 1; RUN <= RUNS; RUN++)); do
		timed jrn dump_by_jrn
		timed peer dump_binlog "$SERVERS/mariadb-source/data/$log"
		require_equal 'the inserts' "$(<jrn-inserts)" "$(<peer-inserts)"
	done
	report 'dump of the sysbench changes' 'mariadb-binlog -vv' peer
}
