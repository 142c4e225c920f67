# The examples that take a journal elsewhere.
# shellcheck disable=SC2016 # the stand-in for ssh expands its own $

load helpers
load sample

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed: run \"make deps\""
}

# The mock cluster is part of librdkafka, and lives as long as its client.
start_kafka() {
	background kcat -C -b '' -X test.mock.num.brokers=1 -d mock -t idle 2>kafka.log
	wait_until grep -q 'bootstrap.servers=127.0.0.1:[0-9]' kafka.log
	BROKER=$(grep -om 1 'bootstrap.servers=127.0.0.1:[0-9]*' kafka.log | cut -d = -f 2)
}

@test "kafka.sh sends keyed events and tombstones, and holds the checkpoint while Kafka is silent" {
	need kcat
	make_sample
	start_kafka
	feed=(jrn-apply -n kafka --format debezium --exec
		"${ROOT@Q}/examples/kafka.sh shop -b $BROKER \$OPTIONS")
	jrn-load -s "$SRC" -j shop -n kafka | "${feed[@]}" --state shop
	journal_sql "INSERT INTO orders (id) VALUES (9007199254740993);
		UPDATE orders SET item = 'ink' WHERE id = 1; DELETE FROM orders WHERE id = 1"
	"${feed[@]}" -j shop

	kcat -C -b "$BROKER" -t shop.main.orders -e -q -J >orders
	run -0 jq -sc 'group_by(.key)[] | [.[0].key, (.[].payload | if . then fromjson.op else . end)]' orders
	[[ $output == '["{\"id\":1}","r","u","d",null]'$'\n''["{\"id\":9007199254740993}","c"]' ]]
	kcat -C -b "$BROKER" -t shop.main.notes -e -q -J | jq -se 'map(.key) == [null]'

	kill -STOP "$BG_PID"
	before=$(jrn-checkpoint -j shop -n kafka)
	journal_sql "DELETE FROM orders"
	OPTIONS='-X message.timeout.ms=200' run -1 "${feed[@]}" -j shop
	[[ $(jrn-checkpoint -j shop -n kafka) == "$before" ]]
}

@test "ship.sh applies a copied journal, and lets the original be pruned" {
	need rsync
	make_sample
	# The other host is this one, behind a shell as ssh would put it.
	mkdir bin
	printf '#!/bin/sh\n[ "$1" != -- ] || shift\nshift\nexec sh -c "$*"\n' >bin/ssh
	chmod +x bin/ssh
	ln -s shop "the 'shop'"
	ship=(env "PATH=$PWD/bin:$PATH" "$ROOT/examples/ship.sh" db1 "$PWD/the 'shop'" copy sqlite:far.db far)
	jrn-load -s "$SRC" -j shop -n far | jrn-apply -t sqlite:far.db -n far
	journal_sql "UPDATE orders SET item = 'ink'"
	jrn-prune -j shop
	[[ -e shop/000004.JRN ]]

	"${ship[@]}"
	assert_same_rows "$SRC" sqlite:far.db
	jrn-prune -j shop
	[[ ! -e shop/000004.JRN ]]
	journal_sql "DELETE FROM notes"
	"${ship[@]}"
	assert_same_rows "$SRC" sqlite:far.db
	[[ ! -e copy/000004.JRN ]]
	[[ $(jrn-checkpoint -j shop -n far) == "$(jrn-checkpoint -t sqlite:far.db -n far)" ]]
}

@test "undo.sh brings the prices back and keeps the later row" {
	run -0 "$ROOT/examples/undo.sh"
	[[ $output == *$'\n1|pen|0.0\n'*$'back\n1|pen|1.5\n2|ink|7.25\n3|pad|3.0\n4|nib|0.75' ]]
}

@test "audit.sh has a line for each insert, delete and changed column" {
	make_sample
	"$ROOT/examples/audit.sh" shop -T orders | cut -f 3- | tr '\t' ' ' | diff - <(
		cat <<-'EOF'
			2 orders insert {"id":1,"item":"pen","price":"1.5","paid":false}
			3 orders insert {"id":2,"item":"a,b","price":"2.25","paid":true}
			7 orders update paid: false -> true
			13 orders delete {"id":2,"item":"a,b","price":"2.25","paid":true}
		EOF
	)
}
