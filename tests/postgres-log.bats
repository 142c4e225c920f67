# What only capture by PostgreSQL's log has.

load helpers
load postgres-capture

begin() {
	by log
	sql "$SRC" "CREATE TABLE items (id int PRIMARY KEY, name text);
		CREATE TABLE other (n int)"
	capture --init -T items "$@"
}

slot_has_passed() {
	sql_is "$SRC" "SELECT confirmed_flush_lsn >= '$1' FROM pg_replication_slots
		WHERE database = 'src'" t
}

@test "a wrong wal_level and too few slots are named, and nothing is made" {
	private_postgres wal_level=replica max_replication_slots=1
	by log
	sql "$SRC" "CREATE TABLE items (n int)"
	run -2 capture --check
	[[ $output == *"ALTER SYSTEM SET wal_level = logical;"* ]]
	[[ $output == *"ALTER SYSTEM SET max_replication_slots"* ]]
	run -2 capture --init
	[[ $output == *"wal_level is replica"* ]]
	[[ $(footprint) == "d|items" ]]
}

@test "--check warns of unlogged and keyless tables, whose writes go on" {
	by log
	sql "$SRC" "CREATE UNLOGGED TABLE scratch (n int); CREATE TABLE tally (n int);
		CREATE TABLE queue (n int PRIMARY KEY DEFERRABLE);
		CREATE TABLE sums (n int, k int GENERATED ALWAYS AS (n + 1) STORED PRIMARY KEY)"
	run -0 capture --check
	[[ $output == *"not captured: public.scratch"* ]]
	[[ $output == *"old rows: public.queue, public.sums, public.tally"* ]]
	capture --init
	load_target
	for table in scratch tally queue sums; do
		echo "INSERT INTO $table VALUES (1); UPDATE $table SET n = 2;"
	done | sql "$SRC"
	assert_level tally queue sums
	sql "$SRC" "ALTER TABLE scratch SET LOGGED"
	assert_level
}

@test "a before image is the key, or with images=full the row" {
	begin
	sql "$SRC" "INSERT INTO items VALUES (1, 'pen'); UPDATE items SET name = 'ink'"
	capture --init -T items -o images=full
	sql "$SRC" "UPDATE items SET name = 'nib'"
	capture
	run -0 jrn-dump j
	[[ $output == *"UB items  id=1"$'\n'*"UB items  id=1 name='ink'"$'\n'* ]]
}

@test "a slot that is gone or was made anew is a gap, and the cure works" {
	begin
	slot=$(sql "$SRC" "SELECT 'jrn_' || id FROM jrn.capture")
	capture
	capture --check
	sql "$SRC" "SELECT pg_drop_replication_slot('$slot');
		INSERT INTO items VALUES (1, 'missed')"
	run -1 capture
	[[ $output == *"slot $slot is gone"*"--refresh"* ]]
	run -2 capture --check
	[[ $output == "needed: "*"slot $slot is gone"* ]]
	run -2 jrn-capture -s "$SRC" --check
	[[ $output == "needed: "*"slot $slot is gone"* ]]
	sql "$SRC" "SELECT pg_create_logical_replication_slot('$slot', 'pgoutput')"
	run -1 capture
	[[ $output == *"has moved on, or the journal has lost its end, so the changes from "*" to "*" are gone"* ]]
	run -2 capture --check
	[[ $output == "needed: "*"has moved on"* ]]
	capture --drop
	rm -r j
	capture --init
	load_target
	assert_level
}

@test "an invalidated slot is a gap" {
	private_postgres max_slot_wal_keep_size=1MB wal_recycle=off wal_init_zero=off
	begin
	for _ in 1 2 3; do
		sql "$SRC" "INSERT INTO other VALUES (1); SELECT pg_switch_wal(); CHECKPOINT"
	done
	run -1 capture
	[[ $output == *"invalidated replication slot"* ]]
	run -2 capture --check
	[[ $output == "needed: "*"invalidated replication slot"* ]]
}

@test "a source that was restored from a backup is a gap, which --refresh crosses" {
	private_postgres
	begin
	TGT=$(new_db sqlite copy)
	load_target
	data=$SERVERS/postgres-private
	stop_postgres
	cp -a "$data" backup
	start_postgres
	sql "$SRC" "INSERT INTO items SELECT generate_series(1, 5000)"
	assert_level items
	stop_postgres
	rm -r "$data"
	cp -a backup "$data"
	start_postgres
	run -1 capture
	[[ $output == *"restored from a backup"* ]]
	capture --refresh
	sql "$SRC" "INSERT INTO items VALUES (1, 'anew')"
	assert_level items
}

