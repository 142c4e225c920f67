# PostgreSQL for the tests: throwaway servers on loopback, each a folder of
# $SERVERS.  "shared" lasts for the run, and "private" for one test.

postgres_find_programs() {
	local bin

	if [[ -n ${POSTGRES_PREFIX-} ]]; then
		export POSTGRES_BIN=$POSTGRES_PREFIX/bin
		export PATH=$POSTGRES_BIN:$PATH
		[[ -x $POSTGRES_BIN/initdb ]] && return
		echo "POSTGRES_PREFIX is set, but $POSTGRES_PREFIX has no bin/initdb" >&2
		return 1
	fi
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -1)
	[[ -x $bin ]] || bin=$(command -v initdb) || {
		echo "PostgreSQL's server is missing: run \"make deps\"" >&2
		return 1
	}
	export POSTGRES_BIN=${bin%/*}
	export PATH=$PATH:$POSTGRES_BIN
}

postgres_start_suite() {
	postgres_create shared && postgres_start_anywhere shared
}

postgres_end_suite() {
	postgres_remove private
	postgres_remove shared
}

postgres_end_test() {
	postgres_remove private
	[[ -e $SERVERS/postgres-used ]] || return 0
	rm "$SERVERS/postgres-used"
	wait_until postgres_empty_shared
}

# Fails while a slot's process is still ending.
postgres_empty_shared() {
	postgres_sql "$(postgres_url shared postgres)" <<-'EOF'
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE client_port IS NOT NULL AND pid <> pg_backend_pid();
		SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots;
		SELECT format('DROP DATABASE %I WITH (FORCE)', datname)
		FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'
		\gexec
		SELECT format('DROP OWNED BY %I', rolname),
		  format('DROP ROLE %I', rolname)
		FROM pg_roles WHERE rolname !~ '^(pg_|postgres$)'
		\gexec
	EOF
}

postgres_initialize() {
	as_server_user "$POSTGRES_BIN/initdb" --pgdata "$1" --no-sync \
		--username postgres --auth trust --encoding UTF8 --locale C.UTF-8 >/dev/null
}

postgres_create() {
	local data=$SERVERS/postgres-$1

	# Copies have one system identifier, so only one server of a run is a copy.
	if [[ $1 == shared ]]; then
		copy_of_data "$POSTGRES_BIN/postgres" postgres_initialize "$data"
	else
		postgres_initialize "$data"
	fi || return
	cat >"$data/pg_hba.conf" <<-EOF
		host all with_password 127.0.0.1/32 scram-sha-256
		host all,replication all 127.0.0.1/32 trust
	EOF
	postgres_configure "$1" listen_addresses=127.0.0.1 \
		unix_socket_directories= wal_level=logical fsync=off \
		max_replication_slots=64 max_wal_senders=64 shared_buffers=64MB \
		dynamic_shared_memory_type=mmap timezone=UTC
}

postgres_configure() {
	local setting

	for setting in "${@:2}"; do
		echo "${setting%%=*} = '${setting#*=}'"
	done >>"$SERVERS/postgres-$1/postgresql.conf"
}

postgres_ctl() {
	local data=$SERVERS/postgres-$1

	as_server_user "$POSTGRES_BIN/pg_ctl" --pgdata "$data" --silent --wait \
		--log "$data/log" "${@:2}" </dev/null
}

postgres_start() {
	postgres_ctl "$1" start \
		--options "-p $(<"$SERVERS/postgres-$1/port")" &>/dev/null
}

postgres_show_log() {
	tail "$SERVERS/postgres-$1/log" >&2
	return 1
}

# Only binding a port proves that it is free.
postgres_start_anywhere() {
	for _ in {1..5}; do
		random_port >"$SERVERS/postgres-$1/port"
		postgres_start "$1" && return
	done
	postgres_show_log "$1"
}

postgres_remove() {
	local data=$SERVERS/postgres-$1

	if [[ -e $data/postmaster.pid ]]; then
		postgres_ctl "$1" stop --mode immediate || true
	fi
	rm -rf "$data"
}

postgres_url() {
	echo "postgres://postgres@127.0.0.1:$(port_of "postgres-$1")/$2"
}

url_as() {
	echo "${2%%://*}://$1@${2#*@}"
}

private_postgres() {
	postgres_create private && postgres_configure private "$@" &&
		postgres_start_anywhere private
}

start_postgres() {
	postgres_configure private "$@" || return
	postgres_start private || postgres_show_log private
}

stop_postgres() {
	postgres_ctl private stop --mode fast
}

# No checkpoint, and no write of buffered WAL: the next start recovers.
crash_postgres() {
	postgres_ctl private stop --mode immediate
}

postgres_new_db() {
	local server=private

	if [[ ! -d $SERVERS/postgres-private ]]; then
		server=shared
		: >"$SERVERS/postgres-used"
	fi
	postgres_sql "$(postgres_url $server postgres)" \
		<<-EOF && postgres_url $server "$1"
			SELECT concat('CREATE DATABASE "$1"', CASE
			  WHEN :SERVER_VERSION_NUM >= 150000 THEN ' STRATEGY file_copy' END)
			\\gexec
		EOF
}

postgres_sql() {
	PGOPTIONS="-c client_min_messages=warning ${PGOPTIONS-}" \
		"$POSTGRES_BIN/psql" --no-psqlrc --no-password --quiet \
		--no-align --tuples-only --set ON_ERROR_STOP=1 --dbname "$@"
}

# Runs standard input with the table's name in :'table', and with the output
# settings that a database could override pinned.
postgres_inspect() {
	PGCLIENTENCODING=UTF8 PGOPTIONS="-c timezone=UTC -c datestyle=ISO,YMD \
		-c intervalstyle=postgres -c extra_float_digits=3 \
		-c bytea_output=hex -c search_path=public -c row_security=off" \
		postgres_sql "$1" --set "table=${2-}"
}

# Domains are taken as their base type.
POSTGRES_CATALOG="WITH RECURSIVE tables AS (
	SELECT c.oid, relkind,
	  concat(nullif(nspname, 'public') || '.', relname) AS label
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relkind IN ('r', 'p') AND NOT relispartition
	AND nspname !~ '^(pg_|information_schema$|jrn$)'
	AND relname !~ '^(jrn_|dd_journal$)'
), layers AS (
	SELECT attname, atttypid AS type FROM tables
	JOIN pg_attribute ON attrelid = oid AND attnum > 0 AND NOT attisdropped
	WHERE label = :'table'
	UNION ALL SELECT attname, typbasetype FROM layers
	JOIN pg_type ON oid = type AND typtype = 'd'
), columns AS (
	SELECT attname, CASE
	  WHEN typname IN ('int2', 'int4', 'int8') THEN 'numeric'
	  WHEN typname = 'float4' THEN 'float8'
	  WHEN typname IN ('numeric', 'float8', 'bool', 'bytea', 'bpchar', 'uuid',
	    'jsonb', 'date', 'time', 'timestamp', 'timestamptz') THEN typname
	  ELSE 'text' END AS class
	FROM layers JOIN pg_type ON oid = type AND typtype <> 'd'
)"

postgres_tables() {
	postgres_inspect "$1" <<<"$POSTGRES_CATALOG SELECT label FROM tables"
}

postgres_columns() {
	postgres_inspect "$1" "$2" <<<"$POSTGRES_CATALOG
		SELECT class || ' ' || replace(attname, chr(10), ' ')
		FROM columns ORDER BY attname"
}

postgres_rows() {
	postgres_inspect "$1" "$2" <<-EOF
		$POSTGRES_CATALOG
		SELECT format('COPY (SELECT %s FROM %s %s) TO STDOUT',
		  (SELECT string_agg(format(CASE class
		    WHEN 'bytea' THEN \$\$'blob:' || encode(%I, 'hex')\$\$
		    WHEN 'float8' THEN \$\$'real:' || %I::float8\$\$
		    ELSE \$\$CASE num_nulls(%I) WHEN 0
		      THEN concat('text:', %1\$I) END\$\$
		    END, attname), ',' ORDER BY attname) FROM columns),
		  CASE relkind WHEN 'r' THEN 'ONLY' END, oid::regclass)
		FROM tables WHERE label = :'table'
		\gexec
	EOF
}

postgres_backup() {
	pg_dump --clean "$1"
}
