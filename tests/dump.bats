# jrn-dump.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load sample

setup() {
	common_setup
	make_sample
}

sequences() {
	awk '{ print $1 }' | xargs
}

# assert_shows SEQUENCES OPTION...: from the folder, and from a pipe.
assert_shows() {
	local got
	got=$(jrn-dump shop "${@:2}") || return
	[[ $(sequences <<<"$got") == "$1" ]] || fail "${*:2}:" "$got" || return
	got=$(piped jrn-dump "${@:2}") || return
	[[ $(sequences <<<"$got") == "$1" ]] || fail "${*:2}, piped:" "$got"
}

@test "text has a line for each sequence" {
	run -0 --separate-stderr jrn-dump shop
	[[ -z $stderr && ${#lines[@]} == 14 ]]
	[[ ${lines[0]} == '       1 SC 20'*'+00:00  txn 1  pos pull-1' ]]
	[[ ${lines[5]} == "       6 UB orders  id=1 item='pen' price=1.5 paid=false" ]]
	[[ ${lines[6]} == "       7 UP orders  id=1 item='pen' price=1.5 paid=true" ]]
	[[ ${lines[11]} == *'BL notes  body: 36 bytes at offset 64 of the new value' ]]
	run -0 jrn-dump shop -v --type CM
	[[ ${lines[0]} == *"  $(field 4 checkpoint)" ]]
}

@test "a terminal gets colour on what changed, unless NO_COLOR is set" {
	TERM=xterm NO_COLOR='' run -0 script -qec 'jrn-dump shop --type UP' /dev/null
	[[ $output == *$'price=1.5 \e[1;32mpaid=true\e[0m'* ]]
	TERM=xterm NO_COLOR=1 run -0 script -qec 'jrn-dump shop --type UP' /dev/null
	[[ $output == *'price=1.5 paid=true'* ]]
}

@test "JSON has the fixed fields" {
	jrn-dump shop --format json >out
	[[ $(jq -r .seq out | xargs) == "$(seq -s ' ' 14)" ]]
	[[ $(jq -r .type out | xargs) == 'SC PT PT CM SC UB UP CM SC PT BL BL DL CM' ]]
	[[ $(jq -c 'select(.seq == 7) | del(.time)' out) == \
		'{"seq":7,"type":"UP","txn":"2","pos":"pull-2","table":"orders","row":{"id":1,"item":"pen","price":"1.5","paid":true}}' ]]
	[[ $(jq -c 'select(.seq == 12) | [.table, .column, .offset, .length]' out) == \
		'["notes","body",64,36]' ]]
	[[ $(field 10 'row.body | length') == 100 ]]
	date -d "$(field 7 time)"
}

@test "odd values are neither altered nor sent raw" {
	journal_sql "INSERT INTO notes VALUES (char(27) || '[2J'), (x'00ff'),
		(CAST(x'41ff' AS TEXT)), (-9e999), (NULL)"
	run -0 jrn-dump shop --from 15 --type PT
	[[ ${lines[0]} == *"body='\\x1b[2J'" && ${lines[2]} == *"body='A\\xff'" ]]
	jrn-dump shop --from 15 --type PT --format json >out
	[[ $(jq -c '[.row.body, .base64[0]]' out | tr -d '\n') == \
		'["\u001b[2J",null]["AP8=","body"]["Qf8=","body"]["-Infinity",null][null,null]' ]]
}

@test "a structure change says what changed" {
	journal_sql "ALTER TABLE orders ADD note TEXT; CREATE TABLE later (a INT)"
	journal_sql "ALTER TABLE notes RENAME TO memos"
	run -0 jrn-dump shop --from 15
	[[ $output == *'CG orders  added note TEXT; now (id INTEGER'*') key (id)'* ]]
	[[ $output == *'CT later  (a INT) no key'* ]]
	[[ $output == *'FN memos  was notes'* ]]
	run -0 jrn-dump shop -T later --type CT
	[[ ${#lines[@]} == 1 ]]
	run -0 jrn-dump shop -T notes --type PT,FN
	[[ ${#lines[@]} == 2 ]]
}

@test "filters leave out the transactions that they empty" {
	assert_shows '9 10 11 12 14' -T notes
	assert_shows '9 10 11 12 14' -X 'ord*'
	assert_shows '2 3 10 13' --type PT,dl
	assert_shows '5 6 8' --type SC,UB,CM
	assert_shows '4 8 14' --type CM
	assert_shows '14' --type CM -T notes
	assert_shows '5 6 7 8' --txn 2
	run -2 jrn-dump shop --txn 99 --undo
	[[ $output == *'has no transaction "99"'* ]]
	assert_shows '1 2 4 5 6 7 8' --key id=1
	assert_shows '1 3 4 9 13 14' --key "item='a,b', price=2.250"
	assert_shows '5 6 7 8' --key id=1,paid=true
	assert_shows '' --key id=11
}

@test "a filter that can match nothing is an error" {
	run -2 jrn-dump shop -T ordres
	[[ $output == *'"ordres" matches no table'*'Did you mean "orders"?'* ]]
	run -2 piped jrn-dump -X nothing
	run -2 jrn-dump shop --key ID=1
	[[ $output == *'no table has a column "ID"'*'Did you mean "id"?'* ]]
	run -2 jrn-dump shop --key 7
	run -2 jrn-dump shop --type insert
	[[ $output == *'PT (insert)'* ]]
}

@test "--from and --to take sequences" {
	assert_shows '6 7 8' --from 7 --to 8
	assert_shows '5 6' --from 5 --to 6
	assert_shows '5 6 7' --from 5 --to 6+
	assert_shows '10 11' --from 11 --to 11
	assert_shows '13 14' --from 10+ --to end
	assert_shows '1' --from first --to first
	assert_shows '' --from 14+
	assert_shows '' --from end
	run -2 jrn-dump shop --to 15
	[[ $output == *'beyond the last sequence, 14'* ]]
	run -2 piped jrn-dump --to 15
}

@test "--from and --to take times, positions and checkpoints" {
	assert_shows '5 6 7 8' --from "$(field 8 time)" --to "$(field 8 time)"
	assert_shows '5 6 7 8' --from pull-1 --to pull-2
	assert_shows '6 7 8' --from 6 --to pull-2
	assert_shows '13 14' --from 13 --to pull-99
	assert_shows '' --to pull-0
	assert_shows '5 6 7 8' --from "$(field 4 checkpoint)" --to "$(field 8 checkpoint)"
	run -0 --separate-stderr jrn-dump shop --from '1 week ago'
	[[ ${#lines[@]} == 14 && $stderr == *'warning:'*'before the oldest entry'* ]]
}

@test "--follow shows each new transaction, and stops cleanly" {
	background jrn-dump shop -f --from 14 >out
	wait_until grep -q '14 CM' out
	journal_sql "INSERT INTO notes VALUES ('late')"
	wait_until grep -q '17 CM' out
	finish "$BG_PID" TERM
	[[ $status == 0 && $(sequences <out) == '14 15 16 17' ]]
}

@test "--follow ends at a --to that was yet to come" {
	background jrn-dump shop -f --from 14 --to pull-4 >out
	wait_until grep -q '14 CM' out
	journal_sql "INSERT INTO notes VALUES ('in')"
	journal_sql "INSERT INTO notes VALUES ('out')"
	finish "$BG_PID"
	[[ $status == 0 && $(sequences <out) == '14 15 16 17' ]]
}

@test "--stats counts by table and ranks transactions" {
	jrn-dump shop --stats --format json >out
	[[ $(jq -c '[.changes, .transactions, .first_seq, .last_seq]' out) == '[5,3,1,14]' ]]
	[[ $(jq -c '[.tables[] | [.table, .inserts, .updates, .deletes]]' out) == \
		'[["notes",1,0,0],["orders",2,1,1]]' ]]
	[[ $(jq -c '[.largest[] | [.first_seq, .changes]]' out) == '[[1,2],[9,2],[5,1]]' ]]
	run -0 jrn-dump shop --stats -T notes
	[[ ${lines[0]} == '1 change in 1 transaction, sequences 9 to 14' ]]
}

@test "--check is silent, warns of a tail, and names damage" {
	run -0 jrn-dump shop --check
	[[ -z $output ]]
	printf torn >>shop/000004.JRN
	run -0 jrn-dump shop --check
	[[ $output == *'000004.JRN has an unfinished tail of 4 bytes'* ]]
	flip_byte shop/000002.JRN $(($(wc -c <shop/000002.JRN) / 2))
	run -1 --separate-stderr jrn-dump shop --check --format json
	[[ $stderr == *000002.JRN*offset* && $(jq .exit <<<"$output") == 1 ]]
	run -1 --separate-stderr jrn-dump shop --format json
	[[ $(jq -r .seq <<<"$output" | xargs) == '1 2 3 4' ]]
}

@test "a load is shown, and one cut short is an error" {
	jrn-load -s "$SRC" -j shop -T orders >stream
	run -0 jrn-dump <stream
	[[ ${lines[0]} == '       - LB orders  (id INTEGER'* ]]
	[[ ${lines[1]} == "       - PT orders  id=1 item='pen'"* ]]
	run -2 jrn-dump --from 1 <stream
	run -1 jrn-dump --check < <(head -c -5 stream)
}

@test "a reader that leaves is no failure, and a full disk is" {
	journal_sql "WITH n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
		INSERT INTO orders (id) SELECT i FROM n"
	run -0 bash -o pipefail -c 'jrn-dump shop | head -n 1'
	[[ ${#lines[@]} == 1 ]]
	run -75 bash -c 'jrn-dump shop >/dev/full'
	[[ $output == *'No space left'* ]]
}

@test "no database client is linked" {
	run -0 ldd "$(command -v jrn-dump)" "$(command -v jrn-seek)"
	[[ $output == *libz* && ! $output =~ lib(pq|sqlite|mariadb|mysql) ]]
}

@test "--to a log position ends at the last commit at or before it" {
	rm -r shop
	SRC=$(new_db postgres source)
	sql "$SRC" 'CREATE TABLE t (id int PRIMARY KEY)'
	jrn-capture -s "$SRC" -j shop --init
	sql "$SRC" 'INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2);
		SELECT pg_current_wal_insert_lsn(); INSERT INTO t VALUES (3); COMMIT;' >inside
	jrn-capture -s "$SRC" -j shop
	assert_shows '1 2 3' --to "pos:$(<inside)"
	assert_shows '4 5 6 7' --from "pos:$(<inside)" --to "pos:$(field 7 pos)"
}

@test "long work shows its progress on a terminal" {
	mkfifo feed
	TERM=xterm background script -qefc 'jrn-dump --check <feed' /dev/null >out
	exec {feed}>feed
	cat shop/00000[123].JRN >&"$feed"
	feed_next() {
		journal_sql "INSERT INTO notes VALUES (1)"
		receivers=(shop/*.JRN)
		cat "${receivers[-2]}" >&"$feed"
		grep -q 'checking: [0-9]* entries' out
	}
	wait_until feed_next
	exec {feed}>&-
	finish "$BG_PID"
	[[ $status == 0 && $(<out) == *$'\r\e[K''jrn-dump: no damage'* ]]
}