@test "the slot advances while only other tables and databases are busy" {
	begin
	busy() {
		sql "$SRC" "INSERT INTO other SELECT generate_series(1, 1000)"
		sql "$TGT" "CREATE TABLE $1 (n int); SELECT pg_current_wal_flush_lsn()"
	}
	lsn=$(busy first)
	capture
	slot_has_passed "$lsn"
	background jrn-capture -s "$SRC" -j j --follow
	wait_until sql_is "$SRC" "SELECT active FROM pg_replication_slots" t
	wait_until slot_has_passed "$(busy second)"
	[[ -z $(changes) ]]
}

@test "with release=applied, the slot keeps what a target lacks" {
	begin -o release=applied
	load_target
	lsn=$(sql "$SRC" "INSERT INTO items VALUES (1, 'pen'); SELECT pg_current_wal_lsn()")
	capture
	run -1 slot_has_passed "$lsn"
	rm -r j
	capture --from "$(jrn-checkpoint -t "$TGT")"
	assert_level items
}

@test "a new journal from a time has the definitions of then" {
	begin
	early=$(date -u +%FT%T.%6NZ)
	sql "$SRC" "INSERT INTO items VALUES (1, 'released')"
	capture
	rm -r j
	sql "$SRC" "INSERT INTO items VALUES (2, 'before')"
	time=$(date -u +%FT%T.%6NZ)
	sql "$SRC" "INSERT INTO items VALUES (3, 'after');
		ALTER TABLE items DROP name; INSERT INTO items VALUES (4)"
	run -1 capture --from "$early"
	[[ $output == *"has let go of the changes from"* ]]
	capture --from "$time"
	assert_changes <<-'EOF'
		PT items id=3 name='after'
		CG items dropped name
		PT items id=4
	EOF
}

@test "two captures share a database, and one outlives the other" {
	by log
	sql "$SRC" "CREATE TABLE tally (n int)"
	capture --init
	jrn-capture -s "$SRC" -j second --init
	jrn-trigger-pull -s "$SRC" -j third --init
	sql "$SRC" "CREATE TABLE later (n int); INSERT INTO tally VALUES (1)"
	jrn-capture -s "$SRC" -j second --drop
	jrn-trigger-pull -s "$SRC" -j third --drop
	sql "$SRC" "UPDATE tally SET n = 2"
	capture
	assert_changes <<-'EOF'
		CT later
		PT tally n=1
		UP tally n=2
	EOF
	capture --drop
	[[ $(footprint) == $'d|later\nd|tally' ]]
}

@test "a superuser does not set up a capture with another role's functions" {
	by log
	as_owner
	sql "$URL" "CREATE TABLE items (n int)"
	capture --init
	run -2 jrn-capture -s "$SRC" -j second --init
	[[ $output == *"the schema jrn belongs to app"* ]]
}

@test "a table that was taken out of the publication is put back and refreshed" {
	begin
	load_target
	publication=$(sql "$SRC" "SELECT pubname FROM pg_publication")
	sql "$SRC" "ALTER PUBLICATION $publication DROP TABLE items;
		INSERT INTO items VALUES (1, 'unsent')"
	assert_level items
}

@test "a follower lets the server stop, and goes on after a restart or a kill" {
	private_postgres "synchronous_standby_names=*" synchronous_commit=local
	begin -o release=applied
	background jrn-capture -s "$SRC" -j j --follow 2>messages
	sql "$SRC" "INSERT INTO items VALUES (1, 'pen')"
	wait_until has_change "id=1"
	grep "synchronous standby" messages
	stop_postgres
	start_postgres
	sql "$SRC" "INSERT INTO items VALUES (2, 'ink')"
	wait_until has_change "id=2"
	finish "$BG_PID" KILL
	sql "$SRC" "INSERT INTO items VALUES (3, 'nib')"
	capture
	[[ $(changes | wc -l) == 3 ]]
}

# The server stops at the one row for which it needs the catalog that is locked.
@test "a capture that is killed among a COPY's rows loses and doubles none" {
	by log
	sql "$SRC" "CREATE TABLE copied (n int, language regconfig)"
	capture --init
	load_target
	seq 3000 | sed '2500 s/$/,english/; 2500 !s/$/,/' |
		on_db sql "$SRC" --command 'COPY copied FROM STDIN (FORMAT csv)'
	hold "LOCK pg_ts_config"
	background jrn-capture -s "$SRC" -j j
	wait_until sql_is "$SRC" "SELECT count(*) FROM pg_locks WHERE NOT granted" 1
	finish "$BG_PID" KILL
	end_held
	wait_until sql_is "$SRC" "SELECT active FROM pg_replication_slots" f
	assert_level
	assert_sql "$TGT" "SELECT count(*), count(DISTINCT n) FROM copied" "3000|3000"
}

