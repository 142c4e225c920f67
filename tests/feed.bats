# jrn-apply --exec.
# shellcheck disable=SC2154,SC2016 # run sets stderr; commands expand their own $

load helpers
load sample

setup() {
	common_setup
	make_sample
}

feed() {
	jrn-apply -j shop -n feed --format json "$@"
}

at() {
	jrn-checkpoint -j shop -n feed --format json | jq .sequence
}

is_at() {
	[[ $(at 2>/dev/null) == "$1" ]]
}

sequences() {
	jq .seq "$@" | xargs
}

@test "each batch is whole transactions, and exit 0 moves the checkpoint" {
	run -2 feed --exec cat
	[[ $output == *'has no checkpoint'*'--from first'* ]]
	feed --from first --to 10 -o batch_memory=1 \
		--exec 'cat >"$JRN_FIRST_SEQUENCE-$JRN_LAST_SEQUENCE.json"'
	[[ $(echo ./*.json) == './1-4.json ./5-8.json' ]]
	is_at 8
	feed --exec 'cat >rest'
	cat 1-4.json 5-8.json rest | diff - <(jrn-dump shop --format json)
	feed --exec false
	is_at 14
	run -0 jrn-status -j shop -n feed --format json
	[[ $(jq -c '[.tables[] | [.table, .inserts, .updates, .deletes]] | sort' <<<"$output") == \
		'[["notes",1,0,0],["orders",2,1,1]]' ]]
}

@test "a failing command leaves the checkpoint, shows in the status and holds the journal" {
	run -1 feed --from first -o batch_memory=1 \
		--exec 'cat >>got; [ "$JRN_FIRST_SEQUENCE" = 1 ] || exit 3'
	[[ $output == *'sequence 5 to 8 is not fed: the command exited with 3'* ]]
	run -1 --separate-stderr jrn-status -j shop -n feed --format json
	[[ $(jq -c '.tables[] | select(.state == "stopped") | [.table, .updates, .error_sequence]' \
		<<<"$output") == '["orders",0,5]' ]]
	run -75 feed --exec 'exit 75'
	run -2 feed --exec ./missing
	run -1 feed --exec 'kill -PIPE $$'
	is_at 4
	jrn-prune -j shop
	[[ ! -e shop/000001.JRN && -e shop/000002.JRN ]]
	feed --from first --exec 'cat >>got'
	[[ $(sequences got) == "$(seq 8 | xargs) $(seq 5 14 | xargs)" ]]
	jrn-status -j shop -n feed
}

@test "a command that hangs is killed with its pipeline, and so is one that is stopped" {
	hang='sh -c "trap \"\" TERM; echo \$\$ >pid; exec sleep 600" | cat'
	run -75 feed --from 5 --exec 'sleep 600' --timeout 0.1
	[[ $output == *'neither read nor ended'* ]]
	background jrn-apply -j shop -n feed --exec "$hang"
	wait_until test -s pid
	run -75 feed --exec cat
	[[ $output == *'another process has task "feed"'* ]]
	finish "$BG_PID" TERM
	((status == 75))
	wait_until has_ended "$(<pid)"
	is_at 4
}

@test "a follower tries a batch again, and takes its --from once" {
	follow=(jrn-apply -j shop -n feed -f --from 9 --format json
		--exec 'test -e open && cat >>got')
	background "${follow[@]}" 2>log
	wait_until grep -q 'exited with 1; trying again' log
	is_at 8
	touch open
	wait_until is_at 14
	journal_sql "DELETE FROM orders"
	wait_until is_at 17
	finish "$BG_PID" TERM
	((status == 0))
	journal_sql "INSERT INTO notes VALUES (1)"
	"${follow[@]}" --to 20
	[[ $(sequences got) == "$(seq 9 20 | xargs)" ]]
}

@test "under mode = batch a follower gathers transactions" {
	background jrn-apply shop -n feed -f --from 9 --to 17 -o mode=batch -o batch_time=1h \
		--exec 'echo "$JRN_FIRST_SEQUENCE-$JRN_LAST_SEQUENCE" >>got'
	wait_until is_at 8
	journal_sql "DELETE FROM orders"
	finish "$BG_PID"
	[[ $status == 0 && $(<got) == 9-17 ]]
}

@test "a feed remembers its tables, and takes a recovery" {
	feed --from first -T notes --exec 'cat >got'
	[[ $(sequences got) == '9 10 11 12 14' ]]
	journal_sql "DELETE FROM orders"
	feed --exec false
	is_at 17
	run -2 feed -T orders --exec cat
	jrn-checkpoint -j shop -n feed --recover 5
	run -0 --separate-stderr feed --exec cat
	[[ $(sequences <<<"$output") == '9 10 11 12 14' && $stderr == *'5 to 17 again'* ]]
	feed --exec false
	jrn-checkpoint -j shop -n feed --forget
	run -2 feed --exec cat
}

@test "a change that cannot be written stops after the transactions before it, and is skipped" {
	journal_sql "INSERT INTO notes VALUES ('first'), ('a' || char(0)), ('last')"
	as_sql=(jrn-apply shop -n feed --format sql --dialect postgres --exec 'cat >>got')
	run -1 "${as_sql[@]}" --from 9
	[[ $output == *'sequence 17 (PT, notes): column "body"'*NUL*'--from 17+'* ]]
	is_at 14
	[[ $(tail -1 got) == 'COMMIT;' && $(<got) != *first* ]]
	"${as_sql[@]}" --from 17+
	"${as_sql[@]}" --from 17+
	[[ $(grep -c "'first'\|'last'" got) == 2 ]]
	is_at 19
}

@test "a load and the changes after it bring each row once" {
	TGT=$(new_db sqlite target)
	sql "$TGT" "CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT,
		price DECIMAL(8,2), paid BOOLEAN); CREATE TABLE notes (body)"
	sql "$SRC" "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
		INSERT INTO notes SELECT i FROM n"
	jrn-load -s "$SRC" -j shop -n feed >load.jrn
	run -1 jrn-apply load.jrn -n feed --state shop --exec false
	run -1 feed --exec cat
	[[ $output == *'was not fed whole'* ]]

	as_sql=(-n feed --format sql -o batch_memory=1 --exec 'echo >>batches; sqlite3 -bail target.db')
	jrn-apply --state shop "${as_sql[@]}" <load.jrn
	(($(wc -l <batches) > 1))
	journal_sql "INSERT INTO notes VALUES ('later')"
	jrn-apply shop "${as_sql[@]}"
	assert_same_rows "$SRC" "$TGT"
	[[ $(jrn-checkpoint -j shop --list | wc -l) == 2 ]]
}

@test "a fed load ends only the reloads that it covers" {
	jrn-load -s "$SRC" -j shop -n feed | jrn-apply -n feed --state shop --exec 'cat >got'
	jrn-checkpoint -j shop -n feed --recover load -T orders
	jrn-load -s "$SRC" -j shop -n feed -T notes | jrn-apply -n feed --state shop --exec 'cat >got'
	run -2 feed --exec cat
	[[ $output == *'is to be loaded again'* ]]
	jrn-load -s "$SRC" -j shop -n feed -T orders | jrn-apply -n feed --state shop --exec 'cat >got'
	feed --exec cat
}

@test "as streams, a load and its changes reach another jrn-apply exactly once" {
	far=(-n feed --format jrn --exec 'jrn-apply -t sqlite:far.db && test ! -e lost')
	jrn-load -s "$SRC" -j shop -n feed | jrn-apply "${far[@]}"
	journal_sql "INSERT INTO notes VALUES (1), (1)"
	touch lost
	run -1 jrn-apply shop "${far[@]}"
	rm lost
	journal_sql "INSERT INTO notes VALUES (1)"
	jrn-apply shop -o batch_memory=1 "${far[@]}"
	assert_same_rows "$SRC" sqlite:far.db
	is_at 21
}

@test "a stream is fed as it comes, and up to where it is cut" {
	mkfifo pipe
	background jrn-apply pipe -n feed --state shop --from first --format json --exec 'cat >>got'
	exec {pipe}>pipe
	cat shop/000001.JRN >&"$pipe"
	wait_until is_at 4
	cat shop/000002.JRN >&"$pipe"
	head -c -100 shop/000003.JRN >&"$pipe"
	exec {pipe}>&-
	finish "$BG_PID"
	((status == 1))
	[[ $(sequences got) == "$(seq 8 | xargs)" ]]
	piped jrn-apply -n feed --state shop --format json --exec 'cat >>got'
	[[ $(sequences got) == "$(seq 14 | xargs)" ]]
}

@test "a feed refuses what it could not honour" {
	run -2 feed --from first --exec ' '
	run -2 feed --from first --exec cat --dry-run
	run -2 feed --from first --exec cat --state other
	run -2 feed --from first --exec cat -T ordres
	run -2 jrn-apply shop --from first --exec cat --format jrn -X notes
	run -2 jrn-apply shop -t sqlite:t.db --format sql
	printf '[table orders]\nexclude_columns = price\n' >model
	run -2 feed --from first --exec cat -m model
	[[ $output == *'maps table orders'* ]]
	jrn-load -s "$SRC" -j shop -t sqlite:t.db
	run -2 jrn-apply shop --from first --exec cat
	[[ $output == *'a task of its own'* ]]
}
