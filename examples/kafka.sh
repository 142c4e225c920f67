#!/usr/bin/env bash
# Sends one batch of Debezium events to Kafka, each table to a topic of its own:
# PREFIX.schema.table.  A tombstone follows each delete, for compacted topics.
# It needs jq and kcat, and is the command of a feed:
#
#   feed=(jrn-apply -n kafka --format debezium --exec 'kafka.sh shop -b kafka1:9092')
#   jrn-load -s "$SRC" -j shop -n kafka | "${feed[@]}" --state shop
#   "${feed[@]}" -j shop -f
#
# usage: kafka.sh PREFIX KCAT_OPTION...
set -euo pipefail
prefix=${1:?usage: kafka.sh PREFIX KCAT_OPTION...}
shift

topics=$(mktemp -d)
trap 'rm -rf "$topics"' EXIT

# Each event passes through as text, since jq would round a long integer.
jq -Rr --arg prefix "$prefix" '
	split("\t") as [$key, $value] | ($value | fromjson) as $event
	| ([$prefix, $event.source.schema, $event.source.table] | join(".")
	   | gsub("[^A-Za-z0-9._-]"; "_")) as $topic
	| (if $key == "null" then "" else $key end) as $key
	| "\($topic)\t\($key)\t\($value)",
	  if $event.op == "d" and $key != "" then "\($topic)\t\($key)\t" else empty end' |
	(cd "$topics" && awk -F '\t' '{ print $2 "\t" $3 > ("topic." $1) }')

# kcat fails unless the brokers acknowledge every message, and then jrn-apply
# keeps its checkpoint.  Idempotence keeps each key's events in order.
for file in "$topics"/topic.*; do
	[[ -e $file ]] || continue
	kcat -P -t "${file#"$topics"/topic.}" -K $'\t' -Z \
		-X enable.idempotence=true -X partitioner=murmur2 "$@" <"$file"
done