add_backlog() {
	sql "$SRC" "INSERT INTO items (id, name)
		SELECT i, repeat('x', 200) FROM generate_series($1, $1 + 9999) i"
}

@test "a backlog is read in bulk, and a transaction that spans it comes later" {
	begin
	load_target -T items
	hold "INSERT INTO items VALUES (0, 'late')"
	add_backlog 1
	run -0 capture -v
	[[ $output == *"in bulk"*"journalled 10000 changes"* ]]
	end_held
	add_backlog 10001
	run -0 capture -v -o release=applied
	[[ $output == *"in bulk"*"journalled 10001 changes"* ]]
	# The slot is held behind the journal, so the server sends those again.
	add_backlog 20001
	run -0 capture -v
	[[ $output == *"in bulk"*"journalled 10000 changes"* ]]
	assert_level items
}

@test "a backlog that the server will not gather is streamed" {
	begin
	load_target -T items
	sql "$SRC" "ALTER DATABASE src SET temp_file_limit = 0;
		INSERT INTO items SELECT i, repeat('x', 1000000) FROM generate_series(1, 70) i;
		INSERT INTO other SELECT generate_series(1, 30000)"
	run -0 capture -v
	[[ $output == *"in bulk"*"journalled 70 changes"* ]]
	run -0 grep -c 'exceeds "\?temp_file_limit' "$SERVERS/postgres-shared/log"
}

# The server sends a transaction of more than 64 kB in pieces.
begin_in_pieces() {
	begin
	load_target -T items
	sql "$SRC" "ALTER DATABASE src SET logical_decoding_work_mem = '64kB'"
}

sent_in_pieces() {
	sql_is "$SRC" "SELECT stream_txns > 0 FROM pg_stat_replication_slots
		JOIN pg_replication_slots USING (slot_name) WHERE database = 'src'" t
}

# So much that it is stored out of line, for which the server spills a piece.
TOASTED="(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 9000) i)"

@test "transactions that come in pieces are journalled whole, by their commits" {
	begin_in_pieces
	hold "INSERT INTO items SELECT -i, 'late' FROM generate_series(1, 3000) i"
	sql "$SRC" "BEGIN; INSERT INTO items SELECT i, 'undone'
		FROM generate_series(1, 3000) i; ROLLBACK"
	add_backlog 1
	run -0 capture -v
	[[ $output == *"in bulk"*"journalled 10000 changes"* && $output != *again* ]]
	sql "$SRC" "BEGIN; UPDATE items SET name = $TOASTED WHERE id = 1;
		UPDATE items SET id = id + 50000 WHERE id > 0; COMMIT"
	end_held
	sql "$SRC" "BEGIN; TRUNCATE items;
		INSERT INTO items SELECT i, 'new' FROM generate_series(1, 3000) i;
		DELETE FROM items WHERE id > 5; COMMIT"
	run -0 capture -v
	[[ $output == *"in bulk"* && $output != *again* ]]
	wait_until sent_in_pieces
	[[ $(changes | cut -c -2 | uniq -c | xargs) == \
		"10000 PT 10001 UP 3000 PT 1 CR 3000 PT 2995 DL" ]]
	assert_level items
}

@test "a savepoint's rollback that the server does not report is not journalled" {
	begin_in_pieces
	add_backlog 1
	hold "INSERT INTO items VALUES (0, 'kept'); SAVEPOINT s;
		INSERT INTO items SELECT -i, 'undone' FROM generate_series(1, 9000) i"
	# What lies before the slot's position is spilled, and sent in pieces later.
	add_backlog 10001
	capture
	add_backlog 20001
	echo "INSERT INTO other VALUES (1); ROLLBACK TO s;" >&"$HELD"
	end_held
	run -0 capture -v
	[[ $output == *"journalled 10001 changes"* ]]
	# Release 18 sends no piece of what was undone.
	(($(sql "$SRC" 'SHOW server_version_num') >= 160000)) ||
		[[ $output == *"again, with no pieces"*savepoints* ]]
	assert_level items
}

@test "with no room for pieces, a backlog is read again and nothing comes twice" {
	begin_in_pieces
	sql "$SRC" "INSERT INTO items VALUES (0, 'small')"
	add_backlog 1
	TMPDIR=$PWD/none run -0 capture -v
	[[ $output == *"again, with no pieces"*"/none"*"journalled 10001 changes"* ]]
	assert_level items
}
